"""Minima under `max_loss` and ε, beside the plain way to prove one: hash every subset, and leave each early."""

import math

import numba
import numpy as np
import pandas as pd

import solverred as sr

from .cases import Case, at_most, faster
from .comparisons import FINISHES_SLOWLY, side
from .measure import Answer

LOST_ROWS, ENTROPY = range(2)
SMALL_LOSS, SMALL_EPSILON = 0.01, 0.01


@numba.njit(cache=True)
def _loss(cells, labels, counted, kind, subset, enough, stamp, keys, state, classes, bits):
    """Rows go into a hash table one by one. The loss only grows, so this returns as soon as it passes `enough`."""
    loss, mask = 0.0, len(keys) - 1
    for row in range(len(cells)):
        key = 0
        for attribute in subset:
            key = key * 1_000_003 + cells[row, attribute]
        slot = (key * -0x61C8864680B583EB >> 40) & mask
        while state[slot, 0] == stamp and keys[slot] != key:
            slot = (slot + 1) & mask
        if state[slot, 0] != stamp:
            keys[slot], state[slot, 0], state[slot, 1], state[slot, 2] = key, stamp, labels[row], 0
            if kind == ENTROPY:
                classes[slot] = 0
        if kind == ENTROPY:
            loss += bits[state[slot, 2]] - bits[classes[slot, labels[row]]]
            state[slot, 2] += 1
            classes[slot, labels[row]] += 1
        elif state[slot, 1] == labels[row]:
            state[slot, 2] += counted[row]
        else:
            loss += state[slot, 2] + counted[row]
            state[slot, 1], state[slot, 2] = -1, 0
        if loss > enough:
            break
    return loss


@numba.njit(cache=True)
def _least_loss(cells, labels, counted, kind, size, enough, stops_at_first):
    """The least loss among the subsets of this size that lose at most `enough`, or infinity."""
    slots = 1 << int(math.log2(len(cells)) + 2)
    keys, state = np.zeros(slots, np.int64), np.zeros((slots, 3), np.int64)
    classes, counts = np.zeros((slots, labels.max() + 1 if kind == ENTROPY else 0), np.int32), np.arange(len(cells) + 2)
    bits = np.diff(counts * np.log2(np.maximum(counts, 1)))
    subset, width, least, stamp = np.arange(size), cells.shape[1], np.inf, 0
    while True:
        stamp += 1
        loss = _loss(cells, labels, counted, kind, subset, enough, stamp, keys, state, classes, bits)
        if loss <= enough:
            least, enough = loss, loss - 1e-6
        at = size - 1
        while at >= 0 and subset[at] == width - size + at:
            at -= 1
        if at < 0 or (stops_at_first and least < np.inf):
            return least
        subset[at] += 1
        for later in range(at + 1, size):
            subset[later] = subset[later - 1] + 1


def _prepared(frame, kind):
    frame = frame.sample(frac=1, random_state=0)
    codes = np.column_stack([pd.factorize(frame[name])[0] for name in frame.columns]).astype(np.int32)
    cells, labels = np.ascontiguousarray(codes[:, :-1]), codes[:, -1].copy()
    objects = np.unique(cells.view(f"V{4 * cells.shape[1]}").ravel(), return_inverse=True)[1]
    is_mixed = np.isin(objects, objects[labels != labels[np.unique(objects, return_index=True)[1]][objects]])
    return cells, labels + 1 if kind == ENTROPY else np.where(is_mixed, 0, labels + 1).astype(np.int32), 1 - is_mixed


def every_subset(clock, source, kind, share):
    frame = source.load()
    _least_loss(*_prepared(frame[:9], kind), kind, 1, np.inf, True)  # compiles
    with clock:
        table, allowed, size = _prepared(frame, kind), math.floor(share * len(frame) + 1e-9) + 0.0, 0
        if kind == ENTROPY:
            most, least = (_least_loss(*table, kind, each, np.inf, True) for each in (0, frame.shape[1] - 1))
            allowed = least + share * (most - least) + 1e-9 * len(frame)
        while _least_loss(*table, kind, size, allowed, True) > allowed:
            size += 1
    return Answer({"minimum": size})


def every_size(clock, source):
    frame = source.load()
    _least_loss(*_prepared(frame[:9], LOST_ROWS), LOST_ROWS, 1, np.inf, True)
    with clock:
        table, losses = _prepared(frame, LOST_ROWS), [np.inf]
        while losses[-1]:
            losses.append(_least_loss(*table, LOST_ROWS, len(losses) - 1, losses[-1], False))
    return Answer({"positive": [int(table[2].sum() - loss) for loss in losses[1:]]})


def minimum(clock, source, kind, share, time_limit=None):
    frame = source.load()
    options = {"criterion": sr.Impurity(epsilon=share)}
    options = options if kind == ENTROPY else {"criterion": "positive-region", "max_loss": share}
    with clock:
        best = sr.Reducer(frame, jobs=1, **options).minimum(time_limit)
    note = f"{best.lower_bound} ≤ minimum ≤ {best.size}"
    return Answer({"minimum": best.size} if best.optimal else {}, {"gap": best.size - best.lower_bound}, note)


def tradeoff(clock, source):
    frame = source.load()
    with clock:
        points = sr.Reducer(frame, criterion="positive-region", jobs=1).tradeoff().points
    return Answer({"positive": [point.positive_rows for point in points]})


def tolerance(inputs):
    """On one thread, as the yardstick is."""
    for kind, share, label in ((LOST_ROWS, SMALL_LOSS, "max_loss"), (ENTROPY, SMALL_EPSILON, "entropy, ε")):
        for name in ("wdbc-q3", "sonar-q3", "optdigits"):
            table = inputs.table(name)
            plain = side("every subset", every_subset, table, kind, share, patience=FINISHES_SLOWLY)
            yield Case(
                f"{name}, {label}={share}", side("solverred", minimum, table, kind, share), (plain,), (faster(10),)
            )
        for name in ("satimage-q8", "splice"):
            limited = side("solverred", minimum, inputs.table(name), kind, share, 10, once=True)
            yield Case(f"{name}, {label}={share}, 10 s", limited, targets=(at_most("gap", 2),))
    letter = inputs.table("letter")
    plain = side("every subset", every_size, letter, patience=FINISHES_SLOWLY)
    yield Case("letter, tradeoff", side("solverred", tradeoff, letter), (plain,), (faster(1),), compared=("positive",))
