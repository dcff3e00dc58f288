"""What is chosen for the user, and what a result claims about itself."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

import solverred as sr
from instances import generators
from tests.conftest import CHECKOUT
from tests.interruptions import interrupted_at, ticking_clock
from tests.scenarios import SOLVERS

SKIN = pd.read_csv(CHECKOUT / "instances/dermatology.csv")


def skin(**options):
    return sr.Reducer(SKIN, criterion="positive-region", **options)


@pytest.mark.parametrize("solver", SOLVERS)
def test_of_tied_minima_one_of_the_most_informative_is_returned(solver):
    decision = SKIN.iloc[:, -1]
    tells = {name: mutual_info_score(SKIN[name].astype(str), decision) for name in SKIN.columns[:-2]} | {"Age": 0}
    ranked = sorted(skin().minimum_reducts(), key=lambda reduct: -sum(map(tells.get, reduct)))
    assert len(ranked) == 137 and skin().minimum(solver=solver).attributes in ranked[:5]


def test_the_pick_among_ties_does_not_follow_the_order_of_the_columns():
    shuffled = SKIN[[*SKIN.columns[-2::-1], SKIN.columns[-1]]]
    assert set(sr.Reducer(shuffled, criterion="positive-region").minimum().attributes) == set(
        skin().minimum().attributes
    )


def test_after_an_update_the_previous_minimum_wins_a_tie():
    frame = pd.DataFrame({"a": [0, 1, 0, 1], "b": [0, 1, 2, 3], "d": [0, 1, 0, 1]})
    reducer = sr.Reducer(frame)
    assert reducer.minimum().attributes == ("a",)
    reducer.add({"a": 0, "b": 4, "d": 1})
    assert reducer.minimum().attributes == ("b",)
    reducer.remove(4)
    assert reducer.minimum().attributes == ("b",)


def test_a_result_names_the_solver_that_proved_it():
    reducer = skin()
    assert [reducer.minimum(solver=name).method for name in ("cp-sat", "sat", "auto")] == ["cp-sat"] * 3


def test_a_result_under_a_function_says_what_it_rests_on():
    result = sr.Reducer.from_function(lambda chosen: len(chosen) > 1, ["a", "b", "c"]).minimum()
    assert "Proven" not in repr(result) and any("monotone" in note for note in result.notes)


def test_identical_rows_are_reported_under_indiscernibility():
    reducer = sr.Reducer(pd.DataFrame({"a": [0, 1, 1], "b": [0, 1, 1]}), criterion="indiscernibility")
    assert "Rows 1 and 2 are identical" in reducer.count().notes[0]
    assert reducer.remove(2).notes == ()


@pytest.mark.parametrize("batch", [1, 7, 2800])
def test_the_default_delta_is_chosen_again_when_it_stops_passing_its_test(batch):
    frame = generators.numeric_table(3000 if batch > 1 else 1200, 4, 4, spread=1.5)
    reducer = sr.Reducer(frame[:40])
    first, updates = reducer.minimum().delta, []
    for start in range(40, len(frame), batch):
        updates.append(reducer.add(frame[start : start + batch]))
    now, fresh = reducer.minimum(), sr.Reducer(frame).minimum()
    assert first > now.delta == fresh.delta and (now.size, now.consistent_rows) == (fresh.size, fresh.consistent_rows)
    assert all(update.consistent_rows >= 0.95 * update.rows for update in updates)
    assert all(update.rechosen == any("chosen again" in note for note in update.notes) for update in updates)
    assert any(update.rechosen for update in updates)


def test_a_named_criterion_stays():
    frame = generators.numeric_table(1500, 4, 4, spread=1.5)
    update = sr.Reducer(frame[:40], criterion=sr.Neighborhood(0.1)).add(frame[40:])
    assert (update.delta, update.rechosen) == (0.1, False) and update.consistent_rows < 0.95 * update.rows


def test_a_measurement_changes_the_default_criterion_as_it_comes_and_goes(case_table):
    reducer = sr.Reducer(case_table("one-clause"))
    update = reducer.add({"a": 0.5, "b": 0.25, "d": "x"})
    assert (update.criterion, update.rechosen) == ("neighborhood", True)
    assert reducer.remove(update.added).criterion == "positive-region"


def test_identifiers_are_judged_again_as_the_table_grows():
    rows = np.arange(200)
    frame = pd.DataFrame({"name": [f"n{row}" for row in rows], "town": [f"t{row % 25}" for row in rows], "a": rows % 2})
    frame["d"] = rows % 25 % 3
    reducer = sr.Reducer(frame[:10])
    assert (reducer.add(frame[10:30]).rechosen, list(reducer.set_aside)) == (True, ["name", "town"])
    assert (reducer.add(frame[30:]).rechosen, reducer.minimum().attributes) == (True, ("town",))


def test_a_tolerance_is_never_worse_than_the_exact_minimum():
    frame = generators.binned(generators.numeric_table(200, 50, 10, spread=0.7), 3)
    exact = sr.Reducer(frame).minimum()
    assert sr.Reducer(frame, max_loss=0.005).heuristic().size <= exact.size


def test_an_explanation_says_when_its_set_is_not_the_minimum():
    with ticking_clock():
        explanation = skin().explain(time_limit=3)
    assert explanation.status == "time-limit" and "not proven minimum" in explanation.notes[-1]


@pytest.mark.parametrize("call", [60, 300, 1000])
def test_ctrl_c_ends_an_explanation(call):
    reducer = skin()
    with pytest.raises(KeyboardInterrupt), interrupted_at(call):
        reducer.explain()
