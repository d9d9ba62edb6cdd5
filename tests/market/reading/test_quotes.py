import numpy as np
import pandas as pd
import pytest

from optrisk.errors import InputError
from optrisk.market.reading.given import Notes
from optrisk.market.reading.quotes import Given, read_quotes, tidy_quotes
from optrisk.market.tables import SCHEMAS
from optrisk.options.day import day_markets, with_market
from support.quote_files import RATE, SAVED_AS, SPOT, lognormal_quotes, save_both

QUOTES = lognormal_quotes()


def read(folder, frame, **given):
    frame.to_csv(folder / "quotes.csv", index=False)
    return read_quotes([folder / "quotes.csv"], Given(**given))


def changed(column, value, row=3):
    quotes = QUOTES.copy()
    quotes.loc[row, column] = value
    return quotes


def test_own_columns_become_the_quotes_table(tmp_path):
    read_back = read(tmp_path, QUOTES.sample(frac=1, random_state=0))
    quotes = read_back.quotes
    assert quotes.dtypes.equals(SCHEMAS["quotes"].empty_table().to_pandas().dtypes)
    pd.testing.assert_frame_equal(quotes[QUOTES.columns], QUOTES)
    assert set(quotes["style"] + quotes["settlement"]) == {"EPM"}
    assert "European" in read_back.notes[0] and "PM" in read_back.notes[1]


@pytest.mark.parametrize("manner", SAVED_AS)
def test_any_manner_of_saving_gives_the_same_quotes(tmp_path, manner):
    _, saved = save_both(tmp_path, QUOTES.to_csv(index=False), manner)
    pd.testing.assert_frame_equal(read_quotes(saved).quotes[QUOTES.columns], QUOTES)


def test_lower_case_gives_the_same_quotes(tmp_path):
    (tmp_path / "lower.csv").write_text(QUOTES.to_csv(index=False).lower())
    assert read_quotes(tmp_path / "lower.csv").quotes.equals(tidy_quotes(QUOTES).quotes)


def test_order_and_division_into_files_do_not_matter(tmp_path):
    names = ["TRUE", "NA", "BRK.B", "=A1"]
    market = pd.concat(
        lognormal_quotes(name, day) for name in names for day in ("2021-03-16", "2020-12-31")
    )
    expected = market.sort_values(["date", "underlying"], kind="stable", ignore_index=True)
    for seed in range(3):
        shuffled = market.sample(frac=1, random_state=seed)
        shuffled[: 3 + 99 * seed].to_csv(tmp_path / "a.csv", index=False)
        shuffled[99 * seed :].to_parquet(tmp_path / "b.parquet")
        both = read_quotes([tmp_path / "a.csv", tmp_path / "b.parquet"])
        pd.testing.assert_frame_equal(both.quotes[market.columns], expected)
        assert "Left out 3 exact duplicates." in both.notes


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (QUOTES.drop(columns="strike"), "no column for strike.*--column"),
        (QUOTES.drop(columns="ask"), "no column for ask"),
        (QUOTES.drop(columns=["date", "type"]), "Give --date --type"),
        (changed("strike", 0), "line 5: strike 0.0 is not a positive"),
        (changed("strike", np.nan), "line 5: strike is empty"),
        (changed("spot", -1), "line 5: spot -1.0 is not a positive"),
        (QUOTES.assign(expiry="2021-03-12"), "line 2: expiry 2021-03-12 is before"),
        (changed("type", "X"), "line 5: type 'X' is not C or P"),
        (QUOTES.assign(rate=4.25), "line 2: rate 4.25 looks like a percentage"),
        (QUOTES.assign(dividend_yield=1.3), "dividend_yield 1.3 looks like a percentage"),
        (pd.concat([QUOTES, changed("bid", 1.0)]), "conflicting duplicates. The SPX 1110 C .* 1.0"),
    ],
)
def test_bad_quotes_are_named_with_the_cause(tmp_path, frame, message):
    with pytest.raises(InputError, match=rf"quotes\.csv.*{message}"):
        read(tmp_path, frame)


def test_a_cut_before_the_last_cell_is_noticed(tmp_path):
    text = QUOTES.to_csv(index=False).rstrip()
    for cut in range(len(text) - text.rindex(","), len(text.splitlines()[-1]), 2):
        (tmp_path / "cut.csv").write_text(text[:-cut])
        with pytest.raises(InputError, match="truncated"):
            read_quotes(tmp_path / "cut.csv")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rate": 4.25}, "--rate .*percentage; give a decimal, 0.0425"),
        ({"spot": 0.0}, "--spot .*not a positive"),
        ({"date": "01/02/2024"}, "--date .*day first or month first"),
        ({"columns": {"stike": "K"}}, "'stike' is not one of our columns"),
        ({"columns": {"strike": "K"}}, "no column for 'K'"),
    ],
)
def test_bad_flags_are_named(given, message):
    with pytest.raises(InputError, match=message):
        tidy_quotes(QUOTES, Given(**given))


def test_corrupt_prices_are_left_to_the_filters(tmp_path):
    quotes = QUOTES.copy()
    quotes.loc[:2, "bid"] = [np.nan, -1.0, 9999.0]
    np.testing.assert_array_equal(read(tmp_path, quotes).quotes["bid"], quotes["bid"])


def test_given_values_fill_only_what_the_file_lacks():
    calls = QUOTES[:13]
    frame = calls[["strike", "rate"]].assign(price=calls["ask"])
    before = frame.copy()
    given = Given(spot=SPOT, rate=0.01, date="2021-03-15", expiry="2021-04-16", type="call")
    tidy = tidy_quotes(frame, given)
    expected = calls.assign(underlying="UNNAMED", bid=calls["ask"])
    pd.testing.assert_frame_equal(tidy.quotes[calls.columns], expected)
    assert any("given rate is not used" in note for note in tidy.notes)
    pd.testing.assert_frame_equal(frame, before)


def test_one_value_never_stands_for_several_days_or_stocks():
    days = pd.concat([QUOTES, lognormal_quotes(date="2021-03-16")])
    with pytest.raises(InputError, match="several days"):
        tidy_quotes(days.drop(columns="spot"), Given(spot=SPOT))
    stocks = pd.concat([QUOTES, lognormal_quotes(spot=50.0)])
    with pytest.raises(InputError, match="no column for underlying"):
        tidy_quotes(stocks.drop(columns="underlying"))


def test_only_the_old_monthly_saturdays_move():
    def expiry(date, days):
        return str(tidy_quotes(lognormal_quotes(date=date, days=[days])).quotes["expiry"][0].date())

    assert expiry("2011-03-01", 18) == "2011-03-18"
    assert expiry("2014-04-01", 18) == "2014-04-17"  # The Friday was Good Friday.
    assert expiry("2021-03-01", 19) == "2021-03-20"


def test_greeks_in_unknown_units_are_not_taken():
    assert tidy_quotes(QUOTES.assign(vega=0.2)).quotes["vega"].isna().all()
    assert tidy_quotes(QUOTES.assign(vega=20.0, implied_vol=0.25)).quotes["vega"].eq(20).all()


def test_parity_gives_spot_and_rate_despite_a_stale_quote():
    quotes = lognormal_quotes(dividend_yield=0.02).drop(columns=["spot", "rate"])
    quotes.loc[[5, 27], ["bid", "ask"]] += 15
    tidy = tidy_quotes(quotes, Given(dividend_yield=0.02))
    completed = with_market(tidy.quotes, notes=(notes := Notes()))
    np.testing.assert_allclose(completed["rate"], RATE, atol=3e-4)
    np.testing.assert_allclose(completed["spot"], SPOT, atol=0.05)
    assert sum(note.startswith("Inferred") for note in notes.sentences()) == 2


@pytest.mark.parametrize(
    ("frame", "flag"),
    [
        (lognormal_quotes("ACME").drop(columns="rate"), "--rate"),  # American
        (lognormal_quotes(days=[1]).drop(columns="rate"), "--rate"),
        (lognormal_quotes("VIX").drop(columns="spot"), "--spot"),
        (lognormal_quotes(days=[186]).drop(columns="spot"), "--spot"),
        (QUOTES[:13].drop(columns=["spot", "rate"]), "--rate"),
    ],
)
def test_where_parity_cannot_the_message_names_the_flag(frame, flag):
    assert day_markets(tidy_quotes(frame).quotes)["fault"].str.contains(rf"Give {flag} \(").all()


def test_one_stock_without_a_spot_is_listed_and_stops_nothing():
    market = pd.concat([QUOTES, lognormal_quotes("THIN")[:13]]).drop(columns="spot")
    refused = day_markets(tidy_quotes(market).quotes).query("fault != ''")
    assert refused["underlying"].tolist() == ["THIN"]
    assert "no spot" in refused["fault"].iloc[0]


@pytest.mark.parametrize(
    ("name", "rows"),
    [("spx-2010-2012", 933_003), ("aapl-2022-2023", 529_618), ("stocks-2025-05", 205_483)],
)
def test_real_files_lose_no_quote(shared_data, name, rows):
    assert len(read_quotes(shared_data / "real" / f"{name}.parquet").quotes) == rows


@pytest.mark.parametrize(("name", "other"), [("AAPL", "AAPl"), ("Nifty50", "NIFTY50")])
def test_a_name_in_another_letter_case_is_the_same_underlying(tmp_path, name, other):
    frame = lognormal_quotes(name)
    expected = read(tmp_path, frame).quotes
    frame.loc[3, "underlying"] = other
    pd.testing.assert_frame_equal(read(tmp_path, frame).quotes, expected)


@pytest.mark.parametrize(
    ("stamp", "hour"),
    [
        ("2021-03-16 10:30:00", 10.5),
        ("10:30", 10.5),
        ("2021-03-16T14:30:00Z", 10.5),
        (pd.Timestamp("2021-03-16 10:30"), 10.5),
        (1615905000, 10.5),
        (1615905000000, 10.5),
        ("2021-03-17 08:00:00", np.nan),
        ("2021-03-16", np.nan),
        ("row 7", np.nan),
    ],
)
def test_a_timestamp_of_the_quotes_date_gives_their_time(tmp_path, stamp, hour):
    frame = lognormal_quotes("AAPL", "2021-03-16").assign(timestamp=stamp)
    for quotes in (read(tmp_path, frame).quotes, tidy_quotes(frame).quotes):
        np.testing.assert_array_equal(quotes["quote_hour"], hour)
