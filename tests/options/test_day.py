"""The day's market, on made-up quotes whose spot, rate, forward and time are known."""

import numpy as np
import pandas as pd
import pytest

from optrisk.market.tables import QUOTE_ORDER
from optrisk.options.day import day_markets
from support.joint_chains import quotes

EXPIRIES = (16, 44, 107, 198)


def day(expiries=EXPIRIES, **terms):
    chains = [quotes(days=days, noise=0.5, seed=days, **terms) for days in expiries]
    return pd.concat(chains).sort_values(QUOTE_ORDER, ignore_index=True)


def fault_of(frame, length=25):
    (fault,) = set(day_markets(frame)["fault"].str[:length])
    return fault


@pytest.mark.parametrize("american", [False, True])
@pytest.mark.parametrize("true_yield", [0.0, 0.04, 0.4])
def test_a_right_spot_stays_whatever_the_borrow_cost(american, true_yield):
    market = day_markets(day(american=american, true_yield=true_yield))
    assert list(market["spot"]) == [100] * 4
    assert set(market["fault"]) == {""}
    true = 100 * np.exp((0.04 - true_yield) * np.array(EXPIRIES) / 365)
    np.testing.assert_allclose(market["forward"], true, rtol=2e-3)


@pytest.mark.parametrize(("american", "spot"), [(False, 97), (True, 98), (True, 102), (True, 103)])
def test_a_slightly_stale_spot_gives_way_to_the_quotes(american, spot):
    market = day_markets(day(american=american).assign(spot=spot))
    np.testing.assert_allclose(market["spot"], 100, rtol=1e-3)
    np.testing.assert_allclose(market["spot_gap"], 100 / spot - 1, atol=1e-3)


@pytest.mark.parametrize("american", [False, True])
@pytest.mark.parametrize("expiries", [EXPIRIES, (30,)])
@pytest.mark.parametrize("spot", [1, 25, 92, 110, 400])
def test_a_spot_that_nothing_ordinary_explains_is_refused(american, expiries, spot):
    market = day_markets(day(expiries, american=american).assign(spot=spot))
    assert market["fault"].str.contains("the quotes imply (?:99|100)").all()


def test_a_gap_that_a_dividend_or_a_stale_spot_could_explain_is_not_guessed_at():
    assert fault_of(day().assign(spot=103.0)).startswith("the spot is 103")
    assert day_markets(day((180,)).assign(spot=105.0))["caution"].tolist() == ["spot"]


def test_a_typo_in_one_row_does_not_move_the_spot():
    frame = day((30,))
    frame.loc[0, "spot"] = 10.0
    assert day_markets(frame)["spot"].tolist() == [100]


def test_a_declared_special_dividend_explains_a_low_forward():
    frame = day(spot=110.0)
    paid = {"underlying": ["MADEUP"], "ex_date": frame["date"][0] + pd.Timedelta(days=1)}
    market = day_markets(frame, pd.DataFrame(paid).assign(amount=10.0))
    assert (set(market["fault"]), set(market["spot"])) == ({""}, {110})
    assert fault_of(frame).startswith("the spot is 110")


def test_the_forwards_of_vix_owe_nothing_to_its_spot():
    market = day_markets(day(underlying="VIX", spot=70.0))
    assert (set(market["fault"]), set(market["spot"])) == ({""}, {70})
    np.testing.assert_allclose(market["forward"], 100 / market["discount"], rtol=1e-3)


@pytest.mark.parametrize("sides", ["CP", "C", "P"])
@pytest.mark.parametrize(
    ("columns", "factor"), [(["bid", "ask"], 1e-3), (["bid", "ask"], 100), (["strike"], 1000)]
)
def test_other_units_are_refused(sides, columns, factor):
    frame = day((30,))
    frame[columns] *= factor
    assert "unit" in day_markets(frame[frame["type"].isin(list(sides))])["fault"][0]


def test_two_stocks_under_one_name_are_refused():
    other = quotes(days=30, vol=0.6, strikes=14)
    other[["strike", "bid", "ask"]] *= 1.08
    both = pd.concat([quotes(days=30), other]).sort_values(QUOTE_ORDER)
    assert "several underlyings" in day_markets(both)["fault"][0]


def test_a_short_chain_takes_its_rate_from_the_longer_ones():
    short = quotes(days=21, rate=-0.06, spread=0.02, reach=1.0)
    frame = pd.concat([short, day((107, 198, 380), rate=0.001, strikes=40)])
    market = day_markets(frame.assign(rate=np.nan))
    np.testing.assert_allclose(market["rate"], 0.001, atol=0.005)


@pytest.mark.parametrize("american", [False, True])
def test_the_quotes_judge_a_high_rate(american):
    true = day_markets(day(rate=0.4, american=american))
    np.testing.assert_allclose(true["rate"], 0.4, atol=0.005)
    in_percent = day_markets(day(rate=0.002, american=american).assign(rate=0.2))
    is_refused = in_percent["fault"].str.contains("Write 0.2% as 0.002")
    assert (is_refused | (in_percent["rate"].abs() < 0.01)).all()


def test_each_futures_expiry_has_its_own_price():
    near, far = quotes(days=30, true_yield=0.04), quotes(days=200, true_yield=0.04)
    far[["strike", "bid", "ask"]] *= 1.3
    market = day_markets(pd.concat([near, far]), futures=True)
    np.testing.assert_allclose(market[["spot", "forward"]], [[100, 100], [130, 130]], rtol=1e-3)


def test_american_futures_options_get_their_own_price_too():
    chain = quotes(days=290, rate=0.05, true_yield=0.05, american=True, spot=107.0)
    np.testing.assert_allclose(
        day_markets(chain, futures=True)[["spot", "forward"]], 100, rtol=5e-4
    )


def test_one_side_of_a_later_future_needs_its_own_price():
    calls = day((16, 107), true_yield=0.04).query("type == 'C'")
    faults = day_markets(calls, futures=True)["fault"]
    assert (faults[0], "own futures price" in faults[1]) == ("", True)


def test_a_yearly_yield_that_is_paid_in_one_season_is_no_stale_spot():
    market = day_markets(day(spot=101.5, dividend_yield=0.015))
    assert (set(market["spot"]), set(market["fault"])) == ({101.5}, {""})


@pytest.mark.parametrize(("days", "borrow"), [(30, 0.4), (45, 0.6), (120, 0.25)])
def test_a_lone_expiry_of_a_hard_to_borrow_stock_is_kept(days, borrow):
    market = day_markets(day((days,), vol=0.9, true_yield=borrow, american=True))
    assert (market["spot"][0], market["fault"][0]) == (100, "")


@pytest.mark.parametrize("name", ["BTC", "ETH-USD", "LINK_USDC"])
def test_a_coins_basis_is_no_stale_spot(name):
    market = day_markets(day((52,), rate=0.0, true_yield=-0.2, vol=0.6, underlying=name))
    assert (market["spot"][0], market["fault"][0]) == (100, "")


def test_quotes_out_of_the_money_judge_the_spot_and_their_unit():
    frame = day(strikes=22).query("(type == 'C') == (strike > 100)")
    np.testing.assert_allclose(day_markets(frame.assign(spot=98.0))["spot"], 100, rtol=2e-3)
    assert "units" in fault_of(frame.assign(bid=frame["bid"] / 10, ask=frame["ask"] / 10), 40)


def test_stale_puts_give_no_forward():
    frame = day(american=True)
    is_stale = (frame["type"] == "C") & (frame["expiry"] == frame["expiry"].unique()[2])
    frame.loc[is_stale, ["bid", "ask"]] += 25
    assert (day_markets(frame)["fault"] != "").tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("days", "columns", "hours"),
    [
        (1, {}, 24),
        (1, {"settlement": "AM"}, 17.5),
        (1, {"settlement": "AM", "expiry_hour": 16.0}, 17.5),
        (1, {"quote_hour": 10.0}, 30),
        (1, {"quote_hour": 21.0}, 24),
        (0, {"quote_hour": 14.5}, 1.5),
        (1, {"quote_hour": 21.0, "expiry_hour": 3.0}, 6),
        (1, {"quote_hour": 0.0, "expiry_hour": 3.0}, 27),
        (1, {"expiry_hour": 12.0}, 24),
        (0, {"quote_hour": -3.5}, 24),
    ],
)
def test_time_runs_to_the_hour_of_settlement(days, columns, hours):
    frame = quotes(days=1, **columns)
    frame["expiry"] = frame["date"] + pd.Timedelta(days=days)
    assert day_markets(frame)["years"][0] == pytest.approx(hours / 24 / 365)


def test_a_day_owes_nothing_to_other_days_or_underlyings():
    own, other = day().assign(spot=98.0, rate=np.nan), day(rate=0.3, underlying="OTHER")
    later = day(rate=0.1).assign(date=own["date"] + pd.Timedelta(days=1))
    together = day_markets(pd.concat([own, other, later]).sort_values(QUOTE_ORDER))
    numbers = ["spot", "rate", "forward", "forward_error"]
    pd.testing.assert_frame_equal(together[numbers][:4], day_markets(own)[numbers])


@pytest.mark.parametrize("given_yield", [np.nan, 0.0])
@pytest.mark.parametrize("dividend", [1.0, 4.0, 8.0])
def test_a_fall_that_spares_the_first_expiry_is_a_dividend(dividend, given_yield):
    later = day(EXPIRIES[1:])
    later[["strike", "bid", "ask"]] *= 1 - dividend / 100
    market = day_markets(pd.concat([day(EXPIRIES[:1]), later]).assign(dividend_yield=given_yield))
    assert market[["spot", "caution", "fault"]].to_numpy().tolist() == [[100, "", ""]] * 4
    true = np.array([100, *[100 - dividend] * 3]) * np.exp(0.04 * np.array(EXPIRIES) / 365)
    np.testing.assert_allclose(market["forward"], true, rtol=1e-3)


def test_a_spot_that_is_lowered_only_because_the_yield_is_zero_stays_in_doubt():
    market = day_markets(day(spot=102.0, dividend_yield=0.0))
    np.testing.assert_allclose(market["spot"], 100, rtol=1e-3)
    assert set(market["caution"]) == {"spot"}


@pytest.mark.parametrize(
    ("spot", "given_yield", "caution"),
    [(105.0, np.nan, "spot"), (103.0, np.nan, ""), (103.0, 0.0, "spot"), (101.0, 0.0, "")],
)
def test_a_lone_expiry_with_an_unusual_yield_casts_doubt_on_the_spot(spot, given_yield, caution):
    market = day_markets(day((365,), spot=spot, dividend_yield=given_yield))
    assert market["caution"].tolist() == [caution]


@pytest.mark.parametrize(("spot", "caution"), [(100.0, ""), (101.0, "spot")])
def test_american_quotes_out_of_the_money_cast_doubt_on_a_high_spot(spot, caution):
    frame = day(american=True, strikes=14).query("(type == 'C') == (strike > 100)")
    assert set(day_markets(frame.assign(spot=spot))["caution"]) == {caution}


def test_an_index_forward_cannot_outgrow_the_rate():
    chain = day((100,), vol=0.18, rate=0.001, true_yield=0.015, spread=0.1, underlying="SPX")
    assert fault_of(chain) == ""
    assert fault_of(chain.assign(spot=99.0)).startswith("the spot is 99")


def test_american_slopes_bear_out_a_high_rate_that_a_yield_hides():
    assert fault_of(day(rate=0.14, true_yield=0.12, american=True)) == ""
    assert "percentage" in fault_of(day(rate=0.0014, american=True).assign(rate=0.14), 99)


def test_a_revised_rate_does_not_move_a_forward_that_the_quotes_confirm():
    # The slope is that of 4.3%, but the forward is just what the given rate and yield say.
    chain = day((365,), rate=0.043, true_yield=0.003, strikes=41, spread=0.01)
    market = day_markets(chain.assign(rate=0.04, dividend_yield=0.0))
    assert market["rate"][0] > 0.0403
    assert market["forward"][0] == pytest.approx(100 * np.exp(0.04), rel=2e-5)


def test_a_stale_dearest_put_is_no_sign_of_another_unit():
    frame = quotes(days=30, strikes=30).query("(type == 'C') == (strike > 100)")
    frame.loc[frame.index[-1], ["bid", "ask"]] *= 0.1
    assert "unit" not in day_markets(frame)["fault"][0]


def test_american_quotes_marked_european_keep_their_spot():
    market = day_markets(day((45,), american=True, reach=2.5, strikes=21).assign(style="E"))
    assert market["rate"][0] < 0.02  # Early exercise tilts the line.
    assert (market["spot"][0], market["fault"][0]) == (100, "")
