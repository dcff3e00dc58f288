"""Rules for prediction.

The fewest certain rules fit every row, noise included, and a condition on one narrow bin fits few new rows. So these
rules test thresholds, may exclude a category, and are dropped if they rest on too few rows. The table is covered
greedily several times over, and the fewest rules are chosen that cover what all of them do: again a hitting set.
"""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from solverred.common.clock import GRACE, STOPS, Clock, checkpoint, status_of
from solverred.criteria.positive_region import PositiveRegion
from solverred.model import bits
from solverred.model.effort import CALL, MILLISECOND, SECOND
from solverred.oracles.protocols import Settings
from solverred.rules.choosing import distinct, hitting_set
from solverred.rules.coding import Coded, Scale, size_of
from solverred.rules.cutting import round_between
from solverred.rules.finding import described
from solverred.rules.growing import grow
from solverred.rules.records import Condition, Rule, Rules
from solverred.solvers.portfolio import Portfolio
from solverred.solvers.search import Search
from solverred.table.columns import Column
from solverred.table.rows import Rows

_THRESHOLDS, _LEVELS = 32, 64
"""A column offers at most so many thresholds, or its so many commonest values. More predicted no better."""
_TEST_BITS, _LEAST_OFFERED = 1 << 32, 3
"""It offers fewer, down to the second number, where the tests of all rows would take more bits than the first."""
_MS = (32.0, 8.0, 128.0) * 3
"""The m with which each cover is grown. Further covers predicted no better."""
_COVERING = 2 * SECOND
"""No cover is begun after this effort, so a large table gets fewer."""
_CHOOSING = 10 * MILLISECOND
"""The effort of choosing among one class's rules. A proof would not make them predict better."""
_CHOOSING_WORDS = 1 << 25
"""There is no choosing if the rules' rows take more words than this. So large a table has had only one cover."""


class Learner:
    def __init__(self, rows: Rows, min_support: int, max_error: float, seed: int) -> None:
        assert rows.decision is not None
        offered = max(_LEAST_OFFERED, _TEST_BITS // (2 * rows.width * rows.size))
        scales = [_scale(column, min(_THRESHOLDS, offered)) for column in rows.conditions]
        self._rows, self._min_support, self._max_error, self._seed = rows, min_support, max_error, seed
        self._table, self._classes = Coded(scales, rows.size, lenient=False), Scale.of_levels(rows.decision)
        self._tests = self._table.all_tests(min(_LEVELS, offered))
        self._lines, codes = self._table.passing(self._tests), self._classes.codes
        self._members = {code: self._table.set_of(codes == code) for code in np.unique(codes).tolist()}
        self._grown: defaultdict[int, list[np.ndarray]] = defaultdict(list)
        """Per class, the tests of each rule."""

    def rules(self, clock: Clock, notes: tuple[str, ...]) -> Rules:
        status, random, effort, covers = "heuristic", np.random.default_rng(self._seed), 0.0, 0
        try:
            with clock.running(GRACE):
                while covers < len(_MS) and effort < _COVERING:
                    effort, covers = effort + self._cover(_MS[covers], random), covers + 1
        except STOPS as stop:
            status = status_of(stop)
        rules, uncovered = [], 0
        measure = PositiveRegion().bind(self._rows, Settings()).measure
        assert measure is not None
        positive = self._table.set_of(measure.consistent())
        for code, members in self._members.items():
            own = [self._centred(code, tests) for tests in self._chosen(code)]
            rules += sorted((self._rule(code, tests) for tests in own), key=lambda rule: -rule.support)
            missed = members & positive
            for tests in own:
                missed &= ~self._matched(tests)
            uncovered += size_of(missed)
        return Rules(
            rules=tuple(rules),
            lower_bound=None,
            optimal=False,
            status=status,
            uncovered=uncovered,
            seconds=clock.seconds,
            criterion=PositiveRegion.name,
            rows=self._rows.size,
            consistent_rows=measure.consistent_count,
            notes=notes,
            **described(self._table, self._classes),
        )

    def _cover(self, m: float, random: np.random.Generator) -> float:
        """Grow a rule from each row, in random order, that no rule of its class matches yet. Returns the effort."""
        everyone = self._table.everyone
        waiting, effort = everyone.copy(), 0.0
        for row in random.permutation(self._table.size).tolist():
            if waiting[row >> 6] >> (row & 63) & 1:
                code, offered = (
                    int(self._classes.codes[row]),
                    np.flatnonzero(self._lines[:, row >> 6] >> (row & 63) & 1),
                )
                members = self._members[code]
                rule = grow(self._lines, offered, waiting & members, everyone & ~members, m, self._max_error)
                support = size_of(rule.matched & members)
                if support >= self._min_support and support > size_of(rule.matched & everyone & ~members):
                    self._grown[code].append(rule.tests.copy())
                waiting &= ~(rule.matched & members)
                effort += rule.effort + CALL + 4 * (len(self._lines) + len(members))
        return effort

    def _matched(self, tests: np.ndarray) -> np.ndarray:
        return np.bitwise_and.reduce(self._lines[tests], axis=0)

    def _chosen(self, code: int) -> list[np.ndarray]:
        grown = sorted(self._grown[code], key=len)
        if not 0 < len(grown) * self._table.words <= _CHOOSING_WORDS:
            return grown
        covered = np.array([self._matched(tests) & self._members[code] for tests in grown])
        kept, portfolio = distinct(covered), Portfolio(seed=self._seed)
        search = Search(hitting_set(covered[kept], self._table.size))
        portfolio.find_first(search, 0)
        portfolio.minimise(search, _CHOOSING)
        return [grown[at] for at in kept[bits.members(search.best or 0)]]

    def _centred(self, code: int, taken: np.ndarray) -> np.ndarray:
        """Move each threshold to the middle of those that serve as well, which leaves a margin on both sides."""
        taken, members, tests = taken.copy(), self._members[code], self._tests
        for at, test in enumerate(taken.tolist()):
            attribute, low, high = tests[test].tolist()
            if not self._table.scales[attribute].sign or not 0 < low <= high:
                continue
            alike = np.flatnonzero((tests[:, 0] == attribute) & (tests[:, 2] > 0) & ((tests[:, 1] == 1) == (low == 1)))
            before, after = self._matched(taken), self._matched(np.delete(taken, at)) & self._lines[alike]
            serving = alike[~((before & members & ~after) | (after & ~members & ~before)).any(axis=1)]
            taken[at] = serving[len(serving) // 2]
        return taken

    def _rule(self, code: int, taken: np.ndarray) -> Rule:
        """Two thresholds on one measurement become an interval."""
        tests: list[list[int]] = []
        for attribute, low, high in sorted(self._tests[taken].tolist()):
            if tests and tests[-1][0] == attribute and self._table.scales[attribute].cuts and 0 < low <= high:
                tests[-1][1:] = low, min(high, tests[-1][2])
            else:
                tests.append([attribute, low, high])
        conclusion = Condition(self._classes.name, "is", self._classes.levels[code - 1])
        return self._table.rule(np.array(tests, np.int32).reshape(-1, 3), conclusion, ~self._members[code])


def _scale(column: Column, thresholds: int) -> Scale:
    checkpoint()
    if column.order is not None and len(column.order) > 2:
        ranks = {level: rank for rank, level in enumerate(column.order, 1)}
        codes = np.array([0, *map(ranks.__getitem__, column.listed_levels())])[column.codes]
        return Scale(column.name, codes, tuple(column.order), sign=1, is_ranked=True)
    numbers = column.numbers() if column.numeric and column.exact else np.empty(0)
    rising = np.sort(numbers[~np.isnan(numbers)])
    values = np.unique(rising)
    if np.isin(values, (0, 1)).all():  # a category, or a flag
        return Scale.of_levels(column)
    lows = (
        values if len(values) <= thresholds else rising[np.arange(1, thresholds + 1) * len(rising) // (thresholds + 1)]
    )
    places = np.unique(values.searchsorted(lows).clip(max=len(values) - 2)) if len(values) > 1 else ()
    return Scale.of_numbers(column.name, numbers, [round_between(*values[at : at + 2].tolist()) for at in places], 1)
