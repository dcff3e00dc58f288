"""What a criterion asks of a table's columns. This loads no library, since every criterion's definition uses it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass


@dataclass(frozen=True)
class Needs:
    decision: bool = True
    classes: bool = True
    """Whether the decision's values are compared for equality, so that a quantity will not do."""
    filled: bool = True
    """Whether every row must have its decision."""
    groups: tuple[Hashable, ...] = ()
    """The column that gives each row's subtable, if there is one."""
    named: tuple[Hashable, ...] = ()
    """The columns that its options name."""
