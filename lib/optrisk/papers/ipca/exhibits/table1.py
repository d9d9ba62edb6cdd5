"""Table 1: the sample."""

import numpy as np
import pandas as pd

from optrisk.market.tables import DAYS_PER_YEAR
from optrisk.options.periods import MONTHS_PER_YEAR
from optrisk.papers.exhibit import Table, table_frame
from optrisk.papers.ipca.exhibits.notes import sample_note
from optrisk.papers.ipca.requirements import require_periods

_PANELS = {"C": "Panel A: Call Option Contracts", "P": "Panel B: Put Option Contracts"}


def table1(sample: pd.DataFrame) -> Table:
    """Summary statistics at formation, for calls and for puts."""
    require_periods(sample["date"].nunique(), 1)
    total_vol = sample["impvol"] * np.sqrt(sample["ttm"] / DAYS_PER_YEAR)
    variables = sample.assign(
        mness=np.log(sample["strike"] / sample["spot"]) / total_vol,
        iv=sample["impvol"],
        **{"return": sample["ret"] * MONTHS_PER_YEAR},
    )[["ttm", "mness", "embed_lev", "iv", "delta", "gamma", "vega", "theta", "return"]]
    lines = []
    for kind, panel in _PANELS.items():
        options = variables[sample["type"] == kind]
        deviation = options.std()
        deviation["return"] /= np.sqrt(MONTHS_PER_YEAR)
        lines += [
            (panel, "Mean", "value", options.mean()),
            (panel, "Median", "value", options.median()),
            (panel, "Std. Dev.", "value", deviation),
            (panel, "No. Obs.", "count", options.count()),
        ]
    notes = [
        sample_note(sample),
        "ttm is in days, delta is the forward delta, and mness is ln(K/S) / (iv √ttm) with ttm in "
        "years. The delta-hedged return is over spot, and annualised.",
        f"{sample['imputed_marks'].sum() / sample['marks'].sum():.1%} of daily marks and "
        f"{(sample['closed_at'] == 'a carried volatility').mean():.1%} of closing prices had no "
        "usable quote, and come from the contract's last implied volatility.",
        "The paper's mean returns are too large to compare with. Beside its annual deviations "
        "they imply a predictive R² of 46% from two constants alone, where its Table 2 has at "
        "most 7.6%.",
    ]
    if unknown := sample["open_interest"].isna().sum():
        notes.append(f"Open interest is unknown, and its filter skipped, for {unknown:,} returns.")
    formats = {"count": ",.0f", "ttm": ".0f", "gamma": ".3f", "return": ".2%", "": ".2f"}
    return Table(table_frame(lines), notes, formats)
