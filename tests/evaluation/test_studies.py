import json
import shutil

import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

import solverred as sr
from instances import generators
from tests.evaluation.samples import INSTANCES, hard, instance, parts


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables")
    for name in ("wine.csv", "lymphography.csv", "README.md"):
        shutil.copy(INSTANCES / name, path)
    (path / "broken.csv").write_text("")
    return path


@pytest.fixture(scope="module")
def result(folder):
    return sr.experiments(folder, folds=3)


def trial_of(result, *key):
    (trial,) = (trial for trial in result.trials if (trial.table, trial.study, trial.method) == key)
    return trial


@pytest.mark.parametrize(
    ("study", "criterion", "method", "cut"),
    [
        ("positive-region", sr.PositiveRegion(), "pair-count", "mdl"),
        ("dominance", sr.Dominance(), "degree", "mdl"),
        ("related-family", sr.RelatedFamily(0.01), "degree", None),
        ("neighborhood", sr.Neighborhood(0.1), "significance", None),
        ("f-neighborhood", sr.Neighborhood(0.1, blocks=3), "significance-matrix", None),
    ],
)
def test_each_heuristic_stands_against_the_minimum(result, study, criterion, method, cut):
    wine, trial = instance("wine"), trial_of(result, "wine", study, method)
    reducer = sr.Reducer(sr.discretize(wine, cut) if cut else wine, criterion=criterion)
    assert trial.unpruned_size == reducer.heuristic(method, prune=False).size
    assert trial.size == reducer.heuristic(method).size
    assert (trial.gap, trial.gap_proven) == (trial.size - reducer.minimum().size, True)
    assert trial.accuracy == sr.evaluate(wine, criterion=criterion, method=method, discretize=cut, folds=3).accuracy


def test_pca_has_the_size_of_each_folds_reduct(result):
    wine, scores = instance("wine"), []
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(*parts(wine)):
        size = sr.Reducer(wine.iloc[train], criterion=sr.Neighborhood(blocks=3)).heuristic("significance-matrix").size
        model = make_pipeline(MinMaxScaler(), PCA(size), SVC()).fit(*parts(wine.iloc[train]))
        scores.append(model.score(*parts(wine.iloc[test])))
    assert trial_of(result, "wine", "f-neighborhood", "PCA").accuracy["SVM"] == pytest.approx(np.mean(scores))


def test_says_what_it_skipped(result):
    assert set(result.skipped) == {"broken", "lymphography (dominance)", "lymphography (studies of distances)"}
    assert "Skipped broken" in str(result)


def test_converts_and_sums_up(result):
    frame, summary = result.to_frame(), result.summary().set_index(["study", "method"])
    gaps = frame.loc[frame["method"] == "pair-count", "gap"]
    assert summary.loc[("positive-region", "pair-count"), ["tables", "at_minimum"]].tolist() == [2, (gaps == 0).sum()]
    assert len(json.loads(json.dumps(result.to_dict()))["trials"]) == len(frame)


def test_an_unproven_gap_is_marked(tmp_path):
    hard().to_csv(tmp_path / "hard.csv", index=False)
    result = sr.experiments(tmp_path, studies="positive-region", folds=2, time_limit=0.05)
    assert not any(trial.gap_proven for trial in result.trials)
    assert "* The time limit" in str(result)


def test_ctrl_c_keeps_the_finished_tables(folder):
    def press(name):
        if name == "wine":
            raise KeyboardInterrupt

    result = sr.experiments(folder, folds=2, on_table=press)
    assert not result.complete
    assert {trial.table for trial in result.trials} == {"lymphography"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tables": ["whine"]}, "did you mean 'wine'"),
        ({"tables": "broken.csv"}, "no table in .* could be used"),
        ({"studies": ["all"]}, "studies must be one of"),
        ({"bins": 3}, "mdl finds its own"),
        ({"jobs": 0}, "^jobs must be"),
        ({"blocks": 0}, "blocks must be"),
        ({"folds": 1}, "^folds must be"),
    ],
)
def test_bad_options(folder, options, message):
    with pytest.raises(sr.InputError, match=message):
        sr.experiments(folder, **options)


def test_bad_folders(tmp_path):
    with pytest.raises(sr.InputError, match="holds no tables"):
        sr.experiments(tmp_path)
    with pytest.raises(sr.InputError, match="cannot be listed"):
        sr.experiments(tmp_path / "absent")


def everything(X, y):
    assert X.nunique().max() <= 8  # measurements come cut, as the criterion sees them
    return X.columns


@pytest.fixture(scope="module")
def own():
    frames = {f"t_{seed}&": generators.numeric_table(60, 6, 3, spread=1.5, seed=seed) for seed in range(7)}
    methods = {"all": everything, "first": lambda X, y: [0], "select": "select"}
    return sr.experiments(
        frames, methods=methods, studies="positive-region", folds=3, discretize="equal-width", classifiers="tree"
    )


def test_own_methods_on_own_frames_get_their_gap(own):
    minimum, whole, first = (trial_of(own, "t_0&", "positive-region", method) for method in ("minimum", "all", "first"))
    assert (whole.gap, whole.gap_proven, whole.preserves) == (6 - minimum.size, True, True)
    assert (first.gap, first.preserves, first.fold_sizes) == (None, False, (1, 1, 1)) and "fails" in str(own)
    by_fold = own.fold_frame().query("table == 't_0&' and method == 'first'")
    assert (len(by_fold), by_fold["accuracy"].mean()) == (3, pytest.approx(first.accuracy["tree"]))


@pytest.mark.parametrize(("measure", "column", "sign"), [(None, "tree", 1), ("size", "size", -1)])
def test_the_comparisons_are_scipys(own, measure, column, sign):
    scores = sign * own.to_frame().pivot(index="table", columns="method", values=column).round(10)
    scores = scores.drop(columns=["all attributes"] * (sign < 0))
    ranks = dict(zip(scores, stats.rankdata(-scores, axis=1).mean(axis=0), strict=True))
    assert own.ranks(measure).set_index("method")["mean_rank"].to_dict() == pytest.approx(ranks)
    assert own.friedman(measure)["p_value"].item() == pytest.approx(
        stats.friedmanchisquare(*scores.T.to_numpy()).pvalue
    )
    tests = own.wilcoxon(measure)
    pair, leads = (
        tests.query("method == 'minimum' and against == 'first'").iloc[0],
        (scores["minimum"] - scores["first"]).round(10),
    )
    assert (pair["wins"], pair["ties"], pair["losses"]) == ((leads > 0).sum(), (leads == 0).sum(), (leads < 0).sum())
    assert pair["p_value"] == pytest.approx(stats.wilcoxon(leads).pvalue)
    assert tests["p_holm"].min() == pytest.approx(min(len(tests) * tests["p_value"].min(), 1))


def test_latex_keeps_names_as_text(own):
    lines = own.to_latex("size").splitlines()
    assert r"table & minimum & pair-count & all & first & select \\" in lines
    assert any(line.startswith(r"t\_0\& & ") and r"& 6 & \textbf{1} &" in line for line in lines)
    assert r"\%" in own.to_latex() and "%" not in own.to_latex().replace(r"\%", "")


def test_the_uncut_dominance_study_keeps_the_measurements():
    result = sr.experiments([instance("wine")], studies="uncut-dominance", folds=2)
    sizes = {method: trial_of(result, "table 1", "uncut-dominance", method).size for method in ("minimum", "degree")}
    reducer = sr.Reducer(instance("wine"), criterion=sr.Dominance())
    assert sizes == {"minimum": reducer.minimum().size, "degree": reducer.heuristic("degree").size}


def test_an_order_lets_the_dominance_study_run():
    iris = instance("iris")
    order = sorted(set(iris.iloc[:, -1]))
    result = sr.experiments([iris], studies="dominance", folds=2, orders={"table 1": order})
    expected = sr.Reducer(
        sr.discretize(iris, "mdl"), criterion=sr.Dominance(orders={iris.columns[-1]: order})
    ).minimum()
    assert trial_of(result, "table 1", "dominance", "minimum").size == expected.size and not result.skipped
    assert "orders=" in str(sr.experiments([iris], studies="dominance", folds=2))
