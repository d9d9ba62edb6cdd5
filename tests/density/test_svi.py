import numpy as np
import pandas as pd
import pytest

from optrisk.density.fit import fit_chains
from optrisk.density.methods import svi
from optrisk.density.metrics import DECILES
from optrisk.density.registry import method_named
from optrisk.options.chains import Chains
from support.chains import black_scholes_chain, stack


def raw_svi(k, a, b, rho, m, sigma):
    return a + b * (rho * (k - m) + np.hypot(k - m, sigma))


def one_year_chain(k, parameters):
    vol = np.sqrt(raw_svi(k, *parameters))
    return Chains.from_frame(black_scholes_chain(100 * np.exp(k), vol=vol, days=365, rate=0.0))


@pytest.mark.parametrize("seed", range(15))
def test_random_smiles_and_their_densities_are_recovered(seed):
    rng = np.random.default_rng(seed)
    parameters = rng.uniform([0.02, 0.02, -0.9, -0.2, 0.1], [0.08, 0.12, 0.5, 0.2, 0.4])
    chains = one_year_chain(np.linspace(-0.7, 0.5, 15), parameters)
    fits = svi.fit(chains)
    np.testing.assert_allclose(fits.prices, chains.mid, atol=2e-3)
    x = np.linspace(0.5, 1.6, 221)
    calls = one_year_chain(np.log(x), parameters).mid[: len(x)] / 100
    density = np.diff(calls, 2) / 0.005**2
    np.testing.assert_allclose(np.interp(x[1:-1], fits.x[0], fits.pdf[0]), density, atol=0.01)


def test_a_smile_with_butterfly_arbitrage_is_fitted_without_it():
    """Vogt's example, whose own density is negative near k = 0.9."""
    vogt = (-0.0410, 0.1331, 0.3060, 0.3586, 0.4153)
    k = np.linspace(-0.5, 1.2, 35)
    chains = one_year_chain(k, vogt)
    assert np.diff(np.diff(chains.mid[:35]) / np.diff(np.exp(k))).min() < -1e-5
    fits = svi.fit(chains)
    assert fits.reasons == [""]
    assert fits.pdf.min() > -1e-7
    np.testing.assert_allclose(fits.prices, chains.mid, atol=0.3)


def test_three_strikes_give_a_mild_smile_through_them():
    chains = one_year_chain(np.array([-0.2, 0.0, 0.2]), (0.04, 0.1, -0.5, 0.0, 0.2))
    fits = svi.fit(chains)
    np.testing.assert_allclose(fits.prices, chains.mid, atol=1e-3)
    assert np.trapezoid(fits.pdf[0], fits.x[0]) == pytest.approx(1, abs=1e-3)


def test_deciles_of_chains_with_known_densities(shared_data):
    folder = shared_data / "known-truth"
    quotes = pd.read_csv(folder / "quotes.csv", parse_dates=["date", "expiry"])
    fitted = fit_chains(stack([quotes.assign(settlement="PM")]), method_named("svi"))
    truth = pd.read_csv(folder / "truth.csv", index_col="underlying")
    miss = (fitted.metrics.set_index("underlying")[DECILES] - truth[DECILES]).abs().mean(axis=1)
    by_suite = (100 * miss / truth["sd"]).groupby(truth["suite"]).mean()
    assert fitted.skipped.empty
    assert np.exp(np.log(by_suite).mean()) < 1.5  # Percent of the true standard deviation.
