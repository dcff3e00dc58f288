"""Core-guided MaxSAT by the OLL algorithm (Andres et al., 2012; Morgado, Dodaro and Marques-Silva, 2014).

Assume that nothing with a price is chosen. The SAT solver answers with a *core*: some of those variables, of which one
must be true. So the bound rises by their lowest price, which is taken off each. New variables, "at least two of the
core", "at least three" and so on, carry that price from then on. The first solution found has the bound as its cost.

Clauses may be added between calls, since a core stays a core. Four refinements decide the speed: cores that can be read
off the clauses, smaller cores, exhaustion and hardening. Each is explained at its method.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Generator
from typing import NamedTuple

from pysat.card import ITotalizer

from solverred.model import bits
from solverred.model.formulation import Formulation
from solverred.solvers.sat_engine import SatEngine
from solverred.solvers.search import Search, Steps

_SHRINKING_SHARE = 50
"""Shrinking may take so many times the effort of finding cores if every try succeeds, and less as fewer do."""
_SHRINKING_CONFLICTS, _EXHAUSTING_CONFLICTS = 200, 1000
"""Each of those side questions is given up after so many conflicts."""
_STRATUM = 2 / 3
"""A stratum reaches down from its highest price to this part of it."""


class _Core(NamedTuple):
    variables: list[int]
    paid: int
    """So many of them must be true, and the bound holds their price."""
    price: int


class Oll:
    def __init__(self, engine: SatEngine, formulation: Formulation, search: Search) -> None:
        self._engine, self._formulation, self._search = engine, formulation, search
        self._prices = dict(formulation.prices)
        """What making each variable true costs beyond the bound."""
        self._sums: dict[int, tuple[ITotalizer, int]] = {}
        """Each variable that says "more than so many of a core", with that core's counter."""
        self._waiting: list[_Core] = []
        self._bound = self._shrunk = self._tries = 0
        self._shrinking_effort = 0.0
        # On long clauses, a core among all prices nearly always holds a tiny one. So the dear variables go first.
        self._lowest = 0 if search.problem.is_sparse else int(_STRATUM * max(self._prices.values(), default=0))
        self._read_off_cliques()
        self._read_off_clauses()

    def next_stratum(self) -> None:
        self._lowest = int(
            _STRATUM * max((price for price in self._prices.values() if price < self._lowest), default=0)
        )

    def cheapest(self) -> Generator[float, None, int | None]:
        """A solution that is cheapest in the strata so far, or None if none is cheaper than the best reduct."""
        while self._bound < self._search.upper:
            self._search.raise_bound(self._bound)
            self._harden()
            assumptions = [-variable for variable, price in self._prices.items() if price >= self._lowest]
            if not (yield from self._engine.solve(assumptions)):
                if not (core := self._engine.core()):
                    break
                self._pay((yield from self._shrink(core)))
            elif self._waiting:  # counters wait until now, since cores without them are easier to find
                yield from self._count_waiting()
            else:
                return bits.mask_of(self._engine.chosen())
        return None

    def _read_off_cliques(self) -> None:
        """At-most-one detection: of variables that form a clause in every pair, all but one must be true."""
        prices, partners = self._prices, defaultdict[int, set[int]](set)
        for first, second in (clause for clause in self._formulation.clauses if len(clause) == 2):
            if first in prices and second in prices:
                partners[first].add(second)
                partners[second].add(first)

        def rank(variable: int) -> tuple[int, int]:
            return len(partners[variable]), variable

        for variable in sorted(partners, key=rank):
            while variable in prices and (others := partners[variable] & prices.keys()):
                clique = [variable]
                while others:
                    clique.append(min(others, key=rank))
                    others &= partners[clique[-1]]
                self._pay(clique, len(clique) - 1)

    def _read_off_clauses(self) -> None:
        """A clause of priced variables is a core already."""
        prices = self._prices
        for clause in self._formulation.clauses:
            if len(clause) > 1 and all(prices.get(variable, -1) >= self._lowest for variable in clause):
                self._pay(clause)

    def _shrink(self, core: list[int]) -> Generator[float, None, list[int]]:
        """A smaller core has a smaller counter. Leaving out the cheapest variables first also raises its price."""
        engine, needed = self._engine, list[int]()
        doubtful = sorted(core, key=self._prices.__getitem__, reverse=True)
        while doubtful and len(doubtful) + len(needed) > 2 and self._shrinking_pays():
            before, variable = engine.effort, doubtful.pop()
            answer = yield from engine.solve([-other for other in needed + doubtful], _SHRINKING_CONFLICTS)
            if answer is False and (kept := set(engine.core())):
                needed, doubtful = ([other for other in some if other in kept] for some in (needed, doubtful))
                self._shrunk += 1
            else:
                needed.append(variable)
            self._tries, self._shrinking_effort = self._tries + 1, self._shrinking_effort + engine.effort - before
        return needed + doubtful

    def _shrinking_pays(self) -> bool:
        success = (self._shrunk + 1) / (self._tries + 1)
        return self._shrinking_effort < _SHRINKING_SHARE * success * (self._engine.effort - self._shrinking_effort)

    def _pay(self, core: list[int], paid: int = 1) -> None:
        prices = self._prices
        price = min(map(prices.__getitem__, core))
        self._bound += paid * price
        for variable in core:
            prices[variable] -= price
            if not prices[variable]:
                del prices[variable]
            if variable in self._sums:
                counter, count = self._sums[variable]
                self._price(counter, count + 1, price)
        if len(core) > 1:
            self._waiting.append(_Core(core, paid, price))
        else:
            self._formulation.clauses.append(core)

    def _count_waiting(self) -> Steps:
        formulation, waiting, self._waiting = self._formulation, self._waiting, []
        for core in waiting:
            if core.paid == len(core.variables) - 1:  # only "all of them" is left to price, which takes one clause
                self._prices[every := formulation.new_variable()] = core.price
                formulation.clauses.append([every, *(-variable for variable in core.variables)])
                continue
            counter = ITotalizer(core.variables, ubound=core.paid, top_id=formulation.variables)
            formulation.variables = counter.top_id
            formulation.clauses += counter.cnf.clauses
            yield from self._exhaust(counter, core.paid, core.price)

    def _exhaust(self, counter: ITotalizer, paid: int, price: int) -> Steps:
        """Often the clauses alone need more of a core than one. Asking that directly is quicker than by cores."""
        while more := self._more_than(counter, paid):
            if (yield from self._engine.solve([-more], _EXHAUSTING_CONFLICTS)) is not False:
                break
            self._formulation.clauses.append([more])
            paid, self._bound = paid + 1, self._bound + price
        self._price(counter, paid, price)

    def _more_than(self, counter: ITotalizer, count: int) -> int | None:
        """The variable that says so, or None if the counter has no more."""
        if count >= len(counter.lits):
            return None
        if count > counter.ubound:
            counter.increase(ubound=count, top_id=self._formulation.variables)
            self._formulation.variables = max(self._formulation.variables, counter.top_id)
            self._formulation.clauses += counter.cnf.clauses[len(counter.cnf.clauses) - counter.nof_new :]
        return counter.rhs[count]

    def _price(self, counter: ITotalizer, count: int, price: int) -> None:
        if output := self._more_than(counter, count):
            self._prices[output] = self._prices.get(output, 0) + price
            self._sums[output] = counter, count

    def _harden(self) -> None:
        """A variable whose price would close the gap is false in every cheaper set."""
        gap = self._search.upper - self._bound
        if self._prices and max(self._prices.values()) >= gap:
            for variable in [variable for variable, price in self._prices.items() if price >= gap]:
                del self._prices[variable]
                self._formulation.clauses.append([-variable])
