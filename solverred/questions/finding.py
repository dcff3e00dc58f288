"""One reduct: the proven minimum, or a heuristic one."""

from __future__ import annotations

from solverred.common.clock import GRACE, STOPS, Clock, status_of
from solverred.model import bits
from solverred.model.pruning import is_reduct
from solverred.questions import notes, papers
from solverred.questions.feasibility import first_reduct
from solverred.questions.state import Picks, State
from solverred.results.answers import Result
from solverred.solvers import greedy, ties
from solverred.solvers.portfolio import Portfolio
from solverred.table.relevance import relevance


def prove(state: State, portfolio: Portfolio, clock: Clock) -> str:
    """Search for the minimum, and return the status."""
    search = state.search
    try:
        if search.best is None or not search.finished:
            with clock.running(GRACE):
                first_reduct(state, portfolio, state.memory.by_question.get("minimum"))
            with clock.running():
                portfolio.minimise(search)
    except STOPS as stop:
        return "optimal" if search.finished and search.best is not None else status_of(stop)
    return "optimal"


def minimum(state: State, portfolio: Portfolio, clock: Clock) -> Result:
    status, search = prove(state, portfolio, clock), state.search
    if search.best is None:
        return result_of(state, search.unpruned, False, status, portfolio.name, clock)
    if status == "optimal":
        _settle_ties(state, portfolio, clock)
    state.remember("minimum", search.best, search.finished)
    method = search.prover if search.finished and search.prover else portfolio.name
    return result_of(state, search.best, True, status, method, clock)


def _settle_ties(state: State, portfolio: Portfolio, clock: Clock) -> None:
    """The minimum returned before stays for as long as it is one. Otherwise the most relevant attributes win."""
    search, previous = state.search, state.memory.proven
    if previous == search.best:
        return
    try:
        with clock.running(GRACE):
            is_tied = previous is not None and search.constraints.cost(previous) == search.upper
            if previous is not None and is_tied and is_reduct(state.problem, previous):
                search.keep(previous)
            else:
                _prefer_relevant(state, portfolio)
    except STOPS:
        pass  # any of the tied reducts is a right answer


def _prefer_relevant(state: State, portfolio: Portfolio) -> None:
    if state.subject.rows is not None and ties.may_have_ties(state.search):
        portfolio.break_ties(state.search, relevance(state.subject.rows))


def heuristic(state: State, portfolio: Portfolio, method: str, start: int | None, prune: bool, clock: Clock) -> Result:
    search, memory, previous = state.search, state.memory, state.memory.by_question.get(method)
    if start is None and prune and previous is not None:
        if previous == search.best or (previous == memory.last and memory.last_holds):
            state.remember(method, previous)
            return result_of(state, previous, True, "heuristic", method, clock)
        start = previous
    status, chosen, state.picks[method] = "heuristic", None, None
    try:
        if method == "auto" and start is None and prune:
            _improve(state, portfolio, clock)
        else:
            with clock.running(GRACE):
                chosen = _grown(state, portfolio, method, search.constraints.start_from(start or 0))
                chosen = search.offer(chosen) if prune else chosen
                core = state.problem.known.needed(state.problem.everything)  # as much of it as was met on the way
                search.solver = portfolio.name
                search.raise_bound(search.constraints.cost(core | search.constraints.required))
    except STOPS as stop:
        status, chosen = status_of(stop), None
    if chosen is None:
        prune = search.best is not None
        chosen = search.best if prune else search.unpruned
    if prune and chosen is not None and status == "heuristic":
        state.remember(method, chosen)
    return result_of(state, chosen, prune, status, method, clock)


def _improve(state: State, portfolio: Portfolio, clock: Clock) -> None:
    with clock.running(GRACE):
        first_reduct(state, portfolio)
    if state.search.best != state.memory.proven or not state.search.finished:
        with clock.running():
            portfolio.improve(state.search)
            _prefer_relevant(state, portfolio)


def _grown(state: State, portfolio: Portfolio, method: str, start: int) -> int:
    if state.problem.constraints.unrestricted:
        state.search.unpruned = state.problem.everything
    else:
        first_reduct(state, portfolio, start)
    if method == "auto":
        chosen = greedy.extend(state.problem, start)
    else:
        picks = state.picks[method] = papers.run(method, state, start)
        chosen = None if picks is None else bits.mask_of(picks.order)
    return first_reduct(state, portfolio) if chosen is None else chosen  # `at_most_one` can lead greed into a dead end


def result_of(state: State, chosen: int | None, pruned: bool, status: str, method: str, clock: Clock) -> Result:
    search, constraints = state.search, state.search.constraints
    cost = None if chosen is None else search.upper if chosen == search.best else constraints.cost(chosen)
    bound = max(search.bound, constraints.cost(constraints.required))
    optimal = pruned and cost == bound
    remarks = () if chosen is None or not pruned else notes.on_set(state, chosen)
    if status in ("time-limit", "interrupted") and not pruned:
        remarks = ("The search stopped before its first reduct; allow it more time.",)
    names, picks = state.subject.names, state.picks.get(method) or Picks([], [])
    return Result(
        attributes=None if chosen is None else state.subject.names.of(chosen),
        size=None if chosen is None else chosen.bit_count(),
        cost=None if cost is None else constraints.shown(cost),
        lower_bound=constraints.shown(bound),
        optimal=optimal,
        status="optimal" if optimal else status,
        pruned=pruned,
        given_up=() if chosen is None else notes.given_up(state, chosen),
        method=method,
        seconds=clock.seconds,
        picks=tuple(map(names.__getitem__, picks.order)),
        stalls=tuple(map(names.__getitem__, picks.stalls)),
        **notes.context(state, *remarks),
    )
