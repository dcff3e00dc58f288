"""What each result says, in words. The command and the library show these same texts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from solverred.common.wording import counted, quoted
from solverred.results.view import Grid, View

if TYPE_CHECKING:
    from solverred.results.answers import Count, Explanation, Reason, Result, Tradeoff, Update, Verdict

STOPS = {"time-limit": "Stopped at the time limit", "interrupted": "Interrupted", "limit": "Stopped at the limit"}
_CASES = {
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


def failure(witness: Sequence[Hashable] | None, criterion: str) -> str:
    if not witness:
        return "does not preserve the criterion"
    verb = "misses" if criterion == "clauses" else "confuses" if len(witness) > 1 else "loses"
    return f"{verb} {rows_named(witness, criterion)}"


def effect_of_dropping(reason: Reason, criterion: str) -> str:
    return failure(reason.witness, criterion) if reason.needed else "still preserves"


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
    elif consistent is not None:
        line += (
            f" {consistent:,} of {counted(rows, 'row')} {'is' if consistent == 1 else 'are'} consistent in this table."
        )
    return [line, *fields["notes"]]


def _given_up(labels: Sequence[Hashable], criterion: str) -> str:
    return f"Gives up {len(labels):,}: {rows_named(labels, criterion)}." if labels else ""


def of_result(result: Result) -> View:
    stop, bound = STOPS.get(result.status), f"no reduct is below {result.lower_bound:,}"
    if result.attributes is None or result.size is None:
        return [f"{stop} before any set was known to meet the constraints; {bound}."]
    if result.optimal:
        title, standing = "Minimum reduct", "Proven optimal"
    elif stop:
        title = "Best reduct so far" if result.pruned else "Best set so far, not pruned"
        standing = f"{stop}, so not proven minimum: {bound}. Searched"
    else:
        title = "Reduct" if result.pruned else "Preserving set, not pruned"
        standing = f"Not proven minimum: {bound}. Found by the {result.method} heuristic"
    return [
        f"{title} ({measure(result.size, result.cost)}): {names(result.attributes)}",
        f"{standing} {'for' if stop else 'in'} {result.seconds:.2f} s.",
        _given_up(result.given_up, result.criterion),
    ]


def of_count(count: Count) -> View:
    total = counted(count.total, "reduct")
    used = commonest(count.by_attribute)
    shares = [(quoted(name), number, f"{number / count.total:.1%}") for name, number in used]
    unused = [name for name, number in count.by_attribute.items() if not number]
    return [
        total if count.complete else f"At least {total}. {STOPS[count.status]}, so the count is incomplete.",
        Grid(("size", "reducts"), list(count.by_size.items()), ("size", "reducts")),
        Grid(("attribute", "reducts", "share"), shares, ("reducts", "share")),
        f"In none of them: {names(unused, 20)}" if unused and used else "",
    ]


def fault_of(verdict: Verdict) -> str:
    """Why a set is no reduct."""
    faults = [] if verdict.preserves else [f"it {failure(verdict.witness, verdict.criterion)}"]
    if verdict.redundant:
        faults.append(f"{'any one of ' * (len(verdict.redundant) > 1)}{names(verdict.redundant)} can be dropped")
    return "; ".join([*faults, *verdict.violations])


def of_verdict(verdict: Verdict) -> View:
    claim = f"({measure(verdict.size, verdict.cost)}): {names(verdict.attributes)}"
    gap = ""
    if verdict.minimum is not None and verdict.gap_proven:
        gap = f"The proven minimum is {verdict.minimum:,}" + (
            "." if verdict.gap is None else f", a gap of {verdict.gap:,}."
        )
    elif verdict.minimum is not None:
        gap = f"The search was stopped: the minimum is from {verdict.lower_bound:,} to {verdict.minimum:,}"
        gap += "." if verdict.gap is None else f", a gap of at least {verdict.gap:,}."
    elif verdict.lower_bound is not None:
        gap = f"The search was stopped: the minimum is at least {verdict.lower_bound:,}."
    return [
        f"{'A reduct' if verdict.is_reduct else 'Not a reduct'} {claim}",
        "" if verdict.is_reduct else f"Reason: {fault_of(verdict)}.",
        _given_up(verdict.given_up, verdict.criterion) if verdict.preserves else "",
        gap,
        "" if verdict.is_reduct or verdict.repair is None else f"Nearest repair: {names(verdict.repair)}",
    ]


def of_explanation(explanation: Explanation) -> View:
    def row(reason: Reason) -> tuple[Any, ...]:
        effect = effect_of_dropping(reason, explanation.criterion)
        name = quoted(reason.attribute) + " (required)" * reason.required
        return name, len(reason.confused_rows), effect, names(reason.substitutes, 8, "nothing" * reason.needed)

    headings = ("attribute", "rows lost", "without it, the set", "could be replaced by")
    return [
        f"Why each attribute is there: {names(explanation.attributes)}",
        Grid(headings, [row(reason) for reason in explanation.reasons], ("rows lost",)),
    ]


def of_tradeoff(tradeoff: Tradeoff) -> View:
    rows = [
        (point.budget, f"{point.dependency:.4f}", point.positive_rows, point.proven, names(point.attributes))
        for point in tradeoff.points
    ]
    headings = ("budget", "dependency", "positive rows", "proven", "attributes")
    return [
        "The best dependency within each size or cost",
        "" if tradeoff.complete else f"{STOPS[tradeoff.status]}, so a point that is not proven may be improved on.",
        Grid(headings, rows, headings[:3]),
    ]


def of_update(update: Update) -> View:
    changes = {"added": update.added, "removed": update.removed}
    headline = " and ".join(f"{verb} {counted(len(rows), 'row')}" for verb, rows in changes.items() if rows)
    cases = "; ".join(f"{update.cases.count(case):,} {words}" for case, words in _CASES.items() if case in update.cases)
    fate = "still holds"
    if not update.still_holds:
        fate = "still preserves, but is no reduct now"
    if not update.still_preserves:
        fate = f"no longer holds: it {failure(update.witness, update.criterion)}"
    return [
        (headline or "no rows changed").capitalize() + (f": {cases}." if cases else "."),
        f"Clauses learnt: {update.clauses_added:,} added, {update.clauses_retracted:,} retracted.",
        "A column's range changed, and with it every distance, so the model was built anew." * update.rescaled,
        "" if update.last_reduct is None else f"The reduct {{{names(update.last_reduct, empty='')}}} {fate}.",
    ]


def listing_end(found: int, status: str, max_size: int | None, least: bool, cheapest: int | None) -> str:
    """The line that follows a list of reducts."""
    kind = " of least cost" if least else "" if max_size is None else f" of at most {counted(max_size, 'attribute')}"
    total = counted(found, "reduct") + kind
    if status == "complete":
        return f"{total}: the list is complete."
    if status == "limit" and cheapest is not None:
        return f"{total}: the cheapest, in order of cost."
    return f"{total}. {STOPS[status]}, so the list is incomplete."
