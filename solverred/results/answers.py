"""What questions return. Results are frozen, and claim nothing about rows outside the table."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from solverred.common.wording import counted, quoted
from solverred.results import display
from solverred.results.record import Record, plain
from solverred.results.view import TextTable, View

if TYPE_CHECKING:
    import pandas as pd

Attributes = tuple[Hashable, ...]
Labels = tuple[Hashable, ...]
Cost = int | float


def _columns(kind: Any, records: tuple[Any, ...]) -> dict[str, list[Any]]:
    return {field.name: [plain(getattr(each, field.name)) for each in records] for field in dataclasses.fields(kind)}


@dataclass(frozen=True, kw_only=True, repr=False)
class Answer(Record):
    """What every result says about the table that it speaks of."""

    criterion: str
    delta: float | None
    """The neighbourhood radius, where the criterion has one."""
    rows: int | None
    consistent_rows: int | None
    """How many rows all attributes together classify with certainty. None where the criterion has no rows."""
    notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """The result as a table: one row, unless it has a row per attribute or per budget."""
        import pandas as pd

        return pd.DataFrame(self._records())

    def _records(self) -> Any:
        return [self.to_dict()]

    def whole_view(self) -> View:
        return [*self.view(), *display.context_lines(vars(self))]


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Answer):
    """One reduct, from `minimum` or `heuristic`."""

    attributes: Attributes | None
    """In column order. None only if the search was stopped before any set was known to meet the constraints."""
    size: int | None
    cost: Cost | None
    lower_bound: Cost
    """No reduct costs less."""
    optimal: bool
    """Whether it is proven that no reduct costs less than this one."""
    status: str
    """"optimal", "heuristic", "time-limit" or "interrupted"."""
    pruned: bool
    """False if the set preserves but may hold a redundant attribute: `prune=False`, or a very early stop."""
    given_up: Labels
    """The rows that fare worse, which `max_loss` allows, or those that are outvoted under the measure "errors"."""
    method: str
    """The solver that proved it, or else the solver or heuristic that was asked for."""
    seconds: float
    picks: Attributes = ()
    """For one of the papers' methods: the attributes in the order in which it took them, before any pruning."""
    stalls: Attributes = ()
    """The picks made when no attribute scored anything, where the printed algorithm would have stopped."""

    def view(self) -> View:
        stop, bound = display.STOPS.get(self.status), f"no reduct is below {self.lower_bound:,}"
        if self.attributes is None or self.size is None:
            return [f"{stop} before any set was known to meet the constraints; {bound}."]
        if self.optimal:
            title = "Minimum reduct" if self.pruned else "Cheapest set that meets your constraints"
            standing = "Optimal if your function is monotone; found" if self.criterion == "custom" else "Proven optimal"
        elif stop:
            title = "Best reduct so far" if self.pruned else "Best set so far, not pruned"
            standing = f"{stop}, so not proven minimum: {bound}. Searched"
        else:
            title = "Reduct" if self.pruned else "Preserving set, not pruned"
            standing = f"Not proven minimum: {bound}. Found by the {self.method} heuristic"
        return [
            f"{title} ({display.measure(self.size, self.cost)}): {display.names(self.attributes)}",
            f"{standing} {'for' if stop else 'in'} {self.seconds:.2f} s.",
            f"Picked in this order: {display.names(self.picks)}" * bool(self.picks),
            f"It stalled, with no attribute scoring anything, before: {display.names(self.stalls)}" * bool(self.stalls),
            display.given_up(self.given_up, self.criterion),
        ]


@dataclass(frozen=True, kw_only=True, repr=False)
class Count(Answer):
    total: int
    by_size: Mapping[int, int]
    by_attribute: Mapping[Hashable, int]
    """How many reducts hold each attribute."""
    complete: bool
    """If false, the numbers are those of the reducts found before the stop."""
    status: str
    """"complete", "time-limit" or "interrupted"."""
    seconds: float

    def view(self) -> View:
        total = counted(self.total, "reduct")
        used = display.commonest(self.by_attribute)
        shares = [(quoted(name), number, f"{number / self.total:.1%}") for name, number in used]
        unused = [name for name, number in self.by_attribute.items() if not number]
        return [
            total if self.complete else f"At least {total}. {display.STOPS[self.status]}, so the count is incomplete.",
            TextTable(("size", "reducts"), list(self.by_size.items()), ("size", "reducts")),
            TextTable(("attribute", "reducts", "share"), shares, ("reducts", "share")),
            f"In none of them: {display.names(unused, 20)}" if unused and used else "",
        ]

    def _records(self) -> Any:
        return {"attribute": list(self.by_attribute), "reducts": list(self.by_attribute.values())}


@dataclass(frozen=True, kw_only=True, repr=False)
class Verdict(Answer):
    """The judgement of a claimed reduct. The last five fields are filled in by `verify(gap=True)`."""

    attributes: Attributes
    size: int
    cost: Cost
    is_reduct: bool
    preserves: bool
    redundant: Attributes
    """The attributes that can each be dropped from a preserving set."""
    witness: Labels | None
    """Rows that the set confuses: two, or one where the criterion has a clause per row."""
    fatal_loss: Attributes
    """Under redundancy: the attributes after whose failure the set confuses those rows."""
    violations: tuple[str, ...]
    """The constraints that the set breaks."""
    given_up: Labels
    minimum: Cost | None = None
    """The cost of the best reduct found."""
    lower_bound: Cost | None = None
    gap: Cost | None = None
    """`cost` less `minimum`."""
    gap_proven: bool = False
    repair: Attributes | None = None
    """A reduct that adds the fewest attributes to the claim, or the claim itself if it is one."""

    def fault(self) -> str:
        """Why the set is no reduct, in words."""
        faults = [] if self.preserves else [f"it {display.failure(self.witness, self.criterion, self.fatal_loss)}"]
        if self.redundant:
            faults.append(f"{'any one of ' * (len(self.redundant) > 1)}{display.names(self.redundant)} can be dropped")
        return "; ".join([*faults, *self.violations])

    def view(self) -> View:
        claim = f"({display.measure(self.size, self.cost)}): {display.names(self.attributes)}"
        gap = ""
        if self.minimum is not None and self.gap_proven:
            gap = f"The proven minimum is {self.minimum:,}" + ("." if self.gap is None else f", a gap of {self.gap:,}.")
        elif self.minimum is not None:
            gap = f"The search was stopped: the minimum is from {self.lower_bound:,} to {self.minimum:,}"
            gap += "." if self.gap is None else f", a gap of at least {self.gap:,}."
        elif self.lower_bound is not None:
            gap = f"The search was stopped: the minimum is at least {self.lower_bound:,}."
        return [
            f"{'A reduct' if self.is_reduct else 'Not a reduct'} {claim}",
            "" if self.is_reduct else f"Reason: {self.fault()}.",
            display.given_up(self.given_up, self.criterion) if self.preserves else "",
            gap,
            "" if self.is_reduct or self.repair is None else f"Nearest repair: {display.names(self.repair)}",
        ]


@dataclass(frozen=True, kw_only=True)
class Reason:
    """Why one attribute is in a set."""

    attribute: Hashable
    needed: bool
    required: bool
    confused_rows: Labels
    """The rows that fare worse without it, and not with it."""
    witness: Labels | None
    fatal_loss: Attributes
    substitutes: Attributes
    """The attributes that could each take its place, within the constraints."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Explanation(Answer, Mapping[Hashable, Reason]):
    """A mapping from each attribute to its `Reason`."""

    attributes: Attributes
    reasons: tuple[Reason, ...]
    complete: bool
    """False if time ran out before every attribute had its reason."""
    status: str
    """"complete", or "time-limit" if the reasons or the search for a minimum reduct were cut short."""

    def __getitem__(self, attribute: Hashable) -> Reason:
        return {reason.attribute: reason for reason in self.reasons}[attribute]

    def __iter__(self) -> Any:
        return (reason.attribute for reason in self.reasons)

    def __len__(self) -> int:
        return len(self.reasons)

    def view(self) -> View:
        def row(reason: Reason) -> tuple[Any, ...]:
            effect = display.effect_of_dropping(reason, self.criterion)
            name = quoted(reason.attribute) + " (required)" * reason.required
            return (
                name,
                len(reason.confused_rows),
                effect,
                display.names(reason.substitutes, 8, "nothing" * reason.needed),
            )

        headings = ("attribute", "rows lost", "without it, the set", "could be replaced by")
        return [
            f"Why each attribute is there: {display.names(self.attributes)}",
            "" if self.complete else f"Stopped at the time limit, with {counted(len(self.reasons), 'reason')} known.",
            TextTable(headings, [row(reason) for reason in self.reasons], ("rows lost",)),
        ]

    def _records(self) -> Any:
        return _columns(Reason, self.reasons)


@dataclass(frozen=True, kw_only=True)
class Point:
    """The best dependency known within one budget."""

    budget: Cost
    """A size, unless there are costs."""
    attributes: Attributes
    dependency: float
    positive_rows: int
    proven: bool
    impurity: float | None = None
    """Under impurity: the mean that the set leaves. `dependency` is then the share that it removes."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Tradeoff(Answer):
    points: tuple[Point, ...]
    complete: bool
    status: str
    seconds: float

    def view(self) -> View:
        has_impurity = self._has_impurity
        rows = [
            (
                point.budget,
                f"{point.dependency:.4f}",
                *([f"{point.impurity:.4f}"] if has_impurity else []),
                point.positive_rows,
                point.proven,
                display.names(point.attributes),
            )
            for point in self.points
        ]
        headings = ("budget", "dependency", *["impurity"] * has_impurity, "positive rows", "proven", "attributes")
        return [
            "The best dependency within each size or cost",
            "" if self.complete else f"{display.STOPS[self.status]}, so a point that is not proven may be improved on.",
            TextTable(headings, rows, headings[:-2]),
        ]

    @property
    def _has_impurity(self) -> bool:
        return any(point.impurity is not None for point in self.points)

    def _records(self) -> Any:
        columns = _columns(Point, self.points)
        return {name: cells for name, cells in columns.items() if name != "impurity" or self._has_impurity}


@dataclass(frozen=True, kw_only=True, repr=False)
class Update(Answer):
    """What `add` or `remove` changed. Clause counts are of those learnt so far: all of them after `clauses()`."""

    added: Labels
    removed: Labels
    cases: tuple[str, ...]
    """Per added row: "equals-inconsistent", "agrees", "contradicts" or "new", by the rows equal on every condition."""
    clauses_added: int
    clauses_retracted: int
    last_reduct: Attributes | None
    """The reduct that was last returned, if any. The next three fields speak of it."""
    still_holds: bool | None
    """Whether it is still a reduct."""
    still_preserves: bool | None
    witness: Labels | None
    rescaled: bool
    """Whether a column's range changed, and with it every distance, so that nothing learnt could be kept."""
    fatal_loss: Attributes = ()
    rechosen: bool = False
    """Whether the automatic criterion or δ, or the identifiers, were chosen again. The notes say what changed."""

    def view(self) -> View:
        changes = {"added": self.added, "removed": self.removed}
        headline = " and ".join(f"{verb} {counted(len(rows), 'row')}" for verb, rows in changes.items() if rows)
        cases = "; ".join(
            f"{self.cases.count(case):,} {words}" for case, words in display.CASES.items() if case in self.cases
        )
        fate = "still holds"
        if not self.still_holds:
            fate = "still preserves, but is no reduct now"
        if not self.still_preserves:
            fate = f"no longer holds: it {display.failure(self.witness, self.criterion, self.fatal_loss)}"
        return [
            (headline or "no rows changed").capitalize() + (f": {cases}." if cases else "."),
            f"Clauses learnt: {self.clauses_added:,} added, {self.clauses_retracted:,} retracted.",
            "A column's range changed, and with it every distance, so the model was built anew." * self.rescaled,
            "" if self.last_reduct is None else f"The reduct {{{display.names(self.last_reduct, empty='')}}} {fate}.",
        ]
