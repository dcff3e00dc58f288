"""The command's rules, local reducts and newer criteria are those of the library."""

import pandas as pd
import pytest

import solverred as sr
from tests.cli.conftest import IRIS, ZOO, ask, refusal, run, save  # noqa: F401

# ruff: noqa: F811


def test_rules_as_text_json_and_csv(run, ask):
    expected = sr.Reducer(sr.read_table(ZOO)).rules()
    assert run("rules", ZOO, "-o", "rules.csv").lines[2:-1] == repr(expected).splitlines()[2:-1]
    assert ask("rules", ZOO)["rules"] == expected.to_dict()["rules"]
    pd.testing.assert_frame_equal(pd.read_csv("rules.csv"), expected.to_frame())


def test_rules_over_a_reduct(ask):
    best = ask("minimum", ZOO)["attributes"]
    assert ask("rules", ZOO, "--minimum")["attributes"] == best
    assert ask("rules", ZOO, "--attributes", "Milk")["consistent_rows"] == 41


def test_other_rows_are_classified_with_or_without_their_decision(run, ask, save):
    table = save("t.csv", "a,b,d\nx,1,=p\ny,1,q\ny,2,q\n")
    for more in (save("bare.csv", "b,a\n7,x\n1,z\n"), save("whole.csv", "a,b,d\nx,7,q\nz,1,\n")):
        done = run("rules", table, "--predict", more, "--header")
        assert done.lines == ["row,class", "0,'=p", "1,"] and "No rule matches 1" in done.err
    assert ask("rules", table, "--predict", "bare.csv", "--unmatched", "commonest")["classes"] == ["=p", "q"]
    run("update", table, "--state", "saved")
    assert ask("rules", "saved", "--predict", "bare.csv")["classes"] == ["=p", None]


def test_local_reducts(ask):
    reducer = sr.Reducer(sr.read_table(ZOO))
    assert ask("count", ZOO, "--local", "3,40")["total"] == reducer.local([3, 40]).count().total
    assert ask("count", ZOO, "--of-class", "3")["total"] == reducer.local(of_class=3).count().total
    assert len(ask("rules", ZOO, "--of-class", "1")["rules"]) == 1


@pytest.mark.parametrize(
    ("flags", "criterion"),
    [
        ("impurity --measure errors --epsilon 0.1", sr.Impurity("errors", 0.1)),
        ("variable-precision --beta 0.7", sr.VariablePrecision(0.7)),
        ("fuzzy-rough --tnorm min --spread range --epsilon 0.2", sr.FuzzyRough("min", "range", 0.2)),
    ],
)
def test_the_flags_of_the_criteria(ask, run, flags, criterion):
    expected = sr.Reducer(sr.read_table(IRIS), criterion=criterion).minimum().to_dict()
    assert ask("minimum", IRIS, "--criterion", *flags.split()) | {"seconds": 0} == expected | {"seconds": 0}
    assert run("report", IRIS, "--criterion", *flags.split(), "-o", "page.html").status == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rules --minimum --attributes Legs", "does not go with"),
        ("rules --unmatched nearest", "--predict"),
        ("rules -o rules.xlsx", ".csv"),
        ("rules --criterion indiscernibility", "decision"),
        ("minimum --local 101", "no row '101'"),
        ("minimum --of-class 8", "no class '8'"),
        ("minimum --local 1 --of-class 1", "one of them"),
        ("minimum --epsilon 0.1", "needs --criterion impurity or fuzzy-rough"),
    ],
)
def test_bad_flags(refusal, words, message):
    command, *flags = words.split()
    assert message in refusal(command, ZOO, *flags)
