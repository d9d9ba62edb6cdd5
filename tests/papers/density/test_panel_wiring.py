"""Each panel is made from the right files, with the configured settings."""

import numpy as np
import pandas as pd
import pytest

from optrisk.market import calendar
from optrisk.market.tables import SCHEMAS
from optrisk.papers.density.panels.horizon import at_horizon
from support.planted_density import COMPARED, DENSITY, KEYS, Study, market, panel
from support.stock_market import lognormal_fits

SPAN = "2005-01-01", "2005-12-31"
DAYS, WEEKS, MONTHS = (
    dates(*SPAN) for dates in (calendar.trading_days, calendar.wednesdays, calendar.month_ends)
)
ANNOUNCED = 100  # The place in DAYS of the stock's announcement.
# Each metric grows with time to this power.
POWERS = {"vol": 0, "skew": 0, "kurt": 0, "var": 0.5, "es": 0.5, "lpm": 1, "upm": 1, "avar": 1}

RNG = np.random.default_rng(0)
ROWS = pd.MultiIndex.from_product([["AAA", "SPX"], DAYS], names=KEYS).to_frame(index=False)
RETURNS = pd.DataFrame(RNG.normal(0, 0.01, (len(DAYS), 2)), DAYS, ["AAA", "SPX"])
CLOSES = 100 * (1 + RETURNS).cumprod()


def fitted(method):
    """A 64-day chain each day, which is beyond the default `nearest_days`."""
    fits = lognormal_fits(ROWS, 64, RNG.uniform(0.2, 0.6, len(ROWS)), tail_level=0.02)
    fits = fits.sort_values(["date", "underlying"])
    return fits.drop(columns=["x", "pdf"]) if method == "bkm" else fits


FITS = {
    (sample, method): fitted(method)
    for sample in ("", "earnings/")
    for method in DENSITY["methods"]
}
FITS["", "svi"] = FITS["", "svi"].query("date > '2005-01-10'")  # Not the main method's weeks.


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    prices = ROWS.assign(close=CLOSES.unstack().to_numpy(), ret=RETURNS.unstack().to_numpy())
    files = {f"results/{s}rnd/{method}/2005.parquet": fits for (s, method), fits in FITS.items()}
    files |= {
        market("prices", 2005): prices.assign(split_factor=1.0, volume=1e5, shares=1e6),
        market("dividends", 2005): SCHEMAS["dividends"].empty_table().to_pandas(),
        market("earnings", 2005): ROWS.iloc[[ANNOUNCED]],
        "data/simulated/series/index_close.parquet": prices[len(DAYS) :][["date", "close"]],
    }
    return Study(
        tmp_path_factory.mktemp("panels"),
        files,
        years=[2005, 2005],
        index="SPX",
        density=DENSITY | {"horizon_days": 16, "earnings_days": [-12, -7, -2], "tail_level": 0.02},
        density_paper={
            "nearest_days": [7, 70],
            "scale_days": 4,
            "crash_months": 2,
            "crash_horizons": [1, 4],
            "min_crash_days": 30,
            "history_months": 6,
            "min_history_days": 100,
            "garch_refit_months": 6,
            "garch_forecast_days": 1,
        },
    )


def stock_metrics(method, days, sample=""):
    """The stock's metrics at the horizon by date, scaled from its 16 days to `days`."""
    fits = FITS[sample, method].query("underlying == 'AAA'")
    metrics = at_horizon(fits, None, 16, (7, 70), tail_level=0.02).set_index("date")[list(POWERS)]
    return metrics * (days / 16) ** pd.Series(POWERS)


def by_date(study, name):
    rows = study.read(panel(name))
    assert set(rows["underlying"]) == {"AAA"}, "Panels leave out the index."
    return rows.set_index("date")


@pytest.mark.parametrize("method", DENSITY["methods"])
def test_each_method_has_its_own_weekly_and_monthly_panel(study, method):
    expected = stock_metrics(method, days=4)
    for kind, dates in [("weekly", WEEKS), ("monthly", MONTHS)]:
        rows = by_date(study, f"{kind}/{method}")
        assert list(rows.index) == list(dates.intersection(expected.index))
        np.testing.assert_allclose(rows[list(POWERS)], expected.loc[rows.index])
    np.testing.assert_allclose(rows["dvol"], expected["vol"][MONTHS].diff())


def test_metrics_are_read_at_the_set_horizon(study):
    metrics = study.read("results/metrics/svi.parquet").query("underlying == 'AAA'")
    np.testing.assert_allclose(metrics[list(POWERS)], stock_metrics("svi", days=16))


def test_metrics_do_not_depend_on_how_many_fits_are_read_at_once(study, monkeypatch):
    whole = study.read("results/metrics/svi.parquet")
    monkeypatch.setattr("optrisk.workflow.horizon_metrics.CHAINS_AT_ONCE", 75)
    (study.folder / "results/metrics/svi.parquet").unlink()
    pd.testing.assert_frame_equal(study.read("results/metrics/svi.parquet"), whole)


@pytest.mark.parametrize("method", COMPARED)
def test_each_method_has_its_own_change_in_avar_before_earnings(study, method):
    avar = stock_metrics(method, days=4, sample="earnings/")["avar"].to_numpy()
    rows = by_date(study, f"earnings/{method}").set_index("day")
    expected = {day: avar[ANNOUNCED + day] - avar[ANNOUNCED - 12] for day in (-7, -2)}
    assert rows["davar"].to_dict() == pytest.approx(expected)
    assert set(rows["first"]) == {-12}


def test_returns_run_from_each_date_to_the_next(study):
    closes, rows = CLOSES["AAA"], by_date(study, "returns")
    for column, dates in [("ret_week", WEEKS), ("ret_month", MONTHS)]:
        np.testing.assert_allclose(rows[column][dates], closes[dates].pct_change().shift(-1))
    windows = by_date(study, "earnings_returns").set_index("day")["ret"]
    expected = {
        d: closes.iloc[ANNOUNCED + 1] / closes.iloc[ANNOUNCED + d] - 1 for d in (-12, -7, -2)
    }
    assert windows.to_dict() == pytest.approx(expected)


def test_controls_take_bkms_moments_and_the_set_history(study):
    rows = by_date(study, "controls")
    moments = stock_metrics("bkm", days=16).loc[rows.index, ["vol", "skew", "kurt"]]
    np.testing.assert_allclose(rows[["ivol", "iskew", "ikurt"]], moments)
    history = RETURNS["2005-07-01":]
    beta = np.polyfit(history["SPX"], history["AAA"], 1)[0]
    assert rows.at[MONTHS[-1], "beta"] == pytest.approx(beta)


def test_crash_risk_has_the_horizons_of_both_settings(study):
    counts = by_date(study, "crash").drop(columns="underlying").count().to_dict()
    # No single month has the 30 days that are asked for.
    months = {1: 0, 2: 10, 4: 8}
    assert counts == {f"{c}_{h}": n for c in ("ncskew", "duvol") for h, n in months.items()}


def test_garch_measures_cover_the_main_methods_weeks_at_the_set_level(study):
    rows = by_date(study, "garch")
    assert list(rows.index) == list(WEEKS)
    measured = rows["stock_var"].dropna()
    assert list(measured.index) == list(WEEKS[WEEKS > "2005-07"])
    # The returns are independent, so a day's VaR is close to their own quantile.
    assert measured.median() == pytest.approx(-RETURNS["AAA"][:"2005-06"].quantile(0.02), rel=0.2)


@pytest.mark.parametrize("as_published", [False, True])
def test_as_published_admits_stocks_by_their_whole_years_trading(tmp_path, as_published):
    traded = {
        "FADES": DAYS[:100],  # Active so far in March, but not over the year.
        "WAKES": DAYS[40:],  # The reverse.
        "INDEX": DAYS[:0],  # Exempt.
    }
    quotes = pd.MultiIndex.from_product(
        [DAYS, sorted(traded), ["C", "P"], np.arange(85.0, 116, 5)],
        names=["date", "underlying", "type", "strike"],
    ).to_frame(index=False)
    active = [quotes["underlying"].eq(name) & quotes["date"].isin(d) for name, d in traded.items()]
    quotes = quotes.assign(
        expiry=quotes["date"] + pd.Timedelta(days=30),
        volume=sum(active).astype(float),
        **{"settlement": "PM", "style": "A", "open_interest": 5.0},
        bid=(quotes["type"].map({"C": 1, "P": -1}) * (100 - quotes["strike"])).clip(lower=0) + 0.5,
        ask=lambda rows: rows["bid"] + 0.1,
        **{"spot": 100.0, "rate": 0.0, "dividend_yield": 0.0},
    )
    files = {
        market("quotes", 2005): quotes,
        market("dividends", 2005): SCHEMAS["dividends"].empty_table().to_pandas(),
        market("members", 2005): pd.DataFrame({"underlying": ["FADES", "WAKES"]}),
    }
    study = Study(tmp_path, files, years=[2005, 2005], as_published=as_published)
    march = study.read("results/chains/2005.parquet").query("date.dt.month == 3")
    assert set(march["underlying"]) == {"INDEX", "WAKES" if as_published else "FADES"}
