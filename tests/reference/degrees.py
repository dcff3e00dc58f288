"""The criteria that go by shares and degrees, and any criterion for some rows only."""

from collections import Counter
from fractions import Fraction
from functools import cache, cached_property, reduce

import numpy as np
import pandas as pd

from tests.reference.meanings import Meaning, Pairwise, PositiveRegion, codes_of, gaps_of
from tests.reference.sets import TIE


class Distributions(PositiveRegion):
    """A meaning that reads each row's block through `verdict`, a function of how many of its rows have each class."""

    def counts(self, chosen):
        return (self.close(chosen).astype(float) @ np.eye(self.classes.max() + 1)[self.classes]).astype(int)

    def verdicts(self, chosen):
        return list(map(cache(self.verdict), map(tuple, self.counts(chosen).tolist())))

    @cached_property
    def required(self):
        verdicts = codes_of(self.verdicts(self.everything))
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
            self.gaps[a] = np.minimum(gaps_of(column, missing, nominal=a in nominal, delta=1, scale=True, span=span), 1)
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
