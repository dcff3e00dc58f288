"""Certificates: their cases, and both sides of each. The proof goes to whichever checker `sr.check` finds."""

import tempfile
from pathlib import Path

from pysat.card import CardEnc, EncType
from pysat.solvers import Cadical195

import solverred as sr

from . import references
from .cases import Case, Target, within
from .comparisons import FINISHES_SLOWLY, side
from .measure import Answer


def certify_and_check(clock, source):
    frame = source.load()
    with tempfile.TemporaryDirectory() as folder:
        with clock:
            sr.Reducer(frame, criterion="positive-region").certify(folder)
        with clock:
            checked = sr.check(frame, folder)
        megabytes = Path(folder, "proof.drat").stat().st_size / 1e6
    if not checked.optimal:
        raise AssertionError(checked.reason)
    note = (
        f"{checked.clauses:,} clauses, {megabytes:.2f} MB, {clock.laps[-1]:.2f} s of it checking by {checked.checker}"
    )
    return Answer({"minimum": checked.cost}, {"proof_mb": megabytes}, note)


def cadical(clock, source):
    """Only the refutation is timed. The complete clauses and the minimum are given, and nothing is checked."""
    reducer = sr.Reducer(source.load(), criterion="positive-region")
    variables = list(range(1, len(reducer.attributes) + 1))
    bound = CardEnc.atmost(variables, reducer.minimum().size - 1, encoding=EncType.totalizer)
    with Cadical195(bootstrap_with=reducer.to_cnf().clauses + bound.clauses, with_proof=True) as solver:
        with clock:
            if solver.solve():
                raise AssertionError("a smaller set meets the clauses")
        clock.untimed()
        megabytes = sum(len(line) + 1 for line in solver.get_proof()) / 1e6
    return Answer({}, {"proof_mb": megabytes}, f"{megabytes:.2f} MB")


def certificates(inputs):
    def case(name, peer, *targets):
        ours = side("solverred", certify_and_check, inputs.table(name))
        return Case(name, ours, (peer,), targets, inputs.known(name))

    for name in ("fars", "letter", "dermatology"):
        yield case(name, side("pandas.factorize", references.factorize, inputs.table(name)), within(10, 2))
    smaller = Target("a smaller proof", lambda ours, peer: ours["proof_mb"] < peer.get("proof_mb", 0), 1)
    peer = side("CaDiCaL", cadical, inputs.table("satimage-q8"), patience=FINISHES_SLOWLY)
    yield case("satimage-q8", peer, within(1), smaller)
    yield case("sonar-q3", side("CaDiCaL", cadical, inputs.table("sonar-q3")), within(1))
