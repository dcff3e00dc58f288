"""Attribute names, and their numbers."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from solverred.common.options import existing
from solverred.errors import InputError
from solverred.model import bits


class Names:
    def __init__(self, names: Sequence[Hashable], set_aside: Collection[Hashable] = ()) -> None:
        self._names = tuple(names)
        self._numbers = {name: number for number, name in enumerate(self._names)}
        self._set_aside = set_aside
        self.everything = (1 << len(names)) - 1

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._names)

    def __getitem__(self, number: int) -> Hashable:
        return self._names[number]

    def mask(self, option: str, given: Any, lenient: bool = False) -> int:
        """The set of the given names. If `lenient`, those of columns that were set aside are passed over."""
        known = {**self._numbers, **dict.fromkeys(self._set_aside)} if self._set_aside else self._numbers
        names = existing(option, given, known, "attribute")
        for name in () if lenient else filter(self._set_aside.__contains__, names):
            raise InputError(f"{option}: {name!r} was set aside as an identifier; to use it, name it in keep= (--keep)")
        return bits.mask_of(self._numbers[name] for name in names if name in self._numbers)

    def of(self, mask: int) -> tuple[Hashable, ...]:
        return tuple([self._names[number] for number in bits.members(mask)])

    @cached_property
    def _array(self) -> np.ndarray:
        return np.fromiter(self._names, object, len(self._names))

    def of_each(self, block: np.ndarray) -> list[tuple[Hashable, ...]]:
        """`of` for many sets, given as rows of words."""
        members, starts = bits.to_members(block)
        flat, ends = tuple(self._array.take(members).tolist()), starts.tolist()
        return [flat[start:end] for start, end in pairwise(ends)]
