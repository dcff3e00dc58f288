import json

import numpy as np
import pandas as pd
import pytest

import solverred as sr
from solverred.common.clock import Clock
from solverred.evaluation.folds import Fold, Folds
from solverred.evaluation.sweeping import DELTAS
from tests.evaluation.samples import instance
from tests.interruptions import ticking_clock

WINE = instance("wine")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("criterion", "options"),
    [
        (sr.Neighborhood, {}),
        (sr.RelatedFamily, {}),
        (sr.Neighborhood, {"max_loss": 0.1}),
        (sr.Neighborhood, {"costs": {0: 0.5, 1: 2, 2: 0, 3: 1.5, 4: 3, 5: 1}, "require": [3]}),
    ],
)
def test_reuse_changes_no_minimum(criterion, options, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.random((24, 6)).round(2)).assign(d=[0, 1] * 12)
    for point in sr.sweep(frame, [*DELTAS, 0.7, 1], criterion=criterion(), folds=2, **options).points:
        reducer = sr.Reducer(frame, criterion=criterion(point.delta), **options)
        best = reducer.minimum()
        assert (point.cost, point.lower_bound, point.status) == (best.cost, best.cost, "optimal")
        assert point.consistent_rows == best.consistent_rows
        assert reducer.verify(point.attributes).is_reduct


def test_a_related_familys_minimum_may_shrink_as_delta_grows():
    frame = pd.DataFrame({"a": [7, 7, 7, 7, 1, 5], "b": [8, 4, 0, 6, 9, 8], "c": [4, 3, 1, 9, 10, 0]})
    narrow, wide = sr.sweep(frame.assign(d=[0, 0, 0, 1, 1, 1]), [0.1, 0.3], criterion="related-family", folds=2).points
    assert narrow.consistent_rows == wide.consistent_rows
    assert (narrow.size, wide.size, wide.lower_bound) == (3, 2, 2)


def test_folds_match_separate_evaluations():
    result = sr.sweep(WINE, [0.3, 0.05], folds=3, method="significance")
    assert [point.delta for point in result.points] == [0.05, 0.3]
    for point in result.points:
        alone = sr.evaluate(WINE, delta=point.delta, folds=3, method="significance")
        assert (point.accuracy, point.mean_size) == (alone.accuracy, alone.mean_size)
        assert result.accuracy_all == alone.accuracy_all


def test_an_unchanged_reduct_is_neither_sought_nor_scored_again(monkeypatch):
    calls = []

    def counting(owner, name):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments: calls.append(name) or original(*arguments))

    counting(sr.Reducer, "minimum")
    counting(Fold, "_score")
    sr.sweep(WINE, np.linspace(1e-7, 1e-6, 20), folds=2)
    assert (calls.count("minimum"), calls.count("_score")) == (3, 4)


def test_suggests_the_cheapest_of_the_best():
    result = sr.sweep(WINE, [0, 0.3, 0.5, 5])
    poor, close, best, _ = result.points
    error = np.mean(list(best.standard_error.values()))
    assert poor.mean_accuracy < best.mean_accuracy - error < close.mean_accuracy
    assert result.suggested_delta == 0.3
    assert result.to_frame()["size"].tolist() == [2, 8, 13, 0]
    assert json.loads(json.dumps(result.to_dict()))["points"][1]["consistent_rows"] == 178
    assert "delta = 0.3" in str(result)
    assert "<table>" in result._repr_html_()
    assert "try smaller values" in str(sr.sweep(WINE, 5, folds=2))


def test_a_cut_off_search_is_not_called_optimal():
    frame = pd.DataFrame(np.random.default_rng(0).random((300, 80))).assign(d=[0, 1] * 150)
    result = sr.sweep(frame, [0.5, 0.6], folds=2, time_limit=0.05)
    assert all(point.status == "time-limit" and point.lower_bound < point.size for point in result.points)
    assert "reached the time limit" in result.notes[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"deltas": []}, "deltas is empty"),
        ({"deltas": [0.1, "wide"]}, "delta must be"),
        ({"criterion": "dominance"}, "has no delta"),
        ({"nominal": list(WINE)[:-1]}, "no condition is numeric"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(sr.InputError, match=message):
        sr.sweep(WINE, **options)


def test_no_delta_is_suggested_where_none_beats_guessing():
    result = sr.sweep(
        WINE.assign(**{"class": np.random.default_rng(0).permutation(WINE["class"])}), [0, 0.05, 0.1], folds=3
    )
    assert (
        result.suggested_delta is None and all(point.size for point in result.points) and "none clearly" in str(result)
    )


@pytest.mark.parametrize("limit", [0, 5, 30])
def test_the_time_limit_keeps_what_is_finished(limit):
    with ticking_clock():
        result = sr.sweep(WINE, time_limit=limit)
    assert not result.complete and result.suggested_delta is None and "of 10 folds finished" in str(result)
    assert len(result.to_frame()) == len(result.points) and (result.points or not limit)


def test_the_time_limit_covers_making_the_folds(monkeypatch):
    def slow_folds(*arguments, **options):
        for _ in range(2950):
            Clock()  # reads the time, which makes it pass
        return Folds(*arguments, **options)

    monkeypatch.setattr("solverred.evaluation.sweeping.Folds", slow_folds)
    with ticking_clock():
        result = sr.sweep(WINE, time_limit=300)
    assert not result.complete and result.seconds < 320
