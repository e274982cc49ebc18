"""Knots and penalties for x that is far from even: bunched at one end, or with wide gaps."""

from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from splinestudy._evaluation import evaluate, fine_grid
from splinestudy._inputs.options import Penalty
from splinestudy._typing import Array, Mask
from splinestudy.penalties import Split, split
from splinestudy.solver import Solution

BUNCHED = 0.25  # half of the distinct x lie within this share of the range from one end
LOG_STEPS = 16  # no interval between knots is wider than the range of log x over this
WIDE = 0.1  # of the range: a narrower gap leaves no room for a swing
EMPTY = 15  # a gap is this many times the spacing beside it, which random x all but never leave
OVERSHOOT = 0.04  # of the range of y: a curve that leaves the range by more is swinging


class Layout(NamedTuple):
    """What is done about the spacing of x.

    A curve that is gentle against log |x − pole| bends far harder near the pole. Weighting the
    curvature by the cube of that distance evens this out, and still leaves straight lines free.
    """

    gaps: Array  # a row for each, with its two ends
    pole: float | None = None

    def fill(self, knots: Array) -> Array:
        """Add knots where the data leave none, so that the curve and its band can bend there."""
        for low, high in self.gaps:
            knots = np.union1d(knots[(knots < low) | (knots > high)], [low, high])
            edges = np.union1d(knots, [0, 1])
            outer = [edges[edges < low].max(initial=-1), edges[edges > high].min(initial=2)]
            for end, beside in zip((low, high), outer, strict=True):
                # Each step into the gap doubles the last.
                first = max(abs(end - beside), (high - low) * 1e-12)
                steps = first * 2.0 ** np.arange(int(np.log2((high - low) / first / 1.5)))
                knots = np.union1d(knots, end + np.sign(end - beside) * steps)
            knots = np.union1d(knots, (low + high) / 2)
        knots = knots[(knots > 0) & (knots < 1)]
        if self.pole is None:
            return knots
        logs = np.log(np.abs(np.concatenate([[0], knots, [1]]) - self.pole))
        pieces = np.ceil(np.abs(np.diff(logs)) * LOG_STEPS / np.ptp(logs)).astype(int)
        added = [
            np.linspace(logs[j], logs[j + 1], count + 1)[1:-1] for j, count in enumerate(pieces)
        ]
        return np.union1d(knots, self.pole - np.sign(self.pole) * np.exp(np.concatenate(added)))

    def penalty(self, penalty: Penalty, knots: Array) -> Split:
        """The penalty on these knots, before the ends of a periodic curve are joined."""
        stiffness = None
        if self.pole is not None:
            logs = np.log(np.abs(np.concatenate([[0], knots, [1]]) - self.pole))
            middles = (logs[1:] + logs[:-1]) / 2
            stiffness = np.exp((2 * penalty.order - 1) * (middles - middles.mean()))
        return split(penalty.name, knots, penalty.degree, penalty.order, stiffness)


EVEN = Layout(np.empty((0, 2)))


def find_layout(sites: Array) -> Layout:
    """What the spacing of these distinct x calls for."""
    layout = Layout(_wide_gaps(sites), _pole(sites))
    return layout if len(layout.gaps) or layout.pole is not None else EVEN


def _pole(sites: Array) -> float | None:
    """The origin of a log scale on which the median x is in the middle, if x is bunched."""
    middle = sites[(len(sites) - 1) // 2] / 2 + sites[len(sites) // 2] / 2
    near = min(middle, 1 - middle)
    if near >= BUNCHED or len(sites) < 5:
        return None
    offset = near**2 / (1 - 2 * near)
    return float(-offset if middle < 0.5 else 1 + max(offset, 1e-12))


def _wide_gaps(sites: Array) -> Array:
    """The ends of each stretch without data that is too wide to be the work of chance."""
    # A wide step must span one of these marks.
    after = sites[1:-1].searchsorted(np.arange(WIDE / 2, 1, WIDE)) + 1
    gaps = []
    for end in sorted(set(after[sites[after] - sites[after - 1] > WIDE])):
        beside = np.diff(sites[max(end - 6, 0) : end + 6])
        if sites[end] - sites[end - 1] > EMPTY * median(beside):
            gaps.append(sites[end - 1 : end + 1])
    return np.reshape(gaps, (-1, 2))


def may_swing(solution: Solution) -> Mask:
    """A spline stays within the range of its coefficients, which clears most responses at once."""
    return np.logical_or.reduce(_beyond(solution.coefficients, solution.model.sample.y))


def swings(solution: Solution) -> Array:
    """The two neighbouring x between which the first response's curve leaves the range of y."""
    if not may_swing(solution)[0]:
        return EVEN.gaps
    model = solution.model
    sites = model.sample.sites.values
    between = fine_grid(model.basis)
    between = between[(between > sites[0]) & (between < sites[-1])]
    after = sites.searchsorted(between)
    u = np.array([sites[after - 1], between, sites[after]])
    curve = evaluate(model.basis, solution.coefficients, u.ravel())
    left, inside, right = _beyond(curve, model.sample.y).reshape(u.shape)
    return np.unique(u[[0, 2]].T[inside & ~left & ~right], axis=0)


def _beyond(values: Array, y: Array) -> Mask:
    top = y.max(axis=0)
    bottom = y.min(axis=0)
    return np.abs(values - (top + bottom) / 2) > (0.5 + OVERSHOOT) * (top - bottom)


def pulled(solution: Solution, gaps: Array, strength: float) -> Split:
    """The penalty, with a pull toward the chord across each gap. It leaves straight lines alone."""
    parts = solution.model.parts
    basis = parts.basis
    rows = []
    for low, high in gaps:
        inside = basis.knots[(basis.knots > low) & (basis.knots < high)]
        u = np.union1d(inside, np.linspace(low, high, 5)[1:-1])
        shares = (u[:, None] - low) / (high - low)
        left, right = basis.design([low, high])
        rows.append(basis.design(u) - (1 - shares) * left - shares * right)
    pull = np.vstack(rows) @ parts.penalized * np.sqrt(strength / solution.lam[0])
    root = np.linalg.qr(np.vstack([pull, np.eye(pull.shape[1])]), mode="r")
    penalized = solve_triangular(root, parts.penalized.T, trans="T").T
    stiffness = np.ones(len(basis.knots) + 1) if parts.stiffness is None else parts.stiffness
    return Split(basis, parts.free, penalized, stiffness)
