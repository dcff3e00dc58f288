"""Sets of columns that may predict together although none says anything alone, as in a parity.

Trees find such a set only by luck, so where they find next to nothing, two exact searches are tried. One looks through
every small set for a parity, and bears wrong labels. The other asks for a reduct, which finds any rule that has no
exceptions. A hunch is only a candidate: it is ranked and scored like any other columns.
"""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from solverred.criteria.positive_region import PositiveRegion
from solverred.kernels.jit import kernel
from solverred.kernels.simd import popcount
from solverred.model import bits
from solverred.model.problem import Problem
from solverred.oracles.protocols import Settings
from solverred.selection.linear import Marginals
from solverred.selection.sample import Sample
from solverred.solvers.portfolio import Portfolio
from solverred.solvers.search import Search
from solverred.table.columns import MOST_CATEGORIES
from solverred.table.needs import Needs
from solverred.table.roles import rows_of
from solverred.table.table import Table

_PARITY_ROWS = 2048
_PARITY_WORDS, _WORDS_PER_SET = 50_000_000, 10
"""Sets are tried up to the size at which that takes so many operations on words. Each set costs a few besides."""
_LARGEST_PARITY = 6
_ROWS_PER_CELL = 2
"""A reduct is a rule rather than an accident if its combinations of values have so many rows each."""
_REDUCT_COLUMNS = 200
"""In a wider table, accidents are so many that the search for a reduct takes long and finds one of them."""


def hunches(sample: Sample, marginals: Marginals, usable: np.ndarray) -> list[np.ndarray]:
    found = (
        _parity(sample, marginals, usable),
        _reduct(sample, usable[marginals.value_counts[usable] <= MOST_CATEGORIES]),
    )
    return [columns for columns in found if len(columns)]


def _parity(sample: Sample, marginals: Marginals, usable: np.ndarray) -> np.ndarray:
    """The set whose exclusive or of "above the mean" agrees or disagrees most with the target's, if beyond chance."""
    target = sample.targets[:_PARITY_ROWS, 0]
    signs = bits.from_flags(np.vstack((target > target.mean(), marginals.lines(usable, _PARITY_ROWS) > 0)))
    size, tried = 0, 0
    while (
        size < _LARGEST_PARITY
        and (tried + math.comb(len(usable), size + 1)) * (signs.shape[1] + _WORDS_PER_SET) <= _PARITY_WORDS
    ):
        size, tried = size + 1, tried + math.comb(len(usable), size + 1)
    sums, picks = np.empty((size + 1, signs.shape[1]), np.int64), np.zeros((2, size + 1), np.int64)
    excess = _best_parity(signs, len(target), sums, picks)
    is_beyond_chance = excess**2 > 2 * len(target) * math.log(tried + 1)
    return usable[picks[1][picks[1] > 0] - 1] if is_beyond_chance else usable[:0]


@kernel
def _best_parity(signs: np.ndarray, rows: int, sums: np.ndarray, picks: np.ndarray) -> int:
    """Line 0 of `signs` is the target. `picks[0]` is the set in hand, and `picks[1]` ends as the best one."""
    for word in range(signs.shape[1]):
        sums[0, word] = signs[0, word]
    best, depth = 0, min(1, len(sums) - 1)
    while depth:
        picks[0, depth] += 1
        if picks[0, depth] == len(signs):
            depth -= 1
            continue
        ones = 0
        for word in range(signs.shape[1]):
            sums[depth, word] = sums[depth - 1, word] ^ signs[picks[0, depth], word]
            ones += popcount(sums[depth, word])
        if abs(2 * ones - rows) > best:
            best = abs(2 * ones - rows)
            for at in range(len(sums)):
                picks[1, at] = picks[0, at] if at <= depth else 0
        if depth + 1 < len(sums):
            picks[0, depth + 1], depth = picks[0, depth], depth + 1
    return best


def _reduct(sample: Sample, columns: np.ndarray) -> np.ndarray:
    if not sample.classes or not 0 < len(columns) <= _REDUCT_COLUMNS:
        return columns[:0]
    frame = pd.DataFrame(np.vstack((sample.cells[columns], sample.labels.astype(np.int8))).T)
    rows = rows_of(Table(frame, has_classes=True), Needs(), frame.columns[-1], nominal=frame.columns)
    search, portfolio = Search(Problem.over(PositiveRegion().bind(rows, Settings()))), Portfolio()
    portfolio.find_first(search, 0)
    portfolio.improve(search)
    reduct = bits.members(search.best or 0)
    is_rule = reduct and _ROWS_PER_CELL * len(frame[reduct].drop_duplicates()) <= len(frame)
    return columns[reduct] if is_rule else columns[:0]
