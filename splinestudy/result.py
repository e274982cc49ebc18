"""What `fit` returns."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.interpolate import BSpline

from splinestudy import bands, report
from splinestudy._inputs.columns import Scale, keep_time_zone, to_floats
from splinestudy._inputs.data import Table
from splinestudy._inputs.options import Options
from splinestudy._inputs.values import number, one_of, whole_number
from splinestudy._typing import Array
from splinestudy.practice.explanation import Explanation
from splinestudy.practice.influence import leverages, smoother_matrix
from splinestudy.practice.linearity import LinearityTest, against_line
from splinestudy.selection import scan_grid
from splinestudy.solver import Solution

if TYPE_CHECKING:  # the methods import these when called, which keeps `import splinestudy` quick
    import pandas as pd
    from matplotlib.axes import Axes

MAX_MATRIX_ROWS = 10_000


class Fit:
    """A fitted penalized spline. Call it to evaluate the curve.

    Attributes
    ----------
    lam
        The smoothing parameter λ, for x on [0, 1] and weights of mean 1. If the penalty varies
        along x, it is the geometric mean of the local values.
    edf
        The effective degrees of freedom.
    rss
        The residual sum of squares, after any weighting and whitening.
    sigma
        The noise's standard deviation at the mean weight, the root of RSS/(n − edf). NaN if the
        fit leaves under half a degree of freedom.
    noise
        The `Noise` that was found or given: its correlations, and its spread along x.
    score
        The criterion's value.
    n
        The number of rows used.
    knots_asked
        The number of knots before the placement dropped any.

    Examples
    --------
    >>> import splinestudy as ss
    >>> line = ss.fit([0, 1, 2, 3, 4], [1, 3, 5, 7, 9])
    >>> line([0.5, 10]).round(6)
    array([ 2., 21.])
    >>> round(line.predict(2, derivative=1), 6)
    2.0
    """

    def __init__(self, table: Table, options: Options, solution: Solution) -> None:
        self._table = table
        self._axis = table.sample.axis
        self._solution = solution = Explanation.of(solution, table.sample, options)
        self._working = working = solution.working or solution
        self._posterior = bands.Posterior(working, solution.coefficients, working.rivals)
        self.n = table.sample.n
        self.knots_asked = solution.asked
        self.noise = working.noise
        self.lam = float(solution.lam[0])
        self.edf = float(solution.edf[0])
        self.rss = self._posterior.rss
        self.sigma = self._posterior.sigma
        self.score = float(solution.score[0])

    @property
    def knots(self) -> Any:
        """The interior knots, in x's units."""
        return self._axis.restore(self._solution.model.basis.knots)

    @property
    def keywords(self) -> dict[str, Any]:
        """With these, ``ss.fit(x, y_new, **fit.keywords)`` applies the same linear smoother.

        A robust fit gives its final `weights`, and leaves out the correlation of its noise, which
        serves only its smoothness and its bands.
        """
        solution = self._solution
        name, degree, order, periodic = solution.options.penalty
        parts = solution.model.parts
        keywords = {"penalty": name, "knots": self.knots, "degree": degree, "order": order}
        if parts.stiffness is not None:
            keywords = {"penalty": parts}
        keywords["lam"] = self.lam
        keywords["criterion"] = solution.options.smoothness.criterion
        keywords["noise"] = solution.noise if solution.noise.kinds else "independent"
        keywords["domain"] = tuple(self._axis.restore(np.array([0.0, 1.0])))
        keywords["periodic"] = periodic
        if solution.sample.weights is not None:
            weights = solution.sample.weights * self._table.mean_weight
            keywords["weights"] = np.nan_to_num(self._table.in_input_order(weights, 0.0))
        return keywords

    @property
    def likelihood_lam(self) -> float:
        """λ as Yanagihara and Ohtaki write it in their penalized likelihood, `lam` over RSS."""
        return self.lam / self.rss

    def __call__(self, x: Any) -> Any:
        return self.predict(x)

    def predict(self, x: Any, derivative: int = 0) -> Any:
        """The curve at x, or a derivative of it. Past the domain it continues as a straight line.

        For dates and durations, derivatives are per day.
        """
        order = whole_number("derivative", derivative, 0)
        return _shaped(self._in_units(self._posterior.curve(self._to_unit(x), order), order), x)

    def standard_error(self, x: Any, derivative: int = 0) -> Any:
        """The Bayesian standard error of `predict`, which allows for the smoothing's bias."""
        order = whole_number("derivative", derivative, 0)
        errors = self._posterior.errors(self._to_unit(x), order)
        return _shaped(errors / self._axis.width**order, x)

    def interval(
        self,
        x: Any,
        kind: str = "confidence",
        level: float = 0.95,
        weights: Any = None,
        derivative: int = 0,
    ) -> tuple[Any, Any]:
        """The lower and upper edge of a band at x.

        Parameters
        ----------
        kind
            ``"confidence"`` covers the curve at a share `level` of the points, on average along x.
            ``"simultaneous"`` covers the whole curve over the domain. It is built on a rougher
            fit, and so is not symmetric about this one, but it always holds the confidence band.
            ``"prediction"`` covers a new observation, whose error is independent of the data's.
        level
            The coverage aimed at, between 0 and 1.
        weights
            For a prediction band, the new observations' weights, in the units of those fitted.
            By default their mean.
        derivative
            1 gives a band for the slope, and 2 for the curvature.
        """
        kind = one_of("kind", kind, bands.KINDS)
        order = whole_number("derivative", derivative, 0)
        level = number("level", level, 0, 1)
        if level in (0, 1):
            raise ValueError(f"level must lie strictly between 0 and 1, such as 0.95, not {level}")
        if kind != "prediction" and weights is not None:
            raise ValueError("weights is used only with kind='prediction'")
        if kind == "prediction" and order:
            raise ValueError("nobody observes a derivative, so it has no prediction band")
        self._need_sigma()

        u = self._to_unit(x)
        if kind == "simultaneous":
            edges = self._posterior.simultaneous(u, level, order)
        elif kind == "prediction":
            noise = self.noise.variance(self._axis, u, self._relative(weights, len(u)))
            edges = self._posterior.pointwise(u, level, order, noise)
        else:
            edges = self._posterior.pointwise(u, level, order)
        lower, upper = self._in_units(edges, order)
        return _shaped(lower, x), _shaped(upper, x)

    def draws(self, x: Any, count: int, derivative: int = 0, seed: Any = None) -> Array:
        """Plausible curves from the posterior, as an array of shape (count, len(x)).

        Work out any feature of each row, such as the place of its peak, and the quantiles of the
        results are an interval for that feature.
        """
        order = whole_number("derivative", derivative, 0)
        count = whole_number("count", count, 1)
        self._need_sigma()
        curves = self._posterior.draws(self._to_unit(x), count, order, np.random.default_rng(seed))
        return self._in_units(curves, order)

    def linearity_test(self) -> LinearityTest:
        """Test a straight line against a smooth curve. The result has a `statistic` and a `pvalue`.

        This is the restricted likelihood ratio test, under the fit's weights and noise. It uses the
        plain curvature penalty and its own λ, whatever the fit used. Under ``noise="auto"`` the
        line may also plead correlated noise, which ``noise="independent"`` rules out. The null
        distribution is simulated from a fixed seed, and the smallest p-value is 0.0001.
        """
        return against_line(self._working)

    def to_frame(self, x: Any = None) -> pd.DataFrame:
        """A row for each x, with the `fit`, its `standard_error` and its 95% confidence band.

        By default the rows are the distinct x of the data, in rising order.
        """
        import pandas as pd

        u = self._table.sample.sites.values if x is None else self._to_unit(x)
        lower, upper = self._in_units(self._posterior.pointwise(u, 0.95, 0), 0)
        frame = pd.DataFrame({"fit": self._in_units(self._posterior.curve(u), 0)})
        frame = frame.assign(standard_error=self._posterior.errors(u), lower=lower, upper=upper)
        places = self._axis.restore(u) if x is None else keep_time_zone(x)
        places = pd.Series(places if np.ndim(places) == 1 else np.ravel(places)).array
        name = self._table.labels[0]
        frame.insert(0, f"{name} (x)" if name in frame else name, places)
        return frame

    @cached_property
    def fitted(self) -> Array:
        """The curve at each input row, in input order. NaN for a row with a missing value."""
        table = self._table
        used = self._posterior.curve(table.sample.u)
        idle = self._posterior.curve(table.weightless[1])
        return self._in_units(table.in_input_order(used, idle), 0)

    @cached_property
    def residuals(self) -> Array:
        """y less `fitted`."""
        table = self._table
        y = self._in_units(table.sample.y[:, 0], 0)
        return table.in_input_order(y, table.weightless[2]) - self.fitted

    @property
    def leverages(self) -> Array:
        """The diagonal of the smoother matrix, in input order."""
        return self._table.in_input_order(leverages(self._solution), 0.0)

    def smoother_matrix(self) -> Array:
        """S, with ŷ = S·y, over the rows used, in input order. At most 10,000 rows."""
        if self.n > MAX_MATRIX_ROWS:
            raise ValueError(
                f"the smoother matrix is limited to {MAX_MATRIX_ROWS:,} rows, and this fit has "
                f"{self.n:,}: use leverages for its diagonal"
            )
        order = self._table.rows.argsort()
        return smoother_matrix(self._solution)[np.ix_(order, order)]

    @property
    def path(self) -> pd.DataFrame:
        """The criterion against λ at the chosen knots, in columns `lam`, `edf` and `score`."""
        import pandas as pd

        model = self._solution.model
        how = self._solution.options.smoothness
        lam = scan_grid(model) if how.grid is None else np.array(how.grid)
        score = model.score(how.criterion, lam[:, None])[:, 0]
        return pd.DataFrame({"lam": lam, "edf": model.edf(lam), "score": score})

    @property
    def trace(self) -> pd.DataFrame:
        """The search, with a row for each number of knots that it tried.

        The columns are `asked`, `kept`, `lam`, `edf`, `score` and `chosen`.
        """
        import pandas as pd

        attempts = self._solution.attempts or (self._solution.attempt(),)
        table = pd.DataFrame(attempts)
        return table.assign(chosen=table["asked"] == self.knots_asked)

    def to_scipy(self) -> BSpline:
        """The curve as a `scipy.interpolate.BSpline` in x's units.

        It is NaN past the domain, unless periodic. Dates become days since 1970-01-01 UTC, and
        durations become days.
        """
        axis = self._axis
        basis = self._solution.model.basis
        t = axis.low + basis.knot_vector * axis.width
        t[basis.knot_vector == 1] = axis.high  # exactly, or the last x could fall outside
        coefficients = self._in_units(self._posterior.coefficients, 0)
        beyond = "periodic" if axis.periodic else False
        return BSpline(t + axis.scale.origin_in_days, coefficients, basis.degree, beyond)

    def summary(self) -> report.Report:
        """The fit in a table, with what the default found and did, and checks of the residuals.

        Its `values` are the numbers behind the table.
        """
        return report.with_checks(self._describe(), self._working)

    def plot(
        self,
        ax: Axes | None = None,
        band: str | None = "confidence",
        color: Any = None,
        label: str | None = None,
    ) -> Axes:
        """Draw the data, the curve, its knots and a 95% band of this kind, or none.

        Fits on the same axes follow matplotlib's colour cycle, and `label` names each in a legend.
        """
        from splinestudy.plots.fit import plot_fit

        return plot_fit(self, ax, band, color, label)

    def plot_residuals(self, ax: Axes | None = None) -> Axes:
        """Draw the residuals against x, weighted and whitened as the fit has them."""
        from splinestudy.plots.fit import plot_residuals

        return plot_residuals(self, ax)

    def plot_criterion(self, ax: Axes | None = None) -> Axes:
        """Draw the criterion against λ, and mark the λ of this fit."""
        from splinestudy.plots.fit import plot_criterion

        return plot_criterion(self, ax)

    def plot_penalty(self, ax: Axes | None = None) -> Axes:
        """Draw the penalty's strength along x, which an adaptive fit varies."""
        from splinestudy.plots.fit import plot_penalty

        return plot_penalty(self, ax)

    def __repr__(self) -> str:
        return (
            f"<Fit: {self.n} rows, {len(self.knots)} knots, lam={self.lam:.3g}, "
            f"edf={self.edf:.2f}, sigma={self.sigma:.3g}>"
        )

    def _repr_html_(self) -> str:
        return self._describe()._repr_html_()

    def _describe(self) -> report.Report:
        return report.describe(self._table, self._solution, self.sigma)

    def _to_unit(self, x: Any) -> Array:
        u = self._axis.read("x", np.ravel(x) if np.ndim(x) > 1 else x)
        if np.isinf(u).any():
            raise ValueError("x is infinite in places: the curve has values only at finite x")
        return u

    def _in_units(self, values: Array, derivative: int) -> Array:
        """From the centred response on [0, 1] to the units of x and y."""
        if derivative:
            return values / self._axis.width**derivative
        return values + self._table.sample.means[0]

    def _need_sigma(self) -> None:
        if np.isnan(self.sigma):
            raise ValueError(
                f"this fit interpolates its {self.n} points, so it cannot tell the noise: set a "
                "smaller df or a larger lam"
            )

    def _relative(self, weights: Any, count: int) -> Array | float:
        if weights is None:
            return 1.0
        weights = to_floats("weights", weights, Scale())[0]
        if len(weights) not in (1, count) or not (weights > 0).all():
            raise ValueError("weights must be one positive number, or one for each x")
        return weights / self._table.mean_weight


def _shaped(values: Array, x: Any) -> Any:
    """The values in the shape of x: one number, one column or a grid."""
    if np.ndim(x) > 1:
        return values.reshape(np.shape(x))
    return values if np.iterable(x) else float(values[0])
