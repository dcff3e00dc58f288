"""Choosing among reducts of equal cost.

Each attribute's shortfall in merit is added to its cost, on a scale so fine that it can only settle ties. The cheapest
reduct under those costs is the wanted one, so the ordinary search finds it, and may stop at any time.
"""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace

import numpy as np

from solverred.model import bits
from solverred.solvers.native.back_end import Native
from solverred.solvers.native.tolerant import Subsets
from solverred.solvers.search import Resources, Search
from solverred.solvers.turns import for_a_while, run

_LARGEST_TOTAL = 1 << 61
"""The kernels add costs up in one word."""


def may_have_ties(search: Search) -> bool:
    """False where the best reduct has no attribute that another reduct could lack."""
    certain = search.constraints.required | search.problem.known.needed(search.problem.everything)
    return bool((search.best or 0) & ~certain)


def break_ties(search: Search, merits: np.ndarray, effort: float, resources: Resources) -> None:
    """`merits` has a whole number for each attribute."""
    assert search.best is not None
    constraints, members = search.constraints, bits.members(search.best)
    shortfalls = merits.max() - merits
    while (scale := int(shortfalls[members].sum()) + 1) * (constraints.total + len(merits)) > _LARGEST_TOTAL:
        shortfalls //= 2
    costs = np.array(constraints.costs, np.int64) * scale + np.minimum(shortfalls, scale)
    fees = tuple((fee * scale, group) for fee, group in constraints.fees)
    finer = Search(search.problem.under(replace(constraints, costs=tuple(costs.tolist()), fees=fees)), search.best)
    try:
        kind = Subsets if Subsets.supports(finer.problem) else Native
        with closing(kind(finer, resources, deepen=False).steps()) as steps:
            run(for_a_while(finer, steps, effort))
    finally:
        search.keep(finer.best)
