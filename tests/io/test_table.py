import gzip
import io
import json
import zipfile

import pandas as pd
import pytest

from optrisk.errors import InputError
from optrisk.io import delimited
from optrisk.io.table import Column, read_table
from support.quote_files import SAVED_AS, save_both

PANEL = """date,asset,ret,size
2021-01-04,NA,0.0125,1234.5
2021-01-04,TRUE,-0.02,
2021-02-26,BRK.B,0.5,2.125
"""
EXPECTED = pd.DataFrame(
    {
        "date": pd.to_datetime(["2021-01-04", "2021-01-04", "2021-02-26"]).as_unit("us"),
        "asset": ["NA", "TRUE", "BRK.B"],
        "ret": [0.0125, -0.02, 0.5],
        "size": [1234.5, None, 2.125],
    }
)
COLUMNS = [Column("date", "date"), Column("asset", "text"), Column("ret"), Column("size")]


def read(folder, content, name="table.csv", columns=COLUMNS, **options):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path, columns, **options)


def zipped(*names):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, PANEL)
    return out.getvalue()


RECORDS = pd.read_csv(io.StringIO(PANEL), dtype=str, keep_default_na=False).to_dict("records")
CONTAINERS = {
    "plain": PANEL.encode(),
    "gzip": gzip.compress(PANEL.encode()),
    "zip": zipped("export.csv", "__MACOSX/._export.csv"),
    "parquet": EXPECTED.to_parquet(),
    "json": json.dumps({"message": "success", "data": RECORDS}).encode(),
}


@pytest.mark.parametrize("manner", SAVED_AS)
def test_any_manner_of_saving_gives_the_same_panel(tmp_path, manner):
    _, saved = save_both(tmp_path, PANEL, manner)
    pd.testing.assert_frame_equal(read_table(saved, COLUMNS), EXPECTED)


@pytest.mark.parametrize("container", CONTAINERS)
def test_files_are_known_by_content_under_any_name(tmp_path, container):
    table = read(tmp_path, CONTAINERS[container], name="it's [1]*; x=1.dat")
    pd.testing.assert_frame_equal(table, EXPECTED)


@pytest.mark.parametrize("container", CONTAINERS)
def test_truncated_files_are_refused(tmp_path, container):
    with pytest.raises(InputError, match=r"table\.csv.*truncated"):
        read(tmp_path, CONTAINERS[container][:-12])


def test_other_columns_take_the_kind_of_their_cells(tmp_path):
    table = read(tmp_path, PANEL, columns=[Column("date", "auto")], others="auto")
    pd.testing.assert_frame_equal(table, EXPECTED)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("date,asset,ret,size\n", "no rows"),
        (
            PANEL.replace("size", "weight"),
            "no column for size. Its columns are: date, asset, ret, w",
        ),
        ("Title\n\n" + PANEL.replace("-0.02", "loss"), "line 5: ret 'loss' is not a number"),
        (PANEL.replace("1234.5", "1,234.5"), "line 2: the row does not have the header's 4 cells"),
        (PANEL.replace("TRUE,", ""), "line 3: the row does not have"),
        (PANEL.replace("2021-02-26", "Annual figures\n2021-02-26"), "line 4: text stands between"),
        (PANEL.replace("size", "RET").replace("ret", "Ret"), "2 columns 'ret'"),
        (PANEL.encode("utf-16"), "not UTF-8"),
        (zipped("a.csv", "b.csv"), "holds 2 files"),
        ('{"Information": "The rate limit is reached"}', "rate limit is reached"),
        ("date;asset;ret;size\n2021-01-04;A;1;1.234\n", "decimal mark or a thousands separator"),
    ],
)
def test_bad_files_are_named_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        read(tmp_path, content)


def test_day_and_month_are_never_guessed(tmp_path):
    doubtful, date = "date\n01/02/2024\n03/02/2024\n", [Column("date", "date")]
    with pytest.raises(InputError, match=r"'01/02/2024' may be day first or month first"):
        read(tmp_path, doubtful, columns=date)
    assert read(tmp_path, doubtful, columns=date, date_order="dmy")["date"][0].month == 2
    with pytest.raises(InputError, match="line 5: date '02/14/2024' is not a date"):
        read(tmp_path, doubtful + "13/02/2024\n02/14/2024\n", columns=date)


def test_a_late_date_settles_the_order_of_early_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_ROWS", 2048)
    content = "date\n" + "01/02/2024\n" * 5000 + "01/13/2024\n"
    dates = read(tmp_path, content, columns=[Column("date", "date")])["date"]
    assert dates.dt.day.value_counts().to_dict() == {2: 5000, 13: 1}


def test_a_zoned_time_keeps_its_local_date(tmp_path):
    for zone, hour in (("Asia/Tokyo", 0), ("America/New_York", 23)):
        frame = pd.DataFrame({"date": [pd.Timestamp(2024, 3, 4, hour, tz=zone)]})
        table = read(tmp_path, frame.to_parquet(), columns=[Column("date", "date")])
        assert table["date"][0] == pd.Timestamp("2024-03-04")


@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_times_are_kept_through_a_change_of_the_clocks(tmp_path, zone):
    times = pd.date_range("2024-11-03", periods=4, freq="h", tz=zone, unit="us")
    frame, columns = pd.DataFrame({"date": times}), [Column("date", "datetime")]
    for content in (frame.to_csv(index=False), frame.to_parquet()):
        found = pd.DatetimeIndex(read(tmp_path, content, columns=columns)["date"], name=None)
        assert list(found) == list(times.tz_convert("UTC") if zone else times)
    with pytest.raises(InputError, match=r"line 3.*no offset from UTC"):
        read(tmp_path, "date\n2024-11-03T10:00Z\n2024-11-03T11:00\n", columns=columns)


def dates_in(folder, texts, **options):
    content = "\n".join(["date", *texts, ""])
    return list(read(folder, content, columns=[Column("date", "auto")], **options)["date"])


def test_a_year_of_two_digits_may_come_first(tmp_path):
    with pytest.raises(InputError, match=r"'24/03/05' may be day first or year first.*dmy or ymd"):
        dates_in(tmp_path, ["24/03/05", "24/06/21"])
    for text in ("24/03/05", "24.03.05 00:00", "24-03-05", "24/3/5", "24-Mar-05"):
        assert dates_in(tmp_path, [text], date_order="ymd") == [pd.Timestamp("2024-03-05")]
    assert dates_in(tmp_path, ["24/03/05"], date_order="dmy") == [pd.Timestamp("2005-03-24")]
    with pytest.raises(InputError, match="not a date in the file's order, ymd"):
        dates_in(tmp_path, ["24/03/2005"], date_order="ymd")
    with pytest.raises(InputError, match="may be in 1963 or 2063"):
        dates_in(tmp_path, ["07/31/63", "07/31/70"])


@pytest.mark.parametrize(
    ("other", "date"),
    [("99/12/31", "2004-03-05"), ("31/12/99", "2005-03-04"), ("03/15/24", "2005-04-03")],
)
def test_another_date_may_settle_where_the_year_is(tmp_path, other, date):
    assert dates_in(tmp_path, ["04/03/05", other])[0] == pd.Timestamp(date)


@pytest.mark.parametrize("spelling", ["%d/%m/%y", "%y/%m/%d", "%m/%d/%y"])
@pytest.mark.parametrize("step", ["B", "ME"])
def test_trading_days_and_month_ends_settle_where_the_year_is(tmp_path, spelling, step):
    dates = pd.date_range("2019-03-01", periods=40, freq=step)
    assert dates_in(tmp_path, dates.strftime(spelling)) == list(dates)
