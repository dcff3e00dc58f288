"""The best dependency within each size or budget.

The search asks, again and again, for the cheapest set that loses fewer rows than the last. The allowance only shrinks,
so every clause and every bound carries over.
"""

from __future__ import annotations

from solverred.common.clock import STOPS, Clock, checkpoint, status_of
from solverred.model import bits
from solverred.model.model import Model
from solverred.oracles.tolerant import Tolerant
from solverred.questions.feasibility import find_first, first_reduct
from solverred.questions.finding import GRACE
from solverred.questions.state import State
from solverred.results.answers import Point, Tradeoff
from solverred.solvers.search import Search, Solver


def tradeoff(state: State, solver: Solver, clock: Clock) -> Tradeoff:
    exact, constraints = state.with_rows("tradeoff"), state.constraints
    if not constraints.allows(constraints.required):
        first_reduct(state)  # raises, with the conflict
    losses = {constraints.required: exact.loss(constraints.required, True)[0]}
    oracle = Tolerant(exact, 0, only_consistent=True)
    search, status = Search(Model(oracle), constraints), "complete"
    try:
        with clock.running(GRACE):
            _sketch(state, losses)
        with clock.running():
            lost = losses[constraints.required]
            while lost:
                oracle.allowed = lost - 1
                search.keep(min((s for s in losses if losses[s] < lost), key=constraints.cost, default=None))
                find_first(search, constraints.required)
                if not search.finished:
                    solver.minimise(search)
                if search.best is None:
                    break
                losses[search.best] = exact.loss(search.best, True)[0]
                lost = min(loss for chosen, loss in losses.items() if constraints.cost(chosen) <= search.upper)
    except STOPS as stop:
        status = status_of(stop)
    points = []
    for budget, chosen in _front(state, losses):
        positive = exact.consistent_count - losses[chosen]
        proven = status == "complete" or budget < search.bound or not losses[chosen]
        points.append(
            Point(
                budget=constraints.shown(budget),
                attributes=state.names.of(chosen),
                dependency=positive / max(state.row_count, 1),
                positive_rows=positive,
                proven=proven,
            )
        )
    return Tradeoff(
        points=tuple(points), complete=status == "complete", status=status, seconds=clock.seconds, **state.context()
    )


def _sketch(state: State, losses: dict[int, int]) -> None:
    """Good sets of every size, to show should time run out: the best reduct thinned out, and forward selection."""
    exact, constraints = state.with_rows("tradeoff"), state.constraints

    def loss(chosen: int, among: object = None) -> int:
        checkpoint()
        return exact.loss(chosen, True, among)[0]

    find_first(state.search, constraints.required)
    chosen = state.search.best or constraints.required
    losses[chosen] = loss(chosen)
    while chosen != constraints.required:
        smaller = [chosen & ~(1 << attribute) for attribute in bits.members(chosen & ~constraints.required)]
        lost, chosen = min((loss(fewer), fewer) for fewer in smaller)
        losses[chosen] = lost
    while (
        losses[chosen]
        and (offered := bits.members(constraints.open_to(chosen)))
        and constraints.cost(chosen) < state.search.upper
    ):
        among = exact.loss(chosen, True)[1]
        lost, chosen = min((loss(chosen | 1 << attribute, among), chosen | 1 << attribute) for attribute in offered)
        losses[chosen] = lost


def _front(state: State, losses: dict[int, int]) -> list[tuple[int, int]]:
    """Each budget with its best set: every size where there are no costs, else each cost at which it improves."""
    constraints = state.constraints
    front: list[tuple[int, int]] = []
    by_size = constraints == constraints.by_size()
    for cost, loss, chosen in sorted((constraints.cost(chosen), loss, chosen) for chosen, loss in losses.items()):
        if not front or loss < losses[front[-1][1]]:
            front += [(size, front[-1][1]) for size in range(front[-1][0] + 1, cost)] if front and by_size else []
            front.append((cost, chosen))
    return front
