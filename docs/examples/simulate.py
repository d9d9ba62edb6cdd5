"""Write a year of simulated quotes for docs/recipes.md: `python simulate.py FOLDER`."""

import sys
from pathlib import Path

import pandas as pd

from optrisk.market.simulated.market import simulate_market, stock_tables
from optrisk.market.simulated.quoting import simulate_quotes

folder = Path(sys.argv[1])
folder.mkdir(parents=True)
market = simulate_market(
    2018, seed=0, index="INDEX", stocks=6, variance_premium=0.3, jump_premium=1.0
)
quotes = pd.concat(
    simulate_quotes(market, stock_days="all", earnings_days=[], stock_months=3, strike_density=1.0),
    ignore_index=True,
)
quotes[quotes["underlying"] == "INDEX"].to_parquet(folder / "index.parquet", index=False)
quotes[quotes["underlying"] != "INDEX"].to_parquet(folder / "stocks.parquet", index=False)
for name in ("dividends", "earnings"):
    stock_tables(market)[name].to_csv(folder / f"{name}.csv", index=False)
