"""Remedies that change the noise."""

from dataclasses import replace

import numpy as np

from splinestudy._evaluation import evaluate
from splinestudy._inputs.options import Penalty
from splinestudy._inputs.sample import make_sample
from splinestudy.knots import equidistant
from splinestudy.practice import correlation
from splinestudy.practice.checks import group_starts
from splinestudy.practice.explanation import Explanation, most_convincing
from splinestudy.practice.guards import REML
from splinestudy.practice.noise import Spread, scatter_within_ties
from splinestudy.practice.residuals import row_residuals
from splinestudy.selection import lowest_minimum
from splinestudy.solver import Decomposition

COPIES = 1 - 1e-7  # of the variance: tied rows that share more are copies, however few they are
TIED = 1.2  # rows for each distinct x: fewer ties cannot tell how much they share
AGREEMENT = 2.3  # standard errors, which nine or ten distinct x can seldom reach
GROUP_ROWS = 4  # the fewest rows whose mean square is worth taking the logarithm of
MOST_GROUPS = 60  # enough to follow a spread that swells and shrinks a few times
QUIETEST = 1e-3  # of the mean variance: where y is constant, the weights must not run away


def share_ties(current: Explanation) -> Explanation:
    """Give each distinct x an error of its own, beside that of each row. Copies share all."""
    sample = current.sample
    scatter, df = scatter_within_ties(sample, current.noise)
    weights = sample.row_weights
    own = scatter / df
    shared = 0.5
    for _ in range(2):
        current = current.refit(replace(current.noise, shared=shared))
        mean_own = np.mean(1 / sample.by_site(weights))
        common = current.variance * (shared + (1 - shared) * mean_own) - own * mean_own
        shared = float(np.clip(common / (abs(common) + own), 1e-6, 1))
    return current.refit(replace(current.noise, shared=shared))


def ties_agree(shared: Explanation) -> bool:
    """Whether tied rows err the same way at many x, and not only at one heap."""
    sample = shared.sample
    if shared.noise.shared > COPIES:
        return True
    errors = sample.weighted(sample.y - evaluate(shared.model.basis, shared.coefficients, sample.u))
    counts = sample.by_site(np.ones(sample.n))
    products = sample.by_site(errors[:, 0]) ** 2 - sample.by_site(errors[:, 0] ** 2)
    products /= counts**1.5
    return bool(products.sum() > AGREEMENT * np.linalg.norm(products))


def correlate(current: Explanation, must: bool) -> Explanation:
    """Whiten by the likeliest correlations. A slower noise that also fits is their rival."""
    proposal = correlation.propose(current)
    if proposal.gain <= 0 and not must:
        return current
    best = current.refit(replace(current.noise, correlations=proposal.likeliest))
    if current.sample.n > TIED * len(current.sample.sites.values):
        best = share_ties(best)  # correlated noise belongs to each x, so its tied rows share it
    if proposal.slower:
        best.rivals = [(0.5, best.refit(replace(best.noise, correlations=proposal.slower)))]
    return best if must else most_convincing(current, best)


def reweight(current: Explanation) -> Explanation:
    """Smooth the logarithm of the residuals' variance against the rank of x, and weight by it."""
    whitened = current.model.sample
    starts = group_starts(whitened, min(whitened.n // GROUP_ROWS, MOST_GROUPS))
    if len(starts) < 3:
        return current
    counts = np.diff(starts, append=whitened.n)
    residuals = row_residuals(current)[:, 0]
    residuals *= current.noise.spread_on(whitened.axis, whitened.u)
    variances = np.add.reduceat(residuals**2, starts) / counts
    logs = np.log(variances + QUIETEST * variances.mean() + 1e-300)

    ranks = (starts + counts / 2) / whitened.n
    groups = make_sample(ranks, logs[:, None], counts.astype(float), whitened.axis)
    knots = equidistant([0, 1], min(len(starts) // 3, 8))
    model = Decomposition(groups, Penalty("derivative", 3, 2, False).on(knots))
    lam = lowest_minimum(model, REML)[0]

    # Tied rows all get the spread at their middle rank.
    rows = np.linspace(0, whitened.n - 1, 2 * MOST_GROUPS).astype(int)
    places = np.unique(whitened.u[rows])
    middles = whitened.u.searchsorted(places) + whitened.u.searchsorted(places, side="right")
    log_spread = evaluate(model.basis, model.coefficients(lam)[:, 0], middles / 2 / whitened.n) / 2
    log_spread -= np.log(np.mean(np.exp(2 * np.interp(whitened.u, places, log_spread)))) / 2
    spread = Spread(whitened.axis, places, log_spread, parameters=model.edf(lam)[0] - 0.5)
    weighted = current.refit(replace(current.noise, _spread=spread))
    for weight, rival in current.rivals:
        weighted.rivals.append((weight, rival.refit(replace(rival.noise, _spread=spread))))
    return weighted
