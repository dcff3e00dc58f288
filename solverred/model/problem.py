"""The problem: what every question compiles to, and all that a solver sees.

Find a set of attributes of least cost that the constraints allow and that meets every requirement. The store holds the
requirements learnt so far, and the oracle supplies the others when a candidate breaks them. A lower bound from some
requirements holds for all of them, so most are never needed.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from solverred.common.clock import checkpoint
from solverred.common.wording import counted, printable
from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.names import Names
from solverred.model.oracle import Oracle
from solverred.model.requirements import NEED, Requirements, SoftGroups
from solverred.model.store import Store

_PRINTED = 20
"""How many requirements of each kind are printed."""
_MEMBERS_PER_LESSON = 2
"""How many members of each broken soft group are learnt from one candidate."""


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    oracle: Oracle
    constraints: Constraints
    store: Store
    names: Names | None = None
    """For printing and exporting. Solvers need none."""
    stricter: Problem | None = None
    """A problem whose answers are answers to this one too, and that is easier to solve: this one with no tolerance."""

    @classmethod
    def over(cls, oracle: Oracle, constraints: Constraints | None = None, names: Names | None = None) -> Problem:
        """The problem of an oracle, before any question."""
        whole = oracle.outright()
        store = Store(oracle.no_requirements()) if whole is None else Store(whole, complete=True)
        return cls(oracle, constraints or Constraints.none(oracle.width), store, names)

    @classmethod
    def of(cls, requirements: Requirements, constraints: Constraints | None = None) -> Problem:
        """The problem that has these requirements and no others."""
        constraints = constraints or Constraints.none(requirements.width)
        return cls(_Given(requirements), constraints, Store(requirements, complete=True))

    def under(self, constraints: Constraints) -> Problem:
        """The same requirements with other costs or constraints. What either learns, both know."""
        return replace(self, constraints=constraints, stricter=self.stricter and self.stricter.under(constraints))

    @property
    def width(self) -> int:
        return self.oracle.width

    @property
    def everything(self) -> int:
        return (1 << self.width) - 1

    @property
    def known(self) -> Requirements:
        return self.store.known

    @property
    def is_sparse(self) -> bool:
        return self.store.complete and self.known.is_sparse

    @property
    def effort(self) -> float:
        """The effort spent on asking so far."""
        return self.store.effort + self.oracle.effort

    def broken(self, chosen: int) -> Requirements:
        """Some requirements that `chosen` breaks: known ones if there are any, else new ones."""
        checkpoint()
        broken = self.store.broken_by(chosen)
        if not len(broken) and not self.store.complete:
            self.store.learn(broken := self.oracle.broken(chosen))
        return broken

    def preserves(self, chosen: int) -> bool:
        return not len(self.broken(chosen))

    def are_twins(self, one: int, other: int) -> bool:
        """For attributes that are in the same known clauses: whether a minimum can always do with the cheaper."""
        checkpoint()
        return not self.constraints.coupled and (self.store.complete or self.oracle.are_twins(one, other))

    def learn_soft_groups(self, chosen: int) -> None:
        """Where there is a tolerance, learn enough soft groups to rule out `chosen`, which fails."""
        if (softening := self.oracle.softening) is None:
            return
        groups = softening.no_groups()
        for members in softening.members_broken(chosen, _MEMBERS_PER_LESSON):
            groups = groups.extended(members)
            if groups.loss(chosen) > 2 * groups.budget + 1:  # with a margin, so that similar sets fall too
                break
        self.store.learn_soft(groups)

    def __repr__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def _lines(self) -> Iterator[str]:
        names, constraints = self.names or Names(range(self.width)), self.constraints

        def named(attributes: int) -> str:
            return ", ".join(map(str, names.of(attributes)))

        by_size = constraints == constraints.by_size()
        yield f"Minimise the {'number' if by_size else 'cost'} of {counted(self.width, 'attribute')}, subject to:"
        yield from (f"  a fee of {constraints.shown(fee)} for any of {named(group)}" for fee, group in constraints.fees)
        yield from [f"  all of {named(constraints.required)}"] * bool(constraints.required)
        yield from [f"  none of {named(constraints.forbidden)}"] * bool(constraints.forbidden)
        yield from (f"  at most one of {named(group)}" for group in constraints.exclusive)
        clauses, thresholds = self.known.by_kind()
        yield from (f"  one of {named(clause)}" for clause in bits.to_masks(clauses.body[:_PRINTED]))
        for terms in thresholds.body[:_PRINTED].tolist():
            yield f"  {' + '.join(f'{term / NEED:.3g} {names[a]}' for a, term in enumerate(terms) if term)} >= 1"
        if hidden := max(len(clauses) - _PRINTED, 0) + max(len(thresholds) - _PRINTED, 0):
            yield f"  {hidden:,} more"
        if softening := self.oracle.softening:
            yield f"  {_soft_line(self.store.soft or softening.no_groups())}"
        yield from ["  and whatever else the oracle finds"] * (not self.store.complete)


def _soft_line(groups: SoftGroups) -> str:
    return f"at most {groups.budget:,} of the rows given up, with {counted(len(groups.members), 'requirement')} known"


class _Given(Oracle):
    """The oracle of a problem whose store has everything already."""

    call_cost = effort = 0.0

    def __init__(self, requirements: Requirements) -> None:
        self.width, self._requirements = requirements.width, requirements

    def broken(self, chosen: int) -> Requirements:
        return self._requirements.broken_by(chosen)
