"""Clause sets large enough to split into jobs, deep enough to outgrow a word, or in independent parts."""

import math
from collections import Counter
from itertools import combinations
from random import Random

import pytest
from ortools.sat.python import cp_model

import solverred as sr
from instances import generators
from tests import checks, reference
from tests.scenarios import SOLVERS, Given, cases, larger, random_wishes


def clause_set(random, width, wishes):
    smallest, largest, count = random.choice([(2, 4, 30), (3, 6, 80), (6, 10, 300)])
    clauses = generators.random_clauses(width, count, smallest, largest, seed=random.getrandbits(32))
    names = generators.attribute_names(width)
    wishes = random_wishes(random, names, tolerant=False) if wishes else {}
    wishes |= {option: wishes[option][:2] for option in ("require", "forbid") if option in wishes}
    return Given("from_clauses", (clauses, names), wishes, reference.Clauses(clauses, names))


@pytest.mark.parametrize("wishes", [False, True], ids=["plain", "constrained"])
def test_twenty_attributes_against_a_table_of_all_subsets(wishes):
    random = Random(0)
    for case in cases(3, clause_set, 20, wishes):
        clauses, names = case.arguments
        masks = [sum(1 << names.index(name) for name in clause) for clause in clauses]
        case.wishes.pop("redundancy", None)  # the table of subsets knows only plain clauses
        problem = reference.Listed(case.twin, masks, **case.wishes)
        if not problem.reducts:
            continue
        for question in (checks.reducts, checks.count, checks.cheapest, checks.minimum_reducts, checks.gap):
            question(case.reducer(), problem, "native", random)
        for solver in SOLVERS:
            checks.minimum(case.reducer(), problem, solver, random)
        if sum(problem.cost(reduct) == problem.minimum for reduct in problem.reducts) < 200:
            checks.minimum_reducts(case.reducer(), problem, random.choice(["sat", "cp-sat"]), random)


@pytest.mark.parametrize(("width", "count", "smallest", "largest"), [(30, 100, 3, 8), (70, 50, 2, 4), (135, 30, 5, 20)])
def test_solvers_agree_on_the_minimum(width, count, smallest, largest):
    for seed in cases(1, lambda random: random.getrandbits(32)):
        clauses = generators.random_clauses(width, count, smallest, largest, seed=seed)
        names = generators.attribute_names(width)
        for costs in (None, generators.random_costs(names, seed=seed)):
            results = [sr.Reducer.from_clauses(clauses, names, costs=costs).minimum(solver=name) for name in SOLVERS]
            problem = reference.Problem(reference.Clauses(clauses, names), costs)
            assert all(result.optimal and problem.is_reduct(result.attributes) for result in results)
            assert len({problem.cost(result.attributes) for result in results}) == 1


def answers(build, jobs):
    counted = build(jobs=jobs).count()
    listings = build(jobs=jobs).reducts(), build(jobs=jobs).minimum_reducts(), build(jobs=jobs).cheapest(50)
    single = build(jobs=jobs).minimum().attributes, build(jobs=jobs).heuristic().attributes
    return [*map(list, listings), single, counted.by_size, counted.by_attribute]


@pytest.mark.parametrize("source", ["clauses", "costs", "positive-region", "euclidean"])
def test_answers_and_their_order_do_not_depend_on_jobs(source):
    clauses = generators.random_clauses(28, 500, 7, 12)
    costs = generators.random_costs(generators.attribute_names(28), 5) if source == "costs" else None

    def build(jobs):
        if source in ("clauses", "costs"):
            return sr.Reducer.from_clauses(clauses, jobs=jobs, costs=costs)
        return larger(Random(3), source, 200, 24 if source == "positive-region" else 16).reducer(jobs=jobs)

    alone = answers(build, 1)
    assert len(set(alone[0])) == len(alone[0]) == sum(alone[-2].values()) > 100
    assert answers(build, 2) == alone
    assert answers(build, 5) == alone


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("width", [66, 67, 131])
def test_reducts_of_more_than_a_word_of_attributes(width, solver):
    """The vertex covers of a complete graph leave out one vertex each, and no attribute is forced."""
    names = range(width if solver in ("native", "auto") else 66)
    edges = list(combinations(names, 2))
    expected = {tuple(name for name in names if name != left_out) for left_out in names}
    if solver != "cp-sat":
        assert sorted(sr.Reducer.from_clauses(edges).reducts(solver=solver)) == sorted(expected)
        assert sr.Reducer.from_clauses(edges).count(solver=solver).by_size == {len(names) - 1: len(names)}
    result = sr.Reducer.from_clauses(edges, costs={name: 1 + (name == 7) for name in names}).minimum(solver=solver)
    assert (set(names) - set(result.attributes), result.optimal) == ({7}, True)


def test_counts_of_independent_parts_multiply_beyond_a_machine_word():
    parts = 50
    clauses = [
        clause for part in range(parts) for clause in ([(part, 0), (part, 1)], [(part, 1), (part, 2), (part, 3)])
    ]
    counted = sr.Reducer.from_clauses(clauses).count(time_limit=30)
    assert counted.complete
    assert counted.total == 3**parts > 2**63
    assert counted.by_size == {parts + long: math.comb(parts, long) * 2**long for long in range(parts + 1)}
    assert Counter(counted.by_attribute.values()) == {3 ** (parts - 1): 3 * parts, 2 * 3 ** (parts - 1): parts}


@pytest.mark.parametrize("solver", ["auto", "sat", "cp-sat"])
def test_the_minimum_of_many_independent_parts(solver):
    triangles = [[(part, corner), (part, (corner + 1) % 3)] for part in range(40) for corner in range(3)]
    result = sr.Reducer.from_clauses(triangles).minimum(time_limit=10, solver=solver)
    assert (result.size, result.optimal) == (80, True)


def test_parts_that_fees_and_constraints_tie_together():
    def draw(random):
        parts = [[f"p{part}a{number}" for number in range(7)] for part in range(14)]
        clauses = [random.sample(part, random.randint(2, 3)) for part in parts for _ in range(12)]
        names = [name for part in parts for name in part]
        wishes = random_wishes(random, names, tolerant=False)
        wishes |= {option: wishes[option][:1] for option in ("require", "forbid") if option in wishes}
        return Given("from_clauses", (clauses, names), wishes, reference.Clauses(clauses, names))

    for case in cases(6, draw):
        problem, (model, _, unit), solver = case.problem(), case.reducer().to_cp_sat(), cp_model.CpSolver()
        solver.parameters.num_workers, solver.parameters.linearization_level = 1, 2
        if solver.solve(model) == cp_model.INFEASIBLE:
            with pytest.raises(sr.InfeasibleError):
                case.reducer().minimum()
            continue
        result = case.reducer().minimum(time_limit=20)
        assert result.optimal and problem.is_reduct(result.attributes)
        assert result.cost == pytest.approx(solver.objective_value * unit)


def test_a_long_path_has_all_its_smallest_covers():
    reducer = sr.Reducer.from_clauses([(at, at + 1) for at in range(299)])
    assert len(set(reducer.minimum_reducts(time_limit=60))) == 151
