"""Apply a study's methods to a batch of data sets that share their x."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from splinestudy._evaluation import evaluate
from splinestudy._inputs.data import read_table
from splinestudy._inputs.keywords import read_options
from splinestudy._inputs.options import Options
from splinestudy._inputs.sample import Sample, column_products, make_sample
from splinestudy._reduction import worth_reducing
from splinestudy._typing import Array, Columns
from splinestudy.fitting import solve
from splinestudy.result import Fit
from splinestudy.searches import fit_count
from splinestudy.selection import failures
from splinestudy.solver import Decomposition

Method = Mapping[str, Any] | Callable[[Array, Array], Any]
Outcome = dict[str, Any]  # an array for each column of the rows, with an entry for each data set
MEASURES = ("loss", "lam", "knots", "edf", "score")
ORACLES = ("best_loss", "best_loss_own")
ROW_KEYWORDS = ("weights", "domain", "periodic")


class Batch:
    """Data sets (the columns of y), each with the truth that its fits are measured against."""

    def __init__(
        self, x: Array, y: Array, truth: Array, grid: Array | None, oracle: bool = False
    ) -> None:
        self.x = x
        self.y = y
        self.truth = np.ascontiguousarray(truth)
        self.grid = grid
        self.points = x if grid is None else grid
        self.measures = MEASURES + (ORACLES if oracle else ())
        self._samples: dict[Any, Sample] = {}  # methods on one domain share their work

    def apply(self, method: Method) -> Outcome:
        """Fit every data set. What a method raises is recorded, and never redrawn."""
        outcome: Outcome = {name: np.full(self.y.shape[1], np.nan) for name in self.measures}
        outcome["failure"] = np.full(self.y.shape[1], None)
        if callable(method):
            self._one_by_one(method, outcome)
        else:
            try:
                keywords = {k: v(self.x.copy()) if callable(v) else v for k, v in method.items()}
                self._all_at_once(keywords, outcome)
            except Exception as error:
                outcome["failure"][:] = _describe(error)
                outcome["loss"][:] = np.nan
        for column in np.flatnonzero(~np.isfinite(outcome["loss"])):
            outcome["failure"][column] = outcome["failure"][column] or "the curve is not finite"
            for name in self.measures:
                outcome[name][column] = np.nan
        return outcome

    def _one_by_one(self, method: Callable[[Array, Array], Any], outcome: Outcome) -> None:
        for column, y in enumerate(self.y.T):
            try:
                result = method(self.x.copy(), y.copy())
                curve = result(self.points.copy()) if callable(result) else result
                if np.iscomplexobj(curve):
                    raise ValueError("a method must return real numbers, not complex ones")
                if np.shape(curve) != self.points.shape or not (
                    callable(result) or self.grid is None
                ):
                    raise ValueError(
                        "a method must return a function of x or, in a study with no grid, one "
                        "fitted value for each x"
                    )
                outcome["loss"][column] = np.mean((np.asarray(curve) - self.truth[:, column]) ** 2)
            except Exception as error:
                outcome["failure"][column] = _describe(error)
                continue
            if isinstance(result, Fit):
                found = result.lam, len(result.knots), result.edf, result.score
                for name, value in zip(MEASURES[1:], found, strict=True):
                    outcome[name][column] = value

    def _read(self, weights: Any = None, domain: Any = None, periodic: bool = False) -> Sample:
        table = read_table(self.x, self.y[:, 0], weights, domain, periodic)
        first = table.sample
        return make_sample(first.u, self.y[table.rows], first.weights, first.axis)._replace(
            memory={}
        )

    def _all_at_once(self, keywords: dict[str, Any], outcome: Outcome) -> None:
        of_rows = {name: keywords.pop(name) for name in ROW_KEYWORDS if name in keywords}
        if "weights" in of_rows:
            sample = self._read(**of_rows)
        else:
            key = (*np.ravel(of_rows.get("domain", ())), of_rows.get("periodic"))
            sample = self._samples[key] = self._samples.get(key) or self._read(**of_rows)
        options = read_options(sample, keywords)
        for solution in solve(sample, options):
            model = solution.model
            columns = solution.columns
            lam = solution.lam[columns]
            responses = model.sample.responses[columns]
            outcome["loss"][responses] = self._loss(model).at(lam, columns)
            outcome["lam"][responses] = lam
            outcome["edf"][responses] = model.edf(lam)
            outcome["knots"][responses] = len(model.basis.knots)
            outcome["score"][responses] = solution.score[columns]
            if "best_loss" in outcome and options.smoothness.grid:
                least = self._loss(model).least(options.smoothness.grid)
                outcome["best_loss_own"][responses] = least[columns]
                outcome["best_loss"][responses] = self._least_of_all(model, options, least)[columns]
            failed, reason = failures(solution, options.smoothness)
            outcome["failure"][responses[failed[columns]]] = reason
            outcome["loss"][responses[failed[columns]]] = np.nan

    def _least_of_all(self, model: Decomposition, options: Options, least: Array) -> Array:
        """The least loss that any candidate's knots allow, also those that a search skipped."""
        for count in options.candidates:
            candidate = fit_count(model.sample, options, count).model
            least = np.minimum(least, self._loss(candidate).least(options.smoothness.grid or ()))
        return least

    def _loss(self, model: Decomposition) -> "_Loss":
        sample = model.sample
        at_data = self.grid is None and sample.weights is None and not sample.axis.periodic
        # From reduced rows, faint components come out too rounded to be orthogonal.
        at_data = at_data and not worth_reducing(sample, model.basis)
        return sample.remember(
            (model, "loss"),
            lambda: _Loss(model, self.points, self.truth.take(sample.responses, axis=1), at_data),
        )


class _Loss:
    """The mean squared error of one model's fits, as a function of λ."""

    def __init__(self, model: Decomposition, points: Array, truth: Array, at_data: bool) -> None:
        self.model = model
        self.count = len(points)
        self.at_data = at_data
        self._least: dict[tuple[float, ...], Array] = {}
        centred = truth - model.sample.means
        if at_data:
            # There the components are orthonormal, so the loss is a sum over their coordinates.
            components = model.components()
            target = components.T @ centred
            centred -= components @ target
            free, self.target = model.z_free - target[: model.free], target[model.free :]
            self.fixed = column_products(centred, centred) + column_products(free, free)
        else:
            self.target = centred
            u = model.sample.axis.to_unit(points)
            self.design = evaluate(model.basis, np.eye(model.basis.size), u)

    def at(self, lam: Array, columns: Columns) -> Array:
        """The loss of these data sets, given one λ for each."""
        model = self.model
        if self.at_data:
            errors = model.z[:, columns] * model.kept(lam).T
        else:
            errors = self.design @ model.coefficients(lam, columns)
        errors -= self.target[:, columns]
        fixed = self.fixed[columns] if self.at_data else 0.0
        return (fixed + column_products(errors, errors)) / self.count

    def least(self, grid: tuple[float, ...]) -> Array:
        """The least loss that any λ of the grid gives."""
        if grid not in self._least:
            model = self.model
            everything = slice(None)
            if self.at_data:
                kept = model.kept(np.array(grid))
                losses = kept**2 @ model.z2
                losses -= 2 * kept @ (model.z * self.target)
            else:
                losses = np.array([self.at(np.array([lam]), everything) for lam in grid])
            self._least[grid] = self.at(np.array(grid)[losses.argmin(axis=0)], everything)
        return self._least[grid]


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
