"""Cases small enough to work out by hand."""

import numpy as np
import pandas as pd
import pytest

from optrisk.errors import InputError
from optrisk.market.wrds.curves import expiry_of, index_yields, on_curve
from optrisk.market.wrds.securities import chosen
from support.wrds_study import Typed

SPX = 108105


def rows(header, *lines):
    frame = pd.DataFrame(lines, columns=header.split())
    dates = frame.filter(regex="date$|^start|^ending|^expiration").columns
    return frame.astype(dict.fromkeys(dates, "datetime64[us]"))


NAMES = rows(
    "secid effect_date ticker class",
    (1, "1996-01-02", "CB", None),
    (1, "2017-01-15", "CB", None),  # A later record, but not a later claim to the ticker.
    (1, "2017-02-01", "ZZZZ", None),
    (2, "1996-01-02", "ACE", None),
    (2, "2016-01-15", "CB", None),
    (3, "1996-01-02", "BRK", "A"),
    (4, "1996-05-09", "BRK", "B"),
    (5, "2008-03-19", "V", "A"),
    (6, "2020-01-02", "V", "I"),
    (7, "2021-01-04", "SPX", None),
    (8, "1996-01-02", "?", None),
    (SPX, "1996-01-02", "SPX", "I"),
)
FLAGS = rows("secid index_flag", (6, "1"), (7, "0"), (8, "0"), (SPX, "1"))


def test_names_are_last_tickers_and_never_shared(tmp_path):
    for seed in range(3):
        secnmd = NAMES.sample(frac=1, random_state=seed)
        securities = Typed(tmp_path, 2008, "SPX", secnmd=secnmd, securd=FLAGS).securities()
        names = ["CB-1", "CB", "BRK.A", "BRK.B", "V", "V-6", "SPX-7", "8", "SPX"]
        assert securities["underlying"].tolist() == names


def test_an_index_is_the_holder_of_its_ticker_that_has_options(tmp_path):
    tables = {
        "secnmd": rows(
            "secid effect_date ticker class",
            (1, "1996-01-02", "SPY", None),
            (2, "2001-01-02", "SPY", "I"),  # The fund's net asset value.
        ),
        "securd": rows("secid index_flag", (1, "0"), (2, "1")),
        "opinfd": rows("secid exercise_style", (1, "A")),
    }
    securities = Typed(tmp_path, 2008, "SPY", [], **tables).securities()
    assert securities[["secid", "underlying", "style"]].to_numpy().tolist() == [[1, "SPY", "A"]]


def test_a_name_does_not_depend_on_the_other_stocks_asked_for(tmp_path):
    study = Typed(tmp_path, 2008, None, [1, "brk.b"], secnmd=NAMES, securd=FLAGS)
    assert study.securities()["underlying"].tolist() == ["CB-1", "BRK.B"]


@pytest.mark.parametrize(
    ("index", "stock", "message"),
    [(None, "BRK", "Write BRK.A or BRK.B"), (None, "ACE", "last ticker"), ("NDX", "V", "is NDX")],
)
def test_an_unknown_name_is_refused(tmp_path, index, stock, message):
    with pytest.raises(InputError, match=message):
        Typed(tmp_path, 2008, index, [stock], secnmd=NAMES, securd=FLAGS).securities()


def test_members_and_the_years_around_them(tmp_path):
    spells = rows(
        "permno start ending",
        (11, "1990-01-02", "2012-12-31"),
        (12, "2005-01-03", "2006-01-03"),  # Both ends are first trading days.
        (13, "1990-01-02", "2012-12-31"),
        (14, "1990-01-02", "2012-12-31"),
    )
    links = rows(
        "secid sdate edate permno score",
        (1, "1996-01-04", "2011-12-31", 11, 1),
        (3, "1996-01-04", "2012-12-31", 11, 2),
        (2, "1996-01-04", "2011-12-31", 12, 1),
        (4, "1996-01-04", "2011-12-31", 13, 1),
        (5, "1996-01-04", "2011-12-31", 14, 6),
    )
    study = Typed(tmp_path, 2006, None, "sp500", secnmd=NAMES, dsp500list=spells, opcrsphist=links)
    assert study.table("members", 2006)["underlying"].tolist() == ["BRK.B", "CB", "CB-1"]
    assert study.dropped == {
        "second link of a member": 1,
        "member without a link to OptionMetrics": 1,
    }
    securities = study.securities()

    def years_of_second(scope):
        return [y for y in range(1996, 2012) if 2 in set(chosen(securities, scope, y)["secid"])]

    assert years_of_second("quoted") == [2004, 2005, 2006]
    assert years_of_second("priced") == list(range(2000, 2009))
    with pytest.raises(InputError, match="no members for 2012"):  # Only one of three has a link.
        chosen(securities, "quoted", 2012)


def test_rates_are_interpolated_held_flat_and_carried_for_ten_days():
    curves = rows(
        "date days rate",
        ("2008-01-03", 110, 4.0),
        ("2008-01-03", 10, 2.0),
        ("2008-01-03", 60, -99.99),
        ("2008-01-15", 10, 9.0),
    )
    options = rows(
        "date days",
        *(("2008-01-03", days) for days in (35, 2, 900)),
        *((date, 35) for date in ("2008-01-13", "2008-01-14", "2008-01-02")),
    )
    np.testing.assert_allclose(
        on_curve(curves, options), [0.025, 0.02, 0.04, 0.025, np.nan, np.nan]
    )


def test_index_yields_follow_their_own_index_and_expiration():
    idxdvd = rows(
        "secid date expiration rate",
        (1, "2008-01-03", None, 7.0),
        (1, "2008-01-03", "2008-01-19", 1.0),
        (1, "2008-01-03", "2008-02-16", 3.0),
        (2, "2008-01-03", None, 5.0),
    )
    options = rows(
        "secid date days",
        *(
            (secid, "2008-01-03", days)
            for secid, days in [(1, 15), (1, 29), (1, 5), (2, 9), (3, 9)]
        ),
    )
    np.testing.assert_allclose(index_yields(idxdvd, options), [0.01, 0.02, 0.01, 0.05, np.nan])


def test_saturdays_become_the_last_trading_day():
    given = ["2008-01-19", "2008-03-22", "2015-12-19", "2019-04-19", "2019-04-22", "9999-12-31"]
    moved = ["2008-01-18", "2008-03-20", "2015-12-18", "2019-04-18", "2019-04-22", None]
    pd.testing.assert_series_equal(
        expiry_of(pd.Series(given, dtype="datetime64[us]")),
        pd.Series(moved, dtype="datetime64[us]"),
    )


def test_root_and_calendar_overrule_a_doubtful_settlement_flag(tmp_path):
    cases = [
        ("SPX 110219C1", "2011-02-19", 0, "AM"),
        ("SPXPM 110219C1", "2011-02-19", 1, "PM"),
        ("SPX 110211C1", "2011-02-11", 0, "PM"),  # A weekly that carries the plain root.
        ("SXY.BA", "2011-02-19", 1, "AM"),
        ("SXY.BA", "2011-02-19", None, "AM"),
        ("QSE.CA", "2011-03-31", None, "PM"),
    ]
    opprcd = rows("symbol exdate am_settlement wanted", *cases).assign(
        secid=SPX,
        date=pd.Timestamp("2011-02-01"),
        cp_flag="C",
        strike_price=1000 * np.arange(1, len(cases) + 1),
        best_bid=-99.99,
        best_offer=1.0,
        ss_flag="0",
    )
    day = opprcd[["secid", "date"]][:1]
    tables = {"secprd": day.assign(close=1300.0), "zerocd": day.assign(days=30, rate=0.25)}
    quotes = Typed(tmp_path, 2011, "SPX", secnmd=NAMES, opprcd=opprcd, **tables).table(
        "quotes", 2011
    )
    assert quotes.sort_values("strike")["settlement"].tolist() == opprcd["wanted"].tolist()
    assert quotes["bid"].isna().all() and set(quotes["style"]) == {"E"}


@pytest.mark.parametrize(
    ("step", "value", "message"), [("MS", 0.01, "no daily rows"), ("B", 1.2, "in percent")]
)
def test_monthly_factors_or_percentages_are_refused(tmp_path, step, value, message):
    factors = pd.DataFrame(
        {"date": pd.date_range("2008-01-01", periods=9, freq=step), "umd": value}
    )
    with pytest.raises(InputError, match=message):
        Typed(tmp_path, 2008, factors_daily=factors).table("momentum")
