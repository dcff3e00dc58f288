"""Defaults, notes, the kinds of column that a frame can hold, and the errors for bad input."""

import dataclasses
import datetime
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import solverred as sr
from tests import reference
from tests.scenarios import SOLVERS, cases

FRAME = pd.DataFrame({"age": [1, 2, 3, 3], "weight": [0.5, 0.5, 1.5, 2.0], "ward": list("ppqr"), "ill": list("nyyn")})
COSTS = {"age": 1, "weight": 2, "ward": 3}
NAMED = ("positive-region", "generalized-decision", "discernibility", "dominance", "related-family", "neighborhood")


def refusal(action):
    with pytest.raises(sr.InputError) as raised:
        action()
    assert "\n" not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"decision": "il"}, "did you mean 'ill'"),
        ({"ignore": ["Age"]}, "did you mean 'age'"),
        ({"nominal": "wieght"}, "did you mean 'weight'"),
        ({"ignore": ["age", "weight", "ward"]}, "no condition"),
        ({"decision": "ill", "ignore": "ill"}, "'ill'"),
        ({"criterion": "dominant"}, "did you mean 'dominance'"),
        ({"criterion": 3}, "criterion"),
        ({"criterion": lambda attributes: False}, "all attributes"),
        ({"criterion": len, "max_loss": 0.1}, "max_loss"),
        ({"criterion": "dominance"}, "orders={'ill'"),
        ({"criterion": "dominance", "decision": ["age", "weight"]}, "one decision"),
        ({"criterion": sr.Dominance(orders={"ill": ["n"]})}, "'y'"),
        ({"criterion": sr.Dominance(lower_is_better=["ward"], orders={"ill": ["n", "y"]})}, "'ward'"),
        ({"criterion": sr.Dominance(lower_is_better=["agee"])}, "'age'"),
        ({"criterion": sr.Neighborhood(groups="wart")}, "'ward'"),
        ({"criterion": sr.Neighborhood(ranges={"agee": (0, 1)})}, "'age'"),
        ({"missing": "drop"}, "missing"),
        *(({"max_loss": value}, "max_loss") for value in (-0.1, 1.5, np.nan, "0.1")),
        *(({"jobs": value}, "jobs") for value in (0, -2, 1.5)),
        ({"seed": -1}, "seed"),
        *(({"costs": COSTS | {"ward": value}}, "'ward'") for value in (-1, np.nan, np.inf, None, "3", pd.NA)),
        ({"costs": {"age": 1, "weight": 1}}, "'ward'"),
        ({"costs": COSTS | {"height": 1}}, "'height'"),
        ({"costs": [1, 2, 3]}, "costs"),
        ({"shared_costs": [(-1, ["age"])]}, "'age'"),
        ({"shared_costs": [(1, ["height"])]}, "'height'"),
        ({"shared_costs": (5, ["age"])}, "shared_costs"),
        *(({option: ["height"]}, "'height'") for option in ("require", "forbid")),
        ({"require": "ill"}, "'ill'"),
        ({"at_most_one": [["age", "height"]]}, "'height'"),
        ({"at_most_one": ["age", "ward"]}, "at_most_one"),
        ({"progress": True}, "progress"),
    ],
)
def test_a_bad_option_is_named(options, named):
    assert named in refusal(lambda: sr.Reducer(FRAME, **options))


@pytest.mark.parametrize("criterion", [None, "positive-region", "neighborhood", "related-family"])
@pytest.mark.parametrize(
    ("frame", "named"),
    [
        (FRAME[:0], "no rows"),
        (pd.DataFrame(), "no "),
        (FRAME[["ill"]], "no condition"),
        (FRAME.set_axis(["age", "age", "ward", "ill"], axis=1), "'age'"),
        (FRAME.assign(ill=["n", None, "y", "n"]).set_axis(list("wxyz")), "row 'x'"),
        (FRAME.assign(ward=[[1], [2], [3], [4]]), "'ward'"),
        (FRAME.assign(ill=[{}, {}, {}, {}]), "'ill'"),
        ("patients.csv", "read_table"),
    ],
)
def test_a_bad_table_is_refused(frame, named, criterion):
    assert named in refusal(lambda: sr.Reducer(frame, criterion=criterion))


@pytest.mark.parametrize("criterion", ["dominance", "related-family", "neighborhood"])
@pytest.mark.parametrize("cell", [np.inf, -np.inf, "heavy"])
def test_a_cell_that_is_no_finite_number_is_refused(criterion, cell):
    frame = FRAME.assign(weight=[0.5, 1.0, cell, 2.0], ill=[0, 1, 1, 0])
    assert "'weight'" in refusal(lambda: sr.Reducer(frame, criterion=criterion))


@pytest.mark.parametrize(
    ("action", "named"),
    [
        *((lambda _, delta=delta: sr.Neighborhood(delta), "delta") for delta in (-0.1, np.nan, np.inf, "0.1")),
        (lambda _: sr.RelatedFamily(-1), "delta"),
        (lambda _: sr.Neighborhood(metric="cosine"), "metric"),
        (lambda _: sr.Neighborhood(blocks=0), "blocks"),
        (lambda _: sr.Neighborhood(blocks=2, groups="ward"), "blocks"),
        (lambda _: sr.Neighborhood(ranges={"age": (2, 1)}), "'age'"),
        (lambda _: sr.Dominance("up"), "unions"),
        (lambda _: sr.Custom("age"), "function"),
        (lambda _: sr.Reducer.from_clauses([{"a"}, set()]), "clause 1"),
        (lambda _: sr.Reducer.from_clauses([{"a", "b"}], ["a"]), "'b'"),
        (lambda _: sr.Reducer.from_clauses([{"a"}], ["a", "a"]), "twice"),
        (lambda _: sr.Reducer.from_coverings({"a": [{0, 5}]}, [0, 1]), "5"),
        (lambda _: sr.Reducer.from_coverings({"a": [{0}, {1}]}, [0, None]), "1"),
        (lambda reducer: reducer.minimum(solver="gurobi"), "solver"),
        (lambda reducer: reducer.minimum(time_limit=-1), "time_limit"),
        (lambda reducer: reducer.count(time_limit=np.nan), "time_limit"),
        (lambda reducer: reducer.minimum(executor=4), "executor"),
        (lambda reducer: reducer.reducts(max_size=-1), "max_size"),
        (lambda reducer: reducer.reducts(limit=1.5), "limit"),
        (lambda reducer: reducer.cheapest(-1), "k "),
        (lambda reducer: reducer.heuristic("johnson"), "method"),
        (lambda reducer: reducer.heuristic(start=["agee"]), "'age'"),
        (lambda reducer: reducer.verify(["agee"]), "'age'"),
        (lambda reducer: reducer.dependency(["ill"]), "'ill'"),
        (lambda reducer: reducer.explain(["ward"]), "confuses"),
    ],
)
def test_a_bad_argument_is_named(action, named):
    assert named in refusal(lambda: action(sr.Reducer(FRAME)))


def test_an_infeasible_wish_names_its_cause_and_two_rows():
    with pytest.raises(sr.InfeasibleError, match=r"forbid 'age'.*rows [01] and [01]") as raised:
        sr.Reducer(FRAME, forbid=["age", "ward"], require="weight").minimum()
    assert (raised.value.conflict, set(raised.value.witness)) == ((("forbid", "age"),), {0, 1})


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (range(20), "positive-region"),
        (np.arange(20.0), "positive-region"),
        ([f"v{number}" for number in range(30)], "positive-region"),
        (pd.Categorical(range(30)), "positive-region"),
        ([1, 2, None], "positive-region"),
        (range(21), "neighborhood"),
        ([0, 0.5], "neighborhood"),
    ],
)
def test_only_a_measured_column_brings_distances(cells, expected):
    frame = pd.DataFrame({"a": cells}).assign(d=lambda frame: frame.index % 2)
    assert sr.Reducer(frame, keep="a").minimum().criterion == expected
    assert sr.Reducer(frame.assign(b=0), "d", nominal="a").minimum().criterion == "positive-region"
    assert sr.Reducer(frame.assign(b=0), "d", ignore="a").minimum().criterion == "positive-region"


def test_the_default_delta_is_the_first_to_keep_most_consistent_rows():
    def draw(random):
        numbers, shape = np.random.default_rng(random.getrandbits(32)), (random.choice([8, 60]), random.randint(1, 4))
        return pd.DataFrame(numbers.random(shape).round(random.choice([1, 2, 4]))).assign(
            d=numbers.integers(2, size=shape[0])
        )

    chosen = set()
    for frame in cases(30, draw):
        meanings = {
            d: reference.Neighborhood(frame.iloc[:, :-1], frame["d"], d) for d in (0.1, 0.05, 0.01, 0.005, 0.001, 0)
        }
        kept = {delta: meaning.positive(meaning.everything).sum() for delta, meaning in meanings.items()}
        expected, result = next(delta for delta in kept if kept[delta] >= 0.95 * kept[0]), sr.Reducer(frame).heuristic()
        assert (result.delta, result.consistent_rows) == (expected, kept[expected])
        chosen.add(expected)
    assert len(chosen) > 3


@pytest.mark.parametrize("criterion", [name for name in NAMED if name != "dominance"])
def test_a_note_says_when_only_a_missing_cell_tells_rows_apart(criterion):
    frame = pd.DataFrame({"a": [0, None, 1], "b": [0, 1, 1], "d": [0, 1, 1]})
    reducer = sr.Reducer(frame, criterion=criterion)
    assert any("missing cell" in note for note in reducer.verify(["a"]).notes)
    assert reducer.verify(["b"]).notes == ()
    reducer.remove(1)
    assert reducer.verify(["a"]).notes == ()
    reducer.add({"a": None, "b": 1, "d": 1})
    assert any("missing cell" in note for note in reducer.verify(["a"]).notes)


@pytest.mark.parametrize(
    ("frame", "options", "reason"),
    [
        (FRAME.assign(ill="n"), {}, "same decision"),
        (FRAME[:1], {}, "same decision"),
        (FRAME, {"max_loss": 1}, "max_loss"),
        (FRAME, {"criterion": sr.Neighborhood(5), "ignore": "ward"}, "lower delta"),
        (FRAME[:2], {"criterion": "positive-region", "ignore": "age"}, "add columns"),
    ],
)
def test_an_empty_reduct_comes_with_its_reason(frame, options, reason):
    result = sr.Reducer(frame, **options).minimum()
    assert (result.attributes, result.cost, result.optimal) == ((), 0, True)
    assert any(reason in note for note in result.notes)


def test_dominance_takes_order_from_a_categorical_and_never_from_the_alphabet():
    grades = ["poor", "good", "best"]
    frame = pd.DataFrame({"a": grades, "b": grades[::-1], "d": pd.Categorical(grades, grades, ordered=True)})
    as_text = sr.Reducer(frame, criterion="dominance")
    assert sorted(as_text.reducts()) == [("a",), ("b",)]
    assert any("equality" in note and "'a', 'b'" in note for note in as_text.minimum().notes)
    ordered = sr.Reducer(frame.astype(frame["d"].dtype), criterion="dominance")
    assert list(ordered.reducts()) == [("a",)]
    assert ordered.approximations().loc[("at least", "good"), "lower"] == (1, 2)


def test_lower_is_better_takes_any_iterable():
    frame = pd.DataFrame({"price": [1, 2], "d": [1, 0]})
    for given in ("price", ["price"], {"price"}, frame.columns[:1], iter(["price"])):
        assert sr.Reducer(frame, criterion=sr.Dominance(lower_is_better=given)).dependency() == 1


@pytest.mark.parametrize("solver", SOLVERS)
def test_no_clauses_and_no_attributes(solver):
    assert list(sr.Reducer.from_clauses([]).reducts(solver=solver)) == [()]
    assert sr.Reducer.from_clauses([]).minimum(solver=solver).attributes == ()
    assert sr.Reducer.from_clauses([]).count(solver=solver).by_size == {0: 1}


COLUMNS = {
    "bool": pd.Series([True, True, False, False]),
    "nullable bool": pd.Series([True, True, None, None], dtype="boolean"),
    "uint8": pd.Series([255, 255, 0, 0], dtype="uint8"),
    "int8": pd.Series([127, 127, -128, -128], dtype="int8"),
    "int64": pd.Series([2**63 - 1, 2**63 - 1, -(2**63), -(2**63)]),
    "float16": pd.Series([1.5, 1.5, 0.5, 0.5], dtype="float16"),
    "signed zero": pd.Series([1.0, 1.0, 0.0, -0.0]),
    "nullable float": pd.Series([0.5, 0.5, None, None], dtype="Float64"),
    "arrow": pd.Series([2, 2, None, None], dtype="int64[pyarrow]"),
    "sparse": pd.Series([1, 1, 0, 0], dtype="Sparse[int]"),
    "string": pd.Series(["x", "x", None, None], dtype="string"),
    "kinds of missing": pd.Series([None, np.nan, "x", "x"], dtype=object),
    "whole floats": pd.Series([2, 2.0, 1, 1.0], dtype=object),
    "decimal": pd.Series([Decimal("1.5"), Decimal("1.50"), Decimal(1), Decimal(1)]),
    "category": pd.Series(pd.Categorical(["x", "x", None, None], ["unused", "x"])),
    "time": pd.Series(pd.to_datetime(["2021-01-01", "2021-01-01", "2020-01-01", "2020-01-01"], utc=True)),
    "duration": pd.Series(pd.to_timedelta([2, 2, None, None], unit="D")),
    "date": pd.Series([datetime.date(2021, 1, 1)] * 2 + [datetime.date(2020, 1, 1)] * 2),
    "interval": pd.Series(pd.cut([2, 2, 1, 1], 2)),
    "tuple": pd.Series([(1, 2), (1, 2), (1, 3), (1, 3)]),
}


@pytest.mark.parametrize("column", COLUMNS)
def test_any_kind_of_column_can_be_read_and_added_to(column):
    frame = pd.DataFrame({"a": COLUMNS[column], "same": 1, "d": [1, 1, 0, 0]})
    for criterion in NAMED:
        if criterion == "dominance" and frame["a"].isna().any():
            continue
        reducer = sr.Reducer(frame, criterion=criterion)
        assert list(reducer.reducts()) == [("a",)], criterion
        assert reducer.add(frame.iloc[2].rename("one")).cases == ("agrees",), criterion
        assert reducer.add(frame[:2]).cases == ("agrees",) * 2, criterion
        assert reducer.add(frame).cases == ("agrees",) * 4, criterion
        assert reducer.add(frame[:1].assign(d=0)).cases == ("contradicts",), criterion


@pytest.mark.parametrize("names", [[0, 1, 2], [("x", 1), ("x", 2), ("y", 1)], [1.5, "b", None], ["", " ", "温度"]])
def test_any_names_and_labels_come_back_as_given(case_table, names):
    frame = case_table("one-clause").set_axis(pd.Index(names, dtype=object, tupleize_cols=False), axis=1)
    reducer = sr.Reducer(frame.set_axis(pd.MultiIndex.from_tuples([("p", 1), ("p", 2)])), forbid=[names[0]])
    assert reducer.minimum().attributes == (names[1],)
    assert set(reducer.verify([]).witness) == {("p", 1), ("p", 2)}
    assert reducer.remove([("p", 2)]).removed == (("p", 2),)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("costs", "expected"),
    [
        ([0.1, 0.2, 0.3], [("a", "b"), ("c",)]),
        ([Decimal("0.1"), np.float32(0.2), 0.3000001], [("a", "b")]),
        ([10**15, 10**15 + 1, 2 * 10**15], [("c",)]),
        ([0, 0, 0], [("a", "b"), ("c",)]),
    ],
)
def test_costs_add_up_exactly(costs, expected, solver):
    def build():
        return sr.Reducer.from_clauses([{"a", "c"}, {"b", "c"}], costs=pd.Series(costs, list("abc"), object))

    assert sorted(build().minimum_reducts(solver=solver)) == expected
    assert sorted(build().cheapest(solver=solver)) == [("a", "b"), ("c",)]


def test_results_are_frozen_and_plain():
    reducer = sr.Reducer(FRAME, costs=COSTS, max_loss=0.25)
    answers = reducer.minimum(), reducer.count(), reducer.verify([], gap=True), reducer.explain(), reducer.tradeoff()
    for answer in (*answers, reducer.add(FRAME[:1]), reducer.remove(np.int64(0))):
        assert json.loads(json.dumps(answer.to_dict()))["criterion"] == "neighborhood"
        with pytest.raises(dataclasses.FrozenInstanceError):
            answer.rows = 0


@pytest.mark.parametrize("solver", SOLVERS)
def test_an_error_in_a_users_function_reaches_the_user(solver):
    def preserves(attributes):
        return 1 / (len(attributes) - 1) > 0

    with pytest.raises(ZeroDivisionError):
        sr.Reducer.from_function(preserves, list("abcd")).minimum(solver=solver)
