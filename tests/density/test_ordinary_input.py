"""Input that looks ordinary gives the right number or a refusal, through every interface."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from typer.testing import CliRunner

from optrisk.cli.main import app
from optrisk.density import fit_density
from optrisk.density.fit import fit_chains
from optrisk.density.registry import METHODS
from optrisk.errors import FitError, InputError
from support.joint_chains import quotes, stacked
from support.workflow import Workflow

pytestmark = pytest.mark.slow  # The first fit loads or compiles kernels.


def true_var(days, vol=0.3, carry=0.04):
    total = vol * np.sqrt(days / 365)
    return 1 - np.exp(carry * days / 365 - total**2 / 2 + total * norm.ppf(0.1))


@pytest.fixture
def rnd(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*frames, flags=""):
        files = [f"{number}.csv" for number in range(len(frames))]
        for frame, file in zip(frames, files, strict=True):
            frame.to_csv(file, index=False)
        arguments = ["rnd", *files, "--out", "out", *flags.split()]
        said = CliRunner().invoke(app, arguments, catch_exceptions=False).output
        return pd.read_csv("out/metrics.csv"), said

    return run


def test_every_method_uses_the_spot_of_the_quotes_and_the_summary_counts_it(rnd):
    metrics, said = rnd(quotes(days=30, strikes=25, reach=3, spot=97.0), flags="--method all")
    np.testing.assert_allclose(metrics["spot"], 100, rtol=5e-4)
    np.testing.assert_allclose(metrics["var"].dropna(), true_var(30), rtol=0.1)
    assert "Took the spot of 1 chain(s) from the quotes" in said


def test_python_refuses_an_adjusted_spot():
    with pytest.raises(InputError, match="the spot is 25 but the quotes imply 100"):
        fit_density(quotes(spot=25.0))


def test_one_spot_is_refused_for_two_days_files(rnd):
    first = quotes().drop(columns="spot")
    with pytest.raises(InputError, match="several days"):
        rnd(first, first.assign(date=first["date"] + pd.Timedelta(days=1)), flags="--spot 100")


@pytest.mark.parametrize("close", [92.0, 98.0, 100.0])
def test_the_study_does_not_take_a_close_that_the_quotes_contradict(tmp_path, close):
    chain = quotes(days=30, strikes=25, reach=3, american=True).drop(columns="spot")
    chain.to_csv(tmp_path / "quotes.csv", index=False)
    prices = chain[["underlying", "date"]][:1].assign(close=close)
    prices.to_csv(tmp_path / "prices.csv", index=False)
    files = {"quotes": ["quotes.csv"], "prices": ["prices.csv"]}
    study = Workflow(tmp_path, source="files", years=[2021, 2021], index=None, files=files)
    fits = study.read("results/rnd/joint/2021.parquet")
    assert fits["var"].tolist() == pytest.approx([true_var(30)], rel=0.02)


@pytest.mark.parametrize("american", [False, True])
@pytest.mark.parametrize("side", ["C", "P"])
@pytest.mark.parametrize("true_yield", [0.0, 0.04])
def test_with_one_side_the_band_carries_the_unknown_yield(american, side, true_yield):
    terms = {"days": 180, "true_yield": true_yield, "american": american, "noise": 0.8}
    frames = (quotes(seed=seed, **terms).query(f"type == '{side}'") for seed in range(30))
    fits = fit_chains(stacked(*frames), METHODS["joint"]).metrics
    var = true_var(180, carry=0.04 - true_yield)
    assert ((fits["var_low"] <= var) & (var <= fits["var_high"])).sum() >= 23
    assert set(fits["quality"]) == {"forward"}


@pytest.mark.parametrize("american", [False, True])
@pytest.mark.parametrize("side", ["C", "P"])
def test_one_side_is_enough_to_refuse_a_wrong_spot(american, side):
    chain = quotes(days=30, strikes=21, reach=2.5, american=american).query("type == @side")
    wrong = stacked(*(chain.assign(spot=spot) for spot in (25.0, 80, 95, 105, 125, 400)))
    assert fit_chains(wrong, METHODS["joint"]).skipped["reason"].str.contains("spot").sum() == 6


def test_the_band_holds_both_readings_of_a_spot_that_a_dividend_could_explain():
    fit = fit_density(quotes(days=30, spot=102.0)).metrics
    assert fit["quality"] == "spot"
    assert (
        fit["var_low"]
        < true_var(30) + 1e-3
        < 1 - (1 - true_var(30)) / 1.02
        < fit["var_high"] + 1e-3
    )


def test_calls_on_futures(rnd):
    calls = quotes(days=365, true_yield=0.04, american=True).query("type == 'C'")
    fit = rnd(calls, flags="--futures")[0].iloc[0]
    assert [fit["forward"], fit["var"]] == pytest.approx([100, true_var(365, carry=0)], rel=0.02)


def test_american_options_on_a_quiet_future_need_no_flag():
    fit = fit_density(quotes(days=180, vol=0.009, true_yield=0.04, american=True))
    assert fit.forward == pytest.approx(100, abs=0.02)
    assert fit.vol == pytest.approx(0.009, rel=0.03)


def test_a_morning_settlement_is_not_a_whole_day():
    chain = quotes(days=1, vol=0.15 * np.sqrt(17.5 / 24), settlement="AM")
    assert fit_density(chain).vol == pytest.approx(0.15, rel=0.01)


@pytest.mark.parametrize(
    ("columns", "flags"),
    [
        ({}, "--time 10:00"),
        ({"quote_time": "10:00 AM"}, ""),
        ({"quote_time": "07:00 PT"}, ""),
        ({"date": "2021-03-03 10:00:00"}, ""),
        ({"date": "2021-03-03T15:00:00Z"}, ""),
    ],
)
def test_a_time_of_day_lets_a_same_day_expiry_be_fitted(rnd, columns, flags):
    chain = quotes(days=1, vol=0.3 * np.sqrt(6 / 24)).assign(expiry="2021-03-03")
    with pytest.raises(FitError, match="--time"):
        rnd(chain)
    fit = rnd(chain.assign(**columns), flags=flags)[0].iloc[0]
    assert [fit["days"], fit["vol"]] == pytest.approx([0.25, 0.3], rel=0.01)


def test_a_fit_that_sets_half_its_quotes_aside_is_no_result():
    chain = quotes(strikes=30).query("type == 'C'").assign(dividend_yield=0.0)
    chain.loc[chain.index[::2], ["bid", "ask"]] *= 0.3
    with pytest.raises((FitError, InputError), match="contradict"):
        fit_density(chain)


def test_quality_says_why_a_row_is_doubtful_and_the_summary_counts_it(rnd):
    frames = quotes(), quotes(reach=0.8), quotes().query("type == 'P'")
    metrics, said = rnd(stacked(*frames))
    assert metrics["quality"].tolist() == ["ok", "tails", "forward"]
    assert "1  quality tails" in said
