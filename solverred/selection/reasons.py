"""Why each column was left out, in a few words that fit after its name."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from solverred.common.wording import quoted
from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.selection.choosing import Chooser
from solverred.table.rows import Rows

_REPEATED = 0.6
"""A column is said to repeat a chosen one that carries so much of it."""


def left_out(
    rows: Rows, chooser: Chooser, constraints: Constraints, chosen: int, predicts: bool
) -> dict[Hashable, str]:
    marginals, members = chooser.marginals, np.array(bits.members(chosen), np.int64)
    others = np.delete(np.arange(rows.width), members)
    shares = marginals.shares(members, others, in_turn=False).round(3)
    closed = set(bits.members((1 << rows.width) - 1 & ~constraints.open_to(chosen)))
    worthy = set(chooser.ranking.columns[: len(chooser.ranking.worths())].tolist()) if chooser.ranking else set()

    def reason(column: int, repeated: np.ndarray) -> str:
        if column in closed:
            return "forbidden" if constraints.forbidden >> column & 1 else "ruled out by at_most_one"
        if marginals.value_counts[column] < 2:
            return "the same in every row"
        if repeated.max(initial=0) >= _REPEATED:
            return f"mostly repeats {quoted(rows.names[members[repeated.argmax()]])}"
        if predicts and (column in worthy or marginals.is_telling[column]):
            return "adds too little to the selected columns"
        return "no sign that it helps"

    identifiers = dict.fromkeys(rows.roles.set_aside, "names the rows, which says nothing about new ones")
    return identifiers | {
        rows.names[column]: reason(column, each) for column, each in zip(others.tolist(), shares.T, strict=True)
    }
