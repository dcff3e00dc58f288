"""The complete problem, as clauses or in the terms of PySAT and CP-SAT, for users' own constraints and solvers."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from solverred.common.clock import Clock, OutOfTime
from solverred.errors import InputError
from solverred.model import bits
from solverred.model.completion import MOST_CLAUSES, all_soft_groups, complete
from solverred.model.constraints import Constraints
from solverred.model.formulation import Formulation
from solverred.model.problem import Problem
from solverred.model.requirements import Requirements
from solverred.questions.asking import Asking
from solverred.solvers.portfolio import Portfolio
from solverred.solvers.search import Search

_THRESHOLDS = (
    "under this metric or t-norm small gaps add up, so the model is thresholds, not clauses; "
    'use to_cp_sat(), the opb or lp format, or metric="chebyshev" or tnorm="min"'
)


class CpSatModel(NamedTuple):
    model: Any
    """An `ortools.sat.python.cp_model.CpModel` that minimises the cost."""
    variables: dict[Hashable, Any]
    """Each attribute's Boolean variable."""
    unit: float
    """What 1 of the objective is worth in the user's costs."""


class Exporting(Asking):
    @property
    def problem(self) -> Problem:
        """What the questions are compiled to, as far as it has been learnt. Print it to see."""
        return self._now.problem

    def clauses(self, time_limit: float | None = None) -> list[frozenset[Hashable]]:
        """The complete, absorbed clause set, shortest first. A set preserves exactly when it meets each."""
        found = _all_clauses(self.problem, self._portfolio(), self._clock(time_limit))
        ordered = sorted(map(bits.members, bits.to_masks(found.body)), key=lambda clause: (len(clause), clause))
        return [frozenset(map(self._state.subject.names.__getitem__, clause)) for clause in ordered]

    def formulation(self, time_limit: float | None = None, as_clauses: bool = False) -> Formulation:
        """The whole problem as constraints on numbered Boolean variables, which every export spells out."""
        return _formulate(self.problem, self._portfolio(), self._clock(time_limit), as_clauses)

    def to_cnf(self, time_limit: float | None = None) -> Any:
        """The clauses and constraints as a PySAT `CNF`. Its `variables` maps each attribute to its number."""
        constraints = self._state.exact.constraints
        if constraints != constraints.by_size():
            raise InputError("plain CNF cannot hold costs; use to_wcnf(), or the wcnf format")
        from pysat.formula import CNF

        weighted, formula = self.to_wcnf(time_limit), CNF()
        formula.clauses, formula.nv, formula.variables = weighted.hard, weighted.nv, weighted.variables
        return formula

    def to_wcnf(self, time_limit: float | None = None) -> Any:
        """Likewise a PySAT `WCNF`, with the costs as soft clauses. A weight of 1 is worth its `unit`."""
        from pysat.formula import WCNF

        from solverred.model.cnf import Cnf

        problem, formulation = self.problem, self.formulation(time_limit, as_clauses=True)
        formula = WCNF()
        formula.hard = Cnf(formulation).new_clauses()
        for variable, price in formulation.prices.items():
            formula.append([-variable], weight=price)
        formula.nv, formula.unit = formulation.variables, problem.constraints.unit
        formula.variables = {name: variable for variable, name in enumerate(problem.names or (), 1)}
        return formula

    def to_cp_sat(self, time_limit: float | None = None) -> CpSatModel:
        """The whole problem as a CP-SAT model, with each attribute's variable."""
        from solverred.model.cp_sat import CpSatEncoding

        problem, formulation = self.problem, self.formulation(time_limit)
        names = list(problem.names or ())
        encoding = CpSatEncoding(formulation, list(map(str, names)))
        encoding.model.minimize(encoding.cost)
        return CpSatModel(
            encoding.model, dict(zip(names, encoding.chosen, strict=True)), float(problem.constraints.unit)
        )


@contextmanager
def _in_time(clock: Clock) -> Iterator[None]:
    try:
        with clock.running():
            yield
    except OutOfTime:
        raise InputError("the model was not complete within the time limit; allow more time") from None


def _too_large(clausal: bool) -> InputError:
    kind = f"{MOST_CLAUSES:,} clauses" if clausal else "the thresholds that fit in memory"
    return InputError(f"the complete model has more than {kind}; ask minimum or reducts, which need only a part")


def _all_requirements(problem: Problem, portfolio: Portfolio) -> Requirements:
    if problem.oracle.listing is None:  # its clauses are complete once all their minimal hitting sets preserve
        with closing(portfolio.reducts(Search(problem.under(Constraints.none(problem.width))), None)) as blocks:
            next((None for _ in blocks if problem.store.complete), None)
    if not complete(problem):
        raise _too_large(problem.known.clausal)
    problem.store.tidy(most=float("inf"))
    return problem.known


def _all_clauses(problem: Problem, portfolio: Portfolio, clock: Clock) -> Requirements:
    """The complete, absorbed clause set, or the reason why there is none to give."""
    if not problem.known.clausal:
        raise InputError(_THRESHOLDS)
    with _in_time(clock):
        return _all_requirements(problem, portfolio)


def _formulate(problem: Problem, portfolio: Portfolio, clock: Clock, as_clauses: bool) -> Formulation:
    """The whole problem. Unless it must be clauses, thresholds stay thresholds and a tolerance is soft groups."""
    formulation = Formulation(problem.constraints)
    if as_clauses:
        formulation.require(_all_clauses(problem, portfolio, clock))
        return formulation
    with _in_time(clock):
        if problem.oracle.softening is None:
            formulation.require(_all_requirements(problem, portfolio))
        elif groups := all_soft_groups(problem):
            formulation.require_soft(groups)
        else:
            raise _too_large(problem.oracle.softening.no_groups().members.clausal)
    return formulation
