"""`read_clauses`: a clause file as clauses, costs and constraints.

A clause without negation must be hit. The others may only say what the constraints can: "not a", "not both a and b",
and the same by way of auxiliary variables that attributes switch on, which is how fees and large groups are encoded.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from solverred.common.options import listed
from solverred.common.wording import counted
from solverred.errors import InputError, check_choice
from solverred.io.clauses.formats import FORMATS, LINEAR_FORMATS, PROBLEMS, Legend, format_by_ending, legend_path
from solverred.io.clauses.parsing import Formula, parse
from solverred.io.tables.limits import MAX_COLUMNS
from solverred.io.tables.sources import Source, as_text, load, path_of
from solverred.reducer import Reducer

_MOST_BITS = 10**10
_HEADER = re.compile(rb"(?:(?:c\b[^\n]*)?\r?\n)*p +(cnf|wcnf|hs) +\d+ +\d+")
_OPENING = 1 << 20


@dataclass(frozen=True, repr=False)
class ClauseFile:
    clauses: list[list[Hashable]]
    attributes: tuple[Hashable, ...]
    """The names that the file gives, else its numbers."""
    options: dict[str, Any]
    """Its costs and constraints, as keywords of `Reducer`."""
    summary: str
    """One line that says how the file was read."""
    path: Path | None = None

    def reducer(self, **options: Any) -> Reducer:
        """A reducer for these clauses. Constraints among `options` hold together with the file's own."""
        if "costs" in self.options and options.get("costs") is not None:
            raise InputError("costs: the clause file has costs of its own; drop these, or use a file without weights")
        for keyword, own in self.options.items():
            options[keyword] = own if keyword == "costs" else [*own, *listed(options.get(keyword))]
        reducer = Reducer.from_clauses(self.clauses, self.attributes, **options)
        reducer.inputs = (self.path,) if self.path else ()
        return reducer

    def __repr__(self) -> str:
        return f"<ClauseFile {self.summary}>"


def clause_format(source: Source) -> str | None:
    """The format of a clause file, by its ending, its legend or its `p` line. None for a table."""
    path = path_of(source)
    if path is None:
        return None
    if by_ending := format_by_ending(path):
        return by_ending
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # a pipe can be read only once
        return None
    if os.path.isfile(beside := legend_path(path)) and os.access(beside, os.R_OK):
        with beside.open("rb") as file:
            if file.read(11) == b"c solverred":
                return "shd"
    with path.open("rb") as file:
        return _by_header(file.read(_OPENING))


def _by_header(data: bytes) -> str | None:
    header = _HEADER.match(data)
    return PROBLEMS[header[1].decode()] if header else None


def read_clauses(source: Source, format: str | None = None) -> ClauseFile:
    """Read a clause file from a path, an open file, or "-" for standard input. Its `reducer()` answers questions.

    `format` is "cnf", "wcnf", "shd" or "pace". By default the ending decides, or else the `p` line.
    """
    if format is not None:
        check_choice("format", format, FORMATS)
    path = path_of(source)
    format = format or clause_format(source)
    try:
        if format in LINEAR_FORMATS:
            raise InputError(
                f"{LINEAR_FORMATS[format]} files are for other solvers; give the table, or a saved reducer"
            )
        legend = _legend_beside(path) if format == "shd" and path else Legend()
        if legend.names and path and path.is_file() and not path.stat().st_size:  # a table with nothing to separate
            return _interpret(Formula("shd", legend), path)
        data, encoding = load(source)
        format = format or _by_header(data)
        if format is None:
            raise InputError(f"it has no p line; name its format, one of {', '.join(FORMATS)}")
        return _interpret(parse(as_text(data, encoding).lines(), format, legend), path)
    except InputError as error:
        cause = str(error)
    except OSError as error:
        cause = f"cannot be read ({error.strerror or error})"
    raise InputError(f"{path}: {cause}" if path else cause)


def _legend_beside(path: Path) -> Legend:
    if not os.path.isfile(beside := legend_path(path)):
        return Legend()
    try:
        return parse(as_text(*load(beside)).lines(), "shd", Legend()).legend
    except InputError as error:
        raise InputError(f"{beside.name}: {error}") from None


def _names(formula: Formula) -> dict[int, Hashable]:
    names = formula.legend.names
    if not names and (formula.variables or 0) <= MAX_COLUMNS:
        occurring: set[int] = set().union(*formula.hard, *(clause for _, clause in formula.soft))
        numbers = map(abs, occurring) if formula.variables is None else range(1, formula.variables + 1)
        names = {number: number for number in numbers}
    if (width := len(names) or formula.variables or 0) > MAX_COLUMNS or width * len(formula.hard) > _MOST_BITS:
        raise InputError(f"{len(formula.hard):,} clauses over {width:,} variables are too many; use a part of them")
    if not names:
        raise InputError("there is no clause and no variable in it; check that it is the right file")
    return dict(sorted(names.items()))


def _interpret(formula: Formula, path: Path | None) -> ClauseFile:
    names, legend = _names(formula), formula.legend
    clauses, others, required = [], [], []
    for clause in formula.hard:
        if not clause:
            raise InputError("a clause is empty, so no set can hit it; remove it")
        if len(clause) == 1 and clause[0] in legend.required and clause[0] in names and clause[0] not in required:
            required.append(clause[0])
        elif all(map(names.__contains__, clause)):
            clauses.append(list(map(names.__getitem__, clause)))
        else:
            others.append(clause)
    causes, conflicts = _causes_and_conflicts(others, names)
    forbidden = {variable for variable, rivals in conflicts.items() if variable in rivals}
    if struck := names.keys() & legend.forbidden:
        forbidden |= struck.difference(*formula.hard)

    def named(variables: Iterable[int]) -> list[Hashable]:
        return [names[variable] for variable in sorted(variables)]

    prices = _prices(formula)
    costs = {name: prices.pop(variable, 0) for variable, name in names.items()}
    options = {
        "costs": costs if formula.format == "wcnf" and set(costs.values()) != {1} else None,
        "shared_costs": [(fee, named(causes[variable])) for variable, fee in prices.items() if causes[variable]],
        "require": named(required),
        "forbid": named(forbidden),
        "at_most_one": [named(group) for group in _groups(conflicts, forbidden)],
    }
    options = {keyword: value for keyword, value in options.items() if value}
    summary = f"{counted(len(clauses), 'clause')}, {counted(len(names), 'attribute')} "
    summary += f"({'named' if legend.names else 'numbered'}); {FORMATS[formula.format]}"
    summary += f"; with {', '.join(options)}" if options else ""
    summary = f"{path.name}: {summary}" if path else summary
    return ClauseFile(clauses, tuple(names.values()), options, summary, path.absolute() if path else None)


def _prices(formula: Formula) -> dict[int, Fraction]:
    prices: dict[int, Fraction] = defaultdict(Fraction)
    for weight, clause in formula.soft:
        if len(clause) != 1 or clause[0] > 0:
            raise InputError(f"the soft clause {clause[:8]} is no cost; each must be one negated variable")
        prices[-clause[0]] += weight * formula.legend.unit
    return prices


def _causes_and_conflicts(
    clauses: list[list[int]], names: dict[int, Hashable]
) -> tuple[dict[int, set[int]], dict[int, set[int]]]:
    """Per variable, the attributes that make it true; and per attribute, those that cannot be used with it."""
    effects, exclusions = defaultdict(list), []
    for clause in clauses:
        low, high = min(clause), max(clause)
        if len(set(clause)) > 2 or low >= 0 or high in names:
            raise InputError(
                f"the clause {clause[:8]} is neither a set of attributes to hit, nor forbids one or a pair; "
                "remove it, or use a SAT solver"
            )
        if high > 0:
            effects[-low].append(high)
        else:
            exclusions.append((-low, -high))
    causes: dict[int, set[int]] = defaultdict(set)
    for attribute in names:
        pending = [attribute]
        while pending:
            if attribute not in causes[variable := pending.pop()]:
                causes[variable].add(attribute)
                pending += effects[variable]
    conflicts: dict[int, set[int]] = defaultdict(set)
    for pair in exclusions:
        for one, other in (pair, pair[::-1]):
            for attribute in causes[one]:
                conflicts[attribute] |= causes[other]
    return causes, conflicts


def _groups(conflicts: dict[int, set[int]], forbidden: set[int]) -> list[set[int]]:
    """Groups of mutual rivals that cover every conflict."""
    uncovered = {variable: rivals - forbidden for variable, rivals in conflicts.items() if variable not in forbidden}
    groups = []
    for variable in sorted(uncovered):
        while uncovered[variable]:
            group = {variable}
            for rival in sorted(uncovered[variable]):
                if group <= conflicts[rival]:
                    group.add(rival)
            for member in group:
                uncovered[member] -= group
            groups.append(group)
    return groups
