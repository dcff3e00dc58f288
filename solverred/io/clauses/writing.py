"""The complete model as a file for another solver. Variables are the attributes in column order, from 1."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from solverred.common.options import listed
from solverred.errors import InputError, check_choice
from solverred.io.clauses import linear
from solverred.io.clauses.formats import (
    ENDINGS,
    FORMATS,
    LINEAR_FORMATS,
    LINEAR_VERSION,
    Legend,
    format_by_ending,
    legend_path,
)
from solverred.io.output import Inputs, PathLike, check_output, open_text, whole_file
from solverred.reducer import Reducer


class Export(NamedTuple):
    format: str
    lines: Iterator[str]
    legend: list[str]
    """The comments that name the variables, where the format cannot hold them itself."""


def export(reducer: Reducer, format: str | None = None, time_limit: float | None = None) -> Export:
    """The lines of a file. The default format is CNF, or WCNF where there are costs, or OPB for thresholds."""
    format = format or (None if reducer.problem.known.clausal else "opb")
    if format is not None:
        check_choice("format", format, FORMATS | LINEAR_FORMATS)
    if format in LINEAR_FORMATS:
        legend = Legend(dict(enumerate(reducer.attributes, 1)), unit=reducer.problem.constraints.unit)
        spell = linear.opb if format == "opb" else linear.lp
        comments = [f"solverred format {LINEAR_VERSION}", *legend.comments()]
        return Export(format, spell(reducer.formulation(time_limit), comments), [])
    formula = reducer.to_wcnf(time_limit)
    legend = Legend({variable: name for name, variable in formula.variables.items()})
    weights = dict(zip((-literal for (literal,) in formula.soft), formula.wght, strict=True))
    has_costs = formula.unit != 1 or weights != dict.fromkeys(legend.names, 1)
    format = format or ("wcnf" if has_costs else "cnf")
    if has_costs and format != "wcnf":
        raise InputError(f"the {format} format cannot hold costs; use wcnf, or drop the costs")
    units = Counter(clause[0] for clause in formula.hard if len(clause) == 1)
    legend.required = sorted(v for v in units - Counter(map(formula.variables.get, reducer.core())) if v > 0)
    if format == "wcnf":
        legend.unit = formula.unit
        return Export(format, chain(legend.lines(), _weighted(formula)), [])
    if format == "cnf":
        header = f"p cnf {formula.nv} {len(formula.hard)}"
        return Export(format, chain(legend.lines(), [header], _spelt(formula.hard, end=" 0")), [])
    legend.forbidden = sorted(-literal for literal in units if literal < 0)
    legend.required = [variable for variable in legend.required if units[variable] == 1]  # one edge cannot say both
    edges = _edges(formula.hard, set(legend.forbidden), format)
    if not all(edges):
        reducer.heuristic()  # raises, naming the constraints that leave a clause with no attribute
    if format == "shd":
        return Export(format, _spelt(edges), list(legend.lines()))
    return Export(format, chain(legend.lines(), [f"p hs {len(legend.names)} {len(edges)}"], _spelt(edges)), [])


def _spelt(clauses: Iterable[list[int]], start: str = "", end: str = "") -> Iterator[str]:
    return (f"{start}{' '.join(map(str, clause))}{end}" for clause in clauses)


def _weighted(formula: Any) -> Iterator[str]:
    top = sum(formula.wght) + 1
    yield f"p wcnf {formula.nv} {len(formula.hard) + len(formula.soft)} {top}"
    yield from _spelt(formula.hard, f"{top} ", " 0")
    yield from (f"{weight} {literal} 0" for (literal,), weight in zip(formula.soft, formula.wght, strict=True))


def _edges(clauses: list[list[int]], forbidden: set[int], format: str) -> list[list[int]]:
    if any(len(clause) > 1 and min(clause) < 0 for clause in clauses):
        raise InputError(f"the {format} format cannot hold at_most_one; use cnf or wcnf, or drop that constraint")
    edges = (tuple(variable for variable in clause if variable not in forbidden) for clause in clauses if clause[0] > 0)
    return list(map(list, dict.fromkeys(edges)))


def write_clauses(
    reducer: Reducer,
    path: PathLike,
    format: str | None = None,
    *,
    time_limit: float | None = None,
    inputs: Inputs = (),
) -> list[PathLike]:
    """Write the complete model with the attributes' names, or refuse with the reason. Returns the files written.

    `format` is "cnf", "wcnf", "shd", "pace", "opb" or "lp". By default the ending decides, which is .hgr for "pace".
    Neither the reducer's own files nor any of `inputs` is overwritten.
    """
    by_ending, inputs = format_by_ending(path), [*reducer.inputs, *listed(inputs)]
    if format is None and by_ending is None:
        raise InputError(f"{path}: end the name in {', '.join(ENDINGS)}, .opb or .lp, or name the format (--to)")
    if format is not None and by_ending not in (None, format):
        raise InputError(f"{path} is named as a {by_ending} file, but the format is {format}; change one of them")
    check_output(path, inputs)
    exported = export(reducer, format or by_ending, time_limit)
    with whole_file(path, inputs) as temporary:
        with open_text(temporary, "ascii") as file:
            file.writelines(f"{line}\n" for line in exported.lines)
        if exported.format != "shd":
            return [path]
        with whole_file(legend_path(path), inputs) as beside:
            beside.write_text("".join(f"{line}\n" for line in exported.legend), "ascii", newline="\n")
    return [path, legend_path(path)]
