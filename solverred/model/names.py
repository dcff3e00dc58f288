"""Attribute names, and their numbers."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from solverred.common.options import listed
from solverred.errors import InputError, unknown_name
from solverred.model import bits


class Names:
    def __init__(self, names: Sequence[Hashable], noun: str = "attribute") -> None:
        self._names = tuple(names)
        self._numbers = {name: number for number, name in enumerate(self._names)}
        self._noun = noun
        self.everything = (1 << len(names)) - 1

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._names)

    def __getitem__(self, number: int) -> Hashable:
        return self._names[number]

    def numbers(self, option: str, given: Any) -> list[int]:
        # A tuple is one name where the columns have several levels.
        is_one = isinstance(given, tuple) and all(isinstance(part, Hashable) for part in given)
        names = [given] if is_one and given in self._numbers else listed(given)
        for name in names:
            if not isinstance(name, Hashable):
                raise InputError(f"{option} takes {self._noun} names; got {name!r}")
            if name not in self._numbers:
                raise unknown_name(option, name, self._names, self._noun)
        return [self._numbers[name] for name in names]

    def mask(self, option: str, given: Any) -> int:
        return bits.mask_of(self.numbers(option, given))

    def of(self, mask: int) -> tuple[Hashable, ...]:
        return tuple([self._names[number] for number in bits.members(mask)])
