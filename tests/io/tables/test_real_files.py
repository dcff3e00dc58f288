"""Files as other people saved them: how they are read, and the known answers about them."""

import pandas as pd
import pytest

from solverred.errors import InputError
from solverred.io.tables.reading import read_table
from solverred.reducer import Reducer
from solverred.table.discretization import discretize

# rows, conditions, and the column that is set aside
FILES = {
    "agaricus-lepiota.data": (8124, 22),
    "lung-cancer.data": (32, 56),
    "statlog-german.data.txt": (1000, 20),
    "student-mat.csv": (395, 32),
    "Mohapatra.csv": (23, 5, "Company"),
    "wd4.csv": (9, 3, "name"),
    "watermelon2-bom-noheader.csv": (17, 6),
    "watermelon3-gbk-id.csv": (17, 8, "编号"),
    "watermelon3-utf8-bom.csv": (17, 8),
    "soybean.arff": (683, 35),
    "audiology.arff": (226, 69),
    "zoo.arff": (101, 16, "animal"),
    "credit-g.arff": (1000, 20),
    "labor.arff": (57, 16),
    "weka-FilterTest.arff": (21, 5, "StringAtt1"),
    "liac-issue69.arff": (4, 3),
    "openml-australian-sparse.arff.gz": (85, 14),
    "wisconsin.dat": (683, 9),
    "cleveland-0_vs_4.dat": (177, 13),
    "monk-2.dat": (432, 6),
    "weather.dat": (14, 4),
    "windsor.isf": (546, 10),
    "jmaf-faq.isf": (6, 8),
    "therapy.tab": (4, 4),
    "Concrete_Data.xlsx": (1030, 8),
    "Concrete_Data.xls": (1030, 8),
    "colon.mat": (62, 2000),
    "pawlak_8x5.csv": (8, 4),
    "golf.csv": (14, 4),
    "information-system.csv": (10, 4),
    "buses.csv": (17, 2, "bus"),
}


@pytest.mark.parametrize("name", FILES)
def test_files(shared, name):
    table = read_table(shared / "files" / name)
    assert (len(table.frame), table.frame.shape[1] - 1, *table.set_aside) == FILES[name]


# how many reducts keep the positive region, and their least size
REDUCTS = {
    "agaricus-lepiota.data": (292, 4),
    "statlog-german.data.txt": (846, 2),
    "student-mat.csv": (617_921, 6),
    "Mohapatra.csv": (6, 2),
    "wd4.csv": (1, 2),
    "watermelon2-bom-noheader.csv": (3, 4),
    "soybean.arff": (570, 11),
    "zoo.arff": (33, 5),
    "credit-g.arff": (846, 2),
    "labor.arff": (383, 3),
    "wisconsin.dat": (20, 4),
    "weather.dat": (2, 3),
}


def reducer_of(shared, name, decision=None, criterion="positive-region"):
    return Reducer(read_table(shared / "files" / name, decision=decision), criterion=criterion)


@pytest.mark.parametrize("name", REDUCTS)
def test_counts_and_minima(shared, name):
    reducer = reducer_of(shared, name, "edibility" if name == "agaricus-lepiota.data" else None)
    best = reducer.minimum()
    assert best.optimal and (reducer.count().total, best.size) == REDUCTS[name]


def test_a_wide_matrix(shared):
    best = reducer_of(shared, "colon.mat").minimum()
    assert (best.size, best.optimal) == (4, True)


def test_textbook_tables(shared):
    pawlak = reducer_of(shared, "pawlak_8x5.csv", ["d", "e"])
    assert (set(pawlak.reducts()), pawlak.dependency()) == ({("a", "b"), ("a", "c")}, 4 / 8)
    golf = reducer_of(shared, "golf.csv")
    assert set(golf.reducts()) == {("Outlook", "Temperature", "Wind"), ("Outlook", "Humidity", "Wind")}
    system = reducer_of(shared, "information-system.csv", False, "indiscernibility")
    assert (system.count().total, system.core()) == (4, ("P5",))


def test_a_broken_file(shared):
    with pytest.raises(InputError, match="line 8 "):
        read_table(shared / "files" / "lems-single-quoted.csv")


def test_clean_tables_lose_nothing(shared):
    paths = sorted((shared / "data").glob("*.csv.gz"))
    assert paths
    for path in paths:
        table, plain = read_table(path), pd.read_csv(path, na_values="?", keep_default_na=False)
        assert not table.continuous_decision
        assert list(table.frame) == list(plain)
        for name in plain.columns[:: len(plain.columns) // 60 + 1]:
            assert (pd.factorize(table.frame[name])[0] == pd.factorize(plain[name])[0]).all(), (path.name, name)


def test_mdl_cuts_iris_into_three_bins_per_attribute(shared):
    cuts = discretize(read_table(shared / "data" / "iris.csv.gz"), "mdl").cuts
    assert list(cuts.values()) == [(5.55, 6.15), (2.95, 3.35), (2.45, 4.75), (0.8, 1.75)]
