"""Presolve: settle the attributes that leave no choice, and renumber the rest for the kernels.

An attribute is forced if it is required, or is the last one allowed in some clause. Forcing one may rule out its rivals
in an exclusive group, and so force others. What remains is the *residual* problem, which is often far smaller, and may
fall into parts that can be solved apart.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.requirements import Requirements

_DEGREE_CELLS = 1 << 17
"""Degrees only order the attributes, so they are counted on about this many cells of the hardest requirements."""
_LEAST_COUNTED = 64


@dataclass(frozen=True, eq=False)
class Residual:
    constraints: Constraints
    forced: int
    """Required attributes, and those that some clause leaves no alternative to."""
    attributes: np.ndarray
    """The others that are allowed, by rising cost and then falling degree. Their positions are the local numbers."""
    base_cost: int
    """What the forced attributes cost."""

    @classmethod
    def of(cls, known: Requirements, constraints: Constraints) -> tuple[Residual, Requirements] | None:
        """The residual and the requirements that it leaves open, or None if they cannot be met."""
        forced = constraints.required
        while True:
            offered, known = constraints.open_to(forced), known.broken_by(forced) if forced else known
            if not constraints.allows(forced) or known.unmet(forced | offered).any():
                return None
            if not known.clausal or not (unavoidable := known.needed(offered)):
                break
            forced |= unavoidable
        free = np.array(bits.members(offered), np.int64)
        degrees = known[: _LEAST_COUNTED + _DEGREE_CELLS // max(known.width, 1)].shares(forced).sum(axis=0)
        attributes = free[np.lexsort((-degrees[free], np.array(constraints.costs, np.int64)[free]))]
        return cls(constraints, forced, attributes, constraints.cost(forced)), known

    def parts(self, clauses: Requirements) -> list[tuple[int, Requirements]]:
        """The open clauses in parts that no attribute, fee or exclusive group links, smallest first."""
        offered, parts = self.constraints.open_to(self.forced), []
        links = [*self.constraints.exclusive, *(group for _, group in self.constraints.fees)]
        while len(clauses):
            attributes, before = bits.to_masks(clauses.body[:1])[0] & offered, 0
            while attributes != before:
                before, inside = attributes, ~clauses.unmet(attributes)
                attributes |= bits.union_of(clauses.body[inside]) & offered
                for group in links:
                    attributes |= group & offered if group & attributes else 0
            parts.append((attributes, clauses[inside]))
            clauses = clauses[~inside]
        return sorted(parts, key=lambda part: part[0].bit_count())

    def within(self, attributes: int) -> Residual:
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
