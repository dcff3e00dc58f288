"""OPB and LP files, given to outside solvers, allow exactly the feasible preserving sets."""

import re
from random import Random

import highspy
import pandas as pd
import pytest
from ortools.sat.python import cp_model

import solverred as sr
from tests import checks
from tests.scenarios import KINDS, cases, scenario


def least_by_highs(path, fixed):
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    assert solver.readModel(str(path)) == highspy.HighsStatus.kOk
    for name, value in fixed.items():
        solver.changeColBounds(solver.getColByName(name)[1], value, value)
    solver.run()
    return round(solver.getObjectiveValue()) if solver.getModelStatus() == highspy.HighsModelStatus.kOptimal else None


def least_by_cp_sat(path, fixed):
    header, *lines = path.read_text().splitlines()
    variables, constraints = map(int, re.fullmatch(r"\* #variable= (\d+) #constraint= (\d+)", header).groups())
    objective, *rows = (line for line in lines if line[0] != "*")
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    x = {f"x{number}": model.new_bool_var("") for number in range(1, variables + 1)}

    def total(terms):
        return sum(int(weight) * x[name] for weight, name in map(str.split, re.findall(r"[+-]\d+ x\d+", terms)))

    model.minimize(total(re.fullmatch(r"min: ((?:\+\d+ x\d+ )+);", objective)[1]))
    assert len(rows) == constraints
    for row in rows:
        terms, bound = re.fullmatch(r"((?:[+-]\d+ x\d+ )+)>= (-?\d+) ;", row).groups()
        model.add(total(terms) >= int(bound))
    model.add_bool_and([x[name] if value else ~x[name] for name, value in fixed.items()])
    solver.parameters.num_workers, solver.parameters.catch_sigint_signal = 1, False
    return round(solver.objective_value) if solver.solve(model) == cp_model.OPTIMAL else None


OUTSIDE = {"lp": least_by_highs, "opb": least_by_cp_sat}


@pytest.mark.parametrize("format", OUTSIDE)
@pytest.mark.parametrize("kind", KINDS)
def test_random_tables(tmp_path, kind, format):
    path, random = tmp_path / f"model.{format}", Random(0)
    for case in cases(10, scenario, kind, True):
        problem, reducer = case.problem(), case.reducer()
        sr.write_clauses(reducer, path)
        unit = reducer.problem.constraints.unit
        least = OUTSIDE[format](path, {})
        assert (least is not None and float(least * unit)) == (bool(problem.reducts) and problem.minimum)
        for chosen in (checks.some_set(problem, random) for _ in range(3)):
            fixed = {f"x{number}": int(name in chosen) for number, name in enumerate(problem.names, 1)}
            assert (OUTSIDE[format](path, fixed) is not None) == (
                problem.feasible(chosen) and problem.preserves(chosen)
            )


@pytest.mark.parametrize("format", OUTSIDE)
def test_a_tie_at_delta_is_no_separation(tmp_path, format):
    """Gaps of 0.06 and 0.08 make exactly 0.1, which a solver's tolerance would take for enough."""
    frame = pd.DataFrame({"a": [0, 0.06], "b": [0, 0.08], "c": [0, 0.01], "d": [0, 1]})
    sr.write_clauses(sr.Reducer(frame, criterion=sr.Neighborhood(0.1, scale=False)), tmp_path / f"m.{format}")
    assert OUTSIDE[format](tmp_path / f"m.{format}", {}) == 3


def test_they_are_not_read_back(tmp_path):
    sr.write_clauses(sr.Reducer.from_clauses([{"a"}]), tmp_path / "m.opb")
    with pytest.raises(sr.InputError, match="for other solvers"):
        sr.read_clauses(tmp_path / "m.opb")
