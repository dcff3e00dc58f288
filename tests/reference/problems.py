"""Every question, answered by trying every subset."""

import math
from collections import Counter
from decimal import Decimal
from functools import cache, cached_property
from itertools import combinations

import numpy as np

from tests.reference.degrees import Distributions
from tests.reference.sets import TIE, absorbed, hitting_masks, subsets


class Problem:
    """`useful` may leave out attributes that separate nothing, so that wide tables stay within reach."""

    def __init__(
        self, meaning, costs=None, shared_costs=(), require=(), forbid=(), at_most_one=(), max_loss=0.0, redundancy=0,
        useful=None,
    ):  # fmt: skip
        self.meaning, self.names = meaning, meaning.names
        self.useful = self.names if useful is None else useful
        self.costs, self.fees = costs or dict.fromkeys(self.names, 1), shared_costs
        self.required = frozenset(require)
        self.constraints = [
            *(("require", a) for a in require),
            *(("forbid", a) for a in forbid),
            *(("at_most_one", frozenset(group)) for group in at_most_one),
        ]
        self.allowance = math.floor(max_loss * meaning.judged.sum() + TIE)
        losses = [frozenset(lost) for size in range(redundancy + 1) for lost in combinations(self.useful, size)]
        self._harmless = [lost for lost in losses if not lost or self._loses_nothing(meaning.everything - lost)]
        self.losses = [lost for lost in losses if not lost or self.suffices(meaning.everything - lost)]
        self._preserves = cache(lambda chosen: all(self.suffices(chosen - lost) for lost in self.losses))

    def cost(self, chosen):
        amounts = [self.costs[a] for a in chosen] + [fee for fee, group in self.fees if set(chosen) & set(group)]
        return float(sum(Decimal(str(amount)) for amount in amounts))

    def _loses_nothing(self, chosen):
        return (
            not self.meaning.worse(chosen).any() if self.meaning.epsilon is None else self.meaning.suffices(chosen, 0)
        )

    def suffices(self, chosen):
        meaning = self.meaning
        if meaning.epsilon is not None or (isinstance(meaning, Distributions) and not self.allowance):
            return bool(meaning.suffices(chosen, meaning.epsilon or 0))
        return bool(meaning.worse(chosen).sum() <= self.allowance)

    def preserves(self, chosen):
        return self._preserves(frozenset(chosen))

    def given_up(self, chosen):
        meaning, chosen = self.meaning, frozenset(chosen)
        if meaning.epsilon is None:
            return meaning.labelled(meaning.worse(chosen))
        return () if (outvoted := meaning.outvoted(chosen)) is None else meaning.labelled(outvoted)

    def feasible(self, chosen, constraints=None):
        holds = {
            "require": lambda a: a in chosen,
            "forbid": lambda a: a not in chosen,
            "at_most_one": lambda group: len(group & chosen) <= 1,
        }
        return all(holds[kind](value) for kind, value in (self.constraints if constraints is None else constraints))

    def redundant(self, chosen):
        return tuple(a for a in self.names if a in chosen - self.required and self.preserves(chosen - {a}))

    def is_reduct(self, chosen):
        chosen = frozenset(chosen)
        return self.feasible(chosen) and self.preserves(chosen) and not self.redundant(chosen)

    @cached_property
    def reducts(self):
        return {chosen for chosen in subsets(self.useful) if self.is_reduct(chosen)}

    @cached_property
    def minimum(self):
        return min(map(self.cost, self.reducts))

    @cached_property
    def core(self):
        return tuple(a for a in self.names if a in self.useful and not self.preserves(self.meaning.everything - {a}))

    @cached_property
    def clauses(self):
        """The complements of the largest failing sets."""
        return absorbed(
            frozenset(self.useful) - failing for failing in subsets(self.useful) if not self.preserves(failing)
        )

    def satisfiable(self, constraints):
        return any(self.feasible(chosen, constraints) and self.preserves(chosen) for chosen in subsets(self.useful))

    def smallest_conflict(self):
        return next(len(some) for some in subsets(set(self.constraints)) if not self.satisfiable(some))

    def assured_rows(self, chosen):
        """The positive rows after the worst failure that the whole table survives with no row given up."""
        return min(int(self.meaning.kept(chosen - lost).sum()) for lost in self._harmless)

    def assured_merit(self, chosen):
        return min(self.meaning.merit(chosen - lost) for lost in self._harmless)

    def tradeoff(self, budget, by_merit=False):
        """The most positive rows, or the greatest merit, that a feasible set within the budget gives."""
        within = (chosen for chosen in subsets(self.useful) if self.feasible(chosen) and self.cost(chosen) <= budget)
        return max(map(self.assured_merit if by_merit else self.assured_rows, within), default=None)

    def confused_without(self, chosen, attribute):
        worse = self.meaning.worse if self.meaning.outvoted(chosen) is None else self.meaning.outvoted
        return self.meaning.labelled(worse(chosen - {attribute}) & ~worse(chosen))

    def substitutes(self, chosen, attribute):
        swaps = {a: chosen - {attribute} | {a} for a in self.names if a not in chosen}
        return tuple(a for a, swapped in swaps.items() if self.feasible(swapped) and self.preserves(swapped))

    def heuristic(self, method, prune, start=()):
        """A paper's method, without constraints. Ties go in column order."""
        meaning, chosen, self.picks, self.stalls = self.meaning, frozenset(start), [], []
        if method == "pair-count":
            cells = meaning.cells()
            counts = Counter(a for cell in cells for a in cell)
            for a in sorted(self.names, key=lambda a: -counts[a]):
                if not self.preserves(chosen) and any(a in cell and not cell & chosen for cell in cells):
                    chosen |= {a}
                    self.picks.append(a)
        elif method == "significance-matrix":
            columns = meaning.significance(meaning.everything)
            chosen |= {a for a in self.core if (columns[a] > TIE).all()}
        else:
            chosen |= set(self.core)
        while not self.preserves(chosen):
            scores = self._scores(method, chosen)
            self.picks.append(next(a for a in scores if scores[a] >= max(scores.values()) - TIE))
            self.stalls += [] if max(scores.values()) > TIE else self.picks[-1:]
            chosen |= {self.picks[-1]}
        for a in self.names if prune else ():
            if self.preserves(chosen - {a}):
                chosen -= {a}
        return chosen

    def _scores(self, method, chosen):
        meaning, others = self.meaning, [a for a in self.names if a not in chosen]
        if method == "degree":
            counts = Counter(a for clause in meaning.raw_clauses() if not clause & chosen for a in clause)
            return {a: counts[a] for a in others}
        if method == "significance":
            return {a: meaning.dependency(chosen | {a}) - meaning.dependency(chosen) for a in others}
        return {a: np.count_nonzero(column > TIE) for a, column in meaning.gains(chosen).items()}


class Listed(Problem):
    """For more attributes than can be tried one subset at a time: the reducts come from the clauses of all pairs."""

    def __init__(self, meaning, clauses, **wishes):
        super().__init__(meaning, **wishes)
        required = sum(1 << bit for bit, a in enumerate(self.names) if a in self.required)
        masks = hitting_masks([clause for clause in clauses if not clause & required], len(self.names))
        found = (frozenset(a for bit, a in enumerate(self.names) if (mask | required) >> bit & 1) for mask in masks)
        self.reducts = set(filter(self.feasible, found))
