"""Probabilities, expectations, draws and real-world densities, against closed forms."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from optrisk.density import Density, fit_density
from optrisk.density.chances import probabilities_below, return_quantiles
from optrisk.errors import FitError, InputError
from support.mixtures import DISCOUNT, FORWARD, LOGNORMAL, SPOT, TWO_HUMPS, YEARS, Humps

PRICES = np.array([[120.0, 135.0], [155.0, 171.3]])
WIDE = {"lowest_strike": 60.0, "highest_strike": 400.0}


@pytest.fixture(scope="module", params=[LOGNORMAL, TWO_HUMPS], ids=["lognormal", "two humps"])
def truth(request):
    return request.param


@pytest.fixture(scope="module")
def fitted(truth):
    return fit_density(truth.chain())


def test_probabilities_match_the_closed_form(truth, fitted):
    below = truth.cdf(PRICES)
    for density, error in [(fitted, 2e-3), (truth.density(), 1e-5)]:
        assert density.prob_below(price=PRICES) == pytest.approx(below, abs=error)
        assert density.prob_above(ret=PRICES / SPOT - 1) == pytest.approx(1 - below, abs=error)
        assert density.cdf(PRICES / SPOT - 1) == pytest.approx(below, abs=error)
        between = density.prob_between(price=PRICES)
        assert between == pytest.approx(below[1] - below[0], abs=2 * error)
        digitals = density.digital(155, ["C", "put"])
        assert digitals / DISCOUNT == pytest.approx([1 - below[1, 0], below[1, 0]], abs=error)
    assert isinstance(fitted.prob_between(ret=(-0.1, 0.1)), float)
    assert fitted.prob_between(price=(0, math.inf)) == 1


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda d: d.cdf(155), "use price="),
        (lambda d: d.cdf([140, 155]), "use price="),
        (lambda d: d.cdf(-20), "ret=-0.2"),
        (lambda d: d.prob_below(ret=-20), "ret=-0.2"),
        (lambda d: d.prob_above(ret=5), "percentage"),
        (lambda d: d.prob_above(ret=[-0.2, 155]), "use price="),
        (lambda d: d.prob_between(ret=(-0.2, 5)), "percentage"),
        (lambda d: d.prob_below(price=-0.2), "use ret="),
        (lambda d: d.prob_above(price=0.2), "use ret="),
        (lambda d: d.prob_above(price=1.1), "share of the spot"),
        (lambda d: d.prob_between(price=(0.9, 1.1)), "share of the spot"),
        (lambda d: d.price(1.05, "C"), "share of the spot"),
        (lambda d: d.var(0.95), "give 0.05"),
        (lambda d: d.es([0.05, 0.975]), "give 0.025"),
        (lambda d: d.prob_below(ret="20%"), "is a number"),
        (lambda d: d.prob_below(), "either price="),
        (lambda d: d.prob_below(price=120, ret=-0.2), "either price="),
        (lambda d: d.prob_between(price=120), "takes a pair"),
        (lambda d: d.prob_between(price=(160, 120)), "must come first"),
        (lambda d: d.sample(1e3), "whole number"),
        (lambda d: d.expect(lambda price: price * np.nan), "not a finite number"),
        (lambda d: d.real_world(risk_aversion=math.nan), "is a number"),
    ],
)
def test_a_mistaken_question_is_refused_with_the_way_out(ask, message):
    with pytest.raises(InputError, match=message):
        ask(LOGNORMAL.density())


def test_a_small_price_is_not_taken_for_a_return_and_an_axis_of_returns_is_taken():
    currency = LOGNORMAL.density(spot=0.65)
    with pytest.raises(InputError, match="looks like a price"):
        currency.cdf(0.66)
    with pytest.raises(TypeError):
        currency.prob_below(0.66)
    for axis in (currency.x - 1, np.linspace(-1, 3), [-math.inf, math.inf]):
        assert currency.cdf(axis)[[0, -1]] == pytest.approx([0, 1])


def test_a_return_is_not_taken_for_the_price_of_a_cheap_stock():
    cheap = LOGNORMAL.density(spot=8.0)
    with pytest.raises(InputError, match="use ret="):
        cheap.prob_above(price=0.2)
    assert cheap.prob_between(price=(0.2, 8)) == pytest.approx(LOGNORMAL.cdf(SPOT), abs=1e-5)
    penny = LOGNORMAL.density(spot=0.25)
    assert penny.prob_below(price=0.2) == pytest.approx(LOGNORMAL.cdf(0.8 * SPOT), abs=1e-5)


def test_a_listed_strike_has_a_price_however_low():
    density = replace(LOGNORMAL.density(), quotes=pd.DataFrame({"strike": [0.5, 150.0]}))
    assert density.price(0.5, "C") == pytest.approx(DISCOUNT * (FORWARD - 0.5))
    assert density.digital(0.5, "C") == pytest.approx(DISCOUNT)
    with pytest.raises(InputError, match="looks like a return"):
        density.price(0.2, "C")


def with_band(density, shift):
    """The band of a lognormal whose price may be `shift` higher or lower in logs."""
    low, high = (LOGNORMAL.cdf(density.x * SPOT * np.exp(side * shift)) for side in (-1, 1))
    return replace(density, curves=density.curves | {"cdf_low": low, "cdf_high": high})


def test_bands_follow_from_that_of_the_cdf():
    density, ends = with_band(LOGNORMAL.density(), 0.01), np.exp([0, -0.01, 0.01])
    below, start = LOGNORMAL.cdf(155 * ends), LOGNORMAL.cdf(120 * ends)
    assert density.prob_below(price=155, band=True) == pytest.approx(below, abs=1e-5)
    assert density.prob_above(price=155, band=True) == pytest.approx(1 - below[[0, 2, 1]], abs=1e-5)
    between = density.prob_between(price=(120, 155), band=True)
    assert between == pytest.approx(below - start[[0, 2, 1]], abs=1e-5)
    assert density.prob_between(price=(155, 155.1), band=True).low == 0
    levels = [0.01, 0.37, 0.99]
    expected = np.outer(ends, LOGNORMAL.parts()[0][1].ppf(levels)) / SPOT - 1
    np.testing.assert_allclose(density.quantile(levels, band=True), expected, atol=1e-5)
    with pytest.raises(FitError, match="no band"):
        LOGNORMAL.density().quantile(0.1, band=True)


def test_a_band_that_never_leaves_the_level_is_open_and_always_holds_the_value():
    x = np.array([0.5, 1.0, 1.5])
    curves = {"x": [x], "pdf": [[0, 2, 0]], "cdf_low": [[0, 0.5, 0.9]], "cdf_high": [[0.1, 0.5, 1]]}
    value, low, high = return_quantiles(curves, [0.05, 0.95])
    assert (low[0, 0], high[0, 1]) == (-1, math.inf)
    value, low, high = probabilities_below(curves, [-0.6, -0.25, 0.25, 0.6])
    np.testing.assert_allclose(value, [[0, 0.125, 0.875, 1]])
    np.testing.assert_allclose([low[0], high[0]], [[0, 0.125, 0.7, 0.9], [0.1, 0.3, 0.875, 1]])


def test_stored_curves_are_answered_without_densities(tmp_path):
    rows = [with_band(LOGNORMAL.density(), 0.01).curves, TWO_HUMPS.density().curves, {}]
    pd.DataFrame(rows).to_parquet(tmp_path / "curves.parquet")
    value, low, _ = probabilities_below(pd.read_parquet(tmp_path / "curves.parquet"), [-0.1])
    expected = [LOGNORMAL.cdf(135), TWO_HUMPS.cdf(135), np.nan]
    np.testing.assert_allclose(value[:, 0], expected, atol=1e-5)
    assert list(np.isnan(low[:, 0])) == [False, True, True]


def test_expectations_match_the_closed_form(truth, fitted):
    assert fitted.expect(np.square) == pytest.approx(truth.moment(2), rel=1e-4)
    assert fitted.expect(lambda ret: ret, of="ret") == pytest.approx(FORWARD / SPOT - 1, abs=1e-4)
    call = DISCOUNT * fitted.expect(lambda price: max(price - 160, 0))
    assert call == pytest.approx(truth.price(160, "C"), abs=5e-3)
    step = fitted.expect(lambda price: price < 161.1)
    assert step == pytest.approx(fitted.prob_below(price=161.1), abs=5e-5)
    assert fitted.expect(lambda price: 1) == pytest.approx(1)


def test_draws_are_seeded_returns_from_the_density(truth, fitted):
    draws = fitted.sample(20_000, seed=1)
    assert stats.kstest(SPOT * (1 + draws), truth.cdf).pvalue > 0.01
    assert list(fitted.sample(5, seed=1)) == list(draws[:5]) != list(fitted.sample(5, seed=2))


@pytest.mark.parametrize("power", [-1, 0, 2, 4])
def test_the_real_world_matches_the_closed_form(truth, fitted, power):
    mean, square = (truth.moment(power + n) / truth.moment(power) / SPOT**n for n in (1, 2))
    # Each hump stays lognormal: it moves up, and is weighted by its own moment.
    means = np.array(truth.means)
    weights = truth.weights * means**power
    moved = Humps(weights / weights.sum(), means * np.exp(power * truth.vol**2 * YEARS), truth.vol)
    for density, error in [(fitted, 2e-3), (truth.density(**WIDE), 1e-5)]:
        real = density.real_world(risk_aversion=power)
        assert real.mean == pytest.approx(mean - 1, abs=error / 4)
        assert real.vol == pytest.approx(np.sqrt((square - mean**2) / YEARS), abs=error)
        assert real.prob_below(price=PRICES) == pytest.approx(moved.cdf(PRICES), abs=error)
        assert moved.cdf(SPOT * (1 - real.metrics["var"])) == pytest.approx(0.1, abs=error)


def test_the_real_world_has_its_own_log_moments_and_mass_beyond_the_strikes():
    strikes = {"lowest_strike": 110.0, "highest_strike": 200.0}
    real = TWO_HUMPS.density(**strikes).real_world(risk_aversion=2)
    means, total = np.array(TWO_HUMPS.means), TWO_HUMPS.vol**2 * YEARS
    weights = TWO_HUMPS.weights * means**2 / (TWO_HUMPS.weights @ means**2)
    gaps = np.log(means) - weights @ np.log(means)  # Of a mixture of normals with one variance.
    variance = weights @ gaps**2 + total
    fourth = weights @ (gaps**4 + 6 * gaps**2 * total + 3 * total**2)
    assert real.log_skew == pytest.approx(weights @ gaps**3 / variance**1.5, abs=1e-3)
    assert real.log_kurt == pytest.approx(fourth / variance**2, abs=1e-3)
    inside = np.diff(Humps(weights, means * np.exp(2 * total), TWO_HUMPS.vol).cdf([110.0, 200.0]))
    assert real.beyond_strikes == pytest.approx(1 - inside[0], abs=1e-5)
    assert "beyond_strikes" not in TWO_HUMPS.density().real_world(risk_aversion=0.1).metrics


def test_the_real_world_keeps_no_band_and_no_option_price(fitted):
    real = fitted.real_world(risk_aversion=2)
    assert set(real.curves) == {"x", "pdf"} and real.quotes.empty
    assert real.metrics.filter(regex="_low|_high|vix|atm_vol|repriced").empty
    assert "Real-world" in real._repr_html_()
    for ask in (real.price, real.greeks, real.digital):
        with pytest.raises(InputError, match="real-world"):
            ask(150, "C")
    with pytest.raises(InputError, match="real-world"):
        real.real_world(risk_aversion=2)


@pytest.mark.parametrize("known_from", ["metrics", "quotes", "nothing"])
def test_the_real_world_is_refused_where_an_unquoted_tail_drives_it(known_from):
    def density(highest):
        strikes = {"lowest_strike": 100.0, "highest_strike": highest}
        made = LOGNORMAL.density(**strikes if known_from == "metrics" else {})
        x = np.geomspace(0.3, 12, 2000)
        pdf = np.interp(x, made.x, made.pdf) + 2e-3 * (x > 1) / x**4
        quotes = pd.DataFrame({"strike": [100, highest, 2000], "bid": [1, 1, 0]})
        return replace(
            made,
            curves={"x": x, "pdf": pdf / np.trapezoid(pdf, x)},
            quotes=quotes if known_from == "quotes" else pd.DataFrame(),
        )

    assert density(200).real_world(risk_aversion=0.2).mean > FORWARD / SPOT - 1
    slight = density(200).real_world(risk_aversion=1)
    assert "kurt" not in slight.metrics and "Left out" in slight.notes[-1]
    with pytest.raises(FitError, match="extrapolated tail"):
        density(200).real_world(risk_aversion=4)
    if known_from != "nothing":
        assert density(1900).real_world(risk_aversion=4).kurt > 3


def test_a_row_of_the_first_release_answers_the_same(fitted):
    old = fitted.metrics.drop(["spot", "days", "quality"])
    stored = Density(old, {"x": list(fitted.x), "pdf": list(fitted.pdf), "pdf_low": None})
    assert set(stored.curves) == {"x", "pdf"}
    assert (stored.spot, stored.days) == pytest.approx((SPOT, 91), rel=1e-6)
    assert stored.price(140, "P", style="E") == pytest.approx(fitted.price(140, "P"), rel=1e-4)
    with pytest.raises(InputError, match="Give style='A'"):
        stored.price(140, "P")
    other = Density(old.replace({"joint": "cgp"}), stored.curves)
    with pytest.raises(InputError, match="without its spot"):
        other.prob_below(price=140)
    other.metrics["spot"] = SPOT
    assert other.prob_below(price=140) == pytest.approx(fitted.prob_below(price=140))


def test_metrics_are_declared_attributes_and_show_in_a_notebook(fitted):
    assert {"vol", "skew", "forward", "spot", "days", "vix", "log_kurt"} <= set(vars(Density))
    assert "var_low" in dir(fitted) and fitted.vol == fitted.metrics["vol"]
    assert not hasattr(LOGNORMAL.density(), "vix") and LOGNORMAL.density(vix=0.2).vix == 0.2
    assert len(LOGNORMAL.density(quotes=7).quotes) == 0
    page = fitted._repr_html_()
    assert "2020-01-15 to 2020-04-15" in page and f"{round(fitted.vol_low, 4)}" in page
    page = LOGNORMAL.density(underlying="<b>")._repr_html_()
    assert "&lt;b&gt;, 2020-01-15 over 91 days" in page
