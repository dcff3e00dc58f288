import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks

import solverred as sr
from solverred.questions.papers import METHODS
from tests.evaluation.samples import hard, instance, mixed, parts

CRITERIA = [
    None,
    "positive-region",
    sr.GeneralizedDecision(),
    sr.Discernibility(),
    sr.Indiscernibility(),
    sr.Dominance(),
    sr.RelatedFamily(),
    sr.Neighborhood(0.05, "manhattan", blocks=2),
]
WINE, ZOO = instance("wine"), instance("zoo")


def minimum(**options):
    return sr.ReductSelector(method="minimum", **options)


def kept(selector) -> tuple:
    return tuple(selector.get_feature_names_out())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [*({"criterion": c} for c in CRITERIA), {"method": "heuristic"}], ids=str)
def test_estimator_checks(options):
    estimator_checks.check_estimator(sr.ReductSelector(**options))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
    ],
)
def test_checks_of_names_and_output(check):
    check("ReductSelector", sr.ReductSelector())


@pytest.mark.parametrize("criterion", CRITERIA, ids=str)
def test_selects_the_reducers_minimum(criterion):
    X, y = parts(WINE)
    expected = sr.Reducer(X if isinstance(criterion, sr.Indiscernibility) else WINE, criterion=criterion).minimum()
    selector = sr.ReductSelector(criterion, method="minimum").fit(X, y)
    assert kept(selector) == selector.result_.attributes == expected.attributes
    assert selector.result_.optimal
    np.testing.assert_array_equal(selector.transform(X), X[list(expected.attributes)])


@pytest.mark.parametrize("method", ["heuristic", *METHODS])
def test_heuristics(method):
    expected = sr.Reducer(ZOO).heuristic("auto" if method == "heuristic" else method)
    assert kept(sr.ReductSelector(method=method).fit(*parts(ZOO))) == expected.attributes


def test_text_categories_and_gaps():
    X, y = parts(mixed())
    before = X.copy()
    selector = sr.ReductSelector().fit(X, y)
    assert kept(selector) == ("colour", "grade")
    pd.testing.assert_frame_equal(X, before)
    pd.testing.assert_frame_equal(
        clone(selector).set_output(transform="pandas").fit_transform(X, y), X[["colour", "grade"]]
    )
    assert make_pipeline(selector, OneHotEncoder(), DecisionTreeClassifier()).fit(X, y).score(X, y) == 1


def test_nullable_numbers_come_out_as_floats():
    X, y = parts(mixed())
    selector = sr.ReductSelector(require=["count"], max_loss=1).fit(X, y)
    np.testing.assert_array_equal(selector.transform(X)[:, 0], X["count"].to_numpy(float, na_value=np.nan))


def test_large_integers_are_not_merged():
    X = pd.DataFrame({"code": [2**60, 2**60 + 1], "weight": [0.5, 0.5]})
    assert sr.ReductSelector("positive-region").fit_transform(X, [0, 1]).tolist() == [[2**60], [2**60 + 1]]


@pytest.mark.parametrize(
    "convert", [np.asarray, sparse.csr_array, sparse.csc_matrix, sparse.coo_array, np.ndarray.tolist]
)
def test_arrays_and_sparse_matrices(convert):
    X, y = parts(ZOO)
    given = convert(X.to_numpy())
    selector = minimum().fit(given, y.tolist())
    assert tuple(X.columns[selector.get_support()]) == sr.Reducer(ZOO).minimum().attributes
    assert kept(selector) == tuple(f"x{at}" for at in selector.result_.attributes)
    assert sparse.issparse(selector.transform(given)) == sparse.issparse(given)


def test_numbers_beside_text_in_a_list_stay_numbers():
    rows = [["a", 0.0], ["a", 0.5], ["a", 1.0]]
    selector = minimum().fit(rows, [0, 1, 0])
    assert selector.result_.criterion == "neighborhood"
    assert selector.transform(rows).tolist() == [[0.0], [0.5], [1.0]]


def test_y_goes_by_position_and_takes_no_columns_name():
    X = pd.DataFrame({"y": [0, 0, 1, 1], "y_": [0, 1, 0, 1]}, index=[7, 7, 8, 9])
    assert kept(minimum().fit(X, pd.Series([0, 1, 0, 1], index=[9, 8, 7, 6], name="y"))) == ("y_",)
    assert kept(minimum().fit(X, X.to_numpy())) == ("y", "y_")


def test_columns_of_several_levels():
    X = pd.DataFrame([[0, 0], [0, 1]], columns=pd.MultiIndex.from_tuples([("site", "a"), ("site", "b")]))
    selector = minimum().fit(X, [0, 1]).partial_fit(X, [0, 1])
    assert selector.result_.attributes == (("site", "b"),)
    assert selector.transform(X).tolist() == [[0], [1]]


def test_costs_and_constraints():
    X, y = parts(ZOO)
    costs = {name: 1 + at % 4 for at, name in enumerate(X)}
    names = list(X)
    options = {"require": [names[0]], "forbid": [names[2]], "at_most_one": [names[3:5]], "max_loss": 0.03}
    options["shared_costs"] = [(2, names[6:9])]
    expected = sr.Reducer(ZOO, costs=costs, **options).minimum().attributes
    assert kept(sr.ReductSelector(costs=costs, **options).fit(X, y)) == expected
    assert kept(sr.ReductSelector(costs=list(costs.values()), **options).fit(X, y)) == expected


def test_discretises_for_the_search_only():
    X, y = parts(WINE)
    selector = sr.ReductSelector(discretize="mdl").fit(X, y)
    assert kept(selector) == sr.Reducer(sr.discretize(WINE, "mdl")).minimum().attributes
    np.testing.assert_array_equal(selector.transform(X), X[list(kept(selector))])


@pytest.mark.parametrize("options", [{}, {"criterion": "positive-region"}, {"delta": 0.1}])
def test_groups_give_a_parallel_reduct(options):
    X = pd.DataFrame({"a": [0, 1, 0, 1], "b": [0, 0, 1, 1]})
    assert kept(minimum(**options).fit(X, [0, 1, 1, 0])) == ("a", "b")
    selector = sr.ReductSelector(**options).fit(X, [0, 1, 1, 0], groups=["north", "north", "south", "south"])
    assert kept(selector) == ("a",)
    selector.partial_fit(pd.DataFrame({"a": [0], "b": [1]}), [1], groups=["north"])
    assert kept(selector) == ("a", "b")


def test_groups_are_routed():
    X, y = parts(WINE)
    with config_context(enable_metadata_routing=True):
        model = make_pipeline(sr.ReductSelector().set_fit_request(groups=True), KNeighborsClassifier())
        found = cross_validate(model, X, y, params={"groups": np.arange(len(X)) % 3}, cv=2, return_estimator=True)
    assert found["estimator"][0][0].reducer_.subtable_dependency().index.tolist() == [0, 1, 2]


@pytest.mark.parametrize("index", ["restarted", "repeated", "text"])
def test_partial_fit_reaches_the_minimum_of_all_rows(index):
    selector = sr.ReductSelector("positive-region")
    for start in range(0, len(ZOO), 25):
        batch = ZOO.iloc[start : start + 25]
        labels = {"restarted": range(len(batch)), "repeated": range(5, 5 + len(batch))}
        batch = batch.set_axis(labels.get(index, [f"r{at}" for at in range(len(batch))]))
        selector = pickle.loads(pickle.dumps(selector.partial_fit(*parts(batch))))
    whole = sr.Reducer(ZOO)
    assert (selector.result_.rows, selector.result_.size) == (len(ZOO), whole.minimum().size)
    assert whole.verify(kept(selector)).is_reduct
    assert len(selector.update_.added) == len(ZOO) % 25
    assert selector.fit(*parts(ZOO.iloc[:30])).result_.rows == 30


def test_a_refused_batch_changes_nothing():
    X, y = parts(ZOO)
    selector = minimum().fit(X, y)
    for arguments, message in (
        ((X, None), "give y"),
        ((X, y, y), "give groups"),
        ((X.iloc[:, 1:], y), "feature names"),
    ):
        with pytest.raises(ValueError, match=message):
            selector.partial_fit(*arguments)
    assert selector.reducer_.describe()["rows"] == len(X)


@pytest.mark.parametrize("parameter", ["delta", "criterion__delta"])
def test_grid_search_over_delta_in_two_processes(parameter):
    X, y = parts(WINE)
    steps = [
        ("select", sr.ReductSelector(sr.Neighborhood(0.2))),
        ("scale", MinMaxScaler()),
        ("knn", KNeighborsClassifier()),
    ]
    search = GridSearchCV(Pipeline(steps), {f"select__{parameter}": [0.001, 0.3]}, cv=3, n_jobs=2, error_score="raise")
    search.fit(X, y)
    assert search.cv_results_["mean_test_score"][0] < search.cv_results_["mean_test_score"][1]
    assert search.best_estimator_["select"].result_.delta == 0.3


def test_options_of_the_criterion_are_parameters():
    criterion = sr.Neighborhood(0.2)
    selector = sr.ReductSelector(criterion, delta=0.4).set_params(criterion__delta=0.05, criterion__metric="chebyshev")
    assert clone(selector).get_params()["criterion__metric"] == "chebyshev"
    assert selector.fit(*parts(WINE)).reducer_.criterion == sr.Neighborhood(0.05, "chebyshev")
    assert criterion.delta == 0.2
    assert selector.set_params(criterion="related-family", criterion__delta=0.02).criterion == sr.RelatedFamily(0.02)
    with pytest.raises(sr.InputError, match="did you mean 'delta'"):
        selector.set_params(criterion__dleta=0.1)


def test_an_empty_reduct_is_never_silent():
    X, y = parts(WINE)
    with pytest.warns(UserWarning, match="Keeping every column.*lower delta"):
        selector = sr.ReductSelector(delta=5, forbid=["a1"], at_most_one=[["a3", "a2"]]).fit(X, y)
    assert selector.result_.attributes == ()
    assert set(X) - set(kept(selector)) == {"a1", "a3"}
    selector.set_params(on_empty="raise", delta=None)
    with pytest.raises(sr.InputError, match="same decision"):
        selector.fit(X, np.zeros(len(X)))
    with pytest.raises(NotFittedError):
        selector.transform(X)


def test_the_time_limit_gives_the_best_so_far():
    frame = hard()
    assert sr.ReductSelector().time_limit > 0
    with pytest.warns(ConvergenceWarning, match="raise time_limit"):
        selector = minimum(time_limit=0.05).fit(*parts(frame))
    assert selector.result_.status == "time-limit"
    assert sr.Reducer(frame).verify(kept(selector)).preserves


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"method": "best"}, {}, "method must be one of"),
        ({"on_empty": "ignore"}, {}, "on_empty must be one of"),
        ({"criterion": "dominance", "delta": 0.1}, {}, "has no delta"),
        ({"delta": -1}, {}, "delta must be"),
        ({"costs": [1, 2]}, {}, "2 numbers for 13 columns"),
        ({"require": ["a99"]}, {}, "no attribute 'a99'"),
        ({"discretize": "best"}, {}, "discretize must be one of"),
        ({}, {"y": [0, 1]}, "178 rows and y has 2"),
        ({"method": "minimum"}, {"y": np.linspace(0, 1, 178)}, "looks continuous"),
        ({"method": "minimum"}, {"y": [None, *[1, 2] * 88, 1]}, "missing in row 0"),
        ({"criterion": "dominance"}, {"groups": np.zeros(178)}, "subtables belong to"),
    ],
)
def test_bad_input(options, arguments, message):
    X, y = parts(WINE)
    with pytest.raises(sr.InputError, match=message):
        sr.ReductSelector(**options).fit(X, **{"y": y, **arguments})


def test_scikit_learn_and_matplotlib_are_optional():
    program = """
import sys, pandas, solverred as sr
frame = pandas.DataFrame({"a": [0, 1] * 5, "d": [0, 1] * 5})
reducer = sr.Reducer(frame)
sr.report(reducer), sr.select(pandas.concat([frame] * 3)), sr.evaluate, sr.plot
assert not {"sklearn", "matplotlib"} & set(sys.modules)
sys.modules["sklearn"] = sys.modules["matplotlib"] = None
for call in (lambda: sr.ReductSelector, lambda: sr.evaluate(frame), lambda: sr.plot(reducer.count())):
    try:
        call()
    except sr.MissingExtraError as error:
        print(str(error).split()[-1])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ['".[sklearn]"', '".[sklearn]"', '".[plot]"']
