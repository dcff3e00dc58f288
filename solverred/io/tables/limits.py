"""How large a table may be. Readers check a size before they allocate for it."""

from __future__ import annotations

import numpy as np

from solverred.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 250_000
MAX_CELLS = 600_000_000
MAX_BYTES = 8 << 30
MAX_LINE_BYTES = 64 << 20


def check_size(rows: int = 0, columns: int = 0) -> None:
    _check(rows, MAX_ROWS, "rows")
    _check(columns, MAX_COLUMNS, "columns")
    check_cells(rows * columns)


def check_cells(count: int) -> None:
    _check(count, MAX_CELLS, "cells")


def _check(count: int, limit: int, noun: str) -> None:
    if count > limit:
        raise InputError(f"the table has more than {limit:,} {noun}, which is the limit; use a part of it")


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the content is larger than {MAX_BYTES:,} bytes, which is the limit; use a part of it")


class TextMeter:
    """Checks the limits on text that arrives in blocks, without keeping or parsing it."""

    def __init__(self) -> None:
        self.open_line = 0
        self.spaces = 0
        self.counts = dict.fromkeys((b"\n", b"\r", b",", b";", b"\t", b"|"), 0)

    def add(self, block: bytes) -> None:
        octets = np.frombuffer(block, np.uint8)
        for mark in self.counts:
            if mark in block:
                self.counts[mark] += int(np.count_nonzero(octets == ord(mark)))
        line_end = max(block.rfind(b"\n"), block.rfind(b"\r"))
        self.open_line = len(block) - line_end - 1 if line_end >= 0 else self.open_line + len(block)
        if self.open_line > MAX_LINE_BYTES:
            raise InputError(f"a line is longer than {MAX_LINE_BYTES:,} bytes, which is the limit; is this a table?")
        newlines, returns, *separators = self.counts.values()
        if max(separators) < max(newlines, returns):
            self.spaces += int(np.count_nonzero((octets[1:] == ord(" ")) & (octets[:-1] > ord(" "))))
        # Titles and declarations are lines but no rows, so allow for them.
        _check(max(newlines, returns) - MAX_COLUMNS, MAX_ROWS, "rows")
        check_cells(max(*separators, self.spaces))
