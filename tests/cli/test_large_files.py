"""`optrisk rnd` through the disk gives what it gives in memory."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from optrisk.cli.main import main
from optrisk.density import fit_densities, fitting, result_tables
from optrisk.density.columns import HORIZON_KEYS, RESULT_KEYS
from optrisk.io import source, spool
from optrisk.io.no_memory import NO_MEMORY
from optrisk.market.reading import large_quotes
from support.chains import black_scholes_chain, stack

pytestmark = pytest.mark.slow  # The first fit loads or compiles kernels.

COLUMNS = ["underlying", "date", "expiry", "type", "strike", "bid", "ask", "spot", "rate"]
DAYS = dict.fromkeys(["0700", "=A", "B", "C", "D", "E", "F"], 12) | {"Widgets": 14, "Z": 3}
BULKY = {
    "densities.parquet": RESULT_KEYS,
    "horizons.parquet": HORIZON_KEYS,
    "fitted_quotes.parquet": [*RESULT_KEYS, "type", "strike"],
}


@pytest.fixture(scope="module")
def quotes():
    """In no order, with repeats, a second spelling, and chains too short to be fitted."""
    strikes = np.linspace(85, 115, 9)
    day = stack(black_scholes_chain(strikes, days=d, half_spread=0.02) for d in (2, 28, 63))
    rows = pd.concat(
        day.assign(underlying=name, date=day["date"] + shift, expiry=day["expiry"] + shift)
        for name, days in DAYS.items()
        for shift in pd.to_timedelta(7 * np.arange(days), "D")
    )[[*COLUMNS, "style"]].reset_index(drop=True)
    is_first = (rows["underlying"] == "Widgets") & (rows["date"] < "2020-01-20")
    rows.loc[is_first, "underlying"] = "WIDGETS"
    return pd.concat([rows, rows[::50]]).sample(frac=1, random_state=0)


@pytest.fixture
def rnd(tmp_path, monkeypatch, quotes):
    monkeypatch.chdir(tmp_path)
    quotes[:2000].assign(contract_id="x").to_parquet("a.parquet")
    quotes[2000:].to_parquet("b.parquet")

    def run(flags, is_large):
        call = f"optrisk rnd a.parquet b.parquet {flags}"
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
            patch.setattr(sys, "argv", call.split())
            if is_large:
                patch.setattr(source, "BATCH_ROWS", 700)
                patch.setattr(large_quotes, "QUOTES_IN_MEMORY", 1500)
                patch.setattr(result_tables, "ROWS_IN_MEMORY", 25)
            main()
        return stop.value.code

    return run


@pytest.mark.parametrize(
    "flags",
    [
        "--method spline --method bkm --horizon 45 --horizon 900 --below -0.1 --earnings e.csv",
        "--method bkm",
        "--method spline --select date=2020-01-10..2020-02-20 --select underlying=widgets "
        "--select underlying=Z --select underlying=B",
    ],
)
def test_nothing_depends_on_the_size_of_the_pieces(rnd, flags, tmp_path, capsys, monkeypatch):
    (tmp_path / "e.csv").write_text("underlying,date\nB,2020-02-20\n")
    keys, write_parts = [], spool.write_parts
    monkeypatch.setattr(spool, "write_parts", lambda *a: keys.append(a[1]) or write_parts(*a))
    assert rnd(f"{flags} --out whole --jobs 1", is_large=False) == 0
    said = capsys.readouterr().out.replace(" in whole", " in pieces")
    assert not keys
    assert rnd(f"{flags} --out pieces --jobs 2", is_large=True) == 0
    assert set(keys) == {"date", "underlying"}
    assert capsys.readouterr().out == said
    assert "exact duplicates" in said
    whole, pieces = tmp_path / "whole", tmp_path / "pieces"
    assert {file.name for file in pieces.iterdir()} == {file.name for file in whole.iterdir()}
    for name in (file.name for file in whole.iterdir() if file.is_file()):
        if name in BULKY:
            order = [(key, "ascending") for key in BULKY[name]]
            first, second = (pq.read_table(each / name).sort_by(order) for each in (whole, pieces))
            assert first.equals(second), name
        else:
            assert (pieces / name).read_bytes() == (whole / name).read_bytes(), name


def test_the_tables_are_those_of_python(rnd, tmp_path):
    assert rnd("--method bkm --out out", is_large=True) == 0
    fit_densities(["a.parquet", "b.parquet"], "bkm").save("python")
    for name in ("metrics.csv", "skipped.csv", "densities.json"):
        assert (tmp_path / "out" / name).read_text() == (tmp_path / "python" / name).read_text()


def test_a_late_fault_is_refused_before_any_fit(rnd, quotes, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "fit_chains", None)
    assert "Nothing has the underlying Y" in rnd("--select underlying=Y --out out", is_large=True)
    assert "can be right for only one" in rnd("--spot 100 --out out", is_large=True)
    last = quotes.sort_values("date")[-1:]
    pd.concat([quotes[2000:], last.assign(ask=99.0)]).to_parquet("b.parquet")
    assert "conflicting duplicates" in rnd("--out out", is_large=True)
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize(
    ("place", "error"),
    [
        ("optrisk.density.fitting.fit_chains", MemoryError()),
        ("optrisk.density.fitting.fit_chains", RuntimeError("can't start new thread")),
        ("pyarrow.parquet.ParquetFile", pa.ArrowMemoryError("malloc of size 64 failed")),
    ],
)
def test_a_lack_of_memory_is_one_line_and_costs_no_results(
    rnd, place, error, tmp_path, monkeypatch
):
    def contents():
        return {file: file.is_file() and file.read_bytes() for file in tmp_path.glob("out/**/*")}

    def fail(*arguments, **options):
        raise error

    assert rnd("--method bkm --select underlying=Z --out out", is_large=False) == 0
    earlier = contents()
    monkeypatch.setattr(place, fail)
    assert rnd("--method bkm --out out", is_large=True) == f"Error: {NO_MEMORY}"
    assert contents() == earlier


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux heeds this limit.")
def test_a_cap_too_low_for_the_libraries_is_the_same_line(tmp_path):
    call = f"ulimit -v 600000; exec '{sys.executable}' -m optrisk rnd absent.csv --out out"
    done = subprocess.run(
        call, shell=True, cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert done.stderr == f"Error: {NO_MEMORY}\n"
