"""Prices, implied volatilities and greeks of a density, against QuantLib."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import QuantLib as ql
from scipy.stats import lognorm

from optrisk.density import fit_density
from optrisk.density.registry import METHODS
from optrisk.density.valuation import Exercise
from optrisk.errors import FitError, InputError
from support.american_peer import quantlib_values
from support.chains import black_scholes_chain
from support.mixtures import DAYS, DISCOUNT, FORWARD, LOGNORMAL, RATE, SPOT, TWO_HUMPS, YEARS

WITH_DENSITY = [name for name in METHODS if METHODS[name].has_density]
STRIKES = [121.0, 131.5, 150.0, 163.0, 178.0]
DIVIDENDS = {"none": [], "one": [(60, 2.0)]}
VOL = LOGNORMAL.vol


def peer(strike, type, dividends, spot=SPOT, vol=VOL, days=DAYS, grid=200):
    return np.array(quantlib_values(spot, strike, type == "C", vol, days, RATE, 0, dividends, grid))


@pytest.mark.parametrize("truth", [LOGNORMAL, TWO_HUMPS])
def test_european_prices_volatilities_and_greeks_match_quantlib(truth):
    exact, fitted = truth.density(), fit_density(truth.chain())
    for type, side in [("C", ql.Option.Call), ("P", ql.Option.Put)]:
        prices = [truth.price(strike, type) for strike in STRIKES]
        assert exact.price(STRIKES, type) == pytest.approx(prices, abs=1e-4)
        assert fitted.price(STRIKES, type) == pytest.approx(prices, abs=5e-3)
        for strike, price in zip(STRIKES, prices, strict=True):
            total = ql.blackFormulaImpliedStdDev(side, strike, FORWARD, price, DISCOUNT)
            assert fitted.implied_vol(strike) == pytest.approx(total / np.sqrt(YEARS), abs=1e-3)
            black = ql.BlackCalculator(
                ql.PlainVanillaPayoff(side, strike), FORWARD, total, DISCOUNT
            )
            expected = price, black.delta(SPOT), black.gamma(SPOT), black.vega(YEARS)
            expected += (black.theta(SPOT, YEARS),)
            assert exact.greeks(strike, type)[:5] == pytest.approx(expected, rel=2e-3)


def lognormal_with(dividends):
    forward = FORWARD - sum(a * np.exp(RATE * (DAYS - day) / 365) for day, a in dividends)
    times, amounts = [day / 365 for day, _ in dividends], [a for _, a in dividends]
    density = LOGNORMAL.density(Exercise(True, tuple(times), tuple(amounts)), forward=forward)
    total = VOL * np.sqrt(YEARS)
    pdf = lognorm.pdf(density.x, total, scale=forward / SPOT * np.exp(-(total**2) / 2))
    return replace(density, curves={"x": density.x, "pdf": pdf})


@pytest.mark.parametrize("dividends", DIVIDENDS.values(), ids=DIVIDENDS)
@pytest.mark.parametrize(("strike", "type"), [(135, "C"), (160, "C"), (140, "P"), (170, "P")])
def test_american_prices_and_greeks_match_quantlib(strike, type, dividends):
    def value(wait=0, **change):
        due = [(day - wait, amount) for day, amount in dividends]
        return peer(strike, type, due, days=DAYS - wait, **change)

    level, up, down = value(), value(spot=SPOT + 1.5), value(spot=SPOT - 1.5)
    expected = {
        "price": (level, 5e-3),
        "delta": ((up - down) / 3, 2e-3),
        "gamma": ((up - 2 * level + down) / 1.5**2, 2e-4),
        "vega": ((value(vol=VOL + 0.01) - value(vol=VOL - 0.01)) / 0.02, 0.15),
        "theta": ((value(wait=2) - value(wait=-2)) * 365 / 4, 0.06),
    }
    density = lognormal_with(dividends)
    found = density.greeks(strike, type), density.greeks(strike, type, style="E")
    for name, (values, error) in expected.items():
        assert [getattr(each, name) for each in found] == pytest.approx(values, abs=error), name


@pytest.fixture(scope="module", params=DIVIDENDS.values(), ids=DIVIDENDS)
def american(request):
    """A chain that QuantLib priced, its table of dividends, and those as QuantLib takes them."""
    chain = black_scholes_chain(np.arange(105, 211, 5), spot=SPOT, rate=RATE, days=DAYS)
    contracts = zip(chain["strike"], chain["type"], strict=True)
    prices = np.array([peer(*contract, request.param, grid=150)[0] for contract in contracts])
    chain = chain.assign(bid=(prices - 0.01).clip(0), ask=prices + 0.01, style="A")
    rows = [(chain["date"][0] + pd.Timedelta(days=day), amount) for day, amount in request.param]
    table = pd.DataFrame(rows, columns=["ex_date", "amount"])
    return chain.drop(columns="dividend_yield"), table, request.param


@pytest.mark.parametrize("method", WITH_DENSITY)
def test_an_american_price_is_the_fitted_one_and_counts_the_premium_once(american, method):
    chain, table, dividends = american
    density = fit_density(chain, method, dividends=table)
    quotes = density.quotes
    if method != "joint":  # The others give no premium in the money, or fit that side apart.
        quotes = quotes[(quotes["type"] == "C") == (quotes["strike"] >= density.forward)]
    found = density.price(quotes["strike"], quotes["type"])
    assert found == pytest.approx(quotes["fitted"].to_numpy(), abs=5e-3)
    error = 0.015 if method == "joint" else 0.1
    for strike, type in [(131.5, "C"), (147.0, "P"), (172.0, "P"), (230.0, "P")]:
        found = [density.price(strike, type, style=style) for style in (None, "E")]
        assert found == pytest.approx(peer(strike, type, dividends), abs=error)
    assert density.implied_vol([140, 160]) == pytest.approx(VOL, abs=error / 10)


@pytest.mark.parametrize("method", WITH_DENSITY)
@pytest.mark.parametrize("truth", [LOGNORMAL, TWO_HUMPS])
def test_a_european_price_is_the_fitted_one(truth, method):
    if (method, truth) == ("svi", TWO_HUMPS):
        pytest.skip("An SVI smile cannot frown.")
    density = fit_density(truth.chain(), method)
    quotes = density.quotes
    found = density.price(quotes["strike"], quotes["type"])
    assert found == pytest.approx(
        quotes["fitted"].to_numpy(), abs=0.02 if method == "cgp" else 3e-3
    )


@pytest.mark.parametrize("method", ["joint", "svi"])
@pytest.mark.parametrize("seed", range(3))
def test_prices_admit_no_arbitrage_at_any_strike(american, method, seed):
    density = fit_density(american[0], method, dividends=american[1])
    strikes = np.sort(np.exp(np.random.default_rng(seed).uniform(2, 7.5, 200)))
    for type, sign in [("C", 1), ("P", -1)]:
        prices = density.price(strikes, type)
        assert (prices >= np.maximum(sign * (SPOT - strikes), 0) - 0.01).all()
        assert (sign * np.diff(prices) <= 1e-3).all()


def test_greeks_reach_their_limits_where_exercise_is_due_and_beyond_the_density():
    density = lognormal_with([])
    assert np.isnan(density.implied_vol(900))
    found = density.greeks([30, 200, 900], "P")
    expected = [[0, 50, 750], [0, -1, -1], *np.zeros((3, 3))]
    np.testing.assert_allclose(found[:5], expected, atol=0.02)
    assert found.delta.min() >= -1 and found.gamma.min() >= 0


def test_a_density_that_misses_the_forward_prices_nothing():
    with pytest.raises(FitError, match="from the forward"):
        LOGNORMAL.density(method="cgp", forward=1.01 * FORWARD).price(150, "C")


def test_a_horizon_counts_the_dividends_until_its_end():
    keys = LOGNORMAL.density().metrics
    days = keys["date"] + pd.to_timedelta([0, 73, 92], unit="D")
    table = pd.DataFrame({"underlying": "TEST", "ex_date": days, "amount": [1.0, 2.0, 3.0]})
    assert Exercise.of(keys, "A", table) == Exercise(True, (0.2,), (2.0,))


@pytest.mark.parametrize(
    ("contract", "message"),
    [((-0.2, "P"), "looks like a return"), ((0, "P"), "positive"), ((150, "X"), "C or P")],
)
def test_a_wrong_contract_is_refused(contract, message):
    with pytest.raises(InputError, match=message):
        LOGNORMAL.density().price(*contract)
