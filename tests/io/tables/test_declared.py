import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solverred.errors import InputError
from tests.io.tables.samples import read, values

ARFF = r"""% a comment
@RELATION demo
@attribute 'wind speed' REAL
@attribute sky { sun, 'light rain', "it's"}  % another
@attribute note string
@attribute day date "yyyy-MM-dd"
@attribute big integer
@attribute class{1,0}
@data
1.7, 'light rain', 'a, \'b\'', 2001-04-03, 9007199254740993, 0
?,"it's",50%,?,2,1.0, {0.5}
{0 2.5, 2 'x, y', 5 0}
3,sun,z,2001-04-03,1,1 % the last
"""
KEEL = """@relation demo
@attribute class {p, n}
@attribute a integer [1, 3]
@attribute b real[0.0,1.0]
@attribute c {u, v}
@inputs a, b
@outputs class
@data
p, 1, <null>, u
n, 3, 0.5, v
"""
RSES = """# a comment
TABLE "my table"
ATTRIBUTES 3
 heat numeric 1
 "sore throat" symbolic
 illness symbolic
OBJECTS 3
 38.7, 1, "common cold"
 MISSING\t01 flu % a comment
 36 NULL flu
"""
ISF = """**ATTRIBUTES
+ price: (continuous)
- seller: (nominal)
+ grade: [low, medium, high]
+ state: [poor, good]
+ colour: [red, blue]
decision: state

**PREFERENCES
price: cost
grade: gain
state: gain
colour: none

**EXAMPLES
9.5\tkim high good red\t
?, lee, low, poor, blue
*END
"""


def test_arff():
    table = read(ARFF)
    assert values(table) == {
        "wind speed": [1.7, None, 2.5, 3],
        "sky": ["light rain", "it's", "sun", "sun"],
        "note": ["a, 'b'", "50%", "x, y", "z"],
        "day": ["2001-04-03", None, None, "2001-04-03"],
        "big": [2**53 + 1, 2, 0, 1],
        "class": ["0", "1", "0", "1"],
    }
    assert not table.frame["sky"].cat.ordered


def test_keel_declares_the_roles():
    table = read(KEEL)
    assert values(table) == {"class": ["p", "n"], "a": [1, 3], "b": [None, 0.5]}
    assert table.decision == ("class",)
    assert read(KEEL, decision="c").decision == ("c",)


def test_rses():
    assert values(read(RSES)) == {
        "heat": [38.7, None, 36],
        "sore throat": ["1", "01", None],
        "illness": ["common cold", "flu", "flu"],
    }


def test_isf_declares_orders_and_preferences():
    table = read(ISF)
    assert list(table.frame) == ["price", "grade", "state", "colour"]
    assert table.decision == ("state",)
    assert table.preferences == {"price": "cost", "grade": "gain", "state": "gain", "colour": "none"}
    assert table.frame["grade"].cat.ordered
    assert list(table.frame["grade"].cat.categories) == ["low", "medium", "high"]
    assert read("1,medium,good,red", like=table).frame["grade"].dtype == table.frame["grade"].dtype
    with pytest.raises(InputError, match="'top' is not among the declared values"):
        read("1,top,good,red", like=table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARFF.replace("3,sun", "3,snow"), "line 13: 'snow' is not among the declared values of 'sky'"),
        (ARFF.replace("1.7", "calm"), "line 10: 'calm' is not a number"),
        (ARFF.replace("5 0}", "6 0}"), "line 12: index 6"),
        (ARFF.replace("3,sun", "3,'sun"), "line 13 has a quote"),
        (ARFF.replace("z,", ""), "line 13 has 5 values where 6"),
        (ARFF.replace("string", "relational"), "line 5: expected numeric"),
        (ARFF.split("@data")[0], "no @data"),
        (KEEL.replace("outputs class", "outputs klass"), "line 7.*did you mean 'class'"),
        (RSES.replace("OBJECTS 3", "OBJECTS 4"), "line 7 declares 4 objects, but 3 follow"),
        (RSES.replace("ATTRIBUTES 3", "ATTRIBUTES 4"), "line 7: expected an attribute"),
        (ISF.replace("price: cost", "price: cheap"), "line 10: expected name: gain"),
        (ISF.replace("+ colour", "+ grade"), "line 6 declares 'grade' again"),
    ],
)
def test_errors_name_the_line(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


CSV = 'Title\n\nid;a;b;d\nx1;1,5;"u; v";yes\nx2;?;w;no\nx3;2;01;no\n'
PIECES = [*"\n\r\t ,;'\"{}[]()%#?@*:+-.0\\\0é²", "1e999", "9" * 30, "NA", "@data", "**END"]
EDITS = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 12), st.sampled_from(["", *PIECES])), max_size=5)


@pytest.mark.parametrize("text", [ARFF, KEEL, RSES, ISF, CSV], ids=["arff", "keel", "rses", "isf", "csv"])
@settings(derandomize=True, deadline=None, max_examples=200)
@given(edits=EDITS)
def test_mangled_text_gives_a_table_or_a_one_line_error(text, edits):
    for position, length, piece in edits:
        position %= len(text) + 1
        text = text[:position] + piece + text[position + length :]
    try:
        table = read(text)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert table.summary.startswith(f"{len(table.frame)} row")
        assert table.frame.index.is_unique
