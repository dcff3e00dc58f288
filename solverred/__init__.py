"""Exact rough-set attribute reduction.

Names are imported on first use, so that the command's help and `import solverred` load no heavy library.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from solverred.criteria.registry import CRITERIA as _CRITERIA

if TYPE_CHECKING:
    from solverred.certificates.checker.checking import check as check
    from solverred.classifier import RuleClassifier as RuleClassifier
    from solverred.common.clock import Progress as Progress
    from solverred.criteria.base import Criterion as Criterion
    from solverred.criteria.custom import Custom as Custom
    from solverred.criteria.discernibility import Discernibility as Discernibility
    from solverred.criteria.dominance import Dominance as Dominance
    from solverred.criteria.fuzzy_rough import FuzzyRough as FuzzyRough
    from solverred.criteria.generalized_decision import GeneralizedDecision as GeneralizedDecision
    from solverred.criteria.impurity import Impurity as Impurity
    from solverred.criteria.indiscernibility import Indiscernibility as Indiscernibility
    from solverred.criteria.neighborhood import Neighborhood as Neighborhood
    from solverred.criteria.positive_region import PositiveRegion as PositiveRegion
    from solverred.criteria.related_family import RelatedFamily as RelatedFamily
    from solverred.criteria.variable_precision import VariablePrecision as VariablePrecision
    from solverred.errors import InfeasibleError as InfeasibleError
    from solverred.errors import InputError as InputError
    from solverred.errors import MissingExtraError as MissingExtraError
    from solverred.errors import SolverredError as SolverredError
    from solverred.errors import StaleIteratorError as StaleIteratorError
    from solverred.evaluation.studies import experiments as experiments
    from solverred.evaluation.sweeping import Sweep as Sweep
    from solverred.evaluation.sweeping import sweep as sweep
    from solverred.evaluation.trials import Experiments as Experiments
    from solverred.evaluation.validation import Evaluation as Evaluation
    from solverred.evaluation.validation import evaluate as evaluate
    from solverred.io.clauses.reading import ClauseFile as ClauseFile
    from solverred.io.clauses.reading import read_clauses as read_clauses
    from solverred.io.clauses.writing import write_clauses as write_clauses
    from solverred.io.migration import migrate as migrate
    from solverred.io.tables.reading import read_table as read_table
    from solverred.io.tables.writing import write_table as write_table
    from solverred.questions.listing import Reducts as Reducts
    from solverred.reducer import Reducer as Reducer
    from solverred.reducer import load as load
    from solverred.reporting.page import report as report
    from solverred.reporting.plots import plot as plot
    from solverred.results.answers import Count as Count
    from solverred.results.answers import Explanation as Explanation
    from solverred.results.answers import Result as Result
    from solverred.results.answers import Tradeoff as Tradeoff
    from solverred.results.answers import Update as Update
    from solverred.results.answers import Verdict as Verdict
    from solverred.results.checks import Check as Check
    from solverred.results.selection import Selection as Selection
    from solverred.rules.records import Condition as Condition
    from solverred.rules.records import Rule as Rule
    from solverred.rules.records import Rules as Rules
    from solverred.selection.selecting import select as select
    from solverred.selector import ReductSelector as ReductSelector
    from solverred.table.discretization import apply_cuts as apply_cuts
    from solverred.table.discretization import discretize as discretize
    from solverred.table.table import Table as Table

__version__ = "0.1.0"

_MODULES = {
    "io.clauses.reading": ["ClauseFile", "read_clauses"],
    "io.clauses.writing": ["write_clauses"],
    "common.clock": ["Progress"],
    "criteria.base": ["Criterion"],
    "criteria.custom": ["Custom"],
    "io.migration": ["migrate"],
    "errors": ["InfeasibleError", "InputError", "MissingExtraError", "SolverredError", "StaleIteratorError"],
    "evaluation.studies": ["experiments"],
    "evaluation.trials": ["Experiments"],
    "evaluation.sweeping": ["Sweep", "sweep"],
    "evaluation.validation": ["Evaluation", "evaluate"],
    "questions.listing": ["Reducts"],
    "reducer": ["Reducer", "load"],
    "reporting.page": ["report"],
    "reporting.plots": ["plot"],
    "results.answers": ["Count", "Explanation", "Result", "Tradeoff", "Update", "Verdict"],
    "results.checks": ["Check"],
    "certificates.checker.checking": ["check"],
    "results.selection": ["Selection"],
    "classifier": ["RuleClassifier"],
    "rules.records": ["Condition", "Rule", "Rules"],
    "selection.selecting": ["select"],
    "selector": ["ReductSelector"],
    "table.discretization": ["apply_cuts", "discretize"],
    "io.tables.reading": ["read_table"],
    "table.table": ["Table"],
    "io.tables.writing": ["write_table"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
_HOMES |= {kind.__name__: kind.__module__.removeprefix("solverred.") for kind in _CRITERIA.values()}
__all__ = sorted(_HOMES.keys() - {"ReductSelector", "RuleClassifier"})  # they need an extra


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'solverred' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"solverred.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
