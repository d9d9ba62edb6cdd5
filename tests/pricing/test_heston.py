import numpy as np
import pytest
import QuantLib as ql
from scipy.stats import lognorm

from optrisk.errors import InputError
from optrisk.pricing.heston import HestonModel

PAPER = HestonModel(years=91 / 365, rate=0.05, v0=0.15, kappa=3, theta=0.2, sigma=0.1, rho=0.8)
MODELS = [
    PAPER,
    HestonModel(years=7 / 365, rate=0.0, v0=0.02, kappa=2, theta=0.04, sigma=0.6, rho=-0.7),
    HestonModel(years=2.0, rate=0.03, v0=0.04, kappa=1.5, theta=0.04, sigma=0.8, rho=-0.9),
    HestonModel(years=1.0, rate=-0.01, v0=0.5, kappa=0.5, theta=0.3, sigma=1.0, rho=0.7),
]
TODAY = ql.Date(3, 1, 2000)


def quantlib_prices(model, kind, strikes):
    ql.Settings.instance().evaluationDate = TODAY
    rate, dividends = (
        ql.YieldTermStructureHandle(ql.FlatForward(TODAY, level, ql.Actual365Fixed()))
        for level in (model.rate, 0.0)
    )
    dynamics = model.v0, model.kappa, model.theta, model.sigma, model.rho
    process = ql.HestonProcess(rate, dividends, ql.QuoteHandle(ql.SimpleQuote(100.0)), *dynamics)
    engine = ql.AnalyticHestonEngine(ql.HestonModel(process), 1e-13, 1_000_000)
    exercise = ql.EuropeanExercise(TODAY + round(model.years * 365))
    options = [ql.VanillaOption(ql.PlainVanillaPayoff(kind, k), exercise) for k in strikes]
    for option in options:
        option.setPricingEngine(engine)
    return np.array([option.NPV() for option in options])


@pytest.mark.parametrize("model", MODELS)
def test_prices_equal_quantlibs(model):
    strikes = 100 * np.exp(model.total_vol * np.linspace(-3, 3, 7))
    calls, puts = model.prices(100, strikes)
    assert calls == pytest.approx(quantlib_prices(model, ql.Option.Call, strikes), abs=1e-7)
    assert puts == pytest.approx(quantlib_prices(model, ql.Option.Put, strikes), abs=1e-7)


@pytest.mark.parametrize("model", MODELS)
def test_the_density_is_the_curvature_of_quantlibs_prices(model):
    x, step = np.exp(model.total_vol * np.linspace(-2, 2, 5)), 1e-3 * model.total_vol
    calls = [quantlib_prices(model, ql.Option.Call, 100 * (x + n * step)) for n in (-1, 0, 1)]
    curvature = np.diff(calls, 2, axis=0)[0] / 100 / step**2
    assert model.density(x) == pytest.approx(np.exp(model.rate * model.years) * curvature, abs=2e-5)


def test_the_density_has_unit_mass_and_the_forward_as_its_mean():
    x = np.linspace(0.1, 6, 1200)
    pdf = PAPER.density(x)
    assert np.trapezoid(pdf, x) == pytest.approx(1, abs=1e-9)
    assert np.trapezoid(x * pdf, x) == pytest.approx(np.exp(0.05 * PAPER.years), abs=1e-9)


def test_a_steady_variance_gives_the_lognormal():
    model = HestonModel(years=0.5, rate=0.02, v0=0.09, kappa=2, theta=0.04, sigma=1e-3, rho=0)
    x, total = np.linspace(0.5, 2, 16), model.total_vol
    exact = lognorm(total, scale=np.exp(0.01 - total**2 / 2)).pdf(x)
    assert model.density(x) == pytest.approx(exact, abs=1e-5)


def test_a_density_too_peaked_to_invert_is_refused():
    model = HestonModel(years=1.0, rate=0, v0=0.001, kappa=0.01, theta=0.001, sigma=2, rho=-0.99)
    with pytest.raises(InputError, match="lower sigma"):
        model.density(np.array([1.0]))
