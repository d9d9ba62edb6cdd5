"""The Fama-MacBeth regression behind Tables 9-17, 20 and 21."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from optrisk.papers.density.exhibits.regressors import regression_sample
from optrisk.stats.fama_macbeth import EMPTY, count_by_reason, fama_macbeth


@dataclass(frozen=True)
class MonthlyFit:
    estimates: pd.DataFrame  # `coefficient`, `t` and `p`, by regressor.
    summary: dict[str, float]
    skipped: pd.Series  # The reason for each month left out.


@dataclass(frozen=True)
class MonthlyTests:
    """Settings of the tests on monthly cross-sections."""

    newey_west_lags: int = 12
    min_stocks: int = 15
    min_months: int = 24
    residuals_by_stock: bool = False  # For ⊥. Those within each month do not look ahead.

    def regress(self, panel: pd.DataFrame, y: str, x: Sequence[str], months: int = 1) -> MonthlyFit:
        """`y`, which covers `months`, on the predictor `x[0]` and controls, month by month.

        What is left out is counted among the stock-months that have the predictor.
        """
        sample = regression_sample(
            panel, [y], x, "underlying" if self.residuals_by_stock else "date"
        )
        fit = fama_macbeth(
            sample,
            y,
            x,
            lags=self.newey_west_lags,
            overlap=months,
            min_stocks=self.min_stocks,
            min_months=self.min_months,
        )
        offered = panel.loc[panel[x[0]].notna(), ["underlying", "date"]]
        stocks_used = sample.loc[fit.rows, "underlying"].nunique()
        summary = {
            "Firm-month obs.": len(fit.rows),
            "Adj. R²": fit.adjusted_r2,
            "Months": len(fit.dates),
            "Months left out": offered["date"].nunique() - len(fit.dates),
            "Firms left out": offered["underlying"].nunique() - stocks_used,
            "Firm-months left out": len(offered) - len(fit.rows),
        }
        # Months without one complete row never reach the regression.
        months_offered = pd.DatetimeIndex(offered["date"].unique()).to_period("M")
        unused = months_offered.difference(fit.dates.to_period("M"))
        skipped = fit.skipped.reindex(unused.union(fit.skipped.index), fill_value=EMPTY)
        return MonthlyFit(fit.estimates, summary, skipped)

    @property
    def note(self) -> str:
        return (
            f"Newey-West t-statistics with {self.newey_west_lags} lags. The p-values allow for the "
            "bias and noise of those errors, and so exceed the normal distribution's."
        )


def left_out_notes(fits: Iterable[MonthlyFit]) -> list[str]:
    """Why months are missing from a table's regressions, if any are."""
    causes = {pair for fit in fits for pair in fit.skipped.items()}
    counts = count_by_reason(pd.Series(sorted(reason for _, reason in causes), dtype=str))
    return [f"Months missing from one regression or more, by cause: {counts}."] if causes else []
