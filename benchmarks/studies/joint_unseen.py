"""Fit eight strikes of each real chain, and price the others from the density."""

import numpy as np
import pandas as pd

from benchmarks.timing import DATA, REAL_FILES
from optrisk.density.fit import fit_chains
from optrisk.density.metrics import cumulative, put_value
from optrisk.density.registry import method_named
from optrisk.market.reading.quotes import read_quotes
from optrisk.market.tables import CHAIN_KEYS
from optrisk.options.chains import Chains

SEEN, FEWEST = 8, 12
EVERY = 4  # One chain in so many is used.
OTHERS = ["svi", "spline", "gev", "cgp"]
CONTRACT = [*CHAIN_KEYS, "type", "strike"]


def split(quotes: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Calls and puts at eight strikes, evenly spaced by rank among the out-of-the-money quotes
    with a bid and a spread; and the rest of those quotes."""
    chains = Chains.from_frame(quotes)
    forward = chains.forward[chains.chain_of_quote]
    out = chains.is_call == (chains.strike >= forward)
    quoted = quotes[out & (chains.bid > 0) & (chains.ask > chains.bid)]
    strikes = quoted.groupby(CHAIN_KEYS)["strike"]
    rank, count = strikes.rank() - 1, strikes.transform("size")
    gap = (count - 1) / (SEEN - 1)
    is_seen = ((rank / gap).round() * gap).round() == rank
    seen = quotes.merge(quoted.loc[is_seen & (count >= FEWEST), [*CHAIN_KEYS, "strike"]])
    return seen, quoted[~is_seen & (count >= FEWEST)]


def density_prices(seen: pd.DataFrame, unseen: pd.DataFrame, method: str) -> pd.Series:
    """European prices of the unseen quotes, from the fitted density. No sample filter applies."""
    fitted = fit_chains(seen, method_named(method), filters=None)
    rows = unseen.groupby(CHAIN_KEYS).indices
    spot, is_call = unseen["spot"].to_numpy(), (unseen["type"] == "C").to_numpy()
    levels, prices = unseen["strike"].to_numpy() / spot, np.full(len(unseen), np.nan)
    curves = zip(fitted.metrics.itertuples(), fitted.curves["x"], fitted.curves["pdf"], strict=True)
    for fit, x, pdf in curves:
        own = rows[tuple(getattr(fit, name) for name in CHAIN_KEYS)]
        cdf = cumulative(x, pdf)
        puts = np.array([put_value(x, pdf, cdf, level) for level in levels[own]])
        mean = x[-1] - put_value(x, pdf, cdf, x[-1])
        prices[own] = fit.discount * spot[own] * (puts + is_call[own] * (mean - levels[own]))
    return pd.Series(prices, unseen.index)


def joint_prices(quotes: pd.DataFrame, unseen: pd.DataFrame) -> pd.Series:
    """`joint`'s own prices, with their early-exercise premia, for contracts listed in `quotes`."""
    fitted = fit_chains(quotes.sort_values(["date", *CONTRACT]), method_named("joint")).quotes
    return unseen[CONTRACT].merge(fitted, how="left")["fitted"].set_axis(unseen.index)


def median_miss(prices: pd.Series, unseen: pd.DataFrame) -> float:
    """The median over chains of the mean distance from the mid, in half-spreads."""
    miss = (2 * prices - unseen["bid"] - unseen["ask"]).abs() / (unseen["ask"] - unseen["bid"])
    return unseen.assign(miss=miss).groupby(CHAIN_KEYS)["miss"].mean().median()


def compare(quotes: pd.DataFrame) -> dict[str, float]:
    number = quotes.groupby(CHAIN_KEYS, sort=False).ngroup()
    quotes = quotes[(number % EVERY == 0) & (quotes["expiry"] > quotes["date"])]
    seen, unseen = split(quotes)
    unquoted = unseen.assign(bid=np.nan, ask=np.nan)
    prices = {
        "joint": joint_prices(pd.concat([seen, unquoted]), unseen),
        "joint, no premia": density_prices(seen, unseen, "joint"),
        **{method: density_prices(seen, unseen, method) for method in OTHERS},
        # What is left when nothing is hidden: the mids' own noise, which no method can predict.
        "joint, all strikes": joint_prices(quotes, unseen),
    }
    misses = {name: median_miss(values, unseen) for name, values in prices.items()}
    return {"chains": unseen.groupby(CHAIN_KEYS).ngroups, **misses}


def main() -> None:
    table = {name: compare(read_quotes(DATA / "real" / name).quotes) for name in REAL_FILES}
    print("Median over chains of the mean miss at unseen strikes, in half-spreads")
    print(pd.DataFrame(table).round(3).to_string())


if __name__ == "__main__":
    main()
