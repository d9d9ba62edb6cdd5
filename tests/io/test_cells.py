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


@pytest.mark.parametrize("text", ["44259", "2021-03", "21-03-04", "2021-02-30", "1614816000"])
def test_what_may_not_be_a_date_is_refused(text):
    with pytest.raises(ValueError, match="not a date"):
        cells.day(text)


def test_tickers():
    written = ["NA", "TRUE", "brk.b", "^VIX", "$SPX", "^GSPC", "BACpB", "heston_1", "=1+1"]
    read = ["NA", "TRUE", "BRK.B", "VIX", "SPX", "SPX", "BACpB", "heston_1", "=1+1"]
    assert list(map(labels.ticker, written)) == read
