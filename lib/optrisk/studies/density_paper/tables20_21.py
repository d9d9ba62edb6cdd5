"""Tables 20-21: Fama-MacBeth regressions of next month's return on a moment (Eq. 31-32)."""

from collections.abc import Mapping, Sequence

import pandas as pd

from optrisk.density.registry import METHODS
from optrisk.report.exhibit import Table, table_frame
from optrisk.stats.fama_macbeth import CONSTANT
from optrisk.studies.density_paper.models import (
    CONTROLS,
    FORMATS,
    MOMENT_PREDICTORS,
    Line,
    coefficient_lines,
    estimate_each,
    in_order,
    summary_lines,
)
from optrisk.studies.density_paper.monthly_tests import MonthlyTests

# Table 21's columns (1) to (4), and the group of controls that each adds.
_MODELS = {"Option": "", "Firm-chara": "Firm-chara", "BKM*": "BKM", "Idiosyn*": "Idiosyn"}


def table20(panels: Mapping[str, pd.DataFrame], tests: MonthlyTests) -> Table:
    """Eq. 31: `ret_month` on each method's predictor alone."""
    columns = {
        f"{label}: {METHODS[method].label}": (panel, [predictor])
        for predictor, label in MOMENT_PREDICTORS.items()
        for method, panel in panels.items()
    }
    return _table("Fama-MacBeth regressions of returns on each implied moment", columns, tests)


def table21(panel: pd.DataFrame, tests: MonthlyTests) -> Table:
    """Eq. 32: `ret_month` on the main method's predictor and ever more controls."""
    columns, numbers = {}, {}
    for predictor, label in MOMENT_PREDICTORS.items():
        for number, model in enumerate(_MODELS, 1):
            columns[f"{label}: ({number})"] = (panel, [predictor, *CONTROLS[model]])
            numbers[f"{label}: ({number})"] = number
    included: list[Line] = [
        ("", group, "count", {column: number >= first for column, number in numbers.items()})
        for first, group in enumerate(_MODELS.values(), 1)
        if group
    ]
    return _table(
        "Fama-MacBeth regressions of returns on each implied moment, with controls",
        columns,
        tests,
        included,
        " A 1 marks the groups of controls included; Ivol and Idiovol are orthogonal to the "
        "predictor in each month.",
    )


def _table(
    title: str,
    columns: Mapping[str, tuple[pd.DataFrame, list[str]]],
    tests: MonthlyTests,
    included: Sequence[Line] = (),
    note: str = "",
) -> Table:
    fits, failures = estimate_each(
        columns, lambda name: tests.regress(columns[name][0], y="ret_month", x=columns[name][1])
    )
    as_one_row = dict.fromkeys(MOMENT_PREDICTORS, "predictor")
    estimates = {name: fit.estimates.rename(as_one_row) for name, fit in fits.items()}
    lines = [
        *coefficient_lines(estimates, {"predictor": "Predictor", CONSTANT: "Constant"}),
        *included,
        *summary_lines({name: fit.summary for name, fit in fits.items()}),
    ]
    return Table(
        title,
        in_order(table_frame(lines), columns),
        notes=[tests.note + note, *failures],
        formats=FORMATS,
    )
