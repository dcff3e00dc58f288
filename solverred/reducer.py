"""`Reducer`: one table, one criterion, and every question about their reducts."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from solverred.common.options import Columns, listed, whole
from solverred.criteria.base import Criterion
from solverred.criteria.custom import Custom
from solverred.criteria.registry import as_criterion
from solverred.errors import InputError, check_choice
from solverred.io import saved
from solverred.io.output import PathLike
from solverred.model.pruning import core
from solverred.oracles import covering
from solverred.oracles.protocols import CriterionOracle
from solverred.questions import (
    constraining,
    finding,
    judging,
    listing,
    notes,
    opening,
    papers,
    requests,
    snapshot,
    tradeoff,
    updating,
)
from solverred.questions.asking import Report
from solverred.questions.exporting import Exporting
from solverred.questions.listing import Reducts
from solverred.questions.measures import Measuring
from solverred.questions.setup import WISHES, Setup
from solverred.results.answers import Attributes, Count, Explanation, Labels, Result, Tradeoff, Update, Verdict
from solverred.results.selection import Selection
from solverred.rules import finding as rule_finding
from solverred.rules import listing as row_listing
from solverred.rules.records import Rules
from solverred.selection.selecting import TOLERANCE, select_among
from solverred.table.frames import as_table
from solverred.table.needs import Needs
from solverred.table.roles import rows_of
from solverred.table.table import Table


class Reducer(Measuring, Exporting):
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
    redundancy    How many of a set's attributes may fail, with the rest still preserving.
    jobs          Threads, or -1 for all cores.
    progress      Called a few times a second with a `Progress` while long work runs.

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
        redundancy: int = 0,
        jobs: int = -1,
        seed: int = 0,
        progress: Report | None = None,
    ) -> None:
        named = None if criterion is None else as_criterion(criterion)
        wishes: dict[str, Any] = dict(zip(WISHES, (costs, shared_costs, require, forbid, at_most_one), strict=True))
        setup = Setup.of(
            named, missing=missing, max_loss=max_loss, redundancy=redundancy, jobs=jobs, seed=seed, **wishes
        )
        self._report_to(progress)
        with self._working():
            needs = named.needs if named else Needs()
            rows = rows_of(as_table(table), needs, decision, ignore, nominal, keep, setup.wishes["require"])
            self._state = opening.with_table(setup, rows)
        self._note_input(table)

    def _report_to(self, progress: Report | None) -> None:
        if progress is not None and not callable(progress):
            raise InputError(f"progress takes a function that is called with each Progress; got {progress!r}")
        self.progress = progress

    def _note_input(self, source: object) -> None:
        if isinstance(source, Table) and source.path and source.path not in self.inputs:
            self.inputs += (source.path,)

    @classmethod
    def _without_table(
        cls,
        attributes: Sequence[Hashable],
        oracle: CriterionOracle,
        name: str,
        labels: Sequence[Hashable],
        options: dict[str, Any],
        criterion: Criterion | None = None,
    ) -> Self:
        for option in options.keys() - {*WISHES, "max_loss", "redundancy", "jobs", "seed", "progress"}:
            raise InputError(f"{option} does not apply to a reducer without a table; leave it out")
        reducer = cls.__new__(cls)
        reducer._report_to(options.pop("progress", None))
        reducer._state = opening.without_table(Setup.of(criterion, **options), attributes, oracle, name, labels)
        return reducer

    @classmethod
    def from_clauses(
        cls, clauses: Iterable[Iterable[Hashable]], attributes: Sequence[Hashable] | None = None, **options: Any
    ) -> Self:
        """Reducts as the minimal sets that hit every clause. Each clause counts as a row, labelled by its position.

        `attributes` gives their order; by default they are sorted. `options` are the keywords from `costs` on.
        """
        names, oracle = covering.from_clauses(clauses, attributes)
        return cls._without_table(names, oracle, "clauses", range(oracle.size), options)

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
        return cls._without_table(list(granules), oracle, "related-family", list(classes), options)

    @classmethod
    def from_function(
        cls, preserves: Callable[[frozenset], bool], attributes: Iterable[Hashable], **options: Any
    ) -> Self:
        """Reducts of a monotone function from a set of attributes to true or false, with no table."""
        names, criterion = listed(attributes), Custom(preserves)
        return cls._without_table(names, criterion.over(names), criterion.name, (), options, criterion)

    @property
    def attributes(self) -> Attributes:
        """The condition attributes, in column order."""
        return tuple(self._state.subject.names)

    @property
    def labels(self) -> Labels:
        """The current rows' labels, in order."""
        subject = self._state.subject
        return (
            tuple(subject.row_labels)
            if subject.rows is None
            else subject.labels(subject.present(np.arange(subject.rows.size)).tolist())
        )

    @property
    def decisions(self) -> Attributes:
        """The columns that give each row's class."""
        rows = self._state.subject.rows
        return () if rows is None else rows.roles.decisions

    @property
    def set_aside(self) -> dict[Hashable, str]:
        """The columns that were taken for identifiers, each with the reason."""
        rows = self._state.subject.rows
        return {} if rows is None else rows.roles.set_aside

    @property
    def cuts(self) -> dict[Hashable, tuple[float, ...]]:
        """Per discretised column, its cut points."""
        rows = self._state.subject.rows
        return {} if rows is None else dict(rows.roles.cuts)

    @property
    def criterion(self) -> Criterion | None:
        """The criterion in use, which may have been chosen by default. None where there is no table."""
        return self._state.subject.criterion

    def describe(self) -> dict[str, Any]:
        """The fields that every result shares: `criterion`, `delta`, `rows`, `consistent_rows` and `notes`."""
        return notes.context(self._now)

    def __repr__(self) -> str:
        subject = self._state.subject
        return f"<Reducer: {subject.criterion_name}, {subject.row_count:,} rows, {len(subject.names):,} attributes>"

    def __getstate__(self) -> dict[str, Any]:
        return snapshot.take(self._state) | {"inputs": list(map(str, self.inputs))}

    def __setstate__(self, data: dict[str, Any]) -> None:
        self._state, self.inputs, self.progress = snapshot.restore(data), tuple(map(Path, data["inputs"])), None

    def save(self, path: PathLike) -> None:
        """Write the rows, the options and what has been learnt to a file that `solverred.load` opens."""
        saved.write(self.__getstate__(), path, self.inputs)

    def minimum(
        self,
        time_limit: float | None = None,
        solver: str = "auto",
        *,
        executor: Any = None,
        subject_to: Callable[[Any, Mapping[Any, Any]], object] | None = None,
    ) -> Result:
        """A reduct of least cost. At the time limit, or on Ctrl-C, the best so far with a true lower bound.

        `solver` is "auto", "native", "sat" or "cp-sat". `executor` is a Dask client or a `concurrent.futures` executor.
        `subject_to(model, chosen)` adds constraints to a CP-SAT model, given each attribute's variable by name.
        """
        state, portfolio, clock = self._now, self._portfolio(solver, executor), self._clock(time_limit)
        if subject_to is None:
            return finding.minimum(state, portfolio, clock)
        return constraining.minimum(state, portfolio, subject_to, clock)

    def certify(self, folder: PathLike, time_limit: float | None = None, solver: str = "auto") -> Result:
        """As `minimum`, and write a proof for `solverred.check`. After a stop, it is the proof of a lower bound."""
        from solverred.certificates.certifying import certify  # it loads PySAT

        return certify(self._now, self._portfolio(solver), self._clock(time_limit), folder)

    def heuristic(
        self, method: str = "auto", start: Columns | None = None, prune: bool = True, *, time_limit: float | None = None
    ) -> Result:
        """A reduct found quickly, with no proof that it is the cheapest.

        `method` is "auto", "pair-count", "degree", "significance" or "significance-matrix". `start` is a set to repair.
        `prune=False` keeps redundant attributes, as the papers do.
        """
        check_choice("method", method, ("auto", *papers.METHODS))
        given = None if start is None else self._state.subject.set_of("start", start)
        return finding.heuristic(self._now, self._portfolio(), method, given, prune, self._clock(time_limit))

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
        blocks = listing.all_reducts(self._now, self._portfolio(solver, executor), self._size(max_size))
        return self._listing(blocks, limit, time_limit)

    def minimum_reducts(
        self, limit: int | None = None, time_limit: float | None = None, solver: str = "auto", *, executor: Any = None
    ) -> Reducts:
        """Every reduct of least cost, lazily."""
        blocks = listing.cheapest_first(self._now, self._portfolio(solver, executor), only_least=True)
        return self._listing(blocks, limit, time_limit)

    def cheapest(
        self, k: int | None = None, time_limit: float | None = None, solver: str = "auto", *, executor: Any = None
    ) -> Reducts:
        """The `k` cheapest reducts, lazily, in order of cost."""
        blocks = listing.cheapest_first(self._now, self._portfolio(solver, executor), only_least=False)
        return self._listing(blocks, None if k is None else whole("k", k), time_limit)

    def count(
        self,
        time_limit: float | None = None,
        solver: str = "auto",
        *,
        max_size: int | None = None,
        executor: Any = None,
    ) -> Count:
        """How many reducts there are: in all, by size, and with each attribute."""
        seen, size, portfolio = [0], self._size(max_size), self._portfolio(solver, executor)
        return listing.count(self._now, portfolio, size, self._clock(time_limit, lambda: seen[0]), seen)

    def core(self) -> Attributes:
        """The attributes in every reduct, whatever the constraints."""
        with self._working():
            return self._now.subject.names.of(core(self._now.problem))

    def verify(
        self, attributes: Columns, *, gap: bool = False, time_limit: float | None = None, solver: str = "auto"
    ) -> Verdict:
        """Whether a set, given by names or as a mask, is a reduct, and if not, why.

        With `gap`, also its distance from the minimum, and a repair.
        """
        state, chosen = self._now, self._set(listed(attributes) if attributes is None else attributes)
        portfolio, clock = self._portfolio(solver), self._clock(time_limit)
        with self._working():
            verdict = judging.verify(state, chosen)
        return judging.with_gap(state, verdict, chosen, portfolio, clock) if gap else verdict

    def explain(
        self, attributes: Columns | None = None, *, time_limit: float | None = None, solver: str = "auto"
    ) -> Explanation:
        """Per attribute of a reduct, by default a minimum one: the rows confused without it, and its substitutes."""
        portfolio, clock = self._portfolio(solver), self._clock(time_limit)
        if attributes is None:
            return judging.explain_minimum(self._now, portfolio, clock)
        return judging.explain(self._now, self._set(attributes), clock)

    def tradeoff(self, time_limit: float | None = None, solver: str = "auto") -> Tradeoff:
        """For each size, or each budget where there are costs, the best dependency that can be reached."""
        return tradeoff.tradeoff(self._now, self._portfolio(solver), self._clock(time_limit))

    def select(
        self, k: int | None = None, *, tolerance: float = TOLERANCE, time_limit: float | None = None
    ) -> Selection:
        """What `solverred.select` gives on the current rows, within this reducer's costs and constraints."""
        state = self._now
        rows, criterion = state.subject.rows, state.subject.criterion
        if rows is None or criterion is None or rows.decision is None:
            raise InputError("select needs a table with a decision to predict; use minimum for this reducer")
        clock = self._clock(time_limit)
        return select_among(rows.compacted()[0], 0, criterion.needs.classes, state.setup, k, tolerance, clock)

    def local(self, labels: Hashable | Iterable[Hashable] | None = None, *, of_class: Any = None) -> Self:
        """A reducer for which only the rows with these labels, or of these classes, must fare no worse.

        They are still judged against the whole table. It has this one's options, and a copy of its rows.
        """
        reducer = type(self).__new__(type(self))
        with self._working():
            reducer._state = opening.local(self._now, labels, of_class)
        reducer.progress, reducer.inputs = self.progress, self.inputs
        return reducer

    def local_reducts(self, labels: Hashable | Iterable[Hashable] | None = None) -> row_listing.RowReducts:
        """Lazily, the label of each row, or of each of these, with the list of that row's own local reducts."""
        return row_listing.local_reducts(self._now, labels, self._portfolio())

    def rules(
        self, attributes: Columns | None = None, *, time_limit: float | None = 10.0, solver: str = "auto"
    ) -> Rules:
        """The fewest certain rules that cover every positive row, over these attributes or all that are allowed.

        At the time limit, or on Ctrl-C, the fewest so far with a true lower bound. Measurements are cut first.
        """
        chosen = None if attributes is None else self._set(attributes)
        return rule_finding.find(self._now, chosen, self._portfolio(solver), time_limit, self.progress)

    def add(self, rows: Mapping[Any, Any] | pd.Series | Sequence[Mapping[Any, Any]] | pd.DataFrame | Table) -> Update:
        """Add one row or a batch, matched by column name: all of them or, on an error, none.

        Rows without labels of their own (a mapping, or an index 0, 1, 2…) are numbered on from the end.
        """
        self._note_input(rows)
        return self._update(requests.addition(self._now.subject.table(), rows))

    def remove(self, labels: Hashable | Iterable[Hashable]) -> Update:
        """Remove the rows with these labels: all of them or, on an error, none."""
        return self._update(requests.removal(self._now.subject.table(), labels))

    def _update(self, request: requests.Request) -> Update:
        old = self._state
        mark = old.subject.table().mark()
        try:
            with self._working():
                state, update = updating.apply(old, request)
            self._state, old.superseded = state, True
        except BaseException:
            self._state = old
            updating.undo(old, mark, request)
            raise
        return update


def load(path: PathLike) -> Reducer:
    """The reducer that `Reducer.save` wrote. Nothing in the file is run."""
    reducer = Reducer.__new__(Reducer)
    with saved.reading(path) as data:
        reducer.__setstate__(data)
    return reducer
