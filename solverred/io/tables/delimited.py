"""CSV, TSV and space-separated text."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial

from solverred.io.tables.dialects import Dialect, find_dialect
from solverred.io.tables.grid import Cells, Grid, Numbers, encode_rows
from solverred.io.tables.layout import Layout, Record, find_layout, line_of, name_columns, regular_rows, take_sample
from solverred.io.tables.long_text import read_long_text
from solverred.io.tables.sources import Text


@dataclass(frozen=True)
class _Body:
    """The rows below the header. They are parsed again to place an error, so that no line numbers are kept."""

    text: Text
    dialect: Dialect
    layout: Layout

    def records(self) -> Iterator[Record]:
        return itertools.islice(self.dialect.records(self.text.lines()), self.layout.first_row, None)

    def cells(self) -> list[Cells]:
        remedy = f"mend the line, or if this is not {self.dialect.name}, give separator= (--separator)"
        return encode_rows(regular_rows(self.records(), self.layout.width, remedy), self.layout.width)


def read_delimited(text: Text, header: bool | None, separator: str | None, expected: Collection[str]) -> Grid:
    dialect = find_dialect(text.lines(), separator)
    sample = take_sample(dialect.records(text.lines()))
    layout = find_layout(sample, header, expected)
    body = _Body(text, dialect, layout)
    contents: list[Cells] | list[Cells | Numbers]
    contents = read_long_text(text, dialect, sample[layout.first_row :], layout.width) or body.cells()
    columns = name_columns(layout, contents, least=len(expected))
    locate = partial(line_of, body.records)
    return Grid(dialect.name, columns, locate, header=layout.headings is not None, notes=layout.notes())
