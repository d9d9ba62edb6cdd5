"""Are the simulated market's option prices fair when its risk premia are off?"""

import numpy as np
import pandas as pd
from scipy import stats

from optrisk.arrays import Floats
from optrisk.market.simulated.economy import FIRST_YEAR, Economy, simulate_economy
from optrisk.market.simulated.market import market_of
from optrisk.market.simulated.settings import Simulated
from optrisk.market.simulated.transform import put_values
from optrisk.market.simulated.truth import true_metrics

PREMIA = Simulated().model_dump(include={"variance_premium", "jump_premium"})
NO_PREMIA = dict.fromkeys(PREMIA, 0.0)
YEARS = range(FIRST_YEAR, FIRST_YEAR + 50)
SEEDS = range(20)
MONTH = 21
STRIKE = 0.97


def long_economy(seed: int, premia: dict[str, float]) -> Economy:
    """Fifty years of the index and one stock at a time, so that a month's PIT is independent."""
    return simulate_economy(YEARS[-1], seed=seed, stocks=1, **premia)


def monthly_pits(economy: Economy) -> pd.Series:
    """The true PIT of each month end's nearest chain, labelled Index or Stock."""
    markets = (market_of(economy, year, "INDEX") for year in YEARS)
    truth = pd.concat(true_metrics(market, stock_months=1, tail_level=0.1) for market in markets)
    nearest = truth.drop_duplicates(["underlying", "date"]).dropna(subset="pit")
    return nearest["pit"].set_axis(np.where(nearest["underlying"] == "INDEX", "Index", "Stock"))


def hedged_put_returns(economy: Economy) -> Floats:
    """Each month's gain on an index put at `STRIKE`, hedged daily, per unit of the forward."""
    day = np.arange((len(economy.days) - 1) // MONTH * MONTH)
    laws = economy.laws(np.zeros_like(day), day, (day // MONTH + 1) * MONTH)
    log_path = economy.shock[day + 1, 0].reshape(-1, MONTH).cumsum(axis=1)
    forward = np.exp(np.pad(log_path, ((0, 0), (1, 0))))
    bumped = forward[:, :-1, None] * np.array([0.999, 1.0, 1.001])
    puts = put_values(*laws, 3 * np.arange(len(day) + 1), STRIKE / bumped.ravel())
    value = bumped * puts.reshape(bumped.shape)
    delta = (value[..., 2] - value[..., 0]) / (bumped[..., 2] - bumped[..., 0])
    payoff = np.maximum(STRIKE - forward[:, -1], 0.0)
    return payoff - value[:, 0, 1] - (delta * np.diff(forward)).sum(axis=1)


def summary(premia: dict[str, float]) -> dict[str, float]:
    economies = [long_economy(seed, premia) for seed in SEEDS]
    figures = {}
    for name, pits in pd.concat(map(monthly_pits, economies)).groupby(level=0):
        figures[f"{name}: PITs"] = len(pits)
        figures[f"{name}: share under 0.1"] = (pits < 0.1).mean()
        figures[f"{name}: Kolmogorov-Smirnov p"] = stats.kstest(pits, "uniform").pvalue
    gains = np.concatenate([hedged_put_returns(economy) for economy in economies])
    figures["Hedged put: basis points a month"] = 1e4 * gains.mean()
    figures["Hedged put: standard error"] = 1e4 * stats.sem(gains)
    excess = np.concatenate([np.expm1(economy.shock[:, 0]) for economy in economies])
    figures["Index: excess return a year"] = 12 * MONTH * excess.mean()
    figures["Index: its standard error"] = 12 * MONTH * stats.sem(excess)
    return figures


if __name__ == "__main__":
    table = pd.DataFrame({"No premia": summary(NO_PREMIA), "Default": summary(PREMIA)})
    print(table.round(4).to_string())
