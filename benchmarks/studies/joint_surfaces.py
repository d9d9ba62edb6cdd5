"""`joint` on simulated surfaces from thirteen families, with and without earnings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.signal import fftconvolve

from benchmarks.studies.joint_families import DATE, MARKETS, described, quoted
from benchmarks.studies.joint_models import (
    Family,
    Truth,
    bates,
    heston,
    kou,
    merton,
    news,
    tempered_stable,
)

HORIZONS = [30, 91, 182]
PROCESSES = [heston, bates, merton, kou, tempered_stable]  # The others' shapes do not age.


def with_news(truth: Truth, moves: list[float], chance: float, sharp: float) -> Truth:
    """Add announcements with these deviations. Good or bad news explains `sharp` of each."""
    log_x, mass = np.log(truth.x), truth.mass
    offsets = (log_x[1] - log_x[0]) * np.arange(-len(log_x) // 4, len(log_x) // 4 + 1)
    for move in moves:
        gap, width = move * np.sqrt(sharp / (chance * (1 - chance))), move * np.sqrt(1 - sharp)
        humps = np.exp(
            -0.5 * ((offsets[:, None] - [gap * (1 - chance), -gap * chance]) / width) ** 2
        )
        mass = fftconvolve(mass, humps @ [chance, 1 - chance], "same")
        mass = np.where(mass > 1e-13 * mass.max(), mass, 0.0) / mass.sum()
    return Truth(truth.x / (mass @ truth.x), mass)


def _expiries(rng: np.random.Generator) -> list[int]:
    """Some weeklies, then monthlies that thin out."""
    first = int(rng.integers(3, 29))
    weeks = np.cumsum([0, *[1] * rng.choice([0, 0, 2, 4]), 4, 5, *rng.choice([4, 9, 13], 3), 13])
    return [int(days) for days in first + 7 * weeks]


def _densities(
    rng: np.random.Generator, family: Family, days: list[int], events: dict[int, float]
) -> Iterator[Truth]:
    seed, vol = rng.integers(2**32), np.exp(rng.uniform(np.log(0.12), np.log(0.6)))
    speed, later = rng.uniform(1, 5), 1.0 if family in PROCESSES else rng.uniform(0.75, 1.4)
    chance, sharp = rng.uniform(0.3, 0.7), rng.uniform(0, 0.9)
    for years in np.array(days) / 365:
        now = -np.expm1(-speed * years) / (speed * years)
        truth = family(
            np.random.default_rng(seed), vol * np.sqrt(now + (1 - now) * later**2), years
        )
        moves = [vol * move for day, move in events.items() if day <= round(365 * years)]
        yield with_news(truth, moves, chance, sharp)


def simulate(families: list[Family], each: int, seed: int) -> tuple[pd.DataFrame, ...]:
    """Quotes, true metrics and earnings dates of `each` surfaces of every family in every market.

    The market `earnings` is `liquid`, with an announcement each quarter.
    """
    rng = np.random.default_rng(seed)
    chains, truths, dates = [], [], []
    for family in (family for family in families if family is not news):
        for market in each * [*MARKETS, "earnings"]:
            name, spot, rate = f"S{len(truths):05}", rng.uniform(50, 400), rng.uniform(0, 0.06)
            listed, first, usual = _expiries(rng), rng.integers(1, 92), rng.uniform(0.08, 0.3)
            announced = first + 91 * np.arange(5 * (market == "earnings"))
            events = {day: usual * np.exp(rng.normal(0, 0.15)) for day in announced}
            dates += [(name, DATE + np.timedelta64(day, "D")) for day in events]
            days = sorted({*listed, *HORIZONS})
            about = {"underlying": name, "family": family.__name__, "market": market}
            for day, truth in zip(days, _densities(rng, family, days, events), strict=True):
                if day in listed:
                    chain = quoted(
                        rng, truth, MARKETS.get(market, MARKETS["liquid"]), day, spot, rate
                    )
                    chains.append(chain.assign(underlying=name))
                kinds = {"listed": day in listed, "horizon": day in HORIZONS}
                truths.append(about | kinds | described(truth, day, rate))
    earnings = pd.DataFrame(dates, columns=["underlying", "date"])
    return pd.concat(chains, ignore_index=True), pd.DataFrame(truths), earnings
