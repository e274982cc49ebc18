"""Do the whitened residuals look like plain noise? Each check is scaled like a REML score."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.fft import dct

from splinestudy._inputs.sample import Sample, column_products
from splinestudy._typing import Array, Indices, Mask
from splinestudy.practice.cycles import SHORTEST_FOLLOWED
from splinestudy.practice.residuals import row_residuals, site_residuals
from splinestudy.solver import Solution

SUSPECT = 3  # a check above this is worth trying a remedy for; chance does it once in thirty
FEWEST_SITES = 24  # fewer distinct x cannot show a pattern in their residuals
FEWEST_ROWS = 40  # fewer rows cannot show a change of spread, and misfit would pass for one
LEAST_SPARE = 5  # degrees of freedom: residuals with fewer show the fit, and not the noise
CLIP = 3  # standard deviations: so one wild point is neither a peak nor a change of spread
BLOCKS = 2048  # sums of neighbouring residuals, which show all that the default's knots can follow
GROUPED = 15  # ties that differ this clearly more than their means hold several groups' curves
TAKEN_UP = 1.5  # times edf/n: what smoothing takes from the correlation of neighbouring residuals
ALIKE = 1.5  # standard errors: a smaller correlation of neighbours is not worth a closer look
NEGLIGIBLE = 0.04  # a correlation that costs the band under one point of coverage
WAVE_CHARGE = 0.05  # for each half wave: faint, fast detail cannot repay the knots that it needs
HARMFUL = 0.07  # a correlation that is worth a warning,
BEYOND_CHANCE = 3.5  # if it is this many standard errors too
SATURATED = 0.8  # of the basis: a fit that uses more is held back by its knots, not by λ,
AMPLE = 20  # but with this many x for each coefficient, its residuals show what it misses
WIGGLY = 6  # edf: a gentler fit has no sharp feature to mistake for noise
PATCHY = 0.75  # of the bending: a random smooth curve does about 0.7 of it in the top quarter


class Checks(NamedTuple):
    """The evidence against plain noise, with an entry for each response."""

    testable: Mask  # whether there is enough to look for a pattern in
    lump: Array  # a run of residuals with one sign
    detail: Array  # too much at some band of frequencies
    half_waves: Array  # the frequency of that band, across the distinct x
    spread: Array  # the size of the residuals changes along x
    shared: Array  # tied rows are more alike than the others; negative if less
    lag1: Array  # the correlation of neighbours
    alike: Mask  # whether that is more than smoothing would leave of independent noise
    correlated: Mask  # whether it is beyond chance as it stands, and enough to narrow the bands
    saturated: Mask  # the fit uses nearly all of its basis, on too few x to show what it misses

    def suspect(self) -> Mask:
        patterns = [self.lump, self.detail, self.spread, self.shared]
        return (np.maximum.reduce(patterns) > SUSPECT) | self.alike | self.saturated


def examine(solution: Solution) -> Checks:
    """Run every check that the data are enough for."""
    model = solution.model
    sample = model.sample
    sites = len(sample.sites.values)
    edf = solution.edf
    spare = sites - edf
    rows = row_residuals(solution)
    pooled = site_residuals(solution, rows)

    squares = column_products(pooled, pooled) + sample.rounding
    testable = (squares > model.negligible) & (spare > LEAST_SPARE) & (sites >= FEWEST_SITES)
    total = squares
    shared = np.zeros(len(spare))
    if rows is not pooled:
        total = column_products(rows, rows) + sample.rounding
        shared = _shared(squares, total - squares, spare, sample.n - sites)
        testable &= shared > -GROUPED
        rows /= np.sqrt(total / sample.n)

    # Reflected at the ends, as the cosine transform has it.
    products = column_products(pooled[1:], pooled[:-1]) + (pooled[0] ** 2 + pooled[-1] ** 2) / 2
    lag1 = products / squares * testable
    alike = testable & (lag1 + TAKEN_UP * edf / sites > max(ALIKE / np.sqrt(sites), NEGLIGIBLE))
    correlated = lag1 > max(HARMFUL, BEYOND_CHANCE / np.sqrt(sites))

    pooled /= np.sqrt(squares / np.maximum(spare, 1))
    pooled.clip(-CLIP, CLIP, out=pooled)
    lump, blocks = _lump(pooled)
    detail, half_waves = _detail(blocks, 1 + int(2 * sites / SHORTEST_FOLLOWED))
    spread = _spread(sample, np.abs(rows, out=rows).clip(0, CLIP, out=rows))
    spread *= (total > model.negligible) & (sample.n >= FEWEST_ROWS)
    saturated = testable & (edf > SATURATED * model.rank) & (sites < AMPLE * model.rank)
    lump *= testable
    detail *= testable
    return Checks(
        testable, lump, detail, half_waves, spread, shared, lag1, alike, correlated, saturated
    )


def bends_in_patches(solution: Solution) -> bool:
    """Whether a quarter of the intervals does nearly all of a wiggly fit's bending."""
    model = solution.model
    edges = model.basis.edges
    spline = model.basis.spline(solution.coefficients[:, 0])
    bending = spline((edges[1:] + edges[:-1]) / 2, min(2, model.basis.degree)) ** 2
    if model.parts.stiffness is not None:
        bending *= model.parts.stiffness
    most = np.sort(bending)[-len(bending) // 4 :]
    return bool(solution.edf[0] > WIGGLY and most.sum() > PATCHY * bending.sum())


def group_starts(sample: Sample, groups: int) -> Indices:
    """The first rows of about this many equal groups, none of which splits a tie."""
    starts = np.arange(groups) * sample.n // groups
    ties = sample.sites.first_rows
    return starts if ties is None else np.unique(ties[ties.searchsorted(starts, "right") - 1])


def _shared(between: Array, within: Array, between_df: Array, within_df: int) -> Array:
    """Compare the scatter of the means about the curve with that of the rows about their means."""
    between_df = np.maximum(between_df, 1e-3)
    ratio = between / between_df / (np.maximum(within, 1e-12 * between) / within_df)
    evidence = np.log(ratio) * np.abs(np.log(ratio)) / (2 / between_df + 2 / within_df)
    # A curve that all but passes through the means has left nothing to compare.
    return np.where(between_df < FEWEST_SITES, np.inf, evidence)


def _lump(values: Array) -> tuple[Array, Array]:
    """The evidence for the most one-sided run, and sums of blocks that are again plain noise."""
    charge = 2 * np.log(len(values))  # for looking in so many places
    largest = np.zeros(values.shape[1])
    block = 1
    while len(values) > BLOCKS:
        values = values[:-1:2] + values[1::2]
        block *= 2
        for first in (0, 1):  # in two halves, to save memory
            runs = values[first:-1:2] + values[first + 1 :: 2]
            largest = np.maximum(largest, np.square(runs, out=runs).max(axis=0) / (2 * block))
            del runs
    blocks = values / np.sqrt(block)
    means, widths, _ = _window_means(blocks)
    return np.maximum(largest, (widths * means**2).max(axis=0)) - charge, blocks


def _detail(blocks: Array, most_half_waves: int) -> tuple[Array, Array]:
    """The evidence for the band of frequencies with most excess power, and the band's middle."""
    powers = dct(blocks, axis=0, norm="ortho")[:most_half_waves] ** 2
    means, widths, middles = _window_means(powers)
    excess = np.maximum(means, 1)
    evidence = widths * (excess - 1 - np.log(excess)) - WAVE_CHARGE * middles[:, None]
    return evidence.max(axis=0) - 2 * np.log(len(powers)), middles[evidence.argmax(axis=0)]


def _window_means(values: Array) -> tuple[Array, Array, Array]:
    """The means over many windows of rows, with the windows' widths and middles."""
    starts, ends = _windows(len(values))
    totals = np.zeros((len(values) + 1, values.shape[1]))
    values.cumsum(axis=0, out=totals[1:])
    widths = (ends - starts)[:, None]
    return (totals[ends] - totals[starts]) / widths, widths, (starts + ends - 1) / 2


@lru_cache
def _windows(count: int) -> Indices:
    """The starts and ends of windows of 4, 8, 16, … rows, each overlapping the next by half."""
    found = [np.array([[0], [count]])]
    for width in 2 ** np.arange(2, int(np.log2(count)) + 1):
        starts = np.arange(0, count - width + 1, width // 2)
        found.append(np.array([starts, starts + width]))
    return np.hstack(found)


def _spread(sample: Sample, sizes: Array) -> Array:
    """Compare the residuals' mean size in eight parts of the data, for a trend or any change."""
    starts = group_starts(sample, min(8, sample.n))
    counts = np.append(starts[1:], sample.n) - starts
    sums = np.add.reduceat(sizes, starts)
    mean = sums.sum(axis=0) / sample.n
    variance = column_products(sizes, sizes) / sample.n - mean**2 + 1e-6
    excess = sums - counts[:, None] * mean
    places = starts + (counts - sample.n) / 2
    trend = (places @ excess) ** 2 / (places**2 @ counts + 1e-300) / variance
    any_change = 1 / counts @ excess**2 / variance
    return np.maximum(trend - 3, any_change - 15)  # which chance seldom gives, on 1 and 7 df
