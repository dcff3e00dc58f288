"""What results say beside their answer: the criterion, the rows at stake, and what to know before relying on a set."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from solverred.common.wording import counted
from solverred.criteria.fuzzy_rough import FuzzyRough
from solverred.questions.state import State
from solverred.table.identifiers import LEAST_ROWS


def context(state: State, *notes: str) -> dict[str, Any]:
    """The fields that all results share."""
    subject, measure = state.subject, state.subject.oracle.measure
    own = subject.criterion.notes(subject.oracle, subject.labels) if subject.criterion else ()
    return {
        "criterion": subject.criterion_name,
        "delta": subject.delta,
        "rows": subject.judged_count if measure or subject.rows else None,
        "consistent_rows": measure.consistent_count if measure else None,
        "notes": subject.remarks + subject.oracle.remarks + own + on_focus(state) + notes,
    }


def on_focus(state: State) -> tuple[str, ...]:
    if state.setup.focus is None:
        return ()
    return (f"Local to {counted(state.subject.judged_count, 'row')}, judged against all {state.subject.row_count:,}.",)


def witness(state: State, chosen: int) -> tuple[Hashable, ...] | None:
    """Rows that a failing set confuses, as it is or after a loss that it should survive."""
    if (measure := state.subject.oracle.measure) is None:
        return None
    broken = state.exact.broken(chosen & ~fatal_loss(state, chosen))
    return state.subject.labels(measure.witness(broken.hardest(1))) if len(broken) else None


def fatal_loss(state: State, chosen: int) -> int:
    """Under redundancy, some attributes of a failing set that the whole table could lose, and the set cannot."""
    return state.redundant.failure(chosen)[0] if state.redundant else 0


def given_up(state: State, chosen: int) -> tuple[Hashable, ...]:
    if not state.is_tolerant:
        return ()
    measure = state.subject.measure("max_loss")
    rows = measure.worse(chosen) if state.setup.max_loss else measure.outvoted(chosen)
    return () if rows is None else state.subject.labels_of(rows)


def worse_off(state: State, chosen: int) -> np.ndarray:
    """The mask of the rows that a vote gets wrong or, where there is no vote, that fare worse."""
    measure = state.subject.measure("explain")
    return measure.worse(chosen) if (outvoted := measure.outvoted(chosen)) is None else outvoted


def on_set(state: State, chosen: int) -> tuple[str, ...]:
    """What a user should know before relying on this preserving set."""
    if not chosen:
        return (f"The empty set is the reduct, because {_why_empty(state)}.",)
    return on_grade(state, chosen) + (_on_label(state, chosen) or _on_gaps(state, chosen))


def on_grade(state: State, chosen: int) -> tuple[str, ...]:
    """Where a set stands by the measure that the criterion's ε is about."""
    if state.epsilon is None:
        return ()
    grade = state.grade
    points = int(grade.points(chosen).sum()), grade.best, grade.best - (grade.allowance(state.epsilon) or 0)
    own, best, limit = map(grade.in_words, points)
    return (f"This set has {own}. All attributes have {best}, and epsilon = {state.epsilon:g} allows {limit}.",)


def _on_label(state: State, chosen: int) -> tuple[str, ...]:
    rows = state.subject.rows
    if rows is None or rows.decision is None or chosen.bit_count() > 1 or rows.count < LEAST_ROWS or rows.tail:
        return ()
    column = rows.conditions[chosen.bit_length() - 1]
    if (column.numeric and _compares_gaps(state)) or not column.is_unique:
        return ()
    return (f"{column.name!r} differs in every row; if it only labels them, ignore it.",)


def _compares_gaps(state: State) -> bool:
    return state.subject.delta is not None or isinstance(state.subject.criterion, FuzzyRough)


def _on_gaps(state: State, chosen: int) -> tuple[str, ...]:
    subject, setup = state.subject, state.setup
    if subject.rows is None or setup.settings.missing == "any" or state.is_tolerant or not chosen & subject.rows.gaps:
        return ()
    if (measure := subject.oracle.measure) is None:
        return ()
    if state.gaps is None or state.gaps[0] != chosen:
        state.gaps = chosen, measure.told_apart_by_gaps(chosen)
    if not len(state.gaps[1]):
        return ()
    rows = " and ".join(map(repr, subject.labels(measure.witness(state.gaps[1]))))
    return (f'Only a missing cell tells some rows apart (see {rows}); with missing="any" it would not.',)


def _why_empty(state: State) -> str:
    subject, measure = state.subject, state.subject.oracle.measure
    if measure is None:
        return "the criterion holds without any attribute; make it stricter"
    if state.setup.max_loss and measure.worse(0).any():
        return "max_loss allows every row at stake to be given up; lower it"
    if state.epsilon is not None and measure.worse(0).any():
        if state.epsilon:
            return "epsilon allows all that the attributes achieve to be given up; lower it"
        return "no attribute makes a vote more often right; add columns, or change the measure"
    if state.setup.focus:
        return "these rows fare no better under all attributes; choose other rows, or add columns"
    if subject.rows is None:
        return "there is no clause to hit"
    decisions = subject.rows.compacted()[0].decision
    if decisions is None:
        return "all rows are equal; add rows or columns that differ"
    if len(np.unique(decisions.codes)) == 1:
        return "every row has the same decision; check which column is the decision"
    if subject.delta:
        return "even all attributes leave no row consistent; lower delta"
    return "even all attributes settle no decision; add columns, or change the criterion"
