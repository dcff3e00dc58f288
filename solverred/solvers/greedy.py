"""The greedy rule: add the attribute that meets most for its cost. The oracle is asked only once all known is met."""

from __future__ import annotations

import numpy as np

from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.problem import Problem
from solverred.model.requirements import Requirements

_CELLS = 1 << 16
"""How many requirements times attributes are scored for one pick. The hardest decide it, so more add little."""
_LEAST_SCORED = 64
_REMEMBERED = 8
"""How many of the requirements broken at each stage go into `met`."""


def prices_of(constraints: Constraints) -> np.ndarray:
    """The costs as divisors of a gain. A free attribute gets a tiny one, so that it wins with any gain at all."""
    return np.array(constraints.costs, float) + 1e-9


def extend(problem: Problem, chosen: int, met: list[Requirements] | None = None) -> int | None:
    """A preserving superset of `chosen` that the constraints allow, or None at a dead end.

    `met` collects some of the requirements that were broken on the way.
    """
    constraints = problem.constraints
    costs = prices_of(constraints)
    while len(broken := problem.broken(chosen)):
        broken = broken.hardest(_LEAST_SCORED + _CELLS // max(problem.width, 1))
        if met is not None:
            met.append(broken[:_REMEMBERED])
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


def _unavoidable(broken: Requirements, offered: int) -> int:
    return broken.needed(offered) if broken.clausal else 0


def _fees(constraints: Constraints, chosen: int) -> np.ndarray | float:
    due = np.zeros(len(constraints.costs)) if constraints.fees else 0.0
    for fee, group in constraints.fees:
        due[bits.members(group)] += 0 if group & chosen else fee  # type: ignore[index]
    return due


def _best_value(broken: Requirements, chosen: int, offered: int, prices: np.ndarray) -> int:
    is_offered = bits.to_flags(bits.to_words([offered], broken.width), broken.width)
    shares = broken.shares(chosen).astype(np.float32) * is_offered
    supply = shares.sum(axis=1)
    if supply.min() == 0:
        return 0
    # Requirements that few attributes serve count for more.
    return 1 << int(np.argmax((shares / supply[:, None]).sum(axis=0) / prices))
