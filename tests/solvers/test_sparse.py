"""Short clauses over many attributes, against HiGHS: presolve, the local search, MaxSAT and the Lagrangian bound."""

from itertools import count

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

import solverred as sr
from instances import generators
from solverred.solvers.native.back_end import Native
from tests import reference
from tests.interruptions import ticking_clock
from tests.scenarios import SOLVERS, cases

AMOUNTS = {
    "unit": lambda random: 1,
    "small": lambda random: random.randint(0, 3),
    "spread": lambda random: random.randint(1, 1000),
    # Sets differ in the twelfth digit, where a bound in floats is at its weakest.
    "nearly equal": lambda random: 10**12 + random.randint(0, 9),
}


def draw(random, width, amounts):
    names, longest = generators.attribute_names(width), random.choice([2, 3, 5])
    clauses = generators.random_clauses(width, random.choice([1, 2]) * width, 2, longest, seed=random.getrandbits(32))
    return clauses, names, {name: AMOUNTS[amounts](random) for name in names}


def outside_optimum(clauses, names, costs):
    """HiGHS also computes in floats, so it gets the smallest costs that put the sets in the same order."""
    hits = LinearConstraint([[name in clause for name in names] for clause in clauses], lb=1)
    small = [cost if cost < 10**12 else cost - 10**12 + 10**4 for cost in costs.values()]
    found = milp(small, constraints=hits, integrality=np.ones(len(names)), bounds=(0, 1), options={"mip_rel_gap": 0})
    return sum(cost for cost, x in zip(costs.values(), found.x, strict=True) if x > 0.5)


def check(clauses, names, costs, solver):
    result = sr.Reducer.from_clauses(clauses, names, costs=costs, jobs=1).minimum(solver=solver)
    assert (result.cost, result.optimal) == (outside_optimum(clauses, names, costs), True)
    assert reference.Problem(reference.Clauses(clauses, names)).is_reduct(result.attributes)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("amounts", list(AMOUNTS)[:3])
def test_the_minimum(amounts, solver):
    for case in cases(4, draw, 70, amounts):
        check(*case, solver)


def only_the_lagrangian_bound(monkeypatch, trees):
    tree = Native._tree
    monkeypatch.setattr(Native, "_tree", lambda *given: [tree(*given[:-1], True), next(trees)][0])
    monkeypatch.setattr("solverred.model.requirements._SPARSE", 10**6)  # no domination rules
    monkeypatch.setattr("solverred.solvers.local.LocalSearch.supports", lambda problem: False)
    monkeypatch.setattr("solverred.solvers.portfolio.Portfolio._finding", lambda *_: (step for step in ()))


@pytest.mark.parametrize("amounts", AMOUNTS)
def test_the_lagrangian_kernel_alone_finds_and_proves_the_minimum(monkeypatch, amounts):
    trees = count()
    only_the_lagrangian_bound(monkeypatch, trees)
    for case in cases(8, draw, 45, amounts):
        check(*case, "native")
    assert next(trees) >= 8


def test_the_lagrangian_kernel_on_thousands_of_clauses_over_two_words(monkeypatch):
    """The shortest hold a1, so the others matter only once it is chosen, and they lie past the hard blocks."""
    names = generators.attribute_names(70)
    clauses = [clause | {"a1"} for clause in generators.random_clauses(70, 26_000, 8, 9)]
    clauses += generators.random_clauses(70, 60, 14, 16, seed=1)
    only_the_lagrangian_bound(monkeypatch, count())
    check(clauses, names, {name: 1 + at % 9 for at, name in enumerate(names)}, "native")


def parts():
    return [{(part, name) for name in clause} for part in range(3) for clause in generators.sparse_clauses(seed=part)]


@pytest.mark.parametrize("solver", ["auto", "sat"])
def test_a_stop_keeps_what_each_part_has_found(solver):
    sr.Reducer.from_clauses(parts()).minimum(0.1, solver)  # compiles
    with ticking_clock():
        quick = sr.Reducer.from_clauses(parts()).heuristic()
        first = sr.Reducer.from_clauses(parts()).minimum(0, solver)
        stopped = [sr.Reducer.from_clauses(parts()).minimum(quick.seconds * times, solver) for times in (1, 3)]
    assert first.size > stopped[1].size and stopped[1].lower_bound > first.lower_bound
    assert solver == "sat" or quick.size >= stopped[0].size >= stopped[1].size


def test_cp_sat_gives_the_same_set_in_every_run():
    clauses = generators.sparse_clauses(90, 220)
    results = [sr.Reducer.from_clauses(clauses, jobs=3).minimum(solver="cp-sat") for _ in range(3)]
    assert len({result.attributes for result in results}) == 1 and results[0].method == "cp-sat"
