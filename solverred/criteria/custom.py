"""A user's own criterion."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from solverred.criteria.base import Criterion, Settings
from solverred.errors import InputError
from solverred.model.names import Names
from solverred.model.oracle import Monotone
from solverred.table.roles import Needs
from solverred.table.rows import Rows


@dataclass(frozen=True)
class Custom(Criterion):
    """`preserves(attributes)` says whether a frozenset of names is good enough. If one is, its supersets must be.

    With `with_rows`, it is called as `preserves(attributes, frame)` on the current rows, and so follows updates.
    """

    preserves: Callable[..., Any]
    with_rows: bool = False

    name = "custom"
    needs = Needs(classes=False)

    def __post_init__(self) -> None:
        if not callable(self.preserves):
            raise InputError(
                f"Custom takes a function from a set of attributes to True or False; got {self.preserves!r}"
            )

    def bind(self, rows: Rows, settings: Settings) -> Monotone:
        return self.over(rows.names[: rows.width], (rows.frame(),) if self.with_rows else ())

    def over(self, names: list[Hashable], arguments: tuple[Any, ...] = ()) -> Monotone:
        oracle = Monotone(len(names), _Named(self.preserves, Names(names), arguments))
        if not oracle.preserves((1 << len(names)) - 1):
            raise InputError("the criterion is false for all attributes together, so no subset can meet it; relax it")
        return oracle


@dataclass(frozen=True)
class _Named:
    preserves: Callable[..., Any]
    names: Names
    arguments: tuple[Any, ...]

    def __call__(self, chosen: int) -> bool:
        return bool(self.preserves(frozenset(self.names.of(chosen)), *self.arguments))
