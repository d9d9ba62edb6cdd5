import numpy as np
import pandas as pd
import pytest

from optrisk.errors import InputError, InsufficientData
from optrisk.stats.tangency import out_of_sample_tangency, tangency_weights

MEAN = np.array([0.01, 0.005, -0.004])
COVARIANCE = np.array([[9, 2, 0], [2, 4, -1], [0, -1, 2]]) * 1e-4


def sample(periods):
    values = np.random.default_rng(0).multivariate_normal(MEAN, COVARIANCE, periods)
    return pd.DataFrame(values, columns=list("abc"))


def test_a_long_sample_gives_the_population_portfolio():
    direction = np.linalg.solve(COVARIANCE, MEAN)
    expected = direction * 0.1 / np.sqrt(12 * direction @ COVARIANCE @ direction)
    np.testing.assert_allclose(tangency_weights(sample(200_000)), expected, atol=0.02)


def test_a_short_sample_is_shrunk_by_ledoit_and_wolfs_formula():
    returns = sample(20)
    x = (returns - returns.mean()).to_numpy()
    covariance = x.T @ x / 20
    target = np.trace(covariance) / 3 * np.eye(3)
    noise = sum(np.sum((np.outer(row, row) - covariance) ** 2) for row in x) / 20**2
    share = noise / np.sum((covariance - target) ** 2)
    direction = np.linalg.solve(share * target + (1 - share) * covariance, returns.mean())
    weights = tangency_weights(returns, volatility=0.2, periods_per_year=252)
    np.testing.assert_allclose(weights / weights.abs().sum(), direction / np.abs(direction).sum())
    assert (returns @ weights).std() * np.sqrt(252) == pytest.approx(0.2)


def test_out_of_sample_weights_use_each_history_alone():
    returns = sample(24)
    strategy = out_of_sample_tangency(returns[20:], (returns[:end] for end in range(20, 24)))
    assert strategy.returns[22] == pytest.approx(returns.loc[22] @ tangency_weights(returns[:22]))
    with pytest.raises(InputError, match="must end before"):
        out_of_sample_tangency(returns[20:21], [returns[:21]])


def test_one_asset_is_held_in_the_direction_of_its_mean():
    returns = sample(500)[["c"]]
    assert tangency_weights(returns)["c"] == pytest.approx(-0.1 / np.sqrt(12) / returns["c"].std())
    with pytest.raises(InsufficientData):
        tangency_weights(returns[:2])
