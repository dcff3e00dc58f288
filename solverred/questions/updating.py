"""Adding and removing rows, keeping what was learnt.

Each known demand has rows behind it, and is retracted only when no rows call for it any more. What it had absorbed
comes back through the oracle. The work is done on a copy of the state, which the reducer adopts only at the end.
"""

from __future__ import annotations

import copy
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from solverred.criteria.base import CASES, Change, RowOracle
from solverred.errors import InputError
from solverred.model.demands import NO_ROW, Demands
from solverred.oracles.partition.oracle import cases_by_codes
from solverred.oracles.tolerant import Tolerant
from solverred.questions.state import State
from solverred.results.answers import Update
from solverred.solvers.search import Search
from solverred.table.columns import Column
from solverred.table.rows import Rows
from solverred.table.table import Table

_ONE_BY_ONE = 32
"""Up to this many rows are taken in turn, on a table large enough for that to beat building the oracle anew."""
_CHEAP = 2e6
"""A complete model is completed again at once if that costs no more, so that the update can report on it."""


@dataclass
class Request:
    """Checked rows to add, singly or as columns, or the numbers of rows to remove."""

    labels: Sequence[Hashable] = ()
    singles: Sequence[list[Any]] = ()
    batch: Sequence[Column] = ()
    index: pd.Index | None = None
    """The labels of `batch`."""
    removed: Sequence[int] = ()


def _table_of(state: State) -> Rows:
    if state.rows is None:
        raise InputError("this reducer has no table to add rows to or remove them from; build a new one")
    return state.rows


def _in_turn(rows: Rows) -> int:
    return min(_ONE_BY_ONE, 3 + rows.count // 800)


def addition(state: State, more: Any) -> Request:
    rows = _table_of(state)
    if isinstance(more, dict | pd.Series | Mapping):
        own = None
        if isinstance(more, pd.Series):
            own, names = None if more.name is None else [more.name], more.index.tolist()
            more = dict(zip(names, _cells_of(more), strict=True))
            if len(more) < len(names):
                rows.check_names(names)
        labels = rows.labels.new_labels(
            [label.item() if isinstance(label, np.generic) else label for label in own] if own else None, 1
        )
        return Request(labels, [rows.typed_row(more, labels[0])])
    if isinstance(more, Table):
        if more.cuts:
            raise InputError("add takes raw values and applies the reducer's own cuts; do not discretise the new rows")
        more = more.restored(rows.roles.names).frame
    elif isinstance(more, list | tuple) and all(isinstance(row, Mapping) for row in more):
        labels = rows.labels.new_labels(None, len(more))
        return Request(labels, [rows.typed_row(row, label) for row, label in zip(more, labels, strict=True)])
    if not isinstance(more, pd.DataFrame):
        raise InputError(
            f"add takes a mapping, a Series, a list of mappings or a DataFrame; got a {type(more).__name__}"
        )
    unlabelled = more.index.dtype.kind in "iu" and np.array_equal(more.index, np.arange(len(more)))
    if len(more) > _in_turn(rows):
        index = rows.labels.new_index(None if unlabelled else more.index, len(more))
        return Request(index.tolist(), batch=rows.typed_batch(more, index), index=index)
    labels = rows.labels.new_labels(None if unlabelled else more.index.tolist(), len(more))
    rows.check_names(names := more.columns.tolist())
    is_short = any(dtype.kind == "f" and dtype != np.float64 for dtype in more.dtypes)
    cells = zip(*(_cells_of(column) for _, column in more.items()), strict=True) if is_short else more.to_numpy(object)
    records = [dict(zip(names, row, strict=True)) for row in cells]
    return Request(labels, [rows.typed_row(row, label) for row, label in zip(records, labels, strict=True)])


def _cells_of(series: pd.Series) -> list[Any]:
    """`tolist` would widen a float32 without a trace, and so hide the decimal that it stands for."""
    return list(series.array) if series.dtype.kind == "f" and series.dtype != np.float64 else series.tolist()


def removal(state: State, labels: Any) -> Request:
    rows = _table_of(state)
    if len(found := rows.labels.find(labels)) == rows.count:
        raise InputError("that would remove every row; keep at least one")
    return Request(removed=found)


@dataclass
class _Effect:
    """What an update did, summed over its rows. `relaxed` and `tightened` are as in `Change`."""

    relaxed: bool = False
    tightened: bool = False
    rescaled: bool = False
    retracted: int = 0
    cases: list[str] = field(default_factory=list)
    broken: list[Demands] = field(default_factory=list)
    """The added rows' demands that the remembered reducts break or, in a complete model, all of them."""

    def note(self, change: Change) -> None:
        self.relaxed |= change.relaxed
        self.tightened |= change.tightened


def apply(old: State, request: Request) -> tuple[State, Update]:
    """Changes the rows and the oracle that `old` shares with the result. If this fails, call `undo`."""
    state, effect, known = copy.copy(old), _Effect(), old.model.known
    state.search = Search(copy.copy(old.model), state.constraints, bound=old.search.bound)
    removed = _table_of(old).labels.of(request.removed) if request.removed else ()
    if not _step_by_step(state, old.search.best, request, effect):
        _rebuild(state, request, effect)
    # Clauses from a tolerance or a user's function have no rows behind them to check.
    if effect.rescaled or state.allowed_loss or not old.model.oracle.can_list:
        state.start_over()
        effect.tightened, effect.retracted, known = True, len(known), state.model.known
    else:
        _revise(state, effect)

    best, last, model = old.search.best, old.last, state.model
    if best is not None and _is_reduct(state, best, True, effect):
        state.search.best, state.search.upper = best, old.search.upper
    if last is not None:
        same = last == best
        state.last_holds = state.search.best is not None if same else _is_reduct(state, last, old.last_holds, effect)
    preserves = None if last is None else state.last_holds or model.preserves(last)
    return state, Update(
        added=tuple(request.labels),
        removed=removed,
        cases=tuple(effect.cases),
        clauses_added=0
        if model.known is known
        else len(np.setdiff1d(model.known.fingerprints(), known.fingerprints())),
        clauses_retracted=effect.retracted,
        last_reduct=None if last is None else state.names.of(last),
        still_holds=None if last is None else state.last_holds,
        still_preserves=preserves,
        witness=state.witness(last) if last is not None and not preserves else None,
        rescaled=effect.rescaled,
        **state.context(),
    )


def _is_reduct(state: State, chosen: int, was_reduct: bool, effect: _Effect) -> bool:
    if was_reduct and not (effect.tightened or effect.retracted):
        return not any(demands.unmet(chosen).any() for demands in effect.broken)
    model = state.model
    return model.preserves(chosen) and not chosen & ~state.constraints.required & ~model.indispensable(chosen)


def _step_by_step(state: State, best: int | None, request: Request, effect: _Effect) -> bool:
    """Change the rows, and the oracle with them for as long as it can follow. Returns whether it could."""
    rows = _table_of(state)
    crowded = len(rows.removed) + len(request.removed) > 256 + rows.count // 2
    few = not (request.batch or crowded) and len(request.singles) + len(request.removed) <= _in_turn(rows)
    oracle = state.exact if few and isinstance(state.exact, RowOracle) else None
    watched = [0] if state.model.complete else [s for s in dict.fromkeys((best, state.last)) if s is not None]
    for values, label in zip(request.singles, request.labels, strict=False):
        rows.append(values, label)
        if oracle and (change := oracle.add(values)):
            effect.note(change)
            effect.cases.append(CASES[change.case])
            effect.broken += filter(len, [oracle.broken_at(rows.size - 1, chosen) for chosen in watched])
        else:
            oracle = None
    for row in request.removed:
        rows.removed.add(row)
        if oracle and (change := oracle.remove(row)):
            effect.note(change)
        else:
            oracle = None
    return oracle is not None


def _rebuild(state: State, request: Request, effect: _Effect) -> None:
    old_scale = getattr(state.exact, "scale", None)
    _renumber(state, request.batch, request.index)
    rows, exact = _table_of(state), state.exact
    if request.labels:
        first = rows.size - len(request.labels)
        cases = exact.cases_from(first) if isinstance(exact, RowOracle) else cases_by_codes(rows, first)
        effect.cases = np.array(CASES, object).take(cases).tolist()
    effect.relaxed, effect.tightened, effect.broken = True, True, []
    effect.rescaled = getattr(exact, "scale", None) != old_scale


def _renumber(state: State, batch: Sequence[Column] = (), index: pd.Index | None = None) -> None:
    """Compact the rows, build their oracle anew, and point the known demands at the rows' new numbers."""
    assert state.criterion is not None
    rows, numbers = _table_of(state).compacted(batch, index)
    exact, model = state.criterion.bind(rows, state.settings), state.model
    known = replace(model.known, witnesses=np.append(numbers, NO_ROW)[model.known.witnesses])
    oracle = Tolerant(cast(RowOracle, exact), model.oracle.allowed) if isinstance(model.oracle, Tolerant) else exact
    state.rows, state.exact, state.gaps, model.oracle, model.known = rows, exact, None, oracle, known


def _revise(state: State, effect: _Effect) -> None:
    """Bring the known demands, and what rests on them, up to date."""
    model = state.model
    was_complete = model.complete
    if effect.relaxed and (retracted := model.recheck()):
        effect.retracted, state.search.bound = retracted, 0
    for demands in effect.broken:
        holds = model.oracle.still_holds(demands)
        effect.tightened |= not holds.all()  # a later row of the batch took its witnesses away
        model.take_in(demands[holds])
    if effect.tightened:
        model.reopen()
    if was_complete and not model.complete and model.oracle.call_cost < _CHEAP / 8 and model.finishing_cost() < _CHEAP:
        model.finish()
    if state.gaps and not (len(state.gaps[1]) and model.oracle.still_holds(state.gaps[1]).all()):
        state.gaps = None


def undo(state: State, mark: tuple[int, int], request: Request) -> None:
    state.spoilt, state.superseded = True, False
    _table_of(state).roll_back(mark, request.removed)


def heal(state: State) -> None:
    """Rebuild the oracle, if a failed update left it half changed."""
    if state.spoilt:
        _renumber(state)
        state.spoilt = False
