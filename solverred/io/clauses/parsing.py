"""From the lines of a clause file to its numbers.

PySAT's readers are not used: they take a line for a clause, and check neither the closing 0 nor the declared counts,
so a file that was cut short would pass.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction

from solverred.errors import InputError
from solverred.io.clauses.formats import FORMATS, PROBLEMS, Legend

_WEIGHT = re.compile(r"\d{1,300}(\.\d{1,300})?")
_MARKS = str.maketrans(",;:", "   ")


@dataclass
class Formula:
    format: str
    legend: Legend
    hard: list[list[int]] = field(default_factory=list)
    soft: list[tuple[Fraction, list[int]]] = field(default_factory=list)
    variables: int | None = None
    """How many the `p` line declares."""


def parse(lines: Iterable[str], format: str, legend: Legend) -> Formula:
    parser = _Parser(Formula(format, legend))
    for number, line in enumerate(map(str.strip, lines), 1):
        if line == "%":  # SATLIB's end mark
            break
        try:
            parser.take(line)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
        except (ValueError, RecursionError):
            raise InputError(f"line {number}, {line[:40]!r}, is not valid {FORMATS[format]}; mend it") from None
    return parser.finish()


class _Parser:
    def __init__(self, formula: Formula) -> None:
        self.formula = formula
        self._declared: int | None = None
        self._top: Fraction | None = None
        self._top_text = "h"
        self._open: list[int] = []
        """The literals of a CNF clause that goes on to the next line."""

    def take(self, line: str) -> None:
        formula = self.formula
        if not line or line.startswith(("#", "c " if formula.format == "shd" else "c")):
            formula.legend.read(line)
        elif line[0] == "p":
            self._header(line.split())
        elif formula.format == "cnf":
            self._clauses(self._numbers(line))
        elif formula.format == "wcnf":
            self._weighted(*[*line.split(maxsplit=1), ""][:2])
        else:
            edge = self._numbers(line.translate(_MARKS))
            if min(edge) < (formula.format == "pace"):
                raise InputError(f"vertices are numbered from {int(formula.format == 'pace')}, and here is {min(edge)}")
            formula.hard.append(edge)

    def _numbers(self, text: str) -> list[int]:
        numbers, most = list(map(int, text.split())), self.formula.variables
        if most is not None and numbers and max(max(numbers), -min(numbers)) > most:
            raise InputError(f"{max(numbers, key=abs)} is beyond the {most:,} variables of the p line; correct one")
        return numbers

    def _header(self, words: list[str]) -> None:
        formula = self.formula
        _, problem, variables, clauses, *top = words
        if PROBLEMS.get(problem) != formula.format:
            raise InputError(
                f"'p {problem}' does not open a {FORMATS[formula.format]} file; name its format (--format)"
            )
        if formula.variables is not None or formula.hard or formula.soft or len(top) > (problem == "wcnf"):
            raise ValueError(words)
        formula.variables, self._declared = int(variables), int(clauses)
        if top:
            self._top, self._top_text = _weight(top[0]), top[0]

    def _clauses(self, numbers: list[int]) -> None:
        while 0 in numbers:
            end = numbers.index(0)
            self.formula.hard.append(self._open + numbers[:end])
            self._open, numbers = [], numbers[end + 1 :]
        self._open += numbers

    def _weighted(self, weight: str, rest: str) -> None:
        *clause, end = self._numbers(rest)
        if end or 0 in clause:
            raise InputError("a weighted clause takes one line, and ends in 0; mend it")
        if weight in ("h", self._top_text) or (self._top is not None and _weight(weight) >= self._top):
            self.formula.hard.append(clause)
        else:
            self.formula.soft.append((_weight(weight), clause))

    def finish(self) -> Formula:
        formula = self.formula
        found = len(formula.hard) + len(formula.soft)
        if self._open:
            raise InputError("the last clause does not end in 0; the file may be cut short")
        if self._declared is None and formula.format == "pace":
            raise InputError(
                "there is no line 'p hs VERTICES SETS'; add it, or read a bare edge list as shd (--format)"
            )
        if self._declared not in (None, found):
            raise InputError(f"the p line declares {self._declared:,} clauses, but there are {found:,}; correct it")
        return formula


def _weight(text: str) -> Fraction:
    if not _WEIGHT.fullmatch(text):
        raise ValueError(text)
    return Fraction(text)
