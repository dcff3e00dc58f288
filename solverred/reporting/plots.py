"""`plot`: a result as a matplotlib figure."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from solverred.common.wording import printable
from solverred.errors import InputError, check_choice, import_extra
from solverred.evaluation.sweeping import Sweep
from solverred.evaluation.validation import Evaluation
from solverred.results.answers import Count, Tradeoff
from solverred.results.display import commonest

_BLUE, _GREY, _ORANGE = "#2563aa", "#9aa3b0", "#c77700"
_BARS, _LABELS, _LONGEST = 25, 30, 28
_CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "SimHei", "Arial Unicode MS")


def plot(result: Any, ax: Any = None, *, kind: str | None = None) -> Any:
    """Draw a result on `ax`, or on a new figure, and return the axes.

    Count        "attributes" (the default): each one's share of the reducts. "sizes": the reducts by size.
    Tradeoff     The dependency within each size or cost.
    Evaluation   "accuracy" (the default): the reduct beside all attributes. "attributes": how many folds chose each.
    Sweep        The accuracy, the consistent rows and the size, for each δ.
    DataFrame    H or H′ as a heat map, from `significance_matrix` or `gain_matrix`.
    """
    kinds = next((kinds for cls, kinds in _KINDS.items() if isinstance(result, cls)), None)
    if kinds is None:
        raise InputError(
            "plot takes the result of count, tradeoff, evaluate, sweep, significance_matrix or gain_matrix; "
            f"got a {type(result).__name__}"
        )
    kind = next(iter(kinds)) if kind is None else kind
    check_choice("kind", kind, kinds)
    if isinstance(result, pd.DataFrame) and (result.empty or any(dtype.kind not in "iuf" for dtype in result.dtypes)):
        raise InputError("a heat map needs a matrix of numbers; give significance_matrix() of at least one attribute")
    if ax is None:
        ax = import_extra("matplotlib.pyplot", "plot", "Plotting").subplots(figsize=(7.5, 4.8), layout="constrained")[1]
    kinds[kind](result, ax)
    return ax


def _name_ticks(axis: Any, names: Iterable[Hashable], **style: Any) -> None:
    """Label positions 0, 1, 2… with users' names: never as mathematics, and in a font that has their characters."""
    from matplotlib import font_manager, rcParams

    texts = [text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…" for text in map(printable, map(str, names))]
    installed = {font.name for font in font_manager.fontManager.ttflist}
    family = [*rcParams["font.family"], *(font for font in _CJK_FONTS if font in installed)]
    step = -(-len(texts) // _LABELS) or 1
    axis.set_ticks(range(0, len(texts), step), texts[::step], parse_math=False, usetex=False, family=family, **style)


def _whole_ticks(axis: Any) -> None:
    axis.get_major_locator().set_params(integer=True)


def _ranked(ax: Any, times: Mapping[Hashable, int], title: str, scale: float = 1.0) -> None:
    used = commonest(times)
    ax.barh(range(len(used[:_BARS])), [scale * count for _, count in used[:_BARS]], color=_BLUE)
    _name_ticks(ax.yaxis, [name for name, _ in used[:_BARS]])
    ax.set_ylim(max(len(used[:_BARS]), 1) - 0.4, -0.6)
    ax.set_title(title + f"\n(the first {_BARS} of {len(used):,} attributes)" * (len(used) > _BARS))


def _which_reducts(count: Count) -> str:
    return f"all {count.total:,} reducts" if count.complete else f"the first {count.total:,} reducts (incomplete)"


def _shares(count: Count, ax: Any) -> None:
    _ranked(ax, count.by_attribute, f"Attributes in {_which_reducts(count)}", 100 / (count.total or 1))
    ax.set(xlabel="share of reducts (%)", xlim=(0, 100))


def _sizes(count: Count, ax: Any) -> None:
    ax.bar(list(count.by_size), [float(times) for times in count.by_size.values()], color=_BLUE)
    ax.set(xlabel="attributes", ylabel="reducts", title=f"Sizes of {_which_reducts(count)}")
    ax.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    _whole_ticks(ax.yaxis)


def _tradeoff(tradeoff: Tradeoff, ax: Any) -> None:
    frame = tradeoff.to_frame()
    ax.step(frame["budget"], frame["dependency"], where="post", color=_BLUE)
    for proven, points in frame.groupby("proven"):
        face, label = (_BLUE, "proven best") if proven else ("white", "best found")
        ax.plot(points["budget"], points["dependency"], "o", color=_BLUE, markerfacecolor=face, label=label)
    across = "size" if frame["budget"].tolist() == _size_ladder(tradeoff) else "cost"
    ax.set(xlabel=across, ylabel="dependency", ylim=(-0.03, 1.03), title=f"The best dependency within each {across}")
    if frame["budget"].dtype.kind == "i":
        _whole_ticks(ax.xaxis)
    ax.legend(loc="best")


def _size_ladder(tradeoff: Tradeoff) -> list[int]:
    """The budgets that these points would have without costs: every size from the first set's to the last's."""
    return list(range(len(tradeoff.points[0].attributes), len(tradeoff.points[-1].attributes) + 1))


def _accuracy(evaluation: Evaluation, ax: Any) -> None:
    frame, places = 100 * evaluation.to_frame(), np.arange(len(evaluation.accuracy))
    for shift, ending, colour, label in (
        (-0.2, "", _BLUE, f"chosen ({evaluation.mean_size:.3g} on average)"),
        (0.2, "_all", _GREY, f"all {len(evaluation.chosen):,} attributes"),
    ):
        heights, errors = frame["accuracy" + ending], frame["standard_error" + ending]
        ax.bar_label(ax.bar(places + shift, heights, 0.4, yerr=errors, color=colour, label=label), fmt="%.1f")
    ax.axhline(100 * evaluation.majority, color=_ORANGE, linestyle="--", label="commonest class")
    _name_ticks(ax.xaxis, list(evaluation.accuracy))
    ax.set(ylabel="accuracy (%)", ylim=(0, 118), yticks=range(0, 101, 20))
    ax.set_title(f"Accuracy over {len(evaluation.folds)} folds, ± one standard error")
    ax.legend(loc="upper center", ncols=3, frameon=False, fontsize="small", columnspacing=1)


def _chosen(evaluation: Evaluation, ax: Any) -> None:
    _ranked(ax, evaluation.chosen, "Attributes chosen across folds")
    ax.set(xlabel="folds", xlim=(0, len(evaluation.folds)))
    _whole_ticks(ax.xaxis)


def _sweep(sweep: Sweep, ax: Any) -> None:
    """The values of δ are evenly spaced, as they usually span several orders of magnitude and include 0."""
    frame, places, sizes = sweep.to_frame(), np.arange(len(sweep.points)), ax.twinx()
    sizes.bar(places, frame["size"], color="#dde2ea", label="reduct size")
    if (cut := frame["status"] == "time-limit").any():
        sizes.bar(places[cut], frame["size"][cut], color="none", edgecolor=_GREY, hatch="//", label="size, unproven")
    sizes.set(ylabel="attributes in the reduct", ylim=(0, 1.03 * max(frame["size"].max(), 1)))
    _whole_ticks(sizes.yaxis)
    ax.set_zorder(sizes.get_zorder() + 1)
    ax.patch.set_visible(False)
    for name, marker in zip(sweep.accuracy_all, "os^", strict=True):
        ax.plot(places, 100 * frame[name], marker=marker, markersize=4, label=f"{name} accuracy")
    ax.plot(places, 100 * frame["consistent_rows"] / sweep.rows, "k--", label="consistent rows")
    if sweep.suggested_delta is not None:
        place = frame["delta"].tolist().index(sweep.suggested_delta)
        ax.axvline(place, color="#a02c5a", linestyle=":", label=f"suggested δ = {sweep.suggested_delta:g}")
    _name_ticks(ax.xaxis, [f"{delta:g}" for delta in frame["delta"]], rotation=90 * (len(places) > 10))
    ax.set(xlabel="δ", ylabel="%", ylim=(0, 103))
    handles = [*ax.get_legend_handles_labels()[0], *sizes.get_legend_handles_labels()[0]]
    ax.legend(handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)


def _heat_map(matrix: pd.DataFrame, ax: Any) -> None:
    values = matrix.to_numpy(float)
    top = np.nanmax(values) or 1.0
    image = ax.imshow(values, cmap="Blues", vmin=0, vmax=top, aspect="auto", interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="change in dependency")
    _name_ticks(ax.xaxis, matrix.columns, rotation=45, ha="right", rotation_mode="anchor")
    _name_ticks(ax.yaxis, matrix.index)
    ax.set(ylabel="subtable", title="Significance in each subtable")
    if max(values.shape) <= 12:
        for (row, column), value in np.ndenumerate(values):
            ink = "white" if value > 0.6 * top else "black"
            ax.text(column, row, f"{value:.2g}", ha="center", va="center", color=ink, fontsize="small")


_KINDS: dict[type, dict[str, Callable[[Any, Any], None]]] = {
    Count: {"attributes": _shares, "sizes": _sizes},
    Tradeoff: {"dependency": _tradeoff},
    Evaluation: {"accuracy": _accuracy, "attributes": _chosen},
    Sweep: {"sweep": _sweep},
    pd.DataFrame: {"heat-map": _heat_map},
}
