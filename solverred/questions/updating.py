"""Adding and removing rows, keeping what was learnt.

Copying a table for each added row would cost more than the update. So an update changes the rows and the oracle in
place, and makes a new state around them. If it fails, `undo` rolls the rows back and marks the old state as spoilt, and
`heal` builds its oracle anew when it is next needed.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from solverred.model import revision
from solverred.model.completion import complete, completion_cost
from solverred.model.effort import MILLISECOND
from solverred.model.problem import Problem
from solverred.model.pruning import is_reduct
from solverred.model.requirements import Requirements
from solverred.oracles.cases import CASES, cases_by_codes
from solverred.oracles.protocols import Change, Updater
from solverred.questions import notes, opening, reviewing
from solverred.questions.requests import Request, most_in_turn
from solverred.questions.state import Memory, State
from solverred.questions.subject import Subject
from solverred.results.answers import Update
from solverred.table.columns import Column

_CHEAP = 2 * MILLISECOND
"""A complete store is completed again at once if that costs no more, so that the update can report on it."""
_LEAST_CROWD = 256
"""Removed rows are dropped once they outnumber half of the others by so many, so that memory stays flat."""


@dataclass
class _Effect:
    """What an update did, summed over its rows. `relaxed` and `tightened` are as in `Change`."""

    relaxed: bool = False
    tightened: bool = False
    rescaled: bool = False
    started_over: bool = False
    retracted: int = 0
    cases: list[str] = field(default_factory=list)
    broken: list[Requirements] = field(default_factory=list)
    """The added rows' requirements that the remembered reducts break or, for a complete store, all of them."""

    def note(self, change: Change) -> None:
        self.relaxed |= change.relaxed
        self.tightened |= change.tightened


def apply(old: State, request: Request) -> tuple[State, Update]:
    """Changes the rows and the oracle that `old` shares with the result. If this fails, call `undo`."""
    subject, effect, known = old.subject, _Effect(), old.exact.known
    removed = subject.labels(request.removed) if request.removed else ()
    exact = Problem(subject.oracle, old.exact.constraints, old.exact.store.copy(), subject.names)
    in_turn = _change_in_turn(old, request, effect)
    if not in_turn:
        subject, exact = _bound_anew(old, request.batch, request.index)
        _note_rebuild(old.subject, subject, request, effect)
    state = State(old.setup, subject, exact, old.watch, old.memory, old.gaps if in_turn else None)
    state, revisions = reviewing.review(state, request)
    # Clauses from a user's function have no rows behind them to check.
    if revisions or effect.rescaled or (updater := state.subject.oracle.updater) is None:
        _start_over(state)
        effect.started_over = effect.tightened = True
        effect.retracted, known = len(known), state.exact.known
    else:
        _revise(state, updater, effect)
    if not revisions:
        _carry_over(old, state, effect)

    last, carried, now = old.memory.last, state.memory.last, state.exact.known
    preserves = carried is not None and (state.memory.last_holds or state.problem.preserves(carried))
    return state, Update(
        added=tuple(request.labels),
        removed=removed,
        cases=tuple(effect.cases),
        clauses_added=0 if now is known else len(np.setdiff1d(now.fingerprints(), known.fingerprints())),
        clauses_retracted=effect.retracted,
        last_reduct=None if last is None else old.subject.names.of(last),
        still_holds=None if last is None else state.memory.last_holds,
        still_preserves=None if last is None else preserves,
        witness=notes.witness(state, carried) if carried is not None and not preserves else None,
        fatal_loss=() if carried is None or preserves else state.subject.names.of(notes.fatal_loss(state, carried)),
        rescaled=effect.rescaled,
        rechosen=bool(revisions),
        **notes.context(state, *revisions),
    )


def _change_in_turn(old: State, request: Request, effect: _Effect) -> bool:
    """Change the rows, and the oracle with them for as long as it can follow. Returns whether it could."""
    rows = old.subject.table()
    crowded = len(rows.removed) + len(request.removed) > _LEAST_CROWD + rows.count // 2
    few = not (request.batch or crowded) and len(request.singles) + len(request.removed) <= most_in_turn(rows)
    updater = old.subject.oracle.updater if few else None
    remembered = dict.fromkeys((old.search.best, old.memory.last))
    watched = [0] if old.exact.store.complete else [chosen for chosen in remembered if chosen is not None]
    for values, label in zip(request.singles, request.labels, strict=False):
        rows.append(values, label)
        if updater and (change := updater.add(values)):
            effect.note(change)
            effect.cases.append(CASES[change.case])
            effect.broken += filter(len, [updater.broken_at(rows.size - 1, chosen) for chosen in watched])
        else:
            updater = None
    for row in request.removed:
        rows.removed.add(row)
        if updater and (change := updater.remove(row)):
            effect.note(change)
        else:
            updater = None
    return updater is not None


def _note_rebuild(old: Subject, new: Subject, request: Request, effect: _Effect) -> None:
    before, rows, updater = old.oracle.updater, new.table(), new.oracle.updater
    if request.labels:
        first = rows.size - len(request.labels)
        cases = updater.cases_from(first) if updater else cases_by_codes(rows, first)
        effect.cases = np.array(CASES, object).take(cases).tolist()
    effect.relaxed, effect.tightened, effect.broken = True, True, []
    effect.rescaled = bool(before and updater and updater.scale != before.scale)


def _bound_anew(state: State, batch: Sequence[Column] = (), index: pd.Index | None = None) -> tuple[Subject, Problem]:
    """Compact the rows, build their oracle anew, and point the known requirements at the rows' new numbers."""
    subject, store = state.subject, state.exact.store.copy()
    assert subject.criterion is not None
    rows, numbers = subject.table().compacted(batch, index)
    oracle = opening.focused(subject.criterion.bind(rows, state.setup.settings), state.setup, rows)
    store.renumber_rows(numbers)
    return replace(subject, rows=rows, oracle=oracle), replace(state.exact, oracle=oracle, store=store)


def _start_over(state: State) -> None:
    state.exact, state.gaps = Problem.over(state.subject.oracle, state.exact.constraints, state.subject.names), None
    state.start_search()


def _revise(state: State, updater: Updater, effect: _Effect) -> None:
    """Bring the known requirements up to date."""
    exact, was_complete = state.exact, state.exact.store.complete
    if effect.relaxed:
        effect.retracted = revision.retract(exact, updater.still_holds(exact.known))
    for brought in effect.broken:
        holds = updater.still_holds(brought)
        effect.tightened |= not holds.all()  # a later row of the batch took its witnesses away
        revision.take_in(exact, brought[holds])
    if effect.tightened:
        exact.store.reopen()
    is_quick = exact.oracle.call_cost < _CHEAP / 8  # or even the estimate would cost too much
    if was_complete and not exact.store.complete and is_quick and completion_cost(exact) < _CHEAP:
        complete(exact)
    if state.gaps and not (len(state.gaps[1]) and updater.still_holds(state.gaps[1]).all()):
        state.gaps = None


def _carry_over(old: State, state: State, effect: _Effect) -> None:
    """Keep the bound and the reducts wherever they are still true."""
    # A wrapper's requirements depend on the whole table, so under one nothing is known to be left as it was.
    is_plain = old.problem is old.exact and state.problem is state.exact
    undisturbed = is_plain and not (effect.tightened or effect.retracted)
    search, best, memory = state.search, old.search.best, old.memory

    def still_is_reduct(chosen: int, was_one: bool) -> bool:
        if was_one and undisturbed:
            return not any(brought.unmet(chosen).any() for brought in effect.broken)
        return is_reduct(state.problem, chosen)

    if is_plain and not (effect.retracted or effect.started_over):
        search.bound, search.prover = old.search.bound, old.search.prover
    if best is not None and still_is_reduct(best, True):
        search.best, search.upper = best, old.search.upper
    if memory.last is not None:
        holds = search.best is not None if memory.last == best else still_is_reduct(memory.last, memory.last_holds)
        state.memory = Memory(memory.by_question, memory.last, holds, memory.proven)


def undo(state: State, mark: tuple[int, int], request: Request) -> None:
    state.spoilt, state.superseded = True, False
    state.subject.table().roll_back(mark, request.removed)


def heal(state: State) -> None:
    """Rebuild the oracle, if a failed update left it half changed."""
    if state.spoilt:
        before = state.search
        (state.subject, state.exact), state.gaps = _bound_anew(state), None
        vars(state).pop("grade", None)
        state.start_search()
        state.search.keep(before.best)
        state.search.bound, state.search.prover, state.spoilt = before.bound, before.prover, False
