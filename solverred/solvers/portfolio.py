"""The portfolio: the only place that chooses a back end, and the share of the work that each gets.

No one method wins everywhere. The native search is far ahead on the long clauses that most tables give. Local search
finds good sets long before a proof does. CP-SAT exploits short clauses, fees and groups. Every choice here follows from
counted effort, so it is the same in each run. PySAT and OR-Tools are imported only when they are used.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from solverred.errors import InputError, check_choice
from solverred.model import bits
from solverred.model.effort import MILLISECOND
from solverred.model.problem import Problem
from solverred.solvers import ties
from solverred.solvers.local import LocalSearch
from solverred.solvers.native import counting
from solverred.solvers.native.back_end import Native
from solverred.solvers.native.tolerant import Subsets
from solverred.solvers.parts import Parts
from solverred.solvers.search import BackEnd, Blocks, ExactBackEnd, Resources, Search, Steps
from solverred.solvers.swaps import Swaps
from solverred.solvers.tally import Tally
from solverred.solvers.turns import Turn, for_a_while, in_turn, run

SOLVERS = ("auto", "native", "sat", "cp-sat")

_OPENING, _OPENING_CALLS, _OPENING_WIDTH = 10 * MILLISECOND, 6, 2000
"""The opening's unit of effort, in which the native search settles most tables. It grows by so many calls of the
oracle, and by as much again for every so many attributes, since each step costs more on a larger table."""
_OPENING_ALONE = 8
"""Where local search does not apply, the native search gets so many units in its place. Only the first grows beyond
`_OPENING_WIDTH` attributes, since a wider table's next round is out of reach anyway. So is a proof on a tall table,
where the others go to looking for any cheaper set."""
_HELPING_SHARE = 1 / 8
"""After the opening, the search for cheaper sets gets this share.
A proof at the right limit finds the minimum itself."""
_SLOW_ORACLE, _SLOW_ORACLE_CALLS = 3 * MILLISECOND, 90
"""On a tall table, small sets fail within the first rows, while pruning a greedy set reads them all again and again.
So there the native search goes first, for the effort of so many calls. Thresholds take too many calls for that."""
_DEAREST_CALL, _LEAST_CALL_SHARE = 8 * MILLISECOND, 1 / 6
"""Most candidates fail within the first rows, however many follow. So a budget counts a call for no more than this, or
for this share of its cost."""
_VERY_SHORT, _SHORT = 2, 4
_CP_SAT_START = {_VERY_SHORT: 10 * MILLISECOND, _SHORT: 600 * MILLISECOND}
"""By the median length of the clauses, how long the native search runs before CP-SAT, which is slow to load, joins
in."""
_CP_SAT_FIRST_TURN, _CP_SAT_SHARE = 300 * MILLISECOND, 1 / 2
_SPARSE_SHARES = {
    False: {"native": 0.4, "local": 0.7, "sat": 1.0, "cp-sat": 0.3},
    True: {"native": 1.0, "local": 0.4, "sat": 0.3, "cp-sat": 0.7},
}
"""On sparse clauses, by whether costs differ. Cores do best on equal costs, and the linear bounds on others."""
_REWARD = 12
"""There, the back end that raised the bound last, or found the last set, gets so many times its share."""
_BUILDING_FIRST = 300 * MILLISECOND
"""Under a user's own constraints, building on reducts goes first for so long, and then takes equal turns with
CP-SAT."""
_NAMED_OPENING = 3 * _OPENING
"""One step of CP-SAT may be its whole search, so the search for a good set has this effort before it starts."""
_FEW_SUBSETS, _OTHER_WAY_SHARE = 10**10, 1 / 16
"""Under a tolerance on blocks, trying subsets leads if at most so many are smaller than the best reduct. Clauses lead
otherwise, and where the tolerance is too small to spare a single pair. The other way gets this share."""
_NEAR, _SETTLING = 3, 400 * MILLISECOND
"""Where the opening leaves a gap of at most so many attributes, the heuristic goes on for this effort to close it."""
_TIE_EFFORT, _TIE_CALLS, _TIE_SHARE = 8 * MILLISECOND, 2, 1 / 10
"""Choosing among equally cheap reducts gets this effort, so many calls of the oracle, and this share of the
search's."""


class Portfolio:
    """Solves problems with the solver of that name. A named back end does all the proving; others only find sets."""

    def __init__(self, name: str = "auto", jobs: int = 1, seed: int = 0, executor: Any = None) -> None:
        check_choice("solver", name, SOLVERS)
        if executor is not None and not callable(getattr(executor, "submit", None)):
            raise InputError(f"executor must be a concurrent.futures executor or a Dask client; got {executor!r}")
        if executor is not None and name in ("sat", "cp-sat"):
            raise InputError(f"only the native search runs on an executor; drop the executor, or solver={name!r}")
        self.name, self._resources, self._effort = name, Resources(jobs, seed, executor), 0.0

    def find_first(self, search: Search, start: int) -> None:
        """Give the search a best reduct, grown from `start` if that works. If there can be none, finish it."""
        problem, constraints, search.solver = search.problem, search.constraints, self.name
        if search.best is not None or search.finished:
            return
        widest = constraints.required | constraints.open_to(constraints.required)
        if not constraints.allows(constraints.required) or not (
            widest == problem.everything or problem.preserves(widest)
        ):
            search.raise_bound(search.upper)
            return
        search.unpruned = widest if constraints.allows(widest) else None
        if (
            start == constraints.required
            and problem.oracle.call_cost > _SLOW_ORACLE
            and problem.known.clausal
            and not problem.is_sparse
            and not Swaps.supports(problem)
            and self.name in ("auto", "native")
        ):
            with closing(Native(search, Resources()).steps()) as steps:
                run(for_a_while(search, steps, _SLOW_ORACLE_CALLS * _budgeted_call(problem)))
        if problem.is_sparse and LocalSearch.supports(problem):
            LocalSearch(search, self._resources).cover(start)
            return
        cover = Swaps(search, self._resources).cover if Swaps.supports(problem) else search.repair
        if search.finished or cover(start) is not None or cover(constraints.required) is not None:
            return
        with closing(Native(search, Resources(), deepen=False).steps()) as steps:  # exclusive groups led greed astray
            next((None for _ in steps if search.best is not None), None)

    def minimise(self, search: Search, most_effort: float = math.inf) -> float:
        """Work until the search is finished, and return the effort.

        Wherever it stops, its reduct and bound are true.
        """
        search.solver, asked_before = self.name, search.problem.effort
        if search.finished:
            return 0.0
        if Native.supports(search.problem):
            steps = self._presolved(search, self._auto if self.name == "auto" else self._named)
        else:
            steps = self._with_own_constraints(search)
        with closing(steps):
            self._effort += (own := run(for_a_while(search, steps, most_effort)))
        return own + search.problem.effort - asked_before

    def improve(self, search: Search) -> None:
        """The default heuristic. It is the start of `auto`, so a minimum that has had as long is never worse."""
        search.solver = self.name
        self._effort += run(self._presolved(search, partial(self._auto, briefly=True)))

    def break_ties(self, search: Search, merits: np.ndarray) -> None:
        """Among the reducts that cost what the best one does, look briefly for the one with the most merit."""
        effort = _TIE_EFFORT + _TIE_CALLS * _budgeted_call(search.problem) + _TIE_SHARE * self._effort
        ties.break_ties(search, merits, effort, replace(self._resources, executor=None))

    def reducts(self, search: Search, limit: int | None) -> Blocks:
        """Every reduct that costs at most `limit`, once."""
        return self._exact(search).reducts(limit)

    def tallies(self, search: Search, limit: int | None) -> Generator[Tally, None, None]:
        """Tallies of ever more reducts, of at most `limit` attributes. The last is the whole count."""
        problem, is_native = search.problem, self.name in ("auto", "native")
        yield (tally := Tally.of(bits.to_words([], problem.width), problem.width))
        if not (is_native and counting.can_count(problem)):
            with closing(self.reducts(search, limit)) as blocks:
                for block in blocks:
                    if is_native and counting.can_count(problem):  # the listing has learnt every clause
                        break
                    yield (tally := tally + Tally.of(block, problem.width))
                else:
                    return
        yield from (later for later in counting.tallies(problem, limit, self._resources) if later.total >= tally.total)

    def _exact(self, search: Search) -> ExactBackEnd:
        return self.back_end_for(search.problem)(search, self._resources)

    def back_end_for(self, problem: Problem) -> type[ExactBackEnd]:
        kind: type[ExactBackEnd] = Native
        if self.name == "sat":
            from solverred.solvers.sat import Sat as kind
        elif self.name == "cp-sat" or (self.name == "auto" and not Native.supports(problem)):
            from solverred.solvers.cp_sat import CpSat as kind
        if not kind.supports(problem):
            raise InputError(f"only CP-SAT takes your own constraints; drop solver={self.name!r}, or subject_to")
        return kind

    def _presolved(self, search: Search, steps_of: Callable[[Search], Steps]) -> Steps:
        parts = None if search.finished else Parts.undominated(search)
        return parts.steps(self.find_first, steps_of) if parts else steps_of(search)

    def _opening_alone(self, search: Search) -> Steps:
        with closing(self._native(search)) as native, closing(self._local(search)) as local:
            yield from self._opening(search, native, local)

    def _native(self, search: Search, jobs: int | None = None) -> Steps:
        resources = replace(self._resources, jobs=jobs or self._resources.jobs)
        by_clauses, limit = Native(search, resources).steps(), search.problem.oracle.impurity_limit
        if limit is None:
            return by_clauses
        size = search.problem.width if search.best is None else search.best.bit_count()
        is_by_subsets = limit.fatal_pairs > 1 and math.comb(search.problem.width, max(size - 1, 0)) <= _FEW_SUBSETS
        by_subsets = Subsets(search, resources).steps()
        leader, helper = (by_subsets, by_clauses) if is_by_subsets else (by_clauses, by_subsets)
        return in_turn(search, Turn(leader), Turn(helper, _OTHER_WAY_SHARE, _OPENING))

    def _local(self, search: Search) -> Steps:
        """Where no local search applies, the native search looks for any cheaper set."""
        kind = _local_kind(search.problem) or partial(Native, deepen=False)
        yield from kind(search, Resources(seed=self._resources.seed)).steps()

    def _opening(self, search: Search, native: Steps, local: Steps) -> Steps:
        problem = search.problem
        unit = _OPENING * (1 + problem.width / _OPENING_WIDTH) + _OPENING_CALLS * _budgeted_call(problem)
        further = (_OPENING_ALONE - 1) * (unit - _OPENING * max(problem.width / _OPENING_WIDTH - 1, 0))
        if _local_kind(problem):
            turns = [(native, unit), (local, unit)]
        elif problem.oracle.call_cost > _SLOW_ORACLE:
            turns = [(native, unit), (local, further)]
        else:
            turns = [(native, unit + further)]
        for steps, effort in reversed(turns) if problem.is_sparse else turns:
            yield from for_a_while(search, steps, effort)
        if not search.finished:
            yield from self._stricter(search, opening=True)

    def _auto(self, search: Search, briefly: bool = False) -> Steps:
        with closing(self._native(search)) as native, closing(self._local(search)) as local:
            yield from self._opening(search, native, local)
            if briefly and not _is_nearly_settled(search):
                return
            with closing(self._after_opening(search, native, local)) as steps:
                yield from for_a_while(search, steps, _SETTLING if briefly else math.inf)

    def _after_opening(self, search: Search, native: Steps, local: Steps) -> Steps:
        while not search.finished and (parts := Parts.independent(search)):
            yield from parts.steps(self.find_first, self._auto)
        if search.problem.is_sparse:
            yield from self._on_sparse(search, native, local)
            return
        yield from in_turn(
            search,
            Turn(native),
            Turn(self._stricter(search), _HELPING_SHARE),
            Turn(local, _HELPING_SHARE),
            Turn(self._cp_sat_in_turns(search), _CP_SAT_SHARE, _cp_sat_start(search.problem)),
        )

    def _on_sparse(self, search: Search, native: Steps, local: Steps) -> Steps:
        shares = _SPARSE_SHARES[len(set(search.constraints.costs)) > 1]
        yield from in_turn(
            search,
            Turn(native, shares["native"]),
            Turn(local, shares["local"]),
            Turn(self._sat(search), shares["sat"]),
            Turn(self._cp_sat_in_turns(search), shares["cp-sat"], _CP_SAT_START[_SHORT]),
            reward=_REWARD,
        )

    def _sat(self, search: Search) -> Steps:
        from solverred.solvers.sat import Sat

        yield from Sat(search, self._resources).steps()

    def _cp_sat_in_turns(self, search: Search) -> Steps:
        from solverred.solvers.cp_sat import CpSat

        # On one worker, so that the answer does not depend on the number of threads.
        yield from CpSat(search, replace(self._resources, jobs=1), _CP_SAT_FIRST_TURN).steps()

    def _named(self, search: Search) -> Steps:
        leader = self._native(search) if self.name == "native" else self._exact(search).steps()
        opening = _NAMED_OPENING * (self.name == "cp-sat")
        return in_turn(search, Turn(leader), Turn(self._finding(search), _HELPING_SHARE, -opening / _HELPING_SHARE))

    def _with_own_constraints(self, search: Search) -> Steps:
        from solverred.solvers import supersets

        plain, is_auto = Search(search.problem.under(replace(search.constraints, own=None))), self.name == "auto"
        leader = self._cp_sat_in_turns(search) if is_auto else self._exact(search).steps()
        self.find_first(plain, plain.constraints.required)
        search.unpruned = plain.best
        plain_steps = self._presolved(plain, self._auto if is_auto else self._opening_alone)
        building = supersets.steps(search, plain, plain_steps, self._resources, proving=is_auto)
        return in_turn(search, Turn(leader), Turn(building, waits=-_BUILDING_FIRST))

    def _finding(self, search: Search) -> Steps:
        """Look for cheaper sets as `auto` would, and keep the bounds that this proves to oneself."""
        own = Search(search.problem, search.best)
        with (
            closing(self._native(own, jobs=1)) as native,
            closing(self._local(own)) as local,
        ):
            yield from _passing_on(own, search, self._opening(own, native, local))
            yield from _passing_on(own, search, self._stricter(own))
            yield from _passing_on(own, search, local)

    def _stricter(self, search: Search, opening: bool = False) -> Steps:
        """Under a tolerance, the minimum without it is an answer too, and is far quicker to find."""
        if search.problem.stricter is None:
            return
        exact = Search(search.problem.stricter)
        Portfolio().find_first(exact, search.constraints.required)
        yield from _passing_on(exact, search, self._presolved(exact, self._opening_alone if opening else self._auto))


def _budgeted_call(problem: Problem) -> float:
    cost = problem.oracle.call_cost
    return max(min(cost, _DEAREST_CALL), _LEAST_CALL_SHARE * cost)


def _passing_on(source: Search, search: Search, steps: Steps) -> Steps:
    """The steps of another search, whose best set is offered to this one whenever it is cheaper."""
    is_apart = source.problem is not search.problem

    def pass_on() -> None:
        if source.best is not None and source.upper < search.upper:
            search.offer(source.best)

    with closing(steps):
        while True:
            pass_on()
            asked_before = source.problem.effort
            if source.bound >= min(source.upper, search.upper) or (own := next(steps, None)) is None:
                break
            yield own + is_apart * (source.problem.effort - asked_before)
    pass_on()


def _local_kind(problem: Problem) -> type[BackEnd] | None:
    return Swaps if Swaps.supports(problem) else LocalSearch if LocalSearch.supports(problem) else None


def _is_nearly_settled(search: Search) -> bool:
    """On sparse clauses and on tall tables, even a small gap takes long to close."""
    problem, size = search.problem, (search.best or 0).bit_count()
    is_quick = not problem.is_sparse and problem.oracle.call_cost <= _SLOW_ORACLE
    return is_quick and (search.upper - search.bound) * size <= _NEAR * search.upper


def _cp_sat_start(problem: Problem) -> float:
    known = problem.known
    length = np.median(known.support()) if known.clausal and len(known) else math.inf
    length = min(length, _SHORT) if problem.constraints.coupled else length
    return next((start for most, start in _CP_SAT_START.items() if length <= most), math.inf)
