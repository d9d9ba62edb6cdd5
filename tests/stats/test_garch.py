import numpy as np
import pytest
from arch import arch_model
from scipy.stats import norm

from optrisk.errors import FitError
from optrisk.stats import garch
from optrisk.stats.garch import GJRGarch, fit_gjr_garch


def simulate(days, seed=0, omega=4e-6, alpha=0.03, gamma=0.1, beta=0.88):
    returns, variance = np.empty(days), omega / (1 - alpha - gamma / 2 - beta)
    for day, shock in enumerate(np.random.default_rng(seed).normal(size=days)):
        returns[day] = np.sqrt(variance) * shock
        variance = omega + (alpha + gamma * (shock < 0)) * returns[day] ** 2 + beta * variance
    return returns


def test_recovers_the_parameters():
    model = fit_gjr_garch(simulate(20_000))
    assert (model.alpha, model.gamma, model.beta) == pytest.approx((0.03, 0.1, 0.88), abs=0.02)
    assert model.omega == pytest.approx(4e-6, rel=0.3)


def test_filter_and_forecast_agree_with_arch():
    returns = simulate(320)
    model = fit_gjr_garch(returns[:252])
    peer = arch_model(100 * returns, p=1, o=1, q=1).fit(last_obs=252, disp="off")
    forecasts = peer.forecast(horizon=5, start=251).variance.sum(axis=1) / 100**2
    ours = model.total_variance(model.next_variances(returns[252:]), days=5)
    np.testing.assert_allclose(ours, forecasts, rtol=1e-6)


def test_tail_risk_of_normal_shocks_has_its_closed_form():
    shocks = norm.ppf((np.arange(20_001) + 0.5) / 20_001)
    model = GJRGarch(0.0, 1e-4, 0.0, 0.0, 0.0, shocks, 0.0, 1e-4)
    deviation, z = np.sqrt(5e-4), norm.ppf(0.1)
    expected = [-z * deviation, norm.pdf(z) / 0.1 * deviation, deviation**2 / 2]
    np.testing.assert_allclose(model.tail_risk(np.array([1e-4]), 5, 0.1)[0], expected, rtol=1e-3)


def test_an_unconverged_fit_is_never_returned(monkeypatch):
    fit = garch.ConstantMean.fit
    monkeypatch.setattr(
        garch.ConstantMean,
        "fit",
        lambda model, **given: fit(model, **given, options={"maxiter": 1}),
    )
    with pytest.raises(FitError, match="did not converge"):
        fit_gjr_garch(simulate(252))


def test_constant_returns_are_refused():
    with pytest.raises(FitError, match="do not vary"):
        fit_gjr_garch(np.zeros(252))
