"""`experiments`: each paper's heuristic against the proven minimum, over a folder of tables."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from solverred.common.clock import Clock
from solverred.common.options import listed, whole
from solverred.criteria.base import Criterion
from solverred.criteria.dominance import Dominance
from solverred.criteria.neighborhood import Neighborhood
from solverred.criteria.positive_region import PositiveRegion
from solverred.criteria.related_family import RelatedFamily
from solverred.errors import InputError, check_choice, unknown_name
from solverred.evaluation.folds import CLASSIFIERS, Accuracy, Folds, mean_accuracy
from solverred.evaluation.records import JsonRecord, percent
from solverred.evaluation.reduction import Budget, find, open_reducer
from solverred.io.tables.reading import read_table
from solverred.results.answers import Result
from solverred.results.view import TextTable, View
from solverred.table.table import Table

ALL, PCA = "all attributes", "PCA"
_PCA_SIZED_BY = "significance-matrix"
_ENDINGS = {".arff", ".csv", ".dat", ".data", ".isf", ".mat", ".parquet", ".tab", ".tsv", ".txt", ".xls", ".xlsx"}


@dataclass(frozen=True)
class _Study:
    """One paper's setting. A criterion with a radius takes the numbers as they are; the others take them in bins."""

    name: str
    criterion: Criterion
    heuristics: tuple[str, ...]

    @property
    def delta(self) -> float | None:
        return self.criterion.options().get("delta")


def _studies(delta: float | None, blocks: int) -> list[_Study]:
    radius = 0.1 if delta is None else delta
    return [
        _Study("positive-region", PositiveRegion(), ("pair-count",)),
        _Study("dominance", Dominance(), ("degree",)),
        _Study("related-family", RelatedFamily(0.01 if delta is None else delta), ("degree",)),
        _Study("neighborhood", Neighborhood(radius), ("significance",)),
        _Study("f-neighborhood", Neighborhood(radius, blocks=blocks), ("significance", _PCA_SIZED_BY)),
    ]


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One method on one table. `accuracy` and `mean_size` come from the folds, and the rest from the whole table."""

    table: str
    study: str | None
    """None for all attributes, which belong to no study."""
    delta: float | None = None
    method: str
    size: int
    unpruned_size: int | None = None
    """The size as the paper's algorithm leaves it, with any redundant attributes."""
    gap: int | None = None
    """`size` less that of the best reduct that the exact search found."""
    gap_proven: bool | None = None
    status: str | None = None
    consistent_rows: int | None = None
    seconds: float | None = None
    mean_size: float
    accuracy: Accuracy


@dataclass(frozen=True, kw_only=True, repr=False)
class Experiments(JsonRecord):
    trials: tuple[Trial, ...]
    skipped: Mapping[str, str]
    """Each file, or study of a file, that could not be run, with the reason."""
    folds: int
    complete: bool
    """False if Ctrl-C ended the run, which then holds the tables finished before."""
    notes: tuple[str, ...]
    seconds: float

    def to_frame(self) -> pd.DataFrame:
        """A row per trial, with a column of accuracy per classifier."""
        frame = pd.DataFrame({**vars(trial), **trial.accuracy} for trial in self.trials).drop(columns="accuracy")
        counts = dict.fromkeys(("unpruned_size", "gap", "consistent_rows"), "Int64")
        return frame.astype(counts | {"gap_proven": "boolean"})

    def summary(self) -> pd.DataFrame:
        """A row per study and method: how often it found the minimum, its mean gap, and its change in accuracy.

        That change is the mean over tables and classifiers, from the accuracy with all attributes.
        """
        full = {trial.table: fmean(trial.accuracy.values()) for trial in self.trials if trial.method == ALL}
        groups = defaultdict(list)
        for trial in self.trials:
            if trial.study:
                groups[trial.study, trial.method].append(trial)
        return pd.DataFrame(
            {
                "study": study,
                "method": method,
                "tables": len(trials),
                "at_minimum": None if method == PCA else sum(t.gap == 0 and bool(t.gap_proven) for t in trials),
                "mean_gap": None if method == PCA else fmean(t.gap or 0 for t in trials),
                "accuracy_change": fmean(fmean(t.accuracy.values()) - full[t.table] for t in trials),
            }
            for (study, method), trials in groups.items()
        )

    def view(self) -> View:
        def shown(value: Any, form: str = ",", unsure: bool = False) -> str:
            return "" if pd.isna(value) else "*" * unsure + format(value, form)

        headings = ("table", "study", "method", "size", "unpruned", "gap", "seconds", *CLASSIFIERS)
        rows = [
            (
                trial.table,
                trial.study,
                trial.method,
                shown(trial.size, unsure=trial.status == "time-limit"),
                trial.unpruned_size,
                shown(trial.gap, unsure=not trial.gap_proven),
                shown(trial.seconds, ".3f"),
                *(percent(trial.accuracy[name]) for name in CLASSIFIERS),
            )
            for trial in self.trials
        ]
        totals = ("study", "method", "tables", "at the minimum", "mean gap", "change in accuracy")
        summary = [
            (study, method, tables, shown(hits, ".0f"), shown(gap, ".2f"), shown(100 * change, "+z.1f"))
            for study, method, tables, hits, gap, change in self.summary().itertuples(index=False)
        ]
        stopped = any(trial.status == "time-limit" for trial in self.trials)
        return [
            f"The papers' heuristics against the minimum, with {self.folds}-fold accuracy",
            TextTable(headings, rows, headings[3:]),
            "* The time limit ended a search, so this size or gap is not final." * stopped,
            TextTable(totals, summary, totals[2:]),
            *self.notes,
            *(f"Skipped {name}: {reason}" for name, reason in self.skipped.items()),
        ]


def experiments(
    folder: str | os.PathLike[str],
    *,
    tables: Iterable[str] | None = None,
    studies: Iterable[str] | None = None,
    folds: int = 10,
    time_limit: float | None = 60.0,
    delta: float | None = None,
    blocks: int = 3,
    discretize: str = "mdl",
    bins: int | None = None,
    jobs: int = -1,
    seed: int = 0,
    on_table: Callable[[str], None] | None = None,
) -> Experiments:
    """Run the four papers' experiments on every table in a folder, each read by `read_table` with its defaults.

    tables      The names of the files to use, with or without their endings. Default: all.
    studies     Some of "positive-region", "dominance", "related-family", "neighborhood" and "f-neighborhood".
    time_limit  Seconds for each method on each table, its folds included.
    delta       The radius. Default: 0.01 for the related family, and 0.1 for neighborhoods.
    blocks      How many subtables the F-neighborhood has.
    discretize, bins
                How the first two studies cut the columns that are measurements.
    on_table    Called with each table's name as its turn comes.
    """
    clock, wanted = Clock(time_limit), listed(studies)
    plan = {study.name: study for study in _studies(delta, blocks)}
    for name in wanted:
        check_choice("studies", name, plan)
    options: dict[str, Any] = {"jobs": jobs, "seed": seed}
    # A table of one row meets any bad option now, which would otherwise be taken for a fault of each file.
    open_reducer(Table(pd.DataFrame([[0, 0]])), discretize, bins, **options)
    whole("folds", folds, 2)
    chosen = [study for study in plan.values() if study.name in wanted or not wanted]
    trials: list[Trial] = []
    skipped: dict[str, str] = {}
    notes: list[str] = []
    complete = True
    for name, path in _files(Path(folder), listed(tables)).items():
        try:
            if on_table:
                on_table(name)
            split = Folds(read_table(path), folds, None, None, options)
            run = _Run(name, split, time_limit, {"discretize": discretize, "bins": bins})
            trials += list(run.trials(chosen, skipped))
            notes += [f"{name}: {note}" for note in (*split.notes, *run.notes)]
        except InputError as error:
            skipped[name] = str(error).removeprefix(f"{path}: ")
        except KeyboardInterrupt:
            if not trials:
                raise
            complete = False
            notes.append(f"Interrupted at {name}; it and the tables after it are left out.")
            break
    if not trials:
        name, reason = next(iter(skipped.items()))
        raise InputError(f"no table in {folder} could be used; {name}: {reason}")
    return Experiments(
        trials=tuple(trials), skipped=skipped, folds=folds, complete=complete, notes=tuple(notes), seconds=clock.seconds
    )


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


class _Run:
    """The studies of one table. They share its folds, and so the scores of any set that two methods both find."""

    def __init__(self, name: str, split: Folds, time_limit: float | None, cutting: dict[str, Any]) -> None:
        self._name, self._split, self._folds, self._time_limit = name, split, list(split), time_limit
        plain = [name for name, column in split.columns.items() if not column.measured]
        self._measured = len(plain) < len(split.columns)
        self._cutting = {**cutting, "uncut": plain} if self._measured else {}
        self.notes: list[str] = []

    def trials(self, studies: Iterable[_Study], skipped: dict[str, str]) -> Iterator[Trial]:
        size, accuracy = len(self._split.columns), mean_accuracy([fold.accuracy() for fold in self._folds])
        yield Trial(table=self._name, study=None, method=ALL, size=size, mean_size=size, accuracy=accuracy)
        for study in studies:
            if study.delta is not None and not self._measured:
                skipped[f"{self._name} (studies of distances)"] = "no column is a measurement"
            elif isinstance(study.criterion, Dominance) and not self._split.ordered_classes:
                skipped[f"{self._name} (dominance)"] = "its classes have no order; write them as numbers, worst lowest"
            else:
                try:
                    yield from list(self._study(study))
                except InputError as error:
                    skipped[f"{self._name} ({study.name})"] = str(error)

    def _study(self, study: _Study) -> Iterator[Trial]:
        options = {"criterion": study.criterion, **(self._cutting if study.delta is None else {})}
        common: dict[str, Any] = {"table": self._name, "study": study.name, "delta": study.delta}
        minimum: Result | None = None
        for method in ("minimum", *study.heuristics):
            budget, found = Budget(self._time_limit, len(self._folds) + 1 + (method != "minimum")), []
            # The whole table comes last, so that its time includes no loading of kernels.
            for build in (*(fold.reducer for fold in self._folds), self._split.reducer):
                with budget.share() as limit:
                    started = time.perf_counter()
                    found.append(find(build(**options), method, limit))
                    seconds = time.perf_counter() - started
            result, unpruned = found.pop(), None
            if minimum is None:
                minimum = result
            else:
                with budget.share() as limit:
                    printed = find(self._split.reducer(**options), method, limit, prune=False)
                unpruned = None if printed.status == "time-limit" else printed.size
            if cut := sum(each.status == "time-limit" for each in found):
                self.notes.append(f"{method} ({study.name}) reached the time limit in {cut} of {len(found)} folds.")
            pairs, size = list(zip(self._folds, found, strict=True)), result.size or 0
            sizes: dict[str, Any] = {"size": size, "mean_size": fmean(each.size or 0 for each in found)}
            yield Trial(
                method=method,
                unpruned_size=unpruned,
                gap=size - (minimum.size or 0),
                gap_proven=minimum.optimal and result.status != "time-limit",
                status=result.status,
                consistent_rows=result.consistent_rows,
                seconds=seconds,
                accuracy=mean_accuracy([fold.accuracy(each.attributes) for fold, each in pairs]),
                **sizes,
                **common,
            )
            if method == _PCA_SIZED_BY:
                accuracy = mean_accuracy([fold.pca_accuracy(each.size or 0) for fold, each in pairs])
                yield Trial(method=PCA, accuracy=accuracy, **sizes, **common)
