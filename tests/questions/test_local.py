"""How a local reducer is named, and that it and its parent leave each other alone."""

import pickle

import pandas as pd
import pytest

import solverred as sr
from tests.conftest import CHECKOUT

ZOO = pd.read_csv(CHECKOUT / "instances/zoo.csv")


def answers(reducer):
    return sorted(reducer.reducts()), reducer.describe()


def test_a_class_by_name_by_labels_and_by_mask():
    reducer, mask = sr.Reducer(ZOO), ZOO["Type"] == 3
    expected = answers(reducer.local(of_class=3))
    for labels in (ZOO.index[mask], iter(ZOO.index[mask]), mask, mask.to_numpy()):
        assert answers(reducer.local(labels)) == expected
    assert answers(reducer.local(0).local(of_class=3)) == expected
    assert expected[1]["rows"] == 5 and "judged against all 101" in expected[1]["notes"][-1]


def test_an_update_of_one_reducer_leaves_the_others_alone():
    parent = sr.Reducer(ZOO)
    first, second, clash = parent.local(3), parent.local(3), ZOO.loc[3].to_dict() | {"Type": 9, "Legs": 7}
    before = answers(sr.Reducer(ZOO).local(3))
    first.add(clash)
    assert first.core() == ("Legs",) and answers(second) == answers(parent.local(3)) == before
    parent.add(clash)
    assert answers(second) == before and answers(parent.local(3)) == answers(first)


def test_a_class_takes_in_its_new_rows_and_a_label_its_replacement():
    reducer, row = sr.Reducer(ZOO), ZOO.loc[3]
    assert reducer.local(of_class=row["Type"]).add(row.to_dict()).rows == (ZOO["Type"] == row["Type"]).sum() + 1
    local = reducer.local(3)
    assert local.remove(3).rows == 0 and local.minimum().attributes == ()
    assert local.add(row).rows == 1 and answers(local) == answers(reducer.local(3))


def test_a_listing_of_rows_opened_before_an_update_raises():
    reducer = sr.Reducer(ZOO)
    rows = reducer.local_reducts()
    next(rows)
    reducer.remove(0)
    with pytest.raises(sr.StaleIteratorError):
        next(rows)


def test_a_pickle_names_no_class_but_the_reducer():
    assert pickle.dumps(sr.Reducer(ZOO).local(3)).count(b"solverred") == 1


@pytest.mark.parametrize(
    ("criterion", "arguments", "message"),
    [
        (None, {}, "one of them"),
        (None, {"labels": 1, "of_class": 1}, "one of them"),
        (None, {"labels": []}, "empty"),
        (None, {"labels": 101}, "no row has the label"),
        (None, {"labels": [True, False]}, "mask has 2 entries"),
        (None, {"of_class": 8}, "no class 8"),
        ("indiscernibility", {"of_class": 1}, "decision"),
        (len, {"labels": 1}, "custom"),
        (sr.Impurity("errors"), {"labels": 1}, "whole table"),
    ],
)
def test_bad_arguments(criterion, arguments, message):
    with pytest.raises(sr.InputError, match=message):
        sr.Reducer(ZOO, criterion=criterion).local(**arguments)
