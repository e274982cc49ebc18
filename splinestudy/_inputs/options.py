"""The keywords of `fit`, once they are checked."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from splinestudy._typing import Array, Mask
from splinestudy.knots import Sites
from splinestudy.penalties import Split, split
from splinestudy.practice.periodic import joined

if TYPE_CHECKING:
    from splinestudy._inputs.sample import Sample
    from splinestudy.practice.noise import Noise
    from splinestudy.solver import Decomposition, Solution

KnotRule = Callable[["Sample", "Options"], list["Solution"]]
Guard = Callable[["Decomposition", "Smoothness", Array, Array], Mask]


class Penalty(NamedTuple):
    """A kind of spline, and the measure of its roughness."""

    name: str
    degree: int
    order: int
    periodic: bool

    def on(self, knots: Array, stiffness: Array | None = None) -> Split:
        """The penalty on these knots."""
        return self.finish(split(self.name, knots, self.degree, self.order, stiffness))

    def finish(self, parts: Split) -> Split:
        """Join the ends, if the curve is to repeat."""
        return joined(parts) if self.periodic else parts


class Smoothness(NamedTuple):
    """How λ is set. At most one of `lam`, `df` and `grid` is given."""

    criterion: str
    guard: Guard  # tells which of the criterion's minima may be taken
    lam: float | None = None
    df: float | None = None
    grid: tuple[float, ...] | None = None
    least_edf: float = 0  # keeps a cycle that the criterion would rather write off as noise


class Remedies(NamedTuple):
    """What the fit may settle by looking at its residuals, and what else goes beyond the papers."""

    knots: bool  # they were left to the fit
    detail: bool  # more knots and a rougher curve, which given knots or a given df rule out
    shape: bool  # of the penalty along x
    noise: str | Noise
    adaptive: bool | None  # None leaves it to the checks
    robust: bool


class Options(NamedTuple):
    """All that is asked of a fit. Knot positions are on [0, 1]."""

    penalty: Penalty
    smoothness: Smoothness
    choose_knots: KnotRule
    knots_in_words: str
    place: Callable[[Sites, int], Array]
    candidates: tuple[int, ...]  # the counts that a search may try
    remedies: Remedies | None  # None for a textbook's recipe
