"""The proof goes to a checker that others wrote: drat-trim and cake_lpr where they are installed, else dratify."""

from __future__ import annotations

import io
import re
import shutil
import subprocess
import tempfile
from itertools import chain
from pathlib import Path

import dratify

from solverred.certificates.checker.folder import FORMULA, PROOF, Flaw, require
from solverred.errors import SolverredError

try:
    import cdclkit_native as compiled
except ImportError:  # dratify's compiled engine has no wheel for some platforms
    compiled = None

_MOST_NEW_VARIABLES = 500_000
"""A proof may define variables of its own."""
_MOST_LITERALS = 50_000_000
"""dratify holds the whole proof in memory, and so many literals take several gigabytes."""
_REFUTED = f"{PROOF} does not refute {FORMULA}"


def check_proof(formula: bytes, variables: int, proof: bytes) -> str:
    """Returns the name of the checker that accepted it."""
    # Checkers differ on odd input, and size their arrays by the largest variable. So only the plainest form passes.
    literal = rb"-?[1-9]\d{0,%d}+ " % (len(str(variables + _MOST_NEW_VARIABLES)) - 1)
    steps = re.match(rb"(?:(?:d )?+(?:%b)++0\n)*+" % literal, proof)
    assert steps is not None
    if proof[steps.end() :] != b"0\n":
        line = proof.count(b"\n", 0, steps.end()) + 1
        raise Flaw(f"{PROOF} is cut off or malformed at line {line:,}; it must end with the empty clause")
    if trimmer := shutil.which("drat-trim"):
        return _by_programs(trimmer, shutil.which("cake_lpr"), formula, proof)
    require(_by_dratify(formula, variables, proof), f"{_REFUTED}: dratify finds a lemma that does not follow")
    return "dratify"


def _by_dratify(formula: bytes, variables: int, proof: bytes) -> bool:
    """With RAT steps, dratify 0.1.10 accepts a false proof that deletes the reason for a unit. So it may use none."""
    cnf, steps = dratify.parse_dimacs(formula.decode()), _spelt_out(proof, variables)
    if compiled is None:
        return dratify.DRATChecker(cnf, check_rat=False).check(("ad"[deletes], step) for deletes, step in steps).ok
    return compiled.check_proof(variables, cnf.clauses, steps, check_rat=False)[0] is True


def _spelt_out(proof: bytes, variables: int) -> list[tuple[bool, tuple[int, ...]]]:
    """Whether each step deletes, and its clause, with the proof's own variables replaced by what they abbreviate.

    Nothing rests on this, since whatever comes out is checked against the formula.
    """
    numbers = range(-variables, variables + 1)
    meanings: dict[bytes, tuple[int, ...]] = {b"%d" % n: (dratify.from_dimacs(n),) for n in numbers if n}
    steps, lemmas, room = [], dict[bytes, tuple[int, ...]](), _MOST_LITERALS
    for line in io.BytesIO(proof):
        if line.startswith(b"d"):
            if lemma := lemmas.pop(line[2:], None):  # to pass over a deletion is always sound
                steps.append((True, lemma))
            continue
        words = line.split()[:-1]
        new = words.pop(0) if words and words[0] not in meanings else None
        parts = [meanings.get(word, ()) for word in words]
        if (room := room - sum(map(len, parts))) < 0:
            raise Flaw(f"{PROOF} is too long for dratify; install drat-trim")
        if new:
            meanings[b"-" + new] = tuple(chain(*parts))
        else:
            lemmas[line] = lemma = tuple(chain(*parts))
            steps.append((False, lemma))
    return steps


def _by_programs(trimmer: str, verified: str | None, formula: bytes, proof: bytes) -> str:
    """cake_lpr is formally verified, but needs the hints that drat-trim adds. Both get private copies of the files."""
    try:
        with tempfile.TemporaryDirectory(prefix="solverred-") as folder:
            cnf, drat, lrat = (str(Path(folder, name)) for name in (FORMULA, PROOF, "proof.lrat"))
            Path(cnf).write_bytes(formula)
            Path(drat).write_bytes(proof)
            said = _run(trimmer, cnf, drat, *(("-L", lrat) if verified else ()))
            require("s VERIFIED" in said, f"{_REFUTED}: drat-trim says {said[-1]!r}")
            if verified:
                said = _run(verified, cnf, lrat)
                require("s VERIFIED UNSAT" in said, f"{_REFUTED}: cake_lpr says {said[-1]!r}")
    except OSError as error:
        raise SolverredError(f"the proof's checker could not run ({error}); mend it, or take it off PATH") from None
    return "drat-trim and cake_lpr" if verified else "drat-trim"


def _run(*command: str) -> list[str]:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    lines = [line.strip() for line in done.stdout.decode(errors="replace").splitlines()]
    return ["nothing", *(line for line in lines if line and not line.startswith("c verification time"))]
