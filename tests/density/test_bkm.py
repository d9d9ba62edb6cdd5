from dataclasses import replace

import numpy as np
import pytest

from optrisk.density.methods import bkm
from optrisk.options.chains import Chains
from support.chains import black_scholes_chain


def moments(chains):
    fits = bkm.fit(chains)
    assert fits.reasons == [""]
    assert fits.x is None
    return [fits.columns[name][0] for name in ("mean", "vol", "skew", "kurt")]


def test_raw_moments_of_a_quarter_at_twenty_percent():
    year = Chains.from_frame(black_scholes_chain(vol=0.1, rate=0.0125, days=365))
    mean, vol, skew, kurt = moments(replace(year, years=np.array([0.25])))
    sd = vol * np.sqrt(0.25)
    m2 = sd**2 + mean**2
    m3 = skew * sd**3 + 3 * mean * sd**2 + mean**3
    m4 = kurt * sd**4 + 4 * mean * skew * sd**3 + 6 * mean**2 * sd**2 + mean**4
    assert [m2, m3, m4] == pytest.approx([0.01005625, 0.00022542, 0.00030338], abs=1e-8)
    assert mean == pytest.approx(0.0075001, abs=2e-7)
    assert [vol, skew, kurt] == pytest.approx([0.2, 0, 3], abs=1e-6)


@pytest.mark.parametrize(("vol", "days"), [(0.05, 7), (0.8, 200), (2.0, 365)])
def test_black_scholes_log_returns_are_normal(vol, days):
    years = days / 365
    strikes = 100 * np.exp(vol * np.sqrt(years) * np.linspace(-2, 2, 11))
    quotes = black_scholes_chain(strikes, vol=vol, days=days, dividend_yield=0.03)
    truth = [(0.02 - vol**2 / 2) * years, vol, 0, 3]
    assert moments(Chains.from_frame(quotes)) == pytest.approx(truth, abs=1e-4)


@pytest.mark.parametrize(("days", "slope"), [(30, -0.4), (91, -0.25), (182, 0.1)])
def test_moments_agree_with_qmoms(days, slope):
    qmoms = pytest.importorskip("qmoms")
    k = np.linspace(-0.7, 0.5, 40) * np.sqrt(days / 365)
    vols = 0.22 + slope * k + 0.2 * k**2
    quotes = black_scholes_chain(100 * np.exp(k), vol=vols, days=days)
    mean, vol, skew, kurt = moments(Chains.from_frame(quotes))
    settings = {"mfismfik": {"compute": True}, "grid": {"number_points": 5000, "grid_limit": 4}}
    peer = qmoms.qmoms_compute(np.exp(k), vols, days, 0.05, settings, output="dict")
    assert vol**2 + mean**2 * 365 / days == pytest.approx(peer["mfiv_bkm"], rel=1e-3)
    assert skew == pytest.approx(peer["mfis"], abs=3e-3)
    assert kurt == pytest.approx(peer["mfik"], rel=5e-3)
