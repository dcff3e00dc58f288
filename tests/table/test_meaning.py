"""Identifiers and quantities: one rule for files, frames, the selector and the evaluations."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes

import solverred as sr
from solverred import cli

ROWS = 40
NUMBERS = np.arange(ROWS)
SCATTERED = np.random.default_rng(0).choice(10_000, ROWS, replace=False)
XOR = pd.DataFrame({"a": NUMBERS % 2, "b": NUMBERS // 2 % 2, "d": (NUMBERS + NUMBERS // 2) % 2})


def with_column(heading, cells):
    frame = XOR.copy()
    frame.insert(1, heading, cells)
    return frame


def as_file(frame, **options):
    return sr.read_table(io.StringIO(frame.to_csv(index=False)), **options)


def attributes_everywhere(frame, **options):
    selector = sr.ReductSelector(method="minimum", **options).fit(frame.iloc[:, :-1], frame["d"])
    return {
        sr.Reducer(frame, **options).attributes,
        sr.Reducer(as_file(frame), **options).attributes,
        selector.reducer_.attributes,
        tuple(sr.evaluate(frame, folds=2, **options).chosen),
        tuple(sr.evaluate(as_file(frame), folds=2, **options).chosen),
    }


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("who", [f"p{number}" for number in SCATTERED]),
        ("who", [f"p{number % 21}" for number in NUMBERS]),
        ("who", pd.Categorical([f"p{number}" for number in NUMBERS])),
        ("remark", [f"p{number}" if number < 10 else None for number in NUMBERS]),
        ("when", pd.date_range("2024-01-01", periods=ROWS)),
        ("zip", [f"{number:06}" for number in SCATTERED]),
        ("n", NUMBERS + 1000),
        ("n", NUMBERS + 1.0),
        ("n", NUMBERS + NUMBERS // 3),
        ("patient_id", SCATTERED),
        ("ID ", SCATTERED),
        ("EmployeeNumber", SCATTERED),
        ("id", SCATTERED + 2**62),
    ],
)
def test_an_identifier_is_set_aside_everywhere(heading, cells):
    frame = with_column(heading, cells)
    assert attributes_everywhere(frame) == {("a", "b")}
    for table in (frame, as_file(frame)):
        result = sr.Reducer(table).minimum()
        assert result.attributes == ("a", "b")
        assert heading.strip() in result.notes[0]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("who", [f"p{number % 20}" for number in NUMBERS]),
        ("income", SCATTERED),
        ("rank", SCATTERED.argsort()),
        ("store_id", NUMBERS % 5),
        ("id", SCATTERED / 7),
        ("charge", [str(number / 8) for number in SCATTERED]),
        ("charge", [" ", *map(str, SCATTERED[1:])]),
    ],
)
def test_a_real_condition_stays_everywhere(heading, cells):
    assert attributes_everywhere(with_column(heading, cells)) == {("a", heading, "b")}


NAMED = with_column("who", [f"p{number}" for number in NUMBERS])


def test_a_short_frame_is_taken_as_it_is():
    assert sr.Reducer(NAMED[:19]).minimum().attributes == ("who",)
    assert sr.Reducer(NAMED[:20]).minimum().attributes == ("a", "b")


@pytest.mark.parametrize("option", ["keep", "nominal", "require"])
def test_naming_an_identifier_keeps_it(option):
    assert attributes_everywhere(NAMED, **{option: ["who"]}) == {("a", "who", "b")}
    assert sr.Reducer(as_file(NAMED), **{option: "who"}).minimum().attributes == ("who",)


@pytest.mark.parametrize("options", [{"keep": "who"}, {"nominal": "who"}, {"id": False}])
def test_what_the_reader_kept_stays(options):
    assert sr.Reducer(as_file(NAMED, **options)).attributes == ("a", "who", "b")


def test_costs_and_limits_on_an_identifier_are_passed_over(tmp_path, capsys):
    wishes = {"forbid": "who", "at_most_one": [["who", "a"]], "shared_costs": [(5, ["who"])]}
    for table in (NAMED, as_file(NAMED)):
        assert sr.Reducer(table, costs={"a": 1, "b": 2, "who": 0}, **wishes).minimum().cost == 3
        assert sr.Reducer(table, costs={"a": 1, "b": 2}).minimum().cost == 3
        with pytest.raises(sr.InputError, match=r"'who' was set aside.*keep"):
            sr.Reducer(table).verify(["who"])
    assert sr.ReductSelector(method="minimum", costs=[1, 0, 2]).fit(NAMED.iloc[:, :-1], NAMED["d"]).result_.cost == 3
    NAMED.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "costs.csv").write_text("a,1\nb,2\nwho,0\n")
    assert cli.main(["minimum", str(tmp_path / "t.csv"), "--costs", str(tmp_path / "costs.csv")]) == 0
    assert "cost 3): a, b" in capsys.readouterr().out


def test_an_identifier_is_not_hidden_by_cutting_it():
    frame = with_column("n", NUMBERS)
    assert sr.ReductSelector(method="minimum", bins=4).fit(frame.iloc[:, :-1], frame["d"]).reducer_.attributes == (
        "a",
        "b",
    )


def test_keys_need_every_column(tmp_path, capsys):
    for table in (NAMED, as_file(NAMED), as_file(NAMED, decision=False)):
        assert list(sr.Reducer(table, criterion="indiscernibility").reducts()) == [("who",)]
    NAMED.to_csv(tmp_path / "t.csv", index=False)
    assert cli.main(["reducts", str(tmp_path / "t.csv"), "--criterion", "indiscernibility"]) == 0
    assert capsys.readouterr().out == "who\n"


def test_text_that_spells_numbers_is_a_measurement():
    frame = with_column("charge", [" ", *(f"{number / 8}" for number in SCATTERED[1:])])
    reducer, from_file = sr.Reducer(frame), sr.Reducer(as_file(frame))
    assert (reducer.criterion, set(reducer.reducts())) == (from_file.criterion, set(from_file.reducts()))
    assert reducer.add(frame.iloc[[0, 1]].reset_index(drop=True)).cases == ("agrees", "agrees")
    assert set(reducer.add(frame).cases) == {"agrees"}
    frame.loc[3, "charge"] = "<5"
    with pytest.raises(sr.InputError, match="'<5'"):
        sr.Reducer(frame)


def test_an_unnamed_decision_may_not_be_an_identifier():
    frame = NAMED[["a", "b", "d", "who"]]
    with pytest.raises(sr.InputError, match="looks like an ID"):
        sr.Reducer(frame)
    assert sr.Reducer(frame, "who").attributes == ("a", "b", "d")


@pytest.mark.parametrize("target", [SCATTERED / 7, SCATTERED], ids=["fractional", "whole"])
def test_a_quantity_is_refused_everywhere(target):
    frame = XOR.assign(d=target)
    for attempt in (
        lambda: sr.Reducer(frame),
        lambda: sr.Reducer(frame, "d", "neighborhood"),
        lambda: sr.Reducer(as_file(frame, decision="d")),
        lambda: sr.ReductSelector(method="minimum").fit(frame[["a", "b"]], frame["d"]),
        lambda: sr.evaluate(frame),
        lambda: sr.discretize(frame, "mdl"),
    ):
        with pytest.raises(sr.InputError, match=r"looks continuous.*dominance.*nominal"):
            attempt()
    for table in (frame, as_file(frame)):
        assert sr.Reducer(table, criterion="dominance").minimum().optimal
        assert sr.Reducer(table, nominal="d").minimum().optimal
    assert sr.Reducer(frame.astype({"d": "category"})).minimum().optimal


def test_diabetes_is_a_quantity_and_many_class_codes_are_not():
    with pytest.raises(sr.InputError, match="214 values in 442 rows"):
        sr.Reducer(load_diabetes(as_frame=True).frame)
    rows = np.arange(3000)
    assert sr.Reducer(pd.DataFrame({"a": rows % 7, "d": rows % 500})).minimum().optimal


@pytest.mark.parametrize(
    ("name", "decision", "set_aside"),
    [
        ("telco", "Churn", ["customerID"]),
        ("penguins_raw", "Species", ["Individual ID"]),
        ("mpg", "origin", ["name"]),
        ("heart", "AHD", ["ID"]),
        ("attrition", "Attrition", ["rownames"]),
    ],
)
def test_raw_tables(shared, name, decision, set_aside):
    path = shared / "raw" / f"{name}.csv.gz"
    for table in (pd.read_csv(path), sr.read_table(path, decision=decision)):
        assert [column.strip() for column in sr.Reducer(table, decision).set_aside] == set_aside


def test_the_only_key_of_planes(shared):
    table = sr.read_table(shared / "raw" / "planes.csv.gz")
    assert list(sr.Reducer(table, criterion="indiscernibility").reducts()) == [("tailnum",)]
