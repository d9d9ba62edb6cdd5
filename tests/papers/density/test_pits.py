from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.stats import lognorm

from optrisk.errors import InsufficientData
from optrisk.market import calendar
from optrisk.papers.density.exhibits.figure3 import figure3
from optrisk.papers.density.panels import pits
from optrisk.papers.density.showcase import showcase
from support.stock_market import made_up_prices

START, END = "2001-01-02", "2012-12-31"


def listed_chains(names, expiries):
    chains = pd.MultiIndex.from_product(
        [names, calendar.wednesdays(START, END), expiries, ["PM"]],
        names=["underlying", "date", "expiry", "settlement"],
    ).to_frame(index=False)
    return chains[(chains["expiry"] - chains["date"]).dt.days.between(7, 60)]


def lognormal_densities(forecasts, daily_vol):
    days = [len(calendar.trading_days(f.date, f.expiry)) - 1 for f in forecasts.itertuples()]
    x = np.linspace(0.5, 1.6, 600)
    pdfs = [lognorm.pdf(x, daily_vol * np.sqrt(n)) for n in days]
    return forecasts.drop(columns="outcome").assign(x=[x] * len(days), pdf=pdfs)


@pytest.fixture(scope="module")
def index_prices():
    return made_up_prices(["INDEX"], START, END)


def closes_of(prices, index=None):
    return pits.comparable_closes(prices, prices.assign(spot=np.nan), None, index)


@pytest.mark.parametrize(
    "expiries", [calendar.monthly_expiries, partial(pd.date_range, freq="W-FRI")]
)
def test_forecasts_are_monthly_and_never_overlap(index_prices, expiries):
    chains = listed_chains(["INDEX"], expiries(START, END))
    chosen = pits.monthly_forecasts([chains], closes_of(index_prices), 30)
    assert len(chosen) >= 120
    assert (chosen["date"].to_numpy()[1:] >= chosen["expiry"].to_numpy()[:-1]).all()
    assert chosen["date"].dt.to_period("M").is_unique
    assert (chosen["expiry"] - chosen["date"]).dt.days.between(20, 40).all()


def test_true_densities_pass_and_narrow_ones_fail_despite_splits(index_prices):
    factor = 2.0 ** (index_prices["date"].dt.year - 2001)
    prices = index_prices.assign(
        underlying="A", close=index_prices["close"] / factor, split_factor=factor
    )
    chains = listed_chains(["A"], calendar.monthly_expiries(START, END))
    forecasts = pits.monthly_forecasts([chains], closes_of(prices), 30)
    shown = pits.shown_forecasts(forecasts, None, None, tickers={"Chosen": ["A", "GONE"]})
    densities = {}
    for method, daily_vol in [("cgp", 0.01), ("svi", 0.006)]:
        densities[method] = lognormal_densities(forecasts.iloc[3:], daily_vol).assign(spot_gap=0.0)
    figure = figure3(pits.pits(shown, densities), {"Chosen": ["A", "GONE"]})
    tests = figure.frame.groupby("method").first()
    assert tests.at["cgp", "berkowitz_p"] > 0.05 > 1e-6 > tests.at["svi", "berkowitz_p"]
    assert tests.at["cgp", "slope"] == pytest.approx(1, abs=0.1)
    assert list(tests["months_left_out"]) == [3, 3]
    assert "GONE" in figure.notes[-1]
    with pytest.raises(InsufficientData, match="needs 200 one-month densities"):
        figure3(pits.pits(shown, densities), {}, min_pit_months=200)


@pytest.mark.parametrize(("level", "filled"), [(1.0, True), (3.0, False)])
def test_only_the_same_index_fills_days_without_quotes(index_prices, level, filled):
    activity = index_prices.assign(spot=level * index_prices["close"]).iloc[::2]
    closes = pits.comparable_closes(None, activity, index_prices[["date", "close"]], "INDEX")
    assert len(closes) == len(index_prices if filled else activity)


def test_an_am_settled_chain_ends_at_its_settlement_value(index_prices):
    chains = listed_chains(["INDEX"], calendar.monthly_expiries(START, END)).assign(settlement="AM")
    closes = closes_of(index_prices)
    at_close = pits.monthly_forecasts([chains], closes, 30)
    settlements = at_close.iloc[:1].assign(value=closes["INDEX", at_close["date"].iloc[0]] * 1.25)
    outcomes = pits.monthly_forecasts([chains], closes, 30, settlements)["outcome"]
    np.testing.assert_allclose(outcomes, [1.25, *at_close["outcome"].iloc[1:]])


def test_showcase_takes_the_best_covered_stocks_of_the_best_covered_sectors():
    observed = pd.Series(list("AAABBCCDDDDEF"))
    sectors = pd.DataFrame({"underlying": list("ABCDEF"), "sector": list("xxxyyz")})
    assert showcase(observed, sectors, {}, 2, 2) == {"x": ["A", "B"], "y": ["D", "E"]}
    assert showcase(observed, None, {}, 1, 3) == {"Stocks": ["A", "B", "D"]}
