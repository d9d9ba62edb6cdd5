import numpy as np
import pandas as pd
import pytest
from scipy.stats import skew
from statsmodels.regression.linear_model import OLS

from optrisk.papers.density.panels import implied
from optrisk.papers.density.panels.controls import controls
from optrisk.papers.density.panels.crash import crash_panel
from optrisk.papers.density.panels.history import History
from optrisk.papers.density.panels.horizon import at_horizon
from optrisk.papers.density.panels.outcomes import earnings_returns, forward_returns
from optrisk.papers.density.panels.stock_tails import STOCK_MEASURES, stock_tails
from optrisk.stats.garch import fit_gjr_garch
from optrisk.stats.linear import with_constant
from support.stock_market import cell, made_up_chains, made_up_prices


@pytest.fixture
def prices():
    return made_up_prices()


def daily(prices, name, start, end):
    return prices[prices["underlying"] == name].set_index("date")["ret"][start:end]


def compound(prices, name, start, end):
    return (1 + daily(prices, name, start, end)).prod() - 1


def without(prices, name, start, end):
    return prices[(prices["underlying"] != name) | ~prices["date"].between(start, end)]


def returns_of(prices):
    return forward_returns(prices, "INDEX")


def test_returns_run_to_the_next_scheduled_date_through_holidays_and_splits(prices):
    prices.loc[prices["date"] >= "2007-07-02", ["close", "split_factor"]] *= [0.5, 2]
    panel = returns_of(prices.sample(frac=1, random_state=0))
    for date, column, start, end in [
        ("2007-06-27", "ret_week", "2007-06-28", "2007-07-03"),
        ("2007-07-03", "ret_week", "2007-07-05", "2007-07-11"),
        ("2007-06-29", "ret_month", "2007-07-01", "2007-07-31"),
    ]:
        assert cell(panel, "A", date, column) == pytest.approx(compound(prices, "A", start, end))
    assert np.isnan(cell(panel, "A", "2007-12-26", "ret_week")), "The data end within the week."
    assert "INDEX" not in set(panel["underlying"])


@pytest.mark.parametrize("last_return", [-0.3, -1.0])
def test_a_delisted_stock_keeps_its_last_return(prices, last_return):
    prices = without(prices, "A", "2007-03-13", "2008")
    prices.loc[prices[prices["underlying"] == "A"].index[-1], "ret"] = last_return
    expected = compound(prices, "A", "2007-03-01", "2007-03-31")
    assert cell(returns_of(prices), "A", "2007-02-28", "ret_month") == pytest.approx(expected)


def test_a_gap_or_a_missing_return_never_stretches_a_week(prices):
    prices.loc[(prices["underlying"] == "B") & (prices["date"] == "2007-05-04"), "ret"] = np.nan
    prices = without(prices, "A", "2007-03-13", "2007-03-15")
    panel, history = returns_of(prices), History.from_prices(prices)
    assert np.isnan(cell(panel, "A", "2007-03-07", "ret_week"))
    assert np.isnan(cell(panel, "B", "2007-05-02", "ret_week"))
    assert np.isfinite(cell(panel, "B", "2007-05-09", "ret_week"))
    # The return after the gap covers it: good for the month, but not a daily return.
    month = compound(prices, "A", "2007-03-01", "2007-03-31")
    assert cell(panel, "A", "2007-02-28", "ret_month") == pytest.approx(month)
    assert np.isnan(history.daily_returns().at["2007-03-16", "A"])


def test_earnings_returns_start_after_the_predictor_and_end_a_day_after_the_news(prices):
    earnings = pd.DataFrame({"underlying": ["A"], "date": pd.Timestamp("2007-07-10")})
    panel = earnings_returns(prices, earnings, [-20, -5])
    expected = [
        compound(prices, "A", start, "2007-07-11") for start in ("2007-06-12", "2007-07-03")
    ]
    np.testing.assert_allclose(panel["ret"], expected)


def test_controls_equal_a_regression_on_the_trailing_year(prices):
    bkm = at_horizon(made_up_chains(prices))
    panel = controls(prices, bkm, index="INDEX")
    stock, market = (daily(prices, name, "2006-06-28", "2007-06-27") for name in ("A", "INDEX"))
    fit = OLS(stock, with_constant(market)).fit()
    e, m = fit.resid, market - market.mean()
    expected = {
        "beta": fit.params.iloc[1],
        "coskew": (e * m**2).mean() / e.std(ddof=0) / m.var(ddof=0),
        "idiovol": e.std(ddof=0) * 252**0.5,
        "idioskew": skew(e),
        "size": np.log(cell(prices, "A", "2007-06-27", "close") * 1e5),
        "ikurt": cell(bkm, "A", "2007-06-27", "kurt"),
    }
    assert {name: cell(panel, "A", "2007-06-27", name) for name in expected} == pytest.approx(
        expected
    )
    assert np.isnan(cell(panel, "A", "2006-06-28", "beta"))

    is_index = prices["underlying"] == "INDEX"
    from_series = controls(prices[~is_index], bkm, prices[is_index], index=None)
    pd.testing.assert_frame_equal(from_series, panel)


def test_crash_measures_follow_equations_27_to_29(prices):
    panel = crash_panel(prices, index="INDEX", horizons=[3])
    market = daily(prices, "INDEX", "2006", "2007")
    design = pd.concat([market.shift(lag) for lag in range(-2, 3)], axis=1).loc["2007"].dropna()
    stock = daily(prices, "A", "2007", "2007")[design.index]
    r = np.log1p(OLS(stock, with_constant(design)).fit().resid)["2007-03-01":"2007-05-31"]
    n, up, down = len(r), r[r > r.mean()], r[r < r.mean()]
    ncskew = -n * (n - 1) ** 1.5 * (r**3).sum() / ((n - 1) * (n - 2) * (r**2).sum() ** 1.5)
    duvol = np.log((len(up) - 1) * (down**2).sum() / ((len(down) - 1) * (up**2).sum()))
    assert cell(panel, "A", "2007-02-28", "ncskew_3") == pytest.approx(ncskew)
    assert cell(panel, "A", "2007-02-28", "duvol_3") == pytest.approx(duvol)
    assert np.isnan(cell(panel, "A", "2007-10-31", "ncskew_3")), "The data end within the window."


def test_a_crash_that_delists_a_stock_counts(prices):
    prices = without(prices, "A", "2007-06-01", "2008")
    prices.loc[prices[prices["underlying"] == "A"].index[-1], "ret"] = -1.0
    panel = crash_panel(prices, index="INDEX", horizons=[6])
    assert cell(panel, "A", "2007-02-28", "ncskew_6") > 5


def test_garch_is_fitted_at_the_last_quarter_end_and_filtered_through_the_date(prices):
    dates = pd.to_datetime(["2006-05-10", "2007-05-09", "2007-05-09"]).as_unit("us")
    wanted = pd.DataFrame({"underlying": ["A", "A", "unpriced"], "date": dates})
    panel = stock_tails(prices, wanted)
    model = fit_gjr_garch(daily(prices, "A", "2006-04-01", "2007-03-31").to_numpy())
    variance = model.next_variances(daily(prices, "A", "2007-04-01", "2007-05-09").to_numpy())[-1:]
    expected = model.tail_risk(variance, days=5, level=0.1)[0]
    np.testing.assert_allclose(panel[STOCK_MEASURES].iloc[1], expected, rtol=1e-3)
    assert list(panel["reason"].str[:14]) == ["Fewer than 200", "", "No one-day ret"]


def predictors(prices, chains, earnings):
    metrics = at_horizon(chains)
    stocks = implied.stock_metrics(metrics, "INDEX", 30, 7)
    weekly = implied.weekly_panel(stocks)
    return {
        "metrics": metrics,
        "weekly": weekly,
        "monthly": implied.monthly_panel(stocks),
        "earnings": implied.earnings_panel(stocks, earnings, [-30, -20, -5]),
        "controls": controls(prices, metrics, index="INDEX"),
        "garch": stock_tails(prices, weekly),
        "stocks held": returns_of(prices)[["underlying", "date"]],
    }


@pytest.mark.parametrize("cutoff", ["2007-05-09", "2007-06-29"])
def test_changing_the_future_changes_no_predictor_and_no_sample(prices, cutoff):
    chains = made_up_chains(prices)
    earnings = pd.DataFrame(
        {"underlying": "A", "date": pd.to_datetime(["2007-04-19", "2007-09-06"])}
    )
    # Another future: B is delisted at once, C is listed, and every number differs.
    future = made_up_prices(["A", "C", "INDEX"], end="2008-03-31", seed=1).assign(shares=3e8)
    changed = [
        pd.concat([past[past["date"] <= cutoff], later[later["date"] > cutoff]], ignore_index=True)
        for past, later in [
            (prices, future),
            (chains, made_up_chains(future, seed=1)),
            (earnings, earnings.assign(underlying="C")),
        ]
    ]
    before, after = predictors(prices, chains, earnings), predictors(*changed)
    for name in before:
        old, new = (
            p[name][p[name]["date"] <= cutoff].reset_index(drop=True) for p in (before, after)
        )
        assert old.notna().any().all(), name
        assert not before[name].equals(after[name]), name
        pd.testing.assert_frame_equal(old, new, check_exact=True, obj=name)
