"""Remedies that change the knots or the penalty. Each returns its best try."""

from dataclasses import replace

import numpy as np

from splinestudy.knots import equipotent, quantile
from splinestudy.penalties import Split
from splinestudy.practice import adaptive
from splinestudy.practice.explanation import Explanation, Remedy
from splinestudy.practice.guards import REML
from splinestudy.practice.layout import Layout, pulled, swings

MOST_KNOTS = 1120  # the default takes no more, as its time grows with the cube of the count
KNOTS_PER_HALF_WAVE = 3.5  # seven knots to a cycle follow it, and its first overtone too
LOOSER = 8  # neighbouring pulls add up, and the ends of the chord are no typical values of y
HARDER = 8.0 ** np.arange(8)  # the strengths of successive pulls: the last all but fixes the chord
PLAINER = 2  # in the score, against more knots or a log scale: a draw goes to the plainer fit


def lay_out(current: Explanation, layout: Layout, count: int) -> Explanation:
    """Fit again on this many knots, and on those that the layout adds."""
    penalty = current.options.penalty
    knots = layout.fill(current.options.place(current.sample.sites, count))
    found = current.refit(parts=penalty.finish(layout.penalty(penalty, knots)))
    found.layout = layout
    if layout.pole is not None:
        note = "x is bunched at one end, so the penalty is stiffer where x is sparse"
        found.applied["log scale"] = Remedy(PLAINER, note)
    return found


def add_knots(current: Explanation, half_waves: float, least_edf: float) -> Explanation:
    """Take enough knots for a wave of this frequency, and REML's best λ with at least this edf."""
    count = 2 * current.asked
    if "knots" not in current.applied:
        count = max(count, int(KNOTS_PER_HALF_WAVE * half_waves))
    count = min(count, MOST_KNOTS, len(current.sample.sites.values) - 2)
    how = REML._replace(least_edf=least_edf)
    rough = replace(current, options=current.options._replace(smoothness=how))
    found = lay_out(rough, current.layout, count)
    note = f"the curve has a cycle or fine detail, so it took {found.asked} knots"
    found.applied["knots"] = Remedy(PLAINER, note)
    return found


def vary_penalty(current: Explanation, move_knots: bool) -> Explanation:
    """Let the penalty vary along x. λ is then the geometric mean of its local values."""
    options = current.options
    move_knots &= options.place in (quantile, equipotent)
    adapted = adaptive.adapt(
        current, options.penalty, options.smoothness, current.layout, move_knots
    )
    if adapted is None:
        return current
    parts, score = adapted
    assert parts.stiffness is not None
    lam = float(np.exp(np.log(parts.stiffness).mean()))
    parts = Split(parts.basis, parts.free, parts.penalized * np.sqrt(lam), parts.stiffness / lam)
    at_lam = REML._replace(lam=lam)
    found = current.refit(parts=parts, how=at_lam)
    # The shape was fitted to these data, so its own REML score flatters it.
    charge = score - found.score[0]
    if options.penalty.periodic:
        found = current.refit(parts=options.penalty.finish(parts), how=at_lam)
    if move_knots:
        found.options = options._replace(knots_in_words="crowded where the curve is rough")
    note = "the curve is rougher in some places than in others, so the penalty varies along x"
    found.applied["adaptive"] = Remedy(charge, note, sets_lam=True)
    return found


def pull_across_gaps(current: Explanation) -> Explanation:
    """In a gap, expect the curve to stray from the chord about as far as y does from its mean.

    Wherever it still swings out of the range of y, pull again, and harder. A pull adds no
    knowledge, so the band comes from a looser one.
    """
    gaps = np.vstack([current.layout.gaps, swings(current)])
    if not len(gaps):
        return current
    gaps = np.unique(gaps, axis=0)
    at_lam = REML._replace(lam=float(current.lam[0]))
    strength = current.variance / (np.var(current.sample.y) + current.sample.rounding[0])
    loose = current.refit(parts=pulled(current, gaps, strength / LOOSER), how=at_lam)
    found = current
    for harder in HARDER:
        found = current.refit(parts=pulled(found, gaps, harder * strength), how=at_lam)
        gaps = swings(found)
        if not len(gaps):
            break
    found.rivals = [(weight, pull_across_gaps(rival)) for weight, rival in current.rivals]
    found.rivals.append((1 - sum(weight for weight, _ in current.rivals), loose))
    note = "x has gaps, across which the curve is pulled toward a straight line"
    found.applied["gaps"] = Remedy(0, note, sets_lam=True)
    return found
