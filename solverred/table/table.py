"""A DataFrame together with what its file declared about it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from solverred.common.wording import counted
from solverred.errors import InputError
from solverred.io.tables.grid import Column


@dataclass(frozen=True, eq=False)
class Origin:
    """How a file was read: enough to write its cells back as they were typed, and to read more rows the same way."""

    columns: Mapping[str, Column]
    """Every column of the file, in its order."""
    dtypes: Mapping[str, object]
    """The type of each column that was kept, before any discretisation."""
    label: str | None
    rows: pd.Index
    encoding: str | None
    case: str | None
    decimal: str | None
    missing_values: frozenset[str]


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A decision table.

    The index of `frame` labels the rows. A column with a numeric dtype is numeric, any other is nominal, and an
    ordered categorical carries its order.
    """

    frame: pd.DataFrame
    decision: tuple[Hashable, ...] = ()
    """The declared or chosen decision columns; empty means the last column."""
    preferences: Mapping[Hashable, str] = field(default_factory=dict)
    """Per column, "gain", "cost" or "none", where the file declares it."""
    cuts: Mapping[Hashable, tuple[float, ...]] = field(default_factory=dict)
    """Per discretised column, its cut points. The column holds bin numbers: how many cuts lie below the value."""
    has_decision: bool = True
    """False if every column is a condition."""
    set_aside: Mapping[str, str] = field(default_factory=dict)
    """The columns of the file that are not in `frame`, each with the reason."""
    notes: tuple[str, ...] = ()
    """The format, and whatever else was found out about the file."""
    path: Path | None = None
    continuous_decision: bool = False
    """True if nobody named the decision, and the last column looks like a measurement. See `check_decision`."""
    origin: Origin | None = None

    @property
    def decision_columns(self) -> tuple[Hashable, ...]:
        """The decision with its default applied."""
        return self.decision or (tuple(self.frame.columns[-1:]) if self.has_decision else ())

    @property
    def uncut_conditions(self) -> list[Hashable]:
        """The numeric conditions that are not discretised yet."""
        spared = {*self.decision_columns, *self.cuts}
        return [name for name, dtype in self.frame.dtypes.items() if dtype.kind in "iuf" and name not in spared]

    @property
    def summary(self) -> str:
        """One line that says how the file was read."""
        decision = self.decision_columns
        kinds = [
            "discretised" if name in self.cuts else "numeric" if dtype.kind in "iuf" else "nominal"
            for name, dtype in self.frame.dtypes.items()
            if name not in decision
        ]
        by_type = ", ".join(f"{kinds.count(kind):,} {kind}" for kind in sorted(set(kinds)))
        conditions = f"{counted(len(kinds), 'condition')} ({by_type})"
        outcome = f"decision {', '.join(map(repr, decision))}" if decision else "no decision"
        parts = [f"{counted(len(self.frame), 'row')}, {conditions}, {outcome}"]
        if self.continuous_decision:
            parts[0] += " (looks continuous)"
        if self.set_aside:
            aside = [f"{name!r} ({reason})" for name, reason in self.set_aside.items()]
            parts.append("set aside " + ", ".join(aside[:5]) + (f" and {len(aside) - 5:,} more" * (len(aside) > 5)))
        if self.notes:
            parts.append(", ".join(self.notes))
        return (f"{self.path.name}: " if self.path else "") + "; ".join(parts)

    def check_decision(self) -> None:
        """Refuse a decision that looks continuous. Call it before using the default decision as classes.

        Reading such a file is no error, since the decision may yet be discretised, or another one chosen.
        """
        if self.continuous_decision:
            (name,) = self.decision_columns
            raise InputError(
                f"the last column, {name!r}, looks continuous ({self.frame[name].nunique():,} values in "
                f"{len(self.frame):,} rows), so nearly every row would be its own class; name the decision with "
                "decision= (--decision COL), even if it is this one, or discretise it"
            )

    def __repr__(self) -> str:
        return f"<Table {self.summary}>"
