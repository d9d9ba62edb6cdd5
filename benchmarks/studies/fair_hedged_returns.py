"""Mean hedged returns of stock options in simulated markets without premia, which should be zero.

Run `python -m benchmarks.studies.fair_hedged_returns` with `tests` on `PYTHONPATH`.
"""

import pandas as pd

from optrisk.options import count_returns
from support.fair_market import fair_returns, mean_and_error

SEEDS = range(9, 15)

if __name__ == "__main__":
    markets = [fair_returns(seed, stocks=14) for seed in SEEDS]
    for label in markets[0]:
        returns = pd.concat(each[label].assign(seed=seed) for seed, each in enumerate(markets))
        held = {
            "All": returns,
            "Over a dividend": returns[returns["dividends"] > 0],
            "Over a split": returns[returns["splits"] > 0],
        }
        means = {name: mean_and_error(rows, ["seed", "date"]) for name, rows in held.items()}
        print(label, pd.concat(means).round(1), count_returns(returns), sep="\n")
