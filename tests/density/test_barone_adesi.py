import numpy as np
import pytest
from scipy.stats import lognorm

from optrisk.density.barone_adesi import alphas, minimum_alphas, var_and_cvar
from optrisk.errors import InputError
from optrisk.options.chains import Chains
from optrisk.options.day import with_market
from support.chains import black_scholes_chain, stack


def quarter(strikes):
    """The same prices as a quarter at 20% volatility and a rate of 5%."""
    return Chains.from_frame(black_scholes_chain(strikes, vol=0.1, rate=0.0125, days=365))


def puts(prices, strikes=None, name="A"):
    strikes = 80.0 + 5 * np.arange(len(prices)) if strikes is None else strikes
    quotes = black_scholes_chain(strikes, rate=0.0, underlying=name)
    return quotes[quotes["type"] == "P"].assign(bid=prices, ask=prices)


def test_alpha_is_the_lognormal_cdf():
    chains = quarter(np.arange(80, 120, 0.1))
    alpha, is_put = alphas(chains), ~chains.is_call
    truth = lognorm(0.1, scale=100 * np.exp(0.0075)).cdf(chains.strike[is_put])
    np.testing.assert_allclose(alpha[is_put][1:-1], truth[1:-1], atol=1e-5)
    assert np.isnan(alpha).sum() == chains.is_call.sum() + 2


@pytest.mark.parametrize(("step", "tolerance"), [(0.01, 1e-7), (1.0, 5e-4)])
def test_var_and_cvar_of_black_scholes(step, tolerance):
    var, cvar = var_and_cvar(quarter(np.arange(80, 100, step)), 0.1)
    assert [var[0], cvar[0]] == pytest.approx([0.11366044, 0.15394294], abs=tolerance)


def test_minimum_alpha_skips_slopes_that_are_not_probabilities():
    chains = [
        puts([0.1, 0.3, 1.3], [80.0, 82.0, 87.0], name="A"),
        puts([0.05, 0.05, 0.05, 0.25, 1.0], name="B"),
        puts([0.2, 0.1, 0.1, 0.6, 2.0], name="C"),
        puts([0.1, 0.2], name="D"),
        puts([0.1, 6.0, 12.0], name="E"),
    ]
    got = minimum_alphas(Chains.from_frame(stack(chains)))
    np.testing.assert_allclose(got, [0.15, 0.02, 0.05, np.nan, np.nan])


def test_a_level_that_the_quotes_do_not_reach_is_not_extrapolated():
    assert np.isnan(var_and_cvar(quarter(np.arange(95.0, 110.0)), 0.1)).all()


def test_of_two_crossings_the_one_with_least_cvar_counts():
    prices = [0.1, 0.2, 0.6, 1.4, 1.5, 1.6, 3.5, 7.0]  # Alpha reaches 0.1 near 89 and near 102.
    var, _ = var_and_cvar(Chains.from_frame(with_market(puts(prices), checks=False)), 0.1)
    assert var[0] == pytest.approx(1 - (100 + 5 * 0.08 / 0.18) / 100)


def test_a_level_in_percent_is_refused():
    with pytest.raises(InputError, match="between 0 and 1"):
        var_and_cvar(quarter([90.0, 95.0, 100.0]), 10)
