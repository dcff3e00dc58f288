"""Learning requirements in bulk: all of them, or the hardest.

Learning one candidate at a time wins on most tables. But a count, an export or a long search does better with one pass
over all pairs of rows, which is absorbed as it goes so that memory stays small.
"""

from __future__ import annotations

import math

import numpy as np

from solverred.common.clock import checkpoint
from solverred.model.absorption import unabsorbed
from solverred.model.oracle import Listing, TooManyError
from solverred.model.problem import Problem
from solverred.model.pruning import core
from solverred.model.requirements import Requirements, SoftGroups
from solverred.model.store import MOST_TIDIED

MOST_CLAUSES = 500_000
"""The largest absorbed clause set that is ever completed; absorbing takes time in the square of its size."""
MOST_TERMS = 8_000_000
"""Likewise for thresholds, which nothing absorbs, counted as pairs times attributes: 64 MB."""
_CORE_CALLS = 8
"""About how many calls of the oracle finding the core takes."""
_LEAST_BATCH = 256
"""Fewer clauses than this are not worth a round of absorption."""


def complete(problem: Problem, most: int = MOST_CLAUSES) -> bool:
    """Learn every requirement, unless the oracle cannot list them or there are over `most`.

    Says whether that worked.
    """
    store, listing = problem.store, problem.oracle.listing
    if store.complete or most <= store.outgrown or listing is None:
        return store.complete
    try:
        whole = _absorb_all(problem, listing, most) if problem.known.clausal else _gather_all(problem, listing)
        store.complete_with(whole, is_tidy=True)
    except TooManyError:
        store.mark_outgrown(most)
    return store.complete


def completion_cost(problem: Problem) -> float:
    listing = problem.oracle.listing
    if problem.store.complete or listing is None:
        return 0.0 if problem.store.complete else math.inf
    return listing.listing_cost(_skipped(problem, listing))


def _skipped(problem: Problem, listing: Listing) -> int:
    """Attributes whose clauses absorb every pair that they separate: the core, once that is worth finding."""
    if not problem.known.clausal or listing.listing_cost(0) < _CORE_CALLS * problem.oracle.call_cost:
        return 0
    return core(problem)


def _absorb_all(problem: Problem, listing: Listing, most: int) -> Requirements:
    skipped = _skipped(problem, listing)
    kept = problem.known.hardest(MOST_TIDIED).simplified()
    waiting = kept[:0]
    for block in listing.all_broken(skipped):
        checkpoint()
        while len(block):
            # While few are kept little is absorbed, so a block's hardest clauses go first.
            block = block[unabsorbed(block.body, kept.body)]
            batch = _LEAST_BATCH + len(kept) // 2
            if len(waiting) + len(block) <= batch:
                waiting += block
                break
            block = (waiting + block).hardest()
            kept, waiting, block = (kept + block[:batch]).simplified(), kept[:0], block[batch:]
            if len(kept) > most:
                raise TooManyError
    return (kept + waiting).simplified() if len(waiting) else kept


def _gather_all(problem: Problem, listing: Listing) -> Requirements:
    blocks, terms = [], 0
    for block in listing.all_broken(0):
        blocks.append(block)
        terms += len(block) * problem.width
        if terms > MOST_TERMS:
            raise TooManyError
    return problem.known[:0].joined(*blocks).simplified()


def all_soft_groups(problem: Problem, most: int = MOST_CLAUSES) -> SoftGroups | None:
    """The whole of a problem's tolerance, or None if its groups have over `most` members."""
    softening = problem.oracle.softening
    assert softening is not None
    groups, pieces, members = softening.no_groups(), [], 0
    for block in softening.members_broken(0, None):
        checkpoint()
        pieces.append(groups.extended(block).simplified().members)
        members += len(pieces[-1])
        if members > (most if block.clausal else min(most, MOST_TERMS // problem.width)):
            return None
    return groups.extended(groups.members.joined(*pieces))


def sampling_cost(problem: Problem) -> float:
    listing = problem.oracle.listing
    return 0.0 if problem.store.complete else math.inf if listing is None else listing.listing_cost(0)


def sample_hardest(problem: Problem, count: int) -> None:
    """Learn the `count` hardest requirements of the whole table."""
    store, listing = problem.store, problem.oracle.listing
    if store.complete or store.sampled >= count or listing is None:
        return
    nothing = problem.known[:0]
    blocks: list[Requirements] = []
    held, too_easy = 0, math.inf
    try:
        listed = listing.all_broken(0, lambda: too_easy - 1)
    except TooManyError:
        return
    for block in listed:
        checkpoint()
        blocks.append(block[np.flatnonzero(block.support() < too_easy)])
        held += len(blocks[-1])
        if held > 2 * count:
            blocks, held = [nothing.joined(*blocks).hardest(count)], count
            too_easy = int(blocks[0].support()[-1])
    hardest = nothing.joined(*blocks).hardest(count)
    if too_easy == math.inf and held <= count:
        store.complete_with(hardest, is_tidy=False)
        store.tidy()
    else:
        store.learn_hardest(hardest, count)
