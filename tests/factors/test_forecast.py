import numpy as np
import pandas as pd
import pytest

from benchmarks.studies.ipca_panels import simulate
from optrisk.errors import InputError, InsufficientData
from optrisk.factors import fit_ipca, forecast_ipca
from optrisk.stats.tangency import out_of_sample_tangency

PANEL = simulate("greeks", 0, periods=30, assets=60)
FRAME = PANEL.frame
MODEL = {"returns": "ret", "time": "period", "characteristics": PANEL.characteristics, "factors": 2}


def test_each_forecast_comes_from_a_fit_to_earlier_periods():
    forecast = forecast_ipca(FRAME, min_periods=25, **MODEL)
    assert list(forecast.periods) == [25, 26, 27, 28, 29]
    errors = []
    for period, history in zip(forecast.periods, forecast.histories(), strict=True):
        past = fit_ipca(FRAME[FRAME["period"] < period], **MODEL)
        rows = FRAME[FRAME["period"] == period]
        betas = rows[PANEL.characteristics] @ past.loadings
        factors = np.linalg.lstsq(betas, rows["ret"])[0]
        turn = past.loadings.T @ forecast.window(period).loadings
        np.testing.assert_allclose(turn.T @ turn, np.eye(2), atol=1e-9)
        pd.testing.assert_frame_equal(history, past.factors @ turn)
        np.testing.assert_allclose(forecast.factors.loc[period], factors @ turn)
        fits = pd.DataFrame({"total": betas @ factors, "predictive": betas @ past.factors.mean()})
        np.testing.assert_allclose(forecast.expected[rows.index], fits["predictive"])
        errors.append(fits.sub(rows["ret"], axis=0))
    for skipped, part in [(0, forecast), (2, forecast.since(27))]:
        squares = pd.concat(errors[skipped:]) ** 2
        r2 = 1 - squares.sum() / (FRAME.loc[squares.index, "ret"] ** 2).sum()
        np.testing.assert_allclose(part.r2[["total", "predictive"]], r2)
        assert part.fitted.count() == len(squares)
        assert len(part.window(28).periods) == 28


@pytest.mark.parametrize("intercept", [False, True])
def test_changing_the_future_changes_nothing_known_before_it(intercept):
    generator = np.random.default_rng(0)
    changed = FRAME.query("period < 28").copy()
    changed.loc[changed["period"] >= 24, "ret"] *= -50
    later = changed["period"] > 24
    changed.loc[later, PANEL.characteristics] = generator.normal(size=(later.sum(), 15))
    one, other = (
        forecast_ipca(frame, min_periods=20, intercept=intercept, **MODEL)
        for frame in (FRAME, changed)
    )
    known = FRAME.index[FRAME["period"] <= 24]
    pd.testing.assert_series_equal(one.expected[known], other.expected[known], check_exact=True)
    pd.testing.assert_frame_equal(one.factors.loc[:23], other.factors.loc[:23], check_exact=True)
    first, second = (out_of_sample_tangency(f.factors, f.histories()) for f in (one, other))
    pd.testing.assert_frame_equal(first.weights.loc[:24], second.weights.loc[:24], check_exact=True)
    assert not np.allclose(first.weights.loc[25], second.weights.loc[25])


def test_text_periods_must_sort_in_time_order():
    months = pd.date_range("2019-01-01", periods=30, freq="MS")[FRAME["period"]]
    iso = forecast_ipca(FRAME.assign(period=months.strftime("%Y-%m")), min_periods=29, **MODEL)
    assert list(iso.periods) == ["2021-06"]
    with pytest.raises(InputError, match="time order"):
        forecast_ipca(FRAME.assign(period=months.strftime("%m/%d/%Y")), min_periods=29, **MODEL)


def test_a_window_that_cannot_be_fitted_is_named():
    for min_periods in (2, 30):
        with pytest.raises(InsufficientData, match="first window"):
            forecast_ipca(FRAME, min_periods=min_periods, **MODEL)
    late = FRAME.assign(vega=FRAME["vega"] * (FRAME["period"] > 22))
    with pytest.raises(InputError, match=r"window before 20.*vega is always zero"):
        forecast_ipca(late, min_periods=20, **MODEL)


def test_factors_of_equal_size_and_no_mean_form_one_series():
    rng = np.random.default_rng(0)
    truth, period = rng.normal(0, 0.04, (60, 2)), np.repeat(range(60), 50)
    frame = pd.DataFrame(rng.normal(size=(3000, 3)), columns=["a", "b", "c"]).assign(t=period)
    frame["r"] = (frame[["a", "b"]] * truth[period]).sum(axis=1) + rng.normal(0, 0.01, 3000)
    model = {"returns": "r", "time": "t", "characteristics": ["a", "b", "c"], "factors": 2}
    forecast = forecast_ipca(frame, min_periods=10, **model)
    first = forecast.window(10).loadings.loc[["a", "b"]]
    np.testing.assert_allclose(forecast.factors, truth[10:] @ first.to_numpy(), atol=0.01)

    # The portfolio is that of each window's own factors.
    fits = [fit_ipca(frame[frame["t"] < end], **model) for end in range(55, 60)]
    late = forecast.since(55)
    own = [
        fit.loadings.T @ late.window(end).loadings @ late.factors.loc[end]
        for end, fit in enumerate(fits, 55)
    ]
    pd.testing.assert_series_equal(
        out_of_sample_tangency(late.factors, late.histories()).returns,
        out_of_sample_tangency(pd.DataFrame(own, late.periods), [f.factors for f in fits]).returns,
    )
