import dataclasses
import json
import threading
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import solverred as sr
from solverred.evaluation import folds, scoring
from tests.evaluation.samples import hard, instance, mixed, parts

WINE = instance("wine")


@pytest.mark.parametrize("options", [{}, {"delta": 0.2}, {"discretize": "mdl"}, {"bins": 4, "method": "degree"}])
def test_agrees_with_a_pipeline_that_learns_inside_each_fold(options):
    result = sr.evaluate(WINE, folds=3, seed=4, **options)
    splitter = StratifiedKFold(3, shuffle=True, random_state=4)
    for name, model in {
        "k-NN": KNeighborsClassifier(),
        "SVM": SVC(),
        "tree": DecisionTreeClassifier(random_state=4),
    }.items():
        selector = sr.ReductSelector(seed=4, **options)
        reduced, full = (
            cross_validate(
                make_pipeline(*steps, MinMaxScaler(), model), *parts(WINE), cv=splitter, return_estimator=True
            )
            for steps in ([selector], [])
        )
        assert result.accuracy[name] == pytest.approx(reduced["test_score"].mean())
        assert result.accuracy_all[name] == pytest.approx(full["test_score"].mean())
        assert result.standard_error[name] == pytest.approx(pd.Series(reduced["test_score"]).sem())
    reducts = [pipeline[0].result_.attributes for pipeline in reduced["estimator"]]
    assert [fold.attributes for fold in result.folds] == reducts
    assert +Counter(result.chosen) == Counter(sum(reducts, ()))


def test_a_reduct_of_shuffled_labels_predicts_nothing():
    shuffled = WINE.assign(**{"class": np.random.default_rng(0).permutation(WINE["class"])})
    result = sr.evaluate(shuffled, folds=5, method="minimum")
    assert result.mean_size > 0
    assert max(result.accuracy.values()) < 0.5
    assert result.majority == pytest.approx(71 / 178, abs=0.01)


def test_each_fold_chooses_its_own_delta():
    # The two middle rows are close and differ in class, which forces a small δ unless one is held out.
    frame = pd.DataFrame({"a": [*np.linspace(0, 0.3, 9), 0.5, 0.52, *np.linspace(0.7, 1, 9)], "d": [0] * 10 + [1] * 10})
    result = sr.evaluate(frame, folds=5, method="minimum")
    assert result.delta == 0.01
    assert {fold.delta for fold in result.folds} > {0.01}
    assert "its own delta" in str(result)


def test_text_gaps_and_a_named_decision():
    frame = mixed(120)
    result = sr.evaluate(sr.Table(frame[list(frame)[::-1]]), decision="class", ignore="flag", folds=3)
    assert result.chosen == {"level": 0, "grade": 3, "count": 0, "colour": 3}
    assert result.accuracy["tree"] == result.accuracy["SVM"] == 1


def test_neither_decision_nor_groups_is_a_feature():
    frame = WINE.assign(site=WINE["class"] % 2, copy=WINE["class"])
    common = {"decision": "class", "folds": 2}
    family = sr.evaluate(frame, criterion=sr.Neighborhood(groups="site"), ignore="copy", bins=5, **common)
    keys = sr.evaluate(frame, criterion="indiscernibility", ignore=["site", "copy"], **common)
    assert list(family.chosen) == list(keys.chosen) == list(WINE)[:-1]
    assert keys.accuracy_all == family.accuracy_all


def test_an_empty_reduct_predicts_the_commonest_class():
    result = sr.evaluate(WINE, delta=5, folds=2)
    assert list(result.accuracy.values()) == pytest.approx([result.majority] * 3)
    assert "lower delta" in result.notes[-1]


def test_says_what_limits_the_figures(monkeypatch):
    assert "seen the test rows" in str(sr.evaluate(sr.discretize(WINE), folds=2))
    assert "fewer rows than folds (1 of 7)" in str(sr.evaluate(instance("zoo"), folds=5))
    assert "2 of 2 searches reached the time limit" in str(
        sr.evaluate(hard(400), folds=2, method="minimum", time_limit=0.05)
    )
    whole = sr.evaluate(WINE, folds=2)
    monkeypatch.setattr(folds, "SVM_ROWS", 6)
    monkeypatch.setattr(scoring, "SVM_ROWS", 6)
    sampled = sr.evaluate(WINE, folds=2)
    assert "sample of 6 rows" in str(sampled)
    assert sampled.accuracy["SVM"] < whole.accuracy["SVM"]


def test_ctrl_c_ends_the_whole_run():
    def press(attributes, frame):
        if len(attributes) < 13:
            raise KeyboardInterrupt
        return True

    with pytest.raises(KeyboardInterrupt):
        sr.evaluate(WINE, criterion=sr.Custom(press, with_rows=True))


def test_the_result_converts_and_escapes():
    names = {"colour": "<b>colour</b>", "grade": ("grade", 2), "flag": np.int64(3)}
    result = sr.evaluate(mixed().rename(columns=names), folds=2)
    assert json.loads(json.dumps(result.to_dict()))["chosen"]["('grade', 2)"] == 2
    assert result.to_frame().loc["SVM", "accuracy_all"] == result.accuracy_all["SVM"]
    assert "&lt;b&gt;colour" in result._repr_html_()
    assert f"{result.accuracy['tree']:.1%}" in str(result)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.majority = 1


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (WINE, {"folds": 1}, "folds must be a whole number, 2 or more"),
        (WINE, {"folds": 100}, "use fewer folds"),
        (WINE, {"decision": "a1"}, "looks continuous"),
        (WINE.iloc[:20], {}, "nothing to predict"),
        (WINE, {"method": "best"}, "method must be one of"),
        (WINE, {"time_limit": -1}, "time_limit must be"),
        (WINE, {"maxloss": 0.1}, "did you mean 'max_loss'"),
        (WINE, {"criterion": lambda attributes: True}, "cannot be given each fold's rows"),
        (WINE, {"scoring": "auc"}, "no scorer 'auc'"),
        (WINE, {"scoring": "roc_auc"}, "k-NN could not be scored by roc_auc"),
        (WINE, {"classifiers": "knn"}, "did you mean 'k-NN'"),
        (WINE, {"classifiers": SVC}, "such as SVC"),
        (WINE, {"method": lambda X, y: ["class"]}, "no column 'class'"),
        (WINE, {"method": lambda X, y: None}, "returned None"),
        (WINE, {"method": ["a1"], "max_loss": 0.1}, "max_loss does not apply"),
        (WINE, {"repeats": 0}, "repeats must be"),
        ("wine.csv", {}, "read_table"),
    ],
)
def test_bad_input(table, options, message):
    with pytest.raises(sr.InputError, match=message):
        sr.evaluate(table, **options)


@pytest.mark.parametrize(
    "method",
    [
        lambda X, y: ["a7", "a1"],
        lambda X, y: np.array([0, 6]),
        lambda X, y: X.columns.isin(["a1", "a7"]),
        ["a1", "a7"],
        {"a1", "a7"},
    ],
)
def test_a_method_of_ones_own_or_a_fixed_set(method):
    result = sr.evaluate(WINE, method=method, folds=2)
    assert result.accuracy == sr.evaluate(WINE[["a1", "a7", "class"]], method=["a1"], folds=2).accuracy_all
    assert ("on the high side" in str(result)) != callable(method)


def test_a_method_sees_the_training_rows_alone_and_cannot_change_them():
    seen = []

    def method(X, y):
        seen.append(set(X.index))
        assert "class" not in X and y.equals(WINE["class"][X.index]) and X.equals(WINE.loc[X.index, X.columns])
        X[:] = 0
        return []

    result = sr.evaluate(WINE, method=method, folds=3, repeats=2)
    assert Counter(row for rows in seen for row in rows) == dict.fromkeys(WINE.index, 4) and seen[0] not in seen[3:]
    assert (result.method, len(result.folds)) == ("method", 6)


def test_scorers_classifiers_repeats_and_a_selector_agree_with_scikit_learn():
    frame, metrics = WINE.assign(**{"class": WINE["class"].map({1: "yes"}).fillna("no")}), ["f1", "roc_auc"]
    options = {"folds": 3, "repeats": 2, "scoring": metrics, "classifiers": [GaussianNB(), "logistic"]}
    result = sr.evaluate(frame, method=SelectKBest(k=2), **options)
    model, folds = (
        make_pipeline(SelectKBest(k=2), MinMaxScaler(), GaussianNB()),
        RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0),
    )
    expected = cross_validate(model, parts(frame)[0], frame["class"] == "yes", cv=folds, scoring=metrics)
    for metric in metrics:
        assert result.scores[metric]["GaussianNB"] == pytest.approx(expected[f"test_{metric}"].mean())
        assert result.errors[metric]["GaussianNB"] == pytest.approx(expected[f"test_{metric}"].std(ddof=1) / 3**0.5)
    assert list(result.to_frame().index) == ["GaussianNB", "logistic"] and result.scores_guess["roc_auc"] == 0.5


def test_unbalanced_classes_get_metrics_that_guessing_cannot_win():
    result = sr.evaluate(WINE.assign(**{"class": WINE["class"] == 3}), folds=2)
    assert result.scores_guess == pytest.approx({"balanced_accuracy": 0.5, "roc_auc": 0.5, "accuracy": 130 / 178})
    assert "roc_auc" in str(result) and list(sr.evaluate(WINE, folds=2).scores) == ["accuracy"]


def test_the_time_limit_covers_the_classifiers(monkeypatch):
    class Stalling(GaussianNB):
        def fit(self, X, y):
            release.wait()
            return super().fit(X, y)

    release = threading.Event()
    monkeypatch.setattr("solverred.evaluation.reduction._LEAST_FOR_ALL", 0)
    result = sr.evaluate(WINE, method=["a1"], classifiers=Stalling(), time_limit=0)
    release.set()
    assert (result.complete, result.folds) == (False, ()) and "0 of 10 folds" in str(result)
    assert json.loads(json.dumps(result.to_dict()))["accuracy"] == {"Stalling": None}
