"""Weekly, monthly and earnings-window panels of one method's metrics, for the study's stocks."""

from collections.abc import Sequence

import pandas as pd

from optrisk.market import calendar
from optrisk.papers.density.panels.keys import KEYS
from optrisk.papers.density.panels.schedule import months, step, weeks

# Each metric grows with time to this power. Volatility is annualised already.
TIME_POWER = dict.fromkeys(["vol", "skew", "kurt"], 0.0) | {"var": 0.5, "es": 0.5}
TIME_POWER |= dict.fromkeys(["lpm", "upm", "avar"], 1.0)
METRICS = list(TIME_POWER)


def stock_metrics(
    metrics: pd.DataFrame, index: str | None, horizon_days: int, scale_days: int
) -> pd.DataFrame:
    """Metrics at the horizon without the index, scaled to `scale_days` (Sec. 5.3: one week)."""
    stocks = metrics.loc[metrics["underlying"] != index, [*KEYS, *METRICS]]
    ratio = scale_days / horizon_days
    return stocks.assign(
        **{name: stocks[name] * ratio**power for name, power in TIME_POWER.items()}
    )


def weekly_panel(stocks: pd.DataFrame) -> pd.DataFrame:
    return stocks[stocks["date"].isin(weeks())]


def monthly_panel(stocks: pd.DataFrame) -> pd.DataFrame:
    """Month ends, with `dvol`: the change in volatility since the previous calendar month's end."""
    panel = stocks[stocks["date"].isin(months())]
    before = _look_up(panel, "vol", panel["underlying"], step(panel["date"], months(), -1))
    return panel.assign(dvol=panel["vol"] - before)


def earnings_panel(
    stocks: pd.DataFrame, earnings: pd.DataFrame, earnings_days: Sequence[int]
) -> pd.DataFrame:
    """Eq. 33's predictor: `davar`, the change in AVAR from trading day `first` to `day`.

    There is a row for each announcement `date` and each of `earnings_days` after the earliest,
    `first`, wherever the stock has AVAR on either day.
    """
    first, *later = sorted(set(earnings_days))
    events = earnings[KEYS].drop_duplicates().merge(pd.DataFrame({"day": later}), how="cross")

    def avar(rows: pd.DataFrame, day: int) -> pd.Series:
        return _look_up(stocks, "avar", rows["underlying"], calendar.shift(rows["date"], day))

    events = events.assign(first=first, avar_first=avar(events, first), avar=float("nan"))
    for day, rows in events.groupby("day"):
        events.loc[rows.index, "avar"] = avar(rows, day)
    events = events.dropna(subset=["avar_first", "avar"], how="all")
    return events.assign(davar=events["avar"] - events["avar_first"]).sort_values([*KEYS, "day"])


def _look_up(
    panel: pd.DataFrame, column: str, underlyings: pd.Series, dates: pd.DatetimeIndex
) -> pd.Series:
    wanted = pd.MultiIndex.from_arrays([underlyings, dates])
    return panel.set_index(KEYS)[column].reindex(wanted).set_axis(underlyings.index)
