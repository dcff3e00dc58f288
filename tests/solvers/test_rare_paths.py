"""Paths that only huge problems take, forced on problems small enough for brute force."""

from itertools import cycle
from random import Random
from unittest.mock import Mock

import pytest

from solverred.model.oracle import TooManyError
from solverred.solvers.feed import Diet
from tests import checks
from tests.scenarios import SOLVERS, cases, given, larger, random_wishes

SOURCES = ("from_clauses", "positive-region", "dominance", "euclidean")


def draw(random, source):
    if source == "from_clauses":
        return given(random, source)
    case = larger(random, source, 30, 8)
    case.wishes = random_wishes(random, case.frame.columns[:8].tolist()) if random.random() < 0.6 else {}
    return case


def search(source, solver="native"):
    random = Random(0)
    for case in cases(6, draw, source):
        problem = case.problem()
        for question in checks.SEARCHES:
            checks.ask(question, case.reducer(jobs=random.choice([1, 3])), problem, solver, random)


@pytest.mark.parametrize("source", SOURCES)
def test_jobs_that_run_out_of_budget_at_once(monkeypatch, source):
    for budget in ("LEAST_BUDGET", "MOST_BUDGET"):
        monkeypatch.setattr(f"solverred.solvers.native.schedule.{budget}", 1)
    search(source)


@pytest.mark.parametrize("source", SOURCES)
def test_more_reducts_than_a_buffer_holds(monkeypatch, source):
    monkeypatch.setattr("solverred.solvers.native.listing._BLOCK", 2)
    search(source)


@pytest.mark.parametrize("source", SOURCES)
def test_a_model_too_large_to_complete(monkeypatch, source):
    for gathering in ("_absorb_all", "_gather_all"):
        monkeypatch.setattr(f"solverred.model.completion.{gathering}", Mock(side_effect=TooManyError))
    search(source)


@pytest.mark.parametrize("source", SOURCES)
def test_absorption_among_many_sets_of_one_size(monkeypatch, source):
    monkeypatch.setattr("solverred.model.absorption._MANY_OF_A_SIZE", 1)
    for case in cases(6, draw, source):
        for question in (checks.clauses, checks.count):
            checks.ask(question, case.reducer(), case.problem(), "native", Random(0))


@pytest.mark.parametrize("kind", ["impurity", "euclidean", "fuzzy-mean"])
def test_redundancy_among_many_attributes(monkeypatch, kind):
    monkeypatch.setattr("solverred.oracles.redundant._MANY", 0)
    random = Random(0)
    for case in cases(4, larger, kind, 30, 7):
        case.wishes = {"redundancy": random.choice([1, 2, 3])}
        problem = case.problem()
        for question in (checks.minimum, checks.reducts, checks.core, checks.verify):
            checks.ask(question, case.reducer(), problem, "auto", random)


@pytest.mark.parametrize("kind", ["positive-region", "euclidean"])
def test_explaining_with_redundancy_when_the_model_is_too_large(monkeypatch, kind):
    for gathering in ("_absorb_all", "_gather_all"):
        monkeypatch.setattr(f"solverred.model.completion.{gathering}", Mock(side_effect=TooManyError))
    monkeypatch.setattr("solverred.oracles.redundant.Redundant.listing_cost", lambda *_: 0)
    monkeypatch.setattr("solverred.oracles.redundant.Redundant.listing", property(lambda oracle: oracle))
    for case in cases(4, larger, kind, 30, 8):
        case.wishes = {"redundancy": 1}
        checks.ask(checks.explain, case.reducer(), case.problem(), "auto", Random(0))


def test_thresholds_that_sat_is_told_in_full(monkeypatch):
    monkeypatch.setattr("solverred.solvers.sat._DIET", Diet(first_literals=1, resolution=32, patience=0))
    search("euclidean", "sat")


@pytest.mark.parametrize("source", SOURCES)
def test_own_constraints_that_cp_sat_must_meet_alone(monkeypatch, source):
    monkeypatch.setattr("solverred.solvers.portfolio._BUILDING_FIRST", 0)
    for case in cases(6, draw, source):
        checks.ask(checks.own_constraints, case.reducer(), case.problem(), "auto", Random(0))


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("few_hits", [0, 99])
def test_cp_sat_on_several_workers(monkeypatch, source, few_hits):
    monkeypatch.setattr("solverred.solvers.cp_sat._CORES_ALONE", 0)
    monkeypatch.setattr("solverred.solvers.cp_sat._FEW_HITS", few_hits)
    for case, jobs in zip(cases(4, draw, source), cycle([2, 5, 6, 9])):
        checks.ask(checks.minimum, case.reducer(jobs=jobs), case.problem(), "cp-sat", Random(0))


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("constructor", ["from_clauses", "from_coverings"])
def test_clauses_that_count_as_sparse(monkeypatch, constructor, solver):
    """They are presolved by domination, and the local search finds the first reduct."""
    monkeypatch.setattr("solverred.model.requirements._SPARSE", 1)
    random = Random(0)
    for case in cases(25, lambda random, _: given(random, constructor), solver):
        for question in (checks.minimum, checks.heuristic, checks.gap, checks.cheapest, checks.count):
            checks.ask(question, case.reducer(), case.problem(), solver, random)
