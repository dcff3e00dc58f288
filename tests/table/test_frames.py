"""Polars frames and NumPy arrays mean what the same pandas frame means."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import solverred as sr
from solverred.table.columns import Column, columns_of
from tests.conftest import CHECKOUT

ZOO = pd.read_csv(CHECKOUT / "instances/zoo.csv")
KINDS = {
    "polars": pl.from_pandas,
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
    "records": lambda frame: frame.to_records(index=False),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_table_and_more_rows(kind):
    reducer = sr.Reducer(KINDS[kind](ZOO[:60]))
    assert reducer.add(KINDS[kind](ZOO[60:])).added == tuple(range(60, 101))
    assert set(reducer.reducts()) == set(sr.Reducer(ZOO).reducts())


def test_an_arrays_columns_go_by_position():
    reducer = sr.Reducer(ZOO.to_numpy()[:60], forbid=3)
    reducer.add(ZOO.to_numpy()[60:])
    assert {tuple(ZOO.columns[list(reduct)]) for reduct in reducer.reducts()} == set(
        sr.Reducer(ZOO, forbid="Milk").reducts()
    )


def test_long_integers_beside_a_gap_stay_apart_and_an_enum_keeps_its_order():
    grades = pl.Series(["poor", "good", "best"], dtype=pl.Enum(["poor", "good", "best"]))
    frame = pl.DataFrame({"a": [2**60, 2**60 + 1, None], "d": grades})
    assert sr.Reducer(frame, criterion="positive-region").dependency() == 1
    assert sr.Reducer(frame[:2], criterion="dominance").dependency() == 1
    assert sr.Reducer(frame[:2].with_columns(a=pl.col("a").reverse()), criterion="dominance").dependency() < 1


@pytest.mark.parametrize("convert", [pl.from_pandas, pd.DataFrame.to_numpy])
def test_discretising_and_writing(convert, tmp_path):
    frame = pd.DataFrame({"0": np.arange(9.0), "1": np.arange(9) % 2})
    cut = sr.discretize(convert(frame))
    assert sr.apply_cuts(convert(frame), cut.cuts).iloc[:, 0].tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    sr.write_table(convert(frame), cut.frame.columns[:1], tmp_path / "t.csv")
    assert len((tmp_path / "t.csv").read_text().splitlines()) == 10


@pytest.mark.parametrize("convert", [list, np.array, pd.Series, pl.Series])
def test_verify_takes_a_mask(convert):
    reducer, claim = sr.Reducer(ZOO), ["Eggs", "Milk", "Aquatic", "Toothed", "Legs"]
    verdict = reducer.verify(convert([name in claim for name in ZOO.columns[:-1]]))
    assert verdict.is_reduct and list(verdict.attributes) == claim
    with pytest.raises(sr.InputError, match="2 entries for 16 attributes"):
        reducer.verify(convert([True, False]))


def test_a_mask_is_not_taken_for_positions_and_may_cover_identifiers():
    assert sr.Reducer(np.array([[0, 0, 0], [0, 1, 1]])).verify([False, True]).attributes == (1,)
    reducer = sr.Reducer(ZOO.assign(name=[f"n{row}" for row in ZOO.index])[["name", "Legs", "Tail", "Type"]])
    assert reducer.verify([False, True, False]).attributes == reducer.verify([True, False]).attributes == ("Legs",)


def test_columns_read_in_blocks_are_those_read_one_by_one():
    random, kinds = np.random.default_rng(0), ["i1", "u8", "i8", "f2", "f4", "f8", ">f8", "Int64", "str", "bool"] * 3
    cells = [pd.Series(random.integers(100, size=9) / (10 if "f" in kind else 1)).astype(kind) for kind in kinds]
    frame = pd.concat(cells, axis=1)

    def facts(column):
        return column.name, column.numeric, column.precision, column.listed_levels(), column.codes.tolist()

    assert list(map(facts, columns_of(frame))) == [facts(Column.of(*each)) for each in frame.items()]
