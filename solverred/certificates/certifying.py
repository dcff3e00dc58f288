"""`Reducer.certify`: find the minimum, prove its bound once more in a form that others can check, and write it down."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from solverred.certificates import stating, writing
from solverred.certificates.checker.claim import Claim
from solverred.certificates.checker.folder import CLAIM, FORMULA, MOST_BYTES, PROOF, WITNESSES, Flaw
from solverred.certificates.checker.formula import Formula
from solverred.certificates.refuting import TooLongError, refute
from solverred.common.clock import GRACE, STOPS, Clock, OutOfTime, status_of
from solverred.errors import InputError
from solverred.io.output import PathLike
from solverred.model import bits
from solverred.model.requirements import Clauses, Requirements
from solverred.questions import finding
from solverred.questions.state import State
from solverred.results.answers import Result
from solverred.solvers.portfolio import Portfolio

_SEARCH_SHARE = 1 / 2
"""Of a time limit. The proof of a bound takes longer than the search for it, but the search also finds the reduct."""
_PROOF_SHARE = 2 / 3
"""Of the time that is left, for the proof of one bound. If that is too short, lower bounds get the rest."""


class _Proven(NamedTuple):
    bound: int
    clauses: Requirements
    proof: bytes


def certify(state: State, portfolio: Portfolio, clock: Clock, folder: PathLike) -> Result:
    stating.check_certifiable(state)
    writing.check_folder(folder)
    with clock.share(_SEARCH_SHARE):
        status = finding.prove(state, portfolio, clock)
    search = state.search
    if search.best is None:
        if status == "interrupted":
            raise KeyboardInterrupt
        raise InputError("the search stopped before its first reduct, so there is nothing to certify; allow more time")
    entries = stating.claim_of(state, search.best)
    try:
        claim = Claim(stating.claim_text(entries))
    except Flaw as flaw:
        raise InputError(f"this question does not fit a certificate ({flaw}); change that option or column") from None
    (bound, clauses, proof), status = _best_proof(state, claim, clock, status)
    # Ties are settled only now, since that step would take a Ctrl-C for itself and let the proof start all the same.
    if search.finished:
        result = finding.minimum(state, portfolio, clock)
    else:
        result = finding.result_of(state, search.best, True, status, portfolio.name, clock)
    formula = _formula(claim, clauses, bound)
    contents = {
        CLAIM: stating.claim_text(entries | {"reduct": stating.named(state, search.best), "bound": bound}),
        WITNESSES: "".join(stating.witness_lines(state, clauses)).encode(),
        FORMULA: "".join(formula.lines()).encode(),
        PROOF: proof,
    }
    if any(len(content) > MOST_BYTES[name] for name, content in contents.items()):
        raise _too_long()
    writing.write(folder, contents)
    if bound == search.upper:
        return replace(result, seconds=clock.seconds)
    shown = search.constraints.shown
    note = f"The certificate proves only that no reduct is below {shown(bound):,}."
    note += f" The search itself reached {result.lower_bound:,}." * (search.bound > bound)
    notes = (*result.notes, note)
    return replace(result, lower_bound=shown(bound), optimal=False, status=status, notes=notes, seconds=clock.seconds)


def _too_long() -> InputError:
    return InputError("the proof would be too long to check; give a time_limit, to certify a lower bound instead")


def _formula(claim: Claim, clauses: Requirements, bound: int) -> Formula:
    try:
        return Formula(claim, map(bits.members, bits.to_masks(clauses.body)), bound)
    except Flaw:
        raise InputError(
            "the formula for these attributes and costs would be too long to check; round the costs, or ignore columns"
        ) from None


def _best_proof(state: State, claim: Claim, clock: Clock, status: str) -> tuple[_Proven, str]:
    """That of the search's bound or, after a stop, of the highest that there is time for. Also the status."""
    problem, goal, none = state.problem, state.search.bound, Clauses.of(state.problem.width, [])

    def proven(bound: int) -> _Proven:
        return _Proven(bound, *refute(problem, _formula(claim, none, bound), bound))

    best = _Proven(0, none, b"0\n")  # no set costs less than nothing, so that formula holds the empty clause
    try:
        if goal and status != "interrupted":
            with clock.share(_PROOF_SHARE), clock.running():
                return proven(goal), status
    except STOPS as stop:
        status = status_of(stop)
    except TooLongError:
        if clock.limit_left() is None:
            raise _too_long() from None
        status, goal = "time-limit", goal - 1
    clock = Clock(0) if status == "interrupted" else clock
    with suppress(KeyboardInterrupt), clock.running(GRACE):
        while best.bound < goal and clock.remaining > 0:
            halfway = (best.bound + goal + 1) // 2
            try:
                with clock.share(_PROOF_SHARE):
                    best = proven(halfway)
            except (OutOfTime, TooLongError):
                goal = halfway - 1
    return best, status
