import numpy as np
import pandas as pd
import pytest

from optrisk.market.activity import daily_activity, trailing_traded_share
from optrisk.market.dividends import expected_dividends
from optrisk.market.filters import UNTRADED, UNTRADED_NOT_APPLIED, filter_quotes
from optrisk.market.settings import Filters
from optrisk.market.tables import stream_quotes, write_table
from support.chains import black_scholes_chain, stack


def chain(strikes=range(85, 120, 3), **options):
    return black_scholes_chain(list(strikes), **options).assign(volume=1.0, open_interest=1.0)


def test_each_filter_drops_its_own_quote_once():
    quotes = chain([*range(85, 120, 3), 203], vol=0.8)
    quotes.loc[0, ["volume", "open_interest", "bid"]] = 0.0
    quotes.loc[1, "volume"] = 0.0  # Kept: it has open interest.
    quotes.loc[2, "bid"] = np.nan
    quotes.loc[3, "ask"] = 0.01
    filtered = filter_quotes(quotes, Filters())
    assert +filtered.dropped == {
        UNTRADED: 1,
        "no bid": 1,
        "ask missing or below the bid": 1,
        "strike at or above 2 S exp(r T)": 2,
    }
    assert list(quotes.index.difference(filtered.quotes.index)) == [0, 2, 3, 12, 25]


def test_a_source_without_open_interest_skips_that_filter_and_says_so():
    filtered = filter_quotes(chain().assign(volume=0.0, open_interest=np.nan), Filters())
    assert len(filtered.quotes) == 24
    assert UNTRADED_NOT_APPLIED in filtered.dropped


@pytest.mark.parametrize(
    ("quotes", "reason"),
    [
        (chain(days=6), "outside 7-360 days (6)"),
        (chain(days=361), "outside 7-360 days (361)"),
        (chain([90, 95, 105, 110]), "4 calls and 4 puts"),
        (chain([90, 95, 100, 105, 110, 115]), "3 calls and 2 puts are out of the money"),
    ],
)
def test_a_chain_that_fails_is_listed_and_its_neighbour_kept(quotes, reason):
    good = chain([85, 90, 95, 105, 110, 115], days=360, underlying="GOOD")
    filtered = filter_quotes(stack([quotes, good]), Filters())
    assert set(filtered.quotes["underlying"]) == {"GOOD"}
    assert reason in filtered.skipped["reason"].item()
    assert filtered.dropped.total() == len(quotes)


def test_streaming_never_splits_a_day(tmp_path):
    quotes = stack([chain(underlying=name, days=days) for name in "ABC" for days in (30, 60)])
    write_table("quotes", quotes, tmp_path / "q.parquet")
    pieces = list(stream_quotes(tmp_path / "q.parquet", rows=10))
    assert [list(piece["underlying"].unique()) for piece in pieces] == [["A"], ["B"], ["C"]]
    pd.testing.assert_frame_equal(pd.concat(pieces, ignore_index=True), quotes)


def test_a_day_is_traded_unless_its_volume_is_known_to_be_zero(tmp_path):
    volumes = {"A": 1.0, "B": 0.0, "C": np.nan}
    quotes = stack([chain(underlying=name).assign(volume=v) for name, v in volumes.items()])
    write_table("quotes", quotes, tmp_path / "q.parquet")
    assert list(daily_activity(tmp_path / "q.parquet")["traded"]) == [True, False, True]


def test_traded_share_counts_unquoted_days_since_a_stocks_first_and_ignores_the_future():
    days = pd.bdate_range("2020-01-01", periods=6)
    activity = pd.concat(
        [
            pd.DataFrame({"underlying": "OLD", "date": days, "traded": True}),
            pd.DataFrame(
                {"underlying": "NEW", "date": days[[2, 4, 5]], "traded": [True, True, False]}
            ),
        ]
    )
    assert trailing_traded_share(activity)[6:] == pytest.approx([1, 2 / 3, 2 / 4])
    assert trailing_traded_share(activity[activity["date"] < days[5]])[5:] == pytest.approx(
        [1, 2 / 3]
    )


def test_expected_dividends_repeat_the_past_and_ignore_specials_and_the_future():
    ex_dates = pd.date_range("2020-02-06", periods=6, freq="91D")
    paid = pd.DataFrame({"underlying": "A", "ex_date": ex_dates, "amount": [1, 1, 1, 9, 5, 5.0]})
    day = pd.DataFrame({"underlying": ["A", "B"], "date": ex_dates[3] + pd.Timedelta(days=10)})
    schedule = expected_dividends(paid, day)
    assert list(schedule["ex_date"][:2]) == list(ex_dates[4:])
    assert set(schedule["amount"]) == {1.0}
    assert set(schedule["underlying"]) == {"A"}
    pd.testing.assert_frame_equal(schedule, expected_dividends(paid[:4], day))
    assert expected_dividends(paid, day.assign(date=ex_dates[5] + pd.Timedelta(days=140))).empty
