"""The checks of the residuals, in words and in numbers."""

import numpy as np
from scipy.special import chdtrc, ndtri

from splinestudy._inputs.columns import Axis
from splinestudy._typing import Array
from splinestudy.practice.checks import BEYOND_CHANCE, FEWEST_ROWS, LEAST_SPARE
from splinestudy.practice.correlation import propose
from splinestudy.practice.cycles import find_cycle
from splinestudy.practice.explanation import Explanation
from splinestudy.practice.residuals import row_residuals

CLEAR = 7  # a check above this is reported: chance gives as much about one time in a hundred
ROUGH = 0.1  # edf for each distinct x: a smoother fit leaves any correlation in plain view
WEAK = 0.1  # a correlation that may go unmentioned
STRONG = 0.6  # and one that a check must be able to see, to be of any use
TOO_FEW = "not tested: too few points, or too little left over"
NAMED = 3  # outliers


def verdicts(solution: Explanation) -> tuple[dict[str, str], dict[str, float]]:
    """A sentence for each check, and the numbers behind them."""
    sample = solution.model.sample
    sites = len(sample.sites.values)
    values = dict.fromkeys(["lag1", "cycle_rows", "spread_pvalue", "outliers"], np.nan)
    if sample.n - solution.edf[0] < LEAST_SPARE or solution.rss[0] <= solution.model.negligible[0]:
        return {"residuals": "too few or too small to test"}, values

    checks = solution.checks
    rows = dict.fromkeys(["correlation", "pattern", "unequal spread"], TOO_FEW)
    if checks.testable[0]:
        values["lag1"] = float(checks.lag1[0])
        rows["correlation"] = _correlation(solution, sites)
        rows["pattern"] = "no clear sign of a cycle, or of detail that the curve misses"
        if half_waves := find_cycle(solution, to_follow=False):
            values["cycle_rows"] = points = 2 * sites / half_waves
            length = f"{points:.1f} points long ({sample.axis.length_in_words(2 / half_waves)})"
            rows["pattern"] = f"a cycle is left in the residuals, {length}"
        elif max(checks.lump[0], checks.detail[0]) > CLEAR:
            rows["pattern"] = "the curve misses some detail: see plot_residuals()"
    if sample.n >= FEWEST_ROWS:
        values["spread_pvalue"] = min(1.0, 2 * float(chdtrc(1, max(checks.spread[0] + 3, 0))))
        is_clear = checks.spread[0] > CLEAR
        rows["unequal spread"] = "the spread changes along x" if is_clear else "no clear sign"
    rows["outliers"], values["outliers"] = _outliers(solution)
    return rows, values


def places_in_words(axis: Axis, u: Array) -> str:
    """The first few of these positions on [0, 1], as a list of numbers or dates."""
    words = (f"{x:.6g}" if isinstance(x, float) else str(x) for x in axis.restore(u[:NAMED]))
    return ", ".join(word.removesuffix(" 00:00:00") for word in words)


def _correlation(solution: Explanation, sites: int) -> str:
    lag1 = solution.checks.lag1[0]
    edf = solution.edf[0]
    found = f"r = {lag1:z.2f} at lag 1"
    if solution.checks.correlated[0]:
        return f"{found}: the errors look correlated, or the curve misses detail"
    is_assumed = not (solution.may_correlate or solution.noise.correlations)
    may_absorb = is_assumed and solution.checks.alike[0] and edf > ROUGH * sites
    if may_absorb and propose(solution).gain > CLEAR:
        return f"{found}, but a smoother curve with correlated errors would fit better"
    hidden = BEYOND_CHANCE / np.sqrt(max(sites - 3 * edf, 1))  # the curve absorbs some itself
    if hidden > STRONG:
        return f"{found}, which says little: the curve could absorb any, on so few points"
    if hidden > WEAK:
        found += f" (one under {hidden:.1f} could hide)"
    return f"{found}: no clear sign"


def _outliers(solution: Explanation) -> tuple[str, float]:
    """Name the rows that normal noise would give in under one data set in two hundred."""
    sample = solution.model.sample
    sizes = np.abs(row_residuals(solution)[:, 0])
    scale = max(np.median(sizes) / ndtri(0.75), sizes.mean())
    limit = -ndtri(0.0025 / len(sizes)) * (1 + 10 / len(sizes))
    far = np.flatnonzero(sizes > limit * scale)
    if not len(far):
        return "none far out", 0.0
    places = places_in_words(sample.axis, sample.u[far[np.argsort(-sizes[far])]])
    return f"{len(far):,} far out, the furthest at x = {places}: see robust=True", float(len(far))
