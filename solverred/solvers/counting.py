"""Counting reducts, by size and by attribute."""

from __future__ import annotations

import operator
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import reduce

import numpy as np

from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.demands import Clauses, Demands
from solverred.solvers.native.schedule import Schedule
from solverred.solvers.native.solver import Native
from solverred.solvers.native.walkers import COUNT, MinimalWalker
from solverred.solvers.native.workers import Workers
from solverred.solvers.plan import Plan
from solverred.solvers.search import Search, Solver

_MOST_WAYS = 1 << 36
"""A job visits under 2^25 nodes, so with at most this many sets per node its counts fit in a word."""


@dataclass(frozen=True)
class Tally:
    """The counts are Python integers, since independent parts multiply."""

    by_size: np.ndarray
    by_attribute: np.ndarray

    @classmethod
    def of(cls, words: np.ndarray, width: int) -> Tally:
        by_size = np.bincount(bits.sizes_of(words), minlength=1)
        return cls(by_size.astype(object), bits.to_flags(words, width).sum(axis=0).astype(object))

    @property
    def total(self) -> int:
        return int(self.by_size.sum())

    def __add__(self, other: Tally) -> Tally:
        shorter, longer = sorted((self.by_size, other.by_size), key=len)
        return Tally(
            np.append(longer[: len(shorter)] + shorter, longer[len(shorter) :]), self.by_attribute + other.by_attribute
        )

    def __mul__(self, other: Tally) -> Tally:
        """The tally of all unions of a set from each, for sets over different attributes."""
        by_attribute = self.by_attribute * other.total + other.by_attribute * self.total
        return Tally(np.convolve(self.by_size, other.by_size), by_attribute)


def tallies(search: Search, solver: Solver, limit: int | None) -> Generator[Tally, None, None]:
    """Tallies of ever more reducts, of at most `limit` attributes. The last is the whole count."""
    model = search.model
    tally = Tally.of(bits.to_words([], model.width), model.width)
    yield tally
    in_kernel = isinstance(solver, Native) and isinstance(model.known, Clauses)
    if not (in_kernel and model.complete):
        with closing(solver.reducts(search, limit)) as blocks:
            for block in blocks:
                if in_kernel and model.complete:
                    break
                yield (tally := tally + Tally.of(block, model.width))
            else:
                return
    assert isinstance(solver, Native)
    model.tidy()
    yield from (later for later in _by_parts(search, solver, limit) if later.total >= tally.total)


def _by_parts(search: Search, solver: Native, limit: int | None) -> Iterator[Tally]:
    constraints, width = search.constraints, search.model.width
    planned = Plan.of(search.model.known, constraints)
    room = constraints.total if limit is None else limit
    if planned is None or planned[0].base_cost > room:
        return
    whole, demands = planned
    product = Tally.of(bits.to_words([whole.forced], width), width)
    parts = (
        whole.parts(demands) if limit is None or not len(demands) else [(constraints.open_to(whole.forced), demands)]
    )
    workers = Workers(solver.jobs, solver.executor)
    for number, (attributes, clauses) in enumerate(parts, 1):
        twins = _twins(clauses, attributes, constraints)
        plan = whole.within(bits.mask_of(twins))
        classes = [twins[attribute] for attribute in plan.attributes.tolist()]
        walker = MinimalWalker(plan, clauses, np.array([len(members) for members in classes]))
        schedule, reported = Schedule(walker, room - plan.base_cost, COUNT, workers), 0
        counts = np.zeros((2, plan.width + 2), object)
        for outcome in schedule:
            counts += outcome.tally.astype(object)
            if number == len(parts) and schedule.work > reported + 1e7:
                reported = schedule.work
                yield product * _original(counts, classes, width)
        product *= _original(counts, classes, width)
    yield product


def _twins(clauses: Demands, attributes: int, constraints: Constraints) -> dict[int, list[int]]:
    """The attributes in classes that hit the same clauses, by their first member. A reduct holds one at most."""
    free, grouped = bits.members(attributes), reduce(operator.or_, constraints.exclusive, 0)
    columns = np.concatenate(
        [np.packbits(clauses[at : at + 4096].shares(0)[:, free], axis=0) for at in range(0, len(clauses), 4096)]
    )
    firsts: dict[bytes, int] = {}
    twins: dict[int, list[int]] = {}
    ways = len(free)
    for attribute, column in zip(free, columns.T, strict=True):
        first = attribute if grouped >> attribute & 1 else firsts.setdefault(column.tobytes(), attribute)
        if first != attribute and ways < _MOST_WAYS:
            ways += ways // len(twins[first])
            twins[first].append(attribute)
        else:
            twins[attribute] = [attribute]
    return twins


def _original(counts: np.ndarray, classes: list[list[int]], width: int) -> Tally:
    by_attribute = np.zeros(width, object)
    for members, count in zip(classes, counts[1], strict=False):
        by_attribute[members] = count // len(members)
    return Tally(counts[0, : 1 + np.flatnonzero(counts[0]).max(initial=0)], by_attribute)
