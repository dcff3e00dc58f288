"""Checking a reducer's options against its table."""

from __future__ import annotations

import numbers
import os
from typing import Any

import numpy as np

from solverred.common.options import whole
from solverred.criteria.base import Criterion, Settings
from solverred.criteria.dominance import Dominance
from solverred.errors import InputError, check_choice, some
from solverred.table.columns import Column
from solverred.table.identifiers import LEAST_ROWS
from solverred.table.rows import Rows


def remarks_on(rows: Rows, criterion: Criterion, by_default: bool, decision: Any) -> tuple[str, ...]:
    remarks = []
    if (set_aside := rows.roles.set_aside) and rows.count >= LEAST_ROWS:
        remarks.append(f"Set aside as identifiers: {some(list(set_aside))}. To use one, name it in keep (--keep).")
    if rows.decision is None:
        if decision is not None:
            remarks.append(f"Under indiscernibility {decision!r} is a condition too; use ignore to leave it out.")
    elif not isinstance(criterion, Dominance) and _mostly_distinct(rows.decision):
        remarks.append(f"Most rows are a class of their own; is {rows.decision.name!r} the decision, or a measurement?")
    if by_default and hasattr(criterion, "delta"):
        measured = next(column.name for column in rows.conditions if column.measured)
        remarks.append(
            f"Rows are compared by distance, since {measured!r} looks like a measurement; "
            "name a criterion, or list such columns in nominal, to compare them for equality."
        )
    return tuple(remarks)


def _mostly_distinct(column: Column) -> bool:
    codes = column.codes
    return len(column.levels) > 20 and 2 * int(np.count_nonzero(np.bincount(codes))) > max(40, len(codes))


def settings(missing: str, seed: Any, jobs: Any) -> Settings:
    check_choice("missing", missing, ("value", "any"))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not isinstance(jobs, numbers.Integral) or not (int(jobs) > 0 or jobs == -1):
        raise InputError(f"jobs must be a number of threads, or -1 for all cores; got {jobs!r}")
    return Settings(missing, whole("seed", seed), cores if jobs == -1 else int(jobs))
