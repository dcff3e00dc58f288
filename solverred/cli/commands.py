"""One function per command: ask the library, and print its answer. What it returns is the exit status."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import IO, cast

import solverred as sr
from solverred.cli.answers import Clauses, Core, Dependency, Verdicts
from solverred.cli.job import Job
from solverred.cli.side_files import read_claims
from solverred.cli.studies import evaluate, experiments, report, sweep
from solverred.cli.terminal import Unbuffered
from solverred.cli.updating import update
from solverred.common.wording import quoted
from solverred.errors import InputError
from solverred.io.clauses import writing
from solverred.io.output import check_output, whole_file
from solverred.io.tables.writing import table_format
from solverred.results import display


def _find(job: Job, question: Callable[[], sr.Result]) -> None:
    path = job.options.output
    if path is not None:  # before the search, which may be long
        table_format(path)
        check_output(path, job.inputs)
        table = job.table
    result = question()
    job.show(result)
    if path is None:
        return
    if result.attributes is None:
        job.terminal.remark(f"{path} was not written, as there is no reduct yet.")
    else:
        kept = {*result.attributes, *job.given("groups").values(), *table.decision_columns}
        columns = [name for name in table.frame.columns if name in kept]
        sr.write_table(table, columns, path, job.inputs)
        job.terminal.remark(f"Wrote {path}.")


def minimum(job: Job) -> None:
    _find(job, lambda: job.reducer.minimum(**job.search()))


def heuristic(job: Job) -> None:
    def question() -> sr.Result:
        start = None if job.options.start is None else job.attributes(job.options.start, "--start")
        return job.reducer.heuristic(start=start, **job.given("method", "prune", "time_limit"))

    _find(job, question)


def reducts(job: Job) -> None:
    options = job.options
    if options.output is not None:
        check_output(options.output, job.inputs)
    if options.minimum:
        job.refuse(["cheapest", "max_size"], "does not go with --minimum; give one of them")
        listing = job.reducer.minimum_reducts(options.limit, **job.search())
    elif options.cheapest is not None:
        job.refuse(["max_size", "limit"], "does not go with --cheapest; give one of them")
        listing = job.reducer.cheapest(options.cheapest, **job.search())
    else:
        listing = job.reducer.reducts(options.max_size, options.limit, **job.search())
    if options.output is not None:
        with whole_file(options.output, job.inputs) as temporary, temporary.open("wb") as file:
            listing.write(file, bool(options.json))
    else:
        with job.terminal.output() as stream:
            if stream.isatty():  # the reducts themselves show the progress
                job.terminal.shows_progress = False
            listing.write(cast(IO[bytes], Unbuffered(stream.buffer, job.terminal)), bool(options.json))
    if listing.status != "open":
        ending = display.listing_end(listing.found, listing.status, options.max_size, options.minimum, options.cheapest)
        for line in (ending, *display.context_lines(job.reducer.describe())):
            job.terminal.remark(line)


def count(job: Job) -> None:
    job.show_with_plot(lambda: job.reducer.count(max_size=job.options.max_size, **job.search()))


def core(job: Job) -> None:
    attributes = job.reducer.core()
    job.show(Core(attributes=attributes, size=len(attributes), **job.reducer.describe()))


def verify(job: Job) -> int:
    options = job.options
    if len(job.given("attributes", "claims")) != 1:
        raise InputError("verify judges either --attributes a,c or a file of --claims; give one of them")
    if not options.gap:
        job.refuse(["time_limit", "solver"], "is for the search that --gap makes; add --gap, or drop it")
    if options.claims is None:
        verdict = job.reducer.verify(job.attributes(options.attributes), gap=bool(options.gap), **job.search())
        job.show(verdict)
        return 0 if verdict.is_reduct else 1
    claims = {
        line: job.attributes(texts, f"{options.claims}, line {line}")
        for line, texts in read_claims(options.claims, job.by_text).items()
    }
    verdicts = {}
    try:
        for line, claim in claims.items():
            verdicts[line] = job.reducer.verify(claim, gap=bool(options.gap), **job.search())
            if job.terminal.interrupted:
                break
    except KeyboardInterrupt:
        pass
    judged = Verdicts(
        lines=tuple(verdicts),
        verdicts=tuple(verdicts.values()),
        all_reducts=len(verdicts) == len(claims) and all(verdict.is_reduct for verdict in verdicts.values()),
        complete=len(verdicts) == len(claims),
        **job.reducer.describe(),
    )
    job.show(judged)
    return 0 if judged.all_reducts else 1


def explain(job: Job) -> None:
    if job.options.attributes is not None:
        job.refuse(["time_limit", "solver"], "is for the search that --attributes replaces; drop one of them")
        job.show(job.reducer.explain(job.attributes(job.options.attributes)))
        return
    best = job.reducer.minimum(**job.search())
    if best.attributes is None:
        job.show(best)
        return
    explanation = job.reducer.explain(best.attributes)
    caveat = () if best.optimal else ("The search was stopped, so this set is not proven minimum.",)
    job.show(replace(explanation, notes=explanation.notes + caveat))


def tradeoff(job: Job) -> None:
    job.show_with_plot(lambda: job.reducer.tradeoff(**job.search()))


def dependency(job: Job) -> None:
    reducer, texts = job.reducer, job.options.attributes
    chosen = set(reducer.attributes if texts is None else job.attributes(texts))
    attributes = tuple(name for name in reducer.attributes if name in chosen)
    is_family = bool(job.given("groups", "blocks"))
    job.show(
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


def clauses(job: Job) -> None:
    position = {name: number for number, name in enumerate(job.reducer.attributes)}
    found = tuple(tuple(sorted(clause, key=position.__getitem__)) for clause in job.reducer.clauses(**job.search()))
    answer = Clauses(clauses=found, **job.reducer.describe())
    if job.options.json:
        job.show(answer)
        return
    with job.terminal.output() as stream:
        stream.writelines(",".join(map(quoted, clause)) + "\n" for clause in found)
    for line in str(answer).splitlines():
        job.terminal.remark(line)


def export(job: Job) -> None:
    options = job.options
    if options.output is not None:
        written = sr.write_clauses(job.reducer, options.output, options.to, inputs=job.inputs, **job.search())
        remarks = [f"Wrote {' and '.join(map(str, written))}."]
    else:
        exported = writing.export(job.reducer, options.to, **job.search())
        with job.terminal.output() as stream:
            stream.writelines(f"{line}\n" for line in exported.lines)
        remarks = exported.legend
    for line in (*remarks, *display.context_lines(job.reducer.describe())):
        job.terminal.remark(line)


_QUESTIONS = (minimum, heuristic, reducts, count, core, verify, update, explain, tradeoff, dependency, clauses, export)
COMMANDS: dict[str, Callable[[Job], int | None]] = {
    command.__name__: command for command in (*_QUESTIONS, evaluate, sweep, experiments, report)
}
