"""One account of a data set: a curve, a noise, and the remedies that led to them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from splinestudy._inputs.options import Options, Smoothness
from splinestudy._inputs.sample import Sample
from splinestudy._typing import Array
from splinestudy.penalties import Split
from splinestudy.practice.checks import SUSPECT, Checks, examine
from splinestudy.practice.layout import EVEN, Layout
from splinestudy.practice.noise import PLAIN, Noise, whitening_charge
from splinestudy.searches import fit_penalty, fixed
from splinestudy.solver import Solution

CLOSE = 6  # in the score: an explanation that is further behind has under a twentieth of the odds
PATTERN = 3  # times the evidence: a likelihood sees little of a pattern that it has no model for


class Remedy(NamedTuple):
    """What a remedy adds to the deviance for its freedom, and what it tells the user."""

    charge: float
    note: str = ""
    sets_lam: bool = False


@dataclass(eq=False, kw_only=True)
class Explanation(Solution):
    """A solution, with all that is needed to make another from it. Each remedy does that."""

    sample: Sample  # as it came, before any whitening
    options: Options
    noise: Noise = PLAIN
    layout: Layout = EVEN
    applied: dict[str, Remedy] = field(default_factory=dict)
    rivals: list[tuple[float, Explanation]] = field(default_factory=list)  # with probabilities
    working: Explanation | None = None  # a robust fit's pseudo-data, which have its uncertainty
    shares: Array | None = None  # of its weight, that each row kept in a robust fit

    @classmethod
    def of(
        cls, solution: Solution, sample: Sample, options: Options, noise: Noise = PLAIN
    ) -> Explanation:
        if isinstance(solution, Explanation):
            return solution
        # The knots are chosen by now, and a rule of the user's own might not pickle.
        options = options._replace(choose_knots=fixed)
        return cls(**vars(solution), sample=sample, options=options, noise=noise)

    @property
    def failed(self) -> bool:
        return bool(np.isinf(self.score[0]))

    @property
    def variance(self) -> float:
        """The estimate of σ²."""
        return self.rss[0] / (self.model.sample.n - self.edf[0])

    @property
    def may_correlate(self) -> bool:
        """Whether the data were left to say if the noise is correlated."""
        remedies = self.options.remedies
        return remedies is not None and remedies.noise in ("auto", "correlated")

    @cached_property
    def checks(self) -> Checks:
        return examine(self)

    @cached_property
    def offset(self) -> float:
        """What makes this model's REML scores comparable with those under any other noise."""
        whitening = whitening_charge(self.sample, self.noise, self.model.sample)
        return 2 * np.log(self.model.pivots).sum() + whitening + self.noise.charge

    @property
    def deviance(self) -> float:
        """The REML score on a scale that all explanations share, with the remedies' charges."""
        charges = sum(remedy.charge for remedy in self.applied.values())
        return float(self.score[0] + self.offset + charges)

    def refit(
        self, noise: Noise | None = None, parts: Split | None = None, how: Smoothness | None = None
    ) -> Explanation:
        """Fit again under another noise or penalty. `how` sets λ for this one fit."""
        whitened = self.model.sample if noise is None else noise.apply(self.sample)
        options = self.options._replace(smoothness=how or self.options.smoothness)
        solution = fit_penalty(whitened, options, parts or self.model.parts)
        if parts is None:
            solution.asked = self.asked
        noise = noise or self.noise
        return replace(self, **vars(solution), noise=noise, applied=dict(self.applied), rivals=[])


def likeliest(*explanations: Explanation) -> Explanation:
    """The explanation with the lowest deviance."""
    return min(explanations, key=lambda explanation: explanation.deviance)


def most_convincing(*explanations: Explanation, doubt: float = 0) -> Explanation:
    """The likeliest, once each is charged for any pattern that it leaves. Close ones are rivals.

    By likelihood alone, correlated noise would beat the true curve on a cycle or a narrow peak.
    `doubt` counts against the first explanation in the choice, but not in the rivals' odds.
    """
    distinct = list(dict.fromkeys(explanations))
    scores = np.array([one.deviance + _pattern_charge(one.checks) for one in distinct])
    best = np.argmin([scores[0] + doubt, *scores[1:]])
    behind = np.maximum(scores - scores[best], 0)
    odds = np.where(behind < CLOSE, np.exp(-behind / 2), 0)
    rivals = []
    for weight, one in zip(odds / odds.sum(), distinct, strict=True):
        rivals += [(weight * share, rival) for share, rival in one.rivals]
        if one is not distinct[best]:
            own = 1 - sum(share for share, _ in one.rivals)
            rivals.append((weight * own, replace(one, rivals=[])))
    distinct[best].rivals = [(weight, rival) for weight, rival in rivals if weight > 0]
    return distinct[best]


def _pattern_charge(checks: Checks) -> float:
    return PATTERN * (max(checks.detail[0], checks.lump[0], SUSPECT) - SUSPECT)
