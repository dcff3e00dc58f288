"""A user's own criterion."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from solverred.criteria.base import Criterion
from solverred.errors import InputError
from solverred.table.needs import Needs

if TYPE_CHECKING:
    from solverred.oracles.protocols import CriterionOracle, Settings
    from solverred.table.rows import Rows

_PROVISO = (
    "This is right, and a minimum is optimal, if your function is monotone: true for a set, then for its supersets."
)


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

    def bind(self, rows: Rows, settings: Settings) -> CriterionOracle:
        return self.over(rows.names[: rows.width], (rows.frame(),) if self.with_rows else ())

    def over(self, attributes: Sequence[Hashable], arguments: tuple[Any, ...] = ()) -> CriterionOracle:
        from solverred.model.names import Names
        from solverred.oracles.monotone import Monotone

        names = Names(attributes)
        oracle = Monotone(len(names), lambda chosen: self.preserves(frozenset(names.of(chosen)), *arguments))
        if not oracle.preserves(names.everything):
            raise InputError("the criterion is false for all attributes together, so no subset can meet it; relax it")
        oracle.remarks = (_PROVISO,)
        return oracle
