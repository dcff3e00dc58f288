"""Recipes for the inputs. A recipe is cheap to pass to a measuring process, which makes the data for itself.

Measuring processes share one scratch folder as their working directory, and keep costly results there.
"""

import functools
import json
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import pandas as pd

import solverred as sr
from instances import generators

from .measure import UnavailableError

CRITERIA = {
    "positive-region": "PositiveRegion",
    "generalized-decision": "GeneralizedDecision",
    "discernibility": "Discernibility",
    "indiscernibility": "Indiscernibility",
    "dominance": "Dominance",
    "related-family": "RelatedFamily",
    "neighborhood": "Neighborhood",
}


@dataclass(frozen=True)
class Source:
    """A table, or a list of clauses. Its name identifies it."""

    name: str
    make: Callable = field(compare=False, repr=False)

    def load(self):
        return _load(self)

    def derive(self, description, transform, *arguments):
        return Source(f"{self.name} {description}", partial(_transform, self, transform, *arguments))

    def csv_file(self, copies=1):
        path = Path(f"{self.name} x{copies}.csv")
        if not path.exists():
            header, rows = self.load().to_csv(index=False).split("\n", 1)
            path.write_text(header + "\n" + rows * copies)
        return path


@dataclass(frozen=True)
class Problem:
    """What a `Reducer` is built from."""

    source: Source
    criterion: str = "positive-region"
    parameters: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)
    cost_seed: int | None = None

    @property
    def name(self):
        return " ".join([self.source.name, *(f"{key}={value}" for key, value in self.parameters.items())])

    def using(self, **options):
        return replace(self, options=self.options | options)

    def costs(self):
        """Random costs for the attributes, or None."""
        if self.cost_seed is None:
            return None
        loaded = self.source.load()
        names = loaded.columns[:-1] if isinstance(loaded, pd.DataFrame) else set().union(*loaded)
        return generators.random_costs(names, seed=self.cost_seed)

    def make_criterion(self):
        return getattr(sr, CRITERIA[self.criterion])(**self.parameters)

    def builder(self):
        """Load the input, and return the call that builds a new reducer from it."""
        loaded = self.source.load()
        costs = {"costs": self.costs()}
        if isinstance(loaded, pd.DataFrame):
            return partial(sr.Reducer, loaded, criterion=self.make_criterion(), **costs, **self.options)
        return partial(sr.Reducer.from_clauses, loaded, **costs, **self.options)

    def as_clauses(self):
        return Problem(Source(f"{self.name} clauses", partial(_remembered, self, _clauses)), cost_seed=self.cost_seed)

    def some_reduct(self):
        return _remembered(self, _heuristic_reduct)


@dataclass(frozen=True)
class ClauseFile(Problem):
    weights: Source | None = None

    def costs(self):
        return self.weights.load()


@dataclass(frozen=True)
class Inputs:
    folder: Path
    clause_folder: Path | None
    baseline: Path | None
    seed: int

    def table(self, name):
        return Source(name, partial(_read, self.folder, name))

    def problem(self, name, criterion="positive-region", **parameters):
        source = self.table(name)
        if criterion == "dominance":
            source = source.derive("ranked", _rank_decision)
        return Problem(source, criterion, parameters)

    def clause_file(self, name):
        file = Source(f"{name} file", partial(_read_clauses, self.clause_folder, name))
        return ClauseFile(file.derive("clauses", _clauses_in), weights=file.derive("costs", _costs_in))

    def answers(self):
        path = self.folder / "answers.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def problem_of(self, answer):
        return self.problem(answer["table"], answer["criterion"], **_parameters(answer))

    def known(self, name, criterion="positive-region", **parameters):
        for answer in self.answers():
            if (answer["table"], answer["criterion"], _parameters(answer)) == (name, criterion, parameters):
                return answer
        return {}


def generated(generator, *arguments, **keywords):
    sizes = "×".join(f"{number:,}" for number in arguments)
    words = [generator.__name__.split("_")[0], sizes, *(f"{key}={value}" for key, value in keywords.items())]
    return Source(" ".join(filter(None, words)), partial(generator, *arguments, **keywords))


def distinct_conditions(frame):
    return frame.iloc[:, :-1].drop_duplicates(ignore_index=True)


def row_sample(frame, rows, seed):
    return frame.sample(rows, random_state=seed, ignore_index=True)


@functools.cache
def _load(source):
    return source.make()


def _transform(source, transform, *arguments):
    return transform(source.make(), *arguments)


def _read(folder, name):
    for path in (folder / f"{name}.csv", folder / f"{name}.csv.gz"):
        if path.exists():
            return pd.read_csv(path, keep_default_na=False)
    raise UnavailableError(f"no table {name} in the folder")


def _read_clauses(folder, name):
    for path in folder.glob(f"{name}.*") if folder else ():
        return sr.read_clauses(path)
    raise UnavailableError(f"no file {name} in the folder of --clauses")


def _clauses_in(file):
    return list(map(frozenset, file.clauses))


def _costs_in(file):
    costs, used = file.options.get("costs"), set().union(*file.clauses)
    return costs and {name: costs[name] for name in used}


def _rank_decision(frame):
    decision = frame.columns[-1]
    return frame.assign(**{decision: pd.factorize(frame[decision], sort=True)[0]})


def _parameters(answer):
    parameters = {name: answer[name] for name in ("delta", "blocks") if name in answer}
    return {name: value for name, value in parameters.items() if (name, value) != ("blocks", 1)}


def _remembered(problem, question):
    path = Path(f"{problem.name} {problem.criterion} {problem.options} {question.__name__}.pickle")
    if not path.exists():
        path.write_bytes(pickle.dumps(question(problem.builder()())))
    return pickle.loads(path.read_bytes())


def _clauses(reducer):
    return list(reducer.clauses())


def _heuristic_reduct(reducer):
    return list(reducer.heuristic().attributes)
