"""`migrate`: opening what release 0.1.0 pickled.

Those pickles name internal classes that no longer exist. Each is read into a stand-in, from which a reducer takes its
rows, its options and the reducts that it had returned. Proofs are not taken over, and are found again when asked for.
"""

from __future__ import annotations

import os
import pickle
import pkgutil
from dataclasses import replace
from typing import IO, Any

import numpy as np
import pandas as pd

from solverred.criteria.custom import Custom
from solverred.criteria.registry import CRITERIA
from solverred.errors import InputError
from solverred.io.output import PathLike
from solverred.model import bits
from solverred.questions import snapshot
from solverred.reducer import Reducer
from solverred.table.cells import canonical
from solverred.table.columns import Column
from solverred.table.labels import RowLabels
from solverred.table.rows import Roles, Rows

_UNCHANGED = ("Result", "Update", "ReductSelector", "Custom", *(kind.__name__ for kind in CRITERIA.values()))
"""Public classes whose fields are as they were, or have gained defaults."""


class _StandIn:
    def __new__(cls, *_: object) -> Any:
        return super().__new__(cls)

    def __setstate__(self, state: Any) -> None:
        self.__dict__.update(state[1] if isinstance(state, tuple) else state)  # a class with slots gives a pair

    def _within_allowance(self) -> None:
        """A tolerant oracle pickled this method of its own."""


class _Pickled(Reducer):
    def __setstate__(self, old: dict[str, Any]) -> None:
        self.__class__ = Reducer  # type: ignore[assignment]
        Reducer.__setstate__(self, _data_of(old) if "_state" in old else old)
        if (last := self._state.memory.last) is not None and "_state" in old:
            holds = self.verify(self._state.subject.names.of(last)).is_reduct
            self._state.memory = replace(self._state.memory, last_holds=holds)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] != "solverred":
            return super().find_class(module, name)
        if name == "Reducer":
            return _Pickled
        return pkgutil.resolve_name(f"solverred:{name}") if name in _UNCHANGED else _StandIn


def migrate(source: PathLike | IO[bytes]) -> Any:
    """What release 0.1.0 pickled: a reducer, a fitted selector, or anything that holds them, such as a pipeline.

    Like any unpickling, this can run code from the file. Use it only on files that you trust.
    """
    try:
        if not isinstance(source, str | os.PathLike):
            return _Unpickler(source).load()
        with open(os.path.expanduser(source), "rb") as file:
            return _Unpickler(file).load()
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{source} cannot be read ({error.strerror}); check its name") from None
    except Exception as error:  # a damaged pickle can raise nearly any error
        raise InputError(
            f"{source} cannot be unpickled ({type(error).__name__}: {error}); give a whole pickle of release 0.1.0, "
            "with any function that it names importable"
        ) from error


def _data_of(reducer: dict[str, Any]) -> snapshot.Data:
    state = reducer["_state"]
    names, settings = state.names._names, state.settings
    options = {"max_loss": state.max_loss, "missing": settings.missing, "seed": settings.seed, "jobs": settings.jobs}
    data: snapshot.Data = {
        "version": 1,
        "inputs": reducer.get("inputs", ()),
        "criterion": state.criterion,
        "automatic": any(remark.startswith("Rows are compared by distance") for remark in state.remarks),
        "options": options | _wishes_of(state.constraints, names),
        "search": {"best": None, "bound": 0, "prover": None},
        "memory": {"by_question": state.answers, "last": state.last, "proven": state.answers.get("minimum")},
    }
    if state.rows is not None:
        return data | {"table": snapshot.table_data(_rows_of(state.rows))}
    labels = {"names": [None], "values": list(state.row_labels)}
    given = {"name": state.criterion_name, "attributes": list(names), "labels": labels}
    if state.criterion_name == Custom.name:
        return data | {"criterion": Custom(state.exact._test.preserves), "automatic": False, "given": given}
    return data | {"given": given | {"related": state.exact.related, "one_class": state.exact.one_class}}


def _wishes_of(constraints: Any, names: tuple[Any, ...]) -> dict[str, Any]:
    def named(attributes: int) -> list[Any]:
        return [names[number] for number in bits.members(attributes)]

    costs = {name: cost * constraints.unit for name, cost in zip(names, constraints.costs, strict=True)}
    return {
        "costs": None if set(costs.values()) == {1} else costs,
        "shared_costs": [(fee * constraints.unit, named(group)) for fee, group in constraints.fees],
        "require": named(constraints.required),
        "forbid": named(constraints.forbidden),
        "at_most_one": list(map(named, constraints.exclusive)),
    }


def _rows_of(old: Any) -> Rows:
    """Every column stays a condition, identifiers too, so that the answers are the ones that it gave."""
    decisions = slice(old.width, old.width + old._decision_count)
    roles = Roles(
        names=tuple(old.names),
        decisions=tuple(old.names[decisions]),
        groups=tuple(old.names[decisions.stop :]),
        kept=frozenset(old.names),
        dropped=dict.fromkeys(old.ignored),
        preferences=old.preferences,
        cuts=old.cuts,
    )
    rows = Rows(map(_column_of, old.columns), roles, RowLabels(old._labels))
    for values, label in zip(old.tail, old._tail_labels, strict=True):
        rows.append(list(map(canonical, values)), label)
    rows.removed.update(old.removed)
    rows.labels.next_number = old._next_number
    return rows.compacted()[0]


def _column_of(old: Any) -> Column:
    if old.raw is not None:
        column = Column(old.name, True, old.raw)
    else:
        levels = (
            old.levels if isinstance(old.levels, list | range | tuple) else pd.Index(old.levels, tupleize_cols=False)
        )
        column = Column.of(old.name, np.fromiter([None, *levels], object)[old._codes])
    column.numeric, column.order, column.declared = old.numeric, old.order, old.declared
    return column
