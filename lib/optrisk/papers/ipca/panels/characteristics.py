"""The instruments of Sec. 4.1."""

from collections.abc import Sequence

import pandas as pd

from optrisk.factors.preparation import prepare_panel
from optrisk.papers.ipca.specifications import CONSTANT

KEYS = ["date", "cycle", "type", "strike"]


def instruments(sample: pd.DataFrame, names: Sequence[str], scaling: str = "rank") -> pd.DataFrame:
    """The sample's keys and returns, with each characteristic as IPCA takes it.

    Within each date a characteristic is scaled to [-0.5, 0.5] by "rank" or "minmax", interacted
    with the put dummy, and demeaned, so that its managed portfolio's weights sum to zero.
    """
    dates, is_put = sample["date"], sample["type"] == "P"
    scaled = _scaled(with_decomposition(sample), names, scaling)
    columns = {}
    for name in names:
        for label, values in ((name, scaled[name]), (f"{name}:put", scaled[name] * is_put)):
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


def _scaled(raw: pd.DataFrame, names: Sequence[str], scaling: str) -> pd.DataFrame:
    if scaling == "rank":
        return prepare_panel(raw, time="date", characteristics=names, fill=False)
    by_date = raw.groupby("date")[list(names)]
    low = by_date.transform("min")
    span = by_date.transform("max") - low
    return ((raw[list(names)] - low) / span - 0.5).where(span > 0, 0.0)
