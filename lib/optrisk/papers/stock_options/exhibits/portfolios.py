"""Portfolios formed on the out-of-sample forecasts, before and after costs."""

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import PercentFormatter

from optrisk.errors import InsufficientData
from optrisk.io.figures import new_figure
from optrisk.papers.exhibit import Figure, Line, Table, table_frame
from optrisk.papers.ipca.models import Frames
from optrisk.papers.stock_options.exhibits import notes
from optrisk.papers.stock_options.panels.models import MIN_MONTHS, OUT_OF_SAMPLE
from optrisk.papers.stock_options.panels.strategies import SORT, strategy_returns
from optrisk.stats.newey_west import mean_test, month_numbers

BREAK_EVEN = "Break-even: Share of spread"


def portfolio_table(
    sample: Frames,
    r2: pd.DataFrame,
    forecasts: pd.DataFrame,
    factors: int,
    portfolios: int,
    first_window_months: int,
    spread_share: float,
    newey_west_lags: int,
) -> Table:
    explained = _checked_notes(sample, r2, forecasts, factors, portfolios, first_window_months)
    shares, lines = _shares(spread_share), list[Line]()
    returns = strategy_returns(forecasts, portfolios)
    for (strategy, model), months in returns.groupby(["strategy", "model"], sort=False):
        net = pd.DataFrame({name: _net(months, share) for name, share in shares.items()})
        net.index = month_numbers(pd.DatetimeIndex(months["date"]))
        test, sharpe = mean_test(net, newey_west_lags), np.sqrt(12) * net.mean() / net.std()
        means: dict[str, float] = {}
        for name in shares:
            means |= {
                f"{name}: Mean": test.loc[name, "coefficient"],
                f"{name}: Sharpe": sharpe[name],
            }
        gain = months["ret"].sum()
        means[BREAK_EVEN] = gain / months["cost"].sum() if gain > 0 else np.nan
        lines.append((strategy, model, "mean", means))
        lines += [(strategy, model, kind, test[kind].add_suffix(": Mean")) for kind in "tp"]
    explained.append(
        "The tangency portfolio holds the options that make up the factors, at an annual "
        "volatility of 10% in the months before. Means are monthly, with t-statistics and p-values "
        f"from {newey_west_lags} Newey-West lags, and Sharpe ratios are annual. Costs at the "
        "break-even share of the quoted spread would take all of a positive mean."
    )
    formats = {f"{name}: Mean": ".2%" for name in shares} | {BREAK_EVEN: ".0%", "": ".2f"}
    return Table(table_frame(lines), explained, formats)


def portfolio_figure(
    sample: Frames,
    r2: pd.DataFrame,
    forecasts: pd.DataFrame,
    factors: int,
    portfolios: int,
    first_window_months: int,
    spread_share: float,
) -> Figure:
    explained = _checked_notes(sample, r2, forecasts, factors, portfolios, first_window_months)
    returns = strategy_returns(forecasts, portfolios)
    returns = returns[returns["strategy"] == SORT].drop(columns="strategy")
    returns.insert(2, "end", returns["date"].map(forecasts.groupby("date")["expiry"].max()))
    figure, grid = new_figure(1, 3, (8.5, 3.6), sharex=True, sharey=True)
    for axes, (name, share) in zip(grid.flat, _shares(spread_share).items(), strict=True):
        returns[name] = _net(returns, share).groupby(returns["model"]).cumsum()
        for model, months in returns.groupby("model", sort=False):
            days = [months["date"].iloc[0], *months["end"]]
            axes.plot(days, [0.0, *months[name]], label=model, linewidth=1.3)
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set_title(name, size=10)
    first, locator = grid[0, 0], AutoDateLocator(minticks=2, maxticks=6)
    first.set_ylabel("Sum of monthly returns")
    first.yaxis.set_major_formatter(PercentFormatter(1))
    first.xaxis.set_major_locator(locator)
    first.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))
    lines, labels = first.get_legend_handles_labels()
    figure.legend(
        lines, labels, loc="outside lower center", ncols=len(lines), frameon=False, fontsize=9
    )
    return Figure(figure, returns, explained)


def _shares(spread_share: float) -> dict[str, float]:
    part = f"{100 * spread_share:g}% of the spread"
    return {"Before costs": 0.0, part: spread_share, "Quoted spread": 1.0}


def _net(months: pd.DataFrame, share: float) -> pd.Series:
    return months["ret"] - share * months["cost"]


def _checked_notes(
    sample: Frames,
    r2: pd.DataFrame,
    forecasts: pd.DataFrame,
    factors: int,
    portfolios: int,
    first_window_months: int,
) -> list[str]:
    """The notes of both exhibits, if there are enough forecasts for them."""
    _, left_out = notes.ranks_of(sample, first_window_months)
    failures = notes.failures(r2[(r2["factors"] == factors) & (r2["sample"] == OUT_OF_SAMPLE)])
    if forecasts.empty:
        raise InsufficientData(failures[0])
    if (months := forecasts["date"].nunique()) < MIN_MONTHS:
        raise InsufficientData(
            f"Needs {MIN_MONTHS} months of forecasts, and the sample has {months}. Add years, or "
            "lower stock_options.first_window_months."
        )
    unknown = forecasts.drop_duplicates(["underlying", "date", "type"])["ret"].isna().sum()
    return [
        f"{notes.OURS} {notes.RETURNS} There are {notes.span(forecasts)}.",
        f"Each month's forecasts come from IPCA with {factors} factors on the months before. The "
        f"sort splits the options into {portfolios} equal-weighted portfolios, buys the highest "
        "and writes the lowest. Bought and written options both pay the spread; trading the stock "
        "and posting margin cost nothing."
        + f" The {unknown:,} options whose return is unknown earn nothing."
        * bool(unknown),
        *left_out,
        *failures,
    ]
