import pandas as pd
import pytest

from optrisk.errors import InputError
from optrisk.market import calendar


def spelled(days):
    assert days.dtype == "datetime64[us]"
    return list(days.strftime("%Y-%m-%d"))


@pytest.mark.parametrize(("year", "count"), [(1996, 254), (2001, 248), (2012, 250), (2022, 251)])
def test_a_year_has_the_exchanges_number_of_sessions(year, count):
    assert len(calendar.trading_days(f"{year}-01-01", f"{year}-12-31")) == count


def test_closed_days_move_back_and_missing_ones_stay_missing():
    moved = calendar.on_or_before(pd.Series(pd.to_datetime(["2011-01-22", "2012-10-30", None])))
    assert spelled(moved[:2]) == ["2011-01-21", "2012-10-26"]
    assert pd.isna(moved[2])


@pytest.mark.parametrize(
    ("day", "n", "expected"),
    [
        ("2011-01-14", 1, "2011-01-18"),
        ("2011-01-15", 1, "2011-01-18"),
        ("2011-01-15", -1, "2011-01-14"),
        ("2011-01-18", -2, "2011-01-13"),
    ],
)
def test_shifts_count_trading_days_only(day, n, expected):
    assert spelled(calendar.shift([day], n)) == [expected]


def test_good_friday_moves_an_expiry_to_thursday():
    expiries = calendar.monthly_expiries("2008-02-15", "2008-04-18")
    assert spelled(expiries) == ["2008-02-15", "2008-03-20", "2008-04-18"]


def test_a_holiday_wednesday_belongs_to_the_year_of_the_day_that_replaces_it():
    assert spelled(calendar.wednesdays("2002-12-20", "2002-12-31")) == ["2002-12-24", "2002-12-31"]
    assert spelled(calendar.wednesdays("2003-01-01", "2003-01-10")) == ["2003-01-08"]


def test_an_unfinished_month_has_no_end():
    assert spelled(calendar.month_ends("2010-04-01", "2010-06-29")) == ["2010-04-30", "2010-05-28"]


def test_dates_outside_the_calendar_are_refused():
    with pytest.raises(InputError, match="1980 to 2050"):
        calendar.on_or_before(["2099-01-01"])
    with pytest.raises(InputError, match="1980 to 2050"):
        calendar.shift(["1980-01-03"], -5)
