"""What the default's tuned constants are for. Each test here fails without one of them."""

import numpy as np
import pytest
from scipy.signal import lfilter

import splinestudy as ss
from splinestudy import solver
from splinestudy.practice import checks, correlation, diagnosis, explanation
from splinestudy.studies import curves


def ar1(rng, n, r):
    return lfilter([np.sqrt(1 - r**2)], [1, -r], rng.normal(size=n + 100))[100:]


def data_sets(curve, n, r, count):
    rng, x = np.random.default_rng(0), np.linspace(0, 1, n)
    return [(x, curve(x) + 0.3 * ar1(rng, n, r)) for _ in range(count)]


def mean_loss(curve, sets):
    return np.mean([(ss.fit(x, y).fitted - curve(x)) ** 2 for x, y in sets])


def doppler(x):
    return 2 * np.sqrt(x * (1 - x)) * np.sin(2.1 * np.pi / (x + 0.2))


def quickening(x):
    return 0.8 * np.sin(2 * np.pi * (np.exp(2.4 * x) - 1))


@pytest.fixture
def sizes(monkeypatch):
    """The size of each basis that is decomposed, which measures work without a clock."""
    found, decompose = [], solver.Decomposition.__init__

    def counted(model, sample, parts, *reduced):
        found.append(parts.basis.size)
        decompose(model, sample, parts, *reduced)

    monkeypatch.setattr(solver.Decomposition, "__init__", counted)
    return found


@pytest.mark.parametrize(
    ("module", "constant", "without", "curve", "n", "r"),
    [
        (diagnosis, "DOUBT", 0, doppler, 100, 0.4),
        (diagnosis, "INFLATED", np.inf, quickening, 200, 0.5),
        (diagnosis, "CHASING", np.inf, lambda x: x, 100, 0.8),
        (checks, "WIGGLY", 0, lambda x: x, 100, 0.5),
        (correlation, "SLOW_CHARGE", 0, curves.chirp, 50, 0.3),
        (correlation, "FEWEST_INDEPENDENT", 1.01, curves.chirp, 60, 0.2),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.filterwarnings("ignore::splinestudy.CorrelatedResidualsWarning")
def test_a_constant_lowers_the_loss(monkeypatch, module, constant, without, curve, n, r):
    sets = data_sets(curve, n, r, 40)
    with_it = mean_loss(curve, sets)
    monkeypatch.setattr(module, constant, without)
    assert mean_loss(curve, sets) > 1.03 * with_it


@pytest.mark.parametrize(
    ("module", "constant", "without", "sets"),
    [
        (checks, "WAVE_CHARGE", 0, data_sets(curves.sine, 600, 0, 200)),
        (checks, "AMPLE", np.inf, data_sets(lambda x: 3 * np.sin(25 * x), 3000, 0, 10)),
        (checks, "PATCHY", 0, data_sets(curves.sine, 300, 0.5, 10)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_constant_spares_needless_fits(monkeypatch, sizes, module, constant, without, sets):
    def work():
        sizes.clear()
        for x, y in sets:
            ss.fit(x, y)
        return np.sum(np.power(sizes, 3.0))

    with_it = work()
    monkeypatch.setattr(module, constant, without)
    assert work() > 1.1 * with_it


def test_a_strong_chirp_in_correlated_noise_mostly_stays_in_the_curve():
    sets = data_sets(quickening, 400, 0.6, 20)
    losses = [mean_loss(quickening, [one]) for one in sets]
    assert np.quantile(losses, 0.6) < 0.3**2  # a straight line loses over three times that


def test_plain_noise_seldom_gets_a_closer_look_for_correlation():
    fits = [ss.fit(x, y, knots=35) for x, y in data_sets(curves.sine, 100, 0, 100)]
    assert np.mean([fit._solution.checks.alike for fit in fits]) < 0.2


def test_a_close_rival_widens_the_band(monkeypatch):
    sets = data_sets(curves.sine, 100, 0.3, 60)
    with_it = [ss.fit(x, y).standard_error(0.5) for x, y in sets]
    monkeypatch.setattr(explanation, "CLOSE", 1e-9)
    without = [ss.fit(x, y).standard_error(0.5) for x, y in sets]
    assert np.count_nonzero(np.divide(with_it, without) > 1.05) >= 5


def test_plain_noise_is_seldom_called_anything_else():
    found = [bool(ss.fit(x, y).noise.kinds) for x, y in data_sets(curves.sine, 200, 0, 200)]
    assert np.mean(found) < 0.05


def test_one_repeated_x_is_not_taken_for_a_shared_error():
    ((x, y),) = data_sets(curves.sine, 300, 0.6, 1)
    x[1] = x[0]
    assert ss.fit(x, y).noise.kinds == ("correlated",)


def test_a_cycle_too_fast_for_the_knots_does_not_hide_a_slower_one():
    x = np.arange(8000)
    slow = np.sin(2 * np.pi * x / 200)
    y = slow + 2 * np.sin(2 * np.pi * x / 8) + np.random.default_rng(0).normal(0, 0.3, len(x))
    with pytest.warns(ss.CorrelatedResidualsWarning):
        assert np.mean((ss.fit(x, y).fitted - slow) ** 2) < np.var(slow) / 2


def test_a_harmless_correlation_gets_no_warning_however_certain():
    ((x, y),) = data_sets(curves.sine, 50_000, 0.04, 1)
    report = ss.fit(x, y, noise="independent").summary()
    assert report.values["lag1"] > 5 / np.sqrt(len(x))
    assert report.rows["correlation"].endswith("lag 1: no clear sign")


def test_the_summary_says_how_large_a_correlation_could_hide():
    ((x, y),) = data_sets(curves.sine, 150, 0, 1)
    assert "(one under 0.3 could hide)" in ss.fit(x, y).summary().rows["correlation"]


def test_the_summary_names_only_the_furthest_outliers():
    ((_, y),) = data_sets(curves.sine, 500, 0, 1)
    y[50::100] += [5, 9, 6, 8, 7]
    row = ss.fit(np.arange(500), y).summary().rows["outliers"]
    assert row.startswith("5 far out, the furthest at x = 150, 350, 450:")
