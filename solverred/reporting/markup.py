"""The report's building blocks. Only `Markup` is trusted, and any other value is escaped on its way into a page."""

from __future__ import annotations

import html
import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import pandas as pd

from solverred.results.answers import Point

_PLOT_WIDTH, _PLOT_HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 720, 250, 56, 20, 12, 44
_BLUE = (37, 99, 170)


class Markup(str):
    """Text that is already HTML."""


def joined(*parts: Any) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else html.escape(str(part)) for part in parts))


def tag(name: str, *children: Any, **attributes: Any) -> Markup:
    """An element. In a keyword, an underscore is a hyphen, or nothing at the end."""
    settings = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"' for key, value in attributes.items()
    )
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


def bar(share: float, strong: bool = False) -> Markup:
    width = f"width:{100 * share:.2f}%" + (";min-width:1px" if share else "")
    return _Cell(tag("td", tag("div", class_="bar core" if strong else "bar", style=width), class_="track"))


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


def step_chart(points: Sequence[Point], across: str) -> Markup:
    """Dependency against budget, as steps. A point that is not proven is hollow."""
    most = float(points[-1].budget) or 1.0
    right, floor = _PLOT_WIDTH - _RIGHT, _PLOT_HEIGHT - _BOTTOM

    def x(budget: float) -> float:
        return round(_LEFT + (right - _LEFT) * budget / most, 1)

    def y(dependency: float) -> float:
        return round(floor - (floor - _TOP) * dependency, 1)

    parts = []
    for level in (0, 0.25, 0.5, 0.75, 1):
        parts.append(tag("line", x1=_LEFT, x2=right, y1=y(level), y2=y(level), class_="grid"))
        parts.append(tag("text", f"{level:g}", x=_LEFT - 10, y=y(level) + 4, text_anchor="end"))
    whole = all(isinstance(point.budget, int) for point in points)
    parts += [tag("text", f"{at:,g}", x=x(at), y=floor + 20, text_anchor="middle") for at in _ticks(most, whole)]
    steps = "".join(f"H{x(point.budget)}V{y(point.dependency)}" for point in points[1:])
    parts.append(tag("path", d=f"M{x(points[0].budget)},{y(points[0].dependency)}{steps}", class_="steps"))
    for point in points:
        title, kind = tag("title", f"{point.budget:,}: {point.dependency:.4f}"), "dot" if point.proven else "dot open"
        parts.append(tag("circle", title, cx=x(point.budget), cy=y(point.dependency), r=4, class_=kind))
    parts.append(tag("text", across, x=(_LEFT + right) / 2, y=_PLOT_HEIGHT - 4, text_anchor="middle"))
    parts.append(tag("text", "dependency", transform=f"translate(12,{y(0.5)}) rotate(-90)", text_anchor="middle"))
    box = f"0 0 {_PLOT_WIDTH} {_PLOT_HEIGHT}"
    return tag("svg", *parts, viewBox=box, role="img", aria_label=f"Dependency against {across}")


def _ticks(most: float, whole: bool) -> list[float]:
    power = 10.0 ** math.floor(math.log10(most / 10))
    step = max(next(power * factor for factor in (1, 2, 5, 10) if most / (power * factor) <= 12), float(whole))
    return [step * at for at in range(int(most / step + 1e-9) + 1)]
