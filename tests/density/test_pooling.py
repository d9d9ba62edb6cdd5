"""`joint` on a day's expiries together."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag

from optrisk.density import fit_densities, fit_density, fit_surface
from optrisk.density.methods.joint import pooling, surface_prior
from optrisk.errors import FitError
from support.surfaces import DATE, EXPIRIES, Process, worst_crossing

CRASHES = Process(crashes=0.8)
SPARSE = {"strikes": 8, "reach": 1.8, "spread": 0.1, "noise": 0.35}


def is_expiry(quotes, days):
    return quotes["expiry"] == DATE + pd.Timedelta(days=days)


def scaled(quotes, days, factor):
    """With one expiry's time values multiplied, as if it were quoted at another volatility."""
    other = Process(vol=0.25 * factor, crashes=0.8).quotes([days])
    return pd.concat([quotes[~is_expiry(quotes, days)], other], ignore_index=True)


def test_the_prediction_of_each_expiry_is_that_of_one_dense_gaussian_process():
    rng, days, size = np.random.default_rng(0), np.array([10.0, 40, 90, 300]), 39
    design = surface_prior.design_for(days, 0.02 * days**0.5, np.zeros((4, 0)), np.zeros(size))
    rows = rng.normal(0, 8, (4, 12, size))
    values = rng.normal(0, 1, (4, 12)) + np.matvec(rows, design.offsets)
    information = np.array([block_diag(1.0, own.T @ own) for own in rows])
    gradient = np.pad(np.matvec(rows.mT, values), ((0, 0), (1, 0)))
    readings = pooling.readings_of(0 * gradient, information, gradient, design, np.ones(4, bool))
    sizes = pooling.sizes_for(readings, design)
    means, covariances = pooling.predictions(readings, design, sizes)

    shape = np.linalg.inv(sizes.shape[:-1, :-1])
    loadings = np.vstack(design.loadings)
    mean = design.offsets.ravel() + loadings[:, -size:] @ shape @ sizes.shape[:-1, -1]
    whole = loadings @ block_diag(np.diag(sizes.variances), shape) @ loadings.T
    whole += np.kron(np.diag(sizes.own * design.own), surface_prior.OWN)
    for hidden in range(4):
        others = np.repeat(np.arange(4) != hidden, 12)
        seen, own = block_diag(*rows)[others], slice(size * hidden, size * (hidden + 1))
        gain = np.linalg.solve(seen @ whole @ seen.T + np.eye(36), seen @ whole[:, own]).T
        expected = mean[own] + gain @ (values.ravel()[others] - seen @ mean)
        np.testing.assert_allclose(means[hidden], expected, atol=1e-3)
        expected = whole[own, own] - gain @ seen @ whole[:, own]
        np.testing.assert_allclose(covariances[hidden], expected, atol=1e-4)


def test_sparse_expiries_gain_from_each_other_and_their_bands_stay_honest():
    errors, covered = {True: [], False: []}, []
    for seed in range(12):
        quotes = CRASHES.quotes(**SPARSE, seed=seed)
        for separate, found in errors.items():
            densities = fit_surface(quotes, separate=separate).expiries
            found += map(CRASHES.decile_error, densities)
        covered += [d.var_low < -CRASHES.quantile(d.days, 0.1) < d.var_high for d in densities]
    assert np.mean(errors[False]) < 0.92 * np.mean(errors[True])
    assert 0.8 <= np.mean(covered) < 1


def test_separate_fits_are_those_of_single_chains():
    quotes = CRASHES.quotes(noise=0.3)
    alone = fit_density(quotes[is_expiry(quotes, 44)])
    separate, together = (fit_surface(quotes, separate=one).expiries[1] for one in (True, False))
    assert separate.skew == pytest.approx(alone.skew, abs=1e-3)
    assert (alone.pooled, separate.pooled, together.pooled) == (0, 0, 1)


def test_a_result_depends_on_its_own_day_alone():
    days = [CRASHES.quotes(**SPARSE, seed=seed).assign(underlying=f"S{seed}") for seed in range(30)]
    many = fit_densities(pd.concat(days).sample(frac=1, random_state=0), horizons=30, jobs=2)
    one = fit_densities(days[27], horizons=[20, 30], jobs=1)
    for of_many, of_one in ((many.metrics, one.metrics), (many.horizons, one.horizons[1:])):
        of_many, of_one = (
            f.reset_index(drop=True) for f in (of_many.query("underlying == 'S27'"), of_one)
        )
        pd.testing.assert_frame_equal(of_many, of_one, check_exact=True)


@pytest.mark.parametrize("factor", [0.5, 0.8, 1.15, 1.6])
@pytest.mark.parametrize("days", [16, 44, 135])
def test_a_corrupt_expiry_does_not_bend_its_neighbours(days, factor):
    surface = fit_surface(scaled(CRASHES.quotes(noise=0.3), days, factor))
    sound = [density for density in surface.expiries if density.days != days]
    assert len(sound) == len(EXPIRIES) - 1
    assert max(map(CRASHES.decile_error, sound)) < 0.4
    assert worst_crossing(surface.expiries) < 0.5


def test_an_expiry_that_is_cheaper_than_the_one_before_is_listed_with_the_way_out():
    quotes = scaled(CRASHES.quotes(), 72, 0.5)
    skipped = fit_surface(quotes).skipped
    assert is_expiry(skipped, 72).tolist() == [True]
    assert "--separate" in skipped["reason"][0]
    assert fit_surface(quotes, separate=True).skipped.empty


def test_futures_may_have_less_variance_at_a_later_expiry():
    quotes = scaled(CRASHES.quotes(), 72, 0.5).drop(columns="dividend_yield")
    assert fit_surface(quotes, futures=True).skipped.empty


def test_expiries_a_day_apart_never_cross():
    crossings = {True: [], False: []}
    for seed in range(6):
        process = Process(vol=0.2 + 0.1 * seed, crashes=1.0)
        quotes = process.quotes([30, 31, 32, 200, 201, 400], **SPARSE, seed=seed)
        for separate, found in crossings.items():
            surface = fit_surface(quotes, separate=separate)
            assert surface.skipped.empty
            found.append(worst_crossing(surface.expiries))
    assert max(crossings[False]) < 0.1 < 1 < np.median(crossings[True])


def test_fitted_prices_are_those_of_the_density_after_it_is_put_in_order():
    quotes = scaled(CRASHES.quotes([71, 72]), 72, 0.985)
    surface = fit_surface(quotes)
    assert worst_crossing(fit_surface(quotes, separate=True).expiries) > 1
    assert worst_crossing(surface.expiries) < 0.1
    for density in surface.expiries:
        puts = density.quotes.query("type == 'P'")
        gains = np.maximum(puts[["strike"]].to_numpy() - density.spot * density.x, 0)
        prices = density.discount * np.trapezoid(gains * density.pdf, density.x)
        np.testing.assert_allclose(puts["fitted"], prices, atol=0.002)


def test_a_default_is_kept_at_every_expiry_and_between_them():
    process = Process(vol=0.5, default=0.15)
    surface = fit_surface(process.quotes([44, 135, 226, 317], strikes=25, reach=4, noise=0.3))
    for density in [*surface.expiries, surface.at(90), surface.at(270)]:
        true = process.cdf(density.days, 0.1)
        assert density.prob_below(ret=-0.9) == pytest.approx(true, rel=0.05)


@pytest.mark.parametrize(("flat", "least", "most"), [(True, 0.5, 0.93), (False, 0.97, 1.05)])
def test_errors_are_taken_to_be_flat_only_where_they_are(monkeypatch, flat, least, most):
    def errors(seed):
        quotes, rng = CRASHES.quotes(strikes=30, spread=0.1), np.random.default_rng(seed)
        size, half = len(quotes), (quotes["ask"] - quotes["bid"]) / 2
        miss = half * (rng.uniform(-0.7, 0.7, size) if flat else rng.normal(0, 0.3, size))
        quotes = quotes.assign(bid=(quotes["bid"] + miss).clip(0), ask=quotes["ask"] + miss)
        return list(map(CRASHES.decile_error, fit_surface(quotes).expiries))

    chosen = np.mean(list(map(errors, range(5))))
    monkeypatch.setattr("optrisk.density.methods.joint.surface.FLATNESS", 0.0)
    assert least < chosen / np.mean(list(map(errors, range(5)))) < most


def test_a_stale_first_expiry_does_not_move_the_days_spot():
    quotes = CRASHES.quotes().assign(underlying="SPX")
    quotes.loc[is_expiry(quotes, 16), ["strike", "bid", "ask"]] *= 1.04
    surface = fit_surface(quotes)
    assert (surface.metrics["spot"] == 100).all()
    assert CRASHES.decile_error(surface.at(91)) < 0.4


def test_a_fixed_cash_offer_is_fitted_at_every_expiry_and_never_extrapolated():
    class Takeover(Process):
        def parts(self, days):
            offer = 1.08 * np.exp(-0.03 * days / 365)
            means = np.array([offer, (1 - 0.8 * offer) / 0.2])
            return np.array([0.8, 0.2]), means, np.array([0.003, 0.15])

    surface = fit_surface(Takeover().quotes([30, 60, 90, 150], strikes=30, reach=3, spread=0.01))
    assert surface.skipped.empty
    assert surface.at(45).quantile(0.6) == pytest.approx(0.08, abs=0.003)
    with pytest.raises(FitError, match="spike"):
        surface.at(200)


def test_smooth_neighbours_do_not_hide_a_default_that_no_strike_reaches():
    process = Process(vol=0.35, default=0.15)
    for seed in range(4):
        quotes = process.quotes([44, 135, 226, 317], **SPARSE | {"reach": 1.5}, seed=seed)
        last = fit_surface(quotes).expiries[-1]
        assert last.prob_below(ret=-0.9) == pytest.approx(process.cdf(317, 0.1), rel=0.05)
        assert all(density.pooled < 0.05 for density in fit_surface(quotes).expiries)


def test_a_day_that_cannot_be_pooled_is_still_put_in_order(monkeypatch):
    def fail(*arguments):
        raise np.linalg.LinAlgError

    monkeypatch.setattr(pooling, "_posterior_factor", fail)
    surface = fit_surface(scaled(CRASHES.quotes([16, 71, 72, 135]), 72, 0.985))
    assert surface.metrics["pooled"].tolist() == [0, 0, 0, 0]
    assert worst_crossing(surface.expiries) < 0.1
