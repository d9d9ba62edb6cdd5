"""The attribution against exact repricing, and its inputs against known surfaces."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from optrisk.market import calendar
from optrisk.papers.ipca.panels.carr_wu import residuals, trailing_moments
from optrisk.papers.ipca.panels.surface import surface_moments, surface_points, volatility_drift
from optrisk.pricing.greeks import greeks

TODAY, TOMORROW = pd.to_datetime(["2011-03-01", "2011-03-02"])


def test_each_term_explains_more_of_an_exact_repricing():
    random = np.random.default_rng(0)
    strike, days = random.uniform(850, 1150, 2000), random.integers(60, 365, 2000)
    d_spot, d_vol = random.normal(0, [[0.004], [0.015]], (2, 2000))
    now = greeks(1000, strike, days / 365, 0, 0, 0.2, True)
    then = greeks(1000 * (1 + d_spot), strike, (days - 1) / 365, 0, 0, 0.2 * (1 + d_vol), True)
    options = pd.DataFrame(
        {"strike": strike, "ttm": days, "gamma": now.gamma, "spot_change": d_spot}
    ).assign(
        ret=(then.price - now.price) / 1000 - now.delta * d_spot,
        vol_change=d_vol,
        **{"date": TODAY, "end": TOMORROW, "spot": 1000.0, "impvol": 0.2},
        **{"drift": 0.0, "variance": 0.04, "vol_variance": 0.0, "covariance": 0.0},
    )
    left = (residuals(options) ** 2).mean() / (options["ret"] ** 2).mean()
    assert left.is_monotonic_decreasing
    assert left["R1"] > 1e-2 and left["R4"] < left["R3"] / 5


def test_an_expected_change_is_no_part_of_the_attribution():
    """If I² = σ² + 2μI²τ + ω²z₊z₋ + 2γz₊, the expected terms add up to theta."""
    drift, vol_variance, covariance, years, log_strike = 0.1, 0.8, -0.1, 0.4, np.log(0.9)
    z_plus, z_minus = log_strike + 0.02 * years, log_strike - 0.02 * years
    variance = 0.04 * (1 - 2 * drift * years) - vol_variance * z_plus * z_minus
    variance -= 2 * covariance * z_plus
    put = greeks(1000, 900, years, 0, 0, 0.2, False)
    option = {"date": TODAY, "end": TOMORROW, "spot": 1000, "strike": 900, "ttm": 146}
    option |= {"impvol": 0.2, "gamma": float(put.gamma), "spot_change": 0.0, "vol_change": 0.0}
    option |= {"drift": drift, "variance": variance, "ret": float(put.theta) / 365 / 1000}
    option |= {"vol_variance": vol_variance, "covariance": covariance}
    assert residuals(pd.DataFrame([option]))["R4"].item() == pytest.approx(0, abs=1e-15)


def test_the_drift_inverts_the_models_term_structure():
    near, far = np.array([0.1]), np.array([0.3])
    vols = (0.2 / np.sqrt(1 - 2 * 0.35 * years) for years in (near, far))
    assert volatility_drift(*vols, near, far) == pytest.approx(0.35)


def surface(days=(30, 60, 91, 182, 365)):
    slopes = {"C": 0.004, "P": -0.002}
    nodes = product(slopes, days, np.arange(0.2, 0.81, 0.1))
    points = pd.DataFrame(nodes, columns=["type", "days", "delta"]).assign(date=TODAY)
    return points.assign(implied_vol=0.2 + points["type"].map(slopes) * np.sqrt(points["days"]))


def test_each_option_reads_a_60_day_window_of_its_own_types_surface():
    options = pd.DataFrame({"type": list("CCP"), "ttm": [10, 100, 360], "delta": [0.1, 0.4, -0.3]})
    moments = surface_moments(options.assign(date=TODAY), surface())
    slope, near = np.array([0.004, 0.004, -0.002]), np.array([30, 70, 305])
    vols = (0.2 + slope * np.sqrt(days) for days in (near, near + 60))
    drift = volatility_drift(*vols, near / 365, (near + 60) / 365)
    np.testing.assert_allclose(moments["drift"], drift)
    np.testing.assert_allclose(moments["variance"], (0.2 + slope * np.sqrt(30)) ** 2)
    two_maturities = surface_moments(options.assign(date=TODAY), surface(days=(30, 365)))
    assert two_maturities.isna().all(axis=None)


def test_quotes_stand_in_only_on_days_without_a_supplied_surface():
    quotes = pd.DataFrame({"date": [TODAY, TOMORROW], "type": "C", "ttm": 30, "delta": 0.5})
    points = surface_points(quotes.assign(impvol=0.9), surface())
    assert list(points.query("implied_vol == 0.9")["date"]) == [TOMORROW]
    assert len(points) == len(surface()) + 1


def test_trailing_moments_use_calendar_windows_of_finished_changes():
    days = calendar.trading_days("2011-01-03", "2011-06-30")
    random = np.random.default_rng(0)
    history = pd.DataFrame(
        {"date": days[:-1], "end": days[1:], "cycle": 1, "type": "P", "strike": 9}
    )
    history[["spot_change", "vol_change"]] = random.normal(size=(len(history), 2))
    history = history[random.random(len(history)) < 0.8]
    moments = trailing_moments(history, history)

    changes = history.set_index("end").reindex(days)
    variance = changes["vol_change"].rolling(63, 21).var()
    covariance = changes["vol_change"].rolling(21, 10).cov(changes["spot_change"])
    np.testing.assert_allclose(moments["vol_variance"], 252 * variance[history["date"]])
    np.testing.assert_allclose(moments["covariance"], 252 * covariance[history["date"]])
