"""Tables 2-4: each stock's quantile regression of next week's return on a tail measure (Eq. 24)."""

from collections.abc import Sequence

import pandas as pd

from optrisk.errors import FitError, InsufficientData
from optrisk.papers.density.exhibits.estimation import estimate_each
from optrisk.papers.density.exhibits.lines import FORMATS, in_order, summary_lines
from optrisk.papers.density.exhibits.regressors import (
    CONTROL_LABELS,
    regression_sample,
    weekly_models,
)
from optrisk.papers.density.measures import TAIL_MEASURES
from optrisk.papers.density.panels.keys import join
from optrisk.papers.exhibit import Table, table_frame
from optrisk.stats.quantile_regression import (
    fit_quantile,
    r1,
    rank_score_pvalue,
    sample_quantile,
    wald_pvalues,
)

LEVELS = [0.10, 0.05, 0.01]


def stock_regressions(
    panel: pd.DataFrame, measure: str, x: Sequence[str], tail_level: float, min_weeks: int
) -> pd.DataFrame:
    """A row for each stock and each tail measure among `x`: its coefficient and p-values."""
    sample = regression_sample(panel, ["ret_week", measure, f"stock_{measure}"], x, "underlying")
    rows = []
    for stock, weeks in sample.groupby("underlying"):
        if len(weeks) >= min_weeks:
            try:
                tests = _one_stock(weeks, x, tail_level)
            except FitError:
                continue
            rows += [{"underlying": stock, "weeks": len(weeks), **test} for test in tests]
    if not rows:
        raise InsufficientData(
            f"A stock's quantile regression needs {min_weeks} weeks with next week's return and "
            f"regressors that vary ({', '.join(x)}); the longest stock has "
            f"{sample['underlying'].value_counts().max()} weeks."
        )
    return pd.DataFrame(rows)


def _one_stock(weeks: pd.DataFrame, x: Sequence[str], level: float) -> list[dict[str, object]]:
    y, regressors = weeks["ret_week"].to_numpy(), weeks[list(x)]
    fit = fit_quantile(y, regressors, level)
    wald = wald_pvalues(y, regressors, fit)
    week = ((weeks["date"] - weeks["date"].min()).dt.days / 7).round().to_numpy(dtype=int)
    return [
        {
            "regressor": name,
            "coefficient": slope,
            "p": rank_score_pvalue(y, regressors, name, level, week),
            "wald_p": wald[name],
            "r1": r1(y, y - fit.residuals, sample_quantile(y, level), level),
        }
        for name, slope in zip(x, fit.params[1:], strict=True)
        if name not in CONTROL_LABELS
    ]


def significance_table(
    implied: pd.DataFrame,
    returns: pd.DataFrame,
    garch: pd.DataFrame,
    controls: pd.DataFrame,
    measure: str,
    tail_level: float = 0.1,
    min_weeks: int = 100,
) -> Table:
    """Table 2 (`measure` "var"), 3 ("es") or 4 ("lpm"): how often the measure is significant."""
    panel = join(implied, returns, garch, controls)
    models = weekly_models(measure)
    fits, failures = estimate_each(
        models, lambda name: stock_regressions(panel, measure, models[name], tail_level, min_weeks)
    )
    columns: dict[str, tuple[str, str]] = {}  # The model and regressor that each reports.
    for name, x in models.items():
        if name == "Option+Stock":
            columns |= {f"{name}: Option": (name, x[0]), f"{name}: Stock": (name, x[1])}
        else:
            columns[name] = (name, x[0])
    tests = {
        column: fits[name][fits[name]["regressor"] == regressor]
        for column, (name, regressor) in columns.items()
        if name in fits
    }
    shares = [
        ("", f"p ≤ {level:.0%}", statistic, {c: (t[p] <= level).mean() for c, t in tests.items()})
        for level in LEVELS
        for statistic, p in [("share", "p"), ("Wald test", "wald_p")]
    ]
    summaries = {
        column: {
            "No. of firms": len(stocks),
            "Average firm-week obs.": stocks["weeks"].mean(),
            "Average R¹": stocks["r1"].mean(),
            "Firms left out": panel["underlying"].nunique() - len(stocks),
            "Firm-weeks left out": len(panel) - stocks["weeks"].sum(),
        }
        for column, stocks in tests.items()
    }
    label = TAIL_MEASURES[measure]
    return Table(
        in_order(table_frame(shares + summary_lines(summaries)), columns),
        notes=[
            f"The share of stocks for which {label} predicts the {tail_level * 100:g}% quantile of "
            "next week's return, by a rank-score test. The usual Wald test, below it, rejects too "
            f"often in the tail. Stock is the GJR-GARCH {label}. In BKM* and Idiosyn* the "
            f"volatilities are orthogonal to the implied {label}. A firm needs {min_weeks} "
            "complete weeks.",
            *failures,
        ],
        formats={**FORMATS, "Wald test": FORMATS["share"]},
    )
