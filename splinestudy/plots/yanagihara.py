"""Yanagihara and Ohtaki's (2003) twelve figures, rebuilt from their text on stand-in data."""

from collections.abc import Iterator

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from splinestudy._typing import Array
from splinestudy.bases import bspline_basis
from splinestudy.fitting import fit
from splinestudy.plots.fit import draw_data, draw_knots, draw_truth
from splinestudy.plots.study import plot_losses
from splinestudy.plots.style import COLORS, PALETTE, WIDTH
from splinestudy.studies import yanagihara as study

STAND_IN = "Stand-in data, as the paper publishes none."
PICKED = f"{STAND_IN} This data set was picked to show overfitting."
ALONG = np.linspace(0, study.SPAN, 800)
LIMIT = 1.5  # of the vertical axis: the same in every figure, whatever a curve does


def figures(rows: pd.DataFrame, seed: int = 0, jobs: int = 1) -> Iterator[tuple[str, Figure]]:
    """Each figure of a `run`, with its file stem. Figures 1 to 7 are the same for every seed."""
    yield "figure-01", basis_figure()
    for number in range(2, 8):
        yield f"figure-{number:02}", search_figure() if number == 4 else fit_figure(number)
    for number, placement in enumerate(study.PLACEMENTS, start=8):
        yield f"figure-{number:02}", replicates_figure(placement, seed)
    for number, n in enumerate(study.SIZES, start=11):
        yield f"figure-{number:02}", errors_figure(rows, n)


def basis_figure() -> Figure:
    """Figure 1: six cubic B-splines, and the ten knots that they need."""
    figure, ax = _new(1, "six cubic B-splines", "The range of x is that of the stand-in data.", 2.7)
    basis = bspline_basis(study.SPAN * np.array([1, 2]) / 3, domain=(0, study.SPAN))
    # Three more intervals on each side make it possible to draw the end ones whole.
    t = basis.knot_vector
    x = np.linspace(t[0], t[-1], 600)
    whole = bspline_basis(t[1:-1], domain=(t[0], t[-1])).design(x)[:, 3:-3]
    ax.axvspan(0, study.SPAN, color="0.93", label="range of x")
    for values, color in zip(whole.T, PALETTE, strict=False):
        ax.plot(x, np.where(values > 0, values, np.nan), color=color)
    _draw_crosses(ax, t)
    ax.set(xlabel="$x$", ylabel="$B_j(x)$", ylim=(0, 0.75))
    ax.legend(loc="upper right", handlelength=1.2)
    return figure


def fit_figure(number: int) -> Figure:
    """Figure 2, 3, 5, 6 or 7: data, knots, the curve and the scaled B-splines that sum to it."""
    x, y, curve = study.illustration(number)
    spline = curve.to_scipy()
    placement = {6: "equipotent", 7: "modified"}.get(number, "equidistant")
    numbers = f"mAIC = ${curve.score:.1f}$, $\\lambda_\\mathrm{{YO}}$ = {curve.likelihood_lam:.1e}"
    figure, ax = _new(number, f"{placement}, $m$ = {len(spline.c)}, {numbers}", PICKED)
    scaled = bspline_basis(curve.knots, domain=(0, study.SPAN)).design(ALONG) * spline.c
    scaled[scaled == 0] = np.nan
    parts = ax.plot(ALONG, scaled, color=COLORS[placement], linestyle=(0, (3, 2)), linewidth=0.8)
    parts[0].set_label("$a_j B_j$")
    ax.plot(ALONG, curve(ALONG), color=COLORS[placement], linewidth=2.2, label="fit")
    draw_truth(ax, ALONG, study.stand_in_trend(ALONG))
    circles = {"markerfacecolor": "white", "markeredgecolor": "0.2", "markeredgewidth": 1}
    draw_data(ax, x, y, label="data", markersize=4.5, alpha=1, **circles)
    _draw_crosses(ax, np.array([0, *curve.knots, study.SPAN]))
    _frame_curves(ax, curve(ALONG))
    return figure


def search_figure() -> Figure:
    """Figure 4: the least mAIC for each number of equidistant knots."""
    figure, ax = _new(4, "mAIC against the number of equidistant knots", PICKED, 3.0)
    trace = study.illustration(4)[2].trace.set_index("asked")["score"]
    counts = trace.index + study.OUTER_KNOTS
    ax.plot(counts, trace, "o-", color=COLORS["equidistant"])
    for m in (14, 19):
        point = (m + 4, trace[m - 4])
        above = (m + 3, trace[m - 4] + 14)
        ax.annotate(f"$m$ = {m}", point, above, ha="center", arrowprops={"arrowstyle": "->"})
    ax.set(xlabel="knots as the paper counts them, $K + 8$", ylabel="mAIC", xticks=counts[::2])
    # A single cubic scores so badly that it would flatten all the rest.
    ax.set_ylim(trace.min() - 3, trace.iloc[1:].max() + 3)
    ax.text(counts[0], trace.iloc[1:].max() + 1, f"↑ {trace[0]:.0f}", ha="center", va="top")
    return figure


def replicates_figure(placement: str, seed: int = 0, noise: float = study.SIGMA) -> Figure:
    """Figure 8, 9 or 10: the curves fitted to the study's first ten data sets of 20 points."""
    number = 8 + study.PLACEMENTS.index(placement)
    figure, ax = _new(number, f"{placement}, ten data sets, $n$ = 20", STAND_IN, 3.0)
    x, y = study.data_sets(20, 10, seed, noise)
    fitted = np.array([fit(x, column, **study.methods()[placement])(ALONG) for column in y.T])
    lines = ax.plot(ALONG, fitted.T, color=COLORS[placement], linewidth=1, alpha=0.8)
    lines[0].set_label("fits")
    draw_truth(ax, ALONG, study.stand_in_trend(ALONG))
    draw_data(ax, x, np.full(len(x), -0.96 * LIMIT), color="0.2", label="values of $x$", zorder=3)
    _frame_curves(ax, fitted)
    return figure


def errors_figure(rows: pd.DataFrame, n: int) -> Figure:
    """Figure 11 or 12: box plots of the mean squared error, with its mean marked."""
    rows = rows[rows["n"] == n]
    title = f"errors over {rows['replicate'].nunique():,} data sets, $n$ = {n}"
    figure, ax = _new(11 + study.SIZES.index(n), title, STAND_IN)
    plot_losses(rows, ax=ax)
    means = rows.groupby("method", observed=True)["loss"].mean()
    ax.plot(ax.get_xticks(), means, "D", color="black", mfc="white", ms=6, zorder=3, label="mean")
    ax.legend(loc="upper right", handletextpad=0)
    return figure


def _new(number: int, title: str, note: str, height: float = 3.4) -> tuple[Figure, Axes]:
    figure, ax = plt.subplots(figsize=(WIDTH, height), layout="constrained")
    ax.set_title(f"After the paper's Figure {number}: {title}")
    figure.supxlabel(note, x=0.01, ha="left", fontsize=9.5, color="0.35")
    return figure, ax


def _draw_crosses(ax: Axes, knots: Array) -> None:
    """The paper marks its knots with +."""
    draw_knots(ax, knots, marker="+", markersize=10, mew=1.5, clip_on=False, label="knots")


def _frame_curves(ax: Axes, fitted: Array) -> None:
    """Fix the frame, and say how far a curve goes if it leaves it."""
    ax.set(xlabel="$x$", ylabel="$y$", ylim=(-LIMIT, LIMIT))
    legend = ax.legend(
        loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1.4, borderaxespad=0
    )
    extreme = fitted.flat[np.abs(fitted).argmax()]
    if abs(extreme) > LIMIT:
        note = f"off the scale\nto {extreme:,.1f}".replace("-", "−")
        legend.set(title=note, alignment="left")
        legend.get_title().set_fontsize(9.5)
