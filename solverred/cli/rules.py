"""The `rules` command: print the fewest certain rules, or classify other rows by them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from solverred.cli.invocation import Invocation
from solverred.common.quoting import csv_field, inert
from solverred.errors import InputError
from solverred.io.output import check_output, whole_file
from solverred.io.tables.roles import origin_of
from solverred.rules.records import Rules
from solverred.table.table import Table


def rules(call: Invocation) -> None:
    options = call.options
    if options.minimum:
        call.refuse(["attributes"], "does not go with --minimum; give one of them")
    if options.predict is None:
        call.refuse(["unmatched"], "is for the rows of --predict; give them, or drop it")
    if options.output is not None:  # before the search, which may be long
        if not options.output.lower().endswith(".csv"):
            raise InputError(f"--output: the rules are written as CSV, so {options.output} must end in .csv")
        check_output(options.output, call.inputs)
    rows = None if options.predict is None else call.more_rows(options.predict, _conditions_alone(call))
    found = call.reducer.rules(_attributes(call), **call.search())
    if options.output is not None:
        _write(found, options.output, call)
    if rows is None:
        call.show(found)
        return
    for line in filter(None, found.headline()):
        call.terminal.remark(line)
    classes = found.predict(rows, **call.given("unmatched"))
    if unmatched := int(classes.isna().sum()):
        call.terminal.remark(f"No rule matches {unmatched:,} of the rows; --unmatched nearest would classify them.")
    if options.json:
        call.terminal.write_json({"labels": classes.index.tolist(), "classes": classes.tolist()})
    else:
        call.terminal.write("".join(inert(_line(row)) for row in [("row", "class"), *classes.items()]))


def _conditions_alone(call: Invocation) -> Table | None:
    """How to read the rows to classify: as the table was read, but they need no decision."""
    like = call.provenance.like if call.saved_file and call.reducer else call.uncut
    if like is None:
        return None
    origin, decisions = origin_of(like), call.reducer.decisions if call.saved_file else like.decision_columns
    dtypes = {name: dtype for name, dtype in origin.dtypes.items() if name not in decisions}
    return replace(like, decision=(), has_decision=False, origin=replace(origin, dtypes=dtypes))


def _attributes(call: Invocation) -> Sequence[Hashable] | None:
    if not call.options.minimum:
        return None if call.options.attributes is None else call.attributes(call.options.attributes)
    with call.clock.share(1 / 2):
        best = call.reducer.minimum(**call.search())
    if best.status == "interrupted":
        raise KeyboardInterrupt
    if best.attributes is None:
        raise InputError("the search for a reduct was stopped; allow it more time, or give --attributes")
    call.terminal.remark(str(best).partition("\n")[0])
    return best.attributes


def _line(cells: Iterable[Any]) -> str:
    return ",".join("" if cell is None else csv_field(cell) for cell in cells) + "\n"


def _write(found: Rules, path: str, call: Invocation) -> None:
    frame = found.to_frame()
    with whole_file(path, call.inputs) as temporary:
        lines = map(_line, [frame.columns, *frame.itertuples(index=False)])
        temporary.write_text("".join(lines), "utf-8", "backslashreplace")
    call.terminal.remark(f"Wrote {path}.")
