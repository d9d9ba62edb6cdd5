"""Do the bands cover when `joint` sees only a surface that is smoothed as OptionMetrics' is?"""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from optrisk.density import fit_densities
from optrisk.pricing.black import implied_total_vols
from support.surfaces import DATE, RATE, SPOT, Process

DAYS, HORIZONS, DELTAS = (30, 60, 91, 182), (45, 120), np.arange(10, 95, 5) / 100
WIDTHS = 0.05, 0.005  # The kernel's variances in log days and in the call's delta.


def smoothed(process, seed):
    """The vega-weighted kernel mean of noisy quotes' volatilities, for calls and puts apart."""
    quotes = process.quotes(strikes=21, noise=0.7, seed=seed)
    years = (quotes["expiry"] - DATE).dt.days.to_numpy() / 365
    forward, strike = SPOT * np.exp(RATE * years), quotes["strike"].to_numpy()
    mid = (quotes["bid"] + quotes["ask"]).to_numpy() / 2 * np.exp(RATE * years)
    total = implied_total_vols(mid, forward, strike, quotes["type"] == "C")
    d1, rows = np.log(forward / strike) / total + total / 2, []
    for kind in "CP":
        own = (quotes["type"] == kind).to_numpy() & np.isfinite(total)
        for days in DAYS:
            distance = np.log(365 * years[own] / days) ** 2 / WIDTHS[0]
            distance = distance + (ndtr(d1[own]) - DELTAS[:, None]) ** 2 / WIDTHS[1]
            weights = np.sqrt(years[own]) * np.exp(-(d1[own] ** 2 + distance) / 2)
            vol = weights @ (total / np.sqrt(years))[own] / weights.sum(axis=1)
            width = vol * np.sqrt(days / 365)
            points = {
                "delta": np.round(100 * (DELTAS - (kind == "P"))),
                "impl_volatility": vol,
                "impl_strike": SPOT
                * np.exp(RATE * days / 365 + width * (width / 2 - ndtri(DELTAS))),
            }
            rows.append(pd.DataFrame(points).assign(days=days, cp_flag=kind))
    return pd.concat(rows).assign(date=DATE, secid=seed)


def coverage(count, seed=0):
    """By kind of maturity, the share of 90% bands that hold the truth."""
    rng = np.random.default_rng(seed)
    processes = [
        Process(rng.uniform(0.12, 0.5), rng.uniform(0, 1.5), news=tuple(rng.integers(5, 300, 1)))
        for _ in range(count)
    ]
    surfaces = pd.concat([smoothed(process, at) for at, process in enumerate(processes)])
    fits, rows = fit_densities(surfaces, rate=RATE, horizons=HORIZONS, jobs=1), []
    for kind, table in (("listed", fits.metrics), ("horizon", fits.horizons)):
        for fit in table.to_dict("records"):
            process, days = processes[int(fit["underlying"])], round(fit["days"])
            deviation, third, fourth = (
                process.deviation(days),
                *(process.moment(days, p) for p in (3, 4)),
            )
            truth = {
                "var": -process.quantile(days, 0.1),
                "vol": deviation * np.exp(RATE * days / 365) * np.sqrt(365 / days),
                "skew": (third - 3 * deviation**2 - 1) / deviation**3,
                "kurt": (fourth - 4 * third + 6 * deviation**2 + 3) / deviation**4,
            }
            ratio = (1 - truth["var"]) * np.exp(-RATE * days / 365)
            truth["es"] = truth["var"] + process.puts(days, np.array([ratio]))[0] / 0.1 * np.exp(
                RATE * days / 365
            )
            held = {k: fit[f"{k}_low"] <= v <= fit[f"{k}_high"] for k, v in truth.items()}
            rows.append({"kind": kind, "vol_error": abs(fit["vol"] / truth["vol"] - 1), **held})
    scores = pd.DataFrame(rows).groupby("kind")
    return scores.mean().assign(fits=scores.size())


if __name__ == "__main__":
    print(coverage(60, seed=1).round(3))
