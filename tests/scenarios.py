"""Small random problems, each with its brute-force twin. `SOLVERRED_TEST_DEPTH=20` tries twenty times as many."""

import os
from dataclasses import dataclass, field, replace
from random import Random

import numpy as np
import pandas as pd

import solverred as sr
from tests import reference

DEPTH = int(os.environ.get("SOLVERRED_TEST_DEPTH", "1"))
SOLVERS = ("native", "sat", "cp-sat", "auto")
CLASSICAL = {
    "positive-region": "PositiveRegion",
    "generalized-decision": "GeneralizedDecision",
    "discernibility": "Discernibility",
    "indiscernibility": "Indiscernibility",
}
METRICS = ("euclidean", "manhattan", "chebyshev")
BY_SHARES = ("entropy", "impurity", "variable-precision")
"""The first is entropy or the Gini index without an ε, and the second is any measure with one, or errors."""
FUZZY = ("fuzzy-rough", "fuzzy-mean")
"""Without an ε, and with one."""
GRADED = ("impurity", "fuzzy-mean")
WITH_DELTA = ("related-family", *METRICS)
CRITERIA = (*CLASSICAL, "dominance", *WITH_DELTA, *BY_SHARES, *FUZZY)
KINDS = (*CRITERIA, "local")
GRADES = ["poor", "fair", "good", "best"]
_POOLS = {
    "bit": ("Int64", [0, 1]),
    "code": ("Int64", [0, 1, 2, 3, -1]),
    "long": ("Int64", [2**62, 2**62 + 1, 2**62 + 2, -(2**62)]),
    "text": (object, ["x", "y", "z", "w"]),
    "grade": (object, GRADES),
    "constant": (float, [0.5]),
    "grid": (float, [0.0, 1.0, 0.7, 0.8, 0.1, 0.3, 0.9, 0.2, 0.6]),
    "fine": (float, [0.0, 1.0, 0.06, 0.08, 0.16, 0.05, 0.92, 0.1, 0.13, 0.95, 1.25]),
}


def cases(count, draw, *arguments, **options):
    """Seeded draws. Each is printed, so that a failure shows the last one."""
    for seed in range(count * DEPTH):
        case = draw(Random(f"{seed} {arguments}"), *arguments, **options)
        print(f"seed {seed}: {case}")
        yield case


@dataclass
class Scenario:
    kind: str
    frame: pd.DataFrame
    settings: dict = field(default_factory=dict)
    """The criterion's arguments."""
    options: dict = field(default_factory=dict)
    """The reducer's arguments that say how to read the table."""
    wishes: dict = field(default_factory=dict)
    """Costs, constraints, `max_loss` and `redundancy`."""
    pools: dict = field(default_factory=dict)
    """Per column, its dtype and the values that it draws from."""
    useful: list | None = None
    focus: dict | None = None
    """The arguments of `local`."""

    @property
    def criterion(self):
        if self.kind in METRICS:
            return sr.Neighborhood(metric=self.kind, **self.settings)
        return getattr(sr, self._class_name)(**self.settings)

    @property
    def _class_name(self):
        return {"entropy": "Impurity", "fuzzy-mean": "FuzzyRough"}.get(self.kind, self.kind.title().replace("-", ""))

    @property
    def has_thresholds(self):
        return self.kind in METRICS[:2] or (self.kind == "fuzzy-rough" and self.settings.get("tnorm") != "min")

    def reducer(self, **more):
        reducer = sr.Reducer(self.frame, criterion=self.criterion, **{"jobs": 1, **self.options, **self.wishes, **more})
        return reducer.local(**self.focus) if self.focus else reducer

    def classes(self):
        columns = [self.frame[name].tolist() for name in self.options.get("decision", [self.frame.columns[-1]])]
        return list(zip(*columns, strict=True)) if columns[1:] else columns[0]

    def subtables(self):
        groups, blocks = self.settings.get("groups"), self.settings.get("blocks")
        return self.frame[groups].tolist() if groups else blocks and [row % blocks for row in range(len(self.frame))]

    def meaning(self):
        if not self.focus:
            return self._whole_meaning()
        ((option, wanted),) = self.focus.items()
        names = self.frame.index if option == "labels" else self.classes()
        return reference.Local(self._whole_meaning(), np.array([name in wanted for name in names]))

    def _whole_meaning(self):
        frame, settings, missing = self.frame, dict(self.settings), self.options.get("missing", "value")
        if self.kind == "indiscernibility":
            return reference.Indiscernibility(frame, missing)
        decisions, nominal = self.options.get("decision", [frame.columns[-1]]), self.options.get("nominal", ())
        groups, _ = settings.pop("groups", None), settings.pop("blocks", None)
        conditions = frame.drop(columns=[*decisions, *([groups] if groups else [])])
        classes = self.classes()
        if self.kind in CLASSICAL:
            return getattr(reference, CLASSICAL[self.kind])(conditions, classes, missing)
        if self.kind == "dominance":
            return reference.Dominance(conditions, classes, nominal=nominal, **settings)
        settings |= {} if self.kind in BY_SHARES else {"missing": missing, "nominal": nominal}
        if self.kind not in METRICS:
            return getattr(reference, self._class_name)(conditions, classes, **settings)
        return reference.Neighborhood(conditions, classes, metric=self.kind, subtables=self.subtables(), **settings)

    def problem(self):
        return reference.Problem(self.meaning(), **self.wishes, useful=self.useful)

    def random_row(self, random, others=()):
        """Often a copy, or a near copy, of another row: that is what makes tables inconsistent and clauses short."""
        fresh = {name: random.choice(values) for name, (_, values) in self.pools.items()}
        if not others or random.random() < 0.45:
            return fresh
        changed = [*random.sample(list(fresh), min(len(fresh), random.choice([0, 0, 1, 2, 2, 3]))), "d"]
        return {name: fresh[name] if name in changed else value for name, value in random.choice(others).items()}

    def frame_of(self, rows):
        """A frame from a mapping of labels to rows, with plain integers wherever no cell is missing."""
        columns = {}
        for name, (dtype, _) in self.pools.items():
            cells = [row[name] for row in rows.values()]
            columns[name] = pd.Series(cells, list(rows), int if dtype == "Int64" and None not in cells else dtype)
        return pd.DataFrame(columns)

    def records(self):
        cells = self.frame.astype(object)
        return cells.where(cells.notna(), None).to_dict("index")

    def __repr__(self):
        shown = self.frame.head(30)[[name for name in self.frame if not str(name).startswith("pad")]]
        return f"{self.criterion} {self.options} {self.wishes} {self.focus}\n{shown.to_csv()}"


def random_settings(random, kind):
    """Those of the criteria that have no δ and name no column."""
    epsilon = random.choice([0.01, 0.05, 0.1, 0.2, 0.25, 0.5, 1])
    if kind in FUZZY:
        settings = {"tnorm": random.choice(["min", "lukasiewicz"]), "spread": random.choice(["std", "range"])}
        return settings | {"epsilon": epsilon * (kind in GRADED)}
    measure = random.choice(["entropy", "gini", "errors"])
    return {
        "entropy": {"measure": random.choice(["entropy", "gini"])},
        "impurity": {"measure": measure, "epsilon": random.choice([0, epsilon]) if measure == "errors" else epsilon},
        "variable-precision": {"beta": random.choice([0.51, 0.6, 2 / 3, 0.75, 0.8, 1])},
    }[kind]


def _localised(random, draw, rows):
    """A case of any criterion that has local reducts, for one or a few of its first `rows`, or for their classes."""
    case = draw(random.choice([kind for kind in CRITERIA if kind != "impurity"]))
    if case.kind != "indiscernibility" and random.random() < 0.3:
        return replace(case, focus={"of_class": random.choices(case.classes()[:rows], k=random.choice([1, 1, 2]))})
    return replace(
        case, focus={"labels": random.choices(case.frame.index[:rows].tolist(), k=random.choice([1, 1, 2, 6]))}
    )


def scenario(random, kind, wishes=False, width=None):
    """With `width`, constant columns spread the real ones over that many, on both sides of each word's edge."""
    if kind == "local":
        return _localised(random, lambda kind: scenario(random, kind, wishes, width), None)
    names = list("abcefgh"[: random.choice([1, 2, 3, 4, 4, 5, 5, 6, 6, 6])])
    measured, settings = kind in WITH_DELTA, random_settings(random, kind) if kind in BY_SHARES + FUZZY else {}
    if measured:
        settings["delta"] = random.choice([0, 0.05, 0.1, 0.1, 0.1, 0.2, 0.3, 0.5])
    types = ["bit", "bit", "code", "code", "text", "grid", "constant", "grade"]
    types += ["grid", "fine"] * 5 if settings.get("delta") or kind in FUZZY else ["long", "code", "bit"]
    chosen, gaps, pools = {name: random.choice(types) for name in names}, random.random() < 0.4, {}
    for name, type_ in chosen.items():
        dtype, values = _POOLS[type_]
        pools[name] = dtype, values + [None] * (gaps and random.random() < 0.6)
    numeric = [name for name in names if pools[name][0] is not object]
    options = {"missing": random.choice(["value", "any"]), "nominal": _some(random, numeric, 0.1)}
    options |= {"missing": "value", "keep": names} if kind in BY_SHARES else {}  # they get rows enough for identifiers
    numeric = [name for name in numeric if name not in options["nominal"]]
    if measured:
        settings["scale"] = random.random() < 0.7
        if settings["scale"] and random.random() < 0.4:
            settings["ranges"] = {name: (0, random.choice([1, 2])) for name in _some(random, numeric, 0.8)}
    if kind in METRICS and (family := random.random()) < 0.4:
        settings |= {"blocks": random.randint(1, 3)} if family < 0.15 else {"groups": "site"}
        pools |= {"site": (object, ["north", "north", "south", "south", "east"])} if "groups" in settings else {}
    if kind == "dominance":
        orders = {name: GRADES for name in names if chosen[name] == "grade"}
        settings = {"unions": random.choice(["upward", "downward", "both"]), "orders": orders}
        settings["lower_is_better"] = _some(random, [*numeric, *orders], 0.25)
    if kind != "indiscernibility":
        pools["d"] = "Int64", list(range(random.choice([1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4])))
        options["decision"] = ["d"]
        if kind != "dominance" and random.random() < 0.12:
            pools["d2"], options["decision"] = (object, ["p", "p", "q"]), ["d2", "d"]
        if random.random() < 0.3:
            pools = dict(random.sample(list(pools.items()), len(pools)))
    case, rows = Scenario(kind, None, settings, options, pools=pools), []
    for _ in range(random.choice([1, 2, 3, 4, 5, 6, 6, 8, 8, 10, 10, 12, 14, 18])):
        rows.append(case.random_row(random, rows))
    for _ in range(random.randint(0, 12) if kind in BY_SHARES else 0):  # shares need several equal rows
        rows.append(random.choice(rows) | ({"d": random.choice(pools["d"][1])} if random.random() < 0.4 else {}))
    labels = random.choice([range(len(rows)), range(100, 100 - len(rows), -1), [f"r{n}" for n in range(len(rows))]])
    case.frame = case.frame_of(dict(zip(labels, rows, strict=True)))
    case.wishes = random_wishes(random, names, kind not in GRADED) if wishes else {}
    return _widened(random, case, names, width) if width else case


def _some(random, names, share):
    return [name for name in names if random.random() < share]


def random_wishes(random, names, tolerant=True):
    def group():
        return random.sample(names, min(len(names), random.randint(2, 3)))

    amounts = random.choice([[0, 1, 2], [0, 0.1, 0.2, 0.3, 0.7], [1, 3, 10, 50, 100], [0, 0, 1], [2.5, 1.25, 0.05]])
    offers = {
        "costs": (0.55, {name: random.choice(amounts) for name in names}),
        "shared_costs": (0.35, [(random.choice(amounts), group()) for _ in range(random.randint(1, 3))]),
        "require": (0.3, _some(random, names, 0.25)),
        "forbid": (0.3, _some(random, names, 0.2)),
        "at_most_one": (0.35, [group() for _ in range(random.randint(1, 2))]),
        "max_loss": (0.4 * tolerant, random.choice([0.05, 0.1, 0.2, 0.25, 0.3, 1 / 3, 0.5, 1.0])),
        "redundancy": (0.3, random.choice([1, 1, 1, 2, 3])),
    }
    return {option: value for option, (chance, value) in offers.items() if random.random() < chance}


def _widened(random, case, names, width):
    edges = [place for place in (0, 1, 31, 32, 61, 62, 63, 64, 126, 127, 128) if place < width - 1]
    places = dict(zip(random.sample(sorted({*edges[-6:], 0, width - 1}), len(names)), names, strict=True))
    order = [places.get(place, f"pad{place}") for place in range(width)]
    frame = case.frame.reindex(columns=[*order, *(name for name in case.frame if name not in names)], fill_value=0)
    costs = {"costs": dict.fromkeys(order, 1) | case.wishes["costs"]} if "costs" in case.wishes else {}
    return replace(case, frame=frame, useful=names, wishes=case.wishes | costs)


def larger(random, kind, rows, width):
    """Columns that are noisy readings of a few hidden causes, so that many different subsets nearly suffice."""
    if kind == "local":
        return _localised(random, lambda kind: larger(random, kind, rows, width), 3)
    numbers, names = np.random.default_rng(random.getrandbits(32)), [f"a{number}" for number in range(width)]
    causes, noise = numbers.random((rows, 3)), random.choice([0.02, 0.1, 0.3])
    readings = causes[:, np.arange(width) % 3] + noise * numbers.random((rows, width))
    levels = [random.choice([3, 4, 6, 10] if kind in (*CLASSICAL, *BY_SHARES) else [4, 10, 20, 1000]) for _ in names]
    frame = pd.DataFrame(np.round(readings * levels) / levels, columns=names)
    if random.random() < 0.4:
        frame = frame.mask(numbers.random(frame.shape) < random.choice([0.002, 0.02]))
    options, settings = {"missing": random.choice(["value", "any"]), "nominal": _some(random, names[:2], 0.2)}, {}
    if kind == "dominance":
        settings = {"unions": random.choice(["upward", "downward", "both"])}
    elif kind == "related-family":
        settings = {"delta": random.choice([0, 0.001, 0.005])}
    elif kind in BY_SHARES + FUZZY:
        settings = random_settings(random, kind)
        settings |= {"epsilon": min(settings["epsilon"], 0.1)} if kind in GRADED else {}
        options |= {"missing": "value"} if kind in BY_SHARES else {}
    elif kind in METRICS:
        settings = {"delta": random.choice([0.05, 0.1]), **random.choice([{}, {}, {"blocks": 3}, {"groups": "site"}])}
        settings |= {"ranges": dict.fromkeys(set(names) - set(options["nominal"]), (0, 1))} if noise > 0.05 else {}
    if "groups" in settings:
        frame["site"] = numbers.choice(["north", "south", "east"], rows)
    if kind != "indiscernibility":
        frame["d"] = (causes.sum(axis=1) * random.choice([0.7, 1, 2])).astype(int)
        frame.loc[numbers.random(rows) < random.choice([0, 0.01]), "d"] = 0
        options["decision"] = ["d"]
    copied = numbers.integers(rows, size=rows // 20)
    frame.loc[numbers.choice(rows, len(copied), replace=False), names] = frame.loc[copied, names].to_numpy()
    return Scenario(kind, frame, settings, options)


@dataclass
class Given:
    """A problem without a table."""

    constructor: str
    arguments: tuple
    wishes: dict
    twin: reference.Meaning = field(repr=False)
    focus: list | None = None
    has_thresholds = False

    def reducer(self, **more):
        reducer = getattr(sr.Reducer, self.constructor)(*self.arguments, **{"jobs": 1, **self.wishes, **more})
        return reducer.local(self.focus) if self.focus else reducer

    def problem(self):
        judged = np.array([label in (self.focus or ()) for label in self.twin.labels])
        return reference.Problem(reference.Local(self.twin, judged) if self.focus else self.twin, **self.wishes)


def given(random, constructor):
    names = list("abcdefgh"[: random.randint(1, 8)])
    wishes = random_wishes(random, names, constructor != "from_function") if random.random() < 0.7 else {}
    if constructor == "from_coverings":
        objects = [f"x{number}" for number in range(random.randint(1, 9))]
        decision = {name: random.choice("pq") for name in objects}
        granules = {a: [_some(random, range(len(objects)), 0.25) for _ in range(random.randint(1, 4))] for a in names}
        coverings = {a: [{objects[x] for x in granule} for granule in granules[a]] for a in names}
        twin = reference.Coverings({a: [(g, g) for g in granules[a]] for a in names}, decision.values(), objects)
        return Given(constructor, (coverings, decision), wishes, twin)
    sizes = [min(len(names), random.choice([1, 2, 2, 2, 3, 3, 3, 4, 5])) for _ in range(random.randint(0, 12))]
    clauses = [set(random.sample(names, size)) for size in sizes]
    first = clauses if constructor == "from_clauses" else lambda chosen: all(chosen & clause for clause in clauses)
    return Given(constructor, (first, names), wishes, reference.Clauses(clauses, names))
