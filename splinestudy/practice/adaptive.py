"""A penalty that varies along x.

The solver writes the penalty as Σ cⱼ², where cⱼ measures the bending near one knot. Here each term
gets its own weight exp(−θⱼ), and REML chooses θ under a prior that makes it drift smoothly. We
average the fits of several priors and orders, and return the one penalty that gives this average.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.ndimage import median_filter
from scipy.special import logsumexp, softmax

from splinestudy import criteria
from splinestudy._inputs.options import Penalty, Smoothness
from splinestudy._inputs.sample import Sample
from splinestudy._typing import Array
from splinestudy.penalties import Split
from splinestudy.practice.checks import CLIP, SUSPECT
from splinestudy.practice.layout import Layout
from splinestudy.practice.residuals import row_residuals, site_residuals
from splinestudy.selection import lowest_minimum
from splinestudy.solver import Decomposition, Solution

PRIORS = ((4.0, 0.3), (8.0, 0.12))  # θ's drift and reach: gentle for a chirp, and sharp for a peak
LEVEL = 3.0  # θ's common standard deviation, as the ordinary λ is only a first guess
LEAST_BENDS = 5  # are half kept at θ = 0: no slope leads away from a λ that flattens the curve
EDF_CHARGE = 1.0  # in the score, as the likeliest fit to a smooth curve is rougher than the closest
LONGEST_STEP = 3  # in θ, as a longer one can overshoot
KNOTS = 60  # enough to crowd round a few features, at a cost that grows as their cube
KNOTS_PER_EDF = 3  # a curve with detail everywhere needs more
CROWDED = 0.75  # knots for each distinct x: with more, interpolation would hide σ
FOLLOWING = 0.6  # of the knots follow a pilot fit. The others are there for what it missed.
FEWEST_SITES = 10  # fewer distinct x cannot show where a curve is rough


class Shape(NamedTuple):
    """The best θ under one prior."""

    theta: Array
    score: float  # minus twice the log likelihood of that prior, by Laplace's approximation
    edf: Array  # the degrees of freedom that each cⱼ uses
    spread: Array  # a root of the penalized part's covariance, in B-spline coefficients


class Family:
    """All weightings of one penalty. So that scores compare, it frees only what `lead` frees."""

    def __init__(self, model: Decomposition, how: Smoothness, lead: "Family | None" = None) -> None:
        self.model = model
        self.size = model.parts.penalized.shape[1]
        reml_lam = lowest_minimum(model, how)[0][0]
        self.lam = float(model.s2[:LEAST_BENDS].min(initial=reml_lam))
        lead = lead or self
        free = lead.model.free
        parabola = model.parts.free[:, free:] / np.sqrt(lead.lam)  # only a higher order has one
        self.columns = np.hstack([model.parts.penalized / np.sqrt(self.lam), parabola])

        # Project out the free part once, so that each θ costs only a small QR factorization.
        design, y, scatter = model.reduced
        whole = np.hstack([design @ lead.model.parts.free, design @ self.columns, y])
        self._data = np.asarray(np.linalg.qr(whole, mode="r"))[free:, free:]
        self._ridge = np.diag(np.append(np.ones(self.columns.shape[1]), np.sqrt(scatter)))
        self._contrasts = model.sample.n - free

    def assess(self, theta: Array) -> tuple[float, Array, Array]:
        """The REML score, each term of the penalty over σ², and a root of the terms' covariance."""
        data = self._data.copy()
        data[:, : self.size] *= np.exp(theta / 2)
        r = lapack.dtpqrt(len(data), min(8, len(data)), self._ridge, data)[0]
        inverse = lapack.dtrtri(r[:-1, :-1])[0]
        # Without a floor, noiseless data would loosen the penalty until rounding took over.
        penalized_rss = np.maximum(r[-1, -1] ** 2, self.model.negligible[0])
        log_determinant = 2 * np.log(np.abs(r.diagonal()[:-1])).sum()
        score = criteria.reml(penalized_rss, log_determinant, self._contrasts)
        bending = (inverse[: self.size] @ r[:-1, -1]) ** 2 * self._contrasts / penalized_rss
        return float(score), bending, inverse

    def climb(self, drift: float, reach: float) -> Shape:
        """Find θ by Fisher scoring, which is Newton's method with the expected Hessian."""
        root = prior_root(self.size, drift, reach)
        identity = np.eye(self.size)
        eta = np.zeros(self.size)  # standard normal under the prior
        for steps_left in reversed(range(20)):
            theta = root @ eta
            score, bending, inverse = self.assess(theta)
            smoother = identity - inverse[: self.size] @ inverse[: self.size].T
            edf = smoother.diagonal()
            edf_slope = edf - np.sum(smoother**2, axis=0)
            # Loosen the penalty where the fit bends more than its degrees of freedom pay for.
            gradient = root.T @ (bending - edf - EDF_CHARGE * edf_slope) / 2 - eta
            factor, step, _ = lapack.dposv(identity + root.T @ smoother**2 @ root / 2, gradient)
            if gradient @ step < 0.3 or not steps_left:  # the score has next to nothing to gain
                break
            eta += step * min(1.0, LONGEST_STEP / np.abs(root @ step).max())
        charge = eta @ eta + 2 * np.log(factor.diagonal()).sum()
        inverse[: self.size] *= np.exp(theta / 2)[:, None]
        return Shape(theta, score + charge, edf, self.columns @ inverse)


def prior_root(size: int, drift: float, reach: float) -> Array:
    """A root of θ's prior covariance: a smooth (Matérn) drift about an uncertain level."""
    places = np.linspace(0, 1 / reach, size)
    apart = np.abs(places - places[:, None])
    covariance = LEVEL**2 + drift**2 * (1 + apart) * np.exp(-apart)
    return np.linalg.cholesky(covariance + 1e-5 * np.eye(size))


def adapt(
    solution: Solution, penalty: Penalty, how: Smoothness, layout: Layout, move_knots: bool
) -> tuple[Split, float] | None:
    """The varying penalty for λ = 1 and its REML score, or None if the data cannot show one."""
    knots = solution.model.basis.knots
    sites = len(solution.model.sample.sites.values)
    if sites < FEWEST_SITES + penalty.order - 2 or not len(knots) or not solution.model.z.any():
        return None
    sample = without_outliers(solution)
    if move_knots:
        finer = layout.penalty(penalty, np.union1d(knots, misfits(solution)))
        knots = layout.fill(follow(Family(Decomposition(sample, finer), how)))

    model = Decomposition(sample, layout.penalty(penalty, knots))
    own = Family(model, how)
    shapes = [own.climb(*prior) for prior in PRIORS]
    for order in (penalty.order - 1, penalty.order + 1):  # one suits a jump, and one a smooth wave
        if 1 <= order <= penalty.degree:
            other = layout.penalty(penalty._replace(order=order), knots)
            family = Family(Decomposition(sample, other, model.reduced), how, own)
            shapes += [family.climb(*prior) for prior in PRIORS]
    merits = np.array([-(shape.score + EDF_CHARGE * shape.edf.sum()) / 2 for shape in shapes])
    weights = softmax(merits)
    spreads = [weight**0.5 * shape.spread for weight, shape in zip(weights, shapes, strict=True)]
    parts = penalty_for(model, np.hstack(spreads))

    # Penalties of different orders have different units, so only the model's own are reported.
    theta = softmax(merits[: len(PRIORS)]) @ [shape.theta for shape in shapes[: len(PRIORS)]]
    stiffness = own.lam * np.exp(-on_intervals(theta, len(knots) + 1))
    if model.parts.stiffness is not None:
        stiffness *= model.parts.stiffness
    score = -2 * logsumexp([-shape.score / 2 for shape in shapes], b=1 / len(shapes))
    if sample is not solution.model.sample:  # the score must answer for the outliers too
        score += Decomposition(solution.model.sample, parts).score("reml", np.ones((1, 1))).item()
        score -= Decomposition(sample, parts, model.reduced).score("reml", np.ones((1, 1))).item()
    return parts._replace(stiffness=stiffness), float(score)


def penalty_for(model: Decomposition, root: Array) -> Split:
    """The penalty under which, at λ = 1, the penalized part has the covariance root·rootᵀ."""
    design = model.reduced.design
    free = model.parts.free
    root = root - free @ np.linalg.lstsq(design @ free, design @ root)[0]
    left, sizes, _ = np.linalg.svd(root, full_matrices=False)
    root = (left * sizes)[:, : model.parts.penalized.shape[1]]
    seen = design @ root
    # If the data give the share κ of the precision, the prior variance is the posterior's/(1 − κ).
    kept, directions = np.linalg.eigh(seen.T @ seen)
    return Split(model.basis, free, root @ directions / np.sqrt(np.maximum(1 - kept, 1e-12)))


def without_outliers(solution: Solution) -> Sample:
    """The sample, with each y that is far from both its neighbours moved to the nearer."""
    sample = solution.model.sample
    residuals = row_residuals(solution)
    beside = CLIP * median_filter(residuals, (3, 1))  # the top of a peak has high neighbours
    is_wild = residuals**2 - beside**2 > (2 * np.log(sample.n) + SUSPECT) * residuals.var()
    if not is_wild.any():
        return sample
    return sample._replace(y=np.where(is_wild, median_filter(sample.y, (3, 1)), sample.y))


def misfits(solution: Solution) -> Array:
    """Knots across each run of large residuals, which a pilot on the old knots could not follow."""
    sites = solution.model.sample.sites.values
    residuals = site_residuals(solution, row_residuals(solution))[:, 0]
    residuals = np.clip(residuals / (residuals.std() + 1e-300), -CLIP, CLIP)
    totals = np.append(0, residuals.cumsum())
    places = np.zeros(0, dtype=int)
    for width in 2 ** np.arange(2, int(np.log2(len(sites)))):
        sums = totals[width :: width // 2] - totals[: -width : width // 2]
        runs = np.flatnonzero(sums**2 / width > 2 * np.log(len(sites)) + SUSPECT)
        places = np.union1d(places, (2 * runs[:, None] + np.arange(5)) * width // 4)  # its quarters
    places = places[(places > 0) & (places < len(sites) - 1)]
    return sites[places[:: 1 + len(places) // (2 * KNOTS)]]


def follow(pilot: Family) -> Array:
    """New knots, crowded where a pilot fit spends its degrees of freedom."""
    edges = pilot.model.basis.edges
    edf = on_intervals(np.maximum(pilot.climb(*PRIORS[-1]).edf, 1e-6), len(edges) - 1)
    count = max(KNOTS, min(int(KNOTS_PER_EDF * edf.sum()), len(edf)))
    count = min(count, int(CROWDED * len(pilot.model.sample.sites.values)))
    reserve = (1 / len(edf) + np.diff(edges)) / 2  # half as the old knots lay, and half evenly
    shares = FOLLOWING * edf / edf.sum() + (1 - FOLLOWING) * reserve
    return np.interp(np.arange(1, count + 1) / (count + 1), np.append(0, shares.cumsum()), edges)


def on_intervals(values: Array, intervals: int) -> Array:
    """Carry a value for each cⱼ over to the intervals between knots."""
    middles = (np.arange(intervals) + 0.5) * len(values) / intervals - 0.5
    return np.interp(middles, np.arange(len(values)), values)
