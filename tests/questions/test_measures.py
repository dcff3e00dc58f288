"""H and H′, the approximations, and related sets."""

from random import Random

import pytest

import solverred as sr
from tests import checks
from tests.scenarios import BY_SHARES, FUZZY, KINDS, METRICS, cases, scenario


@pytest.mark.parametrize("kind", [*METRICS, "positive-region", "dominance", *BY_SHARES, *FUZZY, "local"])
def test_dependency_and_significance_per_subtable(kind):
    for case in cases(20, scenario, kind):
        checks.subtable_measures(case.reducer(), case, Random(0))


@pytest.mark.parametrize("kind", KINDS)
def test_approximations(kind):
    for case in cases(30, scenario, kind):
        checks.approximations(case.reducer(), case, Random(0))


def test_related_sets():
    for case in cases(60, scenario, "related-family"):
        checks.related_sets(case.reducer(), case, Random(0))


@pytest.mark.parametrize("measure", ["impurity", "related_sets"])
def test_a_measure_of_another_criterion_is_refused(case_table, measure):
    with pytest.raises(sr.InputError, match="positive-region"):
        getattr(sr.Reducer(case_table("xor")), measure)()
