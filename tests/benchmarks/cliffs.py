"""Wide, tall and gappy tables, on which a step that is quick elsewhere can take a hundred times as long."""

import numpy as np
import pandas as pd

from instances import generators

from .cases import Case, at_most, within
from .comparisons import as_peer, asking, growth, side
from .inputs import Problem, generated
from .measure import Answer

RELEVANT, NOISE, LOSS = 5, 0.02, 0.05
WIDE_SECONDS, PAIR_COUNT_SECONDS = 1.6, 0.48
"""A tenth of what a pass for each attribute takes, and of what listing every pair does."""


def nominal_table(rows, columns, *, classes=3, missing=0.0, seed=0):
    random = np.random.default_rng(seed)
    cells = random.integers(4, size=(rows, columns))
    decision = random.integers(classes, size=4**RELEVANT)[cells[:, :RELEVANT] @ 4 ** np.arange(RELEVANT)]
    if missing:
        cells = np.where(random.random(cells.shape) < missing, np.nan, cells)
    return _with_noise(cells, decision, classes, random)


def gaussian_table(rows, columns, *, classes=3, seed=0):
    random = np.random.default_rng(seed)
    cells = random.normal(size=(rows, columns)).round(5)
    return _with_noise(cells, pd.qcut(cells[:, :RELEVANT].sum(axis=1), classes, labels=False), classes, random)


def _with_noise(cells, decision, classes, random):
    """With more classes than the relevant columns can tell apart, every decision is drawn at random."""
    is_noise = (random.random(len(cells)) < NOISE) | (classes > 4**RELEVANT)
    frame = pd.DataFrame(cells, columns=generators.attribute_names(cells.shape[1]))
    return frame.assign(
        **{generators.DECISION: np.where(is_noise, random.integers(classes, size=len(cells)), decision)}
    )


def build(clock, problem):
    builder = problem.builder()
    with clock:
        builder()
    return Answer()


def minimum_at_limit(clock, problem, time_limit):
    builder = problem.builder()
    with clock:
        reducer = builder()
        best = reducer.minimum(time_limit)
    clock.untimed()
    return Answer({}, {"unpruned": int(not reducer.verify(best.attributes).is_reduct)}, f"size {best.size}")


def cliffs(inputs):
    def nominal(rows, columns, criterion="positive-region", **shape):
        return Problem(generated(nominal_table, rows, columns, **shape, seed=inputs.seed), criterion)

    def gaussian(rows, columns, criterion="neighborhood"):
        return Problem(generated(gaussian_table, rows, columns, seed=inputs.seed), criterion)

    def building(problem):
        return side("solverred", build, problem)

    wide, wider = nominal(200, 2000), nominal(200, 20_000)
    exact, tolerant = asking(wide, "explain"), asking(wide.using(max_loss=LOSS), "explain")
    yield Case(f"{wide.name}, max_loss, explain", tolerant, (as_peer("exact", exact),), (within(5),))
    yield growth(f"{wider.name}, explain", asking(wider, "explain"), exact, (within(15),))
    measured = gaussian(200, 20_000)
    for name, problem in ((f"{wider.name}, max_loss", wider.using(max_loss=LOSS)), (measured.name, measured)):
        yield Case(f"{name}, heuristic", asking(problem, "heuristic"), targets=(at_most("seconds", WIDE_SECONDS),))
        limited = side("solverred", minimum_at_limit, problem, 1)
        yield Case(f"{name}, minimum in 1 s", limited, targets=(at_most("unpruned", 0),))

    tall, taller = gaussian(100_000, 20), gaussian(1_000_000, 20)
    verify = as_peer("verify", asking(tall, "verify"))
    for question in ("heuristic", "explain"):
        yield Case(f"{tall.name}, {question}", asking(tall, question), (verify,), (within(5),))
    yield growth(f"{taller.name}, building", building(taller), building(tall), (within(15),))

    large, small = (nominal(rows, 20, missing=0.1).using(missing="any") for rows in (300_000, 10_000))
    yield Case(f"{large.name}, building", building(large), (as_peer("10,000 rows", building(small)),), (within(50),))
    classes = nominal(100_000, 12, "generalized-decision", classes=20_000, missing=0.1).using(missing="any")
    yield Case(f"{classes.name}, building", building(classes), targets=(at_most("added_mb", 100),))

    ordered = gaussian(10_000, 20, "dominance")
    pair_count = asking(ordered, "heuristic", method="pair-count")
    yield Case(f"{ordered.name}, dominance, pair-count", pair_count, targets=(at_most("seconds", PAIR_COUNT_SECONDS),))
