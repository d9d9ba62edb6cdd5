"""The code of docs/recipes.md, as it stands there, on every tenth day of its data."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from typer.testing import CliRunner

from optrisk.cli.main import app
from optrisk.density import read_densities
from optrisk.market.simulated.economy import EARNINGS_BLUR

pytestmark = pytest.mark.slow

DOCS = Path(__file__).resolve().parents[2] / "docs"
RECIPES = (DOCS / "recipes.md").read_text().split("\n## ")[1:]


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes") / "data"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["simulate.py", str(folder)])
        market = runpy.run_path(str(DOCS / "examples/simulate.py"))["market"]
        for file in folder.glob("*.parquet"):
            quotes = pd.read_parquet(file)
            kept = [*quotes["date"].unique()[::10], pd.Timestamp("2018-04-12")]
            quotes[quotes["date"].isin(kept)].to_parquet(file)
        patch.chdir(folder)
        yield market
    pyplot.close("all")


def run(recipe):
    """The names that its Python leaves. Its commands must succeed too."""
    (code,) = re.findall(r"```python\n(.*?)```", recipe, re.DOTALL)
    assert len([line for line in code.splitlines() if line]) < 10
    exec(code, names := {})
    for command in re.findall(r"^optrisk (.*)", recipe, re.MULTILINE):
        result = CliRunner().invoke(app, command, catch_exceptions=False)
        assert result.exit_code == 0 and "could not be drawn" not in result.output
    return names


def test_the_crash_probability(market):
    fits = run(RECIPES[0])["fits"]
    pd.testing.assert_frame_equal(read_densities("crash").horizons, fits.horizons)
    crash = pd.read_csv("crash.csv")
    assert len(crash) == pd.read_parquet("index.parquet")["date"].nunique()
    value, low, high = crash.iloc[:, 1:].to_numpy().T
    assert ((low >= 0) & (low < value) & (value < high) & (high < 0.02)).all()
    assert np.corrcoef(value, fits.horizons["vol"])[0, 1] > 0.8


def test_the_earnings_move_is_the_simulated_one(market):
    event = run(RECIPES[1])["fits"].events.iloc[0]
    (column,) = (stock.column for stock in market.stocks if stock.name == "HXAA")
    true = market.economy.traits.surprise[column] * np.hypot(1, EARNINGS_BLUR)
    assert event["move_low"] < true < event["move_high"]
    assert event["move"] == pytest.approx(true, rel=0.15)
    assert read_densities("move").events["move"].iloc[0] == event["move"]


def test_the_panel_has_every_stock_and_day(market):
    panel = run(RECIPES[2])["panel"]
    assert len(panel) == len(pd.read_parquet("stocks.parquet").groupby(["underlying", "date"]))
    for copy in (pd.read_stata("panel.dta"), read_densities("panel").horizons[list(panel)]):
        pd.testing.assert_frame_equal(copy, panel, check_dtype=False)
