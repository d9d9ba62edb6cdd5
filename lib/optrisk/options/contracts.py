"""The index's standard monthly contracts, with their volatilities and greeks (Sec. 2)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from optrisk.errors import InputError
from optrisk.io.atomic import PathLike
from optrisk.io.storage import read_parquet
from optrisk.market import calendar
from optrisk.market.tables import DAYS_PER_YEAR, chain_starts
from optrisk.options.day import day_markets
from optrisk.options.periods import cycle_datings, cycles_ahead
from optrisk.pricing.black import implied_total_vols
from optrisk.pricing.greeks import greeks

# The paper's filters i to iv, and placeholders such as 0 bid, 100 asked, whose midpoint is no
# price. A quote that fails only the last still gives a price.
DEFECTS = [
    "Missing or negative quote",
    "No bid under a high ask",
    "Bid above ask",
    "No dividend yield or put-call pair",
    "Chain contradicts its spot, rate or units",
    "Outside the no-arbitrage bounds",
    "No implied volatility",
]
# Closes further than this from the quotes' spot, on a typical day, are another index's.
MAX_CLOSE_GAP = 0.01


def read_index_quotes(paths: Sequence[PathLike], index: str, year: int) -> pd.DataFrame:
    """The index's quotes at monthly expiries, for `year` and the January that ends its returns."""
    wanted = [
        ("underlying", "==", index),
        ("date", "<", pd.Timestamp(year + 1, 2, 1)),
        ("expiry", "in", list(cycle_datings().index)),
    ]
    return read_parquet(paths, filters=wanted)


def standard_contracts(quotes: pd.DataFrame, max_months: int) -> pd.DataFrame:
    """One chain a day for each monthly `cycle`, up to `max_months` ahead.

    Weeklies can share a cycle's date or the day before. The lowest `listing` wins: morning
    settlement before afternoon, then the cycle's own date before the day before.
    """
    quotes = quotes.assign(cycle=cycle_datings().reindex(quotes["expiry"]).to_numpy())
    quotes = quotes[quotes["cycle"].notna() & (quotes["date"] < quotes["expiry"])]
    quotes = quotes.assign(
        months=cycles_ahead(quotes["date"], quotes["cycle"]),
        listing=2 * (quotes["settlement"] != "AM") + (quotes["expiry"] != quotes["cycle"]),
    )
    standard = quotes["listing"] == quotes.groupby(["date", "cycle"])["listing"].transform("min")
    return quotes[standard & (quotes["months"] <= max_months)].reset_index(drop=True)


def with_carry(quotes: pd.DataFrame, checks: bool = True) -> pd.DataFrame:
    """Add the day's market: `spot`, `years`, the `term_rate` and `term_yield` that price each
    chain, whether it is `refused`, and the `day_yield` that the hedge pays.

    On a day without a put-call pair or a given yield, chains take the latest yield, if any.
    """
    markets, starts = day_markets(quotes, checks=checks), chain_starts(quotes)
    given = quotes[["rate", "dividend_yield"]].iloc[starts[:-1]].reset_index(drop=True)
    refused, years = markets["fault"] != "", markets["years"]
    term_yield = markets["rate"] - np.log(markets["forward"] / markets["spot"]) / years
    term_yield = term_yield.mask(refused | (markets["caution"] == "forward"))
    # Net of the rate that funds the hedge. A day's median resists one chain's stale quotes.
    paid = given["dividend_yield"].fillna(term_yield - markets["rate"] + given["rate"])
    day_yield = markets["date"].map(paid.groupby(markets["date"]).median().ffill())
    columns = {"spot": markets["spot"], "years": years, "term_rate": markets["rate"]}
    columns |= {"term_yield": term_yield.fillna(day_yield), "day_yield": day_yield}
    columns["refused"] = refused
    return quotes.assign(
        **{name: np.repeat(c.to_numpy(), np.diff(starts)) for name, c in columns.items()}
    )


def with_greeks(quotes: pd.DataFrame, vendor_greeks: bool, max_bidless_ask: float) -> pd.DataFrame:
    """Add the midpoint `price`, the paper's characteristics, and each quote's first `defect`.

    `delta` is the forward delta and `spot_delta` the hedge ratio. With `vendor_greeks`, the
    source's volatilities and greeks are used on every day for which it has any.
    """
    spot, strike, years, rate, dividend_yield, bid, ask = (
        quotes[column].to_numpy()
        for column in ("spot", "strike", "years", "term_rate", "term_yield", "bid", "ask")
    )
    is_call = (quotes["type"] == "C").to_numpy()
    price = 0.5 * (bid + ask)
    discount = np.exp(-rate * years)
    forward = spot * np.exp((rate - dividend_yield) * years)
    own_vol = implied_total_vols(price / discount, forward, strike, is_call) / np.sqrt(years)

    supplied = quotes["implied_vol"].notna().groupby(quotes["date"]).transform("any").to_numpy()
    supplied = supplied & vendor_greeks
    vol = np.where(supplied, quotes["implied_vol"].where(quotes["implied_vol"] > 0), own_vol)
    own = greeks(spot, strike, years, rate, dividend_yield, vol, is_call)
    delta, gamma, vega, theta = (
        np.where(supplied & quotes[name].notna(), quotes[name], getattr(own, name))
        for name in ("delta", "gamma", "vega", "theta")
    )

    floor = discount * np.maximum(np.where(is_call, forward - strike, strike - forward), 0.0)
    ceiling = discount * np.where(is_call, forward, strike)
    defects = [
        ~((bid >= 0) & (ask > 0)),
        (bid == 0) & (ask > max_bidless_ask * spot),
        bid > ask,
        np.isnan(dividend_yield),
        quotes["refused"].to_numpy(),
        (ask < floor) | (bid > ceiling),
        np.isnan(vol),
    ]
    price = np.where(np.any(defects[:-1], axis=0), np.nan, price)
    return quotes.assign(
        defect=pd.Categorical.from_codes(np.select(defects, range(len(DEFECTS)), -1), DEFECTS),
        price=price,
        ttm=np.round(years * DAYS_PER_YEAR),
        impvol=np.where(np.isnan(price), np.nan, vol),
        spot_delta=delta,
        delta=delta * np.exp(dividend_yield * years),
        embed_lev=np.abs(delta * spot / price),
        gamma=gamma,
        vega=vega,
        theta=theta,
        volga=own.volga,
    )


def index_closes(prices: pd.DataFrame, series: pd.DataFrame) -> pd.Series:
    """Closes by date: the index's rows of the prices table, then the `index_close` series."""
    known = pd.concat([prices[["date", "close"]], series[["date", "close"]]]).dropna()
    known = known.astype({"date": "datetime64[us]", "close": float}).drop_duplicates("date")
    return known.set_index("date")["close"].sort_index()


def index_days(quotes: pd.DataFrame, closes: pd.Series) -> pd.DataFrame:
    """By day: the index's `close`, the funding `rate`, its `dividend_yield`, and if it is `quoted`.

    `closes` fills trading days without quotes, on which the last rate and yield are carried.
    """
    days = quotes.groupby("date")[["spot", "rate", "day_yield"]].first()
    days.columns = ["close", "rate", "dividend_yield"]
    if days.empty:
        return days.assign(quoted=False)

    gap = (closes.reindex(days.index) / days["close"] - 1).abs().median()
    if gap > MAX_CLOSE_GAP:
        raise InputError(
            f"The index closes in the prices table or the index_close series differ from the "
            f"quotes' spot by {gap:.0%} on a typical day of {days.index[0].year}. Supply the "
            "closes of the index that the options are written on, or none."
        )
    open_days = calendar.trading_days(days.index[0], days.index[-1])
    filled = days.reindex(days.index.union(open_days.intersection(closes.index)), method="ffill")
    filled["quoted"] = filled.index.isin(days.index)
    filled["close"] = filled["close"].where(filled["quoted"], closes.reindex(filled.index))
    return filled.rename_axis("date")
