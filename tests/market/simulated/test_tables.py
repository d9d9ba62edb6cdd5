"""The simulated market's tables, read as a user would read them."""

import numpy as np
import pandas as pd
import pytest

from optrisk.errors import InputError
from optrisk.market import calendar
from optrisk.market.filters import filter_quotes
from optrisk.market.settings import Filters
from optrisk.market.simulated.companies import underlyings
from optrisk.market.simulated.market import stock_tables
from optrisk.market.simulated.series import simulate_series
from optrisk.market.simulated.truth import true_metrics
from optrisk.market.tables import CHAIN_KEYS, QUOTE_ORDER, SERIES_COLUMNS
from support.simulated import PREMIA, quotes_of, small_market

YEAR = 1999
CONTRACT = ["underlying", "expiry", "type", "strike"]


@pytest.fixture(scope="module")
def market():
    return small_market(YEAR)


@pytest.fixture(scope="module")
def quotes(market):
    return quotes_of(market)


@pytest.fixture(scope="module")
def tables(market):
    return stock_tables(market)


@pytest.fixture(scope="module")
def truth(market):
    return true_metrics(market, stock_months=2, tail_level=0.1)


@pytest.fixture(scope="module")
def series():
    return simulate_series(YEAR, seed=0, **PREMIA)


def test_quotes_are_sorted_unique_and_on_the_calendar(quotes, tables):
    keys = pd.MultiIndex.from_frame(quotes[QUOTE_ORDER])
    assert keys.is_monotonic_increasing and keys.is_unique
    assert quotes["expiry"].isin(calendar.monthly_expiries("1999", "2002")).all()
    assert (quotes["expiry"] > quotes["date"]).all()
    index_days = quotes.loc[quotes["underlying"] == "INDEX", "date"].unique()
    assert list(index_days) == list(calendar.trading_days("1999-01-01", "1999-12-31"))
    priced = quotes.merge(tables["prices"], on=["underlying", "date"], how="left")
    assert priced["spot"].equals(priced["close"])


def test_quotes_have_ticks_spreads_and_zero_bids(quotes):
    cents = 100 * quotes[["bid", "ask"]].to_numpy()
    assert np.abs(cents - cents.round()).max() < 1e-8
    assert (quotes["ask"] > quotes["bid"]).all() and (quotes["bid"] >= 0).all()
    assert 0.02 < (quotes["bid"] == 0).mean() < 0.25
    assert 0.01 < ((quotes["volume"] == 0) & (quotes["open_interest"] == 0)).mean() < 0.15


def test_index_quotes_admit_put_call_parity(quotes):
    index = quotes[quotes["underlying"] == "INDEX"]
    calls, puts = (index[index["type"] == kind].reset_index() for kind in "CP")
    years = (calls["expiry"] - calls["date"]).dt.days / 365
    parity = calls["spot"] * np.exp(-calls["dividend_yield"] * years)
    parity -= calls["strike"] * np.exp(-calls["rate"] * years)
    assert parity.between(calls["bid"] - puts["ask"], calls["ask"] - puts["bid"]).all()
    assert (index["style"] == "E").all()


def test_stock_options_are_american(quotes, truth):
    stocks = quotes[quotes["underlying"] != "INDEX"]
    assert (stocks["style"] == "A").all() and stocks["dividend_yield"].isna().all()
    exercised = np.where(stocks["type"] == "C", 1, -1) * (stocks["spot"] - stocks["strike"])
    assert (stocks["ask"] > exercised).all()
    # Some puts are bid above all that parity would let a European one be worth.
    pairs = stocks[stocks["type"] == "P"].merge(
        stocks[stocks["type"] == "C"], on=[*CHAIN_KEYS, "strike"], suffixes=("", "_call")
    )
    pairs = pairs.merge(truth, on=CHAIN_KEYS)
    ceiling = pairs["ask_call"] + pairs["discount"] * (pairs["strike"] - pairs["forward"])
    assert (pairs["bid"] > ceiling).any()


def test_most_stock_wednesdays_have_a_usable_chain_near_30_days(quotes):
    wednesdays = calendar.wednesdays("1999-01-01", "1999-12-31")
    stocks = quotes[quotes["date"].isin(wednesdays) & (quotes["underlying"] != "INDEX")]
    usable = filter_quotes(stocks, Filters()).quotes
    near = usable[(usable["expiry"] - usable["date"]).dt.days <= 60]
    days = ["underlying", "date"]
    assert near.groupby(days).ngroups > 0.75 * stocks.groupby(days).ngroups
    assert 17 < usable.groupby(CHAIN_KEYS).size().mean() < 42  # The range of the paper's Table 1.


def test_stocks_trade_daily_and_have_every_expiry_before_earnings(quotes, tables):
    days = quotes.groupby(["underlying", "date"], as_index=False).agg(
        expiries=("expiry", "nunique"), volume=("volume", "sum")
    )
    assert len(days) == len(tables["prices"]) and (days["volume"] > 0).mean() > 0.95
    earnings = tables["earnings"]
    before = earnings.assign(date=calendar.shift(earnings["date"], -5))
    assert len(before.merge(days.query("expiries > 2"))) == len(before) > 24


def test_contracts_keep_their_identity_from_year_to_year(quotes):
    earlier = quotes_of(small_market(YEAR - 1))
    contracts = pd.concat([earlier, quotes])[["contract_id", *CONTRACT]].drop_duplicates()
    assert contracts["contract_id"].is_unique and contracts["contract_id"].str.isdigit().all()
    open_at_new_year = earlier.query("underlying == 'INDEX' and expiry > '1999-01-05'")
    first_day = quotes[quotes["date"] == quotes["date"].iloc[0]]
    assert open_at_new_year["contract_id"].isin(first_day["contract_id"]).all()


def test_running_the_market_further_changes_nothing_earlier(market, series):
    longer = small_market(YEAR + 6).economy
    shared = len(market.economy.days)
    assert np.array_equal(longer.shock[:shared], market.economy.shock)
    known = slice(0, market.days[-1] + 400)
    for short, long in zip(market.underlyings, underlyings(longer, YEAR, "INDEX"), strict=True):
        assert short.name == long.name and short.member_years <= long.member_years
        assert np.array_equal(short.close[known], long.close[known], equal_nan=True)
        assert np.array_equal(short.dividend[known], long.dividend[known])
    for name, table in simulate_series(YEAR + 6, seed=0, **PREMIA).items():
        assert table.iloc[: len(series[name])].equals(series[name])


def test_the_seed_alone_decides_the_quotes():
    first, again, other = (quotes_of(small_market(1996, 1, None, seed)) for seed in (3, 3, 4))
    assert first.equals(again) and not first.equals(other)
    assert set(first["underlying"]) == {"TXAA"}


def test_a_large_market_has_splits_delistings_and_index_changes():
    before, now = (stock_tables(small_market(year, stocks=150)) for year in (YEAR - 1, YEAR))
    prices = pd.concat([before["prices"], now["prices"]]).query("underlying != 'INDEX'")
    dividends = pd.concat([before["dividends"], now["dividends"]])
    prices = prices.merge(dividends.rename(columns={"ex_date": "date"}), how="left")
    stock = prices.groupby("underlying")
    ratio = prices["split_factor"] / stock["split_factor"].shift()
    earned = (prices["close"] + prices["amount"].fillna(0)) * ratio / stock["close"].shift() - 1
    assert np.abs(prices["ret"] - earned)[earned.notna()].to_numpy().max() < 1e-12
    assert (ratio == 2).any() and prices["ret"][ratio == 2].abs().max() < 0.3
    assert (stock["date"].max() < "1999-12-31").any() and (stock["date"].min() > "1999").any()
    assert (prices.groupby("date").size() == 150).all()
    old, new = (set(year["members"]["underlying"]) for year in (before, now))
    assert new - old and (old - new) & set(now["prices"]["underlying"])
    assert now["sectors"]["sector"].nunique() == 4


def test_no_contract_lives_through_a_split(quotes, tables):
    held = quotes.merge(tables["prices"], on=["underlying", "date"])
    assert held.groupby("underlying")["split_factor"].nunique().max() > 1
    assert held.groupby("contract_id")["split_factor"].nunique().max() == 1


def test_true_shortfall_is_what_the_index_puts_cost(quotes, truth):
    """ES - VaR is the put struck at the 10% quantile, over 10%; the next strikes bound it."""
    index = truth[truth["underlying"] == "INDEX"].merge(quotes.query("type == 'P'"), on=CHAIN_KEYS)
    worth = 0.1 * (index["es"] - index["var"]) * index["spot"] * index["discount"]
    gap = index["strike"] - (1 - index["var"]) * index["spot"]
    # A put is convex in its strike, with a slope of 10% there.
    assert (index["ask"] >= worth + 0.1 * gap * index["discount"]).all()
    assert (index["bid"] <= worth + np.maximum(gap, 0)).all()
    assert index.groupby(CHAIN_KEYS).ngroups == 120


def test_true_metrics_agree_with_each_other(quotes, truth):
    month_ends = quotes[quotes["date"].isin(calendar.month_ends("1999-01-01", "1999-12-31"))]
    assert truth[CHAIN_KEYS].equals(month_ends[CHAIN_KEYS].drop_duplicates(ignore_index=True))
    assert truth["var"].equals(-truth["q10"]) and (truth["es"] > truth["var"]).all()
    assert (truth["kurt"] > 1 + truth["skew"] ** 2).all() and (truth["upm"] > 0).all()
    assert (truth["log_skew"] < truth["skew"]).all()
    known = truth.dropna(subset="pit")
    assert (known["pit"] < 0.3).equals(known["realized"] < known["q30"])


def test_series_describe_the_same_market(series, tables, truth):
    assert {name: list(table)[1:] for name, table in series.items()} == SERIES_COLUMNS
    assert not any(table.isna().any(axis=None) for table in series.values())
    index = tables["prices"].query("underlying == 'INDEX'")
    daily = index.merge(series["factors"]).merge(series["index_close"])
    assert len(daily) == len(index)
    assert daily["ret"].to_numpy() == pytest.approx(daily["mktrf"] + daily["rf"], abs=3e-5)
    nearest = truth.query("underlying == 'INDEX'").drop_duplicates("date").merge(series["vix"])
    assert nearest["vix"].to_numpy() == pytest.approx(100 * nearest["log_vol"], rel=0.1)


def test_a_market_of_nothing_has_empty_tables():
    empty = small_market(1996, stocks=0, index=None)
    assert all(table.empty for table in stock_tables(empty).values())
    assert true_metrics(empty, stock_months=2, tail_level=0.1).empty


def test_years_outside_the_market_are_refused():
    with pytest.raises(InputError, match="covers 1995 to 2048, not 1990"):
        small_market(1990)
