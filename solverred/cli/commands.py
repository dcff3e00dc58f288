"""One function per command: ask the library, and print its answer. What it returns is the exit status."""

from __future__ import annotations

from collections.abc import Callable
from typing import IO, cast

import solverred as sr
from solverred.cli.answers import Clauses, Core, Dependency, Unstarted, Verdicts
from solverred.cli.certificates import certify, check
from solverred.cli.invocation import Invocation
from solverred.cli.rules import rules
from solverred.cli.side_files import read_claims
from solverred.cli.studies import evaluate, experiments, report, sweep
from solverred.cli.terminal import Unbuffered
from solverred.cli.updating import update
from solverred.common.clock import OutOfTime
from solverred.common.quoting import csv_field, inert
from solverred.errors import InputError
from solverred.io.clauses import writing
from solverred.io.output import check_output, whole_file
from solverred.io.tables.writing import table_format
from solverred.questions.lines import json_of
from solverred.results import display


def _find(call: Invocation, question: Callable[[], sr.Result | sr.Selection]) -> None:
    path = call.options.output
    if path is not None:  # before the search, which may be long
        table_format(path)
        check_output(path, call.inputs)
        table = call.table
    result = question()
    call.show(result)
    if path is None:
        return
    if result.attributes is None:
        call.terminal.remark(f"{path} was not written, as there is no reduct yet.")
    else:
        kept = {*result.attributes, *call.given("groups").values(), *table.decision_columns}
        columns = [name for name in table.frame.columns if name in kept]
        sr.write_table(table, columns, path, call.inputs)
        call.terminal.remark(f"Wrote {path}.")


def select(call: Invocation) -> None:
    _find(call, lambda: sr.select(call.uncut, **call.given("k", "tolerance"), **call.constraints(), **call.time_left()))


def minimum(call: Invocation) -> None:
    _find(call, lambda: call.reducer.minimum(**call.search()))


def heuristic(call: Invocation) -> None:
    def question() -> sr.Result:
        start = None if call.options.start is None else call.attributes(call.options.start, "--start")
        return call.reducer.heuristic(start=start, **call.given("method", "prune"), **call.time_left())

    _find(call, question)


def reducts(call: Invocation) -> None:
    options = call.options
    if options.output is not None:
        check_output(options.output, call.inputs)
    if options.minimum:
        call.refuse(["cheapest", "max_size"], "does not go with --minimum; give one of them")
        listing = call.reducer.minimum_reducts(options.limit, **call.search())
    elif options.cheapest is not None:
        call.refuse(["max_size", "limit"], "does not go with --cheapest; give one of them")
        listing = call.reducer.cheapest(options.cheapest, **call.search())
    else:
        listing = call.reducer.reducts(options.max_size, options.limit, **call.search())
    if options.output is not None:
        with whole_file(options.output, call.inputs) as temporary, temporary.open("wb") as file:
            listing.write(file, bool(options.json))
    else:
        with call.terminal.output() as stream:
            if stream.isatty():  # the reducts themselves show the progress
                call.terminal.shows_progress = False
            spell = json_of if options.json else csv_field
            listing.write(
                cast(IO[bytes], Unbuffered(stream.buffer, call.terminal)),
                bool(options.json),
                spelling=lambda name: inert(spell(name)),
            )
    if listing.status != "open":
        ending = display.listing_end(listing.found, listing.status, options.max_size, options.minimum, options.cheapest)
        for line in (ending, *display.context_lines(call.reducer.describe())):
            call.terminal.remark(line)


def count(call: Invocation) -> None:
    call.show_with_plot(lambda: call.reducer.count(max_size=call.options.max_size, **call.search()))


def core(call: Invocation) -> None:
    attributes = call.reducer.core()
    call.show(Core(attributes=attributes, size=len(attributes), **call.reducer.describe()))


def verify(call: Invocation) -> int:
    options = call.options
    if len(call.given("attributes", "claims")) != 1:
        raise InputError("verify judges either --attributes a,c or a file of --claims; give one of them")
    if not options.gap:
        call.refuse(["time_limit", "solver"], "is for the search that --gap makes; add --gap, or drop it")
    if options.claims is None:
        verdict = call.reducer.verify(call.attributes(options.attributes), gap=bool(options.gap), **call.search())
        call.show(verdict)
        return 0 if verdict.is_reduct else 1
    claims = {
        line: call.attributes(texts, f"{options.claims}, line {line}")
        for line, texts in read_claims(options.claims, call.by_text).items()
    }
    verdicts = {}
    try:
        for line, claim in claims.items():
            verdicts[line] = call.reducer.verify(claim, gap=bool(options.gap), **call.given("time_limit", "solver"))
            if call.terminal.interrupted:
                break
    except KeyboardInterrupt:
        pass
    judged = Verdicts(
        lines=tuple(verdicts),
        verdicts=tuple(verdicts.values()),
        all_reducts=len(verdicts) == len(claims) and all(verdict.is_reduct for verdict in verdicts.values()),
        complete=len(verdicts) == len(claims),
        **call.reducer.describe(),
    )
    call.show(judged)
    return 0 if judged.all_reducts else 1


def explain(call: Invocation) -> None:
    texts = call.options.attributes
    if texts is not None:
        call.refuse(["solver"], "is for the search that --attributes replaces; drop one of them")
    call.show(call.reducer.explain(None if texts is None else call.attributes(texts), **call.search()))


def tradeoff(call: Invocation) -> None:
    call.show_with_plot(lambda: call.reducer.tradeoff(**call.search()))


def dependency(call: Invocation) -> None:
    reducer, texts = call.reducer, call.options.attributes
    chosen = set(reducer.attributes if texts is None else call.attributes(texts))
    attributes = tuple(name for name in reducer.attributes if name in chosen)
    is_family = bool(call.given("groups", "blocks"))
    call.show(
        Dependency(
            attributes=attributes,
            dependency=reducer.dependency(attributes),
            positive_rows=len(reducer.positive_region(attributes)),
            by_subtable={str(name): share for name, share in reducer.subtable_dependency(attributes).items()}
            if is_family
            else None,
            **reducer.describe(),
        )
    )


def clauses(call: Invocation) -> None:
    position = {name: number for number, name in enumerate(call.reducer.attributes)}
    found = tuple(tuple(sorted(clause, key=position.__getitem__)) for clause in call.reducer.clauses(**call.search()))
    answer = Clauses(clauses=found, **call.reducer.describe())
    if call.options.json:
        call.show(answer)
        return
    with call.terminal.output() as stream:
        stream.writelines(inert(",".join(map(csv_field, clause))) + "\n" for clause in found)
    for line in str(answer).splitlines():
        call.terminal.remark(line)


def export(call: Invocation) -> None:
    options = call.options
    if options.output is not None:
        written = sr.write_clauses(call.reducer, options.output, options.to, inputs=call.inputs, **call.search())
        remarks = [f"Wrote {' and '.join(map(str, written))}."]
    else:
        exported = writing.export(call.reducer, options.to, **call.search())
        with call.terminal.output() as stream:
            stream.writelines(f"{line}\n" for line in exported.lines)
        remarks = exported.legend
    for line in (*remarks, *display.context_lines(call.reducer.describe())):
        call.terminal.remark(line)


_QUESTIONS = (
    select,
    minimum,
    heuristic,
    reducts,
    count,
    core,
    verify,
    certify,
    check,
    update,
    explain,
    tradeoff,
    dependency,
    clauses,
    export,
)
COMMANDS: dict[str, Callable[[Invocation], int | None]] = {
    command.__name__: command for command in (*_QUESTIONS, rules, evaluate, sweep, experiments, report)
}
_SEARCHES = ("minimum", "heuristic", "reducts", "count", "explain", "tradeoff", "rules")
"""For these, reaching the time limit is an answer and no error."""


def run(call: Invocation) -> int:
    try:
        return COMMANDS[call.options.command](call) or 0
    except OutOfTime:
        if call.options.command not in _SEARCHES:
            raise InputError("the time limit came while the table was being prepared; allow more time") from None
    unstarted = Unstarted(seconds=call.clock.seconds)
    call.terminal.remark(str(unstarted)) if call.options.command == "reducts" else call.show(unstarted)
    return 0
