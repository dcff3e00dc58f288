"""What an update reports, and what it must leave alone."""

import pickle
import subprocess
import sys
from contextlib import suppress
from itertools import count
from random import Random

import numpy as np
import pandas as pd
import pytest

import solverred as sr
from instances import generators
from tests import checks, reference
from tests.interruptions import interrupted_at
from tests.scenarios import DEPTH, GRADED, KINDS, SOLVERS, cases, larger, scenario

ROW = {"a": 2, "b": 2, "c": 1, "d": 1, "decision": 1}


@pytest.fixture
def frame(case_table):
    return case_table("qian-simplified")


def everything(reducer):
    return reducer.describe(), reducer.minimum().attributes, sorted(reducer.reducts()), reducer.positive_region()


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_contradiction_retracts_a_clause_and_what_it_absorbed_comes_back(solver):
    rows = [(0, 0, 0, "x"), (1, 0, 0, "x"), (1, 0, 0, "y"), (0, 1, 0, "x"), (0, 1, 0, "y"), (1, 1, 1, "x")]
    reducer = sr.Reducer(pd.DataFrame(rows, columns=list("abcd")))
    assert reducer.clauses() == [{"a"}, {"b"}]
    assert reducer.minimum(solver=solver).attributes == ("a", "b")
    update = reducer.add({"a": 0, "b": 0, "c": 0, "d": "y"})
    assert (update.cases, update.clauses_retracted) == (("contradicts",), 2)
    assert (update.still_preserves, update.still_holds) == (True, True)
    best = reducer.minimum(solver=solver)
    assert (best.attributes, best.lower_bound) == (("c",), 1)
    assert reducer.clauses() == [{"a", "c"}, {"b", "c"}]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("euclidean", "manhattan", "local", *GRADED)])
def test_reported_clause_counts_are_those_that_changed(kind):
    random = Random(0)
    for case in cases(10, scenario, kind):
        case.settings |= {"tnorm": "min"} if case.has_thresholds else {}
        reducer, rows = case.reducer(), case.records()
        for _ in range(5):
            before = set(reducer.clauses())
            if len(rows) > 1 and random.random() < 0.4:
                update = reducer.remove(label := random.choice(list(rows)))
                del rows[label]
            else:
                update = reducer.add(row := case.random_row(random, list(rows.values())))
                rows[update.added[0]] = row
            after = set(reducer.clauses())
            if not update.rescaled:
                assert update.clauses_retracted == sum(not any(new <= old for new in after) for old in before)
                assert update.clauses_added == len(after - before)


def test_a_value_outside_the_range_rescales_unless_the_range_is_fixed(case_table):
    frame, far = case_table("gaps-add-up"), {"a": 10.0, "b": 10.0, "d": "y"}
    free, fixed = (
        sr.Reducer(frame, criterion=sr.Neighborhood(0.1, ranges=ranges))
        for ranges in (None, dict.fromkeys("ab", (0, 1)))
    )
    assert not free.add({"a": 0.9, "b": 0.9, "d": "y"}).rescaled
    assert (free.add(far).rescaled, fixed.add(far).rescaled) == (True, False)
    assert (0 in free.positive_region(), 0 in fixed.positive_region()) == (False, True)
    assert free.remove(4).rescaled
    assert 0 in free.positive_region()


@pytest.mark.parametrize("method", ["auto", "degree", "significance"])
@pytest.mark.parametrize("kind", ["positive-region", "dominance", "related-family", "chebyshev"])
def test_a_heuristic_keeps_its_reduct_while_it_holds(kind, method):
    random = Random(0)
    for case in cases(4, scenario, kind):
        reducer, rows = case.reducer(), case.records()
        previous = reducer.heuristic(method).attributes
        for _ in range(5):
            row = case.random_row(random, list(rows.values()))
            rows[reducer.add(row).added[0]] = row
            case.frame = case.frame_of(rows)
            problem, result = case.problem(), reducer.heuristic(method)
            checks.true_result(problem, result)
            assert result.attributes == previous or not problem.is_reduct(previous)
            previous = result.attributes


def test_rows_without_labels_are_numbered_on(frame):
    reducer = sr.Reducer(frame.reset_index(drop=True))
    assert reducer.add(ROW).added == (7,)
    assert reducer.add(pd.DataFrame([ROW] * 2)).added == (8, 9)
    assert reducer.add(pd.Series(ROW)).added == (10,)
    assert reducer.add(pd.DataFrame([ROW], index=[50])).added == (50,)
    assert reducer.remove([0, 50]).removed == (0, 50)
    assert reducer.add(pd.DataFrame([ROW] * 20)).added == tuple(range(51, 71))
    assert reducer.add(ROW).added == (71,)


@pytest.mark.parametrize("dtype", [int, float, object])
def test_numbering_on_avoids_the_labels_in_use(frame, dtype):
    reducer = sr.Reducer(frame.set_axis(pd.Index(range(1, 8), dtype=dtype)))
    assert reducer.add(ROW).added == (8,)


def test_a_tuple_can_be_one_label(frame):
    reducer = sr.Reducer(frame.set_axis(pd.MultiIndex.from_product([["p"], range(7)])))
    assert reducer.remove(("p", 1)).removed == (("p", 1),)


@pytest.mark.parametrize("criterion", [sr.Neighborhood(0.1), sr.RelatedFamily(0.1), sr.Dominance()])
def test_a_column_that_starts_empty_takes_its_kind_from_later_rows(criterion):
    rows = [
        dict(zip("abd", row, strict=True)) for row in [(None, 0, 0), (None, 1, 1), (0, 2, 1), (0.01, 2, 2), (1, 2, 2)]
    ]
    reducer, fresh = (sr.Reducer(pd.DataFrame(some), criterion=criterion) for some in (rows[:2], rows))
    for row in rows[2:]:
        reducer.add(row)
    assert everything(reducer)[2:] == everything(fresh)[2:]
    assert reducer.describe() == fresh.describe()


def test_changing_a_criterions_arguments_later_does_not_affect_the_reducer(frame):
    orders, lower, ranges = {"decision": [0, 1]}, ["a"], {name: [1, 2] for name in "abcd"}
    criteria = sr.Dominance(orders=orders), sr.Dominance(lower_is_better=lower), sr.Neighborhood(ranges=ranges)
    reducers = [sr.Reducer(frame, criterion=criterion) for criterion in criteria]
    before = [everything(reducer)[2:] for reducer in reducers]
    orders["decision"].reverse()
    lower.clear()
    ranges["a"][1] = 100
    for reducer in reducers:
        reducer.remove(reducer.add(frame.reset_index(drop=True)).added)
    assert [everything(reducer)[2:] for reducer in reducers] == before


def test_an_empty_update_changes_nothing(frame):
    reducer = sr.Reducer(frame)
    before = everything(reducer)
    assert reducer.add(frame[:0]).added == reducer.add([]).added == reducer.remove([]).removed == ()
    assert everything(reducer) == before


@pytest.mark.parametrize("criterion", ["positive-region", "dominance", "related-family", "neighborhood"])
@pytest.mark.parametrize("good_rows", [0, 1, 30])
@pytest.mark.parametrize(
    ("change", "message"),
    [({"b": "two"}, "'b'.*'two'"), ({"decision": None}, "decision.*missing"), ({"c": [1]}, "'c'"), ({"e": 1}, "'e'")],
)
def test_a_bad_row_changes_nothing(frame, criterion, good_rows, change, message):
    reducer = sr.Reducer(frame, criterion=criterion)
    before, stream = everything(reducer), reducer.reducts()
    with pytest.raises(sr.InputError, match=message):
        reducer.add(pd.DataFrame([ROW] * good_rows + [ROW | change]) if good_rows else ROW | change)
    assert everything(reducer) == before
    assert sorted(stream) == before[2]
    assert reducer.add(ROW).added == (7,)


@pytest.mark.parametrize("good_rows", [0, 1, 30])
@pytest.mark.parametrize(
    ("criterion", "change", "message"),
    [
        (sr.Neighborhood(), {"a": np.inf}, "'a'.*infinite"),
        (sr.RelatedFamily(), {"a": -np.inf}, "'a'.*infinite"),
        (sr.Dominance(), {"a": np.inf}, "'a'.*infinite"),
        (sr.Dominance(orders={"a": [2, 1]}), {"a": 3}, "'a'.*3"),
    ],
)
def test_a_row_that_the_criterion_refuses_changes_nothing(frame, criterion, good_rows, change, message):
    reducer = sr.Reducer(frame, criterion=criterion)
    before = everything(reducer)
    with pytest.raises(sr.InputError, match=message):
        reducer.add(pd.DataFrame([ROW] * good_rows + [ROW | change]))
    assert everything(reducer) == before


@pytest.mark.parametrize(
    ("update", "message"),
    [
        (lambda reducer: reducer.add([ROW, {"a": 1, "decision": 0}]), "lack the column 'b'"),
        (lambda reducer: reducer.add(pd.DataFrame([ROW] * 2, index=["y", "x1"])), "'x1' is already in use"),
        (lambda reducer: reducer.add(pd.DataFrame([ROW] * 2, index=["y", "y"])), "'y'"),
        (lambda reducer: reducer.add((1, 2, 1, 1, 0)), "add takes"),
        (lambda reducer: reducer.remove(["x1", "x2"]), "no row has the label 'x2'"),
        (lambda reducer: reducer.remove([*reducer.positive_region(), "x8", "x8b"]), "every row"),
    ],
)
def test_bad_labels_and_shapes_change_nothing(frame, update, message):
    reducer = sr.Reducer(frame)
    before = everything(reducer)
    with pytest.raises(sr.InputError, match=message):
        update(reducer)
    assert everything(reducer) == before


@pytest.mark.parametrize("kind", KINDS)
def test_ctrl_c_at_any_step_of_an_update_changes_nothing(kind):
    case = larger(Random(1), kind, 20, 5)
    rows, case.frame = case.frame[14:], case.frame[:14]
    for update in (lambda r: r.add(rows[:2]), lambda r: r.add(rows), lambda r: r.remove([3, 4])):
        reducer, untroubled = case.reducer(), case.reducer()
        reducer.minimum(solver="sat")
        before = everything(reducer)
        for call in count(1, max(1, 13 // DEPTH)):
            with suppress(KeyboardInterrupt), interrupted_at(call):
                update(reducer)
                break
            assert everything(reducer) == before, call
        update(untroubled)
        assert call > 1
        assert sorted(reducer.reducts(solver="sat")) == sorted(untroubled.reducts())


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("question", ["reducts", "minimum_reducts", "cheapest"])
@pytest.mark.parametrize("taken", [0, 1])
def test_a_listing_opened_before_an_update_raises(frame, question, taken, solver):
    for update in (lambda reducer: reducer.add(ROW), lambda reducer: reducer.remove("x1")):
        reducer = sr.Reducer(frame)
        stream = getattr(reducer, question)(solver=solver)
        for _ in range(taken):
            next(stream)
        update(reducer)
        with pytest.raises(sr.StaleIteratorError):
            next(stream)
        assert not stream.complete


@pytest.mark.parametrize("kind", KINDS)
def test_the_callers_frames_and_the_reducer_do_not_touch(kind):
    case = larger(Random(2), kind, 40, 5)
    whole, problem = case.frame, case.problem()
    cells, more = whole[:20].select_dtypes("number"), whole[20:].copy()
    array = cells.to_numpy(float, copy=True)
    case.frame = pd.DataFrame(array, columns=cells.columns, copy=False)
    if "site" in whole:
        case.frame["site"] = whole["site"]
    first, reducer = case.frame.copy(), case.reducer()
    reducer.add(more[:1])
    pd.testing.assert_frame_equal(case.frame, first)
    array[:] = 0
    case.frame.iloc[:, 0] = 1.0
    reducer.add(more[1:])
    pd.testing.assert_frame_equal(more, whole[20:])
    more.iloc[:, :5] = 0.0
    reducer.remove(reducer.add(whole[:10].reset_index(drop=True)).added)
    checks.reducts(reducer, problem, "auto", None)
    checks.positive_region(reducer, problem, "auto", Random(0))


def test_a_pickled_reducer_goes_on_in_another_process(frame):
    reducer = sr.Reducer(frame.astype(str), costs={"a": 0.5, "b": 1, "c": 1, "d": 1})
    reducer.minimum(solver="sat")
    reducer.add({"a": "9", "b": "9", "c": "9", "d": "9", "decision": "9"})
    program = """
import pickle, sys
reducer, row = pickle.load(sys.stdin.buffer)
print(reducer.add(row).cases, reducer.minimum(solver="sat").attributes, sorted(reducer.reducts()))
"""
    row = {"a": "2", "b": "1", "c": "2", "d": "2", "decision": "1"}
    done = subprocess.run([sys.executable, "-c", program], input=pickle.dumps((reducer, row)), capture_output=True)
    cases, best = reducer.add(row).cases, reducer.minimum(solver="sat").attributes
    assert done.stdout.decode().strip() == f"{cases} {best} {sorted(reducer.reducts())}", done.stderr.decode()


@pytest.mark.parametrize("batch", [1, 20])
def test_new_rows_are_cut_as_the_discretised_table_was(batch):
    numbers = np.random.default_rng(0)
    raw = pd.DataFrame(numbers.integers(10, size=(40, 5)) / 2).add_prefix("a").assign(d=numbers.integers(2, size=40))
    raw.iloc[25, 0], raw.iloc[26, 1] = np.nan, 99.0
    table = sr.discretize(raw[:20], bins=3)
    on_a_cut = {name: cuts[0] for name, cuts in table.cuts.items()}
    raw.loc[27, list(on_a_cut)] = list(on_a_cut.values())
    reducer = sr.Reducer(table, criterion="positive-region")
    for start in range(20, 40, batch):
        reducer.add(raw[start : start + batch])
    binned = sr.apply_cuts(raw, table.cuts)
    binned = getattr(binned, "frame", binned)
    problem = reference.Problem(reference.PositiveRegion(binned.iloc[:, :-1], binned["d"]))
    checks.reducts(reducer, problem, "auto", None)
    assert reducer.positive_region() == problem.meaning.labelled(problem.meaning.positive(problem.meaning.everything))


def test_a_custom_criterion_follows_the_rows(frame):
    def decides(attributes, rows):
        columns = sorted(attributes)
        return bool(columns) and rows.duplicated(columns).sum() == rows.duplicated([*columns, "decision"]).sum()

    consistent = frame.drop("x8b")
    custom, built_in = sr.Reducer(consistent, criterion=sr.Custom(decides, with_rows=True)), sr.Reducer(consistent)
    for update in (lambda reducer: reducer.add(ROW), lambda reducer: reducer.remove(["x1", "x6"])):
        before = sorted(custom.reducts())
        assert update(custom).rows == update(built_in).rows
        assert sorted(custom.reducts()) == sorted(built_in.reducts()) != before


@pytest.mark.parametrize("kind", ["positive-region", "discernibility", "dominance", "related-family", "euclidean"])
def test_memory_stays_flat_as_rows_come_and_go(kind):
    """Every row brings values and a label never seen before. The pickle holds all that the reducer keeps."""
    random, sizes, steps = Random(0), [], 1200 * min(DEPTH, 10)

    def row():
        return {**{name: random.random() for name in "abce"}, "text": f"t{random.random()}", "d": random.randrange(2)}

    ranges = {"ranges": dict.fromkeys("abce", (0, 1))}
    criterion = {"related-family": sr.RelatedFamily(**ranges), "euclidean": sr.Neighborhood(**ranges)}.get(kind, kind)
    reducer = sr.Reducer(pd.DataFrame([row() for _ in range(30)]), criterion=criterion)
    for step in range(steps):
        reducer.add(row())
        reducer.remove(step)
        if step % 20 == 0:
            reducer.minimum()
            sizes.append(len(pickle.dumps(reducer)))
    third = len(sizes) // 3
    assert max(sizes[-third:]) < 1.15 * max(sizes[:third])


def test_a_reducer_without_a_table_takes_no_rows():
    with pytest.raises(sr.InputError, match="no table"):
        sr.Reducer.from_clauses([{"a"}]).add({"a": 1})


def test_a_column_is_not_called_a_label_once_a_value_repeats():
    reducer = sr.Reducer(
        pd.DataFrame({"name": [f"n{row}" for row in range(30)], "b": 0, "d": [0, 1] * 15}), keep="name"
    )
    assert "differs in every row" in reducer.minimum().notes[0]
    reducer.add({"name": "n0", "b": 0, "d": 0})
    assert reducer.minimum().notes == ()


def test_a_table_that_has_grown_large_is_not_sampled_at_its_old_price(monkeypatch):
    frame = generators.planted_table(200_000, 30, 9, values=3)
    reducer = sr.Reducer(frame.iloc[:300])
    reducer.minimum()
    reducer.add(frame.iloc[300:])
    monkeypatch.setattr(
        "solverred.solvers.native.back_end.sample_hardest", lambda *_: pytest.fail("it began to list 10^10 pairs")
    )
    assert reducer.minimum().attributes == tuple(frame.attrs["planted"])
