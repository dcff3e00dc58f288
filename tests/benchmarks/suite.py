"""The cases, by group, each with its target."""

from dataclasses import replace

import numpy as np

from instances import generators

from . import certificates, cliffs, criteria_and_rules, ours, peers, references, selection, solvers, tolerance
from . import comparisons as compare
from .cases import Case, at_most, faster, within
from .comparisons import FINISHES_SLOWLY, as_peer, asking, side
from .inputs import CRITERIA, Problem, generated, row_sample

ONE_GIGABYTE = at_most("added_mb", 1024)
QUESTIONS = ("minimum", "heuristic", "reducts", "minimum_reducts", "count", "core", "verify", "explain")


def count(inputs):
    for name in ("dermatology", "student-mat", "satimage"):
        clauses = inputs.problem(name).as_clauses()
        yield compare.count_against_shd(f"{clauses.name}, one thread", clauses.using(jobs=1), clauses, 5)
    for name in ("student-mat", "satimage", "satimage-q8"):
        table, clauses = inputs.problem(name), inputs.problem(name).as_clauses()
        yield compare.count_against_shd(clauses.name, clauses, clauses, 15, inputs.known(name))
        yield compare.count_against_shd(f"{name} table", table, clauses, 8, inputs.known(name))


def listing(inputs):
    clauses = inputs.problem("satimage").as_clauses()
    yield Case(
        f"{clauses.name}, to a file",
        side("solverred", ours.write_reducts, clauses),
        (side("SHD", peers.shd_write, clauses, patience=FINISHES_SLOWLY),),
        (faster(5), at_most("added_mb", 100)),
        inputs.known("satimage"),
    )
    letter = inputs.problem("letter")
    rseslib = side("Rseslib", peers.rseslib, letter.source, patience=FINISHES_SLOWLY)
    yield Case("letter", asking(letter, "reducts"), (rseslib,), (faster(100),), inputs.known("letter"))


def keys(inputs):
    for name in ("letter", "fars", "dermatology"):
        yield compare.keys_against_hpivalid(inputs.table(name))


def minimum(inputs):
    for name in ("sonar-q3", "satimage-q8", "colon", "leukemia"):
        yield compare.minimum_against_solvers(inputs.problem(name).as_clauses(), 50, inputs.known(name))
    for clauses in (inputs.problem("dermatology").as_clauses(), Problem(generated(generators.sparse_clauses))):
        yield compare.minimum_against_solvers(clauses)
        yield Case(f"{clauses.name}, findminhs", asking(clauses), (side("findminhs", peers.findminhs, clauses),))


def tables(inputs):
    for name in ("fars", "connect-4"):
        yield compare.minimum_against_factorize(inputs.problem(name), (within(4, slack=0.1),), inputs.known(name))
    for name in ("optdigits", "splice"):
        yield compare.minimum_against_baseline(inputs.problem(name), inputs.baseline, 3, inputs.known(name))
    for name in ("colon", "leukemia"):
        problem = inputs.problem(name)
        from_clauses = compare.minimum_against_solvers(problem.as_clauses(), 50, inputs.known(name))
        yield replace(from_clauses, name=name, ours=asking(problem))


def million(inputs):
    clean, scattered = (
        Problem(generated(generators.planted_table, 1_000_000, 50, planted=8, **noise))
        for noise in ({"noise": 0.01}, {"noise": 0.001, "scattered": True})
    )
    targets = (within(10), ONE_GIGABYTE, at_most("gap", 0))
    yield compare.minimum_against_factorize(clean, targets, {"minimum": 8})
    # Scattered contradictions make the proof a hard search, so the bounds are shown in place of a cut-off.
    yield replace(compare.minimum_against_factorize(scattered, targets), ours=asking(scattered, time_limit=10))


def hiva(inputs):
    minute = side("solverred", ours.ask, inputs.problem("hiva"), "minimum", time_limit=60, patience=2, once=True)
    yield Case("hiva, 60 s", minute, targets=(at_most("gap", 2),))


def startup(inputs):
    zoo, imports = inputs.problem("zoo"), (side("bare imports", references.bare_imports),)
    yield Case("--help", side("solverred", ours.print_help), targets=(at_most("heavy_imports", 0),))
    warm = side("solverred", ours.warm_command, zoo, "minimum")
    yield Case("zoo, warm", warm, imports, (within(2),), inputs.known("zoo"))
    cold = side("solverred", ours.first_command, zoo, once=True)
    yield Case("zoo, empty cache", cold, (), (at_most("seconds", 10), at_most("silent", 0)), inputs.known("zoo"))


def _known_minima(inputs, criterion):
    for answer in inputs.answers():
        if answer["criterion"] == criterion:
            problem = inputs.problem_of(answer)
            yield Case(problem.name, asking(problem), known=answer)


def _at_100_000_rows(generator, criterion, **parameters):
    large, small = (Problem(generated(generator, rows, 20), criterion, parameters) for rows in (100_000, 10_000))
    for question in ("heuristic", "verify"):
        name = f"{large.name}, {question}"
        yield compare.growth(name, asking(large, question), asking(small, question), (ONE_GIGABYTE,))


def related_family(inputs):
    small, large = (generated(generators.numeric_table, rows, 25) for rows in (35_415, 354_150))
    for delta in (0.01, 0.0001):
        yield (case := compare.minimum_against_argsort(small, delta))
        tenfold = Problem(large, "related-family", {"delta": delta})
        yield compare.growth(tenfold.name, asking(tenfold), case.ours, (within(15),))
    yield from _known_minima(inputs, "related-family")


def dominance(inputs):
    yield from _known_minima(inputs, "dominance")
    abalone = inputs.problem("abalone", "dominance")
    yield Case(abalone.name, asking(abalone))
    for noise in (0.0, 0.3):
        yield compare.minimum_against_all_pairs(generated(generators.monotone_table, 20_000, 16, noise=noise))
    yield from _at_100_000_rows(generators.monotone_table, "dominance")


def neighborhood(inputs):
    for name in ("wdbc", "sonar", "ionosphere"):
        yield compare.minimum_against_lazy_loop(inputs.table(name), 0.1, inputs.known(name, "neighborhood", delta=0.1))
    for name in ("texture", "magic"):
        yield compare.heuristic_against_cdist(inputs.table(name), 0.1)
    yield from _at_100_000_rows(generators.numeric_table, "neighborhood", delta=0.1)


def _large_problems(inputs):
    """A problem of 20,000 rows for each criterion."""
    numbers = generated(generators.numeric_table, 20_000, 10)
    special = {
        "dominance": Problem(generated(generators.monotone_table, 20_000, 12, noise=0.3), "dominance"),
        "related-family": Problem(numbers, "related-family", {"delta": 0.01}),
        "neighborhood": Problem(numbers, "neighborhood", {"delta": 0.1}),
    }
    return [special.get(criterion) or inputs.problem("letter", criterion) for criterion in CRITERIA]


def _small_problems(inputs):
    wine = {"dominance": {}, "related-family": {"delta": 0.01}, "neighborhood": {"delta": 0.1}}
    for criterion in CRITERIA:
        table, parameters = "wine" if criterion in wine else "lymphography", wine.get(criterion, {})
        yield inputs.problem(table, criterion, **parameters), inputs.known(table, criterion, **parameters)


def updates(inputs):
    tall = [inputs.problem(name) for name in ("fars", "connect-4")]
    others = [problem for problem in _large_problems(inputs) if problem.criterion != "positive-region"]
    for problem in tall:
        yield compare.stream_against_fresh(problem, "median", 200)
        yield compare.stream_against_fresh(problem, "mean", 50)
    for problem in others:
        yield compare.stream_against_fresh(problem, "median", 20)
    for problem in tall + others:
        for share in (0.01, 0.5):
            name = f"{problem.source.name}, {problem.criterion}, batch of {share:.0%}"
            fresh = as_peer("fresh build", asking(problem))
            yield Case(name, side("solverred", ours.add_batch, problem, share), (fresh,), (faster(1),))
    window = Problem(generated(generators.planted_table, 55_000, 16, planted=4))
    sliding = side("solverred", ours.slide_window, window, 5000, 100_000, once=True)
    yield Case("100,000 adds and removes", sliding, targets=(at_most("growth_mb", 5),))


def costs(inputs):
    for name in ("sonar-q3", "satimage-q8"):
        problem = replace(inputs.problem(name), cost_seed=0)
        yield (from_clauses := compare.minimum_against_solvers(problem.as_clauses(), 5))
        yield replace(from_clauses, name=name, ours=asking(problem))


def max_loss(inputs):
    for name in ("mushroom", "dermatology", "chess", "letter"):
        problem = inputs.problem(name).using(max_loss=0.01)
        direct = side("CP-SAT per row", references.cp_sat_per_row, problem.source, 0.01)
        yield Case(f"{name}, max_loss=0.01", asking(problem), (direct,), (faster(5), at_most("gap", 0)))


def reading(inputs):
    fars = inputs.table("fars")
    once, tenfold = (side("solverred", ours.read_table, fars, copies) for copies in (1, 10))
    yield Case("fars", once, (side("pandas.read_csv", references.read_csv, fars),), (within(2),))
    yield compare.growth("fars, ten times the rows", tenfold, once, (within(12), within(12, figure="added_mb")))


def selector(inputs):
    for problem in (inputs.problem("fars"), inputs.problem("connect-4"), *_large_problems(inputs)):
        fit, reducer = side("solverred", ours.fit_selector, problem), as_peer("Reducer", asking(problem))
        yield Case(f"{problem.source.name}, {problem.criterion}", fit, (reducer,), (within(1.1),))


def sweep(inputs):
    wine, deltas = inputs.table("wine"), np.linspace(0.01, 0.2, 20).round(2).tolist()
    separate = as_peer("20 separate runs", side("solverred", ours.sweep, wine, [[delta] for delta in deltas]))
    together = side("solverred", ours.sweep, wine, [deltas])
    yield Case("wine, 20 values", together, (separate,), (faster(1),), compared=("sizes",))
    yield Case("wine, evaluate", side("solverred", ours.evaluate, inputs.problem("wine", "neighborhood", delta=0.1)))


def heuristic(inputs):
    quality = side("solverred", ours.heuristic_quality, inputs)
    yield Case("all known answers", quality, targets=(at_most("missed_share", 0.03),))
    for name in ("mushroom", "chess", "letter", "fars", "dermatology", "satimage", "optdigits", "splice", "colon"):
        yield compare.heuristic_against_scikit_rough(inputs.table(name))


def auto(inputs):
    for generator in (generators.dense_clauses, generators.sparse_clauses, generators.wide_clauses):
        clauses = Problem(generated(generator))
        yield compare.auto_against_each_solver(clauses.name, clauses)
        yield compare.auto_against_each_solver(f"{clauses.name}, weighted", replace(clauses, cost_seed=0))
    for name in ("satimage-q8", "colon"):
        yield compare.auto_against_each_solver(name, inputs.problem(name).as_clauses())


def threads(inputs):
    clauses = inputs.problem("satimage-q8").as_clauses()
    yield compare.two_threads_against_one(clauses, "count")
    yield compare.two_threads_against_one(Problem(generated(generators.dense_clauses, 60, 5000)), "minimum")
    cluster = side("solverred", ours.count_on_cluster, clauses, 2, once=True)
    two_threads = as_peer("two threads", asking(clauses.using(jobs=2), "count"))
    yield Case(f"{clauses.name}, count on two Dask workers", cluster, (two_threads,))


def _grid(problem, known):
    """The library goes first: it warms the cache for the command, and is what the other two are held to."""
    for question in QUESTIONS:
        name, library = f"{problem.source.name}, {problem.criterion}, {question}", asking(problem, question)
        yield Case(name, library, known=known | {"is_reduct": True})
        yardstick = (as_peer("library", library),)
        if question != "minimum_reducts":
            yield Case(f"{name}, command", side("solverred", ours.command, problem, question, once=True), yardstick)
        if question in ("minimum", "heuristic"):
            yield Case(f"{name}, selector", side("solverred", ours.fit_selector, problem, question), yardstick)


def grid_small(inputs):
    for problem, known in _small_problems(inputs):
        yield from _grid(problem, known)


def grid_large(inputs):
    for problem in _large_problems(inputs):
        yield from _grid(problem, inputs.known(problem.source.name, problem.criterion))


def unseen(inputs):
    """Inputs made from the seed, to show whether tuning carries over."""
    seed, random = inputs.seed, np.random.default_rng(inputs.seed)

    def rebinned(name):
        bins = int(random.integers(4, 7))
        return inputs.table(name).derive(f"in {bins} bins", generators.binned, bins)

    def sampled(name, rows):
        rows = int(random.integers(rows * 3 // 4, rows))
        return inputs.table(name).derive(f"{rows:,} rows", row_sample, rows, seed)

    for source in (rebinned("wdbc"), sampled("student-mat", 395)):
        table, clauses = Problem(source), Problem(source).as_clauses()
        yield compare.count_against_shd(f"{source.name}, count", table, clauses, 25)
        yield compare.count_against_shd(f"{source.name}, count from its clauses", clauses, clauses, 25)
    yield compare.keys_against_hpivalid(sampled("connect-4", 30_000))
    yield compare.minimum_against_solvers(Problem(rebinned("sonar")).as_clauses(), 50)
    weighted = compare.minimum_against_solvers(replace(Problem(rebinned("wdbc")).as_clauses(), cost_seed=seed), 5)
    yield replace(weighted, name=f"{weighted.name}, weighted")
    yield compare.heuristic_against_scikit_rough(rebinned("texture"))
    yield compare.minimum_against_lazy_loop(sampled("wdbc", 500), 0.1)
    yield compare.heuristic_against_cdist(sampled("texture", 4000), 0.1)
    planted = Problem(generated(generators.planted_table, 300_000, 40, planted=6, noise=0.01, seed=seed))
    yield compare.minimum_against_factorize(planted, (within(10),), {"minimum": 6})
    yield compare.stream_against_fresh(planted, "median", 200)
    yield compare.minimum_against_all_pairs(generated(generators.monotone_table, 20_000, 14, noise=0.2, seed=seed))
    yield compare.minimum_against_argsort(generated(generators.numeric_table, 50_000, 20, seed=seed), 0.001)
    sparse = Problem(generated(generators.sparse_clauses, seed=seed))
    yield compare.auto_against_each_solver(f"{sparse.name}, auto", sparse)
    yield compare.minimum_against_baseline(Problem(sampled("optdigits", 5000)), inputs.baseline, 5)


GROUPS = {
    group.__name__.replace("_", "-"): group
    for group in (
        *(count, listing, keys, minimum, tables, million, hiva, startup, related_family, dominance, neighborhood),
        *(updates, costs, max_loss, reading, selector, sweep, heuristic, auto, threads, grid_small, grid_large, unseen),
        *(criteria_and_rules.criteria, criteria_and_rules.rules, tolerance.tolerance, cliffs.cliffs),
        *(selection.selection, solvers.solvers, solvers.sparse_files, solvers.counted_files, certificates.certificates),
    )
}
