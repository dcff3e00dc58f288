"""Imports run one way: a part of the package reaches only the layers below its own, directly or not."""

import ast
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


@pytest.mark.parametrize("part", ["solvers"])
def test_solvers_see_no_table_and_no_criterion(part):
    assert "model.bits" in reached_from(*within(part))
    assert not reached_from(*within(part)) & within("criteria", "oracles")
