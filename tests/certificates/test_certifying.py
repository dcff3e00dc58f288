"""What `certify` writes and refuses, how tables are matched, and what a referee is shown."""

import datetime
import os
import shutil
from decimal import Decimal
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import solverred as sr
from solverred.certificates import certifying, refuting, sat
from solverred.common.clock import OutOfTime
from tests.certificates.conftest import FILES, INSTANCES

KEPT = Path(__file__).parent / "version-1"


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def terms(table, folder, reducer):
    reducer.certify(folder)
    checked = sr.check(table, folder)
    assert checked.valid, checked.reason
    assert all(term in str(checked) for term in checked.terms)
    return checked.terms


def test_a_certificate_of_the_first_version_still_holds(zoo):
    checked = sr.check(zoo, KEPT)
    assert (checked.valid, checked.optimal, checked.cost) == (True, True, 7.5), checked.reason


def test_the_referee_is_shown_what_the_author_chose(tmp_path):
    frame = pd.read_csv(INSTANCES / "iris.csv").set_axis(list("abcek"), axis=1)
    frame = frame.assign(id=range(150), secret=frame["k"], code=frame["a"].round(), b=frame["b"].mask(frame.index == 3))
    options = {
        "costs": {"a": 0.5, "b": 1, "c": 2, "e": 1, "code": 9},
        "shared_costs": [(3, ["a", "b"])],
        "require": "c",
        "forbid": "code",
        "at_most_one": [["b", "code"]],
    }
    reducer = sr.Reducer(frame, "k", ignore="secret", nominal="code", missing="any", max_loss=0.1, **options)
    assert terms(frame, tmp_path, reducer.local([50, 70, 133])) == (
        f"Criterion: neighborhood, delta = {reducer.criterion.delta}, scale = True, metric = euclidean.",
        "Table: 150 rows, 5 attributes.",
        "Decision: k.",
        "Columns left out: secret, id.",
        "Compared only for equality: code.",
        "A missing cell: matches any value.",
        "Only these rows are judged: 50, 70, 133.",
        "Share of the rows that may fare worse: 0.1.",
        "Costs: a = 0.5, b = 1.0, c = 2.0, e = 1.0, code = 9.0.",
        "A fee of 3.0 for any of: a, b.",
        "Required: c.",
        "Forbidden: code.",
        "At most one of: b, code.",
    )


def test_orders_ranges_and_groups_are_shown(tmp_path):
    frame = pd.DataFrame({"a": [1, 2, 3, 4], "b": list("xyyx"), "site": list("ppqq"), "d": list("uvuv")})
    ordered = sr.Dominance(lower_is_better=["a", "b"], orders={"b": ["y", "x"], "d": ["v", "u"]})
    expected = {"Less is better in: a, b.", "Order of b, rising: y, x.", "Order of d, rising: v, u."}
    assert expected < set(terms(frame, tmp_path, sr.Reducer(frame, criterion=ordered)))
    grouped = sr.Reducer(frame, criterion=sr.Neighborhood(groups="site", ranges={"a": (0, 5)}), redundancy=1)
    expected = {"Subtables by: site.", "Range of a: 0.0 to 5.0.", "Attributes that may fail: 1."}
    assert expected < set(terms(frame, tmp_path, grouped))


def test_cuts_that_leave_a_column_as_it_was_count_as_checked(tmp_path):
    frame = pd.DataFrame({"flag": [0, 1] * 10, "d": list("xy") * 10})
    assert "Cuts of flag: 0.5." in terms(frame, tmp_path, sr.Reducer(sr.discretize(frame, "mdl")))


def test_cuts_are_applied_to_the_uncut_table(tmp_path):
    frame = pd.read_csv(INSTANCES / "iris.csv")
    table, name = sr.discretize(frame, bins=4), frame.columns[0]
    cuts = ", ".join(map(str, table.cuts[name]))
    assert f"Cuts of {name}: {cuts}." in terms(frame, tmp_path, sr.Reducer(table))
    assert f"Cuts of {name} (not checked, as the table came cut): {cuts}." in sr.check(table, tmp_path).terms
    assert "differs" in sr.check(frame.assign(**{name: frame[name] + 0.5}), tmp_path).reason


def test_a_name_cannot_forge_a_line(tmp_path):
    frame = pd.DataFrame({"a\nValid\x1b[2K": [0, 1], "d": [0, 1]})
    sr.Reducer(frame).certify(tmp_path)
    assert "a\\nValid\\x1b[2K" in str(sr.check(frame, tmp_path))


COLUMNS = {
    "float32": np.array([0.1, 0.2, 0.3, np.nan], np.float32),
    "float16": np.array([0.1, 0.2, 0.3, 0.1], np.float16),
    "big-endian": np.array([1, 2, 3, 1], ">i4"),
    "nullable": pd.array([2**62, 2**62 + 1, None, 5], "Int64"),
    "masked floats": pd.array([0.1, 0.2, None, 1], "Float32"),
    "booleans": [True, False, True, False],
    "mixed": [1, "1", None, Decimal("0.1")],
    "decimals": [Decimal("0.1"), 0.1, Decimal(2), Decimal("0.12345678901234567890123")],
    "categories": pd.Categorical(["b", "a", None, "b"], ["c", "b", "a"], ordered=True),
    "times": pd.to_datetime(["2020-01-01", "2020-01-02", None, "2020-01-01"]),
    "zoned": pd.date_range("2020-01-01", periods=4, tz="Europe/Warsaw"),
    "dates": [datetime.date(2020, 1, day) for day in (1, 2, 3, 1)],
    "durations": pd.to_timedelta([1, 2, 3, 1], "h"),
    "intervals": pd.cut([1, 2, 3, 4], 3),
    "tuples": [(1, 2), (1, 3), (2, 1), (1, 2)],
    "arrow": pd.array(["é", "", None, "é"], "string[pyarrow]"),
    "empty": [None] * 4,
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_every_type_of_column(kind, tmp_path):
    frame = pd.DataFrame({7: COLUMNS[kind], ("a", 1): [0, 0, 1, 1], "d": [0, 1, 2, 1]})
    for criterion in ["positive-region", *["dominance", "neighborhood"] * (kind != "mixed")]:
        result, checked = sr.Reducer(frame, criterion=criterion).certify(tmp_path), sr.check(frame, tmp_path)
        assert checked.attributes == result.attributes, checked.reason


def test_numbers_written_as_text(tmp_path):
    frame = pd.read_csv(INSTANCES / "wine.csv", dtype=str)
    assert any(term.startswith("Read as numbers: ") for term in terms(frame, tmp_path, sr.Reducer(frame)))


def test_a_file_and_its_frame_are_one_table(tmp_path):
    path = INSTANCES / "cases" / "qian-simplified.csv"
    sr.Reducer(sr.read_table(path, ignore="d")).certify(tmp_path)
    for table in (sr.read_table(path), pd.read_csv(path)):
        assert "Columns left out: d, object." in sr.check(table, tmp_path).terms


def test_the_empty_reduct(case_table, tmp_path):
    frame = case_table("one-class")
    assert sr.Reducer(frame).certify(tmp_path).attributes == ()
    checked = sr.check(frame, tmp_path)
    assert (checked.attributes, checked.lower_bound, checked.optimal, checked.clauses) == ((), 0, True, 0)


def test_many_short_clauses_go_to_the_solver(tmp_path, monkeypatch):
    """Twenty triangles: a tree would have 2²⁰ leaves."""
    edges = [edge for start in range(0, 60, 3) for edge in combinations(range(start, start + 3), 2)]
    frame = pd.DataFrame([[int(at in edge) for at in range(60)] + [bool(edge)] for edge in [(), *edges]])
    proofs = []
    monkeypatch.setattr(sat, "proof", lambda *given, real=sat.proof: proofs.append(real(*given)) or proofs[-1])
    assert sr.Reducer(frame).certify(tmp_path).size == 40
    assert proofs == [(tmp_path / "proof.drat").read_bytes()] and sr.check(frame, tmp_path).optimal


@pytest.mark.parametrize(
    ("stop", "status"),
    [(OutOfTime, "time-limit"), (refuting.TooLongError, "time-limit"), (KeyboardInterrupt, "interrupted")],
)
def test_a_stop_certifies_a_lower_bound(zoo, tmp_path, monkeypatch, stop, status):
    def refute(problem, frame, bound):
        if bound > 3:
            raise stop
        return refuting.refute(problem, frame, bound)

    monkeypatch.setattr(certifying, "refute", refute)
    monkeypatch.setattr(certifying, "GRACE", 60)
    result, checked = sr.Reducer(zoo).certify(tmp_path, time_limit=600), sr.check(zoo, tmp_path)
    assert (result.size, result.lower_bound, result.optimal, result.status) == (5, 3, False, status)
    assert "The certificate proves only that no reduct is below 3. The search itself reached 5." in str(result)
    assert (checked.valid, checked.cost, checked.lower_bound, checked.optimal) == (True, 5, 3, False)


def test_no_time_at_all(lymphography, tmp_path):
    frame, _ = lymphography
    reducer = sr.Reducer(frame)
    reducer.heuristic("degree")
    result, checked = reducer.certify(tmp_path, time_limit=0), sr.check(frame, tmp_path)
    assert checked.valid and checked.lower_bound == result.lower_bound < 6 and result.status == "time-limit"


def test_a_proof_that_is_too_long(lymphography, tmp_path, monkeypatch):
    monkeypatch.setattr(refuting, "MOST_LEMMAS", 2)
    monkeypatch.setattr("solverred.certificates.tree._LEMMAS_PER_CALL", 1)
    with pytest.raises(sr.InputError, match="too long to check; give a time_limit"):
        sr.Reducer(lymphography[0]).certify(tmp_path / "proof")
    assert not contents(tmp_path)


def test_what_cannot_be_checked_is_refused(zoo, tmp_path):
    class Own(sr.PositiveRegion):
        pass

    for reducer, message in [
        (sr.Reducer(zoo, criterion=lambda chosen: "Milk" in chosen), "your own criterion is code"),
        (sr.Reducer(zoo, criterion=Own()), "your own criterion is code"),
        (sr.Reducer.from_function(bool, "ab"), "your own criterion is code"),
        (sr.Reducer.from_clauses([{"a"}]), "this reducer has none"),
        (sr.Reducer.from_coverings({"a": [{0}, {1}]}, [0, 1]), "this reducer has none"),
        (sr.Reducer(pd.DataFrame({1: [0, 1], "1": [0, 1], "d": [0, 1]})), "two of them read the same"),
    ]:
        with pytest.raises(sr.InputError, match=message):
            reducer.certify(tmp_path / "proof")
    assert not contents(tmp_path)


def test_only_an_earlier_certificate_is_replaced(zoo, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    sr.Reducer(zoo).certify(tmp_path)
    sr.Reducer(zoo, forbid="Milk").certify(tmp_path)
    assert "Forbidden: Milk." in sr.check(zoo, tmp_path).terms
    assert set(contents(tmp_path)) == {*FILES, "SHA256SUMS", "notes.txt"}
    (tmp_path / "claim.json").write_text("{}")
    before = contents(tmp_path)
    for folder, message in [
        (tmp_path, "belongs to no certificate"),
        (tmp_path / "notes.txt", "is a file"),
        (tmp_path / "no" / "such", "there is no folder"),
        (None, "takes the path"),
    ]:
        with pytest.raises(sr.InputError, match=message):
            sr.Reducer(zoo).certify(folder)
    assert contents(tmp_path) == before and before["notes.txt"] == b"mine"


def test_writing_follows_no_link_in_the_folder(zoo, forgery, tmp_path):
    (tmp_path / "outside").write_text("mine")
    (forgery.folder / "proof.drat").unlink()
    (forgery.folder / "proof.drat").symlink_to(tmp_path / "outside")
    sr.Reducer(zoo).certify(forgery.folder)
    assert (tmp_path / "outside").read_text() == "mine" and sr.check(zoo, forgery.folder).valid


@pytest.mark.parametrize("failing", [1, 4, 7, 10])
def test_a_failed_write_leaves_the_earlier_certificate(zoo, forgery, monkeypatch, failing):
    before, calls = contents(forgery.folder), iter(range(1, 100))

    def rename(source, target):
        if next(calls) == failing:
            raise OSError(28, "No space left on device")
        os.rename(source, target)

    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(sr.InputError, match="No space left"):
        sr.Reducer(zoo).certify(forgery.folder)
    assert contents(forgery.folder) == before


def test_checking_needs_a_folder(zoo, tmp_path):
    assert "there is no folder" in sr.check(zoo, tmp_path / "absent").reason
    with pytest.raises(sr.InputError, match="takes the path"):
        sr.check(zoo, 3)


@pytest.mark.parametrize(
    ("programs", "outcome"),
    [
        ({"drat-trim": "s VERIFIED"}, "drat-trim"),
        ({"drat-trim": "s VERIFIED", "cake_lpr": "s VERIFIED UNSAT"}, "drat-trim and cake_lpr"),
        ({"cake_lpr": "c it needs hints"}, "dratify"),
        ({"drat-trim": "s NOT VERIFIED"}, "drat-trim says 's NOT VERIFIED'"),
        ({"drat-trim": "s VERIFIED", "cake_lpr": ""}, "cake_lpr says 'nothing'"),
    ],
)
def test_the_verdict_is_that_of_the_programs_on_the_path(lymphography, tmp_path, monkeypatch, programs, outcome):
    for name, line in programs.items():
        (tmp_path / name).write_text(f'#!/bin/sh\ntest -s "$1" && echo {line}\n')
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    checked = sr.check(*lymphography)
    assert (checked.checker or checked.reason.partition(": ")[2]) == outcome


@pytest.mark.skipif(not shutil.which("drat-trim"), reason="drat-trim is not on PATH")
def test_drat_trim_itself(lymphography):
    assert sr.check(*lymphography).checker.startswith("drat-trim")
