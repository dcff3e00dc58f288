"""The criteria that judge pairs of rows, or each row by a clause."""

from functools import cache, cached_property, reduce

import numpy as np
import pandas as pd

from tests.reference.sets import TIE


def codes_of(values):
    numbers = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], dtype=int)


def _differ(column, missing):
    """Per pair of rows, whether a column read as categories separates them."""
    absent = column.isna().to_numpy()
    codes = codes_of(None if gone else value for value, gone in zip(column.tolist(), absent, strict=True))
    differ = codes[:, None] != codes
    return differ & ~absent[:, None] & ~absent if missing == "any" else differ


def gaps_of(column, missing, *, nominal, delta, scale, span):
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
        self.classes = codes_of(decision)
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
        twins = codes_of(zip(*(_differ(conditions[a], "value").argmin(axis=1) for a in self.names), strict=True))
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
            a: gaps_of(
                conditions[a], missing, nominal=a in nominal, delta=delta, scale=scale, span=(ranges or {}).get(a)
            )
            for a in self.names
        }
        self.apart = {a: gaps > self.radius for a, gaps in self.gaps.items()}
        self.terms = {a: gaps ** (self.power or 1) for a, gaps in self.gaps.items()}
        if subtables is not None:
            self.subtables = codes_of(subtables)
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
        classes, covered = codes_of(decision), {a: set() for a in granules}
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
        self.classes, self.granules = codes_of(decision), granules

    def approximation(self, chosen, members):
        """The upper one is what the lower approximation of all the other rows leaves."""
        granules = (granule for a in chosen for granule in self.granules[a])
        outside = {row for judged, covered in granules if not members[judged].any() for row in covered}
        return members & self.positive(chosen), ~np.isin(np.arange(len(members)), list(outside))
