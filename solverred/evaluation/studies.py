"""`experiments`: the papers' heuristics and a user's own methods against the proven minimum, over several tables."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from solverred.common.clock import Clock
from solverred.common.options import existing, listed, whole
from solverred.criteria.base import Criterion
from solverred.criteria.dominance import Dominance
from solverred.criteria.fuzzy_rough import FuzzyRough
from solverred.criteria.impurity import Impurity
from solverred.criteria.neighborhood import Neighborhood
from solverred.criteria.positive_region import PositiveRegion
from solverred.criteria.related_family import RelatedFamily
from solverred.criteria.variable_precision import VariablePrecision
from solverred.errors import InputError, check_choice, unknown_name
from solverred.evaluation.folds import Fold, Folds
from solverred.evaluation.methods import METHODS, by_own_method, selection_of
from solverred.evaluation.reduction import Budget, find, open_reducer
from solverred.evaluation.scoring import Scores, by_name
from solverred.evaluation.trials import ALL, PCA, Experiments, Trial
from solverred.io.tables.reading import read_table
from solverred.questions import papers
from solverred.results.answers import Attributes
from solverred.table.discretization import apply_cuts
from solverred.table.frames import as_table
from solverred.table.table import Table

_PCA_SIZED_BY = "significance-matrix"
_ENDINGS = {".arff", ".csv", ".dat", ".data", ".isf", ".mat", ".parquet", ".tab", ".tsv", ".txt", ".xls", ".xlsx"}


@dataclass(frozen=True)
class _Study:
    """One paper's setting."""

    name: str
    criterion: Criterion
    heuristics: tuple[str, ...]
    takes_numbers: bool = False
    """Whether it takes measurements as they are, rather than in bins."""

    @property
    def delta(self) -> float | None:
        return self.criterion.options().get("delta")

    @property
    def needs_order(self) -> bool:
        return self.criterion.name == Dominance.name


_ON_REQUEST = (
    _Study("entropy", Impurity(), ("significance",)),
    _Study("variable-precision", VariablePrecision(), ("significance",)),
    _Study("fuzzy-rough", FuzzyRough(), ("significance",), True),
    _Study("uncut-dominance", Dominance(), ("degree",), True),
)
"""Settings that none of the four papers has."""


def _studies(delta: float | None, blocks: int) -> list[_Study]:
    radius = 0.1 if delta is None else delta
    return [
        _Study("positive-region", PositiveRegion(), ("pair-count",)),
        _Study("dominance", Dominance(), ("degree",)),
        _Study("related-family", RelatedFamily(0.01 if delta is None else delta), ("degree",), True),
        _Study("neighborhood", Neighborhood(radius), ("significance",), True),
        _Study("f-neighborhood", Neighborhood(radius, blocks=blocks), ("significance", _PCA_SIZED_BY), True),
    ]


def experiments(
    folder: str | os.PathLike[str] | Mapping[str, Any] | Sequence[Any],
    *,
    methods: Any = (),
    tables: Iterable[str] | None = None,
    studies: Iterable[str] | None = None,
    folds: int = 10,
    repeats: int = 1,
    scoring: Any = None,
    classifiers: Any = None,
    orders: Mapping[str, Sequence[Any]] | None = None,
    time_limit: float | None = 60.0,
    delta: float | None = None,
    blocks: int = 3,
    discretize: str = "mdl",
    bins: int | None = None,
    jobs: int = -1,
    seed: int = 0,
    on_table: Callable[[str], None] | None = None,
) -> Experiments:
    """Run the four papers' experiments on some tables, with any further methods beside theirs.

    folder      A folder of files, each read by `read_table` with its defaults. Or frames, in a list or by name.
    methods     Functions of `X` and `y` that return columns, in a list or by name; or names such as "select".
    orders      Per table, its classes from worst to best, for the dominance study.
    tables      The names of the files to use, with or without their endings. Default: all.
    studies     Some of "positive-region", "dominance", "related-family", "neighborhood" and "f-neighborhood".
                Only if named: "entropy", "variable-precision", "fuzzy-rough" and "uncut-dominance".
    time_limit  Seconds for each method on each table, its folds included.
    delta       The radius. Default: 0.01 for the related family, and 0.1 for neighborhoods.
    blocks      How many subtables the F-neighborhood has.
    discretize, bins
                How the first two studies cut the columns that are measurements.
    on_table    Called with each table's name as its turn comes.

    `folds`, `repeats`, `scoring` and `classifiers` are as for `evaluate`.
    """
    clock, wanted = Clock(time_limit), listed(studies)
    plan = {study.name: study for study in (*_studies(delta, blocks), *(_ON_REQUEST if wanted else ()))}
    for name in wanted:
        check_choice("studies", name, plan)
    options: dict[str, Any] = {"jobs": jobs, "seed": seed}
    # Tiny tables meet any bad option now, which would otherwise be taken for a fault of each file.
    open_reducer(Table(pd.DataFrame([[0, 0]])), discretize, bins, **options)
    judging = (options, repeats, scoring, classifiers)
    Folds(pd.DataFrame({"a": 0, "d": [0, 1] * whole("folds", folds, 2)}), folds, *judging)
    extra, sources = _checked(by_name(methods)), _sources(folder, listed(tables))
    existing("orders", list(orders or ()), sources, "table")
    chosen = [study for study in plan.values() if study.name in wanted or not wanted]
    trials: list[Trial] = []
    skipped: dict[str, str] = {}
    notes: list[str] = []
    complete = True
    for name, source in sources.items():
        try:
            if on_table:
                on_table(name)
            table = read_table(source) if isinstance(source, str | os.PathLike) else as_table(source)
            split = Folds(table, folds, *judging)
            run = _Run(
                name, split, time_limit, {"discretize": discretize, "bins": bins}, extra, (orders or {}).get(name)
            )
            trials += list(run.trials(chosen, skipped))
            notes += [f"{name}: {note}" for note in (*split.notes, *run.notes)]
        except InputError as error:
            skipped[name] = str(error).removeprefix(f"{source}: " if isinstance(source, Path) else "")
        except KeyboardInterrupt:
            if not trials:
                raise
            complete = False
            notes.append(f"Interrupted at {name}; it and the tables after it are left out.")
            break
    if not trials:
        name, reason = next(iter(skipped.items()))
        place = f" in {folder}" if isinstance(folder, str | os.PathLike) else ""
        raise InputError(f"no table{place} could be used; {name}: {reason}")
    return Experiments(
        trials=tuple(trials),
        skipped=skipped,
        folds=folds,
        metric=next(iter(by_name(scoring)), "accuracy"),
        complete=complete,
        notes=tuple(notes),
        seconds=clock.seconds,
    )


def _checked(methods: dict[str, Any]) -> dict[str, Any]:
    for name, method in methods.items():
        if isinstance(method, str):
            check_choice("methods", method, METHODS[1:])
        elif not (callable(method) or hasattr(method, "fit")):
            raise InputError(f"methods takes functions of X and y, selectors, or names such as select; got {method!r}")
        if name in (ALL, PCA, *METHODS) and name != method:
            raise InputError(f"methods: {name!r} is the name of one of ours; give yours another")
    return methods


def _sources(given: Any, wanted: list[str]) -> dict[str, Any]:
    if isinstance(given, str | os.PathLike):
        return _files(Path(given), wanted)
    if not isinstance(given, Mapping):
        frames = given if isinstance(given, list | tuple) else [given]
        given = {f"table {at}": frame for at, frame in enumerate(frames, 1)}
    if not given:
        raise InputError("there are no tables; give a folder, or frames in a list or by name")
    return {str(name): given[name] for name in existing("tables", wanted, given, "table") or given}


def _files(folder: Path, wanted: list[str]) -> dict[str, Path]:
    """The folder's tables by name: without the ending, unless two would then share one."""
    try:
        paths = sorted(path for path in folder.expanduser().iterdir() if path.is_file() and path.name[0] not in ".~")
    except OSError as error:
        raise InputError(f"{folder} cannot be listed ({error.strerror}); give a folder that holds tables") from None
    plain = {path: Path(path.name.removesuffix(".gz")) for path in paths}
    stems = {path: name.stem for path, name in plain.items() if name.suffix.lower() in _ENDINGS}
    if not stems:
        raise InputError(f"{folder} holds no tables; their names must end in {', '.join(sorted(_ENDINGS))}")
    for name in wanted:
        if not any(name in (stem, path.name) for path, stem in stems.items()):
            raise unknown_name("tables", name, stems.values(), "table")
    stems = {path: stem for path, stem in stems.items() if not wanted or stem in wanted or path.name in wanted}
    return {stem if list(stems.values()).count(stem) == 1 else path.name: path for path, stem in stems.items()}


class _Found(NamedTuple):
    attributes: Attributes
    status: str
    seconds: float


class _Run:
    """The studies of one table. They share its folds, and so the scores of any set that two methods both find."""

    def __init__(
        self,
        name: str,
        split: Folds,
        time_limit: float | None,
        cutting: dict[str, Any],
        methods: dict[str, Any],
        order: Sequence[Any] | None,
    ) -> None:
        self._name, self._split, self._folds, self._time_limit = name, split, list(split), time_limit
        plain = [name for name, column in split.columns.items() if not column.measured]
        self._measured = len(plain) < len(split.columns)
        self._cutting = {**cutting, "uncut": plain} if self._measured else {}
        self._methods, self._order = methods, order
        self.notes: list[str] = []

    def trials(self, studies: Iterable[_Study], skipped: dict[str, str]) -> Iterator[Trial]:
        size, scores = len(self._split.columns), [fold.scores() for fold in self._folds]
        yield self._trial([size] * len(scores), scores, study=None, method=ALL, size=size)
        for study in studies:
            if study.needs_order and self._order is not None:
                study = replace(study, criterion=Dominance(orders={self._split.table.decision[0]: self._order}))
            if study.takes_numbers and not self._measured:
                skipped[f"{self._name} (studies of distances)"] = "no column is a measurement"
            elif study.needs_order and not self._split.ordered_classes and self._order is None:
                skipped[f"{self._name} (dominance)"] = "its classes have no order; give one in orders= (--order)"
            else:
                try:
                    yield from list(self._study(study))
                except InputError as error:
                    skipped[f"{self._name} ({study.name})"] = str(error)

    def _trial(self, sizes: list[int], scores: list[Scores], **fields: Any) -> Trial:
        means = self._split.judges.mean(scores)
        fields |= {"fold_sizes": tuple(sizes), "fold_scores": tuple(scores), "mean_size": fmean(sizes)}
        return Trial(table=self._name, accuracy=means["accuracy"], scores=means, **fields)

    def _study(self, study: _Study) -> Iterator[Trial]:
        options = {"criterion": study.criterion, **({} if study.takes_numbers else self._cutting)}
        judge, minimum = self._split.reducer(**options), None
        for name, method in (by_name(("minimum", *study.heuristics)) | self._methods).items():
            is_papers = isinstance(method, str) and method in papers.METHODS
            budget = Budget(self._time_limit, len(self._folds) + 1 + is_papers, covers_all=False)
            found = [self._apply(method, fold, options, budget) for fold in self._folds]
            # The whole table comes last, so that its time includes no loading of kernels.
            result, unpruned = self._apply(method, self._split, options, budget), None
            minimum = minimum or result
            if is_papers:
                with budget.share() as limit:
                    printed = find(self._split.reducer(**options), method, limit, prune=False)
                unpruned = None if printed.status == "time-limit" else printed.size
            if cut := sum(each.status == "time-limit" for each in found):
                self.notes.append(f"{name} ({study.name}) reached the time limit in {cut} of {len(found)} folds.")
            pairs, sizes = list(zip(self._folds, found, strict=True)), [len(each.attributes) for each in found]
            common: dict[str, Any] = {"study": study.name, "delta": study.delta, "size": len(result.attributes)}
            verdict = judge.verify(result.attributes)
            yield self._trial(
                sizes,
                [fold.scores(each.attributes) for fold, each in pairs],
                method=name,
                unpruned_size=unpruned,
                preserves=verdict.preserves,
                gap=len(result.attributes) - len(minimum.attributes) if verdict.preserves else None,
                gap_proven=verdict.preserves and minimum.status == "optimal" and result.status != "time-limit",
                status=result.status,
                consistent_rows=verdict.consistent_rows,
                seconds=result.seconds,
                **common,
            )
            if name == _PCA_SIZED_BY:
                scores = [fold.pca_scores(len(each.attributes)) for fold, each in pairs]
                yield self._trial(sizes, scores, method=PCA, **common)

    def _apply(self, method: Any, rows: Fold | Folds, options: dict[str, Any], budget: Budget) -> _Found:
        if not isinstance(method, str):  # it gets the table as the study's criterion sees it
            conditions, decision = rows.inputs()
            conditions, clock = apply_cuts(conditions, rows.reducer(**options).cuts), Clock()
            return _Found(by_own_method(method, conditions, decision), "complete", clock.seconds)
        with budget.share() as limit:
            clock = Clock()
            result = (
                selection_of(rows.table, self._split.options, limit)
                if method == "select"
                else find(rows.reducer(**options), method, limit)
            )
        return _Found(result.attributes or (), result.status, clock.seconds)
