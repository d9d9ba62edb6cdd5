"""`joint` on simulated chains with a point mass: a chance of default, or a cash takeover."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr

from benchmarks.studies.joint_families import DATE, bids_and_asks
from optrisk.arrays import Bools, Floats
from optrisk.density.fit import fit_chains
from optrisk.density.registry import method_named
from optrisk.pricing.american import early_exercise_premia
from optrisk.pricing.black import black_prices, implied_total_vols

SEEDS, SPOT, RATE, TAIL_LEVEL = 30, 50.0, 0.04, 0.1
POINT = 1e-9  # The width, or the recovery, that stands for none.


@dataclass(frozen=True)
class Design:
    """A narrow lognormal beside a broad one, and the market that quotes them."""

    chance: float  # Of the mass.
    ratio: float  # Of its mean to the body's.
    width: float  # Its total volatility.
    vol: float  # The body's, a year.
    days: int
    strikes: tuple[float, float, float]  # The lowest, the highest and the step.
    spread: float = 0.04
    # "diffusion": premia at each strike's implied volatility. "floor": nothing happens before
    # expiry, so an option is exercised now or then.
    american: Literal["", "diffusion", "floor"] = ""
    crash: float = 0.0  # The share of the body in a lower and wider lognormal, which skews it.

    @property
    def years(self) -> float:
        return self.days / 365

    @property
    def parts(self) -> tuple[Floats, Floats, Floats]:
        """The weight, mean over spot and total volatility of each lognormal."""
        rest, total_vol = 1 - self.chance, self.vol * self.years**0.5
        weights = np.array([self.chance, rest * (1 - self.crash), rest * self.crash])
        means = np.array([self.ratio, 1.0, np.exp(-total_vol)])
        means *= np.exp(RATE * self.years) / (weights @ means)
        return weights, means, np.array([self.width, total_vol, 1.6 * total_vol])

    def prices(self, strike: Floats, is_call: Bools) -> Floats:
        weights, means, vols = self.parts
        values = black_prices(SPOT * means, strike[:, None], vols, is_call[:, None]) @ weights
        growth, none = np.exp(RATE * self.years), np.empty(0)
        if not self.american:
            return values / growth
        if self.american == "floor":
            return np.maximum(values / growth, np.where(is_call, SPOT - strike, strike - SPOT))
        implied = implied_total_vols(values, SPOT * growth, strike, is_call) / self.years**0.5
        return values / growth + early_exercise_premia(
            SPOT, strike, is_call, np.fmax(implied, 0.01), self.years, RATE, 0.0, none, none
        )

    def truth(self) -> dict[str, float]:
        weights, means, vols = self.parts

        def excess(log_x: float) -> float:
            return weights @ ndtr((log_x - np.log(means)) / vols + vols / 2) - TAIL_LEVEL

        cut = np.exp(brentq(excess, -30, 5, xtol=1e-13))
        m1, m2, m3, m4 = (
            weights @ (means**n * np.exp(n * (n - 1) * vols**2 / 2)) for n in range(1, 5)
        )
        return {
            "var": 1 - cut,
            "es": 1 - cut + weights @ black_prices(means, cut, vols, False) / TAIL_LEVEL,
            "kurt": (m4 - 4 * m3 * m1 + 6 * m2 * m1**2 - 3 * m1**4) / (m2 - m1**2) ** 2,
        }

    def quotes(self, seed: int) -> pd.DataFrame:
        low, high, step = self.strikes
        strike = np.tile(np.arange(low, high + step / 2, step), 2)
        is_call = np.arange(len(strike)) < len(strike) / 2
        rng = np.random.default_rng(seed)
        bid, ask = bids_and_asks(rng, self.prices(strike, is_call), self.spread, 0.0)
        sides = {"type": np.where(is_call, "C", "P"), "strike": strike, "bid": bid, "ask": ask}
        return pd.DataFrame(sides).assign(
            underlying=f"S{seed:03}",
            date=DATE,
            expiry=DATE + np.timedelta64(self.days, "D"),
            settlement="PM",
            spot=SPOT,
            rate=RATE,
            dividend_yield=np.nan,
            style="A" if self.american else "E",
        )


DEFAULT = Design(0.15, POINT, POINT, 0.4, 180, (20.0, 100.0, 5.0))
TAKEOVER = Design(0.85, 1.45, 0.005, 0.35, 120, (25.0, 65.0, 2.5))
VARIANTS: dict[str, dict[str, dict[str, Any]]] = {
    "default": {
        "": {},
        "30 days": {"days": 30, "strikes": (35.0, 75.0, 2.5)},
        "volatility 70%": {"vol": 0.7, "ratio": 0.005, "strikes": (25.0, 125.0, 12.5)},
        "a year at 90%": {"vol": 0.9, "days": 365, "strikes": (15.0, 150.0, 7.5)},
        "high strikes": {"strikes": (40.0, 80.0, 5.0), "spread": 0.1},
        "skewed": {"crash": 0.25},
        "American": {"american": "diffusion"},
        "recovery 3%": {"ratio": 0.03},
    },
    "takeover": {
        "": {},
        "exact offer": {"width": POINT},
        "offer 1% wide": {"width": 0.01},
        "30 days": {"days": 30, "ratio": 1.25, "strikes": (35.0, 60.0, 1.0)},
        "a year": {"days": 365, "width": 0.002},
        "few strikes": {"strikes": (30.0, 70.0, 5.0), "spread": 0.1, "width": 0.002},
        "American": {"american": "diffusion"},
        "American, floor": {"american": "floor"},
    },
}
CHANCES = {"default": (0.02, 0.05, 0.08, 0.12, 0.15), "takeover": (0.6, 0.75, 0.85, 0.9, 0.95)}


def score(design: Design) -> dict[str, float]:
    """Each band's coverage; and the median error and band width, in percent of spot."""
    quotes = pd.concat(map(design.quotes, range(SEEDS)), ignore_index=True)
    metrics = fit_chains(quotes, method_named("joint"), tail_level=TAIL_LEVEL).metrics
    scores = {"fitted": len(metrics) / SEEDS}
    for name, true in design.truth().items():
        low, high = metrics[f"{name}_low"], metrics[f"{name}_high"]
        scores[f"{name} covered"] = ((low <= true) & (true <= high)).sum() / SEEDS
        if name != "kurt":
            scores[f"{name} error"] = 100 * (metrics[name] - true).abs().median()
            scores[f"{name} width"] = 100 * (high - low).median()
    return scores


def main() -> None:
    for kind, design in [("default", DEFAULT), ("takeover", TAKEOVER)]:
        table = pd.DataFrame.from_dict(
            {
                (variant, chance): score(replace(design, chance=chance, **changes))
                for variant, changes in VARIANTS[kind].items()
                for chance in CHANCES[kind]
            },
            orient="index",
        )
        print(f"\n{kind} (simulated)\n{table.round(2).to_string()}")
        print(table.agg(["min", "median", "mean", "max"]).round(2).to_string())


if __name__ == "__main__":
    main()
