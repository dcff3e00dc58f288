"""The small files that go with a table: costs, and claimed reducts."""

from __future__ import annotations

import json
import re
from argparse import ArgumentTypeError
from collections.abc import Collection
from decimal import Decimal

import solverred as sr
from solverred.cli import values
from solverred.errors import InputError
from solverred.io.tables.sources import as_text, load

_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")


def read_costs(path: str, decimal: str | None) -> dict[str, Decimal]:
    """A table of attributes and costs, with or without a header."""
    try:
        table = sr.read_table(
            path, header=False, decision=False, id=False, nominal=["a1", "a2"], case="keep", decimal=decimal
        )
    except InputError as error:
        lacks_column = "nominal: there is no column" in str(error)
        raise InputError(f"--costs: {_two_columns(path) if lacks_column else error}") from None
    if table.frame.shape[1] != 2:
        raise InputError(f"--costs: {_two_columns(path)}")
    assert table.origin is not None
    typed = (table.origin.columns[name].cells().spelt_out() for name in table.frame.columns)
    rows = list(zip(*typed, strict=True))
    first, second = (sum(bool(_NUMBER.fullmatch(row[side])) for row in rows) for side in (0, 1))
    costs: dict[str, Decimal] = {}
    for name, text in (row[::-1] if first > 2 * second else row for row in rows):
        # A title or a header. If it is an attribute after all, the reducer will say that its cost is missing.
        if not (costs or _NUMBER.fullmatch(text)):
            continue
        if decimal not in ("comma", ",") and re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise InputError(
                f"--costs: the cost of {name!r}, {text}, is ambiguous; drop the comma, or give --decimal comma"
            )
        if not name or name in costs:
            raise InputError(f"--costs: {path} has {f'{name!r} twice' if name else 'a cost without a name'}; mend it")
        try:
            costs[name] = values.cost(text.replace(",", "."))
        except ValueError:
            raise InputError(f"--costs: the cost of {name!r} must be a number, zero or more; got {text!r}") from None
    if not costs:
        raise InputError(f"--costs: no cost in {path} is a number; write them bare, such as 12.5")
    return costs


def _two_columns(path: str) -> str:
    return f"{path} must have two columns, an attribute and its cost; give one attribute per row"


def read_claims(path: str, known: Collection[str]) -> dict[int, list[str]]:
    """The set on each line that has one, by line number."""
    try:
        lines = [line.strip() for line in as_text(*load(path)).lines()]
    except (InputError, OSError) as error:
        raise InputError(f"--claims: {path}: {getattr(error, 'strerror', None) or error}") from None
    claims = {}
    for number, line in enumerate(lines, 1):
        try:
            members = _members(line, known)
        except ArgumentTypeError as error:
            raise InputError(f"--claims: {path}, line {number}: {error}") from None
        if line and (not line.startswith("#") or members[0] in known):
            claims[number] = members
    if lines == [""]:  # how `reducts` prints the empty reduct
        return {1: []}
    if not claims:
        raise InputError(f"--claims: {path} holds no claim; give one set of attributes per line")
    return claims


def _members(line: str, known: Collection[str]) -> list[str]:
    """Names as `reducts` prints them, or as other tools do: in brackets, or between spaces, tabs or semicolons."""
    try:
        if line.startswith("["):
            return [str(member) for member in json.loads(line)]
    except (ValueError, RecursionError):
        pass
    fields = values.names(line)
    if all(field in known for field in fields):
        return fields
    if line[0] + line[-1] in ("{}", "[]", "()"):
        fields = values.names(line[1:-1])
    for mark in ("\t", ";", None):
        if len(fields) == 1 and fields[0] not in known:
            fields = [field.strip() for field in fields[0].split(mark) if field.strip()]
    return [field if field in known else field.strip("'") for field in fields]
