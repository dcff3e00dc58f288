"""Greedy completion of a set of attributes, asking the oracle only when all known demands are met."""

from __future__ import annotations

import numpy as np

from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.demands import Clauses, Demands
from solverred.model.model import Model

_CELLS = 1 << 16
"""How many demands times attributes are scored for one pick."""


def complete(model: Model, constraints: Constraints, chosen: int, met: list[Demands] | None = None) -> int | None:
    """A preserving superset of `chosen` that the constraints allow, or None at a dead end.

    `met` collects some of the demands that were broken on the way.
    """
    costs = np.array(constraints.costs, float) + 1e-9
    while len(broken := model.broken(chosen)):
        broken = broken.hardest(64 + _CELLS // max(model.width, 1))
        if met is not None:
            met.append(broken[:8])
        while len(broken):
            offered = constraints.open_to(chosen)
            picks = _unavoidable(broken, offered)
            if not picks or not constraints.allows(chosen | picks):
                picks = _best_value(broken, chosen, offered, costs + _fees(constraints, chosen))
            if not picks:
                return None
            chosen |= picks
            broken = broken.broken_by(chosen)
    return chosen


def _unavoidable(broken: Demands, offered: int) -> int:
    return broken.needed(offered) if isinstance(broken, Clauses) else 0


def _fees(constraints: Constraints, chosen: int) -> np.ndarray | float:
    due = np.zeros(len(constraints.costs)) if constraints.fees else 0.0
    for fee, group in constraints.fees:
        due[bits.members(group)] += 0 if group & chosen else fee  # type: ignore[index]
    return due


def _best_value(broken: Demands, chosen: int, offered: int, prices: np.ndarray) -> int:
    shares = broken.shares(chosen).astype(np.float32) * bits.to_flags(
        bits.to_words([offered], broken.width), broken.width
    )
    supply = shares.sum(axis=1)
    if supply.min() == 0:
        return 0
    # Demands that few attributes serve count for more.
    return 1 << int(np.argmax((shares / supply[:, None]).sum(axis=0) / prices))
