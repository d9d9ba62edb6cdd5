import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from optrisk.errors import InsufficientData
from optrisk.studies.density_paper.table1 import option_statistics, table1
from support.chains import black_scholes_chain, stack

DATE = "2020-01-31"
NAMES = ["A", "B", "C", "D", "UNPRICED", "INDEX"]


@pytest.fixture
def options():
    chains = [
        black_scholes_chain(np.arange(lowest, 121), days=days, underlying=name, date=DATE)
        for name in NAMES
        for days, lowest in [(30, 90), (90, 80)]
    ]
    quotes = stack(chains)
    quotes = quotes[(quotes["type"] == "C") | (quotes["strike"] <= 110)]
    return option_statistics(
        quotes.assign(volume=np.where(quotes["type"] == "C", 10.0, 4.0)), "INDEX"
    )


@pytest.fixture
def prices():
    firms = {"underlying": NAMES[:4], "date": pd.Timestamp(DATE), "shares": [4e6, 3e6, 2e6, 1e6]}
    return pd.DataFrame(firms).assign(close=100.0, volume=1e5)


def test_statistics_are_averaged_over_maturities(options, prices):
    table = table1(options, prices)
    rows = table.frame.set_index("row")
    small = rows[["Small: Call", "Small: Put", "Small: Overall"]]
    assert list(small.loc["Average number of contracts"]) == [36, 26, 62]
    np.testing.assert_allclose(small.loc["Maximum moneyness"], [1.2, 1.1, 1.2])
    np.testing.assert_allclose(small.loc["Average time-to-maturity"], [np.nan, np.nan, 60])
    np.testing.assert_allclose(small.loc["Mean option volume"][:2], [10, 4])
    years, strikes = np.array([30, 90]) / 365, np.array([91, 81])
    alpha = norm.cdf((np.log(strikes / 100) - 0.03 * years) / (0.2 * np.sqrt(years)))
    assert small.at["Minimum α", "Small: Put"] == pytest.approx(alpha.mean(), rel=0.05)
    sizes = rows.loc["Mean firm size", ["Small: Overall", "Large: Overall"]].astype(float)
    np.testing.assert_allclose(sizes, np.log([1e5, 4e5]))
    assert table.notes[-1].endswith(": 1.")


def test_without_shares_it_says_what_is_needed(options, prices):
    with pytest.raises(InsufficientData, match="shares in the prices table"):
        table1(options, prices.assign(shares=np.nan))
