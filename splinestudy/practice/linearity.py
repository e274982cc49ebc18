"""Is the curve more than a straight line? The test of Crainiceanu and Ruppert (2004)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from splinestudy import criteria, knots
from splinestudy.penalties import split
from splinestudy.practice.correlation import FEWEST_INDEPENDENT
from splinestudy.practice.default import FIRST_COUNT
from splinestudy.practice.explanation import Explanation
from splinestudy.practice.guards import REML
from splinestudy.practice.noise import Noise
from splinestudy.selection import scan_grid
from splinestudy.solver import Decomposition

SIMULATIONS = 9_999  # a p-value of 0.05 is then good to ±0.002


class LinearityTest(NamedTuple):
    """Twice the log of the restricted likelihood ratio, and how often a line gives as much."""

    statistic: float
    pvalue: float


def against_line(solution: Explanation) -> LinearityTest:
    """Test under the solution's noise, but with the plain penalty, which y had no part in."""
    sample = solution.model.sample
    sites = len(sample.sites.values)
    if sample.axis.periodic:
        raise ValueError("a sloping line cannot repeat, so a periodic fit has no linearity test")
    if sites < 3 or sample.n < 4:
        raise ValueError("a linearity test needs 3 distinct x, and 4 rows with errors of their own")
    count = min(max(solution.asked, FIRST_COUNT), sites - 2)  # enough to see a bend
    parts = split("derivative", knots.quantile(sample.sites, count))
    plain = replace(solution, sample=sample)
    tried = []

    def line_score(correlations: tuple[float, ...]) -> float:
        found = plain.refit(Noise(correlations), parts, REML._replace(lam=1.0))
        scores = found.model.score("reml", scan_grid(found.model)[:, None])[:, 0]
        scores += found.offset
        tried.append((scores[-1], scores.min()))
        return scores[-1]

    line_score(sample.correlations)
    if solution.may_correlate and sites > FEWEST_INDEPENDENT:
        # A curve takes up the noise's slow waves, and hides a correlation that a line would show.
        # So the line gets to choose its own, which the curve may then use too.
        most = np.log(sites / FEWEST_INDEPENDENT) / 2  # the correlation is its tanh
        search = {"bounds": (0, most), "options": {"xatol": 0.02}}
        minimize_scalar(lambda slowness: line_score((np.tanh(slowness),)), **search)
    line, curve = np.min(tried, axis=0)
    statistic = float(line - curve)
    return LinearityTest(statistic, _pvalue(Decomposition(sample, parts), statistic))


def _pvalue(model: Decomposition, statistic: float) -> float:
    """About a line the coordinates are independent noise, and the ratio does not depend on σ."""
    n = model.sample.n
    rng = np.random.default_rng(0)
    z2 = rng.standard_normal((len(model.s), SIMULATIONS)) ** 2
    leftover = rng.gamma((n - model.rank) / 2, 2, SIMULATIONS)  # χ², also on 0 degrees of freedom

    removed = model.removed(scan_grid(model))
    log_determinant = -np.log(removed).sum(axis=1, keepdims=True)
    scores = criteria.reml(leftover + removed @ z2, log_determinant, n - model.free)
    as_large = np.count_nonzero(scores[-1] - scores.min(axis=0) >= statistic)
    return float((1 + as_large) / (1 + SIMULATIONS))
