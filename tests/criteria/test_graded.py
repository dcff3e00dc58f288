"""Impurity, variable precision and fuzzy-rough sets: known answers, and what the random suite seldom draws."""

from random import Random

import pandas as pd
import pytest

import solverred as sr
from tests import checks
from tests.conftest import CHECKOUT
from tests.scenarios import SOLVERS, cases, larger


def instance(name):
    return pd.read_csv(CHECKOUT / f"instances/{name}.csv")


@pytest.mark.parametrize(
    ("criterion", "reduct"),
    [
        (sr.Impurity(), ("a",)),
        (sr.Impurity("gini"), ("a",)),
        (sr.PositiveRegion(), ()),
        (sr.Discernibility(), ("a", "b")),
    ],
)
def test_equal_distributions_may_merge(case_table, criterion, reduct):
    assert list(sr.Reducer(case_table("entropy"), criterion=criterion).reducts()) == [reduct]


def test_tied_votes_may_merge_in_pairs_but_not_all_at_once():
    """Any two of these objects share a winner, and all three do not. So the errors are no clauses of pairs."""
    cells = {(0, 0, 0): "xy", (1, 0, 0): "yz", (0, 1, 0): "xz"}
    frame = pd.DataFrame([(*key, name) for key, names in cells.items() for name in names], columns=list("abcd"))
    assert sorted(sr.Reducer(frame, criterion=sr.Impurity("errors")).reducts()) == [("a",), ("b",)]


def test_the_attributes_and_the_rows_that_are_not_outvoted_are_a_bireduct():
    frame = instance("lymphography")
    result = sr.Reducer(frame, criterion=sr.Impurity("errors", 0.1)).minimum()
    kept = frame.drop(index=list(result.given_up))
    assert len(result.given_up) == 6 and sr.Reducer(kept).verify(result.attributes).is_reduct
    for label in result.given_up:
        assert sr.Reducer(pd.concat([kept, frame.loc[[label]]])).dependency(result.attributes) < 1


def test_variable_precision_keeps_each_class_and_not_only_their_number():
    frame = pd.DataFrame({"a": [0] * 9 + [1], "d": ["x"] * 9 + ["y"]})
    reducer = sr.Reducer(frame, criterion=sr.VariablePrecision(0.8))
    assert reducer.dependency([]) == reducer.dependency() == 1
    assert list(reducer.reducts()) == [("a",)]


def test_a_share_of_exactly_beta_is_enough():
    frame = pd.DataFrame({"a": 0, "d": ["x"] * 7 + ["y"] * 93})  # 0.93 * 100 is above 93 in floats
    assert sr.Reducer(frame, criterion=sr.VariablePrecision(0.93)).dependency() == 1


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        *(("impurity", {"measure": measure, "epsilon": 0.03}) for measure in ("entropy", "gini", "errors")),
        ("impurity", {"measure": "errors", "epsilon": 0}),
        *(("fuzzy-rough", {"tnorm": tnorm}) for tnorm in ("min", "lukasiewicz")),
        *(("fuzzy-mean", {"tnorm": tnorm, "epsilon": 0.1}) for tnorm in ("min", "lukasiewicz")),
    ],
    ids=str,
)
def test_each_variant_on_a_tree_with_several_leaves(kind, settings):
    random = Random(0)
    for case in cases(1, lambda random, _: larger(random, kind, 420, 7), str(settings)):
        case.settings |= settings
        problem = case.problem()
        for question in (checks.minimum, checks.reducts, checks.tradeoff, checks.positive_region):
            question(case.reducer(), problem, random.choice(SOLVERS), random)
        checks.approximations(case.reducer(), case, random)


@pytest.mark.parametrize(
    ("name", "criterion"), [("dermatology", sr.Impurity(epsilon=0.01)), ("wdbc", sr.FuzzyRough("min", epsilon=0.05))]
)
def test_the_default_heuristic_is_no_worse_than_the_usual_greedy_method(name, criterion):
    def size(method):
        return sr.Reducer(instance(name), criterion=criterion).heuristic(method).size

    assert size("auto") <= size("significance")


def test_a_new_row_moves_the_deviations_but_not_the_ranges():
    frame, row = pd.DataFrame({"a": [0, 0.4, 1], "d": [0, 1, 1]}), {"a": 0.5, "d": 1}
    assert [sr.Reducer(frame, criterion=sr.FuzzyRough(spread=s)).add(row).rescaled for s in ("std", "range")] == [1, 0]


@pytest.mark.parametrize(
    ("criterion", "options", "message"),
    [
        (lambda: sr.Impurity("variance"), {}, "measure must be"),
        (lambda: sr.Impurity(epsilon=1.5), {}, "epsilon must be"),
        (lambda: sr.FuzzyRough(epsilon=float("nan")), {}, "epsilon must be"),
        (lambda: sr.FuzzyRough("product"), {}, "tnorm must be"),
        (lambda: sr.FuzzyRough(spread="iqr"), {}, "spread must be"),
        (lambda: sr.VariablePrecision(0.5), {}, "beta must be"),
        (lambda: sr.VariablePrecision("0.8"), {}, "beta must be"),
        (sr.Impurity, {"missing": "any"}, "must be a value"),
        (sr.VariablePrecision, {"missing": "any"}, "must be a value"),
        (lambda: sr.Impurity(epsilon=0.1), {"max_loss": 0.1}, "drop max_loss"),
        (lambda: sr.Impurity("errors"), {"max_loss": 0.1}, "drop max_loss"),
        (lambda: sr.FuzzyRough(epsilon=0.1), {"max_loss": 0.1}, "drop max_loss"),
    ],
)
def test_bad_options(case_table, criterion, options, message):
    with pytest.raises(sr.InputError, match=message):
        sr.Reducer(case_table("xor"), criterion=criterion(), **options)
