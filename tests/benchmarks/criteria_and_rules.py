"""Impurity, variable precision, fuzzy-rough sets, local reducts and rules: their cases, and both sides of each."""

import shutil
import subprocess
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import solverred as sr

from . import peers
from .cases import Case, Target, at_most, faster, within
from .comparisons import FINISHES_SLOWLY, side
from .measure import Answer, UnavailableError
from .ours import listing_facts, run_program

FOLDS = 5
PREDICTED = (
    *("zoo", "lymphography", "car", "mushroom", "chess", "dermatology", "iris", "wine", "wdbc", "sonar", "ionosphere"),
    *("german", "yeast", "concrete", "splice", "satimage", "optdigits", "texture", "abalone", "student-mat"),
)
LEM2 = """
suppressMessages(library(RoughSets))
rows <- read.csv(commandArgs(TRUE)[1], colClasses = "factor", na.strings = "")
table <- SF.asDecisionTable(rows, decision.attr = ncol(rows), indx.nominal = 1:ncol(rows))
seconds <- system.time(rules <- RI.LEM2Rules.RST(table))[["elapsed"]]
cat(length(rules), seconds)
"""


def minimum(clock, source, criterion):
    frame = source.load()
    with clock:
        result = sr.Reducer(frame, criterion=criterion).minimum()
    return Answer({"minimum": result.size}, {"size": result.size}, f"minimum {result.size}")


def entropy_as_a_function(clock, source, epsilon):
    """As a user would write it, with pandas."""
    frame = source.load()

    def bits(columns):
        shares = frame.groupby(columns).size().to_numpy() / len(frame) if columns else np.ones(1)
        return -(shares * np.log2(shares)).sum()

    def entropy(attributes):
        return bits([*attributes, frame.columns[-1]]) - bits(list(attributes))

    with clock:
        least, most = entropy(frame.columns[:-1]), entropy([])
        limit = least + epsilon * (most - least) + 1e-9
        result = sr.Reducer(frame, criterion=lambda attributes: entropy(sorted(attributes)) <= limit).minimum()
    return Answer({"minimum": result.size})


def frfs(clock, source):
    selector, frame = peers.require_module("frlearn.feature_preprocessors").FRFS(), source.load()
    with clock:
        size = int(selector(frame.iloc[:, :-1].to_numpy(float), pd.factorize(frame.iloc[:, -1])[0]).selection.sum())
    return Answer({}, {"size": size}, f"size {size}")


def local_reducts(clock, source):
    frame = source.load()
    with clock:
        each = dict(sr.Reducer(frame, criterion="positive-region").local_reducts())
    clock.untimed()
    return Answer(listing_facts(set().union(*each.values())), note=f"{sum(map(len, each.values())):,} in all")


def fewest_rules(clock, source):
    frame = source.load()
    with clock:
        rules = sr.Reducer(frame, criterion="positive-region").rules()
    if rules.predict(frame).tolist() != frame.iloc[:, -1].tolist():
        raise AssertionError("the rules do not give every row its class")
    return Answer({}, {"rules": len(rules), "gap": len(rules) - rules.lower_bound})


def lem2(clock, source):
    """Its time is the one that R reports, without starting R or reading the file."""
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(RoughSets)"], capture_output=True).returncode
    ):
        raise UnavailableError("Rscript with RoughSets is not on PATH")
    Path("lem2.R").write_text(LEM2)
    rules, seconds = run_program(clock, ["Rscript", "lem2.R", str(source.csv_file())]).stdout.split()
    return Answer({}, {"rules": int(rules), "seconds": float(seconds)}, f"{rules} rules")


def held_out(clock, sources, by_tree):
    """The means over the tables and their folds. A tree gets each category as a column of its own."""
    folds = peers.require_module("sklearn.model_selection").StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    tree, scores = peers.require_module("sklearn.tree").DecisionTreeClassifier(random_state=0), []
    model = tree if by_tree else sr.RuleClassifier()
    warnings.filterwarnings("ignore", "The least populated class")
    for frame in (source.load() for source in sources):
        X, y = pd.get_dummies(frame.iloc[:, :-1]) if by_tree else frame.iloc[:, :-1], frame.iloc[:, -1]
        for train, test in folds.split(X, y):
            with clock:
                accuracy = model.fit(X.iloc[train], y.iloc[train]).score(X.iloc[test], y.iloc[test])
            scores.append((100 * accuracy, model.get_n_leaves() if by_tree else len(model.rules_)))
    accuracy, rules = np.mean(scores, axis=0).tolist()
    return Answer({}, {"accuracy": accuracy, "rules": rules}, f"{accuracy:.1f}% with {rules:.0f} rules")


def criteria(inputs):
    for table in map(inputs.table, ("dermatology", "letter", "fars", "connect-4", "satimage-q8")):
        region = side("positive region", minimum, table, sr.PositiveRegion())
        for criterion in (sr.Impurity(), sr.VariablePrecision()):
            ours = side("solverred", minimum, table, criterion)
            yield Case(f"{table.name}, {criterion.name}", ours, (region,), (within(2),), compared=())
    for table in map(inputs.table, ("dermatology", "wdbc-q3")):
        function = side("as a function", entropy_as_a_function, table, 0.05, patience=FINISHES_SLOWLY)
        ours = side("solverred", minimum, table, sr.Impurity(epsilon=0.05))
        yield Case(f"{table.name}, entropy within 0.05", ours, (function,), (faster(20),))
    for table in map(inputs.table, ("wine", "wdbc", "sonar")):
        greedy = side("FRFS", frfs, table, patience=FINISHES_SLOWLY)
        for tnorm in ("lukasiewicz", "min"):
            ours = side("solverred", minimum, table, sr.FuzzyRough(tnorm))
            yield Case(f"{table.name}, fuzzy-rough, {tnorm}", ours, (greedy,), (faster(1),))


def rules(inputs):
    for table in map(inputs.table, ("lymphography", "dermatology")):
        rseslib = side("Rseslib", peers.rseslib, table, "AllLocal", patience=FINISHES_SLOWLY)
        yield Case(f"{table.name}, local reducts", side("solverred", local_reducts, table), (rseslib,), (faster(50),))
    no_more = Target("no more rules", lambda ours, peer: ours["rules"] <= peer.get("rules", -1), 1)
    for table in map(inputs.table, ("zoo", "lymphography", "car", "mushroom", "chess")):
        peer = side("LEM2", lem2, table, patience=FINISHES_SLOWLY)
        yield Case(table.name, side("solverred", fewest_rules, table), (peer,), (no_more, at_most("gap", 0)))
    tables = tuple(map(inputs.table, PREDICTED))
    as_good = Target("as accurate", lambda ours, peer: ours["accuracy"] >= peer.get("accuracy", 101), 1)
    ours, tree = (side(name, held_out, tables, name == "CART", once=True) for name in ("solverred", "CART"))
    yield Case(f"RuleClassifier, {len(tables)} tables", ours, (tree,), (as_good, no_more))
