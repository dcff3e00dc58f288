"""A problem needs no table and no reducer, and may hold clauses beside thresholds."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import solverred as sr
from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.oracle import Oracle
from solverred.model.problem import Problem
from solverred.model.requirements import NEED, NO_ROW, Clauses, Thresholds
from solverred.solvers.portfolio import Portfolio
from solverred.solvers.search import Search
from tests.scenarios import SOLVERS, cases

WIDTH = 8


class Mixed(Oracle):
    """It gives one requirement at a time, and a clause while any is broken."""

    width, call_cost, effort = WIDTH, 1e4, 0

    def __init__(self, clauses, tenths):
        self.clauses = Clauses.of(WIDTH, [bits.mask_of(clause) for clause in clauses])
        terms = np.minimum(np.array(tenths) * -(-NEED // 10), NEED)
        self.thresholds = Thresholds(WIDTH, terms, np.full((len(tenths), 2), NO_ROW))

    def broken(self, chosen):
        return self.clauses.broken_by(chosen)[:1] or self.thresholds.broken_by(chosen)[:1]


def draw(random):
    clauses = [random.sample(range(WIDTH), random.randint(2, 4)) for _ in range(random.randint(1, 5))]
    tenths = [random.sample([0, 0, 1, 2, 3, 4, 5, 7, 10], WIDTH) for _ in range(random.randint(1, 5))]
    return clauses, tenths, tuple(random.choice([1, 1, 2, 5]) for _ in range(WIDTH))


@pytest.mark.parametrize("solver", SOLVERS)
def test_clauses_and_thresholds_in_one_problem(solver):
    for clauses, tenths, costs in cases(15, draw):
        good = [
            set(chosen)
            for size in range(WIDTH + 1)
            for chosen in combinations(range(WIDTH), size)
            if all(set(chosen) & set(clause) for clause in clauses)
            and all(sum(t[a] for a in chosen) >= 10 for t in tenths)
        ]
        portfolio = Portfolio(solver)
        search, listed = (Search(Problem.over(Mixed(clauses, tenths), Constraints(costs))) for _ in range(2))
        portfolio.find_first(search, 0)
        portfolio.minimise(search)
        assert search.bound == search.upper == min(sum(costs[a] for a in chosen) for chosen in good)
        found = [mask for block in portfolio.reducts(listed, None) for mask in bits.to_masks(block)]
        assert sorted(found) == sorted(bits.mask_of(s) for s in good if not any(other < s for other in good))


def test_a_problem_prints_what_it_has_learnt():
    frame = pd.DataFrame({"a": [0, 0.08, 1], "b": [0, 0.08, 1], "c": [0, 0, 1], "d": [0, 1, 2]})
    reducer = sr.Reducer(frame, criterion=sr.Neighborhood(0.1), forbid="c")
    reducer.to_cp_sat()
    assert str(reducer.problem).splitlines()[:2] == ["Minimise the number of 3 attributes, subject to:", "  none of c"]
    assert {"  one of a, b, c", "  0.64 a + 0.64 b >= 1"} <= set(str(reducer.problem).splitlines())
