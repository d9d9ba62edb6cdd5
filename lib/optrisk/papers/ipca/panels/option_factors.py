"""Observable factors made of index options (Sec. 4.2.1 and 4.6), by formation date."""

import numpy as np
import pandas as pd


def option_factors(sample: pd.DataFrame, returns: pd.DataFrame, weights: str) -> pd.DataFrame:
    """Level, slope, skew, BAB and straddle. A month without the contracts for one is missing.

    `returns` is the unfiltered monthly panel: straddles need deltas beyond the sample's.
    `weights` is "market_value" (open interest times price) or "equal".
    """
    factors = {
        **level_slope_skew(sample),
        "bab": betting_against_beta(sample, weights),
        "straddle": straddle(returns, weights),
    }
    dates = pd.DatetimeIndex(sample["date"].unique(), name="date")
    return pd.DataFrame(
        {name: series.reindex(dates) for name, series in factors.items()}, dtype=float
    )


def level_slope_skew(sample: pd.DataFrame) -> dict[str, pd.Series]:
    """Short at the money; long 7-12 months against one month; long calls against puts."""
    delta, months = sample["delta"], sample["months"]

    def mean(members: pd.Series) -> pd.Series:
        return sample["ret"].where(members).groupby(sample["date"]).mean()

    return {
        "level": -mean(delta.abs().between(0.4, 0.5)),
        "slope": mean(months.between(7, 12)) - mean(months == 1),
        "skew": mean(delta.between(0.1, 0.2)) - mean(delta.between(-0.2, -0.1)),
    }


def betting_against_beta(sample: pd.DataFrame, weights: str) -> pd.Series:
    """r_low / Ω_low - r_high / Ω_high about the median leverage, averaged over calls and puts.

    The legs' returns are on the option's price, since Ω is the elasticity of that price.
    """
    keys = [sample["date"], sample["type"]]
    high = sample["embed_lev"] > sample["embed_lev"].groupby(keys).transform("median")
    weight = _weights(sample, weights)
    on_price = sample["ret"] * sample["spot"] / sample["price"]
    # A ratio of two weighted means with the same weights is a ratio of weighted sums.
    sums = pd.DataFrame({"ret": weight * on_price, "leverage": weight * sample["embed_lev"]})
    legs = sums.groupby([*keys, high.rename("high")]).sum(min_count=1)
    unlevered = (legs["ret"] / legs["leverage"]).unstack("high").reindex(columns=[False, True])
    by_type = (unlevered[False] - unlevered[True]).unstack("type").reindex(columns=["C", "P"])
    return by_type.mean(axis=1, skipna=False)


def straddle(returns: pd.DataFrame, weights: str) -> pd.Series:
    """The hedged return on the price of one-month straddles with absolute deltas of 0.4 to 0.6."""
    legs = returns[
        (returns["months"] == 1)
        & returns["spot_delta"].abs().between(0.4, 0.6)
        & returns["ret"].notna()
        & ~(returns["open_interest"] <= 0)
    ]
    legs = legs.assign(profit=legs["ret"] * legs["spot"], weight=_weights(legs, weights))
    pairs = (
        legs.groupby(["date", "strike"])[["profit", "price", "weight"]].sum(min_count=2).dropna()
    )
    weighted = pairs["weight"] * pairs["profit"] / pairs["price"]
    return weighted.groupby("date").sum() / pairs["weight"].groupby("date").sum()


def _weights(options: pd.DataFrame, weights: str) -> pd.Series:
    if weights == "equal":
        return pd.Series(np.ones(len(options)), index=options.index)
    return options["open_interest"] * options["price"]
