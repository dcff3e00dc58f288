"""Every criterion, question and solver on small random problems."""

from dataclasses import replace
from random import Random

import pytest

import solverred as sr
from tests import checks
from tests.scenarios import KINDS, SOLVERS, cases, given, scenario

CONSTRUCTORS = ("from_clauses", "from_coverings", "from_function")
QUESTIONS = checks.SEARCHES + checks.JUDGEMENTS


def ask_afresh(case, questions, solver="auto"):
    """A reducer remembers what it has proven, so each question gets one of its own."""
    problem, random = case.problem(), Random(0)
    for question in questions:
        checks.ask(question, case.reducer(), problem, solver, random)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("wishes", [False, True], ids=["plain", "constrained"])
@pytest.mark.parametrize("kind", KINDS)
def test_searches(kind, wishes, solver):
    for case in cases(5, lambda random, *_: scenario(random, kind, wishes), kind, wishes, solver):
        ask_afresh(case, checks.SEARCHES, solver)


@pytest.mark.parametrize("wishes", [False, True], ids=["plain", "constrained"])
@pytest.mark.parametrize("kind", KINDS)
def test_judgements(kind, wishes):
    for case in cases(15, scenario, kind, wishes):
        ask_afresh(case, checks.JUDGEMENTS)


@pytest.mark.parametrize("wishes", [False, True], ids=["plain", "constrained"])
@pytest.mark.parametrize("kind", KINDS)
def test_local_reducts_of_each_row(kind, wishes):
    random = Random(0)
    for case in cases(2 if wishes else 5, scenario, kind, wishes):
        checks.local_reducts(case.reducer(), case, random)


@pytest.mark.parametrize("kind", KINDS)
def test_rules(kind):
    random = Random(0)
    for case in cases(40 if kind in ("positive-region", "dominance") else 4, scenario, kind, True):
        checks.rules(case.reducer(), case, random, random.choice(SOLVERS))


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("constructor", CONSTRUCTORS)
def test_problems_without_a_table(constructor, solver):
    for case in cases(12, lambda random, _: given(random, constructor), solver):
        ask_afresh(case, QUESTIONS, solver)


@pytest.mark.parametrize("constructor", CONSTRUCTORS[:2])
def test_local_problems_without_a_table(constructor):
    random = Random(0)
    for case in cases(8, given, constructor):
        if case.twin.labels:
            ask_afresh(replace(case, focus=random.choices(case.twin.labels, k=3)), QUESTIONS)


@pytest.mark.parametrize("width", [63, 64, 65, 127, 128, 129])
@pytest.mark.parametrize("kind", KINDS)
def test_attributes_at_the_edges_of_words(kind, width):
    for case in cases(1, scenario, kind, width % 2, width):
        problem, reducer, random = case.problem(), case.reducer(), Random(width)
        for question in random.sample(QUESTIONS, len(QUESTIONS)):
            checks.ask(question, reducer, problem, random.choice(SOLVERS), random)


@pytest.mark.parametrize("kind", KINDS)
def test_questions_and_solvers_mixed_on_one_reducer(kind):
    random = Random(0)
    for case in cases(10, scenario, kind, True):
        problem, reducer = case.problem(), case.reducer()
        for question in random.choices(QUESTIONS, k=12):
            checks.ask(question, reducer, problem, random.choice(SOLVERS), random)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_listing_survives_other_questions_in_between(solver):
    random = Random(0)
    for case in cases(8, lambda random, _: scenario(random, random.choice(KINDS), True), solver):
        problem, reducer, found = case.problem(), case.reducer(), []
        for reduct in reducer.reducts(solver=solver) if problem.reducts else ():
            found.append(frozenset(reduct))
            checks.ask(random.choice(QUESTIONS), reducer, problem, solver, random)
        assert (set(found), len(found)) == (problem.reducts, len(problem.reducts))


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_custom_criterion_on_a_table(solver):
    for case in cases(4, scenario, "dominance", True):
        case = replace(case, wishes={**case.wishes, "max_loss": 0})
        problem, random = case.problem(), Random(0)
        for question in QUESTIONS:
            reducer = sr.Reducer(case.frame, "d", sr.Custom(problem.preserves), **case.wishes)
            checks.ask(question, reducer, problem, solver, random)
