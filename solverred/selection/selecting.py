"""`select`: the fewest or cheapest columns that predict about as well as all of them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from solverred.common.clock import GRACE, STOPS, Clock, status_of
from solverred.common.options import Columns, share, whole
from solverred.common.wording import counted
from solverred.errors import InfeasibleError, InputError
from solverred.model.constraints import Constraints
from solverred.model.names import Names
from solverred.questions.costs import declare
from solverred.questions.setup import Setup
from solverred.results.selection import Selection
from solverred.selection import reasons, scoring
from solverred.selection.choosing import Chooser, Goal
from solverred.selection.sample import MOST_CLASSES, Sample, draw, has_numeric_target
from solverred.table.frames import as_table
from solverred.table.needs import Needs
from solverred.table.roles import rows_of
from solverred.table.rows import Rows

TOLERANCE = 0.015
"""About half a point of accuracy."""
_CLEARLY_WORSE = 0.05
"""A score so far below that of all columns gets a note."""


def select(
    table: Any,
    decision: Columns | None = None,
    k: int | None = None,
    *,
    ignore: Columns = (),
    nominal: Columns = (),
    keep: Columns = (),
    costs: Mapping[Any, float] | None = None,
    shared_costs: Iterable[tuple[float, Iterable[Hashable]]] = (),
    require: Columns = (),
    forbid: Columns = (),
    at_most_one: Iterable[Iterable[Hashable]] = (),
    tolerance: float = TOLERANCE,
    time_limit: float | None = None,
    jobs: int = -1,
    seed: int = 0,
) -> Selection:
    """The fewest or cheapest columns that predict the decision about as well as all of them, with a held-out score.

    decision    The column to predict: classes or a number. Default: the one that the file declares, else the last.
    k           Select the best so many columns instead.
    tolerance   The share of the columns' gain over guessing that may be given up for fewer or cheaper ones.
    time_limit  Seconds for all of it. At the limit, or on Ctrl-C, the result has what was known by then.

    The other keywords are those of `Reducer`. If nothing predicts better than chance, nothing is selected.
    """
    clock, table = Clock(time_limit), as_table(table)
    wishes: dict[str, Any] = {"costs": costs, "shared_costs": shared_costs, "require": require, "forbid": forbid}
    setup = Setup.of(None, jobs=jobs, seed=seed, at_most_one=at_most_one, **wishes)
    rows = rows_of(table, Needs(classes=False, filled=False), decision, ignore, nominal, keep, setup.wishes["require"])
    return select_among(*with_decisions(rows), table.has_classes, setup, k, tolerance, clock)


def with_decisions(rows: Rows) -> tuple[Rows, int]:
    """The rows that have a decision, and how many others there were."""
    decisions = rows.columns[rows.width : rows.width + len(rows.roles.decisions)]
    lacking = np.flatnonzero(np.any([column.missing() for column in decisions], axis=0))
    if len(lacking) == rows.count:
        raise InputError(f"no row has a value for {decisions[0].name!r}; name another decision")
    rows.removed.update(lacking.tolist())
    return rows.compacted()[0], len(lacking)


def select_among(
    rows: Rows, undecided: int, has_classes: bool, setup: Setup, k: int | None, tolerance: float, clock: Clock
) -> Selection:
    names = Names(rows.names[: rows.width], rows.roles.set_aside)
    constraints, size = declare(names, **setup.wishes), None if k is None else whole("k", k, 1)
    _check_constraints(constraints, names, size)
    goal = Goal(constraints, size, share("tolerance", tolerance, "the gain"), setup.settings.seed)
    sample = draw(rows, has_numeric_target(rows, has_classes), goal.seed)
    chooser, folds, status = Chooser(sample, goal), list[scoring.Fold](), "complete"
    hopeless = _why_hopeless(sample)
    try:
        if not hopeless:
            with _one_blas_thread(), clock.running(GRACE):
                chooser.run()
            with _one_blas_thread(), clock.running():
                scoring.run_folds(sample, goal, setup.settings.jobs, folds)
    except STOPS as stop:
        status = status_of(stop)
    held_out, metric = scoring.HeldOut.joined(sample, folds) if folds else None, scoring.main_metric(sample)
    # Part of the folds may be too few rows to show anything.
    predicts = (
        False if hopeless else held_out.beats_chance(held_out.selected) if held_out and status == "complete" else None
    )
    chosen = constraints.required if predicts is False else chooser.chosen
    parts = {"selected": held_out.selected, "all": held_out.everything, "guess": held_out.guessed} if held_out else {}
    scores = {part: held_out.scores(predictions) for part, predictions in parts.items() if held_out}
    score, score_all, score_guess = (scores[part][metric] for part in parts) if scores else (None, None, None)
    notes = [hopeless] if hopeless else _notes(rows, sample, held_out, chooser, predicts)
    if score is not None and score_all is not None and predicts and score < score_all - _CLEARLY_WORSE:
        cause = "Within your limits" if size or not constraints.unrestricted else "On these rows"
        notes.append(f"{cause}, the selection predicts clearly worse than all columns do.")
    return Selection(
        attributes=names.of(chosen),
        size=chosen.bit_count(),
        cost=constraints.shown(constraints.cost(chosen)),
        decision=rows.roles.decisions,
        beats_chance=predicts,
        metric=metric,
        score=score,
        score_all=score_all,
        score_guess=score_guess,
        scores=scores,
        left_out=reasons.left_out(rows, chooser, constraints, chosen, predicts is not False),
        set_aside=tuple(rows.roles.set_aside),
        rows=rows.count,
        rows_without_decision=undecided,
        held_out_rows=len(held_out.sample) if held_out else 0,
        optimal=bool(predicts) and chooser.is_proven,
        status=status,
        notes=tuple(notes),
        seconds=clock.seconds,
    )


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _one_blas_thread() -> Any:
    """The matrices are small, and on a busy machine BLAS's threads spend far longer waiting for each other."""
    return _libraries().limit(limits=1, user_api="blas")


def _check_constraints(constraints: Constraints, names: Names, size: int | None) -> None:
    if broken := constraints.violations(constraints.required, names):
        conflict = tuple(("require", name) for name in names.of(constraints.required))
        raise InfeasibleError(
            f"the required columns break another constraint ({broken[0]}); relax one of them", conflict
        )
    if size is not None and size < constraints.required.bit_count():
        raise InputError(f"k is {size}, but {constraints.required.bit_count()} columns are required; raise k")


def _why_hopeless(sample: Sample) -> str | None:
    if not sample.targets.var(axis=0).any():
        return "Every row has the same decision, so there is nothing to predict; check which column is the decision."
    if len(sample) < scoring.LEAST_ROWS:
        return f"It takes {scoring.LEAST_ROWS} rows or more to tell prediction from chance; minimum works on any table."
    return None


def _notes(
    rows: Rows, sample: Sample, held_out: scoring.HeldOut | None, chooser: Chooser, predicts: bool | None
) -> list[str]:
    notes = []
    if chooser.ranking is None:
        notes.append("The columns were judged one at a time, so some may repeat others.")
    if held_out and predicts is False and held_out.beats_chance(held_out.everything):
        notes.append("All columns together do beat chance, but no selection from those allowed was seen to.")
    if held_out and rows.roles.cuts.keys() & set(rows.names[: rows.width]):
        notes.append(
            "The columns were cut using the held-out rows too, which may flatter the scores; leave them uncut."
        )
    if len(sample) < rows.count:
        notes.append(f"It learnt from {counted(len(sample), 'row')}, drawn at random.")
    if sample.classes == MOST_CLASSES:
        notes.append(f"Beyond the {MOST_CLASSES - 1} commonest classes, all others were taken as one.")
    return notes
