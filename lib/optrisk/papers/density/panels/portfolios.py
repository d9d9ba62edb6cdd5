"""Portfolios sorted on each implied moment, for Table 19 and Figures 5-7."""

from collections.abc import Mapping

import pandas as pd

from optrisk.papers.density.measures import MOMENT_PREDICTORS
from optrisk.papers.density.panels.keys import join
from optrisk.stats.sorts import sorted_portfolios


def portfolio_returns(
    panels: Mapping[str, pd.DataFrame],
    returns: pd.DataFrame,
    portfolios: int = 5,
    min_stocks: int = 15,
) -> pd.DataFrame:
    """Next month's equal-weighted returns, by `method`, `predictor` and formation `date`."""
    sorts = []
    for method, panel in panels.items():
        stocks = join(panel, returns)
        for predictor in MOMENT_PREDICTORS:
            sort = sorted_portfolios(stocks, predictor, "ret_month", portfolios, min_stocks)
            sorts.append(sort.reset_index().assign(method=method, predictor=predictor))
    result = pd.concat(sorts, ignore_index=True)
    return result.set_index(["method", "predictor", "date"]).reset_index()
