"""Subsets, absorption and minimal hitting sets."""

from itertools import combinations

import numpy as np

TIE = 1e-9


def subsets(names):
    return [frozenset(chosen) for size in range(len(names) + 1) for chosen in combinations(names, size)]


def absorbed(sets):
    kept = []
    for candidate in sorted(set(sets), key=len):
        if not any(smaller <= candidate for smaller in kept):
            kept.append(candidate)
    return set(kept)


def hitting_sets(clauses):
    """Every minimal set that meets all clauses, by Berge's multiplication."""
    found = {frozenset()}
    for clause in clauses:
        found = absorbed(old if old & clause else old | {name} for old in found for name in clause)
    return found


def hitting_masks(clauses, width):
    """The same for clauses given as bit masks, from a table of all 2^width sets."""
    fails = np.zeros(1 << width, bool)
    fails[~np.asarray(clauses, int) & (len(fails) - 1)] = True
    for bit in range(width):
        halves = fails.reshape(-1, 2, 1 << bit)
        halves[:, 0] |= halves[:, 1]
    minimal = ~fails
    for bit in range(width):
        minimal.reshape(-1, 2, 1 << bit)[:, 1] &= fails.reshape(-1, 2, 1 << bit)[:, 0]
    return np.flatnonzero(minimal).tolist()
