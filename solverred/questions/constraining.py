"""The cheapest preserving set that meets a user's own CP-SAT constraints.

They need not be monotone: dropping an attribute may break one. So the answer need not be a reduct, the search is one of
its own, and the reducer remembers only the requirements learnt on the way.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

from solverred.common.clock import GRACE, STOPS, Clock, status_of
from solverred.errors import InfeasibleError, InputError
from solverred.model.constraints import Constraints
from solverred.model.names import Names
from solverred.model.pruning import indispensable
from solverred.questions.feasibility import first_reduct
from solverred.questions.finding import result_of
from solverred.questions.state import State
from solverred.results.answers import Result
from solverred.solvers.portfolio import Portfolio
from solverred.solvers.search import Search
from solverred.table.numerals import EXACT_IN_FLOAT


class _Variables(dict):
    """Each attribute's variable. A mistyped name gets the usual error."""

    def __init__(self, names: Names, variables: Sequence[Any]) -> None:
        super().__init__(zip(names, variables, strict=True))
        self._names = names

    def __missing__(self, name: Hashable) -> None:
        self._names.mask("subject_to", [name])


def _without_free_attributes(constraints: Constraints) -> tuple[Constraints, int]:
    """Nothing can be pruned here, so a free attribute gets a cost of 1 and all others are scaled up.

    Gives the scale too.
    """
    scale = len(constraints.costs) + 1
    if 0 not in constraints.costs or (constraints.total + 1) * scale > EXACT_IN_FLOAT:
        return constraints, 1
    fees = tuple((fee * scale, group) for fee, group in constraints.fees)
    return replace(constraints, costs=tuple(cost * scale or 1 for cost in constraints.costs), fees=fees), scale


def minimum(state: State, portfolio: Portfolio, subject_to: Callable[..., object], clock: Clock) -> Result:
    if not callable(subject_to):
        raise InputError(f"subject_to takes a function of a CP-SAT model and its variables; got {subject_to!r}")
    plain, names = state.problem.constraints, state.subject.names
    priced, scale = _without_free_attributes(plain)
    own = replace(priced, own=lambda model, variables: subject_to(model, _Variables(names, variables)))
    search, status = Search(state.problem.under(own)), "optimal"
    portfolio.back_end_for(search.problem)  # raises before any work is done
    try:
        with clock.running(GRACE):
            first_reduct(state, portfolio)
        with clock.running():
            portfolio.minimise(search)
    except STOPS as stop:
        status = "optimal" if search.finished else status_of(stop)
    best = search.best
    if best is None and search.finished:
        raise InfeasibleError("no preserving set meets subject_to; relax it", (("subject_to", subject_to),))
    return replace(
        result_of(state, best, False, "heuristic", portfolio.name, clock),
        lower_bound=plain.shown(search.bound // scale),
        optimal=status == "optimal",
        status=status,
        pruned=best is not None and not best & ~plain.required & ~indispensable(state.problem, best),
    )
