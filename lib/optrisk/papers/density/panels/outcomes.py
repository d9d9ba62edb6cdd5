"""The returns that the paper predicts."""

from collections.abc import Sequence

import pandas as pd

from optrisk.market import calendar
from optrisk.papers.density.panels.history import History
from optrisk.papers.density.panels.keys import KEYS
from optrisk.papers.density.panels.schedule import months, step, weeks


def forward_returns(prices: pd.DataFrame, index: str | None) -> pd.DataFrame:
    """`ret_week` from each Wednesday to the next, and `ret_month` from each month end."""
    history = History.from_prices(prices)
    panel = history.priced_on(weeks().union(months()), index)
    stocks, dates = panel["underlying"], panel["date"]
    return panel.assign(
        ret_week=history.holding_returns(stocks, dates, step(dates, weeks(), 1)),
        ret_month=history.holding_returns(stocks, dates, step(dates, months(), 1)),
    )


def earnings_returns(
    prices: pd.DataFrame, earnings: pd.DataFrame, earnings_days: Sequence[int]
) -> pd.DataFrame:
    """Eq. 33's outcome: `ret` from the close of trading day `day` to that of day +1."""
    history, events = History.from_prices(prices), earnings[KEYS].drop_duplicates()
    stocks, dates = events["underlying"], events["date"]
    after = calendar.shift(dates, 1)
    windows = [
        events.assign(
            day=day, ret=history.holding_returns(stocks, calendar.shift(dates, day), after)
        )
        for day in sorted(set(earnings_days))
    ]
    return pd.concat(windows).sort_values([*KEYS, "day"])
