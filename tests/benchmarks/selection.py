"""Selecting columns that predict, beside recursive feature elimination."""

import pandas as pd

import solverred as sr
from instances import generators

from .cases import Case, at_most, faster
from .comparisons import FINISHES_SLOWLY, side
from .inputs import generated
from .measure import Answer
from .peers import require_module

TABLES = ("wine", "lymphography", "dermatology", "sonar", "wdbc", "german", "chess", "satimage", "letter")
SECONDS = 10


def fit(clock, source):
    frame, selector = source.load(), sr.ReductSelector(time_limit=None)
    with clock:
        selector.fit(frame.iloc[:, :-1], frame.iloc[:, -1])
    return Answer(note=f"{selector.get_support().sum()} of {selector.n_features_in_} columns")


def rfecv(clock, source):
    frame = source.load()
    cells = frame.iloc[:, :-1].apply(lambda column: pd.factorize(column, sort=True)[0]).to_numpy()
    forest = require_module("sklearn.ensemble").RandomForestClassifier(50, random_state=0)
    selector = require_module("sklearn.feature_selection").RFECV(forest)
    with clock:
        selector.fit(cells, frame.iloc[:, -1])
    return Answer(note=f"{selector.n_features_} columns")


def selection(inputs):
    for source in map(inputs.table, TABLES):
        peer = side("RFECV", rfecv, source, patience=FINISHES_SLOWLY / 2)
        yield Case(source.name, side("solverred", fit, source), (peer,), (faster(10),))
    for shape in ((1_000_000, 50), (200, 20_000)):
        source = generated(generators.numeric_table, *shape, seed=inputs.seed)
        yield Case(source.name, side("solverred", fit, source), targets=(at_most("seconds", SECONDS),))
