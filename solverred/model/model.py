"""The model: an oracle, and the demands learnt from it so far."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from solverred.common.clock import checkpoint
from solverred.model import bits
from solverred.model.absorption import unabsorbed
from solverred.model.demands import Clauses, Demands
from solverred.model.oracle import Monotone, Oracle, grow

MOST_CLAUSES = 500_000
"""The largest absorbed clause set that is ever completed; absorbing takes time in the square of its size."""
MOST_TERMS = 8_000_000
"""Likewise for thresholds, counted as pairs times attributes."""
_TIDY_UP_TO = 20_000
_NEAR = 3
_FEW = 8
_RECHECKED = 128


class Model:
    """Everything in `known` is true of the table. When `complete`, it is also all there is to know."""

    def __init__(self, oracle: Oracle) -> None:
        self.oracle = oracle
        self.width = oracle.width
        self.everything = (1 << oracle.width) - 1
        self.known = oracle.no_demands()
        self.complete = False
        self._tidy_size = 0
        self._outgrew = 0
        self._scanning = 0.0
        self.sampled = 0

    @property
    def effort(self) -> float:
        """Roughly the nanoseconds spent on answering so far."""
        return self._scanning + self.oracle.effort

    @classmethod
    def of(cls, demands: Demands) -> Model:
        """The model that has these demands and no others."""
        model = cls(Monotone(demands.width, lambda chosen: not demands.unmet(chosen).any()))
        model.known, model.complete = demands, True
        return model

    def learn(self, demands: Demands) -> None:
        if len(demands):
            self.known += demands
            if 2 * self._tidy_size + 256 < len(self.known) < _TIDY_UP_TO:
                self.tidy()

    def take_in(self, demands: Demands) -> None:
        """Learn from the demands that a new row brought: all of them, if the model is to stay complete."""
        if not self.complete:
            self.learn(demands.hardest(64).simplified())
        elif isinstance(demands, Clauses):
            self.learn(demands[unabsorbed(demands.body, self.known.body)].simplified())
            self.tidy()
        elif len(self.known) + len(demands) <= MOST_TERMS // self.width:
            self.learn(demands)
        else:
            self.reopen()
            self.take_in(demands)

    def tidy(self) -> None:
        if self._tidy_size != len(self.known) < _TIDY_UP_TO:
            self.known = self.known.simplified()
            self._tidy_size = len(self.known)

    def broken(self, chosen: int) -> Demands:
        """Some demands that `chosen` breaks: known ones if there are any, else new ones."""
        checkpoint()
        self._scanning += 2e4 + self.known.body.size
        demands = self.known.broken_by(chosen)
        if not len(demands) and not self.complete:
            self.learn(demands := self.oracle.broken(chosen))
        return demands

    def near(self, chosen: int) -> Demands:
        """New demands that `chosen` barely meets or breaks. Sets like it would break them next."""
        attributes = bits.members(chosen)
        if self.complete or self.sampled or not self.oracle.can_list or len(attributes) <= _NEAR:
            return self.known[:0]
        dropped = bits.mask_of(attributes[(len(self.known) + at) % len(attributes)] for at in range(_NEAR))
        self.learn(demands := self.oracle.broken(chosen & ~dropped))
        return demands

    def preserves(self, chosen: int) -> bool:
        return not len(self.broken(chosen))

    def _known_to_be_needed(self, chosen: int) -> int:
        needed = self.known.needed(chosen)
        if not self.complete and (chosen & ~needed).bit_count() > _FEW:
            self.learn(critical := self.oracle.critical(chosen))
            needed |= critical.needed(chosen)
        return needed

    def prune(self, chosen: int, order: Iterable[int]) -> int:
        """Drop from a preserving set, in `order`, each attribute that it can do without."""
        needed = self._known_to_be_needed(chosen)
        doubtful = [attribute for attribute in order if not needed >> attribute & 1]
        return chosen & ~grow(0, doubtful, lambda dropped: self.preserves(chosen & ~dropped))

    def indispensable(self, chosen: int) -> int:
        """The attributes of a preserving set without any one of which it fails."""
        needed = self._known_to_be_needed(chosen)
        if not self.complete:
            needed |= self._indispensable(chosen, bits.members(chosen & ~needed))
        return needed

    def _indispensable(self, chosen: int, doubtful: list[int]) -> int:
        if not doubtful or self.preserves(chosen & ~bits.mask_of(doubtful)):
            return 0
        if len(doubtful) == 1:
            return 1 << doubtful[0]
        half = len(doubtful) // 2
        return self._indispensable(chosen, doubtful[:half]) | self._indispensable(chosen, doubtful[half:])

    def core(self) -> int:
        return self.indispensable(self.everything)

    def finish(self, most: int = MOST_CLAUSES) -> bool:
        """List every demand, unless the oracle cannot or there are more than `most`. Says whether that worked."""
        if self.complete or most <= self._outgrew or not self.oracle.can_list:
            return self.complete
        if isinstance(self.known, Clauses):
            whole = self._absorb_all(most)
        else:
            whole = self._gather_all(MOST_TERMS // self.width)
        if whole is None:
            self._outgrew = most
        else:
            self.known, self._tidy_size, self.complete = whole, len(whole), True
        return self.complete

    def finishing_cost(self) -> float:
        return self.oracle.listing_cost(self._skipped()) if self.oracle.can_list else np.inf

    def _skipped(self) -> int:
        """Attributes whose clauses absorb every pair that they separate: the core, once that is worth finding."""
        if not isinstance(self.known, Clauses) or self.oracle.listing_cost(0) < 8 * self.oracle.call_cost:
            return 0
        return self.core()

    def _absorb_all(self, most: int) -> Demands | None:
        skipped = self._skipped()
        kept = self.known.hardest(_TIDY_UP_TO).simplified()
        waiting = kept[:0]
        for block in self.oracle.all_broken(skipped):
            checkpoint()
            while len(block):
                # While few are kept little is absorbed, so a block's hardest clauses go first.
                block = block[unabsorbed(block.body, kept.body)]
                batch = 256 + len(kept) // 2
                if len(waiting) + len(block) <= batch:
                    waiting += block
                    break
                block = (waiting + block).hardest(len(waiting) + len(block))
                kept, waiting, block = (kept + block[:batch]).simplified(), kept[:0], block[batch:]
                if len(kept) > most:
                    return None
        return (kept + waiting).simplified() if len(waiting) else kept

    def _gather_all(self, most: int) -> Demands | None:
        gathered = self.known[:0]
        for block in self.oracle.all_broken(0):
            gathered += block
            if len(gathered) > most:
                return None
        return gathered.simplified()

    def sampling_cost(self) -> float:
        return 0.0 if self.complete else self.oracle.listing_cost(0)

    def sample(self, count: int) -> None:
        """Learn the `count` hardest demands of the whole table."""
        if self.complete or self.sampled >= count:
            return
        blocks, held, bar = [self.known[:0]], 0, np.inf

        def longest() -> float:
            return bar - 1

        for block in self.oracle.all_broken(0, longest):
            checkpoint()
            blocks.append(block[np.flatnonzero(block.offers() < bar)])
            held += len(blocks[-1])
            if held > 2 * count:
                blocks, held = [blocks[0].joined(*blocks[1:]).hardest(count)], count
                bar = int(blocks[0].offers()[-1])
        hardest = blocks[0].joined(*blocks[1:]).hardest(count)
        self.sampled = count
        if bar == np.inf and held <= count:
            self.known, self.complete, self._tidy_size = hardest, True, 0
        else:
            self.known += hardest
        self.tidy()

    def recheck(self) -> int:
        """After rows came or went, retract the demands that no longer hold. Returns how many did."""
        holds = self.oracle.still_holds(self.known)
        if holds.all():
            return 0
        orphans, kept = self.known[~holds], self.known[holds]
        retracted = len(orphans)
        if isinstance(orphans, Clauses) and self.oracle.can_list:
            # Other rows may call for the same clause: they do when its complement still fails.
            for clause in bits.to_masks(orphans.hardest(_RECHECKED).body):
                others = kept.broken_by(self.everything & ~clause)
                if not len(others):
                    kept += (others := self.oracle.broken(self.everything & ~clause).hardest(1))
                retracted -= bool(len(others))
        self.known, self._tidy_size = kept, 0
        if retracted:
            self.reopen()
        return retracted

    def reopen(self) -> None:
        """The table may now call for demands that are not known."""
        self.complete, self._outgrew, self.sampled = False, 0, 0
