"""jMAF's .isf format: **ATTRIBUTES, **PREFERENCES, **EXAMPLES, **END. A list of values is in rising order."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from solverred.errors import InputError, unknown_name
from solverred.io.tables.declared import Attribute, declared_grid, name_of, split_words, statements, unexpected
from solverred.io.tables.grid import Grid
from solverred.io.tables.layout import Record
from solverred.io.tables.limits import check_size
from solverred.io.tables.sources import Text

_COMMENT_MARKS = "#%"
_SECTION = re.compile(r"\*{1,2}\s*(ATTRIBUTES|PREFERENCES|EXAMPLES|END)", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"([+-]?)([^:]+):\s*(?:\((\w+)\)|\[(.*)\])[\s,]*(\w*)")
_DECISION = re.compile(r"decision\s*:(.+)", re.IGNORECASE)
_PREFERENCE = re.compile(r"([^:]+):\s*(gain|cost|none)", re.IGNORECASE)
_NUMERIC = ("continuous", "integer", "numbercoded")


def read_isf(text: Text) -> Grid:
    attributes: dict[str, Attribute] = {}
    unused, decision, section = [], [], ""

    def declared(number: int, name: str) -> Attribute:
        if name_of(name) not in attributes:
            raise unknown_name(f"line {number}", name_of(name), attributes, "attribute")
        return attributes[name_of(name)]

    for number, line in statements(text, _COMMENT_MARKS):
        if heading := _SECTION.fullmatch(line):
            section = heading[1].upper()
            if section == "EXAMPLES":
                break
        elif section == "ATTRIBUTES" and (parts := _ATTRIBUTE.fullmatch(line)):
            attribute = _attribute(number, parts)
            if attributes.setdefault(attribute.name, attribute) is not attribute:
                raise InputError(f"line {number} declares {attribute.name!r} again; rename it")
            check_size(columns=len(attributes))
            unused += [attribute.name] * (parts[1] == "-" or parts[5].lower() == "description")
            decision += [attribute.name] * (parts[5].lower() == "decision")
        elif section == "ATTRIBUTES" and (parts := _DECISION.fullmatch(line)):
            decision.append(declared(number, parts[1]).name)
        elif section == "PREFERENCES" and (parts := _PREFERENCE.fullmatch(line)):
            declared(number, parts[1]).preference = parts[2].lower()
        else:
            wanted = {"ATTRIBUTES": "+ name: domain, or decision: name", "PREFERENCES": "name: gain, cost or none"}
            raise unexpected(number, line, wanted.get(section, "**ATTRIBUTES"))
    else:
        raise InputError("the file has no **EXAMPLES line; put one above the rows")
    grid = declared_grid("jMAF", list(attributes.values()), partial(_records, text, number))
    grid.decision = tuple(dict.fromkeys(decision))
    grid.unused = tuple(name for name in unused if name not in decision)
    return grid


def _attribute(number: int, parts: re.Match[str]) -> Attribute:
    name = name_of(parts[2])
    if parts[4] is not None:
        return Attribute(name, "nominal", split_words(number, parts[4], ""), ordered=True)
    if parts[3].lower() not in (*_NUMERIC, "nominal"):
        raise unexpected(number, parts[3], f"(continuous), (integer), (nominal) or [values] as the domain of {name!r}")
    return Attribute(name, "numeric" if parts[3].lower() in _NUMERIC else "nominal")


def _records(text: Text, after: int) -> Iterator[Record]:
    for number, line in statements(text, _COMMENT_MARKS, after):
        if line.startswith("*") and _SECTION.fullmatch(line):
            return
        yield number, split_words(number, line, "")
