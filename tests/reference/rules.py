"""Rules by brute force: every row with every subset of the attributes, and conditions read cell by cell."""

import numpy as np
import pandas as pd
from scipy.optimize import LinearConstraint, milp

from tests import reference


def meets(cell, condition, orders, missing):
    relation, value = condition.relation, condition.value
    if pd.isna(cell):
        return missing == "any" or (relation == "is" and value is None) or (relation == "is not" and value is not None)
    if order := relation not in ("is", "is not") and orders.get(condition.attribute):
        cell, value = order.index(cell), order.index(value)
    return {
        "is": lambda: cell == value,
        "is not": lambda: cell != value,
        "at least": lambda: cell >= value,
        "at most": lambda: cell <= value,
        "above": lambda: cell > value,
        "between": lambda: value[0] < cell <= value[1],
    }[relation]()


def matching(frame, conditions, orders, missing):
    """The mask of the rows that meet all the conditions."""
    cells = {each.attribute: frame[each.attribute].tolist() for each in conditions}
    rows = range(len(frame))
    return np.array([all(meets(cells[c.attribute][row], c, orders, missing) for c in conditions) for row in rows], bool)


def binned(frame, cuts):
    def bins(name):
        return [None if pd.isna(cell) else sum(cut < cell for cut in cuts[name]) for cell in frame[name].tolist()]

    return frame.assign(**{name: pd.array(bins(name), "Int64") for name in cuts})


def candidates(close, names, rows, allowed):
    """For each of `rows`, each least set of attributes on which only `allowed` rows match it, with those that do."""
    return {
        (chosen, frozenset(np.flatnonzero(close(chosen)[row]).tolist()))
        for row in rows
        for chosen in reference.absorbed(s for s in reference.subsets(names) if allowed[close(s)[row]].all())
    }


def fewest(rows, sets):
    """How many of the sets it takes to cover the rows, by HiGHS."""
    sets = {frozenset(rows) & each for each in sets}
    holds = np.array([[row in each for each in sets] for row in rows])
    solved = milp(np.ones(len(sets)), constraints=LinearConstraint(holds, 1), integrality=1, bounds=(0, 1))
    return round(solved.fun)
