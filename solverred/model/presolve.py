"""Presolve: settle the attributes that leave no choice, and renumber the rest for the kernels.

An attribute is forced if it is required, or is the last one allowed in some clause. Forcing one may rule out its rivals
in an exclusive group, and so force others. What remains is the *residual* problem, which is often far smaller, and may
fall into parts that can be solved apart.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from solverred.model import bits, domination
from solverred.model.constraints import Constraints
from solverred.model.incidence import Incidence
from solverred.model.problem import Problem
from solverred.model.requirements import Clauses, Requirements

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

    def undominated(self, clauses: Requirements) -> tuple[Residual, Requirements]:
        """What the domination rules leave. They hold for the minimum alone, and only where costs simply add up."""
        fates = domination.fates(Incidence.of(self.local(clauses.body), self.width), self.costs)
        own = fates[: self.width]
        forced = self.forced | bits.mask_of(self.attributes[own == domination.FORCED])
        left = Residual(
            self.constraints, forced, self.attributes[own == domination.KEPT], self.constraints.cost(forced)
        )
        return left, clauses[fates[self.width :] == domination.KEPT]

    def look_alikes(self, clauses: Requirements) -> Iterator[tuple[int, int]]:
        """Pairs of an attribute and a later one that is in just the same of these clauses."""
        holders, firsts = bits.transposed(clauses.body, clauses.width), dict[bytes, int]()
        for attribute in self.attributes.tolist():
            if (first := firsts.setdefault(holders[attribute].tobytes(), attribute)) != attribute:
                yield first, attribute

    def twins(self, problem: Problem) -> int:
        """The attributes that an earlier one, which costs no more, can replace in any answer."""
        pairs = self.look_alikes(problem.known.broken_by(self.forced)) if problem.known.clausal else ()
        return bits.mask_of(later for first, later in pairs if problem.are_twins(first, later))

    def parts(self, clauses: Requirements) -> list[tuple[Residual, Requirements]]:
        """The open clauses in parts that no attribute, fee or exclusive group links, smallest first."""
        if not clauses.is_sparse and self._hang_together(clauses):
            return [(self, clauses)]
        links = self.local_sets([*self.constraints.exclusive, *(group for _, group in self.constraints.fees)])
        labels = Incidence.of(np.concatenate((self.local(clauses.body), links)), self.width).components()
        own, of_clauses = labels[: self.width], labels[self.width :][: len(clauses)]
        parts = [
            (replace(self, attributes=self.attributes[own == label]), clauses[of_clauses == label])
            for label in np.unique(of_clauses)
        ]
        return sorted(parts, key=lambda part: part[0].width)

    def _hang_together(self, clauses: Requirements) -> bool:
        """A quick test for long clauses: all meet one that meets the first."""
        offered = reached = bits.mask_of(self.attributes)
        reached &= bits.union_of(clauses.body[~clauses.unmet(bits.union_of(clauses.body[:1]) & offered)])
        return bool(len(clauses)) and not clauses.unmet(reached).any()

    def within(self, attributes: int) -> Residual:
        return replace(self, attributes=self.attributes[np.sort(self.local_members(attributes))])

    def as_problem(self, clauses: Requirements) -> Problem:
        """These open clauses as a problem on the local numbers. Its costs come on top of `base_cost`."""
        whole = self.constraints

        def local(group: int) -> int:
            return bits.mask_of(self.local_members(group))

        fees = tuple((fee, local(group)) for fee, group in whole.fees if not group & self.forced and local(group))
        exclusive = tuple(filter(None, map(local, whole.exclusive)))
        constraints = Constraints(tuple(self.costs.tolist()), fees, exclusive=exclusive)
        return Problem.of(Clauses(self.width, self.local(clauses.body), clauses.witnesses), constraints)

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each attribute's local number, or -1."""
        numbers = np.full(len(self.constraints.costs), -1)
        numbers[self.attributes] = np.arange(self.width)
        return numbers

    @property
    def width(self) -> int:
        return len(self.attributes)

    @cached_property
    def costs(self) -> np.ndarray:
        return np.array(self.constraints.costs, np.int64)[self.attributes]

    def local(self, words: np.ndarray) -> np.ndarray:
        return bits.renumbered(words, self.numbers, self.width)

    def local_members(self, attributes: int) -> np.ndarray:
        numbers = self.numbers[bits.members(attributes)]
        return numbers[numbers >= 0]

    def local_sets(self, masks: list[int]) -> np.ndarray:
        return self.local(bits.to_words(masks, len(self.numbers)))

    def original(self, words: np.ndarray) -> np.ndarray:
        """Local sets as whole answers."""
        width = len(self.numbers)
        return bits.renumbered(words, self.attributes, width) | bits.to_words([self.forced], width)
