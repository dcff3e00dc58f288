"""The native back end: the proven minimum, by iterative deepening on cost.

Each round searches every set within a cost limit, and so either finds the minimum or raises the bound past the limit.
A set that meets the known requirements goes to the oracle, and what it breaks is learnt without starting the round
again. Each round costs several times the one before, so little is lost by deepening, and a stop leaves a good bound.
"""

from __future__ import annotations

import math
from collections.abc import Generator
from contextlib import closing

from solverred.model import bits
from solverred.model.completion import sample_hardest, sampling_cost
from solverred.model.effort import CALL, MILLISECOND, SECOND
from solverred.model.presolve import Residual
from solverred.model.problem import Problem
from solverred.model.requirements import HANDFUL, Requirements
from solverred.solvers.native import listing
from solverred.solvers.native.branch_and_bound import BranchAndBound
from solverred.solvers.native.lagrangian import LagrangianSearch
from solverred.solvers.native.schedule import Schedule, next_limit
from solverred.solvers.native.thresholds import ThresholdSearch
from solverred.solvers.native.tree_search import FIRST, Outcome, TreeSearch
from solverred.solvers.native.workers import Workers
from solverred.solvers.search import Blocks, Resources, Search, Steps

_LESSON = 7.5 * CALL
"""The effort of learning from one candidate, besides the problem's own."""
_PRESOLVE_PER_WORD = 40
_GROWTH_FOR_PRESOLVE = 1.1
"""Presolve is repeated between rounds once the store has grown by this factor."""
_SAMPLE, _LARGE_SAMPLE = (40_000, 1 << 19), (250_000, 1 << 21)
"""How many of the table's hardest clauses a long search gets, and a longer one. Each has a limit in words too."""
_SAMPLING_SHARE = 12
"""They are fetched once a listing costs no more than the search so far. The first sample spares most lessons, so it may
cost so many times what those have."""
_FIRST_RACE = 4 * MILLISECOND
"""Shorter rounds are not worth setting up the Lagrangian bound for."""
_PLAIN_SHARE, _LAST_PLAIN_RACE = 1 / 8, 2 * SECOND
"""Once that bound leads, the plain search races for this share of its work. Where it is better, it is so by far.
A race idles the other threads, so after a round of the second length there are no more."""
_FEW_PICKS, _LONG_ROUND = 8, 100 * MILLISECOND
"""With fewer picks the plain search's shortcuts beat that bound, unless the table is so wide that a round is long."""
_SHORTEST_CLAUSES = 64
"""So many clauses show how tight it could be."""


class Native:
    @staticmethod
    def supports(problem: Problem) -> bool:
        return problem.constraints.own is None

    def __init__(self, search: Search, resources: Resources, deepen: bool = True) -> None:
        """Without `deepen` it looks for any cheaper set at once, which finds good sets sooner but proves no bound."""
        self._search, self._resources, self._deepen = search, resources, deepen
        self._work, self._lessons = 0.0, 0
        self._lagrangian, self._was_easy = deepen and search.problem.is_sparse, False
        self._next_race = math.inf if self._lagrangian else _FIRST_RACE  # on sparse clauses the plain bound never wins
        self._sampling_cost: float | None = None

    def reducts(self, limit: int | None) -> Blocks:
        return listing.reducts(self._search, limit, self._resources)

    def steps(self) -> Steps:
        reported = 0.0
        with closing(self._rounds()) as rounds:
            for _ in rounds:
                yield self._work - reported
                reported = self._work

    def _rounds(self) -> Steps:
        search, problem, workers = self._search, self._search.problem, Workers(self._resources)
        presolved_at = -1
        while not search.finished:
            if len(problem.known) > _GROWTH_FOR_PRESOLVE * presolved_at:
                if (presolved := self._presolve()) is None:
                    return
                residual, requirements = presolved
                if not len(requirements):
                    presolved_at = -1
                    self._try(residual.forced)
                    yield 0
                    continue
                tree, presolved_at = self._tree(residual, requirements, self._lagrangian), len(problem.known)
            limit = next_limit(search, residual, self._was_easy) if self._deepen else search.upper - 1
            schedule = Schedule(tree, limit - residual.base_cost, FIRST, workers)
            was_lagrangian = self._lagrangian
            yield from self._round(residual, requirements, schedule)
            tree, presolved_at = schedule.tree, presolved_at if was_lagrangian == self._lagrangian else -1

    def _presolve(self) -> tuple[Residual, Requirements] | None:
        """None if that finishes the search."""
        search, problem = self._search, self._search.problem
        problem.store.tidy()
        self._work += _LESSON + _PRESOLVE_PER_WORD * problem.known.body.size
        presolved = Residual.of(problem.known, problem.constraints)
        search.raise_bound(search.upper if presolved is None else presolved[0].base_cost)
        return None if search.finished else presolved

    def _tree(self, residual: Residual, requirements: Requirements, lagrangian: bool) -> TreeSearch:
        if not requirements.clausal:
            return ThresholdSearch(residual, requirements)
        if lagrangian:
            return LagrangianSearch(residual, requirements, residual.twins(self._search.problem))
        return BranchAndBound(residual, requirements)

    def _try(self, candidate: int) -> Requirements:
        broken = self._search.problem.broken(candidate)
        self._work, self._lessons = self._work + _LESSON, self._lessons + 1
        if not len(broken):
            self._search.offer(candidate)
        return broken

    def _round(self, residual: Residual, requirements: Requirements, schedule: Schedule) -> Steps:
        """Search everything within the schedule's limit and raise the bound past it, unless a better way turns up."""
        search = self._search
        with closing(self._outcomes(residual, schedule)) as outcomes:
            for outcome in outcomes:
                goes_on = bool(len(outcome.subtrees))
                if goes_on:
                    yield 0
                if search.finished or search.bound > residual.base_cost + schedule.limit:
                    return
                if goes_on and (self._took_sample() or self._rival_wins(residual, requirements, schedule, False)):
                    return
        search.raise_bound(residual.base_cost + schedule.limit + 1)
        self._was_easy = schedule.work == outcome.work and search.upper - search.bound > search.bound // 4
        yield 0
        if not search.finished:
            self._rival_wins(residual, requirements, schedule, True)

    def _outcomes(self, residual: Residual, schedule: Schedule) -> Generator[Outcome, None, None]:
        """Each after its candidate has been tried, and the schedule has learnt from that."""
        with closing(iter(schedule)) as outcomes:
            for outcome in outcomes:
                self._work += outcome.work + 2.5 * CALL
                for candidate in bits.to_masks(residual.original(outcome.found)) if len(outcome.found) else ():
                    if len(broken := self._try(candidate)):
                        schedule.learn(schedule.tree.extended(residual, broken.hardest(2 * HANDFUL), candidate))
                yield outcome
                schedule.limit = min(schedule.limit, self._search.upper - 1 - residual.base_cost)

    def _took_sample(self) -> bool:
        """A long search deserves the table's hardest clauses, which branch best, rather than those it happened on."""
        problem, sampled = self._search.problem, self._search.problem.store.sampled
        count, words = _LARGE_SAMPLE if sampled else _SAMPLE
        count = min(count, words // bits.words_for(problem.width))
        if problem.store.complete or sampled >= count or not problem.known.clausal or not self._deepen:
            return False
        if self._work < max(MILLISECOND, problem.oracle.call_cost):  # even the estimate takes a pass over the table
            return False
        if self._sampling_cost is None:
            self._sampling_cost = sampling_cost(problem)
        affordable = self._work + (0 if sampled else _SAMPLING_SHARE * _LESSON * self._lessons)
        if self._sampling_cost + _PRESOLVE_PER_WORD * count * bits.words_for(problem.width) > affordable:
            return False
        sample_hardest(problem, count)
        if problem.store.sampled < count:  # they are all known now, or cannot be listed
            self._sampling_cost = math.inf
        return True

    def _rival_wins(self, residual: Residual, requirements: Requirements, leader: Schedule, ended: bool) -> bool:
        """Change between the plain and the Lagrangian bound if the other needs less work, which a race tells best."""
        if not (self._deepen and requirements.clausal) or leader.work < self._next_race:
            return False
        self._next_race = math.inf if self._lagrangian and leader.work > _LAST_PLAIN_RACE else 4 * leader.work
        if not (self._lagrangian or _may_be_tight(residual, requirements, leader)):
            return False
        allowed = leader.work * (_PLAIN_SHARE if self._lagrangian else 2 if ended else 1 / 2)
        rival = self._tree(residual, requirements, not self._lagrangian)
        race, upper = Schedule(rival, leader.limit, FIRST, Workers(Resources())), self._search.upper
        with closing(self._outcomes(residual, race)) as outcomes:
            for _ in outcomes:
                if self._search.upper < upper:
                    break
                if race.work > allowed:
                    return False
            else:
                self._search.raise_bound(residual.base_cost + race.limit + 1)
        self._lagrangian = not self._lagrangian
        return True


def _may_be_tight(residual: Residual, requirements: Requirements, plain: Schedule) -> bool:
    """Equal shares everywhere meet the shortest clauses. Where even those cost little, the relaxation is hopeless."""
    costs, shortest = residual.costs, requirements.hardest(_SHORTEST_CLAUSES).support().mean()
    picks, fewest = plain.limit / max(costs[0], 1), _FEW_PICKS if plain.work < _LONG_ROUND else 0
    return bool(costs[0] != costs[-1] or fewest <= picks <= 2 * residual.width / shortest)
