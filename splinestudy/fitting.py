"""`fit`, the one way in."""

import warnings
from collections.abc import Iterable
from typing import Any

from splinestudy._inputs.data import read_table
from splinestudy._inputs.keywords import read_options
from splinestudy._inputs.options import Options
from splinestudy._inputs.sample import Sample
from splinestudy._inputs.values import flag
from splinestudy.practice import default
from splinestudy.result import Fit
from splinestudy.selection import failures
from splinestudy.solver import Solution


class CorrelatedResidualsWarning(UserWarning):
    """Neighbouring residuals resemble each other, uncorrected, so the bands are too narrow.

    `fit` looks for this only where it chooses the number of knots. `Fit.summary` tests any fit.
    """


def solve(sample: Sample, options: Options) -> list[Solution]:
    """Solutions that between them answer for each of the sample's responses."""
    if options.remedies is None:
        return options.choose_knots(sample, options)
    return default.solve(sample, options, options.remedies)


def fit(
    x: Any,
    y: Any,
    *,
    penalty: Any = None,
    knots: Any = "auto",
    candidates: Iterable[int] | None = None,
    placement: str | None = None,
    min_width: float | None = None,
    criterion: str | None = None,
    lam: float | None = None,
    df: float | None = None,
    lam_grid: Iterable[float] | None = None,
    degree: int = 3,
    order: int | None = None,
    weights: Any = None,
    domain: Any = None,
    adaptive: bool | None = None,
    noise: Any = None,
    periodic: bool = False,
    robust: bool = False,
) -> Fit:
    """Fit a penalized spline to y against x.

    The curve g minimizes Σ wᵢ(yᵢ − g(uᵢ))² + λ·J(g). Here u is x with the domain mapped to [0, 1],
    and the positive weights are scaled to mean 1, so λ does not depend on any units.

    The default starts from a cubic spline with 35 quantile knots, a penalty on curvature and REML.
    It checks the residuals, and remedies what it finds: fine detail, sharp features, uneven x, and
    noise that is not plain. Give any of `penalty`, `knots`, `placement`, `criterion`, `lam` or
    `lam_grid`, and you get the textbook's model instead, just as you named it.

    Parameters
    ----------
    x, y
        Two columns of equal length, paired by position. x may hold dates or durations. Rows with
        a missing value are left out, with a warning.
    penalty
        J: ``"derivative"`` (the integrated squared derivative), ``"difference"`` (a P-spline) or
        ``"truncated"`` (a ridge on the truncated-power coefficients). Or a ready-made penalty with
        its knots, from `Fit.keywords` or `penalties.split`.
    knots
        A number of interior knots (at most 3,000), their positions, or a rule. ``"auto"`` starts
        from 35, and takes more, up to 1,120, if the residuals call for them. ``"fixed"`` takes a
        quarter of the distinct x, up to 35. ``"myopic"`` and ``"full"`` search the `candidates`.
        ``"all"`` puts a knot at every x.
    candidates
        The numbers of interior knots to search. By default 5, 10, 20, 40, 80 and 160, cut to what
        the distinct x allow.
    placement
        ``"quantile"``, ``"equidistant"``, ``"equipotent"`` or ``"modified"``. By default quantile
        under the derivative penalty, and equidistant under the other two.
    min_width
        The narrowest interval that ``"modified"`` allows, as a share of the domain. By default
        1/20.
    criterion
        ``"reml"`` (the default), ``"aicc"``, ``"bic"``, ``"cv"``, ``"gcv"`` or ``"maic"``. λ is
        at its lowest true minimum: a dip near interpolation does not count as one.
    lam, df
        Set λ, or the effective degrees of freedom. The criterion then only scores the fit.
    lam_grid
        Take the best of exactly these values of λ.
    degree
        The degree of the spline, from 0 to 10.
    order
        The order of the difference or derivative, from 1 to 10: 2 by default, and 1 for the
        derivative of a linear spline. The truncated penalty has none.
    weights
        Precision weights, proportional to 1/variance. A row of weight 0 takes no part in the fit.
    domain
        The interval (low, high) that the spline covers. By default the range of x.
    adaptive
        Whether the penalty varies along x. With ``knots="auto"`` the knots then also move to where
        the curve is rough. Left out, the default tries it if the residuals call for it.
    noise
        ``"auto"`` finds the kind of noise, and is the default. ``"independent"`` is the default of
        a textbook's model. ``"correlated"`` (between neighbouring x), ``"shared"`` (by rows with
        the same x) or ``"spread"`` (varying along x) estimates that kind. A `Fit.noise` fixes it.
    periodic
        The curve repeats, with `domain` as its period. x may then lie outside the domain. Without
        `domain`, the first and the last x are taken for the same point of the cycle.
    robust
        Play down outlying y, by taking the noise to be Student's t on 4 degrees of freedom. The
        curve then follows the bulk of the data, which for a skewed y is not its mean. `sigma` and
        the prediction band describe that bulk too.

    Returns
    -------
    Fit
        The curve, its bands and its diagnostics.

    Examples
    --------
    >>> import numpy as np
    >>> import splinestudy as ss
    >>> x = np.linspace(0, 1, 200)
    >>> y = np.sin(6 * x) + np.random.default_rng(1).normal(0, 0.2, 200)
    >>> curve = ss.fit(x, y)
    >>> bool(abs(curve(0.25) - np.sin(1.5)) < 0.1)
    True
    >>> round(ss.fit(x, y, penalty="difference", knots=12, df=7).edf, 6)
    7.0
    """
    keywords = dict(locals())
    table = read_table(x, y, weights, domain, flag("periodic", periodic))
    options = read_options(table.sample, keywords)
    (solution,) = solve(table.sample, options)
    failed, reason = failures(solution, options.smoothness)
    if failed[0]:
        raise ValueError(reason)
    if solution.warning:
        warnings.warn(solution.warning, CorrelatedResidualsWarning, stacklevel=2)
    return Fit(table, options, solution)
