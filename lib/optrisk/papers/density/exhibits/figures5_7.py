"""Figures 5-7: cumulative returns of the High-Low portfolios."""

from typing import Any

import pandas as pd
from matplotlib.ticker import PercentFormatter

from optrisk.density.registry import colours_of, label_of, method_named
from optrisk.io.figures import new_figure
from optrisk.papers.density.exhibits.estimation import estimate_each
from optrisk.papers.density.exhibits.monthly_tests import MonthlyTests
from optrisk.papers.density.exhibits.table19 import high_minus_low
from optrisk.papers.exhibit import Figure


def portfolio_figure(
    portfolios: pd.DataFrame, predictor: str, methods: list[str], **monthly_tests: Any
) -> Figure:
    """Figure 5 (`predictor` "skew"), 6 ("dvol") or 7 ("avar"), from `portfolio_returns`."""
    tests = MonthlyTests(**monthly_tests)
    # BKM gives no partial moments.
    shown = [
        method for method in methods if predictor != "avar" or method_named(method).has_density
    ]
    spreads, failures = estimate_each(
        shown, lambda method: high_minus_low(portfolios, method, predictor, tests)
    )
    figure, grid = new_figure(size=(7.5, 4.0))
    axes, paths, colours = grid[0, 0], [], colours_of(methods)
    for method, (spread, _) in spreads.items():
        earned = spread.index + pd.offsets.MonthBegin() + pd.offsets.MonthEnd()
        cumulative = (1 + spread.to_numpy()).cumprod() - 1
        axes.plot(
            earned.insert(0, spread.index[0]),
            [0.0, *cumulative],
            color=colours[method],
            label=label_of(method),
            linewidth=1.3,
        )
        columns = {"month_end": earned, "ret": spread.to_numpy(), "cumulative": cumulative}
        paths.append(pd.DataFrame({"method": method, **columns}))
    axes.axhline(0, color="black", linewidth=0.6)
    axes.set_ylabel("Cumulative return")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=len(spreads), frameon=False)
    left_out = ", ".join(
        f"{label_of(method)} {counts['months left out']}" for method, (_, counts) in spreads.items()
    )
    return Figure(
        figure,
        pd.concat(paths, ignore_index=True),
        notes=[
            "Compounded returns of equal-weighted portfolios, formed at each month end. Months "
            f"left out, which earn nothing: {left_out}.",
            *failures,
        ],
    )
