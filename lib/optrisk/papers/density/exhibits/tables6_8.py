"""Tables 6-8: panel quantile regressions of next week's return with stock effects (Eq. 26)."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from optrisk.errors import InsufficientData
from optrisk.papers.density.exhibits.estimation import estimate_each
from optrisk.papers.density.exhibits.lines import (
    FORMATS,
    coefficient_lines,
    in_order,
    summary_lines,
)
from optrisk.papers.density.exhibits.regressors import (
    CONTROL_LABELS,
    orthogonal_note,
    regression_sample,
    weekly_models,
)
from optrisk.papers.density.measures import TAIL_MEASURES
from optrisk.papers.density.panels.keys import join
from optrisk.papers.exhibit import Table, table_frame
from optrisk.stats.machado_silva import MMQRResult, mmqr

_PERIODS = {"year": "Y", "quarter": "Q", "week": "W"}
_MIN_CLUSTERS = 3


def panel_regression(
    panel: pd.DataFrame,
    measure: str,
    x: Sequence[str],
    tail_level: float,
    clusters: str,
    residuals_by_stock: bool = False,
) -> tuple[MMQRResult, pd.DataFrame]:
    """MM-QR of `ret_week` on `x` with stock effects: the fit, and its lines of the table."""
    required = ["ret_week", measure, f"stock_{measure}"]
    sample = regression_sample(panel, required, x, "underlying" if residuals_by_stock else None)
    periods = sample["date"].dt.to_period(_PERIODS[clusters])
    if periods.nunique() < _MIN_CLUSTERS:
        raise InsufficientData(
            f"The panel regression needs {_MIN_CLUSTERS} {clusters}s of stocks with next week's "
            f"return and {', '.join(x)}; there are {periods.nunique()}."
        )
    regress = partial(mmqr, sample.assign(period=periods), "ret_week", x, "underlying", tail_level)
    fit, by_week = regress(cluster="period", errors="jackknife"), regress(cluster="date")
    estimates = {
        "coefficient": fit.params,
        "t": fit.tstats,
        "p": fit.pvalues,
        "t (by week)": by_week.tstats,
        "t (model-based)": fit.with_errors("model").tstats,
    }
    return fit, pd.DataFrame(estimates)


def panel_table(
    implied: pd.DataFrame,
    returns: pd.DataFrame,
    garch: pd.DataFrame,
    controls: pd.DataFrame,
    measure: str,
    tail_level: float = 0.1,
    panel_clusters: str = "year",
    residuals_by_stock: bool = False,
) -> Table:
    """Table 6 (`measure` "var"), 7 ("es") or 8 ("lpm")."""
    panel = join(implied, returns, garch, controls)
    models = weekly_models(measure)
    fits, failures = estimate_each(
        models,
        lambda name: panel_regression(
            panel, measure, models[name], tail_level, panel_clusters, residuals_by_stock
        ),
    )
    estimates = {column: statistics for column, (_, statistics) in fits.items()}
    summaries = {
        column: {
            "Firm-week obs.": fit.nobs,
            "No. of firms": fit.entities,
            "Firms left out": panel["underlying"].nunique() - fit.entities,
            "Firm-weeks left out": len(panel) - fit.nobs,
            "Non-positive fitted scales": fit.nonpositive_scales,
        }
        for column, (fit, _) in fits.items()
    }
    label = TAIL_MEASURES[measure]
    labels = {measure: f"Implied {label}", f"stock_{measure}": f"Stock {label}", **CONTROL_LABELS}
    lines = coefficient_lines(estimates, labels) + summary_lines(summaries)
    return Table(
        in_order(table_frame(lines), models),
        notes=[
            f"Machado and Santos Silva's estimates for the {tail_level * 100:g}% quantile of next "
            f"week's return. Errors are from a jackknife over {panel_clusters}s, as stocks share "
            "shocks and volatility persists. Errors clustered by week ignore the second, and "
            "model-based errors both.",
            orthogonal_note(label, residuals_by_stock, "in the pooled sample"),
            *failures,
        ],
        formats=FORMATS,
    )
