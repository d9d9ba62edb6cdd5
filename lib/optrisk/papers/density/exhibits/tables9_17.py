"""Tables 9-17: Fama-MacBeth regressions of crash risk on a tail measure (Eq. 30)."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import pandas as pd

from optrisk.density.registry import label_of
from optrisk.papers.density.exhibits.estimation import estimate_each
from optrisk.papers.density.exhibits.lines import (
    FORMATS,
    coefficient_lines,
    in_order,
    lettered,
    summary_lines,
)
from optrisk.papers.density.exhibits.monthly_tests import MonthlyFit, MonthlyTests, left_out_notes
from optrisk.papers.density.exhibits.regressors import CONTROL_LABELS, CONTROLS, orthogonal_note
from optrisk.papers.density.measures import TAIL_MEASURES
from optrisk.papers.density.panels.keys import join
from optrisk.papers.exhibit import Line, Table, table_frame
from optrisk.stats.fama_macbeth import CONSTANT

CRASH_MEASURES = ["ncskew", "duvol"]


def crash_regression(
    panel: pd.DataFrame, crash: str, months: int, measure: str, model: str, tests: MonthlyTests
) -> MonthlyFit:
    """Crash risk over the next `months` on the tail measure and the model's controls."""
    return tests.regress(panel, y=f"{crash}_{months}", x=[measure, *CONTROLS[model]], months=months)


def crash_table(
    implied: pd.DataFrame,
    controls: pd.DataFrame,
    crash_risk: pd.DataFrame,
    crash: str,
    measure: str,
    months: int,
    **monthly_tests: Any,
) -> Table:
    """Tables 9-11 (`crash` "ncskew") and 12-14 ("duvol"), for `measure` "var", "es" and "lpm"."""
    panel, tests = join(implied, controls, crash_risk), MonthlyTests(**monthly_tests)
    fits, failures = estimate_each(
        CONTROLS, lambda model: crash_regression(panel, crash, months, measure, model, tests)
    )
    label = TAIL_MEASURES[measure]
    labels = {measure: f"Implied {label}", **CONTROL_LABELS, CONSTANT: "Intercept"}
    lines = coefficient_lines({model: fit.estimates for model, fit in fits.items()}, labels)
    lines += summary_lines({model: fit.summary for model, fit in fits.items()})
    return Table(
        in_order(table_frame(lines), CONTROLS),
        notes=[
            tests.note,
            orthogonal_note(label, tests.residuals_by_stock, "in each month"),
            *left_out_notes(fits.values()),
            *failures,
        ],
        formats=FORMATS,
    )


def comparison_table(
    implied: Mapping[str, pd.DataFrame],
    controls: pd.DataFrame,
    crash_risk: pd.DataFrame,
    measure: str,
    horizons: Sequence[int],
    **monthly_tests: Any,
) -> Table:
    """Table 15 (`measure` "var"), 16 ("es") or 17 ("lpm"): its t by method and horizon."""
    tests = MonthlyTests(**monthly_tests)
    panels = {method: join(panel, controls, crash_risk) for method, panel in implied.items()}
    columns = {
        f"{label_of(method)}: {months}mo": (panel, months)
        for method, panel in panels.items()
        for months in horizons
    }

    def regress(cell: tuple[str, str, str]) -> MonthlyFit:
        crash, model, column = cell
        panel, months = columns[column]
        return crash_regression(panel, crash, months, measure, model, tests)

    fits, failures = estimate_each(product(CRASH_MEASURES, CONTROLS, columns), regress)
    lines: list[Line] = []
    for position, crash in enumerate(CRASH_MEASURES):
        heading = lettered(position, crash.upper())
        models = [
            {
                column: fits[crash, model, column]
                for column in columns
                if (crash, model, column) in fits
            }
            for model in CONTROLS
        ]
        for (number, model), statistic in product(enumerate(models, 1), ["t", "p"]):
            values = {column: fit.estimates.at[measure, statistic] for column, fit in model.items()}
            lines.append((heading, f"Model {number}", statistic, values))
        lines += summary_lines(
            {column: _over_models(models, column) for column in columns}, heading
        )
    label = TAIL_MEASURES[measure]
    return Table(
        in_order(table_frame(lines), columns),
        notes=[
            f"The t-statistic of the implied {label} in Fama-MacBeth regressions. Models 1 to 5 "
            f"are the columns {', '.join(CONTROLS)} of Table 9. {tests.note} What is left out is "
            "counted for the model that leaves out most.",
            orthogonal_note(label, tests.residuals_by_stock, "in each month"),
            *left_out_notes(fits.values()),
            *failures,
        ],
        formats=FORMATS,
    )


def _over_models(models: Sequence[Mapping[str, MonthlyFit]], column: str) -> dict[str, float]:
    summaries = pd.DataFrame([model[column].summary for model in models if column in model])
    if summaries.empty:
        return {}
    fit = summaries["Adj. R²"].mean() if len(summaries) == len(models) else float("nan")
    return {"Average adj. R²": fit, **summaries.filter(like="left out").max()}
