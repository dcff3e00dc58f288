"""True certificates pass, and the checker agrees with the brute force about every set and every pair of rows."""

import json
from itertools import combinations, product
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
from pysat.solvers import Minisat22

import solverred as sr
from solverred.certificates import refuting
from solverred.certificates.checker.claim import Claim
from solverred.certificates.checker.columns import Columns
from solverred.certificates.checker.formula import Formula
from solverred.certificates.checker.meanings import meaning_of
from tests import reference
from tests.scenarios import CRITERIA, KINDS, cases, larger, scenario


def certified(case, folder, reducer=None):
    """The brute-force problem, once the certificate has passed and agrees with it. None if there is no answer."""
    problem, reducer = case.problem(), reducer or case.reducer()
    if not problem.reducts:
        with pytest.raises(sr.InfeasibleError):
            reducer.certify(folder)
        return None
    result, checked = reducer.certify(folder), sr.check(case.frame, folder)
    assert checked.valid, checked.reason
    assert checked.attributes == result.attributes and frozenset(result.attributes) in problem.reducts
    assert result.optimal and checked.optimal and reducer.minimum().attributes == result.attributes
    assert checked.cost == checked.lower_bound == result.cost == pytest.approx(problem.minimum)
    return problem


def assert_judges_alike(case, problem, folder):
    claim = Claim((folder / "claim.json").read_bytes())
    meaning, truth = meaning_of(claim, Columns(sr.Table(case.frame), claim)), problem.meaning
    subsets, names = list(reference.subsets(truth.names)), [column["name"] for column in claim["attributes"]]
    sets = np.array([[name in chosen for name in names] for chosen in subsets])
    random, rows = Random(0), range(len(case.frame))
    suffices = [problem.suffices(chosen) for chosen in subsets]
    assert (~meaning.fails(sets)).tolist() == suffices
    for at in random.sample(range(len(sets)), min(len(sets), 4)):
        witnesses = [[row] for row in rows] + list(map(list, combinations(rows, 2)))
        accepted = [witness for witness in witnesses if meaning.is_failure(sets[at], witness)]
        assert bool(accepted) == (not suffices[at] and not problem.allowance and truth.epsilon is None)
        assert all(truth.confuses(subsets[at], [truth.labels[row] for row in witness]) for witness in accepted)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("wishes", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_small_tables(kind, wishes, tmp_path):
    for case in cases(14, scenario, kind, wishes):
        if problem := certified(case, tmp_path):
            assert_judges_alike(case, problem, tmp_path)


@pytest.mark.parametrize("kind", ["positive-region", "dominance", "euclidean"])
def test_more_attributes_than_a_word_holds(kind, tmp_path):
    for case in cases(4, scenario, kind, True, 130):
        certified(case, tmp_path)


@pytest.mark.parametrize("prover", ["tree", "solver"])
def test_each_prover_alone(prover, tmp_path, monkeypatch):
    monkeypatch.setattr(refuting, "_TREE_FIRST", np.inf if prover == "tree" else -np.inf)
    monkeypatch.setattr(refuting, "_FIRST_RESTART", 1e5)
    monkeypatch.setattr("solverred.certificates.tree._SAVING", 0)
    for kind in ("positive-region", "manhattan", "dominance", "impurity"):
        for number, case in enumerate(cases(3, larger, kind, 60, 8)):
            random, names = Random(number), list(case.frame.columns[:8])
            costs = {name: random.choice([[1], [0, 1, 2, 7], [0.31, 1 / 3, 2.5, 40]][number % 3]) for name in names}
            case.wishes = {"costs": costs, "shared_costs": [(1, names[:3])], "at_most_one": [names[2:4]]}
            certified(case, tmp_path)


@pytest.mark.parametrize("kind", CRITERIA)
def test_after_rows_have_come_and_gone(kind, tmp_path):
    for number, case in enumerate(cases(3, scenario, kind)):
        random, reducer, rows = Random(number), case.reducer(), case.records()
        for step in range(6):
            reducer.minimum()
            if step % 2:
                reducer.remove([gone := random.choice(list(rows))])
                del rows[gone]
            else:
                rows[f"new{step}"] = case.random_row(random, list(rows.values()))
                reducer.add(case.frame_of({f"new{step}": rows[f"new{step}"]}))
        case.frame = case.frame_of(rows)
        certified(case, tmp_path, reducer)


def test_the_formula_admits_just_the_feasible_sets_below_the_bound():
    for seed in range(150):
        random = Random(seed)
        width, most = random.randint(1, 6), random.choice([1, 1, 3, 20, 2**50])

        def group(random=random, width=width):
            return random.sample(range(width), random.randint(0, width))

        claim = SimpleNamespace(
            costs=[random.randint(0, most) for _ in range(width)],
            fees=[(random.randint(0, most), group()) for _ in range(random.randint(0, 2))],
            required=group()[: seed % 2],
            forbidden=group()[: seed % 3 == 0],
            exclusive=[group() for _ in range(random.randint(0, 1))],
        )
        bound = Claim.cost_of(claim, set(group())) + random.randint(0, 1)
        with Minisat22() as solver:
            solver.append_formula(Formula(claim, [], bound).clauses)
            for flags in product([False, True], repeat=width):
                chosen = {at for at in range(width) if flags[at]}
                is_feasible = chosen >= set(claim.required) and not chosen & set(claim.forbidden)
                is_feasible &= all(len(chosen & set(each)) <= 1 for each in claim.exclusive)
                cost = sum(claim.costs[at] for at in chosen) + sum(fee for fee, its in claim.fees if chosen & set(its))
                literals = [at + 1 if flag else -at - 1 for at, flag in enumerate(flags)]
                assert solver.solve(literals) == (is_feasible and cost < bound), (seed, chosen)


def test_every_clause_of_a_small_certificate_is_needed(zoo, tmp_path):
    assert sr.Reducer(zoo).certify(tmp_path).size == 5
    clauses = [set(json.loads(line)["clause"]) for line in (tmp_path / "witnesses.jsonl").read_text().splitlines()]
    smaller = list(map(set, combinations(zoo.columns[:-1], 4)))
    for spared in [None, *clauses]:
        others = [clause for clause in clauses if clause is not spared]
        assert any(all(chosen & clause for clause in others) for chosen in smaller) == (spared is not None)
