"""When a set of attributes fails each criterion, straight from the definitions.

Sets come as the lines of a Boolean matrix. A row *fares worse* under a set that leaves it close to one of its *rivals*,
the rows that it must be told from. A set fails when more rows fare worse than `max_loss` allows.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from solverred.certificates.checker.claim import Claim
from solverred.certificates.checker.columns import Cells, Columns, text_of
from solverred.certificates.checker.folder import require

TIE = 1e-9
_REMEMBERED = 1 << 24
"""The rivals of so many pairs of rows are kept, since many witnesses share a row."""


def _blocks(lines: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """A number from 0 for each row, the same for rows that agree in all these lines of codes."""
    keys, size = np.zeros(rows, np.int64), 1
    for codes in lines:
        if size * (span := int(codes.max()) + 2) >= 1 << 62:
            keys, size = pd.factorize(keys)[0], rows
        keys, size = keys * span + (codes + 1), size * span
    return pd.factorize(keys)[0]


def _sizes(*lines: np.ndarray) -> np.ndarray:
    """Per row, how many rows agree with it in these lines."""
    blocks = _blocks(lines, len(lines[0]))
    return np.bincount(blocks)[blocks]


class Meaning:
    """As it stands, the four criteria of equality. It compares each row with all others."""

    ways: tuple[int, ...] = (1,)
    """The directions in which rows are compared."""
    is_graded = False
    """Whether a measure of the whole table decides, so that no pair of rows proves anything."""

    def __init__(self, claim: Claim, columns: Columns) -> None:
        self.name, self.options, self.size = claim.criterion, claim.options, claim["rows"]
        self.attributes = [(column, columns.cells[column["name"]]) for column in claim["attributes"]]
        self.everything = np.ones((1, len(self.attributes)), bool)
        self.decision = _blocks((columns.cells[column["name"]].codes for column in claim["decision"]), self.size)
        self.judged = np.isin(np.arange(self.size), claim["local"] or ()) | (claim["local"] is None)
        self.allowance = math.floor(claim["max_loss"] * self.judged.sum() + TIE)
        # NaN is at no distance from anything, and infinity is far from all but itself.
        self.missing = math.nan if claim["missing"] == "any" else math.inf
        self._rivals = lru_cache(_REMEMBERED // self.size)(self.rivals)

    def line(self, column: dict[str, Any], cells: Cells) -> np.ndarray:
        """An attribute as floats."""
        return cells.mapped(np.arange(len(cells.values)), self.missing)

    @cached_property
    def points(self) -> np.ndarray:
        return np.array([self.line(*attribute) for attribute in self.attributes]).T.copy()

    def gaps(self, row: int, others: Any) -> np.ndarray:
        return np.fmax(np.abs(self.points[row] - self.points[others]), 0)

    def close(self, row: int, others: Any, sets: np.ndarray, way: int = 1) -> np.ndarray:
        """Per other row and set, whether the set fails to tell it from `row`."""
        return _unmet(self.gaps(row, others) > 0, sets)

    def granule(self, row: int, way: int) -> np.ndarray:
        """The rows that all attributes together cannot tell from `row`."""
        return self.close(row, slice(None), self.everything, way)[:, 0]

    def rivals(self, row: int, way: int) -> np.ndarray:
        granule, differs = self.granule(row, way), self.decision != self.decision[row]
        if self.name == "positive-region":
            return differs & ~(differs & granule).any()
        if self.name == "generalized-decision":
            return ~np.isin(self.decision, self.decision[granule])
        return ~granule if self.name == "indiscernibility" else differs & ~granule

    def worse(self, row: int, sets: np.ndarray) -> np.ndarray:
        each_way = [self.close(row, self._rivals(row, way), sets, way).any(axis=0) for way in self.ways]
        return np.any(each_way, axis=0)

    def loss(self, sets: np.ndarray) -> np.ndarray:
        """Per set, how many rows fare worse."""
        return sum((self.worse(row, sets) for row in np.flatnonzero(self.judged).tolist()), np.zeros(len(sets)))

    def fails(self, sets: np.ndarray) -> np.ndarray:
        return self.loss(sets) > self.allowance if len(sets) else np.zeros(0, bool)

    def is_failure(self, kept: np.ndarray, rows: list[int]) -> bool:
        """Whether these rows are enough to show that the set `kept` fails."""
        return not (self.allowance or self.is_graded) and self.confuses(kept[None], rows)

    def confuses(self, kept: np.ndarray, rows: list[int]) -> bool:
        return len(rows) == 2 and any(
            self.judged[row] and self._rivals(row, way)[other] and self.close(row, [other], kept, way).all()
            for row, other in (rows, rows[::-1])
            for way in self.ways
        )


def _unmet(separating: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """Per line of `separating` and set, whether they share no attribute."""
    return separating.astype(np.float32) @ sets.T.astype(np.float32) == 0


class Partition(Meaning):
    """The same where equality is transitive. Counting within blocks of equal rows then replaces comparing all pairs."""

    def blocks(self, chosen: np.ndarray) -> np.ndarray:
        return _blocks((self.attributes[at][1].codes for at in np.flatnonzero(chosen)), self.size)

    @cached_property
    def twins(self) -> np.ndarray:
        return self.blocks(self.everything[0])

    def granule(self, row: int, way: int) -> np.ndarray:
        return self.twins == self.twins[row]

    def confusion(self, blocks: np.ndarray) -> np.ndarray:
        """Per row, a number that grows exactly when a rival joins its block."""
        if self.name == "generalized-decision":
            return np.bincount(blocks, 1 / _sizes(blocks, self.decision)).round()[blocks]  # its number of classes
        if self.name == "indiscernibility":
            return _sizes(blocks)
        others = _sizes(blocks) - _sizes(blocks, self.decision)
        return others if self.name == "discernibility" else others > 0

    def loss(self, sets: np.ndarray) -> np.ndarray:
        least = self.confusion(self.twins)
        return np.array([((self.confusion(self.blocks(chosen)) > least) & self.judged).sum() for chosen in sets])


class Shares(Partition):
    """Variable precision, and entropy or the Gini index with no ε: rows whose blocks give other verdicts are rivals."""

    @cached_property
    def verdicts(self) -> np.ndarray:
        """Per row, a code for its block's distribution, or for the class that reaches β. -1 is none."""
        agreeing, size = _sizes(self.twins, self.decision), _sizes(self.twins)
        if self.name == "variable-precision":
            verdicts, reaches = np.full(self.size, -1), agreeing / size >= self.options["beta"] - TIE
            np.maximum.at(verdicts, self.twins[reaches], self.decision[reaches])
            return verdicts[self.twins]
        common = np.gcd(agreeing, size)
        shares = _blocks((self.decision, agreeing // common, size // common), self.size)  # as fractions in lowest terms
        distributions: list[set[int]] = [set() for _ in range(self.twins.max() + 1)]
        for block, share in zip(self.twins.tolist(), shares.tolist(), strict=True):
            distributions[block].add(share)
        return pd.factorize(np.fromiter(map(frozenset, distributions), object))[0][self.twins]

    def rivals(self, row: int, way: int) -> np.ndarray:
        return (self.verdicts != self.verdicts[row]) & (self.verdicts[row] >= 0)

    def confusion(self, blocks: np.ndarray) -> np.ndarray:
        return (_sizes(blocks) > _sizes(blocks, self.verdicts)) & (self.verdicts >= 0)


class Impurity(Partition):
    """With an ε, or by errors."""

    is_graded = True

    def impurity(self, blocks: np.ndarray) -> float:
        shares = _sizes(blocks, self.decision) / _sizes(blocks)  # of each row's own class
        if self.options["measure"] != "errors":
            return float(np.mean(-np.log2(shares) if self.options["measure"] == "entropy" else 1 - shares))
        winning = np.zeros(self.size)
        np.maximum.at(winning, blocks, shares)
        return float(np.mean(1 - winning[blocks]))

    def fails(self, sets: np.ndarray) -> np.ndarray:
        least, most = self.impurity(self.twins), self.impurity(np.zeros(self.size, np.int64))
        allowed = least + self.options["epsilon"] * (most - least) + TIE
        return np.array([self.impurity(self.blocks(chosen)) > allowed for chosen in sets], bool)


class Dominance(Meaning):
    """Upward, a row's granule is the rows that dominate it. Downward is the mirror image."""

    def __init__(self, claim: Claim, columns: Columns) -> None:
        super().__init__(claim, columns)
        decision, *more = claim["decision"]
        require(not more and decision["type"] != "nominal", "dominance needs one decision, with an order")
        self.ranks = self.line(decision, columns.cells[decision["name"]])
        self.ways = {"upward": (1,), "downward": (-1,), "both": (1, -1)}[self.options["unions"]]
        self.unordered = np.array([column["type"] == "nominal" for column, _ in self.attributes])

    def line(self, column: dict[str, Any], cells: Cells) -> np.ndarray:
        values = list(map(text_of, cells.values)) if "order" in column else cells.values
        order = sorted(values) if column["type"] == "numeric" else column.get("order", values)
        ranks = {value: rank for rank, value in enumerate(order)}
        require(ranks.keys() >= set(values), f"the order of {column['name']!r} lacks one of its values")
        return cells.mapped([ranks[value] for value in values], math.nan) * (-1 if column.get("less_is_better") else 1)

    def close(self, row: int, others: Any, sets: np.ndarray, way: int = 1) -> np.ndarray:
        lead = way * (self.points[row] - self.points[others])
        return _unmet((lead > 0) | ((lead < 0) & self.unordered), sets)

    def rivals(self, row: int, way: int) -> np.ndarray:
        return way * self.ranks < (way * self.ranks[self.granule(row, way)]).min()


class Distances(Meaning):
    """Numbers lie on a line, and categories further apart than the `reach` of a neighbourhood."""

    @cached_property
    def reach(self) -> float:
        delta = self.options.get("delta", 1)
        return delta and delta + TIE

    def line(self, column: dict[str, Any], cells: Cells) -> np.ndarray:
        if column["type"] == "nominal" or not self.reach or not cells.values:
            return super().line(column, cells) * (2 * self.reach + 2)
        least = min(cells.values)
        numbers = [float(value - least) for value in cells.values]
        require(all(map(math.isfinite, numbers)), f"column {column['name']!r} holds an infinite value")
        unit = self.unit(column, np.array(numbers)[cells.codes[cells.codes >= 0]]) or 1
        require(math.isfinite(max(numbers) / unit), f"the range of {column['name']!r} is too narrow for its values")
        return cells.mapped(numbers, self.missing) / unit

    def unit(self, column: dict[str, Any], numbers: np.ndarray) -> float:
        low, high = column.get("range", (0, numbers.max()))
        return high - low if self.options["scale"] else 1


class Neighborhood(Distances):
    def __init__(self, claim: Claim, columns: Columns) -> None:
        super().__init__(claim, columns)
        dealt = np.arange(self.size) % (self.options["blocks"] or 1)
        groups = [columns.cells[column["name"]].codes for column in claim["groups"]]
        self.subtables = _blocks([dealt, *groups], self.size)

    def close(self, row: int, others: Any, sets: np.ndarray, way: int = 1) -> np.ndarray:
        gaps = self.gaps(row, others)
        if self.options["metric"] == "chebyshev":
            return _unmet(gaps > self.reach, sets)
        power = 2 if self.options["metric"] == "euclidean" else 1
        return np.minimum(gaps, 2 * self.reach + 2) ** power @ sets.T <= self.reach**power

    def rivals(self, row: int, way: int) -> np.ndarray:
        differs = (self.decision != self.decision[row]) & (self.subtables == self.subtables[row])
        return differs & ~self.close(row, differs, self.everything).any()


class RelatedFamily(Distances):
    @cached_property
    def related(self) -> np.ndarray:
        """Per row and attribute, whether a granule of one class covers the row. With one class nothing is asked."""
        related = np.zeros(self.points.shape, bool)
        for at, line in enumerate(self.points.T.copy() if self.decision.any() else ()):
            known = ~np.isnan(line)
            for centre in np.unique(line[known]):
                granule = np.flatnonzero(~(np.abs(line - centre) > self.reach))
                if (self.decision[granule] == self.decision[granule[0]]).all():
                    related[granule, at] |= known[granule]
        return related

    def worse(self, row: int, sets: np.ndarray) -> np.ndarray:
        return self.related[row].any() & ~sets[:, self.related[row]].any(axis=1)

    def confuses(self, kept: np.ndarray, rows: list[int]) -> bool:
        return len(rows) == 1 and self.judged[rows[0]] and bool(self.worse(rows[0], kept)[0])


class FuzzyRough(Distances):
    def __init__(self, claim: Claim, columns: Columns) -> None:
        super().__init__(claim, columns)
        self.is_graded = self.options["epsilon"] > 0
        self.full_degree = lru_cache(None)(lambda row: self.degrees(row, self.everything)[0])

    def unit(self, column: dict[str, Any], numbers: np.ndarray) -> float:
        span = numbers.max()
        return span * (numbers / span).std(ddof=1) if span and self.options["spread"] == "std" else span

    def distances(self, row: int, others: Any, sets: np.ndarray) -> np.ndarray:
        gaps = np.minimum(self.gaps(row, others), 1)
        if self.options["tnorm"] == "lukasiewicz":
            return np.minimum(gaps @ sets.T, 1)
        by_attribute = gaps.T.copy()
        return np.array([by_attribute[chosen].max(axis=0, initial=0) for chosen in sets]).T

    def degrees(self, row: int, sets: np.ndarray) -> np.ndarray:
        """Per set, the row's degree in the lower approximation of its class."""
        return self.distances(row, self._rivals(row, 1), sets).min(axis=0, initial=1)

    def rivals(self, row: int, way: int) -> np.ndarray:
        return self.decision != self.decision[row]

    def close(self, row: int, others: Any, sets: np.ndarray, way: int = 1) -> np.ndarray:
        return self.distances(row, others, sets) < self.full_degree(row) - TIE

    def loss(self, sets: np.ndarray) -> np.ndarray:
        """With an ε: how far the dependency falls short of what it must be."""
        if not self.is_graded:
            return super().loss(sets)
        rows, kept = np.flatnonzero(self.judged).tolist(), 1 - self.options["epsilon"]
        lacking = (kept * self.full_degree(row) - TIE - self.degrees(row, sets) for row in rows)
        return sum(lacking, np.zeros(len(sets)))


def meaning_of(claim: Claim, columns: Columns) -> Meaning:
    name, options = claim.criterion, claim.options
    kinds = {"dominance": Dominance, "neighborhood": Neighborhood, "related-family": RelatedFamily}
    kind: type[Meaning] | None = (kinds | {"fuzzy-rough": FuzzyRough}).get(name)
    if name in ("impurity", "variable-precision"):
        require(claim["missing"] == "value", f"{name} reads a missing cell as a value")
        kind = Impurity if options.get("epsilon") or options.get("measure") == "errors" else Shares
        require(kind is Shares or claim["local"] is None, "the impurity of the whole table has no local reducts")
    has_gaps = any(columns.cells[column["name"]].codes.min() < 0 for column in claim["attributes"])
    meaning = (kind or (Meaning if has_gaps and claim["missing"] == "any" else Partition))(claim, columns)
    require(not (meaning.is_graded and claim["max_loss"]), "max_loss and the criterion's epsilon cannot be combined")
    return meaning
