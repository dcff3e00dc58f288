"""A DataFrame together with what its file declared about it."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from solverred.common.wording import counted
from solverred.errors import some
from solverred.table import decisions

_LONGEST_CLASS = 30  # characters of a value, so that the summary stays a line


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
    set_aside: Mapping[Any, str] = field(default_factory=dict)
    """The columns of the file that are not in `frame`, each with the reason."""
    notes: tuple[str, ...] = ()
    """The format, and whatever else was found out about the file."""
    path: Path | None = None
    identifiers: Mapping[Hashable, pd.Series] = field(default_factory=dict)
    """The cells of the columns that were set aside as identifiers, so that a reducer can bring them back."""
    kept: frozenset[Hashable] = frozenset()
    """The columns that the reader was told never to set aside. A reducer keeps them too."""
    file_order: tuple[Hashable, ...] = ()
    """The names of the file's columns, in its order."""
    has_classes: bool = False
    """True if the decision is known to hold classes, as in a part of a table that was judged whole."""
    origin: Any = None
    """How the file was read, for writing its cells back as they were typed and for reading more rows alike."""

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
        quantities = self._quantities()
        shown = [f"{name!r} ({'looks continuous' if name in quantities else self._classes(name)})" for name in decision]
        outcome = f"decision {', '.join(shown)}" if decision else "no decision"
        parts = [f"{counted(len(self.frame), 'row')}, {conditions}, {outcome}"]
        if self.set_aside:
            aside = [f"{name!r} ({reason})" for name, reason in self.set_aside.items()]
            parts.append("set aside " + ", ".join(aside[:5]) + (f" and {len(aside) - 5:,} more" * (len(aside) > 5)))
        if self.notes:
            parts.append(", ".join(self.notes))
        return (f"{self.path.name}: " if self.path else "") + "; ".join(parts)

    def _classes(self, name: Hashable) -> str:
        """A decision's first few values, by which a wrong guess is plain to see."""
        values = pd.factorize(self.frame[name], sort=True)[1].tolist()
        return some([value[:_LONGEST_CLASS] if isinstance(value, str) else value for value in values]) or "no values"

    @property
    def continuous_decision(self) -> bool:
        """Whether the decision is plainly a quantity. See `check_decision`."""
        return bool(self._quantities())

    def _quantities(self) -> dict[Hashable, int]:
        """The decisions that are quantities, each with its number of values."""
        if self.has_classes:
            return {}
        numeric = [name for name in self.decision_columns if self.frame[name].dtype.kind in "iuf"]
        values = {
            name: np.unique(self.frame[name].dropna().to_numpy(float)) for name in numeric if name not in self.cuts
        }
        return {name: len(each) for name, each in values.items() if decisions.is_quantity(each, len(self.frame))}

    def check_decision(self) -> None:
        """Refuse a decision that is plainly a quantity. Call it before using the decision as classes.

        Reading such a file is no error, since the decision may yet be discretised, or another one chosen.
        """
        for name, count in self._quantities().items():
            raise decisions.quantity_error(name, count, len(self.frame))

    def without(self, identifiers: Mapping[Hashable, str]) -> Table:
        """The table with these columns set aside, each for its reason."""
        return replace(
            self,
            frame=self.frame.drop(columns=list(identifiers)),
            set_aside={**self.set_aside, **identifiers},
            identifiers={**self.identifiers, **{name: self.frame[name] for name in identifiers}},
        )

    def restored(self, names: Collection[Hashable]) -> Table:
        """The table with those of these columns that were set aside as identifiers back in their places."""
        back = {name: cells for name, cells in self.identifiers.items() if name in names}
        if not back:
            return self
        frame = pd.concat([self.frame, *(cells.reindex(self.frame.index) for cells in back.values())], axis=1)
        places = {name: place for place, name in enumerate(self.file_order)}
        return replace(
            self,
            frame=frame[sorted(frame.columns, key=lambda name: places.get(name, len(places)))],
            set_aside={name: reason for name, reason in self.set_aside.items() if name not in back},
            identifiers={name: cells for name, cells in self.identifiers.items() if name not in back},
        )

    def __repr__(self) -> str:
        return f"<Table {self.summary}>"
