"""Each kind of comparison, written once for the fixed inputs and the unseen ones."""

from functools import partial

from . import ours, peers, references
from .cases import SHARED_FACTS, Case, Target, faster, within
from .inputs import Problem, distinct_conditions
from .measure import Side

FINISHES_SLOWLY = 10  # the patience for a peer whose answer is worth waiting for
SOLVERS = ("native", "cp-sat", "sat")


def side(label, function, *arguments, patience=1, once=False, **keywords):
    return Side(label, partial(_run, function, arguments, keywords), patience, once)


def _run(function, arguments, keywords, clock):
    return function(clock, *arguments, **keywords)


def asking(problem, question="minimum", **arguments):
    return side("solverred", ours.ask, problem, question, **arguments)


def as_peer(label, our_side):
    """Ourselves as the yardstick."""
    return Side(label, our_side.run, FINISHES_SLOWLY, our_side.once)


def count_against_shd(name, problem, clauses, times, known=None):
    shd = side("SHD", peers.shd_count, clauses, patience=FINISHES_SLOWLY)
    return Case(name, asking(problem, "count"), (shd,), (faster(times),), known or {})


def keys_against_hpivalid(table):
    source = table.derive("keys", distinct_conditions)
    loaders = (side("HPIValid, file", peers.hpivalid, source, True), side("HPIValid", peers.hpivalid, source, False))
    return Case(source.name, asking(Problem(source, "indiscernibility"), "reducts"), loaders, (faster(2),))


def minimum_against_solvers(clauses, times=None, known=None):
    weighted = clauses.cost_seed is not None
    max_sat = side("RC2", peers.rc2, clauses) if weighted else side("Hitman", peers.hitman, clauses)
    rivals = (max_sat, side("CP-SAT", references.cp_sat, clauses))
    return Case(clauses.name, asking(clauses), rivals, (faster(times),) if times else (), known or {})


def minimum_against_baseline(problem, path, times, known=None):
    baseline = side("baseline", peers.baseline_minimum, problem.source, path, patience=FINISHES_SLOWLY)
    return Case(problem.name, asking(problem), (baseline,), (faster(times),), known or {})


def minimum_against_factorize(problem, targets, known=None):
    factorize = side("pandas.factorize", references.factorize, problem.source)
    return Case(problem.name, asking(problem), (factorize,), targets, known or {})


def minimum_against_argsort(source, delta):
    problem = Problem(source, "related-family", {"delta": delta})
    return Case(problem.name, asking(problem), (side("numpy.argsort", references.argsort, source),), (within(5),))


def minimum_against_all_pairs(source):
    pairs = side("numpy, all pairs", references.dominance_pairs, source)
    return Case(source.name, asking(Problem(source, "dominance")), (pairs,), (faster(20),))


def minimum_against_lazy_loop(source, delta, known=None):
    problem = Problem(source, "neighborhood", {"delta": delta})
    loop = side("lazy CP-SAT", references.lazy_cp_sat, source, delta)
    return Case(f"{problem.name}, minimum", asking(problem), (loop,), (faster(20),), known or {})


def heuristic_against_cdist(source, delta):
    problem = Problem(source, "neighborhood", {"delta": delta})
    forward = side("scipy cdist", references.forward_selection, source, delta)
    return Case(
        f"{problem.name}, heuristic", side("solverred", ours.heuristic_region, problem), (forward,), (faster(20),)
    )


def heuristic_against_scikit_rough(source):
    greedy = side("scikit-rough", peers.scikit_rough, source, patience=FINISHES_SLOWLY)
    quick = Target("5× past 0.1 s", lambda we, peer: peer["seconds"] <= 0.1 or faster(5).holds(we, peer), 5)
    short = Target("no longer", lambda we, peer: we["size"] <= peer.get("size", -1), 1)
    return Case(source.name, asking(Problem(source), "heuristic"), (greedy,), (quick, short))


def auto_against_each_solver(name, problem):
    singles = tuple(side(solver, ours.ask, problem, "minimum", solver=solver) for solver in SOLVERS)
    return Case(name, asking(problem), singles, (within(2),))


def two_threads_against_one(problem, question):
    one = as_peer("one thread", asking(problem.using(jobs=1), question))
    exact_answers = (*SHARED_FACTS, "attributes", "by_size")
    name = f"{problem.name}, {question}"
    return Case(name, asking(problem.using(jobs=2), question), (one,), (faster(1.7),), compared=exact_answers)


def stream_against_fresh(problem, figure, times):
    steps = side("solverred", ours.stream, problem, 1000)
    name = f"{problem.source.name}, {problem.criterion}, {figure} step"
    return Case(name, steps, (as_peer("fresh build", asking(problem)),), (faster(times, figure),), figure=figure)


def growth(name, large, small, targets):
    return Case(name, large, (as_peer("a tenth of it", small),), targets, compared=())
