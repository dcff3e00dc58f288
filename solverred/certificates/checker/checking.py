"""`check`: the steps that together show a reduct to preserve, and no feasible preserving set to cost less than a bound.

Every preserving set meets each clause, because the attributes outside the clause fail and so do their subsets. The
proof shows that no feasible set below the bound meets them all.
"""

from __future__ import annotations

import io
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, zip_longest
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from solverred.certificates.checker import folder as files
from solverred.certificates.checker.claim import Claim, Witness
from solverred.certificates.checker.columns import Columns
from solverred.certificates.checker.folder import CLAIM, FORMULA, PROOF, SUMS, WITNESSES, Flaw, require
from solverred.certificates.checker.formula import MOST_CLAUSES, Formula
from solverred.certificates.checker.meanings import Meaning, meaning_of
from solverred.certificates.checker.proofs import check_proof
from solverred.certificates.checker.terms import amount, terms_of
from solverred.errors import InputError
from solverred.results.checks import Check
from solverred.table.frames import as_table
from solverred.table.table import Table

_MOST_LOSSES = 100_000
"""Under redundancy, a set is tried after at most so many losses of one size, or a claim could ask for years of work."""
_BATCH_CELLS = 1 << 22
"""Sets are judged many at a time, in matrices of about so many cells."""
Item = TypeVar("Item")


def check(table: Any, folder: str | os.PathLike[str]) -> Check:
    """Whether the certificate in `folder` holds for this table and, if not, the first thing that failed.

    A valid certificate is true on its own `terms`, such as the criterion and the columns left out. Read them.
    """
    started, table = time.perf_counter(), as_table(table)
    if not isinstance(folder, str | os.PathLike):
        raise InputError(f"check takes the path of a certificate's folder; got a {type(folder).__name__}")
    try:
        with np.errstate(invalid="ignore", over="ignore"):  # two missing cells have the gap ∞ − ∞
            found = _check(table, Path(os.path.expanduser(folder)))
    except Flaw as flaw:
        found = {"valid": False, "reason": _encodable(str(flaw))}
    except (MemoryError, OverflowError):
        found = {"valid": False, "reason": "the certificate or its numbers are too large to check on this machine"}
    return Check(**found, seconds=time.perf_counter() - started)


def _encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which cannot be printed."""
    return text.encode(errors="backslashreplace").decode()


def _check(table: Table, folder: Path) -> dict[str, Any]:
    require(os.path.isdir(folder), f"there is no folder {folder}")
    held = {CLAIM: files.read(folder, CLAIM)}
    claim = Claim(held[CLAIM])
    held |= {name: files.read(folder, name) for name in (WITNESSES, FORMULA, PROOF, SUMS)}
    columns = Columns(table, claim)
    meaning, witnesses = meaning_of(claim, columns), claim.witnesses(held[WITNESSES])
    _check_reduct(claim, meaning)
    _check_witnesses(claim, meaning, witnesses)
    variables = _check_formula(claim, witnesses, held[FORMULA])
    checker = check_proof(held[FORMULA], variables, held[PROOF])
    _check_sums(held)
    return {
        "valid": True,
        "attributes": tuple(columns.names[claim["attributes"][at]["name"]] for at in claim.reduct),
        "cost": amount(claim, claim["cost"]),
        "lower_bound": amount(claim, claim["bound"]),
        "optimal": claim["bound"] == claim["cost"],
        "criterion": claim.criterion,
        "decision": tuple(columns.names[column["name"]] for column in claim["decision"]),
        "terms": tuple(_encodable(term) for term in terms_of(claim, columns) if term),
        "clauses": len(witnesses),
        "checker": checker,
    }


def _matrix(claim: Claim, sets: Sequence[Iterable[int]]) -> np.ndarray:
    matrix = np.zeros((len(sets), len(claim.costs)), bool)
    for line, attributes in zip(matrix, sets, strict=True):
        line[list(attributes)] = True
    return matrix


def _batches(claim: Claim, items: list[Item]) -> Iterator[list[Item]]:
    size = 1 + _BATCH_CELLS // (claim["rows"] + len(claim.costs))
    return (items[start : start + size] for start in range(0, len(items), size))


def _preserves(claim: Claim, meaning: Meaning, chosen: set[int]) -> bool:
    """Whether it survives each loss of up to `redundancy` attributes that the whole table survives."""
    losses: list[tuple[int, ...]] = [()]
    while losses:
        survived: list[tuple[int, ...]] = []
        for batch in _batches(claim, losses):
            lost = _matrix(claim, batch)
            fatal = meaning.fails(_matrix(claim, [chosen]) & ~lost)
            if not meaning.fails(~lost[fatal]).all():
                return False
            survived += [loss for loss in compress(batch, ~fatal) if len(loss) < claim["redundancy"]]
        losses = []
        for loss in survived:
            losses += [(*loss, attribute) for attribute in chosen if attribute > max(loss, default=-1)]
            require(len(losses) <= _MOST_LOSSES, "the redundancy leaves too many losses to try")
    return True


def _check_reduct(claim: Claim, meaning: Meaning) -> None:
    reduct, cost = set(claim.reduct), claim.cost_of(set(claim.reduct))
    require(cost == claim["cost"], f"the reduct costs {cost:,}, and the claim says {claim['cost']:,}")
    require(claim["bound"] <= cost, "the bound is above the reduct's own cost")
    require(reduct.issuperset(claim.required), "the reduct lacks a required attribute")
    require(reduct.isdisjoint(claim.forbidden), "the reduct has a forbidden attribute")
    require(all(len(reduct & set(group)) <= 1 for group in claim.exclusive), "the reduct breaks at_most_one")
    require(_preserves(claim, meaning, reduct), "the reduct does not preserve the criterion")
    for attribute in sorted(reduct.difference(claim.required)):
        # What costs less than the bound is left to the proof.
        if claim.cost_of(rest := reduct - {attribute}) >= claim["bound"] and _preserves(claim, meaning, rest):
            raise Flaw(f"the set is no reduct, as {claim['attributes'][attribute]['name']!r} can be dropped")


def _check_witnesses(claim: Claim, meaning: Meaning, witnesses: list[Witness]) -> None:
    survived: dict[tuple[int, ...], bool] = {(): True}
    for batch in _batches(claim, witnesses):
        losses = list({lost for _, _, lost, _ in batch if len(lost) <= claim["redundancy"]} - survived.keys())
        survived |= zip(losses, ~meaning.fails(~_matrix(claim, losses)), strict=True)
        kept = ~_matrix(claim, [witness.clause + witness.lost for witness in batch])
        by_set = np.array([not witness.rows for witness in batch])
        fails = iter(meaning.fails(kept[by_set]))
        for (_, rows, lost, place), attributes in zip(batch, kept, strict=True):
            require(survived.get(lost), f"{place}: a reduct need not survive that loss")
            if rows:
                require(meaning.is_failure(attributes, rows), f"{place}: the clause does not follow from those rows")
            else:
                require(next(fails), f"{place}: the attributes outside the clause preserve, so it does not follow")


def _check_formula(claim: Claim, witnesses: list[Witness], text: bytes) -> int:
    """Returns the number of variables."""
    clauses = (witness.clause for witness in witnesses)
    formula = Formula(claim, clauses, claim["bound"], min(text.count(b"\n"), MOST_CLAUSES))
    for number, (line, due) in enumerate(zip_longest(io.BytesIO(text), map(str.encode, formula.lines())), 1):
        if line != due:
            raise Flaw(f"{FORMULA} is not the witnesses' clauses with the claimed bound: line {number:,} differs")
    return formula.variables


def _check_sums(held: dict[str, bytes]) -> None:
    """Nothing rests on these. They reveal a change that happens to leave the certificate true."""
    lines = files.sum_lines(held)
    for name, line in lines.items():
        require(line in held[SUMS], f"{name} does not match its line in {SUMS}, so one of them has been changed")
    require(held[SUMS] == b"".join(lines.values()), f"{SUMS} has been changed")
