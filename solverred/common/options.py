"""Checks of users' options. This loads no library, so that the command's help needs none."""

from __future__ import annotations

import numbers
from collections.abc import Collection, Hashable, Iterable
from typing import Any

from solverred.errors import InputError, unknown_name

Columns = Hashable | Iterable[Hashable]
"""One column's name, or several."""


def listed(given: Any) -> list[Any]:
    """An option that takes several things, given none, one or several."""
    if given is None:
        return []
    return [given] if isinstance(given, str | bytes) or not isinstance(given, Iterable) else list(given)


def is_hashable(value: object) -> bool:
    """Unlike `isinstance(value, Hashable)`, this looks inside tuples."""
    try:
        hash(value)
    except TypeError:
        return False
    return True


def one_or_several(given: Any, known: Collection[Hashable]) -> list[Any]:
    """As `listed`, but a known tuple is one name: columns and rows with several levels are named so."""
    return [given] if isinstance(given, tuple) and is_hashable(given) and given in known else listed(given)


def existing(option: str, given: Any, known: Collection[Hashable], noun: str = "column") -> list[Hashable]:
    """The names given for an option, each once, after checking that they are known."""
    names = one_or_several(given, known)
    for name in names:
        if not is_hashable(name):
            raise InputError(f"{option} takes {noun} names; got {name!r}")
        if name not in known:
            raise unknown_name(option, name, known, noun)
    return list(dict.fromkeys(names))


def whole(option: str, value: Any, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{option} must be a whole number, {least} or more; got {value!r}")
    return int(value)


def share(option: str, value: Any, of: str = "the rows") -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{option} must be a share of {of}, from 0 to 1; got {value!r}")
    return float(value)
