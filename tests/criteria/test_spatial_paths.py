"""The paths that the k-d tree takes only on tall tables, forced on tables small enough for brute force."""

from dataclasses import replace
from random import Random

import numpy as np
import pandas as pd
import pytest

from solverred.model import bits
from tests import checks, reference
from tests.scenarios import CLASSICAL, FUZZY, METRICS, Scenario, cases, larger, random_wishes, scenario

SPATIAL = (*CLASSICAL, "dominance", *METRICS, *FUZZY)
LIMITS = {
    "tree.LEAF": (16, 40, 512),
    "tree._CELLS": (1, 1 << 24),
    "cells._CELLS": (1, 1 << 19),
    "baselines._MOST_COLUMNS": (1, 3, 128),
    "granules.SOME_QUERIES": (0, 32),
    "granules._FEW_QUERIES": (0, 16),
    "oracle.SOME_QUERIES": (32,),
    "oracle._FIRST_RUNS": (1,),
    "oracle._MOST_TERMS": (1, 1 << 20),
    "losses._STEPS": (1, 10**7),
    "space._STEPS": (0, 2000),
    "space._BLOCK": (1, 50),
    "space._LEAST_BATCH": (1, 20, 1024),
    "space._LEAST_HALVED": (0,),
    "space._CROWD": (1, 4),
}


@pytest.fixture
def shrink(monkeypatch):
    def draw_limits(random):
        for name, values in LIMITS.items():
            monkeypatch.setattr(f"solverred.oracles.spatial.{name}", random.choice(values))

    return draw_limits


def spatial(random, kind, rows=None, width=5):
    """The criteria that rest on equality use the tree only where a missing cell matches anything."""
    case = larger(random, kind, rows, width) if rows else scenario(random, kind)
    if kind in CLASSICAL:
        names = case.meaning().names
        gaps = np.random.default_rng(random.getrandbits(32)).random((len(case.frame), len(names))) < 0.1
        gaps[0, 0] = True
        cells = case.frame[names].astype(object).mask(gaps, None)
        case.frame, case.options["missing"] = case.frame.assign(**cells), "any"
    return case


def many_classes(random, rows):
    """Two common classes and many rare ones, in rows that are often confused."""
    numbers = np.random.default_rng(random.getrandbits(32))
    frame = pd.DataFrame(numbers.integers(5, size=(rows, 5)), columns=list("abcef")).mask(
        numbers.random((rows, 5)) < 0.2
    )
    frame["d"] = np.where(numbers.random(rows) < 0.6, numbers.integers(2, size=rows), numbers.integers(25, size=rows))
    return Scenario("generalized-decision", frame, options={"missing": "any", "nominal": ["d"], "decision": ["d"]})


@pytest.mark.parametrize("kind", SPATIAL)
def test_questions_on_one_reducer(shrink, kind):
    random = Random(0)
    for case in cases(4, spatial, kind, 130):
        shrink(random)
        meaning = case.meaning()
        case.wishes = random_wishes(random, meaning.names, kind != "fuzzy-mean") if random.random() < 0.4 else {}
        problem, reducer = reference.Problem(meaning, **case.wishes), case.reducer(jobs=random.choice([1, 3]))
        for question in (checks.verify, checks.explain, checks.positive_region, checks.core, checks.count) * 2:
            checks.ask(question, reducer, problem, "native", random)
        checks.approximations(reducer, case, random)


@pytest.mark.parametrize("kind", SPATIAL[:-1])
def test_the_rows_that_fare_worse_under_growing_sets(shrink, kind):
    """Each answer narrows the rows that the next one looks at."""
    random = Random(0)
    for case in cases(4, spatial, kind, 130):
        shrink(random)
        meaning, oracle = case.meaning(), case.reducer().problem.oracle
        for _ in range(3):
            order = random.sample(range(5), 5)
            for size in sorted(random.sample(range(6), 4)):
                chosen, worse = bits.mask_of(order[:size]), meaning.worse(frozenset(f"a{at}" for at in order[:size]))
                assert bool(len(oracle.broken(chosen))) == worse.any()
                assert oracle.measure.worse(chosen).tolist() == worse.tolist()


@pytest.mark.parametrize("kind", SPATIAL[:-1])
def test_the_loss_with_each_further_attribute(shrink, kind):
    random = Random(0)
    for case in cases(6, spatial, kind, 60):
        shrink(random)
        meaning, measure = case.meaning(), case.reducer().problem.oracle.measure
        for size in range(5):
            chosen, weights = random.sample(range(5), size), np.array(random.choices(range(3), k=60))
            offered = random.choices([at for at in range(5) if at not in chosen], k=120)  # enough for any listing
            expected = [weights @ meaning.worse(frozenset(f"a{at}" for at in (*chosen, added))) for added in offered]
            assert measure.losses_with(bits.mask_of(chosen), np.array(offered), weights).tolist() == expected


@pytest.mark.parametrize("rows", [None, 70])
@pytest.mark.parametrize("kind", SPATIAL[:-2])
def test_the_cells_that_each_attribute_separates(shrink, kind, rows):
    random = Random(0)
    for case in cases(8, spatial, kind, rows):
        shrink(random)
        meaning = case.meaning()
        required = meaning._required_each_way if kind == "dominance" else [meaning.required]
        expected = [sum(int((pairs & meaning.apart[name]).sum()) for pairs in required) for name in meaning.names]
        assert case.reducer().problem.oracle.tallies.cells().tolist() == expected


def test_rare_classes_share_a_column(shrink, monkeypatch):
    random = Random(0)
    for case in cases(8, many_classes, 90):
        shrink(random)
        monkeypatch.setattr("solverred.oracles.spatial.baselines._MOST_COLUMNS", random.choice([1, 5, 20]))
        reducer, alive = replace(case, frame=case.frame[:60]).reducer(), list(range(60))
        for row in range(60, 90):
            reducer.add(case.frame[row : row + 1])
            alive.append(row)
            reducer.remove([alive.pop(random.randrange(len(alive)))])
            if row % 6 == 0:
                now = replace(case, frame=case.frame.loc[alive])
                for question in (checks.verify, checks.explain, checks.clauses, checks.positive_region):
                    checks.ask(question, reducer, now.problem(), "native", random)
                checks.approximations(reducer, now, random)


@pytest.mark.parametrize("kind", SPATIAL)
def test_updates_forget_which_rows_fared_worse(shrink, kind):
    random = Random(0)
    for case in cases(2, spatial, kind, 80):
        shrink(random)
        case.settings |= {"blocks": None} if "blocks" in case.settings else {}
        reducer, alive = replace(case, frame=case.frame[:60]).reducer(), list(range(60))
        for row in range(60, 68):
            reducer.add(case.frame[row : row + 1])
            alive.append(row)
            if row % 2:
                reducer.remove([alive.pop(random.randrange(1, len(alive)))])
            checks.ask(checks.explain, reducer, replace(case, frame=case.frame.loc[alive]).problem(), "native", random)
