"""Attributes that separate the same rows, of which the long searches keep only the cheapest."""

from itertools import count
from random import Random

import pandas as pd
import pytest

import solverred as sr
from solverred.model import bits
from solverred.model.presolve import Residual
from solverred.model.problem import Problem
from solverred.model.requirements import Clauses
from solverred.solvers.local import LocalSearch
from solverred.solvers.native.back_end import Native
from solverred.solvers.search import Resources, Search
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
    problem.store.retain(Clauses.of(3, [0b111]))
    assert Residual.of(problem.known, problem.constraints)[0].twins(problem) == 0b010


def test_twins_are_read_from_all_that_is_known_by_now():
    """Another back end may complete the store during a round, whose own clauses then tell too little."""
    problem = Problem.of(Clauses.of(4, [0b0111, 0b1010]))
    residual, earlier = Residual.of(problem.known[:1], problem.constraints)
    tree = Native(Search(problem), Resources())._tree(residual, earlier, True)
    assert sorted(residual.attributes[bits.members(tree.candidates)]) == [0, 1, 3]
