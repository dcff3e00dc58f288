"""The oracle: the one thing that a criterion must offer to the solvers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from solverred.common.clock import checkpoint
from solverred.model import bits
from solverred.model.demands import Clauses, Demands

Longest = Callable[[], float]


def no_limit() -> float:
    return np.inf


class Oracle(ABC):
    """Says which demands a set of attributes breaks, so that nobody has to list them all."""

    width: int
    can_list = False
    remarks: tuple[str, ...] = ()
    """What every result should say about how the table was understood."""
    call_cost: float = 1e5
    """Roughly the nanoseconds that `broken` takes on a preserving set. It steers choices, never answers."""
    effort: float = 0.0
    """Roughly the nanoseconds spent so far, counted from the work done, so that it is the same in every run."""

    @abstractmethod
    def broken(self, chosen: int) -> Demands:
        """Some demands that `chosen` breaks, hard ones preferred. There are none exactly when it preserves."""

    def no_demands(self) -> Demands:
        return Clauses.of(self.width, [])

    def critical(self, chosen: int) -> Demands:
        """A short cut, where there is one: for each attribute that a preserving set needs, a demand that shows it."""
        return self.no_demands()

    def all_broken(self, chosen: int, longest: Longest = no_limit) -> Iterator[Demands]:
        """Every demand that `chosen` breaks, in blocks, repeats included. Only where the oracle `can_list`.

        Clauses with more than `longest()` attributes may be left out.
        """
        raise NotImplementedError

    def listing_cost(self, chosen: int) -> float:
        """Roughly the nanoseconds that `all_broken` takes, which is for ever where it cannot list."""
        return np.inf

    def still_holds(self, demands: Demands) -> np.ndarray:
        """After rows came or went: which of these demands their own witnesses still call for."""
        return np.zeros(len(demands), bool)


class Monotone(Oracle):
    """Any monotone test, as clauses: a failing set is grown until it is maximal, and its complement is a clause."""

    def __init__(self, width: int, test: Callable[[int], bool], call_cost: float = 2e4) -> None:
        self.width = width
        self.call_cost = call_cost
        self._test = test
        self._random = np.random.default_rng(0)

    def preserves(self, chosen: int) -> bool:
        checkpoint()
        self.effort += self.call_cost
        return bool(self._test(chosen))

    def broken(self, chosen: int) -> Demands:
        everything = (1 << self.width) - 1
        failing = self.maximal_failing(chosen, self._random.permutation(bits.members(everything & ~chosen)).tolist())
        return Clauses.of(self.width, [] if failing is None else [everything & ~failing])

    def maximal_failing(self, chosen: int, others: list[int]) -> int | None:
        """`chosen`, grown by as many of `others` as leave it failing. None if it preserves."""
        return None if self.preserves(chosen) else grow(chosen, others, lambda larger: not self.preserves(larger))


def grow(chosen: int, others: list[int], accepts: Callable[[int], bool]) -> int:
    """Add each of `others` in turn while `accepts` holds, trying longer runs of them after each success."""
    at, run = 0, 1
    while at < len(others):
        larger = chosen | bits.mask_of(others[at : at + run])
        if accepts(larger):
            chosen, at, run = larger, at + run, 2 * run
        elif run == 1:
            at += 1
        else:
            run = 1
    return chosen
