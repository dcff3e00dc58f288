"""`Reducer`: one table, one criterion, and every question about their reducts."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import pandas as pd

from solverred.common.clock import Clock, Progress
from solverred.common.options import listed, share, whole
from solverred.criteria import choice
from solverred.criteria.base import Criterion
from solverred.criteria.custom import Custom
from solverred.errors import InputError, check_choice
from solverred.heuristics.papers import METHODS
from solverred.model import bits
from solverred.model.constraints import declare
from solverred.model.names import Names
from solverred.model.oracle import Oracle
from solverred.oracles import covering
from solverred.questions import exporting, finding, judging, listing, measures, opening, tradeoff, updating
from solverred.questions.listing import Reducts
from solverred.questions.state import State
from solverred.results.answers import Attributes, Count, Explanation, Labels, Result, Tradeoff, Update, Verdict
from solverred.solvers.choice import Solvers
from solverred.solvers.search import Solver
from solverred.table.roles import Needs, as_table, rows_of
from solverred.table.table import Table

Columns = Hashable | Iterable[Hashable]


class Reducer:
    """Answers questions about the reducts of a decision table, and keeps what it learns between them.

    decision      One or several columns. Default: the one that the file declares, else the last.
    criterion     A criterion, its name, or a monotone function of a set of attributes. Default: the positive region,
                  or a neighborhood if some column is a measurement.
    ignore        Columns to leave out of the table.
    nominal       Numeric columns to treat as categories.
    keep          Columns never to set aside as identifiers.
    missing       "value": missing is one more value. "any": a missing cell never separates two rows.
    costs         A number, zero or more, for every attribute. Default: 1 each.
    shared_costs  Pairs of a fee and the attributes that incur it, once.
    require, forbid, at_most_one
                  Attributes that must or must not be used, and groups of which one at most may be.
    max_loss      The share of rows that may fare worse than under all attributes.
    jobs          Threads, or -1 for all cores. The answers do not depend on it.
    progress      Called a few times a second with a `Progress` while a long question runs.

    A reducer is not for use from several threads at once.
    """

    inputs: tuple[Path, ...] = ()
    """The files that its rows were read from, which no export or report overwrites."""

    def __init__(
        self,
        table: pd.DataFrame | Table,
        decision: Columns | None = None,
        criterion: Criterion | str | Callable[[frozenset], bool] | None = None,
        *,
        ignore: Columns = (),
        nominal: Columns = (),
        keep: Columns = (),
        missing: str = "value",
        costs: Mapping[Any, float] | None = None,
        shared_costs: Iterable[tuple[float, Iterable[Hashable]]] = (),
        require: Columns = (),
        forbid: Columns = (),
        at_most_one: Iterable[Iterable[Hashable]] = (),
        max_loss: float = 0.0,
        jobs: int = -1,
        seed: int = 0,
        progress: Callable[[Progress], None] | None = None,
    ) -> None:
        named = None if criterion is None else choice.as_criterion(criterion)
        settings = opening.settings(missing, seed, jobs)
        require = require if isinstance(require, tuple) else listed(require)
        rows = rows_of(as_table(table), named.needs if named else Needs(), decision, ignore, nominal, keep, require)
        self._note_input(table)
        names = Names(rows.names[: rows.width], rows.roles.set_aside)
        constraints = declare(names, costs, shared_costs, require, forbid, at_most_one)
        max_loss = share("max_loss", max_loss)
        used, oracle = (named, named.bind(rows, settings)) if named else choice.choose(rows, settings)
        remarks = opening.remarks_on(rows, used, named is None, decision)
        self._adopt(State(names, constraints, oracle, used.name, max_loss, settings, used, rows, (), remarks), progress)

    def _note_input(self, source: object) -> None:
        if isinstance(source, Table) and source.path and source.path not in self.inputs:
            self.inputs += (source.path,)

    def _adopt(self, state: State, progress: Callable[[Progress], None] | None) -> Self:
        if progress is not None and not callable(progress):
            raise InputError(f"progress takes a function that is called with each Progress; got {progress!r}")
        self._state, self._solvers, self.progress = state, Solvers(state.settings.jobs, state.settings.seed), progress
        return self

    @classmethod
    def _without_table(
        cls,
        attributes: Sequence[Hashable],
        oracle: Oracle,
        criterion: str,
        labels: Sequence[Hashable],
        *,
        max_loss: float = 0.0,
        jobs: int = -1,
        seed: int = 0,
        progress: Callable[[Progress], None] | None = None,
        **declared: Any,
    ) -> Self:
        for option in declared.keys() - {"costs", "shared_costs", "require", "forbid", "at_most_one"}:
            raise InputError(f"{option} does not apply to a reducer without a table; leave it out")
        if len(set(attributes)) < len(attributes):
            raise InputError("attributes lists a name twice; give each once")
        names, max_loss = Names(attributes), share("max_loss", max_loss)
        settings = opening.settings("value", seed, jobs)
        state = State(names, declare(names, **declared), oracle, criterion, max_loss, settings, row_labels=labels)
        return cls.__new__(cls)._adopt(state, progress)

    @classmethod
    def from_clauses(
        cls, clauses: Iterable[Iterable[Hashable]], attributes: Sequence[Hashable] | None = None, **options: Any
    ) -> Self:
        """Reducts as the minimal sets that hit every clause. Each clause counts as a row, labelled by its position.

        `attributes` gives their order; by default they are sorted. `options` are the keywords from `costs` on.
        """
        names, oracle = covering.from_clauses(clauses, attributes)
        return cls._without_table(names, oracle, "clauses", range(oracle.size), **options)

    @classmethod
    def from_coverings(cls, coverings: Any, decision: Any, **options: Any) -> Self:
        """The related-family criterion on given coverings.

        `coverings` maps each attribute to its granules, which are sets of objects. `decision` maps each object to its
        class. Either may be a sequence, whose positions are then the names.
        """
        granules, classes = (
            dict(m.items() if hasattr(m, "items") else enumerate(listed(m))) for m in (coverings, decision)
        )
        oracle = covering.from_coverings(granules, classes)
        return cls._without_table(list(granules), oracle, "related-family", list(classes), **options)

    @classmethod
    def from_function(
        cls, preserves: Callable[[frozenset], bool], attributes: Iterable[Hashable], **options: Any
    ) -> Self:
        """Reducts of a monotone function from a set of attributes to true or false, with no table."""
        names = listed(attributes)
        return cls._without_table(names, Custom(preserves).over(names), Custom.name, (), **options)

    @property
    def _now(self) -> State:
        updating.heal(self._state)
        return self._state

    @property
    def attributes(self) -> Attributes:
        """The condition attributes, in column order."""
        return tuple(self._state.names)

    @property
    def criterion(self) -> Criterion | None:
        """The criterion in use, which may have been chosen by default. None where there is no table."""
        return self._state.criterion

    @property
    def set_aside(self) -> dict[Hashable, str]:
        """The columns that were taken for identifiers, each with the reason."""
        return {} if self._state.rows is None else self._state.rows.roles.set_aside

    def describe(self) -> dict[str, Any]:
        """The fields that every result shares: `criterion`, `delta`, `rows`, `consistent_rows` and `notes`."""
        return self._now.context()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"progress": None}  # it reports to this process

    def __repr__(self) -> str:
        state = self._state
        return f"<Reducer: {state.criterion_name}, {state.row_count:,} rows, {len(state.names):,} attributes>"

    def _set(self, attributes: Columns | None) -> int:
        names = self._state.names
        return names.everything if attributes is None else names.mask("attributes", attributes)

    def _size(self, max_size: int | None) -> int | None:
        return None if max_size is None else min(whole("max_size", max_size), len(self._state.names))

    def _solver(self, name: str, executor: Any = None) -> Solver:
        return self._solvers.named(name, len(self._state.names), executor)

    def _clock(self, time_limit: float | None, found: Callable[[], int] | None = None) -> Clock:
        report, search, shown = self.progress, self._state.search, self._state.constraints.shown
        if report is None:
            return Clock(time_limit)

        def progress(seconds: float) -> None:
            best = None if search.best is None else shown(search.upper)
            report(Progress(seconds, found=found()) if found else Progress(seconds, best, shown(search.bound)))

        return Clock(time_limit, progress)

    def minimum(self, time_limit: float | None = None, solver: str = "auto", *, executor: Any = None) -> Result:
        """A reduct of least cost. At the time limit, or on Ctrl-C, the best so far with a true lower bound.

        `solver` is "auto", "native", "sat" or "cp-sat". `executor` is a Dask client or a `concurrent.futures` executor.
        """
        return finding.minimum(self._now, self._solver(solver, executor), solver, self._clock(time_limit))

    def heuristic(
        self, method: str = "auto", start: Columns | None = None, prune: bool = True, *, time_limit: float | None = None
    ) -> Result:
        """A reduct found quickly, with no proof that it is the cheapest.

        `method` is "auto", "pair-count", "degree", "significance" or "significance-matrix". `start` is a set to repair.
        `prune=False` keeps redundant attributes, as the papers do.
        """
        check_choice("method", method, ("auto", *METHODS))
        given = None if start is None else self._state.names.mask("start", start)
        return finding.heuristic(self._now, method, given, prune, self._clock(time_limit))

    def _listing(self, blocks: listing.Blocks, limit: int | None, time_limit: float | None) -> Reducts:
        state, limit = self._state, None if limit is None else whole("limit", limit)
        clock = self._clock(time_limit, lambda: reducts.found)
        reducts: Reducts = Reducts(blocks, state, limit, clock)
        return reducts

    def reducts(
        self,
        max_size: int | None = None,
        limit: int | None = None,
        time_limit: float | None = None,
        solver: str = "auto",
        *,
        executor: Any = None,
    ) -> Reducts:
        """All reducts of at most `max_size` attributes, lazily, stopping after `limit` of them."""
        size = self._size(max_size)
        return self._listing(listing.all_reducts(self._now, self._solver(solver, executor), size), limit, time_limit)

    def minimum_reducts(
        self, limit: int | None = None, time_limit: float | None = None, solver: str = "auto", *, executor: Any = None
    ) -> Reducts:
        """Every reduct of least cost, lazily."""
        return self._listing(listing.cheapest_first(self._now, self._solver(solver, executor), True), limit, time_limit)

    def cheapest(
        self, k: int | None = None, time_limit: float | None = None, solver: str = "auto", *, executor: Any = None
    ) -> Reducts:
        """The `k` cheapest reducts, lazily, in order of cost."""
        k = None if k is None else whole("k", k)
        return self._listing(listing.cheapest_first(self._now, self._solver(solver, executor), False), k, time_limit)

    def count(
        self,
        time_limit: float | None = None,
        solver: str = "auto",
        *,
        max_size: int | None = None,
        executor: Any = None,
    ) -> Count:
        """How many reducts there are: in all, by size, and with each attribute."""
        seen, size = [0], self._size(max_size)
        return listing.count(
            self._now, self._solver(solver, executor), size, self._clock(time_limit, lambda: seen[0]), seen
        )

    def core(self) -> Attributes:
        """The attributes in every reduct, whatever the constraints."""
        return self._now.names.of(self._now.model.core())

    def verify(
        self, attributes: Columns, *, gap: bool = False, time_limit: float | None = None, solver: str = "auto"
    ) -> Verdict:
        """Whether a set is a reduct, and if not, why. With `gap`, also its distance from the minimum, and a repair."""
        state, chosen = self._now, self._set(listed(attributes) if attributes is None else attributes)
        engine, clock = self._solver(solver), self._clock(time_limit)
        verdict = judging.verify(state, chosen)
        return judging.with_gap(state, verdict, chosen, engine, clock) if gap else verdict

    def explain(self, attributes: Columns | None = None) -> Explanation:
        """Per attribute of a reduct, by default a minimum one: the rows confused without it, and its substitutes."""
        return judging.explain(self._now, self._set(self.minimum().attributes if attributes is None else attributes))

    def tradeoff(self, time_limit: float | None = None, solver: str = "auto") -> Tradeoff:
        """For each size, or each budget where there are costs, the best dependency that can be reached."""
        own = Solvers(self._solvers.jobs, self._solvers.seed)  # its clauses are not those of the live SAT solver
        return tradeoff.tradeoff(self._now, own.named(solver, len(self._state.names)), self._clock(time_limit))

    def cost(self, attributes: Columns) -> int | float:
        """What a set costs, fees included."""
        return self._state.constraints.shown(self._state.constraints.cost(self._set(attributes)))

    def dependency(self, attributes: Columns | None = None) -> float:
        """The share of rows in the positive region of these attributes, by default all."""
        positive = self._now.with_rows("dependency").positive(self._set(attributes))
        return int(positive.sum()) / self._state.row_count if len(positive) else 1.0

    def positive_region(self, attributes: Columns | None = None) -> Labels:
        """The labels of the rows that these attributes, by default all, classify with certainty."""
        return self._now.labels_of(self._now.with_rows("positive_region").positive(self._set(attributes)))

    def subtable_dependency(self, attributes: Columns | None = None) -> pd.Series:
        """The dependency within each subtable of a family."""
        return measures.subtable_dependency(self._now, self._set(attributes))

    def significance_matrix(self, attributes: Columns | None = None) -> pd.DataFrame:
        """H: per subtable, the dependency lost by dropping each of these attributes."""
        return measures.matrix(self._now, self._set(attributes), self._set(attributes))

    def gain_matrix(self, attributes: Columns = ()) -> pd.DataFrame:
        """H′: per subtable, the dependency gained by adding each other attribute to these."""
        return measures.matrix(self._now, self._set(attributes), self._set(None) & ~self._set(attributes))

    def approximations(self, attributes: Columns | None = None) -> pd.DataFrame:
        """Under dominance: the rows in the lower and upper approximation and the boundary of each union of classes."""
        return measures.approximations(self._now, self._set(attributes))

    def related_sets(self) -> pd.Series:
        """Under a related family: per row, the attributes with a valid granule that holds it."""
        return measures.related_sets(self._now)

    def clauses(self, time_limit: float | None = None) -> list[frozenset[Hashable]]:
        """The complete, absorbed clause set, shortest first. A set preserves exactly when it meets each."""
        demands = listing.all_demands(self._now, self._clock(time_limit))
        ordered = sorted(map(bits.members, bits.to_masks(demands.body)), key=lambda clause: (len(clause), clause))
        return [frozenset(map(self._state.names.__getitem__, clause)) for clause in ordered]

    def to_cnf(self, time_limit: float | None = None) -> Any:
        """The clauses and constraints as a PySAT `CNF`. Its `variables` maps each attribute to its number."""
        constraints = self._state.constraints
        if constraints != constraints.by_size():
            raise InputError("plain CNF cannot hold costs; use to_wcnf(), or the wcnf format")
        return exporting.to_cnf(self._now, listing.all_demands(self._now, self._clock(time_limit)))

    def to_wcnf(self, time_limit: float | None = None) -> Any:
        """Likewise a PySAT `WCNF`, with the costs as soft clauses. A weight of 1 is worth its `unit`."""
        return exporting.to_wcnf(self._now, listing.all_demands(self._now, self._clock(time_limit)))

    def to_cp_sat(self, time_limit: float | None = None) -> exporting.CpSatModel:
        """The whole problem as a CP-SAT model, with each attribute's variable."""
        demands = listing.all_demands(self._now, self._clock(time_limit), thresholds=True)
        return exporting.to_cp_sat(self._now, demands)

    def add(self, rows: Mapping[Any, Any] | pd.Series | Sequence[Mapping[Any, Any]] | pd.DataFrame | Table) -> Update:
        """Add one row or a batch, matched by column name: all of them or, on an error, none.

        Rows without labels of their own (a mapping, or an index 0, 1, 2…) are numbered on from the end.
        """
        self._note_input(rows)
        return self._update(updating.addition(self._now, rows))

    def remove(self, labels: Hashable | Iterable[Hashable]) -> Update:
        """Remove the rows with these labels: all of them or, on an error, none."""
        return self._update(updating.removal(self._now, labels))

    def _update(self, request: updating.Request) -> Update:
        old = self._state
        assert old.rows is not None
        mark = old.rows.mark()
        try:
            self._state, update = updating.apply(old, request)
            self._solvers.follow(self._state.model, update.clauses_retracted > 0)
            old.superseded = True
        except BaseException:
            self._state = old
            updating.undo(old, mark, request)
            raise
        return update
