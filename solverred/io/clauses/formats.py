"""The formats by name and ending, and the comment lines that say what a file's numbers stand for."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from solverred.io.output import PathLike, ending_of

FORMATS = {"cnf": "DIMACS CNF", "wcnf": "DIMACS WCNF", "shd": "SHD edge list", "pace": "PACE hitting set"}
ENDINGS = {".cnf": "cnf", ".wcnf": "wcnf", ".shd": "shd", ".hgr": "pace"}
LINEAR_FORMATS = {"opb": "OPB pseudo-Boolean", "lp": "CPLEX LP"}
"""These are written, and not read. Each name is also its ending."""
LINEAR_VERSION = 1
PROBLEMS = {"cnf": "cnf", "wcnf": "wcnf", "hs": "pace"}
"""The second word of a `p` line, and its format."""
_COMMENT = re.compile(r"c solverred (attribute|require|forbid|unit) (\S+) ?(.*)")


def format_by_ending(path: PathLike) -> str | None:
    return (ENDINGS | {f".{name}": name for name in LINEAR_FORMATS}).get(ending_of(path))


def legend_path(path: PathLike) -> Path:
    """An edge list can hold no comment, so its legend is a file beside it."""
    return Path(os.path.expanduser(os.fspath(path).removesuffix(".gz") + ".names"))


@dataclass
class Legend:
    names: dict[int, Hashable] = field(default_factory=dict)
    required: list[int] = field(default_factory=list)
    """Each has a clause of its own that comes from a constraint, not from the table."""
    forbidden: list[int] = field(default_factory=list)
    """Each was struck from the clauses, in a format without negation."""
    unit: Fraction = Fraction(1)
    """What a weight of 1 is worth."""

    def lines(self) -> Iterator[str]:
        return (f"c {comment}" for comment in self.comments())

    def comments(self) -> Iterator[str]:
        for variable, name in self.names.items():  # as ASCII JSON, no name can end the comment or upset a solver
            yield f"solverred attribute {variable} {json.dumps(name, default=str)}"
        yield from (f"solverred require {variable}" for variable in self.required)
        yield from (f"solverred forbid {variable}" for variable in self.forbidden)
        if self.unit != 1:
            yield f"solverred unit {self.unit}"

    def read(self, comment: str) -> None:
        """Take in a comment, if it is one of ours. Raises ValueError if it is damaged."""
        match = _COMMENT.fullmatch(comment)
        if match is None:
            return
        kind, number, name = match.groups()
        if kind == "unit":
            if not re.fullmatch(r"[1-9]\d{0,299}(/[1-9]\d{0,299})?", number):
                raise ValueError(comment)
            self.unit = Fraction(number)
        elif kind == "attribute":
            self.names[int(number)] = _hashable(json.loads(name))
        else:
            (self.required if kind == "require" else self.forbidden).append(int(number))


def _hashable(name: Any) -> Hashable:
    if isinstance(name, dict):
        raise ValueError(name)
    return tuple(map(_hashable, name)) if isinstance(name, list) else name
