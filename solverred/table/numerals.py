"""Numbers as people write them. No integer is ever rounded, and no code loses its leading zeros."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np

MISSING = frozenset({"", "?", "<null>"})
MISSING_AMONG_NUMBERS = frozenset({"na", "n/a", "nan", "-nan", "null", "#n/a", "<na>"})
EXACT_IN_FLOAT = 2**53

_EXPONENT = r"(?:[eE][+-]?\d{1,3})?"


def _pattern(decimal: str, thousands: str) -> str:
    plain = rf"(?:\d+(?:[{decimal}]\d*)?|[{decimal}]\d+){_EXPONENT}"
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}\u00a0\u202f]\d{{3}})+(?:[{decimal}]\d+)?"
    return rf"[+\-\u2212]?(?:{plain}|{grouped})"


NUMBER = {".": re.compile(_pattern(".", ",")), ",": re.compile(_pattern(",", "."))}
_ANY_NUMBER = re.compile(f"{_pattern('.', ',')}|{_pattern(',', '.')}")
_TO_PLAIN = {
    ".": str.maketrans("\u2212", "-", ",\u00a0\u202f"),
    ",": str.maketrans("\u2212,", "-.", ".\u00a0\u202f"),
}
WHOLE = re.compile(r"[+-]?\d+(?:\.0*)?")
_LEADING_ZERO = re.compile(r"^0\d", re.MULTILINE)


def is_number(text: str) -> bool:
    return _ANY_NUMBER.fullmatch(text) is not None


def numbers_and_words(texts: Iterable[str]) -> tuple[list[str], list[str]]:
    """The texts that spell numbers, and the others. The likes of NA are neither."""
    numbers, words = [], []
    for text in texts:
        if text.isdecimal() or is_number(text):
            numbers.append(text)
        elif text not in MISSING and text.lower() not in MISSING_AMONG_NUMBERS:
            words.append(text)
    return numbers, words


def decimal_marks(numbers: Sequence[str]) -> list[str]:
    """The decimal marks under which all of these are numbers."""
    return [mark for mark, pattern in NUMBER.items() if all(map(pattern.fullmatch, numbers))]


def are_codes(numbers: Sequence[str]) -> bool:
    """Whether these are strings of digits of which some begin with a zero, like postal codes."""
    return _LEADING_ZERO.search("\n".join(numbers)) is not None and all(map(str.isdecimal, numbers))


def parse(numbers: Sequence[str], decimal: str) -> np.ndarray:
    """The values: int64 if all are whole, else float64, or objects where either type would change an integer."""
    joined = "\n".join(numbers)
    if decimal == "," or "," in joined or not joined.isascii():
        numbers = joined.translate(_TO_PLAIN[decimal]).split("\n") if numbers else []
    values = np.fromiter(map(float, numbers), np.float64, len(numbers))
    whole = bool((values == np.floor(values)).all())
    large = np.flatnonzero(np.abs(values) >= EXACT_IN_FLOAT).tolist()
    if len(large) == 0:
        return values.astype(np.int64) if whole else values
    if np.isfinite(values).all() and all("e" in numbers[index].lower() for index in large):
        return values  # 6.02e23 is a measurement, not a long integer
    exact = [Decimal(number) for number in numbers]
    if all(-(2**63) <= value < 2**63 and value == value.to_integral_value() for value in exact):
        return np.array([int(value) for value in exact], np.int64)
    return np.array([_shortest(value) for value in exact], dtype=object)


def read_all(texts: Sequence[str]) -> list[int | float | None] | None:
    """Each text's number, with None where it is missing. None if one is a word, or the decimal mark is unsure."""
    numbers, words = numbers_and_words(texts)
    marks = decimal_marks(numbers)
    if words or not marks or (len(marks) > 1 and "," in "".join(numbers)):
        return None
    parsed = parse(numbers, marks[0])
    values = dict(zip(numbers, parsed.tolist(), strict=True))
    return None if parsed.dtype == object else [values.get(text) for text in texts]


def _shortest(value: Decimal) -> str:
    text = f"{value:f}"
    return text.rstrip("0").removesuffix(".") if "." in text else text
