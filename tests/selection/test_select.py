"""`select` on tables whose useful columns are known."""

import json
import pickle
from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import solverred as sr
from tests.evaluation.samples import instance, parts
from tests.interruptions import interrupted_at, ticking_clock


def raw(rows=600, seed=0):
    """`ill` follows from age, smoker and ward, with some wrong labels. The other columns are traps."""
    random = np.random.default_rng(seed)
    age, smoker, ward = random.uniform(20, 80, rows), random.random(rows) < 0.5, random.choice(list("ABC"), rows)
    ill = (age - 50) / 12 + 2 * smoker + 2 * (ward == "B") - 1.7 + 0.3 * random.normal(size=rows) > 0
    return pd.DataFrame(
        {
            "patient": [f"P{number}" for number in range(rows)],
            "seen": pd.date_range("2020-01-01", periods=rows),
            "age": np.where(random.random(rows) < 0.03, np.nan, age),
            "luck": random.normal(size=rows),
            "smoker": smoker,
            "town": random.choice([f"t{number}" for number in range(40)], rows),
            "ward": ward,
            "site": "north",
            "ill": np.where(ill ^ (random.random(rows) < 0.03), "yes", "no"),
        }
    )


RAW, USEFUL = raw(), ("age", "smoker", "ward")


@pytest.mark.parametrize("seed", range(3))
def test_a_raw_table(seed):
    frame = raw(seed=seed)
    frame.loc[:9, "ill"] = None
    selection = sr.select(frame)
    assert (selection.attributes, selection.rows, selection.rows_without_decision) == (USEFUL, 590, 10)
    assert selection.beats_chance and selection.optimal and selection.metric == "accuracy"
    assert selection.score > selection.score_all - 0.02 > 0.8 > 0.6 > selection.score_guess
    assert "names the rows" in selection.left_out["patient"] and selection.set_aside == ("patient", "seen")
    assert (selection.left_out["site"], selection.left_out["luck"]) == (
        "the same in every row",
        "no sign that it helps",
    )
    assert not {"reduct", "criterion", "consistent", "clause"} & set(str(selection).lower().split())


def test_the_result_converts_and_escapes():
    selection = sr.select(RAW.rename(columns={"age": "<b>age\x1b"}))
    assert "\x1b" not in str(selection) and "&lt;b&gt;age" in selection._repr_html_()
    assert json.loads(json.dumps(selection.to_dict()))["scores"]["guess"]["AUC"] == 0.5
    assert selection.to_frame()["selected"].tolist() == [True] * 3 + [False] * 5


def test_the_answer_depends_on_neither_the_threads_nor_the_kind_of_frame():
    fields = [
        sr.select(table, jobs=jobs).to_dict() | {"seconds": 0}
        for table, jobs in ((RAW, 1), (RAW, 3), (pl.from_pandas(RAW), 2))
    ]
    assert fields[0] == fields[1] == fields[2]


@pytest.mark.parametrize("name", ["wine", "zoo", "dermatology"])
def test_shuffled_labels_select_nothing(name):
    frame = instance(name)
    frame[frame.columns[-1]] = np.random.default_rng(0).permutation(frame.iloc[:, -1])
    selection = sr.select(frame)
    assert (selection.attributes, selection.beats_chance) == ((), False) and "better than chance" in str(selection)
    assert sr.select(frame, require=frame.columns[0]).attributes == (frame.columns[0],)


def test_the_score_is_honest_where_the_columns_could_be_picked_to_fit():
    random = np.random.default_rng(0)
    frames = [pd.DataFrame(random.normal(size=(100, 1000))).assign(y=[0, 1] * 50) for _ in range(5)]
    selections = [sr.select(frame, k=10) for frame in frames]
    assert np.mean([each.score for each in selections]) < 0.56 and not any(each.size for each in selections)


@pytest.mark.parametrize(("order", "width"), [(2, 80), (3, 30), (4, 30)])
def test_a_parity_with_wrong_labels(order, width):
    random = np.random.default_rng(order)
    cells = random.integers(2, size=(1000, width))
    target = cells[:, 5 : 5 + order].sum(axis=1) % 2 ^ (random.random(1000) < 0.05)
    assert sr.select(np.column_stack((cells, target))).attributes == tuple(range(5, 5 + order))


def test_a_rule_that_only_a_reduct_finds():
    cells = np.random.default_rng(0).integers(3, size=(2000, 25))
    assert sr.select(np.column_stack((cells, cells[:, 3:8].sum(axis=1) % 3))).attributes == (3, 4, 5, 6, 7)


def test_a_wide_table():
    random = np.random.default_rng(0)
    cells = random.normal(size=(200, 3000))
    assert sr.select(np.column_stack((cells, cells[:, [7, 700, 2900]].sum(axis=1) > 0))).attributes == (7, 700, 2900)


def test_a_rare_class_in_a_long_table(monkeypatch):
    monkeypatch.setattr("solverred.selection.sample._MOST_ROWS", 2000)
    random = np.random.default_rng(0)
    cells = random.normal(size=(40_000, 6))
    selection = sr.select(
        pd.DataFrame(cells).assign(fraud=cells[:, 1] + cells[:, 4] + random.normal(size=40_000) > 4.5)
    )
    assert (selection.attributes, selection.metric) == ((1, 4), "AUC") and selection.score > 0.93
    assert selection.scores["guess"]["accuracy"] > 0.99 and "drawn at random" in selection.notes[0]


def test_a_numeric_target_and_dates_in_order():
    random = np.random.default_rng(0)
    day = random.integers(100, size=500)
    frame = pd.DataFrame(
        {"a": random.random(500), "day": pd.Timestamp("2020") + pd.to_timedelta(day, "D"), "b": random.random(500)}
    )
    selection = sr.select(frame.assign(price=1e200 * (day / 100 + frame["b"] ** 2 + 0.05 * random.normal(size=500))))
    assert (selection.attributes, selection.metric, selection.score_guess) == (("day", "b"), "R²", 0)
    assert selection.score > 0.95


TWINS = RAW.assign(months=RAW["age"] * 12, wing=RAW["ward"].map({"A": "x", "B": "y", "C": "z"}))
PRICES = dict.fromkeys(TWINS.columns.drop("ill"), 1)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"costs": PRICES | {"age": 9, "wing": 9}}, "smoker ward months"),
        ({"costs": PRICES | {"months": 1.1, "ward": 1.1}}, "age smoker wing"),
        ({"costs": PRICES | {"months": 2, "wing": 2}, "shared_costs": [(5, ["age", "ward"])]}, "smoker months wing"),
        ({"forbid": ["age", "wing"]}, "smoker ward months"),
        ({"require": ["luck", "months"], "forbid": "wing"}, "luck smoker ward months"),
        ({"forbid": ["months"], "at_most_one": [["age", "ward"]]}, "age smoker wing"),
        ({"k": 1, "costs": PRICES | {"age": 2}}, "months"),
        ({"k": 3, "costs": PRICES | {"months": 2, "ward": 2}}, "age smoker wing"),
    ],
)
def test_costs_and_constraints_choose_among_twins(options, expected):
    assert sr.select(TWINS, "ill", **options).attributes == tuple(expected.split())


def test_a_twin_is_said_to_repeat():
    selection = sr.select(TWINS, "ill", costs=PRICES | {"months": 2, "wing": 2})
    assert (selection.left_out["months"], selection.left_out["wing"]) == ("mostly repeats age", "mostly repeats ward")


def test_several_cheap_columns_replace_a_dear_one():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(1500, 4)), columns=list("abce"))
    frame["total"] = frame["a"] + frame["b"] + frame["c"]
    frame["y"] = frame["total"] + 1.5 * random.normal(size=1500)
    assert sr.select(frame).attributes == ("total",)
    assert sr.select(frame, costs=dict.fromkeys("abce", 1) | {"total": 100}, tolerance=0.1).attributes == (
        "a",
        "b",
        "c",
    )


def test_k_and_the_tolerance_set_the_size():
    assert [sr.select(RAW, k=k).size for k in (1, 2, 5, 50)] == [1, 2, 5, 5]
    assert set(sr.select(RAW, k=4).attributes) > set(USEFUL)
    assert sr.select(RAW, tolerance=0.7).attributes == ("age",)
    assert "clearly worse" in sr.select(RAW, forbid="age").notes[-1]


@pytest.mark.parametrize(("frame", "why"), [(RAW[:5], "rows or more"), (RAW.assign(ill="no"), "same decision")])
def test_nothing_to_learn(frame, why):
    selection = sr.select(frame)
    assert (selection.attributes, selection.score) == ((), None) and why in selection.notes[0]


def test_a_stop_at_any_moment_gives_an_allowed_set_and_says_so():
    statuses, options = set(), {"forbid": "smoker", "require": "luck", "jobs": 1}
    sr.select(RAW, **options)
    for moment in (0, 1, 3, 8):
        with ticking_clock():
            stopped = [sr.select(RAW, time_limit=moment, **options)]
        with suppress(KeyboardInterrupt), interrupted_at(300 + 200 * moment):
            stopped.append(sr.select(RAW, **options))
        for selection in stopped:
            assert {"luck", "age"} <= set(selection.attributes) and "smoker" not in selection.attributes
            assert selection.status == "complete" or (selection.beats_chance is None and "not known" in str(selection))
            statuses.add(selection.status)
    assert statuses >= {"time-limit", "interrupted"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be"),
        ({"k": 1, "require": ["age", "ward"]}, "raise k"),
        ({"tolerance": 2}, "tolerance must be"),
        ({"decision": "il"}, "did you mean 'ill'"),
        ({"require": "age", "forbid": "age"}, "relax one"),
        ({"table": RAW.assign(ill=None)}, "no row has a value"),
        ({"table": RAW.assign(ill=RAW["luck"].where(RAW.index > 0, np.inf))}, "infinite"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(sr.SolverredError, match=message):
        sr.select(**{"table": RAW, **options})


def test_the_selector_selects_unless_an_option_asks_for_a_reduct():
    X, y = parts(RAW)
    assert tuple(sr.ReductSelector().fit(X, y).get_feature_names_out()) == USEFUL
    assert sr.ReductSelector(k=2).fit(pl.from_pandas(X), pl.Series(y)).get_support().sum() == 2
    for options in ({"criterion": "positive-region"}, {"delta": 0.01}, {"max_loss": 0.5}, {"method": "minimum"}):
        assert isinstance(sr.ReductSelector(**options).fit(X, y).result_, sr.Result)
    for options in ({"method": "select", "delta": 0.1}, {"k": 2, "max_loss": 0.1}):
        with pytest.raises(sr.InputError, match="is an option of"):
            sr.ReductSelector(**options).fit(X, y)


def test_the_selector_in_batches_and_before_a_regression():
    X, y = parts(RAW)
    selector = pickle.loads(pickle.dumps(sr.ReductSelector().partial_fit(X[:200], y[:200])))
    assert selector.partial_fit(X[200:], y[200:]).result_.scores == sr.select(RAW).scores
    cells = np.random.default_rng(0).random((200, 5))
    model = make_pipeline(sr.ReductSelector(), LinearRegression()).fit(cells, cells[:, 1] - cells[:, 3])
    assert model[0].get_support(indices=True).tolist() == [1, 3]


def test_the_selector_never_keeps_an_identifier_for_want_of_better():
    with pytest.warns(UserWarning, match="better than chance"):
        selector = sr.ReductSelector().fit(RAW[["patient", "luck", "town"]], RAW["ill"])
    assert list(selector.get_feature_names_out()) == ["luck", "town"]


def test_real_tables(shared):
    mushroom = pd.read_csv(shared / "data/mushroom-full.csv.gz")
    flipped, classes = np.arange(8) * 1000, mushroom.iloc[:, -1].unique()
    mushroom.iloc[flipped, -1] = np.where(mushroom.iloc[flipped, -1] == classes[0], classes[1], classes[0])
    assert sr.select(mushroom).size <= 6
    telco = sr.select(sr.read_table(shared / "raw/telco.csv.gz"))
    assert {"tenure", "Contract"} <= set(telco.attributes) and telco.score > 0.79 and "customerID" in telco.set_aside


def test_categories_that_matter_only_by_being_equal():
    frame = pd.DataFrame(list(product("xyz", "xyz", "pq", "pqr", "abcd", "pq")), columns=list("abcefg"))
    assert sr.select(frame.assign(y=(frame["a"] == frame["b"]) | (frame["f"] == "a"))).attributes == ("a", "b", "f")


def test_a_reducer_selects_from_its_current_rows():
    wine = instance("wine")
    reducer = sr.Reducer(wine.iloc[::2], require="a2")
    reducer.add(wine.iloc[1::2])
    reducer.remove([0, 1])
    same = sr.select(wine.loc[list(reducer.labels)], require="a2")
    assert (reducer.select().attributes, reducer.select().scores) == (same.attributes, same.scores)
    assert "a2" in same.attributes and reducer.select(k=2).size == 2


def test_cuts_that_saw_the_held_out_rows_are_pointed_out():
    wine = instance("wine")
    assert "flatter" in " ".join(sr.select(sr.discretize(wine)).notes)
