"""The benchmarks of Sec. 5.3.1 as the paper describes them, and the ways to ask for them."""

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline

from optrisk.density import fit_densities
from optrisk.density.fit import fit_chains
from optrisk.density.methods.spline import SHARP, fit_splines, smile_on_rows
from optrisk.density.metrics import METRICS
from optrisk.density.registry import method_named, variants_beside
from optrisk.options.chains import Chains
from support.chains import black_scholes_chain

STRIKES = np.arange(72.5, 135, 5)
VOLS = 0.3 + 0.02 * np.random.default_rng(0).standard_normal(len(STRIKES))
VOLS[3] = 0.5  # Our spline would screen it out.
ROUGH = black_scholes_chain(STRIKES, vol=VOLS, rate=0.0, days=73)


def test_the_literal_smile_is_scipys_natural_spline_and_flat_outside():
    _, splines, _ = fit_splines(Chains.from_frame(ROUGH), as_published=True)
    k, knots = np.linspace(-0.6, 0.6, 200), np.log(STRIKES / 100)
    peer = CubicSpline(knots, VOLS * np.sqrt(0.2), bc_type="natural")
    vol, _ = smile_on_rows(splines, k[None], SHARP)
    assert vol[0] == pytest.approx(peer(np.clip(k, knots[0], knots[-1])), abs=1e-6)


def test_a_literal_spline_with_arbitrage_is_kept_and_marked():
    fitted = fit_chains(ROUGH, method_named("spline_literal"), filters=None)
    assert fitted.quotes["fitted"].to_numpy() == pytest.approx(ROUGH["ask"], abs=1e-5)
    assert fitted.metrics["raw_mass"].item() > 2
    assert fitted.metrics["quality"].item() == "mass"


@pytest.mark.parametrize(
    "variant", ["spline_literal", "gev_literal", "bkm_literal", "cgp_published"]
)
def test_as_published_is_the_variant_under_the_methods_own_name(variant):
    noise = 0.002 * np.random.default_rng(1).standard_normal(len(STRIKES))
    quotes = black_scholes_chain(STRIKES, vol=0.3 + noise, rate=0.0, days=73)
    method = variant.partition("_")[0]
    ours, literal = fit_densities(quotes, [method, variant]).metrics[METRICS].to_numpy()
    fits = fit_densities(quotes, method, as_published=True)
    assert f"Fitted as published: {method}." in fits.notes
    published = fits.metrics
    assert published["method"].item() == method
    np.testing.assert_array_equal(published[METRICS].to_numpy()[0], literal)
    assert np.nanmax(np.abs(ours - literal)) > 1e-3


def test_as_published_leaves_the_other_methods_alone():
    quotes = black_scholes_chain(STRIKES)
    first, second = (fit_densities(quotes, "svi", as_published=flag) for flag in (False, True))
    pd.testing.assert_frame_equal(first.metrics, second.metrics)


def test_variants_stand_only_beside_a_method_that_differs_from_them():
    methods = ["spline", "svi", "cgp", "bkm"]
    assert variants_beside(methods, False) == ["spline_literal", "cgp_published", "cgp_matern"]
    assert variants_beside(methods, True) == ["cgp_matern"]
    assert variants_beside(["gev", "gev_literal"], False) == []
