"""`RuleClassifier`."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import solverred as sr
from solverred.rules import learning
from tests.conftest import CHECKOUT
from tests.reference.rules import matching


def instance(name):
    frame = pd.read_csv(CHECKOUT / f"instances/{name}.csv")
    return frame.iloc[:, :-1], frame.iloc[:, -1]


@pytest.fixture(scope="module")
def mixed():
    """Text, an order, a flag and a measurement, with gaps, an identifier and some wrong classes."""
    random, grades = np.random.default_rng(0), ["low", "mid", "high", "top"]
    X = pd.DataFrame(
        {
            "colour": random.choice(["red", "green", "blue", "grey"], 400),
            "grade": pd.Categorical(random.choice(grades, 400), grades, ordered=True),
            "flag": random.integers(0, 2, 400),
            "size": random.normal(size=400).round(2),
        }
    )
    X = X.mask(random.random(X.shape) < 0.05).assign(id=[f"p{n}" for n in range(400)])
    ill = (
        ((X["colour"] != "red") & (X["size"].abs() < 0.7))
        | ((X["grade"] > "mid") & (X["flag"] == 1))
        | X["size"].isna()
    )
    return X, pd.Series(np.where(ill ^ (random.random(400) < 0.03), "ill", "well"), name="state")


@parametrize_with_checks([sr.RuleClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_it_predicts_as_well_as_a_tree_with_fewer_rules():
    gains, spared = [], []
    for name in ("zoo", "lymphography", "dermatology", "iris", "wine", "wdbc", "car-ranked"):
        X, y = instance(name)
        dummies, rules, leaves = pd.get_dummies(X), 0, 0
        for train, test in StratifiedKFold(2, shuffle=True, random_state=0).split(X, y):
            ours = sr.RuleClassifier().fit(X.iloc[train], y.iloc[train])
            tree = DecisionTreeClassifier(random_state=0).fit(dummies.iloc[train], y.iloc[train])
            gains.append(ours.score(X.iloc[test], y.iloc[test]) - tree.score(dummies.iloc[test], y.iloc[test]))
            rules, leaves = rules + len(ours.rules_), leaves + tree.get_n_leaves()
        spared.append(leaves - rules)
    assert np.mean(gains) > 0 and min(spared) >= 0 and np.median(spared) > 0


@pytest.mark.parametrize("options", [{}, {"min_support": 8, "max_error": 0.1}])
def test_each_rule_says_what_is_true_of_the_training_rows(mixed, options):
    X, y = mixed
    classifier = sr.RuleClassifier(**options).fit(X, y)
    rules, covered = classifier.rules_, np.zeros(len(X), bool)
    for rule in rules:
        rows = matching(X, rule.conditions, rules.orders, rules.missing)
        assert (rule.support, rule.errors) == ((y[rows] == rule.decision).sum(), (y[rows] != rule.decision).sum())
        assert rule.support >= classifier.min_support and rule.confidence > 0.5 and "id" not in rule.attributes
        covered |= rows & (y == rule.decision)
    assert {each.relation for rule in rules for each in rule.conditions} >= {"is", "is not", "between", "at least"}
    assert 0 <= (~covered).sum() - rules.uncovered <= rules.rows - rules.consistent_rows
    assert classifier.score(X, y) > 0.93 and "'id'" in rules.notes[0] and "then state is" in repr(rules)
    assert classifier.predict(X[::-1]).tolist() == rules.predict(X, "nearest").tolist()[::-1]
    assert not options or any(rule.errors for rule in rules)


def test_frames_arrays_and_lists_give_the_same_classes():
    X, y = instance("lymphography")
    expected = sr.RuleClassifier().fit(X, y).predict(X).tolist()
    for given in (X.to_numpy(), X.to_numpy().tolist(), pl.from_pandas(X), X.set_axis(range(200, 52, -1))):
        assert sr.RuleClassifier().fit(given, y.tolist()).predict(given).tolist() == expected


def test_a_pickle_names_no_class_but_the_estimator(mixed):
    classifier = sr.RuleClassifier().fit(*mixed)
    assert pickle.dumps(classifier).count(b"solverred") == 1
    assert list(pickle.loads(pickle.dumps(classifier)).rules_) == list(classifier.rules_)


def test_without_any_rule_the_commonest_class_is_given(monkeypatch):
    monkeypatch.setattr(learning, "GRACE", 0)
    X, y = instance("wine")
    with pytest.warns(ConvergenceWarning):
        classifier = sr.RuleClassifier(time_limit=0).fit(X, y)
    assert not len(classifier.rules_) and set(classifier.predict(X)) == {y.mode()[0]}


@pytest.mark.parametrize("options", [{"min_support": 0}, {"max_error": 0.5}, {"nominal": "absent"}, {"seed": None}])
def test_bad_options(options):
    with pytest.raises(sr.InputError, match=next(iter(options))):
        sr.RuleClassifier(**options).fit(*instance("iris"))
