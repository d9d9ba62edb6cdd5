"""`joint` on simulated surfaces from thirteen families, with and without earnings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.signal import fftconvolve

from benchmarks.studies.joint_families import DATE, MARKETS, described, quoted
from benchmarks.studies.joint_models import (
    DESIGN_FAMILIES,
    OTHER_FAMILIES,
    Family,
    Truth,
    bates,
    heston,
    kou,
    merton,
    news,
    tempered_stable,
)
from benchmarks.studies.joint_scores import by_group, errors
from optrisk.density.fit import fit_chains
from optrisk.density.horizons import at_horizons
from optrisk.density.registry import method_named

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
    rng: np.random.Generator, family: Family, vol: float, days: list[int], events: dict[int, float]
) -> Iterator[Truth]:
    seed = rng.integers(2**32)
    speed, later = rng.uniform(1, 5), 1.0 if family in PROCESSES else rng.uniform(0.75, 1.4)
    chance, sharp = rng.uniform(0.3, 0.7), rng.uniform(0, 0.9)
    for years in np.array(days) / 365:
        now = -np.expm1(-speed * years) / (speed * years)
        truth = family(
            np.random.default_rng(seed), vol * np.sqrt(now + (1 - now) * later**2), years
        )
        moves = [move for day, move in events.items() if day <= round(365 * years)]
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
            vol = np.exp(rng.uniform(np.log(0.12), np.log(0.6)))
            events = {day: vol * move for day, move in events.items()}
            dates += [(name, DATE + np.timedelta64(day, "D"), move) for day, move in events.items()]
            beyond = [(listed[0] + 1) // 2, 2 * listed[-1]]
            days = sorted({*listed, *HORIZONS, *beyond})
            about = {"underlying": name, "family": family.__name__, "market": market}
            for day, truth in zip(days, _densities(rng, family, vol, days, events), strict=True):
                if day in listed:
                    chain = quoted(
                        rng, truth, MARKETS.get(market, MARKETS["liquid"]), day, spot, rate
                    )
                    chains.append(chain.assign(underlying=name))
                kinds = {
                    "listed": day in listed,
                    "horizon": day in HORIZONS,
                    "beyond": day in beyond,
                }
                moments = {} if truth.is_whole() else {"skew": np.nan, "kurt": np.nan}
                truths.append(about | kinds | described(truth, day, rate) | moments)
    earnings = pd.DataFrame(dates, columns=["underlying", "date", "true_move"])
    return pd.concat(chains, ignore_index=True), pd.DataFrame(truths), earnings


def scores(metrics: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    def named(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(underlying=frame["underlying"] + frame["days"].map(" {:.0f}".format))

    return by_group(errors(named(metrics), named(truth)), truth["market"])


def main() -> None:
    for title, families in [("Design", DESIGN_FAMILIES), ("Other", OTHER_FAMILIES)]:
        quotes, truth, earnings = simulate(families, each=8, seed=2025)
        tables = {}
        for name, separate, dates in (
            ("alone", True, earnings),
            ("no dates", False, None),
            ("together", False, earnings),
        ):
            fitted = fit_chains(quotes, method_named("joint"), separate=separate, earnings=dates)
            tables["listed", name] = scores(fitted.metrics, truth[truth["listed"]])
            found = []
            for underlying, rows in fitted.metrics.groupby("underlying").indices.items():
                own = truth[
                    (truth["underlying"] == underlying) & (truth["horizon"] | truth["beyond"])
                ]
                curves = {key: [all_[row] for row in rows] for key, all_ in fitted.curves.items()}
                found.append(
                    at_horizons(fitted.metrics.iloc[rows], curves, own["days"], earnings=dates)
                )
            for kind in ("horizon", "beyond"):
                tables[kind, name] = scores(
                    pd.concat(one.metrics for one in found), truth[truth[kind]]
                )
        table = pd.concat(tables).sort_index(level=0, sort_remaining=False)
        shown = table[table.index.get_level_values(2).isin(["earnings", "all"])]
        print(f"\n{title} families (simulated)\n{shown.round(3).to_string()}")
        moves = pd.concat(one.events for one in found).merge(
            earnings.rename(columns={"date": "earnings_date"})
        )
        covered = moves["true_move"].between(moves["move_low"], moves["move_high"]).mean()
        miss = (moves["move"] / moves["true_move"] - 1).abs().median()
        print(f"{len(moves)} implied moves: median error {miss:.1%}, {covered:.0%} covered")


if __name__ == "__main__":
    main()
