"""What stands above the rows: Orange's and ROSETTA's lines, a size, and numbers as headings."""

import numpy as np
import pandas as pd
import pytest

from solverred.errors import InputError
from tests.io.tables.samples import read, values

ORANGE = """name\tgrown\theight\tsoil\tpot\tweight\tnote
string\td\tcontinuous\theavy\\ clay sand\td\tc\t
\tclass\tunit=cm\t\ti\tw\tmeta
fern\tno\t1.5\theavy clay\t1\t1\tx
moss\tyes\t~\tsand\t2\t1
ivy\tyes\t2\t?\t3\t2\ty
"""
PLANTS = {"grown": ["no", "yes", "yes"], "height": [1.5, None, 2], "soil": ["heavy clay", "sand", None]}


@pytest.mark.parametrize("separator", "\t,;")
def test_oranges_three_lines(separator, parser):
    table = read(ORANGE.replace("\t", separator))
    assert (values(table), table.decision) == (PLANTS, ("grown",))
    assert list(table.set_aside) == ["name", "pot", "weight", "note"]
    assert values(read(ORANGE, keep="pot"))["pot"] == ["1", "2", "3"]


@pytest.mark.parametrize(
    "lines", ["d\tc\n\t\n", "d\tc\n\n", "discrete\t\n\tclass\n", "\t\n\tclass\n", "d\tc\n\tc\n", "d\tc\n \n\tclass\n"]
)
def test_either_of_oranges_lines_may_be_blank(lines, parser):
    table = read(f"a\tb\n{lines}u\t1\nv\t2\n")
    assert (values(table), table.notes[0]) == ({"a": ["u", "v"], "b": [1, 2]}, "Orange")


def test_oranges_prefixes():
    table = read("mS#name,cD#grown,C#height,soil,i#pot\nfern,no,1.5,heavy clay,1\nmoss,yes,.,sand,2\nivy,yes,2,?,3\n")
    assert (values(table), table.decision, list(table.set_aside)) == (PLANTS, ("grown",), ["name", "pot"])


@pytest.mark.parametrize(
    "text",
    [
        "shape,colour,kind\nd,c,s\nc,i,m\nt,w,c\n",
        "shape,colour,kind\nvery big,dark red,old one\nc,i,m\nt,w,c\n",
        "C#skill,S#,kind\n1,2,x\n2,2,y\n1,3,y\n",
    ],
)
def test_what_only_resembles_orange(text):
    frame = read(text).frame
    assert (len(frame), list(frame)) == (3, text.partition("\n")[0].split(","))


@pytest.mark.parametrize("opening", ["", "% made by ROSETTA\n\n", "3 3\n"])
@pytest.mark.parametrize("separator", [" ", "\t", ", "])
def test_rosetta(opening, separator, parser):
    lines = [
        "class|mass|kind",
        "String|float(2)|Integer",
        "% the rows",
        "1|0.5|1",
        '"a b"|Undefined|2',
        "%|x|y",
        "01|2|1",
    ]
    table = read(opening + "\n".join(lines).replace("|", separator))
    assert values(table) == {"class": ["1", "a b", "01"], "mass": [0.5, None, 2], "kind": [1, 2, 1]}
    assert table.decision == ("kind",)


ROWS = "0,0,1\n0,1,2\n1,0,1\n1,1,2\n0,1,2\n"


@pytest.mark.parametrize("size", ["5,3", "5 3", "3,5", "5", "5 2 2", "5,2,"])
@pytest.mark.parametrize("header", ["", "a,b,d\n"])
def test_a_size_line_makes_no_difference(size, header, parser):
    pd.testing.assert_frame_equal(read(f"{size}\n{header}{ROWS}").frame, read(header + ROWS).frame)


def test_a_short_row_is_no_size():
    with pytest.raises(InputError, match="line 1 has 2 values where 3"):
        read("9,3\n" + ROWS)


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("shape", [(4, 3), (6, 4), (30, 3), (30, 12), (5, 300)])
@pytest.mark.parametrize("scale", [1, 0.25])
def test_a_frame_with_the_default_names(index, shape, scale):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 4, shape) * scale).rename(columns=str)
    assert values(read(frame.to_csv(index=index), decision=False)) == frame.to_dict("list")


def test_a_row_that_counts_up_beside_a_class_is_data():
    assert len(read("0,1,2,3,yes\n1,0,2,1,no\n2,2,0,1,yes\n0,1,1,3,no\n").frame) == 4
