"""Which attributes a preserving set can do without.

Asking the oracle about each attribute in turn would take a pass over the table for each. The known requirements settle
most of them at once, and the rest are tried in groups.
"""

from __future__ import annotations

from collections.abc import Callable

from solverred.model import bits
from solverred.model.problem import Problem

_FEW_DOUBTS = 8
"""Up to so many attributes are simply tried. For more, the oracle's short cut is worth its pass."""


def prune(problem: Problem, chosen: int) -> int:
    """A reduct within a preserving set. The dearest attributes go first, and required ones never."""
    needed = _known_to_be_needed(problem, chosen)
    doubtful = [attribute for attribute in problem.constraints.dearest_first(chosen) if not needed >> attribute & 1]
    return chosen & ~grow(0, doubtful, lambda dropped: problem.preserves(chosen & ~dropped))


def indispensable(problem: Problem, chosen: int) -> int:
    """The attributes of a preserving set without any one of which it fails."""
    needed = _known_to_be_needed(problem, chosen)
    if not problem.store.complete:
        needed |= _indispensable_among(problem, chosen, bits.members(chosen & ~needed))
    return needed


def is_reduct(problem: Problem, chosen: int) -> bool:
    """For a set that the constraints allow."""
    return problem.preserves(chosen) and not chosen & ~problem.constraints.required & ~indispensable(problem, chosen)


def core(problem: Problem) -> int:
    return indispensable(problem, problem.everything)


def _known_to_be_needed(problem: Problem, chosen: int) -> int:
    needed = problem.known.needed(chosen)
    if not problem.store.complete and (chosen & ~needed).bit_count() > _FEW_DOUBTS:
        problem.store.learn(critical := problem.oracle.critical(chosen))
        needed |= critical.needed(chosen)
    return needed


def _indispensable_among(problem: Problem, chosen: int, doubtful: list[int]) -> int:
    if not doubtful or problem.preserves(chosen & ~bits.mask_of(doubtful)):
        return 0
    if len(doubtful) == 1:
        return 1 << doubtful[0]
    half = len(doubtful) // 2
    return _indispensable_among(problem, chosen, doubtful[:half]) | _indispensable_among(
        problem, chosen, doubtful[half:]
    )


def grow(chosen: int, others: list[int], accepts: Callable[[int], bool]) -> int:
    """Add each of `others` in turn while `accepts` holds, trying longer runs of them after each success."""
    at, run = 0, 1
    while at < len(others):
        larger = chosen | bits.mask_of(others[at : at + run])
        if accepts(larger):
            chosen, at, run = larger, at + run, 2 * run
        elif run == 1:
            at += 1
        else:
            run = 1
    return chosen
