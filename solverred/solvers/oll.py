"""placeholder"""

from __future__ import annotations

from collections.abc import Generator

from pysat.card import ITotalizer

from solverred.model import bits
from solverred.model.formulation import Formulation
from solverred.solvers.sat_engine import SatEngine
from solverred.solvers.search import Search


class Oll:
    def __init__(self, engine: SatEngine, formulation: Formulation, search: Search) -> None:
        self._engine, self._formulation, self._search = engine, formulation, search
        self._prices = dict(formulation.prices)
        self._sums: dict[int, tuple[ITotalizer, int]] = {}
        self._bound = 0
        self._stratum = max(self._prices.values(), default=0)

    def widen(self) -> None:
        cheaper = [price for price in self._prices.values() if price < self._stratum]
        self._stratum = max(cheaper, default=0) // 2

    def cheapest(self) -> Generator[float, None, int | None]:
        while self._bound < self._search.upper:
            if (yield from self._engine.solve([-v for v, price in self._prices.items() if price >= self._stratum])):
                return bits.mask_of(self._engine.chosen())
            core = [-literal for literal in self._engine.solver.get_core() or ()]
            if not core:
                break
            self._relax(core)
            self._search.raise_bound(self._bound)
        return None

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
            total = ITotalizer(core, ubound=1, top_id=self._formulation.variables)
            self._formulation.variables = total.top_id
            self._formulation.clauses += total.cnf.clauses
            self._price_output(total, 1, price)

    def _price_output(self, total: ITotalizer, tolerated: int, price: int) -> None:
        if tolerated > total.ubound and tolerated < len(total.lits):
            total.increase(ubound=tolerated, top_id=self._formulation.variables)
            self._formulation.variables = max(self._formulation.variables, total.top_id)
            self._formulation.clauses += total.cnf.clauses[len(total.cnf.clauses) - total.nof_new :]
        if tolerated < len(total.lits):
            output = total.rhs[tolerated]
            self._prices[output] = self._prices.get(output, 0) + price
            self._sums[output] = total, tolerated
