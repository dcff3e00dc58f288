"""The forest, the ridge regression and the held-out scores, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import Ridge as OutsideRidge
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score

from instances import generators
from solverred.selection import forest
from solverred.selection.linear import Marginals, Ridge
from solverred.selection.sample import draw
from solverred.selection.scoring import HeldOut
from solverred.table.needs import Needs
from solverred.table.roles import rows_of
from solverred.table.table import Table


def sample_of(frame, numeric=False):
    return draw(rows_of(Table(frame), Needs(classes=False)), numeric, 0)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_forest_predicts_as_well_as_scikit_learns_and_gives_noise_no_importance(classes):
    frame = generators.numeric_table(1500, 8, 3, classes=classes, spread=1)
    frame.insert(8, "codes", np.random.default_rng(9).integers(50, size=1500).astype(str))
    sample, columns = sample_of(frame), np.arange(9)
    outside = ExtraTreesClassifier(min_samples_leaf=2, random_state=0).fit(sample.cells.T[:1000], sample.labels[:1000])
    held = sample.at(np.arange(1000, 1500))
    predictions = forest.fit(sample, columns, 0, 1000).predictions[1000:]
    accuracy = HeldOut(held, *[predictions] * 3).scores(predictions)["accuracy"]
    assert accuracy == pytest.approx(outside.score(held.cells.T, held.labels), abs=0.04)
    fit = forest.fit(sample, columns, 0)
    assert fit.importances[:3].min() > 5 * np.abs(fit.importances[3:]).max()
    assert fit.error == pytest.approx(((held.targets - predictions) ** 2).sum(axis=1).mean(), rel=0.12)


def test_the_ridge_gives_the_fit_and_what_dropping_a_column_costs():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.random(3000), "b": random.choice(list("xyz"), 3000), "c": random.random(3000)})
    sample = sample_of(frame.assign(y=frame["a"] + (frame["b"] == "x") + random.normal(size=3000)), numeric=True)
    marginals = Marginals(sample)

    def outside_error(columns):
        features = np.concatenate([marginals.features(column) for column in columns]).T
        return 1 - OutsideRidge(features.shape[1]).fit(features, sample.values).score(features, sample.values)

    error, rises = Ridge(sample, marginals, np.arange(3)).fit(np.array([2, 0, 1]))
    assert error == pytest.approx(outside_error([0, 1, 2]), abs=0.004)
    expected = [outside_error(others) - outside_error([0, 1, 2]) for others in ([0, 1], [1, 2], [0, 2])]
    assert rises == pytest.approx(expected, abs=0.002)


def test_the_metrics():
    random = np.random.default_rng(0)
    classes = sample_of(pd.DataFrame({"a": 0, "d": random.integers(3, size=200)}))
    shares, even = random.dirichlet([1, 1, 1], 200), np.full((200, 3), 1 / 3)
    assert HeldOut(classes, shares, shares, even).scores(shares) == pytest.approx(
        {
            "accuracy": accuracy_score(classes.labels, shares.argmax(axis=1)),
            "AUC": roc_auc_score(classes.labels, shares, multi_class="ovr"),
        }
    )
    numbers = sample_of(pd.DataFrame({"a": 0, "d": random.random(200)}), numeric=True)
    near = numbers.targets + random.normal(size=(200, 1))
    assert HeldOut(numbers, near, near, 0 * near).scores(near)["R²"] == pytest.approx(r2_score(numbers.values, near))
