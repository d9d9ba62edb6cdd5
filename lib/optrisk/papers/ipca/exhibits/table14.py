"""Table 14: IPCA against Carr and Wu's attribution, on daily returns."""

import pandas as pd

from optrisk.errors import InsufficientData
from optrisk.papers.exhibit import Table, table_frame
from optrisk.papers.ipca.exhibits.bins import by_delta, by_maturity, by_vix
from optrisk.papers.ipca.models import Frames, Models
from optrisk.papers.ipca.panels.carr_wu import RESIDUALS, VARIANCE_WINDOW


def table14(
    stored: Frames,
    sample: pd.DataFrame,
    attribution: pd.DataFrame,
    vix: pd.DataFrame,
    max_factors: int,
) -> Table:
    """1 - Var(R_i) / Var(return) beside IPCA's total R², on the same returns, by bin."""
    models = Models.from_frames(stored)
    fits = models.restricted(max_factors)
    attributed = attribution[RESIDUALS].notna().all(axis=1)
    history = f"{VARIANCE_WINDOW[1]} earlier daily changes of its implied volatility"
    if not attributed.any():
        raise InsufficientData(f"Needs three maturities a day, and a contract with {history}.")
    panels = {
        "Panel A: Average Performance": pd.Series("All Options", sample.index),
        "Panel B: Average Performance by Moneyness Bin": by_delta(sample),
        "Panel C: Average Performance by Time-to-Maturity Bin": by_maturity(sample),
        "Panel D: Average Performance by VIX bin": by_vix(sample, vix),
    }
    lines = []
    for panel, labels in panels.items():
        bins = labels.where(attributed)
        variances = attribution[RESIDUALS].join(sample["ret"]).groupby(bins, observed=False).var()
        carr_wu = 1 - variances[RESIDUALS].div(variances["ret"], axis=0)
        ipca = pd.DataFrame({name: fit.r2_by(bins)["total"] for name, fit in fits.items()})
        r2 = carr_wu.add_prefix("Carr & Wu: ").join(ipca.add_prefix("IPCA: "))
        lines += [(panel, label, "R²", values) for label, values in r2.iterrows()]
    notes = [
        "R1 removes the vega term from the hedged return; R2 to R4 also remove gamma, volga and "
        "vanna in turn. IPCA's R² is uncentred.",
        f"IPCA is fitted to all {len(sample):,} daily returns. Both models are judged on the "
        f"{attributed.sum():,} whose contract has a surface and {history}.",
    ]
    return Table(table_frame(lines), notes, {"": ".2%"})
