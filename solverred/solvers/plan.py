"""A problem cut down to the attributes that are still undecided, renumbered for the kernels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.demands import Clauses, Demands

_DEGREE_CELLS = 1 << 17


@dataclass(frozen=True, eq=False)
class Plan:
    constraints: Constraints
    forced: int
    """Required attributes, and those that some clause leaves no alternative to."""
    attributes: np.ndarray
    """The others that are allowed, by rising cost and then falling degree. Their positions are the local numbers."""
    base_cost: int

    @classmethod
    def of(cls, known: Demands, constraints: Constraints) -> tuple[Plan, Demands] | None:
        """The plan and the demands that it leaves open, or None if they cannot be met."""
        forced = constraints.required
        while True:
            offered, known = constraints.open_to(forced), known.broken_by(forced) if forced else known
            if not constraints.allows(forced) or known.unmet(forced | offered).any():
                return None
            if not isinstance(known, Clauses) or not (unavoidable := known.needed(offered)):
                break
            forced |= unavoidable
        free = np.array(bits.members(offered), np.int64)
        degrees = known[: 64 + _DEGREE_CELLS // max(known.width, 1)].shares(forced).sum(axis=0)
        attributes = free[np.lexsort((-degrees[free], np.array(constraints.costs, np.int64)[free]))]
        return cls(constraints, forced, attributes, constraints.cost(forced)), known

    def parts(self, clauses: Demands) -> list[tuple[int, Demands]]:
        """The open clauses in parts that no attribute, fee or exclusive group links, smallest first."""
        offered, parts = self.constraints.open_to(self.forced), []
        links = [*self.constraints.exclusive, *(group for _, group in self.constraints.fees)]
        while len(clauses):
            attributes, before = bits.to_masks(clauses.body[:1])[0] & offered, 0
            while attributes != before:
                before, inside = attributes, ~clauses.unmet(attributes)
                attributes |= bits.to_masks(np.bitwise_or.reduce(clauses.body[inside], keepdims=True))[0] & offered
                for group in links:
                    attributes |= group & offered if group & attributes else 0
            parts.append((attributes, clauses[inside]))
            clauses = clauses[~inside]
        return sorted(parts, key=lambda part: part[0].bit_count())

    def within(self, attributes: int) -> Plan:
        flags = bits.to_flags(bits.to_words([attributes], len(self.numbers)), len(self.numbers))[0]
        return replace(self, attributes=self.attributes[flags[self.attributes]])

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each attribute's local number, or -1."""
        numbers = np.full(len(self.constraints.costs), -1)
        numbers[self.attributes] = np.arange(self.width)
        return numbers

    @property
    def width(self) -> int:
        return len(self.attributes)

    @property
    def costs(self) -> np.ndarray:
        return np.array(self.constraints.costs, np.int64)[self.attributes]

    def local(self, words: np.ndarray) -> np.ndarray:
        return bits.renumbered(words, self.numbers, self.width)

    def local_sets(self, masks: list[int]) -> np.ndarray:
        return self.local(bits.to_words(masks, len(self.numbers)))

    def original(self, words: np.ndarray) -> np.ndarray:
        """Local sets as whole answers."""
        width = len(self.numbers)
        return bits.renumbered(words, self.attributes, width) | bits.to_words([self.forced], width)
