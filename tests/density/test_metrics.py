import numpy as np
import pytest
from scipy import stats

from optrisk.density.metrics import METRICS, cdf_at, cumulative, normalise, quantile, risk_metrics


def test_metrics_of_a_lognormal_equal_scipys():
    law = stats.lognorm(0.1, scale=np.exp(0.0075))
    x = np.linspace(0.4, 2.2, 2001)[None]
    got = dict(zip(METRICS, risk_metrics(x, law.pdf(x), np.array([0.25]), 0.1)[0], strict=True))
    mean, variance, skew, excess = law.stats("mvsk")
    lpm = law.expect(lambda s: (s - 1) ** 2, ub=1)
    upm = law.expect(lambda s: (s - 1) ** 2, lb=1)
    expected = {"mean": mean - 1, "vol": np.sqrt(variance / 0.25), "skew": skew, "kurt": excess + 3}
    # Barone-Adesi's closed forms for S = 100, r = 5%, sigma = 20%, a quarter.
    expected |= {"var": 0.11366044, "es": 0.15394294, "lpm": lpm, "upm": upm, "avar": upm - lpm}
    expected |= {f"q{level}": law.ppf(level / 100) - 1 for level in range(10, 100, 10)}
    assert got == pytest.approx(expected, abs=5e-6)


@pytest.mark.parametrize("seed", range(5))
def test_quantile_inverts_the_cdf_of_any_ragged_density(seed):
    rng = np.random.default_rng(seed)
    x = np.cumsum(rng.uniform(0.01, 0.1, 40))
    pdf, _ = normalise(x, rng.normal(0.3, 1, 40))
    cdf = cumulative(x, pdf)
    assert pdf.min() == 0
    assert cdf[-1] == pytest.approx(1)
    for level in rng.uniform(size=50):
        assert cdf_at(x, pdf, cdf, quantile(x, pdf, cdf, level)) == pytest.approx(level)
