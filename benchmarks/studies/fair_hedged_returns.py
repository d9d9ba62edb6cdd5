"""Mean hedged returns of stock options in simulated markets without premia, which should be zero.

Run `python -m benchmarks.studies.fair_hedged_returns` with `tests` on `PYTHONPATH`.
"""

import pandas as pd

from optrisk.options import count_returns
from support.fair_market import fair_returns, mean_and_error

SEEDS = range(40)  # Many small markets, since a few rare crashes carry much of the mean.

if __name__ == "__main__":
    markets = [fair_returns(seed, stocks=4) for seed in SEEDS]
    for label in markets[0]:
        returns = pd.concat(each[label].assign(seed=seed) for seed, each in enumerate(markets))
        # By stock and month, since which contracts are exercised first depends on their returns.
        most = returns.groupby(["seed", "underlying", "date"])[["dividends", "splits"]]
        has = most.transform("max") > 0
        held = {
            "All": returns,
            "Over a dividend": returns[has["dividends"]],
            "Over a split": returns[has["splits"]],
        }
        means = {name: mean_and_error(rows, ["seed", "date"]) for name, rows in held.items()}
        print(label, pd.concat(means).round(1), count_returns(returns), sep="\n")
