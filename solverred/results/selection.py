"""What `select` returns, in words that need no rough-set theory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from solverred.common.wording import counted
from solverred.results import display
from solverred.results.answers import Attributes, Cost
from solverred.results.record import Record
from solverred.results.view import TextTable, View

if TYPE_CHECKING:
    import pandas as pd

METRICS = {
    "accuracy": "the share of rows predicted rightly",
    "AUC": "how well each class is ranked above the others, from 0.5 for guessing to 1",
    "R²": "the share of the variation that is explained, from 0 for guessing to 1",
}
_SHOWN_NAMES, _SHOWN_REASONS = 8, 12


@dataclass(frozen=True, kw_only=True, repr=False)
class Selection(Record):
    attributes: Attributes
    """The selected columns, in the table's order."""
    size: int
    cost: Cost
    decision: Attributes
    beats_chance: bool | None
    """Whether the held-out predictions did. If false, only required columns are selected. None after a stop."""
    metric: str
    """What the next three measure: "accuracy", "AUC" where classes are unbalanced, or "R²" for a number."""
    score: float | None
    """On held-out rows, with the selection made again without them. None if no rows were held out."""
    score_all: float | None
    score_guess: float | None
    """That of always naming the commonest class, or the mean."""
    scores: Mapping[str, Mapping[str, float]]
    """Every metric that applies, for "selected", "all" and "guess"."""
    left_out: Mapping[Hashable, str]
    """Each other column, with the reason."""
    set_aside: Attributes
    """Those of them that were taken for identifiers."""
    rows: int
    rows_without_decision: int
    held_out_rows: int
    optimal: bool
    """Whether no cheaper set keeps enough of the gain that was measured. That gain is itself an estimate."""
    status: str
    """"complete", "time-limit" or "interrupted"."""
    notes: tuple[str, ...]
    seconds: float

    def to_frame(self) -> pd.DataFrame:
        """A row per column: whether it is selected, and if not, why."""
        import pandas as pd

        reasons = dict.fromkeys(self.attributes, "") | dict(self.left_out)
        return pd.DataFrame(
            {
                "column": list(reasons),
                "selected": [not why for why in reasons.values()],
                "reason": list(reasons.values()),
            }
        )

    def headline(self) -> str:
        target, total = display.names(self.decision), counted(self.size + len(self.left_out), "column")
        if self.beats_chance is False:
            kept = (
                f"only the required are selected: {display.names(self.attributes)}"
                if self.size
                else "none is selected."
            )
            return f"No column was seen to predict {target} better than chance, so {kept}"
        cost = f" (cost {self.cost:,})" * (self.cost != self.size)
        return f"Selected {self.size:,} of {total}{cost} to predict {target}: {display.names(self.attributes)}"

    def score_table(self) -> TextTable:
        parts = {"selected": "the selection", "all": "all columns", "guess": "always guessing"}
        metrics = sorted(self.scores.get("guess", ()), key=lambda metric: metric != self.metric)
        rows = [
            (parts[part], *(shown(metric, each[metric]) for metric in metrics)) for part, each in self.scores.items()
        ]
        return TextTable((f"on {counted(self.held_out_rows, 'held-out row')}", *metrics), rows, metrics)

    def score_note(self) -> str:
        method = "Scores are a random forest's, with the columns selected afresh without the rows that it predicts."
        return f"{method} {self.metric[0].upper()}{self.metric[1:]} is {METRICS[self.metric]}." * bool(self.scores)

    def reason_table(self) -> TextTable:
        groups: dict[str, list[Hashable]] = defaultdict(list)
        for name, reason in self.left_out.items():
            groups[reason].append(name)
        if len(groups) > _SHOWN_REASONS:
            for reason in [reason for reason in groups if reason.startswith("mostly repeats")]:
                groups["mostly repeats a selected column"] += groups.pop(reason)
        return TextTable(
            ("why", "left out"), [(why, display.names(names, _SHOWN_NAMES)) for why, names in groups.items()]
        )

    def caveats(self) -> list[str]:
        lacking = (
            f"Left out for having no {display.names(self.decision)}: {counted(self.rows_without_decision, 'row')}."
        )
        stop = f"{display.STOPS.get(self.status)}, so it is not known whether this selection beats chance."
        return [*[stop] * (self.status != "complete"), *[lacking] * bool(self.rows_without_decision), *self.notes]

    def view(self) -> View:
        return [self.headline(), self.score_table(), self.reason_table(), self.score_note(), *self.caveats()]


def shown(metric: str, score: float) -> str:
    return f"{score:.1%}" if metric.endswith("accuracy") else f"{score:z.3f}"
