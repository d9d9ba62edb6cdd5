"""Every method on simulated quotes from thirteen families of densities."""

import numpy as np
import pandas as pd

from benchmarks.studies.joint_models import DESIGN_FAMILIES, OTHER_FAMILIES, Family, Truth
from benchmarks.studies.joint_scores import by_group, errors
from optrisk.arrays import Floats
from optrisk.density.fit import fit_chains
from optrisk.density.metrics import DECILES
from optrisk.density.registry import method_named

DATE = pd.Timestamp("2021-03-03").as_unit("us")
# Strikes, the share of the distribution beyond the last one, spread over price, share stale.
MARKETS = {
    "sparse": (7, 0.06, 0.10, 0.0),
    "stale": (14, 0.01, 0.12, 0.07),
    "liquid": (25, 0.005, 0.04, 0.0),
    "dense": (60, 0.002, 0.03, 0.01),
}


def bids_and_asks(
    rng: np.random.Generator, prices: Floats, spread: float, stale_share: float
) -> tuple[Floats, Floats]:
    """Quotes in cents about `prices`, off centre by a part of the spread, and a few far off."""
    half = 0.5 * np.maximum(spread * prices, rng.choice([0.02, 0.05]))
    stale = rng.random(len(prices)) < stale_share
    mid = prices + half * rng.normal(0, rng.uniform(0.2, 0.45), len(prices))
    mid *= np.exp(stale * rng.normal(0, 0.2, len(prices)))
    return np.maximum(mid - half, 0).round(2), np.maximum(mid + half, 0.01).round(2)


def draw(rng: np.random.Generator, family: Family) -> tuple[Truth, int]:
    """A density and its days to expiry."""
    while True:
        days = int(rng.choice([7, 14, 30, 60, 120, 250, 500]))
        truth = family(rng, np.exp(rng.uniform(np.log(0.12), np.log(0.6))), days / 365)
        if truth.is_whole():
            return truth, days


def quoted(
    rng: np.random.Generator, truth: Truth, market: tuple, days: int, spot: float, rate: float
) -> pd.DataFrame:
    """One chain's quotes, in one of `MARKETS`."""
    count, beyond, spread, stale_share = market
    strikes = np.linspace(*truth.quantiles(np.array([beyond, 1 - beyond])), count)
    puts = truth.puts(strikes)
    bid, ask = bids_and_asks(
        rng, spot * np.concatenate([puts + 1 - strikes, puts]), spread, stale_share
    )
    return pd.DataFrame(
        {
            "date": DATE,
            "expiry": DATE + np.timedelta64(days, "D"),
            "type": np.repeat(["C", "P"], count),
            "strike": np.tile(strikes, 2) * spot * np.exp(rate * days / 365),
        }
        | {"bid": bid, "ask": ask, "spot": spot, "rate": rate, "settlement": "PM", "style": "E"}
        | {"dividend_yield": 0.0, "volume": 1.0, "open_interest": 1.0}
    )


def described(truth: Truth, days: int, rate: float) -> dict[str, float]:
    growth, deciles = np.exp(rate * days / 365), truth.quantiles(np.arange(1, 10) / 10)
    return dict(zip(DECILES, growth * deciles - 1, strict=True)) | {
        "days": days,
        "sd": growth * truth.moment(2) ** 0.5,
        "skew": truth.moment(3) / truth.moment(2) ** 1.5,
        "kurt": truth.moment(4) / truth.moment(2) ** 2,
        "es": 1 - growth * (deciles[0] - truth.puts(deciles[:1])[0] / 0.1),
    }


def simulate(families: list[Family], each: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Quotes and true metrics for `each` chains of every family in every market."""
    rng = np.random.default_rng(seed)
    chains, truths = [], []
    for family in families:
        for market in each * list(MARKETS):
            truth, days = draw(rng, family)
            name, spot, rate = f"S{len(chains):05}", rng.uniform(50, 400), rng.uniform(0, 0.06)
            chain = quoted(rng, truth, MARKETS[market], days, spot, rate)
            chains.append(chain.assign(underlying=name))
            about = {"underlying": name, "family": family.__name__, "market": market}
            truths.append(about | described(truth, days, rate))
    return pd.concat(chains, ignore_index=True), pd.DataFrame(truths)


def main() -> None:
    for title, families in [("Design", DESIGN_FAMILIES), ("Other", OTHER_FAMILIES)]:
        quotes, truth = simulate(families, each=25, seed=2024)
        for method in ("joint", "svi", "cgp"):
            table = errors(fit_chains(quotes, method_named(method)).metrics, truth)
            print(f"\n{title} families (simulated), {method}")
            print(by_group(table, truth["family"]).dropna(axis=1).round(3).to_string())


if __name__ == "__main__":
    main()
