"""Added cells and labels are typed as the table's own are, so an updated reducer answers as a fresh one does."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import solverred as sr
from solverred.table.cells import as_float64

SPELLINGS = {
    "float": float,
    "Decimal": Decimal,
    "Fraction": Fraction,
    "float32": np.float32,
    "float16": np.float16,
    "widened": lambda text: float(np.float32(text)),
}
FORMS = {
    "mapping": lambda frame: {name: column.to_numpy()[0] for name, column in frame.items()},
    "few rows": lambda frame: frame,
    "batch": lambda frame: pd.concat([frame] * 50, ignore_index=True),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("criterion", ["positive-region", "dominance", "neighborhood"])
@pytest.mark.parametrize(
    ("held", "added"),
    [(held, added) for held in list(SPELLINGS)[:-1] for added in list(SPELLINGS)[:-1]] + [("float32", "widened")],
)
def test_a_number_is_one_value_in_any_type(held, added, criterion, form):
    cells = np.array([SPELLINGS[held](text) for text in ("0.1", "0.2", "0.7")])
    reducer = sr.Reducer(pd.DataFrame({"a": cells, "b": [0, 0, 0], "d": [0, 0, 2]}), criterion=criterion)
    assert reducer.minimum().attributes == ("a",)
    for text in ("0.1", "0.2"):
        reducer.add(FORMS[form](pd.DataFrame({"a": np.array([SPELLINGS[added](text)]), "b": [1], "d": [1]})))
    assert not reducer.verify(["a"]).preserves
    assert reducer.minimum().attributes == ("a", "b")


@pytest.mark.parametrize("dtype", ["category", object, "Float32"])
def test_float32_in_other_containers(dtype):
    cells = pd.Series(list(np.array([0.1, 0.2], np.float32)), dtype=object if dtype is object else "float32")
    reducer = sr.Reducer(pd.DataFrame({"a": cells.astype(dtype), "d": [0, 1]}), criterion="positive-region")
    assert reducer.add({"a": 0.2, "d": 1}).cases == ("agrees",)
    assert reducer.add(pd.Series({"a": 0.1, "d": 0}, dtype="float32")).cases == ("agrees",)


@pytest.mark.parametrize("cells", [[1, Decimal("1.01"), 9], [1, Fraction(101, 100), 9.0]])
def test_mixed_types_of_numbers_make_a_numeric_column(cells):
    described = sr.Reducer(pd.DataFrame({"a": cells, "d": [0, 1, 1]})).describe()
    assert (described["criterion"], described["delta"]) == ("neighborhood", 0.001)


def test_long_decimals_stay_apart():
    cells = [Decimal("0.10000000000000000001"), Decimal("0.10000000000000000002"), 0.1]
    reducer = sr.Reducer(pd.DataFrame({"a": cells, "d": [0, 1, 2]}), criterion="positive-region")
    assert reducer.add({"a": Fraction(cells[1]), "d": 1}).cases == ("agrees",)
    assert reducer.dependency() == 1


def test_float32_ties_at_delta():
    frame = pd.DataFrame({"a": np.array([0, 0.2, 0.3, 1], np.float32), "d": [0, 0, 1, 1]})
    assert sr.Reducer(frame, criterion=sr.Neighborhood(0.1)).positive_region() == (0, 3)
    assert sr.apply_cuts(frame, {"a": [0.2]})["a"].tolist() == [0, 0, 1, 1]


def test_float32_widens_to_the_decimal_that_it_prints_as():
    random = np.random.default_rng(0)
    values = (random.normal(size=20_000) * 10.0 ** random.integers(-10, 12, 20_000)).astype(np.float32)
    values = np.concatenate([values, values.round(2), np.array([0, np.inf, np.nan, 1, 1e10], np.float32)])
    assert np.array_equal(as_float64(values), values.astype(str).astype(float), equal_nan=True)
    extremes = np.array([1e-45, 1.2e-38, 3.4e38], np.float32)
    assert np.array_equal(as_float64(extremes).astype(np.float32), extremes)


def test_a_date_is_one_value_in_any_type():
    reducer = sr.Reducer(pd.DataFrame({"a": pd.to_datetime(["2024-01-01", "2024-01-02"]), "d": [0, 1]}))
    assert reducer.add({"a": np.datetime64("2024-01-02"), "d": 1}).cases == ("agrees",)


def test_a_columns_type_is_settled_once():
    doors = [*["2", "3", "4"] * 8, "5more", "5more", "5more"]
    frame = pd.DataFrame({"doors": doors, "price": np.arange(27) / 8, "d": [0, 1, 1] * 9})
    reducer = sr.Reducer(frame, criterion=sr.Neighborhood(0.1))
    reducer.remove([24, 25])
    row = {"doors": "2", "price": 50.5, "d": 0}
    assert reducer.add(row).rescaled
    now = pd.concat([frame.drop([24, 25]), pd.DataFrame([row])])
    assert set(reducer.reducts()) == set(sr.Reducer(now, criterion=sr.Neighborhood(0.1), nominal="doors").reducts())


FOUR = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "d": [0, 1, 1, 0]})


@pytest.mark.parametrize("count", [1, 50])
@pytest.mark.parametrize(
    "index",
    [
        pd.MultiIndex.from_tuples([(0, 1), (0, 2), (4, 1), (4, 2)]),
        pd.Index([2**63, 2**63 + 1, 2**64 - 2, 2**64 - 1], dtype=np.uint64),
        pd.Index([1, 2, 3, 2**63 - 1]),
        pd.Index([2**70, 2**71, 0, 1]),
        pd.Index(np.array([5, 6, 7, 8], ">i4")),
    ],
)
def test_unusual_labels(index, count):
    reducer = sr.Reducer(FOUR.set_axis(index))
    added = [label for _ in range(2) for label in reducer.add(FOUR.iloc[[0] * count].reset_index(drop=True)).added]
    second = index.tolist()[1]
    assert reducer.remove(second).removed == (second,)
    reducer.remove(added[0])
    assert reducer.positive_region() == (index.tolist()[0], *index.tolist()[2:], *added[1:])


@pytest.mark.parametrize("dtype", [">i2", ">i8", ">u4", ">f4", ">f8", ">M8[s]"])
def test_big_endian_columns(dtype):
    frame = pd.DataFrame({name: (1000 * column.to_numpy()).astype(dtype) for name, column in FOUR.items()})
    reducer = sr.Reducer(frame)
    assert set(reducer.add(frame.iloc[:1]).cases + reducer.add(frame).cases) == {"agrees"}
    assert reducer.minimum().attributes == ("a", "b")
