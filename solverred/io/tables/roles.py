"""What each column of a file is for: a condition, the decision, the row labels, or nothing."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from solverred.common.options import listed
from solverred.common.quoting import option_text
from solverred.errors import InputError, some, unknown_name
from solverred.io.tables.contents import FileColumn, FileTable, clean
from solverred.io.tables.labels import why_label
from solverred.table.numerals import MISSING
from solverred.table.table import Table

Texts = str | Iterable[str]

_DECISION_WORD = r"(class(es|ification)?|targets?|labels?|decision|outcome|diagnosis|klasa|decyzja|类别|标签|决策)"
_DECISION_NAME = re.compile(rf"(?i){_DECISION_WORD}([\W_]?({_DECISION_WORD}|name|attribute|variable|属性))?\W*")
_LIKE_A_DECISION = re.compile(rf"(?i).*{_DECISION_WORD}.*|d|dec|y")
"""Enough to trust the last column, though too little to suspect another: d and y are also plain attributes."""


@dataclass(frozen=True, eq=False)
class Origin:
    """How a file was read: enough to write its cells back as they were typed, and to read more rows the same way."""

    columns: Mapping[str, FileColumn]
    """Every column of the file, in its order."""
    dtypes: Mapping[str, Any]
    """The type of each column that was kept, before any discretisation."""
    rows: pd.Index
    label: str | None = None
    encoding: str | None = None
    case: str | None = None
    decimal: str | None = None
    missing_values: frozenset[str] = MISSING


@dataclass
class FileRoles:
    decision: tuple[str, ...] = ()
    has_decision: bool = True
    label: str | None = None
    set_aside: dict[str, str] = field(default_factory=dict)
    identifiers: list[str] = field(default_factory=list)
    nominal: Collection[str] = ()
    numeric: Collection[str] = ()
    kept: Collection[str] = ()


def as_texts(given: Texts | None) -> list[str]:
    """A file's headings and cells are text, so an option's 1 means "1"."""
    return [str(each) for each in listed(given)]


def assign_roles(
    table: FileTable, decision: Texts | Literal[False] | None, label: str | Literal[False] | None, **lists: Texts
) -> FileRoles:
    """`lists` are the options nominal, numeric, ignore and keep."""
    names = dict.fromkeys(column.name for column in table.columns)

    def existing(keyword: str, wanted: Texts | None) -> list[str]:
        found = [name if name in names else clean(name) for name in as_texts(wanted)]
        for name in found:
            if name not in names:
                remark = "" if table.header else " (no header was found; --header says there is one)"
                raise InputError(f"{unknown_name(keyword, name, names)}{remark}")
        return list(dict.fromkeys(found))

    def declared(role: str) -> list[str]:
        return [column.name for column in table.columns if column.role == role and column.name not in aside]

    nominal, numeric, keep = (set(existing(keyword, lists[keyword])) for keyword in ("nominal", "numeric", "keep"))
    aside = dict.fromkeys(existing("ignore", lists["ignore"]), "ignored")
    chosen = existing("decision", None if decision is False else decision)
    roles = FileRoles((), decision is not False, None, aside, [], nominal, numeric, {*nominal, *numeric, *keep})
    roles.label = existing("id", [str(label)])[0] if label is not None and label is not False else None
    for name in chosen:
        if name in aside or name == roles.label:
            raise InputError(f"{name!r} cannot be both the decision and {'the id' if name == label else 'ignored'}")
    if both := nominal & numeric:
        raise InputError(f"{min(both)!r} cannot be both nominal and numeric")
    _check_names(table, names.keys() - aside)
    wanted = {*chosen, *roles.kept}
    aside |= {name: "not used by the file" for name in declared("unused") if name not in wanted}
    if label is None:
        roles.label = next((name for name in declared("label") if name not in wanted), None)
    if roles.label is not None:
        aside[roles.label] = "row labels"
    roles.decision = tuple(chosen or declared("decision")) if roles.has_decision else ()

    active = [column for column in table.columns if column.name not in aside]
    outcome = roles.decision or [column.name for column in active[-1:] if roles.has_decision]
    if label is False:
        roles.kept = wanted = set(names)
    for column in active:
        is_spared = column.name in wanted or column.name in outcome
        if not is_spared and (reason := why_label(column, first=column is table.columns[0], headed=table.header)):
            roles.identifiers.append(column.name)
            roles.label = roles.label or column.name
            aside[column.name] = f"row labels: {reason}" if roles.label == column.name else reason
    conditions = [column.name for column in active if column.name not in aside and column.name not in outcome]
    if not conditions and aside:
        remedy = f"bring one back with {option_text('keep', roles.identifiers[0])}" if roles.identifiers else "keep one"
        raise InputError(f"no condition is left after setting aside {some(list(aside))}; {remedy}")
    if not conditions:
        raise InputError(
            f"there is no condition column, only {some(list(names))}; "
            "if the values are not split, give separator= (--separator SEP)"
        )
    if outcome and not roles.decision:
        _check_no_rival(outcome[0], conditions)
    return roles


def _check_no_rival(last: str, conditions: Sequence[str]) -> None:
    rival = next(filter(_DECISION_NAME.fullmatch, conditions), None)
    if rival and not _LIKE_A_DECISION.fullmatch(last):
        raise InputError(
            f"the decision could be {rival!r}, by its name, or {last!r}, which comes last; "
            f"say which with {option_text('decision', rival)} or {option_text('decision', last)}"
        )


def _check_names(table: FileTable, used: Collection[str]) -> None:
    seen: dict[str, int] = {}
    for number, column in enumerate(table.columns, 1):
        if column.name in used and seen.setdefault(column.name, number) != number:
            raise InputError(
                f"duplicate heading: columns {seen[column.name]} and {number} are both named {column.name!r}; "
                "rename one, or if the first row is data, give header=False (--no-header)"
            )


def origin_of(like: Table) -> Origin:
    if not isinstance(like, Table):
        raise InputError(f"like must be a Table; got {type(like).__name__}")
    if like.origin is not None:
        return like.origin
    dtypes = {
        str(name): values.dtype if values.dtype.kind in "iuf" else values.astype("category").dtype
        for name, values in like.frame.items()
    }
    return Origin({name: FileColumn(name) for name in dtypes}, dtypes, like.frame.index)


def match_roles(table: FileTable, like: Table, earlier: Origin, guessed: bool) -> FileRoles:
    """Give the columns the names and roles that they have in the earlier file."""
    if table.header:
        by_folded = {name.casefold(): name for name in earlier.columns}
        for column in table.columns:
            if column.name not in earlier.columns and column.name.casefold() not in by_folded:
                raise unknown_name("the first table", column.name, earlier.columns)
            column.name = column.name if column.name in earlier.columns else by_folded[column.name.casefold()]
        _check_names(table, earlier.dtypes)
    else:
        labelled = [name for name in earlier.columns if name in earlier.dtypes or name == earlier.label]
        choices = (list(earlier.columns), labelled, list(earlier.dtypes))
        names = next((names for names in choices if len(names) == len(table.columns)), None)
        if names is None:
            raise InputError(f"the rows have {len(table.columns)} values; the first table has {len(earlier.columns)}")
        for column, name in zip(table.columns, names, strict=True):
            column.name = name
        # A header with other names would pass for a row in a table of words.
        kept = (column for column in table.columns if column.name in earlier.dtypes)
        if guessed and len(table) > 1 and all(_starts_with_new_word(each, earlier.dtypes[each.name]) for each in kept):
            raise InputError(
                f"{table.locate(0, 0)} has neither the first table's column names nor any of its values; "
                "use the same names, or if it is a row, give header=False (--no-header)"
            )
    present = {column.name for column in table.columns}
    if absent := [name for name in earlier.dtypes if name not in present]:
        raise InputError(f"the first table has columns that this one lacks: {some(absent)}")
    aside = [name for name in earlier.columns if name in present and name not in earlier.dtypes]
    return FileRoles(
        tuple(map(str, like.decision)),
        like.has_decision,
        earlier.label if earlier.label in present else None,
        {name: like.set_aside.get(name, "ignored") for name in aside},
        [name for name in earlier.columns if name in like.identifiers and name in present],
    )


def _starts_with_new_word(column: FileColumn, dtype: Any) -> bool:
    if not isinstance(dtype, pd.CategoricalDtype):
        return False
    return column.cells().spelt_out()[0] not in {*map(str, dtype.categories), *MISSING}
