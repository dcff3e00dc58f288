"""`update --state`, and saved reducers as input."""

from pathlib import Path

import pytest

import solverred as sr

TABLE = "id;code;dose;ill\np1;01;0,5;no\np2;02;0,5;yes\np3;01;1,5;no\n"


@pytest.fixture
def started(ask, save):
    flags = ("--criterion", "positive-region", "--require", "dose")
    assert ask("update", save("t.csv", TABLE), *flags, "--state", "s")["attributes"] == ["code", "dose"]
    return flags


def test_later_days_are_read_as_the_first_was_even_once_it_is_gone(started, ask, save):
    Path("t.csv").unlink()
    day = ask("update", "--state", "s", "--add", save("day.csv", "ill;dose;code;id\nyes;1,500;01;p4\n"))
    assert (day["added"], day["cases"], day["rows"]) == (["p4"], ["contradicts"], 4)
    assert ask("update", "--state", "s", "--remove", "p1,p2", "--minimum")["attributes"] == ["dose"]
    assert sr.load("s").labels == ("p3", "p4")
    assert ask("count", "s")["by_attribute"] == {"code": 0, "dose": 1}


def test_the_same_command_line_serves_every_day(started, ask, save):
    for day in (4, 5):
        more = save("day.csv", f"id;code;dose;ill\np{day};03;2,5;no\n")
        assert ask("update", "t.csv", *started, "--state", "s", "--add", more)["rows"] == day


def test_a_state_from_the_library_goes_on(ask, save):
    sr.Reducer(sr.read_table(save("t.csv", "a,b,d\n0,0,x\n1,0,y\n"))).save("s")
    assert ask("update", "--state", "s", "--add", save("more.csv", "a,b,d\n0,1,y\n"))["attributes"] == ["a", "b"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("update --state s --remove p1 --forbid code", "--forbid differs"),
        ("minimum s --decision code", "--decision differs"),
        ("update other.csv --state s --remove p1", "was not started from other.csv"),
        ("update --state s --remove p1 --add bad.csv", "p2"),
        ("update --state s --remove p9", "no row 'p9'"),
        ("update --state absent --remove p1", "needs a table"),
        ("update t.csv --state t.csv --remove p1", "no saved reducer"),
        ("update t.csv --state other.csv --remove p1", "no saved reducer"),
        ("evaluate s", "is a saved reducer"),
    ],
)
def test_a_refusal_changes_nothing(started, refusal, save, words, cause):
    save("other.csv", TABLE + "p4;01;1,5;no\n")
    save("bad.csv", "id;code;dose;ill\np2;01;1,5;no\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in refusal(*words.split())
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
