"""From a sample to its columns: rank them, state what must be kept, and solve that."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.selection import elimination
from solverred.selection.coverage import SCALE, Choice
from solverred.selection.elimination import Ranking
from solverred.selection.hunches import hunches
from solverred.selection.linear import Marginals
from solverred.selection.sample import Sample

_LEAST_SHARE = 0.5
"""A column stands in for another only if it carries so much of it. In a short, wide table, chance raises that bar."""
_CHANCE = 4
"""The best of m columns of noise carries about 2 ln(m) / rows of any other. This is twice that."""
_STAND_INS = 8
"""Per useful column, so many of the best stand-ins are offered, and as many of the cheapest."""
_NEXT_TO_NOTHING = 0.1
"""Where a ranking removes less than this part of the error, hunches are tried."""
_FREE = 1e-3
"""When ranking by price, a free column counts as this part of the mean price."""


@dataclass(frozen=True)
class Goal:
    constraints: Constraints
    size: int | None
    tolerance: float
    seed: int


class Chooser:
    """`chosen` is always an allowed set: at first the columns that predict on their own, and at last the answer."""

    def __init__(self, sample: Sample, goal: Goal) -> None:
        self.sample, self._goal, self.marginals = sample, goal, Marginals(sample)
        self.ranking: Ranking | None = None
        self._choice: Choice | None = None
        self._pool = np.empty(0, np.int64)

    @property
    def chosen(self) -> int:
        if self._choice and self._choice.chosen:
            return bits.mask_of(self._pool[bits.members(self._choice.chosen)])
        constraints, chosen = self._goal.constraints, self._goal.constraints.required
        if self._choice is None:
            telling = np.flatnonzero(self.marginals.is_telling)
            for column in telling[np.argsort(-self.marginals.gains[telling], kind="stable")].tolist():
                if self._goal.size is None or chosen.bit_count() < self._goal.size:
                    chosen |= 1 << column & constraints.open_to(chosen)
        return chosen

    @property
    def is_proven(self) -> bool:
        return self._choice is not None and self._choice.is_proven

    def run(self) -> int:
        self.ranking, allowance = self._rank()
        constraints, size = self._goal.constraints, self._goal.size
        worths = self.ranking.worths()
        offers = self._offers(worths)
        self._choice = choice = Choice(offers, constraints.among(self._pool.tolist()), size)
        if size is None:
            spared = allowance / worths.sum() if len(worths) else 0.0
            choice.keep_cheaply(int(np.ceil((1 - spared) * offers.max(axis=1, initial=0).sum())))
        else:
            choice.keep_most()
        return self.chosen

    def _rank(self) -> tuple[Ranking, float]:
        """The ranking to build on, and how much of its gain may be given up."""
        constraints, width = self._goal.constraints, len(self.sample.cells)
        required, forbidden = bits.to_flags(bits.to_words([constraints.required, constraints.forbidden], width), width)
        usable = np.flatnonzero(~forbidden & (self.marginals.value_counts > 1))
        prices = np.array(constraints.costs, float)
        for fee, group in constraints.fees:
            prices[bits.members(group)] += fee / max(group.bit_count(), 1)
        plain = elimination.rank(self.sample, self.marginals, usable, required, np.ones(width), self._goal.seed)
        if plain.gain < _NEXT_TO_NOTHING * plain.errors[0] and len(usable) > 1:
            for hunch in hunches(self.sample, self.marginals, usable):
                plain = min(plain, self._with_hunch(plain, hunch, required), key=lambda ranking: -ranking.gain)
        enough = plain.errors[plain.best] + self._goal.tolerance * plain.gain
        rankings = [plain]
        if self._goal.size is None and len(set(prices[usable])) > 1:
            # Several cheap columns may replace a dear one, which shows only if the dear one goes first.
            prices += _FREE * prices.mean()
            rankings.append(elimination.rank(self.sample, self.marginals, usable, required, prices, self._goal.seed))

        def least_cost(ranking: Ranking) -> float:
            sizes = ranking.sizes[: ranking.best + 1][ranking.errors[: ranking.best + 1] <= enough]
            return constraints.cost(bits.mask_of(ranking.columns[: sizes[0]])) if len(sizes) else np.inf

        ranking = min(rankings, key=least_cost)
        return ranking, enough - ranking.errors[ranking.best]

    def _with_hunch(self, ranking: Ranking, hunch: np.ndarray, required: np.ndarray) -> Ranking:
        """The first columns of a ranking ranked again, with those of a hunch kept longest."""
        width, columns = len(required), ranking.columns
        is_first = np.isin(columns, hunch) | required[columns] | (np.arange(len(columns)) < len(ranking.worths()))
        favoured = required | np.isin(np.arange(width), hunch)
        again = elimination.rank(
            self.sample, self.marginals, columns[is_first], favoured, np.ones(width), self._goal.seed
        )
        return replace(again, columns=np.append(again.columns, columns[~is_first]))

    def _offers(self, worths: np.ndarray) -> np.ndarray:
        """Sets the pool of columns that the problem is about, and gives what each offers to each useful column."""
        assert self.ranking is not None
        constraints, ranked, count = self._goal.constraints, self.ranking.columns, len(worths)
        shares = self.marginals.shares(ranked[:count], ranked, in_turn=True).round(2)
        by_chance = min(_CHANCE * np.log(len(ranked) + 1) / len(self.sample), 1)
        shares[shares < max(_LEAST_SHARE, by_chance)] = 0
        costs = np.array(constraints.costs)[ranked]
        # Columns that add nothing fill up a size in order of rank. Exclusive groups may pass some of them over.
        wanted = count if self._goal.size is None else self._goal.size + sum(map(int.bit_count, constraints.exclusive))
        places = set(range(min(max(count, wanted), len(ranked))))
        for line in shares:
            able = np.flatnonzero(line)
            places.update(able[np.argsort(-line[able], kind="stable")[:_STAND_INS]].tolist())
            places.update(able[np.lexsort((-line[able], costs[able]))[:_STAND_INS]].tolist())
        at = sorted(places)
        unranked = bits.members(constraints.required & ~bits.mask_of(ranked[at]))
        self._pool = np.append(ranked[at], np.array(unranked, np.int64))
        whole = np.ceil(worths / worths.sum() * SCALE)
        offers = np.pad((shares[:, at] * whole[:, None]).astype(np.int64), ((0, 0), (0, len(unranked))))
        return offers
