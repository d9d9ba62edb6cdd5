"""Fama-MacBeth regressions, Newey-West tests and sorts."""

import numpy as np
import pandas as pd
import pytest
from linearmodels.panel import FamaMacBeth
from scipy.stats import ttest_1samp
from statsmodels.regression.linear_model import OLS

from optrisk.errors import InputError, InsufficientData
from optrisk.papers.density.exhibits.monthly_tests import MonthlyTests, left_out_notes
from optrisk.stats.fama_macbeth import fama_macbeth
from optrisk.stats.least_squares import within_slope
from optrisk.stats.linear import residuals_on, with_constant
from optrisk.stats.newey_west import mean_test
from optrisk.stats.sorts import sorted_portfolios


@pytest.fixture
def panel():
    rng = np.random.default_rng(0)
    dates = pd.date_range("2001-01-31", periods=40, freq="ME")
    keys = pd.MultiIndex.from_product([range(20), dates], names=["stock", "date"])
    data = pd.DataFrame(rng.normal(size=(len(keys), 3)), keys, ["y", "a", "b"])
    return data.assign(y=data["y"] + 0.3 * data["a"]).sample(frac=0.9, random_state=0).reset_index()


def test_fama_macbeth_agrees_with_linearmodels(panel):
    data = panel.set_index(["stock", "date"]).sort_index().assign(constant=1.0)
    peer = FamaMacBeth(data["y"], data[["constant", "a", "b"]]).fit(
        cov_type="kernel", kernel="bartlett", bandwidth=12, debiased=False
    )
    fit = fama_macbeth(panel, "y", ["a", "b"], lags=12)
    np.testing.assert_allclose(fit.estimates["coefficient"], peer.params)
    np.testing.assert_allclose(fit.estimates["t"], peer.tstats)
    monthly = [OLS(m["y"], m[["constant", "a", "b"]]).fit() for _, m in data.groupby("date")]
    assert fit.adjusted_r2 == pytest.approx(np.mean([month.rsquared_adj for month in monthly]))


def test_thin_and_collinear_months_are_left_out(panel):
    dates = np.sort(panel["date"].unique())
    panel = panel[(panel["date"] != dates[0]) | (panel["stock"] < 4)]
    panel.loc[panel["date"] == dates[1], "b"] = 1.0
    fit = fama_macbeth(panel, "y", ["a", "b"], lags=0, min_stocks=10)
    assert list(fit.dates) == list(dates[2:])
    assert len(fit.rows) == (panel["date"] > dates[1]).sum()
    with pytest.raises(InsufficientData, match=r"needs 39 months with at least 10 stocks.*are 38"):
        fama_macbeth(panel, "y", ["a", "b"], lags=0, min_stocks=10, min_months=39)


def test_newey_west_agrees_with_statsmodels_and_the_exact_t_test():
    series = pd.DataFrame(np.random.default_rng(1).normal(0.2, 1, 50))
    peer = OLS(series[0], np.ones(50)).fit(cov_type="HAC", cov_kwds={"maxlags": 12})
    assert mean_test(series, 12).at[0, "t"] == pytest.approx(peer.tvalues.iloc[0])
    assert mean_test(series, 0).at[0, "p"] == pytest.approx(ttest_1samp(series[0], 0).pvalue)


def test_a_lag_never_spans_a_gap():
    apart = pd.DataFrame(np.random.default_rng(2).normal(size=30), index=range(0, 150, 5))
    pd.testing.assert_frame_equal(mean_test(apart, 4), mean_test(apart, 0))


@pytest.mark.parametrize(("months", "overlap"), [(36, 1), (108, 6), (300, 6)])
@pytest.mark.slow
def test_p_values_keep_their_size_with_overlap(months, overlap):
    totals = np.random.default_rng(3).normal(size=(months + overlap, 4000)).cumsum(axis=0)
    tests = mean_test(pd.DataFrame(totals[overlap:] - totals[:-overlap]), 12, overlap)
    assert 0.03 < (tests["p"] < 0.05).mean() < 0.065
    assert (tests["t"].abs() > 1.96).mean() > 0.075


def test_residuals_are_those_of_each_group(panel):
    residuals = residuals_on(panel["y"], panel["a"], by=panel["stock"])
    rows = (panel["stock"] == 7).to_numpy()
    peer = OLS(panel["y"][rows], with_constant(panel["a"][rows])).fit()
    np.testing.assert_allclose(residuals[rows], peer.resid)


def test_within_slope_equals_a_regression_on_dummies(panel):
    design = np.column_stack([panel["a"], pd.get_dummies(panel["stock"], dtype=float)])
    peer = OLS(panel["y"].to_numpy(), design).fit(
        cov_type="cluster", cov_kwds={"groups": pd.factorize(panel["date"])[0]}, use_t=True
    )
    slope = within_slope(panel, "y", "a", entity="stock", cluster="date")
    assert slope.coefficient == pytest.approx(peer.params[0])
    assert slope.t == pytest.approx(peer.tvalues[0], rel=0.02)


def test_sorts_rank_before_returns_are_known():
    stocks = pd.DataFrame({"date": 1, "signal": np.arange(10.0), "ret": np.arange(10.0) / 100})
    stocks.loc[9, "ret"] = np.nan
    thin = stocks.iloc[:7].assign(date=2)
    sorts = sorted_portfolios(pd.concat([stocks, thin], ignore_index=True), "signal", "ret", 5, 8)
    expected = [0.005, 0.025, 0.045, 0.065, 0.08, 0.075, 10, 9]
    np.testing.assert_allclose(sorts.loc[1], expected)
    assert np.isnan(sorts.at[2, "high_minus_low"])


def test_ties_are_not_broken_by_row_order():
    stocks = pd.DataFrame({"date": 1, "signal": 1.0, "ret": np.arange(10.0)})
    assert sorted_portfolios(stocks, "signal", "ret")["high_minus_low"].isna().all()


def test_every_month_left_out_has_its_cause(panel):
    dates = np.sort(panel["date"].unique())
    panel.loc[panel["date"] == dates[0], "y"] = np.nan
    panel.loc[panel["date"] == dates[1], "b"] = 1.0
    panel.loc[(panel["date"] == dates[2]) & (panel["stock"] > 4), "b"] = np.nan
    panel = panel[panel["date"] != dates[3]]
    skipped = fama_macbeth(panel, "y", ["a", "b"], lags=0, min_stocks=10).skipped
    assert list(skipped.index.astype(str)) == ["2001-01", "2001-02", "2001-03", "2001-04"]
    assert [reason[:8] for reason in skipped] == ["fewer th", "'b' does", "fewer th", "no stock"]
    fit = MonthlyTests(min_stocks=10).regress(
        panel.assign(underlying=panel["stock"]), "y", ["a", "b"]
    )
    (note,) = left_out_notes([fit, fit])
    for count in ("2 (no stock has", "1 ('b' does not vary", "1 (fewer than 10 stocks"):
        assert count in note


def test_a_month_with_a_constant_outcome_has_slopes_of_zero(panel):
    calm = panel["date"] < "2002-09-01"
    half = fama_macbeth(panel[~calm], "y", ["a"], lags=0)
    whole = fama_macbeth(panel.assign(y=panel["y"].mask(calm, 0.0)), "y", ["a"], lags=0)
    np.testing.assert_allclose(whole.estimates["coefficient"], half.estimates["coefficient"] / 2)
    assert whole.adjusted_r2 == pytest.approx(half.adjusted_r2)


def test_dates_that_are_not_one_a_month_are_refused(panel):
    dates, stray = panel["date"], panel["stock"] == 0
    for spoilt, message in [
        (dates.mask(stray, dates - pd.Timedelta(days=1)), "one date a month"),
        (dates.mask(stray), "rows have no date"),
        (dates.dt.year * 100 + dates.dt.month, "dates, not numbers"),
    ]:
        with pytest.raises(InputError, match=message):
            fama_macbeth(panel.assign(date=spoilt), "y", ["a"], lags=3)


def test_months_are_those_of_the_local_calendar(panel):
    starts = panel["date"].dt.to_period("M").dt.to_timestamp().dt.tz_localize("Europe/London")
    fit, other = (fama_macbeth(d, "y", ["a"], lags=3) for d in (panel, panel.assign(date=starts)))
    pd.testing.assert_frame_equal(fit.estimates, other.estimates)
