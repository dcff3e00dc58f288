"""Attributes that separate the same rows, of which the long searches keep only the cheapest."""

from itertools import count
from random import Random

import pandas as pd
import pytest

import solverred as sr
from solverred.model.presolve import Residual
from solverred.model.requirements import Clauses
from solverred.solvers.local import LocalSearch
from solverred.solvers.search import Resources
from solverred.solvers.turns import for_a_while, run
from tests import checks
from tests.scenarios import cases, larger
from tests.solvers.test_sparse import only_the_lagrangian_bound


def with_twins(random, wishes):
    """Some columns come again under other values, and some again with one cell changed."""
    case = larger(random, "positive-region", 30, 5)
    case.options["missing"], columns = "value", case.frame.columns[:5]
    for number in range(4):
        codes = pd.factorize(case.frame[random.choice(columns)])[0]
        codes[random.randrange(len(codes))] += number % 2
        case.frame.insert(random.randrange(5), f"again{number}", 9 - codes)
    names = [*columns, *(f"again{number}" for number in range(4))]
    case.wishes = {"costs": {name: random.randint(1, 3) for name in names}} | wishes
    return case


@pytest.mark.parametrize("wishes", [{}, {"redundancy": 1}, {"at_most_one": [["again0", "a0", "a1"]]}], ids=str)
def test_only_true_twins_are_left_out(monkeypatch, wishes):
    only_the_lagrangian_bound(monkeypatch, count())
    found, twins = [], Residual.twins
    monkeypatch.setattr(Residual, "twins", lambda *given: [found.append(twins(*given)), found[-1]][1])
    for case in cases(20, with_twins, wishes):
        checks.ask(checks.minimum, case.reducer(), case.problem(), "native", Random(0))
    assert found and any(found) == (not wishes)


def test_the_local_search_without_twins_reaches_the_minimum(monkeypatch):
    monkeypatch.setattr("solverred.solvers.local._BEFORE_TWINS", 0)
    for case in cases(20, with_twins, {}):
        state, problem = case.reducer()._state, case.problem()
        state.search.offer(state.problem.everything)
        run(for_a_while(state.search, LocalSearch(state.search, Resources()).steps(), 2e7))
        best = frozenset(state.subject.names.of(state.search.best))
        assert best in problem.reducts and problem.cost(best) == problem.minimum


def test_attributes_that_the_known_clauses_do_not_tell_apart_are_no_twins():
    frame = pd.DataFrame({"a": [0, 0, 1, 1], "b": [5, 5, 4, 4], "c": [0, 0, 1, 0], "d": [0, 0, 1, 1]})
    problem = sr.Reducer(frame, criterion="positive-region").problem
    residual, clauses = Residual.of(Clauses.of(3, [0b111]), problem.constraints)
    assert residual.twins(clauses, problem) == 0b010
