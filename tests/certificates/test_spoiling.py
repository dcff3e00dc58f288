"""Every way to spoil a certificate is refused with its reason, even when the checksums are mended."""

import json
import os
from random import Random

import pandas as pd
import pytest

import solverred as sr
from solverred.certificates.checker import folder as files
from solverred.certificates.checker.claim import Claim
from solverred.certificates.checker.formula import Formula
from solverred.certificates.checker.proofs import check_proof
from tests.certificates.conftest import FILES, Forgery


def restate(forgery):
    """Write the formula that goes with the edited claim and witnesses."""
    claim = Claim(json.dumps(forgery.claim).encode())
    clauses = [witness.clause for witness in claim.witnesses((forgery.folder / "witnesses.jsonl").read_bytes())]
    forgery.edit("formula.cnf", lambda _: "".join(Formula(claim, clauses, claim["bound"]).lines()))


def made(frame, folder, **options):
    sr.Reducer(frame, **options).certify(folder)
    assert sr.check(frame, folder).valid
    return Forgery(frame, folder)


@pytest.fixture(params=["compiled", "python"])
def each_engine(request, monkeypatch):
    monkeypatch.setenv("PATH", "")
    if request.param == "python":
        monkeypatch.setattr("solverred.certificates.checker.proofs.compiled", None)


def test_mending_the_checksums_spoils_nothing(forgery):
    forgery.claiming()
    restate(forgery)
    assert sr.check(forgery.table, forgery.folder).valid


def test_another_table(forgery, zoo):
    frame = forgery.table
    changed = frame.copy()
    changed.iloc[17, 3] = "another"
    assert "has no column" in forgery.reason(zoo)
    assert f"column {frame.columns[3]!r} differs" in forgery.reason(changed)
    assert "differs" in forgery.reason(frame[::-1])
    assert "147 rows" in forgery.reason(frame[1:])
    assert "does not know the table's column 'more'" in forgery.reason(frame.assign(more=1))
    assert "same name" in forgery.reason(pd.concat([frame, frame.iloc[:, 0]], axis=1))
    assert "cannot be compared" in forgery.reason(frame.assign(**{frame.columns[0]: [[]] * len(frame)}))
    assert sr.check(frame[frame.columns[::-1]], forgery.folder).valid


def test_a_digest_is_not_what_it_rests_on(forgery, tmp_path):
    """The digests of a table with a smaller minimum, on the old clauses."""
    easier = forgery.table.assign(**{forgery.table.columns[0]: forgery.table.iloc[:, -1]})
    forgery.claiming(attributes=made(easier, tmp_path / "easier").claim["attributes"])
    assert "does not follow" in forgery.reason(easier)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda witness: witness | {"rows": [0, 1]}, "does not follow from those rows"),
        (lambda witness: witness | {"rows": witness["rows"][:1]}, "does not follow from those rows"),
        (lambda witness: witness | {"clause": witness["clause"][1:]}, "does not follow from those rows"),
        (lambda witness: {"clause": witness["clause"][1:]}, "outside the clause preserve"),
        (lambda witness: witness | {"lost": witness["clause"][:1]}, "need not survive that loss"),
        (lambda witness: witness | {"rows": [-1, 0]}, "'rows' cannot be"),
        (lambda witness: witness | {"rows": [0, 148]}, "'rows' cannot be"),
        (lambda witness: witness | {"clause": ["../secret"]}, "is no attribute"),
        (lambda witness: [witness], "is not a JSON object"),
    ],
)
def test_a_false_witness(forgery, change, reason):
    first, *others = forgery.witnesses
    forgery.witnessing([change(first), *others])
    assert "witnesses.jsonl, line 1" in forgery.reason() and reason in forgery.reason()


def test_a_pair_proves_nothing_under_a_tolerance(forgery):
    forgery.claiming(max_loss=0.01)
    assert "does not follow from those rows" in forgery.reason()


def test_a_loss_that_the_table_does_not_survive(zoo, tmp_path):
    forgery = made(zoo, tmp_path, redundancy=1)
    assert any("lost" in witness for witness in forgery.witnesses)
    forgery.witnessing([*forgery.witnesses, {"clause": [], "lost": [sr.Reducer(zoo).core()[0]]}])
    restate(forgery)
    assert "need not survive that loss" in forgery.reason()


def test_rows_that_a_local_reduct_need_not_serve(zoo, tmp_path):
    whole = made(zoo, tmp_path)
    whole.claiming(local=[0], bound=0, reduct=list(sr.Reducer(zoo).local([0]).minimum().attributes))
    whole.claiming(cost=len(whole.claim["reduct"]))
    assert "does not follow from those rows" in whole.reason()


def test_an_added_clause(forgery):
    def with_unit(text):
        header, rest = text.split("\n", 1)
        *start, count = header.split()
        return f"{' '.join(start)} {int(count) + 1}\n{rest}1 0\n"

    forgery.edit("formula.cnf", with_unit)
    assert "formula.cnf is not the witnesses' clauses" in forgery.reason()


def test_a_dropped_clause(forgery):
    forgery.witnessing(forgery.witnesses[1:])
    restate(forgery)
    assert "proof.drat does not refute formula.cnf" in forgery.reason()


def test_a_formula_with_a_looser_bound_than_the_claim(forgery):
    forgery.claiming(bound=5)
    restate(forgery)
    forgery.claiming(bound=6)
    assert "with the claimed bound" in forgery.reason()


def test_a_larger_reduct_passed_off_as_the_minimum(forgery):
    larger = next(reduct for reduct in sr.Reducer(forgery.table).reducts() if len(reduct) == 7)
    forgery.claiming(reduct=list(larger), cost=7)
    weaker = sr.check(forgery.table, forgery.folder)
    assert (weaker.valid, weaker.optimal, weaker.lower_bound) == (True, False, 6)
    assert "Not proven minimum: no reduct is below 6" in str(weaker)
    forgery.claiming(bound=7)
    assert "with the claimed bound" in forgery.reason()
    restate(forgery)
    assert "proof.drat does not refute formula.cnf" in forgery.reason()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda reduct, other: {"reduct": reduct[1:], "cost": 5, "bound": 5}, "does not preserve"),
        (lambda reduct, other: {"redundancy": 1}, "does not preserve"),
        (lambda reduct, other: {"reduct": [*reduct, other], "cost": 7}, "can be dropped"),
        (lambda reduct, other: {"cost": 5}, "the reduct costs 6"),
        (lambda reduct, other: {"bound": 7}, "above the reduct's own cost"),
        (lambda reduct, other: {"require": [other]}, "lacks a required attribute"),
        (lambda reduct, other: {"forbid": reduct[:1]}, "has a forbidden attribute"),
        (lambda reduct, other: {"at_most_one": [reduct[:2]]}, "breaks at_most_one"),
        (lambda reduct, other: {"left_out": reduct[:1]}, "two roles"),
        (lambda reduct, other: {"version": 2}, "has format 2"),
        (lambda reduct, other: {"criterion": "custom"}, "'criterion' cannot be custom"),
        (lambda reduct, other: {"max_loss": float("nan")}, "'max_loss' cannot be nan"),
        (lambda reduct, other: {"options": {"epsilon": 1}}, "unknown key 'epsilon'"),
        (lambda reduct, other: {"proof": "../../proof.drat"}, "unknown key 'proof'"),
    ],
)
def test_a_false_claim(forgery, change, reason):
    reduct = forgery.claim["reduct"]
    forgery.claiming(**change(reduct, next(name for name in forgery.table if name not in reduct)))
    assert reason in forgery.reason()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda text: text.removesuffix("0\n"), "cut off or malformed"),
        (lambda text: "0\n", "does not refute"),
        (lambda text: "".join(text.splitlines(keepends=True)[:2]) + "0\n", "does not refute"),
        (lambda text: "999999 0\n-999999 0\n0\n", "does not refute"),
        (lambda text: "99999999999 0\n" + text, "malformed at line 1"),
        (lambda text: "a\x02\x00" + text, "malformed at line 1"),
    ],
)
@pytest.mark.usefixtures("each_engine")
def test_a_spoilt_proof(forgery, change, reason):
    assert sr.check(forgery.table, forgery.folder).checker == "dratify"
    forgery.edit("proof.drat", change)
    assert reason in forgery.reason()


@pytest.mark.usefixtures("each_engine")
def test_a_proof_that_deletes_the_reason_for_a_unit():
    """The formula is satisfiable. Without its second clause, the lemma would be a RAT."""
    with pytest.raises(files.Flaw, match="does not refute"):
        check_proof(b"p cnf 3 3\n1 0\n-1 -2 0\n1 3 0\n", 3, b"d -1 -2 0\n2 0\n0\n")


def test_abbreviations_cannot_fill_the_memory(forgery, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("solverred.certificates.checker.proofs._MOST_LITERALS", 10_000)
    doubling = "".join(f"{new + 1} -{new} -{new} 0\n" for new in range(1000, 1100))
    forgery.edit("proof.drat", lambda _: f"1000 -1 -2 0\n{doubling}0\n")
    assert "too long for dratify" in forgery.reason()


@pytest.mark.parametrize("name", [*FILES, "SHA256SUMS"])
def test_a_damaged_file(forgery, name, tmp_path):
    path = forgery.folder / name
    whole = path.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[:-1], whole + b"\n", b"\xff" + whole, b"[" * 100_000):
        path.write_bytes(damaged)
        reason = forgery.reason()
        assert name in reason or (name == "witnesses.jsonl" and "the witnesses' clauses" in reason)
    os.truncate(path, files.MOST_BYTES[name] + 1)
    assert "bytes allowed" in forgery.reason()
    path.unlink()
    assert f"{name} cannot be read" in forgery.reason()
    (tmp_path / "outside").write_bytes(whole)
    path.symlink_to(tmp_path / "outside")
    assert "must be a plain file" in forgery.reason()
    path.unlink()
    os.mkfifo(path)
    assert "must be a plain file" in forgery.reason()


def test_a_repeated_key(forgery):
    forgery.edit("claim.json", lambda text: text.replace("{", '{"max_loss": 0.5,', 1))
    assert "a key is repeated" in forgery.reason()


def test_a_short_claim_cannot_ask_for_endless_work(forgery, monkeypatch):
    claim = forgery.claim
    attributes = [column | {"cost": 2**50 + 7**at} for at, column in enumerate(claim["attributes"])]
    cost = sum(column["cost"] for column in attributes if column["name"] in claim["reduct"])
    forgery.claiming(attributes=attributes, cost=cost, bound=cost)
    assert "too short to be" in forgery.reason()
    monkeypatch.setattr("solverred.certificates.checker.checking._MOST_LOSSES", 100)
    forgery.claiming(reduct=[column["name"] for column in attributes], redundancy=2**60)
    forgery.claiming(cost=sum(column["cost"] for column in attributes))
    assert "too many losses" in forgery.reason()


ODD = [
    None,
    True,
    -1,
    0,
    1,
    0.5,
    2**62,
    10**400,
    1e308,
    1e-320,
    "",
    "a",
    "ordinal",
    "numeric",
    "nominal",
    "any",
    [],
    {},
]
ODD += [[0], [0, 1e-320], [-1e308, 1e308], ["a"], [["a"]], [{}], "dominance", "indiscernibility", "\ud800"]


@pytest.mark.parametrize(
    "criterion",
    [
        sr.Neighborhood(0.1, groups="site", ranges={"a": (0, 9)}),
        sr.Dominance("both", "a", {"b": ["x", "y"]}),
        sr.FuzzyRough(epsilon=0.1),
        sr.RelatedFamily(),
        sr.Impurity("errors"),
    ],
    ids=lambda criterion: criterion.name,
)
def test_no_value_anywhere_in_a_claim_gives_a_traceback(criterion, tmp_path):
    cells = {"a": [1.5, 2, None, 7], "b": list("xyxy"), "c": [1, 2, 3, 4], "site": list("pppq"), "d": [0, 1, 1, 0]}
    table = sr.discretize(pd.DataFrame(cells), columns=["c"])
    forgery, random = made(table, tmp_path, criterion=criterion, shared_costs=[(2, ["a", "b"])]), Random(0)
    whole, refused = json.dumps(forgery.claim), 0
    for _ in range(150):
        claim = json.loads(whole)
        places = [claim, claim, claim["options"], *claim["attributes"], *claim["decision"], *claim["shared_costs"]]
        place = random.choice(places)
        place[random.choice([*place, "range", "cuts"])] = random.choice(ODD)
        forgery.edit("claim.json", lambda _, claim=claim: json.dumps(claim))
        checked = sr.check(pd.DataFrame(cells), tmp_path)
        assert checked.valid == (checked.reason is None) and str(checked).encode()
        refused += not checked.valid
    assert refused > 100
