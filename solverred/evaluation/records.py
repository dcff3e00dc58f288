"""What the evaluations' results share: values that JSON can hold, and some wording."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import numpy as np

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
    return "unknown" if math.isnan(share) else f"{100 * share:.1f}%"


def mean(values: Iterable[float]) -> float:
    """NaN for none, as when time ran out before the first fold."""
    values = list(values)
    return fmean(values) if values else math.nan


def time_limit_notes(results: Sequence[Any], folds_done: int, folds: int) -> tuple[str, ...]:
    """Notes on the searches and the folds that the time limit cut off, if there are any."""
    cut = sum(result.status == "time-limit" for result in results)
    note = f"{cut:,} of {len(results):,} searches reached the time limit and gave their best set so far."
    stop = f"Stopped at the time limit, with {folds_done:,} of {folds:,} folds finished; allow more time."
    return (note,) * bool(cut) + (stop,) * (folds_done < folds)
