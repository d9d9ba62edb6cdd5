"""The column `quality`: a word for why a row should not be trusted, or "ok"."""

from collections.abc import Mapping

import numpy as np

from optrisk.arrays import Floats
from optrisk.options.chains import Chains

# The first that applies is given.
QUALITIES = {
    "spot": "the quotes imply a lower spot, which only an undeclared dividend explains",
    "forward": "no call and put measure the forward, and the dividends are unknown",
    "screened": "many quotes were set aside",
    "misfit": "under half the quotes are priced within their spread",
    "mass": "the density's mass was far from one",
    "tails": "VaR lies below the lowest quoted strike",
    "moments": "the quotes leave volatility or skewness wide open",
    "ok": "",
}
MANY_SCREENED, FEW_REPRICED, MASS_ERROR = 0.2, 0.5, 0.1
WIDE_VOL, WIDE_SKEW = 1.5, 3.0  # The ratio, and the difference, of a band's ends.


def screened_share(chains: Chains, screened: Floats) -> Floats:
    offered = np.bincount(chains.chain_of_quote, chains.ask > 0, len(chains))
    return screened / np.maximum(offered, 1)


def quality_codes(chains: Chains, metrics: Mapping[str, Floats]) -> Floats:
    """Each chain's position in `QUALITIES`."""

    def metric(name: str) -> Floats:
        return metrics.get(name, np.full(len(chains), np.nan))

    lowest = np.minimum.reduceat(
        np.where(chains.ask > 0, chains.strike, np.inf), chains.starts[:-1]
    )
    applies = [
        chains.caution == "spot",
        chains.caution == "forward",
        screened_share(chains, metric("screened")) >= MANY_SCREENED,
        metric("repriced") < FEW_REPRICED,
        np.abs(metric("raw_mass") - 1) > MASS_ERROR,
        chains.spot * (1 - metric("var")) < lowest,
        (metric("vol_high") > WIDE_VOL * metric("vol_low"))
        | (metric("skew_high") - metric("skew_low") > WIDE_SKEW),
    ]
    return np.select(applies, np.arange(len(applies), dtype=float), len(applies))
