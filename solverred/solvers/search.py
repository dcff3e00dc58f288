"""What all solvers of one problem share: the best reduct so far, and a true lower bound on the cost of any."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from solverred.model.constraints import Constraints
from solverred.model.demands import Demands
from solverred.model.model import Model
from solverred.solvers import greedy

Blocks = Generator[np.ndarray, None, None]


@dataclass(eq=False)
class Search:
    model: Model
    constraints: Constraints
    best: int | None = None
    upper: int = field(init=False)
    """The cost of `best`, or more than any set costs."""
    bound: int = 0
    unpruned: int | None = None
    """A preserving, feasible set, for when time runs out before the first reduct."""

    def __post_init__(self) -> None:
        self.keep(self.best)

    def keep(self, reduct: int | None) -> None:
        self.best, self.upper = reduct, self.constraints.total + 1 if reduct is None else self.constraints.cost(reduct)

    @property
    def finished(self) -> bool:
        """Whether `best` is proven cheapest or, if there is none, that there can be none."""
        return self.bound >= self.upper

    def raise_bound(self, bound: int) -> None:
        self.bound = max(self.bound, min(bound, self.upper))

    def offer(self, chosen: int) -> int:
        """Prune a preserving, feasible set to a reduct, and keep that if it is strictly cheaper."""
        self.unpruned = chosen
        reduct = self.model.prune(chosen, self.constraints.dearest_first(chosen))
        if self.constraints.cost(reduct) < self.upper:
            self.keep(reduct)
        return reduct

    def repair(self, start: int, met: list[Demands] | None = None) -> int | None:
        """Offer the greedy completion of a feasible set. Returns that reduct, or None at a dead end."""
        chosen = greedy.complete(self.model, self.constraints, start, met)
        return None if chosen is None else self.offer(chosen)


class Solver(Protocol):
    def minimise(self, search: Search) -> None:
        """Work until `search` is finished. Whenever it is stopped, its best reduct and its bound are true."""

    def reducts(self, search: Search, limit: int | None) -> Blocks:
        """Every reduct that costs at most `limit`, once, in blocks of words."""
