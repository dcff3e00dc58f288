"""Our back ends beside the plain solvers, and `auto` on sparse clause files. Every side has one thread."""

import math
import threading
from dataclasses import replace

import numpy as np
from pysat.examples.rc2 import RC2, RC2Stratified
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array

from instances import generators

from . import peers, references
from .cases import Case, Target, faster, within
from .comparisons import asking, count_against_shd, side
from .inputs import Problem, generated
from .measure import Answer

SECONDS = 20
SPARSE_FILES = (
    *("exact_001", "exact_021", "exact_049", "exact_084", "exact_090", "exact_096"),
    *("heuristic_050", "test_18320", "test_33817", "scpa1", "scpd1"),
)
COUNTED_FILES = {"win1600": 5, "win6400": 5, "dualmatching32": 1, "ac_130k": 1, "TH200": 1}
ROUNDING = 1e-6


def rc2(edges, costs, seconds, tuned=True):
    """Each plain solver returns its lower bound, and the cost of its best set."""
    formula = peers.wcnf(edges, costs)
    with (RC2Stratified if len(set(costs)) > 1 else RC2)(formula, adapt=tuned, exhaust=tuned, minz=tuned) as solver:
        bounds = []  # an interrupted call can pass for a refutation, so the bound is read first
        timer = threading.Timer(seconds, lambda: (bounds.append(solver.cost), solver.interrupt()))
        timer.start()
        solver.compute(expect_interrupt=True)
        timer.cancel()
        return (bounds[0], math.inf) if bounds else (solver.cost, solver.cost)


def cp_sat(edges, costs, seconds, linearization=1):
    selection = references.Selection(costs)
    for edge in edges:
        selection.require_any(edge)
    solver = peers.require_module(references.CP_MODEL).CpSolver()
    solver.parameters.num_workers, solver.parameters.max_time_in_seconds = 1, seconds
    solver.parameters.linearization_level = linearization
    has_answer = solver.status_name(solver.solve(selection.model)) != "UNKNOWN"
    return solver.best_objective_bound, solver.objective_value if has_answer else math.inf


def highs(edges, costs, seconds):
    starts = np.cumsum([0, *map(len, edges)])
    matrix = csr_array((np.ones(starts[-1]), np.concatenate(edges), starts), (len(edges), len(costs)))
    options = {"time_limit": seconds, "mip_rel_gap": 0}
    found = milp(costs, constraints=LinearConstraint(matrix, 1), integrality=1, bounds=Bounds(0, 1), options=options)
    return math.ceil((found.mip_dual_bound or 0) - ROUNDING), math.inf if found.fun is None else round(found.fun)


def _reached(bound, cost):
    facts = {"minimum": cost} if bound == cost else {}
    return Answer(facts, {"bound": bound, "cost": cost}, f"{bound:g} ≤ minimum ≤ {cost:g}")


def plain(clock, problem, solve, **settings):
    """From a table, listing its clauses is on the clock too."""
    peers.require_module(references.CP_MODEL)
    clauses, costs = problem.source.load(), problem.costs()
    if not isinstance(clauses, list):
        with clock:
            clauses = problem.builder()().clauses()
    names, edges = peers.numbered(clauses)
    with clock:
        reached = solve(edges, [round(costs[name]) if costs else 1 for name in names], SECONDS, **settings)
    return _reached(*reached)


def auto(clock, problem):
    build = problem.using(jobs=1).builder()
    with clock:
        best = build().minimum(SECONDS)
    return _reached(best.lower_bound, best.cost)


def _against_plain(name, problem, target):
    rivals = {
        "sat": [side("RC2", plain, problem, rc2, tuned=tuned) for tuned in (True, False)],
        "cp-sat": [side("CP-SAT", plain, problem, cp_sat, linearization=level) for level in (1, 2)],
    }
    for solver in ("auto", "native", "sat", "cp-sat"):
        targets = (target,) if solver in rivals else ()
        ours = asking(problem.using(jobs=1), solver=solver, time_limit=SECONDS)
        yield Case(f"{name}, {solver}", ours, tuple(rivals.get(solver, ())), targets)


def solvers(inputs):
    sparse, tall = Problem(generated(generators.sparse_clauses)), generated(generators.numeric_table, 20_000, 20)
    for name, problem in {
        "student-mat clauses": inputs.problem("student-mat").as_clauses(),
        "satimage-q8 clauses, weighted": replace(inputs.problem("satimage-q8"), cost_seed=0).as_clauses(),
        "sparse": sparse,
        "sparse, weighted": replace(sparse, cost_seed=0),
    }.items():
        yield from _against_plain(name, problem, within(1.2))
    for source in (*map(inputs.table, ("letter", "connect-4", "fars")), tall.derive("in 4 bins", generators.binned, 4)):
        yield from _against_plain(source.name, Problem(source), faster(2))


def sparse_files(inputs):
    no_worse = Target("no dearer", lambda ours, peer: ours["cost"] <= peer.get("cost", math.inf), 1)
    as_sure = Target("bound within 1%", lambda ours, peer: ours["bound"] >= 0.99 * peer.get("bound", 0), 1)
    rivals = {"HiGHS": (highs, {}), "RC2": (rc2, {}), "CP-SAT": (cp_sat, {"linearization": 2})}
    for name in SPARSE_FILES:
        problem = inputs.clause_file(name)
        for label, (solve, settings) in rivals.items():
            rival = side(label, plain, problem, solve, patience=4, once=True, **settings)
            yield Case(f"{name}, {label}", side("solverred", auto, problem), (rival,), (no_worse, as_sure))


def counted_files(inputs):
    for name, times in COUNTED_FILES.items():
        problem = inputs.clause_file(name)
        yield count_against_shd(name, problem.using(jobs=1), problem, times)
