"""`fit_densities`, and the folder that it shares with `optrisk rnd`."""

import gc
import shutil
import weakref

import numpy as np
import pandas as pd
import pytest
from scipy.stats import lognorm
from typer.testing import CliRunner

from optrisk.cli.main import app
from optrisk.density import evaluate, fit_densities, fit_density, fitting, read_densities
from optrisk.density.columns import RESULT_KEYS
from optrisk.errors import FitError, InputError
from optrisk.market import read_quotes
from support.chains import FIRST_RELEASE, black_scholes_chain, stack

pytestmark = pytest.mark.slow  # The first fit loads or compiles kernels.

NAMES = ["0700", "NA", "=A$1$", "_nan_"]
TABLES = ["metrics", "horizons", "events", "skipped"]
ASKED = {"below": [-0.1], "above": [0.025], "quantile": [0.05, 0.1], "horizons": [45, 900]}
FLAGS = "--below -0.1 --above 0.025 --quantile 0.05 --quantile 0.1 --horizon 45 --horizon 900"
DIVIDENDS = pd.DataFrame({"underlying": ["NA"], "ex_date": ["2020-02-03"], "amount": [0.1 / 3]})
EARNINGS = pd.DataFrame({"underlying": ["0700"], "date": ["2020-02-20"]})


def same(left, right):
    pd.testing.assert_frame_equal(left, right, check_exact=True)


@pytest.fixture(scope="module")
def quotes():
    strikes = np.linspace(76, 128, 27)
    rows = stack(
        black_scholes_chain(strikes, days=days, half_spread=0.02, underlying=name)
        for name in NAMES
        for days in (5, 30, 61, 91)
    )
    return rows.assign(style=np.where(rows["underlying"] == "NA", "A", "E"))


@pytest.fixture(scope="module")
def fits(quotes):
    terms = {"dividends": DIVIDENDS, "earnings": EARNINGS, "tail_level": 0.05}
    return fit_densities(
        quotes.drop(columns="settlement"), ["joint", "spline", "bkm"], **terms, **ASKED
    )


@pytest.fixture(scope="module")
def loaded(fits, tmp_path_factory):
    fits.save(folder := tmp_path_factory.mktemp("saved"))
    return read_densities(folder)


@pytest.mark.parametrize("table", TABLES)
def test_saving_and_loading_changes_no_cell(fits, loaded, table):
    assert len(getattr(fits, table))
    same(getattr(loaded, table), getattr(fits, table))
    assert set(loaded.metrics["underlying"]) == set(NAMES)
    assert (loaded.notes, loaded.dropped) == (fits.notes, fits.dropped)


@pytest.mark.parametrize("method", ["joint", "spline"])
@pytest.mark.parametrize("end", [{"expiry": "2020-03-16"}, {"days": 45}, {"days": 50}])
def test_a_loaded_density_answers_as_the_fresh_one(fits, loaded, method, end):
    fresh, stored = (each.density(underlying="NA", method=method, **end) for each in (fits, loaded))
    assert stored.exercise == fresh.exercise
    assert (stored.exercise.american, stored.exercise.dividend_amounts) == (True, (0.1 / 3,))
    assert stored.notes == fresh.notes != ()
    assert stored.var() == pytest.approx(fresh.metrics["var"]) == -fresh.quantile(0.05)
    assert stored.price(111, "P") == fresh.price(111, "P") > fresh.price(111, "P", style="E")
    assert stored.implied_vol(93) == fresh.implied_vol(93)
    same(stored.quotes, fresh.quotes)


def test_a_density_of_many_is_that_of_one(quotes):
    chain = quotes[(quotes["underlying"] == "NA") & (quotes["expiry"] == "2020-03-16")]
    one = fit_density(chain, "spline", dividends=DIVIDENDS)
    other = fit_densities(chain, "spline", dividends=DIVIDENDS).density()
    pd.testing.assert_series_equal(one.metrics, other.metrics, check_exact=True)
    assert one.price(93.3, "P") == other.price(93.3, "P")


@pytest.mark.parametrize("table", ["metrics", "horizons"])
def test_asked_columns_come_last_and_match_the_lognormal(fits, table):
    rows = getattr(fits, table)
    ends = ["", "_low", "_high"]
    names = [name + end for name in ("below_minus_10", "above_plus_2_5", "q5") for end in ends]
    assert list(rows)[-11:] == [*names, "q10_low", "q10_high"]
    assert rows.loc[rows["method"] != "joint", "q5_low"].isna().all()
    rows = rows.query("underlying == '_nan_' and method == 'joint' and days > 10")
    years = rows["days"].to_numpy() / 365
    law = lognorm(0.2 * np.sqrt(years), scale=np.exp(0.03 * years))
    truth = {"below_minus_10": law.cdf(0.9), "above_plus_2_5": law.sf(1.025)}
    for name, true in (truth | {"q5": law.ppf(0.05) - 1, "q10": law.ppf(0.1) - 1}).items():
        assert rows[name].to_numpy() == pytest.approx(true, abs=2e-3)
        assert ((rows[f"{name}_low"] < true) & (true < rows[f"{name}_high"])).all()


def test_the_bands_of_a_joint_fit_hold_the_truth_and_widen_with_the_spread():
    law = lognorm(0.2 * np.sqrt(91 / 365), scale=np.exp(0.03 * 91 / 365))
    widths = []
    for half_spread in (0.02, 0.2):
        density = fit_density(black_scholes_chain(half_spread=half_spread), below=-0.1)
        chance, level = density.prob_below(ret=-0.1, band=True), density.quantile(0.25, band=True)
        assert chance.low < law.cdf(0.9) < chance.high
        assert level.low < law.ppf(0.25) - 1 < level.high
        assert density.below_minus_10_high == chance.high
        widths.append(chance.high - chance.low)
    assert 0 < widths[0] < widths[1] < 0.05


def test_the_command_writes_what_python_saves_and_holds_one_part(
    quotes, fits, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fitting, "CHAINS_AT_ONCE", 4)
    curves, alive, part = [], [], fitting.Fitting._part

    def watched(*arguments, **how):
        gc.collect()
        alive.append(sum(curve() is not None for curve in curves))
        found = part(*arguments, **how)
        curves.extend(map(weakref.ref, found["densities.parquet"].get("pdf", [])))
        return found

    monkeypatch.setattr(fitting.Fitting, "_part", watched)
    for name, frame in {
        "q": quotes.drop(columns="settlement"),
        "d": DIVIDENDS,
        "e": EARNINGS,
    }.items():
        frame.to_csv(f"{name}.csv", index=False)
    call = "rnd q.csv --dividends d.csv --earnings e.csv --tail-level 0.05 --out out --method joint"
    CliRunner().invoke(app, f"{call} --method spline --method bkm {FLAGS}", catch_exceptions=False)
    assert len(alive) == 12
    assert max(alive) <= 4
    written = read_densities("out")
    for table in TABLES:
        same(getattr(written, table), getattr(fits, table))


@pytest.mark.parametrize("seed", range(3))
def test_an_edited_frame_gives_what_its_rows_give_in_a_file(quotes, tmp_path, seed):
    quotes.to_csv(tmp_path / "all.csv", index=False)
    edited = read_quotes(tmp_path / "all.csv").sample(frac=0.8, random_state=seed)
    edited = edited.assign(ask=edited["ask"] + 0.01, spot=np.nan, style="european")
    edited.to_csv(tmp_path / "edited.csv", index=False)
    expected = fit_densities(tmp_path / "edited.csv", "spline").metrics
    same(fit_densities(edited, "spline").metrics, expected)
    same(fit_densities(edited.set_index(["date", "strike"]), "spline").metrics, expected)
    with pytest.raises(InputError, match="strike -1"):
        fit_densities(edited.assign(strike=-1), "spline")


def test_selecting_is_filtering(quotes):
    select = {"underlying": ["na", "0700"], "expiry": "2020-02-01..2020-03-31"}
    is_kept = quotes["underlying"].isin(["NA", "0700"]) & quotes["expiry"].dt.month.isin([2, 3])
    same(read_quotes(quotes, select=select), read_quotes(quotes[is_kept]))


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"select": {"underlying": ["NA", "MSFT"]}}, "underlying MSFT. Choose from 0700"),
        ({"select": {"ticker": "NA"}}, "Select by underlying, date"),
        ({"select": {"date": "01/02/20"}}, "YYYY-MM-DD"),
        ({"select": {"date": "2021-01-01.."}}, "Choose from 2020-01-15"),
        ({"below": -20}, "such as -0.2"),
        ({"above": [150]}, "such as -0.2"),
        ({"quantile": 5}, "such as 0.05"),
        ({"horizon": 30}, "horizon: no such setting"),
        ({"jobs": 0}, "number of threads"),
    ],
)
def test_slips_are_named(quotes, keywords, cause):
    with pytest.raises(InputError, match=cause):
        fit_densities(quotes, "bkm", **keywords)


def test_keys_must_leave_one_density(fits):
    with pytest.raises(InputError, match=r"expiry= \(2020-01-20.*method= \(bkm, joint, spline\)"):
        fits.density(underlying="NA")
    with pytest.raises(FitError, match="too far after"):
        fits.density(underlying="NA", method="joint", days=900)
    for ask in (fits.density, fits.plot):
        with pytest.raises(InputError, match="one horizon"):
            ask(underlying="NA", method="joint", days=[30, 60])
    with pytest.raises(FitError, match=r"skipped:\s+1  expiry outside"):
        fits.density(underlying="NA", method="spline", expiry="2020-01-20")
    assert "16 in .skipped" in repr(fits)
    assert "=A$1$" in repr(fits.surface(underlying="=A$1$", method="joint"))


def test_saving_keeps_a_users_file_and_damage_is_named(fits, tmp_path):
    (tmp_path / "horizons.csv").write_text("mine")
    with pytest.raises(InputError, match=r"horizons\.csv, which optrisk did not write"):
        fits.save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["horizons.csv"]
    with pytest.raises(InputError, match=r"no metrics\.csv"):
        read_densities(tmp_path)
    fits.save(tmp_path / "out")
    for name in ("densities.parquet", "densities.json", "metrics.csv"):
        (tmp_path / "out" / name).write_text("date\nx\n")
        with pytest.raises(InputError, match=f"{name} is damaged"):
            read_densities(tmp_path / "out")


def test_the_first_releases_folder_loads_whole_and_saves_again(tmp_path):
    shutil.copytree(FIRST_RELEASE, tmp_path, dirs_exist_ok=True)
    read_densities(tmp_path).save(tmp_path)
    assert (tmp_path / "metrics.csv").read_bytes() == (FIRST_RELEASE / "metrics.csv").read_bytes()
    for old in map(read_densities, (FIRST_RELEASE, tmp_path)):
        assert (old.tail_level, len(old.metrics), len(old.densities)) == (0.05, 3, 2)
        for _, row in old.densities.iterrows():
            assert old.density(**row[RESULT_KEYS]).es() == pytest.approx(row["es"])
        joint = old.density(method="joint")
        assert joint.prob_below(price=90) == pytest.approx(joint.cdf(-0.1), abs=1e-4)
        with pytest.raises(InputError, match="style of the quotes is not known"):
            joint.price(100, "C")
        with pytest.raises(InputError, match="too little for horizons"):
            old.density(method="joint", days=30)


def test_evaluate_takes_the_results_at_horizons_or_expiries(tmp_path):
    dates = pd.date_range("2021-01-06", periods=15, freq="35D")
    spots = 100 * np.exp(np.random.default_rng(0).normal(0, 0.06, 15).cumsum())
    quotes = stack(
        black_scholes_chain(spot=spot, date=date, days=35, half_spread=0.01)
        for date, spot in zip(dates, spots, strict=True)
    )
    fits = fit_densities(quotes, horizons=35)
    law = lognorm(0.2 * np.sqrt(35 / 365), scale=np.exp(0.03 * 35 / 365))
    fits.save(tmp_path)
    for source, days, tested in ((fits, None, 35), (fits, 30, 30), (str(tmp_path), None, 35)):
        judged = evaluate(source, quotes, days=days).forecasts
        assert set(judged["days"]) == {tested}
        assert judged["pit"].to_numpy() == pytest.approx(law.cdf(spots[1:] / spots[:-1]), abs=5e-3)
