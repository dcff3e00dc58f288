"""What the back ends of one problem share: the best reduct so far, and a true lower bound on the cost of any."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from solverred.model.constraints import Constraints
from solverred.model.problem import Problem
from solverred.model.pruning import prune
from solverred.model.requirements import Requirements
from solverred.solvers import greedy

Steps = Generator[float, None, None]
"""Work in short steps. Each yields the effort that it took, apart from what the problem counts itself."""
Blocks = Generator[np.ndarray, None, None]
"""Reducts, as rows of words."""


@dataclass(frozen=True)
class Resources:
    jobs: int = 1
    seed: int = 0
    executor: Any = None


@dataclass(eq=False)
class Search:
    problem: Problem
    best: int | None = None
    upper: int = field(init=False)
    """The cost of `best`, or more than any set costs."""
    bound: int = 0
    unpruned: int | None = None
    """A preserving, feasible set, for when time runs out before the first reduct.
    It may break a user's own constraints."""
    solver: str = "auto"
    """The name of the solver at work."""
    prover: str | None = None
    """The name of the solver that proved `bound`."""

    listener: Callable[[], None] | None = None
    """Called after each new best reduct or bound."""

    def __post_init__(self) -> None:
        self.keep(self.best)

    @property
    def constraints(self) -> Constraints:
        return self.problem.constraints

    def keep(self, reduct: int | None) -> None:
        self.best, self.upper = reduct, self.constraints.total + 1 if reduct is None else self.constraints.cost(reduct)
        if self.listener:
            self.listener()

    def look_below(self, cost: int) -> None:
        """Seek only sets that cost less. If the search finishes with no best reduct, there are none."""
        if self.upper >= cost:
            self.best, self.upper = None, cost

    @property
    def finished(self) -> bool:
        """Whether `best` is proven cheapest or, if there is none, that there can be none."""
        return self.bound >= self.upper

    def raise_bound(self, bound: int) -> None:
        if (bound := min(bound, self.upper)) > self.bound:
            self.bound, self.prover = bound, self.solver
            if self.listener:
                self.listener()

    def offer(self, chosen: int) -> int:
        """Prune a preserving, feasible set to a reduct, and keep that if it is strictly cheaper."""
        self.unpruned = chosen
        # A user's own constraints may need an attribute that the criterion does not.
        reduct = chosen if self.constraints.own else prune(self.problem, chosen)
        if self.constraints.cost(reduct) < self.upper:
            self.keep(reduct)
        return reduct

    def repair(self, start: int, met: list[Requirements] | None = None) -> int | None:
        """Offer the greedy extension of a feasible set. Returns that reduct, or None at a dead end."""
        chosen = greedy.extend(self.problem, start, met)
        return None if chosen is None or self.constraints.own else self.offer(chosen)


class BackEnd(Protocol):
    @staticmethod
    def supports(problem: Problem) -> bool: ...

    def __init__(self, search: Search, resources: Resources) -> None: ...

    def steps(self) -> Steps:
        """Work on the search until it is finished. Between two steps, its best reduct and its bound are true.

        Other back ends may improve either between two steps.
        """


class ExactBackEnd(BackEnd, Protocol):
    def reducts(self, limit: int | None) -> Blocks:
        """Every reduct that costs at most `limit`, once."""
