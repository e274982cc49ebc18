"""Play down wild points, by taking the noise to be Student's t.

The likeliest curve is then a weighted fit, with small weights on large residuals. But a criterion
would take those weights for known precisions, overrate the data, and smooth too little. So λ, the
noise and the bands come from Huber's pseudo-data: the curve, plus each residual as it pulls on the
curve. Least squares on them has the robust fit's variance.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import ndtri

from splinestudy._inputs.options import Options
from splinestudy._inputs.sample import Sample
from splinestudy._typing import Array
from splinestudy.practice.checks import CLIP
from splinestudy.practice.explanation import Explanation
from splinestudy.practice.influence import design_and_pulls
from splinestudy.practice.verdicts import places_in_words
from splinestudy.selection import failures
from splinestudy.solver import Solution

DF = 4  # of Student's t: it costs about a tenth more error on normal noise
WINDOW = 7  # rows in the running median of the start, which ignores three wild ones in a row
ROUNDS = 2  # the first only finds the wild points, and the second chooses λ without them
SETTLED = 1e-3  # a change in the weights that no longer shows in the curve
MOST_STEPS = 100  # in case the weights never settle
SLIGHT = 0.15  # of its weight: normal noise leaves a row so little about once in ten thousand


def solve_robustly(
    sample: Sample, options: Options, plainly: Callable[[Sample], list[Solution]]
) -> Solution:
    """The robust solution for one response. `plainly` solves by least squares."""
    tamed = _clipped(sample)
    for _ in range(ROUNDS):
        pseudo_data = sample._replace(y=tamed[:, None])
        working = Explanation.of(plainly(pseudo_data)[0], pseudo_data, options)
        if failures(working, options.smoothness)[0][0]:
            return working
        curve, shares = _settle(sample, working)
        tamed = curve + shares * (sample.y[:, 0] - curve) / _mean_slope(shares)
    return _weighted(sample, working, shares)


def played_down(shares: Array, sample: Sample) -> tuple[str, int]:
    """Which rows lost nearly all their weight, in words, and how many."""
    count = int(np.count_nonzero(shares < SLIGHT))
    if not count:
        return f"none: every row keeps over {SLIGHT:.0%} of its weight", 0
    places = places_in_words(sample.axis, sample.u[shares.argsort()[:count]])
    words = f"{count:,} played down to under {SLIGHT:.0%} of their weight"
    return f"{words}, the furthest at x = {places}", count


def _clipped(sample: Sample) -> Array:
    """y, kept near its running median. That follows peaks and cycles, which a pilot fit may not."""
    y = sample.y[:, 0]
    if sample.n < WINDOW:
        return y
    median = median_filter(y, WINDOW, mode="mirror")
    # Steps hold the slope as well as the noise, so the ends of a steep curve are left alone.
    steps = sample.weighted(np.diff(y)[:, None], slice(1, None))
    limit = CLIP * np.median(np.abs(steps)) / ndtri(0.75) / np.sqrt(2)
    if sample.weights is not None:
        limit = limit / np.sqrt(sample.weights)
    return np.clip(y, median - limit, median + limit)


def _settle(sample: Sample, working: Explanation) -> tuple[Array, Array]:
    """The likeliest curve under this penalty and noise, and the share of its weight a row keeps."""
    model = working.model
    y = sample.y[:, 0]
    variances = working.noise.variance(sample.axis, sample.u, sample.row_weights)
    spare = max(sample.n - working.edf[0], 1)
    design, pulls = design_and_pulls(working)

    curve = design @ working.coefficients[:, 0]
    squares = (y - curve) ** 2 / variances
    scale2 = np.median(squares)
    shares = np.ones(sample.n)
    for _ in range(MOST_STEPS):
        before = shares
        shares = DF / (DF + squares / (scale2 + model.negligible[0] / sample.n))
        # A full step to the pseudo-data can overshoot. This shorter one has the same fixed point.
        root = model.covariance_root(working.lam[0] * _mean_slope(shares))[:, : model.rank]
        pull = pulls.T @ (curve + shares * (y - curve))
        curve = design @ (root @ (root.T @ pull))
        squares = (y - curve) ** 2 / variances
        scale2 = (DF + 1) / DF * (shares @ squares) / spare
        if np.abs(shares - before).max() < SETTLED:
            break
    return curve, shares


def _mean_slope(shares: Array) -> float:
    """How much a residual's pull grows with the residual, on average. Under least squares, 1."""
    return float(np.mean(shares * (2 * shares - 1)))


def _weighted(sample: Sample, working: Explanation, shares: Array) -> Explanation:
    """The robust curve as a weighted fit to the real y, with the working solution's uncertainty."""
    weights = shares * sample.row_weights
    how = working.options.smoothness
    if working.noise.correlations:
        # Whitening would magnify the unevenness of the weights. Without it a fit that is as smooth
        # is nearly as good, and the bands do allow for the correlation.
        how = how._replace(lam=None, df=working.edf[0])
    elif how.lam is None and how.df is None:
        rescaled = working.lam[0] * _mean_slope(shares) / weights.mean()
        how = how._replace(lam=working.lam[0] if how.grid else rescaled)
    reweighted = replace(working, sample=sample._replace(weights=weights / weights.mean()))
    found = reweighted.refit(replace(working.noise, correlations=()), how=how._replace(grid=None))
    return replace(
        found, attempts=working.attempts, warning=working.warning, working=working, shares=shares
    )
