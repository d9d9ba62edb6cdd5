"""Prices against what later happens: fair without risk premia, and dear with them."""

import pytest
from scipy import stats

from benchmarks.studies.simulated_market import (
    NO_PREMIA,
    PREMIA,
    hedged_put_returns,
    long_economy,
    monthly_pits,
)


@pytest.fixture(scope="module")
def fair():
    return long_economy(0, NO_PREMIA)


@pytest.mark.slow
def test_true_densities_give_uniform_pits_without_premia(fair):
    pits = monthly_pits(fair)
    for name in ("Index", "Stock"):
        assert len(pits[name]) > 590
        assert stats.kstest(pits[name], "uniform").pvalue > 0.01
        assert stats.norm.ppf(pits[name]).std() == pytest.approx(1.0, abs=0.08)


@pytest.mark.slow
def test_hedged_returns_average_zero_without_premia(fair):
    assert stats.ttest_1samp(hedged_put_returns(fair), 0.0).pvalue > 0.01


@pytest.mark.slow
def test_hedged_puts_lose_when_risk_is_priced():
    gains = hedged_put_returns(long_economy(0, PREMIA))
    assert stats.ttest_1samp(gains, 0.0, alternative="less").pvalue < 0.01
