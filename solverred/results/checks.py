"""What `check` says about a certificate."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from solverred.common.wording import counted
from solverred.results import display
from solverred.results.record import Record
from solverred.results.view import View


@dataclass(frozen=True, kw_only=True, repr=False)
class Check(Record):
    """Nothing of a certificate that is not valid is passed on, but for the `reason`."""

    valid: bool
    reason: str | None = None
    """The first thing that failed."""
    attributes: tuple[Hashable, ...] | None = None
    cost: int | float | None = None
    lower_bound: int | float | None = None
    """No reduct costs less."""
    optimal: bool = False
    """Whether the bound is the reduct's own cost."""
    criterion: str | None = None
    decision: tuple[Hashable, ...] = ()
    terms: tuple[str, ...] = ()
    """All that the author chose, such as the criterion's options and the columns left out. It holds on these terms."""
    clauses: int | None = None
    checker: str | None = None
    """The program that accepted the proof."""
    seconds: float

    def __bool__(self) -> bool:
        return self.valid

    def view(self) -> View:
        if self.attributes is None or self.clauses is None:
            return [f"Not valid: {self.reason}."]
        title = "Valid certificate of a minimum reduct" if self.optimal else "Valid certificate of a bound. Reduct"
        return [
            f"{title} ({display.measure(len(self.attributes), self.cost)}): {display.names(self.attributes)}",
            f"Not proven minimum: no reduct is below {self.lower_bound:,}." * (not self.optimal),
            f"Checked {counted(self.clauses, 'clause')} against the table, and the proof with {self.checker}, "
            f"in {self.seconds:.2f} s. It holds on these terms:",
            *(f"  {term}" for term in self.terms),
        ]
