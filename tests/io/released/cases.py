"""What the stored files in this folder were made from.

Run under release 0.1.0, this file writes those of that release.
"""

import gzip
import pickle
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import solverred as sr

FOLDER = Path(__file__).parent
_ROWS = np.arange(30)
FRAME = pd.DataFrame(
    {
        "a": _ROWS % 3,
        "b": (_ROWS * 7 % 11) / 10,
        "c": pd.Categorical.from_codes(_ROWS // 4 % 3, ["low", "mid", "high"], ordered=True),
        "e": [None if row % 7 == 0 else "xyz"[row * row % 3] for row in _ROWS],
        "f": _ROWS // 3 % 4,
        "g": _ROWS * 5 % 8,
        "d": (_ROWS % 3 + _ROWS // 4 % 3) % 3,
    },
    [f"r{row}" for row in _ROWS],
)
NEW_ROW = {"a": 1, "b": 0.35, "c": "mid", "e": "w", "f": 2, "g": 3, "d": 0}
WISHES = {
    "costs": {"a": 2.5, "b": 1, "c": Decimal("0.1"), "e": 0, "f": 3, "g": 1},
    "shared_costs": [(2, ["b", "g"])],
    "require": "e",
    "at_most_one": [["f", "g"]],
}
NUMBERS = FRAME[["a", "b", "f", "g"]]


def has_two(chosen):
    return len(chosen & {"a", "b", "c"}) > 1


def updated(reducer):
    reducer.minimum()
    reducer.add([NEW_ROW, NEW_ROW | {"a": 2}])
    reducer.remove(["r3", "r4"])
    return reducer


REDUCERS = {
    "default": lambda: sr.Reducer(FRAME),
    "constrained": lambda: sr.Reducer(FRAME, criterion="positive-region", seed=3, **WISHES),
    "tolerant": lambda: sr.Reducer(FRAME, criterion="generalized-decision", missing="any", max_loss=0.1),
    "updated": lambda: updated(sr.Reducer(FRAME, criterion="discernibility", nominal="g", forbid="f")),
    "keys": lambda: sr.Reducer(FRAME, criterion="indiscernibility", ignore="d"),
    "identifier": lambda: sr.Reducer(FRAME.assign(name=FRAME.index), "d", "positive-region", **_keep("name")),
    "dominance": lambda: sr.Reducer(FRAME, criterion=sr.Dominance("both", ["g"], {"e": ["z", "y", "x"]})),
    "related": lambda: updated(sr.Reducer(FRAME, criterion=sr.RelatedFamily(0.05))),
    "family": lambda: updated(sr.Reducer(FRAME, criterion=sr.Neighborhood(0.2, "manhattan", groups="f"))),
    "discretised": lambda: updated(sr.Reducer(sr.discretize(FRAME, bins=4, columns=["b"]))),
    "custom": lambda: sr.Reducer(FRAME, criterion=has_two),
    "clauses": lambda: sr.Reducer.from_clauses([{"a", "b"}, {"b", 7}, {7, ("t", 1)}], forbid="a"),
    "coverings": lambda: sr.Reducer.from_coverings({"a": [{0}, {1, 2}], "b": [{0, 1}, {2}], "c": [{1}]}, [0, 1, 0]),
    "function": lambda: sr.Reducer.from_function(has_two, list("abce")),
}
SELECTORS = {
    "selector": lambda: sr.ReductSelector("positive-region", forbid=["g"]).fit(FRAME.iloc[:, :-1], FRAME["d"]),
    "streamed": lambda: (
        sr.ReductSelector(delta=0.1).fit(NUMBERS[:20], FRAME["d"][:20]).partial_fit(NUMBERS[20:], FRAME["d"][20:])
    ),
    "pipeline": lambda: make_pipeline(
        sr.ReductSelector(sr.Neighborhood(0.05)), DecisionTreeClassifier(random_state=0)
    ).fit(NUMBERS.to_numpy(), FRAME["d"]),
}


def _keep(name):
    """Release 0.1.0 kept every column."""
    return {"keep": name} if hasattr(sr, "migrate") else {}


def write_pickles():
    for name, build in (REDUCERS | SELECTORS).items():
        made = build()
        if name in REDUCERS:
            answers = made.minimum().attributes, sorted(made.reducts(), key=repr)
        else:
            answers = made.predict(NUMBERS.to_numpy()) if name == "pipeline" else made.get_support()
        (FOLDER / f"{name}.pickle.gz").write_bytes(gzip.compress(pickle.dumps((made, answers)), mtime=0))
    sr.write_clauses(REDUCERS["constrained"](), FOLDER / "constrained.wcnf")
