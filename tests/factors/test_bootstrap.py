from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.studies.ipca_panels import KINDS, simulate
from benchmarks.studies.ipca_test_sizes import rejection_rates
from optrisk.errors import FitError, InputError
from optrisk.factors import fit_ipca, reduce_panel
from optrisk.factors.bootstrap import Plan, Resampler
from optrisk.factors.solver import Problem, Search, in_blocks, orthonormal

PANEL = simulate("unbalanced", 0, periods=40)


@pytest.mark.slow
def test_true_nulls_are_rejected_about_one_time_in_ten():
    sizes = {"planted": False, "panels": 40, "draws": 39, "periods": 60}
    rates = sum(rejection_rates(kind, **sizes) for kind in KINDS) / len(KINDS)
    assert rates["wild"].between(0.04, 0.17).all()  # 120 panels: a standard error of 0.03
    assert rates["package", "alpha"] < 0.03


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("effect", [2.0, 10.0])
def test_planted_effects_are_found_even_if_they_outweigh_a_factor(kind, effect):
    with_alpha = simulate(kind, 0, alpha=effect, assets=200)
    assert fit_ipca(with_alpha.reduced(), factors=3, intercept=True).test_alpha(99).pvalue < 0.05
    loaded = simulate(kind, 0, loading=effect, assets=200)
    assert (
        fit_ipca(loaded.reduced(), factors=3).test_characteristic(loaded.tested, 99).pvalue < 0.05
    )


def test_statistics_and_groups():
    unrestricted = fit_ipca(PANEL.reduced(), factors=3, intercept=True)
    test = unrestricted.test_alpha(50)
    assert test.statistic == pytest.approx((unrestricted.alpha_loadings**2).sum())
    assert test.pvalue == np.mean(test.draws > test.statistic)
    fit = fit_ipca(PANEL.reduced(), factors=3)
    groups = {"idle": "z1", "pair": ["z1", "z2"]}
    table = fit.test_characteristics(groups, draws=99, scheme="package")
    squares = (fit.loadings**2).sum(axis=1)
    np.testing.assert_allclose(table["statistic"], [squares["z1"], squares[["z1", "z2"]].sum()])
    assert table.loc["pair", "pvalue"] == 0 < table.loc["idle", "pvalue"]
    assert list(fit.test_characteristics(draws=5).index) == PANEL.characteristics


@pytest.mark.parametrize("latent", [0, 2, 3])
@pytest.mark.parametrize("names", [["z1"], ["z4", "z2"]])
def test_the_wild_statistic_and_its_draws_are_the_fit_lost_in_a_refit(latent, names):
    model = {
        "factors": latent,
        "observable": pd.DataFrame(PANEL.factors[:, latent:]).add_prefix("g"),
    }
    others = [name for name in PANEL.characteristics if name not in names]

    def fits(returns):
        frame, columns = PANEL.frame.assign(ret=returns), {"returns": "ret", "time": "period"}
        chosen = (PANEL.characteristics, others)
        return [fit_ipca(frame, characteristics=c, **columns, **model) for c in chosen]

    full, null = fits(PANEL.frame["ret"])
    test = full.test_characteristic(names, draws=1, seed=5)
    assert test.statistic == pytest.approx(full.r2["total"] - null.r2["total"])
    signs = np.where(np.random.default_rng([5, 0]).random(40) < 0.5, -1, 1)
    # Errors by row whose managed portfolios are the left-out residuals.
    problem, untested = Problem(full.sample, Search()), np.zeros(full.gamma.shape, dtype=bool)
    left_out = Resampler.with_zeros(problem, full.gamma, untested, Plan(1, 0, "wild", 1)).residuals
    slopes = np.matvec(np.linalg.inv(problem.grams), left_out) @ problem.basis.T
    drawn = (problem.return_scale * signs[:, None] * slopes)[PANEL.frame["period"]]
    free, held = fits(null.fitted + (PANEL.frame[PANEL.characteristics] * drawn).sum(axis=1))
    lost = (held.residuals**2).sum() - (free.residuals**2).sum()
    assert test.draws[0] == pytest.approx(lost / (PANEL.frame["ret"] ** 2).sum(), rel=1e-4)


def test_the_wild_characteristic_test_ignores_units():
    rescaled = replace(PANEL, frame=PANEL.frame.eval("z1 = 1000 * z1 + 50 * z2"))
    tests = [
        fit_ipca(p.reduced(), factors=3).test_characteristic("z1", 30) for p in (PANEL, rescaled)
    ]
    np.testing.assert_allclose(tests[0].draws, tests[1].draws, rtol=1e-4)
    assert tests[0].pvalue == tests[1].pvalue


@pytest.mark.slow
def test_the_characteristic_test_has_size_and_power_on_thirty_months_of_greeks():
    def rate(planted, panels):
        sizes = {"panels": panels, "draws": 19, "periods": 30, "schemes": ["wild"]}
        return rejection_rates("greeks", planted=planted, **sizes)["wild", "characteristic"]

    assert 0.04 <= rate(False, 100) <= 0.17
    assert rate(True, 30) >= 0.9


def test_a_period_that_needs_the_tested_characteristic_to_span_the_factors_is_kept():
    flat = PANEL.frame.copy()
    flat.loc[flat["period"] == 3, ["z3", "z4", "z5", "z6", "z7"]] = 0.0
    fit = fit_ipca(replace(PANEL, frame=flat).reduced(), factors=3)
    idle, needed = (fit.test_characteristic(name, 40) for name in ("z1", "z2"))
    assert np.isfinite([idle.draws, needed.draws]).all()
    assert needed.pvalue == 0 < idle.pvalue


@pytest.mark.parametrize("latent", [0, 1])
def test_tests_work_with_observable_factors(latent):
    observable = pd.DataFrame(PANEL.factors[:, latent:]).add_prefix("g")
    model = {"factors": latent, "observable": observable}
    assert fit_ipca(PANEL.reduced(), intercept=True, **model).test_alpha(99).pvalue > 0.05
    shifted = simulate("unbalanced", 0, periods=40, alpha=0.5).reduced()
    assert fit_ipca(shifted, intercept=True, **model).test_alpha(99).pvalue == 0
    table = fit_ipca(PANEL.reduced(), **model).test_characteristics(["z1", "z2"], 99)
    assert list(table["pvalue"] < 0.05) == [False, True]


@pytest.mark.parametrize("scheme", ["wild", "package"])
def test_draws_depend_on_the_seed_and_not_on_the_threads(scheme):
    fit = fit_ipca(PANEL.reduced(), factors=4, intercept=True)
    draws = fit.test_alpha(60, 1, scheme=scheme).draws
    np.testing.assert_array_equal(fit.test_alpha(60, 1, scheme=scheme, jobs=3).draws, draws)
    assert not np.isin(fit.test_alpha(60, 2, scheme=scheme).draws, draws).any()


@pytest.mark.slow
def test_draws_end_in_the_best_minimum_when_a_factor_is_weak():
    fit = fit_ipca(simulate("greeks", 2, periods=30).reduced(), factors=5, intercept=True)
    problem = Problem(fit.sample, Search(starts=12))
    tested = np.zeros(fit.gamma.shape, dtype=bool)
    tested[:, -1] = True
    resampler = Resampler.with_zeros(problem, fit.gamma, tested, Plan(40, 0, "wild", 1))
    drawn = [resampler.draw(number) for number in range(40)]

    def statistics(optima):
        gammas = problem.to_original(np.array([optimum.gamma for optimum in optima]))
        return np.sum(orthonormal(gammas, 5)[:, :, -1] ** 2, axis=1)

    best = statistics(problem.optima(moments)[0] for moments in drawn)
    nearest = statistics(problem.descend(in_blocks(moments), resampler.start) for moments in drawn)
    assert not np.allclose(nearest, best, rtol=1e-3)
    np.testing.assert_allclose(fit.test_alpha(40).draws, best, rtol=1e-3)


def test_left_out_residuals_are_those_of_a_fit_without_the_period():
    """Exactly so with observable factors, where the model is linear."""
    model = {"factors": 0, "observable": pd.DataFrame(PANEL.factors).add_prefix("g")}
    fit = fit_ipca(PANEL.reduced(), **model)
    problem = Problem(fit.sample, Search())
    tested = np.zeros(fit.gamma.shape, dtype=bool)
    residuals = Resampler.with_zeros(problem, fit.gamma, tested, Plan(1, 0, "wild", 1)).residuals
    columns = {"returns": "ret", "time": "period", "characteristics": PANEL.characteristics}
    others = fit_ipca(reduce_panel(PANEL.frame.query("period != 7"), **columns), **model)
    rows = PANEL.frame.query("period == 7")
    z = rows[PANEL.characteristics].to_numpy()
    errors = rows["ret"].to_numpy() - z @ others.loadings.to_numpy() @ PANEL.factors[7]
    np.testing.assert_allclose(residuals[7], problem.standard_moments(z.T @ errors), atol=1e-9)


@pytest.mark.parametrize("scheme", ["wild", "package"])
def test_periods_with_fewer_assets_than_characteristics_can_be_resampled(scheme):
    panel = simulate("unbalanced", 0, periods=60, assets=6, factors=2, alpha=1.0, noise=0.1)
    fit = fit_ipca(panel.reduced(), factors=2, intercept=True)
    assert fit.test_alpha(99, scheme=scheme).pvalue < 0.1


def test_an_exact_fit_cannot_be_tested():
    exact = simulate("balanced", 0, periods=20, noise=0).reduced()
    with pytest.raises(FitError, match="no residuals"):
        fit_ipca(exact, factors=3, intercept=True).test_alpha()
    with pytest.raises(FitError, match="no residuals"):
        fit_ipca(exact, factors=3).test_characteristic("z1")


def test_misuse_is_explained():
    restricted = fit_ipca(PANEL.reduced(), factors=2)
    unrestricted = fit_ipca(PANEL.reduced(), factors=2, intercept=True)
    for call, message in [
        (restricted.test_alpha, "intercept=True"),
        (lambda: unrestricted.test_characteristic("z1"), "intercept=False"),
        (lambda: restricted.test_characteristic("size"), "size is not among"),
        (lambda: restricted.test_characteristic(PANEL.characteristics[1:]), "leave at least 2"),
        (lambda: unrestricted.test_alpha(0), "draws must be"),
        (lambda: unrestricted.test_alpha(scheme="block"), "wild or package"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
