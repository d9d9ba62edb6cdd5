"""`joint`'s surfaces on real quotes: crossings, hidden expiries, and SPX's 30-day series."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.signal import find_peaks

from benchmarks.timing import DATA, REAL_FILES
from optrisk.arrays import Floats
from optrisk.density.columns import DAY_KEYS
from optrisk.density.fit import Fitted, fit_chains
from optrisk.density.horizons import Horizons, at_horizons
from optrisk.density.quantile_maps import crossing, masses, standardise
from optrisk.density.registry import method_named
from optrisk.market.reading.quotes import read_quotes
from optrisk.market.series import read_series
from optrisk.market.tables import CHAIN_KEYS
from optrisk.options.day import with_market

JOINT = method_named("joint")
DAYS_HIDDEN = 20  # Of each file.
HUMP = 0.01  # The least prominence of a second hump, over the height of the first.


def worst_crossings(fitted: Fitted) -> Floats:
    """For each expiry, in basis points of the forward, over all later ones and all strikes."""
    worst = []
    for rows in fitted.metrics.groupby(DAY_KEYS).indices.values():
        order = rows[np.argsort(fitted.metrics["days"].to_numpy()[rows])]
        curves = [np.array([fitted.curves["x"][i], fitted.curves["pdf"][i]]) for i in order]
        for x, pdf in curves:
            standardise(x, pdf)
        for i, earlier in enumerate(curves[:-1]):
            worst.append(max(crossing(earlier, later) for later in curves[i + 1 :]))
    return 1e4 * np.array(worst)


def _european(x: Floats, pdf: Floats, quotes: pd.DataFrame) -> Floats:
    """Under this density of S_T/F, with the forward and the discount factor of the quotes."""
    mass, forward = masses(x, pdf), quotes["forward"].iloc[0]
    gains = forward * x / (mass @ x) - quotes[["strike"]].to_numpy()
    signs = np.where(quotes[["type"]] == "C", 1, -1)
    return quotes["discount"].iloc[0] * np.maximum(signs * gains, 0.0) @ mass


def hidden_fits(quotes: pd.DataFrame) -> Iterator[tuple[Fitted, Fitted, Fitted, int]]:
    """Each expiry of some days: the others together, the others alone, all alone, and its row."""
    days = [day for _, day in quotes.groupby(DAY_KEYS)]
    for day in days[:: max(len(days) // DAYS_HIDDEN, 1)]:
        alone = fit_chains(day, JOINT, separate=True)
        for row, keys in alone.metrics[CHAIN_KEYS].iterrows():
            rest = day[(day[CHAIN_KEYS] != keys).any(axis=1)]
            kept = np.delete(np.arange(len(alone.metrics)), row)
            curves = {name: [own[i] for i in kept] for name, own in alone.curves.items()}
            apart = Fitted(alone.metrics.iloc[kept], curves, alone.skipped, rest, {})
            yield fit_chains(rest, JOINT), apart, alone, row


def hidden_misses(fits: Iterator[tuple[Fitted, Fitted, Fitted, int]]) -> pd.DataFrame:
    """The mean miss of each hidden expiry's out-of-the-money quotes, in half-spreads, and whether
    the band for VaR meets the one from its own quotes."""
    rows = []
    for together, apart, alone, row in fits:
        own = alone.metrics.iloc[row]
        quotes = alone.quotes[(alone.quotes[CHAIN_KEYS] == own[CHAIN_KEYS]).all(axis=1)]
        is_out = (quotes["type"] == "C") == (quotes["strike"] >= own["forward"])
        quotes = quotes[is_out & (quotes["bid"] > 0) & (quotes["ask"] > quotes["bid"])]
        if quotes.empty:
            continue
        quotes = quotes.assign(forward=own["forward"])
        european = _european(alone.curves["x"][row], alone.curves["pdf"][row], quotes)
        mid = (quotes["bid"] + quotes["ask"]) / 2 - (quotes["fitted"] - european)
        result = {"inner": 0 < row < len(alone.metrics) - 1}
        for name, fitted in (("together", together), ("apart", apart)):
            found = at_horizons(fitted.metrics, fitted.curves, [own["days"]])
            for (_, got), x, pdf in zip(
                found.metrics.iterrows(),
                *(found.curves.get(c, []) for c in ("x", "pdf")),
                strict=True,
            ):
                miss = (_european(x, pdf, quotes) - mid) / ((quotes["ask"] - quotes["bid"]) / 2)
                reach = np.hypot(got["var_high"] - got["var_low"], own["var_high"] - own["var_low"])
                result[name] = miss.abs().mean()
                result[f"{name} covered"] = float(abs(got["var"] - own["var"]) < reach / 2)
        rows.append(result)
    return pd.DataFrame(rows)


def monthly_series(found: Horizons) -> dict[str, float]:
    """How SPX's 30-day metrics compare with Cboe's VIX, and with those of the day before."""
    metrics = found.metrics.set_index("date")
    vix = read_series("vix", DATA / "series/VIX_History.csv").set_index("date")["vix"]
    between = metrics[metrics["near_days"] <= 30].query("far_days >= 30")
    gaps = (100 * between["vix"] - vix).dropna()
    humps = np.array(
        [len(find_peaks(pdf, prominence=HUMP * pdf.max())[0]) > 1 for pdf in found.curves["pdf"]]
    )
    return {
        "days": len(gaps),
        "mean gap to VIX": gaps.mean(),
        "mean distance": gaps.abs().mean(),
        "median change of skew": metrics["skew"].diff().abs().median(),
        "of kurt": metrics["kurt"].diff().abs().median(),
        "second humps": humps.sum(),
        "for one day": (humps[1:-1] & ~humps[:-2] & ~humps[2:]).sum(),
    }


def main() -> None:
    for name in REAL_FILES:
        print(f"\n{name}")
        quotes = with_market(read_quotes(DATA / "real" / name).quotes)
        for separate in (True, False):
            fitted = fit_chains(quotes, JOINT, separate=separate)
            worst = worst_crossings(fitted)
            print(
                f"{separate=}: {np.mean(worst > 0.5):.1%} of expiries cross a later one by over "
                f"0.5 bp, and the worst by {worst.max():.2f}"
            )
            if name.startswith("spx"):
                series = monthly_series(at_horizons(fitted.metrics, fitted.curves, [30]))
                print(", ".join(f"{key} {value:.3g}" for key, value in series.items()))
        misses = hidden_misses(hidden_fits(quotes)).dropna().groupby("inner")
        summary = dict.fromkeys(["together", "apart"], "median")
        summary |= {f"{name} covered": "mean" for name in summary}
        print(misses.agg(summary).assign(expiries=misses.size()).round(3).to_string())


if __name__ == "__main__":
    main()
