import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from optrisk.atomic import atomic
from optrisk.errors import InputError
from optrisk.storage import csv_text, read_parquet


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
