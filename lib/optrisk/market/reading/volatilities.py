"""Implied volatilities as the prices of European calls and puts, marked as `smoothed`."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from optrisk.io.categories import constant, stack
from optrisk.io.table import InputTable
from optrisk.market.reading.given import Notes, flags
from optrisk.market.tables import DAYS_PER_YEAR

HALF_SPREAD = 0.01  # Of the volatility. A surface's calls and puts seldom join more closely.
NOMINAL_SPOT = 100.0
MOST_USUAL_VOL = 3.0  # If most volatilities are higher, they are in percent.
_CHAIN = ["underlying", "date", "expiry"]
_NEWTON_STEPS = 5


def as_quotes(rows: pd.DataFrame, table: InputTable, notes: Notes) -> pd.DataFrame:
    """A call and a put at each point of `rows`, which have a `strike`, `moneyness` or `delta`."""
    points = _usable(rows.reset_index(names="row"), table, notes)
    years = (points["expiry"] - points["date"]).dt.days / DAYS_PER_YEAR
    points["total_vol"] = points["volatility"] * np.sqrt(years)
    points["discount"] = np.exp(-points["rate"] * years)
    points["payout"] = np.exp(-points["dividend_yield"] * years)
    is_relative = points["strike"].isna()
    if (unscaled := is_relative & points["spot"].isna() & points["forward"].isna()).any():
        points["spot"] = points["spot"].mask(unscaled, NOMINAL_SPOT)
        notes.say(f"Without strikes or a spot, the spot is set to {NOMINAL_SPOT:g}.")
    points["strike"] = points["strike"].fillna(points["moneyness"] * points["spot"])
    points["forward"] = _forwards(points, table, notes)
    points["strike"] = points["strike"].fillna(points["forward"] / _forward_over_strike(points))
    points = _out_of_the_money(points[points["strike"] > 0])
    notes.say("Implied volatilities were turned into European prices, and count as smoothed.")
    return stack([_priced(points, kind) for kind in "CP"])


def _usable(rows: pd.DataFrame, table: InputTable, notes: Notes) -> pd.DataFrame:
    """The points that have a volatility, with every column, deltas as decimals and a `sign`."""
    if "rate" not in rows or rows["rate"].hasnans:
        fix = f"Implied volatilities do not determine it. Give {flags(['rate'])}."
        raise table.lacks(["the rate of every row"], fix)
    is_usable = (rows["volatility"] > 0) & (rows["expiry"] > rows["date"])
    notes.count(f"{table.name}: left out {{}} rows without a volatility.", (~is_usable).sum())
    if not is_usable.any():
        raise table.lacks(["prices or volatilities"], "Export it again for days that have them.")
    rows = rows[is_usable]
    if rows["volatility"].median() > MOST_USUAL_VOL:
        problem = "the volatility {} looks like a percentage; write 25% as 0.25 or with its % sign"
        written = rows.set_index("row")["volatility"]
        table.refuse(written > MOST_USUAL_VOL, written, problem)
    for name in ("strike", "moneyness", "delta", "forward", "premium", "spot", "dividend_yield"):
        rows[name] = rows.get(name, np.nan)
    if (rows["delta"].abs() > 1).any():
        rows["delta"] /= 100
    if rows["moneyness"].median() > 10:
        rows["moneyness"] /= 100
    written = rows.set_index("row")["moneyness"].where(rows["strike"].isna().to_numpy())
    table.refuse(written <= 0, written, "moneyness {} is not the strike over the spot; convert it")
    is_put = rows["type"] == "P" if "type" in rows else rows["delta"] < 0
    return rows.assign(sign=np.where(is_put, -1.0, 1.0), delta=rows["delta"].abs())


def _forwards(points: pd.DataFrame, table: InputTable, notes: Notes) -> pd.Series:
    """Each chain's: the file's, or else that with which the vendor computed the volatilities."""
    chain = points.groupby(_CHAIN, observed=True).ngroup()
    is_call, is_out = points["sign"] > 0, ~(points["delta"] > 0.5)

    def median(values: pd.Series, chosen: pd.Series | bool = True) -> pd.Series:
        return values.where(values.notna() & chosen).groupby(chain).transform("median")

    by_delta = points["strike"] * _forward_over_strike(points)
    # An unknown yield moves the calls' and the puts' values in opposite directions.
    sides = pd.concat([median(by_delta, is_out & side) for side in (is_call, ~is_call)], axis=1)
    by_premium = sides.mean(axis=1)
    for _ in range(_NEWTON_STEPS):  # On calls, whose premia early exercise hardly raises.
        price, slope = _black(by_premium, points["strike"], points["total_vol"], 1.0)
        by_premium = by_premium - (price - points["premium"] / points["discount"]) / slope
    carried = points["spot"] / points["discount"]
    forward = (
        median(points["forward"], points["forward"] > 0)
        .fillna(median(carried * points["payout"]))
        .fillna(median(by_premium, is_call & is_out & (points["premium"] > 0)))
        .fillna(sides.mean(axis=1))
    )
    if forward.hasnans:
        forward = forward.fillna(median(carried))
        notes.say(f"The forward assumes no dividends; else give {flags(['dividend_yield'])}.")
    if forward.hasnans:
        fix = f"Volatilities by strike need one of them. Give {flags(['spot'])}."
        raise table.lacks(["the spot or the forward of every expiry"], fix)
    return forward


def _forward_over_strike(points: pd.DataFrame) -> pd.Series:
    """From Black and Scholes's delta, exp(-qT) N(±d1)."""
    payout = (points["forward"] * points["discount"] / points["spot"]).fillna(points["payout"])
    d1 = points["sign"] * ndtri(points["delta"] / payout.fillna(1.0))
    ratio = np.exp((d1 - points["total_vol"] / 2) * points["total_vol"])
    return ratio.where(np.isfinite(d1))


def _out_of_the_money(points: pd.DataFrame) -> pd.DataFrame:
    """Where calls and puts both have volatilities, the puts' below the forward and calls' above."""
    signs = points.groupby(_CHAIN, observed=True)["sign"]
    is_out = (points["strike"] >= points["forward"]) == (points["sign"] > 0)
    return points[is_out | (signs.transform("min") == signs.transform("max"))]


def _priced(points: pd.DataFrame, kind: str) -> pd.DataFrame:
    quotes = points[[*_CHAIN, "strike", "spot", "rate", "dividend_yield"]].assign(smoothed=1.0)
    for name, label in (("type", kind), ("style", "E"), ("settlement", "PM")):
        quotes[name] = constant(label, len(quotes))
    for name, share in (("bid", 1 - HALF_SPREAD), ("ask", 1 + HALF_SPREAD)):
        terms = points["forward"], points["strike"], share * points["total_vol"]
        quotes[name] = points["discount"] * _black(*terms, 1.0 if kind == "C" else -1.0)[0]
    return quotes


def _black(
    forward: pd.Series, strike: pd.Series, total_vol: pd.Series, sign: float
) -> tuple[pd.Series, pd.Series]:
    """The undiscounted price and its slope in the forward. Reading loads no compiled kernel."""
    d1 = np.log(forward.where(forward > 0) / strike.where(strike > 0)) / total_vol + total_vol / 2
    slope = sign * ndtr(sign * d1)
    return forward * slope - sign * strike * ndtr(sign * (d1 - total_vol)), slope
