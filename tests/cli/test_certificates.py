from pathlib import Path

import pytest

from .conftest import IRIS, QIAN, ZOO


@pytest.mark.parametrize("folder", [["proof"], ["--jobs", "1", "proof"], ["--folder", "proof"], ["-o", "proof"]])
def test_certify_then_check(run, ask, folder):
    assert ask("certify", QIAN, *folder)["attributes"] == ["a", "c"]
    checked = ask("check", QIAN, "proof")
    assert (checked["valid"], checked["optimal"], checked["attributes"]) == (True, True, ["a", "c"])
    Path("proof/proof.drat").write_text("1 0\n")
    done = run("check", QIAN, "--folder", "proof")
    assert done.status == 1 and done.out.startswith("Not valid: proof.drat is cut off")


@pytest.mark.parametrize(
    ("table", "flags", "term"),
    [
        (ZOO, "--decision Milk --ignore Type,Hair", "Columns left out: Type, Hair."),
        (ZOO, "--of-class 3 --nominal Legs", "Only these rows are judged: "),
        (IRIS, "--bins 4", "Cuts of a1: "),
        (IRIS, "--delta 0.2 --nominal a2", "Compared only for equality: a2."),
        (QIAN, "--criterion indiscernibility --ignore object", "Columns left out: object."),
        (QIAN, "--keep object", "Table: 7 rows, 5 attributes."),
    ],
)
def test_check_needs_none_of_the_authors_flags(ask, table, flags, term):
    best, checked = ask("certify", table, "proof", *flags.split()), ask("check", table, "proof")
    assert checked["attributes"] == best["attributes"] and any(each.startswith(term) for each in checked["terms"])


def test_the_referees_own_decision(ask):
    ask("certify", ZOO, "proof", "--decision", "Milk")
    assert ask("check", ZOO, "proof", "--decision", "Milk")["valid"]
    assert "decision is Milk" in ask("check", ZOO, "proof", "--decision", "Type", status=1)["reason"]


def test_a_saved_reducer_is_certified_on_its_current_rows(ask, save):
    ask("update", ZOO, "--remove", "100", "--state", "zoo.state")
    ask("certify", "zoo.state", "proof")
    assert ask("check", save("rest.csv", "\n".join(Path(ZOO).read_text().splitlines()[:-1])), "proof")["optimal"]
    assert "101 rows" in ask("check", ZOO, "proof", status=1)["reason"]


def test_refusals(refusal, save):
    assert "needs the certificate's folder" in refusal("certify", ZOO)
    assert "takes a file and a folder" in refusal("check", ZOO, "one", "two")
    assert "is a file" in refusal("certify", ZOO, save("taken", ""))
    assert "--forbid does not apply to check" in refusal("check", ZOO, "proof", "--forbid", "Milk")
    assert "has none" in refusal("certify", save("given.cnf", "p cnf 2 1\n1 2 0\n"), "proof")
    assert not Path("proof").exists()
