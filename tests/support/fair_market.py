"""Monthly hedged returns of stock options in a simulated market without premia."""

import pandas as pd

from optrisk.market.simulated.market import stock_tables
from optrisk.options import hedged_returns
from support.simulated import quotes_of, small_market

NO_PREMIA = {"variance_premium": 0.0, "jump_premium": 0.0}


def fair_returns(seed, stocks, year=1997):
    """Options near the money at the nearest expiry: from the tables, and from the quotes alone."""
    market = small_market(year, stocks, index=None, seed=seed, premia=NO_PREMIA)
    quotes, tables = quotes_of(market), stock_tables(market)
    quotes = quotes[quotes["expiry"] == quotes.groupby("date")["expiry"].transform("min")]
    given = {"With tables": {name: tables[name] for name in ("prices", "dividends")}}
    return {
        label: hedged_returns(quotes, "monthly", moneyness=(0.95, 1.05), jobs=1, **known)
        for label, known in (given | {"Quotes alone": {}}).items()
    }


def mean_and_error(returns, months=("date",)):
    """In basis points of the spot, by type. A month's stocks share shocks, so it counts once."""
    by_month = 1e4 * returns.groupby([*months, "type"])["ret"].mean().unstack()
    by_month["C - P"] = by_month["C"] - by_month["P"]
    return pd.DataFrame({"mean": by_month.mean(), "error": by_month.sem()})
