"""Clause files that other programs wrote."""

import contextlib
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import solverred as sr

SAMPLES = [
    ("c two clauses\np cnf 3 2\n1 2 0\n2 3 0\n", None),
    ("p cnf 3 2\r\n1\r\n2 0 2 3 0\r\n%\r\n0\r\n", None),
    ("p wcnf 3 5 9\n9 1 2 0\n10 2 3 0\n1 -1 0\n1 -2 0\n1 -3 0\n", None),
    ("h 1 2 0\nh 2 3 0\n1 -1 0\n1 -2 0\n1 -3 0\n", "wcnf"),
    ("p hs 3 2\n1 2\nc between\n2 3\n", None),
    ("1 2\n\n2,3\n", "shd"),
]


def read(text, format=None):
    return sr.read_clauses(io.BytesIO(text.encode()), format)


@pytest.mark.parametrize(("text", "format"), SAMPLES)
def test_each_spelling_of_two_clauses(text, format):
    file = read(text, format)
    assert (file.clauses, file.attributes, file.options) == ([[1, 2], [2, 3]], (1, 2, 3), {})


def test_negative_clauses_are_constraints_and_soft_ones_costs():
    file = read("h 1 2 3 4 0\nh -4 0\nh -1 -2 0\nh -2 -3 0\nh -1 -3 0\n2.5 -1 0\n1 -2 0\n1 -2 0\n", "wcnf")
    assert file.options == {"costs": {1: 2.5, 2: 2, 3: 0, 4: 0}, "forbid": [4], "at_most_one": [[1, 2, 3]]}
    with pytest.raises(sr.InputError, match="costs of its own"):
        file.reducer(costs=dict.fromkeys(range(1, 5), 1))


@pytest.mark.parametrize(
    ("text", "format", "words"),
    [
        ("p cnf 2 2\n1 2 0\n", None, "declares 2 clauses"),
        ("p cnf 2 1\n1 2", None, "cut short"),
        ("p cnf 2 1\n1 3 0\n", None, "line 2: 3 is beyond"),
        ("p cnf 2 1\n1 x 0\n", None, "line 2"),
        ("p cnf 2 1\n1 -2 0\n", None, "neither a set of attributes"),
        ("p cnf 2 1\n0\n", None, "empty"),
        ("p cnf 99999999999 1\n1 0\n", None, "too many"),
        ("p cnf 2 1\n1 2 0\n", "pace", "'p cnf' does not open"),
        ("h 1 2 0\n3 1 0\n", "wcnf", "no cost"),
        ("h 1 2\n", "wcnf", "ends in 0"),
        ("p hs 2 1\n0 1\n", None, "numbered from 1"),
        ("1 2\n", "pace", "no line 'p hs"),
        ("1 2\n", None, "name its format"),
        ("a,b\n", "shd", "line 1"),
        ("c,d\n1,2\n", "shd", "line 1"),
        ('c solverred attribute 1 "a\np hs 1 1\n1\n', None, "line 1"),
    ],
)
def test_a_broken_file_is_refused(text, format, words):
    with pytest.raises(sr.InputError, match=words):
        read(text, format)


PIECES = ["", "0", "-", "-1", "9", " ", "\n", "p", "h", ".", ",", "c solverred attribute 1 ", "c solverred require "]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.sampled_from(SAMPLES),
    st.lists(st.tuples(st.integers(0, 50), st.integers(0, 3), st.sampled_from(PIECES)), max_size=3),
)
def test_mangled_text_gives_an_answer_or_our_own_error(sample, edits):
    text, format = sample
    for at, length, piece in edits:
        text = text[:at] + piece + text[at + length :]
    with contextlib.suppress(sr.SolverredError):
        file = read(text, format)
        answer = set(file.reducer(jobs=1).heuristic().attributes)
        assert all(answer.intersection(clause) for clause in file.clauses)
