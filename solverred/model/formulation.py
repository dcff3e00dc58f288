"""A problem as constraints on Boolean variables, in no solver's terms yet.

This is the one place that says what costs, constraints and requirements mean. The encodings to CNF and CP-SAT and the
OPB and LP files only spell it out. Attribute `a` is variable `a + 1`, and a negative literal is a negated variable.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.requirements import NEED, Requirements, SoftGroups


class AtLeast(NamedTuple):
    """The weights of the true literals add up to `bound` or more. Weights are positive."""

    literals: Sequence[int]
    weights: Sequence[int]
    bound: int

    @classmethod
    def at_most(cls, literals: Sequence[int], weights: Sequence[int], bound: int) -> AtLeast:
        return cls([-literal for literal in literals], weights, sum(weights) - bound)


def literals_of(attributes: int, sign: int = 1) -> list[int]:
    return [sign * (attribute + 1) for attribute in bits.members(attributes)]


class Formulation:
    """It starts with the costs and constraints. Every list only grows, so an encoding can follow it."""

    def __init__(self, constraints: Constraints) -> None:
        self.width = self.variables = len(constraints.costs)
        self.clauses: list[list[int]] = []
        self.units = literals_of(constraints.required) + literals_of(constraints.forbidden, -1)
        self.at_most_one = [literals_of(group) for group in constraints.exclusive if group.bit_count() > 1]
        self.inequalities: list[AtLeast] = []
        self.fees = [(self.new_variable(), literals_of(group)) for _, group in constraints.fees]
        """Each fee's variable, which is true when one of its attributes is."""
        prices = enumerate([*constraints.costs, *(fee for fee, _ in constraints.fees)], 1)
        self.prices = {variable: price for variable, price in prices if price}
        """The cost to minimise: what making each variable true costs."""
        self.given_up: dict[int, int] = {}
        """Per soft group, the variable that lets it be broken."""

    def new_variable(self) -> int:
        self.variables += 1
        return self.variables

    def require(self, requirements: Requirements, resolution: int = NEED, soft: bool = False) -> None:
        """Add requirements. If `soft`, each may be broken when the group of its first witness is given up.

        With a `resolution` below `NEED`, terms are rounded up to so many steps. That keeps the numbers small and only
        weakens a threshold, so bounds stay true, but a solution must then be checked.
        """
        clauses, thresholds = requirements.by_kind()
        members, starts = bits.to_members(clauses.body)
        flat = (members + 1).tolist()
        spelt = [flat[start:stop] for start, stop in pairwise(starts.tolist())]
        for clause, owner in zip(spelt, clauses.witnesses[:, 0].tolist(), strict=True) if soft else ():
            clause.append(self._escape(owner))
        self.clauses += spelt
        for terms, owner in zip(-(-thresholds.body // (NEED // resolution)), thresholds.witnesses[:, 0], strict=True):
            used = np.flatnonzero(terms)
            escape = [self._escape(int(owner))] if soft else []
            weights = terms[used].tolist() + [resolution] * soft
            self.inequalities.append(AtLeast((used + 1).tolist() + escape, weights, resolution))

    def _escape(self, owner: int) -> int:
        if owner not in self.given_up:
            self.given_up[owner] = self.new_variable()
        return self.given_up[owner]

    def limit_loss(self, groups: SoftGroups) -> None:
        """Keep the soft groups that were added so far within their budget."""
        weights = groups.weights[list(self.given_up)].tolist()
        if sum(weights) > groups.budget:
            self.inequalities.append(AtLeast.at_most(list(self.given_up.values()), weights, groups.budget))

    def require_soft(self, groups: SoftGroups, resolution: int = NEED) -> None:
        self.require(groups.members, resolution, soft=True)
        self.limit_loss(groups)

    def block(self, reduct: int) -> None:
        """Rule out a set and its supersets."""
        self.clauses.append(literals_of(reduct, -1))
