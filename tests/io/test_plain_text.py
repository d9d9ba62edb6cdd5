"""The quick way through large text files gives what the general reader gives, errors included."""

import numpy as np
import pandas as pd
import pytest

from optrisk.errors import InputError
from optrisk.io import delimited, plain_text
from optrisk.io.table import Column, open_table

HEADER = "name,date,price,note"
COLUMNS = [
    Column("name", "label"),
    Column("date", "date"),
    Column("price"),
    Column("note", "text"),
    Column("price text", "label", ("price",)),
]
ODD_LINES = [
    *("", "   ", ",,,", HEADER, "# a comment", "Made by a vendor", "Made by a vendor,,,"),
    *("A,2024-01-05,NA,x", "A,2024-01-05,,", 'A,2024-01-05,"1,234.5",x', "A,2024-01-05, 2.5 , x "),
    *('A,2024-01-05,1,"two\nlines"', 'A,2024-01-05,1,"say ""a"""', 'A,2024-01-05,1, "x"'),
    *('A,2024-01-05,1,5" disk', 'A,2024-01-05,1,"open', '"A","2024-01-05","1",""'),
    *("A,2024-01-05,1", "A,2024-01-05,1,x,", "A,2024-01-05,1,x,y", "A,2024-01-05,one,x"),
    *("A,2024-13-05,1,x", "É,2024-01-05,1e3,é", "A,2024-01-05,inf,NA", "A,2024-01-05,nan,null"),
]


def outcome(path, columns):
    try:
        with open_table(path, HEADER.split(",")) as table:
            return table.read(columns)
    except InputError as error:
        return str(error)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("odd", ODD_LINES)
def test_any_line_anywhere_reads_as_in_a_small_file(tmp_path, monkeypatch, odd, seed):
    random = np.random.default_rng([seed, ODD_LINES.index(odd)])
    lines = [f"N{row % 7},2024-01-{1 + row % 28:02},{random.normal()},n{row}" for row in range(60)]
    lines.insert([0, random.integers(10, 50), 60][seed], odd)
    title = ["\ufeffA title", "", '"Two\nlines",'][: random.integers(4)]
    end = str(random.choice(["\n", "\r\n"]))
    path = tmp_path / "table.csv"
    path.write_bytes((end.join([*title, HEADER, *lines]) + end * int(random.integers(3))).encode())
    choices = [COLUMNS[:4], [COLUMNS, COLUMNS[:1], COLUMNS[1:2]][seed]]
    expected = [outcome(path, columns) for columns in choices]
    monkeypatch.setattr(delimited, "QUICK_BYTES", 0)
    monkeypatch.setattr(plain_text, "BLOCK_BYTES", random.integers(1, 400))
    for columns, wanted in zip(choices, expected, strict=True):
        found = outcome(path, columns)
        if isinstance(wanted, str):
            assert found == wanted
        else:
            pd.testing.assert_frame_equal(found, wanted, check_exact=True)


@pytest.mark.parametrize(
    ("row", "price"), [("A,1.250,x", 1.25), ('"A","1.250","x, y"', 1.25), ("A;1.250,5;x", 1250.5)]
)
def test_a_plain_file_needs_no_general_reader(tmp_path, monkeypatch, row, price):
    header = "name;price;note" if ";" in row else "name,price,note"
    (tmp_path / "table.csv").write_text("\n".join([header, *[row] * 50]))
    monkeypatch.setattr(delimited, "QUICK_BYTES", 0)
    monkeypatch.setattr(plain_text, "BLOCK_BYTES", 100)
    monkeypatch.setattr(delimited, "connect", None)
    assert outcome(tmp_path / "table.csv", [Column("price")])["price"].tolist() == [price] * 50
