"""One cell's text as a number, date or flag.

A parser returns None for an empty cell. Its ValueError completes the sentence "'text' ...".
"""

import datetime
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import Literal

DateOrder = Literal["dmy", "mdy", "ymd"]

_EMPTY = frozenset({"", ".", "-", "--", "—", "na", "n/a", "#n/a", "nan", "nat", "null", "none"})
_EMPTY |= {"<empty>"}
_NUMBER = {
    point: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+|{indian}\d+)(?:[{point}]\d*)?"
        rf"|[{point}]\d+)(?:e[+-]?\d+)?"
    )
    for point, group, indian in ((".", ",", r"[1-9]\d?(?:,\d\d)+,\d{3}|"), (",", ".", ""))
}
_CURRENCY = re.compile(r"[$€£₹] ?| [$€£₹]")

# SAS joins date and time with a colon; in "Mar 15 10:00:00" the 10 is no year.
_DATE_AND_TIME = re.compile(r"([^:]{6,}?)(?:(?:[t ]|(?<! \d\d):|, | at | @ )(\d\d?:\d\d.*))?")
_UNIX_TIME = re.compile(r"1\d{9}(?:\d{3}){0,3}(?:\.\d+)?|1\.\d{6,}e\+?(?:0?9|12|15|18)")
_CLOCK = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>(?:[0-5]\d|60)(?:[.,]\d+)?))?"
    r"(?: ?(?P<half>[ap])\.?m?\b\.?)?"
    r"(?: ?(?:utc|gmt)? ?(?P<sign>[+-])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?)?"
    r"(?: ?[(\[]?(?P<zone>[a-z][a-z_/. ]*)[)\]]?)?"
)
# Hours ahead of UTC. A name such as ET or Europe/Paris has no one offset.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "est": -5, "edt": -4}
_ZONES |= {"cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_IN_ANY_ORDER = re.compile(r"(?:[a-z]+,? )?(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d?)")
_YEAR_AND_MONTH = re.compile(r"(\d{4})[-/m]?(0[1-9]|1[0-2])")


class OrderNeeded(Exception):
    """A date such as 01/02/2024 was met before the file's order of its parts was known."""


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A column name without letter case, spaces or punctuation."""
    return re.sub(r"[^\w%]|_", "", _plain(name))


def text(cell: str) -> str | None:
    """The cell without padding. Words such as NA and TRUE are text like any other."""
    return unicodedata.normalize("NFKC", cell).strip() or None


def one_of(**codes: tuple[str, ...]) -> Callable[[str], str | None]:
    """A parser of flags: each code stands for itself and for its lower-case words."""
    known = {word: code for code, words in codes.items() for word in (code.lower(), *words)}

    def parse(cell: str) -> str | None:
        if _plain(cell) in _EMPTY:
            return None
        if fold(cell) not in known:
            raise ValueError(f"is not {' or '.join(codes)}")
        return known[fold(cell)]

    return parse


def number(cell: str, point: str | None = ".", percent: bool = False) -> float | None:
    """A number with any thousands separators, currency sign or percent sign.

    `point` is the file's decimal mark, None if it is unknown. A cell with a percent sign, or any
    cell if `percent`, is returned as a decimal.
    """
    digits = _CURRENCY.sub("", _plain(cell)).replace("−", "-").replace("’", "'")
    if digits in _EMPTY:
        return None
    if digits.lstrip("+-") in ("inf", "infinity"):
        return float(digits)
    if digits.startswith("(") and digits.endswith(")"):
        digits = "-" + digits[1:-1]
    percent = percent or digits.endswith("%")
    digits = digits.removesuffix("%").rstrip()
    readings = {
        float(re.sub(rf"[^\de+\-{mark}]", "", digits).replace(",", "."))
        for mark in point or ".,"
        if _NUMBER[mark].fullmatch(digits)
    }
    if len(readings) > 1:
        raise ValueError("may have a decimal mark or a thousands separator; remove separators")
    if not readings:
        other_mark = any(pattern.fullmatch(digits) for pattern in _NUMBER.values())
        raise ValueError(
            f"does not fit the column's decimal mark, '{point}'"
            if other_mark
            else "is not a number"
        )
    # Rounded so that 4.14% is the same float as 0.0414.
    return float(f"{readings.pop() / 100:.15g}") if percent else readings.pop()


def proven_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark with which more of these cells are numbers, if either."""
    lead = sum(point - comma for point, comma in map(_fits_marks, cells))
    return None if not lead else "." if lead > 0 else ","


def decimal_mark(cells: Collection[str], delimiter: str) -> str | None:
    """A file's decimal mark, or None where 1,234 or 1.234 could mean either."""
    in_doubt = delimiter == ";" or any("," in cell and all(_fits_marks(cell)) for cell in cells)
    return proven_mark(cells) or (None if in_doubt else ".")


@lru_cache(maxsize=50_000)
def day(cell: str, order: DateOrder | None = None) -> datetime.date | None:
    """The calendar date as written; a time of day after it is ignored."""
    if _plain(cell) in _EMPTY:
        return None
    written = _date_and_time(cell)[0]
    match = _IN_ANY_ORDER.fullmatch(written)
    if match and order is None:
        if len(match[4]) == 1 or (match[2] == "-" and len(match[4]) == 2):  # It may be a code.
            raise ValueError("is not a date without --date-order; write dates as YYYY-MM-DD")
        raise OrderNeeded
    try:
        if match and order:
            parts = dict(zip(order, match.group(1, 3, 4), strict=True))
            year, month, date = parts["y"], int(parts["m"]), int(parts["d"])
        else:
            year, month, date = _evident_date(written, order)
        century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
        found = datetime.date(century + int(year), month, date)
        if len(year) == 1:
            raise ValueError
    except (ValueError, OverflowError):
        reason = f" in the file's order, {order}" if match else ""
        raise ValueError(f"is not a date{reason}; write dates as YYYY-MM-DD") from None
    if century and 50 <= int(year) < 69:  # The usual rule would put a sample's start after its end.
        raise ValueError(f"may be in 19{year} or 20{year}; write years with four digits")
    return found


def month(cell: str, order: DateOrder | None = None) -> datetime.date | None:
    """A month, written without a day or as its first day."""
    if match := _YEAR_AND_MONTH.fullmatch(_plain(cell)):
        return datetime.date(int(match[1]), int(match[2]), 1)
    date = day(cell, order)
    if date is not None and date.day != 1:
        raise ValueError("is not a month or the first day of one")
    return date


def time_of_day(cell: str) -> tuple[datetime.timedelta, datetime.timedelta | None] | None:
    """The time since midnight, and the offset from UTC if one is written; None without a time.

    The time stands alone or after a date. Z, UTC and EST are offsets, but ET is not.
    """
    date, written = _date_and_time(cell)
    if not any(map(str.isdigit, date)) or not accepts(_as_date, date):
        written = _plain(cell)
    if written is None or written in _EMPTY:
        return None
    problem = "has no readable time of day; write times as HH:MM:SS"
    clock = _CLOCK.fullmatch(written.replace("−", "-"))
    if clock is None or (clock["half"] and int(clock["hour"]) > 12):
        raise ValueError(problem)
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    seconds = float((clock["second"] or "0").replace(",", "."))
    time = datetime.timedelta(hours=hour, minutes=int(clock["minute"]), seconds=seconds)
    if time > datetime.timedelta(days=1):
        raise ValueError(problem)
    if clock["sign"]:
        size = datetime.timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return time, -size if clock["sign"] == "-" else size
    hours = _ZONES.get(clock["zone"])
    return time, None if hours is None else datetime.timedelta(hours=hours)


def moment(cell: str, order: DateOrder | None = None) -> datetime.datetime | None:
    """The date with its time, or at midnight. It is in UTC if the cell has an offset."""
    date = day(cell, order)
    if date is None:
        return None
    time, offset = time_of_day(cell) or (datetime.timedelta(), None)
    local = datetime.datetime.combine(date, datetime.time()) + time
    return local if offset is None else (local - offset).replace(tzinfo=datetime.UTC)


def accepts(parse: Callable[[str], object], cell: str) -> bool:
    try:
        parse(cell)
    except OrderNeeded:
        return True
    except ValueError:
        return False
    return True


def _date_and_time(cell: str) -> tuple[str, str | None]:
    """Unix time, in seconds or any finer unit, is written out in UTC."""
    words = _plain(cell)
    if _UNIX_TIME.fullmatch(words):
        seconds = int(words.replace(".", "").partition("e")[0].ljust(10, "0")[:10])
        words = f"{datetime.datetime.fromtimestamp(seconds, datetime.UTC):%Y-%m-%d %H:%M:%S}z"
    match = _DATE_AND_TIME.fullmatch(words)
    return (match[1], match[2]) if match else (words, None)


def _as_date(written: str) -> object:
    return _IN_ANY_ORDER.fullmatch(written) or day(written)


@lru_cache(maxsize=50_000)
def _evident_date(written: str, order: DateOrder | None) -> tuple[str, int, int]:
    """The year as written, month and day, if the year comes first or the month has a name."""
    from pandas import Timestamp  # The Snakefile imports this module.

    written = written.removesuffix(".0")
    if order == "ymd" and re.match(r"\d\d[-/.][a-z]", written):
        written = "-".join(reversed(re.split("[-/.]", written)))
    date, numbers = Timestamp(written.replace("'", "")), re.findall(r"\d+", written)
    # pandas would supply a part that is missing, and exchange two that do not fit.
    year, values = str(date.year), list(map(int, numbers))
    if re.search("[a-z]{3}", written) and len(numbers) == 2 and values[0] == date.day:
        year = numbers[1]
    elif values not in ([date.year, date.month, date.day], [int(f"{date:%Y%m%d}")]) and not (
        re.search("[a-z]{3}", written) and values == [date.year, date.day]
    ):
        raise ValueError
    if not 1800 <= date.year < 2200 or not str(date.year).endswith(year):
        raise ValueError
    return year, date.month, date.day


def _fits_marks(cell: str) -> list[bool]:
    digits = cell.strip(" \xa0$€£₹%()")
    return [bool(_NUMBER[mark].fullmatch(digits)) for mark in ".,"]


def _plain(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).lower().split())
