"""How results read and convert."""

import json
import pickle
from dataclasses import replace

import pandas as pd
import pytest

import solverred as sr
from solverred.results.view import TextTable

HOSTILE = "<script>\x1b[2J\n"
QUESTIONS = {
    "minimum": lambda reducer: reducer.minimum(),
    "heuristic": lambda reducer: reducer.heuristic(),
    "count": lambda reducer: reducer.count(),
    "verify": lambda reducer: reducer.verify([HOSTILE], gap=True),
    "explain": lambda reducer: reducer.explain(),
    "tradeoff": lambda reducer: reducer.tradeoff(),
    "add": lambda reducer: (reducer.minimum(), reducer.add({HOSTILE: 0, "b": 0, "d": 0}))[1],
}


@pytest.fixture
def reducer():
    return sr.Reducer(pd.DataFrame({HOSTILE: [0, 0, 1, 1, 1], "b": [0, 1, 0, 1, 1], "d": [0, 1, 1, 0, 1]}))


@pytest.mark.parametrize("question", QUESTIONS)
def test_every_result_names_its_criterion_and_keeps_names_as_text(reducer, question):
    result = QUESTIONS[question](reducer)
    text, page = str(result), result._repr_html_()
    context = (
        f"Criterion: positive-region. {result.consistent_rows} of {result.rows} rows are consistent in this table."
    )
    assert text == repr(result) and context in text and context in page
    assert "<script>\\x1b[2J\\n" in text and "\x1b" not in text
    assert "&lt;script&gt;" in page and "<script>" not in page
    assert json.loads(json.dumps(result.to_dict()))["criterion"] == "positive-region"
    assert pickle.loads(pickle.dumps(result)) == result


def test_frames(reducer):
    assert reducer.minimum().to_frame().loc[0, "attributes"] == [HOSTILE, "b"]
    assert reducer.count().to_frame().to_dict("list") == {"attribute": [HOSTILE, "b"], "reducts": [1, 1]}
    assert reducer.explain().to_frame()["needed"].tolist() == [True, True]
    assert reducer.tradeoff().to_frame()["positive_rows"].tolist() == [0, 0, 3]


def test_only_a_proven_result_is_called_minimum(reducer):
    best = reducer.minimum()
    assert str(best).startswith("Minimum reduct (2 attributes)")
    for status, words in {"heuristic": "Not proven", "time-limit": "time limit", "interrupted": "Interrupted"}.items():
        text = str(replace(best, optimal=False, status=status, lower_bound=1))
        assert words in text and "no reduct is below 1" in text and "Minimum" not in text
    assert "before any set" in str(replace(best, attributes=None, size=None, cost=None, status="time-limit"))


def test_an_empty_reduct_comes_with_its_reason():
    text = str(sr.Reducer(pd.DataFrame({"a": [0, 1], "d": [0, 0]})).minimum())
    assert "(0 attributes): (none)" in text and "every row has the same decision" in text


def test_a_criterion_without_rows_claims_none():
    text = str(sr.Reducer.from_function(lambda chosen: "a" in chosen, ["a", "b"]).verify(["b"]))
    assert "does not preserve" in text and "consistent" not in text


def test_wide_characters_keep_columns_straight():
    assert (
        TextTable(("name", "n"), [("体温", 1000), ("a", 2)], ("n",)).text() == "name      n\n体温  1,000\na         2"
    )
