"""What a table is taken to mean: which column is the decision, which are conditions, and which only name the rows."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from solverred.common.options import existing, one_or_several
from solverred.common.quoting import option_text
from solverred.errors import InputError, some
from solverred.table import decisions, identifiers, numerals
from solverred.table.cells import is_number
from solverred.table.columns import MISSING, Column, columns_of
from solverred.table.labels import RowLabels
from solverred.table.needs import Needs
from solverred.table.rows import Roles, Rows
from solverred.table.table import Table


def rows_of(
    table: Table,
    needs: Needs,
    decision: Any = None,
    ignore: Any = (),
    nominal: Any = (),
    keep: Any = (),
    require: Any = (),
) -> Rows:
    """The table's columns, encoded and with their roles. The keywords are those of `Reducer`."""
    _check_shape(table.frame)
    known = dict.fromkeys([*table.frame.columns.tolist(), *table.identifiers])
    ignored, nominal = existing("ignore", ignore, known), existing("nominal", nominal, known)
    named, groups = existing("decision", decision, known), existing("groups", list(needs.groups), known)
    required = [name for name in one_or_several(require, known) if isinstance(name, Hashable)]
    kept = {*existing("keep", keep, known), *nominal, *required, *needs.named, *table.kept}
    unused_decision: tuple[Hashable, ...] = ()
    if not needs.decision:
        kept, named, unused_decision = set(known), [], tuple(named)
    elif not named:
        if decision is not None or not table.has_decision:
            raise InputError("this criterion needs a decision; name its column, or use the indiscernibility criterion")
        others = {*ignored, *groups}
        named = list(table.decision) or [name for name in table.frame.columns if name not in others][-1:]
    _check_one_role_each(named, groups, ignored)

    table = table.restored({*kept, *named, *groups}.difference(ignored))
    unused = [name for name in ignored if name not in table.identifiers]
    columns = columns_of(table.frame.drop(columns=unused) if unused else table.frame)
    for column in columns if nominal else ():
        if column.name in nominal:
            column.numeric, column.declared, column.order = False, True, None
    roles = Roles(
        names=tuple(column.name for column in columns),
        decisions=tuple(named),
        groups=tuple(groups),
        kept=frozenset(kept),
        dropped={name: why if name in table.identifiers else None for name, why in table.set_aside.items()}
        | dict.fromkeys(ignored),
        unused_decision=unused_decision,
        preferences=dict(table.preferences),
        cuts=dict(table.cuts),
    )
    roles = replace(roles, identifiers=find_identifiers(columns, roles))
    if needs.decision:
        if decision is None and not table.decision:
            _check_default_decision([column for column in columns if column.name in named], kept)
        spared = {*groups, *roles.identifiers}
        columns = [column if column.name in spared else _with_numbers_read(column) for column in columns]
    rows = Rows(columns, roles, RowLabels(table.frame.index.copy()))
    _check_some_condition(rows)
    if needs.filled:
        rows.check_filled(rows.held, rows.labels.index)
    if needs.classes and not table.has_classes:
        _check_classes(rows)
    return rows


def _check_shape(frame: pd.DataFrame) -> None:
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()].unique().tolist()
        raise InputError(f"several columns are named {some(repeated)}; give each column a name of its own")
    if not len(frame):
        raise InputError("the table has no rows; give it at least one")


def _check_one_role_each(named: list[Hashable], groups: list[Hashable], ignored: list[Hashable]) -> None:
    for first, second, roles in (
        (named, ignored, "the decision and ignored"),
        (groups, ignored, "the groups and ignored"),
        (named, groups, "the decision and the groups"),
    ):
        if both := [name for name in first if name in second]:
            raise InputError(f"column {some(both)} is both {roles}; give it one role")


def _check_some_condition(rows: Rows) -> None:
    if rows.width:
        return
    if set_aside := list(rows.roles.set_aside):
        raise InputError(
            f"no condition is left after setting aside {some(set_aside)} as identifiers; "
            f"bring a column back with {option_text('keep', str(set_aside[0]))}"
        )
    raise InputError("the table has no condition columns; check the decision and what is ignored")


def _check_default_decision(columns: Iterable[Column], kept: Collection[Hashable]) -> None:
    for column in columns:
        if column.name not in kept and not column.numeric and _why_identifier(column):
            raise decisions.identifier_error(column.name, len(column.levels), len(column))


def _check_classes(rows: Rows) -> None:
    for column in rows.columns[rows.width : rows.width + len(rows.roles.decisions)]:
        if column.numeric and column.name not in rows.roles.cuts:
            values = column.distinct_numbers()
            if decisions.is_quantity(values, len(column)):
                raise decisions.quantity_error(column.name, len(values), len(column))


def find_identifiers(columns: Iterable[Column], roles: Roles) -> dict[Hashable, str]:
    """The conditions that only name the rows, each with the reason."""
    spared = roles.kept.union(roles.decisions, roles.groups, roles.cuts)
    return {
        column.name: reason for column in columns if column.name not in spared and (reason := _why_identifier(column))
    }


def _why_identifier(column: Column) -> str | None:
    if column.order is not None or len(column) < identifiers.LEAST_ROWS:
        return None
    if column.raw is not None:
        return identifiers.why_numbers_identify(
            column.name, column.raw[~column.missing()] if column.has_gaps else column.raw
        )
    if not _is_mostly_distinct(column):
        return None
    used, codes = np.unique(column.codes[column.codes != MISSING], return_inverse=True)
    levels = column.listed_levels()
    values = [levels[code - 1] for code in used.tolist()]
    if all(map(is_number, values)):
        return identifiers.why_numbers_identify(column.name, np.array(values, object)[codes])
    return identifiers.why_texts_identify(column.name, [str(value).strip() for value in values], codes)


def _is_mostly_distinct(column: Column) -> bool:
    """A quick test that rules out most columns. It overrates those with unused levels."""
    return 2 * len(column.levels) > int(np.count_nonzero(column.codes))


def _with_numbers_read(column: Column) -> Column:
    """Mostly distinct text that spells numbers is a measurement, as it is in a file. As text it would name the rows."""
    if column.numeric or column.declared or len(column) < identifiers.LEAST_ROWS or not _is_mostly_distinct(column):
        return column
    texts = [str(level).strip() for level in column.listed_levels()]
    numbers, words = numerals.numbers_and_words(texts)
    if identifiers.are_text(numbers, words):
        return column
    if (values := numerals.read_all(texts)) is None:
        odd = words[0] if words else next(text for text in numbers if not text.isdecimal())
        raise InputError(
            f"column {column.name!r} holds numbers and the text {odd!r}; "
            "correct that cell, or list the column in nominal to compare its values for equality"
        )
    read = Column.of(column.name, np.array([None, *values], object)[column.codes])
    read.spelt = True
    return read
