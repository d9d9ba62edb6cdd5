import numpy as np
import pandas as pd
import pytest

from optrisk.errors import InputError, InsufficientData
from optrisk.stats.time_series import regress_on_factors

GENERATOR = np.random.default_rng(0)
FACTORS = pd.DataFrame(GENERATOR.normal(size=(50, 2)), columns=["market", "size"])
RETURNS = pd.DataFrame(GENERATOR.normal(size=(50, 2)), columns=["a", "b"]).add(
    FACTORS["size"], axis=0
)


@pytest.mark.parametrize("lags", [0, 4])
def test_estimates_follow_newey_and_wests_formula(lags):
    fit = regress_on_factors(RETURNS.sample(frac=1, random_state=0), FACTORS[::-1], lags=lags)
    x, y = np.column_stack([np.ones(50), FACTORS]), RETURNS["b"].to_numpy()
    bread = np.linalg.inv(x.T @ x)
    slopes = bread @ x.T @ y
    errors = y - x @ slopes
    weights = np.maximum(1 - np.abs(np.subtract.outer(range(50), range(50))) / (lags + 1), 0)
    scores = x * errors[:, None]
    std_errors = np.sqrt(np.diag(bread @ scores.T @ weights @ scores @ bread))
    np.testing.assert_allclose([fit.alphas["b"], *fit.betas.loc["b"]], slopes)
    np.testing.assert_allclose(fit.tvalues.loc["b"], slopes / std_errors)
    assert fit.adjusted_r2["b"] == pytest.approx(1 - errors.var(ddof=3) / y.var(ddof=1))


def test_each_return_uses_its_own_periods():
    returns = RETURNS.assign(a=RETURNS["a"][10:], rare=RETURNS["a"][:2])
    fit = regress_on_factors(returns, FACTORS[:45])
    assert list(fit.nobs) == [35, 45, 2]
    alone = regress_on_factors(RETURNS["a"][10:45], FACTORS)
    np.testing.assert_allclose(fit.tvalues.loc["a"], alone.tvalues.loc["a"])
    assert fit.params.loc["rare"].isna().all()


def test_without_factors_alpha_is_the_mean():
    fit = regress_on_factors(RETURNS, lags=0)
    np.testing.assert_allclose(fit.alphas, RETURNS.mean())
    np.testing.assert_allclose(fit.std_errors["alpha"], RETURNS.sem(ddof=0))


def test_unusable_factors_are_refused():
    with pytest.raises(InputError, match="collinear"):
        regress_on_factors(RETURNS, FACTORS.assign(rate=0.01))
    with pytest.raises(InsufficientData, match="at least 4 periods"):
        regress_on_factors(RETURNS, FACTORS.set_axis(FACTORS.index + 48))
