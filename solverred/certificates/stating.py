"""A reducer's question and answer as the claim of a certificate, and the witness behind each clause."""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from solverred.certificates.checker.claim import FORMAT, OPTIONS, VERSION
from solverred.certificates.checker.columns import Cells, text_of
from solverred.criteria.dominance import Dominance
from solverred.criteria.registry import CRITERIA
from solverred.errors import InputError
from solverred.model import bits
from solverred.model.requirements import Requirements
from solverred.oracles.spatial.coordinates import Axis, Ranks
from solverred.oracles.spatial.order import axes_of, sign_of
from solverred.questions.state import State
from solverred.table.columns import Column
from solverred.table.rows import Rows

Entries = dict[str, Any]
_PLAIN = {"delta": float, "epsilon": float, "beta": float, "scale": bool, "blocks": lambda count: count and int(count)}
"""How options that may come in other types go into JSON."""


def check_certifiable(state: State) -> None:
    subject = state.subject
    if subject.criterion_name not in (*OPTIONS, "clauses") or (
        subject.rows is not None and type(subject.criterion) is not CRITERIA[subject.criterion_name]
    ):
        raise InputError("your own criterion is code, which a checker cannot trust; certify a built-in criterion")
    if subject.rows is None:
        raise InputError("a certificate is checked against a table, and this reducer has none; build it from a table")
    roles = subject.rows.roles
    if len(set(map(str, names := [*roles.names, *roles.dropped]))) < len(set(names)):
        raise InputError("a certificate names columns as text, and two of them read the same; rename one")


def named(state: State, attributes: int) -> list[str]:
    return list(map(str, state.subject.names.of(attributes)))


def claim_of(state: State, reduct: int) -> Entries:
    """All but its `bound`, which is 0."""
    subject, setup, constraints = state.subject, state.setup, state.exact.constraints
    assert subject.criterion is not None
    rows, options = subject.table().compacted()[0], subject.criterion.options()
    columns, decided = _columns(rows, subject.criterion), rows.width + len(rows.roles.decisions)
    return {
        "format": FORMAT,
        "version": VERSION,
        "reduct": named(state, reduct),
        "cost": constraints.cost(reduct),
        "bound": 0,
        "cost_unit": list(constraints.unit.as_integer_ratio()),
        "criterion": subject.criterion_name,
        "options": {key: _PLAIN.get(key, str)(options[key]) for key in OPTIONS[subject.criterion_name]},
        "missing": setup.settings.missing,
        "max_loss": float(setup.max_loss),
        "redundancy": min(setup.redundancy, rows.width),
        "local": None if setup.focus is None else np.flatnonzero(subject.present(subject.judged())).tolist(),
        "shared_costs": [{"cost": fee, "attributes": named(state, group)} for fee, group in constraints.fees],
        "require": named(state, constraints.required),
        "forbid": named(state, constraints.forbidden),
        "at_most_one": [named(state, group) for group in constraints.exclusive],
        "rows": rows.count,
        "left_out": list(map(str, {**rows.roles.dropped, **rows.roles.identifiers})),
        "attributes": [column | {"cost": cost} for column, cost in zip(columns, constraints.costs, strict=False)],
        "decision": columns[rows.width : decided],
        "groups": columns[decided:],
    }


def _columns(rows: Rows, criterion: Any) -> list[Entries]:
    ranges: dict[Hashable, Any] = getattr(criterion, "ranges", None) or {}
    is_ordered = isinstance(criterion, Dominance)
    axes = axes_of(rows, criterion.lower_is_better, criterion.orders or {}) if is_ordered else None
    columns = []
    for at, column in enumerate(rows.columns):
        entries: Entries = {"name": str(column.name), "type": "numeric" if column.numeric else "nominal"}
        entries |= _order(axes[at]) if axes else {}
        entries |= {"range": list(map(float, ranges[column.name]))} if column.name in ranges else {}
        entries |= {"cuts": list(map(float, rows.roles.cuts[column.name]))} if column.name in rows.roles.cuts else {}
        columns.append(entries | {"sha256": _cells(column).digest()})
    return columns


def _cells(column: Column) -> Cells:
    if column.raw is not None:
        return Cells.of(column.raw)
    coded, levels = Cells.of(column.codes), [None, *column.listed_levels()]
    return coded.renamed([levels[code] for code in coded.values])


def _order(axis: Axis) -> Entries:
    if not axis.ordered:
        return {"type": "nominal"}
    falling = {"less_is_better": True} if sign_of(axis) < 0 else {}
    if not isinstance(axis, Ranks):
        return falling
    rising = sorted(_cells(axis.column).values, key=lambda value: abs(axis.ranks[value]))
    return {"type": "ordinal", "order": list(map(text_of, rising)), **falling}


def claim_text(claim: Entries) -> bytes:
    """JSON with a line for each entry, and for each column."""

    def spelt(value: Any) -> str:
        if value and isinstance(value, list) and isinstance(value[0], dict):
            return "[\n" + ",\n".join(f"    {json.dumps(entry)}" for entry in value) + "\n  ]"
        return json.dumps(value)

    return ("{\n" + ",\n".join(f'  "{key}": {spelt(value)}' for key, value in claim.items()) + "\n}\n").encode()


def witness_lines(state: State, clauses: Requirements) -> Iterator[str]:
    subject, measure = state.subject, state.subject.measure("certify")
    places = {row: place for place, row in enumerate(subject.present(np.arange(subject.table().size)).tolist())}
    for at, clause in enumerate(bits.to_masks(clauses.body)):
        entries: Entries = {"clause": named(state, clause)}
        shown, outside, lost = clauses[at : at + 1], subject.names.everything & ~clause, 0
        if state.redundant:  # its clauses do not say after which loss they hold
            lost = state.redundant.failure(outside)[0]
        if not state.is_tolerant:
            shown = state.exact.broken(outside & ~lost) if state.redundant else shown
            entries["rows"] = [places[row] for row in measure.witness(shown)]
        yield json.dumps(entries | ({"lost": named(state, lost)} if lost else {})) + "\n"
