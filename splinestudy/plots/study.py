"""The standard pictures of a simulation study."""

from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cbook import boxplot_stats

from splinestudy.plots.style import COLORS, PALETTE, WIDTH, axes_or_new, plain_log_ticks
from splinestudy.studies.summaries import check_columns


def _method_colors(column: pd.Series) -> dict[Any, str]:
    """The book's colour for each method that has one, and an unused colour for each other."""
    # Methods that were filtered out still hold their colours, so that a study's plots agree.
    everyone = column.astype("category").cat.categories
    names = everyone if len(everyone) <= len(PALETTE) else column.unique()
    colors: dict[Any, str] = {}
    for name in names:
        color = COLORS.get(str(name), COLORS.get(str(name).lower()))
        if color is not None and color not in colors.values():
            colors[name] = color
    spare = cycle([color for color in PALETTE if color not in colors.values()] or PALETTE)
    colors |= {name: next(spare) for name in names if name not in colors}
    return {name: colors[name] for name in column.unique()}


def plot_losses(
    rows: pd.DataFrame, value: str = "loss", factor: str = "method", ax: Axes | None = None
) -> Axes:
    """Box plots of `value` in `run_study`'s rows, on a log scale, with counts of failed fits."""
    check_columns(rows, rows=["failure"], value=[value], factor=[factor])
    if not (rows[value] > 0).any():
        raise ValueError(f"there is nothing to draw: no row has a positive {value}")
    ax = axes_or_new(ax)
    groups = dict(iter(rows.groupby(factor, observed=True)[value]))
    # The whiskers follow Tukey's rule on the log scale, where they are drawn.
    stats = boxplot_stats([np.log(values[values > 0].to_numpy()) for values in groups.values()])
    drawn = ax.bxp(
        [{key: np.exp(number) for key, number in box.items()} for box in stats],
        patch_artist=True,
        widths=0.6,
        medianprops={"color": "black"},
        flierprops={"marker": ".", "markersize": 3, "markeredgewidth": 0, "markerfacecolor": "0.3"},
    )
    colors = _method_colors(rows[factor])
    for box, name in zip(drawn["boxes"], groups, strict=True):
        box.set_facecolor(colors[name])
    failed = rows.groupby(factor, observed=True)["failure"].count()
    labels = [f"{name}\n({count:,} failed)" if count else name for name, count in failed.items()]
    ax.set_xticklabels(map(str, labels), parse_math=False)
    ax.set_yscale("log")
    ax.set_ylabel("mean squared error" if value == "loss" else value, parse_math=False)
    plain_log_ticks(ax.yaxis)
    return ax


def plot_ratios(comparison: pd.DataFrame, factor: str = "method", ax: Axes | None = None) -> Axes:
    """The ratios from `compare` with their 95% intervals: a colour for each value of `factor`."""
    check_columns(comparison, comparison=["ratio", "low", "high"], factor=[factor])
    if comparison["ratio"].isna().all():
        raise ValueError("there is nothing to draw: no row has a ratio")
    lines, names = _setting_labels(comparison, factor).factorize()
    if ax is None:
        height = 1.4 + 0.2 * len(names) + 0.1 * len(comparison)
        ax = plt.subplots(figsize=(WIDTH, height), layout="constrained")[1]
    colors = _method_colors(comparison[factor])
    offsets = np.linspace(-0.4, 0.4, len(colors) + 2)[1:-1]
    handles = []
    for (method, color), offset in zip(colors.items(), offsets, strict=True):
        own = comparison[factor].isin([method]).to_numpy()
        part = comparison[own]
        at = lines[own] + offset
        ax.hlines(at, part["low"], part["high"], color=color)
        handles += ax.plot(part["ratio"], at, "o", color=color, markersize=5)
    ax.axvline(1, color=COLORS["truth"], linewidth=1)
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set_yticks(np.arange(1, len(names)) - 0.5, minor=True)  # a faint rule between the lines
    ax.tick_params(axis="y", which="minor", length=0, gridOn=True, grid_color="0.9")
    ax.set(xscale="log", xlabel="loss relative to the baseline", ylim=(len(names) - 0.5, -0.5))
    plain_log_ticks(ax.xaxis)
    blanks = [""] * len(handles)  # Matplotlib would drop a name that starts with an underscore
    legend = ax.legend(handles, blanks, loc="lower left", bbox_to_anchor=(0, 1), ncols=4)
    for text, method in zip(legend.get_texts(), colors, strict=True):
        text.set(text=str(method), parse_math=False)
    return ax


def _setting_labels(comparison: pd.DataFrame, factor: str) -> pd.Series:
    """Each row's setting, such as "sine, n = 50", from the columns before `factor` that vary."""
    keys = comparison.columns[: comparison.columns.get_loc(factor)]
    varying = [key for key in keys if comparison[key].nunique() > 1]
    labels = []
    for row in comparison.to_dict("records"):
        parts = [f"{k} = {row[k]}" if k in ("n", "noise") else str(row[k]) for k in varying]
        labels.append(", ".join(parts) or "all settings")
    return pd.Series(labels)
