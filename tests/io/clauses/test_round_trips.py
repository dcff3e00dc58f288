"""An export, read back or given to PySAT alone, has the answers of the reducer that wrote it."""

import random

import pandas as pd
import pytest
from pysat.examples.rc2 import RC2
from pysat.formula import CNF, WCNF
from pysat.solvers import Glucose4

import solverred as sr

NAMES = ["a", "b, c", 'say "x"\n1 0', "体温", 7, ("t", 1), "c", "p"]
ENDINGS = {"cnf": "cnf", "wcnf": "wcnf", "shd": "shd", "pace": "hgr"}


def random_reducer(seed, format):
    draw = random.Random(seed)

    def some(least, most):
        return draw.sample(NAMES, draw.randint(least, most))

    options = {"require": some(0, 1), "forbid": some(0, 1)}
    if format in ("cnf", "wcnf"):
        options["at_most_one"] = [some(1, 5) for _ in range(draw.randint(0, 2))]
    if format == "wcnf":
        options["costs"] = {name: draw.choice([0, 0.1, 1, 2.5, 7]) for name in NAMES} if seed % 3 else None
        options["shared_costs"] = [(draw.choice([0, 0.3, 4]), some(1, 3)) for _ in range(draw.randint(0, 2))]
    return sr.Reducer.from_clauses([some(1, 5) for _ in range(draw.randint(0, 6))], NAMES, jobs=1, **options)


def priced_reducts(reducer):
    try:
        return {reduct: reducer.cost(reduct) for reduct in reducer.reducts()}
    except sr.InfeasibleError:
        return {}


@pytest.mark.parametrize("format", ENDINGS)
def test_random_models(tmp_path, format):
    path, feasible = tmp_path / f"model.{ENDINGS[format]}", 0
    for seed in range(60):
        reducer = random_reducer(seed, format)
        expected = priced_reducts(reducer)
        feasible += bool(expected)
        if not expected and format in ("shd", "pace"):
            with pytest.raises(sr.InfeasibleError):
                sr.write_clauses(reducer, path)
            continue
        sr.write_clauses(reducer, path)
        again = sr.read_clauses(path).reducer(jobs=1)
        assert (again.attributes, priced_reducts(again)) == (reducer.attributes, expected), seed
        if format in ("cnf", "wcnf"):
            assert again.core() == reducer.core()
        if format == "cnf":
            with Glucose4(bootstrap_with=CNF(from_file=str(path)).clauses) as solver:
                assert solver.solve() == bool(expected)
        if format == "wcnf" and expected:
            with RC2(WCNF(from_file=str(path))) as solver:
                solver.compute()
                assert float(solver.cost * reducer.to_wcnf().unit) == min(expected.values())
    assert 30 < feasible < 60


def test_an_approximate_model_is_exported_whole(tmp_path):
    frame = pd.DataFrame({"a": [0, 0, 1, 1, 2], "b": [0, 1, 0, 1, 1], "c": [0, 1, 1, 2, 2], "d": [0, 1, 1, 1, 0]})
    reducer = sr.Reducer(frame, max_loss=0.4)
    sr.write_clauses(reducer, tmp_path / "m.hgr")
    assert set(sr.read_clauses(tmp_path / "m.hgr").reducer().reducts()) == set(reducer.reducts())
    assert set(reducer.reducts()) != set(sr.Reducer(frame).reducts())


@pytest.mark.parametrize(
    ("name", "format", "options", "words"),
    [
        ("m.cnf", None, {"costs": {"a": 2, "b": 2}}, "cannot hold costs"),
        ("m.shd", None, {"shared_costs": [(1, ["a"])]}, "cannot hold costs"),
        ("m.hgr", None, {"at_most_one": [["a", "b"]]}, "cannot hold at_most_one"),
        ("m.txt", None, {}, "name the format"),
        ("m.cnf", "pace", {}, "named as a cnf file"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, name, format, options, words):
    with pytest.raises(sr.InputError, match=words):
        sr.write_clauses(sr.Reducer.from_clauses([{"a", "b"}], **options), tmp_path / name, format)
    assert not list(tmp_path.iterdir())


def test_an_edge_list_of_any_name_is_known_by_its_legend(tmp_path):
    written = sr.write_clauses(sr.Reducer.from_clauses([{"x", "y"}]), tmp_path / "edges.dat", "shd")
    assert [path.name for path in written] == ["edges.dat", "edges.dat.names"]
    assert sr.read_clauses(tmp_path / "edges.dat").clauses == [["x", "y"]]


def test_clauses_and_constraints_may_be_added_to_an_export(tmp_path):
    path = tmp_path / "m.cnf"
    sr.write_clauses(sr.Reducer.from_clauses([{"a", "b", "c", "d"}], forbid=["a"]), path)
    path.write_text(path.read_text().replace("p cnf 4 2", "p cnf 4 3") + "-2 0\n")
    assert list(sr.read_clauses(path).reducer(forbid="c").reducts()) == [("d",)]


def test_an_export_never_replaces_the_file_that_was_read(tmp_path):
    (table := tmp_path / "table.csv").write_text("a,d\n0,x\n1,y\n")
    (model := tmp_path / "model.cnf").write_text("p cnf 2 1\n1 2 0\n")
    for path, reducer in ((table, sr.Reducer(sr.read_table(table))), (model, sr.read_clauses(model).reducer())):
        before = path.read_text()
        with pytest.raises(sr.InputError, match="is an input"):
            sr.write_clauses(reducer, path, "cnf")
        assert path.read_text() == before


@pytest.mark.parametrize("format", ["shd", "pace"])
def test_a_required_core_attribute_has_one_edge(tmp_path, format):
    path = tmp_path / f"m.{ENDINGS[format]}"
    sr.write_clauses(sr.Reducer.from_clauses([{"a"}, {"b", "c"}], require="a"), path)
    assert [line for line in path.read_text().splitlines() if line[0] not in "cp"] == ["1", "2 3"]
    assert sr.read_clauses(path).reducer().core() == ("a",)
