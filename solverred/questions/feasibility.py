"""The first reduct, or the reason why the constraints allow none."""

from __future__ import annotations

from dataclasses import replace

from solverred.common.clock import STOPS, Clock, time_left
from solverred.errors import InfeasibleError
from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.problem import Problem
from solverred.oracles.monotone import Monotone
from solverred.questions import notes
from solverred.questions.state import State
from solverred.solvers.portfolio import Portfolio
from solverred.solvers.search import Search

_SHRINKING_SECONDS = 10.0
"""A smaller conflict is only a better message, so the search for one ends after this long."""
Rule = tuple[str, int]
"""One constraint: its option, and its attribute or group."""


def first_reduct(state: State, portfolio: Portfolio, hint: int | None = None) -> int:
    search = state.search
    if search.best is None:
        portfolio.find_first(search, search.constraints.start_from(hint or state.memory.last or 0))
    if search.best is None:
        raise _infeasible(state)
    return search.best


def _only(whole: Constraints, rules: list[Rule]) -> Constraints:
    def sets(wanted: str) -> list[int]:
        return [attributes for option, attributes in rules if option == wanted]

    exclusive = tuple(sets("at_most_one"))
    return replace(whole.by_size(), required=sum(sets("require")), forbidden=sum(sets("forbid")), exclusive=exclusive)


def _smallest_conflict(problem: Problem) -> tuple[list[Rule], bool]:
    """Being infeasible is monotone in the constraints, so a smallest conflict is one more minimum reduct.

    Also says whether it is proven smallest.
    """
    whole = problem.constraints
    rules = [
        *(("require", 1 << attribute) for attribute in bits.members(whole.required)),
        *(("forbid", 1 << attribute) for attribute in bits.members(whole.forbidden)),
        *(("at_most_one", group) for group in whole.exclusive),
    ]

    def is_conflict(kept: int) -> bool:
        constraints = _only(whole, [rules[number] for number in bits.members(kept)])
        if not constraints.exclusive and constraints.allows(constraints.required):
            return not problem.preserves(problem.everything & ~constraints.forbidden)
        Portfolio().find_first(trial := Search(problem.under(constraints)), constraints.required)
        return trial.best is None

    conflicts = Search(Problem.over(Monotone(len(rules), is_conflict)))
    try:
        with Clock(min(_SHRINKING_SECONDS, time_left())).running():
            conflicts.offer(conflicts.problem.everything)
            Portfolio("native").minimise(conflicts)
    except STOPS:
        pass  # any conflict found so far is a true one
    return [
        rules[number] for number in bits.members(conflicts.best or conflicts.problem.everything)
    ], conflicts.finished


def _infeasible(state: State) -> InfeasibleError:
    names, (rules, is_smallest) = state.subject.names, _smallest_conflict(state.problem)
    conflict = tuple(
        (option, names.of(group) if option == "at_most_one" else names.of(group)[0]) for option, group in rules
    )
    constraints = _only(state.problem.constraints, rules)
    widest = constraints.required
    while offered := constraints.open_to(widest):
        widest |= offered if constraints.allows(widest | offered) else offered & -offered
    told = ", ".join(f"{option} {list(value) if isinstance(value, tuple) else value!r}" for option, value in conflict)
    with Clock().running():
        witness = notes.witness(state, widest) if constraints.allows(constraints.required) else None
        lost = names.of(notes.fatal_loss(state, widest)) if witness else ()
    if witness:
        named = " and ".join(map(repr, witness))
        noun = "row" if state.subject.criterion_name != "clauses" else "clause"
        told += f": rows {named} would stay unseparated" if witness[1:] else f": {noun} {named} would not be covered"
        told += f" if {' and '.join(map(repr, lost))} failed" if lost else ""
    remedy = "relax one of these" if conflict[1:] else "relax it"
    remedy += "" if is_smallest else " (the search for a smaller conflict was stopped)"
    return InfeasibleError(f"no reduct meets {told}; {remedy}", conflict, witness)
