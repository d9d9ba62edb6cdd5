"""The test of an observable factor."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.studies.ipca_panels import KINDS
from benchmarks.studies.ipca_test_sizes import observable_rates, with_observable
from optrisk.errors import FitError, InputError
from optrisk.factors import fit_ipca


def fitted(kind="unbalanced", correlation=0.5, loading=0.0, **model):
    panel, observable = with_observable(kind, 0, correlation, loading, periods=60)
    return fit_ipca(panel.reduced(), **{"factors": 3, "observable": observable} | model)


@pytest.mark.slow
def test_true_nulls_are_rejected_about_one_time_in_ten():
    sizes = {"planted": False, "panels": 50, "draws": 19, "periods": 60}
    rates = sum(observable_rates(kind, 0.8, **sizes) for kind in KINDS) / len(KINDS)
    assert 0.04 <= rates["wild"] <= 0.17  # 150 panels: a standard error of 0.025
    assert rates["refused"] == 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("loading", [0.5, 3.0, 30.0])
def test_a_planted_factor_is_found_even_if_it_outweighs_the_latent_ones(kind, loading):
    assert fitted(kind, loading=loading).test_observable(draws=49).pvalue < 0.05


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("latent", [0, 2])
def test_one_of_several_factors_is_judged_by_a_refit_without_it(latent, intercept):
    panel, idle = with_observable("unbalanced", 0, 0.5, 0.0, periods=60)
    real = pd.DataFrame(panel.factors[:, latent:]).add_prefix("real")
    model = {"panel": panel.reduced(), "factors": latent, "intercept": intercept}
    fit, without = (fit_ipca(**model, observable=table) for table in (idle.join(real), real))
    test = fit.test_observable("g", 99)
    assert test.statistic == pytest.approx(fit.r2["total"] - without.r2["total"])
    assert fit.test_observable("real0", 99).pvalue == 0 < 0.05 < test.pvalue
    assert fit.test_observable(draws=99).pvalue == 0
    np.testing.assert_array_equal(fit.test_observable("g", 99, jobs=3).draws, test.draws)


def test_a_factor_that_is_one_of_the_latent_ones_is_refused():
    with pytest.raises(FitError, match=r"replicate g.*fewer latent"):
        fitted(correlation=1.0).test_observable()
    assert fitted(correlation=1.0, factors=2).test_observable(draws=49).pvalue == 0


def test_misuse_is_explained():
    with pytest.raises(InputError, match=r"observable factors \(g\)"):
        fitted().test_observable("F1")
    with pytest.raises(InputError, match="it has none"):
        fitted(observable=None).test_observable()
