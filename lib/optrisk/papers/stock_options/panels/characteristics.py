"""The sample of stock options, with what was known about each when it was bought."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from optrisk.papers.density.panels.controls import TRADING_DAYS_PER_YEAR, log_market_value
from optrisk.papers.density.panels.history import History
from optrisk.papers.density.panels.keys import KEYS
from optrisk.papers.density.panels.schedule import weeks
from optrisk.papers.stock_options.measures import OWN_PREFIX

MONTH, QUARTER, YEAR = 21, 63, TRADING_DAYS_PER_YEAR
DENSITY_AGE_DAYS = 9  # The last Wednesday, even if a holiday moved it.
EXCLUDED = ["reason", "options"]


class OptionPanel(NamedTuple):
    panel: pd.DataFrame
    excluded: pd.DataFrame  # The options that each filter left out, in the filters' order.


def option_panel(
    returns: pd.DataFrame,
    densities: pd.DataFrame,
    prices: pd.DataFrame,
    own: pd.DataFrame | None = None,
    *,
    min_price: float,
    min_stocks: int,
    max_age_days: int,
) -> OptionPanel:
    """`returns` are from `nearest_the_money`, and `densities` are metrics at the horizon.

    A density is that of the last Wednesday before the purchase. One from the same quotes would
    share their errors with the return, and seem to predict it.
    """
    if returns.empty:
        return OptionPanel(pd.DataFrame(columns=["date", "ret"]), pd.DataFrame(columns=EXCLUDED))
    weekly = densities.loc[densities["date"].isin(weeks()), [*KEYS, "vol", "skew", "es", "avar"]]
    options = returns.astype({"underlying": "str", "date": "datetime64[us]"})
    options = options.join(known_before(options, weekly, DENSITY_AGE_DAYS))
    options, excluded = _filtered(options, min_price, min_stocks)
    panel = options.join(_stock_characteristics(options, prices)).assign(
        put=(options["type"] == "P").astype(float),
        variance_premium=lambda rows: rows["vol"] ** 2 - rows["realised_vol"] ** 2,
        # An option whose return is unknown has still paid to be bought.
        cost=options["cost"].fillna(
            0.5 * options["spread"] * options["price"] / options["capital"]
        ),
    )
    if own is not None:
        panel = panel.join(known_before(panel, own, max_age_days).add_prefix(OWN_PREFIX))
    panel = panel.drop(columns=["vol", "tradable"])
    return OptionPanel(
        panel.sort_values(["date", "underlying", "type"], ignore_index=True), excluded
    )


def known_before(rows: pd.DataFrame, values: pd.DataFrame, max_age_days: int) -> pd.DataFrame:
    """For each of `rows`, its stock's latest value of each column from an earlier day."""
    types = {"underlying": "str", "date": "datetime64[us]"}
    wanted, values = (frame.astype(types).sort_values("date") for frame in (rows[KEYS], values))
    found = {
        name: pd.merge_asof(
            wanted,
            values[[*KEYS, name]].dropna(),
            on="date",
            by="underlying",
            allow_exact_matches=False,
            tolerance=pd.Timedelta(days=max_age_days),
        )[name].to_numpy(dtype=float)
        for name in values.columns.drop(KEYS)
    }
    return pd.DataFrame(found, wanted.index).reindex(rows.index)


def _filtered(
    options: pd.DataFrame, min_price: float, min_stocks: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    # A stock that is bought late would bring later news into the ranks of the others.
    is_late = options["date"] > options.groupby("end")["date"].transform("min")
    rules = {
        "Not quoted on the month's day of purchase": is_late,
        "No sound quote with a bid and any trading": ~options["tradable"].astype(bool),
        f"Stock's price is under {min_price:g}": options["spot"] < min_price,
        "No density on the Wednesday before": options["skew"].isna(),
    }
    passes = ~pd.DataFrame(rules).any(axis=1)
    stocks = options["underlying"].where(passes).groupby(options["date"]).transform("nunique")
    rules[f"Fewer than {min_stocks} stocks that month"] = stocks < min_stocks
    reason = np.select(list(rules.values()), list(rules), "")
    counts = [(name, int(np.sum(reason == name))) for name in rules]
    return options[reason == ""], pd.DataFrame(counts, columns=EXCLUDED)


def _stock_characteristics(rows: pd.DataFrame, prices: pd.DataFrame) -> pd.DataFrame:
    """From closes up to the day of purchase. Momentum leaves out the year's last month."""
    history = History.from_prices(prices)
    wealth, breaks = history.log_wealth, history.breaks

    def growth(since: int, until: int) -> pd.DataFrame:
        is_unbroken = breaks.shift(since) == breaks.shift(until)
        return np.expm1(wealth.shift(until) - wealth.shift(since)).where(is_unbroken)

    squares = history.daily_returns() ** 2
    by_day = {
        "last_month": growth(MONTH, 0),
        "momentum": growth(YEAR, MONTH),
        "realised_vol": np.sqrt(YEAR * squares.rolling(YEAR, min_periods=QUARTER).mean()),
    }
    keys = pd.MultiIndex.from_frame(rows[["date", "underlying"]])
    found = {name: values.stack() for name, values in by_day.items()}
    found["size"] = log_market_value(prices.set_index(["date", "underlying"]))
    return pd.DataFrame(
        {name: values.reindex(keys).to_numpy(dtype=float) for name, values in found.items()},
        rows.index,
    )
