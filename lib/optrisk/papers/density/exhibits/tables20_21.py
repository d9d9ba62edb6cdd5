"""Tables 20-21: Fama-MacBeth regressions of next month's return on a moment (Eq. 31-32)."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from optrisk.density.registry import label_of
from optrisk.papers.density.exhibits.estimation import estimate_each
from optrisk.papers.density.exhibits.lines import (
    FORMATS,
    coefficient_lines,
    in_order,
    summary_lines,
)
from optrisk.papers.density.exhibits.monthly_tests import MonthlyTests, left_out_notes
from optrisk.papers.density.exhibits.regressors import CONTROLS
from optrisk.papers.density.measures import MOMENT_PREDICTORS
from optrisk.papers.density.panels.keys import join
from optrisk.papers.exhibit import Line, Table, table_frame
from optrisk.stats.fama_macbeth import CONSTANT

# Table 21's columns (1) to (4): the group of controls that each adds, and all that it has. The
# paper stars the groups whose volatilities it orthogonalises, and these have no star.
MODELS = {
    group: [name.removesuffix("_orth") for name in controls]
    for group, controls in zip(
        ["", "Firm-chara", "BKM", "Idiosyn"], CONTROLS.values(), strict=False
    )
}


def table20(
    implied: Mapping[str, pd.DataFrame], returns: pd.DataFrame, **monthly_tests: Any
) -> Table:
    """Eq. 31: `ret_month` on each method's predictor alone."""
    tests = MonthlyTests(**monthly_tests)
    panels = {method: join(panel, returns) for method, panel in implied.items()}
    columns = {
        f"{label}: {label_of(method)}": (panel, [predictor])
        for predictor, label in MOMENT_PREDICTORS.items()
        for method, panel in panels.items()
    }
    return _table(columns, tests)


def table21(
    implied: pd.DataFrame, returns: pd.DataFrame, controls: pd.DataFrame, **monthly_tests: Any
) -> Table:
    """Eq. 32: `ret_month` on the main method's predictor and ever more controls."""
    panel, tests = join(implied, returns, controls), MonthlyTests(**monthly_tests)
    columns, numbers = {}, {}
    for predictor, label in MOMENT_PREDICTORS.items():
        for number, names in enumerate(MODELS.values(), 1):
            columns[f"{label}: ({number})"] = (panel, [predictor, *names])
            numbers[f"{label}: ({number})"] = number
    included: list[Line] = [
        ("", group, "count", {column: number >= first for column, number in numbers.items()})
        for first, group in enumerate(MODELS, 1)
        if group
    ]
    return _table(
        columns,
        tests,
        included,
        " A 1 marks the groups of controls included. None is orthogonalised.",
    )


def _table(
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
        *coefficient_lines(estimates, {"predictor": "Predictor", CONSTANT: "Intercept"}),
        *included,
        *summary_lines({name: fit.summary for name, fit in fits.items()}),
    ]
    return Table(
        in_order(table_frame(lines), columns),
        notes=[tests.note + note, *left_out_notes(fits.values()), *failures],
        formats=FORMATS,
    )
