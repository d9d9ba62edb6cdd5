"""Figures 5-7: cumulative returns of the High-Low portfolios."""

import pandas as pd
from matplotlib.ticker import PercentFormatter

from optrisk.density.registry import METHODS
from optrisk.report.exhibit import Figure
from optrisk.report.style import METHOD_COLOURS, new_figure
from optrisk.studies.density_paper.models import MOMENT_PREDICTORS, estimate_each
from optrisk.studies.density_paper.monthly_tests import MonthlyTests
from optrisk.studies.density_paper.table19 import high_minus_low


def portfolio_figure(
    portfolios: pd.DataFrame, predictor: str, methods: list[str], tests: MonthlyTests
) -> Figure:
    """Figure 5 (`predictor` "skew"), 6 ("dvol") or 7 ("avar"), from `table19.portfolio_returns`."""
    # BKM gives no partial moments.
    shown = [method for method in methods if predictor != "avar" or METHODS[method].has_density]
    spreads, failures = estimate_each(
        shown, lambda method: high_minus_low(portfolios, method, predictor, tests)
    )
    figure, grid = new_figure(size=(7.5, 4.0))
    axes, paths = grid[0, 0], []
    for method, (spread, _) in spreads.items():
        earned = spread.index + pd.offsets.MonthBegin() + pd.offsets.MonthEnd()
        cumulative = (1 + spread.to_numpy()).cumprod() - 1
        axes.plot(
            earned.insert(0, spread.index[0]),
            [0.0, *cumulative],
            color=METHOD_COLOURS.get(method),
            label=METHODS[method].label,
            linewidth=1.3,
        )
        columns = {"month_end": earned, "ret": spread.to_numpy(), "cumulative": cumulative}
        paths.append(pd.DataFrame({"method": method, **columns}))
    axes.axhline(0, color="black", linewidth=0.6)
    axes.set_ylabel("Cumulative return")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=len(spreads), frameon=False)
    left_out = ", ".join(
        f"{METHODS[method].label} {counts['months left out']}"
        for method, (_, counts) in spreads.items()
    )
    return Figure(
        f"High-Low portfolios sorted on the implied {MOMENT_PREDICTORS[predictor]}",
        figure,
        pd.concat(paths, ignore_index=True),
        notes=[
            "Compounded returns of equal-weighted portfolios, formed at each month end. Months "
            f"left out, which earn nothing: {left_out}.",
            *failures,
        ],
    )
