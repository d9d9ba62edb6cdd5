"""Stock options' hedged returns against written-out arithmetic, through all that stocks do."""

import numpy as np
import pandas as pd
import pytest

from optrisk.cli.returns import command
from optrisk.errors import InputError
from optrisk.io.storage import write_parquet
from optrisk.market import read_quotes
from optrisk.market.files.stocks import priced_days, with_returns
from optrisk.market.tables import SCHEMAS, to_arrow
from optrisk.options import count_returns, hedged_returns
from optrisk.workflow.stock_returns import stock_returns
from support import index_options
from support.stock_options import (
    AMOUNT,
    DAYS,
    DIVIDENDS,
    EX_DATE,
    RATE,
    price_and_delta,
    profit_by_hand,
    split,
    stock_path,
    stock_quotes,
)

FORMED, EVENT, MARCH, APRIL = pd.to_datetime(
    ["2011-02-22", "2011-03-10", "2011-03-18", "2011-04-15"]
)
CLOSES, PAYING = stock_path(), stock_path(amount=AMOUNT)
QUOTES, PAYERS = stock_quotes(CLOSES), stock_quotes(PAYING, AMOUNT)
OTHER = stock_quotes(stock_path(seed=1), name="OTHER")


def one(returns, expiry=APRIL, date=FORMED):
    """The call struck at 100."""
    chosen = returns.query("date == @date and expiry == @expiry and type == 'C' and strike == 100")
    (row,) = chosen.query("underlying == 'ACME'").itertuples()
    return row


def by_hand(closes, expiry=APRIL, amount=0.0):
    with np.errstate(divide="ignore"):
        price, delta = price_and_delta(closes, 100, closes.index, expiry, True, amount)
    marks = pd.DataFrame({"spot": closes, "price": price, "delta": delta, "rate": RATE})
    return profit_by_hand(marks, {EX_DATE: amount}) / closes.iloc[0]


def prices_of(closes, **columns):
    return pd.DataFrame({"underlying": "ACME", "date": closes.index, "close": closes, **columns})


def monthly(quotes, **options):
    return hedged_returns(quotes, "monthly", **options)


TOTAL_RETURN = (PAYING + AMOUNT * (DAYS == EX_DATE)) / PAYING.shift() - 1


@pytest.mark.parametrize(
    ("tables", "tolerance"),
    [
        ({"dividends": DIVIDENDS}, 1e-9),
        ({"prices": prices_of(PAYING, ret=TOTAL_RETURN)}, 1e-4),
        ({}, 1e-4),
    ],
)
def test_the_hedge_pays_the_dividend_wherever_it_is_learnt(tables, tolerance):
    month, daily = monthly(PAYERS, **tables), hedged_returns(PAYERS, **tables)
    for expiry, closed_at in ((MARCH, "its payoff"), (APRIL, "a quote")):
        row = one(month, expiry)
        assert row.ret == pytest.approx(
            by_hand(PAYING[FORMED:MARCH], expiry, AMOUNT), abs=tolerance
        )
        assert (row.closed_at, row.marks, row.inferred) == (closed_at, 18, not tables)
        assert row.dividends == pytest.approx(AMOUNT, abs=0.005)
    night = PAYING[:EX_DATE].tail(2)
    expected = by_hand(night, amount=AMOUNT)
    assert one(daily, date=night.index[0]).ret == pytest.approx(expected, abs=tolerance)
    assert set(daily["end"][daily["dividends"] > 0]) == {EX_DATE}


def test_a_dividend_on_the_expiry_day_shows_in_that_expiry_alone():
    quotes = (
        PAYERS[PAYERS["date"] < EX_DATE]
        .assign(expiry=EX_DATE)
        .drop_duplicates(["date", "type", "strike"])
    )
    terms = (quotes[name] for name in ("spot", "strike", "date", "expiry"))
    price, _ = price_and_delta(*terms, quotes["type"] == "C", AMOUNT)
    quotes = [quotes.assign(bid=0.99 * price, ask=1.01 * price), PAYERS[PAYERS["date"] >= EX_DATE]]
    assert one(monthly(pd.concat(quotes)), EX_DATE).dividends == pytest.approx(AMOUNT, abs=0.005)


def test_rounded_adjusted_closes_show_the_dividend_and_no_other():
    adjusted = (3 * (1 + TOTAL_RETURN.fillna(0)).cumprod()).round(2)
    returns = hedged_returns(PAYERS, prices=prices_of(PAYING, adj_close=adjusted))
    assert set(returns["end"][returns["dividends"] > 0]) == {EX_DATE}


@pytest.mark.parametrize("seed", range(3))
def test_stale_spots_are_not_taken_for_dividends(seed):
    noise = np.exp(0.001 * np.random.default_rng(seed).standard_t(3, len(DAYS)))
    stale = QUOTES.assign(spot=QUOTES["date"].map(CLOSES * noise))
    assert not hedged_returns(stale)["inferred"].any()


@pytest.mark.parametrize("has_prices", [False, True])
@pytest.mark.parametrize("ratio", [2, 3, 1.5, 0.25])
def test_a_split_changes_no_return(ratio, has_prices):
    factor = np.where(DAYS >= EVENT, ratio, 1.0)
    prices = prices_of(CLOSES / factor, split_factor=factor) if has_prices else None
    plain, across = monthly(QUOTES), monthly(split(QUOTES, EVENT, ratio), prices=prices)
    held = (plain["date"] == FORMED) & plain["moneyness"].between(0.85, 1.15)
    rounding = 2e-4 if ratio in (3, 1.5) else 1e-9  # Of strikes, to cents.
    for name in ("ret", "cost", "spot_change"):
        np.testing.assert_allclose(across[name][held], plain[name][held], atol=rounding)
    row = one(across)
    assert (row.splits, row.imputed_marks, row.inferred) == (1, 0, not has_prices)


def test_a_dividend_after_a_split_is_paid_on_every_new_share():
    day = pd.Timestamp("2011-03-01")
    factor = np.where(day <= DAYS, 2.0, 1.0)
    tables = {"prices": prices_of(PAYING / factor, split_factor=factor)}
    tables["dividends"] = DIVIDENDS.assign(amount=AMOUNT / 2)
    row = one(monthly(split(PAYERS, day, 2), **tables))
    assert row.ret == pytest.approx(by_hand(PAYING[FORMED:MARCH], amount=AMOUNT), abs=1e-9)
    assert row.dividends == pytest.approx(AMOUNT)


def test_a_contract_that_a_split_takes_off_the_board_keeps_its_volatility():
    afresh = stock_quotes(CLOSES[EVENT:] / 2, strikes=range(37, 67, 4))
    row = one(monthly(pd.concat([QUOTES[QUOTES["date"] < EVENT], afresh])))
    assert row.ret == pytest.approx(by_hand(CLOSES[FORMED:MARCH]), abs=1e-7)
    assert (row.splits, row.closed_at, row.imputed_marks) == (1, "a carried volatility", 7)


def test_a_crash_by_half_is_no_split():
    closes = CLOSES.where(DAYS < EVENT, CLOSES / 2)
    row = one(monthly(stock_quotes(closes, strikes=range(35, 135, 5))))
    assert row.ret == pytest.approx(by_hand(closes[FORMED:MARCH]), abs=1e-7)
    assert row.splits == 0


def test_a_jump_that_the_strikes_do_not_explain_gives_no_return_without_prices():
    closes = CLOSES.where(DAYS < EVENT, CLOSES / 1.5)
    quotes = stock_quotes(closes, strikes=range(35, 135, 5))
    near = quotes[(quotes["strike"] / quotes["spot"]).between(0.85, 1.15)]
    returns = monthly(near)
    assert np.isnan(one(returns).ret) and one(returns).closed_at == "unknown: adjusted or jumped"
    assert "prices table" in returns.attrs["optrisk_notes"][-1]
    told = one(monthly(near, prices=prices_of(closes, ret=closes.pct_change())))
    assert told.ret == pytest.approx(by_hand(closes[FORMED:MARCH]), abs=1e-7)


def test_only_divided_strikes_overrule_a_table_that_shows_no_split():
    closes = CLOSES.where(DAYS < EVENT, CLOSES / 2)
    quotes = stock_quotes(closes, strikes=range(35, 135, 5))
    near = quotes[(quotes["strike"] / quotes["spot"]).between(0.85, 1.15)]
    near = near[(near["date"] < EVENT) | (near["strike"] == 50) | (near["strike"] == 55)]
    told = one(monthly(near, prices=prices_of(closes, ret=closes.pct_change())))
    assert (told.ret, told.splits) == pytest.approx((by_hand(closes[FORMED:MARCH]), 0), abs=1e-7)


def test_strikes_lowered_for_a_special_dividend_give_no_return():
    lowered = stock_quotes(CLOSES[EVENT:] - 3, strikes=range(67, 132, 5))
    returns = hedged_returns(pd.concat([QUOTES[QUOTES["date"] < EVENT], lowered]))
    lost = returns[returns["closed_at"] == "unknown: adjusted or jumped"]
    assert set(lost["end"]) == {EVENT} and len(lost) == 52 and lost["ret"].isna().all()


def test_a_stock_that_ends_is_delisted_but_a_file_that_ends_is_not():
    ending = QUOTES[QUOTES["date"] <= EVENT]
    alone, delisted = one(monthly(ending)), one(monthly(pd.concat([ending, OTHER])))
    assert np.isnan(alone.ret) and alone.closed_at == "unknown: the quotes end"
    assert delisted.ret == pytest.approx(by_hand(CLOSES[FORMED:EVENT]), abs=1e-9)
    assert delisted.closed_at == "delisting"


def test_prices_give_a_delistings_return_or_show_that_the_stock_lives():
    quotes = pd.concat([QUOTES[QUOTES["date"] <= EVENT], OTHER])
    alive = one(monthly(quotes, prices=prices_of(CLOSES)))
    assert alive.ret == pytest.approx(by_hand(CLOSES[FORMED:MARCH]), abs=1e-7)
    assert alive.closed_at == "a carried volatility"
    worth = CLOSES.where(DAYS < EVENT, 0.7 * CLOSES)[:EVENT]
    failed = one(monthly(quotes, prices=prices_of(CLOSES[:EVENT], ret=worth.pct_change())))
    assert failed.ret == pytest.approx(by_hand(worth[FORMED:]), abs=1e-7)
    for ret in (CLOSES.pct_change(), np.nan):
        prices = prices_of(CLOSES, ret=ret)[: EVENT + pd.Timedelta(days=1)].copy()
        prices.loc[prices.index[-1], ["close", "ret"]] = np.nan, -0.3
        assert one(monthly(quotes, prices=prices)).ret == pytest.approx(failed.ret, abs=1e-7)


def test_returns_from_unadjusted_closes_do_not_hide_a_split():
    closes = CLOSES.where(DAYS < EVENT, CLOSES / 2)
    row = one(monthly(split(QUOTES, EVENT, 2), prices=prices_of(closes, ret=closes.pct_change())))
    assert (row.ret, row.splits) == pytest.approx((by_hand(CLOSES[FORMED:MARCH]), 1), abs=1e-7)


def test_a_delistings_gain_is_no_split_even_in_files_that_overlap():
    prices = prices_of(CLOSES, ret=CLOSES.pct_change())[:EVENT].copy()
    prices.loc[EVENT, ["close", "ret"]] = np.nan, 0.3
    last = with_returns(priced_days(pd.concat([prices, prices[-3:]]))).iloc[-1]
    assert (last["ret"], last["split_factor"]) == pytest.approx(
        (1.3 * (1 + prices["ret"].iloc[-2]) - 1, 1)
    )


def test_a_row_lost_from_the_prices_is_no_dividend():
    prices = prices_of(CLOSES, ret=CLOSES.pct_change()).drop(pd.Timestamp("2011-03-14"))
    row = one(monthly(QUOTES, prices=prices))
    assert (row.ret, row.dividends) == pytest.approx((by_hand(CLOSES[FORMED:MARCH]), 0), abs=1e-7)


def test_a_gap_is_hedged_across_and_never_passes_for_one_day():
    gap = pd.to_datetime(["2011-03-07", "2011-03-08", "2011-03-09"])
    quotes = PAYERS[~PAYERS["date"].isin(gap)]
    row = one(monthly(quotes, dividends=DIVIDENDS))
    assert row.ret == pytest.approx(by_hand(PAYING[FORMED:MARCH].drop(gap), amount=AMOUNT))
    assert (row.marks, row.missed_days) == (15, 3)
    eve = one(hedged_returns(quotes), date=pd.Timestamp("2011-03-04"))
    assert np.isnan(eve.ret) and eve.closed_at == "unknown: no close at its end"
    assert np.isnan(one(monthly(QUOTES[QUOTES["date"] != MARCH]), MARCH).ret)


def test_a_spot_that_the_quotes_refute_closes_no_hedge():
    quotes = QUOTES.assign(spot=QUOTES["spot"].mask(QUOTES["date"] == EVENT, 300.0))
    row, returns = one(monthly(quotes)), hedged_returns(quotes)
    assert row.ret == pytest.approx(by_hand(CLOSES[FORMED:MARCH].drop(EVENT)))
    assert returns["ret"][(returns["date"] == EVENT) | (returns["end"] == EVENT)].isna().all()
    assert "the spot is 300" in returns.attrs["optrisk_notes"][-1]


def test_scales_and_costs():
    returns = monthly(QUOTES, spread_share=0.5)
    row, expiring = one(returns), one(returns, MARCH)
    sold_at = one(hedged_returns(QUOTES), date=MARCH).price
    assert row.cost == pytest.approx(0.5 * 0.01 * (row.price + sold_at) / row.spot)
    assert expiring.cost == pytest.approx(0.5 * 0.01 * expiring.price / row.spot)
    assert row.ret_net == pytest.approx(row.ret - row.cost)
    for scale, unit in (("price", row.price), ("capital", row.delta * row.spot - row.price)):
        scaled = one(monthly(QUOTES, scale=scale, spread_share=0.5))
        assert scaled.ret_net == pytest.approx(row.ret_net * row.spot / unit)


def test_order_files_threads_and_choices_change_no_row(tmp_path):
    both = pd.concat([PAYERS, OTHER], ignore_index=True)
    whole, shuffled = hedged_returns(both, jobs=1), both.sample(frac=1, random_state=0)
    paths = [tmp_path / "a.parquet", tmp_path / "b.parquet"]
    shuffled[:999].to_parquet(paths[0], index=False)
    shuffled[999:].to_parquet(paths[1], index=False)
    for source in (shuffled, paths):
        pd.testing.assert_frame_equal(hedged_returns(source, jobs=2), whole)
    choices = {"moneyness": (0.95, 1.05), "days": (20, 40), "select": {"underlying": "acme"}}
    some = hedged_returns(both, start="2011-02-10", end="2011-03-10", **choices)
    expected = whole.query(
        "underlying == 'ACME' and 0.95 <= moneyness <= 1.05 and 20 <= days <= 40 "
        "and '2011-02-10' <= date <= '2011-03-10'"
    )
    pd.testing.assert_frame_equal(some, expected.reset_index(drop=True))
    counts = count_returns(whole)
    outcomes = counts.filter(regex="^(Unusable|Closed|Unknown)")
    assert outcomes.sum() == counts["Quotes bought"] == len(both)
    assert counts.filter(like="Closed").sum() == counts["With a return"]


def test_the_studys_index_returns_are_the_public_ones():
    quotes = index_options.quotes_on(index_options.index_path("2011-01-03", "2011-05-31"))
    study = index_options.returns_of(quotes).monthly
    public = monthly(quotes, end=study["date"].max())
    np.testing.assert_allclose(public["ret"], study["ret"], atol=1e-15)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frequency": "weekly"}, "daily or monthly"),
        ({"scale": "vega"}, "spot, price or capital"),
        ({"spread_share": 50}, "from 0 to 1"),
        ({"moneyness": 0.1}, "a least and a most"),
        ({"start": "03/04/2011"}, "YYYY-MM-DD"),
        ({"start": "2015-01-01"}, "No option is bought"),
        ({"days": (500, 600)}, "No option is bought"),
        ({"dividend": 0.1}, "no argument dividend"),
        ({"prices": prices_of(CLOSES.where(DAYS > FORMED, CLOSES / 2))}, "unadjusted closes"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        hedged_returns(QUOTES, **options)


def test_underlyings_that_give_nothing_do_not_stop_the_others():
    lone_day = OTHER[OTHER["date"] == FORMED]
    odd = [
        lone_day,
        lone_day.assign(underlying="EXPIRED", date=lone_day["expiry"]),
        OTHER.assign(underlying="NORATE", rate=np.nan, style="A"),
        OTHER.assign(underlying="VIX"),
    ]
    returns = monthly(pd.concat([QUOTES, *odd]))
    assert set(returns["underlying"]) == {"ACME", "OTHER", "NORATE"}
    assert set(returns["underlying"][returns["ret"].notna()]) == {"ACME"}


@pytest.mark.parametrize("cause", ["unadjusted closes", "The quotes"])
def test_a_refused_stock_is_left_out_and_named(cause, tmp_path):
    files = [tmp_path / f"{name}.parquet" for name in ("quotes", "more", "prices")]
    is_adjusted = cause == "unadjusted closes"
    pd.concat([QUOTES, OTHER]).to_parquet(files[0])
    QUOTES.assign(ask=QUOTES["ask"] + (0 if is_adjusted else 0.01)).to_parquet(files[1])
    prices_of(CLOSES / (2 if is_adjusted else 1)).to_parquet(files[2], index=False)

    returns = monthly(files[:2], prices=files[2])
    pd.testing.assert_frame_equal(returns, monthly(OTHER))
    (note,) = [note for note in returns.attrs["optrisk_notes"] if "Left out ACME: " in note]
    assert cause in note
    with pytest.raises(InputError, match=f"No option has a return. Left out ACME: .*{cause}"):
        monthly(files[:2], prices=files[2], select={"underlying": ["ACME"]})


def test_the_command_and_the_study_go_on_without_a_refused_stock(tmp_path, capsys):
    files = [tmp_path / f"{name}.parquet" for name in ("quotes", "prices", "dividends")]
    write_parquet(to_arrow(read_quotes(pd.concat([QUOTES, OTHER])), SCHEMAS["quotes"]), files[0])
    write_parquet(prices_of(CLOSES / 2), files[1])
    write_parquet(SCHEMAS["dividends"].empty_table(), files[2])

    command(files[:1], tmp_path / "out", "monthly", prices=files[1], jobs=1)
    assert "Left out ACME: ACME's closes" in capsys.readouterr().out
    assert set(pd.read_parquet(tmp_path / "out/returns.parquet")["underlying"]) == {"OTHER"}

    settings = {"years": [2011], "index": None, "futures": False, "max_strike_gap": 0.2, "jobs": 1}
    returns, remarks = stock_returns(*([file] for file in files), **settings)
    assert set(returns["underlying"]) == {"OTHER"}
    assert any(remark.startswith("Left out ACME: ACME's closes") for remark in remarks)
