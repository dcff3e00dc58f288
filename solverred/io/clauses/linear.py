"""A formulation as linear inequalities: OPB for pseudo-Boolean solvers, and CPLEX's LP format for integer programming.

These hold what clauses cannot: thresholds, and the budget of a tolerance. Variable `n` is spelt `xn`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from solverred.common.clock import checkpoint
from solverred.model.formulation import AtLeast, Formulation

_DIGIT = 1 << 11
"""Integer programming computes in floats. With coefficients up to this, its tolerances cannot change an answer."""
_TERMS_PER_LINE = 10
"""Some readers of the LP format take only short lines."""
Terms = list[str]


def _inequalities(formulation: Formulation) -> Iterator[AtLeast]:
    fees = ([-literal, fee] for fee, group in formulation.fees for literal in group)
    for clause in chain(formulation.clauses, ([unit] for unit in formulation.units), fees):
        yield AtLeast(clause, [1] * len(clause), 1)
    for group in formulation.at_most_one:
        yield AtLeast.at_most(group, [1] * len(group), 1)
    yield from formulation.inequalities


def _linear(literals: Sequence[int], weights: Sequence[int], bound: int) -> tuple[Terms, int]:
    """Without negation, which not every reader takes: "not x" is 1 - x."""
    checkpoint()
    pairs = [(literal, weight) for literal, weight in zip(literals, weights, strict=True) if weight]
    terms = [f"{'+' if literal > 0 else '-'}{weight} x{abs(literal)}" for literal, weight in pairs]
    return terms, bound - sum(weight for literal, weight in pairs if literal < 0)


def _objective(formulation: Formulation) -> Terms:
    return [f"+{formulation.prices.get(variable, 0)} x{variable}" for variable in range(1, formulation.variables + 1)]


def opb(formulation: Formulation, comments: Iterable[str]) -> Iterator[str]:
    yield f"* #variable= {formulation.variables} #constraint= {sum(1 for _ in _inequalities(formulation))}"
    yield from (f"* {comment}" for comment in comments)
    yield f"min: {' '.join(_objective(formulation))} ;"
    for inequality in _inequalities(formulation):
        terms, bound = _linear(*inequality)
        yield f"{' '.join(terms)} >= {bound} ;"


def lp(formulation: Formulation, comments: Iterable[str]) -> Iterator[str]:
    yield from (f"\\ {comment}" for comment in comments)
    yield from ("Minimize", *_wrapped([" cost:", *_objective(formulation)]), "Subject To")
    carries: list[str] = []
    for inequality in _inequalities(formulation):
        for terms, bound in _by_digits(inequality, carries):
            yield from _wrapped([*terms, f">= {bound}"])
    yield from ("Bounds", *(f" {carry} >= -1" for carry in carries))
    yield from ("Binary", *_wrapped([f"x{variable}" for variable in range(1, formulation.variables + 1)]))
    yield from ("General", *_wrapped(carries), "End")


def _by_digits(inequality: AtLeast, carries: list[str]) -> Iterator[tuple[Terms, int]]:
    """Large weights are added as on paper: a row per digit, each with a whole-number variable that carries over."""
    literals, weights, bound = inequality
    carried: Terms = []
    while max(weights, default=0) > _DIGIT:
        terms, low = _linear(literals, [weight % _DIGIT for weight in weights], bound % _DIGIT)
        carries.append(f"carry{len(carries) + 1}")
        yield [*terms, *carried, f"-{_DIGIT} {carries[-1]}"], low
        weights, bound, carried = [weight // _DIGIT for weight in weights], bound // _DIGIT, [f"+1 {carries[-1]}"]
    terms, bound = _linear(literals, weights, bound)
    yield [*terms, *carried], bound


def _wrapped(words: list[str]) -> Iterator[str]:
    return (" " + " ".join(words[at : at + _TERMS_PER_LINE]) for at in range(0, len(words), _TERMS_PER_LINE))
