"""What `experiments` returns: each method on each table, and the comparisons that a paper needs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import pandas as pd

from solverred.errors import check_choice
from solverred.evaluation import comparing
from solverred.evaluation.comparing import latex_text
from solverred.evaluation.records import JsonRecord
from solverred.evaluation.scoring import Accuracy, Scores
from solverred.results import selection
from solverred.results.view import TextTable, View

ALL, PCA = "all attributes", "PCA"
_LESS_IS_BETTER = {"size": ".0f", "seconds": ".3f"}
"""The measures that are no metrics, each with its format."""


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
    """`size` less that of the best reduct that the exact search found. None for a set that does not preserve."""
    gap_proven: bool | None = None
    preserves: bool | None = None
    status: str | None = None
    consistent_rows: int | None = None
    seconds: float | None = None
    mean_size: float
    accuracy: Accuracy
    scores: Scores
    """Per metric and classifier, the mean over the folds."""
    fold_sizes: tuple[int, ...]
    fold_scores: tuple[Scores, ...]

    def measured(self, measure: str) -> float | None:
        """For a metric, the mean over the classifiers."""
        return getattr(self, measure) if measure in _LESS_IS_BETTER else fmean(self.scores[measure].values())


@dataclass(frozen=True, kw_only=True, repr=False)
class Experiments(JsonRecord):
    trials: tuple[Trial, ...]
    skipped: Mapping[str, str]
    """Each file, or study of a file, that could not be run, with the reason."""
    folds: int
    metric: str
    """What the comparisons go by, unless they are given another measure."""
    complete: bool
    """False if Ctrl-C ended the run, which then holds the tables finished before."""
    notes: tuple[str, ...]
    seconds: float

    def to_frame(self) -> pd.DataFrame:
        """A row per trial, with a column of accuracy per classifier."""
        frame = pd.DataFrame({**vars(trial), **trial.accuracy} for trial in self.trials)
        frame = frame.drop(columns=["accuracy", "scores", "fold_sizes", "fold_scores"])
        counts = dict.fromkeys(("unpruned_size", "gap", "consistent_rows"), "Int64")
        return frame.astype(counts | {"gap_proven": "boolean", "preserves": "boolean"})

    def fold_frame(self) -> pd.DataFrame:
        """A row per trial, fold and classifier, with the fold's size and a column per metric."""
        return pd.DataFrame(
            {"table": trial.table, "study": trial.study, "method": trial.method, "fold": fold, "classifier": name}
            | {"size": size, **{metric: each[name] for metric, each in scores.items()}}
            for trial in self.trials
            for fold, (size, scores) in enumerate(zip(trial.fold_sizes, trial.fold_scores, strict=True))
            for name in trial.accuracy
        )

    def _by_study(self, measure: str | None) -> dict[str, pd.DataFrame]:
        """Per study, a row per table and a column per method, with more as better. The baselines count for metrics."""
        measure, studies = measure or self.metric, defaultdict[str, list[Trial]](list)
        shared = [metric for metric in self.trials[0].scores if all(metric in trial.scores for trial in self.trials)]
        check_choice("measure", measure, (*shared, *_LESS_IS_BETTER))
        for trial in self.trials:
            studies[trial.study or ALL].append(trial)
        baselines, is_metric, frames = studies.pop(ALL), measure in shared, {}
        for study, trials in studies.items():
            tables, columns = {trial.table for trial in trials}, defaultdict[str, dict[str, float | None]](dict)
            for trial in (*trials, *(each for each in baselines if each.table in tables)):
                if is_metric or trial.method not in (ALL, PCA):
                    columns[trial.method][trial.table] = trial.measured(measure)
            frames[study] = (1 if is_metric else -1) * pd.DataFrame(columns, dtype=float)
        return frames

    def ranks(self, measure: str | None = None) -> pd.DataFrame:
        """Each method's mean rank within its study, from 1 for the best. `measure` is a metric, "size" or "seconds"."""
        studies = self._by_study(measure).items()
        ranks = [(study, *rank) for study, scores in studies for rank in comparing.mean_ranks(scores).items()]
        return pd.DataFrame(ranks, columns=["study", "method", "mean_rank"])

    def wilcoxon(self, measure: str | None = None) -> pd.DataFrame:
        """For each two methods of a study: wins, ties and losses over the tables, and Wilcoxon's signed-rank test."""
        studies = self._by_study(measure).items()
        return pd.DataFrame({"study": study, **pair} for study, scores in studies for pair in comparing.pairs(scores))

    def friedman(self, measure: str | None = None) -> pd.DataFrame:
        """Per study, Friedman's test of whether its methods differ at all."""
        studies = self._by_study(measure).items()
        return pd.DataFrame({"study": study, **comparing.friedman(scores)} for study, scores in studies)

    def to_latex(self, measure: str | None = None) -> str:
        """A table per study for the booktabs package, with the best of each row in bold, and the mean ranks."""
        measure = measure or self.metric

        def cell(value: float, rank: float) -> str:
            form = _LESS_IS_BETTER.get(measure)
            text = latex_text(format(-value, form) if form else selection.shown(measure, value))
            return "--" if pd.isna(value) else rf"\textbf{{{text}}}" if rank == 1 else text

        def table(study: str, scores: pd.DataFrame) -> str:
            places = comparing.ranked(scores, "min")
            rows = [[latex_text(name), *map(cell, row, places.loc[name])] for name, row in scores.iterrows()]
            ranks, p_value = comparing.mean_ranks(scores), comparing.friedman(scores)["p_value"]
            caption = latex_text(f"{measure} ({study}).") + f" Friedman's $p$ is {p_value:.3g}." * pd.notna(p_value)
            headings = ["table", *map(latex_text, scores.columns)]
            return comparing.latex_table(caption, headings, rows, [["mean rank", *(f"{rank:.2f}" for rank in ranks)]])

        return "\n\n".join(table(*study) for study in self._by_study(measure).items()) + "\n"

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
                "mean_gap": fmean(gaps) if (gaps := [t.gap for t in trials if t.gap is not None]) else None,
                "accuracy_change": fmean(fmean(t.accuracy.values()) - full[t.table] for t in trials),
            }
            for (study, method), trials in groups.items()
        )

    def view(self) -> View:
        def shown(value: Any, form: str = ",", unsure: bool = False) -> str:
            return "" if pd.isna(value) else "*" * unsure + format(value, form)

        headings = ("table", "study", "method", "size", "unpruned", "gap", "seconds", *self.trials[0].accuracy)
        rows = [
            (
                trial.table,
                trial.study,
                trial.method,
                shown(trial.size, unsure=trial.status == "time-limit"),
                trial.unpruned_size,
                "fails" if trial.preserves is False else shown(trial.gap, unsure=not trial.gap_proven),
                shown(trial.seconds, ".3f"),
                *(selection.shown(self.metric, score) for score in trial.scores[self.metric].values()),
            )
            for trial in self.trials
        ]
        totals = ("study", "method", "tables", "at the minimum", "mean gap", "change in accuracy", "mean rank")
        ranks = self.ranks().set_index(["study", "method"])["mean_rank"]
        tests = ("study", "method", "against", "wins", "ties", "losses", "Wilcoxon p", "with Holm")
        pairs = [(*pair[:-2], *(f"{p:.3f}" for p in pair[-2:])) for pair in self.wilcoxon().itertuples(index=False)]
        overall = ", ".join(f"{test.study} {test.p_value:.3f}" for test in self.friedman().dropna().itertuples())
        fails = any(trial.preserves is False for trial in self.trials)
        summary = [
            (
                study,
                method,
                tables,
                shown(hits, ".0f"),
                shown(gap, ".2f"),
                shown(100 * change, "+z.1f"),
                shown(ranks[study, method], ".2f"),
            )
            for study, method, tables, hits, gap, change in self.summary().itertuples(index=False)
        ]
        stopped = any(trial.status == "time-limit" for trial in self.trials)
        return [
            f"Methods against the minimum, with {self.folds}-fold {self.metric}",
            TextTable(headings, rows, headings[3:]),
            "* The time limit ended a search, so this size or gap is not final." * stopped,
            "A set that fails does not preserve the criterion, so it has no gap." * fails,
            TextTable(totals, summary, totals[2:]),
            TextTable(tests, pairs if len({trial.table for trial in self.trials}) > 1 else [], tests[3:]),
            f"Friedman's p, that a study's methods do not differ: {overall}." * bool(overall),
            *self.notes,
            *(f"Skipped {name}: {reason}" for name, reason in self.skipped.items()),
        ]
