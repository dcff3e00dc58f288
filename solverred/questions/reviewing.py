"""After an update: do the identifiers and the automatic criterion still pass the tests that chose them?

The first 200 rows of a table may suit a δ under which most of the next 20,000 are inconsistent. A minimum for that δ
would be proven, and useless. So a choice that stops passing its test is made again, as a fresh reducer would make it.
"""

from __future__ import annotations

from dataclasses import replace

from solverred.errors import some
from solverred.model.pruning import is_reduct
from solverred.questions import defaults, opening
from solverred.questions.requests import Request
from solverred.questions.state import Memory, State
from solverred.table.roles import find_identifiers
from solverred.table.rows import Rows


def review(state: State, request: Request) -> tuple[State, tuple[str, ...]]:
    """The state, or a new one with what was chosen again, and a note on each change."""
    subject, automatic = state.subject, state.setup.criterion is None
    assert state.watch is not None
    if not request.batch and (watch := state.watch.after(subject, automatic, request.singles, len(request.removed))):
        state.watch = watch
        return state, ()
    rows = subject.table().compacted()[0]
    revised = _with_identifiers_judged(state, rows)
    if revised is rows:
        watch = defaults.reviewed(subject, rows, state.setup.settings) if automatic else defaults.Watch.over(rows)
        if watch:
            state.watch = watch
            return state, ()
    fresh = opening.with_table(state.setup, revised)
    fresh.memory = _translated(state, fresh)
    return fresh, _changes(state, fresh)


def _with_identifiers_judged(state: State, rows: Rows) -> Rows:
    """The same rows, unless the columns' roles change."""
    before, costs = rows.roles.identifiers, state.setup.wishes.get("costs")
    found = find_identifiers(rows.held, rows.roles)
    found |= {name: reason for name, reason in before.items() if costs is not None and name not in costs}
    if found.keys() == before.keys() or len(found) == rows.width + len(before):  # a table needs some condition
        return rows
    return Rows(rows.held, replace(rows.roles, identifiers=found), rows.labels)


def _translated(old: State, fresh: State) -> Memory:
    """The remembered reducts over the new attributes, as far as they use no column that is now set aside."""
    attributes = set(fresh.subject.names)

    def translate(reduct: int | None) -> int | None:
        if reduct is None or not attributes.issuperset(names := old.subject.names.of(reduct)):
            return None
        return fresh.subject.names.mask("attributes", list(names))

    by_question = {question: translate(reduct) for question, reduct in old.memory.by_question.items()}
    last = translate(old.memory.last)
    return Memory(
        {question: reduct for question, reduct in by_question.items() if reduct is not None},
        last,
        last is not None and is_reduct(fresh.problem, last),
        translate(old.memory.proven),
    )


def _changes(old: State, fresh: State) -> tuple[str, ...]:
    before, now, changes = old.subject, fresh.subject, []
    if gone := [name for name in before.names if name not in set(now.names)]:
        changes.append(f"Now taken for identifiers: {some(gone)}.")
    if back := [name for name in now.names if name not in set(before.names)]:
        changes.append(f"No longer taken for identifiers: {some(back)}.")
    if before.criterion != now.criterion or not changes:
        was = before.criterion_name + ("" if before.delta is None else f" with delta = {before.delta:g}")
        changes.append(f"The criterion was chosen again, since {was} no longer suits the table.")
    return tuple(changes)
