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

PROGRAM = """
import json, sys
import solverred as sr

print(json.dumps(list(sr.Reducer.from_clauses(json.load(sys.stdin), jobs=1).reducts())))
"""
FEATURES = {"portable": "", "avx2": "+avx,+avx2,+bmi,+bmi2,+popcnt"}


@pytest.mark.parametrize("path", FEATURES)
def test_all_reducts_on_each_path(path):
    if path == "avx2" and not (platform.machine() in ("x86_64", "AMD64") and binding.get_host_cpu_features()["avx2"]):
        pytest.skip("this processor has no AVX2")
    clauses = [list(clause) for clause in generators.random_clauses(16, 120, 3, 8, seed=1)]
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": FEATURES[path]}
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, input=json.dumps(clauses), env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    expected, found = reference.hitting_sets(set(map(frozenset, clauses))), json.loads(done.stdout)
    assert len(found) == len(expected) and set(map(frozenset, found)) == expected
