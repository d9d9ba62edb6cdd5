"""A missing spot or rate, from put-call parity: C - P = S exp(-q T) - K exp(-r T)."""

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.market.reading.given import MAX_DECIMAL, Notes
from optrisk.market.tables import DAYS_PER_YEAR, chain_starts

# Standard errors of a rate: an expiry keeps its own below the first; none counts above the second.
PRECISE_RATE, USABLE_RATE = 0.0025, 0.01
MIN_PAIRS_FOR_RATE = 4
# Over this horizon an unknown dividend moves the inferred spot by about half a percent at most.
MAX_DAYS_FOR_SPOT = 95
MAX_SPOT_ERROR = 0.01
_PAIRS_FOR_SPOT = 5
_MIN_NOISE = 0.3  # In half-spreads. Neighbouring mids err alike, so residuals understate it.
_NOT_CARRIED = ("VIX", "VIXW")  # No arbitrage ties their forward to spot.


def complete_from_parity(quotes: pd.DataFrame, notes: Notes) -> tuple[Floats, Floats]:
    """Spot and rate for each of the sorted `quotes`; NaN where nothing determines them."""
    starts = chain_starts(quotes)
    chain = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    chains = (
        quotes[["underlying", "date", "expiry", "style"]].iloc[starts[:-1]].reset_index(drop=True)
    )
    chains[["spot", "rate", "dividend_yield"]] = (
        quotes[["spot", "rate", "dividend_yield"]].groupby(chain).first()
    )
    chains["day"] = chains.groupby(["underlying", "date"], observed=True).ngroup()
    chains["years"] = (chains["expiry"] - chains["date"]).dt.days / DAYS_PER_YEAR
    chains["spot"] = chains["spot"].fillna(chains.groupby("day")["spot"].transform("median"))
    chains["rate"] = chains["rate"].fillna(_from_nearest_expiry(chains, chains["rate"]))
    pairs = _pairs(quotes, chain)
    for name, infer in (("rate", _rates), ("spot", _spots)):
        if chains[name].hasnans:
            inferred = infer(chains, pairs).where(chains[name].isna())
            chains[name] = chains[name].fillna(inferred)
            if inferred.notna().any():
                notes.say(_sentence(name, inferred.dropna()))
    spot, rate = (quotes[name].to_numpy() for name in ("spot", "rate"))
    return (
        np.where(np.isnan(spot), chains["spot"].to_numpy()[chain], spot),
        np.where(np.isnan(rate), chains["rate"].to_numpy()[chain], rate),
    )


def _pairs(quotes: pd.DataFrame, chain: np.ndarray) -> pd.DataFrame:
    """Strikes with both sides quoted: `gap` is C - P at the mids, `noise` their half-spreads."""
    bid, ask = quotes["bid"], quotes["ask"]
    sides = pd.DataFrame(
        {
            "chain": chain,
            "strike": quotes["strike"],
            "mid": (bid + ask) / 2,
            "half": (ask - bid) / 2,
        }
    )
    usable, is_call = (bid > 0) & (ask >= bid) & (ask < np.inf), quotes["type"] == "C"
    pairs = sides[usable & is_call].merge(sides[usable & ~is_call], on=["chain", "strike"])
    noise = np.hypot(pairs["half_x"], pairs["half_y"]).clip(lower=1e-5 * pairs["strike"])
    return pairs[["chain", "strike"]].assign(gap=pairs["mid_x"] - pairs["mid_y"], noise=noise)


def _rates(chains: pd.DataFrame, pairs: pd.DataFrame) -> pd.Series:
    """Minus the slope of C - P in K is the discount factor. Early exercise would bend the line."""
    with np.errstate(all="ignore"):
        slope, slope_error = _robust_slopes(pairs, len(chains))
        rate = -np.log(-slope) / chains["years"]
        error = slope_error / -slope / chains["years"]
    error = error.where((chains["style"] == "E") & (rate.abs() <= MAX_DECIMAL["rate"]))
    best = error.groupby(chains["day"]).transform("min")
    return _from_nearest_expiry(chains, rate.where(error <= best.clip(PRECISE_RATE, USABLE_RATE)))


def _robust_slopes(pairs: pd.DataFrame, chains: int) -> tuple[Floats, Floats]:
    """Each chain's slope and its standard error, by least squares with Cauchy weights."""
    chain, strike, gap, noise = (pairs[c].to_numpy() for c in ("chain", "strike", "gap", "noise"))

    def total(values: Floats) -> Floats:
        return np.bincount(chain, values, chains).astype(float)

    count, trust = np.bincount(chain, minlength=chains), np.ones(len(chain))
    for _ in range(12):
        weight = trust / noise**2
        x, y = (v - (total(weight * v) / total(weight))[chain] for v in (strike, gap))
        slope = total(weight * x * y) / total(weight * x * x)
        miss = (y - slope[chain] * x) / noise
        typical = pd.Series(np.abs(miss)).groupby(chain).median().reindex(range(chains)).to_numpy()
        scale = np.maximum(typical / 0.6745, _MIN_NOISE)
        trust = 1 / (1 + (miss / (2.385 * scale[chain])) ** 2)
    error = scale / np.sqrt(total(weight * x * x))
    return slope, np.where(count >= MIN_PAIRS_FOR_RATE, error, np.nan)


def _from_nearest_expiry(chains: pd.DataFrame, values: pd.Series) -> pd.Series:
    """For each chain, the value of the day's closest expiry that has one."""
    ordered = chains[["day", "years"]].assign(value=values).sort_values("years", kind="stable")
    found = pd.merge_asof(
        ordered[["day", "years"]], ordered.dropna(), on="years", by="day", direction="nearest"
    )
    return values.fillna(found["value"].set_axis(ordered.index))


def _spots(chains: pd.DataFrame, pairs: pd.DataFrame) -> pd.Series:
    """S from the strikes nearest the money of the day's first well-quoted expiry."""
    near = (
        pairs.iloc[np.argsort(pairs["gap"].abs(), kind="stable")]
        .groupby("chain")
        .head(_PAIRS_FOR_SPOT)
    )
    discount = np.exp(-chains["rate"] * chains["years"]).fillna(1.0).to_numpy()[near["chain"]]
    levels = (near["gap"] + near["strike"] * discount).groupby(near["chain"])
    level = levels.median().reindex(chains.index)
    scatter = (levels.obj - levels.transform("median")).abs().combine(near["noise"], max)
    error = scatter.groupby(near["chain"]).median() / np.sqrt(levels.size())
    has_yield = chains["dividend_yield"].notna() & (chains["style"] == "E")
    is_determined = (
        (error.reindex(chains.index) < MAX_SPOT_ERROR * level)
        & (levels.size().reindex(chains.index) >= 2)
        & (has_yield | (chains["years"] * DAYS_PER_YEAR <= MAX_DAYS_FOR_SPOT))
        & ~chains["underlying"].isin(_NOT_CARRIED)
    )
    spot = (level * np.exp(chains["dividend_yield"].fillna(0) * chains["years"])).where(
        is_determined
    )
    # Quotes on the day of expiry may outlast trading, so they come last.
    by_preference = chains["years"].replace(0, np.inf).sort_values(kind="stable").index
    return chains["day"].map(spot[by_preference].groupby(chains["day"]).first())


def _sentence(name: str, values: pd.Series) -> str:
    form = "{:.2%}" if name == "rate" else "{:.6g}"
    shown = " to ".join(dict.fromkeys(map(form.format, (values.min(), values.max()))))
    caveat = " It ignores any dividend before the first expiry, unless a yield is given."
    return f"Inferred the {name} from put-call parity: {shown}.{caveat if name == 'spot' else ''}"
