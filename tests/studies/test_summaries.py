import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from splinestudy.studies import compare, summarize


def make_rows(seed=0, draws=1, replicates=40, sizes=(20,), shifts=(0.0, 0.2)):
    """Log-normal losses. The methods share each data set's luck, and each draw has its own."""
    rng, methods = np.random.default_rng(seed), list("abcd")[: len(shifts)]
    levels = {"curve": ["g"], "design": ["even"], "n": sizes, "noise": [0.3]}
    levels |= {"draw": range(draws), "replicate": range(replicates), "method": methods}
    shape = (len(sizes), draws, replicates, len(shifts))
    logs = rng.normal(shifts, 0.3, shape) + rng.normal(0, 0.5, (*shape[:3], 1))
    logs += rng.normal(0, 0.4 * (draws > 1), (len(sizes), draws, 1, len(shifts)))
    index = pd.MultiIndex.from_product(levels.values(), names=list(levels))
    return pd.DataFrame({"loss": np.exp(logs).ravel(), "failure": None}, index).reset_index()


def losses(rows, method):
    return rows.loc[rows["method"] == method, "loss"].to_numpy()


def test_statistics_of_one_draw_match_scipy():
    rows = make_rows()
    found, sample = summarize(rows, quantiles=[0.9]).iloc[1], losses(rows, "b")
    expected = {
        "fits": 40,
        "mean": sample.mean(),
        "mean_se": stats.sem(sample),
        "geomean": stats.gmean(sample),
        "geomean_se": stats.gmean(sample) * stats.sem(np.log(sample)),
        "median": np.median(sample),
        "q90": np.quantile(sample, 0.9),
    }
    assert found[list(expected)].to_dict() == pytest.approx(expected)


def test_the_error_over_unequal_draws_matches_statsmodels():
    rows = make_rows(draws=7, replicates=9, shifts=[0]).sample(40, random_state=0)
    model = sm.OLS(rows["loss"].to_numpy(), np.ones(40))
    expected = model.fit(cov_type="cluster", cov_kwds={"groups": rows["draw"].to_numpy()})
    assert summarize(rows)["mean_se"][0] == pytest.approx(expected.bse[0])


@pytest.mark.parametrize(("draws", "replicates"), [(1, 300), (30, 10)])
def test_errors_match_the_scatter_of_repeated_studies(draws, replicates):
    rows = make_rows(1, draws, replicates, sizes=range(300))  # each n is a study of its own
    summary = summarize(rows[rows["method"] == "a"], quantiles=0.9)
    comparison = compare(rows, "a")
    for table, names in [(summary, "mean geomean median q90"), (comparison, "ratio wins")]:
        for name in names.split():
            claimed = np.sqrt(np.mean(table[f"{name}_se"] ** 2))
            assert claimed == pytest.approx(table[name].std(), rel=0.2), name
    covered = (comparison["low"] < np.exp(0.2)) & (np.exp(0.2) < comparison["high"])
    assert 0.91 < covered.mean() < 0.985


def test_a_quantile_near_the_end_of_the_sample_keeps_its_error():
    rows = make_rows(replicates=100, sizes=range(300), shifts=[0])
    rows["loss"] = np.random.default_rng(0).random(len(rows))
    summary = summarize(rows, quantiles=0.99)
    assert summary["q99_se"].mean() == pytest.approx(np.sqrt(0.99 * 0.01 / 100), rel=0.15)


def test_a_comparison_is_the_paired_t_test_whatever_the_order_of_rows():
    rows = make_rows()
    a, b = losses(rows, "a"), losses(rows, "b")
    test = stats.ttest_rel(np.log(b), np.log(a))
    found = compare(rows.sample(frac=1, random_state=0), "a").iloc[0]
    expected = [
        stats.gmean(b / a),
        *np.exp(test.confidence_interval()),
        np.mean(b < a),
        test.pvalue,
    ]
    assert found[["ratio", "low", "high", "wins", "p"]].tolist() == pytest.approx(expected)


def test_with_several_draws_the_test_is_across_draws():
    rows = make_rows(draws=6, replicates=5)
    by_draw = np.log(losses(rows, "b") / losses(rows, "a")).reshape(6, 5).mean(axis=1)
    assert compare(rows, "a")["p"][0] == pytest.approx(stats.ttest_1samp(by_draw, 0).pvalue)


def test_p_values_are_adjusted_over_the_whole_table():
    rows = make_rows(sizes=(20, 30), shifts=(0, 0.1, 0.15, 0.2))
    table = compare(rows, "a").sort_values("p")
    holm = np.minimum(np.maximum.accumulate(table["p"] * np.arange(6, 0, -1)), 1)
    np.testing.assert_allclose(table["p_adjusted"], holm)
    table = compare(rows, "a", correction="fdr_bh")
    np.testing.assert_allclose(table["p_adjusted"], stats.false_discovery_control(table["p"]))


def test_methods_that_differ_only_by_rounding_tie():
    rows = make_rows()
    rows.loc[rows["method"] == "b", "loss"] = losses(rows, "a") * (1 + 1e-14)
    assert compare(rows, "a").loc[0, ["ratio", "wins", "p"]].tolist() == [1, 0.5, 1]


def test_pairs_agree_in_the_other_factors():
    first, second = make_rows(0), make_rows(1, shifts=(0, 2))
    for rows, name in [(first, "gcv"), (second, "reml")]:
        rows.insert(7, "criterion", name)
    table = compare(pd.concat([first, second]), "a").set_index("criterion")
    assert table["ratio"].tolist() == [compare(rows, "a")["ratio"][0] for rows in (first, second)]
    assert compare(pd.concat([first, second]), "gcv", factor="criterion", by=[])["pairs"][0] == 80


def test_failures_are_counted_and_left_out():
    rows = make_rows(shifts=(0, 0, 0))
    failed = rows.eval("method == 'c' or (method == 'a' and replicate < 5)")
    rows.loc[failed, ["loss", "failure"]] = [np.nan, "no"]
    summary, comparison = summarize(rows), compare(rows, "a")
    assert summary["failed"].tolist() == [5, 0, 40] and summary["fits"].tolist() == [40] * 3
    assert summary["mean"][0] == pytest.approx(np.nanmean(losses(rows, "a")))
    assert comparison[["pairs", "failed"]].to_numpy().tolist() == [[35, 5], [0, 40]]
    assert comparison["p_adjusted"][0] == comparison["p"][0]
    assert summary.loc[2, "mean":].isna().all() and comparison.loc[1, "ratio":].isna().all()


def test_rows_with_a_missing_key_make_a_group():
    rows = make_rows().assign(knots=[5, np.nan] * 40)
    assert summarize(rows, by="knots")["fits"].tolist() == [40, 40]


def test_one_data_set_has_no_error():
    rows = make_rows(replicates=1)
    assert summarize(rows).filter(like="_se").isna().all(axis=None)
    assert compare(rows, "a")[["ratio_se", "low", "p"]].isna().all(axis=None)


def test_values_that_are_not_positive_have_no_geometric_mean():
    summary = summarize(make_rows().eval("score = log(loss)"), "score", by=[])
    assert np.isfinite(summary["mean"][0]) and np.isnan(summary["geomean"][0])


def test_curves_may_have_names_of_mixed_types():
    rows = make_rows(sizes=(20, 30))
    names = pd.Series([("wave", 1) if n == 20 else 2 for n in rows["n"]])
    named = rows.assign(curve=pd.Categorical(names, categories=names.unique()))
    assert compare(named, "a")["ratio"].tolist() == compare(rows, "a")["ratio"].tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rows: summarize(rows, "los"), "value needs the column 'los'"),
        (lambda rows: summarize(rows, by="size"), "by needs the column 'size'"),
        (lambda rows: summarize(rows, quantiles=[99]), "quantiles"),
        (lambda rows: summarize(rows, quantiles=[1]), "quantiles"),
        (lambda rows: summarize(rows[:0]), "no rows"),
        (lambda rows: summarize(rows.drop(columns="draw")), "needs the column 'draw'"),
        (lambda rows: compare(rows, "z"), "baseline='z'"),
        (lambda rows: compare(rows[rows["method"] == "a"], "a"), "at least two"),
        (lambda rows: compare(rows, "a", factor="rule"), "factor needs the column 'rule'"),
        (lambda rows: compare(rows.assign(loss=0.0), "a"), "must be positive"),
        (lambda rows: compare(pd.concat([rows, rows]), "a"), "one row for 'a'"),
        (lambda rows: compare(rows.assign(n=[20, 30] * 40), "a"), "one row for 'a'"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(make_rows())
