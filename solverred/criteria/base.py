"""What every criterion is made of."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from solverred.table.needs import Needs

if TYPE_CHECKING:
    from solverred.oracles.protocols import Approximations, CriterionOracle, Settings
    from solverred.table.rows import Rows


class OptionFlag(NamedTuple):
    """How the command takes an option. Its spelling is the option's name, with hyphens."""

    kind: str | tuple[str, ...]
    """The values to choose from, or "number", "whole", "column", "columns", "off", "ranges" or "orders"."""
    help: str


def option(default: Any, kind: str | tuple[str, ...], help: str) -> Any:
    """A field of a criterion that is also a flag of the command."""
    return dataclasses.field(default=default, metadata={"flag": OptionFlag(kind, help)})


def epsilon() -> Any:
    return option(0.0, "number", "the share of what all attributes achieve that may be given up, from 0 to 1")


class Criterion(ABC):
    """The user's choice, as a frozen dataclass of its options. It holds no data, so one serves any number of tables."""

    name: ClassVar[str]
    approximated: ClassVar[tuple[str, ...]] = ("class",)
    """What names each set of rows that has approximations."""

    @property
    def needs(self) -> Needs:
        return Needs()

    @property
    def tolerance(self) -> float | None:
        """The ε by which the criterion's own measure of the whole table may fall short. None if rows are judged singly.

        With one, the oracle's requirements are enough for a set to preserve, but are not all needed.
        """
        return None

    @abstractmethod
    def bind(self, rows: Rows, settings: Settings) -> CriterionOracle:
        """The oracle for these rows, which have nothing added or removed since they were compacted."""

    @classmethod
    def flags(cls) -> dict[str, OptionFlag]:
        return {field.name: field.metadata["flag"] for field in _fields(cls) if "flag" in field.metadata}

    def options(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in _fields(self)}

    def notes(self, oracle: CriterionOracle, label: Callable[[Sequence[int]], Sequence[Hashable]]) -> tuple[str, ...]:
        """What every result should say about the current rows. `label` names rows by their numbers."""
        return ()

    def approximations(self, oracle: CriterionOracle, rows: Rows, chosen: int) -> Approximations | None:
        """Those under `chosen`, each named by a tuple of `approximated`, where the criterion has such."""
        if rows.decision is None or oracle.measure is None or (found := oracle.measure.approximations(chosen)) is None:
            return None
        classes = rows.decision.listed_levels()
        return (((classes[code - 1],), lower, upper) for code, lower, upper in found)


def _fields(criterion: Any) -> tuple[dataclasses.Field, ...]:
    return dataclasses.fields(criterion) if dataclasses.is_dataclass(criterion) else ()
