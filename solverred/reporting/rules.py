"""The report's section on rules."""

from __future__ import annotations

from typing import Any

from solverred.reporting.findings import Findings
from solverred.reporting.markup import Markup, bar, folded, joined, number, remark, tag, warning
from solverred.rules.records import Rule, Rules

_OPEN_RULES, _MOST_RULES = 25, 500


def section(rules: Rules, found: Findings) -> Markup:
    shown = sorted(sorted(range(len(rules)), key=lambda at: -rules[at].support)[:_MOST_RULES])
    top, standing = max((rule.support for rule in rules), default=1), " ".join(rules.headline())

    def row(rule: Rule) -> tuple[Any, ...]:
        conditions = [joined(" and " * bool(at), tag("bdi", str(each))) for at, each in enumerate(rule.conditions)]
        premise = joined(*conditions) or "in every case"
        return premise, tag("bdi", str(rule.conclusion)), number(rule.support), bar(rule.support / top)

    return joined(
        remark("The rules use only the attributes of the reduct above, and no row of this table contradicts one."),
        tag("p", standing) if rules.optimal else warning(standing),
        *(remark(note) for note in rules.notes if note not in found.minimum.notes),
        remark(f"The {len(shown)} with the most rows are shown.") if len(shown) < len(rules) else "",
        folded(("if", "then", "rows", ""), [row(rules[at]) for at in shown], _OPEN_RULES, "steps") if shown else "",
    )
