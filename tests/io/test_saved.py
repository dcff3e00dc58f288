"""Saved reducers and pickles, of this release and of earlier ones."""

import datetime
import gzip
import io
import json
import pickle
import pickletools
import uuid
import zipfile
from decimal import Decimal
from fractions import Fraction
from random import Random

import numpy as np
import pandas as pd
import pytest

import solverred as sr
from tests import checks
from tests.io.released.cases import FOLDER, FRAME, NEW_ROW, NUMBERS, REDUCERS, SELECTORS
from tests.scenarios import KINDS, SOLVERS, cases, scenario


def answers(reducer):
    reducts = {reduct: reducer.cost(reduct) for reduct in reducer.reducts()}
    return (
        reducer.attributes,
        reducer.labels,
        reducer.criterion,
        reducer.cuts,
        reducer.describe()["consistent_rows"],
        reducts,
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_reducer_answers_as_brute_force_does(kind, tmp_path):
    random = Random(0)
    for case in cases(6, scenario, kind, True):
        problem, reducer = case.problem(), case.reducer()
        for question in random.sample(checks.SEARCHES + checks.JUDGEMENTS, 5):
            checks.ask(question, reducer, problem, random.choice(SOLVERS), random)
            reducer.save(tmp_path / "saved")
            reducer = sr.load(tmp_path / "saved")


def test_a_proof_is_not_repeated_after_loading(tmp_path):
    reducer = REDUCERS["constrained"]()
    best = reducer.minimum(solver="sat")
    reducer.save(tmp_path / "saved")
    again = sr.load(tmp_path / "saved").minimum(time_limit=0)
    assert (again.attributes, again.optimal, again.method) == (best.attributes, True, "sat")


@pytest.mark.parametrize(
    "values",
    [
        [2**70, -1, 2**63],
        [Decimal("0.1"), Decimal("2.50"), Fraction(1, 3)],
        [b"\x00", "\ud800", ("a", 1)],
        [datetime.date(2020, 1, 2), datetime.time(3, 4), datetime.timedelta(5)],
        list(pd.date_range("2020-03-28", periods=3, tz="Europe/Warsaw")),
        list(pd.period_range("2020-01", periods=3, freq="M")),
        list(pd.interval_range(0, 3)),
        [uuid.UUID(int=number) for number in range(3)],
        [float("inf"), 1e300, True],
    ],
    ids=lambda values: type(values[0]).__name__,
)
def test_values_come_back_equal_as_cells_and_as_labels(values, tmp_path):
    frame = pd.DataFrame({"a": pd.Series(values, dtype=object), "d": [0, 1, 2]})
    sr.Reducer(frame.set_axis(pd.Index(values, object, tupleize_cols=False)), None, "positive-region").save(
        tmp_path / "saved"
    )
    reducer = sr.load(tmp_path / "saved")
    assert list(reducer.labels) == values
    assert reducer.add([{"a": value, "d": 1} for value in values]).cases == ("contradicts", "agrees", "contradicts")


@pytest.fixture
def saved(tmp_path):
    reducer = REDUCERS["updated"]()
    reducer.clauses()
    reducer.save(tmp_path / "saved")
    return tmp_path / "saved"


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["solverred.json"])
    change(document, members)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"solverred.json": json.dumps(document)}).items():
            archive.writestr(name, content)
    return path


def test_a_file_that_is_cut_or_changed_anywhere_is_refused_or_still_right(saved):
    whole, expected, refused = saved.read_bytes(), answers(sr.load(saved)), 0
    for at in range(0, len(whole), 23):
        saved.write_bytes(whole[:at])
        with pytest.raises(sr.InputError, match="damaged"):
            sr.load(saved)
        saved.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            assert answers(sr.load(saved)) == expected  # a date in the archive, say
        except sr.InputError:
            refused += 1
    assert refused > len(whole) // 23 // 2


def test_a_later_format_is_refused_by_its_version(saved):
    with pytest.raises(sr.InputError, match=r"later release.*upgrade"):
        sr.load(rewritten(saved, lambda document, _: document.update(version=1000, table={"new kind": 1})))


@pytest.mark.parametrize("array", [np.array([object()]), np.full((3, 1), -1), np.zeros(2, np.uint8)])
def test_arrays_that_would_run_code_or_mislead_a_kernel_are_refused(saved, array):
    whole, content = saved.read_bytes(), io.BytesIO()
    np.save(content, array)
    for name in zipfile.ZipFile(saved).namelist()[1:]:
        saved.write_bytes(whole)
        with pytest.raises(sr.InputError, match="damaged"):
            sr.load(rewritten(saved, lambda _, members, name=name: members.update({name: content.getvalue()})))


def test_a_save_that_fails_leaves_the_earlier_file(saved):
    whole = saved.read_bytes()
    with pytest.raises(sr.InputError, match="pickle"):
        REDUCERS["custom"]().save(saved)
    assert saved.read_bytes() == whole and list(saved.parent.iterdir()) == [saved]


def test_a_save_never_overwrites_the_table(tmp_path):
    FRAME.to_csv(tmp_path / "table.csv")
    with pytest.raises(sr.InputError, match="is an input"):
        sr.Reducer(sr.read_table(tmp_path / "table.csv")).save(tmp_path / "table.csv")


@pytest.mark.parametrize("name", [*REDUCERS, *SELECTORS])
def test_a_pickle_names_no_class_of_ours_but_the_public_ones(name):
    made = (REDUCERS | SELECTORS)[name]()
    pickled = pickle.dumps(made, protocol=2)
    names = {text for code, text, _ in pickletools.genops(pickled) if code.name == "GLOBAL" and "solverred" in text}
    assert names <= {"solverred.reducer Reducer", "solverred.selector ReductSelector"}
    assert name in SELECTORS or answers(pickle.loads(pickled)) == answers(made)


def migrated(name):
    with gzip.open(FOLDER / f"{name}.pickle.gz") as file:
        return sr.migrate(file)


@pytest.mark.parametrize("name", REDUCERS)
def test_a_reducer_pickled_by_the_first_release(name):
    (reducer, (minimum, reducts)), fresh = migrated(name), REDUCERS[name]()
    assert type(reducer) is sr.Reducer
    assert (reducer.minimum().attributes, sorted(reducer.reducts(), key=repr)) == (minimum, reducts)
    assert answers(pickle.loads(pickle.dumps(reducer))) == answers(fresh)
    if reducer.decisions:
        row = NEW_ROW | {"b": 0.8, "e": "x"} | ({"name": "r1"} if name == "identifier" else {})
        assert reducer.add(row).added == fresh.add(row).added
        assert answers(reducer) == answers(fresh)


@pytest.mark.parametrize("name", ["selector", "streamed"])
def test_a_selector_pickled_by_the_first_release(name):
    selector, support = migrated(name)
    table = NUMBERS if name == "streamed" else FRAME.iloc[:, :-1]
    assert list(selector.get_feature_names_out()) == list(table.columns[support]) == list(selector.result_.attributes)
    assert selector.transform(table).shape == (30, support.sum())
    assert selector.get_params() == SELECTORS[name]().get_params() | {"method": "minimum"}
    assert name == "selector" or "Added 10 rows" in repr(selector.update_)
    again = pickle.loads(pickle.dumps(selector)).partial_fit(table[:2], FRAME["d"][:2])
    assert (again.update_.rows, again.update_.still_holds) == (32, True)


def test_a_pipeline_pickled_by_the_first_release():
    pipeline, predicted = migrated("pipeline")
    assert pipeline.predict(NUMBERS.to_numpy()).tolist() == predicted.tolist()


def test_an_export_of_the_first_release():
    assert answers(sr.read_clauses(FOLDER / "constrained.wcnf").reducer())[-1] == answers(REDUCERS["constrained"]())[-1]


def test_load_and_migrate_point_to_each_other(tmp_path, saved):
    (tmp_path / "old").write_bytes(gzip.decompress((FOLDER / "default.pickle.gz").read_bytes()))
    with pytest.raises(sr.InputError, match="migrate"):
        sr.load(tmp_path / "old")
    with pytest.raises(sr.InputError, match="cannot be unpickled"):
        sr.migrate(saved)


@pytest.mark.parametrize("name", ["updated", "family", "clauses"])
def test_a_file_of_the_first_format(name):
    assert answers(sr.load(FOLDER / f"{name}.v1.solverred")) == answers(REDUCERS[name]())
