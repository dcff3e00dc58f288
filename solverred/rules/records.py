"""Rules as users get them: plain values, which print as sentences."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from solverred.common.wording import counted, printable, quoted
from solverred.results import display
from solverred.results.answers import Answer, Attributes
from solverred.results.view import View
from solverred.rules import predicting


def _spelt(value: Any) -> str:
    return quoted(repr(value).removesuffix(".0") if type(value) is float else value)


@dataclass(frozen=True)
class Condition:
    attribute: Hashable
    relation: str
    """"is", "is not", "at least", "at most", "above" or "between"."""
    value: Any
    """None is a missing cell. For "between" it is a pair: above the first, and at most the second."""

    def __str__(self) -> str:
        names: Any = self.attribute
        values = self.value
        is_compound = isinstance(names, tuple) and isinstance(values, tuple) and len(names) == len(values)
        if is_compound and self.relation == "is":  # a class that several columns give
            return " and ".join(str(Condition(name, "is", value)) for name, value in zip(names, values, strict=True))
        name = quoted(self.attribute)
        if self.relation == "between":
            return f"{name} is above {_spelt(self.value[0])} but at most {_spelt(self.value[1])}"
        verb = self.relation if self.relation.startswith("is") else f"is {self.relation}"
        if self.value is None or self.value == "missing":
            return f"{name} {verb} " + ("missing" if self.value is None else '"missing"')
        return f"{name} {verb} {_spelt(self.value)}"


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    """In column order. A row matches the rule when it meets them all."""
    conclusion: Condition
    """About the decision: it "is" a class or, under dominance, is "at least" or "at most" one."""
    support: int
    """How many rows of the table it matches and is right about."""
    errors: int = 0
    """How many it matches and is wrong about. A certain rule has none."""

    @property
    def decision(self) -> Any:
        return self.conclusion.value

    @property
    def attributes(self) -> Attributes:
        return tuple(dict.fromkeys(condition.attribute for condition in self.conditions))

    @property
    def confidence(self) -> float:
        return self.support / (self.support + self.errors)

    @property
    def premise(self) -> str:
        return " and ".join(map(str, self.conditions))

    def __str__(self) -> str:
        rows = f"{self.support:,} of " * bool(self.errors) + counted(self.support + self.errors, "row")
        opening = f"If {self.premise}, then" if self.conditions else "In every case,"
        return printable(f"{opening} {self.conclusion} ({rows}).")


@dataclass(frozen=True, kw_only=True, repr=False)
class Rules(Answer):
    """A sequence of `Rule`: class by class, and the best supported first."""

    rules: tuple[Rule, ...]
    attributes: Attributes
    """Those that the rules were allowed to use."""
    lower_bound: int | None
    """No fewer certain rules cover every positive row. None for rules that were learnt for prediction."""
    optimal: bool
    status: str
    """"optimal", "heuristic", "time-limit" or "interrupted"."""
    uncovered: int
    """How many positive rows no rule of their class matches. Among certain rules, only a very early stop leaves any."""
    classes: tuple[tuple[Any, int], ...]
    """Each class with its number of rows; in rising order under dominance."""
    cuts: Mapping[Hashable, tuple[float, ...]]
    """Per column that was cut, its cut points."""
    orders: Mapping[Hashable, tuple[Any, ...]]
    """Per column that is ordered, but not as numbers are: its values from least to most."""
    missing: str
    """"any" if a missing cell meets every condition, else "value"."""
    seconds: float

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __getitem__(self, position: int) -> Rule:
        return self.rules[position]

    @classmethod
    def from_state(cls, data: Mapping[str, Any]) -> Rules:
        """From `to_state`."""
        rules = (
            Rule(tuple(Condition(*each) for each in conditions), Condition(*conclusion), *counts)
            for conditions, conclusion, *counts in data["rules"]
        )
        return cls(**{**data, "rules": tuple(rules)})

    def to_state(self) -> dict[str, Any]:
        """The fields, naming no class of ours. Unlike `to_dict`, it keeps tuples, which may be values or names."""

        def parts(condition: Condition) -> tuple[Any, ...]:
            return condition.attribute, condition.relation, condition.value

        rules = [
            (list(map(parts, each.conditions)), parts(each.conclusion), each.support, each.errors) for each in self
        ]
        return vars(self) | {"rules": rules}

    def predict(self, frame: Any, unmatched: str = "none") -> pd.Series:
        """The class of each row of a table, which has raw values even where the rules' columns were cut.

        Rules that disagree vote. For a row that no rule matches, `unmatched` says what to give:
        "none" gives None, "nearest" lets the rules vote that it fails the fewest conditions of, "commonest" gives the
        table's commonest class, and "raise" fails.
        """
        return predicting.predict(self, frame, unmatched)

    def headline(self) -> list[str]:
        stop, total = display.STOPS.get(self.status), counted(len(self), "rule")
        if self.lower_bound is None:
            return [f"{total}, learnt for prediction.", f"{stop}, so they may cover fewer rows." * bool(stop)]
        rows, bound = counted(self.consistent_rows or 0, "positive row"), f"no fewer than {self.lower_bound:,} will do"
        if self.uncovered:
            return [f"{total}, for all but {self.uncovered:,} of the {rows}.", f"{stop}; allow more time."]
        if self.optimal:
            standing = f"Proven fewest in {self.seconds:.2f} s."
        else:
            standing = f"{stop or 'The possible rules are too many to list'}, so not proven fewest: {bound}."
        return [f"{counted(len(self), 'certain rule')}, covering {rows}.", standing]

    def view(self) -> View:
        digits = len(str(len(self)))
        return [*self.headline(), *(f"{number:{digits}}. {rule}" for number, rule in enumerate(self, 1))]

    def _records(self) -> Any:
        return {
            "if": [rule.premise for rule in self],
            "then": [str(rule.conclusion) for rule in self],
            "decision": [rule.decision for rule in self],
            "conditions": [len(rule.conditions) for rule in self],
            "support": [rule.support for rule in self],
            "confidence": [rule.confidence for rule in self],
        }
