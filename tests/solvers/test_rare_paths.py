"""Paths that only huge problems take, forced on problems small enough for brute force."""

import threading
from itertools import cycle
from random import Random
from unittest.mock import Mock

import pytest
from pysat.solvers import Cadical153, Minisat22

from solverred.model.oracle import TooManyError
from solverred.model.store import Store
from solverred.solvers.feed import Diet
from solverred.solvers.native.back_end import Native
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


@pytest.mark.parametrize("source", SOURCES[1:3])
def test_a_small_sample_of_clauses_and_then_a_larger_one(monkeypatch, source):
    tiny = {"_SAMPLE": (2, 99), "_LARGE_SAMPLE": (6, 99), "_SAMPLING_SHARE": 1e9, "_LESSON": 1e9}
    for name, value in tiny.items():
        monkeypatch.setattr(f"solverred.solvers.native.back_end.{name}", value)
    monkeypatch.setattr("solverred.solvers.native.schedule.LEAST_BUDGET", 1)
    counts, learn = set(), Store.learn_hardest
    monkeypatch.setattr(Store, "learn_hardest", lambda *given: [counts.add(given[-1]), learn(*given)])
    search(source)
    assert counts == {2, 6}


@pytest.mark.parametrize("source", SOURCES[1:3])
def test_races_between_the_plain_and_the_lagrangian_bound(monkeypatch, source):
    monkeypatch.setattr("solverred.solvers.native.back_end._may_be_tight", lambda *_: True)
    monkeypatch.setattr("solverred.solvers.native.back_end._PLAIN_SHARE", 1e9)
    monkeypatch.setattr("solverred.solvers.native.schedule.LEAST_BUDGET", 1)
    winners, race = set(), Native._rival_wins

    def at_every_chance(native, *given):
        native._next_race = 0
        if wins := race(native, *given):
            winners.add(native._lagrangian)
        return wins

    monkeypatch.setattr(Native, "_rival_wins", at_every_chance)
    search(source)
    assert winners == {False, True}


@pytest.mark.parametrize("source", SOURCES)
def test_cadical_taking_over_from_minisat(monkeypatch, source):
    """On the main thread it would take Ctrl-C from Python."""
    monkeypatch.setattr(Minisat22, "solve_limited", lambda *_, **__: None)
    monkeypatch.setattr("solverred.solvers.sat_engine._EASY", 0)
    threads, solve = set(), Cadical153.solve_limited

    def noting_the_thread(*given, **options):
        threads.add(threading.current_thread())
        return solve(*given, **options)

    monkeypatch.setattr(Cadical153, "solve_limited", noting_the_thread)
    search(source, "sat")
    assert threads and threading.main_thread() not in threads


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
