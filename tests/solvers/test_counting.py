"""Counting and listing: attributes that hit the same clauses, many that are forced, and the last levels at once."""

import itertools
import math
from collections import Counter
from random import Random

import pytest

import solverred as sr
from instances import generators
from tests.reference.sets import hitting_masks


@pytest.mark.parametrize("most_copies", [3, 60], ids=["all merged", "too many to merge"])
def test_each_copy_of_an_attribute_gives_reducts_of_its_own(most_copies):
    clauses = generators.random_clauses(10, 25, 2, 4, seed=most_copies)
    copies = {name: 1 + 7 * at % most_copies for at, name in enumerate(generators.attribute_names(10))}
    by_size, by_attribute = Counter(), Counter()
    for reduct in sr.Reducer.from_clauses(clauses).reducts(solver="sat"):
        ways = math.prod(copies[name] for name in reduct)
        by_size[len(reduct)] += ways
        by_attribute.update({(name, copy): ways // copies[name] for name in reduct for copy in range(copies[name])})
    copied = [[(name, copy) for name in clause for copy in range(copies[name])] for clause in clauses]
    count = sr.Reducer.from_clauses(copied).count()
    assert count.by_size == by_size
    assert +Counter(count.by_attribute) == by_attribute


def test_copies_in_an_exclusive_group_are_counted_apart():
    reducer = sr.Reducer.from_clauses([["a", "b"], ["c", "d"]], at_most_one=[["a", "c"]])
    assert reducer.count().by_attribute == {"a": 1, "b": 2, "c": 1, "d": 2}


@pytest.mark.parametrize("seed", range(3))
def test_long_reducts_of_a_threshold_graph(seed):
    """Each vertex that joins all those before it adds one cover, and most picks in it are forced."""
    random = Random(seed)
    joining = [vertex for vertex in range(2, 150) if random.random() < 0.5] + [150]
    edges = [[before, vertex] for vertex in joining for before in range(vertex)]
    random.shuffle(edges)
    alone = set(range(151)) - set(joining)
    independent = [alone] + [{vertex} | {other for other in alone if other > vertex} for vertex in joining]
    covers = {frozenset(range(151)) - members for members in independent}
    assert set(map(frozenset, sr.Reducer.from_clauses(edges).reducts())) == covers
    assert sr.Reducer.from_clauses(edges).count().by_size == Counter(map(len, covers))


def reducts_by_definition(clauses, width):
    names = generators.attribute_names(width)
    masks = hitting_masks([sum(1 << names.index(name) for name in clause) for clause in clauses], width)
    return [frozenset(name for at, name in enumerate(names) if mask >> at & 1) for mask in masks]


def assert_lists_and_counts(clauses, reducts, max_size):
    expected = [reduct for reduct in reducts if max_size is None or len(reduct) <= max_size]
    count = sr.Reducer.from_clauses(clauses).count(max_size=max_size)
    assert count.by_size == Counter(map(len, expected))
    assert +Counter(count.by_attribute) == Counter(itertools.chain(*expected))
    assert Counter(map(frozenset, sr.Reducer.from_clauses(clauses).reducts(max_size))) == Counter(expected)


@pytest.mark.parametrize("width", range(6, 21))
@pytest.mark.parametrize("count", [4, 40, 300])
def test_truth_tables_of_every_size(width, count):
    clauses = generators.random_clauses(width, count, 3, 2 + width // 2, seed=width)
    reducts = reducts_by_definition(clauses, width)
    for max_size in (None, max(map(len, reducts)) - 1):
        assert_lists_and_counts(clauses, reducts, max_size)


@pytest.mark.parametrize("clique", [52, 57, 62])
def test_truth_tables_of_candidates_in_two_words(clique):
    """The clique's vertices are in the most clauses, so they take the first numbers. A cover leaves out any one."""
    clauses, vertices = generators.random_clauses(16, 40, 3, 6, seed=clique), frozenset(range(clique))
    reducts = [rest | vertices - {left} for rest in reducts_by_definition(clauses, 16) for left in vertices]
    assert_lists_and_counts([*clauses, *itertools.combinations(vertices, 2)], reducts, max(map(len, reducts)) - 1)


def test_a_truth_table_with_the_most_reducts_that_one_can_hold():
    clauses = list(itertools.combinations(range(15), 8))
    assert_lists_and_counts(clauses, list(map(frozenset, clauses)), None)
