"""Paths that only huge problems take, forced on problems small enough for brute force."""

from random import Random
from unittest.mock import Mock

import pytest

from solverred.model.oracle import TooManyError
from tests import checks
from tests.scenarios import cases, given, larger, random_wishes

SOURCES = ("from_clauses", "positive-region", "dominance", "euclidean")


def draw(random, source):
    if source == "from_clauses":
        return given(random, source)
    case = larger(random, source, 30, 8)
    case.wishes = random_wishes(random, case.frame.columns[:8].tolist()) if random.random() < 0.6 else {}
    return case


def search_natively(source):
    random = Random(0)
    for case in cases(6, draw, source):
        problem = case.problem()
        for question in checks.SEARCHES:
            checks.ask(question, case.reducer(jobs=random.choice([1, 3])), problem, "native", random)


@pytest.mark.parametrize("source", SOURCES)
def test_jobs_that_run_out_of_budget_at_once(monkeypatch, source):
    for budget in ("LEAST_BUDGET", "MOST_BUDGET"):
        monkeypatch.setattr(f"solverred.solvers.native.schedule.{budget}", 1)
    search_natively(source)


@pytest.mark.parametrize("source", SOURCES)
def test_more_reducts_than_a_buffer_holds(monkeypatch, source):
    monkeypatch.setattr("solverred.solvers.native.listing._BLOCK", 2)
    search_natively(source)


@pytest.mark.parametrize("source", SOURCES)
def test_a_model_too_large_to_complete(monkeypatch, source):
    for gathering in ("_absorb_all", "_gather_all"):
        monkeypatch.setattr(f"solverred.model.completion.{gathering}", Mock(side_effect=TooManyError))
    search_natively(source)
