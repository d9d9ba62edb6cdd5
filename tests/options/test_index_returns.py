"""Hedged returns against written-out arithmetic, and on the gaps that real quotes have."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from optrisk.errors import InputError
from optrisk.market import calendar
from optrisk.papers.ipca.panels.characteristics import instruments
from optrisk.papers.ipca.panels.samples import select
from optrisk.papers.ipca.specifications import BASELINE
from support.index_options import (
    RATE,
    YIELD,
    index_path,
    price_and_delta,
    quotes_on,
    returns_of,
)

FORMED, THURSDAY, EXPIRY, NEXT_EXPIRY = pd.to_datetime(
    ["2011-02-22", "2011-03-17", "2011-03-18", "2011-04-15"]
)
CLOSES = index_path("2011-01-03", "2011-05-31")
QUOTES = quotes_on(CLOSES)


def one(returns, cycle=EXPIRY, date=FORMED):
    """The put struck at 1000."""
    chosen = returns.query("date == @date and cycle == @cycle and type == 'P' and strike == 1000")
    assert len(chosen) == 1
    return chosen.iloc[0]


def by_hand(closes, expiry, pays_off, dividend_yield=YIELD):
    """Eq. 3 for that put, a day at a time, over the spot at formation."""

    def mark(day):
        return price_and_delta(closes[day], 1000, (expiry - day) / pd.Timedelta(days=365), False)

    profit = 0.0
    for today, tomorrow in pairwise(closes.index):
        price, delta = mark(today)
        if pays_off and tomorrow == closes.index[-1]:
            next_price = max(1000 - closes[tomorrow], 0)
        else:
            next_price, _ = mark(tomorrow)
        year_part = (tomorrow - today).days / 365
        profit += next_price - price
        profit -= delta * (closes[tomorrow] - closes[today])
        profit -= delta * closes[today] * dividend_yield * year_part
        profit -= year_part * RATE * (price - delta * closes[today])
    return pytest.approx(profit / closes.iloc[0], abs=1e-9)


def test_a_contracts_month_equals_the_arithmetic():
    returns, month = returns_of(QUOTES), CLOSES[FORMED:EXPIRY]
    expiring, longer = one(returns.monthly), one(returns.monthly, NEXT_EXPIRY)
    assert expiring["ret"] == by_hand(month, EXPIRY, pays_off=True)
    assert longer["ret"] == by_hand(month, NEXT_EXPIRY, pays_off=False)
    assert list(expiring[["end", "months", "ttm", "marks"]]) == [EXPIRY, 1, 24, 18]
    assert list(longer[["months", "closed_at"]]) == [2, "a quote"]
    friday = pd.Timestamp("2011-02-25")
    weekend = CLOSES[friday:].iloc[:2]
    assert one(returns.daily, date=friday)["ret"] == by_hand(weekend, EXPIRY, pays_off=False)


def test_the_published_equation_omits_the_dividends():
    published = one(returns_of(QUOTES, pay_dividends=False).monthly)
    assert published["ret"] == by_hand(CLOSES[FORMED:EXPIRY], EXPIRY, True, dividend_yield=0.0)


def test_parity_recovers_a_missing_dividend_yield():
    given, implied = returns_of(QUOTES), returns_of(QUOTES.assign(dividend_yield=np.nan))
    np.testing.assert_allclose(implied.days["dividend_yield"], YIELD, atol=2e-4)
    kept = select(given.monthly)[0].index
    np.testing.assert_allclose(implied.monthly["ret"][kept], given.monthly["ret"][kept], atol=1e-5)


def test_a_yield_that_parity_cannot_give_is_never_taken_for_zero():
    quotes = QUOTES.assign(dividend_yield=np.nan)
    unpaired = (quotes["type"] == "C") & (quotes["date"] >= FORMED)
    assert one(returns_of(quotes[~unpaired]).monthly)["impvol"] == pytest.approx(0.2, abs=1e-3)
    puts = returns_of(quotes[quotes["type"] == "P"]).monthly
    assert set(puts["defect"]) == {"No dividend yield or put-call pair"}


def test_hedged_returns_average_zero_without_premia():
    strikes = np.round(np.geomspace(300, 3000, 30))
    quotes = quotes_on(index_path("2008-01-02", "2012-01-31", seed=1), 4, strikes)

    def t_statistics(pay_dividends):
        returns = pd.concat(
            returns_of(
                quotes[quotes["date"].between(f"{year}", f"{year + 1}-01-31")],
                year,
                pay_dividends=pay_dividends,
            ).monthly
            for year in range(2008, 2012)
        )
        sample, _ = select(returns.reset_index(drop=True))
        means = sample.groupby(["date", "type"])["ret"].mean().unstack()
        means["C - P"] = means["C"] - means["P"]
        assert len(means) == 48
        return (means.mean() / means.sem()).abs()

    assert t_statistics(pay_dividends=True).max() < 2.5
    # The same test has the power to see the dividends left out.
    assert t_statistics(pay_dividends=False)["C - P"] > 5


@pytest.mark.parametrize(
    "spoil",
    [
        {"bid": np.nan},
        {"bid": 60.0, "ask": 50.0},
        {"bid": 0.0, "ask": 100.0},
        {"bid": 5000.0, "ask": 5001.0},
    ],
)
def test_a_contract_that_loses_its_quotes_keeps_its_volatility(spoil):
    quotes = QUOTES.copy()
    lost = (quotes["date"] > "2011-03-10") & (quotes["strike"] == 1000)
    quotes.loc[lost, list(spoil)] = list(spoil.values())
    monthly = returns_of(quotes).monthly
    longer = one(monthly, NEXT_EXPIRY)
    # Volatility is constant here, so the carried price is the true one.
    assert longer["ret"] == by_hand(CLOSES[FORMED:EXPIRY], NEXT_EXPIRY, pays_off=False)
    assert list(longer[["imputed_marks", "closed_at"]]) == [6, "a carried volatility"]
    unbought = one(monthly, NEXT_EXPIRY, pd.Timestamp("2011-03-21"))
    assert np.isnan(unbought["ret"]) and pd.notna(unbought["defect"])


def test_index_closes_fill_days_without_quotes():
    quotes = QUOTES[~QUOTES["date"].between("2011-03-16", "2011-03-18")]
    filled = returns_of(quotes, closes=CLOSES)
    assert one(filled.monthly)["ret"] == by_hand(CLOSES[FORMED:EXPIRY], EXPIRY, pays_off=True)
    assert (~filled.days["quoted"]).sum() == 3
    assert not filled.daily["date"].between("2011-03-15", "2011-03-18").any()
    assert returns_of(quotes).periods["skipped"][1] == "no index close at its end"


def test_another_indexs_closes_are_refused():
    with pytest.raises(InputError, match="index_close"):
        returns_of(QUOTES, closes=2 * CLOSES)


@pytest.mark.parametrize(
    ("gap", "formed", "skipped"),
    [
        (("2011-02-22", "2011-02-23"), "2011-02-24", ""),
        (("2011-02-22", "2011-03-02"), None, "no quotes near its start"),
        (("2011-03-09", "2011-03-18"), "2011-02-22", "no quotes near its end"),
        (("2011-03-15", "2011-12-31"), "2011-02-22", "the quotes stop before its end"),
    ],
)
def test_periods_follow_the_calendar_across_gaps(gap, formed, skipped):
    returns = returns_of(QUOTES[~QUOTES["date"].between(*gap)], closes=CLOSES)
    period = returns.periods.iloc[1]
    assert list(period[["scheduled", "end", "skipped"]]) == [FORMED, EXPIRY, skipped]
    assert period["date"] is pd.NaT if formed is None else period["date"] == pd.Timestamp(formed)
    assert (returns.monthly["end"] == EXPIRY).any() == (not skipped)


def test_morning_settlement_closes_on_thursday_unless_its_value_is_supplied():
    morning, early = quotes_on(CLOSES, settlement="AM"), pd.Timedelta(hours=6.5)
    last_close = one(returns_of(morning).monthly)
    assert last_close["ret"] == by_hand(CLOSES[FORMED:THURSDAY], EXPIRY - early, pays_off=True)

    settlements = pd.DataFrame({"expiry": [EXPIRY], "value": [940.0]})
    settled = returns_of(morning, settlements=settlements).monthly
    month = CLOSES[FORMED:EXPIRY]
    assert one(settled)["ret"] == by_hand(
        month.where(month.index < EXPIRY, 940), EXPIRY - early, True
    )
    assert one(settled)["closed_at"] == "the settlement value"
    assert one(settled, NEXT_EXPIRY)["ret"] == by_hand(month, NEXT_EXPIRY - early, pays_off=False)


def test_thursday_dating_maps_onto_the_same_periods():
    thursdays = QUOTES.assign(expiry=calendar.shift(QUOTES["expiry"], -1))
    expiring = one(returns_of(thursdays).monthly)
    assert list(expiring[["end", "months", "ttm", "marks"]]) == [EXPIRY, 1, 23, 17]


def test_weeklies_never_enter():
    standard = QUOTES.assign(settlement="AM")
    dearer = QUOTES.assign(bid=QUOTES["bid"] + 1, ask=QUOTES["ask"] + 1)
    weeklies = [dearer.assign(expiry=calendar.shift(dearer["expiry"], n)) for n in (0, -1, -5)]
    pd.testing.assert_frame_equal(
        returns_of(pd.concat([standard, *weeklies])).monthly, returns_of(standard).monthly
    )


def test_a_vendors_greeks_are_used_and_its_blanks_filtered():
    vendor = QUOTES.assign(implied_vol=0.25, delta=-0.4, gamma=0.001, vega=100.0, theta=-50.0)
    vendor.loc[vendor["strike"] == 950, "implied_vol"] = np.nan
    monthly = returns_of(vendor).monthly
    put = one(monthly)
    assert list(put[["impvol", "spot_delta", "vega", "theta"]]) == [0.25, -0.4, 100.0, -50.0]
    assert put["delta"] == pytest.approx(-0.4 * np.exp(YIELD * 24 / 365))
    assert set(monthly.query("strike == 950")["defect"]) == {"No implied volatility"}
    assert one(returns_of(vendor, vendor_greeks=False).monthly)["impvol"] == pytest.approx(0.2)


@pytest.mark.parametrize("frequency", ["daily", "monthly"])
@pytest.mark.parametrize("seed", range(2))
def test_the_future_changes_no_sample_characteristic_or_finished_return(frequency, seed):
    today, random = pd.Timestamp("2011-03-21"), np.random.default_rng(seed)
    quotes = QUOTES.assign(dividend_yield=np.nan, open_interest=1.0)
    other = quotes_on(1.1 * index_path("2011-03-22", "2011-05-31", seed + 5))
    other = other.assign(dividend_yield=np.nan, open_interest=random.integers(0, 2, len(other)))
    changed = pd.concat([quotes[quotes["date"] <= today], other[random.random(len(other)) < 0.6]])

    def known(quotes):
        sample, _ = select(getattr(returns_of(quotes), frequency))
        panel = instruments(sample, BASELINE).assign(
            ret=sample["ret"].where(sample["end"] <= today)
        )
        return panel[panel["date"] <= today].reset_index(drop=True)

    before = known(quotes)
    assert (before["date"] == today).any() and before["ret"].notna().any()
    pd.testing.assert_frame_equal(known(changed), before, rtol=1e-12, atol=1e-15)


def test_a_year_without_quotes_gives_empty_returns():
    returns = returns_of(QUOTES.iloc[:0], closes=CLOSES)
    assert returns.daily.empty and returns.monthly.empty
    assert (returns.periods["skipped"] != "").all()
