"""The searches under a tolerance, each on its own, so that no other back end can cover for it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import solverred as sr
from solverred.model.blocks import LOST_ROWS, Blocks
from solverred.solvers.native.tolerant import Subsets
from solverred.solvers.search import Resources
from solverred.solvers.swaps import Swaps
from solverred.solvers.turns import for_a_while, run
from tests.scenarios import Scenario, cases, larger, random_wishes

ON_BLOCKS = ("positive-region", "generalized-decision", "discernibility", "entropy", "impurity")
ANY_CLUSTERS = {"clusters._SPARE": 1, "clusters._FEWEST_ROWS": 0, "clusters._MOST_FATAL": 1000}
PATHS = {
    "as it comes": {},
    "sieve at once": {"tolerant._SIEVE_SHARE": 1e30} | ANY_CLUSTERS,
    "matching": {"tolerant._SIEVE_SHARE": 0, "refinement._WORTH_MATCHING": 0},
    "blocks alone": {"tolerant._SIEVE_SHARE": 0, "matching._MOST_WORDS": 0},
    "tiny jobs": {"schedule.LEAST_BUDGET": 1, "schedule.MOST_BUDGET": 1},
}


def take(monkeypatch, path):
    for name, value in PATHS[path].items():
        package = "oracles.partition" if name in ANY_CLUSTERS else "solvers.native"
        monkeypatch.setattr(f"solverred.{package}.{name}", value)


def tolerant(random, kind):
    case = larger(random, kind, random.choice([60, 150]), 9)
    case.options["missing"] = "value"
    case.wishes = random_wishes(random, case.frame.columns[:9].tolist(), False) if random.random() < 0.6 else {}
    case.wishes.pop("redundancy", None)
    if case.kind == "impurity":
        case.settings["epsilon"] = random.choice([0.01, 0.03, 0.1, 0.3])
    else:
        case.wishes["max_loss"] = random.choice([0.03, 0.1, 0.3])
    return case


def drawn(count, kind, salt=""):
    return cases(count, lambda random, *_: tolerant(random, kind), kind, salt)


def searches(some):
    """Each case's brute force, a search of the product that knows nothing yet, and the names in a mask."""
    for case in some:
        if (problem := case.problem()).reducts:
            state = case.reducer()._state
            yield problem, state.search, state.subject.names.of


def assert_solved(some, jobs=1, deepen=True):
    solved = 0
    for problem, search, named in searches(some):
        if Subsets.supports(search.problem):
            run(Subsets(search, Resources(jobs), deepen).steps())
            assert search.finished and frozenset(named(search.best)) in problem.reducts
            assert problem.cost(named(search.best)) == problem.minimum
            solved += 1
    assert solved


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("kind", ON_BLOCKS)
def test_trying_subsets_finds_the_minimum(monkeypatch, kind, path):
    take(monkeypatch, path)
    assert_solved(drawn(5, kind, path))


@pytest.mark.parametrize("kind", ON_BLOCKS)
def test_trying_subsets_on_threads_and_without_deepening(kind):
    assert_solved(drawn(3, kind), jobs=3, deepen=False)


@pytest.mark.parametrize("path", ["sieve at once", "matching"])
@pytest.mark.parametrize("measure", [None, "entropy", "gini", "errors"])
def test_a_loss_right_at_the_limit(monkeypatch, measure, path):
    """The blocks are pairs, so the sieve and the matching see the whole loss, and may not be off by one pair."""
    take(monkeypatch, path)
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (80, 8))).add_prefix("a")
    frame = frame.assign(pair=np.arange(80) // 2, d=np.arange(80) % 2)
    shares = (np.arange(1, 20) + 0.5) / 40
    kind, wishes = "impurity" if measure else "positive-region", {"require": ["pair"]}
    for share in shares:
        case = Scenario(kind, frame, {"measure": measure, "epsilon": share} if measure else {}, wishes=wishes)
        assert_solved([case if measure else replace(case, wishes=wishes | {"max_loss": share})])


@pytest.mark.parametrize("path", ["sieve at once", "matching"])
@pytest.mark.parametrize("width", [65, 130])
def test_trying_subsets_beyond_one_word(monkeypatch, width, path):
    """Three columns set the decision, and the last of them lies in the last word."""
    take(monkeypatch, path)
    cells = np.random.default_rng(width).integers(0, 3, (200, width))
    planted, decision = [5, 63, width - 1], cells[:, [5, 63, -1]].sum(axis=1) % 3
    decision[0] += 1
    state = sr.Reducer(pd.DataFrame(cells).assign(d=decision), max_loss=0.1)._state
    run(Subsets(state.search, Resources()).steps())
    assert state.search.finished and list(state.subject.names.of(state.search.best)) == planted


@pytest.mark.parametrize("width", [5, 64, 70])
@pytest.mark.parametrize("each", [1, 7])
def test_a_row_s_soft_group_has_its_shortest_clauses(width, each):
    cells, classes = np.random.default_rng(width).integers(0, 4, (120, width)), np.arange(120) % 3
    cells[:, 0] = np.arange(120)
    frame = pd.DataFrame(cells).assign(d=classes)
    softening = sr.Reducer(frame, criterion="positive-region", max_loss=0.1, keep=[0]).problem.oracle.softening
    first, *others = softening.members_broken(0, each)
    members = first.joined(*others)
    for row in range(120):
        sizes = (cells[classes != classes[row]] != cells[row]).sum(axis=1)
        assert sorted(members.support()[members.witnesses[:, 0] == row]) == sorted(sizes)[:each]


def test_a_row_finds_the_one_rival_among_thousands_of_its_own_class():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (3000, 12))).assign(d=np.arange(3000) == 1500)
    softening = sr.Reducer(frame, criterion="positive-region", max_loss=0.1).problem.oracle.softening
    assert sum(map(len, softening.members_broken(0, 1))) == 3000


@pytest.mark.parametrize("measure", ["entropy", "gini", "errors"])
@pytest.mark.parametrize("values", [2, 3], ids=["with contradictions", "consistent"])
@pytest.mark.parametrize("updated", [False, True])
def test_clusters_never_show_more_impurity_than_a_set_leaves(monkeypatch, measure, values, updated):
    take(monkeypatch, "sieve at once")
    cells = np.random.default_rng(values).integers(0, values, (150, 10))
    frame = pd.DataFrame(cells).assign(d=np.arange(150) % 3)
    reducer = sr.Reducer(frame, criterion=sr.Impurity(measure, epsilon=0.05))
    for row in range(0, 40, 2) if updated else ():  # each comes back with another class
        reducer.remove(row)
        reducer.add(frame.loc[row].to_dict() | {"d": (row + 1) % 3})
    limit = reducer.problem.oracle.impurity_limit
    groups = limit.groups.no_groups().extended(*limit.groups.members_broken(0, None))
    losses = np.array([groups.loss(chosen) for chosen in range(1 << 10)])
    impurities = np.array([limit.blocks.refined(chosen).impurity for chosen in range(1 << 10)])
    assert (losses <= impurities).all() and losses[0] > 0


@pytest.mark.parametrize("values", [[2] * 16, [3, 5000, 2, 70, 70, 2], [1, 1, 4]], ids=str)
def test_blocks_of_few_and_of_many_joint_codes(values):
    random = np.random.default_rng(0)
    codes, classes = random.integers(0, values, (9000, len(values))), np.arange(9000) // 3000
    blocks = Blocks(np.ascontiguousarray(codes.T, np.uint32), classes, np.ones(9000), LOST_ROWS)
    for size in range(1, len(values) + 1):
        is_mixed = pd.Series(classes).groupby(list(codes.T[:size])).transform("nunique") > 1
        assert blocks.refined((1 << size) - 1).impurity == is_mixed.sum()


@pytest.mark.parametrize("kind", [*ON_BLOCKS, "dominance", "euclidean"])
def test_swaps_offer_only_reducts_and_reach_the_minimum(kind):
    reached = []
    for problem, search, named in searches(drawn(4, kind)):
        offered = []
        search.listener = lambda search=search, offered=offered: offered.append(search.best)
        swaps = Swaps(search, Resources())
        if swaps.cover(search.constraints.required) is not None:
            run(for_a_while(search, swaps.steps(), 2e7))
            assert offered and all(frozenset(named(reduct)) in problem.reducts for reduct in offered)
            reached.append(problem.cost(named(search.best)) == problem.minimum)
    assert 2 * sum(reached) > len(reached)
