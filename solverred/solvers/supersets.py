"""A user's own constraints, met by building on ordinary reducts.

Every answer contains a reduct, which costs no more than it does. So once all reducts up to some cost have been built
on, no other answer costs that little. The native search lists them far sooner than CP-SAT could prove the same.
"""

from __future__ import annotations

from contextlib import closing

from solverred.model import bits
from solverred.solvers.cp_sat import CpSat
from solverred.solvers.native.back_end import Native
from solverred.solvers.search import Resources, Search, Steps

_PER_SOLVE = 256
"""How many reducts are built on at once."""
_LIMIT_STEPS = 16
"""The cost limit rises by this fraction of itself, and at least by the cheapest attribute."""


def steps(search: Search, plain: Search, plain_steps: Steps, resources: Resources, proving: bool) -> Steps:
    """`plain` is the search without those constraints. Unless it is `proving`, this only finds sets."""
    builder, built_on = CpSat(search, resources), None
    with closing(plain_steps):
        while True:
            if plain.best is not None and plain.best != built_on:
                yield builder.build_on([built_on := plain.best])[0]
            search.raise_bound(plain.bound * proving)
            if (effort := next(plain_steps, None)) is None and plain.best == built_on:
                break
            yield effort or 0.0
    if proving and plain.finished:
        search.raise_bound(plain.bound)
        yield from _by_rising_cost(search, plain, builder, resources)


def _by_rising_cost(search: Search, plain: Search, builder: CpSat, resources: Resources) -> Steps:
    constraints, done = plain.constraints, plain.upper - 1
    while not search.finished:
        limit = min(done + max(1, min(constraints.costs), done // _LIMIT_STEPS), search.upper - 1)
        with closing(Native(plain, resources).reducts(limit)) as blocks:
            for block in blocks:
                reducts = [reduct for reduct in bits.to_masks(block) if constraints.cost(reduct) > done]
                for at in range(0, len(reducts), _PER_SOLVE):
                    effort, is_finished = builder.build_on(reducts[at : at + _PER_SOLVE])
                    if not is_finished:
                        return
                    yield effort
        search.raise_bound(limit + 1)
        done = limit
