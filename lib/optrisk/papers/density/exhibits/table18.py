"""Table 18: implied volatility and skewness, compared across methods."""

from collections.abc import Mapping

import pandas as pd

from optrisk.density.registry import label_of
from optrisk.errors import InsufficientData
from optrisk.papers.density.exhibits.lines import in_order
from optrisk.papers.density.panels.keys import KEYS
from optrisk.papers.exhibit import Line, Table, table_frame

MOMENTS = {"vol": "Vol", "skew": "Skew"}
_ROWS = {
    "mean": "Mean",
    "std": "Std",
    "50%": "Median",
    "5%": "5th percentile",
    "95%": "95th percentile",
}


def table18(panels: Mapping[str, pd.DataFrame], min_stocks: int = 15) -> Table:
    """Describe each method's monthly panel, and average the monthly correlations between them."""
    if all(panel.empty for panel in panels.values()):
        raise InsufficientData(
            "The table needs a stock, other than the index, with a density at a month end."
        )
    labels = [label_of(method) for method in panels]
    described, correlations, months = {}, {}, {}
    for moment, heading in MOMENTS.items():
        series = [panel.set_index(KEYS)[moment] for panel in panels.values()]
        wide = pd.concat(series, axis=1, keys=labels)
        monthly = wide.groupby("date").corr(min_periods=min_stocks).groupby(level=1)
        for label in labels:
            column = f"{label}: {heading}"
            described[column] = wide[label].describe(percentiles=[0.05, 0.5, 0.95])
            upper = labels[: labels.index(label) + 1]
            correlations[column] = monthly[label].mean()[upper]
            months[column] = len(wide.index.unique("date")) - monthly[label].count()[upper].min()
    statistics, pairs = pd.DataFrame(described), pd.DataFrame(correlations)
    first, second = "A: Descriptive statistics", "B: Cross-sectional correlations"
    lines: list[Line] = [
        *((first, row, "value", statistics.loc[name].to_dict()) for name, row in _ROWS.items()),
        (first, "Firm-month obs.", "count", statistics.loc["count"].to_dict()),
        *((second, label, "correlation", pairs.loc[label].to_dict()) for label in labels),
        (second, "Months left out", "count", months),
    ]
    columns = [f"{label}: {heading}" for label in labels for heading in MOMENTS.values()]
    return Table(
        in_order(table_frame(lines), columns),
        notes=[
            "Month-end moments at the study's horizon; volatility is annualised. BKM's are of the "
            "log return, whose skewness is lower than the simple return's. Correlations are "
            f"averaged over the months in which both methods cover {min_stocks} stocks; the last "
            "row counts the other months, for the column's worst pair."
        ],
        formats={"count": ",.0f", "": ".2f"},
    )
