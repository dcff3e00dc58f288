"""Rules on tables too large for their first greedy cover, when stopped early, in print, and on other rows."""

import json
from contextlib import suppress
from itertools import count
from random import Random

import numpy as np
import pandas as pd
import polars as pl
import pytest

import solverred as sr
from solverred.rules import covering, finding, row_reducts
from solverred.rules.cutting import round_between
from tests import checks
from tests.conftest import CHECKOUT
from tests.interruptions import interrupted_at
from tests.reference.rules import matching
from tests.scenarios import SOLVERS, cases, larger

ZOO, LYMPH, IRIS, CAR = (
    pd.read_csv(CHECKOUT / f"instances/{name}.csv") for name in ("zoo", "lymphography", "iris", "car-ranked")
)
PATIENTS = pd.DataFrame(
    [
        ("high", "yes", "flu"),
        ("high", "no", "flu"),
        ("none", "no", "well"),
        ("none", "yes", "cold"),
        (None, "no", "cold"),
    ],
    columns=["fever", "cough", "diagnosis"],
)


def covered_by_certain_rules(rules, frame):
    covered, classes = np.zeros(len(frame), bool), frame.iloc[:, -1]
    for rule in rules:
        rows = matching(frame, rule.conditions, rules.orders, rules.missing)
        assert (classes[rows] == rule.decision).all() and rows.sum() == rule.support
        covered |= rows
    return covered.sum()


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("kind", ["positive-region", "dominance", "euclidean"])
def test_the_fewest_rules_for_a_hundred_rows(kind, solver):
    for case in cases(1, lambda random, _: larger(random, kind, 120, 6), (kind, solver)):
        checks.rules(case.reducer(), case, Random(0), solver)


@pytest.mark.parametrize(("frame", "fewest"), [(ZOO, 9), (LYMPH, 21), (CAR, 246)], ids=["zoo", "lymphography", "car"])
def test_the_counts_that_an_integer_program_over_all_rules_gives(frame, fewest):
    rules = sr.Reducer(frame).rules(time_limit=None)
    assert (len(rules), rules.lower_bound, rules.optimal, rules.status) == (fewest, fewest, True, "optimal")
    assert rules.predict(frame).tolist() == frame.iloc[:, -1].tolist()
    assert list(sr.Reducer(frame, jobs=1).rules(time_limit=None)) == list(rules)


@pytest.mark.parametrize("criterion", ["positive-region", "dominance"])
def test_many_attributes_and_many_values(criterion):
    wide = ZOO.reindex(columns=[*(f"pad{n}" for n in range(120)), *ZOO], fill_value=0)
    assert len(sr.Reducer(wide, criterion=criterion).rules()) == len(sr.Reducer(ZOO, criterion=criterion).rules())
    long = pd.DataFrame({"a": np.arange(300) // 2, "d": np.arange(300) // 100})
    rules = sr.Reducer(long, criterion=criterion, nominal="a" if criterion != "dominance" else ()).rules()
    assert len(rules) == (3 if criterion == "dominance" else 150) and rules.predict(long).equals(long["d"].rename(None))


@pytest.mark.parametrize(("module", "cap"), [(row_reducts, "_FOUND_WORDS"), (finding, "_ROOM")])
def test_too_many_candidates_give_a_cover_and_a_true_bound(monkeypatch, module, cap):
    monkeypatch.setattr(module, cap, 0 if module is row_reducts else 400)
    monkeypatch.setattr(covering, "_PATIENCE", 1)
    rules = sr.Reducer(LYMPH).rules(time_limit=None)
    assert (rules.optimal, rules.status) == (False, "heuristic") and "too many" in repr(rules)
    assert rules.lower_bound <= 21 <= len(rules) and covered_by_certain_rules(rules, LYMPH) == len(LYMPH)


def test_a_row_with_too_many_reducts_for_a_batch_has_them_all(monkeypatch):
    expected = {label: sorted(reducts) for label, reducts in sr.Reducer(LYMPH).local_reducts()}
    monkeypatch.setattr(row_reducts, "_FOUND_WORDS", 0)
    assert {label: sorted(reducts) for label, reducts in sr.Reducer(LYMPH).local_reducts()} == expected
    assert max(map(len, expected.values())) > 128  # the room that is left for them
    assert expected[5] == sorted(sr.Reducer(LYMPH).local(5).reducts())


def test_no_time_gives_the_first_cover():
    rules = sr.Reducer(LYMPH).rules(time_limit=0)
    assert (rules.optimal, rules.status, rules.uncovered) == (False, "time-limit", 0)
    assert rules.lower_bound <= 21 <= len(rules) and covered_by_certain_rules(rules, LYMPH) == len(LYMPH)


def test_ctrl_c_at_any_step_leaves_certain_rules_and_a_true_bound():
    reducer, seen = sr.Reducer(LYMPH), set()
    for call in (int(1.3**power) for power in count(15)):
        with suppress(KeyboardInterrupt), interrupted_at(call):
            rules = reducer.rules(time_limit=None)
            assert rules.lower_bound <= 21
            assert covered_by_certain_rules(rules, LYMPH) >= len(LYMPH) - rules.uncovered
            seen.add((rules.status, rules.uncovered > 0))
        if ("optimal", False) in seen:
            break
    assert seen >= {("interrupted", True), ("interrupted", False)}


def test_rules_read_as_sentences():
    rules = sr.Reducer(PATIENTS).rules()
    assert {str(rule) for rule in rules} == {
        "If fever is high, then diagnosis is flu (2 rows).",
        "If fever is none and cough is no, then diagnosis is well (1 row).",
        "If fever is none and cough is yes, then diagnosis is cold (1 row).",
        "If fever is missing, then diagnosis is cold (1 row).",
    }
    assert rules.to_frame().iloc[0].tolist() == ["fever is high", "diagnosis is flu", "flu", 1, 2, 1.0]
    first = json.loads(json.dumps(rules.to_dict()))["rules"][0]
    assert first["conditions"] == [{"attribute": "fever", "relation": "is", "value": "high"}]
    assert [str(rule) for rule in sr.Reducer(PATIENTS[:2]).rules()] == ["In every case, diagnosis is flu (2 rows)."]
    assert (
        str(sr.Reducer(PATIENTS[:1], ["cough", "diagnosis"]).rules()[0].conclusion)
        == "cough is yes and diagnosis is flu"
    )


def test_names_and_values_stay_text():
    frame = pd.DataFrame({"<b>\x1b[2J": ["a\nb", "missing"], "d": ["<i>", "y"]})
    rules = sr.Reducer(frame).rules()
    assert "\x1b" not in repr(rules) and len(repr(rules).splitlines()) == 5 and 'is "missing"' in repr(rules)
    assert "<b>" not in rules._repr_html_() and "<i>" not in sr.report(sr.Reducer(frame))


def test_ordered_rules_speak_of_the_columns_own_order():
    flats = pd.DataFrame({"rent": [700, 900, 700], "view": ["sea", "sea", "yard"], "risk": [1, 2, 2]})
    criterion = sr.Dominance("both", ["rent", "risk"], {"view": ["yard", "park", "sea"]})
    rules = sr.Reducer(flats, criterion=criterion).rules()
    assert {str(rule) for rule in rules} == {
        "If rent is at most 700 and view is at least sea, then risk is at most 1 (1 row).",
        "If rent is at least 900, then risk is at least 2 (1 row).",
        "If view is at most yard, then risk is at least 2 (1 row).",
    }
    others = pd.DataFrame({"rent": [500, 1000, 800, None], "view": ["sea", "park", "park", "park"]})
    assert rules.predict(others).tolist() == [1, 2, None, 2]


def test_a_row_that_no_rule_matches():
    rules, rows = sr.Reducer(PATIENTS).rules(), pd.DataFrame({"fever": ["high", "none"], "cough": "odd"}, list("pq"))
    assert rules.predict(rows).to_dict() == {"p": "flu", "q": None}
    assert rules.predict(rows, "commonest").tolist() == ["flu", "flu"]
    assert rules.predict(rows, "nearest").tolist() == ["flu", "cold"]
    with pytest.raises(sr.InputError, match="no rule matches row 'q'"):
        rules.predict(rows, "raise")


def test_every_kind_of_table_is_classified_by_its_raw_values():
    cut, conditions = sr.discretize(IRIS, bins=6), IRIS.iloc[:, :-1]
    rules = sr.Reducer(cut).rules()
    expected = rules.predict(IRIS).tolist()
    assert rules.cuts == cut.cuts and sum(map(bool, expected)) == rules.consistent_rows
    for given in (cut, conditions.iloc[:, ::-1], conditions.to_numpy(), pl.from_pandas(IRIS), conditions.astype(str)):
        assert rules.predict(given).tolist() == expected
    assert rules.predict(conditions.astype("float32")).tolist() == expected
    assert rules.predict(IRIS[:0]).tolist() == []


def test_a_part_of_a_text_column_may_be_read_as_numbers():
    rules = sr.Reducer(pd.DataFrame({"doors": ["2", "4", "5more"], "d": list("xyz")})).rules()
    assert rules.predict(pd.DataFrame({"doors": [4, 2]})).tolist() == ["y", "x"]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda rules: rules.predict(IRIS.drop(columns="a3")), "lack"),
        (lambda rules: rules.predict(IRIS.assign(a3="long")), "is numeric"),
        (lambda rules: rules.predict(sr.discretize(IRIS)), "cut otherwise"),
        (lambda rules: rules.predict(IRIS, "guess"), "unmatched must be"),
        (lambda rules: rules.predict([1, 2]), "give a DataFrame"),
        (lambda _: sr.Reducer(ZOO, forbid="Legs").rules(["Legs"]), "forbidden"),
        (lambda _: sr.Reducer.from_clauses([{"a"}]).rules(), "need a table"),
        (lambda _: sr.Reducer(ZOO).rules(time_limit=-1), "time_limit"),
    ],
)
def test_bad_input(ask, message):
    with pytest.raises(sr.InputError, match=message):
        ask(sr.Reducer(IRIS).rules())


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [(1.9, 3.2, 2.5), (0, 1, 0.5), (120, 480, 300), (1.0, np.nextafter(1, 2), 1.0), (5, np.inf, 5)],
)
def test_a_cut_has_few_digits(low, high, cut):
    assert round_between(low, high) == cut


def test_infinite_measurements_are_told_apart():
    frame = pd.DataFrame({"a": [-np.inf, 0.5, 1.5, np.inf], "d": [0, 1, 0, 1]})
    assert sr.Reducer(frame, criterion="positive-region").rules().predict(frame).tolist() == [0, 1, 0, 1]
