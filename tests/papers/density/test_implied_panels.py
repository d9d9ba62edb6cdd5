import numpy as np
import pandas as pd
import pytest
from scipy.stats import lognorm

from optrisk.papers.density.panels.horizon import at_horizon
from optrisk.papers.density.panels.implied import (
    METRICS,
    earnings_panel,
    monthly_panel,
    stock_metrics,
    weekly_panel,
)
from support.stock_market import cell, lognormal_fits, made_up_chains, made_up_prices

DAY = pd.Timestamp("2007-03-07")


def term_structure(*maturities, vol=0.3, density=True):
    rows = pd.DataFrame({"underlying": "A", "date": [DAY] * len(maturities)})
    fits = lognormal_fits(rows.astype({"date": "datetime64[us]"}), maturities, vol)
    return fits if density else fits.assign(x=None, pdf=None)


@pytest.mark.parametrize(
    ("maturities", "used"),
    [
        ((9, 23, 51, 200), (23, 51)),
        ((23, 30, 37), (30, 30)),
        ((9, 16), (16, 16)),
        ((7,), (7, 7)),
        ((60, 72), (60, 60)),
        ((3, 107), (3, 107)),
        ((16, 16, 107), (16, 107)),
    ],
)
def test_a_lognormal_has_its_own_metrics_from_any_expiries(maturities, used):
    row = at_horizon(term_structure(*maturities), tail_level=0.05).iloc[0]
    width = 0.3 * np.sqrt(30 / 365)
    true = lognorm(width, scale=np.exp(-(width**2) / 2))
    expected = [true.std() / np.sqrt(30 / 365), true.stats("s"), 1 - true.ppf(0.05)]
    misses = row[["vol", "skew", "var"]].astype(float) / expected - 1
    assert (misses.abs() < [0.002, 0.02, 0.002]).all()
    moments = at_horizon(term_structure(*maturities, density=False)).iloc[0]
    for one in (row, moments):
        assert (one["near_days"], one["far_days"]) == used


@pytest.mark.parametrize("density", [True, False])
@pytest.mark.parametrize("maturities", [(61, 90), (6,), ()])
def test_no_row_without_an_expiry_near_the_horizon(maturities, density):
    assert at_horizon(term_structure(*maturities, density=density)).empty


def test_nearest_days_does_not_limit_a_horizon_between_two_expiries():
    assert len(at_horizon(term_structure(80, 120), horizon_days=91)) == 1
    assert at_horizon(term_structure(80), horizon_days=91).empty


def test_without_a_density_variance_is_interpolated_as_in_the_vix():
    chains = term_structure(20, 60, density=False).assign(vol=[0.4, 0.2], skew=[-2.0, 2.0])
    row = at_horizon(chains).iloc[0]
    assert row["vol"] == pytest.approx(np.sqrt((0.75 * 0.16 * 20 + 0.25 * 0.04 * 60) / 30))
    assert row["skew"] == pytest.approx(-1)


def test_only_dividends_that_were_expected_count():
    # One is due in 24 days, before the horizon; the later record must not move it.
    paid = pd.DataFrame({"ex_date": DAY + pd.to_timedelta([-158, -67, 40], "D"), "amount": 2.0})
    paid = paid.assign(underlying="A").astype({"ex_date": "datetime64[us]"})
    fits = term_structure(20, 60)
    none, past, every = (at_horizon(fits, one).at[0, "var"] for one in (None, paid[:2], paid))
    assert past == every == pytest.approx(none + 0.75 * 0.02 * (1 - none), rel=0.01)


def test_panels_scale_to_a_week():
    metrics = at_horizon(term_structure(30))
    ratios = stock_metrics(metrics, "INDEX", 30, 7)[METRICS].iloc[0] / metrics[METRICS].iloc[0]
    assert tuple(ratios[["vol", "var", "lpm"]]) == pytest.approx((1, (7 / 30) ** 0.5, 7 / 30))


@pytest.fixture(scope="module")
def stocks():
    return stock_metrics(at_horizon(made_up_chains(made_up_prices())), "INDEX", 30, 7)


def test_weeks_are_wednesdays_or_the_day_before_a_holiday(stocks):
    panel = weekly_panel(stocks)
    assert set(panel["underlying"]) == {"A", "B"}
    others = panel.loc[panel["date"].dt.day_name() != "Wednesday", "date"]
    assert set(others) == {pd.Timestamp("2007-07-03")}


def test_a_change_in_volatility_never_spans_a_missing_month(stocks):
    panel = monthly_panel(stocks[(stocks["date"] != "2007-02-28") | (stocks["underlying"] == "B")])
    assert np.isnan(cell(panel, "A", "2007-03-30", "dvol"))
    change = cell(stocks, "B", "2007-03-30", "vol") - cell(stocks, "B", "2007-02-28", "vol")
    assert cell(panel, "B", "2007-03-30", "dvol") == change


def test_earnings_days_are_trading_days(stocks):
    earnings = pd.DataFrame({"underlying": ["A", "A", "Z"], "date": pd.Timestamp("2007-07-10")})
    panel = earnings_panel(stocks, earnings, [-5, -30, -20]).set_index("day")
    # Memorial Day and Independence Day fall in the window.
    first, middle, last = (
        cell(stocks, "A", f"2007-{d}", "avar") for d in ("05-25", "06-11", "07-02")
    )
    assert panel["davar"].to_dict() == {-20: middle - first, -5: last - first}
