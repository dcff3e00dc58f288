"""What is being reduced: the attributes, the rows, and the criterion's oracle over them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from solverred.common.options import listed
from solverred.criteria.base import Criterion
from solverred.errors import InputError
from solverred.model.names import Names
from solverred.oracles.local import Local
from solverred.oracles.protocols import CriterionOracle, Measure
from solverred.table.rows import Rows


@dataclass(frozen=True, eq=False)
class Subject:
    names: Names
    oracle: CriterionOracle
    criterion_name: str
    criterion: Criterion | None = None
    """None for given clauses and coverings."""
    delta: float | None = None
    rows: Rows | None = None
    row_labels: Sequence[Hashable] = ()
    """Where there is no table: the names of the clauses or objects."""
    remarks: tuple[str, ...] = ()
    """What every result says about how the table was understood."""

    @property
    def row_count(self) -> int:
        return len(self.row_labels) if self.rows is None else self.rows.count

    @property
    def judged_count(self) -> int:
        return int(self.oracle.focus.sum()) if isinstance(self.oracle, Local) else self.row_count

    def judged(self) -> np.ndarray:
        """The mask of the rows that the answers are about: the current ones, or those of a local reducer."""
        if isinstance(self.oracle, Local):
            return self.oracle.focus
        judged = np.ones(len(self.row_labels) if self.rows is None else self.rows.size, bool)
        judged[list(self.rows.removed if self.rows else ())] = False
        return judged

    def set_of(self, option: str, given: Any) -> int:
        """From names, or from a mask over the attributes. A mask may also have an entry for each identifier."""
        given = given if isinstance(given, Hashable) and not isinstance(given, Iterator) else listed(given)
        if not (flags := listed(given)) or not all(isinstance(flag, bool | np.bool_) for flag in flags):
            return self.names.mask(option, given)
        names, roles = list(self.names), self.rows and self.rows.roles
        if roles and len(flags) == len(names) + len(roles.identifiers):
            names = [name for name in roles.names if name not in (*roles.decisions, *roles.groups)]
        if len(flags) != len(names):
            raise InputError(
                f"{option}: the mask has {len(flags):,} entries for {len(names):,} attributes; give one for each"
            )
        return self.names.mask(option, list(compress(names, flags)))

    def measure(self, question: str) -> Measure:
        if (measure := self.oracle.measure) is None:
            raise InputError(f"{question} speaks of rows, and a custom criterion only says true or false")
        return measure

    def table(self) -> Rows:
        if self.rows is None:
            raise InputError("this reducer has no table to add rows to or remove them from; build a new one")
        return self.rows

    def labels(self, rows: Iterable[int]) -> tuple[Hashable, ...]:
        return tuple(self.row_labels[row] for row in rows) if self.rows is None else self.rows.labels.of(rows)

    def labels_of(self, mask: np.ndarray) -> tuple[Hashable, ...]:
        return self.labels(np.flatnonzero(mask).tolist())

    def present(self, per_row: np.ndarray) -> np.ndarray:
        """An array over row numbers, without the cells of removed rows."""
        return np.delete(per_row, list(self.rows.removed if self.rows else ()))
