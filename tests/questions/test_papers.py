"""The papers' methods take exactly the steps of their definitions."""

from random import Random

import pandas as pd
import pytest

import solverred as sr
from tests import checks, reference
from tests.scenarios import KINDS, cases, given, scenario

METHODS = ("pair-count", "degree", "significance", "significance-matrix")


def has_meaning(method, kind):
    if method == "pair-count":
        return kind != "related-family"
    return method != "degree" or kind not in ("euclidean", "manhattan")


def applies(method, case):
    adds_up = case.has_thresholds or case.settings.get("tnorm") == "lukasiewicz"
    return has_meaning(method, case.kind) and not (method == "degree" and adds_up)


def is_spelt_out(method, kind):
    """The simplified matrix, whose cells `pair-count` counts, belongs to the positive region."""
    counts_pairs = method == "pair-count" or (method == "degree" and kind == "local")
    return has_meaning(method, kind) and (not counts_pairs or kind == "positive-region")


@pytest.mark.parametrize(("method", "kind"), [(m, k) for m in METHODS for k in KINDS if is_spelt_out(m, k)])
def test_steps_follow_the_paper(method, kind):
    random = Random(0)
    for case in (case for case in cases(10, scenario, kind) if applies(method, case)):
        problem = case.problem()
        for prune, start in ((False, None), (True, None), (False, random.sample(problem.names, 1))):
            result = case.reducer().heuristic(method, start, prune)
            assert set(result.attributes) == problem.heuristic(method, prune, start or ())
            assert result.pruned == prune and (prune or set(result.picks) == set(result.attributes))
            assert list(result.picks[len(result.picks) - len(problem.picks) :]) == problem.picks
            assert list(result.stalls) == problem.stalls


@pytest.mark.parametrize("constructor", ["from_clauses", "from_coverings"])
def test_degree_counts_repeated_clauses(constructor):
    for case in cases(15, given, constructor):
        case.wishes = {}
        result = case.reducer().heuristic("degree", prune=False)
        assert set(result.attributes) == case.problem().heuristic("degree", prune=False)


@pytest.mark.parametrize("kind", KINDS)
def test_every_method_honours_costs_and_constraints(kind):
    random = Random(0)
    for case in cases(10, scenario, kind, True):
        problem = case.problem()
        for method in (method for method in METHODS if applies(method, case)):
            start = random.choice([None, checks.some_set(problem, random)])
            if not problem.reducts:
                with pytest.raises(sr.InfeasibleError):
                    case.reducer().heuristic(method, start)
                continue
            checks.true_result(problem, case.reducer().heuristic(method, start))
            unpruned = frozenset(case.reducer().heuristic(method, start, prune=False).attributes)
            assert problem.feasible(unpruned) and problem.preserves(unpruned)


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_no_method_stalls_on_xor(case_table, method):
    assert sr.Reducer(case_table("xor")).heuristic(method).attributes == ("a", "b")


@pytest.mark.parametrize("method", ["auto", "significance", "significance-matrix"])
def test_no_method_stalls_on_gaps_that_add_up(case_table, method):
    reducer = sr.Reducer(case_table("gaps-add-up"), criterion=sr.Neighborhood(0.1))
    assert reducer.heuristic(method).attributes == ("a", "b")


def test_the_reference_counts_the_cells_that_the_paper_prints(case_table):
    frame = case_table("qian-simplified")
    cells = reference.PositiveRegion(frame.iloc[:, :-1], frame["decision"]).cells()
    assert [len(cells), *(sum(name in cell for cell in cells) for name in "abcd")] == [17, 15, 9, 11, 9]


@pytest.mark.parametrize(
    ("criterion", "method"),
    [(sr.RelatedFamily(), "pair-count"), (sr.Neighborhood(), "degree"), (sr.Custom(len), "significance")],
)
def test_a_method_without_meaning_says_so(case_table, criterion, method):
    with pytest.raises(sr.InputError, match=f"{method} counts .*; use "):
        sr.Reducer(case_table("gaps-add-up"), criterion=criterion).heuristic(method)


def test_a_stall_on_parity_is_reported():
    frame = pd.DataFrame([[a, b, a, b, a ^ b] for a in (0, 1) for b in (0, 1)], columns=list("abced"))
    result = sr.Reducer(frame).heuristic("significance")
    assert (result.picks, result.stalls) == (("a", "b"), ("a",)) and "stalled" in repr(result)
