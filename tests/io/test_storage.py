import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from optrisk.errors import InputError
from optrisk.io.atomic import atomic
from optrisk.io.storage import csv_text, read_parquet, write_tables


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    target = tmp_path / "table.csv"
    target.write_text("earlier")
    with pytest.raises(OSError, match="disk full"), atomic(target) as partial:
        partial.write_text("half")
        raise OSError("disk full")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("table.csv", "earlier")
    ]


def test_formulas_become_text_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=name": ["=1+1", "@x", "-2+3", "-2", "NA", None], "value": -1.5})
    assert csv_text(frame).split() == [
        "'=name,value",
        *(f"{cell},-1.5" for cell in ("'=1+1", "'@x", "'-2+3", "-2", "NA", "")),
    ]


def test_a_later_format_is_refused_by_name(tmp_path):
    later = pa.table({"a": [1]}, metadata={"optrisk.format": "2"})
    pq.write_table(later, tmp_path / "later.parquet")
    with pytest.raises(InputError, match=r"later\.parquet was written by a later optrisk"):
        read_parquet(tmp_path / "later.parquet")


def test_a_column_that_appears_late_is_kept(tmp_path):
    pieces = [{"a": [1.0]}, {"b": [5.0], "a": [2.0]}, {"a": [3.0]}]
    write_tables(map(pa.table, pieces), pa.schema([("a", pa.float64())]), tmp_path / "t.parquet")
    stacked = read_parquet(tmp_path / "t.parquet").fillna(0)
    assert stacked.to_dict("list") == {"a": [1, 2, 3], "b": [0, 5, 0]}
    assert [path.name for path in tmp_path.iterdir()] == ["t.parquet"]
