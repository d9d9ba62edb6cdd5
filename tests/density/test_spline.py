import numpy as np
import pytest
from scipy.interpolate import CubicSpline, make_smoothing_spline

from optrisk.density.methods import spline
from optrisk.density.methods.smoothing import evaluate, smooth
from optrisk.options.chains import Chains
from support.chains import black_scholes_chain

STRIKES = np.linspace(80, 120, 17)
VOLS = 0.22 - 0.25 * np.log(STRIKES / 100) + 0.03 * np.sin(5 * np.log(STRIKES / 100)) ** 2


@pytest.mark.parametrize("penalty", [0.0, 0.01, 3.0])
def test_smoothing_spline_agrees_with_scipy(penalty):
    rng = np.random.default_rng(0)
    x, y, variance = np.cumsum(rng.uniform(0.1, 1, 15)), rng.normal(size=15), rng.uniform(1, 4, 15)
    value, curvature = np.empty(15), np.empty(15)
    smooth(x, y, variance, penalty, value, curvature)
    peer = make_smoothing_spline(x, y, 1 / variance, penalty)
    points = np.linspace(x[0], x[-1], 50)
    got = np.array([evaluate(x, value, curvature, at) for at in points])
    np.testing.assert_allclose(got, np.c_[peer(points), peer(points, 1)], atol=1e-9)


def test_exact_volatilities_are_interpolated_and_flat_outside():
    chains = Chains.from_frame(black_scholes_chain(STRIKES, vol=VOLS, days=365))
    _, splines, _ = spline.fit_splines(chains)
    knots = np.log(STRIKES / chains.forward[0])
    inside = np.linspace(knots[3], knots[-4], 30)
    vol, _ = spline.smile_on_rows(splines, np.r_[-1.0, inside, 1.0][None])
    through = CubicSpline(knots, VOLS, bc_type="natural")(inside)
    np.testing.assert_allclose(vol[0], np.r_[VOLS[0], through, VOLS[-1]], atol=1e-6)


def test_prices_rounded_to_ticks_give_one_hump():
    quotes = black_scholes_chain(np.arange(82.0, 125.0, 0.5))
    bid = np.floor(quotes["bid"] / 0.05) * 0.05
    fits = spline.fit(Chains.from_frame(quotes.assign(bid=bid, ask=bid + 0.05)))
    body = fits.pdf[0][(fits.x[0] > 0.87) & (fits.x[0] < 1.17)]
    assert body.min() > 0
    assert np.count_nonzero(np.diff(np.sign(np.diff(body)))) == 1
