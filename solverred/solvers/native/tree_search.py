"""A kernel with its data: all that a thread or a remote worker needs to search subtrees."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from solverred.kernels.jit import kernel
from solverred.kernels.simd import LANES
from solverred.model import bits
from solverred.model.presolve import Residual
from solverred.model.requirements import Requirements
from solverred.solvers.native.stack import Rules, Stack, new_stack

COUNT, FIRST = 0, 1
"""Values of `room`: only count, or stop at the first set and hand back its subtree too. More is the size of a block."""
_KERNEL_CALL = 2000
"""The effort of entering a kernel."""
Kernel = Callable[[np.ndarray, int, int], tuple[int, int, int]]
"""From a subtree, a budget and how many sets were found: the effort, how many are found now, and the frontier's
length."""


@dataclass(frozen=True)
class Job:
    subtrees: np.ndarray
    limit: int
    """The most that a set may cost."""
    budget: int
    """The effort after which the job hands back what is left."""
    room: int


@dataclass(frozen=True)
class Outcome:
    work: int
    found: np.ndarray
    subtrees: np.ndarray
    """What is left of the job, deepest first."""
    tally: np.ndarray


class TreeSearch(ABC):
    """Never changes: learning gives a new one, so jobs under way keep the requirements that they started with."""

    def __init__(self, residual: Residual, requirements: Requirements) -> None:
        constraints = residual.constraints
        fees = [(fee, group) for fee, group in constraints.fees if fee and not group & residual.forced]
        groups = residual.local_sets([group for _, group in fees] + list(constraints.exclusive))
        amounts = np.array([fee for fee, _ in fees], np.int64)
        self.rules = Rules(residual.costs, amounts, groups[: len(fees)], groups[len(fees) :])
        self.width, self.planes = residual.width, bits.words_for(residual.width)
        self.size, self.candidates = 0, (1 << self.width) - 1
        self._take(residual, requirements)

    def extended(self, residual: Residual, broken: Requirements, candidate: int) -> Self:
        """The same search, with requirements that `candidate` breaks."""
        larger = copy.copy(self)
        larger._take(residual, self._usable(broken, candidate))
        return larger

    def _usable(self, broken: Requirements, candidate: int) -> Requirements:
        """Most kernels take only clauses."""
        return broken.as_clauses(candidate)

    @property
    def root(self) -> np.ndarray:
        return bits.to_words([0, self.candidates], self.width)[None]

    @property
    def _overrun(self) -> int:
        """How many sets a listing may find beyond its block."""
        return 0

    def run(self, job: Job) -> Outcome:
        stack = new_stack(self.planes, job.room if job.room <= FIRST else job.room + self._overrun)
        tally = np.zeros((2, self.width + 2), np.int64)
        search, pending, work, filled = self._kernel(stack, job.limit, tally), list(job.subtrees[::-1]), 0, 0
        while pending and work < job.budget and filled < max(job.room, 1):
            done, filled, handed = search(pending.pop(), job.budget - work, filled)
            pending.extend(stack.frontier[:handed][::-1].copy())
            work += done + _KERNEL_CALL
        subtrees = np.array(pending[::-1], np.int64).reshape(-1, 2, self.planes)
        return Outcome(work, stack.found[:filled].copy(), subtrees, tally)

    @abstractmethod
    def _take(self, residual: Residual, requirements: Requirements) -> None:
        """Add requirements, replacing arrays rather than changing them."""

    @abstractmethod
    def _kernel(self, stack: Stack, limit: int, tally: np.ndarray) -> Kernel:
        """The kernel with a workspace of its own."""


class ClauseSearch(TreeSearch):
    pool: np.ndarray
    """The clauses, sorted by size and stored by planes."""
    sizes: np.ndarray

    def _take(self, residual: Residual, requirements: Requirements) -> None:
        words = residual.local(requirements.body)
        sizes = bits.sizes_of(words)
        order = np.argsort(sizes, kind="stable")
        words, sizes = words.take(order, 0), sizes[order].astype(np.int64)
        if self.size:
            places = self.sizes.searchsorted(sizes)
            self.pool = _with_columns(self.pool, self.size, words, places)
            self.sizes = _with_columns(self.sizes[None], self.size, sizes[:, None], places)[0, : self.size + len(words)]
        else:
            self.pool, self.sizes = bits.by_planes(words), sizes
        self.size += len(words)
        self.wide = True if self.planes > 1 else None


def _with_columns(lines: np.ndarray, size: int, columns: np.ndarray, places: np.ndarray) -> np.ndarray:
    """A padded copy, with a new column before each of the rising `places`. `np.insert` is several times slower."""
    larger = bits.aligned(len(lines), size + len(columns) + LANES)
    larger[:, size + len(columns) :] = -1
    _insert(lines, size, columns, places, larger)
    return larger


@kernel
def _insert(lines: np.ndarray, size: int, columns: np.ndarray, places: np.ndarray, larger: np.ndarray) -> None:
    for line in range(len(lines)):
        start = 0
        for new in range(len(places) + 1):
            stop, shifted = places[new] if new < len(places) else size, larger[line, new:]
            for at in range(np.uint64(start), np.uint64(stop)):
                shifted[at] = lines[line, at]
            if new < len(places):
                shifted[stop], start = columns[new, line], stop
