"""Tables large enough for trees with many leaves, and for listing before all clauses are known."""

from dataclasses import replace
from itertools import islice
from random import Random

import numpy as np
import pandas as pd
import pytest

import solverred as sr
from tests import checks, reference
from tests.scenarios import (
    CLASSICAL,
    CRITERIA,
    GRADED,
    KINDS,
    SOLVERS,
    WITH_DELTA,
    Scenario,
    cases,
    larger,
    random_wishes,
)

PAIRWISE_CLAUSES = (*CLASSICAL, "dominance", "chebyshev", "entropy", "variable-precision")
LISTINGS = (checks.minimum, checks.reducts, checks.minimum_reducts, checks.cheapest, checks.count)


@pytest.mark.parametrize("kind", KINDS)
def test_every_question_on_hundreds_of_rows(kind):
    random = Random(0)
    for case in cases(1, larger, kind, 600, 7):
        meaning = case.meaning()
        constrained = random_wishes(random, meaning.names)
        for wishes in ({}, constrained | {"max_loss": random.choice([0.01, 0.1, 0.3]) * (case.kind not in GRADED)}):
            problem = reference.Problem(meaning, **wishes)
            for question in checks.SEARCHES + checks.JUDGEMENTS:
                checks.ask(question, case.reducer(**wishes), problem, random.choice(SOLVERS), random)
        for method in ("significance", "significance-matrix"):
            result = case.reducer().heuristic(method, prune=False)
            assert set(result.attributes) == reference.Problem(meaning).heuristic(method, prune=False)


@pytest.mark.parametrize("kind", PAIRWISE_CLAUSES)
def test_reducts_of_many_rows_and_columns_are_those_of_all_pairs(kind):
    random = Random(0)
    for case in cases(1, larger, kind, 1500, 18):
        meaning = case.meaning()
        masks = meaning.clause_masks().tolist()
        for wishes in ({}, {"costs": {name: random.randint(0, 9) for name in meaning.names}}):
            problem = reference.Listed(meaning, masks, **wishes)
            for question in LISTINGS:
                question(case.reducer(**wishes), problem, "native", random)
            for solver in ("sat", "cp-sat"):
                checks.minimum(case.reducer(**wishes), problem, solver, random)
        found = [sum(1 << meaning.names.index(name) for name in clause) for clause in case.reducer().clauses()]
        assert set(found) <= set(masks)
        assert reference.hitting_masks(found, 18) == reference.hitting_masks(masks, 18)


@pytest.mark.parametrize(("kind", "max_loss"), [("euclidean", 0), ("manhattan", 0), ("positive-region", 0.05)])
def test_solvers_agree_where_demands_are_not_clauses(kind, max_loss):
    for case in cases(1, larger, kind, 150, 12):
        case.wishes = {"max_loss": max_loss}
        problem, reducts = case.problem(), list(case.reducer().reducts(solver="native"))
        assert all(map(problem.is_reduct, reducts[:: 1 + len(reducts) // 30]))
        assert sorted(case.reducer().reducts(solver="sat")) == sorted(reducts)
        assert {case.reducer().minimum(solver=solver).size for solver in SOLVERS} == {min(map(len, reducts))}


@pytest.mark.parametrize("kind", CRITERIA)
def test_a_stream_of_updates_matches_a_fresh_reducer(kind):
    random = Random(0)
    for case in cases(1, larger, kind, 900, 9):
        records, alive = case.frame.to_dict("records"), list(range(500))
        reducer, waiting = replace(case, frame=case.frame[:500]).reducer(), iter(range(500, 900))
        for step in range(150):
            if random.random() < 0.5:
                rows = list(islice(waiting, random.choice([1, 1, 1, 1, 3, 8])))
                reducer.add(case.frame.loc[rows] if rows[1:] else records[rows[0]])
                alive += rows
            else:
                reducer.remove([alive.pop(random.randrange(len(alive))) for _ in range(random.choice([1, 1, 3]))])
            best = reducer.minimum()
            if step % 10 == 9:
                fresh = replace(case, frame=case.frame.loc[alive]).reducer()
                assert fresh.verify(best.attributes).is_reduct
                assert best.size == fresh.minimum().size
                assert reducer.positive_region(best.attributes[1:]) == fresh.positive_region(best.attributes[1:])
                assert step % 50 != 49 or set(reducer.reducts()) == set(fresh.reducts())


def ask_everything(case):
    problem, random = case.problem(), Random(0)
    for question in checks.SEARCHES + checks.JUDGEMENTS:
        checks.ask(question, case.reducer(), problem, "auto", random)


@pytest.mark.parametrize("kind", CRITERIA)
def test_levels_that_differ_only_beyond_one_byte(kind):
    levels = np.arange(300)
    columns = {"a": levels, "b": levels % 256, "c": levels // 256, "e": [f"v{level}" for level in levels]}
    frame = pd.DataFrame({**columns, "d": levels // 256})
    settings = {"delta": 0} if kind in WITH_DELTA else {"epsilon": 0.1} if kind in GRADED else {}
    ask_everything(Scenario(kind, frame, settings, {"keep": ["a", "e"]}))


@pytest.mark.parametrize("missing", ["value", "any"])
def test_hundreds_of_decision_sets(missing):
    rows = [(n, n % 128, n // 128, label) for n in range(1, 300) for label in range(9) if n >> label & 1][::-1]
    frame = pd.DataFrame([*rows, (None, 0, 0, 9)], columns=["a", "b", "c", "d"])
    ask_everything(Scenario("generalized-decision", frame, options={"missing": missing}))


@pytest.mark.parametrize("kind", ["positive-region", "generalized-decision", "discernibility", "dominance"])
def test_hundreds_of_classes(kind):
    levels = np.arange(300)
    frame = pd.DataFrame({"a": levels // 2, "b": levels % 64, "c": levels // 64, "e": levels % 256, "d": levels})
    ask_everything(Scenario(kind, frame, options={} if kind == "dominance" else {"nominal": "d"}))


@pytest.mark.parametrize("width", [64, 65, 128, 129])
@pytest.mark.parametrize("kind", [kind for kind in CRITERIA if kind not in GRADED])
def test_wide_tables_with_no_constant_column(kind, width):
    """Each row leaves the first in a few places, so that there are few reducts although every column counts."""
    random, cells = Random(width), np.ones((width + 1, width))
    cells[np.arange(1, width + 1), np.arange(width)] = 0
    for row in [*random.sample(range(1, width + 1), 3), width]:
        cells[row, random.sample(range(width), 2)] = 0
    frame = pd.DataFrame(cells).add_prefix("a").assign(d=[1] + [0] * width)
    settings = {"delta": 0.1} if kind in WITH_DELTA else {}
    case = Scenario(kind, frame.iloc[:, :-1] if kind == "indiscernibility" else frame, settings)
    expected = reference.hitting_sets(reference.absorbed(case.meaning().raw_clauses()))
    solver = SOLVERS[(width + KINDS.index(kind)) % len(SOLVERS)]
    assert set(map(frozenset, case.reducer().reducts(solver=solver))) == expected
    assert case.reducer().minimum(solver=solver).size == min(map(len, expected))


def test_long_integers_stay_distinct():
    frame = pd.DataFrame({"id": [2**63, 2**63 + 1], "huge": [10**30, 10**30 + 1], "same": 1, "d": [0, 1]})
    for criterion in (sr.PositiveRegion(), sr.Dominance(), sr.Neighborhood(0), sr.RelatedFamily(0)):
        assert set(sr.Reducer(frame, criterion=criterion).reducts()) == {("id",), ("huge",)}


@pytest.mark.parametrize(("rows", "width"), [(60, 70), (40, 135), (1200, 6)])
@pytest.mark.parametrize("kind", [kind for kind in CRITERIA if kind not in GRADED])
def test_updates_of_wide_and_long_tables_against_all_pairs(kind, rows, width):
    """Rows are replaced until the removed ones crowd the table, which then has to be compacted."""
    steps = 20 if width > 64 else 320
    for case in cases(1, larger, kind, rows + 3 * steps, width):
        case.settings |= {"blocks": None} if "blocks" in case.settings else {}  # every removal would rebuild
        reducer, records = replace(case, frame=case.frame[:rows]).reducer(), case.frame.to_dict("records")
        for start in range(0, 3 * steps, 3):
            reducer.add(records[rows + start : rows + start + 3])
            reducer.remove(range(start, start + 3))
            if start % 30 == 0:
                reducer.heuristic("significance" if width < 64 else "auto")
        problem, result = replace(case, frame=case.frame[-rows:]).problem(), reducer.heuristic()
        assert problem.is_reduct(result.attributes)
        for chosen in (frozenset(result.attributes[1:]), frozenset(problem.names[-3:]), problem.meaning.everything):
            assert reducer.positive_region(chosen) == problem.meaning.labelled(problem.meaning.positive(chosen))
            assert reducer.verify(chosen).preserves == problem.preserves(chosen)
        small = {frozenset([name]) for name in problem.names if problem.is_reduct([name])}
        assert {frozenset(reduct) for reduct in reducer.reducts(max_size=1) if reduct} == small
