"""The pricing of the simulated market, against formulas and draws that do not use it."""

import numpy as np
import pytest

from optrisk.market.simulated.drivers import (
    DRIVER,
    MARKET_DRIVERS,
    STEPS_PER_YEAR,
    draw_paths,
    long_run_variance,
    make_drivers,
)
from optrisk.market.simulated.transform import (
    EXPOSURE,
    HORIZON,
    compensator,
    cumulant,
    put_values,
)
from optrisk.pricing.black import black_prices

STRIKES = np.array([0.6, 0.8, 0.9, 0.97, 1.0, 1.03, 1.1, 1.25, 1.6])


def exposed(drivers, exposure, variance):
    row = np.empty(len(drivers), dtype=EXPOSURE)
    for name in DRIVER.names:
        row[name] = drivers[name]
    row["exposure"], row["variance"] = exposure, variance
    return row


def horizon(days, normal_variance=0.0, announcements=0, surprise=0.0):
    return np.array([(days, normal_variance, announcements, surprise)], dtype=HORIZON)


def puts(horizons, row):
    return put_values(horizons, row[None], np.array([0, len(STRIKES)]), STRIKES)


def cumulant_day_by_day(driver, z, days):
    def one_day(power, carried):
        tilt = carried + driver["leverage"] * power
        jump = np.exp(power * driver["jump_mean"] + 0.5 * (power * driver["jump_sd"]) ** 2)
        slope = driver["persistence"] * tilt / (1 - driver["scale"] * tilt)
        slope += 0.5 * driver["diffusion"] * power**2 + driver["jump_rate"] * (jump - 1)
        return np.array([-driver["order"] * np.log(1 - driver["scale"] * tilt), slope])

    level = slope = 0.0
    for _ in range(days):
        step, slope = one_day(z * driver["exposure"], slope) - z * one_day(driver["exposure"], 0.0)
        level += step
    return level + slope * driver["variance"]


@pytest.mark.parametrize("seed", range(20))
def test_the_closed_form_equals_the_daily_recursion(seed):
    rng = np.random.default_rng(seed)
    row = exposed(MARKET_DRIVERS, rng.uniform(0.4, 1.7), rng.exponential(1e-4, 3))
    days, z = int(rng.integers(1, 520)), complex(rng.choice([0, 1, 4]), rng.exponential(30))
    expected = sum(cumulant_day_by_day(driver, z, days) for driver in row)
    assert cumulant(horizon(days)[0], row, z) == pytest.approx(expected, rel=1e-8, abs=1e-9)


def test_the_forward_is_the_mean():
    row = exposed(MARKET_DRIVERS, 1.3, 2e-4)
    assert abs(cumulant(horizon(200, 0.01, 3, 0.05)[0], row, 1 + 0j)) < 1e-11


@pytest.mark.parametrize("total_vol", [0.004, 0.1, 0.9])
def test_a_normal_term_alone_gives_blacks_prices(total_vol):
    got = puts(horizon(1, total_vol**2), exposed(MARKET_DRIVERS, 0.0, 0.0))
    assert got == pytest.approx(black_prices(1.0, STRIKES, total_vol, False), abs=1e-8)


def test_an_announcement_gives_a_mixture_of_two_black_prices():
    forwards = np.exp([[-0.08], [0.08]]) / np.cosh(0.08)
    expected = black_prices(forwards, STRIKES, 0.03, False).mean(axis=0)
    got = puts(horizon(5, 0.03**2, 1, 0.08), exposed(MARKET_DRIVERS, 0.0, 0.0))
    assert got == pytest.approx(expected, abs=1e-8)


def test_a_driver_is_hestons_model_in_daily_steps():
    ql = pytest.importorskip("QuantLib")
    vol, reversion, order, correlation, start = 0.2, 2.0, 1.5, -0.7, 0.06
    driver = make_drivers(
        vol=[vol],
        reversion=reversion,
        order=order,
        correlation=correlation,
        jumps=0.0,
        jump_mean=0.0,
        jump_sd=0.0,
    )
    today = ql.Settings.instance().evaluationDate
    flat = ql.YieldTermStructureHandle(ql.FlatForward(today, 0.0, ql.Actual365Fixed()))
    spot, vol_of_vol = ql.QuoteHandle(ql.SimpleQuote(1.0)), vol * np.sqrt(2 * reversion / order)
    process = ql.HestonProcess(flat, flat, spot, start, reversion, vol**2, vol_of_vol, correlation)
    expected = []
    for strike in STRIKES:
        payoff = ql.PlainVanillaPayoff(ql.Option.Put, strike)
        option = ql.VanillaOption(payoff, ql.EuropeanExercise(today + 365))
        option.setPricingEngine(ql.AnalyticHestonEngine(ql.HestonModel(process)))
        expected.append(option.NPV())
    got = puts(horizon(STEPS_PER_YEAR), exposed(driver, 1.0, start / STEPS_PER_YEAR))
    assert got == pytest.approx(expected, abs=2e-4)


def test_prices_are_the_mean_payoffs_of_drawn_paths():
    paths, days, rng = 40_000, 21, np.random.default_rng(1)
    row = exposed(MARKET_DRIVERS, 1.4, 1.5 * long_run_variance(MARKET_DRIVERS))
    log_return = np.zeros(paths)
    for k, driver in enumerate(row):
        copies = MARKET_DRIVERS[np.full(paths, k)]
        drawn = draw_paths(copies, np.full(paths, driver["variance"]), days, rng)
        a, b = compensator(driver)
        log_return += (driver["exposure"] * drawn.shock - a - b * drawn.variance[:-1]).sum(axis=0)
    payoffs = np.maximum(STRIKES[:, None] - np.exp(log_return), 0.0)
    error = payoffs.std(axis=1) / np.sqrt(paths)
    assert np.all(np.abs(payoffs.mean(axis=1) - puts(horizon(days), row)) < 3.5 * error)
