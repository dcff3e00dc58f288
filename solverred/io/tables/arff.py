"""Weka's ARFF, dense or sparse, and KEEL's .dat, which adds ranges, @inputs and @outputs to it.

The available libraries fail on string or date columns, or round long integers, so the format is parsed here.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial

from solverred.errors import InputError, unknown_name
from solverred.io.tables.declared import (
    QUOTED,
    Attribute,
    declared_grid,
    name_of,
    split_words,
    statements,
    unclosed_quote,
    unexpected,
    unquote,
)
from solverred.io.tables.grid import Grid
from solverred.io.tables.layout import Record
from solverred.io.tables.limits import check_size
from solverred.io.tables.sources import Text

_KEYWORD = re.compile(r"@(relation|attribute|inputs?|outputs?|data)\b\s*(.*)", re.IGNORECASE)
_ATTRIBUTE = re.compile(rf"({QUOTED}|[^\s{{]++)\s*+(.+)")
_DOMAIN = re.compile(r"\{(.*)\}\s*(?:%.*)?")
_VALUE = re.compile(rf"""\s*+(?:({QUOTED})\s*+|(?!['"])([^,]*?))(,|$|(?<![^\s'"])%.*)""")
_ENTRY = re.compile(rf"""\s*+(\d{{1,9}})\s++({QUOTED}|(?!['"])[^,}}]*+)\s*+([,}}])""")
_WEIGHT = re.compile(r",\s*+\{[\d.eE+\-\s]++\}$")


def read_arff(text: Text) -> Grid:
    attributes: list[Attribute] = []
    roles: dict[str, list[str]] = {}
    for number, line in statements(text, "%#"):
        statement = _KEYWORD.fullmatch(line)
        if statement is None:
            raise unexpected(number, line, "@relation, @attribute or @data")
        keyword = statement[1].lower().removesuffix("s")
        if keyword == "data":
            break
        if keyword == "attribute":
            attributes.append(_attribute(number, statement[2]))
            check_size(columns=len(attributes))
        elif keyword != "relation":
            roles[keyword] = _role(number, statement[2], attributes)
    else:
        raise InputError("the file has no @data line; put one above the rows")
    # A sparse row of a few bytes stands for a whole row of cells.
    check_size(sum(1 for _ in statements(text, "%", number)) if b"{" in text.data else 0, len(attributes))
    grid = declared_grid("KEEL" if roles else "ARFF", attributes, partial(_records, text, number, attributes))
    names = [attribute.name for attribute in attributes]
    inputs = set(roles.get("input") or names)
    others = [name for name in names if name not in inputs]
    grid.decision = tuple(roles.get("output") or others[-1:])
    grid.unused = tuple(name for name in others if name not in grid.decision)
    return grid


def _attribute(number: int, declaration: str) -> Attribute:
    parts = _ATTRIBUTE.fullmatch(declaration)
    if parts is None:
        raise unexpected(number, declaration, "an attribute's name and type")
    name, kind = name_of(parts[1]), parts[2].lower()
    if domain := _DOMAIN.fullmatch(parts[2]):
        values = _values(number, domain[1])
        return Attribute(name, "nominal", values if len(values) > 1 else split_words(number, domain[1], ""))
    if kind.startswith(("numeric", "real", "integer")):
        return Attribute(name, "numeric")
    if kind.startswith(("string", "date")):
        return Attribute(name, "nominal")
    raise unexpected(number, parts[2], f"numeric, string, date or {{values}} as the type of {name!r}")


def _role(number: int, line: str, attributes: Sequence[Attribute]) -> list[str]:
    known = dict.fromkeys(attribute.name for attribute in attributes)
    names = [name_of(name) for name in _values(number, line) if name.strip()]
    for name in names:
        if name not in known:
            raise unknown_name(f"line {number}", name, known, "attribute")
    return list(dict.fromkeys(names))


def _records(text: Text, after: int, attributes: Sequence[Attribute]) -> Iterator[Record]:
    # What a sparse row leaves out is zero, which for a nominal attribute means its first value.
    omitted = [each.domain[0] if each.domain else "0" if each.kind == "numeric" else "?" for each in attributes]
    for number, line in statements(text, "%", after):
        if line.endswith("}"):
            line = _WEIGHT.sub("", line)  # a row's weight has no bearing on reducts
        if line.startswith("{"):
            yield number, _sparse_row(number, line, omitted)
        elif "," in line:
            yield number, _values(number, line)
        else:
            yield number, split_words(number, line, "%")


def _values(number: int, line: str) -> list[str]:
    if "'" not in line and '"' not in line and "%" not in line:
        return line.split(",")
    values, position = [], 0
    while value := _VALUE.match(line, position):
        values.append(unquote(value[1]) if value[1] else value[2])
        if value[3] != ",":
            return values
        position = value.end()
    raise unclosed_quote(number)


def _sparse_row(number: int, line: str, omitted: Sequence[str]) -> list[str]:
    row = list(omitted)
    if line[1:].strip() == "}":
        return row
    position, given = 1, set()
    while entry := _ENTRY.match(line, position):
        index, position = int(entry[1]), entry.end()
        if index >= len(row) or index in given:
            raise InputError(f"line {number}: index {index} is repeated, or beyond the {len(row)} attributes; mend it")
        given.add(index)
        row[index] = unquote(entry[2])
        if entry[3] == "}":
            if line[position:].strip()[:1] in ("", "%"):
                return row
            break
    raise unexpected(number, line[position:], "a sparse row like {0 x, 3 y}")
