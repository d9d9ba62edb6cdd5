"""Made-up chains whose density is known."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm

from optrisk.market.tables import QUOTE_ORDER, SCHEMAS, to_arrow

# What version 0.1.0 wrote for docs/examples/quotes.csv, by joint, spline and bkm, at a tail level
# of 0.05. Its picture is left out.
FIRST_RELEASE = Path(__file__).with_name("first_release")


def black_scholes_chain(
    strikes=None,
    *,
    spot=100.0,
    rate=0.05,
    vol=0.2,
    days=91,
    dividend_yield=0.0,
    half_spread=0.0,
    underlying="TEST",
    date="2020-01-15",
):
    """A European call and put at each strike, as rows of the quotes table."""
    strikes = np.linspace(0.7, 1.4, 29) * spot if strikes is None else np.asarray(strikes, float)
    years = days / 365
    forward = spot * np.exp((rate - dividend_yield) * years)
    strike, sign = np.tile(strikes, 2), np.repeat([1, -1], len(strikes))
    total = np.tile(np.broadcast_to(vol, strikes.shape), 2) * np.sqrt(years)
    d1 = np.log(forward / strike) / total + total / 2
    price = sign * (forward * norm.cdf(sign * d1) - strike * norm.cdf(sign * (d1 - total)))
    price *= np.exp(-rate * years)
    quotes = pd.DataFrame(
        {
            "underlying": underlying,
            "date": pd.Timestamp(date),
            "expiry": pd.Timestamp(date) + pd.Timedelta(days=days),
            "settlement": "PM",
            "type": np.where(sign > 0, "C", "P"),
            "strike": strike,
            "bid": np.maximum(price - half_spread, 0.0),
            "ask": price + half_spread,
            "spot": spot,
            "rate": rate,
            "dividend_yield": dividend_yield,
            "style": "E",
        }
    )
    return stack([quotes])


def stack(chains):
    """Several chains as one sorted quotes table."""
    quotes = pd.concat(chains).sort_values(QUOTE_ORDER, ignore_index=True)
    return to_arrow(quotes, SCHEMAS["quotes"]).to_pandas()
