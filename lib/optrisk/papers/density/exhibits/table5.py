"""Table 5: how well each method's tail measures predict a quantile, in and out of sample."""

import pandas as pd

from optrisk.density.registry import label_of
from optrisk.papers.density.exhibits.lines import FORMATS, lettered
from optrisk.papers.density.measures import TAIL_MEASURES
from optrisk.papers.density.panels.r1 import SAMPLES, fitted_stocks
from optrisk.papers.exhibit import Table, table_frame

_ROWS = {
    "min": "Min",
    "25%": "25%",
    "50%": "50%",
    "75%": "75%",
    "max": "Max",
    "std": "Std",
    "mean": "Mean",
}


def table5(fits: pd.DataFrame, min_weeks: int = 100, in_sample_share: float = 0.7) -> Table:
    """The distribution over stocks of `r1_by_stock`."""
    fitted, sample_note = fitted_stocks(fits, min_weeks)
    lines = []
    for position, (measure, label) in enumerate(TAIL_MEASURES.items()):
        methods = fitted[fitted["measure"] == measure].groupby("method", sort=False)
        summary = pd.DataFrame(
            {
                f"{label_of(method)}: {heading}": stocks[sample].describe()
                for method, stocks in methods
                for sample, heading in zip(SAMPLES[1:], ["In-sample", "Out-of-sample"], strict=True)
            }
        )
        panel = lettered(position, f"Implied {label}")
        for name, row in _ROWS.items():
            lines.append((panel, row, "share", summary.loc[name].to_dict()))
        left_out = fits["underlying"].nunique() - summary.loc["count"]
        lines.append((panel, "No. of firms", "count", summary.loc["count"].to_dict()))
        lines.append((panel, "Firms left out", "count", left_out.to_dict()))
    return Table(
        table_frame(lines),
        notes=[
            "Each stock's quantile regression of next week's return on one measure is fitted to "
            f"its earliest {in_sample_share:.0%} of weeks. Out of sample it is compared with the "
            "in-sample quantile.",
            sample_note,
        ],
        formats=FORMATS,
    )
