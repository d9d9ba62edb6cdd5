"""Tables 6-8: panel quantile regressions of next week's return with stock effects (Eq. 26)."""

from collections.abc import Sequence

import pandas as pd

from optrisk.errors import InsufficientData
from optrisk.report.exhibit import Table, table_frame
from optrisk.stats.machado_silva import MMQRResult, mmqr
from optrisk.stats.newey_west import driscoll_kraay
from optrisk.studies.density_paper.models import (
    CONTROL_LABELS,
    FORMATS,
    TAIL_MEASURES,
    coefficient_lines,
    estimate_each,
    in_order,
    regression_sample,
    summary_lines,
    weekly_models,
)
from optrisk.studies.density_paper.monthly_tests import MonthlyTests


def panel_regression(
    panel: pd.DataFrame, measure: str, x: Sequence[str], tail_level: float, tests: MonthlyTests
) -> tuple[MMQRResult, pd.DataFrame]:
    """MM-QR of `ret_week` on `x` with stock effects: the fit, and its lines of the table."""
    sample = regression_sample(panel, ["ret_week", measure, f"stock_{measure}"], x)
    months = sample["date"].dt.to_period("M").nunique()
    if months < tests.min_months:
        raise InsufficientData(
            f"The panel regression needs {tests.min_months} months of stocks with next week's "
            f"return and {', '.join(x)}; there are {months}."
        )
    fit = mmqr(sample, "ret_week", x, entity="underlying", quantile=tail_level, cluster="date")
    estimates = driscoll_kraay(fit.params, fit.influence, tests.newey_west_lags)
    estimates["t (by week)"] = fit.tstats
    estimates["t (model-based)"] = fit.with_errors("model").tstats
    return fit, estimates


def panel_table(panel: pd.DataFrame, measure: str, tail_level: float, tests: MonthlyTests) -> Table:
    """Table 6 (`measure` "var"), 7 ("es") or 8 ("lpm")."""
    models = weekly_models(measure)
    fits, failures = estimate_each(
        models, lambda name: panel_regression(panel, measure, models[name], tail_level, tests)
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
        f"Fixed-effects panel quantile regressions on the implied {label}",
        in_order(table_frame(lines), models),
        notes=[
            f"Machado and Santos Silva's estimates for the {tail_level * 100:g}% quantile of next "
            "week's return. Errors allow for shocks that stocks share and, with "
            f"{tests.newey_west_lags} monthly lags, for their persistence (Driscoll and Kraay). "
            "Errors clustered by week ignore the second, and model-based errors both. Ivol⊥ and "
            f"Idiovol⊥ are orthogonal to the implied {label}.",
            *failures,
        ],
        formats=FORMATS,
    )
