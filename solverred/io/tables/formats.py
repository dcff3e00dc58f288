"""Which reader a file needs. The content decides, since .dat, .data and .tab each stand for several formats."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection

from solverred.errors import InputError, check_choice
from solverred.io.tables import FORMATS
from solverred.io.tables.arff import read_arff
from solverred.io.tables.delimited import read_delimited
from solverred.io.tables.excel import read_excel
from solverred.io.tables.grid import Grid
from solverred.io.tables.isf import read_isf
from solverred.io.tables.matlab import read_matlab
from solverred.io.tables.parquet import read_parquet
from solverred.io.tables.rses import read_rses
from solverred.io.tables.sources import WINDOWS_ENCODINGS, Text, as_text, binary_format

_BINARY_READERS = {"parquet": read_parquet, "matlab": read_matlab}
_DECLARED_READERS = {"arff": read_arff, "keel": read_arff, "rses": read_rses, "isf": read_isf}
_OPENINGS = {
    "arff": re.compile(r"@(relation|attribute)\s", re.IGNORECASE),
    "isf": re.compile(r"\*\*ATTRIBUTES", re.IGNORECASE),
    "rses": re.compile(r"(TABLE\s.*\n\s*)?ATTRIBUTES\s+\d+\s", re.IGNORECASE),
}


def read_grid(
    data: bytes,
    *,
    format: str | None,
    header: bool | None,
    encoding: str | None,
    separator: str | None,
    sheet: str | int | None,
    expected: Collection[str],
    earlier_encoding: str | None,
) -> tuple[Grid, str | None]:
    """The cells of a file, and its encoding if it is text."""
    if format is not None:
        check_choice("format (--format)", format, FORMATS)
    format = format or binary_format(data)
    if sheet is not None and format != "excel":
        raise InputError("sheet= (--sheet) is for workbooks, and this is not one")
    if format == "excel":
        return read_excel(data, header, sheet, expected), None
    if format in _BINARY_READERS:
        return _BINARY_READERS[format](data), None
    # A few more rows are too little to tell code pages apart, so the first file's one is the only candidate.
    candidates = (earlier_encoding,) if earlier_encoding in WINDOWS_ENCODINGS else WINDOWS_ENCODINGS
    text = as_text(data, encoding, candidates)
    format = format or _text_format(text)
    if format in _DECLARED_READERS:
        return _DECLARED_READERS[format](text), text.encoding
    return read_delimited(text, header, separator, expected), text.encoding


def _text_format(text: Text) -> str:
    lines = (line.strip() for line in text.lines())
    statements = (line[:200] for line in lines if line and not line.startswith(("%", "#", "$")))
    opening = "\n".join(itertools.islice(statements, 2)) + "\n"
    return next((name for name, pattern in _OPENINGS.items() if pattern.match(opening)), "text")
