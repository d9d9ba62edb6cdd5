import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from optrisk.cli.main import main
from optrisk.density.folder_files import RND_FILES
from optrisk.density.registry import METHODS
from support.chains import black_scholes_chain, stack

KEYS = ["underlying", "date", "expiry", "settlement", "method"]
COLUMNS = ["underlying", "date", "expiry", "type", "strike", "bid", "ask", "spot", "rate", "style"]


@pytest.fixture
def rnd(tmp_path, monkeypatch):
    def run(file, *arguments):
        call = ["optrisk", "rnd", str(file), "--out", str(tmp_path / "out"), *arguments]
        monkeypatch.setattr(sys, "argv", call)
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code

    return run


@pytest.fixture
def quotes():
    short = black_scholes_chain(np.linspace(94, 106, 13), days=3, half_spread=0.01, underlying="=A")
    return stack([black_scholes_chain(half_spread=0.01), short])[COLUMNS]


def test_every_chain_and_method_is_fitted_or_listed(rnd, quotes, tmp_path, capsys):
    quotes.to_csv(tmp_path / "quotes.csv", index=False)
    assert rnd(tmp_path / "quotes.csv", "--method", "all") == 0
    metrics, skipped = (
        pd.read_csv(tmp_path / f"out/{name}.csv") for name in ("metrics", "skipped")
    )
    densities = pd.read_parquet(tmp_path / "out/densities.parquet")
    assert list(metrics)[:8] == [*KEYS, "forward", "discount", "mean"]
    assert len(pd.concat([metrics, skipped]).drop_duplicates(KEYS)) == 2 * len(METHODS)
    # The paper's filters refuse three days; joint does not use them.
    assert set(skipped["method"]) == set(METHODS) - {"joint"}
    assert set(skipped["underlying"]) == {"'=A"}
    assert len(densities) == len(metrics) - 1
    assert metrics["vol"].to_numpy() == pytest.approx(0.2, rel=0.03)
    assert (tmp_path / "out/densities.png").stat().st_size > 10_000
    assert "expiry outside 7-360 days" in capsys.readouterr().out


def test_moments_alone_are_drawn_and_leave_no_earlier_file(rnd, quotes, tmp_path):
    quotes.to_parquet(tmp_path / "quotes.parquet")
    with RND_FILES.replacing(tmp_path / "out") as earlier:
        (earlier / "horizons.csv").touch()
    assert rnd(tmp_path / "quotes.parquet", "--method", "bkm") == 0
    assert pd.read_parquet(tmp_path / "out/densities.parquet").empty
    assert not (tmp_path / "out/horizons.csv").exists()
    assert (tmp_path / "out/densities.png").stat().st_size > 5_000


def first_row(**values):
    return lambda quotes: pd.concat([quotes[:1].assign(**values), quotes[1:]]).to_csv(index=False)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda quotes: quotes.drop(columns="strike").to_csv(index=False), "strike"),
        (lambda quotes: "", "empty"),
        (lambda quotes: quotes.to_csv(index=False)[:-20], "truncated"),
        (first_row(strike=-5), "strike"),
        (first_row(spot=0), "spot"),
        (lambda quotes: quotes.assign(expiry="2019-01-18").to_csv(index=False), "before"),
        (
            lambda quotes: pd.concat([quotes, quotes[:1].assign(ask=99)]).to_csv(index=False),
            "duplicates",
        ),
        (lambda quotes: quotes.assign(rate=5).to_csv(index=False), "percent"),
    ],
)
def test_bad_input_names_file_and_cause_and_keeps_earlier_output(
    rnd, quotes, tmp_path, spoil, cause
):
    with RND_FILES.replacing(tmp_path / "out") as earlier:
        (earlier / "metrics.csv").write_text("earlier")
    (tmp_path / "bad.csv").write_text(spoil(quotes))
    message = rnd(tmp_path / "bad.csv").replace(str(tmp_path), "")
    assert "bad.csv" in message
    assert cause in message
    assert [path.read_text() for path in (tmp_path / "out").glob("[!.]*")] == ["earlier"]


def test_dividends_of_other_underlyings_are_not_silently_ignored(rnd, quotes, tmp_path):
    quotes.to_csv(tmp_path / "quotes.csv", index=False)
    (tmp_path / "paid.csv").write_text("underlying,ex_date,amount\nOTHER,2020-02-03,1.0\n")
    assert "paid.csv has no dividends" in rnd(
        tmp_path / "quotes.csv", "--dividends", str(tmp_path / "paid.csv")
    )


@pytest.mark.slow
def test_one_chain_loads_no_library_that_it_does_not_use(tmp_path, request):
    quotes = request.config.rootpath / "docs/examples/quotes.csv"
    call = [sys.executable, "-X", "importtime", "-m", "optrisk", "rnd", quotes, "--out", tmp_path]
    log = subprocess.run(call, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "matplotlib" in loaded
    assert not loaded & {"scipy.optimize", "scipy.interpolate", "scipy.stats", "joblib"}
