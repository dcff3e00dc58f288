"""All that a reducer knows at one time: its problem, how far the search has come, and what it has answered."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from solverred.errors import InputError
from solverred.model.constraints import Constraints
from solverred.model.oracle import Oracle
from solverred.model.problem import Problem
from solverred.model.requirements import Requirements
from solverred.oracles.protocols import CriterionOracle, Grade
from solverred.oracles.redundant import Redundant
from solverred.oracles.tolerant import PositiveRows, Tolerant
from solverred.questions.defaults import Watch
from solverred.questions.setup import Setup
from solverred.questions.subject import Subject
from solverred.solvers.search import Search

_ROUNDING = 1e-9
"""A share such as 0.29 of 100 rows must allow 29, although the product falls just short in floats."""


@dataclass(frozen=True)
class Memory:
    """The reducts that were returned, which later answers keep to where they can."""

    by_question: Mapping[str, int] = field(default_factory=dict)
    last: int | None = None
    last_holds: bool = False
    proven: int | None = None
    """The last one that was returned as a proven minimum."""

    def having(self, question: str, reduct: int, is_proven: bool) -> Memory:
        return Memory({**self.by_question, question: reduct}, reduct, True, reduct if is_proven else self.proven)


class Picks(NamedTuple):
    """How one of the papers' methods came to its set."""

    order: list[int]
    stalls: list[int]
    """Those that were picked when no attribute scored anything."""


@dataclass(eq=False)
class State:
    setup: Setup
    subject: Subject
    exact: Problem
    """The criterion's own problem."""
    watch: Watch | None = None
    memory: Memory = field(default_factory=Memory)
    gaps: tuple[int, Requirements] | None = None
    """A set, and a requirement that it meets only by a missing cell, if any."""
    picks: dict[str, Picks | None] = field(default_factory=dict)
    """Per method, those of its last run on these rows."""
    search: Search = field(init=False)
    """Over the whole problem: the criterion's, wrapped for a tolerance and `redundancy`."""
    redundant: Redundant | None = field(init=False)
    lent: CriterionOracle | None = None
    """An oracle of these rows that no update changes, which all the local reducers share."""
    superseded: bool = False
    """An update has made a newer state."""
    spoilt: bool = False
    """An update failed half-way, so the oracle must be built anew."""

    @classmethod
    def of(cls, setup: Setup, subject: Subject, constraints: Constraints, watch: Watch | None = None) -> State:
        if setup.max_loss and subject.oracle.measure is None:
            raise InputError("max_loss counts rows, which a custom criterion does not have; build it into the function")
        return cls(setup, subject, Problem.over(subject.oracle, constraints, subject.names), watch)

    def __post_init__(self) -> None:
        self.start_search()

    def start_search(self) -> None:
        problem, self.redundant = self.exact, None
        if tolerant := self._tolerant():
            problem = replace(Problem.over(tolerant, problem.constraints, problem.names), stricter=problem)
        if self.setup.redundancy:
            self.redundant = Redundant(problem, self.setup.redundancy)
            problem = Problem.over(self.redundant, problem.constraints, problem.names)
        self.search = Search(problem)

    def _tolerant(self) -> Oracle | None:
        if self.epsilon is None:
            rows = self.setup.max_loss and math.floor(self.setup.max_loss * self.subject.judged_count + _ROUNDING)
            return Tolerant(self.subject.oracle, int(rows)) if rows else None
        if isinstance(self.grade, PositiveRows):
            raise InputError(
                "errors and epsilon limit the impurity of the whole table, and say nothing of single rows; "
                "for local reducts use entropy without epsilon, or variable precision"
            )
        allowed = self.grade.allowance(self.epsilon)
        return None if allowed is None else self.grade.at_most(allowed)

    @property
    def epsilon(self) -> float | None:
        return None if self.subject.criterion is None else self.subject.criterion.tolerance

    @property
    def is_tolerant(self) -> bool:
        """Whether a preserving set may leave some rows worse off."""
        return bool(self.setup.max_loss) or self.epsilon is not None

    @cached_property
    def grade(self) -> Grade:
        return self.subject.measure("dependency").grade() or PositiveRows(self.subject.oracle, self.subject.judged())

    @property
    def problem(self) -> Problem:
        return self.search.problem

    def remember(self, question: str, reduct: int, is_proven: bool = False) -> None:
        self.memory = self.memory.having(question, reduct, is_proven)
