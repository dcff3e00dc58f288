"""All that a reducer knows at one time. An update makes a new state, which is what lets it be all or nothing."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from solverred.criteria.base import Criterion, RowOracle, Settings
from solverred.errors import InputError
from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.demands import Demands
from solverred.model.model import Model
from solverred.model.names import Names
from solverred.model.oracle import Oracle
from solverred.oracles.tolerant import Tolerant
from solverred.solvers.search import Search
from solverred.table.rows import Rows


@dataclass(eq=False)
class State:
    names: Names
    constraints: Constraints
    exact: Oracle
    """The criterion's oracle. With `max_loss`, the model has a tolerant one on top of it."""
    criterion_name: str
    max_loss: float = 0.0
    settings: Settings = field(default_factory=Settings)
    criterion: Criterion | None = None
    rows: Rows | None = None
    row_labels: Sequence[Hashable] = ()
    """Where there is no table: the names of the clauses or objects."""
    remarks: tuple[str, ...] = ()
    search: Search = field(init=False)
    last: int | None = None
    """The reduct that was returned last."""
    last_holds: bool = False
    answers: dict[str, int] = field(default_factory=dict)
    """Per question, the reduct that it returned last."""
    gaps: tuple[int, Demands] | None = None
    """A set, and a demand that it meets only by a missing cell, if any."""
    superseded: bool = False
    """An update has made a newer state."""
    spoilt: bool = False
    """An update failed half-way, so `exact` must be built anew."""

    def __post_init__(self) -> None:
        if self.max_loss and not isinstance(self.exact, RowOracle):
            raise InputError("max_loss counts rows, which a custom criterion does not have; build it into the function")
        self.start_over()

    def start_over(self) -> None:
        allowed = self.allowed_loss
        oracle = Tolerant(self.with_rows("max_loss"), allowed) if allowed else self.exact
        self.search, self.gaps = Search(Model(oracle), self.constraints), None

    @property
    def model(self) -> Model:
        return self.search.model

    @property
    def row_count(self) -> int:
        return len(self.row_labels) if self.rows is None else self.rows.count

    @property
    def allowed_loss(self) -> int:
        return math.floor(self.max_loss * self.row_count + 1e-9)

    def with_rows(self, question: str) -> RowOracle:
        if not isinstance(self.exact, RowOracle):
            raise InputError(f"{question} speaks of rows, and a custom criterion only says true or false")
        return self.exact

    def labels(self, rows: Iterable[int]) -> tuple[Hashable, ...]:
        return tuple(self.row_labels[row] for row in rows) if self.rows is None else self.rows.labels.of(rows)

    def present(self, per_row: np.ndarray) -> np.ndarray:
        """An array over row numbers, without the cells of removed rows."""
        return np.delete(per_row, list(self.rows.removed if self.rows else ()))

    def labels_of(self, mask: np.ndarray) -> tuple[Hashable, ...]:
        return self.labels(np.flatnonzero(mask).tolist())

    def witness(self, chosen: int) -> tuple[Hashable, ...] | None:
        """Rows that `chosen` confuses."""
        if not isinstance(self.exact, RowOracle):
            return None
        broken = self.model.broken(chosen) if self.model.oracle is self.exact else self.exact.broken(chosen)
        return self.labels(self.exact.witness(broken.hardest(1))) if len(broken) else None

    def given_up(self, chosen: int) -> tuple[Hashable, ...]:
        return self.labels_of(self.with_rows("max_loss").worse(chosen)) if self.max_loss else ()

    def remember(self, question: str, reduct: int) -> None:
        self.answers = {**self.answers, question: reduct}
        self.last, self.last_holds = reduct, True

    def context(self, *notes: str) -> dict[str, Any]:
        """The fields that all results share."""
        counted = isinstance(self.exact, RowOracle)
        return {
            "criterion": self.criterion_name,
            "delta": getattr(self.criterion, "delta", None),
            "rows": self.row_count if counted or self.rows is not None else None,
            "consistent_rows": self.exact.consistent_count if isinstance(self.exact, RowOracle) else None,
            "notes": self.remarks + self.exact.remarks + notes,
        }

    def notes_on(self, chosen: int) -> tuple[str, ...]:
        """What a user should know before relying on this preserving set."""
        if not chosen:
            return (f"The empty set is the reduct, because {self._why_empty()}.",)
        if (
            self.rows is not None
            and self.rows.decision is not None
            and chosen.bit_count() == 1
            and self.row_count >= 20
        ):
            column = self.rows.conditions[chosen.bit_length() - 1]
            if not (column.numeric and hasattr(self.criterion, "delta")) and not self.rows.tail and column.is_unique:
                return (f"{column.name!r} differs in every row; if it only labels them, ignore it.",)
        if self.rows is None or self.settings.missing == "any" or self.max_loss or not chosen & self.rows.gaps:
            return ()
        if not isinstance(self.exact, RowOracle):
            return ()
        if self.gaps is None or self.gaps[0] != chosen:
            self.gaps = chosen, self.exact.told_apart_by_gaps(chosen)
        if not len(self.gaps[1]):
            return ()
        rows = " and ".join(map(repr, self.labels(self.exact.witness(self.gaps[1]))))
        return (f'Only a missing cell tells some rows apart (see {rows}); with missing="any" it would not.',)

    def _why_empty(self) -> str:
        if not isinstance(self.exact, RowOracle):
            return "the criterion holds without any attribute; make it stricter"
        if self.exact.worse(0).any():
            return "max_loss allows every row at stake to be given up; lower it"
        if self.rows is None:
            return "there is no clause to hit"
        decisions = self.rows.compacted()[0].decision
        if decisions is None:
            return "all rows are equal; add rows or columns that differ"
        if len(np.unique(decisions.codes)) == 1:
            return "every row has the same decision; check which column is the decision"
        if getattr(self.criterion, "delta", 0):
            return "even all attributes leave no row consistent; lower delta"
        return "even all attributes settle no decision; add columns, or change the criterion"

    def start_from(self, given: int) -> int:
        """The required attributes, and as many of the given ones as the constraints allow."""
        chosen = self.constraints.required
        if self.constraints.allows(chosen | given):
            return chosen | given
        for attribute in bits.members(given):
            chosen |= 1 << attribute & self.constraints.open_to(chosen)
        return chosen
