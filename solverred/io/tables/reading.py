"""`read_table`: from a file to a Table, in four steps.

A reader for the format gives the cells. A second file of the same table is matched to the first. Columns get their
roles (label, ignored, decision). What is left is typed.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from solverred.common.quoting import option_text
from solverred.errors import InputError, check_choice, some
from solverred.io.tables import FORMATS
from solverred.io.tables.contents import CodedCells, FileColumn, FileTable, Hints, clean
from solverred.io.tables.formats import read_file
from solverred.io.tables.labels import identifier_values, is_running, row_labels, why_label
from solverred.io.tables.roles import FileRoles, Origin, Texts, as_texts, assign_roles, match_roles, origin_of
from solverred.io.tables.sources import Source, load, path_of
from solverred.io.tables.values import Typist
from solverred.table.decisions import identifier_error
from solverred.table.table import Table

_ENOUGH_ROWS = 8  # among fewer, one row may match the header by chance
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
    numeric         Columns to read as numbers, despite leading zeros, a nominal type, or a cell like -9999.
    ignore          Columns to drop unread.
    keep            Columns never to set aside as row labels.
    header          Whether the first row names the columns. Without one they are a1, a2, …
    encoding        The text encoding.
    sheet           The name of a worksheet, or its number from 1.
    case            "fold" or "keep": whether values that differ only in letter case are one value or two.
    separator       One character, or "comma", "semicolon", "tab", "bar" or "space".
    decimal         "point" or "comma".
    missing_values  Further spellings of a missing value.
    format          "text", "excel", "parquet", "matlab", "arff", "keel", "rses", "rseslib", "isf", "lers" or
                    "libsvm". Orange's and ROSETTA's files are "text".
    like            A table to which these rows will be added. It supplies the names, types and roles of the columns.
    """
    for keyword, value, choices in (
        ("case", case, ("fold", "keep")),
        ("decimal", decimal, _DECIMAL_MARKS),
        ("format", format, FORMATS),
    ):
        if value is not None:
            check_choice(f"{keyword} (--{keyword})", value, choices)
    if header is not None and not isinstance(header, bool):
        raise InputError(f"header must be True, False or None; got {header!r}")
    path, earlier = path_of(source), Origin({}, {}, pd.RangeIndex(0)) if like is None else origin_of(like)
    missing = earlier.missing_values.union(map(clean, as_texts(missing_values)))
    try:
        data, decoded_as = load(source)
        hints = Hints(header, separator, sheet, earlier.columns)
        file, encoding = read_file(data, format, decoded_as or encoding, earlier.encoding, hints)
        if not len(file):
            raise InputError("the table has no rows" + "; if its only line is a row, give --no-header" * file.header)
        if like is None:
            roles = assign_roles(file, decision, id, nominal=nominal, numeric=numeric, ignore=ignore, keep=keep)
            _refuse_rows_that_are_no_objects(file, roles)
        else:
            roles = match_roles(file, like, earlier, guessed=header is None)
        typist = Typist(file, case or earlier.case, _DECIMAL_MARKS.get(decimal or ""), missing)
        return replace(_build(file, roles, typist, encoding, earlier), path=path.absolute() if path else None)
    except InputError as error:
        cause = str(error)
    except OSError as error:
        cause = f"cannot be read ({error.strerror or error})"
    except UnicodeError as error:
        cause = f"the open file could not decode it ({error}); open it in binary mode"
    except MemoryError:
        cause = "the table does not fit in memory; use a part of it"
    raise InputError(f"{path}: {cause}" if path else cause)


def _build(file: FileTable, roles: FileRoles, typist: Typist, encoding: str | None, earlier: Origin) -> Table:
    """`earlier` has no columns, unless these are more rows of a table."""
    columns = {column.name: column for column in file.columns}
    for name in roles.numeric:
        columns[name] = replace(columns[name], kind="numeric", domain=None)
    kept = list(earlier.dtypes) or [name for name in columns if name not in roles.set_aside]
    typist.survey(columns[name] for name in kept)
    if earlier.decimal and not typist.marks_seen:
        typist.marks_seen.add(earlier.decimal)
    if earlier.dtypes:
        values = {name: typist.values_like(columns[name], dtype) for name, dtype in earlier.dtypes.items()}
    else:
        values = {name: typist.values(columns[name], name in roles.nominal, name in roles.numeric) for name in kept}
    index = pd.RangeIndex(len(file))
    if roles.label is not None:
        index = row_labels(columns[roles.label], as_text=earlier.rows.dtype.kind != "i")
    frame = pd.DataFrame(values, index=index, copy=len(kept) > len(index))
    if roles.has_decision and not roles.decision and not earlier.dtypes:
        _check_default_decision(frame[kept[-1]], columns[kept[-1]], kept[-1] in roles.kept)
    decimal = typist.decimal or (next(iter(typist.marks_seen)) if len(typist.marks_seen) == 1 else None)
    notes = [file.format, *file.notes, *["decimal commas"] * ("," in {decimal, *typist.marks_seen})]
    notes += [f"codes with leading zeros in {some(typist.codes, 3)}"] if typist.codes else []
    dtypes = {name: column.dtype for name, column in values.items()}
    return Table(
        frame,
        roles.decision,
        {name: preference for name in kept if (preference := columns[name].preference)},
        has_decision=roles.has_decision,
        set_aside=roles.set_aside,
        notes=tuple(notes),
        identifiers={name: pd.Series(identifier_values(columns[name]), index, name=name) for name in roles.identifiers},
        kept=frozenset(roles.kept),
        file_order=tuple(columns),
        origin=Origin(columns, dtypes, index, roles.label, encoding, typist.case, decimal, typist.missing),
    )


def _refuse_rows_that_are_no_objects(file: FileTable, roles: FileRoles) -> None:
    """A header that comes again where files were joined, and a row of totals at the end."""
    untyped = [column for column in file.columns if column.kind is None]
    worded = [(column.name, column.content) for column in untyped if isinstance(column.content, CodedCells)]
    if not worded:
        return
    if len(file) >= _ENOUGH_ROWS and len(worded) == len(untyped) and all(name in cells.texts for name, cells in worded):
        repeats = [cells.codes == cells.texts.index(name) for name, cells in worded]
        if file.header and all(np.array_equal(repeats[0], other) for other in repeats):
            raise InputError(f"{file.locate(int(repeats[0].argmax()), 0)} repeats the header; delete it")
    name, cells = worded[0]
    if (
        name not in roles.nominal
        and _TOTAL.fullmatch(cells.texts[last := cells.codes[-1]])
        and cells.counts()[last] == 1
    ):
        raise InputError(
            f"{file.locate(len(file) - 1, 0)} looks like a row of totals; "
            f"delete it, or keep it with {option_text('nominal', name)}"
        )


def _check_default_decision(values: pd.Series, column: FileColumn, kept: bool) -> None:
    """Refuse a last column that is empty or an ID."""
    rows, distinct = len(values), values.nunique()
    if distinct == 0:
        raise InputError(
            f"the last column, {column.name!r}, has no values; "
            f"name the decision, or leave this column out with {option_text('ignore', column.name)}"
        )
    counts_rows = distinct == rows and values.dtype.kind != "f" and is_running(values.to_numpy())
    if not kept and (counts_rows or why_label(column, first=False, headed=True)):
        raise identifier_error(column.name, distinct, rows)
