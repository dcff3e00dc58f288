"""What a certificate claims, and the witnesses that it gives. Whatever the format does not know is refused."""

from __future__ import annotations

import io
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from solverred.certificates.checker.folder import CLAIM, WITNESSES, Flaw, parsed, require

FORMAT, VERSION = "solverred-certificate", 1
Test = Callable[[Any], Any]
_LARGEST_WHOLE, _LARGEST_NUMBER = 1 << 62, 1e308
_SHOWN = 60
"""So many characters of a wrong value go into the reason."""


def _whole(value: Any) -> bool:
    return type(value) is int and 0 <= value <= _LARGEST_WHOLE


def _number(low: float = -_LARGEST_NUMBER, high: float = _LARGEST_NUMBER) -> Test:
    return lambda value: type(value) in (int, float) and low <= value <= high


def _of(kind: type) -> Test:
    return lambda value: type(value) is kind


def _one_of(*choices: Any) -> Test:
    return lambda value: value in choices


def _list(test: Test) -> Test:
    return lambda value: type(value) is list and all(map(test, value))


def _set(test: Test) -> Test:
    return lambda value: _list(test)(value) and len(set(value)) == len(value)


def _rising(value: Any) -> bool:
    return _set(_number())(value) and value == sorted(value)


_DISTANCE = {"delta": _number(0, 1e100), "scale": _of(bool)}
OPTIONS: dict[str, dict[str, Test]] = {
    "positive-region": {},
    "generalized-decision": {},
    "discernibility": {},
    "indiscernibility": {},
    "dominance": {"unions": _one_of("upward", "downward", "both")},
    "related-family": _DISTANCE,
    "neighborhood": {
        **_DISTANCE,
        "metric": _one_of("euclidean", "manhattan", "chebyshev"),
        "blocks": lambda blocks: blocks is None or (_whole(blocks) and blocks),
    },
    "impurity": {"measure": _one_of("entropy", "gini", "errors"), "epsilon": _number(0, 1)},
    "variable-precision": {"beta": lambda beta: _number(0.5, 1)(beta) and beta > 0.5},
    "fuzzy-rough": {
        "tnorm": _one_of("lukasiewicz", "min"),
        "spread": _one_of("std", "range"),
        "epsilon": _number(0, 1),
    },
}
_COLUMN = {"name": _of(str), "type": _one_of("nominal", "numeric", "ordinal"), "sha256": _of(str)}
_COLUMN_MAY_HAVE = {
    "order": _set(_of(str)),
    "less_is_better": _of(bool),
    "range": lambda ends: _rising(ends) and len(ends) == 2,
    "cuts": _rising,
}
_CLAIM = {
    "format": _of(str),
    "version": _whole,
    "reduct": _set(_of(str)),
    "cost": _whole,
    "bound": _whole,
    "cost_unit": lambda unit: _list(_whole)(unit) and len(unit) == 2 and all(unit),
    "criterion": _one_of(*OPTIONS),
    "options": _of(dict),
    "missing": _one_of("value", "any"),
    "max_loss": _number(0, 1),
    "redundancy": _whole,
    "local": lambda rows: rows is None or _set(_whole)(rows),
    "shared_costs": _list(_of(dict)),
    "require": _set(_of(str)),
    "forbid": _set(_of(str)),
    "at_most_one": _list(_set(_of(str))),
    "rows": _whole,
    "attributes": _list(_of(dict)),
    "decision": _list(_of(dict)),
    "groups": lambda columns: _list(_of(dict))(columns) and len(columns) <= 1,
    "left_out": _set(_of(str)),
}


def _check_keys(given: Any, place: str, needed: Mapping[str, Test], optional: Mapping[str, Test] = {}) -> None:
    require(type(given) is dict, f"{place} is not a JSON object")
    for key in needed:
        require(key in given, f"{place} lacks {key!r}")
    for key, value in given.items():
        if (test := needed.get(key) or optional.get(key)) is None:
            raise Flaw(f"{place} has the unknown key {key[:_SHOWN]!r}")
        if not test(value):
            raise Flaw(f"{place}: {key!r} cannot be {str(value)[:_SHOWN]}")


class Witness(NamedTuple):
    """That the attributes outside `clause` and `lost` fail. `rows` show it, if any are given."""

    clause: tuple[int, ...]
    rows: list[int]
    lost: tuple[int, ...]
    place: str


class Claim:
    """The entries of the file, with attributes by their numbers from 0."""

    def __init__(self, text: bytes) -> None:
        self.entries = entries = parsed(text, CLAIM)
        require(type(entries) is dict and entries.get("format") == FORMAT, f"{CLAIM} is not the claim of a certificate")
        version = repr(entries.get("version"))[:_SHOWN]
        require(
            version == repr(VERSION), f"the certificate has format {version}, and this release reads {VERSION}; upgrade"
        )
        _check_keys(entries, CLAIM, _CLAIM)
        self.criterion, self.options = entries["criterion"], entries["options"]
        _check_keys(self.options, f"{CLAIM}: options", OPTIONS[self.criterion])
        self._check_columns()
        self._numbers = {column["name"]: number for number, column in enumerate(entries["attributes"])}
        self.costs: list[int] = [column["cost"] for column in entries["attributes"]]
        for fee in entries["shared_costs"]:
            _check_keys(fee, f"{CLAIM}: a shared cost", {"cost": _whole, "attributes": _set(_of(str))})
        self.fees = [(fee["cost"], self._numbered(fee["attributes"])) for fee in entries["shared_costs"]]
        self.reduct, self.required, self.forbidden = (
            self._numbered(entries[key]) for key in ("reduct", "require", "forbid")
        )
        self.exclusive = list(map(self._numbered, entries["at_most_one"]))
        require(all(row < self["rows"] for row in self["local"] or ()), f"{CLAIM}: 'local' has a row beyond the table")

    def __getitem__(self, key: str) -> Any:
        return self.entries[key]

    @property
    def columns(self) -> list[dict[str, Any]]:
        return self["attributes"] + self["decision"] + self["groups"]

    def _check_columns(self) -> None:
        for column in self["attributes"]:
            _check_keys(column, f"{CLAIM}: an attribute", _COLUMN | {"cost": _whole}, _COLUMN_MAY_HAVE)
        for column in self["decision"] + self["groups"]:
            _check_keys(column, f"{CLAIM}: a column", _COLUMN, _COLUMN_MAY_HAVE)
        names = [column["name"] for column in self.columns] + self["left_out"]
        require(len(set(names)) == len(names), f"{CLAIM} gives a column two roles")
        require(self["attributes"] and self["rows"], f"{CLAIM} speaks of an empty table")
        has_decision = self.criterion != "indiscernibility"
        require(bool(self["decision"]) == has_decision, f"{CLAIM}: the decision does not suit the criterion")
        require(self.criterion == "neighborhood" or not self["groups"], f"{CLAIM}: only a neighborhood has groups")
        for column in self.columns:
            is_ordinal = column["type"] == "ordinal"
            require(is_ordinal == ("order" in column), f"{CLAIM}: an order goes with the type ordinal, and only so")
            has_order = is_ordinal or "less_is_better" in column
            require(self.criterion == "dominance" or not has_order, f"{CLAIM}: only dominance reads an order")

    def _numbered(self, names: list[str], place: str = CLAIM) -> tuple[int, ...]:
        try:
            return tuple(sorted(map(self._numbers.__getitem__, names)))
        except KeyError as error:
            raise Flaw(f"{place}: {error} is no attribute") from None

    def cost_of(self, chosen: set[int]) -> int:
        fees = sum(fee for fee, group in self.fees if chosen.intersection(group))
        return fees + sum(self.costs[attribute] for attribute in chosen)

    def witnesses(self, text: bytes) -> list[Witness]:
        def in_table(rows: Any) -> bool:
            return _set(_whole)(rows) and all(row < self["rows"] for row in rows)

        found, names = [], _set(_of(str))
        for number, line in enumerate(io.BytesIO(text), 1):
            entry = parsed(line, place := f"{WITNESSES}, line {number}")
            _check_keys(entry, place, {"clause": names}, {"rows": in_table, "lost": names})
            clause, lost = self._numbered(entry["clause"], place), self._numbered(entry.get("lost", []), place)
            found.append(Witness(clause, entry.get("rows", []), lost, place))
        return found
