"""Paths that only wide tables take, forced on tables narrow enough for brute force."""

from random import Random

import pytest

from solverred.solvers.native import thresholds
from tests import checks
from tests.scenarios import GRADED, KINDS, cases, larger, random_wishes, scenario


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in GRADED])
def test_attributes_tried_on_the_shortfall(monkeypatch, kind):
    monkeypatch.setattr("solverred.oracles.tolerant._FEW_ATTRIBUTES", 0)
    monkeypatch.setattr("solverred.oracles.tolerant._FIRST_TRIED", 1)
    random = Random(0)
    for case in cases(3, larger, kind, 40, 6):
        monkeypatch.setattr("solverred.oracles.spatial.losses._MOST_PAIRS", random.choice([0, 1000]))
        case.wishes = {"max_loss": random.choice([0.03, 0.1, 0.3]) * (case.kind not in GRADED)}
        problem = case.problem()
        for question in (checks.minimum, checks.reducts, checks.heuristic, checks.explain, checks.tradeoff):
            checks.ask(question, case.reducer(), problem, random.choice(["native", "sat"]), random)


@pytest.mark.parametrize("counting", [0, 10**9], ids=["hashed", "listed"])
@pytest.mark.parametrize("method", ["pair-count", "degree"])
def test_open_pairs_counted_either_way(monkeypatch, method, counting):
    monkeypatch.setattr("solverred.oracles.partition.oracle._COUNTING", counting)
    for case in cases(10, scenario, "positive-region"):
        result = case.reducer().heuristic(method, prune=False)
        assert set(result.attributes) == case.problem().heuristic(method, prune=False)


@pytest.mark.parametrize("overruns", [False, True])
@pytest.mark.parametrize("kind", ["euclidean", "manhattan"])
def test_thresholds_with_more_candidates_than_are_sorted(monkeypatch, kind, overruns):
    """With `overruns`, each node is handed back after its first branch."""
    search, random = thresholds._search_thresholds, Random(0)
    if overruns:
        spent = -thresholds._OVERRUN
        monkeypatch.setattr(thresholds, "_search_thresholds", lambda *given: search(*given[:6], spent, *given[7:]))
    for case in cases(5, larger, kind, 30, 10):
        case.settings["delta"] = random.choice([0.1, 0.2, 0.4])
        case.wishes = random_wishes(random, case.meaning().names, False) if random.random() < 0.4 else {}
        case.wishes.pop("redundancy", None)
        problem = case.problem()
        for question in (checks.minimum, checks.reducts, checks.some_reducts, checks.minimum_reducts):
            checks.ask(question, case.reducer(), problem, "native", random)
