"""Which separator and quote a delimited text uses, and its rows under them."""

from __future__ import annotations

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from solverred.errors import InputError
from solverred.io.tables.layout import Record, is_blank
from solverred.table.numerals import is_number

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_UNSPLIT = re.compile(r"[,;|\t]|\d +-?\d")
_OPENS_QUOTE = {quote: re.compile(rf"(?:^|[,;|\t ]){quote}", re.MULTILINE) for quote in "\"'"}
_IS_QUOTED = {
    quote: re.compile(rf"(?:^|(?<=[,;|\t ])){quote}[^{quote}\n]*{quote}(?=[,;|\t ]|$)", re.MULTILINE) for quote in "\"'"
}
_CODE_FENCE = ["```"]
_SAMPLE_CHARACTERS = 30_000


@dataclass(frozen=True)
class Dialect:
    separator: str
    """A space stands for any run of spaces and tabs."""
    quote: str = '"'

    @property
    def name(self) -> str:
        word = next((word for word, mark in SEPARATORS.items() if mark == self.separator), repr(self.separator))
        return f"{word}-separated text"

    def records(self, lines: Iterable[str]) -> Iterator[Record]:
        """The non-blank rows, each with the number of its first line."""
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        lines, passed = itertools.tee(lines)
        reader = self._reader(lines, strict=False)
        line = 1
        try:
            for row in reader:
                if reader.line_num == line:
                    next(passed)
                else:
                    # A quote that is never closed swallows the rows below it, which only strict parsing notices.
                    spanned = itertools.islice(passed, reader.line_num - line + 1)
                    next(self._reader((text.rstrip() + "\n" for text in spanned), strict=True))
                if row and (row[0].isalnum() or not (is_blank(row) or row == _CODE_FENCE)):
                    yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"line {line} has a quote that is not closed, or a huge cell ({error}); mend it") from None

    def unquoted(self, cell: str) -> str:
        """One cell as `records` would give it."""
        cell = cell.replace("\t", " ") if self.separator == " " else cell
        return next(self._reader([cell], strict=False))[0] if cell.startswith(self.quote) else cell

    def _reader(self, lines: Iterable[str], strict: bool) -> csv._reader:  # type: ignore[name-defined]
        return csv.reader(lines, delimiter=self.separator, quotechar=self.quote, skipinitialspace=True, strict=strict)


def separator_named(name: str) -> str:
    separator = {**SEPARATORS, "\\t": "\t"}.get(name, name) if isinstance(name, str) else ""
    if len(separator) != 1 or separator in "\"'\r\n":
        raise InputError(f"separator (--separator) must be one character or {', '.join(SEPARATORS)}; got {name!r}")
    return separator


def find_dialect(lines: Iterable[str], separator: str | None) -> Dialect:
    sample: list[str] = []
    size = 0
    for line in lines:
        if line.strip():
            sample.append(line)
            size += len(line)
        if len(sample) >= 100 or (size > _SAMPLE_CHARACTERS and len(sample) >= 8):
            break
    quote = _find_quote("".join(sample))
    if separator is not None:
        return Dialect(separator_named(separator), quote)
    if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])):
        return Dialect(separator_named(hint[1]), quote)
    candidates = [Dialect(mark, quote) for mark in SEPARATORS.values() if any(mark in line for line in sample)]
    scores = {dialect: _regularity(dialect, sample) for dialect in candidates}
    return max((dialect for dialect in candidates if scores[dialect]), key=scores.__getitem__, default=Dialect(","))


def _find_quote(text: str) -> str:
    """The apostrophe is a quote only if it encloses whole cells, and nearly every one that opens a cell does."""
    if "'" not in text:
        return '"'
    enclosed = len(_IS_QUOTED["'"].findall(text))
    opened = len(_OPENS_QUOTE["'"].findall(text))
    return "'" if enclosed >= 0.8 * opened and enclosed > len(_OPENS_QUOTE['"'].findall(text)) else '"'


def _regularity(dialect: Dialect, lines: Sequence[str]) -> float:
    """High when the rows come out equally long, and their cells do not look as if they were still to be split."""
    rows = []
    try:
        for _, row in dialect.records(lines):
            rows.append(row)
    except InputError:
        pass  # the sample may end inside a quoted cell
    lengths = Counter(len(row) for row in rows if len(row) > 1)
    if not lengths:
        return 0
    length, count = lengths.most_common(1)[0]
    if 2 * count < sum(len(row) == 1 for row in rows[len(rows) // 2 :]) + 1:
        return 0
    cells = [cell for row in rows[-20:] if len(row) == length for cell in row[:50]]
    unsplit = sum(_UNSPLIT.search(cell) is not None and not is_number(cell.strip()) for cell in cells)
    score = count / len(lines) * (1 - 0.6 * unsplit / max(1, len(cells)))
    # Spaces occur in values all the time, so they separate only when nothing else does.
    return 0.75 * score if dialect.separator == " " else score
