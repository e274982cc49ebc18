"""Inputs that break other smoothers."""

import array
import datetime
import decimal
import fractions
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import make_lsq_spline

import splinestudy as ss
from splinestudy.criteria import CRITERIA
from splinestudy.knots import PLACEMENTS
from splinestudy.penalties import PENALTIES

X = np.linspace(0, 1, 60)
Y = np.sin(6 * X) + np.random.default_rng(0).normal(0, 0.2, 60)
FIT = ss.fit(X, Y)
quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
methods = st.fixed_dictionaries(
    {},
    optional={
        "penalty": st.sampled_from(PENALTIES),
        "criterion": st.sampled_from(CRITERIA),
        "placement": st.sampled_from(list(PLACEMENTS)),
        "knots": st.sampled_from(["fixed", "myopic", 7]),
    },
)


def assert_same(fit, other, tolerance=1e-6):
    assert_allclose([fit.edf, fit.lam], [other.edf, other.lam], rtol=10 * tolerance)
    assert_allclose(fit(X), other(X), atol=tolerance)


@pytest.mark.parametrize(
    ("x_scale", "x_shift", "y_scale", "y_shift"),
    [(1e-9, 0, 1, 0), (1, 1.7e9, 1, 0), (1, 0, 1, 1e9), (1, 0, 1e-12, 0), (1e30, 0, -1e60, 0)],
)
def test_units_do_not_matter(x_scale, x_shift, y_scale, y_shift):
    fit = ss.fit(X * x_scale + x_shift, Y * y_scale + y_shift)
    assert_allclose((fit.fitted - y_shift) / y_scale, FIT.fitted, atol=1e-4)
    assert_allclose([fit.edf, fit.lam], [FIT.edf, FIT.lam], rtol=1e-3)


def test_mirrored_x_moves_only_the_knot_that_has_two_equally_near_x():
    assert_allclose(ss.fit(-X, Y).fitted, FIT.fitted, atol=1e-3)


@quick
@given(st.integers(0, 999), st.floats(-9, 9), st.floats(-9, 9), st.floats(-50, 50), methods)
def test_units_and_row_order_never_matter(seed, x_power, y_power, shift, options):
    rng = np.random.default_rng(seed)
    x = rng.random(120).round(2)
    y, weights = np.sin(6 * x) + rng.normal(0, 0.2, 120), rng.uniform(0.5, 2, 120)
    rows, a, b = rng.permutation(120), 10**x_power, 10**y_power
    fit = ss.fit(x, y, weights=weights, **options)
    moved = ss.fit(
        a * (x[rows] + shift), b * (y[rows] + shift), weights=b * weights[rows], **options
    )
    assert_allclose(moved.fitted / b - shift, fit.fitted[rows], atol=1e-5)
    assert_allclose(moved.residuals / b, fit.residuals[rows], atol=1e-5)
    assert moved.edf == pytest.approx(fit.edf, abs=1e-3)


@pytest.mark.filterwarnings("ignore::splinestudy.CorrelatedResidualsWarning")
@quick
@given(st.integers(0, 999), st.sampled_from([1, 4, 12]), methods)
def test_its_keywords_or_a_recipes_lam_and_knots_give_the_fit_back(seed, power, options):
    rng = np.random.default_rng(seed)
    u = rng.random(80)
    x, y = 3 + 7 * u**power, np.sin(6 * u) + rng.normal(0, 0.2, 80)
    fit = ss.fit(x, y, **options)
    refits = [ss.fit(x, y, **fit.keywords)]
    if options:
        refits.append(ss.fit(x, y, **options | {"lam": fit.lam, "knots": fit.knots}))
    for again in refits:
        assert_allclose(again.fitted, fit.fitted, atol=1e-3 if power == 12 else 1e-7)


@pytest.mark.parametrize("knots", ["auto", "fixed", "full", "all"])
@pytest.mark.parametrize(
    "x",
    [np.repeat(X[::3], 3), np.repeat([0, 0.3, 0.5, 0.8, 1], 12)]
    + [np.repeat(X[::3], 3) + np.tile([0, gap, 2 * gap], 20) for gap in (1e-16, 1e-13, 1e-9)],
    ids=["triples", "five values", "1e-16 apart", "1e-13 apart", "1e-9 apart"],
)
def test_ties_and_near_ties(x, knots):
    fit = ss.fit(x, np.sin(6 * x) + Y - np.sin(6 * X), knots=knots)
    assert np.mean((fit.fitted - np.sin(6 * x)) ** 2) < 0.012
    assert np.isfinite(fit.interval(x)).all()


def test_rules_count_distinct_x():
    x, y = np.tile(X[::3], 3), Y
    assert len(ss.fit(x, y, knots="fixed").knots) == 5
    assert len(ss.fit(x, y, knots=50).knots) == 18
    assert ss.fit(x, y, knots=50).knots_asked == 50
    assert ss.fit(x, y, knots="full").trace["asked"].tolist() == [5, 10, 18]


@pytest.mark.parametrize("n", [60, 1000])
@pytest.mark.parametrize("kind", ["3 decades", "12 decades", "bunched", "bunched right", "outlier"])
def test_the_default_follows_the_curve_where_the_data_are(kind, n):
    u = np.linspace(0, 1, n)
    x = {
        "3 decades": 10 ** (3 * u),
        "12 decades": 10 ** (12 * u),
        "bunched": u**4,
        "bunched right": 1 - (1 - u) ** 4,
        "outlier": np.append(u[:-1], 1e7),
    }[kind]
    fit = ss.fit(x, np.sin(6 * u) + np.random.default_rng(0).normal(0, 0.2, n))
    assert np.mean((fit.fitted - np.sin(6 * u)) ** 2) < 0.04 * 40 / n
    assert_allclose(ss.fit(x, 2 * x + u, lam=1e14).edf, 2, atol=1e-6)


def test_weights_are_relative_and_zero_leaves_a_row_out():
    assert_same(ss.fit(X, Y, weights=np.full(60, 1000)), FIT)
    weights = np.ones(60)
    weights[[0, 7, 8, 59]] = 0
    fit, kept = ss.fit(X, Y, weights=weights), weights > 0
    assert_same(fit, ss.fit(X[kept], Y[kept]))
    assert_allclose(fit.fitted, fit(X))
    assert_allclose(fit.residuals, Y - fit(X), atol=1e-12)


@pytest.mark.parametrize("name", ["x", "y", "weights"])
@pytest.mark.parametrize(
    "with_holes",
    [
        lambda v, holes: np.where(holes, np.nan, v),
        lambda v, holes: np.ma.array(np.where(holes, np.inf, v), mask=holes),
        lambda v, holes: pd.Series(v, dtype="Float64").mask(holes),
        lambda v, holes: pd.Series(v).mask(holes).astype("category"),
        lambda v, holes: [None if hole else value for value, hole in zip(v, holes, strict=True)],
        lambda v, holes: [pd.NA if hole else value for value, hole in zip(v, holes, strict=True)],
    ],
)
def test_missing_rows_are_left_out_and_counted(name, with_holes):
    holes = np.isin(np.arange(60), [0, 20, 21])
    columns = {"x": X, "y": Y, "weights": np.ones(60)}
    with pytest.warns(UserWarning, match="3 of 60 rows") as caught:
        fit = ss.fit(**columns | {name: with_holes(columns[name], holes)})
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert_same(fit, ss.fit(X[~holes], Y[~holes]))
    assert_array_equal(np.isnan(fit.fitted), holes)
    assert_array_equal(np.isnan(fit.residuals), holes)


@pytest.mark.parametrize(
    "convert",
    [
        list,
        tuple,
        iter,
        lambda v: dict(enumerate(v)).values(),
        lambda v: array.array("i", v),
        lambda v: v.astype(np.uint8),
        lambda v: v.astype(np.float16),
        lambda v: v.astype(">f8"),
        lambda v: v.astype(object),
        lambda v: v[:, None],
        lambda v: pd.Series(v, index=v[::-1]),
        lambda v: pd.Series(v, dtype="Int64"),
        lambda v: pd.DataFrame({"a": v}),
        pd.Index,
        pd.Categorical,
        lambda v: [decimal.Decimal(int(k)) for k in v],
        lambda v: [fractions.Fraction(int(k)) for k in v],
    ],
)
def test_any_container_or_numeric_type(convert):
    x, y = np.arange(60) * 4, (50 * Y + 100).round().astype(int)
    expected = ss.fit(x.astype(float), y.astype(float), weights=x + 1.0)
    fit = ss.fit(convert(x), convert(y), weights=convert(x + 1))
    assert_array_equal(fit.fitted, expected.fitted)
    assert_array_equal(np.ravel(fit(convert(x))), expected(x))


def test_options_of_any_numeric_type():
    plain = ss.fit(X, Y, knots="full", candidates=[4, 9], degree=2, lam_grid=[0.5, 2**-10])
    typed = ss.fit(
        X, Y, knots=np.str_("full"), candidates=pd.Series([9.0, 4.0]), degree=np.uint8(2),
        lam_grid=np.array([0.5, 2**-10], dtype=np.float32),
    )  # fmt: skip
    assert_same(plain, typed)
    assert_same(ss.fit(X, Y, knots=np.int8(9), df=np.array(7)), ss.fit(X, Y, knots=9, df=7))


def test_inputs_are_neither_modified_nor_shared():
    x, y, weights = X.copy(), Y.copy(), np.full(60, 2.0)
    fit = ss.fit(x, y, weights=weights)
    assert_array_equal([x, y, weights], [X, Y, np.full(60, 2.0)])
    x[:], y[:], weights[:] = 0, 0, 0
    assert_allclose(fit.residuals, FIT.residuals, atol=1e-9)


DAYS = pd.date_range("2021-03-01", periods=60, freq="D")


@pytest.mark.parametrize(
    "dates",
    [
        DAYS,
        DAYS.as_unit("s").to_numpy(),
        DAYS.as_unit("ns").to_series(),
        DAYS.to_numpy().astype("M8[D]"),
        list(DAYS.date),
        list(DAYS.to_pydatetime()),
        DAYS.to_period("D"),
        DAYS.tz_localize("UTC").tz_convert("Europe/Paris"),
        DAYS - DAYS[5],
        [datetime.timedelta(days=k) for k in range(60)],
        np.arange("1500-01-01", "1500-03-02", dtype="M8[D]"),
    ],
)
def test_dates_and_durations(dates):
    fit = ss.fit(dates, Y)
    assert_allclose(fit.fitted, FIT.fitted, atol=1e-9)
    assert_allclose(fit.predict(dates, derivative=1), FIT.predict(X, 1) / 59, atol=1e-9)
    assert fit(next(iter(dates))) == pytest.approx(FIT(0))
    assert_allclose(ss.fit(dates, Y, knots=fit.knots, lam=fit.lam).fitted, fit.fitted, atol=1e-9)


@pytest.mark.parametrize(
    "convert",
    [pl.from_pandas, pa.array, lambda dates: pa.chunked_array([pa.array(dates)])],
    ids=["polars", "pyarrow", "chunked"],
)
def test_other_libraries_columns_keep_their_time_zone(convert):
    zoned = pd.Series(DAYS.tz_localize("UTC").tz_convert("Asia/Tokyo"))
    dates = convert(zoned)
    fit = ss.fit(dates, pl.Series("level", Y))
    assert fit(dates[3]) == pytest.approx(FIT.fitted[3])
    assert_allclose(fit(zoned), FIT.fitted, atol=1e-9)
    assert str(fit.knots.tz) == "Asia/Tokyo"
    assert fit.to_frame(dates).iloc[3, 0] == zoned[3]


def test_nanosecond_dates_may_span_centuries():
    years = pd.date_range("1700", periods=60, freq="7YS")
    fit, coarse = ss.fit(years.as_unit("ns"), Y), ss.fit(years.as_unit("s"), Y)
    assert_array_equal(fit.fitted, coarse.fitted)
    assert_allclose(fit(fit.knots), coarse(coarse.knots))
    assert fit(np.datetime64("3000-01-01")) == coarse(np.datetime64("3000-01-01"))


def test_the_same_instant_gives_the_same_value():
    zoned = DAYS.as_unit("s").tz_localize("UTC")
    fit = ss.fit(zoned, Y, domain=(zoned[0], zoned[-1]))
    assert_allclose(fit(zoned.as_unit("ns").tz_convert("Asia/Tokyo")), fit.fitted)
    assert fit(pd.Timestamp("2021-03-02 12:00", tz="UTC")) == pytest.approx(FIT(1.5 / 59))
    assert fit.to_scipy()(zoned[3].timestamp() / 86400) == pytest.approx(fit.fitted[3])
    assert np.isnan(fit([zoned[0], pd.NaT])).tolist() == [False, True]
    with pytest.raises(ValueError, match="must hold dates with a time zone, but holds dates"):
        fit(DAYS)
    with pytest.raises(ValueError, match="but holds numbers"):
        fit(3.0)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("y", [0 * X, 0 * X + 0.1, 3 - 2 * X, 1e9 + X])
def test_constants_and_lines_come_back(y, criterion):
    fit = ss.fit(X, y, criterion=criterion)
    assert_allclose(fit.fitted, y, rtol=1e-14, atol=1e-13)
    assert fit.edf == pytest.approx(2, abs=1e-3)
    assert np.isfinite([fit.score, fit.sigma, *fit.interval(0.5, "simultaneous")]).all()


def test_a_curve_without_noise_is_followed_in_silence():
    for n in (8, 60, 5000):
        x = np.linspace(0, 1, n)
        assert_allclose(ss.fit(x, np.sin(3 * x)).fitted, np.sin(3 * x), atol=0.02 / n)


def test_the_limits_of_smoothness():
    for penalty, degree in [("derivative", 1), ("difference", 1), ("truncated", 3)]:
        polynomial = np.polynomial.Polynomial.fit(X, Y, degree)
        assert_allclose(ss.fit(X, Y, penalty=penalty, lam=1e14).fitted, polynomial(X), atol=1e-8)
    free = ss.fit(X, Y, knots=8, lam=0)
    assert_allclose(free.fitted, make_lsq_spline(X, Y, free.to_scipy().t)(X), atol=1e-10)
    for df in (2, 7, 50):
        assert ss.fit(X, Y, df=df).edf == pytest.approx(df)


def test_outside_the_data_the_curve_is_straight_and_the_band_widens():
    for edge, direction in [(0, -1), (1, 1)]:
        x = edge + direction * np.linspace(0, 2, 9)
        assert_allclose(FIT(x), FIT(edge) + FIT.predict(edge, 1) * (x - edge))
        assert_allclose(FIT.predict(x, 1), FIT.predict(edge, 1))
        assert not FIT.predict(x[1:], 2).any()
        lower, upper = FIT.interval(x)
        assert (np.diff(upper - lower) > 0).all()


def test_the_boundary():
    x = 0.1 + 0.7 * X
    fit = ss.fit(x, Y, knots=[x.max(), 0.4, x.min()])
    assert_allclose(fit.knots, [0.4])
    assert fit(x.max()) == pytest.approx(fit.fitted[-1])
    assert_allclose(fit.to_scipy()(x), fit.fitted)


def test_derivatives_are_in_the_units_of_x():
    fit = ss.fit(5 + 30 * X, Y)
    x = np.array([[6.0, 17.3], [20.1, 33.0]])
    for order in range(5):
        assert_allclose(fit.predict(x, order), fit.to_scipy()(x, order), atol=1e-12)
    assert_allclose(fit.predict(x, 1), (fit(x + 1e-5) - fit(x - 1e-5)) / 2e-5, atol=1e-7)


def test_the_default_follows_the_yearly_cycle_of_co2():
    co2 = sm.datasets.co2.load_pandas().data["co2"].dropna()
    fit = ss.fit(co2.index, co2)
    assert len(fit.knots) > 140
    assert fit.sigma < 0.4


def test_a_fit_pickles():
    fit = pickle.loads(pickle.dumps(ss.fit(DAYS, pd.Series(Y, name="level"))))
    assert_allclose(fit.interval(DAYS), FIT.interval(X))
    assert "level" in repr(fit.summary())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"x": ["1.5"] * 59 + ["1,5"]}, r"x holds text, such as '1,5'.*decimal="),
        ({"x": pd.Series(["03/04/2021"] * 60)}, r"'03/04/2021'.*parse_dates="),
        ({"y": [*Y[:-1], "n/a"]}, r"y holds text, such as 'n/a'"),
        ({"y": Y + 1j}, "y must hold real numbers"),
        ({"y": DAYS}, "y must hold numbers"),
        ({"y": Y * 1e200}, "y is of size 1e"),
        ({"y": Y[1:]}, "x has 60 values and y has 59"),
        ({"x": np.ones((30, 2))}, "x must be one column"),
        ({"x": set(X)}, "x must hold real numbers"),
        ({"x": np.append(X[1:], np.inf)}, "x is infinite at position 59"),
        ({"weights": -X}, "weights is negative at position 1"),
        ({"weights": 0 * X}, "no usable rows"),
        ({"x": [], "y": []}, "no usable rows"),
        ({"x": X.round()}, "too few distinct values: 2.*at least 3"),
        ({"x": 0 * X}, "too few distinct values: 1"),
        ({"penalty": "ridge"}, "penalty='ridge' is unknown.*'truncated'"),
        ({"criterion": "aic"}, "criterion='aic' is unknown.*'aicc'"),
        ({"placement": "random"}, "placement='random' is unknown.*'equipotent'"),
        ({"knots": "many"}, "knots='many' is unknown.*positions"),
        ({"knots": 0.5}, "knots must be a whole number"),
        ({"knots": -1}, "knots must be a finite number of at least 0"),
        ({"knots": [0.5, 2]}, "knots must lie within"),
        ({"knots": [0.5, 0.5]}, "repeated position"),
        ({"knots": 10**6}, "the limit is 3,000"),
        ({"x": np.arange(10**5), "y": np.ones(10**5), "knots": "all"}, "the limit is 3,000"),
        ({"candidates": [3]}, "candidates is used only with"),
        ({"knots": "full", "candidates": []}, "candidates must be a list"),
        ({"min_width": 0.1}, "only with placement='modified'"),
        ({"lam": 1, "df": 5}, "lam and df each set the smoothness"),
        ({"lam": -1}, "lam must be"),
        ({"lam": np.nan}, "lam must be"),
        ({"df": 1}, "df=1 cannot be reached.*from 2 to"),
        ({"df": 61}, "df=61 cannot be reached.*to 60"),
        ({"degree": 2, "order": 3}, "order=3 needs degree=3"),
        ({"domain": (0.1, 1)}, "domain must be a pair"),
        ({"adaptive": True, "lam": 1}, "adaptive=True sets its own"),
    ],
)
def test_bad_arguments_name_the_cause(changes, message):
    with pytest.raises(ValueError, match=message):
        ss.fit(**{"x": X, "y": Y} | changes)


def test_memory_is_a_few_columns():
    rng = np.random.default_rng(0)
    x = rng.random(10**6)
    y = np.sin(6 * x) + rng.normal(0, 0.3, len(x))
    tracemalloc.start()
    fit = ss.fit(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * x.nbytes
    assert np.abs(fit(X) - np.sin(6 * X)).max() < 0.02


def test_a_plain_fit_loads_no_plotting_library():
    code = (
        "import sys, splinestudy as ss; ss.fit([1, 2, 3, 4], [1, 3, 2, 5]);"
        "print({'matplotlib', 'pandas', 'statsmodels'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
