"""`evaluate`, on lognormal prices whose PITs, scores and risk aversion have closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.studies.evaluation import evaluated
from benchmarks.studies.simulated_market import NO_PREMIA, YEARS, long_economy
from optrisk.density import evaluate
from optrisk.errors import InputError, InsufficientData
from optrisk.market import calendar

VOL, RISK_AVERSION = 0.2, 3.0
DATES = calendar.trading_days("2001-01-02", "2012-12-31")


def law(days, vol=VOL):
    total = vol * np.sqrt(days / 365)
    return stats.lognorm(total, scale=np.exp(-(total**2) / 2))


@pytest.fixture(scope="module")
def prices():
    variance = VOL**2 * np.diff(DATES.to_numpy()) / np.timedelta64(365, "D")
    steps = np.random.default_rng(0).normal((RISK_AVERSION - 0.5) * variance, np.sqrt(variance))
    return pd.DataFrame(
        {"underlying": "A", "date": DATES, "close": 100 * np.exp(np.r_[0, steps.cumsum()])}
    )


def horizons(prices, days=28, vol=VOL, method="true"):
    """A risk-neutral density each Wednesday."""
    rows = prices[prices["date"].dt.day_of_week == 2].rename(columns={"close": "spot"})
    x = np.linspace(0.6, 1.5, 901)
    curves = {"x": [x] * len(rows), "pdf": [law(days, vol).pdf(x)] * len(rows)}
    return rows.assign(days=days, method=method, **curves)


def listed(prices, days=28, settlement="PM"):
    rows = horizons(prices, days)
    return rows.assign(expiry=rows["date"] + pd.Timedelta(days=days), settlement=settlement)


def test_pits_scores_and_risk_aversion_match_their_closed_forms(prices):
    result = evaluate(horizons(prices), prices)
    judged, test = result.forecasts, result.tests.iloc[0]
    assert (judged["date"].to_numpy()[1:] >= judged["end"].to_numpy()[:-1]).all()
    closes = prices.set_index("date")["close"]
    growth = closes.asof(judged["end"]).to_numpy() / closes[judged["date"]].to_numpy()
    assert not judged["end"].isin(DATES).all()  # Some end on a holiday.
    np.testing.assert_allclose(judged["ret"], growth - 1)
    np.testing.assert_allclose(judged["pit"], law(28).cdf(growth), atol=1e-4)
    assert test["forecasts"] == len(judged) > 150
    assert test["log_score"] == pytest.approx(law(28).logpdf(growth).mean(), abs=1e-4)
    variance = VOL**2 * 28 / 365
    error = 1 / np.sqrt(len(judged) * variance)
    likeliest = np.log(growth).mean() / variance + 0.5
    assert test["risk_aversion"] == pytest.approx(likeliest, abs=0.3 * error)
    assert test["risk_aversion_error"] == pytest.approx(error, rel=0.1)
    assert test["risk_aversion"] == pytest.approx(RISK_AVERSION, abs=2 * error)
    assert "berkowitz_p" in result._repr_html_()


def test_methods_share_their_forecasts_and_a_narrow_one_fails(prices):
    narrow = horizons(prices, vol=0.12, method="narrow").iloc[50:]
    moments = horizons(prices, method="bkm").assign(x=None, pdf=None)
    densities = pd.concat([horizons(prices), narrow, moments, horizons(prices, 14)])
    tests = evaluate(densities.sample(frac=1, random_state=0), prices).tests
    assert list(tests["days"]) == [14, 28, 28]
    fortnight, narrow, true = tests.itertuples()
    assert fortnight.forecasts > 300 > 150 > narrow.forecasts == true.forecasts
    assert narrow.berkowitz_p < 1e-6 and narrow.log_score < true.log_score
    assert list(evaluate(densities, prices, days=14).tests["days"]) == [14]


def test_a_far_tail_has_no_say_in_the_risk_aversion(prices):
    plain = horizons(prices).assign(
        lowest_strike=0.0, highest_strike=lambda rows: 1.15 * rows["spot"]
    )
    x, pdf = np.r_[plain["x"].iloc[0], 9, 10, 11], np.r_[plain["pdf"].iloc[0], 0, 2e-3, 0]
    heavy = plain.assign(x=[x] * len(plain), pdf=[pdf / 1.002] * len(plain))
    first, second = (evaluate(each, prices).tests["risk_aversion"][0] for each in (plain, heavy))
    assert first == pytest.approx(second, abs=0.01)


def test_splits_files_and_quotes_give_the_same_result(prices, tmp_path):
    expected = evaluate(horizons(prices), prices).tests
    factor = np.where(prices["date"] < "2006-06-09", 1.0, 2.0)
    raw = prices.assign(close=prices["close"] / factor)
    densities = listed(raw)
    raw.assign(split_factor=factor).to_csv(tmp_path / "prices.csv", index=False)
    quotes = raw.rename(columns={"close": "spot"}).assign(split_factor=factor, close=1.5)
    for source in [
        tmp_path / "prices.csv",
        raw.assign(adj_close=prices["close"]),
        prices.assign(close=prices["close"] / 2).set_index("date")["close"],
        pd.concat([quotes.assign(strike=90), quotes.assign(strike=100)]),
    ]:
        pd.testing.assert_frame_equal(evaluate(densities, source, days=28).tests, expected)
    with pytest.raises(InputError, match="prices, A on 2006-06-09: the close jumps as at a split"):
        evaluate(densities, raw)


def test_a_missing_close_is_not_filled(prices):
    whole = evaluate(horizons(prices), prices)
    gone = whole.forecasts["end"][3]
    result = evaluate(horizons(prices), prices[prices["date"] != gone])
    assert gone not in {*result.forecasts["end"], *result.forecasts["date"]}
    assert result.tests["without_outcome"][0] == whole.tests["without_outcome"][0] + 2


def test_returns_start_from_the_spot_of_the_density(prices):
    densities = horizons(prices)
    at_close = evaluate(densities, prices).forecasts["ret"]
    at_noon = evaluate(densities.assign(spot=densities["spot"] * 1.005), prices).forecasts["ret"]
    np.testing.assert_allclose(1 + at_noon, (1 + at_close) / 1.005)
    with pytest.raises(InputError, match="not adjusted for dividends"):
        evaluate(densities, prices.assign(close=0.95 * prices["close"]))


def test_a_short_morning_contract_needs_its_settlement_value(prices):
    densities = listed(prices, 7, "AM")
    with pytest.raises(InsufficientData, match="settlement value"):
        evaluate(densities, prices, days=7)
    values = prices.assign(expiry=prices["date"], value=1.001 * prices["close"])
    settled = evaluate(densities, prices, days=7, settlements=values).forecasts["ret"]
    at_close = evaluate(listed(prices, 7), prices, days=7).forecasts["ret"]
    np.testing.assert_allclose(1 + settled, 1.001 * (1 + at_close))


def test_what_cannot_be_tested_says_why(prices):
    densities = horizons(prices)
    both = pd.concat([densities, densities.assign(underlying="B")])
    assert list(evaluate(both, prices).tests["reason"]) == ["", "The tests need 12 forecasts."]
    futures = pd.concat([prices.assign(spot=prices["close"] * s, strike=1) for s in (1, 1.02)])
    for arguments, error, message in [
        ((densities.iloc[:40], prices), InsufficientData, "at most 11"),
        ((listed(prices, 7), prices), InsufficientData, "about 30 days"),
        ((densities.drop(columns="pdf"), prices), InputError, "lack pdf"),
        ((pd.concat([densities] * 2), prices), InputError, "same keys"),
        ((densities, prices.assign(underlying="Z")), InputError, "same tickers"),
        ((densities, prices.assign(close=0.0)), InputError, "not positive"),
        ((densities, prices.assign(close=prices["close"] ** 0.5)), InputError, "move apart"),
        ((densities, futures), InputError, "several spots"),
    ]:
        with pytest.raises(error, match=message):
            evaluate(*arguments)


@pytest.mark.slow
def test_the_simulated_market_shows_the_risk_aversion_that_is_planted():
    tests = evaluated(long_economy(0, NO_PREMIA), YEARS, (0.0, 4.0))
    none, planted = tests[tests["underlying"] == "INDEX"].itertuples()
    assert none.berkowitz_p > 0.05 and none.risk_aversion_p > 0.05
    assert planted.risk_aversion == pytest.approx(4, abs=2 * planted.risk_aversion_error)
    assert planted.risk_aversion_p < 0.001
