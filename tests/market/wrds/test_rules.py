"""The rules, run by Snakemake as a user would."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml

from optrisk.cli.run import workflow_folder
from optrisk.errors import InputError
from optrisk.io.storage import read_csv, read_parquet
from optrisk.workflow.schema import checked_settings
from support.wrds_exports import export
from support.wrds_market import OUTSIDER, SPX, direct, secids, wrds_tables
from support.wrds_study import PASSWORD, assert_is_direct, settings, use_password

QUOTES = "data/wrds/quotes/2008.parquet"
SERIES = ["data/wrds/series/vix.parquet", "data/wrds/series/factors.parquet"]


def snakemake(folder, config, *arguments, root=None, fails=False):
    config = {"source": "wrds", "years": [2008, 2008], "index": "SPX"} | config
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    snakefile = f"--snakefile={(root or workflow_folder()) / 'Snakefile'}"
    done = subprocess.run(
        [sys.executable, "-m", "snakemake", snakefile, "-j2", *arguments],
        cwd=folder,
        env={name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode != 0) == fails, done.stdout + done.stderr
    return done.stdout + done.stderr


def downloads_in(folder):
    files = (folder / "data/wrds/downloads").rglob("*.parquet")
    return {file: file.stat().st_mtime_ns for file in files}


def holds_password(folder):
    return any(
        PASSWORD.encode() in file.read_bytes() for file in folder.rglob("*") if file.is_file()
    )


@pytest.mark.slow
def test_a_finished_download_is_never_fetched_again_or_deleted(relay, tmp_path):
    root, study = tmp_path / "checkout", tmp_path / "study"
    study.mkdir()
    for name in ("lib", "rules", "scripts", "envs", "profiles"):
        shutil.copytree(
            workflow_folder() / name, root / name, ignore=shutil.ignore_patterns("__py*__")
        )
    shutil.copy(workflow_folder() / "Snakefile", root)
    config = {"wrds": settings(relay.port)}
    snakemake(study, config, QUOTES, root=root)
    members = direct()["members"].query("year == 2008")["underlying"]
    assert_is_direct(read_parquet(study / QUOTES), "quotes", 2008, {"SPX", *members})
    assert "duplicate" in read_csv([study / "data/wrds/quotes/2008.dropped.csv"])["reason"].tolist()
    before, connections = downloads_in(study), relay.connections
    assert connections == 2 and not holds_password(study)

    # Another account, more years, and other settings and code concern no download.
    with (root / "lib/optrisk/market/wrds/connection.py").open("a") as module:
        module.write("EDITED = True\n")
    other = {"wrds": settings(relay.port, user="other", without=["vix"]), "years": [2007, 2008]}
    assert "Nothing to be done" in snakemake(study, other | {"seed": 1}, QUOTES, root=root)

    snakemake(study, config, QUOTES, "--delete-all-output", root=root)
    assert not (study / QUOTES).exists()
    snakemake(study, config, "data/wrds/listings/quotes/2008.json", "--forceall", root=root)
    assert downloads_in(study) == before and relay.connections == connections


@pytest.mark.slow
def test_a_failed_login_is_not_retried_by_any_job(relay, tmp_path, tmp_path_factory, monkeypatch):
    use_password(monkeypatch, tmp_path_factory.mktemp("home"), "not-" + PASSWORD)
    config = {"wrds": settings(relay.port)}
    said = snakemake(tmp_path, config, *SERIES, "--retries=2", "--keep-going", fails=True)
    assert relay.connections == 1
    assert "password authentication failed" in said and "Trying to restart" not in said
    assert PASSWORD not in said and not holds_password(tmp_path)

    use_password(monkeypatch, tmp_path_factory.mktemp("home"))
    snakemake(tmp_path, config, SERIES[0])
    assert read_parquet(tmp_path / SERIES[0])["vix"].tolist() == (
        direct()["vix"].query("date >= '2008'")["vix"].tolist()
    )


@pytest.mark.slow
def test_exports_are_read_through_source_files(tmp_path):
    for name in ("opprcd2008", "secprd2008", "zerocd"):
        rows = wrds_tables()[f"optionm.{name}"]
        rows = rows[rows["secid"] == SPX][-2000:] if "secid" in rows else rows
        export(tmp_path / "my [exports]", name, rows, ".csv.gz")
    config = {"source": "files", "files": {"wrds_exports": "my [exports]"}, "data": "d [1]"}
    snakemake(
        tmp_path, config, "d [1]/files/quotes/2008.parquet", "d [1]/files/prices/2008.parquet"
    )
    assert_is_direct(
        read_parquet(tmp_path / "d [1]/files/prices/2008.parquet"),
        "prices",
        2008,
        {"SPX"},
    )
    assert len(read_parquet(tmp_path / "d [1]/files/quotes/2008.parquet")) > 1900

    rows = wrds_tables()["optionm.secprd2008"].query("secid == @SPX")
    older = export(tmp_path / "my [exports]", "secprd2008", rows.assign(close=1.0), ".csv.gz")
    os.utime(older, (0, 0))  # As when it is unzipped over the first.
    snakemake(tmp_path, config, "d [1]/files/prices/2008.parquet")
    assert set(read_parquet(tmp_path / "d [1]/files/prices/2008.parquet")["close"]) == {1.0}


@pytest.mark.slow
def test_a_new_export_converts_only_the_years_that_it_changes(tmp_path):
    tickers = {secid: name for name, secid in secids().items()}
    first, second = sorted(set(tickers) - {SPX, OUTSIDER})[:2]
    tables = {
        f"data/files/{table}/{year}.parquet": year
        for table in ("quotes", "prices")
        for year in (2007, 2008)
    }

    def add(year, month, names):
        for table in ("opprcd", "secprd"):
            rows = wrds_tables()[f"optionm.{table}{year}"]
            rows = rows[rows["secid"].isin(names) & (rows["date"].dt.month == month)]
            named = rows.assign(ticker=rows["secid"].map(names))
            export(tmp_path / "exports", f"{table}{year}{month}", named)

    def rewritten(last):
        def times():
            files = (file for file in tables if (tmp_path / file).exists())
            return {(file, (tmp_path / file).stat().st_mtime_ns) for file in files}

        config = {"source": "files", "years": [2007, last], "files": {"wrds_exports": "exports"}}
        before, targets = times(), [file for file, year in tables.items() if year <= last]
        snakemake(tmp_path, config, *targets)
        return sorted(tables[file] for file, _ in times() - before)

    def names_in(year):
        return set(read_parquet(tmp_path / f"data/files/quotes/{year}.parquet")["underlying"])

    export(tmp_path / "exports", "zerocd", wrds_tables()["optionm.zerocd"])
    add(2007, 11, {SPX: "SPX", first: "OLD"})
    assert rewritten(2007) == [2007, 2007]
    add(2008, 2, {SPX: "SPX", first: "OLD", second: "LATE"})
    assert rewritten(2008) == [2008, 2008]
    assert (names_in(2007), names_in(2008)) == ({"SPX", "OLD"}, {"SPX", "OLD", "LATE"})
    add(2008, 3, {first: "NEW"})  # A security goes by its last ticker in every year.
    assert rewritten(2008) == [2007, 2007, 2008, 2008]
    assert names_in(2007) == {"SPX", "NEW"}


@pytest.mark.parametrize("paper", ["density", "ipca"])
def test_each_papers_configuration_is_valid(paper):
    example = workflow_folder() / f"docs/examples/{paper}-paper.yaml"
    config = checked_settings(yaml.safe_load(example.read_text()))
    assert (config["source"], config["index"], config["years"][0]) == ("wrds", "SPX", 1996)


@pytest.mark.parametrize("wrds", [{"password": PASSWORD}, {"host": f"me:{PASSWORD}@127.0.0.1"}])
def test_a_password_among_the_settings_is_refused_and_not_shown(wrds):
    with pytest.raises(InputError) as refusal:
        checked_settings({"wrds": wrds})
    assert PASSWORD not in str(refusal.value)
