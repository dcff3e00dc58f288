"""The phrases that results, the command and the report share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from solverred.common.wording import counted, quoted

STOPS = {"time-limit": "Stopped at the time limit", "interrupted": "Interrupted", "limit": "Stopped at the limit"}
CASES = {
    "new": "new",
    "agrees": "equal to a consistent row and in agreement",
    "contradicts": "contradicting a consistent row",
    "equals-inconsistent": "equal to an inconsistent row",
}


def names(attributes: Sequence[Hashable], most: int | None = None, empty: str = "(none)") -> str:
    shown = ", ".join(map(quoted, attributes[:most])) or empty
    return shown if most is None or len(attributes) <= most else f"{shown} and {len(attributes) - most:,} more"


def rows_named(labels: Sequence[Hashable], criterion: str) -> str:
    noun = "clause" if criterion == "clauses" else "row"
    if len(labels) == 2:
        return f"{noun}s {quoted(labels[0])} and {quoted(labels[1])}"
    return f"{noun}{'s' * (len(labels) != 1)} {names(labels, 10)}"


def failure(witness: Sequence[Hashable] | None, criterion: str, fatal_loss: Sequence[Hashable] = ()) -> str:
    if fatal_loss:
        return f"{failure(witness, criterion)} if {names(fatal_loss)} {'fail' if fatal_loss[1:] else 'fails'}"
    if not witness:
        return "does not preserve the criterion"
    verb = "misses" if criterion == "clauses" else "confuses" if len(witness) > 1 else "loses"
    return f"{verb} {rows_named(witness, criterion)}"


def effect_of_dropping(reason: Any, criterion: str) -> str:
    return failure(reason.witness, criterion, reason.fatal_loss) if reason.needed else "still preserves"


def commonest(times: Mapping[Hashable, int]) -> list[tuple[Hashable, int]]:
    """The attributes that occur at all, the commonest first, and ties in column order."""
    return (+Counter(times)).most_common()


def measure(size: int, cost: float | None) -> str:
    return counted(size, "attribute") + (f", cost {cost:,}" if cost != size else "")


def context_lines(fields: Mapping[str, Any]) -> list[str]:
    """The criterion, the consistent rows and the notes: what every result ends with."""
    criterion, delta, rows, consistent = (fields[key] for key in ("criterion", "delta", "rows", "consistent_rows"))
    line = f"Criterion: {criterion}" + ("." if delta is None else f", delta = {delta:g}.")
    if criterion == "clauses":
        line = f"Criterion: hit the given clauses, of which there are {rows:,}."
    elif consistent is not None and criterion != "indiscernibility":
        line += (
            f" {consistent:,} of {counted(rows, 'row')} {'is' if consistent == 1 else 'are'} consistent in this table."
        )
    return [line, *fields["notes"]]


def given_up(labels: Sequence[Hashable], criterion: str) -> str:
    return f"Gives up {len(labels):,}: {rows_named(labels, criterion)}." if labels else ""


def listing_end(found: int, status: str, max_size: int | None, least: bool, cheapest: int | None) -> str:
    """The line that follows a list of reducts."""
    kind = " of least cost" if least else "" if max_size is None else f" of at most {counted(max_size, 'attribute')}"
    total = counted(found, "reduct") + kind
    if status == "complete":
        return f"{total}: the list is complete."
    if status == "limit" and cheapest is not None:
        return f"{total}: the cheapest, in order of cost."
    return f"{total}. {STOPS[status]}, so the list is incomplete."
