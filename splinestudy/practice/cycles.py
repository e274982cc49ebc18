"""Find a cycle in residuals: a narrow band of frequencies that stands above those beside it.

Correlated noise raises a broad band, so this needs no model of the noise.
"""

import numpy as np
from scipy.fft import dct

from splinestudy._typing import Array, Indices
from splinestudy.practice.residuals import series
from splinestudy.solver import Solution

SHORTEST_FOLLOWED = 5.5  # points: a curve that followed a shorter cycle would all but interpolate
MOST_FOLLOWED = 700  # half waves: the default's most knots give each such cycle three
FLANK = 3  # the frequencies on each side that a band is compared with, in widths of the band
STRICTNESS = 4  # times the log of the count. Chance needs 2, but a false cycle does great harm


def find_cycle(solution: Solution, to_follow: bool) -> float:
    """The half waves that the clearest cycle makes across the domain, or 0 if none is clear.

    A cycle `to_follow` must be slow enough for the knots, and repay its degrees of freedom.
    """
    sites = solution.model.sample.sites.values
    count = fastest = len(sites)
    if to_follow:
        count = min(count, 16 * MOST_FOLLOWED)
        fastest = min(int(2 * count / SHORTEST_FOLLOWED), MOST_FOLLOWED)
    nearest = np.rint(sites * (count - 1)).astype(int)  # of as many evenly spaced places
    powers = _powers(np.bincount(nearest, series(solution), count).astype(float))
    totals = np.append(0, powers.cumsum())

    def level(first: Indices, last: Indices) -> Array:
        first = first.clip(0, count - 1)
        last = last.clip(1, count)
        return (totals[last] - totals[first]) / (last - first)

    strongest = STRICTNESS * np.log(count)
    half_waves = 0.0
    for width in 2 ** np.arange(1, int(np.log2(count / 6))):
        starts = np.arange(2 * width, fastest - width // 2, width // 2)
        ends = starts + width
        below = level(starts - FLANK * width, starts - 1)
        above = level(ends + 1, ends + FLANK * width)
        excess = np.maximum(level(starts, ends) / np.maximum(below, above).clip(1), 1)
        evidence = width * (excess - 1 - np.log(excess))
        if to_follow:
            evidence *= width * (excess - 1) > starts / 2
        if len(starts) and evidence.max() > strongest:
            strongest = evidence.max()
            band = np.arange(count)[starts[evidence.argmax()] :][:width]
            half_waves = float(np.average(band, weights=powers[band]))
    return half_waves


def _powers(values: Array) -> Array:
    """The power at each frequency, with the slope of AR(1) noise taken out, and a mean of 1."""
    lag1 = np.maximum(values[1:] @ values[:-1], 0) / (values @ values + 1e-300)
    cosines = np.cos(np.linspace(0, np.pi, len(values), endpoint=False))
    powers = dct(values, norm="ortho") ** 2 * (1 + lag1**2 - 2 * lag1 * cosines)
    return powers / (powers.mean() + 1e-300)
