"""Predictions, observation weights and portfolios, against row-by-row calculations."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks.studies.ipca_panels import simulate
from optrisk.errors import InputError, InsufficientData
from optrisk.factors import fit_ipca, forecast_ipca
from optrisk.stats.tangency import out_of_sample_tangency

PANEL = simulate("unbalanced", 0, periods=30, assets=40, factors=2, alpha=0.3)
NAMES = PANEL.characteristics
FRAME = PANEL.frame.assign(w=np.random.default_rng(0).integers(4, size=len(PANEL.frame)))
FRAME = FRAME.sample(frac=1, random_state=0)
MODEL = {"returns": "ret", "time": "period", "characteristics": NAMES, "factors": 2}
OBSERVED = pd.DataFrame({"g": PANEL.factors[:, 0]})


def summed(weights, values, frame=FRAME):
    return weights.mul(values, axis=0).groupby(frame["period"]).sum(min_count=1).dropna()


def test_predictions_need_only_characteristics():
    fit = fit_ipca(FRAME, **MODEL, intercept=True, observable=OBSERVED)
    rows = FRAME[NAMES[::-1]].iloc[:50].copy()
    rows.iloc[3, 2] = np.nan
    slopes = fit.alpha_loadings + fit.loadings @ fit.factors.mean()
    assert_allclose(fit.predict(rows), rows @ slopes)
    assert fit.predict(rows).index.equals(rows.index)
    with pytest.raises(InputError, match="no column const"):
        fit.predict(rows.drop(columns="const"))


def test_whole_weights_are_repeated_rows():
    repeated = FRAME.loc[FRAME.index.repeat(FRAME["w"])]
    weighted = fit_ipca(FRAME, **MODEL, weights="w", intercept=True)
    plain = fit_ipca(repeated, **MODEL, intercept=True)
    for name in ("loadings", "alpha_loadings", "factors", "r2", "managed", "managed_residuals"):
        assert_allclose(getattr(weighted, name), getattr(plain, name), atol=1e-7)
    for scheme in ("wild", "package"):
        draws = (fit.test_alpha(20, scheme=scheme).draws for fit in (weighted, plain))
        assert_allclose(*draws, rtol=1e-3)
    by_group = [weighted.r2_by(FRAME["asset"] % 2), plain.r2_by(repeated["asset"] % 2)]
    assert_allclose(*(table[["total", "predictive"]] for table in by_group), atol=1e-7)
    held = plain.portfolio_weights().groupby(level=0).sum().reindex(FRAME.index)
    assert_allclose(weighted.portfolio_weights(), held, atol=1e-7)
    forecast = forecast_ipca(FRAME, **MODEL, weights="w", min_periods=27)
    assert_allclose(forecast.r2, forecast_ipca(repeated, **MODEL, min_periods=27).r2, atol=1e-7)


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_the_unit_of_the_weights_does_not_matter(unit):
    fits = [fit_ipca(FRAME.assign(w=FRAME["w"] * u), **MODEL, weights="w") for u in (1, unit)]
    assert_allclose(*(fit.portfolio_weights() for fit in fits), atol=1e-7)


def test_bad_weights_are_refused():
    with pytest.raises(InputError, match="negative"):
        fit_ipca(FRAME.assign(w=FRAME["w"] - 1), **MODEL, weights="w")
    with pytest.raises(InsufficientData, match="w has no values"):
        fit_ipca(FRAME.assign(w=0), **MODEL, weights="w")
    with pytest.raises(InputError, match="already has"):
        fit_ipca(PANEL.reduced(), factors=2, weights="w")


@pytest.mark.parametrize(
    "options",
    [{}, {"intercept": True, "weights": "w"}, {"intercept": True, "observable": OBSERVED}],
)
def test_weights_times_returns_are_the_portfolios_returns(options):
    fit = fit_ipca(FRAME, **MODEL, **options)
    for result in (fit, forecast_ipca(FRAME, **MODEL, **options, min_periods=26)):
        assert_allclose(
            summed(result.portfolio_weights(), FRAME["ret"]), result.portfolio_returns()
        )
    returns = fit.portfolio_returns(volatility=0.2, periods_per_year=4)
    assert returns["tangency"].std() * 2 == pytest.approx(0.2)


def test_the_portfolios_earn_the_factors_and_their_tangency():
    fit, forecast = fit_ipca(FRAME, **MODEL), forecast_ipca(FRAME, **MODEL, min_periods=24)
    assert_allclose(fit.portfolio_returns()[["F1", "F2"]], fit.factors)
    tangency = out_of_sample_tangency(forecast.factors, forecast.histories()).returns
    assert_allclose(forecast.portfolio_returns(), forecast.factors.join(tangency))
    assert_allclose(forecast.since(27).portfolio_returns(), forecast.portfolio_returns().loc[27:])


def test_the_pure_alpha_portfolio_is_that_of_kelly_pruitt_and_su():
    fit = fit_ipca(FRAME, **MODEL, intercept=True)
    z = FRAME.loc[FRAME["period"] == 7, NAMES]
    expected = z.to_numpy() @ np.linalg.solve(z.T @ z, fit.alpha_loadings)
    assert_allclose(fit.portfolio_weights().loc[z.index, "pure_alpha"], expected)


@pytest.mark.parametrize(("factors", "observable"), [(2, None), (1, OBSERVED), (0, OBSERVED)])
def test_the_pure_alpha_portfolio_has_no_beta_even_in_singular_periods(factors, observable):
    frame = FRAME.query("period != 3 or asset < 5")
    frame = frame.assign(z2=frame["z2"].mask(frame["period"] == 4, 0.0))
    fit = fit_ipca(frame, **MODEL | {"factors": factors}, intercept=True, observable=observable)
    weights = fit.portfolio_weights()["pure_alpha"]
    assert_allclose(summed(fit.betas, weights, frame), np.zeros(fit.factors.shape), atol=1e-10)
    assert 0 < weights.abs().groupby(frame["period"]).max().min() < weights.abs().max() < 10


def test_the_pure_alpha_portfolio_earns_a_planted_alpha_out_of_sample():
    def t_statistic(alpha):
        panel = simulate("balanced", 1, periods=80, factors=2, alpha=alpha).reduced()
        forecast = forecast_ipca(panel, factors=2, intercept=True, min_periods=40, starts=2)
        returns = forecast.portfolio_returns()["pure_alpha"]
        return returns.mean() / returns.sem()

    assert abs(t_statistic(0.0)) < 2.5 < 5 < t_statistic(0.3)


def test_out_of_sample_weights_are_known_before_the_returns():
    options = MODEL | {"intercept": True, "weights": "w"}
    forecast = forecast_ipca(FRAME, **options, min_periods=26)
    rows = FRAME[FRAME["period"] == 27].drop(columns="ret")
    held = forecast.portfolio_weights().loc[rows.index]
    assert_allclose(held, forecast.window(27).predict_weights(rows))
    past, names = fit_ipca(FRAME.query("period < 27"), **options), ["tangency", "pure_alpha"]
    assert_allclose(held[names], past.predict_weights(rows)[names], atol=1e-7)
    assert_allclose(forecast.expected[held.dropna().index], past.predict(rows)[rows["w"] > 0], 1e-5)
    with pytest.raises(InsufficientData, match="27 has fewer"):
        past.predict_weights(rows[rows["w"] > 0][:1])
