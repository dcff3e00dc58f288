"""The CP-SAT back end. Its cuts and learnt clauses suit short clauses, fees and groups, and it takes any constraint.

CP-SAT cannot take a constraint in mid-search. So each round solves the requirements given so far, and the solutions
that fail teach the next. Given every requirement, one round is all it takes.

It has two ways to a bound. The linear relaxation is tight where a good set hits most clauses only once or twice.
Elsewhere it is weak and slows every node, and unsatisfiable cores do far better.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import Enum

from ortools.sat.python import cp_model

from solverred.common.clock import interruptibly
from solverred.errors import InputError
from solverred.model import bits
from solverred.model.cp_sat import CpSatEncoding
from solverred.model.effort import MILLISECOND, SECOND
from solverred.model.formulation import Formulation, literals_of
from solverred.model.problem import Problem
from solverred.model.requirements import Requirements
from solverred.solvers.blocking import reducts_by_blocking
from solverred.solvers.feed import Diet, Feed
from solverred.solvers.search import Blocks, Resources, Search, Steps


class _Way(Enum):
    CORES, RELAXATION, LEARNING = range(3)


_RESOLUTION = 1 << 12
"""Thresholds are rounded to so many steps, which keeps the linear relaxation's numbers small."""
_LITERALS_WITH_LP, _LITERALS_WITHOUT = 50_000, 1_000_000
"""How many of the hardest clauses it starts with, by their total length. A second round would repeat the first."""
_FEW_HITS = 2.8
"""The relaxation is used if, on average, the best reduct hits a clause so many times or fewer."""
_CORES_WITH_COSTS = 300 * MILLISECOND
"""With costs, cores end the search quickly or give hardly any bound.
So they get this effort, and then the relaxation."""
_TICKS = {_Way.RELAXATION: SECOND, _Way.CORES: SECOND / 8, _Way.LEARNING: SECOND / 8}
"""The effort in one unit of CP-SAT's deterministic time, which runs fast on long clauses."""
_ROUND = 5 * MILLISECOND
"""The effort of starting a solve."""
_CORES_ALONE = 3 * SECOND
"""Workers that keep in step cannot search by cores. So that search has this effort on one worker, before they start."""
_WORKERS = {
    _Way.RELAXATION: ("max_lp", "reduced_costs", "pseudo_costs", "lb_tree_search", "quick_restart_max_lp", "no_lp"),
    _Way.LEARNING: ("no_lp", "quick_restart_no_lp", "max_lp", "objective_lb_search_no_lp", "probing_no_lp"),
}
"""CP-SAT's strategies, in the order in which they get workers. Its own choice for few workers proves hardly a bound."""
_TURN_GROWTH = 4
"""A solve that is cut short starts again from nothing, so the next gets much longer."""
_BUILDING = 5 * SECOND
"""Building on given reducts is easy unless the user's own constraints are hard, and then it is given up."""
_FIRST_BATCH, _LARGEST_BATCH = 8, 4096
"""A listing asks for so many solutions at first, and twice as many each round."""


class CpSat:
    @staticmethod
    def supports(problem: Problem) -> bool:
        return True

    def __init__(self, search: Search, resources: Resources, first_turn: float = math.inf) -> None:
        """With `first_turn`, a solve ends after so much effort, so that others get a turn."""
        self._search, self._resources, self._turn = search, resources, first_turn

    def steps(self) -> Steps:
        search, constraints, way = self._search, self._search.constraints, _Way.RELAXATION
        if not self._relaxation_is_tight():
            is_priced = len(set(constraints.costs)) > 1 or bool(constraints.fees)
            alone = _CORES_ALONE if self._resources.jobs > 1 else math.inf
            yield from self._rounds(_Way.CORES, _CORES_WITH_COSTS if is_priced else alone)
            way = _Way.RELAXATION if is_priced else _Way.LEARNING
        if not search.finished:
            yield from self._rounds(way, math.inf)

    def _relaxation_is_tight(self) -> bool:
        problem, good = self._search.problem, self._search.best or self._search.unpruned or 0
        if not (problem.known.clausal and len(problem.known)) or problem.oracle.softening:
            return True
        return problem.is_sparse or problem.known.without(problem.everything & ~good).support().mean() <= _FEW_HITS

    def _rounds(self, way: _Way, budget: float) -> Steps:
        search = self._search
        feed = Feed(
            search.problem, Diet(_LITERALS_WITH_LP if way is _Way.RELAXATION else _LITERALS_WITHOUT, _RESOLUTION)
        )
        encoding, spent = CpSatEncoding(feed.formulation), 0.0
        self._add_own_constraints(encoding)
        encoding.model.minimize(encoding.cost)
        while not search.finished and spent < budget:
            feed.load_in_bulk(spent + _ROUND)
            encoding.update()
            encoding.model.add_linear_constraint(encoding.cost, search.bound, search.upper - 1)
            self._round(feed, encoding, solver := self._solver(feed, way, min(self._turn, budget - spent)))
            spent += (effort := _TICKS[way] * solver.deterministic_time + _ROUND)
            yield effort

    def build_on(self, reducts: list[int]) -> tuple[float, bool]:
        """Offer the cheapest allowed set that contains one of these. Any such set preserves, so no clause is needed.

        Returns the effort, and whether the search for it was finished.
        """
        search, solver = self._search, cp_model.CpSolver()
        encoding = CpSatEncoding(Formulation(search.constraints))
        self._add_own_constraints(encoding)
        model, contains = encoding.model, [encoding.model.new_bool_var("") for _ in reducts]
        model.add_bool_or(contains)
        for reduct, literal in zip(reducts, contains, strict=True):
            model.add_bool_and(encoding.literals(literals_of(reduct))).only_enforce_if(literal)
        model.add(encoding.cost < search.upper)
        model.minimize(encoding.cost)
        solver.parameters.num_workers, solver.parameters.max_deterministic_time = 1, _BUILDING / SECOND
        status = _solve(solver, model, search.problem.width, lambda chosen: search.offer(chosen) is not None)
        return SECOND * solver.deterministic_time + _ROUND, status in (cp_model.INFEASIBLE, cp_model.OPTIMAL)

    def _add_own_constraints(self, encoding: CpSatEncoding) -> None:
        if own := self._search.constraints.own:
            own(encoding.model, encoding.chosen)
            if encoding.model.has_objective():
                raise InputError("subject_to may only add constraints; to change the objective, give costs")
            if fault := encoding.model.validate():
                raise InputError(f"subject_to made the model invalid ({fault.splitlines()[0]}); mend that constraint")

    def _round(self, feed: Feed, encoding: CpSatEncoding, solver: cp_model.CpSolver) -> None:
        search = self._search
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
            self._turn *= _TURN_GROWTH
        for broken, candidate in lessons:
            feed.teach(broken, candidate)
        if lessons and not search.finished:
            met: list[Requirements] = []
            search.repair(lessons[-1][1], met)
            for broken in met[1:]:
                feed.formulation.require(broken, _RESOLUTION)

    def _solver(self, feed: Feed, way: _Way, effort: float) -> cp_model.CpSolver:
        solver, relaxing = cp_model.CpSolver(), way is _Way.RELAXATION
        parameters = solver.parameters
        parameters.random_seed = self._resources.seed % (1 << 31)
        parameters.max_deterministic_time = effort / _TICKS[way]
        parameters.linearization_level, parameters.optimize_with_core = 2 * relaxing, way is _Way.CORES
        if not (relaxing or feed.formulation.inequalities or feed.problem.constraints.own):
            # Long clauses that are absorbed already leave its own presolve nothing to find.
            parameters.cp_model_presolve, parameters.cp_model_probing_level, parameters.symmetry_level = False, 0, 0
        parameters.num_workers = jobs = 1 if way is _Way.CORES else self._resources.jobs
        if jobs > 1:  # workers that keep in step give the same answer in every run
            parameters.interleave_search, parameters.interleave_batch_size = True, jobs
            parameters.subsolvers.extend(_WORKERS[way][:jobs])
            if jobs <= len(_WORKERS[way]):  # our own local search has done the work of these
                parameters.use_lns = parameters.use_rins_lns = False
                parameters.use_feasibility_jump = parameters.use_feasibility_pump = False
        return solver

    def reducts(self, limit: int | None) -> Blocks:
        # A soft group's variable would only multiply the solutions.
        feed = Feed(self._search.problem, Diet(_LITERALS_WITH_LP, _RESOLUTION, softly=False))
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
