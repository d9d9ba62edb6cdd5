"""The planted mispricing, measured on the true densities and in the quotes."""

import numpy as np
import pandas as pd
import pytest

from optrisk.market.simulated.market import stock_tables
from optrisk.market.simulated.truth import true_metrics
from support.simulated import PREMIA, quotes_of, small_market

SIZE = 0.2


@pytest.fixture(scope="module")
def markets():
    return [small_market(2005, 5, premia=PREMIA | {"skew_mispricing": size}) for size in (0, SIZE)]


def test_volatility_is_stretched_by_the_rank_of_skewness(markets):
    fair, planted = (true_metrics(each, stock_months=2, tail_level=0.1) for each in markets)
    stretch = planted["log_vol"] / fair["log_vol"]
    is_index = fair["underlying"] == "INDEX"
    assert (stretch[is_index] == 1).all()
    stocks = fair.assign(stretch=stretch)[~is_index].drop_duplicates(["underlying", "date"])
    by_date = np.sort(stocks["stretch"].to_numpy().reshape(12, 5))
    np.testing.assert_allclose(by_date, np.tile(1 + SIZE * np.linspace(-1, 1, 5), (12, 1)), 0.01)
    ranks = stocks.groupby("date")[["skew", "stretch"]].rank()
    assert ranks.corr().iloc[0, 1] > 0.8  # The nearest expiry is not quite a month away.


def test_only_the_prices_of_stock_options_change(markets):
    fair, planted = map(stock_tables, markets)
    for name in fair:
        pd.testing.assert_frame_equal(fair[name], planted[name], check_exact=True)
    fair, planted = (quotes_of(each, strike_density=0.25, stock_months=1) for each in markets)
    moved = fair["ask"] != planted["ask"]
    assert moved[fair["underlying"] != "INDEX"].mean() > 0.3
    assert not moved[fair["underlying"] == "INDEX"].any()
