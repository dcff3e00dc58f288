"""What each column of a file is for: a condition, the decision, the row labels, or nothing."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from solverred.common.options import listed
from solverred.errors import InputError, some, unknown_name
from solverred.io.tables.grid import Cells, Column, Grid, cells_of, clean
from solverred.io.tables.labels import why_label
from solverred.io.tables.layout import is_void
from solverred.table.numerals import MISSING
from solverred.table.table import Table

Texts = str | Iterable[str]


@dataclass(frozen=True, eq=False)
class Origin:
    """How a file was read: enough to write its cells back as they were typed, and to read more rows the same way."""

    columns: Mapping[str, Column]
    """Every column of the file, in its order."""
    dtypes: Mapping[str, object]
    """The type of each column that was kept, before any discretisation."""
    label: str | None
    rows: pd.Index
    encoding: str | None
    case: str | None
    decimal: str | None
    missing_values: frozenset[str]


@dataclass
class Roles:
    decision: tuple[str, ...] = ()
    has_decision: bool = True
    label: str | None = None
    set_aside: dict[str, str] = field(default_factory=dict)
    nominal: Collection[str] = ()
    numeric: Collection[str] = ()
    identifiers: list[str] = field(default_factory=list)
    kept: Collection[str] = ()


def as_texts(given: Texts | None) -> list[str]:
    """A file's headings and cells are text, so an option's 1 means "1"."""
    return [str(each) for each in listed(given)]


def assign_roles(
    grid: Grid,
    decision: Texts | Literal[False] | None,
    label: str | Literal[False] | None,
    *,
    nominal: Texts,
    numeric: Texts,
    ignore: Texts,
    keep: Texts,
) -> Roles:
    columns = [column for column in grid.columns if not (grid.header and is_void(column))]
    names = dict.fromkeys(column.name for column in columns)

    def existing(option: str, wanted: Texts | None) -> list[str]:
        found = [name if name in names else clean(name) for name in as_texts(wanted)]
        for name in found:
            if name not in names:
                error = unknown_name(option, name, names)
                raise error if grid.header else InputError(f"{error} (no header was found; --header says there is one)")
        return list(dict.fromkeys(found))

    roles = Roles(has_decision=decision is not False, nominal=set(existing("nominal", nominal)))
    roles.set_aside = dict.fromkeys(existing("ignore", ignore), "ignored")
    chosen = existing("decision", None if decision is False else decision)
    roles.label = existing("id", [str(label)])[0] if label is not None and label is not False else None
    for name in chosen:
        if name in roles.set_aside or name == roles.label:
            raise InputError(f"{name!r} cannot be both the decision and {'the id' if name == label else 'ignored'}")
    _check_names([column for column in columns if column.name not in roles.set_aside], grid)
    roles.numeric = set(existing("numeric", numeric))
    if both := [name for name in roles.numeric if name in roles.nominal]:
        raise InputError(f"{both[0]!r} cannot be both nominal and numeric")
    wanted = {*chosen, *roles.nominal, *roles.numeric, *existing("keep", keep)}
    roles.set_aside |= {name: "not used by the file" for name in grid.unused if name not in wanted}
    if label is None and grid.label not in (*wanted, *roles.set_aside):
        roles.label = grid.label
    if roles.label is not None:
        roles.set_aside[roles.label] = "row labels"
    if roles.has_decision:
        roles.decision = tuple(chosen or [name for name in grid.decision if name not in roles.set_aside])

    active = [column for column in columns if column.name not in roles.set_aside]
    outcome = roles.decision or [column.name for column in active[-1:] if roles.has_decision]
    roles.kept = {*roles.nominal, *roles.numeric, *existing("keep", keep)} if label is not False else set(names)
    for column in active if label is not False else ():
        if column.name not in wanted and column.name not in outcome:
            reason = why_label(column, first=column is columns[0], headed=grid.header)
            if reason is not None:
                roles.identifiers.append(column.name)
                roles.label = roles.label or column.name
                roles.set_aside[column.name] = f"row labels: {reason}" if roles.label == column.name else reason
    grid.columns[:] = [column if column.name in names else replace(column, name="") for column in grid.columns]
    if all(column.name in roles.set_aside or column.name in outcome for column in active):
        if roles.set_aside:
            raise InputError(
                f"no condition is left after setting aside {some(list(roles.set_aside))}; "
                "bring a column back with nominal= or keep= (--nominal COL)"
            )
        raise InputError(
            f"there is no condition column, only {some(list(names))}; "
            "if the values are not split, give separator= (--separator)"
        )
    return roles


def _check_names(columns: Sequence[Column], grid: Grid) -> None:
    seen: dict[str, Column] = {}
    for column in columns:
        if seen.setdefault(column.name, column) is not column:
            places = [index + 1 for index, other in enumerate(grid.columns) if other.name == column.name]
            raise InputError(
                f"duplicate heading: columns {places[0]} and {places[1]} are both named {column.name!r}; rename one, "
                "or if the first row is data, give header=False (--no-header)"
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
    columns = {name: Column(name, cells_of(np.empty(0))) for name in dtypes}
    return Origin(columns, dtypes, None, like.frame.index, None, None, None, MISSING)


def match_roles(grid: Grid, like: Table, earlier: Origin, guessed: bool) -> Roles:
    """Give the columns the names and roles that they have in the earlier file."""
    if grid.header:
        by_folded = {name.casefold(): name for name in earlier.columns}
        for column in grid.columns:
            if column.name not in earlier.columns:
                column.name = "" if is_void(column) else by_folded.get(column.name.casefold(), column.name)
        _check_names([column for column in grid.columns if column.name in earlier.dtypes], grid)
    else:
        labelled = [name for name in earlier.columns if name in earlier.dtypes or name == earlier.label]
        choices = (list(earlier.columns), labelled, list(earlier.dtypes))
        names = next((names for names in choices if len(names) == len(grid.columns)), None)
        if names is None:
            raise InputError(f"the rows have {len(grid.columns)} values; the first table has {len(earlier.columns)}")
        for column, name in zip(grid.columns, names, strict=True):
            column.name = name
        if guessed:
            _check_first_row_is_data(grid, earlier)
    present = {column.name for column in grid.columns}
    if unknown := sorted(present.difference(earlier.columns, [""])):
        raise unknown_name("the first table", unknown[0], earlier.columns)
    if absent := [name for name in earlier.dtypes if name not in present]:
        raise InputError(f"the first table has columns that this one lacks: {some(absent)}")
    return Roles(
        tuple(map(str, like.decision)),
        like.has_decision,
        earlier.label if earlier.label in present else None,
        {name: like.set_aside.get(name, "ignored") for name in earlier.columns if name in present - {*earlier.dtypes}},
        identifiers=[name for name in earlier.columns if name in like.identifiers and name in present],
    )


def _check_first_row_is_data(grid: Grid, earlier: Origin) -> None:
    """A header with other names would pass for a row in a table of words."""
    is_new = [
        clean(column.content.texts[column.content.codes[0]]) not in {*map(str, dtype.categories), *MISSING}
        for column in grid.columns
        if isinstance(dtype := earlier.dtypes.get(column.name), pd.CategoricalDtype)
        and isinstance(column.content, Cells)
    ]
    if len(is_new) == len(earlier.dtypes) and all(is_new) and len(grid.columns[0].content) > 1:
        raise InputError(
            f"{grid.locate(0, 0)} has neither the first table's column names nor any of its values; "
            "use the same names, or if it is a row, give header=False (--no-header)"
        )
