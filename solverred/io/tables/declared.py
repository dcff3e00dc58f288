"""What ARFF, RSES and jMAF files have in common: a list of declared attributes, then rows of quoted or bare values."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from solverred.errors import InputError
from solverred.io.tables.grid import Column, Grid, Kind, clean, encode_rows
from solverred.io.tables.layout import Record, line_of, regular_rows
from solverred.io.tables.sources import Text

Statement = tuple[int, str]
"""A line that is neither blank nor a comment, with its number."""

QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_WORD = re.compile(rf"""[\s,]*+(?:({QUOTED})|([^\s,'"][^\s,]*+))""")


@dataclass
class Attribute:
    name: str
    kind: Kind
    domain: Sequence[str] | None = None
    ordered: bool = False
    preference: str | None = None


def statements(text: Text, comment_marks: str, after: int = 0) -> Iterator[Statement]:
    for number, line in itertools.islice(enumerate(text.lines(), 1), after, None):
        if (line := line.strip()) and line[0] not in comment_marks:
            yield number, line


def unquote(token: str) -> str:
    if token[:1] not in ("'", '"') or len(token) < 2 or token[-1] != token[0]:
        return token
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), token[1:-1])


def name_of(token: str) -> str:
    return clean(unquote(token.strip()))


def split_words(number: int, line: str, comment_marks: str) -> list[str]:
    """Split at spaces, tabs and commas, but not inside quotes. A word that starts with a comment mark ends the line."""
    if not any(mark in line for mark in comment_marks + "'\""):
        return line.replace(",", " ").split()
    words: list[str] = []
    position = 0
    while word := _WORD.match(line, position):
        if word[2] and word[2][0] in comment_marks:
            return words
        words.append(word[2] or unquote(word[1]))
        position = word.end()
    if line[position:].replace(",", "").strip():
        raise unclosed_quote(number)
    return words


def unclosed_quote(number: int) -> InputError:
    return InputError(f"line {number} has a quote that is not closed, or text right after one; mend it")


def unexpected(number: int, line: str, wanted: str) -> InputError:
    return InputError(f"line {number}: expected {wanted}, found {line[:60]!r}")


def declared_grid(format: str, attributes: Sequence[Attribute], records: Callable[[], Iterable[Record]]) -> Grid:
    """`records` gives the rows afresh, so that an error can be placed without keeping line numbers."""
    if not attributes or not all(attribute.name for attribute in attributes):
        raise InputError(f"this {format} file declares no attributes, or one without a name")
    remedy = "give it one value per declared attribute, with ? for a missing one"
    contents = encode_rows(regular_rows(records(), len(attributes), remedy), len(attributes))
    columns = [
        Column(attribute.name, cells, attribute.kind, attribute.domain, attribute.ordered, attribute.preference)
        for attribute, cells in zip(attributes, contents, strict=True)
    ]
    return Grid(format, columns, partial(line_of, records))
