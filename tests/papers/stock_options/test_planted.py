"""The rules and exhibits on planted returns, against plain calculations."""

import numpy as np
import pandas as pd
import pytest

from optrisk.errors import InsufficientData
from optrisk.factors import fit_ipca
from optrisk.market import calendar
from optrisk.papers.stock_options.panels.contracts import nearest_the_money
from optrisk.papers.stock_options.panels.strategies import SORT, TANGENCY, strategy_returns
from support.workflow import Workflow

STOCKS, YEARS = [f"S{n:02}" for n in range(20)], [2004, 2005, 2006]
DAYS = calendar.trading_days("2003-01-01", "2006-12-31")
EXPIRIES = calendar.monthly_expiries("2004-01-01", "2006-12-31")
BOUGHT = calendar.shift(EXPIRIES[:-1], 1)
KEYS = ["underlying", "date"]
SETTINGS = {"first_window_months": 20, "factors": 2, "max_factors": 2, "bootstrap_draws": 19}
SETTINGS |= {"portfolios": 4, "spread_share": 0.25, "min_price": 7.0}
RNG = np.random.default_rng(0)


def rows_of(*levels, names=KEYS):
    return pd.MultiIndex.from_product(levels, names=names).to_frame(index=False)


def with_noise(rows, *names):
    return rows.assign(**{name: RNG.uniform(0.1, 0.9, len(rows)) for name in names})


DAILY = pd.DataFrame(RNG.normal(0, 0.02, (len(DAYS), len(STOCKS))), DAYS, STOCKS)
CLOSES = 50 * (1 + DAILY).cumprod()
PRICES = rows_of(STOCKS, DAYS).assign(
    close=CLOSES.unstack().to_numpy(), ret=DAILY.unstack().to_numpy(), shares=1e6
)
# On every day, so that a wrong day would be found.
DENSITIES = with_noise(rows_of(STOCKS, DAYS), "vol", "skew", "es", "avar")


def wednesday_before(dates):
    return calendar.on_or_before(dates - pd.to_timedelta((dates.dt.day_of_week - 3) % 7 + 1, "D"))


def planted_returns():
    """Options lose 4% more on the highest skewness than on the lowest."""
    rows = rows_of(STOCKS, BOUGHT, ["C", "P"], names=[*KEYS, "type"])
    rows = with_noise(rows, "moneyness", "implied_vol", "leverage", "spread", "open_interest")
    fitted = pd.MultiIndex.from_arrays([rows["underlying"], wednesday_before(rows["date"])])
    skew = DENSITIES.set_index(KEYS)["skew"].reindex(fitted).to_numpy()
    end = rows["date"].map(pd.Series(EXPIRIES[1:], BOUGHT))
    return rows.assign(
        **{"expiry": end, "end": end, "strike": 50.0, "spot": 50.0, "price": 2.0, "capital": 20.0},
        **dict.fromkeys(["dividends", "splits", "imputed_marks", "missed_days"], 0),
        ret=-0.05 * (skew - 0.5) + RNG.normal(0, 0.01, len(rows)),
        cost=RNG.uniform(0.001, 0.003, len(rows)),
        closed_at="its payoff",
        defect=pd.Series(None, rows.index, str),
        inferred=False,
        tradable=True,
    )


RETURNS = planted_returns()


def planted(folder, returns=RETURNS, prices=PRICES, **settings):
    density = {"method": "svi", "methods": ["svi", "bkm"]}
    years = [YEARS[0], YEARS[-1]]
    study = Workflow(folder, years=years, density=density, stock_options=SETTINGS | settings)
    study.plant("results/stock_options/returns.parquet", returns)
    study.plant("results/stock_options/remarks.parquet", pd.DataFrame({"remark": []}))
    study.plant("results/metrics/svi.parquet", DENSITIES)
    for year in YEARS:
        rows = prices[
            prices["date"].dt.year.clip(lower=YEARS[0]) == year
        ]  # Momentum from the start.
        study.plant(f"data/simulated/prices/{year}.parquet", rows)
    return study


def panel_of(study):
    return study.read("results/stock_options/panel.parquet")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return planted(tmp_path_factory.mktemp("planted"))


def test_the_nearest_tradable_strike_of_the_next_expiry_is_bought():
    calls = pd.DataFrame(
        [
            ("A", 2, 100, 0.1, 5.0, None),
            ("A", 1, 100, 2.0, 5.0, None),  # No bid.
            ("A", 1, 101, 0.1, 0.0, None),
            ("A", 1, 102, 0.1, 5.0, "crossed"),
            ("A", 1, 97, 0.1, np.nan, None),
            ("A", 1, 104, 0.1, 5.0, None),
            ("B", 1, 105, 2.0, 5.0, None),
        ],
        columns=["underlying", "months", "strike", "spread", "open_interest", "defect"],
    ).assign(date=BOUGHT[0], type="C", volume=0.0, moneyness=lambda rows: rows["strike"] / 100)
    found = nearest_the_money(calls)[["underlying", "strike", "tradable"]]
    assert found.to_numpy().tolist() == [["A", 97, True], ["B", 105, False]]


def test_each_characteristic_is_what_its_name_says(study):
    day, stock = BOUGHT[18], STOCKS[3]
    row = panel_of(study).query("underlying == @stock and date == @day and type == 'P'").iloc[0]
    closes, at = CLOSES[stock].to_numpy(), DAYS.get_loc(day)
    variance = 252 * (DAILY[stock].iloc[at - 251 : at + 1] ** 2).mean()
    density = DENSITIES.set_index(KEYS).loc[stock, day - pd.Timedelta(days=5)]
    assert day.day_name() == "Monday"
    expected = dict(density[["skew", "es", "avar"]]) | {
        "put": 1.0,
        "size": np.log(closes[at] * 1000),
        "last_month": closes[at] / closes[at - 21] - 1,
        "momentum": closes[at - 21] / closes[at - 252] - 1,
        "realised_vol": variance**0.5,
        "variance_premium": density["vol"] ** 2 - variance,
    }
    assert dict(row[list(expected)]) == pytest.approx(expected)


def test_every_option_is_counted_and_none_is_dropped_for_its_outcome(tmp_path):
    returns = RETURNS.copy()
    returns.loc[0, "date"] += pd.Timedelta(days=1)
    returns.loc[2:3, "tradable"] = False
    returns.loc[4:6, "spot"] = 6.0
    returns.loc[8, ["ret", "cost"]] = np.nan
    returns.loc[10:11, "closed_at"] = "delisting"
    returns.loc[12:14, "closed_at"] = "early exercise"
    returns.loc[16:19, "splits"] = 1
    returns.loc[20:24, "dividends"] = 1
    returns.loc[26:31, "imputed_marks"] = 2
    returns.loc[32:35, "underlying"] = "NEW"
    returns = returns[(returns["date"] != BOUGHT[-1]) | (returns["underlying"] < STOCKS[9])]
    study = planted(tmp_path, returns)
    counts = study.exhibit("stock_options/sample").query("statistic == 'count'").set_index("row")
    left_out, events = counts["Count"][:5], counts["Count"][5:]
    assert left_out.tolist() == [1, 2, 3, 4, 18]
    bought = len(returns) - 28
    expected = {"Stocks": 20, "Quotes bought": bought, "With a return": bought - 1}
    expected |= {"Closed at delisting": 2, "Closed at early exercise": 3, "Held over a split": 4}
    expected |= {"Held over a dividend": 5, "Marked at a carried volatility": 6}
    assert dict(events[list(expected)]) == expected
    unknown = panel_of(study).query("ret.isna()").iloc[0]
    assert unknown["cost"] == pytest.approx(unknown["spread"] * 2.0 / 2 / 20.0)


def test_r2_is_that_of_a_fit_to_the_ranks(study):
    names = ["put", "moneyness", "implied_vol", "leverage", "spread", "open_interest"]
    panel = panel_of(study).assign(one=1.0)
    panel[names] = (panel.groupby("date")[names].rank() - 1) / 39 - 0.5
    fit = fit_ipca(panel, returns="ret", time="date", characteristics=[*names, "one"], factors=2)
    table = study.exhibit("stock_options/fit").set_index(["panel", "row"])
    assert list(table.filter(like="K=")) == ["K=1", "K=2"]
    assert table["K=2"]["In sample: total R²", "Contract"] == pytest.approx(fit.r2["total"])
    predictive = table["K=2"]["Out of sample: predictive R²"]
    assert predictive["With stock"] < 0.01
    assert predictive["With density"] > 0.4  # The planted mean explains 0.57.


def test_the_planted_characteristic_matters_most(study):
    table = study.exhibit("stock_options/characteristics").set_index("row")
    assert table["Loadings: R² lost"].idxmax() == "Skewness"
    assert table.loc["Skewness", "Loadings: p-value"] <= 0.05
    assert table.loc["Skewness", "Mean return: High-Low"] == pytest.approx(-0.037, abs=0.003)


def test_the_sort_earns_its_options_returns_less_the_costs_of_both_sides(study):
    forecasts = study.read("results/stock_options/forecasts.parquet")
    assert forecasts["date"].min() == BOUGHT[20]
    ordered = forecasts.query("model == 'With density'").sort_values("expected").groupby("date")
    high, low = (
        end(10).groupby("date")[["ret", "cost"]].mean() for end in (ordered.tail, ordered.head)
    )
    gain, cost = high["ret"] - low["ret"], high["cost"] + low["cost"]
    table = study.exhibit("stock_options/portfolios").set_index(["panel", "row", "statistic"])
    row = table.loc[SORT, "With density", "mean"]
    for heading, share in {
        "Before costs": 0,
        "25% of the spread": 0.25,
        "Quoted spread": 1,
    }.items():
        net = gain - share * cost
        assert row[f"{heading}: Mean"] == pytest.approx(net.mean())
        assert row[f"{heading}: Sharpe"] == pytest.approx(12**0.5 * net.mean() / net.std())
    assert row["Break-even: Share of spread"] == pytest.approx(gain.mean() / cost.mean())
    drawn = study.exhibit("stock_options/portfolios_figure").query("model == 'With density'")
    np.testing.assert_allclose(drawn["Quoted spread"], (gain - cost).cumsum())


def test_costs_are_paid_by_either_side_and_when_the_return_is_unknown():
    forecasts = pd.DataFrame(
        {"expected": [1, 2, 3, 4], "tangency": [-2, 1, 0, 3], "ret": [0.1, 0.2, 0.3, np.nan]}
    ).assign(model="M", date=BOUGHT[0], cost=[0.01, 0.02, 0.03, 0.04])
    found = strategy_returns(forecasts, 2).set_index("strategy")[["ret", "cost"]]
    assert list(found.loc[SORT]) == pytest.approx([0.0, 0.05])
    assert list(found.loc[TANGENCY]) == pytest.approx([0.0, 0.16])


def test_an_unknown_return_changes_no_position_of_its_month(study, tmp_path):
    is_lost = (RETURNS["date"] == BOUGHT[-1]) & (RETURNS["underlying"] < STOCKS[3])
    other = planted(tmp_path, RETURNS.assign(ret=RETURNS["ret"].mask(is_lost)))
    before, after = (s.read("results/stock_options/forecasts.parquet") for s in (study, other))
    pd.testing.assert_frame_equal(before.drop(columns="ret"), after.drop(columns="ret"))


def test_a_characteristic_that_the_first_window_lacks_is_left_out(tmp_path):
    prices = PRICES.assign(shares=PRICES["shares"].where(PRICES["date"] > BOUGHT[19]))
    study = planted(tmp_path, RETURNS.assign(open_interest=np.nan), prices)
    notes = " ".join(study.about("stock_options/fit")["notes"])
    assert "first 20 months: Open interest, Log market value." in notes


def test_months_that_lack_a_characteristic_are_left_out(tmp_path):
    study = planted(tmp_path, prices=PRICES.query("date.dt.year > 2003"), first_window_months=14)
    assert study.read("results/stock_options/forecasts.parquet")["date"].min() == BOUGHT[12 + 14]
    assert "Momentum 12" in study.about("stock_options/fit")["notes"][-1]


@pytest.mark.parametrize(
    ("months", "exhibit", "message"),
    [
        (0, "sample", "Needs quotes of stocks' standard monthly options"),
        (11, "fit", "Needs 12 months of stock option returns, and the sample has 11"),
        (20, "portfolios", "than the 20 of stock_options.first_window_months"),
        (25, "portfolios_figure", "Needs 12 months of forecasts, and the sample has 5"),
    ],
)
def test_a_short_sample_says_what_it_lacks(tmp_path, months, exhibit, message):
    study = planted(tmp_path, RETURNS[RETURNS["date"] < BOUGHT[months]])
    with pytest.raises(InsufficientData, match=message):
        study.exhibit(f"stock_options/{exhibit}")


def with_file(folder, text, **settings):
    (folder / "mine.csv").write_text(text)
    return planted(folder, characteristics="mine.csv", **settings)


def test_own_values_are_used_from_the_next_day_until_they_are_too_old(tmp_path):
    first, second = (f"{day:%Y-%m-%d}" for day in BOUGHT[1:3])
    text = f"Ticker,Date,size,ret\nS01,{second},2,\nS01,{first},1,7\nOTHER,{first},9,9\n"
    panel = panel_of(with_file(tmp_path, text, max_age_days=70))
    own = panel.query("underlying == 'S01' and type == 'C'")[["own_size", "own_ret"]][:6]
    nan = np.nan
    expected = [[nan, nan], [nan, nan], [1, 7], [2, 7], [2, nan], [nan, nan]]
    np.testing.assert_array_equal(own, expected)
    assert panel.query("underlying != 'S01'")["own_size"].isna().all()


def test_an_own_characteristic_is_a_further_group(tmp_path):
    """A value that foretells the return is found only if it is dated before the purchase."""
    calls = RETURNS.query("type == 'C'")
    calls = calls[KEYS].assign(tip=calls["ret"] - calls.groupby("date")["ret"].transform("mean"))
    found = {}
    for days in (1, 0):
        (folder := tmp_path / str(days)).mkdir()
        text = calls.assign(date=calls["date"] - pd.Timedelta(days=days)).to_csv(index=False)
        table = with_file(folder, text).exhibit("stock_options/fit").set_index(["panel", "row"])
        predictive = table["K=2"]["Out of sample: predictive R²"]
        found[days] = predictive["With your own"] - predictive["With density"]
    assert found[1] > 0.05
    assert found[0] < 0.01


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("permno,date,x\n1,2004-01-05,1\n", "has no column for underlying"),
        ("ticker,date\nS01,2004-01-05\n", "has no characteristic"),
        ("ticker,date,x\nS01,2004-01,1\n", "line 2: date '2004-01' is not a date"),
        ("ticker,date,x\nS01,200401,1\n", "line 2: date '200401' is not a date"),
        ("ticker,date,x\nS01,2004-01-05,high\n", "line 2: x 'high'"),
        ("ticker,date,x\nS01,2004-01-05,inf\n", "x has an infinite value"),
        ("ticker,date,x\nS01,2004-01-05,1\nS01,2004-01-05,2\n", "Two rows for S01, 2004-01-05"),
        ("ticker,date,x\nIBM,2004-01-05,1\n", "none of the study's stocks, such as S00"),
    ],
)
def test_a_bad_file_is_refused_with_its_fault(tmp_path, text, message):
    with pytest.raises(SystemExit, match=message):
        panel_of(with_file(tmp_path, text))
