"""The order in which remedies are tried, and the check that calls for each."""

from collections.abc import Callable
from functools import partial
from math import inf, log

from splinestudy._inputs.options import Remedies
from splinestudy.practice import curve_remedies, noise_remedies
from splinestudy.practice.checks import SUSPECT, bends_in_patches
from splinestudy.practice.cycles import find_cycle
from splinestudy.practice.explanation import Explanation, likeliest, most_convincing
from splinestudy.practice.layout import Layout
from splinestudy.practice.noise import Noise

DOUBT = 25  # in the score, against correlated noise, times the log of how far it inflates σ²
INFLATED = 2  # times σ²: noise that takes over so much of a fit may have swallowed a chirp
CHASING = 0.5  # edf for each row: so rough a curve would fit correlated noise just as closely
Step = Callable[[Explanation], Explanation]


def explain(plain: Explanation, layout: Layout, remedies: Remedies) -> Explanation:
    """The best account of one response. `base` is always the curve before its noise is sought."""
    if isinstance(remedies.noise, Noise):
        plain = plain.refit(remedies.noise)
    with_noise = partial(_with_noise, wanted=remedies.noise)
    bases = [_with_ties(base, remedies.noise) for base in _laid_out(plain, layout)]
    base_of = {with_noise(base): base for base in bases}
    found = likeliest(*base_of)
    base = base_of[found]

    may_be_patchy = remedies.shape and remedies.detail and remedies.adaptive is None
    if remedies.detail:
        cyclic = _follow_cycles(base, found, with_noise)
        found = cyclic or _follow_detail(base, found, with_noise)
        may_be_patchy &= cyclic is None
    if remedies.adaptive or (may_be_patchy and _is_patchy(base, found)):
        found = _vary_penalty(base, found, with_noise, remedies)
    return curve_remedies.pull_across_gaps(found) if remedies.shape else found


def _laid_out(plain: Explanation, layout: Layout) -> list[Explanation]:
    """The fit with knots in any wide gaps, and on a log scale too if x is bunched."""
    bases = [plain]
    if len(layout.gaps):
        bases = [curve_remedies.lay_out(plain, layout._replace(pole=None), plain.asked)]
    if layout.pole is not None:
        bases.append(curve_remedies.lay_out(plain, layout, plain.asked))
    return bases


def _is_called_for(kind: str, is_suspect: bool, wanted: str | Noise) -> bool:
    # Even if the noise is said to be independent, more knots must not chase a correlation.
    return wanted == kind or (wanted in ("auto", "independent") and is_suspect)


def _with_ties(base: Explanation, wanted: str | Noise) -> Explanation:
    if not _is_called_for("shared", base.checks.shared[0] > SUSPECT, wanted):
        return base
    shared = noise_remedies.share_ties(base)
    if wanted == "shared":
        return shared
    return most_convincing(shared, base, doubt=0 if noise_remedies.ties_agree(shared) else inf)


def _with_noise(base: Explanation, wanted: str | Noise) -> Explanation:
    found = base
    if _is_called_for("correlated", base.checks.alike[0], wanted):
        found = noise_remedies.correlate(base, must=wanted == "correlated")
    if _is_called_for("spread", found.checks.spread[0] > SUSPECT, wanted):
        weighted = noise_remedies.reweight(found)
        found = weighted if wanted == "spread" else likeliest(found, weighted)
    return found


def _follow_cycles(base: Explanation, found: Explanation, with_noise: Step) -> Explanation | None:
    """Follow a clear cycle and then its overtones, even where noise is the likelier account."""
    cyclic = None
    followed = 0.0
    while found.noise.correlations or found.checks.detail[0] > SUSPECT:
        half_waves = find_cycle(found, to_follow=True)
        if half_waves <= followed:
            break
        base = curve_remedies.add_knots(base, half_waves, least_edf=half_waves)
        if base.failed:
            break
        cyclic = found = with_noise(base)
        followed = half_waves
    return cyclic


def _follow_detail(base: Explanation, found: Explanation, with_noise: Step) -> Explanation:
    """Take more knots for as long as they are short, and more explain the data better."""
    while found.checks.detail[0] > SUSPECT or found.checks.saturated[0]:
        half_waves = base.asked / 2
        if found.checks.detail[0] > SUSPECT:
            half_waves = found.checks.half_waves[0]
        base = curve_remedies.add_knots(base, half_waves, least_edf=half_waves / 2)
        if base.failed:
            break
        before = found
        found = most_convincing(found, with_noise(base))
        if found is before or base.asked >= curve_remedies.MOST_KNOTS:
            break
    return found


def _is_patchy(base: Explanation, found: Explanation) -> bool:
    """Whether a sharp feature is left in the residuals, or may have been taken for noise."""
    if found.checks.lump[0] > SUSPECT:
        return True
    if found.noise.correlations:
        return bends_in_patches(base) or found.variance > INFLATED * base.variance
    return found.noise is not base.noise and bends_in_patches(found)


def _vary_penalty(
    base: Explanation, found: Explanation, with_noise: Step, remedies: Remedies
) -> Explanation:
    """A sharp feature can pass for noise. So also vary the penalty before the noise is sought."""
    vary = partial(curve_remedies.vary_penalty, move_knots=remedies.knots)
    in_plain_noise = found if found.noise is base.noise else found.refit(base.noise)
    curve_first = with_noise(vary(in_plain_noise))
    others = [] if remedies.adaptive else [found]
    if found.noise is not base.noise and curve_first.noise is not base.noise:
        # Some of the noise is real, so also vary the penalty under the noise that was found.
        others = [most_convincing(*others, vary(found))]
    doubt = _doubt(others[0], curve_first) if others and found.noise.correlations else 0
    return most_convincing(*others, curve_first, doubt=doubt)


def _doubt(noisy: Explanation, rough: Explanation) -> float:
    """How much likelier correlated noise must be, to replace a curve that leaves far less over."""
    inflation = max(noisy.variance / rough.variance, 1)
    roughness = rough.edf[0] / rough.model.sample.n
    return DOUBT * log(inflation) * max(1 - roughness / CHASING, 0)
