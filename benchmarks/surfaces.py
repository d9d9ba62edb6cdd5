"""`joint`'s surfaces: against separate fits as expiries are added, and against oipd 2.0.4.

Each side gives the 10% quantile at every expiry and at 30 days.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.joint import peer_seconds
from benchmarks.studies.joint_families import MARKETS, quoted
from benchmarks.studies.joint_models import bates
from benchmarks.timing import DATA, REAL_FILES, Measurement, cpu_seconds
from optrisk.density import fit_densities, fit_surface
from optrisk.density.columns import DAY_KEYS
from optrisk.market import read_quotes

STAGE = "joint surfaces, with a 30-day horizon"
CHAINS = 240  # In each batch, so that the cost of a call does not pass for that of a day.


def simulated_day(expiries: int, seed: int) -> pd.DataFrame:
    rng, days = np.random.default_rng(seed), np.geomspace(7, 700, expiries).astype(int)
    return pd.concat(
        quoted(
            rng,
            bates(np.random.default_rng(seed), 0.2, day / 365),
            MARKETS["dense"],
            day,
            400,
            0.03,
        )
        for day in days + np.arange(expiries)
    )


def _against_separate(size: str, quotes: pd.DataFrame, days: int) -> Measurement:
    together, separate = (
        cpu_seconds(partial(fit_densities, quotes, horizons=30, separate=one, jobs=1)) / days
        for one in (False, True)
    )
    return Measurement(STAGE, size, together, "separate fits", separate)


def _one_by_one(days: list[pd.DataFrame]) -> list[float]:
    return [fit_surface(day).at(30).quantile(0.1) for day in days]


def run() -> Iterator[Measurement]:
    for expiries in (4, 15, 30, 60):
        seeds = range(CHAINS // expiries)
        quotes = pd.concat(simulated_day(expiries, n).assign(underlying=f"S{n}") for n in seeds)
        yield _against_separate(f"a simulated day of {expiries} expiries", quotes, len(seeds))
    for name in REAL_FILES:
        days = [day for _, day in read_quotes(DATA / "real" / name).groupby(DAY_KEYS)]
        some = days[:: len(days) // 20]
        yield _against_separate(f"a day of {name}", pd.concat(some), len(some))
        few = some[10:11]  # oipd takes up to half a minute for a day.
        live = (day[day["expiry"] > day["date"]].assign(chain=n) for n, day in enumerate(few))
        theirs = peer_seconds(pd.concat(live), surface=True)
        both = [few[n] for n in theirs.index]
        copies = pd.concat(
            day.assign(underlying=day["underlying"] + f".{n}") for n in range(10) for day in both
        )
        for how, ours in (
            ("in a batch", cpu_seconds(partial(fit_densities, copies, horizons=30, jobs=1)) / 10),
            ("a call each", cpu_seconds(partial(_one_by_one, both))),
        ):
            yield Measurement(STAGE, f"a day of {name}, {how}", ours, "oipd 2.0.4", theirs.sum())
