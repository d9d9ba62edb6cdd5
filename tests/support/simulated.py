"""Small simulated markets, in memory."""

import pandas as pd
import pyarrow as pa

from optrisk.market.simulated.market import simulate_market
from optrisk.market.simulated.quoting import simulate_quotes
from optrisk.market.simulated.settings import Simulated
from optrisk.market.tables import SCHEMAS, to_arrow

USUAL = Simulated()
PREMIA = USUAL.model_dump(include={"variance_premium", "jump_premium"})


def small_market(year, stocks=8, index="INDEX", seed=0, premia=PREMIA):
    return simulate_market(year, seed=seed, index=index, stocks=stocks, **premia)


def quotes_of(market, **changes) -> pd.DataFrame:
    listing = USUAL.model_dump(include={"stock_days", "stock_months", "strike_density"})
    pieces = simulate_quotes(market, earnings_days=[-30, -20, -5], **(listing | changes))
    return pa.concat_tables(to_arrow(piece, SCHEMAS["quotes"]) for piece in pieces).to_pandas()
