"""The explicit stack that the search kernels share.

A subtree is two sets: the attributes chosen so far, and the candidates that may still join them. Each level keeps its
candidates, and the part of them still to branch on. A tried attribute leaves both, so what remains of a level is again
a subtree. A kernel that must stop hands back those subtrees, its *frontier*, and keeps no other state. That is what
gives time limits, Ctrl-C, threads and clusters.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from solverred.kernels.jit import inlined
from solverred.kernels.simd import lowest_bit, popcount

LEVELS = 64
"""A subtree that goes deeper hands back its frontier."""


class Rules(NamedTuple):
    """Costs and constraints as arrays. Attributes are numbered by rising cost."""

    costs: np.ndarray
    fees: np.ndarray
    fee_groups: np.ndarray
    exclusive: np.ndarray


class Stack(NamedTuple):
    chosen: np.ndarray
    candidates: np.ndarray
    branch: np.ndarray
    picks: np.ndarray
    room: np.ndarray
    """Per level, how much more may be spent."""
    frontier: np.ndarray
    found: np.ndarray


def new_stack(planes: int, found: int) -> Stack:
    def words(*shape: int) -> np.ndarray:
        return np.empty(shape, np.int64)

    per_level = words(LEVELS, planes), words(LEVELS, planes), words(LEVELS), words(LEVELS)
    return Stack(words(planes), *per_level, words(LEVELS, 2, planes), words(found, planes))


@inlined
def _is_paid(stack: Stack, planes: int, rules: Rules, group: int) -> bool:
    used = 0
    for w in range(planes):
        used |= rules.fee_groups[group, w] & stack.chosen[w]
    return used != 0


@inlined
def start(stack: Stack, planes: int, rules: Rules, subtree: np.ndarray, limit: int) -> int:
    """Make `subtree` level 0, and return how many attributes it has chosen."""
    size, room = 0, limit
    for w in range(planes):
        rest = stack.chosen[w] = subtree[0, w]
        stack.candidates[0, w] = subtree[1, w]
        while rest:
            size += 1
            room -= rules.costs[64 * w + lowest_bit(rest)]
            rest &= rest - 1
    for group in range(len(rules.fees)):
        room -= rules.fees[group] if _is_paid(stack, planes, rules, group) else 0
    stack.room[0] = room
    return size


@inlined
def first_member(sets: np.ndarray, level: int, planes: int) -> int:
    for w in range(planes):
        if sets[level, w]:
            return 64 * w + lowest_bit(sets[level, w])
    return -1


@inlined
def count_members(sets: np.ndarray, level: int, planes: int) -> int:
    count = 0
    for w in range(planes):
        count += popcount(sets[level, w])
    return count


@inlined
def strike(stack: Stack, level: int, attribute: int) -> None:
    others = ~(1 << (attribute & 63))
    stack.branch[level, attribute >> 6] &= others
    stack.candidates[level, attribute >> 6] &= others


@inlined
def keep_affordable(stack: Stack, level: int, planes: int, costs: np.ndarray) -> None:
    room = stack.room[level]
    if costs[len(costs) - 1] > room:
        lo, hi = 0, len(costs) - 1
        while lo < hi:
            middle = (lo + hi) >> 1
            if costs[middle] > room:
                hi = middle
            else:
                lo = middle + 1
        for w in range(lo >> 6, planes):
            stack.candidates[level, w] &= (1 << (lo & 63)) - 1 if w == lo >> 6 else 0


@inlined
def descend(stack: Stack, level: int, planes: int, rules: Rules, attribute: int) -> None:
    """Choose `attribute`, and open the next level with what is left to spend and to choose from."""
    plane, bit = attribute >> 6, 1 << (attribute & 63)
    room = stack.room[level] - rules.costs[attribute]
    for group in range(len(rules.fees)):
        if rules.fee_groups[group, plane] & bit:
            room -= 0 if _is_paid(stack, planes, rules, group) else rules.fees[group]
    for w in range(planes):
        stack.candidates[level + 1, w] = stack.candidates[level, w]
    for group in range(len(rules.exclusive)):
        if rules.exclusive[group, plane] & bit:
            for w in range(planes):
                stack.candidates[level + 1, w] &= ~rules.exclusive[group, w]
    stack.chosen[plane] |= bit
    stack.picks[level] = attribute
    stack.room[level + 1] = room


@inlined
def retreat(stack: Stack, level: int) -> None:
    """Undo the choice made at `level`."""
    attribute = stack.picks[level]
    stack.chosen[attribute >> 6] &= ~(1 << (attribute & 63))


@inlined
def hand_back(stack: Stack, level: int, planes: int, slot: int) -> None:
    for w in range(planes):
        stack.frontier[slot, 0, w] = stack.chosen[w]
        stack.frontier[slot, 1, w] = stack.candidates[level, w]


@inlined
def emit(stack: Stack, planes: int, slot: int) -> None:
    for w in range(planes):
        stack.found[slot, w] = stack.chosen[w]


@inlined
def report(stack: Stack, level: int, planes: int, filled: int) -> int:
    """Emit the chosen set. A search for one set gets its subtree back, since the oracle may yet refuse it.

    Returns how many subtrees that put on the frontier.
    """
    emit(stack, planes, filled)
    if len(stack.found) == 1:
        hand_back(stack, level, planes, 0)
    return 1 if len(stack.found) == 1 else 0


@inlined
def close(stack: Stack, level: int, planes: int) -> None:
    for w in range(planes):
        stack.branch[level, w] = 0
