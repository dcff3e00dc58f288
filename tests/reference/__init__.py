"""Brute force, straight from the definitions. It imports nothing from solverred, and compares all pairs of rows.

A *meaning* says which rows are positive under a set of attributes, and which fare worse than under all of them.
A `Problem` adds costs, constraints and a tolerance, and answers each question by trying every subset.
"""

from tests.reference.degrees import FuzzyRough, Impurity, Local, VariablePrecision
from tests.reference.meanings import (
    Clauses,
    Coverings,
    Discernibility,
    Dominance,
    GeneralizedDecision,
    Indiscernibility,
    Meaning,
    Neighborhood,
    PositiveRegion,
    RelatedFamily,
)
from tests.reference.problems import Listed, Problem
from tests.reference.sets import absorbed, hitting_masks, hitting_sets, subsets

__all__ = [
    "Clauses",
    "Coverings",
    "Discernibility",
    "Dominance",
    "FuzzyRough",
    "GeneralizedDecision",
    "Impurity",
    "Indiscernibility",
    "Listed",
    "Local",
    "Meaning",
    "Neighborhood",
    "PositiveRegion",
    "Problem",
    "RelatedFamily",
    "VariablePrecision",
    "absorbed",
    "hitting_masks",
    "hitting_sets",
    "subsets",
]
