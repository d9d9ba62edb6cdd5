import numpy as np
import pandas as pd
import pytest

from support.joint_chains import chains, quotes


def solve(frame, dividends=None):
    chain = chains(frame, dividends=dividends)
    return chain.forward[0], chain.discount[0]


@pytest.mark.parametrize("american", [False, True])
@pytest.mark.parametrize("stated", [np.nan, 0.0])
def test_a_borrow_cost_is_found(american, stated):
    frame = quotes(days=365, true_yield=0.08, american=american, dividend_yield=stated)
    assert solve(frame)[0] == pytest.approx(100 * np.exp(0.04 - 0.08), rel=3e-4)


def test_early_exercise_is_not_mistaken_for_a_dividend():
    frame = quotes(days=365, rate=0.07, american=True)
    assert solve(frame)[0] == pytest.approx(100 * np.exp(0.07), rel=5e-4)


def test_noise_hardly_moves_a_forward_that_the_inputs_give():
    frames = [quotes(spread=0.1, noise=0.6, seed=seed) for seed in range(40)]
    true = 100 * np.exp(0.04 * 90 / 365)
    from_parity = chains(*frames).forward
    given = chains(*(frame.assign(dividend_yield=0.0) for frame in frames)).forward
    assert abs(given - true).mean() < 0.2 * abs(from_parity - true).mean()


def test_one_side_falls_back_on_rate_and_dividends():
    calls = quotes(days=365).query("type == 'C'")
    dividends = pd.DataFrame(
        {"underlying": ["S0000"], "ex_date": pd.Timestamp("2021-05-15"), "amount": 2.0}
    )
    expected = (100 - 2 * np.exp(-0.04 * 0.2)) * np.exp(0.04)
    assert solve(calls, dividends) == pytest.approx((expected, np.exp(-0.04)))


def test_the_discount_comes_from_parity_only_where_it_is_well_determined():
    tight = quotes(days=730, strikes=40, spread=0.002).assign(rate=0.02)
    assert solve(tight) == pytest.approx((100 * np.exp(0.08), np.exp(-0.08)), rel=1e-4)
    wide = quotes(days=7, spread=0.3, noise=1.0).assign(rate=0.02)
    assert solve(wide)[1] == np.exp(-0.02 * 7 / 365)


@pytest.mark.parametrize("american", [False, True])
def test_corrupt_quotes_are_ignored(american):
    frame = quotes(true_yield=0.05, american=american)
    frame.loc[[0, 1, 7], ["bid", "ask"]] *= 10
    frame.loc[20, "bid"] = np.nan
    assert solve(frame)[0] == pytest.approx(100 * np.exp(-0.01 * 90 / 365), rel=3e-4)


def test_prices_without_spreads_give_the_exact_forward():
    frame = quotes(strikes=5, true_yield=0.05, spread=0.0)
    assert solve(frame)[0] == pytest.approx(100 * np.exp(-0.01 * 90 / 365), rel=1e-7)
