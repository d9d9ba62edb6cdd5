"""`optrisk returns` writes what `hedged_returns` gives."""

import pandas as pd
from typer.testing import CliRunner

from optrisk.cli.main import app
from optrisk.errors import InputError
from optrisk.options import count_returns, hedged_returns
from support.stock_options import AMOUNT, DIVIDENDS, RATE, stock_path, stock_quotes


def test_the_command_writes_returns_and_counts_and_spares_a_users_file(tmp_path):
    payer = stock_quotes(stock_path(amount=AMOUNT), AMOUNT)
    quotes = pd.concat([payer, stock_quotes(stock_path(1), name="OTHER")]).drop(columns="rate")
    file, table, out = tmp_path / "quotes.csv", tmp_path / "dividends.csv", tmp_path / "out"
    quotes.to_csv(file, index=False)
    DIVIDENDS.to_csv(table, index=False)
    flags = f"--rate {RATE} --frequency monthly --scale capital --moneyness 0.9 1.1".split()
    call = ["returns", str(file), "--out", str(out), "--dividends", str(table), *flags]
    expected = hedged_returns(
        file, "monthly", rate=RATE, dividends=table, scale="capital", moneyness=(0.9, 1.1)
    )

    assert "Held over a dividend" in CliRunner().invoke(app, call).output
    pd.testing.assert_frame_equal(pd.read_parquet(out / "returns.parquet"), expected)
    counts = pd.read_csv(out / "counts.csv", index_col="event")["count"]
    assert counts.to_dict() == count_returns(expected).to_dict()

    assert CliRunner().invoke(app, [*call, "--csv"]).exit_code == 0
    pd.testing.assert_series_equal(pd.read_csv(out / "returns.csv")["ret"], expected["ret"])
    assert not (out / "returns.parquet").exists()

    (out / "returns.csv").write_text("mine")
    assert isinstance(CliRunner().invoke(app, call).exception, InputError)
    assert (out / "returns.csv").read_text() == "mine"
