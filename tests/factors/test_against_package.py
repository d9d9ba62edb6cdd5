"""Agreement with the authors' `ipca` package, where that is right."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from statsmodels.datasets import grunfeld

from benchmarks.studies.ipca_panels import simulate
from benchmarks.studies.ipca_test_sizes import with_observable
from optrisk.factors import fit_ipca

ipca = pytest.importorskip("ipca")


@pytest.fixture(autouse=True)
def uncompiled_package(monkeypatch):
    """Its numba functions only wrap numpy's, and take ten seconds to compile."""
    for name, function in list(vars(ipca.ipca).items()):
        if name.startswith("_numba_"):
            monkeypatch.setattr(ipca.ipca, name, function.py_func)


def both_fits(frame, names, latent, intercept=False, observable=None):
    fit = fit_ipca(
        frame,
        returns="ret",
        time="period",
        characteristics=names,
        factors=latent,
        intercept=intercept,
        observable=observable,
    )
    count = fit.factors.shape[1]
    peer = ipca.InstrumentedPCA(count, intercept=intercept, iter_tol=1e-9).fit(
        frame[names].to_numpy(),
        frame["ret"].to_numpy(),
        frame[["asset", "period"]].to_numpy(copy=True),
        PSF=None if observable is None else observable.to_numpy().T,
    )
    return fit, peer


def assert_same_fit(frame, names, latent, intercept=False, observable=None):
    fit, peer = both_fits(frame, names, latent, intercept, observable)
    count = fit.factors.shape[1]
    np.testing.assert_allclose(fit.loadings, peer.Gamma[:, :count], rtol=0, atol=1e-5)
    np.testing.assert_allclose(fit.factors, peer.Factors[:count].T, rtol=0, atol=1e-5)
    if intercept:
        np.testing.assert_allclose(fit.alpha_loadings, peer.Gamma[:, -1], rtol=0, atol=1e-5)
    return fit, peer


@pytest.mark.parametrize(("latent", "intercept"), [(1, False), (2, False), (1, True)])
def test_grunfeld(latent, intercept):
    data = grunfeld.load_pandas().data
    frame = data.assign(
        ret=data["invest"], period=data["year"].astype(int), asset=pd.factorize(data["firm"])[0]
    )
    assert_same_fit(frame, ["value", "capital"], latent, intercept)


@pytest.mark.parametrize(
    ("latent", "intercept", "observed"), [(3, False, 0), (3, True, 0), (2, False, 1), (0, False, 3)]
)
def test_simulated_options(latent, intercept, observed):
    panel = simulate("greeks", 0, periods=40, loading=0.2)
    observable = pd.DataFrame(panel.factors[:, :observed]).add_prefix("g") if observed else None
    assert_same_fit(panel.frame, panel.characteristics, latent, intercept, observable)


@pytest.mark.slow
def test_real_options(shared_data):
    from benchmarks.ipca import real_panel

    frame, names = real_panel(shared_data / "real" / "spx-2010-2012.parquet", [2010], "monthly")
    for latent, intercept in [(1, False), (2, True), (3, True), (4, False)]:
        assert_same_fit(frame, names, latent, intercept)

    # Here the package stops in a local minimum.
    fit, peer = both_fits(frame, names, 3)
    errors = frame["ret"] - np.vecdot(
        frame[names].values @ peer.Gamma, peer.Factors.T[frame["period"]]
    )
    assert (fit.residuals**2).sum() < 0.99 * (errors**2).sum()


@pytest.mark.slow
def test_the_package_scheme_draws_as_the_package_does():
    from scipy.stats import ks_2samp

    panel = simulate("unbalanced", 0, periods=20, factors=1)
    fit, peer = assert_same_fit(panel.frame, panel.characteristics, 1, intercept=True)
    peer.iter_tol = 1e-4
    residuals = fit.managed_residuals.to_numpy().T
    theirs = [ipca.ipca._BS_Walpha_sub(peer, seed, residuals) for seed in range(150)]
    assert ks_2samp(fit.test_alpha(scheme="package").draws, theirs).pvalue > 0.05
    assert ks_2samp(fit.test_alpha(scheme="wild").draws, theirs).pvalue < 0.001


def test_predictions_for_new_rows():
    panel = simulate("unbalanced", 0, periods=20, assets=40, alpha=0.3)
    fit, peer = both_fits(panel.frame, panel.characteristics, 2, intercept=True)
    new = simulate("balanced", 1, periods=2, assets=10).frame.sort_values(["asset", "period"])
    rows, keys = new[panel.characteristics], new[["asset", "period"]].to_numpy(copy=True)
    expected = peer.predict(rows.to_numpy(), keys, mean_factor=True)
    np.testing.assert_allclose(fit.predict(rows), expected, atol=1e-6)


@pytest.mark.slow
def test_the_packages_test_of_an_observable_factor():
    panel, observable = with_observable("balanced", 0, 0.5, 0.0, periods=20)
    fit, peer = both_fits(panel.frame, panel.characteristics, 3, observable=observable)
    test = fit.test_observable(draws=1000, scheme="package")
    assert test.statistic == pytest.approx(peer.Gamma[:, -1] @ peer.Gamma[:, -1], rel=1e-5)
    peer.iter_tol, peer.max_iter = 1e-4, 100
    residuals = peer.Q - np.einsum("ijt,jk,kt->it", peer.W, peer.Gamma, peer.Factors)
    theirs = [ipca.ipca._BS_Wdelta_sub(peer, number, residuals) for number in range(150)]
    assert ks_2samp(test.draws, theirs).pvalue > 0.01
