"""The report's building blocks. Only `Markup` is trusted, and any other value is escaped on its way into a page."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import pandas as pd
from markupsafe import Markup, escape

_BLUE = (37, 99, 170)


def joined(*parts: Any) -> Markup:
    return Markup().join(parts)


def tag(name: str, *children: Any, **attributes: Any) -> Markup:
    """An element. In a keyword, an underscore is a hyphen, or nothing at the end."""
    settings = "".join(f' {key.rstrip("_").replace("_", "-")}="{escape(value)}"' for key, value in attributes.items())
    return Markup(f"<{name}{settings}>{joined(*children)}</{name}>")


def remark(*text: Any) -> Markup:
    return tag("p", *text, class_="remark")


def warning(*text: Any) -> Markup:
    return tag("p", *text, class_="warning")


def chips(names: Sequence[Hashable], most: int | None = None, marked: Iterable[Hashable] = ()) -> Markup:
    """Names, each in a box of its own, so that no comma or space in one can be misread."""
    strong = set(marked)
    boxes = [joined(tag("bdi", name, class_="chip core" if name in strong else "chip"), " ") for name in names[:most]]
    return joined(*boxes, f"and {len(names) - len(boxes):,} more" if len(names) > len(boxes) else "")


def number(value: Any) -> Markup:
    """A cell that is aligned to the right."""
    return _Cell(tag("td", f"{value:,}" if isinstance(value, int | float) else value, class_="number"))


class _Cell(Markup):
    """A whole cell, which `table` does not wrap in another."""


def bar(share: float, strong: bool = False, hollow: bool = False) -> Markup:
    width = f"width:{100 * share:.2f}%" + (";min-width:1px" if share else "")
    return _Cell(tag("td", tag("div", class_="bar" + " core" * strong + " open" * hollow, style=width), class_="track"))


def table(headings: Sequence[Any], rows: Sequence[Sequence[Any]], kind: str = "") -> Markup:
    numeric = [isinstance(cell, _Cell) for cell in rows[0]] if rows else [False] * len(headings)
    head = (tag("th", text, class_="number" * right) for text, right in zip(headings, numeric, strict=True))
    body = (tag("tr", *(cell if isinstance(cell, _Cell) else tag("td", cell) for cell in row)) for row in rows)
    whole = tag("table", tag("thead", tag("tr", *head)), tag("tbody", *body), class_=kind)
    return tag("div", whole, class_="scroll")


def folded(headings: Sequence[Any], rows: Sequence[Sequence[Any]], most: int, kind: str = "") -> Markup:
    """A table whose rows after the first `most` open on a click."""
    if len(rows) <= most:
        return table(headings, rows, kind)
    rest = tag("details", tag("summary", f"{len(rows) - most:,} more"), table(headings, rows[most:], kind))
    return joined(table(headings, rows[:most], kind), rest)


def heat_map(matrix: pd.DataFrame) -> Markup:
    top = float(matrix.to_numpy().max()) or 1.0

    def cell(value: float) -> Markup:
        depth = value / top
        red, green, blue = (round(255 - (255 - full) * depth) for full in _BLUE)
        ink = "#fff" if depth > 0.65 else "#111" if value else "#888"
        text = "0" if not value else f"{value:.3f}" if value >= 0.0005 else "<0.001"
        return _Cell(tag("td", text, style=f"background:rgb({red},{green},{blue});color:{ink}"))

    rows = [(name, *map(cell, values)) for name, values in zip(matrix.index, matrix.to_numpy().tolist(), strict=True)]
    return table(["subtable", *matrix.columns], rows, "heat")
