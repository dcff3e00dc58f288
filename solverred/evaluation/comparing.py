"""Comparing methods over several tables, as Demšar (2006) advises: by ranks, since scores on different tables do not
add up.

Each function takes a frame with a row per table and a column per method, in which more is better. The tests are
SciPy's.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from solverred.common.wording import printable

_DIGITS = 10
"""Scores that agree to so many digits tie, whatever order they were summed in."""
_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"},
}


def ranked(scores: pd.DataFrame, ties: str) -> pd.DataFrame:
    """Within each table, from 1 for the best."""
    return scores.round(_DIGITS).rank(axis=1, method=ties, ascending=False)


def mean_ranks(scores: pd.DataFrame) -> pd.Series:
    """Only the tables on which every method has a score count."""
    return ranked(scores.dropna(), "average").mean()


def friedman(scores: pd.DataFrame) -> dict[str, Any]:
    """It needs three methods and two tables, and is NaN otherwise."""
    from scipy import stats

    scores, statistic, p_value = scores.dropna().round(_DIGITS), np.nan, np.nan
    if len(scores) > 1 and scores.shape[1] > 2:
        differ = (scores.nunique(axis=1) > 1).any()
        statistic, p_value = stats.friedmanchisquare(*scores.to_numpy().T) if differ else (0.0, 1.0)
    return {"tables": len(scores), "methods": scores.shape[1], "statistic": float(statistic), "p_value": float(p_value)}


def pairs(scores: pd.DataFrame) -> list[dict[str, Any]]:
    """For each two methods: the first one's wins, ties and losses, and Wilcoxon's two-sided signed-rank test."""
    from scipy import stats

    records = []
    for method, other in combinations(scores.columns, 2):
        leads = (scores[method] - scores[other]).dropna().round(_DIGITS)
        counts = {"wins": int((leads > 0).sum()), "ties": int((leads == 0).sum()), "losses": int((leads < 0).sum())}
        p_value = float(stats.wilcoxon(leads).pvalue) if leads.any() else 1.0
        records.append({"method": method, "against": other, **counts, "p_value": p_value})
    highest = 0.0
    for done, record in enumerate(sorted(records, key=lambda record: record["p_value"])):  # Holm's correction
        record["p_holm"] = highest = max(highest, min((len(records) - done) * record["p_value"], 1.0))
    return records


def latex_text(text: object) -> str:
    return re.sub("|".join(map(re.escape, _LATEX)), lambda found: _LATEX[found[0]], printable(str(text)))


def latex_table(caption: str, headings: Sequence[str], *sections: Sequence[Sequence[str]]) -> str:
    """A table for the booktabs package. The cells are LaTeX already."""
    rows = ["\n".join(" & ".join(row) + r" \\" for row in section) for section in ([headings], *sections)]
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(headings) - 1)}}}",
    ]
    return "\n".join(
        [*lines, r"\toprule", "\n\\midrule\n".join(rows), r"\bottomrule", r"\end{tabular}", r"\end{table}"]
    )
