"""Holds the table in docs/criteria/README.md true: every "yes" gives a right answer, and every "no" an InputError."""

import inspect
import itertools
import re
from functools import cache, partial
from tempfile import TemporaryDirectory

import pandas as pd
import pytest
from ortools.sat.python import cp_model
from pysat.solvers import Glucose4

import solverred as sr
from solverred.criteria.registry import CRITERIA
from solverred.questions.papers import METHODS
from solverred.solvers.portfolio import SOLVERS
from tests.conftest import CHECKOUT

FRAME = pd.DataFrame(
    [[0, 0, 0, 0, 0], [1, 0, 1, 0, 1], [0, 1, 1, 1, 1], [2, 2, 1, 2, 2], [1, 1, 2, 2, 2], [0, 0, 0, 2, 0]],
    columns=[*"abce", "d"],
)
GAPPED = FRAME.assign(a=FRAME["a"].mask(FRAME.index == 3))


def on(frame, criterion, **options):
    return partial(sr.Reducer, frame, criterion=criterion, **options)


def by_equality(name):
    return [on(FRAME, name), on(GAPPED, name, missing="any")]


COLUMNS = {
    "Positive region": by_equality("positive-region"),
    "Generalized decision": by_equality("generalized-decision"),
    "Discernibility": by_equality("discernibility"),
    "Indiscernibility": by_equality("indiscernibility"),
    "Dominance": [on(FRAME, "dominance"), on(GAPPED, sr.Dominance("both"))],
    "Related family": [on(FRAME, "related-family")],
    "Neighborhood, Chebyshev": [on(FRAME, sr.Neighborhood(0.4, "chebyshev", blocks=k)) for k in (None, 2)],
    "Neighborhood, other metrics": [
        on(FRAME, sr.Neighborhood(0.6)),
        on(FRAME, sr.Neighborhood(0.6, "manhattan", blocks=2)),
    ],
    "Entropy, Gini": [on(FRAME, sr.Impurity()), on(GAPPED, sr.Impurity("gini"))],
    "Impurity with ε, errors": [on(FRAME, sr.Impurity(epsilon=0.1)), on(FRAME, sr.Impurity("errors"))],
    "Variable precision": [on(FRAME, "variable-precision")],
    "Fuzzy rough, min": [on(FRAME, sr.FuzzyRough("min", "range")), on(GAPPED, sr.FuzzyRough("min"), missing="any")],
    "Fuzzy rough, Łukasiewicz": [on(FRAME, sr.FuzzyRough())],
    "Fuzzy rough with ε": [on(FRAME, sr.FuzzyRough(epsilon=0.01))],
    "Given clauses or coverings": [
        partial(sr.Reducer.from_clauses, [{"a", "b"}, {"b", "c"}, {"c", "e"}]),
        partial(sr.Reducer.from_coverings, {"a": [{0}, {1, 2}], "b": [{0, 1}, {2}], "c": [{0}, {1}, {2}]}, [0, 1, 0]),
    ],
    "Your own": [on(FRAME, lambda chosen: "a" in chosen or {"b", "c"} <= chosen)],
}


def read_support():
    """Each row's calls and options, with its answer per column."""
    lines = (CHECKOUT / "docs/criteria/README.md").read_text("utf-8").split("## What works with what")[1].splitlines()
    (_, *headings), _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line[:1] == "|")
    return {
        entry: dict(zip(headings, cells, strict=True))
        for first, *cells in rows
        for entry in re.findall(r"`([^`]+)`", first)
    }


SUPPORT = read_support()


def subsets(names):
    return [subset for size in range(len(names) + 1) for subset in itertools.combinations(names, size)]


def without(names, lost):
    return tuple(name for name in names if name != lost)


@cache
def truth(make):
    """The preserving sets and the reducts, from judging every subset on another reducer."""
    judge = make()
    verdicts = [judge.verify(subset) for subset in subsets(judge.attributes)]
    return {v.attributes for v in verdicts if v.preserves}, {v.attributes for v in verdicts if v.is_reduct}


def models_of(clauses, variables):
    with Glucose4(bootstrap_with=clauses) as solver:
        return {s for s in subsets(variables) if solver.solve([v if a in s else -v for a, v in variables.items()])}


def check_call(name, make, **options):
    reducer, (preserving, reducts) = make(), truth(make)
    ask, names = partial(getattr(reducer, name), **options), reducer.attributes
    least, one, region = min(map(len, reducts)), min(reducts), reducer.describe()["consistent_rows"]
    assert least > 0
    match name:
        case "minimum":
            assert (best := ask()).attributes in reducts and (best.size, best.optimal) == (least, True)
        case "heuristic":
            assert ask().attributes in reducts
        case "reducts":
            assert sorted(ask()) == sorted(reducts)
        case "minimum_reducts":
            assert set(ask()) == {reduct for reduct in reducts if len(reduct) == least}
        case "cheapest":
            assert [len(reduct) for reduct in ask()] == sorted(map(len, reducts))
        case "count":
            assert ask().total == len(reducts)
        case "core":
            assert set(ask()) == set(names).intersection(*reducts)
        case "verify":
            assert ask(names, gap=True).gap == len(names) - least
        case "explain":
            assert [reason.needed for reason in ask(one).values()] == [True] * len(one)
        case "cost":
            assert ask(one) == len(one)
        case "tradeoff":
            assert ask().points[-1].positive_rows == region
        case "dependency":
            assert ask(one) == pytest.approx(ask()) and ask() >= region / reducer.describe()["rows"]
        case "impurity":
            assert ask(one) == ask() == 0 < ask([])
        case "local":
            assert ask(list(reducer.labels)).count().total == len(reducts)
        case "local_reducts":
            assert all(any(set(own) <= set(one) for own in found) for _, found in ask())
        case "rules":
            assert ask().optimal and ask().uncovered == 0 < len(ask())
        case "select":
            assert ask().rows == len(FRAME) and ask().beats_chance is False
        case "positive_region":
            assert len(ask(one)) == region
        case "subtable_dependency":
            assert ask(one).equals(ask())
        case "significance_matrix":
            assert tuple(ask(one).columns) == one
        case "gain_matrix":
            assert not ask(one).to_numpy().any()
        case "approximations":
            lower = ask(one)["lower"], ask()["lower"]
            assert list(map(set, lower[0]))[:3] == list(map(set, lower[1]))[:3]
        case "related_sets":
            assert sum(map(bool, ask())) == region
        case "clauses":
            clauses = ask()
            assert {s for s in subsets(names) if all(clause.intersection(s) for clause in clauses)} == preserving
        case "to_cnf" | "to_wcnf":
            formula = ask()
            assert models_of(formula.clauses if name == "to_cnf" else formula.hard, formula.variables) == preserving
        case "to_cp_sat":
            solver = cp_model.CpSolver()
            solver.parameters.num_workers, solver.parameters.catch_sigint_signal = 1, False
            assert (solver.solve(ask().model), solver.objective_value) == (cp_model.OPTIMAL, least)
        case "inconsistent_rows":
            assert len(ask()) == reducer.describe()["rows"] - region
        case "certify":
            with TemporaryDirectory() as folder:
                assert ask(folder).size == least
                assert any(sr.check(frame, folder).attributes in reducts for frame in (FRAME, GAPPED))
        case "save":
            with TemporaryDirectory() as folder:
                ask(f"{folder}/saved")
                assert set(sr.load(f"{folder}/saved").reducts()) == reducts
        case "add":
            assert ask(FRAME.iloc[0].to_dict()).rows == len(FRAME) + 1
        case "remove":
            assert ask(0).rows == len(FRAME) - 1
        case _:
            pytest.fail(f"there is no check for {name}")


def check_option(option, make):
    names, (preserving, _) = make().attributes, truth(make)
    if option == "max_loss":
        assert make(max_loss=1.0).minimum().attributes == ()
        return
    if option == "redundancy":
        best, losses = (
            make(redundancy=1).minimum().attributes,
            [name for name in names if without(names, name) in preserving],
        )
        assert losses and all(without(best, name) in preserving for name in losses)
        return
    if option == "subject_to":
        best = make().minimum(subject_to=lambda model, chosen: model.add(chosen[names[0]] == chosen[names[1]]))
        assert best.size == min(len(s) for s in preserving if (names[0] in s) == (names[1] in s))
        return
    prices = {name: 2**number for number, name in enumerate(names)}
    spare = next(name for name in names if without(names, name) in preserving)
    other = next(name for name in names if name != spare)
    value, cost, allows = {
        "costs": (prices, lambda s: sum(map(prices.get, s)), bool),
        "shared_costs": ([(9, [spare])], lambda s: len(s) + 9 * (spare in s), bool),
        "require": (spare, len, lambda s: spare in s),
        "forbid": (spare, len, lambda s: spare not in s),
        "at_most_one": ([[spare, other]], len, lambda s: not {spare, other} <= set(s)),
    }[option]
    best = make(**{option: value}).minimum()
    assert allows(best.attributes) and best.cost == min(map(cost, filter(allows, preserving)))


def check(entry, make):
    keyword, _, value = entry.replace('"', "").partition("=")
    if entry.endswith("()"):
        check_call(entry.removesuffix("()"), make)
    elif keyword == "solver":
        for name in ("minimum", "reducts", "minimum_reducts", "cheapest", "count", "verify"):
            check_call(name, make, solver=value)
    elif keyword == "method":
        check_call("heuristic", make, method=value)
    else:
        check_option(keyword, make)


@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize("entry", SUPPORT)
def test_cell(entry, column):
    for make in COLUMNS[column]:
        if SUPPORT[entry][column] == "yes":
            check(entry, make)
        else:
            assert SUPPORT[entry][column] == "no"
            truth(make)  # so that the error below can only be the entry's
            with pytest.raises(sr.InputError):
                check(entry, make)


def test_the_table_leaves_nothing_out():
    questions = {
        name
        for name, member in inspect.getmembers(sr.Reducer)
        if inspect.isfunction(member) and not name.startswith("_")
    }
    assert set(SUPPORT) >= {
        *(f"{name}()" for name in questions - {"describe", "formulation"}),
        *(f'solver="{name}"' for name in SOLVERS),
        *(f'method="{name}"' for name in ("auto", *METHODS)),
    }
    assert all(list(cells) == list(COLUMNS) for cells in SUPPORT.values())
    assert {make().describe()["criterion"] for makers in COLUMNS.values() for make in makers} >= set(CRITERIA)
