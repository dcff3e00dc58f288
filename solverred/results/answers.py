"""What questions return. Results are frozen, and claim nothing about rows outside the table."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from solverred.results import display
from solverred.results.record import Record, plain
from solverred.results.view import View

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

    def _whole_view(self) -> View:
        return [*self._view(), *display.context_lines(vars(self))]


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
    """The rows that fare worse, which `max_loss` allows."""
    method: str
    seconds: float

    def _view(self) -> View:
        return display.of_result(self)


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

    def _view(self) -> View:
        return display.of_count(self)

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

    def _view(self) -> View:
        return display.of_verdict(self)


@dataclass(frozen=True, kw_only=True)
class Reason:
    """Why one attribute is in a set."""

    attribute: Hashable
    needed: bool
    required: bool
    confused_rows: Labels
    """The rows that fare worse without it, and not with it."""
    witness: Labels | None
    substitutes: Attributes
    """The attributes that could each take its place, within the constraints."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Explanation(Answer, Mapping[Hashable, Reason]):
    """A mapping from each attribute to its `Reason`."""

    attributes: Attributes
    reasons: tuple[Reason, ...]

    def __getitem__(self, attribute: Hashable) -> Reason:
        return dict(zip(self.attributes, self.reasons, strict=True))[attribute]

    def __iter__(self) -> Any:
        return iter(self.attributes)

    def __len__(self) -> int:
        return len(self.attributes)

    def _view(self) -> View:
        return display.of_explanation(self)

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


@dataclass(frozen=True, kw_only=True, repr=False)
class Tradeoff(Answer):
    points: tuple[Point, ...]
    complete: bool
    status: str
    seconds: float

    def _view(self) -> View:
        return display.of_tradeoff(self)

    def _records(self) -> Any:
        return _columns(Point, self.points)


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

    def _view(self) -> View:
        return display.of_update(self)
