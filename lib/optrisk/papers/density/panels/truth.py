"""Month-end fits beside the simulated market's true densities."""

import numpy as np
import pandas as pd

from optrisk.density.metrics import DECILES
from optrisk.market.tables import CHAIN_KEYS

_MEASURES = ["var", "es", "vol", "skew"]
VARIANT_MONTHS = [6, 12]  # A full-rank Matérn fit takes ten times as long as the others.
BANDS = [f"{measure}_{end}" for measure in _MEASURES for end in ("low", "high")]
FIT_COLUMNS = [*CHAIN_KEYS, "method", *_MEASURES, "lpm", *DECILES, *BANDS]


def beside_truth(
    fits: pd.DataFrame, chains: pd.DataFrame, truth: pd.DataFrame, index: str | None
) -> pd.DataFrame:
    """A row for each fit, and one without a `method` for each of `chains` that none fitted."""
    offered = truth.merge(chains[CHAIN_KEYS].drop_duplicates(), on=CHAIN_KEYS)
    offered["panel"] = np.where(offered["underlying"] == index, "Index", "Stocks")
    return fits.merge(offered, how="right", on=CHAIN_KEYS, suffixes=("", "_true"))
