"""The fewest certain rules for a reducer's table. Classes share no rule, so each is covered by itself."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from solverred.common.clock import GRACE, STOPS, Clock, Progress, status_of
from solverred.criteria.dominance import Dominance
from solverred.criteria.positive_region import PositiveRegion
from solverred.errors import InputError, some
from solverred.model import bits
from solverred.oracles.protocols import Measure, Settings
from solverred.oracles.spatial import order
from solverred.oracles.spatial.coordinates import Axis, Numbers, Ranks
from solverred.questions import notes
from solverred.questions.asking import Report
from solverred.questions.state import State
from solverred.rules import cutting
from solverred.rules.coding import Coded, Scale
from solverred.rules.covering import Cover, Target
from solverred.rules.records import Condition, Rule, Rules
from solverred.solvers.portfolio import Portfolio
from solverred.table.columns import Column
from solverred.table.rows import Roles, Rows

_ROOM = 1 << 25
"""The words that the candidates of all classes may take: 256 MB."""


class _Task(NamedTuple):
    table: Coded
    classes: Scale
    measures: dict[int, Measure]
    """By the way of the rules: 1 for upward unions, -1 for downward ones, and 0 for classes."""
    positive: np.ndarray


def find(
    state: State, chosen: int | None, portfolio: Portfolio, time_limit: float | None, report: Report | None
) -> Rules:
    covers: list[Cover] = []

    def progress(seconds: float) -> None:
        best = None if any(cover.uncovered.any() for cover in covers) else sum(len(cover.best) for cover in covers)
        assert report is not None
        report(Progress(seconds, best or None, sum(cover.bound for cover in covers)))

    subject, constraints, clock = state.subject, state.exact.constraints, Clock(time_limit, report and progress)
    if subject.rows is None or subject.rows.decision is None:
        raise InputError(f"rules need a table with a decision, which {subject.criterion_name} lacks; give one")
    allowed = subject.names.everything & ~constraints.forbidden if chosen is None else chosen
    if forbidden := subject.names.of(allowed & constraints.forbidden):
        raise InputError(f"attributes: {some(forbidden)} is forbidden; leave it out, or do not forbid it")
    with clock.running(math.inf):
        task = _task(state, subject.rows.compacted()[0], bits.members(allowed))
    clock.limit += clock.seconds  # there is no answer before the positive rows are known, so the limit starts now
    wanted = task.positive & subject.present(subject.judged())
    targets = list(_targets(task, wanted))
    for target in targets:  # half of the room is shared by size, and half evenly
        room = int(_ROOM * (len(target.rows) / wanted.sum() / len(task.measures) + 1 / len(targets)) / 2)
        covers.append(Cover(task.table, target, portfolio, state.setup.settings.seed, room))
    status = _search(covers, clock)
    rules = [rule for cover in covers for rule in _rules_of(task, cover)]
    optimal = all(cover.is_proven for cover in covers)
    missed = [cover.target.rows[cover.uncovered] for cover in covers]
    return Rules(
        rules=tuple(rules),
        lower_bound=sum(cover.bound for cover in covers),
        optimal=optimal,
        status="optimal" if optimal else status,
        uncovered=len(np.unique(np.concatenate([[], *missed]))),
        seconds=clock.seconds,
        criterion=Dominance.name if 0 not in task.measures else PositiveRegion.name,
        rows=subject.judged_count,
        consistent_rows=int(wanted.sum()),
        notes=subject.remarks + notes.on_focus(state) + tuple(_notes(state, task, chosen)),
        **described(task.table, task.classes),
    )


def described(table: Coded, classes: Scale) -> dict[str, Any]:
    """The fields of `Rules` that say how to read a table."""
    sizes = np.bincount(classes.codes, minlength=classes.beyond)[1:].tolist()
    return {
        "attributes": tuple(scale.name for scale in table.scales),
        "classes": tuple((level, size) for level, size in zip(classes.levels, sizes, strict=True) if size),
        "cuts": {scale.name: scale.cuts for scale in table.scales if scale.cuts is not None},
        "orders": {scale.name: tuple(scale.levels) for scale in table.scales if scale.is_ranked},
        "missing": "any" if table.lenient else "value",
        "delta": None,
    }


def _search(covers: Sequence[Cover], clock: Clock) -> str:
    try:
        with clock.running(GRACE):
            for cover in covers:
                cover.start()
        with clock.running():
            running = {cover: cover.steps() for cover in covers}
            while running:
                cover = min(running, key=lambda cover: cover.effort)
                if next(running[cover], True):
                    del running[cover]
    except STOPS as stop:
        return status_of(stop)
    return "heuristic"


def _task(state: State, rows: Rows, attributes: list[int]) -> _Task:
    criterion, settings = state.subject.criterion, state.setup.settings
    assert rows.decision is not None
    if isinstance(criterion, Dominance):
        *axes, decision = order.axes_of(rows, criterion.lower_is_better, criterion.orders or {})
        scales, classes = [_ordered(axes[at], rows.roles) for at in attributes], _ordered(decision, None)
        unions = {way: name for way, name in ((1, "upward"), (-1, "downward")) if criterion.unions in (name, "both")}
        table = Coded(scales, rows.size, lenient=True)
        measures = {way: _measure(Dominance(name), table, classes, rows, settings) for way, name in unions.items()}
    else:
        scales, classes = _by_equality([rows.conditions[at] for at in attributes], rows), Scale.of_levels(rows.decision)
        table = Coded(scales, rows.size, lenient=settings.missing == "any")
        measures = {0: _measure(PositiveRegion(), table, classes, rows, settings)}
    return _Task(table, classes, measures, np.all([measure.consistent() for measure in measures.values()], axis=0))


def _by_equality(columns: list[Column], rows: Rows) -> list[Scale]:
    assert rows.decision is not None
    given = rows.roles.cuts
    measured = {c.name: c.numbers() for c in columns if c.name not in given and c.measured and c.exact}
    categories = [column.codes for column in columns if column.name not in measured]
    cuts = cutting.cuts_for(measured, categories, rows.decision.codes)

    def scale(column: Column) -> Scale:
        if column.name in given:
            return Scale.of_bins(column.name, column.numbers(), given[column.name])
        if column.name in cuts:
            return Scale.of_numbers(column.name, measured[column.name], cuts[column.name])
        return Scale.of_levels(column)

    return list(map(scale, columns))


def _ordered(axis: Axis, roles: Roles | None) -> Scale:
    """With `roles`, a column that was cut speaks of its raw values."""
    column = axis.column
    if not axis.ordered:
        return Scale.of_levels(column)
    line = axis.line() * (sign := order.sign_of(axis))
    if roles and column.name in roles.cuts and isinstance(axis, Numbers):
        return Scale.of_bins(column.name, line, roles.cuts[column.name], sign)
    if isinstance(axis, Numbers):
        positions, first = np.unique(line[~np.isnan(line)], return_index=True)
        levels = column.values()[~np.isnan(line)][first].tolist()
    else:
        assert isinstance(axis, Ranks)
        levels, positions = list(axis.ranks), np.arange(len(axis.ranks))
    codes = np.where(np.isnan(line), 0, positions.searchsorted(line) + 1)
    return Scale(column.name, codes, levels, sign=sign, is_ranked=isinstance(axis, Ranks))


def _measure(criterion: Any, table: Coded, classes: Scale, rows: Rows, settings: Settings) -> Measure:
    """The criterion's measure on the coded table. Without any attribute, a constant one stands in."""
    columns = []
    for at, scale in enumerate([*(table.scales or [Scale(None, np.ones(table.size, np.int8))]), classes]):
        numbers = np.where(scale.codes == 0, np.nan, scale.codes.astype(float) * (scale.sign or 1))
        columns.append(Column(at, True, numbers) if scale.sign else Column(at, False, None, *_as_codes(scale)))
    roles = Roles(tuple(range(len(columns))), (len(columns) - 1,))
    return criterion.bind(Rows(columns, roles, rows.labels), settings).measure


def _as_codes(scale: Scale) -> tuple[np.ndarray, list[int]]:
    most = int(scale.codes.max())
    return scale.codes.astype(np.min_scalar_type(most)), list(range(most))


def _targets(task: _Task, wanted: np.ndarray) -> Iterator[Target]:
    codes, sign = task.classes.codes.astype(np.int64), task.classes.sign
    for way, measure in task.measures.items():
        for code in np.unique(codes[wanted]).tolist()[:: -way * sign or 1]:
            others = (codes - code) * way * sign < 0 if way else codes != code
            # With rules of both ways, "at least the worst class" says nothing that "at most" does not.
            if others.any() or len(task.measures) == 1 or (way == 1 and (codes == code).all()):
                yield Target(np.flatnonzero(wanted & (codes == code)), others, way, measure)


def _rules_of(task: _Task, cover: Cover) -> list[Rule]:
    table, classes, way = task.table, task.classes, cover.target.way
    relation = ("is", "at least", "at most")[way * classes.sign]
    conclusion = Condition(classes.name, relation, classes.levels[classes.codes[cover.target.rows[0]] - 1])
    rules = [table.rule(table.own_tests(row, way)[bits.members(chosen)], conclusion) for row, chosen in cover.best]
    return sorted(rules, key=lambda rule: (-rule.support, len(rule.conditions)))


def _notes(state: State, task: _Task, chosen: int | None) -> Iterator[str]:
    subject, setup, constraints = state.subject, state.setup, state.exact.constraints
    given = subject.table().roles.cuts
    if cut := [scale.name for scale in task.table.scales if scale.cuts is not None and scale.name not in given]:
        yield f"Measurements were cut first, and the count is for those cuts: {some(cut)}."
    if task.classes.name in given:
        yield f"The classes number the bins of {task.classes.name!r}, cut at {some(given[task.classes.name], 20)}."
    is_priced = constraints != replace(constraints.by_size(), required=0, exclusive=())
    if chosen is None and (is_priced or setup.redundancy or state.is_tolerant):
        yield "Of the costs, constraints and tolerances, rules obey only forbid; for the others, give them a reduct."
    if not task.positive.any():
        yield "No row is classified with certainty by these attributes, so there is no certain rule; allow more."
