"""The SAT back end: core-guided MaxSAT for the minimum, and blocking clauses for listings."""

from __future__ import annotations

from solverred.model import bits
from solverred.model.effort import MILLISECOND
from solverred.model.formulation import AtLeast
from solverred.model.problem import Problem
from solverred.solvers.blocking import reducts_by_blocking
from solverred.solvers.feed import Diet, Feed
from solverred.solvers.oll import Oll
from solverred.solvers.sat_engine import SatEngine
from solverred.solvers.search import Blocks, Resources, Search, Steps

_DIET = Diet(first_literals=10_000, resolution=32, patience=64)
"""Further clauses would mostly slow each propagation, and a threshold takes hundreds of clauses to state."""
_LESSON = MILLISECOND
"""The effort of learning from a candidate and repairing it."""
_COST_STEPS = 256
"""A listing's cost limit is rounded to so many steps, since its encoding grows with them."""


class Sat:
    @staticmethod
    def supports(problem: Problem) -> bool:
        return problem.constraints.own is None

    def __init__(self, search: Search, resources: Resources) -> None:
        self._search = search

    def steps(self) -> Steps:
        search, problem = self._search, self._search.problem
        feed, spent = Feed(problem, _DIET), 0.0
        with SatEngine(feed.formulation) as engine:
            oll = Oll(engine, feed.formulation, search)
            while not search.finished:
                feed.load_in_bulk(spent + engine.effort)
                if (candidate := (yield from oll.cheapest())) is None:
                    search.raise_bound(search.upper)
                elif len(broken := problem.broken(candidate)):
                    feed.teach(broken, candidate)
                    search.repair(candidate)
                    spent += problem.oracle.call_cost + _LESSON
                    yield _LESSON
                else:
                    search.offer(candidate)
                    oll.next_stratum()

    def reducts(self, limit: int | None) -> Blocks:
        feed = Feed(self._search.problem, _DIET)
        if limit is not None:
            prices, step = feed.formulation.prices, 1 + limit // _COST_STEPS
            rounded = {variable: price // step for variable, price in prices.items() if price >= step}
            feed.formulation.inequalities.append(AtLeast.at_most(list(rounded), list(rounded.values()), limit // step))
        with SatEngine(feed.formulation) as engine:

            def propose() -> list[int]:
                return [bits.mask_of(engine.chosen())] if engine.solve_now([]) else []

            yield from reducts_by_blocking(feed, propose, limit)
