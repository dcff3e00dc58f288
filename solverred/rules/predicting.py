"""Applying rules to rows. Each distinct condition is tested once, and gives a bit per row."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from solverred.common.clock import checkpoint
from solverred.errors import InputError, check_choice, some
from solverred.kernels.jit import kernel
from solverred.kernels.simd import lowest_bit
from solverred.model import bits
from solverred.table.cells import as_float
from solverred.table.columns import Column
from solverred.table.frames import as_table

UNMATCHED = ("none", "nearest", "commonest", "raise")
VOTE = 1 << 20
"""A rule's vote is its confidence as Laplace estimates it, in so many whole steps, so that ties are exact."""
_RELATIONS = ("is", "at least", "at most")
_STEPS = 50_000_000
"""Conditions times words of rows, between two checkpoints."""


def predict(rules: Any, given: Any, unmatched: str) -> pd.Series:
    check_choice("unmatched", unmatched, UNMATCHED)
    frame, (classes, sizes) = _frame_for(rules, given), zip(*rules.classes, strict=True)
    cast = votes(rules, frame, unmatched == "nearest")
    winners, is_unmatched = _winners(cast, sizes), ~cast.any(axis=(1, 2))
    if unmatched == "raise" and is_unmatched.any():
        labels = frame.index[is_unmatched].tolist()
        raise InputError(f'no rule matches row {some(labels)}; drop those rows, or give unmatched="nearest"')
    winners[is_unmatched] = len(classes) if unmatched == "none" else np.argmax(sizes)
    predicted = pd.Series(np.fromiter([*classes, None], object)[winners], frame.index, object)
    return predicted if unmatched == "none" and is_unmatched.any() else predicted.infer_objects()


def _winners(cast: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    """Only the highest "at least" and the lowest "at most" count. The commoner class wins a tie."""
    exactly, floors, ceilings = cast.transpose(1, 0, 2)
    totals = exactly + floors * (floors[:, ::-1].cumsum(axis=1)[:, ::-1] == floors)
    totals += ceilings * (ceilings.cumsum(axis=1) == ceilings)
    order = np.argsort(-np.array(sizes), kind="stable")
    return order[totals[:, order].argmax(axis=1)]


def _frame_for(rules: Any, given: Any) -> pd.DataFrame:
    table = as_table(given).restored(rules.attributes)
    frame, used = table.frame, list(dict.fromkeys(name for rule in rules for name in rule.attributes))
    if (
        isinstance(given, np.ndarray)
        and frame.shape[1] == len(rules.attributes)
        and not set(used) <= set(frame.columns)
    ):
        frame = frame.set_axis(pd.Index(rules.attributes, tupleize_cols=False), axis=1)
    if absent := [name for name in used if name not in frame.columns]:
        raise InputError(
            f"the rules use the column {some(absent)}, which these rows lack; give it, with None if unknown"
        )
    if repeated := [name for name in frame.columns[frame.columns.duplicated()] if name in used]:
        raise InputError(f"several columns are named {some(repeated[:1])}; give each column a name of its own")
    for name in (name for name in used if name in table.cuts):
        if rules.cuts.get(name) != tuple(table.cuts[name]):
            raise InputError(f"{name!r} was cut otherwise than for the rules; give its raw values")
        frame = frame.copy(deep=False)  # the greatest value of a bin stands for it
        frame[name] = frame[name].map(dict(enumerate([*table.cuts[name], np.inf]))).astype(float)
    return frame


def votes(rules: Any, frame: pd.DataFrame, nearest: bool) -> np.ndarray:
    """Per row, per relation of a conclusion and per class: the votes of the rules that match the row.

    With `nearest`, a row that none matches gets those of the rules that it fails the fewest conditions of.
    """
    numbers = {name: number for number, (name, _) in enumerate(rules.classes)}
    ballots = [_RELATIONS.index(rule.conclusion.relation) * len(numbers) + numbers[rule.decision] for rule in rules]
    weights = [VOTE * (rule.support + 1) // (rule.support + rule.errors + 2) for rule in rules]
    places = {each: place for place, each in enumerate(dict.fromkeys(c for rule in rules for c in rule.conditions))}
    columns = {name: _Cells(rules, name, frame[name]) for name in dict.fromkeys(each.attribute for each in places)}
    met = np.empty((len(places), bits.words_for(len(frame))), np.int64)
    for condition, place in places.items():
        checkpoint()
        met[place] = bits.from_flags(columns[condition.attribute].meeting(condition)[None])[0]
    flat = np.array([places[each] for rule in rules for each in rule.conditions], np.int64)
    starts = np.cumsum([0, *(len(rule.conditions) for rule in rules)])
    held = np.ascontiguousarray(met.T), flat, starts, np.array(ballots, np.int64), np.array(weights, np.int64)
    cast, step = np.zeros((len(frame), len(_RELATIONS) * len(numbers)), np.int64), 1 + _STEPS // (1 + len(flat))
    for failures in range(1 + int(np.diff(starts).max(initial=0)) * nearest):
        waiting = bits.from_flags(cast.sum(axis=1)[None] == 0)[0]
        for words in np.split(np.flatnonzero(waiting), range(step, np.count_nonzero(waiting), step)):
            checkpoint()
            _vote(*held, waiting, words, np.empty(failures + 1, np.int64), cast)
    return cast.reshape(len(frame), len(_RELATIONS), len(numbers))


@kernel
def _vote(
    met: np.ndarray,
    conditions: np.ndarray,
    starts: np.ndarray,
    ballots: np.ndarray,
    weights: np.ndarray,
    waiting: np.ndarray,
    words: np.ndarray,
    within: np.ndarray,
    cast: np.ndarray,
) -> None:
    """`within[k]` holds the waiting rows of a word that have failed at most `k` of a rule's conditions so far."""
    for word in words:
        for rule in range(len(ballots)):
            for failures in range(len(within)):
                within[failures] = waiting[word]
            for condition in conditions[starts[rule] : starts[rule + 1]]:
                for failures in range(len(within) - 1, 0, -1):
                    within[failures] = within[failures] & met[word, condition] | within[failures - 1]
                within[0] &= met[word, condition]
            rest = within[len(within) - 1]
            while rest:
                cast[64 * word + lowest_bit(rest), ballots[rule]] += weights[rule]
                rest &= rest - 1


class _Cells:
    """One column of the rows to classify."""

    def __init__(self, rules: Any, name: Hashable, cells: pd.Series) -> None:
        self._column, self._labels = Column.of(name, cells), cells.index
        self._ranks = {level: rank for rank, level in enumerate(rules.orders.get(name, ()))}
        self._excused = self._column.missing() & (rules.missing == "any")
        self._positions: np.ndarray | None = None

    def meeting(self, condition: Any) -> np.ndarray:
        relation, value = condition.relation, condition.value
        if relation in ("is", "is not"):
            return (self._equal_to(value) != (relation == "is not")) | self._excused
        positions = self._positions = self._in_order() if self._positions is None else self._positions
        if relation == "between":
            return ((positions > value[0]) & (positions <= value[1])) | self._excused
        compare = {"at least": np.greater_equal, "at most": np.less_equal, "above": np.greater}[relation]
        return compare(positions, self._ranks[value] if self._ranks else as_float(value)) | self._excused

    def _equal_to(self, value: Any) -> np.ndarray:
        return self._column.missing() if value is None else self._mapped({value: 1}) == 1

    def _mapped(self, numbers: dict[Any, int]) -> np.ndarray:
        """A column such as 2, 3, 5more is text, while a part of it may have been read as numbers, and the reverse."""
        column, levels = self._column, self._column.listed_levels()
        if column.numeric or all(isinstance(level, str) for level in levels):
            spelt = {_text(level): number for level, number in numbers.items()}
            return column.mapped([numbers.get(level, spelt.get(_text(level), np.nan)) for level in levels])
        return column.mapped([numbers.get(level, np.nan) for level in levels])

    def _in_order(self) -> np.ndarray:
        if self._ranks:
            return self._mapped(self._ranks)
        numeric = Column(self._column.name, True)
        numeric.spelt = True
        return numeric.typed_batch(self._column, self._labels).numbers()


def _text(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
