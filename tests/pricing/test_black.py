import numpy as np
import pytest
import QuantLib as ql

from optrisk.pricing.black import black_prices, implied_total_vols


@pytest.fixture
def contracts():
    rng = np.random.default_rng(0)
    vol = np.exp(rng.uniform(np.log(0.002), np.log(4), 2000))
    return 100 * np.exp(vol * rng.uniform(-5, 5, 2000)), vol


def test_prices_equal_quantlibs(contracts):
    strike, vol = contracts
    for is_call, kind in ((True, ql.Option.Call), (False, ql.Option.Put)):
        peer = [ql.blackFormula(kind, k, 100.0, v) for k, v in zip(strike, vol, strict=True)]
        np.testing.assert_allclose(black_prices(100, strike, vol, is_call), peer, 1e-7, 1e-8)


def test_implied_volatility_inverts_the_price(contracts):
    strike, vol = contracts
    price = black_prices(100, strike, vol, strike > 100)
    np.testing.assert_allclose(implied_total_vols(price, 100, strike, strike > 100), vol, 1e-8)


def test_prices_outside_the_arbitrage_bounds_have_no_volatility():
    assert np.isnan(implied_total_vols([-1, 0, 9.9, 10, 100, np.nan], 100, 90, True)).all()
