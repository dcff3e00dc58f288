"""From rows and options to a reducer's first state."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from solverred.criteria.base import Criterion
from solverred.errors import InputError, some
from solverred.model.names import Names
from solverred.oracles.local import Local
from solverred.oracles.protocols import CriterionOracle
from solverred.questions import defaults
from solverred.questions.costs import declare
from solverred.questions.focus import Focus
from solverred.questions.setup import Setup
from solverred.questions.state import State
from solverred.questions.subject import Subject
from solverred.table.identifiers import LEAST_ROWS
from solverred.table.rows import Rows

_FEW_CLASSES = 20


def with_table(setup: Setup, rows: Rows, chosen: Criterion | None = None) -> State:
    """`chosen` is an automatic criterion that was settled earlier."""
    names, criterion = Names(rows.names[: rows.width], rows.roles.set_aside), setup.criterion or chosen
    constraints = declare(names, **setup.wishes)  # before the oracle, which may take long
    if criterion is None:
        criterion, oracle = defaults.choose(rows, setup.settings)
    else:
        oracle = focused(criterion.bind(rows, setup.settings), setup, rows)
    delta, remarks = criterion.options().get("delta"), _remarks_on(rows, criterion)
    subject = Subject(names, oracle, criterion.name, criterion, delta, rows, remarks=remarks)
    return State.of(setup, subject, constraints, defaults.Watch.over(rows))


def without_table(
    setup: Setup, attributes: Sequence[Hashable], oracle: CriterionOracle, name: str, labels: Sequence[Hashable]
) -> State:
    if len(set(attributes)) < len(attributes):
        raise InputError("attributes lists a name twice; give each once")
    subject = Subject(Names(attributes), focused(oracle, setup, None, labels), name, row_labels=labels)
    return State.of(setup, subject, declare(subject.names, **setup.wishes))


def focused(
    oracle: CriterionOracle, setup: Setup, rows: Rows | None, labels: Sequence[Hashable] = ()
) -> CriterionOracle:
    return oracle if setup.focus is None else Local(oracle, setup.focus.mask(rows, labels))


def local(state: State, labels: Any, classes: Any) -> State:
    """The first state of a local reducer. It has rows of its own, so an update of either leaves the other alone."""
    subject, setup = state.subject, state.setup
    subject.measure("local")
    rows = subject.rows and subject.rows.compacted()[0]
    setup = replace(setup, criterion=subject.criterion, focus=Focus.of(labels, classes, rows, subject.row_labels))
    if state.lent is None and rows and subject.criterion:
        state.lent = subject.criterion.bind(subject.table().compacted()[0], setup.settings)
    whole = state.lent or (subject.oracle.whole if isinstance(subject.oracle, Local) else subject.oracle)
    subject = replace(subject, rows=rows, oracle=focused(whole, setup, rows, subject.row_labels))
    return State.of(setup, subject, state.exact.constraints, defaults.Watch.over(rows) if rows else None)


def _remarks_on(rows: Rows, criterion: Criterion) -> tuple[str, ...]:
    remarks = []
    if (set_aside := rows.roles.set_aside) and rows.count >= LEAST_ROWS:
        remarks.append(f"Set aside as identifiers: {some(list(set_aside))}. To use one, name it in keep (--keep).")
    if rows.roles.unused_decision:
        remarks.append(
            f"Under indiscernibility {some(rows.roles.unused_decision)} is a condition too; use ignore to leave it out."
        )
    if rows.decision is not None and criterion.needs.classes and len(rows.decision.levels) > _FEW_CLASSES:
        classes = int(np.count_nonzero(np.bincount(rows.decision.codes)))
        if classes > max(_FEW_CLASSES, rows.count // 2):
            remarks.append(f"Most rows are a class of their own; is {rows.decision.name!r} the decision?")
    return tuple(remarks)
