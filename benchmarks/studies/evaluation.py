"""How often `evaluate` rejects true densities, and whether it finds a planted risk aversion.

    python -m benchmarks.studies.evaluation [MARKETS]

Without premia, the simulated market's risk-neutral densities are those of its returns. Dividing
them by x^γ gives the densities that an investor with risk aversion γ would price options by. Each
sample is ten years of one underlying, and every test is at the 5% level.
"""

import sys

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.studies.simulated_market import NO_PREMIA, PREMIA, YEARS, long_economy
from optrisk.arrays import Floats
from optrisk.density import evaluate
from optrisk.market.simulated import listings
from optrisk.market.simulated.chains import chain_keys, laws_of, list_chains
from optrisk.market.simulated.drivers import STEPS_PER_YEAR
from optrisk.market.simulated.economy import Economy
from optrisk.market.simulated.market import SimulatedMarket, market_of, stock_tables
from optrisk.market.simulated.transform import Record, fourier_series

PLANTED = 0.0, 2.0, 4.0
MARKETS, SAMPLE_YEARS, POINTS = 40, 10, 2048
NEGLIGIBLE = 1e-7  # Of the density's peak. Below it is the noise of the Fourier series.


def true_curve(chain: Record, horizon: Record, drivers: np.ndarray) -> tuple[Floats, Floats]:
    low, width, terms = fourier_series(horizon, drivers)
    of_log = np.fft.hfft(np.r_[1.0, terms], POINTS) / width
    x = chain["forward"] / chain["spot"] * np.exp(low + width * np.arange(POINTS) / POINTS)
    kept = of_log > NEGLIGIBLE * of_log.max()
    return x[kept], (of_log / x)[kept]


def true_densities(market: SimulatedMarket) -> pd.DataFrame:
    """Each underlying's nearest chain, on the trading day after each expiry."""
    expiries = listings.expiry_days(market.economy)
    found = []
    for rank, underlying in enumerate(market.underlyings):
        days = np.intersect1d(market.listed_days(underlying), expiries + 1)
        if len(days):
            cycles = listings.cycles(underlying, expiries, days, 1)
            found.append(list_chains(market, rank, cycles, days))
    chains = np.concatenate(found)
    chains = chains[chains["years"] < 0.1]
    x, pdf = zip(*map(true_curve, chains, *laws_of(market, chains)), strict=True)
    terms = {name: chains[name] for name in ("spot", "forward")}
    return chain_keys(market, chains).assign(**terms, x=x, pdf=pdf)


def evaluated(economy: Economy, years: range, planted: tuple[float, ...]) -> pd.DataFrame:
    """The tests of each underlying. `method` is the planted risk aversion."""
    markets = [market_of(economy, year, "INDEX") for year in years]
    truth = pd.concat(map(true_densities, markets), ignore_index=True)
    prices = pd.concat(stock_tables(market)["prices"] for market in markets)
    methods = []
    for power in planted:
        tilted = [pdf * x**-power for x, pdf in zip(truth["x"], truth["pdf"], strict=True)]
        pdfs = [pdf / np.trapezoid(pdf, x) for x, pdf in zip(truth["x"], tilted, strict=True)]
        methods.append(truth.assign(method=f"{power:g}", pdf=pdfs))
    result = evaluate(pd.concat(methods), prices)
    judged = result.forecasts.merge(truth[["underlying", "date", "spot", "forward"]])
    excess = (1 + judged["ret"]) * judged["spot"] / judged["forward"] - 1
    yearly = excess * 365 / (judged["end"] - judged["date"]).dt.days
    return result.tests.join(
        yearly.groupby(judged["underlying"]).mean().rename("excess"), on="underlying"
    )


def summary(tests: pd.DataFrame, planted: float) -> pd.Series:
    estimates = tests["risk_aversion"]
    reach = stats.t.ppf(0.975, tests["forecasts"] - 1) * tests["risk_aversion_error"]
    figures = {
        "Samples": len(tests),
        "Berkowitz rejects": (tests["berkowitz_p"] < 0.05).mean(),
        "Risk aversion: mean": estimates.mean(),
        "  its standard error": estimates.sem(),
        "Risk aversion: deviation": estimates.std(),
        "  mean reported error": tests["risk_aversion_error"].mean(),
        "95% interval holds the planted": ((estimates - planted).abs() < reach).mean(),
        "Zero is rejected": (tests["risk_aversion_p"] < 0.05).mean(),
        "Excess return a year": tests["excess"].mean(),
        "  its error": tests["excess"].sem(),
    }
    return pd.Series(figures)


def study(premia: dict[str, float], planted: tuple[float, ...], markets: int) -> pd.DataFrame:
    samples = []
    for seed in range(markets):
        economy = long_economy(seed, premia)
        for first in YEARS[::SAMPLE_YEARS]:
            samples.append(evaluated(economy, range(first, first + SAMPLE_YEARS), planted))
    # Delisted stocks with short lives stay, since leaving them out would select on returns.
    tests = pd.concat(samples).dropna(subset="risk_aversion")
    kind = np.where(tests["underlying"] == "INDEX", "Index", "Stock")
    groups = tests.groupby([kind, "method"])
    return pd.DataFrame({key: summary(rows, float(key[1])) for key, rows in groups})


def equity_premium(markets: int) -> str:
    """The index's excess return without premia. It needs more markets than the tests do."""
    shocks = (long_economy(seed, NO_PREMIA).shock[:, 0] for seed in range(markets))
    yearly = [STEPS_PER_YEAR * np.expm1(shock).mean() for shock in shocks]
    return f"{np.mean(yearly):.2%} ({stats.sem(yearly):.2%}) a year in {markets} markets"


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else MARKETS
    print("No premia", study(NO_PREMIA, PLANTED, count).round(3).to_string(), sep="\n")
    print(
        "Default premia", study(PREMIA, (0.0,), max(count // 4, 1)).round(3).to_string(), sep="\n"
    )
    print("Equity premium without premia:", equity_premium(5 * count))
