"""The CP-SAT back end. Its cuts and learnt clauses suit short clauses, fees and groups, and it takes users' own
constraints.

CP-SAT cannot take a constraint in mid-search. So each round solves the requirements given so far, and the solutions
that fail teach the next. Given every requirement, one round is all it takes.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from ortools.sat.python import cp_model

from solverred.common.clock import interruptibly
from solverred.errors import InputError
from solverred.model import bits
from solverred.model.cp_sat import CpSatEncoding
from solverred.model.effort import MILLISECOND, SECOND
from solverred.model.problem import Problem
from solverred.model.requirements import Requirements
from solverred.solvers.blocking import reducts_by_blocking
from solverred.solvers.feed import Feed
from solverred.solvers.search import Blocks, Resources, Search, Steps

_RESOLUTION = 1 << 12
"""Thresholds are rounded to so many steps, which keeps the linear relaxation's numbers small."""
_MOST_LITERALS = 50_000
_ROUND = 5 * MILLISECOND
"""The effort of starting a solve."""
_FIRST_BATCH, _LARGEST_BATCH = 8, 4096
"""A listing asks for so many solutions at first, and twice as many each round."""


class CpSat:
    @staticmethod
    def supports(problem: Problem) -> bool:
        return True

    def __init__(self, search: Search, resources: Resources, first_turn: float = math.inf) -> None:
        """With `first_turn`, a solve ends after so much effort, and each later one may take four times as much."""
        self._search, self._resources, self._turn = search, resources, first_turn

    def steps(self) -> Steps:
        search, problem = self._search, self._search.problem
        feed = Feed(problem, _RESOLUTION, _MOST_LITERALS)
        encoding, spent = CpSatEncoding(feed.formulation), _ROUND
        self._add_own_constraints(encoding)
        encoding.model.minimize(encoding.cost)
        while not search.finished:
            feed.load_in_bulk(spent)
            encoding.update()
            encoding.model.add_linear_constraint(encoding.cost, search.bound, search.upper - 1)
            effort = self._round(feed, encoding)
            spent += effort
            yield effort

    def _add_own_constraints(self, encoding: CpSatEncoding) -> None:
        if own := self._search.constraints.own:
            own(encoding.model, encoding.chosen)
            if encoding.model.has_objective():
                raise InputError("subject_to may only add constraints; to change the objective, give costs")
            if fault := encoding.model.validate():
                raise InputError(f"subject_to made the model invalid ({fault.splitlines()[0]}); mend that constraint")

    def _round(self, feed: Feed, encoding: CpSatEncoding) -> float:
        search, solver = self._search, self._solver(feed)
        lessons: list[tuple[Requirements, int]] = []
        costs: list[int] = []

        def take(candidate: int) -> bool:
            costs.append(search.constraints.cost(candidate))
            if len(broken := search.problem.broken(candidate)):
                lessons.append((broken, candidate))
            else:
                search.offer(candidate)
            return not search.finished

        # Large costs give bounds a little off in floats, so those are trusted a little less.
        solver.best_bound_callback = lambda bound: search.raise_bound(math.ceil(bound * (1 - 1e-12) - 1e-6))
        if _solve(solver, encoding.model, search.problem.width, take) in (cp_model.INFEASIBLE, cp_model.OPTIMAL):
            search.raise_bound(min(costs, default=search.upper))
        else:
            self._turn *= 4
        for broken, candidate in lessons:
            feed.teach(broken, candidate)
        if lessons and not search.finished:
            met: list[Requirements] = []
            search.repair(lessons[-1][1], met)
            for broken in met[1:]:
                feed.formulation.require(broken, _RESOLUTION)
        return SECOND * solver.deterministic_time + _ROUND

    def _solver(self, feed: Feed) -> cp_model.CpSolver:
        solver = cp_model.CpSolver()
        parameters = solver.parameters
        parameters.random_seed = self._resources.seed % (1 << 31)
        parameters.max_deterministic_time = self._turn / SECOND
        parameters.num_workers = 1
        parameters.linearization_level = 2
        return solver

    def reducts(self, limit: int | None) -> Blocks:
        # A soft group's variable would only multiply the solutions.
        feed = Feed(self._search.problem, _RESOLUTION, _MOST_LITERALS, softly=False)
        return reducts_by_blocking(feed, _Enumeration(feed, limit).propose, limit)


class _Enumeration:
    """Proposes ever larger batches of solutions. With clauses alone, it asks that each chosen attribute be needed."""

    def __init__(self, feed: Feed, limit: int | None) -> None:
        self._feed, self._encoding, self._batch = feed, CpSatEncoding(feed.formulation), _FIRST_BATCH
        if limit is not None:
            self._encoding.model.add(self._encoding.cost <= limit)

    def propose(self) -> list[int]:
        self._encoding.update()
        model, solver, solutions = self._encoding.model.clone(), cp_model.CpSolver(), []
        solver.parameters.num_workers, solver.parameters.linearization_level = 1, 0
        solver.parameters.cp_model_presolve = False
        if self._feed.problem.known.clausal and not self._feed.formulation.inequalities:
            self._ask_minimal(model)
            solver.parameters.enumerate_all_solutions = True
            self._batch = min(2 * self._batch, _LARGEST_BATCH)
        else:
            model.minimize(self._encoding.cost)
            solver.parameters.stop_after_first_solution = True

        def take(candidate: int) -> bool:
            solutions.append(candidate)
            return len(solutions) < self._batch

        _solve(solver, model, self._feed.problem.width, take)
        return solutions

    def _ask_minimal(self, model: cp_model.CpModel) -> None:
        problem = self._feed.problem
        chosen = [model.get_bool_var_from_proto_index(at) for at in range(problem.width)]
        reasons: list[list[cp_model.IntVar]] = [[] for _ in chosen]
        for clause in self._feed.formulation.clauses:
            if clause and clause[0] > 0:  # the others block reducts
                once, hits = model.new_bool_var(""), cp_model.LinearExpr.sum([chosen[each - 1] for each in clause])
                model.add(hits <= 1).only_enforce_if(once)
                model.add(hits >= 2).only_enforce_if(~once)
                for literal in clause:
                    reasons[literal - 1].append(once)
        for attribute in bits.members(problem.everything & ~problem.constraints.required):
            model.add_bool_or([~chosen[attribute], *reasons[attribute]])


class _Solutions(cp_model.CpSolverSolutionCallback):
    def __init__(self, width: int, take: Callable[[int], bool]) -> None:
        super().__init__()
        self._width, self._take = width, take
        self.failure: BaseException | None = None

    def on_solution_callback(self) -> None:
        try:
            wanted = self._take(bits.mask_of(at for at in range(self._width) if self.SolutionBooleanValue(at)))
        except BaseException as error:  # handed to the main thread
            self.failure, wanted = error, False
        if not wanted:
            self.stop_search()


def _solve(solver: cp_model.CpSolver, model: cp_model.CpModel, width: int, take: Callable[[int], bool]) -> object:
    """Pass each solution to `take`, for as long as that returns true. Returns the status."""
    solver.parameters.catch_sigint_signal = False  # its own handler would kill Python at a later Ctrl-C
    solutions = _Solutions(width, take)
    status = interruptibly(lambda: solver.solve(model, solutions), solver.stop_search)
    if solutions.failure:
        raise solutions.failure
    assert status != cp_model.MODEL_INVALID, model.validate()
    return status
