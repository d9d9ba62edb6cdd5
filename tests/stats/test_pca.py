import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import TruncatedSVD

from optrisk.errors import FitError, InputError, InsufficientData
from optrisk.stats.pca import fit_pca


def planted(seed, noise):
    generator = np.random.default_rng(seed)
    factors = generator.normal(0.5, [2, 1], (40, 2))
    betas = generator.normal(size=(200, 2))
    return pd.DataFrame(factors @ betas.T + generator.normal(0, noise, (40, 200)))


def short_lived(returns):
    age = np.arange(40)[:, None] - np.linspace(-4, 36, 200).round()
    return returns.where((age >= 0) & (age < 8))


def test_complete_returns_give_the_uncentred_decomposition():
    returns = planted(0, 1.0)
    fit = fit_pca(returns, factors=2)
    peer = TruncatedSVD(2, algorithm="arpack", random_state=0).fit(returns)
    np.testing.assert_allclose(fit.loadings.abs(), np.abs(peer.components_.T), atol=1e-9)
    assert (fit.factors.mean() >= 0).all()
    total = np.sum(returns.to_numpy() ** 2)
    means = peer.inverse_transform(peer.transform(returns)).mean(axis=0)
    assert fit.r2["total"] == pytest.approx(np.sum(peer.singular_values_**2) / total)
    assert fit.r2["predictive"] == pytest.approx(1 - np.sum((returns.values - means) ** 2) / total)


@pytest.mark.parametrize("seed", range(3))
def test_hidden_returns_are_recovered(seed):
    truth = planted(seed, 0.0)
    seen = truth.mask(np.random.default_rng(seed).random(truth.shape) < 0.5)
    fit = fit_pca(seen, factors=2, ridge=1e-4)
    np.testing.assert_allclose(fit.factors @ fit.loadings.T, truth, atol=0.01)
    np.testing.assert_allclose(fit.loadings.T @ fit.loadings, np.eye(2), atol=1e-12)
    assert fit.nobs == seen.count().sum()


@pytest.mark.slow
def test_short_lived_assets_get_a_definite_answer():
    returns = short_lived(planted(0, 0.3))
    fit = fit_pca(returns, factors=3, min_observations=6)
    assert list(fit.loadings.index) == list(returns.columns[returns.count() >= 6])
    assert fit.r2["total"] > 0.98
    assert abs(fit.r2["predictive"]) < 0.5
    other_units = fit_pca(100 * returns.iloc[::-1, ::-1], factors=3, min_observations=6)
    np.testing.assert_allclose(other_units.r2, fit.r2, atol=1e-3)


def test_failures_say_why():
    returns = short_lived(planted(0, 0.3))
    with pytest.raises(InsufficientData, match="assets with 9 returns"):
        fit_pca(returns, factors=1, min_observations=9)
    with pytest.raises(FitError, match="did not converge"):
        fit_pca(returns, factors=2, max_iterations=2)
    with pytest.raises(InputError, match="finite"):
        fit_pca(returns.fillna(np.inf), factors=1)
