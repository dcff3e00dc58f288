"""Results that only the command has, where the library returns a plain value or takes several calls."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from solverred.common.wording import counted
from solverred.results import display
from solverred.results.answers import Answer, Attributes, Verdict
from solverred.results.record import Record
from solverred.results.view import TextTable, View


@dataclass(frozen=True, kw_only=True, repr=False)
class Unstarted(Record):
    """The answer of any search whose table was not ready in time."""

    status: str = "time-limit"
    attributes: None = None
    size: None = None
    cost: None = None
    lower_bound: int = 0
    optimal: bool = False
    complete: bool = False
    seconds: float

    def view(self) -> View:
        return ["Stopped at the time limit while the table was being prepared, so nothing is known; allow more time."]


@dataclass(frozen=True, kw_only=True, repr=False)
class Core(Answer):
    attributes: Attributes
    size: int

    def view(self) -> View:
        if not self.attributes:
            return ["The core is empty: no attribute is in every reduct."]
        return [f"Core ({counted(self.size, 'attribute')}): {display.names(self.attributes)}"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Dependency(Answer):
    attributes: Attributes
    dependency: float
    positive_rows: int
    by_subtable: dict[str, float] | None

    def view(self) -> View:
        subtables = [(name, f"{share:.4f}") for name, share in (self.by_subtable or {}).items()]
        certain = " rows are positive" * (self.dependency != self.positive_rows / (self.rows or 1))
        share = f"{self.dependency:.4f} ({self.positive_rows:,} of {self.rows:,}{certain})"
        return [
            f"Dependency {share}: {display.names(self.attributes, 50)}",
            TextTable(("subtable", "dependency"), subtables, ("dependency",)),
        ]


@dataclass(frozen=True, kw_only=True, repr=False)
class Clauses(Answer):
    clauses: tuple[Attributes, ...]

    def view(self) -> View:
        return [f"{counted(len(self.clauses), 'clause')}: a set preserves exactly when it meets each."]


@dataclass(frozen=True, kw_only=True, repr=False)
class Verdicts(Answer):
    lines: tuple[int, ...]
    """Where each claim stands in its file."""
    verdicts: tuple[Verdict, ...]
    all_reducts: bool
    complete: bool

    def view(self) -> View:
        rows = [_row(line, verdict) for line, verdict in zip(self.lines, self.verdicts, strict=True)]
        headings = [key for key in rows[0] if any(row[key] not in (None, "") for row in rows)] if rows else []
        if all(verdict.cost == verdict.size for verdict in self.verdicts) and rows:
            headings.remove("cost")
        sound = sum(verdict.is_reduct for verdict in self.verdicts)
        return [
            f"Reducts: {sound:,} of {counted(len(rows), 'claim')}.",
            "" if self.complete else "Interrupted, so the other claims were not judged.",
            TextTable(headings, [[row[key] for key in headings] for row in rows], ("line", "size", "cost", "gap")),
        ]


def _row(line: int, verdict: Verdict) -> dict[str, Any]:
    return {
        "line": line,
        "reduct": verdict.is_reduct,
        "size": verdict.size,
        "cost": verdict.cost,
        "gap": verdict.gap if verdict.gap is None or verdict.gap_proven else f">= {verdict.gap:,}",
        "attributes": display.names(verdict.attributes),
        "reason": verdict.fault(),
        "repair": None if verdict.is_reduct or verdict.repair is None else display.names(verdict.repair),
    }
