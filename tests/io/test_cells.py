import datetime

import numpy as np
import pytest

from optrisk.io import cells
from optrisk.market.reading import labels


@pytest.mark.parametrize(
    ("text", "point", "value"),
    [
        ("$1,234.50", ".", 1234.5),
        ("1.234,5 €", ",", 1234.5),
        ("1\u202f234,5", ",", 1234.5),
        ("1'234.5", ".", 1234.5),
        ("1,234", ".", 1234),
        ("₹12,34,567.5", ".", 1234567.5),
        ("1,234", ",", 1.234),
        ("0,125", None, 0.125),
        ("4.14%", ".", 0.0414),
        ("(0.25)", ".", -0.25),
        ("−1.5E-3", ".", -0.0015),
        ("N/A", ".", None),
        (" ", ".", None),
    ],
)
def test_numbers(text, point, value):
    assert cells.number(text, point) == value


@pytest.mark.parametrize(
    ("text", "point"),
    [("1,234", None), ("1.234", None), ("12,5", "."), ("1,23,4", "."), ("5 x 9", ".")],
)
def test_doubtful_numbers_are_refused(text, point):
    with pytest.raises(ValueError, match=r"number|decimal mark"):
        cells.number(text, point)


def test_a_percent_sign_in_a_percent_column_counts_once():
    assert cells.number("4.14%", percent=True) == cells.number("4.14", percent=True) == 0.0414


def test_any_number_survives_either_convention():
    for value in np.round(np.random.default_rng(0).standard_cauchy(300) * 1e4, 2):
        american = f"{value:,.2f}"
        assert cells.number(american, None) == value
        assert cells.number(american.translate(str.maketrans(".,", ",.")), None) == value


@pytest.mark.parametrize(
    "text",
    [
        "2021-03-04",
        "2021/3/4",
        "1614816000",
        "1614870000123",
        "20210304",
        "04MAR2021",
        "4-Mar-21",
        "Thu Mar 04 2021",
        "March 4th, 2021",
        "2021 Mar 04",
        "2021-03-04 23:30:00-05:00",
    ],
)
def test_dates(text):
    assert cells.day(text) == datetime.date(2021, 3, 4)


@pytest.mark.parametrize(
    "text", ["44259", "2021-03", "21-03-04", "2021-02-30", "Mar 2021", "2021-13-04", "today"]
)
def test_what_may_not_be_a_date_is_refused(text):
    with pytest.raises(ValueError, match="not a date"):
        cells.day(text)


def test_tickers():
    written = ["NA", "TRUE", "brk.b", "^VIX", "$SPX", "^GSPC", "BACpB", "heston_1", "=1+1"]
    read = ["NA", "TRUE", "BRK.B", "VIX", "SPX", "SPX", "BACpB", "heston_1", "=1+1"]
    assert list(map(labels.ticker, written)) == read


@pytest.mark.parametrize(
    ("text", "seconds", "hours_ahead"),
    [
        ("15:45", 56700, None),
        ("3:45:10.5 PM", 56710.5, None),
        ("12:05am", 300, None),
        ("12:05 p.m. ET", 43500, None),
        ("20:00 ET", 72000, None),
        ("20:00 America/New_York", 72000, None),
        ("8:00 PT", 28800, None),
        ("2024-03-15T20:00:00Z", 72000, 0),
        ("2024-03-15 20:00:00+05:30", 72000, 5.5),
        ("2024-03-15 20:00:00 -0330", 72000, -3.5),
        ("Fri Mar 15 2024 20:00:00 GMT+0100 (CET)", 72000, 1),
        ("December 12, 2022 at 8:30 PM EST", 73800, -5),
        ("Oct 15 2018 @ 20:00 ET", 72000, None),
        ("15MAR24:09:30:00", 34200, None),
        ("01/02/24 0:00", 0, None),
    ],
)
def test_times_of_day(text, seconds, hours_ahead):
    offset = None if hours_ahead is None else datetime.timedelta(hours=hours_ahead)
    assert cells.time_of_day(text) == (datetime.timedelta(seconds=seconds), offset)


def test_a_time_may_be_absent_but_not_wrong():
    assert [cells.time_of_day(text) for text in ("", "N/A", "2024-03-15", "1/2/24")] == [None] * 4
    for text in ("25:00", "10:61", "13:00 PM", "2024-03-15 10:00:7", "1545", "Mar 15 10:00:00"):
        with pytest.raises(ValueError, match="time of day"):
            cells.time_of_day(text)
