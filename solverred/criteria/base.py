"""What every criterion is made of."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from solverred.table.needs import Needs

if TYPE_CHECKING:
    import numpy as np

    from solverred.oracles.protocols import CriterionOracle, Settings
    from solverred.table.rows import Rows


class OptionFlag(NamedTuple):
    """How the command takes an option. Its spelling is the option's name, with hyphens."""

    kind: str | tuple[str, ...]
    """The values to choose from, or "number", "whole", "column", "columns", "off", "ranges" or "orders"."""
    help: str


def option(default: Any, kind: str | tuple[str, ...], help: str) -> Any:
    """A field of a criterion that is also a flag of the command."""
    return dataclasses.field(default=default, metadata={"flag": OptionFlag(kind, help)})


class Criterion(ABC):
    """The user's choice, as a frozen dataclass of its options. It holds no data, so one serves any number of tables."""

    name: ClassVar[str]

    @property
    def needs(self) -> Needs:
        return Needs()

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
        """The lower and upper approximations under `chosen`, where the criterion has such."""
        return None


class Approximations(NamedTuple):
    levels: tuple[str, ...]
    """What the parts of each key stand for."""
    masks: dict[Any, tuple[np.ndarray, np.ndarray]]
    """Per approximated set of rows, its lower and upper approximation."""


def _fields(criterion: Any) -> tuple[dataclasses.Field, ...]:
    return dataclasses.fields(criterion) if dataclasses.is_dataclass(criterion) else ()
