"""Why do the moments of `joint` differ from those of qmoms, and which are nearer the truth?"""

import numpy as np
import pandas as pd
import qmoms
from scipy.special import ndtr

from optrisk.density import fit_densities
from optrisk.pricing.black import implied_total_vols
from support.surfaces import DATE, RATE, SPOT, Process

DAYS, DELTAS = (30, 60, 91), np.arange(10, 95, 5) / 100
MOMENTS = ["variance", "skewness", "kurtosis"]


def densities(surface, rate):
    fits = fit_densities(surface, rate=rate, jobs=1)
    keys = fits.metrics[["underlying", "date", "expiry"]]
    return [fits.density(**chain) for chain in keys.to_dict("records")]


def by_qmoms(ratios, vols, days):
    """From strikes over the forward; qmoms holds the volatility flat beyond them."""
    found = qmoms.qmoms_compute(ratios, vols, days, 0.0, {"mfismfik": {"compute": True}}, "dict")
    return np.array([found["mfiv_bjn"], found["mfis"], found["mfik"]])


def by_joint(density):
    return np.array([density.vix**2, density.log_skew, density.log_kurt])


def vols_of(puts, ratios, days):
    total = implied_total_vols(puts, np.ones(len(puts)), ratios, np.zeros(len(puts), dtype=bool))
    return total * np.sqrt(365 / days)


def gaps(found, reference):
    """Relative, except for the skewness."""
    return (found - reference) / np.array([reference[0], 1.0, reference[2]])


def on_the_sample(every=40):
    """The gaps to qmoms, with the density's own tails and with its smile cut as qmoms cuts it."""
    surface, rows = pd.read_csv(f"{qmoms.__path__[0]}/data/surface.csv"), []
    surface = surface[surface["date"].isin(surface["date"].unique()[::every])]
    for density in densities(surface, 0.045):
        days = round(density.days)
        key = int(density.underlying), f"{density.date:%Y-%m-%d}", days
        points = surface.groupby(["id", "date", "days"]).get_group(key)
        ratios = (points["k"] / points["f"]).to_numpy()
        gains = np.maximum(ratios[:, None] - density.x * density.spot / density.forward, 0)
        vols = vols_of(np.trapezoid(gains * density.pdf, density.x), ratios, days)
        theirs = by_qmoms(ratios, points["impl_volatility"].to_numpy(), days)
        rows.append(["own tails", *gaps(by_joint(density), theirs)])
        rows.append(["flat tails", *gaps(by_qmoms(ratios, vols, days), theirs)])
    return pd.DataFrame(rows, columns=["kind", *MOMENTS]).set_index("kind")


def against_the_truth(count=30, seed=1):
    """The errors of both on exact smiles of a price with crashes, between the deltas of 10."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(count):
        process, smiles = Process(rng.uniform(0.12, 0.5), rng.uniform(0, 1.5)), {}
        for days in DAYS:
            grid = np.exp(process.deviation(days) * np.linspace(2.5, -2.5, 200))
            vols = vols_of(process.puts(days, grid), grid, days)
            total = vols * np.sqrt(days / 365)
            deltas = ndtr(total / 2 - np.log(grid) / total)
            smiles[days] = np.interp(DELTAS, deltas, grid), np.interp(DELTAS, deltas, vols)
        surface = pd.concat(
            pd.DataFrame({"days": days, "iv": vols, "strike": SPOT * ratios})
            for days, (ratios, vols) in smiles.items()
        ).assign(date=DATE, spot=SPOT, dividend_yield=RATE)
        for density in densities(surface, RATE):
            days = round(density.days)
            truth = _true_moments(process, days)
            rows.append(["joint", *gaps(by_joint(density), truth)])
            rows.append(["qmoms", *gaps(by_qmoms(*smiles[days], days), truth)])
    return pd.DataFrame(rows, columns=["kind", *MOMENTS]).set_index("kind")


def _true_moments(process, days):
    weights, means, deviations = process.parts(days)
    centres = np.log(means) - deviations**2 / 2
    away, own = centres - weights @ centres, deviations**2
    variance = weights @ (away**2 + own)
    skewness = weights @ (away**3 + 3 * away * own) / variance**1.5
    kurtosis = weights @ (away**4 + 6 * away**2 * own + 3 * own**2) / variance**2
    return np.array([process.vix(days) ** 2, skewness, kurtosis])


if __name__ == "__main__":
    for table in (on_the_sample(), against_the_truth()):
        print(table.abs().groupby("kind").quantile([0.5, 0.9]).round(3))
        print("Signed medians:", table.groupby("kind").median().round(3), len(table) // 2, sep="\n")
