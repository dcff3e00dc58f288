"""What a general solver is told of a problem, and when.

Each requirement slows the solver, and each one left out may cost it a round. So where the requirements are few or cheap
to list, it gets them all at once. Otherwise it starts with the hardest known ones, and learns from its candidates.
"""

from __future__ import annotations

import numpy as np

from solverred.model.completion import sample_hardest, sampling_cost
from solverred.model.formulation import Formulation
from solverred.model.problem import Problem
from solverred.model.requirements import Requirements

_PER_LESSON = 16
"""How many of the requirements that a candidate breaks are passed on."""
_FIRST_THRESHOLDS = 32
"""Thresholds are heavy, so the solver starts with few."""
_SAMPLE = 20_000
"""How many of the table's hardest clauses are fetched once rounds have proved dear."""


class Feed:
    def __init__(self, problem: Problem, resolution: int, most_literals: float, softly: bool = True) -> None:
        """Thresholds are rounded to `resolution` steps. A load of clauses has up to `most_literals` members in all.

        `softly` says whether a tolerance is passed on as soft groups too.
        """
        self.problem, self.formulation = problem, Formulation(problem.constraints)
        self._resolution, self._most_literals, self._softly = resolution, most_literals, softly
        self._soft_loaded = self._soft_limited = 0
        self._sampling_cost: float | None = None
        self.has_everything = False
        """Whether every solution of the formulation preserves."""
        self._load()

    def _load(self) -> None:
        store = self.problem.store
        store.tidy()
        known = store.known.hardest()
        fitting = int(np.searchsorted(known.support().cumsum(), self._most_literals, "right"))
        fitting = len(known) if self.problem.is_sparse else fitting
        loaded = known[: max(_PER_LESSON, fitting) if known.clausal else _FIRST_THRESHOLDS]
        self.formulation.require(loaded, self._resolution)
        self.has_everything = store.complete and known.clausal and len(loaded) == len(known)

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
        self.formulation.require(lesson, self._resolution)
        if not lesson.clausal:  # the candidate may slip through the rounded thresholds
            self.formulation.require(lesson.as_clauses(candidate))
        if self._softly and self.problem.oracle.softening:
            self._teach_soft_groups(candidate)
        return lesson

    def _teach_soft_groups(self, candidate: int) -> None:
        self.problem.learn_soft_groups(candidate)
        groups = self.problem.store.soft
        assert groups is not None
        self.formulation.require(groups.members[self._soft_loaded :], self._resolution, soft=True)
        self._soft_loaded = len(groups.members)
        # A budget is dear to encode, and covers only the groups that exist. So it is stated anew as they multiply.
        if 4 * len(self.formulation.given_up) > 5 * self._soft_limited:
            self._soft_limited = len(self.formulation.given_up)
            self.formulation.limit_loss(groups)
