"""All local reducts of many rows.

One row's clauses are few once absorbed, and its reducts take microseconds to list. Setting up a search for each row in
Python would take far longer. So a kernel hands row after row to the native MMCS search.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from solverred.common.clock import checkpoint
from solverred.kernels.jit import kernel
from solverred.kernels.simd import LANES
from solverred.model import bits
from solverred.model.absorption import minimal_in_groups
from solverred.model.effort import CALL, MILLISECOND
from solverred.model.requirements import Clauses, Requirements
from solverred.oracles.protocols import Measure
from solverred.solvers.native.mmcs import most_per_step, search_mmcs
from solverred.solvers.native.mmcs_start import Workspace, new_workspace
from solverred.solvers.native.stack import Rules, Stack, new_stack

_CLAUSE_WORDS = 1 << 19
"""Rows are taken in batches whose clauses have about so many words before absorption."""
_FOUND_WORDS = 1 << 18
"""The room for reducts. A row with more is left to the caller."""
_BUDGET = 100 * MILLISECOND
"""The most effort for one row, and between two checkpoints."""
_PER_CLAUSE = 20
"""The effort of making and absorbing one clause."""


class Batch(NamedTuple):
    rows: np.ndarray
    reducts: np.ndarray
    """As rows of words, those of one row after those of the other."""
    starts: np.ndarray
    """Where each row's reducts start, and then the end. A row has none only if they were too many to list here."""
    effort: float


def of_each(measure: Measure, width: int, rows: np.ndarray) -> Iterator[Batch]:
    """The local reducts of each of these rows, which are in rising order, under a criterion that gives clauses."""
    size, planes = len(measure.consistent()), bits.words_for(width)
    step = max(1, _CLAUSE_WORDS // (size * planes))
    for batch in (rows[at : at + step] for at in range(0, len(rows), step)):
        clauses = Clauses.of(width, []).joined(*measure.of_rows(batch, 0, None))
        if (np.diff(clauses.witnesses[:, 0]) < 0).any():
            clauses = clauses[clauses.witnesses[:, 0].argsort(kind="stable")]
        starts = np.append(clauses.witnesses[:, 0].searchsorted(batch), len(clauses))
        kept, starts = minimal_in_groups(clauses.body, starts)
        yield from _listed(clauses[kept], starts, batch, 10 * CALL + _PER_CLAUSE * (size + clauses.body.size))


def _listed(clauses: Requirements, starts: np.ndarray, rows: np.ndarray, effort: float) -> Iterator[Batch]:
    width, planes, most = clauses.width, clauses.body.shape[1], int(np.diff(starts).max())
    no_groups = bits.to_words([], width)
    rules = Rules(np.ones(width, np.int64), np.empty(0, np.int64), no_groups, no_groups)
    stack = new_stack(planes, _FOUND_WORDS // planes + most_per_step(planes))
    root, pool = bits.to_words([0, (1 << width) - 1], width), bits.aligned(planes, most + LANES)
    space = new_workspace(most, np.zeros((2, width + 2), np.int64), rules.costs)
    while len(rows):
        checkpoint()
        ends = np.zeros(len(rows) + 1, np.int64)
        held = clauses.body, starts, pool, planes > 1 or None, rules, stack, root
        done, spent = _search_each(*held, space, ends)
        yield Batch(rows[:done], stack.found[: ends[done]].copy(), ends[: done + 1], effort + spent)
        rows, starts, effort = rows[done:], starts[done:], 0.0


@kernel
def _search_each(
    clauses: np.ndarray,
    starts: np.ndarray,
    pool: np.ndarray,
    wide: bool | None,
    rules: Rules,
    stack: Stack,
    root: np.ndarray,
    space: Workspace,
    ends: np.ndarray,
) -> tuple[int, int]:
    """List each group's minimal hitting sets in `stack.found`. Returns how many groups were done, and the effort."""
    group, spent, limit = 0, 0, len(rules.costs)
    while group < len(ends) - 1 and spent < _BUDGET:
        size, filled, handed = starts[group + 1] - starts[group], ends[group], 0
        if filled + most_per_step(len(pool)) > len(stack.found):
            break
        for w in range(len(pool)):
            stack.found[filled, w] = 0  # the one reduct of a row with no clause
            for at in range(size + LANES):
                pool[w, at] = clauses[starts[group] + at, w] if at < size else -1
        if size:
            done, filled, handed = search_mmcs(pool, size, wide, rules, stack, root, limit, int(_BUDGET), filled, space)
            spent += done
        if handed and group:  # it may fit when it has all the room to itself
            break
        ends[group + 1] = ends[group] if handed else filled + (size == 0)
        group += 1
    return group, spent
