"""Imports run one way: a part of the package reaches only the layers below its own, directly or not."""

import ast
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

import solverred

PACKAGE = Path(solverred.__file__).parent
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imported_names(tree):
    """Also those inside functions, and those that only the type checker sees."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "write imports in full"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@cache
def imports_of(module):
    """A public name stands for its home, and the bare package for all of them."""
    found = set()
    for name in imported_names(ast.parse(MODULES[module].read_text("utf-8"))):
        package, _, inner = name.partition(".")
        if package == "solverred" and inner != "__version__":
            homes = [solverred._HOMES.get(inner, inner)] if inner else solverred._MODULES
            found |= {home if home in MODULES else home.rpartition(".")[0] for home in homes}
    return found


def reached_from(*modules):
    reached, pending = set(), list(modules)
    while pending:
        fresh = imports_of(pending.pop()) - reached
        reached |= fresh
        pending += fresh
    return reached


def within(*parts):
    return {module for module in MODULES if any(f"{module}.".startswith(f"{part}.") for part in parts)}


CORE = ("errors", "common", "kernels")
PROBLEMS = (*CORE, "model")
TABLES = (*CORE, "table")
CRITERIA = (*PROBLEMS, "table", "oracles", "criteria")
MAY_REACH = {
    "common": ("errors",),
    "kernels": CORE,
    "model": CORE,
    "solvers": PROBLEMS,
    "table": CORE,
    "results": CORE,
    "oracles": (*PROBLEMS, "table"),
    "criteria": CRITERIA,
    "io.tables": (*TABLES, "io.output"),
    "questions": (*CRITERIA, "solvers", "results"),
    "selection": (*CRITERIA, "solvers", "results", "questions"),
    "rules": (*CRITERIA, "solvers", "results", "questions"),
    "certificates": (*CRITERIA, "solvers", "results", "questions", "io.output"),
    # The checker must share no fault with the search, so it takes only the table and the wording from elsewhere.
    "certificates.checker": (
        *("errors", "common", "results"),
        *("table.table", "table.frames", "table.decisions", "table.numerals"),
    ),
    "reducer": (
        *(*CRITERIA, "solvers", "results", "questions", "rules", "selection", "certificates"),
        *("io.output", "io.saved"),
    ),
}


@pytest.mark.parametrize("part", MAY_REACH)
def test_a_part_reaches_only_what_lies_below_it(part):
    reached = reached_from(*within(part))
    assert reached and reached - within(part, *MAY_REACH[part]) <= {"io"}


def test_checking_a_certificate_loads_no_solver_and_no_compiler():
    script = (
        "import sys, pandas, solverred;"
        "assert solverred.check(pandas.read_csv('instances/zoo.csv'), 'tests/certificates/version-1').valid;"
        "assert not {'numba', 'pysat', 'ortools'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent.parent, check=True)


def test_only_the_command_reaches_the_command():
    assert not reached_from(*MODULES.keys() - within("cli", "__main__")) & within("cli")


def test_there_is_no_circle():
    assert [module for module in MODULES if module in reached_from(module)] == []


def test_only_a_reducers_own_methods_read_its_state():
    reads = (
        (module, node.value)
        for module, path in MODULES.items()
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Attribute) and node.attr == "_now"
    )
    assert {ast.unparse(owner) for _, owner in reads} == {"self"}
