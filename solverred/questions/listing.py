"""Many reducts: all of them, the cheapest, and how many."""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterator
from contextlib import closing
from functools import partial
from typing import IO

import numpy as np

from solverred.common.clock import STOPS, Clock, status_of
from solverred.common.wording import quoted
from solverred.errors import InputError, StaleIteratorError
from solverred.kernels.jit import kernel
from solverred.kernels.simd import load, lowest_bit, store
from solverred.model import bits
from solverred.model.demands import Clauses, Demands
from solverred.model.model import MOST_CLAUSES
from solverred.questions.feasibility import first_reduct
from solverred.questions.state import State
from solverred.questions.updating import heal
from solverred.results.answers import Count
from solverred.solvers.counting import tallies
from solverred.solvers.native.solver import Native
from solverred.solvers.search import Blocks, Search, Solver

_NAMED_CELLS = 1 << 18


def by_size(state: State, max_size: int | None) -> Search:
    """A search that counts attributes rather than costs. Raises if the constraints allow no reduct."""
    known = max_size is not None or not state.constraints.unrestricted
    return Search(state.model, state.constraints.by_size(), first_reduct(state) if known else None)


def all_reducts(state: State, solver: Solver, max_size: int | None) -> Blocks:
    yield from solver.reducts(by_size(state, max_size), max_size)


def cheapest_first(state: State, solver: Solver, only_least: bool) -> Blocks:
    """Reducts by rising cost, a window of costs at a time."""
    search, constraints = state.search, state.constraints
    first_reduct(state, state.answers.get("minimum"))
    if not search.finished:
        solver.minimise(search)
    done, limit, step = search.upper - 1, search.upper, max(1, search.upper // 64)
    best = bits.to_words([search.best or 0], len(state.names))
    yield best  # first, so that a listing that is cut off has at least this one
    while done < (search.upper if only_least else constraints.total):
        window: list[tuple[int, list[int], int]] = []
        for found in solver.reducts(search, limit):
            block = found[(found != best).any(axis=1)]
            if only_least:
                yield block
                continue
            priced = [(constraints.cost(mask), bits.members(mask), mask) for mask in bits.to_masks(block)]
            window += [entry for entry in priced if entry[0] > done]
            if limit == done + 1 and window:  # they all cost the same, so there is nothing to sort
                yield bits.to_words([mask for _, _, mask in window], len(state.names))
                window, step = [], 0
        yield bits.to_words([mask for _, _, mask in sorted(window)], len(state.names))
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
        self._names = np.fromiter(state.names, object, len(state.names))
        self._block = bits.to_words([], len(state.names))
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
            self._ready = self._named(self._take(1 + _NAMED_CELLS // (len(self._names) or 1)))[::-1]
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

    def _named(self, block: np.ndarray) -> list[tuple[Hashable, ...]]:
        width = len(self._names)
        flat = tuple(self._names.take(bits.to_flags(block, width).ravel().nonzero()[0] % max(width, 1)).tolist())
        ends = bits.sizes_of(block).cumsum().tolist()
        return [flat[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def write(self, file: IO[bytes], as_json: bool = False) -> int:
        """Write the remaining reducts to a binary file, one per line, as CSV or as JSON arrays. Returns how many."""
        lines, before = _Lines(self._names.tolist(), as_json), self.found
        numbers = {name: number for number, name in enumerate(self._names.tolist())}
        masks = [bits.mask_of(map(numbers.__getitem__, next(self))) for _ in range(len(self._ready))]
        file.write(lines.of(bits.to_words(masks, len(numbers))))
        try:
            while len(block := self._take(1 << 14)):
                file.write(lines.of(block))
        except KeyboardInterrupt:
            self._end("interrupted")
        return self.found - before


class _Lines:
    def __init__(self, names: list[Hashable], as_json: bool) -> None:
        field = partial(json.dumps, ensure_ascii=False, default=str) if as_json else quoted
        fields = [(field(name) + ",").encode(errors="backslashreplace") for name in names]
        self._text = np.frombuffer(bytearray(b"".join(fields) + bytes(64)), np.uint8)[None]
        self._starts = np.cumsum([0, *map(len, fields)])
        self._longest, self._as_json = max(map(len, fields), default=0), as_json

    def of(self, block: np.ndarray) -> memoryview:
        out = np.empty((1, int(bits.sizes_of(block).sum()) * self._longest + 3 * len(block) + 64), np.uint8)
        return out[0, : _spell(np.ascontiguousarray(block), self._text, self._starts, self._as_json, out)].data


@kernel
def _spell(block: np.ndarray, text: np.ndarray, starts: np.ndarray, brackets: bool, out: np.ndarray) -> int:
    end = 0
    for row in range(len(block)):
        out[0, end] = 91  # [
        end += brackets
        line = end
        for w in range(block.shape[1]):
            rest = block[row, w]
            while rest:
                attribute = 64 * w + lowest_bit(rest)
                for at in range(starts[attribute], starts[attribute + 1], 64):
                    store(out, 0, end + at - starts[attribute], load(text, 0, at))
                end += starts[attribute + 1] - starts[attribute]
                rest &= rest - 1
        end -= end > line  # the last comma
        out[0, end] = 93  # ]
        end += brackets
        out[0, end] = 10
        end += 1
    return end


def count(state: State, solver: Solver, max_size: int | None, clock: Clock, seen: list[int]) -> Count:
    """`seen[0]` follows the running total, for progress reports."""
    status, tally = "complete", None
    try:
        with clock.running(), closing(tallies(by_size(state, max_size), solver, max_size)) as running:
            for tally in running:
                seen[0] = tally.total
    except STOPS as stop:
        status = status_of(stop)
    sizes, shares = (tally.by_size, tally.by_attribute) if tally else ((), [0] * len(state.names))
    empty = any(sizes[:1])
    return Count(
        total=sum(map(int, sizes)),
        by_size={size: int(number) for size, number in enumerate(sizes) if number},
        by_attribute=dict(zip(state.names, map(int, shares), strict=True)),
        complete=status == "complete",
        status=status,
        seconds=clock.seconds,
        **state.context(*(state.notes_on(0) if empty else ())),
    )


def all_demands(state: State, clock: Clock, thresholds: bool = False) -> Demands:
    """The complete model, or the reason why there is none to give."""
    model = state.model
    if not isinstance(model.known, Clauses) and not thresholds:
        raise InputError(
            "under Euclidean or Manhattan distance small gaps add up, so the model is thresholds, not clauses; "
            'use to_cp_sat(), or metric="chebyshev"'
        )
    try:
        with clock.running():
            if not model.oracle.can_list:  # its clauses are complete once all their minimal hitting sets preserve
                for _ in Native(state.settings.jobs).reducts(Search(model, state.constraints.none(model.width)), None):
                    if model.complete:
                        break
            if not model.finish():
                kind = (
                    f"{MOST_CLAUSES:,} clauses"
                    if isinstance(model.known, Clauses)
                    else "the thresholds that fit in memory"
                )
                raise InputError(
                    f"the complete model has more than {kind}; ask minimum or reducts, which need only a part"
                )
            model.known = model.known.simplified()
    except STOPS as stop:
        if isinstance(stop, KeyboardInterrupt):
            raise
        raise InputError("the model was not complete within the time limit; allow more time") from None
    return model.known
