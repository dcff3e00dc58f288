"""CP-SAT, on the demands that its candidates have broken so far.

It runs with one worker, which makes it repeatable, and with the full LP relaxation, without which its bound stays put.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np
from ortools.sat.python import cp_model

from solverred.common.clock import interruptibly
from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.demands import NEED, Clauses, Demands
from solverred.solvers.fallback import FED, reducts_from
from solverred.solvers.local import WARM_UP, LocalSearch
from solverred.solvers.search import Blocks, Search

_COARSE = 1 << 32
"""Terms are divided by this and rounded up, which only weakens a threshold and keeps CP-SAT's numbers small."""
_WARM_CELLS = 50_000
_SAMPLE, _SAMPLING = 5000, 1e8
"""How many of the hardest demands to start from, where listing them takes no longer than this."""


class Formulation:
    """A CP-SAT model with a Boolean per attribute, the constraints, and their cost."""

    def __init__(self, constraints: Constraints, names: Sequence[str] | None = None) -> None:
        self.model = cp_model.CpModel()
        self.chosen = [self.model.new_bool_var(name) for name in names or [""] * len(constraints.costs)]
        self.model.add_bool_and(self.variables(constraints.required))
        self.model.add_bool_and([~variable for variable in self.variables(constraints.forbidden)])
        for group in constraints.exclusive:
            self.model.add_at_most_one(self.variables(group))
        fees = [(fee, self.model.new_bool_var("fee"), group) for fee, group in constraints.fees if group]
        for _, paid, group in fees:
            self.model.add_max_equality(paid, self.variables(group))
        self.cost = cp_model.LinearExpr.weighted_sum(
            self.chosen + [paid for _, paid, _ in fees], [*constraints.costs, *(fee for fee, _, _ in fees)]
        )
        self.clauses: list[int] = []

    def variables(self, attributes: int) -> list[cp_model.IntVar]:
        return [self.chosen[attribute] for attribute in bits.members(attributes)]

    def add(self, demands: Demands, divisor: int = _COARSE) -> None:
        if isinstance(demands, Clauses):
            for clause in bits.to_masks(demands.body):
                self.model.add_bool_or(self.variables(clause))
                self.clauses.append(clause)
        else:
            for terms in (-(-demands.body // divisor)).tolist():
                self.model.add(cp_model.LinearExpr.weighted_sum(self.chosen, terms) >= NEED // divisor)

    def demand(self, demands: Demands, candidate: int) -> None:
        self.add(demands)
        if not isinstance(demands, Clauses):  # the candidate may slip through the rounded thresholds
            self.add(demands[:1].as_clauses(candidate))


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
    """Returns the status."""
    solver.parameters.num_workers = 1
    solver.parameters.catch_sigint_signal = False  # its own handler would kill Python at a later Ctrl-C
    solutions = _Solutions(width, take)
    status = interruptibly(lambda: solver.solve(model, solutions), solver.stop_search)
    if solutions.failure:
        raise solutions.failure
    assert status != cp_model.MODEL_INVALID, model.validate()
    return status


def _warm(search: Search) -> Formulation:
    search.model.tidy()
    formulation, known = Formulation(search.constraints), search.model.known
    hardest = known.hardest(_WARM_CELLS if isinstance(known, Clauses) else 2 * FED)
    if isinstance(known, Clauses):
        hardest = hardest[: max(FED, np.searchsorted(hardest.offers().cumsum(), _WARM_CELLS))]
    formulation.add(hardest)
    return formulation


class CpSat:
    def __init__(self, seed: int) -> None:
        self._seed = seed % (1 << 31)

    def minimise(self, search: Search, effort: float = math.inf) -> None:
        """Stops early once it has spent `effort`, in about nanoseconds."""
        LocalSearch(search, self._seed).improve(WARM_UP)
        if not search.finished and search.model.sampling_cost() < _SAMPLING:
            search.model.sample(_SAMPLE)
        formulation, patience, for_bound = _warm(search), 1.0, False
        formulation.model.minimize(formulation.cost)
        while not search.finished and effort > 0:
            formulation.model.add_linear_constraint(formulation.cost, search.bound, search.upper - 1)
            formulation.model.clear_hints()
            for attribute in bits.members(search.best or 0):
                formulation.model.add_hint(formulation.chosen[attribute], True)
            solver = cp_model.CpSolver()
            solver.parameters.random_seed = self._seed
            solver.parameters.linearization_level = 2
            solver.parameters.add_lp_constraints_lazily = False
            solver.parameters.root_lp_iterations = 100_000
            solver.parameters.symmetry_level = solver.parameters.cp_model_probing_level = 0
            solver.parameters.max_presolve_iterations = 1
            solver.parameters.optimize_with_lb_tree_search = for_bound
            solver.parameters.max_deterministic_time = min(patience, effort / 1e9 + 0.1)
            # Large costs give bounds a little off in floats, so those are trusted a little less.
            solver.best_bound_callback = lambda bound: search.raise_bound(math.ceil(bound * (1 - 1e-12) - 1e-6))
            lessons: list[tuple[Demands, int]] = []
            solutions: list[int] = []

            def take(candidate: int, lessons: list = lessons, solutions: list = solutions) -> bool:
                solutions.append(candidate)
                if len(broken := search.model.broken(candidate)):
                    lessons.append((broken.hardest(FED), candidate))
                else:
                    search.offer(candidate)
                return not search.finished

            status = _solve(solver, formulation.model, search.model.width, take)
            effort -= 1e9 * solver.deterministic_time + 1e7
            if status in (cp_model.INFEASIBLE, cp_model.OPTIMAL):
                search.raise_bound(min(map(search.constraints.cost, solutions), default=search.upper))
            else:
                # Out of patience: turn to the search that raises the bound, or back to the one that finds sets.
                for_bound = not for_bound
                patience = 20 * patience if for_bound else patience / 4
            for broken, candidate in lessons:
                formulation.demand(broken, candidate)
            if lessons:
                met: list[Demands] = []
                search.repair(lessons[-1][1], met)
                for broken in met[1:]:
                    formulation.add(broken)

    def reducts(self, search: Search, limit: int | None) -> Blocks:
        return reducts_from(_Enumeration(search, limit), search)


class _Enumeration:
    """Proposes ever larger batches of solutions. With clauses alone, it asks that each chosen attribute be needed."""

    def __init__(self, search: Search, limit: int | None) -> None:
        self._search, self._formulation, self._batch = search, _warm(search), 8
        self.demand = self._formulation.demand
        if limit is not None:
            self._formulation.model.add(self._formulation.cost <= limit)

    def block(self, reduct: int) -> None:
        self._formulation.model.add_bool_or([~variable for variable in self._formulation.variables(reduct)])

    def propose(self) -> list[int]:
        model, solver, solutions = self._formulation.model.clone(), cp_model.CpSolver(), []
        solver.parameters.linearization_level = 0
        solver.parameters.cp_model_presolve = False
        if isinstance(self._search.model.known, Clauses):
            self._ask_minimal(model)
            solver.parameters.enumerate_all_solutions = True
            self._batch = min(2 * self._batch, 4096)
        else:
            model.minimize(self._formulation.cost)
            solver.parameters.stop_after_first_solution = True

        def take(candidate: int) -> bool:
            solutions.append(candidate)
            return len(solutions) < self._batch

        _solve(solver, model, self._search.model.width, take)
        return solutions

    def _ask_minimal(self, model: cp_model.CpModel) -> None:
        chosen = [model.get_bool_var_from_proto_index(at) for at in range(self._search.model.width)]
        reasons: list[list[cp_model.IntVar]] = [[] for _ in chosen]
        for clause in self._formulation.clauses:
            attributes, once = bits.members(clause), model.new_bool_var("")
            hits = cp_model.LinearExpr.sum([chosen[attribute] for attribute in attributes])
            model.add(hits <= 1).only_enforce_if(once)
            model.add(hits >= 2).only_enforce_if(~once)
            for attribute in attributes:
                reasons[attribute].append(once)
        for attribute in bits.members(self._search.model.everything & ~self._search.constraints.required):
            model.add_bool_or([~chosen[attribute], *reasons[attribute]])
