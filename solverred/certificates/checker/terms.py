"""A claim's terms in words. An author is free to choose them, so each one that bears on the answer is shown in full."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from solverred.certificates.checker.claim import Claim
from solverred.certificates.checker.columns import Columns
from solverred.common.wording import counted, quoted


def amount(claim: Claim, cost: int) -> int | float:
    """A cost in the user's units."""
    unit = Fraction(*claim["cost_unit"])
    return cost * unit.numerator if unit.denominator == 1 else float(cost * unit)


def _names(names: Iterable[Any]) -> str:
    return ", ".join(map(quoted, names))


def _line(heading: str, text: Any) -> str:
    """Empty where there is nothing to say."""
    return f"{heading}: {text}." if text else ""


def terms_of(claim: Claim, columns: Columns) -> Iterator[str]:
    options = [f"{key} = {value}" for key, value in claim.options.items() if value is not None]
    yield _line("Criterion", ", ".join([claim.criterion, *options]))
    yield _line("Table", f"{counted(claim['rows'], 'row')}, {counted(len(claim.costs), 'attribute')}")
    yield _line("Decision", _names(column["name"] for column in claim["decision"]))
    yield _line("Subtables by", _names(column["name"] for column in claim["groups"]))
    set_aside = [str(name) for name in columns.table.set_aside]
    yield _line("Columns left out", _names(dict.fromkeys([*claim["left_out"], *set_aside])))
    yield from _on_columns(claim, columns)
    if any(cells.codes.min() < 0 for cells in columns.cells.values()):
        matches = claim["missing"] == "any" or claim.criterion == "dominance"
        yield _line("A missing cell", "matches any value" if matches else "is one more value")
    if claim["local"] is not None:
        yield _line("Only these rows are judged", _names(columns.table.frame.index[claim["local"]]) or "none")
    yield _line("Share of the rows that may fare worse", claim["max_loss"])
    yield _line("Attributes that may fail", claim["redundancy"])
    if any(amount(claim, cost) != 1 for cost in claim.costs):
        costs = (f"{quoted(column['name'])} = {amount(claim, column['cost'])}" for column in claim["attributes"])
        yield _line("Costs", ", ".join(costs))
    for fee in claim["shared_costs"]:
        yield _line(f"A fee of {amount(claim, fee['cost'])} for any of", _names(fee["attributes"]))
    yield _line("Required", _names(claim["require"]))
    yield _line("Forbidden", _names(claim["forbid"]))
    yield from (_line("At most one of", _names(group)) for group in claim["at_most_one"])


def _on_columns(claim: Claim, columns: Columns) -> Iterator[str]:
    frame = columns.table.frame
    numeric = {str(name) for name, dtype in frame.dtypes.items() if dtype.kind in "iuf"}
    as_numbers = [column["name"] for column in claim.columns if column["type"] == "numeric"]
    yield _line("Read as numbers", _names(name for name in as_numbers if name not in numeric))
    if claim.criterion in ("dominance", "neighborhood", "related-family", "fuzzy-rough"):
        nominal = (column["name"] for column in claim["attributes"] if column["type"] == "nominal")
        yield _line("Compared only for equality", _names(nominal))
    yield _line("Less is better in", _names(column["name"] for column in claim.columns if column.get("less_is_better")))
    for column in claim.columns:
        name = quoted(column["name"])
        yield _line(f"Order of {name}, rising", _names(column.get("order", ())))
        yield _line(f"Range of {name}", " to ".join(map(str, column.get("range", ()))))
        if "cuts" in column:
            unchecked = " (not checked, as the table came cut)" * (column["name"] in columns.cut_already)
            yield _line(f"Cuts of {name}{unchecked}", _names(column["cuts"]) or "none, so it is one bin")
