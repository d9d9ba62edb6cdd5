"""The study gives `joint` whole days, and its daily panel is that of `optrisk rnd --horizon`."""

import pandas as pd
import pytest
from typer.testing import CliRunner

from optrisk.cli.main import app
from optrisk.density.columns import HORIZON_SCHEMA
from optrisk.market.tables import CHAIN_KEYS
from optrisk.papers.density.panels.constant_maturity import UNFITTED
from support.joint_chains import quotes
from support.workflow import Workflow

pytestmark = pytest.mark.slow  # The first fit loads or compiles kernels.

WEDNESDAY, THURSDAY, FRIDAY = pd.date_range("2021-03-03", periods=3)
HORIZONS = [30, 75, 400]  # The last is out of reach.
ORDER = ["date", "underlying", "days"]


@pytest.fixture(scope="module")
def market():
    """Two days of two stocks with zero bids and untraded quotes, and a day that is no use."""
    chains = [
        quotes(days, reach=3.5, noise=0.8, seed=days + later, underlying=name, style="A").assign(
            date=WEDNESDAY + pd.Timedelta(days=later),
            expiry=WEDNESDAY + pd.Timedelta(days=days + later),
            volume=lambda rows: (rows.index % 4 > 0).astype(float),
            open_interest=0.0,
        )
        for name in ("A", "B")
        for later in (0, 1)
        for days in (5, 16, 44, 107)
    ]
    market = pd.concat([*chains, chains[0][:1].assign(date=FRIDAY)], ignore_index=True)
    return market.assign(bid=market["bid"].mask(market["bid"] < 0.03, 0.0))


def study_of(market, folder, tables=None, **density):
    folder.mkdir(exist_ok=True)
    tables = {"quotes": market} | (tables or {})
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    files = {name: [f"{name}.csv"] for name in tables}
    density = {"horizons": HORIZONS} | density
    return Workflow(folder, source="files", years=[2021, 2021], files=files, density=density)


def rnd(folder, *flags):
    flags += tuple(f"--horizon={days}" for days in HORIZONS)
    done = CliRunner().invoke(app, ["rnd", f"{folder}/quotes.csv", f"--out={folder}/out", *flags])
    assert done.exit_code == 0, done.output
    return folder / "out"


def assert_same_panels(study, method, out):
    ours = pd.read_csv(study.make(f"results/horizons/{method}.csv"))
    theirs = pd.read_csv(out / "horizons.csv").sort_values(ORDER, ignore_index=True)
    assert list(ours) == HORIZON_SCHEMA.names
    pd.testing.assert_frame_equal(ours, theirs[list(ours)], rtol=1e-9)
    return ours


@pytest.mark.parametrize(("method", "shards"), [("joint", 1), ("joint", 4), ("svi", 2)])
def test_the_daily_panel_is_that_of_the_command(market, tmp_path, method, shards):
    study = study_of(market, tmp_path, shards=shards, tail_level=0.05)
    panel = assert_same_panels(
        study, method, rnd(tmp_path, f"--method={method}", "--tail-level=0.05")
    )
    stored = study.read(f"results/horizons/{method}.parquet")
    assert stored["var"].tolist() == pytest.approx(panel["var"].tolist())
    assert not (tmp_path / "results/chains").exists()

    skipped = pd.read_csv(tmp_path / f"results/horizons/{method}.skipped.csv")
    missed = skipped[skipped["expiry"].isna()]
    assert (len(panel), len(missed)) == (4 * 2, 4 + 3)
    assert not pd.concat([panel, missed]).duplicated(ORDER).any()
    assert set(missed.loc[missed["reason"] == UNFITTED, "date"]) == {f"{FRIDAY:%F}"}


def test_the_panel_uses_earnings_only_if_told_to(market, tmp_path):
    tables = {"earnings": pd.DataFrame({"underlying": ["A"], "date": "2021-03-25"})}
    panels = []
    for folder, told in [(tmp_path / "off", False), (tmp_path / "on", True)]:
        study = study_of(market, folder, tables, horizons_with_earnings=told)
        flags = [f"--earnings={folder}/earnings.csv"] * told
        panels.append(assert_same_panels(study, "joint", rnd(folder, *flags)))
    assert not panels[0].equals(panels[1])


def test_the_panel_takes_the_dividends_that_were_expected(market, tmp_path):
    def dividends(*days):
        dates = WEDNESDAY + pd.to_timedelta(days, "D")
        return pd.DataFrame({"underlying": "A", "ex_date": dates, "amount": 0.05})

    study = study_of(market, tmp_path, {"dividends": dividends(-50, -15, 40)})
    dividends(*range(20, 200, 35)).to_csv(tmp_path / "expected.csv", index=False)
    assert_same_panels(study, "joint", rnd(tmp_path, f"--dividends={tmp_path}/expected.csv"))


def test_an_empty_panel_says_why(market, tmp_path):
    study = study_of(market, tmp_path, horizons=[400])
    with pytest.raises(SystemExit, match=r"(?s)No day has a density.*4  the horizon is too far"):
        study.make("results/horizons/joint.csv")


def test_joint_sees_every_quote_but_is_scored_on_the_others_chains(market, tmp_path):
    study = study_of(market, tmp_path)
    joint, svi = (study.read(f"results/rnd/{name}/2021.parquet") for name in ("joint", "svi"))
    assert joint["days"].tolist() == [16, 44, 16, 44]
    pd.testing.assert_frame_equal(joint[CHAIN_KEYS], svi[CHAIN_KEYS])
    assert (joint["quotes"] == 30).all() and (svi["quotes"] < 30).all()
    whole = pd.read_csv(rnd(tmp_path) / "metrics.csv", parse_dates=["date", "expiry"])
    whole = joint[CHAIN_KEYS].merge(whole)
    numbers = ["vol", "kurt", "var", "var_low", "pooled"]
    pd.testing.assert_frame_equal(joint[numbers], whole[numbers], rtol=1e-9)


def test_a_new_horizon_refits_only_what_it_must(market, tmp_path):
    def settings(**density):
        study = study_of(market, tmp_path, **density)
        files = "chains/2021", "rnd/joint/2021", "metrics/joint", "horizons/joint/2021"
        return [study.job(f"results/{file}.parquet").params.settings for file in files]

    def changed(**density):
        return [
            new != old for new, old in zip(settings(every_day=True, **density), before, strict=True)
        ]

    before = settings(every_day=True)
    assert changed(horizon_days=60) == [False, False, True, False]
    assert changed(horizons=[60]) == [False, False, False, True]
