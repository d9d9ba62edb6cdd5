"""The instruments of Sec. 4.1."""

from collections.abc import Sequence

import pandas as pd

from optrisk.papers.ipca.specifications import CONSTANT

KEYS = ["date", "cycle", "type", "strike"]


def instruments(sample: pd.DataFrame, names: Sequence[str], scaling: str = "rank") -> pd.DataFrame:
    """The sample's keys and returns, with each characteristic as IPCA takes it.

    Within each date a characteristic is scaled to [-0.5, 0.5] by "rank" or "minmax", interacted
    with the put dummy, and demeaned, so that its managed portfolio's weights sum to zero.
    """
    dates, is_put = sample["date"], sample["type"] == "P"
    raw = with_decomposition(sample)
    columns = {}
    for name in names:
        scaled = _scaled(raw[name], dates, scaling)
        for label, values in ((name, scaled), (f"{name}:put", scaled * is_put)):
            columns[label] = values - values.groupby(dates).transform("mean")
    return sample[[*KEYS, "ret"]].assign(**columns, **{CONSTANT: 1.0})


def with_decomposition(sample: pd.DataFrame) -> pd.DataFrame:
    """Add the coefficients of Eq. 12: delta S / F, vega IV / F and gamma S² / F."""
    spot, price = sample["spot"], sample["price"]
    return sample.assign(
        delta_decomp=sample["spot_delta"] * spot / price,
        vega_decomp=sample["vega"] * sample["impvol"] / price,
        gamma_decomp=sample["gamma"] * spot**2 / price,
    )


def _scaled(values: pd.Series, dates: pd.Series, scaling: str) -> pd.Series:
    by_date = values.groupby(dates)
    if scaling == "rank":
        position, span = by_date.rank() - 1, by_date.transform("size") - 1
    else:
        low = by_date.transform("min")
        position, span = values - low, by_date.transform("max") - low
    return (position / span - 0.5).where(span > 0, 0.0)
