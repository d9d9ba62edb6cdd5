import numpy as np
import pandas as pd
import pytest

from optrisk.errors import FitError, InsufficientData
from optrisk.factors import fit_ipca, forecast_ipca, prepare_panel

NAMES = ["size", "value", "noise", "momentum"]
MODEL = {"returns": "ret", "time": "month", "characteristics": [*NAMES, "const"]}


def panel_without_momentum(seed, months=range(12), momentum_risk=0.0):
    rng = np.random.default_rng(seed)
    raw = pd.DataFrame(rng.normal(size=(1200, 4)), columns=NAMES)
    raw["month"] = month = np.repeat(range(40), 30)
    raw["ret"] = rng.normal(0, 0.04, 40)[month] * (1 + 0.3 * raw["size"])
    raw["ret"] += rng.normal(0, 0.03, 1200)
    raw["ret"] += momentum_risk * rng.normal(size=40)[month] * raw["momentum"]
    raw["momentum"] = raw["momentum"].mask(raw["month"].isin(months))
    return prepare_panel(raw, time="month", characteristics=NAMES).assign(const=1.0)


def test_a_factor_that_the_first_year_cannot_measure_is_refused():
    panel = panel_without_momentum(18)  # Unguarded, its predictive R² is -34%.
    message = r"rests on momentum.* 0, 1, 2 and 9 more \(to 11\).*Leave out those periods"
    with pytest.raises(FitError, match=message):
        forecast_ipca(panel, **MODEL, factors=2, min_periods=20)
    with pytest.raises(FitError, match=message):
        fit_ipca(panel.query("month < 20"), **MODEL, factors=2)
    later = forecast_ipca(panel.query("month >= 12"), **MODEL, factors=2, min_periods=8)
    assert abs(later.r2.predictive) < 0.2


def test_a_dummy_that_is_zero_in_some_periods_is_no_fault():
    rng = np.random.default_rng(0)
    month = np.repeat(range(70), 200)
    panel = pd.DataFrame(rng.normal(size=(len(month), 3)), columns=NAMES[:3])
    panel = panel.assign(month=month, const=1.0, momentum=1.0 * (rng.random(len(month)) < 0.3))
    panel["ret"] = rng.normal(0.01, 0.04, 70)[month] * (1 + 0.3 * panel["size"])
    panel["ret"] += rng.normal(0, 0.05, len(month))
    yearly = panel.assign(momentum=panel["momentum"] * (month % 12 == 0))
    assert abs(forecast_ipca(yearly, **MODEL, factors=1, min_periods=28).r2.predictive) < 0.1
    panel["momentum"] *= month != 50
    panel["ret"] += rng.normal(0.01, 0.04, 70)[month] * panel["momentum"]
    assert 0 < fit_ipca(panel, **MODEL, factors=2).r2.predictive < 0.1


def test_a_first_window_that_hardly_has_a_characteristic_is_refused():
    with pytest.raises(InsufficientData, match=r"lacks momentum.*\(to 11\).*in 6 periods"):
        forecast_ipca(panel_without_momentum(0), **MODEL, factors=2, min_periods=14)


def test_forecasts_are_sound_or_refused():
    r2 = []
    for seed in range(20):
        try:
            forecast = forecast_ipca(
                panel_without_momentum(seed), **MODEL, factors=2, min_periods=20
            )
        except FitError as error:
            assert "momentum" in str(error)
        else:
            r2.append(forecast.r2.predictive)
    assert len(r2) >= 10
    assert min(r2) > -0.2  # Returns have a mean of zero.
