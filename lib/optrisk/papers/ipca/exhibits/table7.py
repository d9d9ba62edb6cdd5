"""Table 7: the fit out of sample."""

import pandas as pd

from optrisk.papers.exhibit import Table, table_frame
from optrisk.papers.ipca.exhibits.notes import R2_FORMATS, R2_PLACES, UNCENTRED
from optrisk.papers.ipca.models import Frames, Models
from optrisk.papers.ipca.requirements import MIN_PERIODS, require_periods


def table7(stored: Frames, max_factors: int, forecast_start_share: float) -> Table:
    """Out-of-sample R²: each month is fitted with loadings and means from earlier months only."""
    models = Models.from_frames(stored)
    periods = models.panel.periods
    require_periods(len(periods), 2 * MIN_PERIODS)
    first = int(len(periods) * forecast_start_share)
    r2 = {f"K={k}": models.forecast(k, first).r2 for k in range(1, max_factors + 1)}
    lines = [(*R2_PLACES[name], "R²", values) for name, values in pd.DataFrame(r2).iterrows()]
    notes = [
        f"Restricted models on an expanding window. The {len(periods) - first} forecast periods "
        f"start on {periods[first]:%Y-%m-%d}. {UNCENTRED}"
    ]
    return Table(table_frame(lines), notes, R2_FORMATS)
