"""The keywords of `fit`: their defaults, and an error that names the cause for each misuse."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from splinestudy import knots, searches
from splinestudy._inputs.options import KnotRule, Options, Penalty, Remedies, Smoothness
from splinestudy._inputs.sample import Sample
from splinestudy._inputs.values import flag, number, one_of, several, whole_number
from splinestudy._typing import Array
from splinestudy.criteria import CRITERIA
from splinestudy.penalties import PENALTIES, Split
from splinestudy.practice.guards import REML, true_minima
from splinestudy.practice.noise import FEWEST_FOR, KINDS, Noise

RULES = ("auto", "fixed", "myopic", "full", "all")
RECIPE = {"penalty", "knots", "placement", "criterion", "lam", "lam_grid"}
MAX_DEGREE = 10
Given = Mapping[str, Any]


def read_options(sample: Sample, keywords: Given) -> Options:
    """Check the keywords against each other and the sample, and fill in those left out."""
    given = {name: value for name, value in keywords.items() if value is not None}
    if isinstance(given.get("knots"), str) and given["knots"] == "auto":
        del given["knots"]
    penalty = _read_penalty(sample, given)
    rule, in_words, is_search = _read_knots(sample, given, penalty)
    smoothness = _read_smoothness(given, is_search)

    placement = "quantile" if penalty.name == "derivative" else "equidistant"
    placement = one_of("placement", given.get("placement", placement), knots.PLACEMENTS)
    place = knots.PLACEMENTS[placement]
    if "min_width" in given:
        if placement != "modified":
            raise ValueError("min_width is used only with placement='modified'")
        place = partial(place, min_width=number("min_width", given["min_width"], 0, 1))

    candidates = _read_candidates(sample, given, is_search)
    remedies = _read_remedies(sample, given, penalty, smoothness)
    in_words = in_words.format(placement)
    return Options(penalty, smoothness, rule, in_words, place, candidates, remedies)


def _read_penalty(sample: Sample, given: Given) -> Penalty:
    name = given.get("penalty", "derivative")
    degree = whole_number("degree", given.get("degree", 3), 0, MAX_DEGREE)
    if isinstance(name, Split):
        return Penalty("derivative", name.basis.degree, name.free.shape[1], sample.axis.periodic)
    name = one_of("penalty", name, PENALTIES)
    if degree == 0 and "penalty" not in given:
        name = "difference"  # steps have no derivative to penalize
    order = given.get("order", 1 if name == "derivative" and degree == 1 else 2)
    order = whole_number("order", order, 1, MAX_DEGREE)
    if name == "derivative" and order > degree:
        raise ValueError(
            f"a spline of degree={degree} has no derivative of order {order} to penalize: "
            f"order={order} needs degree={order} or more, or penalty='difference'"
        )
    if sample.axis.periodic and name != "derivative":
        raise ValueError("periodic=True needs the derivative penalty, and a degree of 1 or more")

    distinct = len(sample.sites.values)
    needed = degree + 2 if name == "truncated" else order + 1
    if distinct < needed:
        raise ValueError(
            f"x has too few distinct values: {distinct}, where this {name} penalty needs at least "
            f"{needed}"
        )
    return Penalty(name, degree, order, sample.axis.periodic)


def _read_knots(sample: Sample, given: Given, penalty: Penalty) -> tuple[KnotRule, str, bool]:
    """The rule that chooses the knots, its description, and whether it is a search."""
    wanted = given.get("knots", "auto")
    if isinstance(given.get("penalty"), Split):
        if "knots" in given:
            raise ValueError("a ready-made penalty brings its own knots: leave out knots")
        parts = given["penalty"]
        if parts.stiffness is None:
            parts = parts._replace(stiffness=np.ones(len(parts.basis.knots) + 1))
        return _only(searches.fit_penalty, penalty.finish(parts)), "the penalty's own", False
    if isinstance(wanted, searches.Search):
        return wanted.run, "{}, by the search given", True
    if isinstance(wanted, str):
        one_of("knots", wanted, RULES, ", a number of knots, or their positions")
        in_words = f"{{}}, by the rule {wanted!r}"
        if wanted in searches.SEARCHES:
            return searches.SEARCHES[wanted].run, in_words, True
        if wanted != "all":  # under "auto" the remedies replace this rule
            return searches.fixed, in_words, False
        positions = knots.at_every_x(sample.sites)
        _check_limit("knots='all'", len(positions))
        return _only(searches.fit_knots, positions), "one at every x", False
    if np.iterable(wanted):
        positions = _interior(sample.axis.read("knots", wanted))
        return _only(searches.fit_knots, positions), "as given", False
    count = _check_limit("knots", whole_number("knots", wanted, 0))
    return _only(searches.fit_count, count), "{}", False


def _only(fit_one: Any, wanted: Any) -> KnotRule:
    """The rule that has nothing to choose."""
    return lambda sample, options: [fit_one(sample, options, wanted)]


def _read_candidates(sample: Sample, given: Given, is_search: bool) -> tuple[int, ...]:
    if "candidates" not in given:
        return knots.default_candidates(sample.sites) if is_search else ()
    if not is_search:
        raise ValueError("candidates is used only with knots='myopic' or knots='full'")
    listed = several("candidates", given["candidates"])
    counts = sorted({whole_number("candidates", count, 0) for count in listed})
    _check_limit("candidates", counts[-1])
    return tuple(counts)


def _read_smoothness(given: Given, is_search: bool) -> Smoothness:
    setters = [name for name in ("lam", "df", "lam_grid") if name in given]
    if len(setters) > 1:
        raise ValueError(f"{' and '.join(setters)} each set the smoothness: give only one of them")
    how = Smoothness(one_of("criterion", given.get("criterion", "reml"), CRITERIA), true_minima)
    if "lam" in given:
        how = how._replace(lam=number("lam", given["lam"], 0))
    if "df" in given:
        how = how._replace(df=number("df", given["df"], 0))
    if "lam_grid" in given:
        grid = [number("lam_grid", lam, 0) for lam in several("lam_grid", given["lam_grid"])]
        how = how._replace(grid=tuple(sorted(grid)))
    only_zero = max(how.grid) == 0 if how.grid else how.lam == 0 and is_search
    if only_zero and how.criterion == "reml":
        raise ValueError(
            "REML is infinite at λ = 0, so it cannot choose among unpenalized fits: use another "
            "criterion, such as 'gcv'"
        )
    return how


def _read_remedies(
    sample: Sample, given: Given, penalty: Penalty, how: Smoothness
) -> Remedies | None:
    is_recipe = not RECIPE.isdisjoint(given)
    is_ready_made = isinstance(given.get("penalty"), Split)
    noise = given.get("noise", "independent" if is_recipe else "auto")
    if not isinstance(noise, Noise):
        noise = one_of("noise", noise, ("auto", "independent", *KINDS), ", or a fit's noise")

    if noise == "shared" and sample.sites.first_rows is None:
        raise ValueError("noise='shared' is for rows with the same x, and these data have none")
    if noise in KINDS and len(sample.sites.values) < FEWEST_FOR[str(noise)]:
        raise ValueError(f"noise={noise!r} needs {FEWEST_FOR[str(noise)]} distinct x or more")
    if how.criterion == "cv" and noise != "independent":
        raise ValueError("criterion='cv' leaves out single rows, so it needs noise='independent'")

    adaptive = flag("adaptive", given["adaptive"]) if "adaptive" in given else None
    by_reml = how == REML
    if adaptive and (not by_reml or penalty.name != "derivative" or is_ready_made):
        raise ValueError(
            "adaptive=True sets its own derivative penalty by REML: leave out penalty, criterion, "
            "lam, df and lam_grid"
        )
    robust = flag("robust", given.get("robust", False))
    choose_knots = "knots" not in given and not is_ready_made
    if not choose_knots and not adaptive and noise == "independent":
        if not robust:
            return None
        noise = Noise()
    detail = choose_knots and how.df is None
    shape = not is_recipe and penalty.name == "derivative"
    return Remedies(choose_knots, detail, shape, noise, adaptive, robust)


def _check_limit(name: str, count: int) -> int:
    if count > knots.MAX_KNOTS:
        raise ValueError(
            f"{name} asks for {count:,} knots, and the limit is {knots.MAX_KNOTS:,}. Far fewer "
            "give the same curve: try knots='auto'"
        )
    return count


def _interior(positions: Array) -> Array:
    """Sorted knots. One on the boundary is dropped, as the basis already has it."""
    _check_limit("knots", len(positions))
    positions = np.sort(positions)
    if not np.all((positions >= -1e-12) & (positions <= 1 + 1e-12)):
        raise ValueError("knots must lie within the range of x: drop the others, or widen domain")
    positions = positions[(positions > 0) & (positions < 1 - 1e-14)]
    if np.any(positions[1:] == positions[:-1]):
        raise ValueError("knots has a repeated position: give each knot once")
    return positions
