"""Judging and explaining a given set of attributes."""

from __future__ import annotations

from dataclasses import replace

from solverred.common.clock import GRACE, STOPS, Clock, OutOfTime
from solverred.errors import InfeasibleError, InputError
from solverred.model import bits
from solverred.model.pruning import indispensable
from solverred.questions import finding, notes
from solverred.questions.state import State
from solverred.results.answers import Explanation, Labels, Reason, Verdict
from solverred.solvers.portfolio import Portfolio
from solverred.solvers.search import Search

_SEARCH_SHARE = 0.75
"""The part of an explanation's time limit that the search for its reduct may take."""


def verify(state: State, chosen: int) -> Verdict:
    problem, constraints, names = state.problem, state.problem.constraints, state.subject.names
    preserves, violations = problem.preserves(chosen), constraints.violations(chosen, names)
    redundant = chosen & ~indispensable(problem, chosen) & ~constraints.required if preserves else 0
    return Verdict(
        attributes=names.of(chosen),
        size=chosen.bit_count(),
        cost=constraints.shown(constraints.cost(chosen)),
        is_reduct=preserves and not redundant and not violations,
        preserves=preserves,
        redundant=names.of(redundant),
        witness=None if preserves else notes.witness(state, chosen),
        fatal_loss=() if preserves else names.of(notes.fatal_loss(state, chosen)),
        violations=violations,
        given_up=notes.given_up(state, chosen),
        **notes.context(state, *(notes.on_set(state, chosen) if preserves else notes.on_grade(state, chosen))),
    )


def with_gap(state: State, verdict: Verdict, chosen: int, portfolio: Portfolio, clock: Clock) -> Verdict:
    search, constraints = state.search, state.search.constraints
    # Where the claimed attributes are free and the others cost 1, the minimum adds the fewest.
    costs = tuple(1 - (chosen >> attribute & 1) for attribute in range(state.problem.width))
    nearest = Search(state.problem.under(replace(constraints.by_size(), costs=costs)))
    try:
        with clock.running(GRACE):
            portfolio.find_first(nearest, constraints.start_from(chosen))
            if nearest.best is not None:
                search.offer(nearest.best)
        if finding.prove(state, portfolio, clock) != "interrupted":
            with clock.running():
                portfolio.minimise(nearest)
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
        repair=None if nearest.best is None else state.subject.names.of(nearest.best),
    )


def explain_minimum(state: State, portfolio: Portfolio, clock: Clock) -> Explanation:
    with clock.share(_SEARCH_SHARE):
        best = finding.minimum(state, portfolio, clock)
    if best.status == "interrupted":  # an explanation may take as long again, which is not what Ctrl-C asks for
        raise KeyboardInterrupt
    if not best.pruned:
        context = notes.context(state, "The search stopped before its first reduct; allow it more time.")
        return Explanation(attributes=(), reasons=(), complete=False, status=best.status, **context)
    explanation = explain(state, state.subject.names.mask("attributes", list(best.attributes or ())), clock)
    if best.optimal:
        return explanation
    caveat = f"The search was stopped, so this set is not proven minimum: no reduct is below {best.lower_bound:,}."
    return replace(explanation, status=best.status, notes=(*explanation.notes, caveat))


def explain(state: State, chosen: int, clock: Clock) -> Explanation:
    reasons, complete = [], True
    try:
        with clock.running(GRACE):
            if not state.problem.preserves(chosen):
                witness = notes.witness(state, chosen)
                rows = f" (it confuses {' and '.join(map(repr, witness))})" if witness else ""
                raise InputError(f"this set does not preserve the criterion{rows}; repair it with heuristic(start=...)")
            for attribute in bits.members(chosen):
                reasons.append(_reason(state, chosen, attribute))
    except OutOfTime:
        complete = False
    return Explanation(
        attributes=state.subject.names.of(chosen),
        reasons=tuple(reasons),
        complete=complete,
        status="complete" if complete else "time-limit",
        **notes.context(state, *(notes.on_set(state, chosen) if complete else ())),
    )


def _reason(state: State, chosen: int, attribute: int) -> Reason:
    problem, subject, rest = state.problem, state.subject, chosen & ~(1 << attribute)
    confused: Labels = ()
    if subject.oracle.measure:  # first, since an oracle that knows these rows need ask about no others
        lost = notes.worse_off(state, rest)
        confused = subject.labels_of(lost & ~notes.worse_off(state, chosen) if state.is_tolerant else lost)
    needed, required = not problem.preserves(rest), bool(problem.constraints.required >> attribute & 1)
    offered = problem.constraints.open_to(rest) & ~chosen if needed and not required else 0
    return Reason(
        attribute=subject.names[attribute],
        needed=needed,
        required=required,
        confused_rows=confused,
        witness=notes.witness(state, rest) if needed else None,
        fatal_loss=subject.names.of(notes.fatal_loss(state, rest)),
        substitutes=subject.names.of(_completing(state, rest, offered)),
    )


def _completing(state: State, failing: int, offered: int) -> int:
    """The offered attributes that each make a failing set preserve, by meeting every requirement that it breaks."""
    problem = state.problem
    offered &= problem.broken(failing).completing(failing) if offered else 0
    listing = None if state.redundant else problem.oracle.listing  # that one needs every requirement of the table
    if not offered or problem.store.complete:
        return offered
    if (found := problem.oracle.completing(failing, offered)) is not None:
        return found
    if listing and listing.listing_cost(failing) < offered.bit_count() * problem.oracle.call_cost:
        for broken in listing.all_broken(failing):
            offered &= broken.completing(failing)
        return offered
    found = 0
    while offered:
        lowest = offered & -offered
        broken = problem.broken(failing | lowest)
        found |= 0 if len(broken) else lowest
        offered &= ~lowest & broken.completing(failing)
    return found
