import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from benchmarks.studies.ipca_panels import simulate
from optrisk.cli.main import app
from optrisk.errors import InputError, InsufficientData
from optrisk.factors import fit_ipca, forecast_ipca, prepare_panel
from optrisk.market.calendar import trading_days

PANEL = simulate("unbalanced", 0, periods=24, assets=30, factors=2)
MONTHS = pd.date_range("2019-01-31", periods=24, freq="ME")
FRAME = PANEL.frame.assign(date=MONTHS[PANEL.frame["period"]]).drop(columns=["period", "const"])


def run(*arguments):
    result = CliRunner().invoke(app, ["ipca", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture
def csv(tmp_path):
    FRAME.to_csv(tmp_path / "panel.csv", index=False)
    return tmp_path / "panel.csv"


def test_the_files_hold_the_librarys_results(csv, tmp_path):
    model = ["--entity", "asset", "--constant", "--factors", 2, "--out", tmp_path]
    extras = ["--intercept", "--test-characteristics", "--draws", 20, "--forecast-after", 20]
    output = run(csv, *model, *extras)
    fit = fit_ipca(PANEL.reduced(), factors=2, intercept=True)
    assert fit.summary() in output
    loadings = pd.read_csv(tmp_path / "loadings.csv", index_col=0)
    np.testing.assert_allclose(loadings, fit.loadings.join(fit.alpha_loadings), atol=1e-7)
    assert pd.read_csv(tmp_path / "factors.csv")["date"][0] == "2019-01-31"
    forecast = forecast_ipca(PANEL.reduced(), factors=2, intercept=True, min_periods=20)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "r2.csv", index_col=0), [fit.r2, forecast.r2])
    restricted = fit_ipca(PANEL.reduced(), factors=2).test_characteristics(draws=20)
    pvalues = pd.read_csv(tmp_path / "tests.csv")["pvalue"]
    np.testing.assert_allclose(pvalues, [fit.test_alpha(20).pvalue, *restricted["pvalue"]])

    run(csv, *model)
    assert pd.read_csv(tmp_path / "tests.csv").empty


def test_parquet_and_a_european_spreadsheet_agree(csv, tmp_path):
    FRAME.set_index(["asset", "date"]).to_parquet(tmp_path / "panel.parquet")
    european = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y", "index": False}
    FRAME.rename(columns=str.upper).to_csv(tmp_path / "tabelle.csv", **european)
    model = ["--characteristics", "z2, z3", "--characteristics", "z4", "--factors", 1]
    expected = run(csv, *model, "--forecast-after", 22)
    for name in ("panel.parquet", "tabelle.csv"):
        assert run(tmp_path / name, *model, "--forecast-after", 22) == expected


def test_observable_factors_are_matched_by_period(tmp_path):
    FRAME.assign(date=FRAME["date"].dt.strftime("%Y%m")).to_csv(tmp_path / "panel.csv", index=False)
    market = pd.DataFrame({"market": PANEL.factors[:, 0]})
    market.assign(date=MONTHS.strftime("%Y%m"))[::-1].to_csv(tmp_path / "factors.csv", index=False)
    model = [tmp_path / "panel.csv", "--entity", "asset", "--constant", "--factors", 0]
    model += ["--observable", tmp_path / "factors.csv"]
    output = run(*model, "--out", tmp_path / "out")
    assert fit_ipca(PANEL.reduced(), factors=0, observable=market).summary() in output
    assert (tmp_path / "out" / "factors.csv").read_text().splitlines()[1].startswith("201901,")
    with pytest.raises(InputError, match="would replace"):
        run(*model, "--out", tmp_path)


@pytest.mark.parametrize(
    ("frame", "arguments", "message"),
    [
        (FRAME, [], "Give --characteristics"),
        (FRAME, ["--characteristics", "z1,size"], "panel.csv has no column for size"),
        (FRAME, ["--characteristics", "z1,ret"], "ret is named twice"),
        (FRAME.assign(twin=FRAME["z1"]), ["--entity", "asset"], "panel.csv: .*twin is a multiple"),
        (FRAME.assign(name="Acme"), ["--entity", "asset"], "line 2.*'Acme' is not a number"),
        (pd.concat([FRAME, FRAME[:1]]), ["--entity", "asset"], "asset 0 twice in 2019-01-31"),
    ],
)
def test_bad_input_names_the_cause(frame, arguments, message, tmp_path):
    frame.to_csv(tmp_path / "panel.csv", index=False)
    with pytest.raises(InputError, match=message):
        run(tmp_path / "panel.csv", *arguments)


ONE_FACTOR = ["--characteristics", "z2,z3", "--factors", 1]


def at_times(times):
    return FRAME.assign(date=times[PANEL.frame["period"]])


def save(frame, path):
    (frame.to_parquet if path.suffix == ".parquet" else frame.to_csv)(path, index=False)
    return path


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_hours_are_periods_of_their_own(tmp_path, suffix, zone):
    def summary(times, *options):
        market = pd.DataFrame({"date": times, "market": PANEL.factors[:, 0]})
        observable = ["--observable", save(market[::-1], tmp_path / f"market.{suffix}")]
        panel = save(at_times(times), tmp_path / f"panel.{suffix}")
        return run(panel, *ONE_FACTOR, *observable, "--forecast-after", 22, *options)

    hours = pd.date_range("2024-11-02 20:00", periods=24, freq="h", tz=zone)  # 01:00 comes twice.
    assert summary(hours) == summary(hours, "--entity", "asset") == summary(MONTHS)


def test_closing_times_leave_a_daily_panel_daily(csv, tmp_path):
    market = pd.DataFrame({"date": MONTHS, "market": PANEL.factors[:, 0]})
    model = [*ONE_FACTOR, "--observable", save(market, tmp_path / "market.csv")]
    expected = run(csv, *model)
    closes = (MONTHS + pd.Timedelta(hours=22)).tz_localize("America/New_York")
    assert run(save(at_times(closes), csv), *model) == expected
    last_trades = FRAME["date"] + pd.to_timedelta(FRAME["asset"], unit="min")
    save(FRAME.assign(date=last_trades), csv)
    assert run(csv, *model, "--entity", "asset") == expected
    with pytest.raises(InputError, match=r"too few rows.*give --entity"):
        run(csv, *model)


def test_a_panel_without_a_complete_row_says_what_is_missing(csv):
    save(FRAME.assign(z2=FRAME["z2"][:5], z3=FRAME["z3"][5:]), csv)
    with pytest.raises(InsufficientData, match=r"z2 is missing in \d+, z3 is missing in 5"):
        run(csv, *ONE_FACTOR)


NAMES = PANEL.characteristics[:-1]
COLUMNS = {"returns": "ret", "time": "date", "characteristics": PANEL.characteristics}
TWO_FACTORS = ["--entity", "asset", "--constant", "--factors", 2]


def with_gaps(frame, share):
    gaps = np.random.default_rng(0).random((len(frame), len(NAMES))) < share
    return frame.assign(**frame[NAMES].mask(gaps))


def test_gaps_say_how_to_keep_their_rows(csv):
    save(with_gaps(FRAME, 0.1), csv)
    assert "--fill" in run(csv, *TWO_FACTORS)
    assert f"{len(FRAME)} rows" in run(csv, *TWO_FACTORS, "--fill")
    save(with_gaps(FRAME, 0.5), csv)
    with pytest.raises(InsufficientData, match=r"needs at least.*--fill"):
        run(csv, *TWO_FACTORS)


@pytest.mark.parametrize(
    ("times", "calendar"),
    [(MONTHS, "month"), (trading_days("2024-01-02", "2024-02-05"), "trading-day")],
)
def test_the_flags_prepare_the_panel_and_lag_the_weights(csv, times, calendar):
    raw = with_gaps(at_times(times), 0.1).assign(value=1.0 + np.arange(len(FRAME)) % 7)
    flags = ["--rank", "--fill", "--carry", 2, "--lag", 1, "--calendar", calendar]
    output = run(save(raw, csv), *TWO_FACTORS, *flags, "--weights", "value")
    numbered = raw.assign(date=PANEL.frame["period"], value=raw.groupby("asset")["value"].shift())
    ready = prepare_panel(
        numbered, time="date", entity="asset", characteristics=NAMES, carry=2, lag=1
    )
    assert (
        fit_ipca(ready.assign(const=1), **COLUMNS, weights="value", factors=2).summary() in output
    )


def test_portfolios_and_predictions(csv, tmp_path):
    is_last = FRAME["date"] == MONTHS[-1]
    frame = FRAME.assign(ret=FRAME["ret"].mask(is_last))
    model = [save(frame, csv), *TWO_FACTORS, "--intercept", "--draws", 1, "--out", tmp_path]
    leverage = {"volatility": 0.2, "periods_per_year": 4}
    flags = ["--volatility", 0.2, "--periods-per-year", 4, "--forecast-after", 20]
    output = run(*model, *flags, "--portfolios", "--predict")

    def read(name):
        return pd.read_csv(tmp_path / f"{name}.csv", parse_dates=["date"])

    returns = read("portfolio_returns").set_index(["sample", "date"])
    held = read("portfolio_weights").merge(frame).set_index(["sample", "date"])
    earned = held[returns.columns].mul(held["ret"], axis=0).groupby(["sample", "date"]).sum()
    pd.testing.assert_frame_equal(earned, returns)
    assert len(returns.loc["out of sample"]) == 3
    tangency = returns.loc["in sample", "tangency"]
    assert tangency.std() == pytest.approx(0.1)
    assert f" {2 * tangency.mean() / 0.1:.2f} " in output

    fit = fit_ipca(frame.assign(const=1), **COLUMNS, factors=2, intercept=True)
    new, predicted = frame[is_last].assign(const=1), read("predictions")
    assert list(predicted["asset"]) == list(new["asset"])
    np.testing.assert_allclose(predicted["expected"], fit.predict(new), atol=1e-7)
    weights = fit.predict_weights(new, **leverage)
    np.testing.assert_allclose(predicted[weights.columns], weights, atol=1e-7)
    run(*model)
    assert not [*tmp_path.glob("portfolio*"), *tmp_path.glob("predictions*")]


def test_each_observable_factor_is_tested(csv, tmp_path):
    observable = pd.DataFrame({"real": PANEL.factors[:, 0], "idle": np.cos(np.arange(24))})
    table = save(observable.assign(date=MONTHS), tmp_path / "observed.csv")
    flags = ["--observable", table, "--test-observable", "--draws", 40, "--out", tmp_path]
    run(csv, "--entity", "asset", "--constant", "--factors", 1, *flags)
    fit = fit_ipca(PANEL.reduced(), factors=1, observable=observable)
    pvalues = pd.read_csv(tmp_path / "tests.csv", index_col="characteristic")["pvalue"]
    assert pvalues.to_dict() == {name: fit.test_observable(name, 40).pvalue for name in observable}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--lag", 1], "need --entity"),
        (["--lag", 1, "--entity", "asset"], "give their calendar"),
        (["--test-observable"], "needs --observable"),
        (["--predict"], "needs --out"),
        (["--predict", "--out", "out"], "with ret left empty"),
        (["--weights", "z2"], "z2 is named twice"),
        (["--weights", "z1"], "negative"),
    ],
)
def test_a_flag_says_what_it_lacks(csv, flags, message, monkeypatch):
    monkeypatch.chdir(csv.parent)
    with pytest.raises((InputError, InsufficientData), match=message):
        run(csv, *ONE_FACTOR, *flags)
