"""The best dependency within each size or budget.

The search asks, again and again, for the cheapest set that loses less than the last. The allowance only shrinks,
so every clause and every bound carries over. Under redundancy, a set counts as it stands after its worst failure.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from solverred.common.clock import GRACE, STOPS, Clock, checkpoint, status_of
from solverred.model import bits
from solverred.model.oracle import Oracle
from solverred.model.problem import Problem
from solverred.oracles.redundant import Redundant
from solverred.oracles.tolerant import PositiveRows
from solverred.questions import notes
from solverred.questions.feasibility import first_reduct
from solverred.questions.state import State
from solverred.results.answers import Point, Tradeoff
from solverred.solvers.portfolio import Portfolio
from solverred.solvers.search import Search

_MOST_STALLS = 4
"""Forward selection ends after so many picks in a row that gain nothing, since it then only follows column order."""


class _Loss:
    """How many points a set loses. The failures that count are those after which all attributes lose nothing."""

    def __init__(self, state: State) -> None:
        self._grade, self._spare = state.grade, state.setup.redundancy
        self._judge = state.exact if state.epsilon is None else Problem.over(state.grade.at_most(state.grade.tie))
        self._failures = Redundant(self._judge, self._spare)

    def failures(self, chosen: int) -> Iterator[int]:
        for lost in (0, *self._failures.losses(chosen)):
            checkpoint()
            yield lost

    def __call__(self, chosen: int, among: object = None) -> int:
        """`among` speeds this up, if the grade gave it for a subset."""
        worst = 0
        for lost in self.failures(chosen):
            worst = max(worst, self._grade.loss(chosen & ~lost, None if lost else among)[0])
        return worst if worst > self._grade.tie else 0

    def below(self, lost: int) -> Oracle:
        tolerant = self._grade.at_most(max(lost - 1 - self._grade.tie, self._grade.tie))
        return Redundant(Problem.over(tolerant), self._spare, self._judge) if self._spare else tolerant


def tradeoff(state: State, portfolio: Portfolio, clock: Clock) -> Tradeoff:
    measure, grade, constraints = state.subject.measure("tradeoff"), state.grade, state.exact.constraints
    if not constraints.allows(constraints.required):
        first_reduct(state, portfolio)  # raises, with the conflict
    loss = _Loss(state)
    losses = {constraints.required: loss(constraints.required)}
    search, status = Search(Problem.over(loss.below(0), constraints)), "complete"
    try:
        with clock.running(GRACE):
            _sketch(state, portfolio, loss, losses)
        with clock.running():
            lost = losses[constraints.required]
            while lost:
                search.problem = replace(search.problem, oracle=loss.below(lost))
                better = (chosen for chosen in losses if losses[chosen] < lost - grade.tie)
                search.keep(min(better, key=constraints.cost, default=None))
                portfolio.find_first(search, constraints.required)
                portfolio.minimise(search)
                if search.best is None:
                    break
                losses[search.best] = loss(search.best)
                lost = min(loss for chosen, loss in losses.items() if constraints.cost(chosen) <= search.upper)
    except STOPS as stop:
        status = status_of(stop)
    points = []
    for budget, chosen in _front(state, losses):
        positive = grade.best - losses[chosen]
        if not isinstance(grade, PositiveRows):
            positive = min(int(measure.positive(chosen & ~lost).sum()) for lost in loss.failures(chosen))
        proven = status == "complete" or budget < search.bound or not losses[chosen]
        points.append(
            Point(
                budget=constraints.shown(budget),
                attributes=state.subject.names.of(chosen),
                dependency=grade.dependency(grade.best - losses[chosen]),
                impurity=grade.impurity(grade.best - losses[chosen]),
                positive_rows=positive,
                proven=proven,
            )
        )
    return Tradeoff(
        points=tuple(points),
        complete=status == "complete",
        status=status,
        seconds=clock.seconds,
        **notes.context(state),
    )


def _sketch(state: State, portfolio: Portfolio, loss: _Loss, losses: dict[int, int]) -> None:
    """Good sets of every size, to show should time run out: the best reduct thinned out, and forward selection."""
    constraints = state.exact.constraints
    reduct = Search(state.exact) if state.is_tolerant else state.search
    portfolio.find_first(reduct, constraints.required)
    chosen = reduct.best or constraints.required
    losses[chosen] = loss(chosen)
    while chosen != constraints.required:
        smaller = [chosen & ~(1 << attribute) for attribute in bits.members(chosen & ~constraints.required)]
        lost, chosen = min((loss(fewer), fewer) for fewer in smaller)
        losses[chosen] = lost
    stalls = 0
    while losses[chosen] and stalls < _MOST_STALLS and constraints.cost(chosen) < reduct.upper:
        if not (offered := bits.members(constraints.open_to(chosen))):
            return
        among, before = state.grade.loss(chosen)[1], losses[chosen]
        lost, chosen = min((loss(chosen | 1 << attribute, among), chosen | 1 << attribute) for attribute in offered)
        losses[chosen], stalls = lost, (stalls + 1) * (lost >= before)


def _front(state: State, losses: dict[int, int]) -> list[tuple[int, int]]:
    """Each budget with its best set: every size where there are no costs, else each cost at which it improves."""
    constraints = state.exact.constraints
    front: list[tuple[int, int]] = []
    by_size = constraints == constraints.by_size()
    for cost, loss, chosen in sorted((constraints.cost(chosen), loss, chosen) for chosen, loss in losses.items()):
        if not front or loss < losses[front[-1][1]] - state.grade.tie:
            front += [(size, front[-1][1]) for size in range(front[-1][0] + 1, cost)] if front and by_size else []
            front.append((cost, chosen))
    return front
