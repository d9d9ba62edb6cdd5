import numpy as np
import pytest
import QuantLib as ql

from optrisk.pricing.greeks import greeks


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("is_call", [True, False])
def test_greeks_equal_quantlibs(seed, is_call):
    low, high = [700, 0.02, -0.01, 0.0, 0.1], [1300, 2.0, 0.08, 0.05, 0.8]
    strike, years, rate, dividend_yield, vol = np.random.default_rng(seed).uniform(low, high)

    def peer(vol):
        payoff = ql.PlainVanillaPayoff(ql.Option.Call if is_call else ql.Option.Put, strike)
        forward = 1000 * np.exp((rate - dividend_yield) * years)
        return ql.BlackCalculator(payoff, forward, vol * np.sqrt(years), np.exp(-rate * years))

    at = peer(vol)
    volga = (peer(vol + 1e-5).vega(years) - peer(vol - 1e-5).vega(years)) / 2e-5
    expected = at.value(), at.delta(1000), at.gamma(1000), at.vega(years), at.theta(1000, years)
    ours = greeks(1000, strike, years, rate, dividend_yield, vol, is_call)
    np.testing.assert_allclose(np.array(ours), [*expected, volga], rtol=1e-6, atol=1e-9)
