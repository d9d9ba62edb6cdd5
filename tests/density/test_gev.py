import numpy as np
import pytest
from scipy.stats import genpareto

from optrisk.density.methods import gev, spline
from optrisk.options.chains import Chains
from support.chains import black_scholes_chain


def test_published_price_ratio():
    """Shape 0.2, scale 4 and a join at 90 give P(80) / P(90) = 16 / 81."""
    tail = gev.Tail(join=90.0, price=1.0, probability=(1 - 0.2) / 4, shape=0.2)
    price, probability = tail.beyond(np.array([10.0]))
    assert price[0] == pytest.approx(16 / 81)
    assert probability[0] == pytest.approx(0.2 * genpareto(0.2, scale=4).sf(10))


@pytest.mark.parametrize("shape", [-0.3, 0.0, 0.2, 0.4])
def test_shape_is_recovered_from_pareto_prices(shape):
    shortfall, distance = genpareto(shape, scale=4), np.arange(1.0, 9.0)
    prices = np.array([shortfall.expect(lambda x, d=d: x - d, lb=d) for d in distance])
    mean = shortfall.mean()
    assert gev.fit_shape(distance / mean, prices / mean) == pytest.approx(shape, abs=1e-4)


def test_tails_join_without_a_gap_when_quotes_stop_short():
    strikes = np.linspace(92, 106, 8)
    chains = Chains.from_frame(black_scholes_chain(strikes, vol=0.25 - 0.4 * np.log(strikes / 100)))
    fits, body = gev.fit(chains), spline.fit(chains)
    x, pdf = fits.x[0], fits.pdf[0]
    assert fits.reasons == [""]
    assert pdf.min() >= 0
    assert np.trapezoid(pdf, x) == pytest.approx(1, abs=1e-3)
    assert np.trapezoid(x * pdf, x) == pytest.approx(chains.forward[0] / 100, abs=1e-3)
    centre = (x > 0.97) & (x < 1.02)
    np.testing.assert_allclose(pdf[centre], body.pdf[0][centre])


def test_quotes_that_span_no_probability_give_a_reason():
    chains = Chains.from_frame(black_scholes_chain([100.9, 101.0, 101.1, 101.2]))
    assert "span too little" in gev.fit(chains).reasons[0]
