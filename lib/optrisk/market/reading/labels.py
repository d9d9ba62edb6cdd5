"""One cell's text as a ticker, a time or a term of an option contract."""

import contextlib
import datetime
import re
import zoneinfo

from optrisk.io.cells import OrderNeeded, accepts, day, fold, number, one_of, text, time_of_day

_TICKER_IN_OTHER_CASE = re.compile(r"[A-Za-z][a-z]{0,4}(?:[.-][a-z])?")
# Vendors mark an index with ^, $, _ or I:, and Yahoo has its own name for the S&P 500.
_INDEX_MARK = re.compile(r"^(?:[\^$_]|I:)(?=[A-Za-z]{3,5}$)")
_INDEX_NAMES = {"GSPC": "SPX"}
_US_ZONE = re.compile(r"\b([CMP])T\W*$", re.IGNORECASE)  # One, two or three hours behind New York.
_NO_TIME, _HOUR = datetime.timedelta(0), datetime.timedelta(hours=1)
_LAST_MINUTE, _EASTERN = datetime.timedelta(hours=23, minutes=59), (-5 * _HOUR, -4 * _HOUR)


def ticker(cell: str) -> str | None:
    """A name, in capitals if it has the form of an exchange ticker."""
    name = _INDEX_MARK.sub("", text(cell) or "")
    if _TICKER_IN_OTHER_CASE.fullmatch(name):
        name = name.upper()
    return _INDEX_NAMES.get(name, name) or None


option_type = one_of(C=("call", "calls", "ce", "ca"), P=("put", "puts", "pe", "pa"))
exercise_style = one_of(A=("american",), E=("european",))
_settlement_time = one_of(AM=("open",), PM=("close",))
NO_OPTION = "X"
_NO_OPTIONS = {"xx", "f", "fut", "future", "futures", "perpetual", "stk", "stock", "equity", "etf"}
_NO_OPTIONS |= {"ind", "index", "spot", "u", "underlying"}


def contract_type(cell: str) -> str | None:
    """C, P, or `NO_OPTION` for a future or the underlying."""
    return NO_OPTION if fold(cell) in _NO_OPTIONS else option_type(cell)


def type_after_strike(cell: str) -> str | None:
    return match[1].upper() if (match := re.search(r"\d ?([CPcp])\s*$", cell)) else None


def settlement_time(cell: str) -> str | None:
    """Under this header, vendors also give a settlement price, or what is delivered."""
    is_other = fold(cell) in ("cash", "physical") or accepts(lambda c: number(c, None), cell)
    return None if is_other else _settlement_time(cell)


def hour(cell: str) -> str | None:
    """The hours since midnight on the exchange's clock, if the cell tells them.

    Times in UTC or west of it are converted to New York's; others count as local. Midnight
    and the day's last minute are how programs write a date alone.
    """
    with contextlib.suppress(ValueError):
        time, offset = time_of_day(cell) or (_NO_TIME, None)
        if not _NO_TIME < time < _LAST_MINUTE:
            return None
        if offset is not None and offset <= _NO_TIME and offset not in _EASTERN:
            time += _new_york_offset(cell) - offset
        if zone := _US_ZONE.search(cell):
            time += _HOUR * (1 + "CMP".index(zone[1].upper()))
        return str(time / _HOUR)
    return None


def timestamp(cell: str) -> str | None:
    return cell if hour(cell) else None


def utc_timestamp(cell: str) -> str | None:
    return timestamp(
        cell.strip() + "Z" if re.search(r":\d\d\s*$", cell) and "+" not in cell else cell
    )


def clear_day(cell: str) -> datetime.date | None:
    """The cell's date, if it has one that needs no order of day and month."""
    with contextlib.suppress(ValueError, OrderNeeded):
        return day(cell)
    return None


def _new_york_offset(cell: str) -> datetime.timedelta:
    """On the cell's date. With a time alone, or a date of unknown order, winter time is taken."""
    if date := clear_day(cell):
        noon = datetime.datetime.combine(date, datetime.time(12))
        return zoneinfo.ZoneInfo("America/New_York").utcoffset(noon) or _NO_TIME
    return -5 * _HOUR
