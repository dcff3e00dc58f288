"""What a set of attributes costs, and which sets are allowed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from solverred.model import bits
from solverred.model.names import Names


@dataclass(frozen=True)
class Constraints:
    costs: tuple[int, ...]
    fees: tuple[tuple[int, int], ...] = ()
    """Each fee, with the group of attributes that incurs it."""
    required: int = 0
    forbidden: int = 0
    exclusive: tuple[int, ...] = ()
    """Groups of which one attribute at most may be used."""
    unit: Fraction = Fraction(1)
    """What a cost of 1 here is worth to the user."""
    own: Callable[[Any, Sequence[Any]], object] | None = None
    """Adds the user's own constraints to a CP-SAT model, given the attributes' variables. They need not be monotone."""

    @classmethod
    def none(cls, width: int) -> Constraints:
        return cls((1,) * width)

    def by_size(self) -> Constraints:
        return replace(self, costs=(1,) * len(self.costs), fees=(), unit=Fraction(1))

    def among(self, attributes: Sequence[int], taken: int = 0) -> Constraints:
        """The same for these attributes alone, numbered by position. The fees that `taken` incurs are paid already."""

        def local(group: int) -> int:
            return bits.mask_of(at for at, attribute in enumerate(attributes) if group >> attribute & 1) if group else 0

        fees = tuple((fee, local(group)) for fee, group in self.fees if not group & taken and local(group))
        costs, exclusive = tuple(map(self.costs.__getitem__, attributes)), filter(None, map(local, self.exclusive))
        return Constraints(costs, fees, local(self.required & ~taken), 0, tuple(exclusive), self.unit)

    def cost(self, chosen: int) -> int:
        prices = sum(self.costs[attribute] for attribute in bits.members(chosen))
        return prices + sum(fee for fee, group in self.fees if group & chosen)

    def shown(self, cost: int) -> int | float:
        """A cost in the user's units."""
        return cost * self.unit.numerator if self.unit.denominator == 1 else float(cost * self.unit)

    @property
    def total(self) -> int:
        return sum(self.costs) + sum(fee for fee, _ in self.fees)

    @property
    def coupled(self) -> bool:
        """Whether choosing one attribute changes what another costs, or whether it is allowed."""
        return bool(self.fees or self.exclusive or self.own)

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

    def start_from(self, given: int) -> int:
        """The required attributes, and as many of the given ones as are allowed."""
        chosen = self.required
        if self.allows(chosen | given):
            return chosen | given
        for attribute in bits.members(given):
            chosen |= 1 << attribute & self.open_to(chosen)
        return chosen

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
