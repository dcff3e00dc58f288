"""The formula: some feasible set that costs less than the bound meets these clauses.

Attribute `a` is variable `a + 1`. A variable for each fee follows, and then those of the counters. Any set of that kind
satisfies the formula when each other variable is given its stated meaning, so a refutation shows that there is none.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from solverred.certificates.checker.claim import Claim
from solverred.certificates.checker.folder import FORMULA, Flaw

MOST_CLAUSES = 5_000_000
"""More would take gigabytes to hold."""


class Formula:
    def __init__(self, claim: Claim, clauses: Iterable[Iterable[int]], bound: int, most: int = MOST_CLAUSES) -> None:
        """It gives up beyond `most` clauses, so that a short claim cannot ask for endless work."""
        self.variables, self._most = len(claim.costs) + len(claim.fees), most
        self.clauses = [[attribute + 1 for attribute in clause] for clause in clauses]
        self.clauses += [[attribute + 1] for attribute in claim.required]
        self.clauses += [[-attribute - 1] for attribute in claim.forbidden]
        for group in claim.exclusive:
            self._at_most({attribute + 1: 1 for attribute in group}, 1)
        for fee, (_, group) in enumerate(claim.fees, len(claim.costs) + 1):
            self.clauses += [[-attribute - 1, fee] for attribute in group]
        self._at_most(dict(enumerate([*claim.costs, *(fee for fee, _ in claim.fees)], 1)), bound - 1)

    def _at_most(self, weights: Mapping[int, int], limit: int) -> None:
        """The true variables weigh `limit` at most.

        This is Bailleux, Boufkhad and Roussel's global polynomial watchdog: long addition in binary, with a counter for
        each digit. The `tare` is added too, so that passing the limit shows in the highest digit alone. With weights of
        1 it is a single counter.
        """
        if limit < 0:
            self.clauses.append([])
            return
        self.clauses += [[-variable] for variable, weight in weights.items() if weight > limit]
        weights = {variable: weight for variable, weight in weights.items() if weight <= limit}
        if sum(weights.values()) <= limit:
            return
        highest = max(weights.values()).bit_length() - 1
        tare = -(limit + 1) % (1 << highest)
        carries: list[int] = []
        for digit in range(highest + 1):
            too_many = (limit + 1 + tare) >> digit
            ones = [variable for variable, weight in weights.items() if weight >> digit & 1]
            counter = self._sum(self._count(ones, too_many), carries, too_many)
            carries = counter[1 - (tare >> digit & 1) :: 2]
        self.clauses.append([-counter[too_many - 1]])

    def _count(self, variables: list[int], cap: int) -> list[int]:
        """A counter: its variable number `i`, from 0, means that more than `i` of these are true. It stops at `cap`."""
        if len(variables) < 2:
            return variables
        half = len(variables) // 2
        return self._sum(self._count(variables[:half], cap), self._count(variables[half:], cap), cap)

    def _sum(self, left: list[int], right: list[int], cap: int) -> list[int]:
        if not left or not right:
            return left or right
        total = [self.variables + place for place in range(1, min(len(left) + len(right), cap) + 1)]
        self.variables = total[-1]
        for i in range(len(left) + 1):
            for j in range(i == 0, min(len(right), cap - i) + 1):
                self.clauses.append([-left[i - 1]] * (i > 0) + [-right[j - 1]] * (j > 0) + [total[i + j - 1]])
            if len(self.clauses) > self._most:
                raise Flaw(f"{FORMULA} is too short to be the witnesses' clauses with the claimed bound")
        return total

    def lines(self) -> list[str]:
        """In the DIMACS format."""
        return [f"p cnf {self.variables} {len(self.clauses)}\n", *map(line_of, self.clauses)]


def line_of(clause: Iterable[int]) -> str:
    return " ".join([*map(str, clause), "0\n"])
