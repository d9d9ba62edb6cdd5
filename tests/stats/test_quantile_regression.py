from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from statsmodels.regression.quantile_regression import QuantReg

from optrisk.errors import FitError
from optrisk.stats.linear import with_constant
from optrisk.stats.quantile_regression import (
    check_loss,
    fit_quantile,
    r1,
    rank_score_pvalue,
    sample_quantile,
    wald_pvalues,
)


def sample(seed, rows=400):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    return 0.2 * x["a"].to_numpy() + rng.standard_t(4, rows), x


@pytest.mark.parametrize("seed", range(5))
def test_no_plane_through_three_points_fits_better(seed):
    y, x = sample(seed, rows=13)
    design = with_constant(x.to_numpy())
    planes = [np.linalg.solve(design[list(p)], y[list(p)]) for p in combinations(range(13), 3)]
    best = min(planes, key=lambda plane: check_loss(y - design @ plane, 0.3))
    np.testing.assert_allclose(fit_quantile(y, x, 0.3).params, best, atol=1e-9)


def test_agrees_with_statsmodels():
    y, x = sample(0, rows=1001)
    peer = QuantReg(y, with_constant(x.to_numpy())).fit(0.1, p_tol=1e-10, max_iter=5000)
    fit = fit_quantile(y, x, 0.1)
    np.testing.assert_allclose(fit.params, peer.params, atol=1e-4)
    assert r1(y, fit.predict(x), sample_quantile(y, 0.1), 0.1) == pytest.approx(
        peer.prsquared, abs=1e-5
    )
    np.testing.assert_allclose(wald_pvalues(y, x, fit), peer.pvalues[1:], atol=0.01)


def test_units_change_neither_fit_nor_test():
    y, x = sample(1)
    scaled, periods = x * [1e-7, 1e5] + [0, 1e7], np.arange(len(y))
    slopes = fit_quantile(y / 100, scaled, 0.1).params[1:] * [1e-5, 1e7]
    np.testing.assert_allclose(slopes, fit_quantile(y, x, 0.1).params[1:], rtol=1e-6)
    assert rank_score_pvalue(y / 100, scaled, "a", 0.1, periods) == pytest.approx(
        rank_score_pvalue(y, x, "a", 0.1, periods), rel=1e-6
    )


def test_tied_outcomes_are_solved():
    y, x = sample(2)
    fit = fit_quantile(np.where(np.abs(y) < 1, 0.0, y), x, 0.5)
    np.testing.assert_allclose(fit.params, 0, atol=1e-12)


def test_degenerate_samples_are_refused():
    y, x = sample(3)
    with pytest.raises(FitError, match="'c'"):
        fit_quantile(y, x.assign(c=x["a"] - x["b"]), 0.1)
    with pytest.raises(FitError, match="does not vary"):
        fit_quantile(np.zeros(len(y)), x, 0.1)
