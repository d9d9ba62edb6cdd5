import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy.stats import norm

from optrisk.density.fit import fit_chains
from optrisk.density.methods.cgp import estimator, fast
from optrisk.density.methods.cgp.settings import Cgp
from optrisk.density.metrics import DECILES, METRICS
from optrisk.density.registry import method_named
from optrisk.market.reading.quotes import read_quotes, tidy_quotes
from optrisk.options.chains import Chains
from optrisk.options.day import with_market
from support.cgp_chains import MODEL, random_chains, sides_of
from support.chains import black_scholes_chain, stack

WIDE = np.linspace(50, 170, 61)


@pytest.mark.parametrize("solver", ["fast", "reference"])
@pytest.mark.parametrize("kernel", ["squared_exponential", "matern52"])
def test_black_scholes_prices_give_the_lognormal(solver, kernel):
    vol, rate, years = 0.3, 0.05, 91 / 365
    quotes = black_scholes_chain(WIDE, vol=vol, rate=rate, days=91)
    fitted = fit_chains(quotes, method_named("cgp"), solver=solver, kernel=kernel)
    got, total, growth = fitted.metrics.iloc[0], vol * np.sqrt(years), np.exp(rate * years)
    deciles = growth * np.exp(total * norm.ppf(np.arange(1, 10) / 10) - total**2 / 2) - 1
    assert got[DECILES].to_numpy(float) == pytest.approx(deciles, abs=2e-3)
    assert got["es"] == pytest.approx(1 - growth * norm.cdf(norm.ppf(0.1) - total) / 0.1, abs=2e-3)
    assert got["vol"] == pytest.approx(growth * np.sqrt(np.expm1(total**2) / years), rel=0.02)
    assert got["raw_mass"] == pytest.approx(1, abs=0.01)
    assert fitted.quotes["fitted"].to_numpy() == pytest.approx(fitted.quotes["ask"], abs=0.02)


def test_density_is_spliced_at_spot_from_puts_below_and_calls_above():
    growth = np.array([1.25])
    x = np.linspace(0, 2.5, 11)[None]
    grid, pdf = estimator.hybrid_density(calls=x**2, puts=3 * x**2, growth=growth)
    assert grid == pytest.approx(x)
    assert pdf[0] == pytest.approx(1.25 * np.array([0, 6, 6, 6, 6, 2, 2, 2, 2, 2, 0]))


def test_the_slopes_give_each_tail_whatever_the_other_side_says():
    x = np.linspace(0, 2, 201)

    def put(mean):  # Bachelier's, with a deviation of 0.1.
        return (x - mean) * norm.cdf(x, mean, 0.1) + 0.01 * norm.pdf(x, mean, 0.1)

    calls = put(1.02) + 1.02 - x
    _, [pdf] = estimator.density_from_slopes(calls[None], put(1)[None], np.ones(1), np.full(1, 0.1))
    cdf = 0.01 * (np.cumsum(pdf) - pdf / 2)
    assert cdf[:85] == pytest.approx(norm.cdf(x[:85], 1, 0.1), abs=5e-4)
    assert cdf[116:201] == pytest.approx(norm.cdf(x[116:], 1.02, 0.1), abs=5e-4)
    assert cdf[100] == pytest.approx((0.5 + norm.cdf(-0.2)) / 2, abs=5e-4)


@pytest.mark.parametrize(("vol", "days"), [(0.2, 30), (0.5, 180)])
def test_the_length_scale_is_root_two_deviations_on_the_unit_interval(vol, days):
    quotes = black_scholes_chain(WIDE, vol=vol, days=days)
    free, fixed = (
        fit_chains(quotes, method_named("cgp"), filters=None, **options).metrics.iloc[0]
        for options in ({}, {"length_scale": (0.3, 0.3)})
    )
    expected = np.sqrt(2) * vol * np.sqrt(days / 365) / 2
    assert [free["call_length_scale"], free["put_length_scale"]] == pytest.approx(
        [expected] * 2, 1e-5
    )
    assert fixed["put_length_scale"] == 0.3


@pytest.mark.parametrize(("vol", "days"), [(0.5, 180), (0.8, 180), (0.4, 360)])
def test_a_wide_density_keeps_its_tail_beyond_the_last_knot(vol, days):
    quotes = black_scholes_chain(np.arange(20, 300, 5.0), vol=vol, rate=0.0, days=days)
    got = fit_chains(quotes, method_named("cgp"), filters=None).metrics.iloc[0]
    years = days / 365
    assert got["mean"] == pytest.approx(0, abs=0.003)
    assert got["vol"] == pytest.approx(np.sqrt(np.expm1(vol**2 * years) / years), rel=0.03)


@pytest.mark.parametrize("days", [7, 30])
def test_the_solvers_leftovers_do_not_fatten_a_narrow_density(days):
    quotes = black_scholes_chain(np.arange(80, 120, 0.2), vol=0.12, days=days)
    quotes = quotes[quotes["ask"] > 0.003]
    got = fit_chains(quotes, method_named("cgp"), filters=None).metrics.iloc[0]
    assert got["kurt"] == pytest.approx(3, abs=0.4)


def test_quotes_that_stop_short_widen_the_published_density_but_not_ours():
    vol, years, random = 0.3, 30 / 365, np.random.default_rng(0)
    chains = []
    for number in range(30):
        chain = black_scholes_chain(
            np.arange(82.5, 121, 2.5), vol=vol, rate=0.0, days=30, underlying=f"T{number:02}"
        )
        mid = chain["ask"] + 0.04 * random.standard_normal(len(chain))
        chains.append(chain.assign(bid=mid, ask=mid))
    true = 1 - np.exp(vol * np.sqrt(years) * norm.ppf(0.1) - vol**2 * years / 2)
    ours, published = (
        fit_chains(stack(chains), method_named("cgp", literal), filters=None).metrics["var"].mean()
        for literal in (False, True)
    )
    assert ours == pytest.approx(true, rel=0.01)
    assert published > 1.03 * true


@pytest.mark.parametrize(("matern", "as_published"), [(False, False), (False, True), (True, True)])
@pytest.mark.slow
def test_every_constraint_of_equation_8_holds(matern, as_published):
    sides, codes = sides_of(Chains.from_frame(random_chains(15 if matern else 150)), as_published)
    prices = fast.fit_sides(sides, MODEL._replace(matern=matern)).knot_prices
    assert not codes.any()
    assert (prices >= 0).all()
    assert (np.diff(prices[sides.is_call]) <= 0).all()
    assert (np.diff(prices[~sides.is_call]) >= 0).all()
    assert (np.diff(prices, 2) >= -1e-14).all()


@pytest.mark.parametrize("unit", [1e-3, 7.3, 1e4])
def test_results_do_not_depend_on_the_price_unit(unit):
    quotes = random_chains(30)
    scaled = quotes.assign(**{c: quotes[c] * unit for c in ("strike", "bid", "ask", "spot")})
    first, second = (
        fit_chains(q, method_named("cgp"), filters=None).metrics for q in (quotes, scaled)
    )
    assert len(first) == 30
    pd.testing.assert_frame_equal(first[METRICS], second[METRICS], rtol=1e-9, atol=1e-9)


def test_results_do_not_depend_on_row_order():
    quotes = random_chains(10).query("bid > 0")
    shuffled = quotes.sample(frac=1, random_state=0)
    first, second = (
        fit_chains(tidy_quotes(q).quotes, method_named("cgp"), filters=None).metrics
        for q in (quotes, shuffled)
    )
    assert len(first) == 10
    pd.testing.assert_frame_equal(first, second, check_exact=True)


@pytest.mark.parametrize("name", ["cgp", "cgp_published", "cgp_matern"])
def test_results_do_not_depend_on_the_batch_or_the_number_of_jobs(name):
    quotes = random_chains(150)
    together = fit_chains(quotes, method_named(name), filters=None).metrics
    threaded = fit_chains(quotes, method_named(name), filters=None, jobs=3).metrics
    pd.testing.assert_frame_equal(together, threaded, check_exact=True)
    for row in (0, 77, 149):
        chain = quotes[quotes["underlying"] == together["underlying"][row]]
        alone = fit_chains(chain, method_named(name), filters=None).metrics
        pd.testing.assert_frame_equal(alone.set_axis([row]), together.loc[[row]], check_exact=True)


def test_quotes_without_a_price_or_beyond_the_knots_are_left_out():
    clean = black_scholes_chain(WIDE)
    extra = black_scholes_chain([101.0, 250.0])
    extra.loc[extra["strike"] == 101, "ask"] = np.nan
    first, second = (
        fit_chains(q, method_named("cgp"), filters=None) for q in (clean, stack([clean, extra]))
    )
    pd.testing.assert_frame_equal(first.metrics[METRICS], second.metrics[METRICS])
    assert second.quotes["fitted"].isna().tolist() == (second.quotes["strike"] == 250).tolist()


@pytest.mark.parametrize("solver", ["fast", "reference"])
def test_each_chain_that_cannot_be_fitted_gets_its_reason(solver):
    def chain(name):
        return black_scholes_chain(underlying=name)

    quotes = stack(
        [
            chain("CALLS").query("type == 'C'"),
            chain("FLAT").assign(bid=5.0, ask=5.0),
            chain("GOOD"),
            chain("ZERO").assign(bid=0.0, ask=0.0),
        ]
    )
    quotes = with_market(quotes, checks=False)
    fitted = fit_chains(quotes, method_named("cgp"), filters=None, solver=solver)
    assert fitted.metrics["underlying"].tolist() == ["GOOD"]
    assert fitted.skipped["reason"].tolist() == [estimator.MESSAGES[code] for code in (1, 5, 3)]


def test_too_long_a_side_is_refused():
    quotes = black_scholes_chain(np.linspace(50, 150, estimator.MAX_QUOTES + 1))
    fits = estimator.fit(Chains.from_frame(quotes), **Cgp().model_dump())
    assert fits.reasons == [estimator.MESSAGES[2]]


def test_bounds_must_be_in_order():
    with pytest.raises(ValidationError, match="lower bound first"):
        Cgp(length_scale=(1.0, 0.1))


@pytest.mark.slow
@pytest.mark.parametrize(("method", "least", "most"), [("cgp", 0, 3.2), ("cgp_published", 7, 8)])
def test_known_densities_are_recovered(shared_data, method, least, most):
    folder = shared_data / "known-truth"
    truth = pd.read_csv(folder / "truth.csv", index_col="underlying")
    metrics = fit_chains(read_quotes(folder / "quotes.csv").quotes, method_named(method)).metrics
    assert len(metrics) == len(truth)
    misses = (metrics.set_index("underlying")[DECILES] - truth[DECILES]).abs().mean(axis=1)
    by_suite = (100 * misses / truth["sd"]).groupby(truth["suite"]).mean()
    assert least < by_suite.mean() < most


@pytest.mark.slow
def test_every_illiquid_stock_chain_that_passes_the_filters_is_fitted(shared_data):
    fitted = fit_chains(
        read_quotes(shared_data / "real/stocks-2025-05.parquet").quotes, method_named("cgp")
    )
    assert len(fitted.metrics) > 1300
    assert not fitted.skipped["reason"].isin(estimator.MESSAGES.values()).any()
