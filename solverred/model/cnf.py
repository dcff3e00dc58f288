"""The encoding of a formulation as clauses, for the SAT back end and the DIMACS files."""

from __future__ import annotations

from itertools import accumulate

from pysat.card import CardEnc, EncType

from solverred.common.clock import checkpoint
from solverred.model.formulation import AtLeast, Formulation

_MOST_COPIES = 3
"""Where weights are this small on average, repeating each literal makes a cardinality constraint, which is compact."""


class Cnf:
    """Follows a formulation as it grows. Auxiliary variables come from the formulation, so they never collide."""

    def __init__(self, formulation: Formulation) -> None:
        self._formulation = formulation
        self._clauses = self._inequalities = 0
        self._started = False

    def new_clauses(self) -> list[list[int]]:
        """The clauses for whatever the formulation has gained since the last call."""
        formulation = self._formulation
        clauses = formulation.clauses[self._clauses :]
        if not self._started:
            clauses += [[literal] for literal in formulation.units]
            for group in formulation.at_most_one:
                clauses += self._cardinality(group, 1, EncType.seqcounter)
            clauses += [[-literal, fee] for fee, group in formulation.fees for literal in group]
        for inequality in formulation.inequalities[self._inequalities :]:
            checkpoint()
            clauses += self._at_least(inequality)
        self._clauses, self._inequalities, self._started = len(formulation.clauses), len(formulation.inequalities), True
        return clauses

    def _cardinality(self, literals: list[int], most: int, encoding: int) -> list[list[int]]:
        encoded = CardEnc.atmost(literals, most, top_id=self._formulation.variables, encoding=encoding)
        self._formulation.variables = max(self._formulation.variables, encoded.nv)
        return encoded.clauses

    def _at_least(self, inequality: AtLeast) -> list[list[int]]:
        slack = sum(inequality.weights) - inequality.bound
        if inequality.bound <= 0 or slack < 0:
            return [[]] * (slack < 0)
        terms = list(zip(inequality.literals, inequality.weights, strict=True))
        units = [[literal] for literal, weight in terms if weight > slack]
        terms = [(literal, weight) for literal, weight in terms if weight <= slack]
        total = sum(weight for _, weight in terms)
        if total <= slack:
            return units
        if total <= _MOST_COPIES * len(terms) and 2 * slack <= total:
            false = [-literal for literal, weight in terms for _ in range(weight)]
            return units + self._cardinality(false, slack, EncType.kmtotalizer)
        return units + self._diagram(terms, total - slack)

    def _diagram(self, terms: list[tuple[int, int]], bound: int) -> list[list[int]]:
        """A decision diagram, heaviest literals first. A node says that the literals from here on supply so much more.

        It has up to `bound` nodes per literal, and unit propagation on it misses nothing.
        """
        terms = sorted(terms, key=lambda term: -term[1])
        supplies = list(accumulate(weight for _, weight in reversed(terms)))[::-1]
        new_variable = self._formulation.new_variable
        nodes = {bound: new_variable()}
        clauses = [[nodes[bound]]]
        for (literal, weight), later in zip(terms, [*supplies[1:], 0], strict=True):
            below: dict[int, int] = {}
            for lack, node in nodes.items():
                # The rest must supply what this literal cannot, and everything unless it is true.
                for still, unless in ((lack - weight, []), (lack, [literal])):
                    if 0 < still <= later:
                        unless.append(below.get(still) or below.setdefault(still, new_variable()))
                    if still > 0:
                        clauses.append([-node, *unless])
            nodes = below
        return clauses
