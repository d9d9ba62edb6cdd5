"""Made-up chains on a mixture of lognormals, whose forward and density are known."""

import numpy as np
import pandas as pd

from optrisk.options.chains import Chains
from optrisk.pricing.american import early_exercise_premia
from optrisk.pricing.black import black_prices

SPOT = 100.0


def quotes(
    days=90,
    vol=0.3,
    strikes=15,
    reach=2.0,
    rate=0.04,
    true_yield=0.0,
    humps=((1.0, 1.0),),
    spread=0.02,
    noise=0.0,
    american=False,
    seed=0,
    **columns,
):
    """Calls and puts. `humps` are (weight, mean over forward); `noise` is in half-spreads."""
    years = days / 365
    forward, total_vol = SPOT * np.exp((rate - true_yield) * years), vol * np.sqrt(years)
    strike = np.tile(forward * np.exp(total_vol * np.linspace(-reach, reach, strikes)), 2)
    is_call = np.arange(2 * strikes) < strikes
    price = np.exp(-rate * years) * sum(
        weight * black_prices(forward * mean, strike, total_vol, is_call) for weight, mean in humps
    )
    if american:
        vols, none = np.full(len(strike), vol), np.empty(0)
        price += early_exercise_premia(
            SPOT, strike, is_call, vols, years, rate, true_yield, none, none
        )
    half = 0.5 * spread * (price + 0.05 * SPOT * total_vol)
    mid = price + noise * half * np.random.default_rng(seed).uniform(-1, 1, len(price))
    date = pd.Timestamp("2021-03-03").as_unit("us")
    frame = {
        "underlying": "MADEUP",
        "date": date,
        "expiry": date + np.timedelta64(days, "D"),
        "settlement": "PM",
        "type": np.where(is_call, "C", "P"),
        "strike": strike,
        "bid": np.maximum(mid - half, 0.0),
        "ask": mid + half,
        "spot": SPOT,
        "rate": rate,
        "dividend_yield": np.nan,
        "style": "A" if american else "E",
    }
    return pd.DataFrame(frame).assign(**columns)


def stacked(*frames):
    """One quotes table, whose underlyings are S0000, S0001 and so on."""
    named = [frame.assign(underlying=f"S{i:04}") for i, frame in enumerate(frames)]
    return pd.concat(named, ignore_index=True)


def chains(*frames, dividends=None):
    return Chains.from_frame(stacked(*frames), dividends)
