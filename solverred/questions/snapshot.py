"""A reducer's state as plain data, and back: dictionaries, lists, arrays and the table's own values.

It names no class of ours, so it outlives any change to the code. Saved files and pickles both hold it. A change to its
layout needs a new `VERSION`, and a step in `restore` that brings each older one up to date.
"""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from solverred.criteria.base import Criterion
from solverred.criteria.custom import Custom
from solverred.criteria.registry import CRITERIA
from solverred.errors import InputError, unknown_name
from solverred.model import bits
from solverred.model.requirements import NEED, NO_ROW, Clauses, Requirements, Thresholds
from solverred.model.store import Store
from solverred.oracles.covering import CoveringOracle
from solverred.questions import opening
from solverred.questions.setup import Setup
from solverred.questions.state import Memory, State
from solverred.table.columns import Column
from solverred.table.labels import RowLabels
from solverred.table.rows import Roles, Rows

VERSION = 2
"""Version 1 had no `focus` among the options, which means that there is none."""
Data = dict[str, Any]
_COLUMN_TYPE = ("order", "declared", "precision", "spelt")


def criterion_data(criterion: Any) -> Any:
    """Ours by name and options. Anything else, such as a user's function, stays as it is."""
    if type(criterion) not in (*CRITERIA.values(), Custom):
        return criterion
    return {"name": criterion.name, "options": criterion.options()}


def criterion_from(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    kinds: dict[str, type[Criterion]] = {**CRITERIA, Custom.name: Custom}
    if data["name"] not in kinds:
        raise unknown_name("criterion", data["name"], CRITERIA, "criterion")
    return kinds[data["name"]](**data["options"])


def take(state: State) -> Data:
    subject, search, store = state.subject, state.search, state.exact.store.copy()
    data: Data = {
        "version": VERSION,
        "criterion": criterion_data(subject.criterion or state.setup.criterion),
        "automatic": state.setup.criterion is None,
        "options": state.setup.options(),
        "search": {"best": search.best, "bound": search.bound, "prover": search.prover},
        "memory": vars(state.memory).copy(),
    }
    if subject.rows is not None:
        rows, numbers = subject.rows.compacted()
        store.renumber_rows(numbers)
        data["table"] = table_data(rows)
    else:
        data["given"] = {"name": subject.criterion_name, "attributes": list(subject.names), **subject.oracle.given()}
        data["given"]["labels"] = _index_data(pd.Index(subject.row_labels, tupleize_cols=False))
    known = store.known
    data["learnt"] = {"clausal": known.clausal, "body": known.body, "witnesses": known.witnesses}
    data["learnt"]["complete"] = store.complete
    return data


def restore(data: Data) -> State:
    if data["version"] > VERSION:
        raise InputError(f"it was saved by a later release (format {data['version']}); upgrade solverred to open it")
    criterion = criterion_from(data["criterion"])
    setup = Setup.of(None if data["automatic"] else criterion, **data["options"])
    state = (
        opening.with_table(setup, _rows_from(data["table"]), criterion)
        if "table" in data
        else _given(setup, data["given"])
    )
    if "learnt" in data:
        store = Store(_requirements_from(data["learnt"], state), bool(data["learnt"]["complete"]))
        state.exact = replace(state.exact, store=store)
        state.start_search()
    state.memory, search = Memory(**data["memory"]), data["search"]
    sets = [*state.memory.by_question.values(), state.memory.last, state.memory.proven, search["best"]]
    _check(all(0 <= chosen <= state.exact.everything for chosen in sets if chosen is not None))
    state.search.keep(search["best"])
    state.search.bound, state.search.prover = int(search["bound"]), search["prover"]
    return state


def _check(holds: Any) -> None:
    """The kernels check no bounds, so nothing from a file reaches them unchecked."""
    if not holds:
        raise ValueError("its parts do not fit together")


def _given(setup: Setup, given: Data) -> State:
    attributes, labels = given["attributes"], _index_from(given["labels"]).tolist()
    if "related" in given:
        _check(_are_sets(given["related"], len(attributes)) and len(given["related"]) == len(labels))
        oracle: Any = CoveringOracle(len(attributes), given["related"], bool(given["one_class"]))
    else:
        assert isinstance(setup.criterion, Custom)
        oracle = setup.criterion.over(attributes)
    return opening.without_table(setup, attributes, oracle, given["name"], labels)


def _are_sets(words: np.ndarray, width: int) -> bool:
    if words.dtype != np.int64 or words.shape[1:] != (bits.words_for(width),) or not words.flags.c_contiguous:
        return False
    return not bits.union_of(words) >> width


def _requirements_from(learnt: Data, state: State) -> Requirements:
    width, body, witnesses = state.exact.width, learnt["body"], learnt["witnesses"]
    _check(witnesses.dtype.kind == "i" and witnesses.shape == (len(body), 2))
    _check(((witnesses >= NO_ROW) & (witnesses < max(state.subject.row_count, 1))).all())
    if learnt["clausal"]:
        _check(_are_sets(body, width))
    else:
        _check(body.dtype == np.int64 and body.shape[1:] == (width,) and ((body >= 0) & (body <= NEED)).all())
    known = (Clauses if learnt["clausal"] else Thresholds)(width, body, witnesses)
    _check(not known.unmet(state.exact.everything).any())
    return known


def table_data(rows: Rows) -> Data:
    """Of compacted rows."""
    roles = {field.name: getattr(rows.roles, field.name) for field in fields(Roles)}
    labels = {"labels": _index_data(rows.labels.index), "next_number": rows.labels.next_number}
    return {"columns": list(map(_column_data, rows.held)), "roles": roles, **labels}


def _rows_from(table: Data) -> Rows:
    labels = RowLabels(_index_from(table["labels"]), table["next_number"])
    columns = list(map(_column_from, table["columns"]))
    _check(labels.size and all(len(column) == labels.size for column in columns))
    rows = Rows(columns, Roles(**table["roles"]), labels)
    _check(rows.width)
    rows.check_filled(rows.held, labels.index)
    return rows


def _column_data(column: Column) -> Data:
    data = {"name": column.name, "numeric": column.numeric} | {key: getattr(column, key) for key in _COLUMN_TYPE}
    if column.raw is not None:
        return data | {"numbers": column.raw}
    return data | {"codes": column.codes, "levels": list(column.levels)}


def _column_from(data: Data) -> Column:
    if "numbers" in data:
        _check(data["numbers"].ndim == 1 and data["numbers"].dtype in (np.float64, np.int64))
        column = Column(data["name"], data["numeric"], data["numbers"])
    else:
        codes, levels = data["codes"], list(data["levels"])
        _check(codes.ndim == 1 and codes.dtype.kind == "u" and codes.max() <= len(levels) == len(set(levels)))
        column = Column(data["name"], data["numeric"], None, codes, levels)
    for key in _COLUMN_TYPE:
        setattr(column, key, data[key])
    column.settled = True
    return column


def _index_data(index: pd.Index) -> Data:
    is_numbered = isinstance(index.dtype, np.dtype) and index.dtype.kind in "iu"
    return {"names": list(index.names), "values": index.to_numpy() if is_numbered else index.tolist()}


def _index_from(data: Data) -> pd.Index:
    if len(data["names"]) > 1:
        return pd.MultiIndex.from_tuples(data["values"], names=data["names"])
    values = data["values"]
    # Left to infer a type, pandas would turn the integers beside a float into floats.
    is_mixed = isinstance(values, list) and len(set(map(type, values))) > 1
    return pd.Index(values, object if is_mixed else None, name=data["names"][0], tupleize_cols=False)
