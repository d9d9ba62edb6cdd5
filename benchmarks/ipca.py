"""IPCA beside the authors' `ipca` package at equal tolerance, and ranking beside pandas."""

import contextlib
import io
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from ipca import InstrumentedPCA

from benchmarks.studies.ipca_panels import simulate
from benchmarks.timing import DATA, Measurement, cpu_seconds
from optrisk.factors.fit import IpcaFit, fit_ipca
from optrisk.factors.preparation import prepare_panel
from optrisk.market.reading.quotes import read_quotes
from optrisk.options.index_returns import index_returns
from optrisk.papers.ipca.panels.characteristics import KEYS, instruments
from optrisk.papers.ipca.panels.samples import select
from optrisk.papers.ipca.specifications import BASELINE, SPECIFICATIONS

FACTORS = 3
TOLERANCE = 1e-5  # The package's default.
DRAWS, PEER_DRAWS = 1000, 3
# Some of the package's draws run for minutes. Cutting them short understates its time.
PEER_DRAW_ITERATIONS = 100
PEER = "ipca 0.6.7"


def run() -> list[Measurement]:
    # The paper's 261 months and 77,000 rows.
    simulated = simulate("greeks", 0, periods=261, assets=295, factors=5, loading=0.1)
    measurements = list(compare("simulated", simulated.frame, simulated.characteristics))
    # The package needs fewest steps where characteristics are uncorrelated.
    easy = simulate("balanced", 0, periods=261, assets=295, characteristics=15, loading=0.1)
    measurements += compare("well-conditioned", easy.frame, easy.characteristics, easy.tested)
    measurements += preparation()
    quotes = DATA / "real" / "spx-2010-2012.parquet"
    if quotes.exists():
        measurements += compare("SPX daily", *real_panel(quotes, [2010, 2011, 2012], "daily"))
    return measurements


def preparation(stocks: int = 3000, months: int = 400, count: int = 36) -> Iterator[Measurement]:
    """Rows are sorted by stock, as CRSP's are, and 5% of the cells are missing."""
    generator, rows = np.random.default_rng(0), stocks * months
    names = [f"z{i}" for i in range(count)]
    frame = pd.DataFrame(
        {
            name: np.where(generator.random(rows) < 0.05, np.nan, generator.normal(size=rows))
            for name in names
        }
    ).assign(
        stock=np.repeat(range(stocks), months),
        date=np.tile(pd.date_range("1990", periods=months, freq="ME"), stocks),
    )
    columns = {"time": "date", "entity": "stock", "characteristics": names, "calendar": "month"}
    size = f"simulated: {stocks:,} stocks, {months} months, {count} characteristics"
    theirs = cpu_seconds(lambda: frame.groupby("date")[names].rank(), 2)
    for stage, lag in (("Rank and fill a panel", 0), ("Rank, fill and lag a panel", 1)):
        ours = cpu_seconds(partial(prepare_panel, frame, **columns, lag=lag))
        yield Measurement(stage, size, ours, "pandas' grouped rank alone", theirs)


def real_panel(path: Path, years: Sequence[int], frequency: str) -> tuple[pd.DataFrame, list[str]]:
    """The paper's "daily" or "monthly" panel from a file of index quotes, and its instruments."""
    quotes = read_quotes(path).quotes
    closes = quotes.groupby("date")["spot"].first()
    no_settlements = pd.DataFrame({"expiry": closes.index[:0], "value": closes.array[:0]})
    samples = []
    for year in years:
        part = quotes[quotes["date"].between(f"{year}-01-01", f"{year + 1}-01-31")]
        returns = index_returns(part, year, closes, no_settlements, max_months=12)
        samples.append(select(getattr(returns, frequency))[0])
    frame = instruments(pd.concat(samples, ignore_index=True), BASELINE)
    numbered = frame.assign(
        period=frame.groupby("date").ngroup(), asset=frame.groupby(KEYS[1:]).ngroup()
    )
    return numbered, SPECIFICATIONS["daily"].instruments


def compare(
    label: str, frame: pd.DataFrame, names: list[str], tested: str = "vega"
) -> Iterator[Measurement]:
    size = f"{label}: {len(frame):,} rows, {frame['period'].nunique()} periods, K = {FACTORS}"
    x, y, keys = frame[names].to_numpy(), frame["ret"].to_numpy(), frame[["asset", "period"]]
    fits: dict[bool, IpcaFit] = {}
    peers = {i: InstrumentedPCA(FACTORS, intercept=i, iter_tol=TOLERANCE) for i in (False, True)}

    def fit(intercept: bool) -> None:
        fits[intercept] = fit_ipca(
            frame,
            returns="ret",
            time="period",
            characteristics=names,
            factors=FACTORS,
            intercept=intercept,
            tolerance=TOLERANCE,
        )

    def fit_peer(intercept: bool) -> None:
        peers[intercept].fit(x, y, keys.to_numpy(copy=True))

    def seconds_a_draw(ours, theirs) -> tuple[float, float]:
        for peer in peers.values():
            peer.max_iter = PEER_DRAW_ITERATIONS
        return cpu_seconds(ours, 2) / DRAWS, cpu_seconds(theirs, 2) / PEER_DRAWS

    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        # The least of several calls, so that neither side pays for compilation.
        seconds = {
            "IPCA fit": (cpu_seconds(lambda: fit(False)), cpu_seconds(lambda: fit_peer(False), 2)),
            "IPCA fit with alpha": (
                cpu_seconds(lambda: fit(True)),
                cpu_seconds(lambda: fit_peer(True), 2),
            ),
            "IPCA alpha test, a draw": seconds_a_draw(
                lambda: fits[True].test_alpha(DRAWS), lambda: peers[True].BS_Walpha(PEER_DRAWS)
            ),
            "IPCA characteristic test, a draw": seconds_a_draw(
                lambda: fits[False].test_characteristic(tested, DRAWS),
                lambda: peers[False].BS_Wbeta([names.index(tested)], PEER_DRAWS),
            ),
        }
        seconds["IPCA alpha test, a draw of the package's scheme"] = (
            cpu_seconds(lambda: fits[True].test_alpha(DRAWS, scheme="package"), 2) / DRAWS,
            seconds["IPCA alpha test, a draw"][1],
        )
    for stage, (ours, theirs) in seconds.items():
        yield Measurement(stage, size, ours, PEER, theirs)
