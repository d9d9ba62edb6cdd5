import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import norm
from statsmodels.tsa.arima.model import ARIMA

from optrisk.density.pit import berkowitz, uniformity_line


def test_likelihood_ratio_agrees_with_an_exact_arima_fit():
    scores = 0.3 + lfilter([0.8], [1, -0.4], np.random.default_rng(0).normal(size=80))
    peer = ARIMA(scores, order=(1, 0, 0)).fit()
    test = berkowitz(norm.cdf(scores))
    assert test.statistic == pytest.approx(2 * (peer.llf - norm.logpdf(scores).sum()), abs=1e-4)
    assert (test.mean, test.autocorrelation, test.deviation**2) == pytest.approx(
        tuple(peer.params), abs=1e-3
    )
    assert test.independence_pvalue < 0.01


def test_outcomes_beyond_the_support_are_clipped_and_counted():
    test = berkowitz(np.array([0.0, 0.3, 0.5, 1.0, 0.6, 0.2]))
    assert test.clipped == 2
    assert 0 <= test.pvalue < 0.01


def test_uniform_pits_lie_on_the_diagonal():
    assert uniformity_line(np.arange(1, 101) / 100) == pytest.approx((0, 1))
    assert uniformity_line(np.arange(1, 101) / 200 + 0.25) == pytest.approx((-0.5, 2))
