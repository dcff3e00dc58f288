"""The commands that ask many questions at once: evaluate, sweep, experiments and report."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import solverred as sr
from solverred.cli.invocation import Invocation
from solverred.errors import InputError

_SCORING = ("repeats", "scoring", "classifiers")


def _validation(call: Invocation) -> dict[str, Any]:
    """The keywords of a cross-validation. It gets the uncut table, since each fold must find its own cuts."""
    if call.options.method not in (None, "minimum"):
        call.refuse(["solver"], f"does not apply to --method {call.options.method}, which runs no solver; drop it")
    own = call.given("folds", "method", "discretize", "bins", "solver", "missing", "k", *_SCORING)
    if call.given("attributes"):
        call.refuse(["method"], "does not go with --attributes; give one of them")
        own["method"] = call.options.attributes
    return {**own, "criterion": call.criterion(), **call.constraints(), **call.time_left()}


def evaluate(call: Invocation) -> None:
    call.show_with_plot(lambda: sr.evaluate(call.uncut, **_validation(call)))


def sweep(call: Invocation) -> None:
    call.options.criterion = call.options.criterion or "neighborhood"
    call.show_with_plot(lambda: sr.sweep(call.uncut, call.options.deltas, **_validation(call)))


def experiments(call: Invocation) -> None:
    keywords = call.given(
        "tables", "studies", "folds", "time_limit", "delta", "blocks", "discretize", "bins", "jobs", "seed"
    )
    keywords |= call.given("methods", *_SCORING) | {key: dict(pairs) for key, pairs in call.given("orders").items()}
    if call.given("latex"):
        call.refuse(["json"], "does not go with --latex; give one of them")
    if call.given("bins"):
        keywords.setdefault("discretize", "equal-frequency")
    result = sr.experiments(call.options.file, on_table=call.terminal.status, **keywords)
    call.terminal.write(result.to_latex()) if call.given("latex") else call.show(result)


def report(call: Invocation) -> None:
    options = call.options
    if options.output is None:
        raise InputError("report writes a page; name it with -o report.html")
    title = options.title or ("standard input" if options.file == "-" else Path(options.file).name)
    sr.report(call.reducer, options.output, title=title, inputs=call.inputs, **call.time_left())
    call.terminal.remark(
        f"Wrote {options.output}{', with what was known at the interruption' * call.terminal.interrupted}."
    )
