"""Index options in a Black-Scholes world, priced without the package's own formulas."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from optrisk.market import calendar
from optrisk.market.tables import QUOTE_ORDER, SCHEMAS, to_arrow
from optrisk.options.index_returns import index_returns

RATE, YIELD, VOL = 0.03, 0.04, 0.2
NO_CLOSES = pd.Series(index=pd.DatetimeIndex([]), dtype=float)
NO_SETTLEMENTS = pd.DataFrame(columns=["expiry", "value"])


def price_and_delta(spot, strike, years, is_call, vol=VOL):
    sign = np.where(is_call, 1.0, -1.0)
    d1 = (np.log(spot / strike) + (RATE - YIELD + vol**2 / 2) * years) / (vol * np.sqrt(years))
    delta = sign * np.exp(-YIELD * years) * ndtr(sign * d1)
    bond = sign * np.exp(-RATE * years) * ndtr(sign * (d1 - vol * np.sqrt(years)))
    return spot * delta - strike * bond, delta


def index_path(start, end, seed=0):
    """Closes under the risk-neutral measure, with variance in calendar time."""
    days = calendar.trading_days(start, end)
    steps = np.diff(days.to_numpy()) / np.timedelta64(365, "D")
    shocks = np.random.default_rng(seed).standard_normal(len(steps))
    moves = (RATE - YIELD - VOL**2 / 2) * steps + VOL * np.sqrt(steps) * shocks
    return pd.Series(1000 * np.exp(np.r_[0, moves.cumsum()]), days)


def quotes_on(closes, months=3, strikes=range(800, 1250, 50), settlement="PM"):
    """The next `months` monthly expiries on each day, a tenth of a percent either side."""
    expiries = calendar.monthly_expiries(closes.index[0], closes.index[-1] + pd.DateOffset(years=3))
    chains = [(day, expiry) for day in closes.index for expiry in expiries[expiries > day][:months]]
    contracts = pd.MultiIndex.from_product([["C", "P"], strikes], names=["type", "strike"])
    quotes = pd.DataFrame(chains, columns=["date", "expiry"]).merge(
        contracts.to_frame(index=False), how="cross"
    )
    quotes["spot"] = quotes["date"].map(closes)
    years = ((quotes["expiry"] - quotes["date"]).dt.days - (settlement == "AM") * 6.5 / 24) / 365
    price, _ = price_and_delta(quotes["spot"], quotes["strike"], years, quotes["type"] == "C")
    fixed = {"underlying": "INDEX", "settlement": settlement, "style": "E", "rate": RATE}
    return as_table(
        quotes.assign(bid=0.999 * price, ask=1.001 * price, dividend_yield=YIELD, **fixed)
    )


def as_table(quotes):
    return to_arrow(quotes.sort_values(QUOTE_ORDER), SCHEMAS["quotes"]).to_pandas()


def returns_of(quotes, year=2011, closes=NO_CLOSES, settlements=NO_SETTLEMENTS, **options):
    return index_returns(as_table(quotes), year, closes, settlements, **options)
