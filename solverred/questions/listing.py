"""Many reducts: all of them, the cheapest, and how many."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import closing
from typing import IO

import numpy as np

from solverred.common.clock import STOPS, Clock, status_of
from solverred.common.quoting import csv_field
from solverred.errors import StaleIteratorError
from solverred.model import bits
from solverred.questions import notes
from solverred.questions.feasibility import first_reduct
from solverred.questions.lines import Lines, Spelling, json_of
from solverred.questions.state import State
from solverred.questions.updating import heal
from solverred.results.answers import Count
from solverred.solvers.portfolio import Portfolio
from solverred.solvers.search import Blocks, Search

_NAMED_CELLS, _WRITTEN = 1 << 18, 1 << 14
"""Reducts are named so many cells at a time, and written so many at a time: a large block, and still a prompt stop."""
_FIRST_WINDOW = 64
"""The first window of costs after the minimum is this fraction of it. A window that is empty doubles."""


def _by_size(state: State, portfolio: Portfolio, max_size: int | None) -> Search:
    """A search that counts attributes rather than costs. Raises if the constraints allow no reduct."""
    constraints = state.problem.constraints
    needs_one = max_size is not None or not constraints.unrestricted
    return Search(state.problem.under(constraints.by_size()), first_reduct(state, portfolio) if needs_one else None)


def all_reducts(state: State, portfolio: Portfolio, max_size: int | None) -> Blocks:
    yield from portfolio.reducts(_by_size(state, portfolio, max_size), max_size)


def cheapest_first(state: State, portfolio: Portfolio, only_least: bool) -> Blocks:
    """Reducts by rising cost, a window of costs at a time."""
    search, constraints, width = state.search, state.search.constraints, state.problem.width
    first_reduct(state, portfolio, state.memory.by_question.get("minimum"))
    portfolio.minimise(search)
    done, limit, step = search.upper - 1, search.upper, max(1, search.upper // _FIRST_WINDOW)
    best = bits.to_words([search.best or 0], width)
    yield best  # first, so that a listing that is cut off has at least this one
    while done < (search.upper if only_least else constraints.total):
        window: list[tuple[int, list[int], int]] = []
        for found in portfolio.reducts(search, limit):
            block = found[(found != best).any(axis=1)]
            if only_least:
                yield block
                continue
            priced = [(constraints.cost(mask), bits.members(mask), mask) for mask in bits.to_masks(block)]
            window += [entry for entry in priced if entry[0] > done]
            if limit == done + 1 and window:  # they all cost the same, so there is nothing to sort
                yield bits.to_words([mask for _, _, mask in window], width)
                window, step = [], 0
        yield bits.to_words([mask for _, _, mask in sorted(window)], width)
        step = max(1, step if window else 2 * step, (limit - search.upper) // 4)
        done, limit = limit, min(limit + step, constraints.total)


class Reducts(Iterator[tuple[Hashable, ...]]):
    """A lazy stream of reducts, each a tuple of names in column order.

    When it ends, `complete` says whether they were all, and `status` is "complete", "limit", "time-limit" or
    "interrupted". Until then `status` is "open".
    """

    def __init__(self, blocks: Blocks, state: State, limit: int | None, clock: Clock) -> None:
        self.status = "open"
        self._source, self._state, self._limit, self._clock = blocks, state, limit, clock
        self._names = state.subject.names
        self._block = bits.to_words([], len(state.subject.names))
        self._taken = 0
        self._ready: list[tuple[Hashable, ...]] = []

    @property
    def found(self) -> int:
        """How many reducts it has given so far."""
        return self._taken - len(self._ready)

    @property
    def complete(self) -> bool:
        return self.status == "complete"

    def __repr__(self) -> str:
        return f"<Reducts: {self.found:,} so far, {self.status}>"

    def __next__(self) -> tuple[Hashable, ...]:
        if self._ready and not self._state.superseded:
            return self._ready.pop()
        try:
            self._ready = self._names.of_each(self._take(1 + _NAMED_CELLS // (len(self._names) or 1)))[::-1]
        except KeyboardInterrupt:
            self._end("interrupted")
        if not self._ready:
            raise StopIteration
        return self._ready.pop()

    def _end(self, status: str) -> None:
        self.status, self._block = status, self._block[:0]
        self._source.close()

    def _take(self, most: int) -> np.ndarray:
        """Up to `most` more reducts, and none only at the end."""
        if self.status == "open" and self._state.superseded:
            raise StaleIteratorError("rows were added or removed after this listing began; ask for the reducts again")
        try:
            heal(self._state)
            with self._clock.running():
                while self.status == "open" and not len(self._block):
                    self._block = next(self._source)
                if self.status == "open" and self.found:
                    self._clock.check()
        except StopIteration:
            self._end("complete")
        except STOPS as stop:
            self._end(status_of(stop))
        except BaseException:
            self._end("failed")
            raise
        if self.status == "open" and self.found == self._limit:
            self._end("limit")
        count = most if self._limit is None else min(most, self._limit - self.found)
        taken, self._block = self._block[:count], self._block[count:]
        self._taken += len(taken)
        return taken

    def write(self, file: IO[bytes], as_json: bool = False, *, spelling: Spelling | None = None) -> int:
        """Write the remaining reducts to a binary file, one per line, as CSV or as JSON arrays. Returns how many.

        `spelling` gives the text of each name, in place of its field of CSV or JSON.
        """
        spelling = spelling or (json_of if as_json else csv_field)
        lines, before = Lines(list(self._names), spelling, as_json), self.found
        numbers = {name: number for number, name in enumerate(self._names)}
        masks = [bits.mask_of(map(numbers.__getitem__, next(self))) for _ in range(len(self._ready))]
        file.write(lines.of(bits.to_words(masks, len(numbers))))
        try:
            while len(block := self._take(_WRITTEN)):
                file.write(lines.of(block))
        except KeyboardInterrupt:
            self._end("interrupted")
        return self.found - before


def count(state: State, portfolio: Portfolio, max_size: int | None, clock: Clock, seen: list[int]) -> Count:
    """`seen[0]` follows the running total, for progress reports."""
    status, tally = "complete", None
    try:
        with clock.running(), closing(portfolio.tallies(_by_size(state, portfolio, max_size), max_size)) as running:
            for tally in running:
                seen[0] = tally.total
    except STOPS as stop:
        status = status_of(stop)
    sizes, shares = (tally.by_size, tally.by_attribute) if tally else ((), [0] * len(state.subject.names))
    empty = any(sizes[:1])
    return Count(
        total=sum(map(int, sizes)),
        by_size={size: int(number) for size, number in enumerate(sizes) if number},
        by_attribute=dict(zip(state.subject.names, map(int, shares), strict=True)),
        complete=status == "complete",
        status=status,
        seconds=clock.seconds,
        **notes.context(state, *(notes.on_set(state, 0) if empty else ())),
    )
