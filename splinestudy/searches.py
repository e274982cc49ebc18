"""Choose the number of knots, by the rules of Montoya et al. (2014, §4).

Each rule takes a sample and options, and returns a solution for each number of knots that it chose
for some response.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from splinestudy import _banded, criteria, knots
from splinestudy._inputs.options import Options
from splinestudy._inputs.sample import Sample
from splinestudy._typing import Array, Indices, Mask
from splinestudy.penalties import Split
from splinestudy.selection import choose_lam
from splinestudy.solver import Decomposition, Solution


def fit_knots(sample: Sample, options: Options, positions: Array) -> Solution:
    """Decompose the model with these knots, and choose λ."""
    penalty = options.penalty
    how = options.smoothness

    def prepare() -> Decomposition:
        if _banded.is_quicker(sample, options, positions):
            return _banded.Banded(sample, penalty, positions)
        return Decomposition(sample, penalty.on(positions))

    model = sample.remember((penalty, positions.tobytes()), prepare)
    lam, score = sample.remember((model, how), lambda: choose_lam(model, how))
    return Solution(model, lam, score, asked=len(positions))


def fit_count(sample: Sample, options: Options, count: int) -> Solution:
    """Place this many knots, and fit."""
    positions = sample.remember((options.place, count), lambda: options.place(sample.sites, count))
    return replace(fit_knots(sample, options, positions), asked=count)


def fit_penalty(sample: Sample, options: Options, parts: Split) -> Solution:
    """Fit with a ready-made penalty, which brings its own knots."""
    model = Decomposition(sample, parts)
    return Solution(model, *choose_lam(model, options.smoothness), asked=len(parts.basis.knots))


def fixed(sample: Sample, options: Options) -> list[Solution]:
    """The fixed rule (§4.1): the number of distinct x alone decides."""
    return [fit_count(sample, options, knots.fixed_rule(sample.sites))]


@dataclass(frozen=True)
class Search:
    """Try the candidates in rising order until a rule says stop, and keep the best one seen.

    To search with a rule of your own, pass ``knots=Search(stops)`` to `fit`.
    ``stops(criterion, before, after, n)`` gets the scores at two successive candidates, one for
    each response, and marks the responses that should stop.
    """

    stops: Callable[[str, Array, Array, int], Mask]

    def run(self, sample: Sample, options: Options) -> list[Solution]:
        """Search for every response at once."""
        first, *others = options.candidates
        tried = [fit_count(sample, options, first)]
        best = tried[0].score
        chosen = np.zeros(len(best), dtype=np.intp)
        searching = np.ones(len(best), dtype=bool)
        for count in others:
            before = tried[-1]
            after = fit_count(sample, options, count)
            # A draw, but for rounding, goes to the fewer knots. But a candidate that cannot reach
            # a given df has no λ, and any other improves on it.
            is_lower = (after.score < best) & ~np.isclose(after.score, best, rtol=1e-12, atol=0)
            better = searching & (is_lower | np.isnan(before.lam))
            best = np.where(better, after.score, best)
            chosen[better] = len(tried)
            tried.append(after)
            criterion = options.smoothness.criterion
            searching &= ~self.stops(criterion, before.score, after.score, sample.n)
            if not searching.any():
                break
        return _winners(tried, chosen)


def gains_little(criterion: str, before: Array, after: Array, n: int) -> Mask:
    """The myopic search (§4.2) stops once more knots gain under 2%.

    The paper compares 0.98 times the score itself. For a score that is a logarithm, as AICc is,
    that would depend on the units of y. So we compare the variances that the scores stand for.

    Examples
    --------
    >>> gains_little("gcv", np.array([10.0, 5.0]), np.array([5.0, 4.95]), n=100).tolist()
    [False, True]
    """
    before = criteria.log_variance_scale(criterion, before, n)
    after = criteria.log_variance_scale(criterion, after, n)
    return after > before + np.log(0.98)


def never(criterion: str, before: Array, after: Array, n: int) -> Mask:
    """The full search (§4.3) tries every candidate, as do Yanagihara and Ohtaki's five steps."""
    return np.zeros(len(after), dtype=bool)


SEARCHES = {"myopic": Search(gains_little), "full": Search(never)}


def _winners(tried: list[Solution], chosen: Indices) -> list[Solution]:
    """The solutions that some response chose. Of the others only the scores are kept."""
    attempts = tuple(solution.attempt() for solution in tried)
    return [
        replace(tried[place], columns=np.flatnonzero(chosen == place), attempts=attempts)
        for place in np.unique(chosen)
    ]
