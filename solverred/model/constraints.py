"""Costs and constraints, checked and turned into whole numbers and sets of attribute numbers."""

from __future__ import annotations

import math
import numbers
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

from solverred.common.options import listed
from solverred.errors import InputError, some
from solverred.model import bits
from solverred.model.names import Names
from solverred.table.cells import as_float

_LARGEST_TOTAL = 1 << 53
"""CP-SAT reports bounds as floats, which are exact up to here."""


@dataclass(frozen=True)
class Constraints:
    costs: tuple[int, ...]
    fees: tuple[tuple[int, int], ...] = ()
    """Each fee, with the group of attributes that incurs it."""
    required: int = 0
    forbidden: int = 0
    exclusive: tuple[int, ...] = ()
    unit: Fraction = Fraction(1)
    """What a cost of 1 here is worth to the user."""

    @classmethod
    def none(cls, width: int) -> Constraints:
        return cls((1,) * width)

    def by_size(self) -> Constraints:
        return replace(self, costs=(1,) * len(self.costs), fees=(), unit=Fraction(1))

    def cost(self, chosen: int) -> int:
        own = sum(self.costs[attribute] for attribute in bits.members(chosen))
        return own + sum(fee for fee, group in self.fees if group & chosen)

    def shown(self, cost: int) -> int | float:
        """A cost in the user's units."""
        return cost * self.unit.numerator if self.unit.denominator == 1 else float(cost * self.unit)

    @property
    def total(self) -> int:
        return sum(self.costs) + sum(fee for fee, _ in self.fees)

    @property
    def unrestricted(self) -> bool:
        return not (self.required or self.forbidden or self.exclusive)

    def allows(self, chosen: int) -> bool:
        """Whether `chosen` holds nothing forbidden and at most one attribute of each exclusive group."""
        return not chosen & self.forbidden and all((chosen & group).bit_count() <= 1 for group in self.exclusive)

    def open_to(self, chosen: int) -> int:
        """The attributes that may each be added to `chosen`."""
        closed = chosen | self.forbidden
        for group in self.exclusive:
            closed |= group if group & chosen else 0
        return ((1 << len(self.costs)) - 1) & ~closed

    def dearest_first(self, chosen: int) -> list[int]:
        """The order in which to prune `chosen`: required attributes never go, and equal costs go in column order."""
        return sorted(bits.members(chosen & ~self.required), key=lambda attribute: -self.costs[attribute])

    def violations(self, chosen: int, names: Names) -> tuple[str, ...]:
        return (
            *(f"require: {name!r} is missing" for name in names.of(self.required & ~chosen)),
            *(f"forbid: {name!r} is used" for name in names.of(self.forbidden & chosen)),
            *(
                f"at_most_one: {' and '.join(map(repr, names.of(group & chosen)))} are used together"
                for group in self.exclusive
                if (group & chosen).bit_count() > 1
            ),
        )


def declare(
    names: Names,
    costs: Mapping[Any, Any] | None = None,
    shared_costs: Iterable[tuple[Any, Iterable[Hashable]]] = (),
    require: Hashable | Iterable[Hashable] = (),
    forbid: Hashable | Iterable[Hashable] = (),
    at_most_one: Iterable[Iterable[Hashable]] = (),
) -> Constraints:
    """Check the user's options against the attributes' names."""
    groups = listed(at_most_one)
    if any(isinstance(group, str) or not isinstance(group, Iterable) for group in groups):
        raise InputError(f"at_most_one takes a list of groups, such as [['a', 'b']]; got {at_most_one!r}")
    shared = listed(shared_costs)
    if any(not isinstance(entry, tuple | list) or len(entry) != 2 for entry in shared):
        raise InputError(f"shared_costs takes pairs such as [(5, ['a', 'b'])]; got {shared_costs!r}")
    constraints = replace(
        Constraints.none(len(names)),
        required=names.mask("require", require),
        forbidden=names.mask("forbid", forbid, lenient=True),
        exclusive=tuple(names.mask("at_most_one", group, lenient=True) for group in groups),
    )
    if costs is None and not shared:
        return constraints
    fee_groups = [names.mask("shared_costs", group, lenient=True) for _, group in shared]
    fees = [
        _amount(f"shared_costs: the fee for {some(names.of(group))}", fee)
        for (fee, _), group in zip(shared, fee_groups, strict=True)
    ]
    whole, unit = _whole_numbers([*_own_costs(names, costs), *fees])
    return replace(
        constraints,
        costs=tuple(whole[: len(names)]),
        fees=tuple(zip(whole[len(names) :], fee_groups, strict=True)),
        unit=unit,
    )


def _own_costs(names: Names, costs: Mapping[Any, Any] | None) -> list[Fraction]:
    if costs is None:
        return [Fraction(1)] * len(names)
    if not hasattr(costs, "items"):
        raise InputError(f"costs must map each attribute to a number; got a {type(costs).__name__}")
    given = dict(costs.items())
    if absent := names.of(names.everything & ~names.mask("costs", list(given), lenient=True)):
        raise InputError(f"costs: no cost for {some(absent)}; give one for every attribute, or ignore the column")
    return [_amount(f"costs: the cost of {name!r}", given[name]) for name in names]


def _amount(subject: str, value: object) -> Fraction:
    if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal) or not 0 <= as_float(value) < math.inf:
        raise InputError(f"{subject} must be a finite number, zero or more; got {value!r}")
    return Fraction(str(value))  # a float means the decimal that it prints as


def _whole_numbers(amounts: Sequence[Fraction]) -> tuple[list[int], Fraction]:
    """The amounts as multiples of their largest common unit, and that unit."""
    denominator = math.lcm(*(amount.denominator for amount in amounts))
    unit = Fraction(math.gcd(*(int(amount * denominator) for amount in amounts)) or denominator, denominator)
    if sum(amounts) / unit > _LARGEST_TOTAL:
        unit = Fraction(10) ** math.ceil(math.log10(sum(amounts) / (_LARGEST_TOTAL - len(amounts))))
        if any(amount % unit and amount < 10**6 * unit for amount in amounts):
            least = float(min(filter(None, amounts)))
            raise InputError(
                f"costs run from {least:g} to {float(max(amounts)):g}, too far apart to add up exactly; "
                "round the small ones, or forbid an attribute instead of giving it a huge cost"
            )
    return [round(amount / unit) for amount in amounts], unit
