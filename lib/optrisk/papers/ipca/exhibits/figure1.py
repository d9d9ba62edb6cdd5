"""Figure 1: trading activity."""

import numpy as np
import pandas as pd
from matplotlib.ticker import StrMethodFormatter

from optrisk.errors import InsufficientData
from optrisk.io.figures import new_figure
from optrisk.papers.exhibit import Figure
from optrisk.papers.ipca.exhibits.bins import MATURITIES, by_delta, by_maturity
from optrisk.papers.ipca.exhibits.drawing import DELTA_AXIS, grouped_bars, label_panel
from optrisk.papers.ipca.requirements import require_periods


def figure1(returns: pd.DataFrame) -> Figure:
    """Total open interest and volume by delta and maturity, averaged over formation dates."""
    require_periods(returns["date"].nunique(), 1)
    measures = {"open_interest": "Total Open Interest", "volume": "Traded Volume"}
    if missing := [name.replace("_", " ") for name in measures if returns[name].isna().all()]:
        raise InsufficientData(f"Needs the {' and '.join(missing)} of the index's options.")
    options = returns[returns["defect"].isna()]
    maturity = by_maturity(options, MATURITIES | {"Over 12 Months": np.inf}).rename("maturity")
    totals = options.groupby([maturity, by_delta(options, top=1.0)], observed=False)
    days = {name: options["date"][options[name].notna()].nunique() for name in measures}
    means = totals[list(measures)].sum() / pd.Series(days)

    figure, grid = new_figure(2, 1, (7.0, 5.6), sharex=True)
    for position, (axes, name) in enumerate(zip(grid.flat, measures, strict=True)):
        grouped_bars(axes, means[name].unstack("maturity"))
        label_panel(axes, position, measures[name], "Contracts")
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    grid[0, 0].legend(fontsize=8, frameon=False)
    grid[1, 0].set_xlabel(DELTA_AXIS)
    notes = ["Standard monthly contracts with a usable quote, before the sample's other filters."]
    return Figure(figure, means.reset_index(), notes)
