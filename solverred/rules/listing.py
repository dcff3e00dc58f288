"""Each row's local reducts, as `Reducer.local_reducts` gives them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from solverred.errors import InfeasibleError, StaleIteratorError
from solverred.oracles import grouping
from solverred.questions import listing, opening
from solverred.questions.focus import Focus
from solverred.questions.state import State
from solverred.results.answers import Attributes
from solverred.rules import row_reducts
from solverred.solvers.portfolio import Portfolio

RowReducts = Iterator[tuple[Hashable, list[Attributes]]]


def local_reducts(state: State, labels: Any, portfolio: Portfolio) -> RowReducts:
    subject = state.subject
    subject.measure("local_reducts")
    if labels is None:
        rows = np.flatnonzero(subject.judged())
    else:
        focus = Focus.of(labels, None, subject.rows and subject.rows.compacted()[0], subject.row_labels)
        rows = np.flatnonzero(focus.mask(subject.rows, subject.row_labels))
    is_plain = not (state.is_tolerant or state.setup.redundancy or state.setup.focus)
    if is_plain and state.exact.constraints.unrestricted and subject.oracle.no_requirements().clausal:
        return _while_current(state, _in_batches(state, rows, portfolio))
    found = ((label, _of_one(state, label, portfolio)) for label in subject.labels(rows.tolist()))
    if state.epsilon is not None and len(rows):
        opening.local(state, list(subject.labels(rows[:1].tolist())), None)  # so that a refusal comes at once
    return _while_current(state, found)


def _while_current(state: State, found: RowReducts) -> RowReducts:
    subject = state.subject
    while not (state.superseded or state.spoilt or state.subject is not subject):
        if (row := next(found, None)) is None:
            return
        yield row
    raise StaleIteratorError("the rows were updated after this listing began; ask for the local reducts again")


def _in_batches(state: State, rows: np.ndarray, portfolio: Portfolio) -> RowReducts:
    subject = state.subject
    for batch in row_reducts.of_each(subject.measure("local_reducts"), len(subject.names), rows):
        # Many rows share a reduct, and naming one takes longer than finding it.
        first = grouping.group_whole_rows(batch.reducts, np.zeros(len(batch.reducts), np.int32)).first
        distinct = np.flatnonzero(first == np.arange(len(first)))
        tuples = np.empty(len(first), object)
        tuples[distinct] = np.fromiter(subject.names.of_each(batch.reducts[distinct]), object, len(distinct))
        named, spans = tuples[first].tolist(), pairwise(batch.starts.tolist())
        for label, (start, stop) in zip(subject.labels(batch.rows.tolist()), spans, strict=True):
            yield label, named[start:stop] or _of_one(state, label, portfolio)


def _of_one(state: State, label: Hashable, portfolio: Portfolio) -> list[Attributes]:
    """By the general search, which takes any constraint and any number of reducts."""
    own = opening.local(state, [label], None)
    try:
        blocks = list(listing.all_reducts(own, portfolio, None))
    except InfeasibleError:
        return []
    return [reduct for block in blocks for reduct in own.subject.names.of_each(block)]
