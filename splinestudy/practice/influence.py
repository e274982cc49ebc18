"""How much each row moves the fit: the smoother matrix S = B·V·BᵀΣ⁻¹, under any noise."""

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline

from splinestudy._evaluation import BLOCK
from splinestudy._inputs.sample import chunks, whitener
from splinestudy._typing import Array
from splinestudy.practice.explanation import Explanation


def smoother_matrix(solution: Explanation) -> Array:
    """S, for the sorted rows."""
    design, pulls = design_and_pulls(solution)
    root = solution.model.covariance_root(solution.lam[0])
    return (design @ root) @ (pulls @ root).T


def leverages(solution: Explanation) -> Array:
    """The diagonal of S."""
    design, pulls = design_and_pulls(solution)
    root = solution.model.covariance_root(solution.lam[0])
    blocks = chunks(solution.sample.n, 4 * BLOCK)
    return np.concatenate([np.vecdot(design[rows] @ root, pulls[rows] @ root) for rows in blocks])


def design_and_pulls(solution: Explanation) -> tuple[sparse.csr_array, sparse.csr_array]:
    """B and Σ⁻¹B."""
    sample = solution.sample
    basis = solution.model.basis
    design = BSpline.design_matrix(sample.u, basis.knot_vector, basis.degree, True)
    whitened = solution.model.sample
    operator = sparse.diags_array(np.sqrt(whitened.row_weights))
    if whitened.n < sample.n:  # tied rows became their weighted mean
        weights = sample.row_weights
        ends = np.append(0, sample.by_site(np.ones(sample.n)).cumsum().astype(int))
        sums = sparse.csr_array((weights, np.arange(sample.n), ends))
        operator = operator @ sparse.diags_array(1 / sample.by_site(weights)) @ sums
    if lags := len(whitened.correlations):
        matrix = whitener(whitened.correlations)
        shape = (whitened.n - lags, whitened.n)
        steady = sparse.diags_array(list(matrix[-1]), offsets=range(lags + 1), shape=shape)
        first = sparse.csr_array(matrix[:-1]) @ sparse.eye_array(lags + 1, whitened.n)
        operator = sparse.vstack([first, steady]) @ operator
    return design, sparse.csr_array(operator.T @ (operator @ design))
