"""`read_table`: from a file to a Table, in four steps.

A reader for the format gives the cells. A second file of the same table is matched to the first. Columns get their
roles (label, ignored, decision). What is left is typed.
"""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from solverred.errors import InputError, check_choice, some
from solverred.io.tables.formats import read_grid
from solverred.io.tables.grid import Cells, Column, Grid, clean
from solverred.io.tables.labels import identifier_values, is_running, row_labels, why_label
from solverred.io.tables.roles import Origin, Roles, Texts, as_texts, assign_roles, match_roles, origin_of
from solverred.io.tables.sources import Source, load, path_of
from solverred.io.tables.values import Typist, Values
from solverred.table.decisions import identifier_error
from solverred.table.numerals import MISSING
from solverred.table.table import Table

_DECIMAL_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
_TOTAL = re.compile(r"(grand )?totals?:?|sum|合计|总计", re.IGNORECASE)


def read_table(
    source: Source,
    *,
    decision: Texts | Literal[False] | None = None,
    id: str | Literal[False] | None = None,
    nominal: Texts = (),
    numeric: Texts = (),
    ignore: Texts = (),
    keep: Texts = (),
    header: bool | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    case: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    missing_values: Texts = (),
    format: str | None = None,
    like: Table | None = None,
) -> Table:
    """Read a decision table from a path, an open file, or "-" for standard input.

    Ordinary files need no options, and `Table.summary` says how one was read. What is ambiguous or broken raises an
    `InputError` that names the place and the option that settles it.

    decision        One or several columns, or False for none. Default: what the file declares, else the last column.
    id              The column that labels the rows, or False to set none aside.
    nominal         Columns to read as categories, whatever they look like.
    numeric         Columns to read as numbers, although they look like codes (01, 02) or are declared nominal.
    ignore          Columns to drop unread.
    keep            Columns never to set aside as row labels.
    header          Whether the first row names the columns. Without one they are a1, a2, …
    encoding        The text encoding.
    sheet           The name of a worksheet, or its number from 1.
    case            "fold" or "keep": whether values that differ only in letter case are one value or two.
    separator       One character, or "comma", "semicolon", "tab", "bar" or "space".
    decimal         "point" or "comma".
    missing_values  Further spellings of a missing value.
    format          "text", "excel", "parquet", "matlab", "arff", "keel", "rses" or "isf".
    like            A table to which these rows will be added. It supplies the names, types and roles of the columns.
    """
    path = path_of(source)
    missing = MISSING.union(map(clean, as_texts(missing_values)))
    if case is not None:
        check_choice("case (--case)", case, ("fold", "keep"))
    if decimal is not None:
        check_choice("decimal (--decimal)", decimal, _DECIMAL_MARKS)
    if header is not None and not isinstance(header, bool):
        raise InputError(f"header must be True, False or None; got {header!r}")
    earlier = origin_of(like) if like is not None else None
    typist = Typist(case, _DECIMAL_MARKS.get(decimal or ""), missing)
    if earlier is not None:
        typist = Typist(case or earlier.case, typist.decimal, missing | earlier.missing_values)
    try:
        data, decoded_as = load(source)
        grid, encoding = read_grid(
            data,
            format=format,
            header=header,
            encoding=decoded_as or encoding,
            separator=separator,
            sheet=sheet,
            expected=earlier.columns if earlier else (),
            earlier_encoding=earlier.encoding if earlier else None,
        )
        if not grid.columns or not len(grid.columns[0].content):
            raise InputError("the table has no rows" + "; if its only line is a row, give --no-header" * grid.header)
        if like is not None and earlier is not None:
            roles = match_roles(grid, like, earlier, guessed=header is None)
        else:
            roles = assign_roles(grid, decision, id, nominal=nominal, numeric=numeric, ignore=ignore, keep=keep)
        return _build(grid, roles, typist, path, encoding, like, earlier)
    except InputError as error:
        cause = str(error)
    except OSError as error:
        cause = f"cannot be read ({error.strerror or error})"
    except UnicodeError as error:
        cause = f"the open file could not decode it ({error}); open it in binary mode"
    except MemoryError:
        cause = "the table does not fit in memory; use a part of it"
    raise InputError(f"{path}: {cause}" if path else cause)


def _build(
    grid: Grid,
    roles: Roles,
    typist: Typist,
    path: Path | None,
    encoding: str | None,
    like: Table | None,
    earlier: Origin | None,
) -> Table:
    columns = {column.name: column for column in grid.columns if column.name}
    position = {column.name: index for index, column in enumerate(grid.columns)}
    kept = list(earlier.dtypes) if earlier else [name for name in columns if name not in roles.set_aside]
    if earlier is None:
        _refuse_rows_that_are_no_objects(grid, roles)
    for name in roles.numeric:
        columns[name] = replace(columns[name], kind="numeric", domain=None)
    typist.survey([columns[name] for name in kept])
    if earlier and earlier.decimal and not typist.marks_seen:
        typist.marks_seen.add(earlier.decimal)
    values: dict[str, Values] = {}
    for name in kept:
        locate = partial(_locate, grid, position[name])
        if earlier is None:
            values[name] = typist.values(columns[name], locate, nominal=name in roles.nominal)
        else:
            values[name] = typist.values_like(columns[name], locate, earlier.dtypes[name])
    if roles.label is None:
        index = pd.RangeIndex(len(grid.columns[0].content))
    else:
        index = row_labels(columns[roles.label], as_text=earlier is not None and earlier.rows.dtype.kind != "i")
    frame = pd.DataFrame(values, index=index, copy=len(kept) > len(index))
    decimal = typist.decimal or (next(iter(typist.marks_seen)) if len(typist.marks_seen) == 1 else None)
    notes = [grid.format, *grid.notes]
    notes += [encoding] if encoding and encoding not in ("ascii", "utf-8", "utf-8-sig") else []
    notes += ["no header"] * (not grid.header) + ["decimal commas"] * ("," in {decimal, *typist.marks_seen})
    notes += [f"codes with leading zeros in {some(typist.codes, 3)}"] if typist.codes else []
    dtypes = {name: column.dtype for name, column in values.items()}
    if roles.has_decision and not roles.decision and like is None:
        _check_default_decision(frame[kept[-1]], columns[kept[-1]], kept[-1] in roles.kept)
    return Table(
        frame,
        roles.decision,
        {name: preference for name in kept if (preference := columns[name].preference)},
        has_decision=roles.has_decision,
        set_aside=roles.set_aside,
        notes=tuple(notes),
        path=path.absolute() if path else None,
        identifiers={name: pd.Series(identifier_values(columns[name]), index, name=name) for name in roles.identifiers},
        kept=frozenset(roles.kept),
        file_order=tuple(columns),
        origin=Origin(columns, dtypes, roles.label, index, encoding, typist.case, decimal, frozenset(typist.missing)),
    )


def _locate(grid: Grid, column: int, row: int) -> str:
    return grid.locate(row, column)


def _refuse_rows_that_are_no_objects(grid: Grid, roles: Roles) -> None:
    """A header that comes again where files were joined, and a row of totals at the end."""
    named = [column for column in grid.columns if column.name and column.kind is None]
    worded = [(column.name, column.content) for column in named if isinstance(column.content, Cells)]
    if not worded:
        return
    if grid.header and len(worded) == len(named) and all(name in cells.texts for name, cells in worded):
        codes = [cells.codes == cells.texts.index(name) for name, cells in worded]
        if codes[0].any() and all(np.array_equal(codes[0], other) for other in codes) and len(codes[0]) >= 8:
            raise InputError(f"{grid.locate(int(codes[0].argmax()), 0)} repeats the header; delete it")
    name, cells = worded[0]
    last = cells.codes[-1]
    if name not in roles.nominal and _TOTAL.fullmatch(clean(cells.texts[last])) and cells.counts()[last] == 1:
        raise InputError(
            f"{grid.locate(len(cells) - 1, 0)} looks like a row of totals; "
            f"delete it, or keep it with nominal= (--nominal {name})"
        )


def _check_default_decision(values: pd.Series, column: Column, kept: bool) -> None:
    """Refuse a last column that is empty or an ID."""
    rows, distinct = len(values), values.nunique()
    if distinct == 0:
        raise InputError(
            f"the last column, {column.name!r}, has no values; "
            "name the decision with decision= (--decision COL), even if it is this one"
        )
    counts_rows = distinct == rows and values.dtype.kind != "f" and is_running(values.to_numpy())
    if not kept and (counts_rows or why_label(column, first=False, headed=True)):
        raise identifier_error(column.name, distinct, rows)
