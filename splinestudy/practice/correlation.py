"""Curve or correlated noise? An approximate REML score for many kinds of noise at once.

The j-th component of a decomposition changes sign j times, so it is nearly a wave of a known
frequency. Stationary noise gives such a wave the variance f(ω), its spectrum. So whitening merely
divides each z² and each s² by f, and no new decomposition is needed. This is Whittle's
approximation.

The noise is ARMA(1, 1): eᵢ = φ·eᵢ₋₁ + aᵢ + θ·aᵢ₋₁. Its spectrum has no peak inside, so it cannot
pass for a cycle.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.fft import dct

from splinestudy._typing import Array
from splinestudy.practice.checks import SUSPECT
from splinestudy.practice.explanation import Explanation
from splinestudy.practice.residuals import series

FEWEST_INDEPENDENT = 12  # noise worth fewer independent points wanders so slowly that it is curve
SLOW_CHARGE = 5  # in the score, for noise that is that slow: taking a curve for it costs dearly
MOST_THETA = 0.7  # beyond this the whitening needs very many lags
THETA_CHARGE = 4  # in the score, for the second parameter
BUMP_SIZES = (10, 30, 100, 300, 1000, 10_000)  # variances of a bumpy curve's waves, over σ²
BUMPS_CHARGE = 4.0  # in the score, for the choice among them
SLOWER = 0.9  # the quantile of slowness that the band allows for: too quick a noise costs coverage
LIKELY = 10  # in the score: the grid closes in on the points within this of the best
BANDS = 48  # of frequency, into which the residuals are gathered
Scorer = Callable[[Array, Array], Array]


class Proposal(NamedTuple):
    """The likeliest correlations, and those of a slower noise that also fits, if one does."""

    likeliest: tuple[float, ...]
    slower: tuple[float, ...] | None
    gain: float  # how far the likeliest lowers the score


def propose(solution: Explanation) -> Proposal:
    """Search φ and θ for one response, whose solution allows for no correlation."""
    if solution.model.rank == solution.model.free:  # there are no waves to compare the noise with
        return Proposal((), None, 0.0)
    score = _scorer(solution)
    sites = len(solution.model.sample.sites.values)
    scores, phi, theta = grid = _search(score, sites, thetas=np.zeros(1))
    independent = scores[0]
    if np.min(scores + _slow_charge(phi, theta, sites)) < independent - SUSPECT:
        grid = np.hstack([grid, _search(score, sites, np.linspace(-MOST_THETA, MOST_THETA, 6))])
    scores, phi, theta = grid[:, _inflation(*grid[1:]).argsort()]
    charged = scores + _slow_charge(phi, theta, sites)
    best = charged.argmin()

    # The band must also allow for noise that is too slow to be chosen.
    belief = np.cumsum(np.exp((scores.min() - scores) / 2) * (_inflation(phi, theta) >= 1))
    slow = belief.searchsorted(SLOWER * belief[-1])
    slower = _correlations(phi[slow], theta[slow]) if slow > best else None
    return Proposal(_correlations(phi[best], theta[best]), slower, independent - charged[best])


def _search(score: Scorer, sites: int, thetas: Array) -> Array:
    """Rows of score, φ and θ. The grid closes in while few of its points are likely."""
    slowness = np.linspace(0, np.log(2 * sites / FEWEST_INDEPENDENT) / 2, 13)  # φ is its tanh
    found = []
    for _ in range(3):
        slow, theta = (axis.ravel() for axis in np.meshgrid(slowness, thetas))
        phi = np.tanh(slow)
        scores = score(phi[:, None], theta[:, None])
        found.append([scores + THETA_CHARGE * (theta != 0), phi, theta])
        scores = scores + _slow_charge(phi, theta, sites)
        likely = scores < scores.min() + LIKELY
        if likely.mean() > 0.2:
            break
        slowness = _closer(slowness, slow[likely])
        thetas = _closer(thetas, theta[likely])
    return np.hstack(found)


def _scorer(solution: Explanation) -> Scorer:
    """The function that scores columns of φ and θ, each under the curve that suits it best."""
    model = solution.model
    sites = len(model.sample.sites.values)
    z2 = model.z2[:, 0]
    waves = np.cos(np.pi * np.maximum(np.arange(model.rank) - 0.5, 0) / sites)
    priors, charges = _curve_priors(solution)
    unfitted = z2 * model.removed(solution.lam)[0] ** 2

    powers = dct(series(solution), norm="ortho") ** 2
    starts = np.unique(np.geomspace(1, sites, BANDS).astype(int) - 1)
    gathered = np.add.reduceat(powers, starts) + 1e-300
    cosines = np.add.reduceat(powers * np.cos(np.pi * np.arange(sites) / sites), starts) / gathered

    def score(phi: Array, theta: Array) -> Array:
        spectrum = _spectrum(phi, theta, waves)
        penalized = spectrum[:, model.free :]
        # What no spline on these knots can fit: the residuals, less their part in the components.
        beyond = 1 / _spectrum(phi, theta, cosines) @ gathered - 1 / penalized @ unfitted
        beyond = np.maximum(beyond, model.negligible)
        variances = penalized[:, None] + priors
        scores = (sites - model.free) * np.log(beyond[:, None] + 1 / variances @ z2)
        scores += np.log(variances).sum(axis=2) + charges
        # The rest of the noise's log determinant.
        rest = np.log((1 + phi) * (1 + theta) / (1 - phi) / (1 - theta))[:, 0]
        return scores.min(axis=1) + rest - np.log(spectrum).sum(axis=1)

    return score


def _curve_priors(solution: Explanation) -> tuple[Array, Array]:
    """Variances that a curve may give the components, a row for each kind, and their charges.

    The penalty's own prior expects ever larger waves as they get slower. It suits a curve of
    several equal bumps so badly that noise would be the likelier account of one. So we also offer
    curves whose waves are all of one size, up to some frequency that the solution does follow.
    """
    s2 = solution.model.s2
    if solution.options.smoothness.least_edf:  # a cycle must stay, which noise would swallow
        return s2 / solution.lam[:, None], np.zeros(1)
    least = max(solution.lam[0], s2[-1] / 1e4)  # correlation can only ask for a larger λ
    lam = np.exp(np.arange(np.log(least), np.log(max(s2[0], least)) + 4, 0.7))
    cutoffs = 4 * (len(s2) / 4) ** np.linspace(0, 1, 10)
    cutoffs = cutoffs[cutoffs < solution.edf[0], None]
    passed = 1 / (1 + (np.arange(1, len(s2) + 1) / cutoffs) ** 10)
    priors = np.vstack([s2 / lam[:, None], *(size * passed for size in BUMP_SIZES)])
    return priors, np.where(np.arange(len(priors)) < len(lam), 0.0, BUMPS_CHARGE)


def _spectrum(phi: Array, theta: Array, cosines: Array) -> Array:
    return (1 + theta**2 + 2 * theta * cosines) / (1 + phi**2 - 2 * phi * cosines)


def _lag1(phi: Array, theta: Array) -> Array:
    return (1 + phi * theta) * (phi + theta) / (1 + 2 * phi * theta + theta**2)


def _inflation(phi: Array, theta: Array) -> Array:
    """The factor by which the noise inflates the variance of a long mean."""
    return 1 + 2 * _lag1(phi, theta) / (1 - phi)


def _slow_charge(phi: Array, theta: Array, sites: int) -> Array:
    slowness = (_inflation(phi, theta) - 1) / max(sites / FEWEST_INDEPENDENT - 1, 1)
    return np.where((slowness < 0) | (slowness > 1.001), np.inf, SLOW_CHARGE * slowness)


def _correlations(phi: Array, theta: Array) -> tuple[float, ...]:
    """Correlations at enough lags for an autoregression to stand in for the moving average."""
    lags = 1 + int(np.log(0.03) / np.log(abs(theta) + 1e-9))
    return tuple((_lag1(phi, theta) * phi ** np.arange(lags)).tolist())


def _closer(grid: Array, likely: Array) -> Array:
    """As many points again, from one step below the likely ones to one step above."""
    step = np.ptp(grid) / max(len(grid) - 1, 1)
    low = max(likely.min() - step, grid[0])
    high = min(likely.max() + step, grid[-1])
    return np.linspace(low, high, len(grid))
