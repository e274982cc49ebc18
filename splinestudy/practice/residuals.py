"""A solution's residuals, in the order of x."""

import numpy as np

from splinestudy._evaluation import evaluate
from splinestudy._typing import Array
from splinestudy.solver import Solution


def row_residuals(solution: Solution, whiten: bool = True) -> Array:
    """A weighted residual for each row and response. Whitened, they should be plain noise."""
    model = solution.model
    residuals = evaluate(model.basis, solution.coefficients, model.sample.u)
    np.subtract(model.sample.y, residuals, out=residuals)
    return model.sample.whitened(residuals) if whiten else model.sample.weighted(residuals)


def site_residuals(solution: Solution, rows: Array) -> Array:
    """One for each distinct x, from those for the rows. Tied rows have no order, so pool them."""
    sample = solution.model.sample
    if sample.sites.first_rows is None:
        return rows
    weights = sample.row_weights
    pooled = sample.by_site(sample.weighted(rows))
    pooled /= np.sqrt(sample.by_site(weights))[:, None]
    return pooled


def series(solution: Solution) -> Array:
    """The first response's residuals for the distinct x, with any correlation left in."""
    return site_residuals(solution, row_residuals(solution, whiten=False))[:, 0]
