"""Compiling works, and is announced, whether or not its result can be kept."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
from solverred.kernels.jit import kernel

def double(number):
    return 2 * number

double.__module__ = "solverred.example"
print(kernel(double)(21))
"""


def run(folder, cache):
    """Every folder that numba may try lies under `cache`, but for the one beside the program."""
    environment = os.environ | dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"), str(cache))
    program = f"import solverred.kernels.jit, sys; sys.modules['solverred.example'] = sys.modules[__name__]\n{PROGRAM}"
    if not (folder / "program.py").exists():
        (folder / "program.py").write_text(program)
    done = subprocess.run([sys.executable, folder / "program.py"], env=environment, capture_output=True, text=True)
    assert done.stdout.strip() == "42", done.stderr
    return done.stderr


def test_the_first_run_says_that_it_compiles_and_the_second_need_not(tmp_path):
    assert "Compiling" in run(tmp_path, tmp_path / "cache")
    assert run(tmp_path, tmp_path / "cache") == ""


def test_an_install_with_nowhere_to_write_still_works(tmp_path):
    # A file in a folder's place stops even the superuser, whom permissions do not.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "blocked").touch()
    assert "Compiling" in run(tmp_path, tmp_path / "blocked" / "cache")
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_an_empty_file_in_the_cache_is_mended(tmp_path, ending):
    run(tmp_path, tmp_path / "cache")
    (damaged,) = tmp_path.rglob(f"*.{ending}")
    damaged.write_bytes(b"")
    assert ["Compiling" in run(tmp_path, tmp_path / "cache") for _ in range(2)] == [True, False]


def test_a_cache_whose_files_cannot_be_replaced(tmp_path):
    run(tmp_path, tmp_path / "cache")
    for file in list(tmp_path.rglob("*.nb[ic]")):
        file.unlink()
        file.mkdir()
    assert "Compiling" in run(tmp_path, tmp_path / "cache")
