"""A SAT solver's part in a refutation: finding the clauses that it needs, and proving by counting where a tree cannot.

`frame` is always the formula without any clause of the table: the constraints and the bound.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from functools import partial

import numpy as np
from pysat.solvers import Glucose42

from solverred.certificates.checker.formula import Formula
from solverred.common.clock import interruptibly
from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.effort import MILLISECOND
from solverred.model.formulation import Formulation, literals_of
from solverred.model.requirements import Clauses, Requirements
from solverred.solvers.sat_engine import SatEngine

_THINNING = 300 * MILLISECOND
"""The effort for dropping clauses that others can stand in for, which only makes a certificate nicer to read."""
_CONFLICTS_PER_CLAUSE = 5000
"""A clause stays if so many conflicts do not show that it can go."""


def _formulation(width: int, frame: Formula) -> Formulation:
    formulation = Formulation(Constraints.none(width))
    formulation.variables, formulation.clauses = frame.variables, list(frame.clauses)
    return formulation


def _add(formulation: Formulation, clauses: Requirements) -> list[int]:
    """Each clause gets a new variable that switches it off. Returns the assumptions that keep them all on."""
    switches = [formulation.new_variable() for _ in range(len(clauses))]
    masks = bits.to_masks(clauses.body)
    formulation.clauses += [[*literals_of(mask), switch] for mask, switch in zip(masks, switches, strict=True)]
    return [-switch for switch in switches]


def _switched(clauses: Requirements, frame: Formula, switches: list[int]) -> Requirements:
    return clauses[np.sort(np.abs(np.array(switches, np.int64))) - frame.variables - 1]


def core(width: int, frame: Formula, missed_by: Callable[[int], Clauses]) -> Generator[float, None, Requirements]:
    """Yields the effort of each step, and returns clauses that no set within the frame meets."""
    formulation, blocks, assumptions = _formulation(width, frame), [], list[int]()
    with SatEngine(formulation) as engine:
        while (yield from engine.solve(assumptions)):
            blocks.append(missed_by(bits.mask_of(engine.chosen())))
            assumptions += _add(formulation, blocks[-1])
        return _switched(Clauses.of(width, []).joined(*blocks), frame, engine.core())


def thinned(clauses: Requirements, frame: Formula) -> Requirements:
    """Fewer of such clauses. Unless the effort runs out, none of them can be dropped. The longest go first."""
    clauses = clauses.hardest()
    formulation = _formulation(clauses.width, frame)
    doubtful, needed = _add(formulation, clauses), list[int]()
    with SatEngine(formulation) as engine:
        while doubtful and engine.effort < _THINNING:
            tried = doubtful.pop()
            for _ in engine.solve(needed + doubtful, _CONFLICTS_PER_CLAUSE):
                pass
            if engine.solver.get_status() is False:
                used = set(engine.core())
                doubtful = [assumption for assumption in doubtful if -assumption in used]
            else:
                needed.append(tried)
    return _switched(clauses, frame, needed + doubtful)


def proof(clauses: Requirements, frame: Formula) -> bytes:
    """Of PySAT's solvers that write proofs, Glucose is the best that can be interrupted."""
    with Glucose42(with_proof=True) as solver:
        solver.append_formula([*map(literals_of, bits.to_masks(clauses.body)), *frame.clauses])
        is_met = interruptibly(partial(solver.solve_limited, expect_interrupt=True), solver.interrupt)
        assert is_met is False
        steps = [" ".join(line.split()) + "\n" for line in solver.get_proof()]
    return "".join([*(step for step in steps if step not in ("0\n", "d 0\n")), "0\n"]).encode()
