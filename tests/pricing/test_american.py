import numpy as np
import pytest

from optrisk.pricing.american import early_exercise_premia
from optrisk.pricing.black import black_prices
from support.american_peer import quantlib_values

STRIKES = np.array([70.0, 90.0, 100.0, 110.0, 135.0])


def premia(strikes, is_call, vol, days, rate, dividend_yield, dividends=(), spot=100.0):
    times = np.array([day / 365 for day, _ in dividends], dtype=float)
    amounts = np.array([amount for _, amount in dividends], dtype=float)
    sides, vols = np.full(len(strikes), is_call), np.full(len(strikes), vol)
    return early_exercise_premia(
        spot, strikes, sides, vols, days / 365, rate, dividend_yield, times, amounts
    )


@pytest.mark.parametrize("is_call", [True, False])
@pytest.mark.parametrize(
    "market",
    [
        (0.3, 30, 0.05, 0.0, ()),
        (0.25, 365, 0.06, 0.02, ()),
        (0.8, 180, 0.04, 0.3, ()),
        (0.4, 1095, 0.05, 0.01, ()),
        (0.3, 200, -0.01, 0.0, ()),
        (0.25, 20, 0.03, 0.0, ((2, 1.0),)),
        (0.3, 300, 0.05, 0.01, ((20, 0.8), (111, 0.8), (202, 0.8), (293, 0.8))),
    ],
)
def test_premia_agree_with_quantlib_within_a_tenth_of_a_tight_spread(market, is_call):
    american, european = np.transpose(
        [quantlib_values(100.0, strike, is_call, *market, grid=300) for strike in STRIKES]
    )
    spread = np.maximum(0.01, 0.01 * american)
    assert (abs(premia(STRIKES, is_call, *market) - (american - european)) < 0.1 * spread).all()


def test_a_call_without_dividends_and_a_put_without_interest_have_none():
    assert not premia(STRIKES, True, 0.3, 365, 0.05, 0.0).any()
    assert not premia(STRIKES, False, 0.3, 365, 0.0, 0.02).any()


def test_a_deep_put_is_worth_its_intrinsic_value():
    european = np.exp(-0.05) * black_prices(100 * np.exp(0.05), 200.0, 0.2, False)
    assert premia(np.array([200.0]), False, 0.2, 365, 0.05, 0.0) + european == pytest.approx(100.0)


def test_a_dividend_on_the_last_day_is_captured_and_a_later_one_ignored():
    deep = np.array([50.0])
    assert premia(deep, True, 0.2, 30, 0.0, 0.0, ((30, 2.0),)) == pytest.approx(2.0, abs=1e-3)
    assert premia(deep, True, 0.2, 30, 0.0, 0.0, ((31, 2.0),)) == 0.0


def test_premia_scale_with_the_price_unit():
    cents = premia(100 * STRIKES, False, 0.3, 200, 0.05, 0.0, ((50, 100.0),), spot=1e4)
    assert cents == pytest.approx(100 * premia(STRIKES, False, 0.3, 200, 0.05, 0.0, ((50, 1.0),)))


def test_a_missing_volatility_gives_nan():
    assert np.isnan(premia(STRIKES, False, np.nan, 30, 0.05, 0.0)).all()
