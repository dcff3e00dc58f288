"""Checking a reducer's options against its table."""

from __future__ import annotations

import numbers
import os
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from solverred.criteria.base import Criterion, Settings
from solverred.criteria.dominance import Dominance
from solverred.errors import InputError, check_choice, some
from solverred.model.names import Names
from solverred.table.columns import Column
from solverred.table.rows import Rows
from solverred.table.table import Table


def as_table(given: Any) -> Table:
    if isinstance(given, pd.DataFrame):
        return Table(given)
    if not isinstance(given, Table):
        raise InputError(
            f"a Reducer takes a DataFrame, or a file read with solverred.read_table(path); got a {type(given).__name__}"
        )
    return given


def rows_of(table: Table, criterion: Criterion | None, decision: Any, ignore: Any, nominal: Any) -> Rows:
    frame = table.frame
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()].unique().tolist()
        raise InputError(f"several columns are named {some(repeated)}; give each column a name of its own")
    if not len(frame):
        raise InputError("the table has no rows; give it at least one")
    columns = Names(frame.columns.tolist(), "column")

    def named(option: str, given: Any) -> list[Hashable]:
        return list(dict.fromkeys(columns[number] for number in columns.numbers(option, given)))

    ignored, decisions = named("ignore", ignore), named("decision", decision)
    groups = named("groups", list(criterion.group_columns)) if criterion else []
    if criterion and not criterion.uses_decision:
        decisions = []
    elif not decisions:
        if decision is not None or not table.has_decision:
            raise InputError("this criterion needs a decision; name its column, or use the indiscernibility criterion")
        table.check_decision()
        decisions = list(table.decision) or [name for name in columns if name not in {*ignored, *groups}][-1:]
    for first, second, roles in (
        (decisions, ignored, "the decision and ignored"),
        (groups, ignored, "the groups and ignored"),
        (decisions, groups, "the decision and the groups"),
    ):
        if both := [name for name in first if name in second]:
            raise InputError(f"column {some(both)} is both {roles}; give it one role")
    return Rows(table, decisions, groups, ignored, named("nominal", nominal))


def remarks_on(rows: Rows, criterion: Criterion, by_default: bool, decision: Any) -> tuple[str, ...]:
    remarks = []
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


def whole(option: str, value: Any, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{option} must be a whole number, {least} or more; got {value!r}")
    return int(value)


def share(option: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{option} must be a share of the rows, from 0 to 1; got {value!r}")
    return float(value)


def settings(missing: str, seed: Any, jobs: Any) -> Settings:
    check_choice("missing", missing, ("value", "any"))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not isinstance(jobs, numbers.Integral) or not (int(jobs) > 0 or jobs == -1):
        raise InputError(f"jobs must be a number of threads, or -1 for all cores; got {jobs!r}")
    return Settings(missing, whole("seed", seed), cores if jobs == -1 else int(jobs))
