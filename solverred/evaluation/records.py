"""What the evaluations' results share: values that JSON can hold, and some wording."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from solverred.results.answers import Result
from solverred.results.record import Record, plain


class JsonRecord(Record):
    def to_dict(self) -> dict[str, Any]:
        """The fields, as values that JSON can hold."""
        return plain(self, str, _json_value)


def _json_value(value: Any) -> Any:
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def time_limit_notes(results: Sequence[Result]) -> tuple[str, ...]:
    """A note on the searches that the time limit cut off, if there are any."""
    cut = sum(result.status == "time-limit" for result in results)
    note = f"{cut:,} of {len(results):,} searches reached the time limit and gave their best set so far."
    return (note,) if cut else ()
