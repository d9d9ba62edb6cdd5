"""Densities between and beyond the listed expiries, and the moves of announcements."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from optrisk.density import fit_densities, fit_surface
from optrisk.errors import FitError, InputError
from support.surfaces import DATE, RATE, SPOT, Process, worst_crossing

CRASHES, NEWS = Process(crashes=0.8), Process(crashes=0.3, news=(25, 116, 207))


@pytest.fixture(scope="module")
def surface():
    return fit_surface(CRASHES.quotes(strikes=30, reach=4))


@pytest.mark.parametrize("method", ["joint", "svi", "spline", "gev"])
@pytest.mark.parametrize("days", [10, 30, 100.5, 300])
def test_a_lognormal_surface_gives_the_lognormal(method, days):
    density = fit_surface(Process().quotes(strikes=30, reach=4), method).at(days)
    years = days / 365
    law = stats.lognorm(0.25 * years**0.5, scale=np.exp((RATE - 0.25**2 / 2) * years))
    levels = [0.01, 0.1, 0.5, 0.9, 0.99]
    np.testing.assert_allclose(density.quantile(levels), law.ppf(levels) - 1, atol=0.02 * law.std())
    assert density.forward == pytest.approx(SPOT * np.exp(RATE * years), rel=1e-4)
    assert density.discount == pytest.approx(np.exp(-RATE * years))
    assert [density.vix, density.atm_vol] == pytest.approx([0.25, 0.25], rel=0.005)
    assert density.svix == pytest.approx(np.sqrt(np.expm1(0.25**2 * years) / years), rel=0.005)
    assert [density.log_skew, density.log_kurt] == pytest.approx([0, 3], abs=0.1)


@pytest.mark.parametrize("days", [30, 91, 182])
def test_a_skewed_surface_gives_the_true_density_and_holds_it_in_its_bands(surface, days):
    density = surface.at(days)
    assert CRASHES.decile_error(density) < 0.15
    assert density.vix == pytest.approx(CRASHES.vix(days), rel=0.002)
    assert density.var_low < -CRASHES.quantile(days, 0.1) < density.var_high
    assert density.var_high - density.var_low < 0.05 * density.var()
    _, low, high = density.prob_below(price=0.85 * density.forward, band=True)
    assert low < CRASHES.cdf(days, 0.85) < high < 1.5 * low
    assert density.near_days < days < density.far_days


def test_the_whole_surface_does_better_than_the_two_expiries_around_a_horizon(surface):
    separate = fit_surface(CRASHES.quotes(strikes=30, reach=4), separate=True)
    assert CRASHES.decile_error(surface.at(28)) < 0.8 * CRASHES.decile_error(separate.at(28))


def test_the_probability_beyond_the_strikes_is_the_true_one():
    density = fit_surface(CRASHES.quotes(reach=1.5)).expiries[1]
    ends = np.array([density.lowest_strike, density.highest_strike]) / density.forward
    true = CRASHES.cdf(44, ends[0]) + 1 - CRASHES.cdf(44, ends[1])
    assert (density.beyond_strikes, density.metrics["quotes"]) == pytest.approx(
        (true, 30), rel=0.02
    )


def test_a_horizon_at_an_expiry_is_that_expiry_and_one_beside_it_nearly_so(surface):
    names = ["forward", "vol", "skew", "kurt", "var", "var_low", "es_high", "kurt_low", "vix"]
    listed = surface.expiries[1].metrics[names].astype(float)
    for days, tolerance in ((44, 1e-9), (43.99, 0.003), (44.01, 0.003)):
        found = surface.at(days).metrics[names].astype(float)
        np.testing.assert_allclose(found, listed, rtol=tolerance)


@pytest.mark.parametrize("seed", range(4))
def test_horizons_and_expiries_are_densities_that_never_cross(seed):
    rng = np.random.default_rng(seed)
    process = Process(rng.uniform(0.1, 0.7), rng.uniform(0, 2), news=(rng.integers(5, 100),))
    surface = fit_surface(process.quotes(spread=0.08, noise=0.4, seed=seed))
    horizons = [surface.at(days) for days in rng.uniform(12, 400, 15)]
    for density in horizons:
        assert (np.diff(density.x) > 0).all() and (density.pdf >= 0).all()
        assert np.trapezoid(density.pdf, density.x) == pytest.approx(1)
        assert SPOT * (1 + density.mean) == pytest.approx(density.forward)
    assert worst_crossing([*surface.expiries, *horizons]) < 0.5


def test_bands_widen_beyond_the_expiries_until_the_horizon_is_refused(surface):
    widths = [(d := surface.at(days)).vol_high - d.vol_low for days in (226, 300, 450)]
    assert 3 * widths[0] < widths[1] < widths[2] / 2
    for days, side in ((7, "before the first"), (460, "after the last")):
        with pytest.raises(FitError, match=f"{side}.*run from 16 to 226 days"):
            surface.at(days)


def test_a_horizon_that_is_refused_is_listed_and_the_others_are_given():
    fits = fit_densities(CRASHES.quotes(), horizons=[1, 30])
    assert (fits.horizons["days"].tolist(), fits.skipped["days"].tolist()) == ([30], [1])


@pytest.mark.parametrize("days", [0, -30, np.nan, "a month"])
def test_a_horizon_must_be_a_positive_number(surface, days):
    with pytest.raises(InputError, match="positive number of calendar days"):
        surface.at(days)


def test_moments_alone_give_no_horizon():
    with pytest.raises(FitError, match="moments only"):
        fit_surface(CRASHES.quotes(), "bkm").at(30)


def test_a_declared_dividend_falls_on_its_day():
    quotes = Process().quotes().drop(columns="dividend_yield")
    later = quotes["expiry"] > DATE + pd.Timedelta(days=60)
    quotes.loc[later, ["strike", "bid", "ask"]] *= 0.98
    paid = {"ex_date": [DATE + pd.Timedelta(days=60)], "amount": [2 * np.exp(RATE * 60 / 365)]}
    declared, unknown = fit_surface(quotes, dividends=pd.DataFrame(paid)), fit_surface(quotes)
    for days, kept in ((59, 100), (60, 98)):
        assert declared.at(days).forward == pytest.approx(
            kept * np.exp(RATE * days / 365), rel=2e-4
        )
        true = kept / 100 * (1 + Process().quantile(days, 0.1)) - 1
        assert unknown.at(days).var_low < -true < unknown.at(days).var_high


@pytest.mark.parametrize("method", ["joint", "svi"])
def test_an_announcement_counts_where_it_falls(method):
    surface = fit_surface(NEWS.quotes(), method, earnings=NEWS.earnings())
    for days in (24, 25, 115, 116):
        true = NEWS.deviation(days) * np.sqrt(365 / days)
        assert surface.at(days).svix == pytest.approx(true, rel=0.015)
    assert surface.events["earnings_date"].tolist() == NEWS.earnings()["date"].tolist()
    assert surface.events["move"][0] == pytest.approx(NEWS.move, rel=0.05)


def test_the_bands_of_the_moves_hold_the_truth_and_no_move_is_given_where_none_is_measured():
    events = fit_surface(NEWS.quotes(noise=0.3), earnings=NEWS.earnings()).events
    assert ((events["move_low"] < NEWS.move) & (events["move_high"] > NEWS.move)).all()
    assert events["move_high"][0] - events["move_low"][0] < 0.02
    assert fit_surface(NEWS.quotes([44]), earnings=NEWS.earnings()).events.empty
    assert len(fit_surface(NEWS.quotes([16, 44, 72]), earnings=NEWS.earnings()).events) == 1


@pytest.mark.parametrize(("true_day", "listed_day"), [(1, 0), (0, 0), (17, 16), (16, 16)])
def test_the_quotes_tell_news_before_a_close_from_news_after_it(true_day, listed_day):
    process = Process(news=(true_day,) if true_day else ())
    dates = pd.DataFrame({"date": [DATE + pd.Timedelta(days=listed_day)]})
    surface = fit_surface(process.quotes([2, 9, 16, 23, 44, 72]), earnings=dates)
    for days in (5, 12, 20):
        assert process.decile_error(surface.at(days)) < 1
    assert surface.events["move"].sum() == pytest.approx(process.move * bool(true_day), abs=0.005)


def test_quarterly_announcements_are_found_without_their_dates():
    quotes = NEWS.quotes([9, 16, 23, 30, 37, 72, 163, 254])
    found, straight = (fit_surface(quotes, separate=one).at(100) for one in (False, True))
    assert NEWS.decile_error(found) < 0.4 * NEWS.decile_error(straight)


def test_a_band_carries_the_doubt_about_an_announcement_without_a_date():
    surface = fit_surface(NEWS.quotes())
    for days in (22, 30, 100, 125):
        density = surface.at(days)
        assert density.var_low < -NEWS.quantile(days, 0.1) < density.var_high


def is_covered(process, density):
    return density.var_low < -process.quantile(round(density.days), 0.1) < density.var_high


def test_the_next_announcement_is_taken_to_recur():
    surface = fit_surface(NEWS.quotes(), earnings=NEWS.earnings()[:1])
    assert all(is_covered(NEWS, surface.at(days)) for days in (100, 125, 182))
    assert len(surface.events) == 1


def test_two_dates_for_one_announcement_are_refused():
    dates = pd.DataFrame({"date": ["2021-03-28", "2021-03-30"]})
    with pytest.raises(InputError, match="MADEUP on both 2021-03-28 and 2021-03-30"):
        fit_surface(NEWS.quotes(), earnings=dates)


def with_vols(vols):
    """Lognormal expiries, each at its own volatility."""
    return pd.concat(Process(vol).quotes([days]) for days, vol in vols.items())


@pytest.mark.parametrize("separate", [False, True])
def test_bands_hold_a_steeply_inverted_term_structure(separate):
    def vol(days):  # The variance reverts from 0.8² to 0.2², with a half-life of a month.
        return np.sqrt(0.04 + 0.6 * -np.expm1(-days / 43) * 43 / days)

    surface = fit_surface(
        with_vols({days: vol(days) for days in (16, 107, 317)}), separate=separate
    )
    assert all(is_covered(Process(vol(days)), surface.at(days)) for days in (30, 60, 182, 500))


def test_a_horizon_on_futures_lies_between_its_neighbours_and_not_far_beyond_them():
    quotes = with_vols({20: 0.6, 50: 0.7, 80: 0.95, 110: 0.45}).drop(columns="dividend_yield")
    surface = fit_surface(quotes, futures=True)
    density = surface.at(65)
    assert 0.7 < density.atm_vol < 0.95
    assert density.vol_high > 1.05 * density.vol_low
    with pytest.raises(FitError, match="too far after"):
        surface.at(150)


def test_an_outlier_does_not_bend_the_horizons_away_from_it():
    quotes = pd.concat([CRASHES.quotes((16, 44, 72, 135)), Process(0.6).quotes([226])])
    surface = fit_surface(quotes)
    assert max(CRASHES.decile_error(surface.at(days)) for days in (30, 91)) < 0.4


def test_a_date_far_ahead_rules_out_news_before_it():
    quotes, dates = (
        Process().quotes([9, 25]),
        pd.DataFrame({"date": [DATE + pd.Timedelta(days=70)]}),
    )
    dated, undated = (fit_surface(quotes, earnings=one).at(17) for one in (dates, None))
    assert dated.var_high - dated.var_low < 0.95 * (undated.var_high - undated.var_low)


def test_a_doubt_that_both_neighbours_share_is_not_averaged_away():
    calls = Process().quotes([44, 72]).query("type == 'C'").drop(columns="dividend_yield")
    surface = fit_surface(calls)
    widths = [one.var_high - one.var_low for one in (*surface.expiries, surface.at(58))]
    assert widths[2] > 0.97 * np.mean(widths[:2])


def test_news_on_the_last_day_within_reach_of_a_morning_expiry_counts():
    quotes = Process().quotes([16, 30]).assign(settlement="AM")
    dates = pd.DataFrame({"date": [DATE + pd.Timedelta(days=60)]})
    surface = fit_surface(quotes, separate=True, earnings=dates)
    with pytest.raises(FitError, match="too uncertain"):
        surface.at(60)
