"""What a general solver is told of a problem, and when.

Each requirement slows the solver, and each one left out may cost it a round. So where the requirements are few or cheap
to list, it gets them all at once. Otherwise it starts with the hardest known ones, and learns from its candidates.
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np

from solverred.model.completion import sample_hardest, sampling_cost
from solverred.model.formulation import Formulation
from solverred.model.problem import Problem
from solverred.model.requirements import Requirements

_PER_LESSON = 16
"""How many of the requirements that a candidate breaks are passed on."""
_FIRST_THRESHOLDS = 32
"""Thresholds are heavy, so the solver starts with few."""
_GROWTH_FOR_BUDGET = 1.25
"""A budget is dear to encode, and covers only the soft groups that exist.
It is stated anew as they grow by this factor."""
_SAMPLE = 20_000
"""How many of the table's hardest clauses are fetched once rounds have proved dear."""


class Diet(NamedTuple):
    """What suits one solver."""

    first_literals: float
    """A load of clauses has up to so many members in all."""
    resolution: int
    """Thresholds are rounded to so many steps."""
    patience: int = 0
    """A threshold is stated in full only after candidates have broken it so often.
    Until then a clause rules out each."""
    softly: bool = True
    """Whether a tolerance is passed on as soft groups too."""


class Feed:
    def __init__(self, problem: Problem, diet: Diet) -> None:
        self.problem, self.formulation, self._diet = problem, Formulation(problem.constraints), diet
        self._soft_loaded = self._soft_limited = 0
        self._sampling_cost: float | None = None
        self._breaches: Counter[bytes] = Counter()
        self._load()

    def _load(self) -> None:
        store = self.problem.store
        store.tidy()
        known = store.known.hardest()
        if not known.clausal:
            known = known[: 0 if self._diet.patience else _FIRST_THRESHOLDS]
        elif not self.problem.is_sparse:
            known = known[: _PER_LESSON + np.searchsorted(known.support().cumsum(), self._diet.first_literals)]
        self.formulation.require(known, self._diet.resolution)

    def load_in_bulk(self, effort: float) -> None:
        """Fetch the table's hardest clauses, if that costs no more than the `effort` that rounds have taken."""
        problem = self.problem
        if problem.store.complete or problem.store.sampled or not problem.known.clausal:
            return
        if self._sampling_cost is None and effort > problem.oracle.call_cost:
            self._sampling_cost = sampling_cost(problem)
        if self._sampling_cost is not None and self._sampling_cost <= effort:
            sample_hardest(problem, _SAMPLE)
            self._sampling_cost = np.inf
            self._load()

    def teach(self, broken: Requirements, candidate: int) -> Requirements:
        """Rule out a candidate by some of the requirements that it breaks, and return those."""
        lesson = broken.hardest(_PER_LESSON)
        self.formulation.require(lesson.as_clauses(candidate))  # the candidate could slip through a rounded threshold
        if not lesson.clausal:
            self._breaches.update(keys := [terms.tobytes() for terms in lesson.body])
            is_due = np.array([self._breaches[key] == self._diet.patience + 1 for key in keys])
            self.formulation.require(lesson[is_due], self._diet.resolution)
        if self._diet.softly and self.problem.oracle.softening:
            self._teach_soft_groups(candidate)
        return lesson

    def _teach_soft_groups(self, candidate: int) -> None:
        self.problem.learn_soft_groups(candidate)
        groups = self.problem.store.soft
        assert groups is not None
        self.formulation.require(groups.members[self._soft_loaded :], self._diet.resolution, soft=True)
        self._soft_loaded = len(groups.members)
        if len(self.formulation.given_up) > _GROWTH_FOR_BUDGET * self._soft_limited:
            self._soft_limited = len(self.formulation.given_up)
            self.formulation.limit_loss(groups)
