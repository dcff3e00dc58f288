"""Identifiers: columns that name rows instead of describing them.

Such a column tells nearly all rows apart, so left among the conditions it is a tiny reduct that says nothing about new
rows. This one rule serves files, frames, the selector and the evaluations.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from solverred.table import numerals

LEAST_ROWS = 20
"""Among fewer rows, even a real category may have a value of its own in most of them."""
_DISTINCT_UNDER_HEADING = 0.9
"""The share of distinct integers that suffices under an ID-like heading, since some records come twice."""
_RUN_DENSITY = 0.6
"""The share of its range that a running number fills. It is below 1, since rows are often dropped."""
_MOST_STRAY_WORDS = 20
"""With more different words than this, a column of mostly numbers holds codes such as ticket numbers."""
_LONGEST_INTEGER = 19

ID_HEADING = re.compile(r"(?i:(.*[ _.-])?(id|uuid)|id[ _].*|unnamed: \d+|编号|序号|編號)|.*[a-z](ID|Id)")
"""Headings that can mean nothing else."""
LABEL_HEADING = re.compile(
    r"(?i:(.*[ _.-])?(no\.?|nr\.?|name|code number)|[#№u]|lp\.?|number|idx|index|key|rows?|row[ _.]?(names?|id|number)"
    r"|obj(ect)?s?|case|sample|instance|record|example|patient|subject|universe|obiekt|对象|样本|姓名|名称|番号"
    r"|(row|case|sample|record|serial|patient|customer|employee|account|order|invoice)[ _.-]?number)"
)
"""Headings that mean an identifier when the values under them are distinct."""


def has_id_like_heading(heading: Hashable) -> bool:
    text = str(heading).strip()
    return bool(ID_HEADING.fullmatch(text) or LABEL_HEADING.fullmatch(text))


def why_numbers_identify(heading: Hashable, filled: np.ndarray) -> str | None:
    """Why a column is an identifier, given the numbers in its filled cells. None if it is not one."""
    if len(filled) < LEAST_ROWS or not float(filled[0]).is_integer():
        return None
    if has_id_like_heading(heading):
        values = pd.unique(filled)
        is_distinct = len(values) >= _DISTINCT_UNDER_HEADING * len(filled)
        return "ID-like heading" if is_distinct and (values == values // 1).all() else None
    # Integers in another order may be ranks, so only a rising run counts.
    if not len(filled) - 1 <= float(filled[-1]) - float(filled[0]) < len(filled) / _RUN_DENSITY:
        return None
    return "running number" if (filled[1:] > filled[:-1]).all() and (filled == filled // 1).all() else None


def why_texts_identify(heading: Hashable, texts: Sequence[str], codes: np.ndarray) -> str | None:
    """Likewise for text or dates. `codes` gives the position in `texts` of each row that has a cell."""
    present = set(texts) - numerals.MISSING
    empty = sum(np.count_nonzero(codes == at) for at, text in enumerate(texts) if text not in present)
    if 2 * len(present) <= len(codes) - empty:
        return None
    numbers, words = numerals.numbers_and_words(present)
    if are_text(numbers, words) or (words and has_id_like_heading(heading)):
        return f"{len(present):,} different values" if present else None
    if words or not all(map(numerals.WHOLE.fullmatch, numbers)):
        return None
    integers = {text: int(text.partition(".")[0]) for text in numbers}
    cells = np.array([integers.get(text) for text in texts], object)[codes]
    return why_numbers_identify(heading, cells[pd.notna(cells)])


def are_text(numbers: Sequence[str], words: Sequence[str]) -> bool:
    """False for numbers written as text, even with a few slips among them. Codes such as 007 are text."""
    if len(words) >= len(numbers) or (len(words) > _MOST_STRAY_WORDS and 4 * len(words) > len(numbers)):
        return True
    too_long = all(map(str.isdecimal, numbers)) and max(map(len, numbers)) > _LONGEST_INTEGER
    return too_long or numerals.are_codes(numbers)
