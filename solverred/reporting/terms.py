"""The report's glossary, for a reader who knows no rough-set theory."""

from __future__ import annotations

from solverred.reporting.findings import Findings
from solverred.reporting.markup import Markup, joined, tag

_HELD_OUT = {
    "Held-out rows": "Rows that were hidden while columns were chosen and a model was fitted, and then predicted."
}
_REDUCTS = {
    "Attribute": "A column that may be used to decide. The decision is the column that they should determine.",
    "Criterion": "The test of whether some attributes decide as well as all of them do. The top of the page names it.",
    "Reduct": "A set of attributes that passes that test, and fails it if any one is dropped. A table can have many.",
    "Minimum reduct": "One with the fewest attributes, or the least cost. It is proven when no better one can exist.",
    "Core": "The attributes that are in every reduct.",
}
_ROWS = {
    "Consistent row": "One that all attributes together classify with certainty. Any other row is inconsistent.",
    "Dependency": "How well a set of attributes decides, from 0 to 1. Usually the share of rows that are certain.",
}
_RADIUS = {
    "δ": "Rows at most so far apart count as alike. By default each measurement is first scaled to run from 0 to 1."
}
_RULES = {"Certain rule": "An if-then statement that no row of this table contradicts."}


def section(found: Findings) -> Markup:
    terms = (
        (_HELD_OUT if found.selection is not None else {})
        | _REDUCTS
        | (_RADIUS if found.minimum.delta is not None else {})
        | (_ROWS if found.minimum.consistent_rows is not None else {})
        | (_RULES if found.rules is not None else {})
    )
    return tag("dl", *(joined(tag("dt", term), tag("dd", meaning)) for term, meaning in terms.items()))
