"""One underlying's contracts, with their volatilities and greeks (Sec. 2 of the IPCA paper)."""

import numpy as np
import pandas as pd

from optrisk.arrays import Bools, Floats, Ints
from optrisk.market.tables import chain_starts
from optrisk.numerics.compiled import kernel
from optrisk.options.day import day_markets
from optrisk.options.periods import cycle_datings, cycles_ahead
from optrisk.options.pricer import Pricer
from optrisk.options.quote_arrays import dividends_due, numbers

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


def listed_contracts(quotes: pd.DataFrame, standard: bool, max_months: float) -> pd.DataFrame:
    """Quotes before their expiry day, with their `cycle`, `months` to it, and `listing`.

    Weeklies can share a monthly cycle's date or the day before. The `standard` contract is the
    lowest listing: morning settlement before afternoon, then the cycle's date before its eve.
    """
    starts = chain_starts(quotes)
    chains = quotes[["date", "expiry", "settlement"]].iloc[starts[:-1]].reset_index(drop=True)
    monthly = cycle_datings().reindex(chains["expiry"]).set_axis(chains.index)
    cycle = monthly.fillna(chains["expiry"])
    months = cycles_ahead(chains["date"], cycle)
    listing = 2 * (chains["settlement"] != "AM") + (chains["expiry"] != cycle)
    kept = (chains["date"] < chains["expiry"]) & (months <= max_months)
    if standard:
        lowest = listing.where(kept).groupby([chains["date"], cycle]).transform("min")
        kept &= monthly.notna() & (listing == lowest)
    columns = {"cycle": cycle, "months": months, "listing": listing}
    sizes = np.diff(starts)
    quotes = quotes.assign(**{name: np.repeat(np.asarray(c), sizes) for name, c in columns.items()})
    return quotes[np.repeat(kept.to_numpy(), sizes)].reset_index(drop=True)


def chains_with_carry(
    quotes: pd.DataFrame, schedule: pd.DataFrame | None, standard: bool, checks: bool
) -> pd.DataFrame:
    """The day's market, and for each chain the `term_rate` and `term_yield` that price it beside
    the dividends of `schedule`, its `series` of contracts, and whether it is `refused`.

    `day_yield` is the day's steady yield. On a day without a put-call pair or a given yield,
    chains take the latest one, if any.
    """
    chains = day_markets(quotes, schedule, checks=checks)
    given = quotes.iloc[chain_starts(quotes)[:-1]].reset_index(drop=True)
    refused, rate = chains["fault"] != "", chains["rate"]
    due, _ = dividends_due(chains[["underlying", "date", "expiry"]], schedule)
    stock = chains["spot"] - due.present_values(rate.to_numpy())
    measured = ~refused & (chains["caution"] != "forward")
    term_yield = (rate - np.log(chains["forward"] / stock) / chains["years"]).where(measured)
    funding = given["rate"].fillna(rate)
    # Net of the rate that funds the hedge. A day's median resists one chain's stale quotes.
    paid = given["dividend_yield"].fillna(term_yield - rate + funding)
    day_yield = chains["date"].map(paid.groupby(chains["date"]).median().ffill())
    # A source may change how it dates the standard contract.
    series = given.groupby(["cycle"] if standard else ["cycle", "listing"]).ngroup()
    return chains.assign(
        **given[["cycle", "months", "listing"]],
        series=series,
        american=given["style"] == "A",
        given_yield=given["dividend_yield"],
        rate=funding,
        term_rate=rate,
        term_yield=term_yield.fillna(day_yield),
        day_yield=day_yield,
        measured=measured,
        refused=refused,
    )


def with_smile(quotes: pd.DataFrame, pricer: Pricer) -> pd.DataFrame:
    """The numbers of each quote, its `chain`, its `black_vol`, and the `smile_vol` at its strike
    that options out of the money give, whose prices early exercise hardly touches."""
    starts = chain_starts(quotes)
    chain = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    strike, bid, ask = (numbers(quotes, name) for name in ("strike", "bid", "ask"))
    is_call = np.asarray(quotes["type"].array == "C")
    vol = pricer.black_vols(chain, strike, is_call, 0.5 * (bid + ask))
    is_out = is_call == (strike > pricer.forward[chain])
    smile = _smiles(starts, strike, vol, is_out & (bid > 0) & (bid <= ask) & (vol > 0))
    has_vol = quotes["implied_vol"].notna()
    if has_vol.any():
        has_vol = has_vol.groupby(quotes["date"]).transform("any")
    return quotes.select_dtypes(float).assign(
        chain=chain, is_call=is_call, black_vol=vol, smile_vol=smile, vendors_day=has_vol
    )


@kernel
def _smiles(starts: Ints, strike: Floats, vol: Floats, usable: Bools) -> Floats:
    smile = vol.copy()
    for chain in range(len(starts) - 1):
        first, stop = starts[chain], starts[chain + 1]
        rows = first + np.flatnonzero(usable[first:stop])
        for i in range(first, stop):
            nearest = np.inf
            for row in rows:
                if abs(strike[row] - strike[i]) < nearest:
                    nearest, smile[i] = abs(strike[row] - strike[i]), vol[row]
    return smile


def with_greeks(
    quotes: pd.DataFrame,
    pricer: Pricer,
    refused: Bools,
    vendor_greeks: bool,
    max_bidless_ask: float,
) -> pd.DataFrame:
    """Add to rows of `with_smile` the midpoint `price`, the greeks, and the first `defect`.

    With `vendor_greeks`, the source's are used on every day for which it has any volatility.
    """
    chain, is_call = quotes["chain"].to_numpy(), quotes["is_call"].to_numpy()
    strike, bid, ask, black, smile = (
        quotes[name].to_numpy() for name in ("strike", "bid", "ask", "black_vol", "smile_vol")
    )
    spot, forward, discount, american = (
        getattr(pricer, name)[chain] for name in ("spot", "forward", "discount", "american")
    )
    sign = np.where(is_call, 1.0, -1.0)
    exercise = np.where(american, np.maximum(sign * (spot - strike), 0.0), 0.0)
    floor = np.maximum(discount * sign * (forward - strike), exercise)
    ceiling = np.where(
        american, np.where(is_call, spot, strike), discount * np.where(is_call, forward, strike)
    )
    defects = [
        ~((bid >= 0) & (ask > 0)),
        (bid == 0) & (ask > max_bidless_ask * spot),
        bid > ask,
        np.isnan(pricer.dividend_yield[chain]),
        refused[chain],
        (ask < floor) | (bid > ceiling),
    ]
    price = np.where(np.any(defects, axis=0), np.nan, 0.5 * (bid + ask))

    supplied = quotes["vendors_day"].to_numpy() & vendor_greeks
    guess = np.where(exercise > 0, np.fmin(smile, black), black)
    vol = np.where(supplied, quotes["implied_vol"].where(quotes["implied_vol"] > 0), guess)
    vol = np.where(american & np.isnan(price), np.nan, vol)
    own = pricer.value(chain, strike, is_call, vol, np.where(supplied, np.nan, price))
    greeks = {
        name: np.where(supplied & quotes[name].notna(), quotes[name], getattr(own.greeks, name))
        for name in ("delta", "gamma", "vega", "theta")
    }
    first = np.select([*defects, np.isnan(own.vol)], range(len(DEFECTS)), -1)
    return quotes.assign(
        **greeks,
        volga=own.greeks.volga,
        defect=pd.Categorical.from_codes(first, DEFECTS),
        price=price,
        implied_vol=np.where(np.isnan(price), np.nan, own.vol),
        exercised=own.exercised,
    )
