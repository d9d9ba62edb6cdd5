import numpy as np
import pandas as pd
import pytest

from optrisk.papers.density.panels.horizon import METRICS, at_horizon
from optrisk.papers.density.panels.implied import (
    earnings_panel,
    monthly_panel,
    stock_metrics,
    weekly_panel,
)
from support.stock_market import cell, made_up_chains, made_up_prices

DAY = pd.Timestamp("2007-03-07")


def term_structure(*maturities, **metrics):
    """Chains of a random walk, whose 30-day metrics are all one unless given."""
    time = np.array(maturities) / 30
    chains = {"underlying": "A", "date": DAY, "expiry": DAY + pd.to_timedelta(maturities, unit="D")}
    chains |= dict.fromkeys(["vol", "skew", "kurt"], 1.0) | dict.fromkeys(["var", "es"], time**0.5)
    return pd.DataFrame(chains | dict.fromkeys(["lpm", "upm", "avar"], time) | metrics)


@pytest.mark.parametrize(
    ("maturities", "used"),
    [
        ((9, 23, 51, 200), (23, 51)),
        ((23, 30, 37), (30, 30)),
        ((9, 16), (16, 16)),
        ((44, 72), (44, 44)),
        ((16, 16, 107), (16, 107)),
    ],
)
def test_a_random_walk_has_the_same_metrics_from_any_expiries(maturities, used):
    row = at_horizon(term_structure(*maturities)).iloc[0]
    assert (row["near_days"], row["far_days"]) == used
    np.testing.assert_allclose(row[METRICS].astype(float), 1)


@pytest.mark.parametrize("maturities", [(61, 90), (3,), ()])
def test_no_row_without_an_expiry_near_the_horizon(maturities):
    assert at_horizon(term_structure(*maturities)).empty


def test_variance_is_interpolated_as_in_the_vix():
    chains = term_structure(20, 60, vol=[0.4, 0.2], lpm=[0.01, 0.02], skew=[-2.0, 2.0])
    row = at_horizon(chains).iloc[0]
    assert row["vol"] == pytest.approx(np.sqrt((0.75 * 0.16 * 20 + 0.25 * 0.04 * 60) / 30))
    assert (row["lpm"], row["skew"]) == pytest.approx((0.0125, -1))


def test_panels_scale_to_a_week():
    row = stock_metrics(at_horizon(term_structure(30)), "INDEX", 30, 7).iloc[0]
    assert tuple(row[["vol", "var", "lpm"]]) == pytest.approx((1, (7 / 30) ** 0.5, 7 / 30))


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
