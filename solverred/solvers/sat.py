"""Incremental SAT and core-guided MaxSAT (OLL, as in RC2) on one PySAT solver that lives as long as its reducer.

Attribute `a` is variable `a + 1`. Only clauses that a candidate broke are loaded. Each carries a selector literal, so
that an update can retract it; all that belongs to one question hangs on a selector of that question's own.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from pysat.card import CardEnc, EncType, ITotalizer
from pysat.solvers import Glucose4, Minisat22

from solverred.common.clock import checkpoint, interruptibly
from solverred.model import bits
from solverred.model.constraints import Constraints
from solverred.model.demands import Clauses, Demands
from solverred.model.model import Model
from solverred.solvers.fallback import FED, reducts_from
from solverred.solvers.local import WARM_UP, LocalSearch
from solverred.solvers.search import Blocks, Search

_PROPAGATIONS = 100_000
"""Between two checkpoints."""
_WARM = 64
_WIDE = 2000
"""Past this, one pass over the assumptions takes long. MiniSat can be interrupted within it, and Glucose cannot."""


def literals(attributes: int, sign: int = 1) -> list[int]:
    return [sign * (attribute + 1) for attribute in bits.members(attributes)]


def encode(constraints: Constraints, top: int) -> tuple[list[list[int]], dict[int, int], int]:
    """The constraints as clauses, the price of making each variable true, and the highest variable now in use."""
    clauses = [[literal] for literal in literals(constraints.required) + literals(constraints.forbidden, -1)]
    for group in constraints.exclusive:
        if group.bit_count() > 1:
            encoded = CardEnc.atmost(literals(group), 1, top_id=top, encoding=EncType.seqcounter)
            clauses, top = clauses + encoded.clauses, max(top, encoded.nv)
    prices = dict(enumerate(constraints.costs, 1))
    for fee, group in constraints.fees:
        top += 1
        prices[top] = fee
        clauses += [[literal, top] for literal in literals(group, -1)]
    return clauses, {variable: price for variable, price in prices.items() if price}, top


class Sat:
    def __init__(self, width: int, seed: int) -> None:
        self.engine, self._seed = Minisat22() if width > _WIDE else Glucose4(), seed
        self.width = self.top = width
        self.engine.set_phases([-variable for variable in range(1, width + 1)])
        self.loaded: dict[int, list[int]] = {}
        """Per selector, the clauses that it guards."""
        self._open_selector = 0

    def fresh(self) -> int:
        self.top += 1
        return self.top

    def follow(self, model: Model, retracted: bool) -> None:
        """After an update: switch off the selectors that guard a clause which `model` no longer implies."""
        for selector, clauses in list(self.loaded.items()) if retracted else ():
            if not all(model.known.unmet(model.everything & ~clause).any() for clause in clauses):
                self.engine.add_clause([-selector])
                del self.loaded[selector]
        self._open_selector = 0

    def load(self, clauses: Clauses) -> None:
        """Clauses loaded between two updates share a selector, since each assumption slows every call."""
        self._open_selector = self._open_selector or self.fresh()
        for clause in bits.to_masks(clauses.body):
            self.loaded.setdefault(self._open_selector, []).append(clause)
            self.engine.add_clause([*literals(clause), -self._open_selector])

    def solve(self, assumptions: list[int], slices: float = np.inf) -> bool | None:
        # With `expect_interrupt`, PySAT leaves Ctrl-C to Python, which raises it at the next checkpoint.
        answer, solve = None, partial(self.engine.solve_limited, assumptions, expect_interrupt=True)
        while answer is None and slices > 0:
            checkpoint()
            self.engine.prop_budget(_PROPAGATIONS + 4 * len(assumptions))
            self.engine.clear_interrupt()
            answer = interruptibly(solve, self.engine.interrupt) if self.width > _WIDE else solve()
            slices -= 1
        return answer

    @contextmanager
    def _question(self, search: Search, limit: int | None) -> Iterator[_Question]:
        question = _Question(self, search, limit)
        try:
            yield question
        finally:
            self.engine.add_clause([-question.selector])

    def minimise(self, search: Search) -> None:
        LocalSearch(search, self._seed).improve(WARM_UP)
        with self._question(search, search.upper - 1) as question:
            while not search.finished:
                question.limit = search.upper - 1
                proposed = question.propose(prove=True)
                if not proposed:
                    search.raise_bound(search.upper)
                elif len(broken := search.model.broken(proposed[0])):
                    question.demand(broken.hardest(FED), proposed[0])
                    search.repair(proposed[0])
                else:
                    search.offer(proposed[0])
                    question.descend()

    def reducts(self, search: Search, limit: int | None) -> Blocks:
        with self._question(search, limit) as question:
            yield from reducts_from(question, search)


class _Question:
    """Finds sets in order of cost. Each unsatisfiable core raises the bound, and is relaxed by a totalizer."""

    def __init__(self, sat: Sat, search: Search, limit: int | None) -> None:
        self.sat, self.search, self.limit = sat, search, limit
        self.selector = sat.fresh()
        clauses, prices, sat.top = encode(search.constraints, sat.top)
        self._add(clauses)
        self._prices = {} if limit is None else prices
        self._sums: dict[int, tuple[ITotalizer, int]] = {}
        """Per priced output of a totalizer: the totalizer, and how many true inputs that output tolerates."""
        self._bound = 0
        self._stratum = max(self._prices.values(), default=0)
        if isinstance(search.model.known, Clauses) and not sat.loaded:
            sat.load(search.model.known.hardest(_WARM))

    def _add(self, clauses: Iterable[list[int]]) -> None:
        for clause in clauses:
            self.sat.engine.add_clause([*clause, -self.selector])

    def demand(self, demands: Demands, candidate: int) -> None:
        self.sat.load(demands.as_clauses(candidate))

    def block(self, reduct: int) -> None:
        self._add([literals(reduct, -1)])

    def descend(self) -> None:
        """Take cheaper variables into account as well."""
        cheaper = [price for price in self._prices.values() if price < self._stratum]
        self._stratum = max(cheaper, default=0) // 2

    def propose(self, prove: bool = False) -> list[int]:
        """With `prove`, the bound passes to the search, and a set may ignore the cheaper variables."""
        self._stratum *= prove
        while self.limit is None or self._bound <= self.limit:
            selectors = [self.selector, *self.sat.loaded]
            if self.sat.solve(selectors + [-v for v, price in self._prices.items() if price >= self._stratum]):
                model = self.sat.engine.get_model()[: self.sat.width]
                return [bits.mask_of(literal - 1 for literal in model if literal > 0)]
            core = self._shrunk(selectors)
            if not core:
                break
            self._relax(core)
            if prove:
                self.search.raise_bound(self._bound)
        return []

    def _core(self) -> list[int]:
        return [-literal for literal in self.sat.engine.get_core() or () if -literal in self._prices]

    def _shrunk(self, selectors: list[int]) -> list[int]:
        """The last core, less the variables that a short try shows it not to need."""
        core = sorted(self._core(), key=self._prices.__getitem__)
        for variable in core[: 64 * (1 < len(core) <= 256)]:
            if variable in core and self.sat.solve(selectors + [-v for v in core if v != variable], 1) is False:
                core = self._core()
        return core

    def _relax(self, core: list[int]) -> None:
        price = min(self._prices[variable] for variable in core)
        self._bound += price
        for variable in core:
            self._prices[variable] -= price
            if not self._prices[variable]:
                del self._prices[variable]
            if variable in self._sums:
                total, tolerated = self._sums[variable]
                self._price_output(total, tolerated + 1, price)
        if len(core) > 1:
            total = ITotalizer(core, ubound=1, top_id=self.sat.top)
            self.sat.top = total.top_id
            self._add(total.cnf.clauses)
            self._price_output(total, 1, price)

    def _price_output(self, total: ITotalizer, tolerated: int, price: int) -> None:
        if tolerated > total.ubound and tolerated < len(total.lits):
            total.increase(ubound=tolerated, top_id=self.sat.top)
            self.sat.top = max(self.sat.top, total.top_id)
            self._add(total.cnf.clauses[len(total.cnf.clauses) - total.nof_new :])
        if tolerated < len(total.lits):
            output = total.rhs[tolerated]
            self._prices[output] = self._prices.get(output, 0) + price
            self._sums[output] = total, tolerated
