"""The report's section on the columns that predict."""

from __future__ import annotations

from solverred.reporting.findings import Absent, Findings
from solverred.reporting.markup import Markup, chips, joined, number, remark, table, tag, warning
from solverred.results.selection import Selection, shown
from solverred.results.view import TextTable

_MOST_NAMES = 200


def section(selection: Selection, found: Findings) -> Markup:
    if selection.beats_chance is False:
        choice = warning(selection.headline())
    else:
        choice = joined(
            remark("The fewest or cheapest columns that predict new rows about as well as all of them do."),
            tag("p", chips(selection.attributes, _MOST_NAMES)),
        )
    return joined(
        choice,
        _table(selection.score_table()),
        remark(selection.score_note()) if selection.scores else "",
        _table(selection.reason_table()),
        *map(remark if selection.status == "complete" else warning, selection.caveats()),
    )


def figure(selection: Selection | Absent | None) -> dict[str, tuple[str, str]]:
    """The headline figure and its label, by the section that it links to."""
    if not isinstance(selection, Selection) or selection.beats_chance is None:
        return {}
    if not selection.beats_chance or selection.score is None:
        return {"selection": ("none", "seen to predict better than chance")}
    columns = f"{selection.size:,} column" + "s" * (selection.size != 1)
    return {"selection": (shown(selection.metric, selection.score), f"held-out {selection.metric}, with {columns}")}


def _table(text: TextTable) -> Markup:
    rows = [
        [
            number(cell) if heading in text.numeric else tag("bdi", cell)
            for heading, cell in zip(text.headings, row, strict=True)
        ]
        for row in text.rows
    ]
    return table(text.headings, rows) if rows else Markup()
