"""The density paper's regressions and GARCH fits at its size: 554 stocks, 300,000 stock-weeks.

Each job runs in a process of its own, two at a time, as in the workflow. Its seconds are processor
time.
"""

import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from linearmodels.panel import FamaMacBeth
from statsmodels.regression.quantile_regression import QuantReg

from benchmarks.studies import planted_panels
from benchmarks.timing import Measurement, cpu_seconds
from optrisk.market import calendar
from optrisk.papers.density.exhibits import (
    table19,
    tables2_4,
    tables6_8,
    tables9_17,
    tables20_21,
    tables22_23,
)
from optrisk.papers.density.exhibits.regressors import CONTROLS
from optrisk.papers.density.measures import TAIL_MEASURES
from optrisk.papers.density.panels.controls import controls
from optrisk.papers.density.panels.crash import crash_panel
from optrisk.papers.density.panels.keys import KEYS
from optrisk.papers.density.panels.portfolios import portfolio_returns
from optrisk.papers.density.panels.r1 import r1_by_stock
from optrisk.papers.density.panels.stock_tails import stock_tails
from optrisk.stats.fama_macbeth import fama_macbeth
from optrisk.stats.linear import with_constant
from optrisk.stats.quantile_regression import fit_quantile

STOCKS = 554
SIZE = "554 stocks, 300,268 stock-weeks"
METHODS = ["spline", "gev", "svi", "cgp", "joint"]
Work = Callable[[], object]


def staggered(panel: pd.DataFrame, length: int) -> pd.DataFrame:
    """Keep `length` consecutive dates of each stock, spread over the sample as members are."""
    stock, period = (pd.factorize(panel[key])[0] for key in KEYS)
    first = stock * (period.max() - length) // STOCKS
    return panel[(period >= first) & (period < first + length)].reset_index(drop=True)


def parts(panel: pd.DataFrame, count: int) -> list[pd.DataFrame]:
    """The panel as so many files, which an exhibit joins again."""
    return [panel, *[panel[KEYS]] * (count - 1)]


def weekly() -> pd.DataFrame:
    return staggered(planted_panels.weekly(0, STOCKS, periods=1350, effect=-0.5), 542)


def monthly() -> pd.DataFrame:
    return staggered(planted_panels.monthly(0, STOCKS, periods=312), 140)


def prices() -> pd.DataFrame:
    """Every day of 1996-2022 for each stock, and for an index that is their mean."""
    days = calendar.trading_days("1995-12-29", "2022-12-31")
    returns = 0.01 * planted_panels.shocks(
        np.random.default_rng(0), np.ones(STOCKS), len(days), 0.98
    )
    stocks = planted_panels.long_panel({"ret": returns}, days)
    index = pd.DataFrame({"underlying": "INDEX", "date": days, "ret": returns.mean(axis=1)})
    return pd.concat([stocks, index], ignore_index=True).assign(close=50.0, shares=1e8)


def garch() -> Work:
    wanted, daily = weekly()[KEYS], prices()
    wanted = wanted[pd.factorize(wanted["underlying"])[0] % 10 == 0]
    return lambda: stock_tails(daily, wanted)


def market_models() -> Work:
    daily, bkm = prices(), weekly().assign(kurt=3.0)
    return lambda: (
        controls(daily, bkm, index="INDEX"),
        crash_panel(daily, index="INDEX"),
    )


def stock_quantiles() -> Work:
    panel = weekly()
    return lambda: [
        tables2_4.significance_table(*parts(panel, 4), measure) for measure in TAIL_MEASURES
    ]


def r1() -> Work:
    panel = weekly()
    return partial(r1_by_stock, dict.fromkeys(METHODS, panel), panel[[*KEYS, "ret_week"]])


def panel_quantiles() -> Work:
    panel = weekly()
    return lambda: [tables6_8.panel_table(*parts(panel, 4), measure) for measure in TAIL_MEASURES]


def monthly_tables() -> Work:
    panel = monthly()
    panels = dict.fromkeys(METHODS, panel)

    def work() -> None:
        for measure in TAIL_MEASURES:
            for crash in tables9_17.CRASH_MEASURES:
                tables9_17.crash_table(*parts(panel, 3), crash, measure, 6)
            tables9_17.comparison_table(panels, panel[KEYS], panel[KEYS], measure, [1, 3, 6])
        signals = dict.fromkeys(METHODS, panel.drop(columns="ret_month"))
        sorts = portfolio_returns(signals, panel[[*KEYS, "ret_month"]])
        table19.table19(sorts, METHODS)
        tables20_21.table20(panels, panel[KEYS])
        tables20_21.table21(*parts(panel, 3))

    return work


def earnings() -> Work:
    events = planted_panels.earnings(0, STOCKS, periods=52)
    inputs = (dict.fromkeys(METHODS, events.drop(columns="ret")), events[[*KEYS, "day", "ret"]])
    return lambda: (tables22_23.table22(*inputs, None, tickers={}), tables22_23.table23(*inputs))


JOBS: dict[str, Callable[[], Work]] = {
    "Tables 2-4": stock_quantiles,
    "GJR-GARCH, for a tenth of the stocks": garch,
    "Table 5": r1,
    "Tables 9-17 and 19-21": monthly_tables,
    "Controls and crash measures": market_models,
    "Tables 6-8": panel_quantiles,
    "Tables 22-23": earnings,
}


def measure_job(name: str) -> Measurement:
    return Measurement(name, SIZE, cpu_seconds(JOBS[name](), repeats=1))


def beside_peers() -> list[Measurement]:
    x = ["var", *CONTROLS["Raw"]]
    samples = [planted_panels.weekly(seed, stocks=1, periods=542) for seed in range(20)]
    pairs = [(sample["ret_week"].to_numpy(), sample[x]) for sample in samples]
    panel = monthly()
    indexed = panel.set_index(KEYS).assign(constant=1.0)
    with warnings.catch_warnings(action="ignore"):  # Of early stops, and of thin months.
        reweighted = cpu_seconds(
            lambda: [QuantReg(y, with_constant(z.to_numpy())).fit(0.1) for y, z in pairs]
        )
        by_month = cpu_seconds(
            lambda: FamaMacBeth(indexed["ncskew_6"], indexed[["constant", *x]]).fit(
                cov_type="kernel", bandwidth=12
            )
        )
    return [
        Measurement(
            "Quantile regression",
            "20 stocks, 542 weeks, 9 regressors",
            cpu_seconds(lambda: [fit_quantile(y, z, 0.1) for y, z in pairs]),
            "statsmodels",
            reweighted,
        ),
        Measurement(
            "Fama-MacBeth",
            f"{len(panel):,} stock-months, 9 regressors",
            cpu_seconds(lambda: fama_macbeth(panel, "ncskew_6", x, lags=12)),
            "linearmodels",
            by_month,
        ),
    ]


def run() -> list[Measurement]:
    with ProcessPoolExecutor(2, max_tasks_per_child=1) as pool:
        jobs = list(pool.map(measure_job, JOBS))
    return [*jobs, *beside_peers()]
