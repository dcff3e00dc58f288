"""Other people's tools, each used when it is importable, on PATH or on CLASSPATH.

Writing a peer's input file is off the clock; its own reading or model building is on it.
"""

import importlib
import importlib.util
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from pysat.formula import WCNF

from .measure import Answer, UnavailableError
from .ours import count_lines, listing_facts, require_hitting_set, run_program

RSESLIB = "rseslib.example.ComputeReducts"
FINDMINHS_SETTINGS = {  # the defaults of its paper
    "enable_local_search": False,
    "enable_max_degree_bound": True,
    "enable_sum_degree_bound": False,
    "enable_efficiency_bound": True,
    "enable_packing_bound": True,
    "enable_sum_over_packing_bound": True,
    "packing_from_scratch_limit": 3,
    "greedy_mode": "Once",
}


def require_module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        raise UnavailableError(f"{name} is not importable") from None


def _require_program(name):
    if shutil.which(name) is None:
        raise UnavailableError(f"{name} is not on PATH")
    return name


def numbered(clauses):
    """The attribute names, and the clauses as positions among them."""
    names = sorted(set().union(*clauses))
    position = {name: number for number, name in enumerate(names)}
    return names, [sorted(position[name] for name in clause) for clause in clauses]


def minimum_answer(problem, attributes):
    require_hitting_set(attributes, problem.source.load())
    costs = problem.costs()
    return Answer({"minimum": sum(costs[name] for name in attributes) if costs else len(attributes)})


def _run_shd(clock, problem, *output):
    program, (_, edges) = _require_program("shd"), numbered(problem.source.load())
    Path("edges.dat").write_text("".join(" ".join(map(str, edge)) + "\n" for edge in edges))
    return run_program(clock, [program, "0", "edges.dat", *output]).stdout


def shd_count(clock, problem):
    total, *by_size = map(int, _run_shd(clock, problem).split())
    return Answer({"count": total, "shortest_count": next(filter(None, by_size))})


def shd_write(clock, problem):
    with tempfile.NamedTemporaryFile(dir=".") as file:
        _run_shd(clock, problem, file.name)
        return Answer({"count": count_lines(file.name)})


def findminhs(clock, problem):
    program, (names, edges) = _require_program("findminhs"), numbered(problem.source.load())
    Path("graph.json").write_text(json.dumps({"num_nodes": len(names), "edges": edges}))
    Path("settings.json").write_text(json.dumps(FINDMINHS_SETTINGS))
    run_program(clock, [program, "solve", "--json", "graph.json", "settings.json", "--solution", "solution.json"])
    return minimum_answer(problem, [names[number] for number in json.loads(Path("solution.json").read_text())])


def hitman(clock, problem):
    from pysat.examples.hitman import Hitman

    names, edges = numbered(problem.source.load())
    with clock, Hitman(bootstrap_with=edges, htype="sorted") as solver:
        chosen = solver.get()
    return minimum_answer(problem, [names[number] for number in chosen])


def wcnf(edges, costs):
    formula = WCNF()
    formula.extend([number + 1 for number in edge] for edge in edges)
    for variable, cost in enumerate(costs, 1):
        formula.append([-variable], weight=cost)
    return formula


def rc2(clock, problem):
    from pysat.examples.rc2 import RC2Stratified

    (names, edges), costs = numbered(problem.source.load()), problem.costs()
    with clock:
        formula = wcnf(edges, [costs[name] for name in names])
        with RC2Stratified(formula, adapt=True, exhaust=True, minz=True) as solver:
            model = solver.compute()
    return minimum_answer(problem, [names[literal - 1] for literal in model if literal > 0])


def hpivalid(clock, source, from_file):
    """It loads a CSV file faster than a DataFrame, so both ways are offered to it."""
    desbordante, frame = require_module("desbordante"), source.load()
    table = (str(source.csv_file()), ",", True) if from_file else frame
    with clock:
        algorithm = desbordante.ucc.algorithms.HPIValid()
        algorithm.load_data(table=table)
        algorithm.execute()
        keys = algorithm.get_uccs()
    names = frame.columns.tolist()
    return Answer(listing_facts([names[number] for number in key.indices] for key in keys))


def rseslib(clock, source, method="AllGlobal"):
    """All reducts under discernibility, which on a consistent table are those of the positive region."""
    java, frame = _require_program("java"), source.load()
    if subprocess.run([java, RSESLIB], capture_output=True).returncode:
        raise UnavailableError(f"{RSESLIB} is not on CLASSPATH")
    roles = ["conditional"] * (frame.shape[1] - 1) + ["decision"]
    header = "".join(f"c{number} {role}, nominal\n" for number, role in enumerate(roles))
    rows = frame.apply(lambda column: pd.factorize(column)[0]).to_csv(sep=" ", header=False, index=False)
    Path("table.dat").write_text(f"\\beginheader\n{header}\\endheader\n{rows}")
    run_program(clock, [java, RSESLIB, "-d", "None", "-r", method, "table.dat", "reducts.txt"])
    lines = Path("reducts.txt").read_text().splitlines()
    return Answer(listing_facts([frame.columns[int(name[1:])] for name in line.split(", ")] for line in lines))


def scikit_rough(clock, source):
    greedy = require_module("skrough.algorithms.reducts").get_approx_reduct_greedy_heuristic
    entropy, frame = require_module("skrough.disorder_measures").entropy, source.load()

    def reduce(table):
        return greedy(table.iloc[:, :-1].to_numpy(), table.iloc[:, -1].to_numpy(), entropy, epsilon=0.0, seed=0)[0]

    reduce(_few_rows(frame))
    with clock:
        size = len(reduce(frame).attrs)
    return Answer({}, {"size": size}, f"size {size}")


def baseline_minimum(clock, source, path):
    if path is None:
        raise UnavailableError("--baseline was not given")
    if "baseline" not in sys.modules:
        specification = importlib.util.spec_from_file_location("baseline", path)
        sys.modules["baseline"] = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(sys.modules["baseline"])
    baseline, frame = sys.modules["baseline"], source.load()
    baseline.minimum_from_rows(*baseline.distinct_rows(_few_rows(frame)))
    with clock:
        chosen = baseline.minimum_from_rows(*baseline.distinct_rows(frame))
    return Answer({"minimum": len(chosen)})


def _few_rows(frame):
    """Enough to make a slow peer compile its kernels, so that its one long run is warm."""
    return frame.sample(30, random_state=0)
