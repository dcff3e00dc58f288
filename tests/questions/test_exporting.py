"""An export is the whole problem: another solver, given nothing else, finds the same optimum. And `Reducts.write`."""

import csv
import io
import json

import pytest
from ortools.sat.python import cp_model
from pysat.examples.rc2 import RC2
from pysat.formula import CNF, WCNF
from pysat.solvers import Solver

import solverred as sr
from tests import reference
from tests.scenarios import KINDS, cases, given, scenario

SOURCES = (*KINDS, "from_clauses", "from_coverings", "from_function")
CLAUSAL = [source for source in SOURCES if source not in ("euclidean", "manhattan")]


def draw(random, source):
    return scenario(random, source, True) if source in KINDS else given(random, source)


def draw_clausal(random, source):
    return next(case for case in iter(lambda: draw(random, source), None) if not case.has_thresholds)


def is_answer(problem, chosen):
    return problem.feasible(chosen) and problem.preserves(chosen)


@pytest.mark.parametrize("source", CLAUSAL)
def test_the_models_of_the_cnf_are_the_feasible_preserving_sets(source):
    for case in cases(8, draw_clausal, source):
        case.wishes = {option: value for option, value in case.wishes.items() if "costs" not in option}
        problem, formula = case.problem(), case.reducer().to_cnf()
        with Solver(bootstrap_with=CNF(from_string=formula.to_dimacs()).clauses) as solver:
            for chosen in reference.subsets(problem.names):
                literals = [number if name in chosen else -number for name, number in formula.variables.items()]
                assert solver.solve(literals) == is_answer(problem, chosen)


@pytest.mark.parametrize("source", CLAUSAL)
def test_rc2_finds_the_minimum_of_the_wcnf(source):
    for case in cases(8, draw_clausal, source):
        problem, formula = case.problem(), case.reducer().to_wcnf()
        with RC2(WCNF(from_string=formula.to_dimacs())) as solver:
            model = solver.compute()
            assert (model is not None) == bool(problem.reducts)
            if problem.reducts:
                assert solver.cost * formula.unit == pytest.approx(problem.minimum)
                assert is_answer(problem, frozenset(a for a, number in formula.variables.items() if number in model))


@pytest.mark.parametrize("source", SOURCES)
def test_cp_sat_finds_the_minimum_of_its_model(source):
    for case in cases(8, draw, source):
        problem, (model, variables, unit), solver = case.problem(), case.reducer().to_cp_sat(), cp_model.CpSolver()
        solver.parameters.num_workers = 1
        assert solver.solve(model) == (cp_model.OPTIMAL if problem.reducts else cp_model.INFEASIBLE)
        if problem.reducts:
            assert solver.objective_value * unit == pytest.approx(problem.minimum)
            assert is_answer(problem, frozenset(a for a, variable in variables.items() if solver.value(variable)))


def test_what_cnf_cannot_hold_is_refused(case_table):
    with pytest.raises(sr.InputError, match="thresholds"):
        sr.Reducer(case_table("gaps-add-up"), criterion=sr.Neighborhood(0.1)).to_wcnf()
    with pytest.raises(sr.InputError, match="costs"):
        sr.Reducer(case_table("one-clause"), costs={"a": 1, "b": 2}).to_cnf()


def read_back(written, as_json):
    text = written.getvalue().decode()
    return [tuple(row) for row in (map(json.loads, text.splitlines()) if as_json else csv.reader(io.StringIO(text)))]


@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize(("taken", "limit"), [(0, None), (3, None), (0, 7), (2, 7)])
def test_written_reducts_read_back_as_listed(as_json, taken, limit):
    names = ["plain", "a,b", 'say "x"', "two\nlines", "温度", "long" * 40, " ", *(f"a{n}" for n in range(130))]
    clauses = [names[:3], names[3:7], names[7:]]
    expected = list(sr.Reducer.from_clauses(clauses, names).reducts(limit=limit))
    stream, file = sr.Reducer.from_clauses(clauses, names).reducts(limit=limit), io.BytesIO()
    first = [next(stream) for _ in range(taken)]
    assert stream.write(file, as_json) == (limit or 3 * 4 * 130) - taken
    assert first + read_back(file, as_json) == expected
    assert stream.complete == (limit is None)


@pytest.mark.parametrize("as_json", [False, True])
def test_the_empty_reduct_is_written_as_one_line(as_json):
    file = io.BytesIO()
    assert sr.Reducer.from_clauses([], ["a"]).reducts().write(file, as_json) == 1
    assert read_back(file, as_json) == [()]
