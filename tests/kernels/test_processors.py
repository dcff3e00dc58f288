"""The vector kernels give the same answers when they are compiled for a lesser processor."""

import json
import os
import platform
import subprocess
import sys

import pytest
from llvmlite import binding

from instances import generators
from tests import reference
from tests.solvers.test_sparse import outside_optimum

PROGRAM = """
import json, sys
import solverred as sr

dense, sparse = (sr.Reducer.from_clauses(clauses, jobs=1) for clauses in json.load(sys.stdin))
print(json.dumps([list(dense.reducts()), sparse.minimum(solver="native").size]))
"""
FEATURES = {"portable": "", "avx2": "+avx,+avx2,+bmi,+bmi2,+popcnt"}


@pytest.mark.parametrize("path", FEATURES)
def test_all_reducts_and_a_sparse_minimum_on_each_path(path):
    if path == "avx2" and not (platform.machine() in ("x86_64", "AMD64") and binding.get_host_cpu_features()["avx2"]):
        pytest.skip("this processor has no AVX2")
    clauses = [list(clause) for clause in generators.random_clauses(16, 120, 3, 8, seed=1)]
    sparse, names = generators.sparse_clauses(100, 200), generators.attribute_names(100)
    given = json.dumps([clauses, list(map(sorted, sparse))])
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": FEATURES[path]}
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, input=given, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    expected, (found, size) = reference.hitting_sets(set(map(frozenset, clauses))), json.loads(done.stdout)
    assert len(found) == len(expected) and set(map(frozenset, found)) == expected
    assert size == outside_optimum(sparse, names, dict.fromkeys(names, 1))
