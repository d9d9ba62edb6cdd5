"""Observable factors and market states, on numbers small enough to check by eye."""

import numpy as np
import pandas as pd
import pytest

from optrisk.market import calendar
from optrisk.papers.ipca.exhibits.table10 import regimes
from optrisk.papers.ipca.panels.market_factors import market_factors
from optrisk.papers.ipca.panels.option_factors import (
    betting_against_beta,
    level_slope_skew,
    straddle,
)

FORMED, END = pd.to_datetime(["2011-02-22", "2011-03-18"])
PERIODS = pd.DataFrame({"date": [FORMED], "end": [END], "skipped": [""]})
DAYS = calendar.trading_days("2010-01-04", "2011-06-30")


def options(**columns):
    return pd.DataFrame({"date": FORMED, "spot": 100.0, **columns})


def test_level_slope_and_skew():
    sample = options(
        delta=[0.45, -0.45, 0.15, -0.15, 0.3], months=[1, 7, 1, 12, 6], ret=[1.0, 2, 4, 8, 16]
    )
    factors = {name: series.item() for name, series in level_slope_skew(sample).items()}
    assert factors == {"level": -1.5, "slope": 5 - 2.5, "skew": 4 - 8}


def test_bab_unlevers_value_weighted_returns_on_price():
    sample = options(
        type=list("CCCCPP"),
        embed_lev=[2.0, 4, 10, 20, 5, 10],
        price=[10.0, 5, 2, 1, 4, 2],
        open_interest=[1.0, 6, 1, 2, 1, 1],
        ret=[0.01, 0.01, -0.01, -0.002, 0.004, -0.004],
    )
    low = (0.25 * 0.1 + 0.75 * 0.2) / (0.25 * 2 + 0.75 * 4)
    high = (0.5 * -0.5 + 0.5 * -0.2) / 15
    puts = 0.1 / 5 - -0.2 / 10
    bab = betting_against_beta(sample, "market_value").item()
    assert bab == pytest.approx((low - high + puts) / 2)
    unknown = sample.assign(open_interest=np.nan)
    assert np.isnan(betting_against_beta(unknown, "market_value").item())
    assert np.isfinite(betting_against_beta(unknown, "equal").item())


def test_straddles_need_both_legs_near_the_money_at_one_month():
    legs = options(
        strike=[99, 99, 101, 101, 103, 103, 100, 100],
        spot_delta=[0.58, -0.42, 0.45, -0.55, 0.39, -0.6, 0.5, -0.5],
        months=[1, 1, 1, 1, 1, 1, 2, 2],
        price=[3.0, 2, 1, 3, 1, 4, 5, 5],
        open_interest=[1.0, 1, 3, 4, 9, 9, 9, 9],
        ret=[0.01, 0.01, -0.01, 0.0, 1, 1, 1, 1],
    )
    assert straddle(legs, "market_value").item() == pytest.approx((5 * 0.4 + 15 * -0.25) / 20)


def test_daily_series_are_compounded_over_the_holding_period():
    inside = (DAYS > FORMED) & (DAYS <= END)
    factors = pd.DataFrame(
        {"date": DAYS, "mktrf": 0.01, "smb": np.where(inside, 0.002, 0.5), "hml": 0.0, "rf": 0.001}
    )
    series = {
        "factors": factors,
        "momentum": pd.DataFrame({"date": DAYS.drop("2011-03-01"), "umd": 0.01}),
        "vix": pd.DataFrame({"date": DAYS, "vix": np.arange(len(DAYS))}),
        "recession": pd.DataFrame(
            {"date": pd.to_datetime(["2011-02", "2011-03"]), "recession": [0, 1]}
        ),
    }
    closes = pd.Series(np.exp(np.cumsum(np.where(DAYS > FORMED, 0.02, 0.01))), DAYS)
    month = market_factors(PERIODS, closes, series).loc[FORMED]
    assert month["mktrf"] == pytest.approx(1.011**18 - 1.001**18)
    assert month["smb"] == pytest.approx(1.002**18 - 1)
    assert month["index_return"] == pytest.approx(np.exp(0.36) - 1)
    assert month["index_year_return"] == pytest.approx(closes[END] / closes["2010-03-18"] - 1)
    assert month["variance_change"] == pytest.approx(252 * (0.02**2 - 0.01**2))
    assert list(month[["vix_change", "recession"]]) == [18, 1]
    # A series with a hole, or none at all, gives no number.
    assert month[["umd", "intermediary"]].isna().all()


def test_a_volatility_jump_is_the_largest_rise_of_one_day_in_the_period():
    def jump(steps, days=DAYS):
        vix = 20 + pd.Series(steps).reindex(DAYS, fill_value=0.0).cumsum()
        series = {"vix": vix[days].rename_axis("date").reset_index(name="vix")}
        return market_factors(PERIODS, pd.Series(1.0, DAYS), series).at[FORMED, "vix_jump"]

    first, after = (DAYS[day < DAYS][0] for day in (FORMED, END))
    assert jump({FORMED: 9.0, first: 5.0, END: -7.0, after: 8.0}) == 5
    assert jump({first: 3.0, END: 3.5}) == 3.5
    assert np.isnan(jump({first: 5.0}, DAYS[DAYS < END]))


def test_real_vix_jumps_in_about_the_papers_fifty_months(shared_data):
    vix = pd.read_csv(shared_data / "series" / "VIX_History.csv", parse_dates=["DATE"])
    expiries = calendar.monthly_expiries("1996-01-01", "2017-12-31")
    periods = pd.DataFrame({"date": calendar.shift(expiries[:-1], 1), "end": expiries[1:]})
    series = {"vix": vix.rename(columns={"DATE": "date", "CLOSE": "vix"})}
    months = market_factors(periods.assign(skipped=""), pd.Series(1.0, DAYS), series)
    assert months["vix_jump"].count() == 263
    assert list((months[["vix_jump", "vix_change"]] > 4).sum()) == [51, 29]


def test_regimes_split_261_months_as_the_paper_does_and_leave_unknown_states_out():
    states = pd.DataFrame({"vix": np.arange(261.0), "index_year_return": np.nan, "recession": 0})
    states = states.assign(index_return=np.linspace(-0.1, 0.16, 261) + 1e-9, vix_jump=4.0)
    counts = {name: months.sum() for name, months in regimes(states, -0.04, 4, -0.25, 0.25).items()}
    assert [counts[f"{level} VIX"] for level in ("High", "Medium", "Low")] == [65, 130, 66]
    assert (counts["Price Jump"], counts["Non Price Jump"], counts["Vol Jump"]) == (60, 201, 0)
    assert counts["Severe Bear Mkt."] == counts["Rising Mkt."] == 0
