"""Kinds of noise, and how each turns a sample into one whose noise is plain."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import toeplitz

from splinestudy._inputs.columns import Axis
from splinestudy._inputs.sample import Sample, whitener
from splinestudy._inputs.values import number
from splinestudy._typing import Array

FEWEST_FOR = {"correlated": 24, "shared": 4, "spread": 3}  # distinct x, to estimate each kind
KINDS = tuple(FEWEST_FOR)
CHARGE = 4  # in the score, for each parameter of the noise: chance gains as much one time in forty


class Spread(NamedTuple):
    """The logarithm of the standard deviation, at some places on an axis."""

    axis: Axis
    places: Array
    logs: Array
    parameters: float  # that its estimate is worth


@dataclass(frozen=True, eq=False)
class Noise:
    """The noise about a curve. To assume it, pass it to `fit`: ``noise=ss.Noise([0.5])``.

    Attributes
    ----------
    correlations
        Between the errors at distinct x that are 1, 2, … places apart. Further lags follow from the
        autoregression that has these. Empty for independent noise.
    shared
        The share of the variance that rows with the same x have in common.
    """

    correlations: tuple[float, ...] = ()
    shared: float = 0.0
    _spread: Spread | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "correlations", tuple(np.ravel(self.correlations).tolist()))
        number("shared", self.shared, 0, 1)
        if self.correlations and not np.linalg.eigvalsh(toeplitz([1, *self.correlations]))[0] > 0:
            raise ValueError(f"no noise has the correlations {self.correlations}")

    @property
    def kinds(self) -> tuple[str, ...]:
        """The names of what was found, as `fit` takes them. Empty for plain noise."""
        found = bool(self.correlations), self.shared > 0, self._spread is not None
        return tuple(kind for kind, is_found in zip(KINDS, found, strict=True) if is_found)

    def spread(self, x: Any) -> Any:
        """The standard deviation at x, as a multiple of the fit's `sigma`."""
        if self._spread is None:
            return np.ones(np.shape(x))[()]
        axis = self._spread.axis
        return self.spread_on(axis, axis.read("x", x)).reshape(np.shape(x))[()]

    def spread_on(self, axis: Axis, u: Array) -> Array:
        if self._spread is None:
            return np.ones(len(u))
        if axis != self._spread.axis:
            u = self._spread.axis.read("x", axis.restore(u))
        return np.exp(np.interp(u, self._spread.places, self._spread.logs))

    def variance(self, axis: Axis, u: Array, weights: Array | float) -> Array:
        """The variance of observations with these weights, as a multiple of σ²."""
        return self.spread_on(axis, u) ** 2 * (self.shared + (1 - self.shared) / weights)

    def apply(self, sample: Sample) -> Sample:
        """The sample with this noise built in. Tied rows that are not independent become one."""
        if not self.kinds:
            return sample
        weights = sample.row_weights
        if self.pools(sample):
            totals = sample.by_site(weights)
            y = sample.by_site(weights[:, None] * sample.y) / totals[:, None]
            sites = sample.sites._replace(first_rows=None, rows=len(totals))
            sample = sample._replace(u=sites.values, y=y, sites=sites)
            weights = totals
        weights = 1 / self.variance(sample.axis, sample.u, weights)
        return sample._replace(weights=weights, correlations=self.correlations, memory=None)

    @property
    def charge(self) -> float:
        """What its freedom to fit the data adds to a score."""
        parameters = self._spread.parameters if self._spread else 0
        return CHARGE * (parameters + bool(self.correlations) + bool(self.shared))

    def pools(self, sample: Sample) -> bool:
        return sample.sites.first_rows is not None and bool(self.shared or self.correlations)

    def __repr__(self) -> str:
        return f"<Noise: {self.in_words()}>"

    def in_words(self) -> str:
        """What was found, for a summary."""
        found = []
        if self.correlations:
            found.append(f"neighbours correlate by {self.correlations[0]:.2f}")
        if self.shared:
            found.append(f"rows with the same x share {self.shared:.0%} of their variance")
        if self._spread:
            found.append(f"the spread varies {np.exp(np.ptp(self._spread.logs)):.1f}-fold along x")
        return "; ".join(found) or "independent, with one spread"


PLAIN = Noise()


def scatter_within_ties(sample: Sample, noise: Noise) -> tuple[float, int]:
    """The weighted sum of squares of tied rows about their means, and its degrees of freedom."""
    weights = sample.row_weights / noise.spread_on(sample.axis, sample.u) ** 2
    y = sample.y[:, 0]
    means = sample.by_site(weights * y) / sample.by_site(weights)
    counts = sample.by_site(np.ones(sample.n)).astype(int)
    scatter = np.dot(weights, (y - means.repeat(counts)) ** 2)
    return max(float(scatter), float(sample.rounding[0])), sample.n - len(means)


def whitening_charge(sample: Sample, noise: Noise, whitened: Sample) -> float:
    """What a REML score of the whitened sample lacks, to be a score of the sample's own y."""
    charge = 0.0 if whitened.weights is None else -np.log(whitened.weights).sum()
    if noise.correlations:
        scales = np.log(whitener(noise.correlations).diagonal())
        charge -= 2 * (scales.sum() + (whitened.n - len(scales)) * scales[-1])
    if noise.pools(sample):
        # The likelihood of the rows, given their means.
        scatter, df = scatter_within_ties(sample, noise)
        weights = sample.row_weights / noise.spread_on(sample.axis, sample.u) ** 2
        charge += df * (np.log(2 * np.pi * scatter / df) + 1)
        charge += np.log(sample.by_site(weights)).sum() - np.log(weights).sum()
    return float(charge)
