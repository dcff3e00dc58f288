"""A result as a few lines and tables, and that as text for a terminal or HTML for a notebook."""

from __future__ import annotations

import html
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from solverred.common.wording import printable


@dataclass(frozen=True)
class TextTable:
    headings: Sequence[str]
    rows: Sequence[Sequence[Any]]
    numeric: Sequence[str] = ()
    """The headings of the columns that are aligned to the right."""

    def text(self) -> str:
        cells = [[printable(_cell(cell)) for cell in row] for row in (self.headings, *self.rows)]
        widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

        def padded(cell: str, heading: str, width: int) -> str:
            gap = " " * (width - _width(cell))
            return gap + cell if heading in self.numeric else cell + gap

        return "\n".join("  ".join(map(padded, row, self.headings, widths)).rstrip() for row in cells)

    def html(self) -> str:
        sides = ["right" if heading in self.numeric else "left" for heading in self.headings]

        def line(tag: str, row: Sequence[Any]) -> str:
            cells = zip(sides, (html.escape(_cell(cell)) for cell in row), strict=True)
            return (
                "<tr>" + "".join(f'<{tag} style="text-align:{side}">{cell}</{tag}>' for side, cell in cells) + "</tr>"
            )

        body = "".join(line("td", row) for row in self.rows)
        return f"<table><thead>{line('th', self.headings)}</thead><tbody>{body}</tbody></table>"


View = Sequence[str | TextTable]
"""The first line is the headline. Empty lines and tables are left out."""


def _parts(view: View) -> list[str | TextTable]:
    return [part for part in view if (part.rows if isinstance(part, TextTable) else part)]


def as_text(view: View) -> str:
    parts = [f"\n{part.text()}\n" if isinstance(part, TextTable) else printable(part) for part in _parts(view)]
    return "\n".join(parts).replace("\n\n\n", "\n\n").rstrip("\n")


def as_html(view: View) -> str:
    parts = [part.html() if isinstance(part, TextTable) else f"<div>{html.escape(part)}</div>" for part in _parts(view)]
    # The classes keep a notebook from reading what stands between two dollar signs as mathematics.
    opening = '<div class="tex2jax_ignore mathjax_ignore">'
    return f'{opening}<div style="font-weight:bold">{parts[0]}</div>{"".join(parts[1:])}</div>'


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:,}" if isinstance(value, int | float) else str(value)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)
