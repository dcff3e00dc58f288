"""The values that flags take. A list is one line of CSV, which is also how `reducts` prints a reduct."""

from __future__ import annotations

import csv
import math
from argparse import ArgumentTypeError
from decimal import Decimal, InvalidOperation

from solverred.common.quoting import unguarded


def name(text: str) -> str:
    # In an ASCII locale Python hands over the bytes of other letters undecoded.
    return text.encode(errors="surrogateescape").decode(errors="replace")


def names(text: str) -> list[str]:
    try:
        fields = next(csv.reader([name(text).strip()], skipinitialspace=True, strict=True), [])
    except csv.Error:
        raise ArgumentTypeError(
            f'{text!r} is not a list; separate names with commas, and quote one that holds a comma: a,"b,c"'
        ) from None
    return [unguarded(field.strip()) for field in fields if field.strip()]


def _assignment(text: str, form: str) -> tuple[str, list[str]]:
    """What stands before the first equals sign outside quotes, and the list after it."""
    text = name(text)
    at = next((at for at, char in enumerate(text) if char == "=" and not text.count('"', 0, at) % 2), 0)
    left, right = text[:at].strip(), names(text[at + 1 :])
    if not left or not right:
        raise ArgumentTypeError(f"write it as {form}; got {text!r}")
    return left[1:-1].replace('""', '"') if left[0] == left[-1] == '"' else left, right


def order(text: str) -> tuple[str, list[str]]:
    return _assignment(text, "COL=worst,...,best")


def span(text: str) -> tuple[str, tuple[float, float]]:
    column, ends = _assignment(text, "COL=LOW,HIGH")
    try:
        low, high = map(float, ends)
    except ValueError:
        raise ArgumentTypeError(f"write it as COL=LOW,HIGH, with two numbers; got {text!r}") from None
    return column, (low, high)


def fee(text: str) -> tuple[Decimal, list[str]]:
    amount, group = _assignment(text, "FEE=a,b")
    try:
        return cost(amount), group
    except ValueError:
        raise ArgumentTypeError(f"write it as FEE=a,b, with a fee of zero or more; got {text!r}") from None


def cost(text: str) -> Decimal:
    try:
        amount = Decimal(text)
    except InvalidOperation:
        raise ValueError(text) from None
    if not amount.is_finite() or amount < 0 or not -300 < amount.adjusted() < 300:
        raise ValueError(text)
    return amount


def number(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"give a number, zero or more, such as 0.5; got {text!r}")


def numbers(text: str) -> list[float]:
    return [number(field) for field in names(text)]


def whole(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise ArgumentTypeError(f"give a whole number, zero or more; got {text!r}")
    return int(text)
