"""`redundancy`: any criterion, kept even when a few of the chosen attributes fail.

A set preserves when it survives each loss of up to `r` attributes that the whole table survives. That needs no new kind
of requirement. If the set breaks `c` after the loss `F`, and all attributes survive `F`, it must meet `c` without `F`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Self

import numpy as np

from solverred.common.clock import checkpoint
from solverred.model import bits
from solverred.model.completion import MOST_CLAUSES, complete, completion_cost
from solverred.model.effort import CALL, MILLISECOND
from solverred.model.oracle import Oracle, SizeCap, TooManyError, no_cap
from solverred.model.problem import Problem
from solverred.model.pruning import prune
from solverred.model.requirements import HANDFUL, Requirements

_USUAL_SIZE = 10
"""The size of set for which the cost of a call is estimated."""
_MANY = 32
"""Among more attributes than this, finding a reduct costs less than trying the loss of each."""
_SAMPLING = 200 * MILLISECOND
"""The most effort that completing the plain problem may take, for the sake of a sample."""


def _clauses_within(effort: float) -> int:
    """Absorbing takes time in the square of the clauses kept. Powers of two keep a failed try from being repeated."""
    return min(2 << math.isqrt(int(effort)).bit_length(), MOST_CLAUSES)


class Redundant(Oracle):
    def __init__(self, plain: Problem, spare: int, judge: Problem | None = None) -> None:
        """`plain` is the problem without redundancy. What is learnt about it on the way stays in its store.

        `judge` says which losses the table survives, where that is a stricter problem than `plain`.
        """
        self._judge = judge or plain
        self._plain, self._spare, self.width = plain, min(spare, plain.width), plain.width
        self.call_cost = plain.oracle.call_cost * self._losses_of(min(_USUAL_SIZE, self.width))
        self._survived: dict[int, bool] = {0: True}
        self._completion_cost: float | None = None

    @property
    def effort(self) -> float:
        return self._plain.effort

    def no_requirements(self) -> Requirements:
        return self._plain.known[:0]

    def _losses_of(self, size: int) -> float:
        return float(min(sum(math.comb(size, lost) for lost in range(min(self._spare, size) + 1)), 1 << 200))

    def _table_survives(self, lost: int) -> bool:
        if lost not in self._survived:
            self._survived[lost] = self._judge.preserves(self._plain.everything & ~lost)
        return self._survived[lost]

    def broken(self, chosen: int) -> Requirements:
        return self.failure(chosen)[1]

    def failure(self, chosen: int) -> tuple[int, Requirements]:
        """A loss that `chosen` does not survive although the table does, and requirements that it then breaks."""
        plain = self._plain
        if len(broken := plain.broken(chosen)):
            return 0, broken.handful()
        self._complete_if_cheaper(chosen)
        # Known clauses that few chosen attributes hit show the losses worth trying. In a complete store, they all do.
        found = [(lost, hit) for lost, hit in self._thin_clauses(chosen) if self._table_survives(lost)]
        if found:
            return found[0][0], plain.known[:0].joined(*(hit.without(lost) for lost, hit in found)).handful()
        if not (plain.store.complete and plain.known.clausal):
            for lost in self.losses(chosen, preserving=chosen):
                if len(broken := plain.broken(chosen & ~lost)):
                    return lost, broken.handful().without(lost)
        return 0, self.no_requirements()

    def _complete_if_cheaper(self, chosen: int) -> None:
        plain = self._plain
        if self._completion_cost is None:
            self._completion_cost = completion_cost(plain) if plain.known.clausal else math.inf
        at_stake = plain.effort + plain.oracle.call_cost * self._losses_of(min(chosen.bit_count(), _MANY))
        if self._completion_cost < at_stake:
            complete(plain, _clauses_within(at_stake))

    def _thin_clauses(self, chosen: int) -> Iterator[tuple[int, Requirements]]:
        """Losses of few attributes that would leave some known clauses unhit, each with those clauses."""
        known = self._plain.known
        if not known.clausal:
            return
        hits = known.without(self._plain.everything & ~chosen)
        counts = hits.support()
        thin = np.flatnonzero((counts <= self._spare) & (counts < known.support()))
        thin, survivors = thin[known[thin].support().argsort(kind="stable")], 0
        for lost, at in zip(bits.to_masks(hits.body[thin]), thin.tolist(), strict=True):
            yield lost, known[at : at + 1]
            survivors += self._table_survives(lost)
            if survivors == HANDFUL:
                return

    def losses(self, among: int, preserving: int = 0, lost: int = 0) -> Iterator[int]:
        """Each loss within `among` that extends `lost` and that the table survives.

        Given a `preserving` set, it may skip those that this survives, and the caller must stop at the first other.
        """
        if lost.bit_count() == self._spare:
            return
        # A fatal loss takes something from every reduct inside the set, so one reduct's attributes are enough to try.
        is_many = preserving and among.bit_count() > _MANY
        for attribute in bits.members(among & prune(self._plain, preserving & ~lost) if is_many else among):
            among &= ~(1 << attribute)
            if self._table_survives(larger := lost | 1 << attribute):
                yield larger
                yield from self.losses(among, preserving, larger)

    @property
    def listing(self) -> Self | None:
        return self if self._plain.oracle.listing and self._plain.store.outgrown < MOST_CLAUSES else None

    def all_broken(self, chosen: int, longest: SizeCap = no_cap) -> Iterator[Requirements]:
        # A sample of the hardest is only a help, and is not worth a long wait.
        if not complete(self._plain, MOST_CLAUSES if longest is no_cap else _clauses_within(_SAMPLING)):
            raise TooManyError
        return (block.broken_by(chosen) for block in self._weakened(self._plain.known, 0, self._plain.everything))

    def _weakened(self, block: Requirements, lost: int, among: int) -> Iterator[Requirements]:
        """A block that has lost some attributes, and each further loss within `among` that its members feel."""
        checkpoint()
        yield block
        if lost.bit_count() == self._spare:
            return
        uses = block.shares(0) > 0
        for attribute in np.flatnonzero(uses.any(axis=0)).tolist():
            if among >> attribute & 1 and self._table_survives(larger := lost | 1 << attribute):
                later = among >> attribute + 1 << attribute + 1
                yield from self._weakened(block[uses[:, attribute]].without(1 << attribute), larger, later)

    def listing_cost(self, chosen: int) -> float:
        plain = self._plain
        per_loss = 4 * CALL + plain.known.body.size * plain.width / 4
        return completion_cost(plain) + self._losses_of(self.width) * per_loss
