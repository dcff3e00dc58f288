"""A small stand-in for each kind of real file that is easy to misread, with its right result."""

from pathlib import Path

import pandas as pd
import pytest

import solverred as sr
from solverred import cli
from tests.io.tables.samples import read, remedies, values

FOLDER = Path(__file__).parent / "misread"

# rows, the decision, and every reduct under the positive region
RIGHT = {
    "orange-class-last.tab": (5, "thrives", {"light"}),
    "orange-class-first.tab": (4, "thrives", {"light"}),
    "orange-numeric.tab": (6, "thrives", {"height", "light"}),
    "rosetta-words.txt": (4, "thrives", {"light"}),
    "rosetta-numbers.txt": (4, "kind", {"wings", "mass"}),
    "libsvm-dense.txt": (6, "class", {"a2"}),
    "libsvm-sparse.txt": (4, "class", {"a2", "a1 a3"}),
    "lers.txt": (4, "thrives", {"light"}),
    "rseslib.dat": (4, "thrives", {"light"}),
    "pandas-index-header.csv": (6, "3", {"1"}),
    "pandas-integer-header.csv": (6, "3", {"1"}),
    "mixed-header.csv": (8, "9", {"batch", "3"}),
    "size-line.txt": (4, "a3", {"a2"}),
    "resaved-semicolons.csv": (4, "state", {"temp", "damp"}),
    "labels-small.csv": (5, "action", {"trend volume"}),
    "merged-heading.xlsx": (4, "thrives", {"light"}),
    "merged-sideways.xlsx": (4, "d", {"b"}),
    "null-spelling.tab": (2, "d", {"b"}),
    "struct.mat": (4, "a4", {"a2"}),
}


def reducts(table, criterion):
    return {" ".join(reduct) for reduct in sr.Reducer(table, criterion=criterion).reducts()}


@pytest.mark.parametrize("name", RIGHT)
def test_what_is_read(name):
    table = sr.read_table(FOLDER / name)
    assert (len(table.frame), *table.decision_columns, reducts(table, "positive-region")) == RIGHT[name]


def test_integer_categories_are_not_ordered_as_numbers():
    table = sr.read_table(FOLDER / "ordered-integers.parquet")
    assert reducts(table, "dominance") == reducts(table, sr.Dominance(orders={"rank": [3, 2, 1]})) == {"rank", "x"}
    assert "the order of the categories of 'rank' is not stored" in table.summary


def test_an_unsure_encoding_shows_a_cell():
    table = sr.read_table(FOLDER / "gbk-values.csv")
    assert f"a cell reads {values(table)['Hair'][0]!r}" in table.summary
    assert "--encoding gbk" in table.summary
    named = sr.read_table(FOLDER / "gbk-values.csv", encoding="gbk")
    assert set(values(named)["Hair"]) == {"是", "否"}
    assert "unsure" not in named.summary + read("météo,d\n1,x\n2,y\n").summary


def test_formulas_whose_results_are_placeholders():
    with pytest.raises(sr.InputError, match="cell C2 has a formula but no saved result"):
        sr.read_table(FOLDER / "formulas-not-computed.xlsx")


def numbers(heading, *cells):
    return pd.DataFrame({heading: cells, "d": ["x", "y"] * (len(cells) // 2)})


STOPPED = {
    "class first": ((FOLDER / "class-first.csv").read_text(), [["--decision", "class"], ["--decision", "water"]]),
    "sentinel": ((FOLDER / "sentinel.csv").read_text(), [["--missing-values=-2147483648"], ["--numeric", "dose"]]),
    "a space": (
        (FOLDER / "hint-with-space.csv").read_text(),
        [["--missing-values", "wide"], ["--nominal", "leaf width"]],
    ),
    "a shell's own marks": (
        numbers('it\'s $(x), "y"', 1.5, 2.5, 3.5, 4.5, "n;a", "-").to_csv(index=False),
        [["--missing-values", "n;a,-"], ["--nominal", '"it\'s $(x), ""y"""']],
    ),
    "a dash first": (
        numbers("-a", 1.5, 2.5, 3.5, "--").to_csv(index=False),
        [["--missing-values", '"--"'], ["--nominal=-a"]],
    ),
    "a stored sentinel": (
        numbers("a", 1.5, 2.5, 3.5, -1e30).to_parquet(),
        [["--missing-values=-1e+30"], ["--numeric", "a"]],
    ),
    "a declared type": (
        "@attribute a real\n@attribute d {x,y}\n@data\n1,x\nlow,y\n2,y\n",
        [["--missing-values", "low"], ["--nominal", "a"]],
    ),
    "a declared list": ("@attribute a {lo,hi}\n@attribute d {x,y}\n@data\nlo,x\nHI,y\n", [["--case", "fold"]]),
    "letter case": ("a,d\nlo,1\nLo,2\nhi,1\n", [["--case", "fold"], ["--case", "keep"]]),
    "a decimal mark": ("a;d\n1,250;x\n2,500;y\n", [["--decimal", "point"], ["--decimal", "comma"]]),
    "totals": ("a b,d\nlo,1\nhi,2\nTotal,3\n", [["--nominal", "a b"]]),
    "only labels": ("row id,d\np,1\nq,2\n", [["--keep", "row id"]]),
    "an empty last column": ("a,d,my notes\n1,x,\n2,y,\n", [["--ignore", "my notes"]]),
}


@pytest.mark.parametrize("name", STOPPED)
def test_each_remedy_can_be_pasted_and_works(name, tmp_path, capsys):
    content, expected = STOPPED[name]
    (path := tmp_path / "table").write_bytes(content.encode() if isinstance(content, str) else content)
    assert cli.main(["minimum", str(path)]) == cli.BAD_INPUT
    assert remedies(capsys.readouterr().err) == expected
    for flags in expected:
        assert cli.main(["minimum", str(path), *flags]) == 0, flags
