"""The `update` command: what becomes of a reduct when rows come and go. With `--state`, the table is kept current."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from solverred.cli import state
from solverred.cli.invocation import Invocation
from solverred.errors import InputError, unknown_name
from solverred.io.output import check_output
from solverred.reducer import Reducer
from solverred.results import display
from solverred.results.answers import Attributes, Cost, Labels, Result, Update
from solverred.results.view import View
from solverred.table.table import Table


@dataclass(frozen=True, kw_only=True, repr=False)
class Revision(Update):
    """An update's report, and the reduct that follows it. `last_reduct` is the set that was given."""

    was_reduct: bool
    """Whether that set was a reduct before the update."""
    lost_rows: Labels
    """The consistent rows that it does not classify with certainty now."""
    attributes: Attributes | None
    size: int | None
    cost: Cost | None
    optimal: bool
    status: str

    def view(self) -> View:
        before, after = self.last_reduct or (), self.attributes or ()
        changes = {"in": [a for a in after if a not in before], "out": [a for a in before if a not in after]}
        change = "; ".join(f"{way}: {display.names(names)}" for way, names in changes.items() if names)
        title = "Minimum reduct now" if self.optimal else "Reduct now"
        now = (
            f"{title} ({display.measure(len(after), self.cost)}): {display.names(after)}"
            if self.size is not None
            else ""
        )
        *report, fate = super().view()
        if not self.was_reduct:
            fate = f"{{{display.names(before, empty='')}}} was no reduct before the update, "
            fate += "but is one now." if self.still_holds else "and is none now."
        return [
            fate,
            f"It no longer classifies {display.rows_named(self.lost_rows, self.criterion)}." * bool(self.lost_rows),
            now + f" ({change})" * bool(now and change),
            "The search was stopped before it ended." * (self.status in ("time-limit", "interrupted")),
            *report,
        ]


def _labels(call: Invocation, texts: list[str]) -> list[Hashable]:
    known = {str(label): label for label in call.reducer.labels} if texts else {}
    for text in texts:
        if text not in known:
            raise unknown_name("--remove", text, known, "row")
    return [known[text] for text in texts]


def _together(updates: list[Update]) -> dict[str, Any]:
    """The fields of a removal and an addition as those of one update."""
    fields = vars(updates[-1]).copy()
    for earlier in updates[:-1]:
        for name in ("added", "removed", "cases", "clauses_added", "clauses_retracted"):
            fields[name] = getattr(earlier, name) + fields[name]
        for name in ("rescaled", "rechosen"):
            fields[name] |= getattr(earlier, name)
    return fields


def _read(call: Invocation) -> tuple[Reducer, Table | None]:
    """A table's new rows are read before its reducer is built, since the time limit starts then."""
    like = call.provenance.like if call.saved_file and call.reducer else call.uncut
    more = None if call.options.add is None else call.more_rows(call.options.add, like)
    return call.reducer, more


def _save(call: Invocation) -> None:
    provenance = call.provenance
    if not call.saved_file:
        provenance = state.Provenance(call.uncut, state.digest_of(call.options.file), call.reducer_options())
    with call.terminal.undisturbed():
        state.write(call.reducer, provenance, call.options.state, call.reducer.inputs)
        call.terminal.remark(f"Saved {call.options.state}.")


def update(call: Invocation) -> None:
    options = call.options
    if options.add is None and not options.remove and options.state is None:
        raise InputError("update needs rows; give --add MORE or --remove LABELS")
    if options.minimum:
        call.refuse(["method"], "chooses the repair, which --minimum replaces; drop one of them")
    elif options.attributes is not None:
        call.refuse(["solver"], "is for the search that --minimum makes; add --minimum, or drop it")
    if options.add is None:
        call.refuse(["add_sheet"], "needs --add; give the workbook")
    if options.state is not None:
        check_output(options.state, [options.costs, options.add, None if call.saved_file else options.file])
    reducer, more = _read(call)
    leaving = _labels(call, options.remove or [])
    claim = reducer.add([]).last_reduct if call.saved_file else None
    if options.attributes is not None:
        claim = tuple(call.attributes(options.attributes))
    elif claim is None:
        claim = reducer.minimum(**call.search()).attributes
        if call.terminal.interrupted:
            raise KeyboardInterrupt
        if claim is None:
            raise InputError(
                "the search for a reduct to start from was stopped; allow it more time, or give --attributes"
            )
    was_reduct = reducer.verify(claim).is_reduct

    def repaired() -> Result:
        return reducer.heuristic(start=claim, **call.given("method"), **call.time_left())

    if was_reduct:
        repaired()  # which makes it the reducer's last reduct
    # Removal goes first, so that a row can be replaced under its own label.
    with call.preparing():
        updates = [reducer.remove(leaving)] if leaving else []
        updates += [] if updates and more is None else [reducer.add([] if more is None else more)]
        verdict = reducer.verify(claim)
    kept = set() if verdict.preserves else set(reducer.positive_region(claim))
    if options.minimum:
        repaired()  # a good start, which is kept if nothing is cheaper
    result = reducer.minimum(**call.search()) if options.minimum else repaired()
    fate: dict[str, Any] = {
        "still_holds": verdict.is_reduct,
        "still_preserves": verdict.preserves,
        "witness": verdict.witness,
        "fatal_loss": verdict.fatal_loss,
    }
    fate |= {"last_reduct": verdict.attributes, "notes": result.notes}
    if options.state is not None:
        _save(call)
    call.show(
        Revision(
            **_together(updates) | fate,
            was_reduct=was_reduct,
            lost_rows=() if verdict.preserves else tuple(row for row in reducer.positive_region() if row not in kept),
            **{name: getattr(result, name) for name in ("attributes", "size", "cost", "optimal", "status")},
        )
    )
