"""The first reduct, or the reason why the constraints allow none."""

from __future__ import annotations

from dataclasses import replace

from solverred.common.clock import STOPS, Clock, time_left
from solverred.errors import InfeasibleError
from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.model import Model
from solverred.model.oracle import Monotone
from solverred.questions.state import State
from solverred.solvers.native.solver import Native
from solverred.solvers.search import Search

_SHRINKING_SECONDS = 10.0
_SLOW_ORACLE = 3e6


def find_first(search: Search, start: int) -> None:
    """Give the search a best reduct or, if there can be none, finish it."""
    constraints, model = search.constraints, search.model
    if search.best is not None or search.finished:
        return
    widest = constraints.required | constraints.open_to(constraints.required)
    if not constraints.allows(constraints.required) or (widest != model.everything and not model.preserves(widest)):
        search.raise_bound(search.upper)
        return
    search.unpruned = widest if constraints.allows(widest) else None
    if start == constraints.required and model.oracle.call_cost > _SLOW_ORACLE:
        # Small sets fail within the first rows, while pruning a greedy set reads them all, again and again.
        Native(1).minimise(search, 45 * model.oracle.call_cost, sampling=0)
        if search.finished:
            return
    if search.repair(start) is None and search.repair(constraints.required) is None:
        Native(1).find_any(search)


def first_reduct(state: State, hint: int | None = None) -> int:
    search = state.search
    if search.best is None:
        find_first(search, state.start_from(hint or state.last or 0))
    if search.best is None:
        raise _infeasible(state)
    return search.best


def _infeasible(state: State) -> InfeasibleError:
    """Being infeasible is monotone in the constraints, so a smallest conflict is one more minimum reduct."""
    whole, names = state.constraints, state.names
    items = [
        *(("require", 1 << attribute) for attribute in bits.members(whole.required)),
        *(("forbid", 1 << attribute) for attribute in bits.members(whole.forbidden)),
        *(("at_most_one", group) for group in whole.exclusive),
    ]

    def only(kept: int) -> Constraints:
        def sets(option: str) -> list[int]:
            return [items[number][1] for number in bits.members(kept) if items[number][0] == option]

        exclusive = tuple(sets("at_most_one"))
        return replace(
            whole.by_size(), required=sum(sets("require")), forbidden=sum(sets("forbid")), exclusive=exclusive
        )

    def is_conflict(kept: int) -> bool:
        trial = Search(state.model, constraints := only(kept))
        if not constraints.exclusive and constraints.allows(constraints.required):
            return not state.model.preserves(names.everything & ~constraints.forbidden)
        find_first(trial, constraints.required)
        return trial.best is None

    conflicts = Search(Model(Monotone(len(items), is_conflict)), Constraints.none(len(items)))
    everything = (1 << len(items)) - 1
    try:
        with Clock(min(_SHRINKING_SECONDS, time_left())).running():
            conflicts.offer(everything)
            Native(1).minimise(conflicts)
    except STOPS:
        pass  # any conflict found so far is a true one
    kept = conflicts.best or everything
    conflict = tuple(
        (option, names.of(group) if option == "at_most_one" else names.of(group)[0])
        for option, group in (items[number] for number in bits.members(kept))
    )
    constraints = only(kept)
    widest = constraints.required
    while offered := constraints.open_to(widest):
        widest |= offered if constraints.allows(widest | offered) else offered & -offered
    with Clock().running():
        witness = state.witness(widest) if constraints.allows(constraints.required) else None
    told = ", ".join(f"{option} {list(value) if isinstance(value, tuple) else value!r}" for option, value in conflict)
    if witness:
        named = " and ".join(map(repr, witness))
        noun = "row" if state.criterion_name != "clauses" else "clause"
        told += f": rows {named} would stay unseparated" if witness[1:] else f": {noun} {named} would not be covered"
    remedy = "relax one of these" if conflict[1:] else "relax it"
    remedy += "" if conflicts.finished else " (the search for a smaller conflict was stopped)"
    return InfeasibleError(f"no reduct meets {told}; {remedy}", conflict, witness)
