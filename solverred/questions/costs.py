"""Users' costs and constraints, checked and turned into the whole numbers and sets that the model holds."""

from __future__ import annotations

import math
import numbers
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

from solverred.common.options import listed
from solverred.errors import InputError, some
from solverred.model.constraints import Constraints
from solverred.model.names import Names
from solverred.table.cells import as_float

_LARGEST_TOTAL = 1 << 53
"""CP-SAT reports bounds as floats, which are exact up to here."""
_LEAST_DIGITS = 6
"""A cost that rounding would leave fewer digits is refused."""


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
    if not all(map(is_pair, shared)):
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


def is_pair(entry: object) -> bool:
    return isinstance(entry, tuple | list) and len(entry) == 2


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
        if any(amount % unit and amount < 10**_LEAST_DIGITS * unit for amount in amounts):
            least = float(min(filter(None, amounts)))
            raise InputError(
                f"costs run from {least:g} to {float(max(amounts)):g}, too far apart to add up exactly; "
                "round the small ones, or forbid an attribute instead of giving it a huge cost"
            )
    return [round(amount / unit) for amount in amounts], unit
