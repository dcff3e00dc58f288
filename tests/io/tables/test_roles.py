import pandas as pd
import pytest

from solverred.errors import InputError
from solverred.table.discretization import discretize
from solverred.table.table import Table
from tests.io.tables.samples import read, values, with_first_column

NAMES = [first + second for first in "bcdfg" for second in "aeio"]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("", [7, 3, 9]),
        ("ID", [7, 3, 9]),
        ("patient_id", ["p7", "p3"]),
        ("编号", [1, 2]),
        ("a", [1, 2, 3, 4, 5]),
        ("a", ["x1", "x2", "x3", "x4", "x5"]),
        ("bus", list("abcde")),
        ("animal", NAMES),
        ("id", ["007", "7"]),
        ("seen", ["3/02/21", "3/05/21", "12/1/21"]),
        ("seen", ["2021-03-02", "2021-03-05 12:30", "2 Feb 2021"]),
    ],
)
def test_row_labels_are_set_aside(heading, cells, parser):
    table = read(with_first_column(cells, heading))
    assert list(table.frame) == ["b", "d"]
    assert list(table.frame.index) == cells
    assert "set aside" in table.summary


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("a", [1, 2, 3, 4]),
        ("age", [20, 21, 22, 23, 24]),
        ("id", [1, 1, 2]),
        ("seen", ["2021-03-02", "2021-03-05", "2021-03-02"]),
        ("NO", [0.5, 0.7, 0.2]),
        ("acid", [7, 3, 9]),
        ("animal", NAMES[:19]),
        ("amount", [row * row for row in range(30)]),
    ],
)
def test_real_conditions_stay(heading, cells, parser):
    table = read(with_first_column(cells, heading))
    assert values(table)[heading] == cells
    assert table.frame.index.equals(pd.RangeIndex(len(cells)))


def test_repeated_and_missing_labels_become_unique():
    table = read(with_first_column(["frog", "frog", "frog (2)", ""]), id="a")
    assert list(table.frame.index) == ["frog", "frog (3)", "frog (2)", "row 4"]


def test_row_names_without_a_heading_as_r_writes_them():
    table = read('"a" "d"\n"1" 5 "x"\n"2" 6 "y"\n"3" 5 "x"\n')
    assert values(table) == {"a": [5, 6, 5], "d": ["x", "y", "x"]}
    assert list(read(",a1,d\n0,5,x\n1,5,y\n").frame) == ["a1", "d"]


@pytest.mark.parametrize("options", [{"nominal": "a"}, {"keep": ["a"]}, {"decision": "a"}, {"id": False}])
def test_a_named_column_is_not_set_aside(options):
    assert values(read(with_first_column(NAMES), **options))["a"] == NAMES


def test_decisions():
    text = "a,b,c,d\n1,2,3,4\n1,1,1,1\n"
    assert (read(text).decision, read(text).decision_columns) == ((), ("d",))
    assert read(text, decision=["c", "d"]).decision == ("c", "d")
    assert read(text, id="d").decision_columns == ("c",)
    assert read("x,1,2\ny,1,3\nx,2,2\n", decision="a1").decision == ("a1",)
    assert "4 conditions (4 numeric), no decision" in read(text, decision=False).summary


@pytest.mark.parametrize("name", ["class", "Target", "label", "Class Label", "decision_attribute", "类别"])
def test_a_column_named_like_a_decision_must_not_be_passed_over(name):
    text = f"a,{name},water\n1,x,lo\n2,y,hi\n"
    with pytest.raises(InputError, match=f"could be '{name}', by its name, or 'water', which comes last"):
        read(text)
    assert read(text, decision="water").decision == ("water",)
    assert read(text, ignore=name).decision_columns == ("water",)
    assert read(text, decision=False).decision_columns == ()


@pytest.mark.parametrize("header", ["class,b,target", "label,b,d", "pclass,b,survived", "y,d,water", "class size,b,c"])
def test_the_last_column_stands_if_it_has_no_rival(header):
    assert read(f"{header}\n1,1,lo\n1,2,hi\n").decision_columns == (header.rpartition(",")[2],)


def test_the_summary_shows_the_first_values_of_the_decision():
    assert (
        "decision 'd' (0, 1, 2, 3, 4 and 2 more)" in read("a,d\n" + "".join(f"u,{n % 7}\n" for n in range(9))).summary
    )


@pytest.mark.parametrize("cells", [NAMES, range(1, 7)])
def test_a_decision_like_an_id_must_be_named(cells):
    text = "a,d\n" + "".join(f"{row % 2},{cell}\n" for row, cell in enumerate(cells))
    with pytest.raises(InputError, match=r"'d', looks like an ID.*--decision"):
        read(text)
    assert read(text, decision="d").decision == ("d",)


def test_a_continuous_decision_must_be_declared_or_cut():
    text = "a,d\n" + "".join(f"{row % 2},{row / 8}\n" for row in range(30))
    assert "looks continuous" in read(text).summary
    with pytest.raises(InputError, match=r"'d' looks continuous.*--decision"):
        read(text).check_decision()
    assert read(text, decision="d").continuous_decision
    for settled in (read(text, nominal="d"), read(text, decision=False), discretize(read(text), columns="d")):
        assert not settled.continuous_decision


FIRST = "id;size;zip;sky;note;d\nr1;1,5;01;sun;u;no\nr2;2,5;02;rain;v;yes\n"


@pytest.mark.parametrize(
    "more",
    [
        "id;size;zip;sky;note;d\nr3;2;10;rain;u;no\n",
        "r3;2;10;rain;u;no",
        "r3,2.0,10,rain,no",
        "D,sky,zip,size,id\nno,rain,10,2,r3\n",
    ],
)
def test_more_rows_are_read_like_the_first(more):
    table = read(more, like=discretize(read(FIRST, ignore="note")))
    assert values(table) == {"size": [2.0], "zip": ["10"], "sky": ["rain"], "d": ["no"]}
    assert list(table.frame.index) == ["r3"]
    assert table.frame["size"].dtype == float
    assert list(table.frame["zip"].cat.categories) == ["01", "02", "10"]


def test_more_rows_inherit_what_was_settled():
    assert values(read("r3;1,250;01;SUN;u;no", like=read(FIRST, case="fold")))["size"] == [1.25]
    assert values(read("r3;1,250;01;SUN;u;no", like=read(FIRST, case="fold")))["sky"] == ["sun"]
    first = read("1,x,y\n2,z,n\n1,z,n\n", nominal="a1")
    more = read("3.0,w,\n", like=first)
    assert values(more) == {"a1": [3], "a2": ["w"], "a3": [None]}
    assert more.frame.index.equals(pd.RangeIndex(1))
    assert values(read("?,x,y", like=first))["a1"] == [None]
    assert values(read("2,7", like=Table(pd.DataFrame({"a": [1], "d": ["x"]})))) == {"a": [2], "d": ["7"]}


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("r3;big;01;sun;u;no", "line 1: 'big' is not a number"),
        ("r3;1;01;Sun;u;no", "'Sun' and 'sun'"),
        ("r3;1;01", "3 values; the first table has 6"),
        ("id;size;zip;sky;note\nr3;1;01;sun;u\n", "lacks: 'd'"),
        ("id;size;zip;skye;note;d\nr3;1;01;sun;u;no\n", "did you mean 'sky'"),
    ],
)
def test_more_rows_that_do_not_fit(more, message):
    with pytest.raises(InputError, match=message):
        read(more, like=read(FIRST))


def test_a_header_with_other_names_is_not_taken_for_a_row():
    with pytest.raises(InputError, match="neither the first table's column names"):
        read("weather,class\nsun,no\n", like=read("sky,d\nsun,no\nrain,yes\n"))
