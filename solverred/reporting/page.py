"""`report`: one self-contained HTML page about a table's reducts."""

from __future__ import annotations

from collections.abc import Callable
from importlib import resources
from typing import Any

import pandas as pd

from solverred import __version__
from solverred.common.options import listed
from solverred.common.wording import counted
from solverred.errors import InputError
from solverred.io.output import Inputs, PathLike, check_output, whole_file
from solverred.reducer import Reducer
from solverred.reporting import markup, rules, selection, terms
from solverred.reporting.findings import Absent, Findings, Inconsistent, gather
from solverred.reporting.markup import Markup, bar, chips, folded, joined, number, remark, tag, warning
from solverred.results import display
from solverred.results.answers import Attributes, Count, Explanation, Reason, Result, Tradeoff
from solverred.results.selection import Selection
from solverred.rules.records import Rules
from solverred.table.cells import is_missing

_OPEN_ROWS, _SUBTABLES, _MATRIX_COLUMNS = 25, 60, 64
_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
)


def report(
    reducer: Reducer,
    path: PathLike | None = None,
    time_limit: float | None = 30.0,
    *,
    title: str | None = None,
    inputs: Inputs = (),
) -> str:
    """The report as HTML, which is also written to `path` if that is given.

    time_limit  Seconds for all its questions together, or None. What is left unfinished is marked as such.
    title       The page's heading, such as the table's name.
    inputs      Files that must not be overwritten, beside the reducer's own and any not named .html or .htm.
    """
    if not isinstance(reducer, Reducer):
        raise InputError(f"report takes a Reducer, such as solverred.Reducer(frame); got a {type(reducer).__name__}")
    inputs = [*reducer.inputs, *listed(inputs)]
    if path is not None:
        target = check_output(path, inputs)
        if target.exists() and target.suffix.lower() not in (".html", ".htm"):
            raise InputError(
                f"{path} exists and may be an input, so it is not overwritten; give a name ending in .html"
            )
    page = _page(gather(reducer, time_limit), "Reducts" if title is None else title)
    if path is not None:
        with whole_file(path, inputs) as temporary:
            temporary.write_text(page, "utf-8", "backslashreplace")
    return page


def _page(found: Findings, title: str) -> str:
    parts: list[tuple[str, str, Any, Callable[[Any, Findings], Markup]]] = [
        ("minimum", "Minimum reduct", found.minimum, _minimum),
        ("core", "Core", found.core, _core),
        ("reasons", "Why each attribute is needed", found.explanation, _reasons),
        ("shares", "Each attribute's share of all reducts", found.count, _shares),
        ("sizes", "Reducts by size", found.count, _sizes),
        ("tradeoff", f"{found.measure.capitalize()} against dependency", found.tradeoff, _tradeoff),
        ("inconsistent", "Inconsistent rows", found.inconsistent, _inconsistent),
    ]
    if found.rules is not None:
        parts.insert(3, ("rules", "Rules", found.rules, rules.section))
    if found.selection is not None:
        parts.insert(0, ("selection", "Columns that predict", found.selection, selection.section))
    if found.matrix is not None:
        parts.append(("significance", "Significance in each subtable (H)", found.matrix, _significance))
    sections = [
        tag("section", tag("h2", heading), _absent(part) if isinstance(part, Absent) else show(part, found), id=key)
        for key, heading, part, show in parts
    ]
    unfinished = "; ".join(heading[0].lower() + heading[1:] for _, heading, part, _ in parts if _unfinished(part))
    criterion, *notes = display.context_lines(vars(found.minimum))
    decision = joined(" Decision: ", chips(found.decisions)) if found.decisions else ""
    limit = "" if found.time_limit is None else f", with a limit of {found.time_limit:g} s"
    body = tag(
        "body",
        tag("h1", title),
        tag("p", f"{counted(len(found.attributes), 'attribute')}. ", criterion, decision),
        *map(remark, notes),
        warning(tag("b", "Partial report. "), f"Not finished: {unfinished}.") if unfinished else "",
        _figures(found),
        *sections,
        tag("section", tag("h2", "Terms"), terms.section(found), id="terms"),
        tag("footer", f"Made by solverred {__version__} in {found.seconds:.1f} s{limit}."),
    )
    style = Markup(resources.files("solverred.reporting").joinpath("report.css").read_text("utf-8"))
    head = tag("head", _HEAD, tag("title", title), tag("style", style))
    return f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}"


def _unfinished(part: Any) -> bool:
    if isinstance(part, Absent):
        return part.unfinished
    return isinstance(part, Result | Count | Tradeoff | Rules | Selection) and part.status in (
        "time-limit",
        "interrupted",
    )


def _absent(part: Absent) -> Markup:
    return (warning if part.unfinished else remark)(part.reason)


def _known_core(found: Findings) -> Attributes:
    return () if isinstance(found.core, Absent) else found.core


def _figures(found: Findings) -> Markup:
    best, count, unknown = found.minimum, found.count, "unknown"
    total = unknown if isinstance(count, Absent) or not (count.complete or count.total) else f"{count.total:,}"
    figures = selection.figure(found.selection) | {
        "minimum": (
            unknown if best.size is None else f"{best.size:,}",
            "in the proven minimum reduct" if best.optimal else "in the best set so far",
        ),
        "core": (unknown if isinstance(found.core, Absent) else f"{len(found.core):,}", "in the core"),
        "sizes": ("≥ " * (total != unknown and _unfinished(count)) + total, "reduct" + "s" * (total != "1")),
    }
    if best.rows is not None and best.consistent_rows is not None:
        outside = best.rows - best.consistent_rows
        figures["inconsistent"] = (f"{outside:,}", "inconsistent row" + "s" * (outside != 1))
    links = (tag("a", tag("b", value), label, href=f"#{key}") for key, (value, label) in figures.items())
    return tag("nav", *links, class_="figures")


def _minimum(result: Result, found: Findings) -> Markup:
    headline, *lines = result.view()
    if result.attributes is None or result.size is None:
        return warning(headline)
    status, *_, given_up = lines
    size = display.measure(result.size, result.cost) + ("" if result.pruned else ", some perhaps redundant")
    return joined(
        tag("p", chips(result.attributes, 200, _known_core(found)) or "The empty set."),
        tag("p", f"{size}. {status}") if result.optimal else warning(f"{size}. {status}"),
        tag("p", given_up) if given_up else "",
        remark(
            "A reduct is a fact about this table. It may tell rows apart by accident, and so predict new ones badly."
        ),
    )


def _core(core: Attributes, found: Findings) -> Markup:
    if not core:
        return tag("p", "The core is empty: any one attribute can be dropped from the full set.")
    meaning = (
        "No other attribute can stand in for these, so they are in every reduct. This page shows them in dark blue."
    )
    return joined(tag("p", chips(core, 200, core)), remark(meaning))


def _reasons(explanation: Explanation, found: Findings) -> Markup:
    def row(reason: Reason) -> tuple[Any, ...]:
        return (
            joined(chips([reason.attribute], marked=_known_core(found)), "(required)" * reason.required),
            number("" if explanation.consistent_rows is None else len(reason.confused_rows)),
            display.effect_of_dropping(reason, explanation.criterion),
            chips(reason.substitutes, 6) or "no single attribute" * reason.needed,
        )

    if not explanation.reasons:
        return remark("No attribute is needed.")
    headings = ("attribute", "rows lost", "without it, the reduct", "could be replaced by")
    return folded(headings, [row(reason) for reason in explanation.reasons], _OPEN_ROWS)


def _count_status(count: Count) -> Markup:
    if count.complete:
        return tag("p", f"There {'is' if count.total == 1 else 'are'} {counted(count.total, 'reduct')}.")
    if not count.total:
        return warning(f"{display.STOPS[count.status]} before any reduct was counted.")
    return warning(
        f"{display.STOPS[count.status]}. These figures cover only the {counted(count.total, 'reduct')} counted first, "
        "which are not a fair sample of all."
    )


def _shares(count: Count, found: Findings) -> Markup:
    if not count.total:
        return _count_status(count)
    core = set(_known_core(found))
    rows = [
        (tag("bdi", name), number(times), number(_share(times, count.total)), bar(times / count.total, name in core))
        for name, times in display.commonest(count.by_attribute)
    ]
    unused = [name for name, times in count.by_attribute.items() if not times]
    label = "In no reduct: " if count.complete else "In none of those counted: "
    return joined(
        _count_status(count),
        folded(("attribute", "reducts", "share", ""), rows, _OPEN_ROWS, "bars") if rows else "",
        tag("p", label, chips(unused, _OPEN_ROWS)) if unused else "",
    )


def _share(part: int, whole: int) -> str:
    """Never rounded to all or nothing, since those mean the core and no reduct."""
    text = f"{part / whole:.1%}"
    return text if part in (0, whole) else {"100.0%": ">99.9%", "0.0%": "<0.1%"}.get(text, text)


def _sizes(count: Count, found: Findings) -> Markup:
    top = max(count.by_size.values(), default=0)
    rows = [
        (f"{size:,}", number(times), number(_share(times, count.total)), bar(times / top))
        for size, times in sorted(count.by_size.items())
        if times
    ]
    sizes = folded(("attributes", "reducts", "share", ""), rows, 2 * _OPEN_ROWS, "bars") if rows else ""
    return joined("" if count.complete else _count_status(count), sizes)


def _tradeoff(tradeoff: Tradeoff, found: Findings) -> Markup:
    across, core, stop = found.measure, _known_core(found), display.STOPS.get(tradeoff.status)
    rows = [
        (
            number(point.budget),
            number(f"{point.dependency:.4f}"),
            number(point.positive_rows),
            bar(point.dependency, hollow=not point.proven),
            "yes" if point.proven else "no",
            chips(point.attributes, 12, core) or "none",
        )
        for point in tradeoff.points
    ]
    return joined(
        remark(f"The best dependency of a set within each {across}, and the rows that it classifies with certainty."),
        warning(f"{stop}. Hollow bars are the best found, unproven.") if stop else "",
        folded((across, "dependency", "rows", "", "proven", "attributes"), rows, _OPEN_ROWS, "steps"),
    )


def _inconsistent(rows: Inconsistent, found: Findings) -> Markup:
    if not rows.count:
        return tag("p", "None: all attributes together classify every row of this table with certainty.")
    cells = [
        (tag("b", label), *map(_value, values))
        for label, values in zip(rows.sample.index, rows.sample.to_numpy().tolist(), strict=True)
    ]
    remarks = (
        f"The first {len(cells)} are shown. " * (len(cells) < rows.count)
        + f"{rows.hidden_columns:,} more columns are left out. " * bool(rows.hidden_columns)
        + "Discretised columns show bin numbers." * rows.binned
    )
    return joined(
        tag("p", f"Even all attributes together do not classify {counted(rows.count, 'row')} with certainty."),
        remark(remarks) if remarks else "",
        folded(["row", *rows.sample.columns], cells, 12, "cells"),
    )


def _value(cell: Any) -> Any:
    if is_missing(cell):
        return tag("i", "missing", class_="remark")
    text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
    return tag("bdi", text if len(text) <= 200 else text[:200] + "…")


def _significance(matrix: pd.DataFrame, found: Findings) -> Markup:
    def shown(heading: str, part: pd.DataFrame | Absent) -> Markup:
        if isinstance(part, Absent):
            return joined(tag("h3", heading), _absent(part))
        if not part.to_numpy().any():
            return joined(tag("h3", heading), remark("No single attribute changes the dependency of any subtable."))
        some = part.iloc[:_SUBTABLES, :_MATRIX_COLUMNS]
        cut = f"Shown: {len(some)} of {len(part):,} subtables, and {some.shape[1]} of {part.shape[1]:,} attributes."
        return joined(tag("h3", heading), markup.heat_map(some), remark(cut) if some.shape != part.shape else "")

    return joined(
        remark("The share of a subtable's rows that leave its positive region when one attribute is dropped."),
        shown("Dropped from the reduct", matrix),
        "" if found.full_matrix is None else shown("Dropped from all attributes", found.full_matrix),
    )
