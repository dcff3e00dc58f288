"""Brute force, straight from the definitions. It imports nothing from solverred, and compares all pairs of rows.

A *meaning* says which rows are positive under a set of attributes, and which fare worse than under all of them.
A `Problem` adds costs, constraints and a tolerance, and answers each question by trying every subset.
"""

import math
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from functools import cache, cached_property, reduce
from itertools import combinations

import numpy as np
import pandas as pd

TIE = 1e-9


def subsets(names):
    return [frozenset(chosen) for size in range(len(names) + 1) for chosen in combinations(names, size)]


def absorbed(sets):
    kept = []
    for candidate in sorted(set(sets), key=len):
        if not any(smaller <= candidate for smaller in kept):
            kept.append(candidate)
    return set(kept)


def hitting_sets(clauses):
    """Every minimal set that meets all clauses, by Berge's multiplication."""
    found = {frozenset()}
    for clause in clauses:
        found = absorbed(old if old & clause else old | {name} for old in found for name in clause)
    return found


def hitting_masks(clauses, width):
    """The same for clauses given as bit masks, from a table of all 2^width sets."""
    fails = np.zeros(1 << width, bool)
    fails[~np.asarray(clauses, int) & (len(fails) - 1)] = True
    for bit in range(width):
        halves = fails.reshape(-1, 2, 1 << bit)
        halves[:, 0] |= halves[:, 1]
    minimal = ~fails
    for bit in range(width):
        minimal.reshape(-1, 2, 1 << bit)[:, 1] &= fails.reshape(-1, 2, 1 << bit)[:, 0]
    return np.flatnonzero(minimal).tolist()


def _codes(values):
    numbers = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], dtype=int)


def _differ(column, missing):
    """Per pair of rows, whether a column read as categories separates them."""
    absent = column.isna().to_numpy()
    codes = _codes(None if gone else value for value, gone in zip(column.tolist(), absent, strict=True))
    differ = codes[:, None] != codes
    return differ & ~absent[:, None] & ~absent if missing == "any" else differ


def _gaps(column, missing, *, nominal, delta, scale, span):
    """Per pair of rows, the distance on one column; infinite where it separates them whatever δ is."""
    apart = np.where(_differ(column, missing), np.inf, 0.0)
    if nominal or delta == 0 or not pd.api.types.is_numeric_dtype(column) or column.isna().all():
        return apart
    values = column.to_numpy(float, na_value=np.nan)
    low, high = span or (np.nanmin(values), np.nanmax(values))
    gaps = np.abs(values[:, None] - values) / ((high - low or 1) if scale else 1)
    return np.where(np.isnan(gaps), apart, gaps)


class Meaning:
    epsilon = None
    """Where it is a number, `suffices` judges a set by the whole table."""

    def __init__(self, names, labels):
        self.names, self.labels, self.everything = list(names), list(labels), frozenset(names)
        self.subtables = np.zeros(len(self.labels), int)
        self.judged = np.ones(len(self.labels), bool)
        self.positive, self.worse, self.dependency = cache(self.positive), cache(self.worse), cache(self.dependency)

    def positive(self, chosen):
        raise NotImplementedError

    def worse(self, chosen):
        return self.positive(self.everything) & ~self.positive(chosen)

    def kept(self, chosen):
        """The rows that a trade-off counts."""
        return self.positive(chosen)

    def dependency(self, chosen, rows=None):
        rows = self.judged if rows is None else np.array(rows)
        return self.positive(chosen)[rows].mean() if rows.any() else 1.0

    def merit(self, chosen):
        """What a trade-off makes as large as it can."""
        return self.kept(chosen).sum() / self.judged.sum() if self.judged.any() else 1.0

    def outvoted(self, chosen):
        return None

    def labelled(self, flags):
        return tuple(label for label, flag in zip(self.labels, flags, strict=True) if flag)

    def confuses(self, chosen, witness):
        """Whether these rows show that the set fails: one fares worse, and the other is the reason."""
        rows = [self.labels.index(label) for label in witness]
        if len(rows) == 1:
            return bool(self.worse(chosen)[rows[0]])
        clashes = self.clashes(chosen)
        return bool(clashes[rows[0], rows[1]] or clashes[rows[1], rows[0]])

    def gammas(self, chosen):
        """The dependency within each subtable, in order of first appearance."""
        parts = (self.judged & (self.subtables == number) for number in range(self.subtables.max() + 1))
        return np.array([self.dependency(chosen, tuple(rows)) for rows in parts])

    def significance(self, chosen):
        return {a: self.gammas(chosen) - self.gammas(chosen - {a}) for a in self.names if a in chosen}

    def gains(self, chosen):
        return {a: self.gammas(chosen | {a}) - self.gammas(chosen) for a in self.names if a not in chosen}


class Pairwise(Meaning):
    """A meaning with a relation between rows: `close(B)[x, y]` says that B does not tell y from x."""

    def __init__(self, conditions, decision):
        super().__init__(conditions.columns, conditions.index)
        self.classes = _codes(decision)
        self.rivals = self.classes[:, None] != self.classes
        self.apart = {}

    def close(self, chosen):
        return ~reduce(np.logical_or, (self.apart[a] for a in chosen), np.zeros_like(self.rivals))

    def positive(self, chosen):
        return ~(self.close(chosen) & self.rivals).any(axis=1)

    def approximation(self, chosen, members):
        """The lower and upper approximation of the rows in a mask."""
        close = self.close(chosen) & (self.subtables[:, None] == self.subtables)
        return ~(close & ~members).any(axis=1), (close & members).any(axis=1)

    @cached_property
    def required(self):
        """The pairs (x, y) that must be told apart for x to fare no worse."""
        return self.rivals & self.positive(self.everything)[:, None]

    def clashes(self, chosen):
        return self.required & self.close(chosen)

    def _clauses_of(self, pairs):
        return [frozenset(a for a in self.names if self.apart[a][x, y]) for x, y in np.argwhere(pairs)]

    def clause_masks(self):
        return np.unique(sum(self.apart[a][self.required].astype(int) << bit for bit, a in enumerate(self.names)))

    def raw_clauses(self):
        """One per unordered pair that needs separating, before absorption."""
        return self._clauses_of(np.triu(self.required | self.required.T))


class PositiveRegion(Pairwise):
    def __init__(self, conditions, decision, missing="value"):
        super().__init__(conditions, decision)
        self.apart = {a: _differ(conditions[a], missing) for a in self.names}
        twins = _codes(zip(*(_differ(conditions[a], "value").argmin(axis=1) for a in self.names), strict=True))
        self.twins = twins[:, None] == twins

    def _between_objects(self, pairs):
        """The same pairs in the simplified table, where the first of equal rows stands for them all."""
        first = ~np.tril(self.twins, -1).any(axis=1)
        members = self.twins.astype(float)
        return (members @ pairs @ members > 0) & first[:, None] & first

    def raw_clauses(self):
        return self._clauses_of(np.triu(self._between_objects(self.required | self.required.T)))

    def cells(self):
        """The simplified matrix: a row per positive object and a column per object."""
        return self._clauses_of(self._between_objects(self.required))


class GeneralizedDecision(PositiveRegion):
    def decisions(self, chosen):
        """∂: per row and class, whether the row is confused with a row of that class."""
        return self.close(chosen).astype(float) @ np.eye(self.classes.max() + 1)[self.classes] > 0

    def worse(self, chosen):
        return (self.decisions(chosen) != self._baseline).any(axis=1)

    @cached_property
    def _baseline(self):
        return self.decisions(self.everything)

    @cached_property
    def required(self):
        return ~self._baseline[:, self.classes]


class Discernibility(PositiveRegion):
    def worse(self, chosen):
        return self.clashes(chosen).any(axis=1)

    @cached_property
    def required(self):
        return self.rivals & ~self.close(self.everything)


class Indiscernibility(Discernibility):
    def __init__(self, conditions, missing="value"):
        super().__init__(conditions, range(len(conditions)), missing)
        self.rivals = ~self.close(self.everything)


class Distributions(PositiveRegion):
    """A meaning that reads each row's block through `verdict`, a function of how many of its rows have each class."""

    def counts(self, chosen):
        return (self.close(chosen).astype(float) @ np.eye(self.classes.max() + 1)[self.classes]).astype(int)

    def verdicts(self, chosen):
        return list(map(cache(self.verdict), map(tuple, self.counts(chosen).tolist())))

    @cached_property
    def required(self):
        verdicts = _codes(self.verdicts(self.everything))
        return verdicts[:, None] != verdicts

    def worse(self, chosen):
        return self.clashes(chosen).any(axis=1)


class Impurity(Distributions):
    def __init__(self, conditions, decision, measure="entropy", epsilon=0):
        super().__init__(conditions, decision)
        self.measure, self.impurity = measure, cache(self.impurity)
        self.epsilon = epsilon if epsilon or measure == "errors" else None

    def verdict(self, counts):
        return tuple(n == max(counts) if self.measure == "errors" else Fraction(n, sum(counts)) for n in counts)

    def impurity(self, chosen):
        p = (counts := self.counts(chosen)) / counts.sum(axis=1, keepdims=True)
        entropy = -(p * np.log2(np.where(p, p, 1))).sum(axis=1)
        return {"entropy": entropy, "gini": 1 - (p**2).sum(axis=1), "errors": 1 - p.max(axis=1)}[self.measure].mean()

    def suffices(self, chosen, epsilon):
        most, least = self.impurity(frozenset()), self.impurity(self.everything)
        return self.impurity(chosen) <= least + epsilon * (most - least) + TIE

    def dependency(self, chosen, rows=None):
        return 1 - self.impurity(chosen) / most if (most := self.impurity(frozenset())) else 1.0

    def merit(self, chosen):
        return self.dependency(chosen)

    def outvoted(self, chosen):
        if self.measure != "errors":
            return None
        # `most_common` puts the class that it met first before its equals.
        winners = [Counter(self.classes[block].tolist()).most_common(1)[0][0] for block in self.close(chosen)]
        return self.classes != winners


class VariablePrecision(Distributions):
    def __init__(self, conditions, decision, beta=0.8):
        super().__init__(conditions, decision)
        self.beta = beta

    def verdict(self, counts):
        return next((label for label, n in enumerate(counts) if n / sum(counts) >= self.beta - TIE), None)

    def positive(self, chosen):
        return np.array([verdict is not None for verdict in self.verdicts(chosen)])

    def suffices(self, chosen, epsilon):
        return self.verdicts(chosen) == self.verdicts(self.everything)

    def worse(self, chosen):
        return super().worse(chosen) & self.positive(self.everything)

    def kept(self, chosen):
        return self.positive(self.everything) & ~self.worse(chosen)

    def approximation(self, chosen, members):
        shares = (self.close(chosen) & members).sum(axis=1) / self.close(chosen).sum(axis=1)
        return shares >= self.beta - TIE, shares > 1 - self.beta + TIE


class FuzzyRough(Pairwise):
    def __init__(self, conditions, decision, tnorm="lukasiewicz", spread="std", epsilon=0, missing="value", nominal=()):
        super().__init__(conditions, decision)
        self.power, self.epsilon, self.lower, self.gaps = tnorm != "min", epsilon or None, cache(self.lower), {}
        for a, column in conditions.items():
            varies = pd.api.types.is_numeric_dtype(column) and column.nunique() > 1
            span = (0, column.std()) if spread == "std" and varies else None
            self.gaps[a] = np.minimum(_gaps(column, missing, nominal=a in nominal, delta=1, scale=True, span=span), 1)
        self.apart = {a: gaps >= self.lower(self.everything)[:, None] - TIE for a, gaps in self.gaps.items()}

    def distances(self, chosen):
        gaps = (self.gaps[a] for a in self.names if a in chosen)
        return np.minimum(reduce(np.add if self.power else np.maximum, gaps, np.zeros(self.rivals.shape)), 1)

    def lower(self, chosen):
        return np.where(self.rivals, self.distances(chosen), 1).min(axis=1)

    def close(self, chosen):
        return self.distances(chosen) < self.lower(self.everything)[:, None] - TIE

    def positive(self, chosen):
        return self.lower(chosen) >= 1 - TIE

    def worse(self, chosen):
        return self.lower(chosen) < self.lower(self.everything) - TIE

    @cached_property
    def required(self):
        return self.rivals & (self.lower(self.everything) > TIE)[:, None]

    def raw_clauses(self):
        """Of the two clauses of a pair of rows, the one that implies the other."""
        pairs = np.triu(self.required | self.required.T)
        return [one & other for one, other in zip(self._clauses_of(pairs), self._mirrored(pairs), strict=True)]

    def _mirrored(self, pairs):
        return [frozenset(a for a in self.names if self.apart[a][y, x]) for x, y in np.argwhere(pairs)]

    def dependency(self, chosen, rows=None):
        rows = self.judged if rows is None else np.array(rows)
        return self.lower(chosen)[rows].mean() if rows.any() else 1.0

    def merit(self, chosen):
        return self.dependency(chosen)

    def suffices(self, chosen, epsilon):
        return self.dependency(chosen) >= (1 - epsilon) * self.dependency(self.everything) - TIE

    def approximation(self, chosen, members):
        distances = self.distances(chosen)
        return np.where(members, 1, distances).min(axis=1), np.where(members, 1 - distances, 0).max(axis=1)


class Dominance(Pairwise):
    """`decision` holds ranks. Text columns without an entry in `orders` are compared for equality."""

    def __init__(self, conditions, decision, unions="upward", lower_is_better=(), orders=None, nominal=()):
        super().__init__(conditions, decision)
        self.ranks, self.low = np.array(decision, np.int16), cache(self.low)
        self.directions = {"upward": [1], "downward": [-1], "both": [1, -1]}[unions]
        for a in self.names:
            column = conditions[a]
            if a in (orders or {}):
                column = column.map({label: rank for rank, label in enumerate(orders[a])}).astype(float)
            if a in nominal or not pd.api.types.is_numeric_dtype(column):
                self.apart[a] = _differ(column, "any")
            else:
                values, known = column.fillna(0).to_numpy(), column.notna().to_numpy()
                beats = values[:, None] < values if a in lower_is_better else values[:, None] > values
                self.apart[a] = beats & known[:, None] & known

    def _cone(self, chosen, direction):
        """Per row, those that dominate it, or for direction −1 those that it dominates."""
        return self.close(chosen) if direction == 1 else self.close(chosen).T

    def low(self, chosen, direction):
        return np.where(self._cone(chosen, direction), direction * self.ranks, np.int16(2**15 - 1)).min(axis=1)

    def positive(self, chosen):
        return np.all([self.low(chosen, way) == way * self.ranks for way in self.directions], axis=0)

    def worse(self, chosen):
        return np.any([self.low(chosen, way) < self.low(self.everything, way) for way in self.directions], axis=0)

    @cached_property
    def _required_each_way(self):
        pairs = {way: way * self.ranks < self.low(self.everything, way)[:, None] for way in self.directions}
        return [pair if way == 1 else pair.T for way, pair in pairs.items()]

    @cached_property
    def required(self):
        return np.any(self._required_each_way, axis=0)

    def raw_clauses(self):
        return [clause for pairs in self._required_each_way for clause in self._clauses_of(pairs)]

    def union(self, chosen, direction, rank):
        """The lower and upper approximation of "this class or better", or for direction −1 "or worse"."""
        union = direction * self.ranks >= direction * rank
        return self.low(chosen, direction) >= direction * rank, (self._cone(chosen, -direction) & union).any(axis=1)


class Neighborhood(Pairwise):
    def __init__(
        self, conditions, decision, delta, metric="euclidean", subtables=None, missing="value", nominal=(),
        scale=True, ranges=None,
    ):  # fmt: skip
        super().__init__(conditions, decision)
        self.power, self.radius = {"euclidean": 2, "manhattan": 1, "chebyshev": None}[metric], delta + TIE
        self.gaps = {
            a: _gaps(conditions[a], missing, nominal=a in nominal, delta=delta, scale=scale, span=(ranges or {}).get(a))
            for a in self.names
        }
        self.apart = {a: gaps > self.radius for a, gaps in self.gaps.items()}
        self.terms = {a: gaps ** (self.power or 1) for a, gaps in self.gaps.items()}
        if subtables is not None:
            self.subtables = _codes(subtables)
            self.rivals &= self.subtables[:, None] == self.subtables

    def close(self, chosen):
        if self.power is None:
            return super().close(chosen)
        return sum((self.terms[a] for a in chosen), np.zeros(self.rivals.shape)) <= self.radius**self.power


class Clauses(Meaning):
    """A row per clause, which is positive when the set meets it."""

    def __init__(self, clauses, names, labels=None):
        self.related = [frozenset(clause) for clause in clauses]
        super().__init__(names, range(len(self.related)) if labels is None else labels)

    def positive(self, chosen):
        return np.array([bool(chosen & related) for related in self.related], bool)

    def raw_clauses(self):
        return [related for related in self.related if related]


class Coverings(Clauses):
    """`granules[a]` lists pairs: the rows that decide whether a granule is valid, and the rows that it then covers."""

    def __init__(self, granules, decision, labels):
        classes, covered = _codes(decision), {a: set() for a in granules}
        for a, covering in granules.items():
            for judged, members in covering:
                if len(set(classes[list(judged)].tolist())) == 1:
                    covered[a].update(members)
        self.one_class = classes.max() == 0
        super().__init__([{a for a in granules if x in covered[a]} for x in range(len(classes))], granules, labels)

    def positive(self, chosen):
        return super().positive(self.everything if self.one_class else chosen)

    def raw_clauses(self):
        return [] if self.one_class else super().raw_clauses()


class RelatedFamily(Coverings):
    def __init__(self, conditions, decision, delta, missing="value", nominal=(), scale=True, ranges=None):
        near = Neighborhood(conditions, decision, delta, "chebyshev", None, missing, nominal, scale, ranges)
        granules = {}
        for a, apart in near.apart.items():
            known = conditions[a].notna().to_numpy() | (missing == "value")
            granules[a] = [(np.flatnonzero(row), np.flatnonzero(row & known).tolist()) for row in ~apart[known]]
        super().__init__(granules, decision, conditions.index)
        self.classes, self.granules = _codes(decision), granules

    def approximation(self, chosen, members):
        """The upper one is what the lower approximation of all the other rows leaves."""
        granules = (granule for a in chosen for granule in self.granules[a])
        outside = {row for judged, covered in granules if not members[judged].any() for row in covered}
        return members & self.positive(chosen), ~np.isin(np.arange(len(members)), list(outside))


class Local(Meaning):
    """Another meaning, of which only the rows in the mask `judged` count."""

    def __init__(self, whole, judged):
        super().__init__(whole.names, whole.labels)
        self.whole, self.judged, self.subtables, self.epsilon = whole, judged, whole.subtables, whole.epsilon
        if isinstance(whole, FuzzyRough):
            self.dependency = self.merit = lambda chosen, rows=tuple(judged): whole.dependency(chosen, rows)

    def __getattr__(self, name):
        return getattr(self.whole, name)

    def positive(self, chosen):
        return self.whole.positive(chosen) & self.judged

    def worse(self, chosen):
        return self.whole.worse(chosen) & self.judged

    def kept(self, chosen):
        return self.whole.kept(chosen) & self.judged

    def suffices(self, chosen, epsilon):
        return FuzzyRough.suffices(self, chosen, epsilon)

    def confuses(self, chosen, witness):
        is_ours = any(self.worse(chosen)[self.labels.index(label)] for label in witness)
        return is_ours and self.whole.confuses(chosen, witness)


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

    def tradeoff(self, budget):
        """The greatest merit that a feasible set within the budget gives."""
        within = (chosen for chosen in subsets(self.useful) if self.feasible(chosen) and self.cost(chosen) <= budget)
        return max(map(self.assured_merit, within), default=None)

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
