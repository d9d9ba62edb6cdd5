"""American options' hedged returns against QuantLib, real quotes and a fair simulated market."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq

from optrisk.market import read_quotes
from optrisk.options import hedged_returns
from support.american_peer import quantlib_options
from support.fair_market import fair_returns, mean_and_error
from support.simulated import quotes_of, small_market
from support.stock_options import profit_by_hand, split

TODAY = pd.Timestamp("2021-03-03")
CONTRACT = ["expiry", "type", "strike"]
AAPL_DIVIDENDS = pd.Series(
    {"2022-08-05": 0.23, "2022-11-04": 0.23, "2023-02-10": 0.23}, name="amount"
).rename(pd.Timestamp)


def quantlib_day(date, spot, days, vol, rate, dividends, strikes, half_spread=0.01):
    """Quotes around QuantLib's American values, with its deltas as `peer`."""
    rows = []
    for side in "CP":
        for strike in strikes:
            terms = spot, float(strike), side == "C", vol, days, rate, 0.0, dividends
            option = quantlib_options(*terms, grid=150)[0]
            rows.append((side, float(strike), option.NPV(), option.delta()))
    day = pd.DataFrame(rows, columns=["type", "strike", "value", "peer"])
    prices = {"bid": (day["value"] - half_spread).clip(lower=0), "ask": day["value"] + half_spread}
    expiry = date + pd.Timedelta(days=days)
    return day.assign(underlying="ACME", date=date, expiry=expiry, spot=spot, rate=rate, **prices)


def table_of(dividends):
    rows = [("ACME", TODAY + pd.Timedelta(days=day), amount) for day, amount in dividends]
    return pd.DataFrame(rows, columns=["underlying", "ex_date", "amount"])


@pytest.mark.parametrize(
    ("days", "vol", "rate", "dividends"),
    [
        (30, 0.2, 0.06, []),
        (30, 0.3, 0.02, [(1, 0.8)]),
        (121, 0.25, 0.05, [(20, 0.7), (111, 0.7)]),
        (366, 0.45, 0.05, [(day, 0.5) for day in (5, 96, 187, 278)]),
    ],
)
def test_deltas_and_volatilities_agree_with_quantlib(days, vol, rate, dividends):
    strikes = np.round(100 * np.exp(vol * np.sqrt(days / 365) * np.linspace(-1.5, 1.5, 9)))
    quotes = quantlib_day(TODAY, 100.0, days, vol, rate, dividends, strikes)
    returns = hedged_returns(quotes, dividends=table_of(dividends))
    usable = returns["defect"].isna()
    assert usable.sum() >= 14
    np.testing.assert_allclose(returns["delta"][usable], quotes["peer"][usable], atol=0.005)
    near = returns["delta"].abs() < 0.8
    np.testing.assert_allclose(returns["implied_vol"][near], vol, atol=0.002)
    european = hedged_returns(quotes.assign(style="E"), dividends=table_of(dividends))
    assert not np.allclose(european["delta"][usable], quotes["peer"][usable], atol=0.005)


def test_deep_options_are_exercised_and_lose_neither_dividend_nor_interest():
    strikes, dividends = [80, 90, 95, 100, 105, 110, 115], [(2, 1.0)]
    days = [
        quantlib_day(TODAY + pd.Timedelta(days=n), spot, 44 - n, 0.25, 0.05, due, strikes, 0.05)
        for n, spot, due in [(0, 100.0, [(2, 1.0)]), (1, 100.0, [(1, 1.0)]), (2, 99.0, [])]
    ]
    quotes = pd.concat(days, ignore_index=True)
    deep = (quotes["type"] == "C") & (quotes["strike"] == 80)
    quotes.loc[deep, "ask"] += 0.04  # So that the midpoint has a volatility.
    returns = hedged_returns(quotes, dividends=table_of(dividends))
    eve = returns[returns["date"] == days[1]["date"][0]].set_index(["type", "strike"])
    call = eve.loc[("C", 80)]
    assert call["closed_at"] == "early exercise"
    assert call["ret"] == pytest.approx((20 - call["price"]) / 100)
    quotes.loc[deep & (quotes["date"] == days[1]["date"][0]), "bid"] = 20.01
    sold = hedged_returns(quotes, dividends=table_of(dividends)).loc[returns["strike"] == 80]
    sold = sold[(sold["type"] == "C") & (sold["date"] == days[1]["date"][0])].iloc[0]
    assert sold["ret"] == pytest.approx((20.01 - sold["price"]) / 100)
    quotes.loc[deep & (quotes["date"] == days[1]["date"][0]), "bid"] = 200.1  # Above its ask.
    assert not (hedged_returns(quotes, dividends=table_of(dividends))["ret"] > 0.01).any()
    assert set(eve["closed_at"].loc["P"]) | {eve.loc[("C", 100), "closed_at"]} == {"a quote"}

    dates = pd.to_datetime(["2021-02-22", "2021-02-23", "2021-03-19"])
    expiry, strikes = pd.Timestamp("2021-06-18"), range(60, 115, 5)
    quotes = pd.concat(
        quantlib_day(date, spot, (expiry - date).days, 0.2, 0.06, [], strikes)
        for date, spot in zip(dates, [100.0, 85.0, 85.0], strict=True)
    )
    (put,) = hedged_returns(quotes, "monthly").query("type == 'P' and strike == 105").itertuples()
    marks = {"spot": [100, 85], "price": [put.price, 20], "delta": put.delta, "rate": 0.06}
    assert (put.closed_at, put.marks) == ("early exercise", 1)
    assert put.ret == pytest.approx(profit_by_hand(pd.DataFrame(marks, dates[:2]), {}) / 100)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("frequency", "start", "end"),
    [("daily", "2022-08-04", "2022-08-05"), ("monthly", "2022-07-18", "2022-08-19")],
)
def test_aapl_across_a_dividend_equals_a_plain_calculation(shared_data, frequency, start, end):
    quotes = read_quotes(
        shared_data / "real/aapl-2022-2023.parquet", select={"date": "2022-07-01..2022-09-15"}
    )
    table = AAPL_DIVIDENDS.rename_axis("ex_date").reset_index()
    choice = {"start": start, "end": start, "moneyness": (0.98, 1.07), "days": (70, 125)}
    ours = hedged_returns(quotes, frequency, dividends=table, standard=True, **choice)
    assert len(ours) >= 4 and (ours["dividends"] == 0.23).all()

    def with_quantlibs_delta(row, is_call):
        due = [((day - row.date).days, cash) for day, cash in AAPL_DIVIDENDS.items()]
        days = (row.expiry - row.date).days
        terms = days, row.rate, 0.0, [(day, cash) for day, cash in due if 0 < day <= days]

        def option(vol):
            return quantlib_options(row.spot, row.strike, is_call, vol, *terms, grid=50)[0]

        vol = brentq(lambda vol: option(vol).NPV() - row.price, 0.05, 1.0, xtol=1e-4)
        return option(vol).delta()

    held = quotes[quotes["date"].between(start, end)].eval("price = (bid + ask) / 2")
    daily = hedged_returns(quotes, dividends=table, standard=True, start=start, end=end)
    held = held.drop(columns="delta").merge(daily[["date", *CONTRACT, "delta"]])
    plain, peers = [], []
    for bought in ours.itertuples():
        marks = held[(held[CONTRACT] == [getattr(bought, key) for key in CONTRACT]).all(axis=1)]
        deltas = [with_quantlibs_delta(row, bought.type == "C") for row in marks.itertuples()]
        assert bought.delta == pytest.approx(deltas[0], abs=0.005)
        marks = marks.set_index("date")
        plain.append(profit_by_hand(marks, AAPL_DIVIDENDS) / bought.spot)
        peers.append(profit_by_hand(marks.assign(delta=deltas), AAPL_DIVIDENDS) / bought.spot)
    np.testing.assert_allclose(ours["ret"], plain, atol=1e-12)
    # QuantLib takes the bill rate for the stock's carry, and we take the forward of the quotes.
    np.testing.assert_allclose(ours["ret"], peers, atol=1e-5 if frequency == "daily" else 6e-4)
    alone = hedged_returns(quotes, frequency, standard=True, **choice)
    np.testing.assert_allclose(alone["ret"], plain, atol=5e-4)  # The dividend is 14e-4 of the spot.


@pytest.mark.slow
def test_returns_average_zero_without_premia_through_splits_and_delistings():
    told, alone = fair_returns(seed=12, stocks=14).values()
    for returns in (told, alone):
        assert (returns["splits"] > 0).any() and (returns["closed_at"] == "delisting").any()
        means = mean_and_error(returns)
        assert (means["mean"].abs() < 3 * means["error"]).all()
    # Without tables, deltas rest on noisy forwards. That adds a little noise, and no bias.
    gap = told["ret"] - alone["ret"]
    assert gap.std() < 0.1 * told["ret"].std()
    assert gap.groupby(told["type"]).mean().abs().max() < 1e-4
    # The same test has the power to see the dividends left out.
    unpaid = told.assign(ret=told["ret"] + told["delta"] * told["dividends"] / told["spot"])
    mean, error = mean_and_error(unpaid).loc["C - P"]
    assert mean > 3 * error


@pytest.mark.parametrize(("frequency", "seed"), [("daily", 0), ("monthly", 1), ("monthly", 2)])
def test_later_quotes_change_no_purchase(frequency, seed):
    random = np.random.default_rng(seed)
    quotes = quotes_of(small_market(1997, stocks=2, index=None, seed=seed), stock_days="all")
    quotes = quotes[quotes["date"] < "1997-04-01"]
    today = pd.Timestamp(random.choice(["1997-01-20", "1997-02-24", "1997-03-05"]))
    known, later = quotes[quotes["date"] <= today], quotes[quotes["date"] > today]
    noise = random.lognormal(0, 0.05, len(later))
    futures = [
        later.iloc[:0],
        later[later["underlying"] == later["underlying"].iloc[0]],
        split(later, today, 2).sample(frac=0.8, random_state=seed),
        later.assign(bid=later["bid"] * noise, ask=later["ask"] * noise, rate=0.01),
    ]

    def purchases(quotes):
        returns = hedged_returns(quotes, frequency, moneyness=(0.8, 1.2))
        return returns.loc[returns["date"] <= today, :"defect"].drop(columns="ret")

    before = purchases(quotes).reset_index(drop=True)
    assert before["delta"].notna().any()
    for future in futures:
        after = purchases(pd.concat([known, future])).reset_index(drop=True)
        pd.testing.assert_frame_equal(after, before, check_exact=True)
