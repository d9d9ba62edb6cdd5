"""Table 4: the fit by delta, maturity and VIX."""

import pandas as pd

from optrisk.papers.exhibit import Line, Table, table_frame
from optrisk.papers.ipca.exhibits.bins import by_delta, by_maturity, by_vix
from optrisk.papers.ipca.exhibits.notes import R2_FORMATS, UNCENTRED, sample_note
from optrisk.papers.ipca.models import Frames, Models


def table4(stored: Frames, sample: pd.DataFrame, vix: pd.DataFrame, max_factors: int) -> Table:
    """The restricted models' total R² within bins of delta, maturity and VIX at formation."""
    models = Models.from_frames(stored)
    fits = models.restricted(max_factors)
    panels = {
        "Panel A: Abs. Delta Bin": by_delta(sample),
        "Panel B: Time-to-Maturity Bin": by_maturity(sample),
        "Panel C: VIX": by_vix(sample, vix),
    }
    lines: list[Line] = []
    for panel, bins in panels.items():
        r2 = pd.DataFrame({name: fit.r2_by(bins)["total"] for name, fit in fits.items()})
        r2["No. Obs"] = bins.value_counts()
        lines += [(panel, label, "R²", values) for label, values in r2.iterrows()]
    notes = [sample_note(sample), f"{UNCENTRED} Each uses only the returns in its bin."]
    return Table(table_frame(lines), notes, R2_FORMATS)
