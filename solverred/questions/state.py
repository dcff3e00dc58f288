"""All that a reducer knows at one time: its problem, how far the search has come, and what it has answered."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from solverred.errors import InputError
from solverred.model.constraints import Constraints
from solverred.model.problem import Problem
from solverred.model.requirements import Requirements
from solverred.oracles.redundant import Redundant
from solverred.oracles.tolerant import Tolerant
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
    """Over the whole problem: the criterion's, wrapped for `max_loss` and `redundancy`."""
    redundant: Redundant | None = field(init=False)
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
        allowed = math.floor(self.setup.max_loss * self.subject.row_count + _ROUNDING)
        problem, self.redundant = self.exact, None
        if allowed:
            tolerant = Problem.over(Tolerant(self.subject.oracle, allowed), problem.constraints, problem.names)
            problem = replace(tolerant, stricter=problem)
        if self.setup.redundancy:
            self.redundant = Redundant(problem, self.setup.redundancy)
            problem = Problem.over(self.redundant, problem.constraints, problem.names)
        self.search = Search(problem)

    @property
    def problem(self) -> Problem:
        return self.search.problem

    def remember(self, question: str, reduct: int, is_proven: bool = False) -> None:
        self.memory = self.memory.having(question, reduct, is_proven)
