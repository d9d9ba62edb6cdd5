"""A stock's options in a Black-Scholes world, and hedged returns worked out a day at a time."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import ndtr

from optrisk.market import calendar

RATE, VOL = 0.03, 0.3
EX_DATE, AMOUNT = pd.Timestamp("2011-03-08"), 0.8
DIVIDENDS = pd.DataFrame({"underlying": "ACME", "ex_date": [EX_DATE], "amount": AMOUNT})
DAYS = calendar.trading_days("2011-02-01", "2011-04-29")


def years_to(end, start):
    return (end - start) / pd.Timedelta(days=365)


def to_come(date, expiry, amount):
    is_due = (date < EX_DATE) & (expiry >= EX_DATE)
    return amount * is_due * np.exp(-RATE * years_to(EX_DATE, date))


def price_and_delta(spot, strike, date, expiry, is_call, amount):
    sign, years = np.where(is_call, 1.0, -1.0), years_to(expiry, date)
    stock, deviation = spot - to_come(date, expiry, amount), VOL * np.sqrt(years)
    d1 = (np.log(stock / strike) + RATE * years) / deviation + deviation / 2
    bond = strike * np.exp(-RATE * years) * ndtr(sign * (d1 - deviation))
    return sign * (stock * ndtr(sign * d1) - bond), sign * ndtr(sign * d1)


def stock_path(seed=0, amount=0.0):
    moves = 0.01 * np.random.default_rng(seed).standard_normal(len(DAYS))
    return pd.Series(100 * np.exp(moves.cumsum()) + to_come(DAYS, DAYS[-1], amount), DAYS)


def stock_quotes(closes, amount=0.0, strikes=range(70, 135, 5), name="ACME"):
    """European options at the next two monthly expiries, one percent either side."""
    expiries = calendar.monthly_expiries(DAYS[0], "2011-12-31")
    quotes = pd.DataFrame(
        [
            (day, expiry, side, float(strike), close)
            for day, close in closes.items()
            for expiry in expiries[expiries > day][:2]
            for side in "CP"
            for strike in strikes
        ],
        columns=["date", "expiry", "type", "strike", "spot"],
    )
    terms = (quotes[column] for column in ("spot", "strike", "date", "expiry"))
    price, _ = price_and_delta(*terms, quotes["type"] == "C", amount)
    return quotes.assign(underlying=name, bid=0.99 * price, ask=1.01 * price, rate=RATE, style="E")


def split(quotes, day, ratio):
    """The same contracts after a split, with strikes rounded to cents."""
    shares = np.where(quotes["date"] >= day, ratio, 1.0)
    money = {name: quotes[name] / shares for name in ("spot", "bid", "ask")}
    return quotes.assign(**money, strike=(quotes["strike"] / shares).round(2))


def profit_by_hand(marks, dividends):
    """Eq. 3 over rows with `spot, price, delta, rate`, by date; `dividends` are by ex-date."""
    profit = 0.0
    for today, tomorrow in pairwise(marks.itertuples()):
        paid = sum(cash for day, cash in dividends.items() if today.Index < day <= tomorrow.Index)
        profit += tomorrow.price - today.price - today.delta * (tomorrow.spot + paid - today.spot)
        invested = today.price - today.delta * today.spot
        profit -= today.rate * invested * years_to(tomorrow.Index, today.Index)
    return profit
