import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from solverred.errors import InputError
from solverred.table.discretization import METHODS, apply_cuts, discretize
from tests.io.tables.samples import values


def cuts_of(numbers, method, classes=0, **options):
    return discretize(pd.DataFrame({"a": numbers, "d": classes}), method, **options).cuts["a"]


def test_equal_width():
    assert cuts_of([0, 0.1, 0.9], "equal-width", bins=3) == (0.3, 0.6)
    assert cuts_of([-1e308, np.inf, 1e308], "equal-width", bins=2) == (0,)


def test_equal_frequency_keeps_ties_together_and_uses_every_bin():
    assert cuts_of(range(12), "equal-frequency", bins=4) == (2.5, 5.5, 8.5)
    assert cuts_of([0] * 20 + [1, 2, 3, 4], "equal-frequency", bins=3) == (0.5, 2.5)
    assert cuts_of([1, 2, 3, 4] + [9] * 20, "equal-frequency", bins=3) == (3.5, 6.5)
    assert cuts_of([1, 1, 2], "equal-frequency", bins=10) == (1.5,)
    assert cuts_of([1, np.nextafter(1, 2)], "equal-frequency") == (1,)


def entropy(rows):
    return -sum(n / len(rows) * math.log2(n / len(rows)) for n in Counter(label for _, label in rows).values())


def mdl_by_definition(rows):
    splits = [(rows[:n], rows[n:]) for n in range(1, len(rows)) if rows[n - 1][0] < rows[n][0]]
    if not splits:
        return []
    left, right = min(splits, key=lambda parts: round(sum(len(part) * entropy(part) for part in parts), 7))
    gain = entropy(rows) - (len(left) * entropy(left) + len(right) * entropy(right)) / len(rows)
    k, k1, k2 = (len({label for _, label in part}) for part in (rows, left, right))
    delta = math.log2(3**k - 2) - (k * entropy(rows) - k1 * entropy(left) - k2 * entropy(right))
    if gain <= (math.log2(len(rows) - 1) + delta) / len(rows):
        return []
    return [*mdl_by_definition(left), (left[-1][0] + right[0][0]) / 2, *mdl_by_definition(right)]


def test_mdl_agrees_with_its_definition():
    random, found = np.random.default_rng(0), 0
    for _ in range(60):
        classes = random.integers(0, random.integers(1, 5), random.integers(2, 80))
        numbers = np.round(4 * classes + random.normal(0, random.uniform(0.5, 4), len(classes)))
        expected = mdl_by_definition(sorted(zip(numbers, classes, strict=True)))
        assert list(cuts_of(numbers, "mdl", classes)) == expected
        found += len(expected)
    assert found > 30


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("numbers", [[5.0, 5.0], [np.nan, np.nan], [1.0]])
def test_nothing_to_cut(method, numbers):
    assert cuts_of(numbers, method) == ()


def test_mdl_with_one_class_or_several_decisions():
    assert cuts_of(range(20), "mdl") == ()
    frame = pd.DataFrame({"a": range(31), "d": [0] * 10 + [1] * 20 + [None], "e": ["u"] * 20 + ["v"] * 11})
    assert discretize(frame, "mdl", decision=["d", "e"]).cuts == {"a": (9.5, 19.5)}


def test_only_numeric_conditions_are_cut_and_missing_stays_missing():
    frame = pd.DataFrame({"a": [1.0, None, 4, 4], "b": list("uvuv"), "d": [1, 2, 3, 4]}, index=list("pqrs"))
    table = discretize(frame, bins=2)
    assert values(table) == {"a": [0, None, 1, 1], "b": list("uvuv"), "d": [1, 2, 3, 4]}
    assert list(table.frame.index) == list("pqrs")
    assert frame["a"].iloc[0] == 1
    assert "1 discretised, 1 nominal" in table.summary
    assert discretize(table, bins=2, columns="d").cuts == {"a": (2.5,), "d": (2.5,)}
    assert set(discretize(frame, decision=False).cuts) == {"a", "d"}


def test_cuts_apply_to_new_rows():
    binned = apply_cuts(pd.DataFrame({"a": [-9, 1, 1.1, 2, 99]}, index=[0, 0, 1, 1, 2]), {"a": (1, 2)})
    assert list(binned["a"]) == [0, 0, 1, 1, 2]
    for cuts, message in [({"a": (1,)}, "must hold numbers"), ({"b": (1,)}, "no column"), ({"a": (2, 1)}, "rising")]:
        with pytest.raises(InputError, match=message):
            apply_cuts(pd.DataFrame({"a": ["big"]}), cuts)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "k-means"}, "must be one of"),
        ({"bins": 1}, "from 2"),
        ({"bins": 2.5}, "whole number"),
        ({"method": "mdl", "bins": 3}, "its own number"),
        ({"method": "mdl", "decision": False}, "needs a decision"),
        ({"columns": ["d"]}, "not numeric"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        discretize(pd.DataFrame({"a": [1, 2], "d": ["x", "y"]}), **options)
