"""Neither command costs the user a file, or good output."""

import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from typer.testing import CliRunner

from optrisk.cli.main import app
from optrisk.errors import FitError, InputError
from support.chains import FIRST_RELEASE, black_scholes_chain

pytestmark = pytest.mark.slow  # The first fit loads or compiles kernels.

RND = ["rnd", "quotes.csv", "--method", "spline", "--out", "out"]
IPCA = ["ipca", "panel.csv", "--characteristics", "a,b", "--factors", "1", "--out", "out"]


def run(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    black_scholes_chain(half_spread=0.01).to_csv("quotes.csv", index=False)
    panel = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 3)), columns=["ret", "a", "b"])
    panel.assign(date=np.repeat(range(12), 10)).to_csv("panel.csv", index=False)
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.mark.parametrize("given", [["out/metrics.csv"], ["--dividends", "out/skipped.csv"]])
def test_rnd_keeps_its_inputs(out, given):
    shutil.copy("quotes.csv", given[-1])
    with pytest.raises(InputError, match=f"would replace the input {given[-1]}"):
        run(*RND, *given)


@pytest.mark.parametrize("earlier", ["nothing", "recorded", "first release"])
@pytest.mark.parametrize(
    ("command", "name"),
    [(RND, "densities.png"), (RND, "metrics.csv"), (IPCA, "factors.csv"), (IPCA, "loadings.csv")],
)
def test_a_users_file_is_refused_before_any_work(out, command, name, earlier):
    if earlier != "nothing":
        run(*command)
    if earlier == "first release":
        shutil.rmtree(out / ".optrisk")
    if name.endswith(".png"):
        Figure().savefig(out / name)
    else:
        (out / name).write_text("date,market\n1,0.01\n")
    before = contents(out)
    with pytest.raises(InputError, match=f"out/{name}.*Move or delete"):
        run(command[0], "unread.csv", *command[2:])
    assert contents(out) == before


@pytest.mark.parametrize("command", [RND, IPCA, [*IPCA, "--intercept", "--draws", "5"]])
def test_the_first_releases_output_is_replaced_and_its_leftovers_go(out, command):
    run(*command)
    written = contents(out).keys()
    shutil.rmtree(out / ".optrisk")
    if command is RND:
        for name in ("fitted_quotes.parquet", "densities.json"):
            (out / name).unlink()
        shutil.copytree(FIRST_RELEASE, out, dirs_exist_ok=True)
    (out / ".metrics.csv.abcd1234.partial").mkdir()
    (out / ".metrics.csv.abcd1234.partial/metrics.csv").touch()
    run(*command)
    assert contents(out).keys() == written


def test_fitting_nothing_fails_with_the_reasons_and_keeps_earlier_output(out):
    run(*RND)
    before = contents(out)
    black_scholes_chain(days=3, half_spread=0.01).to_csv("quotes.csv", index=False)
    with pytest.raises(FitError, match=r"(?s)No chain was fitted.* 1  .*outside 7-360 days"):
        run(*RND)
    assert contents(out) == before


def test_a_copy_of_the_metrics_with_a_column_of_the_users_is_theirs(tmp_path):
    run(*RND)
    (tmp_path / "mine").mkdir()
    pd.read_csv("out/metrics.csv").assign(note="keep").to_csv("mine/metrics.csv", index=False)
    with pytest.raises(InputError, match=r"metrics\.csv"):
        run(*RND[:-1], "mine")
    assert "note" in pd.read_csv("mine/metrics.csv")
