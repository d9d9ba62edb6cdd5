"""The simulated market's own versions of the public series."""

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.market.simulated.companies import index_level
from optrisk.market.simulated.drivers import STEPS_PER_YEAR
from optrisk.market.simulated.economy import (
    FIRST_YEAR,
    Economy,
    Stream,
    autoregress,
    generator,
    simulate_economy,
)
from optrisk.market.simulated.transform import mean_and_deviation

VIX_STEPS = 21
# A month is a recession if the index ends it this far below its level half a year before.
RECESSION_FALL = 0.08


def simulate_series(
    last_year: int, *, seed: int, variance_premium: float, jump_premium: float
) -> dict[str, pd.DataFrame]:
    """All six series by name, from the market's first year to `last_year`."""
    economy = simulate_economy(
        last_year, seed=seed, stocks=0, variance_premium=variance_premium, jump_premium=jump_premium
    )
    interest = economy.accrued(economy.rate)
    rf = np.expm1(interest)
    mktrf = np.expm1(economy.shock[:, 0] + interest) - rf
    level = index_level(economy)
    factors = economy.factors
    daily = {
        "factors": {"mktrf": mktrf, "smb": factors["smb"], "hml": factors["hml"], "rf": rf},
        "momentum": {"umd": factors["umd"]},
        "vix": {"vix": _vix(economy)},
        "intermediary": _intermediary(seed, mktrf, rf),
        "index_close": {"close": level},
    }
    tables = {name: pd.DataFrame({"date": economy.days, **each}) for name, each in daily.items()}
    tables["recession"] = _recessions(pd.Series(level, economy.days))
    return {
        name: table[table["date"].dt.year.between(FIRST_YEAR, last_year)].reset_index(drop=True)
        for name, table in tables.items()
    }


def _vix(economy: Economy) -> Floats:
    """The value of the log contract, as Cboe defines it: VIX^2 T = -2 E[log(S_T/F)]."""
    day = np.arange(len(economy.days) - VIX_STEPS)
    laws = economy.laws(np.zeros_like(day), day, day + VIX_STEPS)
    means = np.array([mean_and_deviation(*law)[0] for law in zip(*laws, strict=True)])
    vix = 100.0 * np.sqrt(-2.0 * means * STEPS_PER_YEAR / VIX_STEPS)
    return np.r_[np.round(vix, 2), np.full(VIX_STEPS, np.nan)]


def _intermediary(seed: int, mktrf: Floats, rf: Floats) -> dict[str, Floats]:
    """Dealers hold the market with leverage, and their capital ratio slowly recovers."""
    noise = generator(seed, Stream.INTERMEDIARY).standard_normal(len(mktrf))
    excess = 1.3 * mktrf + 0.008 * noise
    return {
        "capital_ratio": 0.05 * np.exp(autoregress(np.log1p(excess), persistence=0.998)),
        "risk_factor": excess,
        "investment_return": excess + rf,
    }


def _recessions(level: pd.Series) -> pd.DataFrame:
    month_end = level.resample("MS").last()
    falling = month_end.pct_change(6) < -RECESSION_FALL
    return pd.DataFrame({"date": month_end.index, "recession": falling.to_numpy(dtype=float)})
