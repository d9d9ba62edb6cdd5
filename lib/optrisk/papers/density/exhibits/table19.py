"""Table 19: portfolios that buy the stocks with the highest implied moment and sell the lowest."""

from typing import Any

import pandas as pd

from optrisk.density.registry import label_of
from optrisk.errors import InsufficientData
from optrisk.papers.density.exhibits.estimation import estimate_each
from optrisk.papers.density.exhibits.lines import FORMATS, in_order
from optrisk.papers.density.exhibits.monthly_tests import MonthlyTests
from optrisk.papers.density.measures import MOMENT_PREDICTORS
from optrisk.papers.exhibit import Line, Table, table_frame
from optrisk.stats.newey_west import mean_test, month_numbers


def high_minus_low(
    portfolios: pd.DataFrame, method: str, predictor: str, tests: MonthlyTests
) -> tuple[pd.Series, dict[str, float]]:
    """One portfolio's returns by formation date, and counts of what it uses and leaves out."""
    months = portfolios[(portfolios["method"] == method) & (portfolios["predictor"] == predictor)]
    held = months.dropna(subset="high_minus_low")
    if len(held) < tests.min_months:
        raise InsufficientData(
            f"A portfolio needs {tests.min_months} months in which {tests.min_stocks} stocks have "
            f"the implied {MOMENT_PREDICTORS[predictor]}, and next month's returns; there are "
            f"{len(held)}."
        )
    counts = {
        "months": len(held),
        "months left out": len(months) - len(held),
        "firm-months left out": months["ranked"].sum() - held["held"].sum(),
    }
    return held.set_index("date")["high_minus_low"], counts


def table19(portfolios: pd.DataFrame, methods: list[str], **monthly_tests: Any) -> Table:
    """The monthly Sharpe ratio and the t-statistic of each High-Low portfolio's mean return."""
    tests = MonthlyTests(**monthly_tests)
    spreads, failures = estimate_each(
        [(predictor, method) for predictor in MOMENT_PREDICTORS for method in methods],
        lambda name: high_minus_low(portfolios, name[1], name[0], tests),
    )
    cells: dict[tuple[str, str], dict[str, float]] = {}
    for (predictor, method), (spread, counts) in spreads.items():
        monthly = spread.set_axis(month_numbers(spread.index)).to_frame()
        test = mean_test(monthly, tests.newey_west_lags).iloc[0]
        sharpe, t = (f"{label_of(method)}: {name}" for name in ("SR", "t-statistic"))
        statistics = {
            "value": {sharpe: spread.mean() / spread.std(), t: test["t"]},
            "p": {t: test["p"]},
            **{name: {t: count} for name, count in counts.items()},
            "t (plain)": {t: spread.mean() / spread.sem()},
        }
        for statistic, values in statistics.items():
            cells.setdefault((MOMENT_PREDICTORS[predictor], statistic), {}).update(values)
    lines: list[Line] = [("", row, statistic, values) for (row, statistic), values in cells.items()]
    columns = [f"{label_of(m)}: {name}" for m in methods for name in ("SR", "t-statistic")]
    return Table(
        in_order(table_frame(lines), columns),
        notes=[
            "Equal-weighted portfolios, formed at each month end and held for a month. Sharpe "
            f"ratios are monthly. {tests.note} The paper prints the plain t, which is the Sharpe "
            "ratio times the root of the number of months.",
            *failures,
        ],
        formats={"value": ".2f", "": FORMATS["count"]},
    )
