"""One reduct: the proven minimum, or a heuristic one."""

from __future__ import annotations

from solverred.common.clock import STOPS, Clock, status_of
from solverred.heuristics import default, papers
from solverred.questions.feasibility import first_reduct
from solverred.questions.state import State
from solverred.results.answers import Result
from solverred.solvers import greedy
from solverred.solvers.search import Solver

GRACE = 0.7
"""Seconds past the time limit in which the first reduct may still be finished."""


def prove(state: State, solver: Solver, clock: Clock) -> str:
    """Search for the minimum, and return the status."""
    search, previous = state.search, state.answers.get("minimum")
    try:
        if search.best is None or not search.finished:
            with clock.running(GRACE):
                first_reduct(state, previous)
            with clock.running():
                if not search.finished:
                    solver.minimise(search)
        if previous is not None and previous != search.best and state.constraints.cost(previous) == search.upper:
            with clock.running(GRACE):
                if state.model.preserves(previous) and search.offer(previous) == previous:
                    search.keep(previous)
    except STOPS as stop:
        return "optimal" if search.finished and search.best is not None else status_of(stop)
    return "optimal"


def minimum(state: State, solver: Solver, name: str, clock: Clock) -> Result:
    status, search = prove(state, solver, clock), state.search
    if search.best is None:
        return _result(state, search.unpruned, False, status, name, clock)
    state.remember("minimum", search.best)
    return _result(state, search.best, True, status, name, clock)


def heuristic(state: State, method: str, start: int | None, prune: bool, clock: Clock) -> Result:
    search, previous = state.search, state.answers.get(method)
    if start is None and prune and previous is not None:
        if previous == search.best or (previous == state.last and state.last_holds):
            state.remember(method, previous)
            return _result(state, previous, True, "heuristic", method, clock)
        start = previous
    status, chosen = "heuristic", None
    try:
        if method == "auto" and start is None and prune:
            with clock.running(GRACE):
                first_reduct(state)
            with clock.running():
                default.improve(search, state.settings.jobs, state.settings.seed)
        else:
            with clock.running(GRACE):
                chosen = _grown(state, method, state.start_from(start or 0))
                chosen = search.offer(chosen) if prune else chosen
                core = state.model.known.needed(state.names.everything)  # as much of it as was met on the way
                search.raise_bound(state.constraints.cost(core | state.constraints.required))
    except STOPS as stop:
        status, chosen = status_of(stop), None
    if chosen is None:
        prune = search.best is not None
        chosen = search.best if prune else search.unpruned
    if prune and chosen is not None and status == "heuristic":
        state.remember(method, chosen)
    return _result(state, chosen, prune, status, method, clock)


def _grown(state: State, method: str, start: int) -> int:
    constraints = state.constraints
    if constraints.unrestricted:
        state.search.unpruned = state.names.everything
    else:
        first_reduct(state, start)
    if method == "auto":
        chosen = greedy.complete(state.model, constraints, start)
    else:
        chosen = papers.run(method, state.model, state.exact, constraints, start)
    return first_reduct(state) if chosen is None else chosen  # `at_most_one` can lead a greedy method into a dead end


def _result(state: State, chosen: int | None, pruned: bool, status: str, method: str, clock: Clock) -> Result:
    constraints, search = state.constraints, state.search
    cost = None if chosen is None else search.upper if chosen == search.best else constraints.cost(chosen)
    bound = max(search.bound, constraints.cost(constraints.required))
    optimal = pruned and cost == bound
    notes = () if chosen is None or not pruned else state.notes_on(chosen)
    if status in ("time-limit", "interrupted") and not pruned:
        notes = ("The search stopped before its first reduct; allow it more time.",)
    return Result(
        attributes=None if chosen is None else state.names.of(chosen),
        size=None if chosen is None else chosen.bit_count(),
        cost=None if cost is None else constraints.shown(cost),
        lower_bound=constraints.shown(bound),
        optimal=optimal,
        status="optimal" if optimal else status,
        pruned=pruned,
        given_up=() if chosen is None else state.given_up(chosen),
        method=method,
        seconds=clock.seconds,
        **state.context(*notes),
    )
