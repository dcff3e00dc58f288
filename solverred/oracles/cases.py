"""Qian, Yang, Xu and Li's four cases for an added row, by the rows that equal it on every condition."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from solverred.oracles import grouping
from solverred.table.rows import Rows

CASES = ("equals-inconsistent", "agrees", "contradicts", "new")
INCONSISTENT, AGREES, CONTRADICTS, NEW = range(4)


def case_of(earlier: Sequence[Any], decision: Any) -> int:
    """The case for a row with `decision`, given the distinct decisions of the rows equal to it."""
    if len(earlier) != 1:
        return INCONSISTENT if len(earlier) else NEW
    return AGREES if earlier[0] == decision else CONTRADICTS


def cases_of(words: np.ndarray, decisions: np.ndarray, first: int | np.intp) -> np.ndarray:
    """The case of each row from `first` on, by the equal rows before it."""
    groups = grouping.group_whole_rows(words, decisions)
    before = groups.before[first:]
    conditions = [before < 0, groups.rival[before] >= 0, decisions[before] == decisions[first:]]
    return np.select(conditions, [NEW, INCONSISTENT, AGREES], CONTRADICTS)


def cases_by_codes(rows: Rows, first: int) -> np.ndarray:
    """The same for a table whose oracle does not follow rows."""
    decisions = np.ones(rows.size, np.int32) if rows.decision is None else rows.decision.codes.astype(np.int32)
    return cases_of(grouping.as_words(grouping.byte_rows(rows.conditions, 0)), decisions, first)
