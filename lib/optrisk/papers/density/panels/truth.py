"""Month-end fits beside the simulated market's true densities."""

import numpy as np
import pandas as pd

from optrisk.density.metrics import DECILES
from optrisk.market.tables import CHAIN_KEYS

_MEASURES = ["var", "es", "vol", "skew"]
# Not every month, since a Matérn fit takes ten times as long as the others.
VARIANT_MONTHS, VARIANT_PANEL = [6, 12], "All, in June and December"
BANDS = [f"{measure}_{end}" for measure in _MEASURES for end in ("low", "high")]
FIT_COLUMNS = [*CHAIN_KEYS, "method", *_MEASURES, "lpm", *DECILES, *BANDS]


def beside_truth(
    fits: pd.DataFrame,
    variant_fits: pd.DataFrame | None,
    chains: pd.DataFrame,
    truth: pd.DataFrame,
    index: str | None,
) -> pd.DataFrame:
    """In each panel, a row for each fit, and one without a `method` for each of `chains` that none
    fitted. The variants have a panel of their own, in which the other fits stand again.
    """
    offered = truth.merge(chains[CHAIN_KEYS].drop_duplicates(), on=CHAIN_KEYS)
    panels = [
        (fits, offered.assign(panel=np.where(offered["underlying"] == index, "Index", "Stocks")))
    ]
    if variant_fits is not None:
        fewer = offered[offered["date"].dt.month.isin(VARIANT_MONTHS)]
        panels.append((pd.concat([fits, variant_fits]), fewer.assign(panel=VARIANT_PANEL)))
    return pd.concat(
        [
            own.merge(true, how="right", on=CHAIN_KEYS, suffixes=("", "_true"))
            for own, true in panels
        ],
        ignore_index=True,
    )
