"""Judging and explaining a given set of attributes."""

from __future__ import annotations

from dataclasses import replace

from solverred.common.clock import STOPS, Clock
from solverred.criteria.base import RowOracle
from solverred.errors import InfeasibleError, InputError
from solverred.model import bits
from solverred.questions.feasibility import find_first
from solverred.questions.finding import GRACE, prove
from solverred.questions.state import State
from solverred.results.answers import Explanation, Reason, Verdict
from solverred.solvers.search import Search, Solver


def verify(state: State, chosen: int) -> Verdict:
    model, constraints = state.model, state.constraints
    preserves, violations = model.preserves(chosen), constraints.violations(chosen, state.names)
    redundant = chosen & ~model.indispensable(chosen) & ~constraints.required if preserves else 0
    return Verdict(
        attributes=state.names.of(chosen),
        size=chosen.bit_count(),
        cost=constraints.shown(constraints.cost(chosen)),
        is_reduct=preserves and not redundant and not violations,
        preserves=preserves,
        redundant=state.names.of(redundant),
        witness=None if preserves else state.witness(chosen),
        violations=violations,
        given_up=state.given_up(chosen),
        **state.context(*(state.notes_on(chosen) if preserves else ())),
    )


def with_gap(state: State, verdict: Verdict, chosen: int, solver: Solver, clock: Clock) -> Verdict:
    constraints, search = state.constraints, state.search
    # Where the claimed attributes are free and the others cost 1, the minimum adds the fewest.
    costs = tuple(1 - (chosen >> attribute & 1) for attribute in range(len(state.names)))
    nearest = Search(state.model, replace(constraints.by_size(), costs=costs))
    try:
        with clock.running(GRACE):
            find_first(nearest, state.start_from(chosen))
            if nearest.best is not None:
                search.offer(nearest.best)
        status = prove(state, solver, clock)
        with clock.running():
            if status != "interrupted" and not nearest.finished:
                solver.minimise(nearest)
    except STOPS:
        pass
    except InfeasibleError as error:
        return replace(verdict, notes=(*verdict.notes, f"There is no minimum to compare with: {error}."))
    found, comparable = search.best is not None, verdict.preserves and not verdict.violations
    return replace(
        verdict,
        minimum=constraints.shown(search.upper) if found else None,
        lower_bound=constraints.shown(search.bound),
        gap=constraints.shown(constraints.cost(chosen) - search.upper) if found and comparable else None,
        gap_proven=found and search.finished,
        repair=None if nearest.best is None else state.names.of(nearest.best),
    )


def explain(state: State, chosen: int) -> Explanation:
    if not state.model.preserves(chosen):
        witness = state.witness(chosen)
        rows = f" (it confuses {' and '.join(map(repr, witness))})" if witness else ""
        raise InputError(f"this set does not preserve the criterion{rows}; repair it first with heuristic(start=...)")
    reasons = tuple(_reason(state, chosen, attribute) for attribute in bits.members(chosen))
    return Explanation(attributes=state.names.of(chosen), reasons=reasons, **state.context(*state.notes_on(chosen)))


def _reason(state: State, chosen: int, attribute: int) -> Reason:
    model, exact, rest = state.model, state.exact, chosen & ~(1 << attribute)
    needed, required = not model.preserves(rest), bool(state.constraints.required >> attribute & 1)
    offered = state.constraints.open_to(rest) & ~chosen if needed and not required else 0
    substitutes, broken = 0, model.known[:0]
    for other in bits.members(offered):
        if not broken.unmet(rest | 1 << other).any():
            more = model.broken(rest | 1 << other)
            broken, substitutes = broken + more.hardest(64), substitutes | (not len(more)) << other
    confused = exact.worse(rest) & ~exact.worse(chosen) if isinstance(exact, RowOracle) else None
    return Reason(
        attribute=state.names[attribute],
        needed=needed,
        required=required,
        confused_rows=() if confused is None else state.labels_of(confused),
        witness=state.witness(rest) if needed else None,
        substitutes=state.names.of(substitutes),
    )
