"""How many reducts there are, by size and by attribute."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from solverred.model import bits


@dataclass(frozen=True)
class Tally:
    """The counts are Python integers, since independent parts multiply."""

    by_size: np.ndarray
    by_attribute: np.ndarray

    @classmethod
    def of(cls, words: np.ndarray, width: int) -> Tally:
        by_size = np.bincount(bits.sizes_of(words), minlength=1)
        return cls(by_size.astype(object), bits.to_flags(words, width).sum(axis=0).astype(object))

    @property
    def total(self) -> int:
        return int(self.by_size.sum())

    def __add__(self, other: Tally) -> Tally:
        shorter, longer = sorted((self.by_size, other.by_size), key=len)
        return Tally(
            np.append(longer[: len(shorter)] + shorter, longer[len(shorter) :]), self.by_attribute + other.by_attribute
        )

    def __mul__(self, other: Tally) -> Tally:
        """The tally of all unions of a set from each, for sets over different attributes."""
        by_attribute = self.by_attribute * other.total + other.by_attribute * self.total
        return Tally(np.convolve(self.by_size, other.by_size), by_attribute)
