"""The .tab format of RSES and Rseslib: TABLE name, ATTRIBUTES n, n declarations, OBJECTS m, m rows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from solverred.errors import InputError
from solverred.io.tables.declared import Attribute, Statement, declared_grid, split_words, statements, unexpected
from solverred.io.tables.grid import Grid, Kind, clean
from solverred.io.tables.layout import Record
from solverred.io.tables.limits import check_size
from solverred.io.tables.sources import Text

_COMMENT_MARKS = "#$%"
_KINDS: dict[str, Kind] = {"symbolic": "nominal", "numeric": "numeric"}
_MISSING = ("MISSING", "NULL")


def read_rses(text: Text) -> Grid:
    lines = statements(text, _COMMENT_MARKS)
    opening = _next(lines, "ATTRIBUTES")
    if opening[1].upper().startswith("TABLE"):
        opening = _next(lines, "ATTRIBUTES")
    width = _count(opening, "ATTRIBUTES")
    check_size(columns=width)
    attributes = [_attribute(*_next(lines, f"{width} attributes")) for _ in range(width)]
    objects = _next(lines, "OBJECTS")
    declared = _count(objects, "OBJECTS")
    check_size(declared, width)
    grid = declared_grid("RSES", attributes, partial(_records, text, objects[0]))
    found = len(grid.columns[0].content)
    if found != declared:
        raise InputError(f"line {objects[0]} declares {declared:,} objects, but {found:,} follow; correct the count")
    grid.decision = (attributes[-1].name,)
    return grid


def _next(lines: Iterator[Statement], wanted: str) -> Statement:
    statement = next(lines, None)
    if statement is None:
        raise InputError(f"the file ends where RSES expects {wanted}")
    return statement


def _count(statement: Statement, keyword: str) -> int:
    parts = re.fullmatch(rf"{keyword}\s+(\d{{1,30}})\s*([{_COMMENT_MARKS}].*)?", statement[1], re.IGNORECASE)
    if parts is None:
        raise unexpected(*statement, f"{keyword} and a count")
    return int(parts[1])


def _attribute(number: int, line: str) -> Attribute:
    words = split_words(number, line, _COMMENT_MARKS)
    if len(words) < 2 or words[1].lower() not in _KINDS:
        raise unexpected(number, line, "an attribute's name, then symbolic or numeric")
    return Attribute(clean(words[0]), _KINDS[words[1].lower()])


def _records(text: Text, after: int) -> Iterator[Record]:
    for number, line in statements(text, _COMMENT_MARKS, after):
        yield number, ["?" if word in _MISSING else word for word in split_words(number, line, _COMMENT_MARKS)]
