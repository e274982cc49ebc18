"""What a solution says of the curve and its uncertainty, on [0, 1] and for the centred response."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtr, stdtrit

from splinestudy._evaluation import BLOCK, evaluate, fine_grid, unit_errors
from splinestudy._inputs.sample import chunks
from splinestudy._typing import Array
from splinestudy.bases import Basis
from splinestudy.solver import Decomposition, Solution

KINDS = ("confidence", "simultaneous", "prediction")
LEAST_RESIDUAL_DF = 0.5  # with less, the estimate of σ collapses and Student's t explodes
UNDERSMOOTHING = 10  # a tenth of λ leaves about a tenth of the bias
UNDERSMOOTHING_VARIED = 50  # a penalty that varies along x was fitted to the data, and hides more


class Posterior:
    """One response's curve and its uncertainty. Each rival solution comes with its probability."""

    def __init__(
        self, solution: Solution, coefficients: Array, rivals: Sequence[tuple[float, Solution]] = ()
    ) -> None:
        self.model = solution.model
        self.basis = solution.model.basis
        self.coefficients = coefficients[:, 0]
        self.lam = float(solution.lam[0])
        self.rss = float(solution.rss[0])
        self.residual_df = self.model.sample.n - solution.edf[0]
        self.sigma = np.nan
        if self.residual_df >= LEAST_RESIDUAL_DF:
            self.sigma = float(np.sqrt(self.rss / self.residual_df))
        self._rivals = [(weight, Posterior(rival, rival.coefficients)) for weight, rival in rivals]

    @cached_property
    def root(self) -> Array:
        return self.model.covariance_root(self.lam)

    def curve(self, u: Array, derivative: int = 0) -> Array:
        return evaluate(self.basis, self.coefficients, u, derivative)

    def errors(self, u: Array, derivative: int = 0) -> Array:
        """Standard errors. A rival adds its own variance, and its distance from this curve."""
        own = self._own_errors(u, derivative)
        variance = own**2
        for weight, rival in self._rivals:
            apart = rival.curve(u, derivative) - self.curve(u, derivative)
            variance += weight * (rival.errors(u, derivative) ** 2 + apart**2 - own**2)
        return np.sqrt(variance)

    def pointwise(self, u: Array, level: float, derivative: int, noise: Array | float = 0) -> Array:
        """A band's two edges. `noise` is a new observation's variance, as a multiple of σ²."""
        errors = np.sqrt(self.errors(u, derivative) ** 2 + noise * self.sigma**2)
        half = stdtrit(self.residual_df, (1 + level) / 2) * errors
        return self.curve(u, derivative) + np.array([-half, half])

    def simultaneous(self, u: Array, level: float, derivative: int) -> Array:
        """The edges of a band that holds the whole curve, and the pointwise band too."""
        coefficients, root = undersmoothed(self.model, self.lam)
        centre = evaluate(self.basis, coefficients, u, derivative)
        multiplier = tube_multiplier(self.basis, root, level, self.residual_df, derivative)
        half = multiplier * self.sigma * unit_errors(self.basis, root, u, derivative)
        if self._rivals:
            own = self._own_errors(u, derivative)
            half *= np.maximum(self.errors(u, derivative) / (own + 1e-300), 1)
        lower, upper = self.pointwise(u, level, derivative)
        return np.array([np.minimum(lower, centre - half), np.maximum(upper, centre + half)])

    def draws(self, u: Array, count: int, derivative: int, rng: np.random.Generator) -> Array:
        """Curves from the posterior, one to a row. Each has its own σ, and its own solution."""
        weights = [weight for weight, _ in self._rivals]
        sources = [*(rival for _, rival in self._rivals), self]
        chosen = rng.choice(len(sources), count, p=[*weights, max(1 - sum(weights), 0)])
        curves = np.empty((count, len(u)))
        for place in np.unique(chosen):
            source = sources[place]
            rows = np.flatnonzero(chosen == place)
            df = source.residual_df
            sigmas = source.sigma * np.sqrt(df / rng.chisquare(df, len(rows)))
            shocks = rng.standard_normal((source.root.shape[1], len(rows))) * sigmas
            coefficients = source.coefficients[:, None] + source.root @ shocks
            curves[rows] = evaluate(source.basis, coefficients, u, derivative).T
        return curves

    def _own_errors(self, u: Array, derivative: int) -> Array:
        return self.sigma * unit_errors(self.basis, self.root, u, derivative)


def undersmoothed(model: Decomposition, lam: float) -> tuple[Array, Array]:
    """A rougher fit's coefficients, and a root of the covariance that noise alone gives them.

    The Bayesian errors allow for the bias on average along x. That is too much for a gentle curve
    and too little at a peak, and a promise about every x at once feels both. So we shrink the bias
    instead, and pay in variance.
    """
    factor = UNDERSMOOTHING if model.parts.stiffness is None else UNDERSMOOTHING_VARIED
    # A criterion may flatten a gentle bend into a line. Keep at least half of the first two bends.
    lam = min([lam / factor, *model.s2[:2]])
    kept = np.concatenate([np.ones(model.free), model.kept(np.array(lam))])
    root = model.covariance_root(lam)[:, : len(kept)] * np.sqrt(kept)
    return model.coefficients(np.array([lam]))[:, 0], root


def tube_multiplier(
    basis: Basis, root: Array, level: float, residual_df: float, derivative: int = 0
) -> float:
    """The multiple of the standard error that holds the whole curve, by the tube formula.

    The standardized error at u is the noise projected on a unit vector, which traces a path on a
    sphere as u moves. The longer the path, the more chances the error has to leave the band.
    """
    u = fine_grid(basis)
    length = 0.0
    for rows in chunks(len(u) - 1, BLOCK):
        path = evaluate(basis, root, u[rows.start : rows.stop + 1], derivative)
        path /= np.linalg.norm(path, axis=1, keepdims=True) + 1e-300
        chords = np.linalg.norm(np.diff(path, axis=0), axis=1)
        length += 2 * np.arcsin(np.minimum(chords / 2, 1)).sum()

    def excess(c: float) -> float:
        crossings = length / np.pi * (1 + c * c / residual_df) ** (-residual_df / 2)
        return float(crossings + 2 * stdtr(residual_df, -c) - (1 - level))

    return float(brentq(excess, 0, 1e6)) if excess(1e6) < 0 else np.inf
