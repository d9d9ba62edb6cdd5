"""A study harms no file of the user's, and does not pass off nothing as a result."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from optrisk.errors import InputError, InsufficientData
from optrisk.io.atomic import write_text
from optrisk.io.storage import write_csv, write_parquet
from optrisk.market.wrds.dropped import Dropped
from optrisk.market.wrds.raw import write_listing
from optrisk.workflow.drafts import LACKING, publish, write_draft
from optrisk.workflow.emptiness import require_rows
from optrisk.workflow.folder import check_source, protect_study
from support.full_disk import files_limited_to
from support.quote_files import lognormal_quotes
from support.workflow import ROOT, Workflow

A_ROW = pd.DataFrame({"underlying": ["SPX"]})
NO_ROWS = A_ROW[:0]
TABLE = {
    "table5.csv": b"panel,row,statistic,source\n",
    "table5.tex": b"% Ours",
    "exhibit.json": b"",
}
PUBLISHED = ["results/table5.csv", "results/table5.tex"]
OF_FILES = {"source": "files", "years": [2021, 2021], "index": "SPX"}


def snakemake(*arguments, succeeds):
    command = [sys.executable, "-m", "snakemake", f"--snakefile={ROOT / 'Snakefile'}", "-j1"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True)
    said = done.stdout + done.stderr
    assert (done.returncode == 0) == succeeds and "Traceback" not in said, said
    return said


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("asked", [["results/table5.csv"], [], ["--delete-all-output"]])
def test_snakemake_never_deletes_a_users_file(asked):
    write_text("mine", "results/table5.tex")
    said = snakemake(*asked, succeeds=False)
    assert re.search(r"results/table5\.tex, which optrisk did not write.*Move or delete it", said)
    assert os.listdir("results") == ["table5.tex"] and not Path("data").exists()


@pytest.mark.slow
def test_a_study_from_a_killed_runs_leftovers_to_an_empty_panel_and_its_deletion():
    lognormal_quotes(date="2021-03-17", days=[3]).to_csv("quotes.csv", index=False)
    write_text(yaml.safe_dump(OF_FILES | {"files": {"quotes": "quotes.csv"}}), "config.yaml")
    for folder in ("files/quotes", "downloads"):
        write_text("half", f"data/{folder}/.2021.parquet.abcd1234.partial/2021.parquet")
    target, counts = "results/metrics/bkm.parquet", Path("results/chains/2021.filters.csv")
    for sign in ("Finished", "Nothing to be done"):
        said = snakemake(target, succeeds=False)
        assert sign in said
        assert re.search(rf"(?s){target} has no rows.*26  expiry outside 7-360 days", said)
    assert not list(Path("data").rglob("*.partial"))

    counts.write_text(counts.read_text() + "my note,0\n")
    assert f"delete {counts}, which" in snakemake(target, "--forceall", succeeds=False)
    counts.rename("notes.csv")
    for records in list(Path().rglob(".optrisk")):  # As the first release left it.
        shutil.rmtree(records)
    snakemake(target, "--delete-all-output", succeeds=True)
    assert not Path(target).exists()


def test_the_first_releases_exhibits_are_known_by_their_draft_or_company():
    write_draft("results/drafts/table5.zip", TABLE)
    publish("results/drafts/table5.zip", PUBLISHED)
    protect_study(PUBLISHED, "results", [])
    for file in PUBLISHED:
        os.utime(file, (1000, 1000))
    write_draft("results/drafts/table5.zip", {LACKING: b"Needs more."})
    protect_study(PUBLISHED, "results", [])
    write_text("% Ours, and edited", PUBLISHED[1])
    with pytest.raises(InputError, match=r"table5\.tex"):
        protect_study(PUBLISHED, "results", [])


def test_the_first_releases_wrds_files_are_known_by_their_content():
    files = [f"data/wrds/{name}" for name in ("none.json", "one.json", "2005.dropped.csv")]
    write_listing([], files[0])
    write_listing([{"table": "securd", "year": None, "file": "all.parquet"}], files[1])
    write_csv(Dropped().frame(), files[2])
    protect_study(files, "results", [])


@pytest.mark.parametrize(
    "name",
    ["source.txt", "report.html", "exhibits.csv", "logs/report.log", "panels/pits.parquet"],
)
def test_a_name_alone_does_not_make_a_file_ours(name):
    write_text("mine", f"results/{name}")
    check_source("results", "simulated")
    with pytest.raises(InputError, match=f"{name}, which optrisk did not write"):
        protect_study([f"results/{name}"], "results", [])


@pytest.fixture
def study(tmp_path):
    """A study just short of its inventory: one chain is fitted, and one exhibit built."""
    Path("quotes.csv").touch()
    study = Workflow(tmp_path, **OF_FILES, files={"quotes": "quotes.csv"})
    given = study.job("results/exhibits.csv").input
    for draft in given.drafts:
        write_draft(draft, {} if "figure1" in draft else {LACKING: b"Needs a year."})
    for fits in given.fits:
        write_parquet(A_ROW if "cgp" in fits else NO_ROWS, fits)
    return study


@pytest.mark.slow
def test_only_our_files_of_an_exhibit_that_lacks_are_withdrawn(study):
    write_draft("results/drafts/table5.zip", TABLE)
    publish("results/drafts/table5.zip", PUBLISHED)
    write_text("mine", PUBLISHED[1])
    study.make("results/exhibits.csv")
    assert [Path(file).exists() for file in PUBLISHED] == [False, True]


@pytest.mark.slow
def test_a_study_that_fits_no_chain_fails_and_withdraws_nothing(study):
    write_draft("results/drafts/table5.zip", TABLE)
    publish("results/drafts/table5.zip", PUBLISHED)
    write_parquet(NO_ROWS, "results/rnd/cgp/2021.parquet")
    reason = "a long reason " * 20 + "and the way out"
    write_csv(pd.DataFrame({"reason": [reason] * 2}), "results/rnd/cgp/2021.skipped.csv")
    with pytest.raises(SystemExit, match=f"(?s)No chain was fitted.* 2  {reason}"):
        study.make("results/exhibits.csv")
    assert all(Path(file).exists() for file in PUBLISHED)


@pytest.mark.slow
def test_a_study_without_any_exhibit_fails(study):
    for draft in Path("results/drafts").rglob("figure1.zip"):
        write_draft(draft, {LACKING: b"Needs a year."})
    with pytest.raises(SystemExit, match=r"(?s)No exhibit can be built.*figure1: Needs a year"):
        study.make("results/exhibits.csv")


@pytest.mark.slow
def test_a_job_names_the_file_for_which_there_was_no_room(study):
    message = r"Error: Could not write results/exhibits\.csv: "
    with pytest.raises(SystemExit, match=message), files_limited_to(2000):
        study.make("results/exhibits.csv")


def test_one_empty_year_is_fine_and_an_index_has_no_panel_of_stocks():
    def require(file):
        require_rows(Path("results", file), Path("results"), [2020, 2021], "SPX")

    write_parquet(A_ROW, "results/rnd/cgp/2020.parquet")
    for file in ("rnd/cgp/2021.parquet", "panels/weekly/cgp.parquet"):
        write_parquet(NO_ROWS, f"results/{file}")
    require("rnd/cgp/2021.parquet")
    with pytest.raises(InsufficientData, match="only the index, SPX, was fitted"):
        require("panels/weekly/cgp.parquet")


@pytest.mark.slow
def test_an_ipca_exhibit_waits_only_for_the_series_that_it_uses(tmp_path):
    study = Workflow(tmp_path)

    def series(file):
        given = study.job(file).input
        direct = {Path(each).stem for each in given if "/series/" in each} - {"index_close"}
        return direct.union(*(series(each) for each in given if "observed" in each))

    used = {n: series(f"results/drafts/ipca/table{n}.zip") for n in (5, 8, 9, 10, 11, 12)}
    assert used[5] == used[8] == used[9] == {"factors", "momentum"}
    assert [used[10], used[11], used[12]] == [{"vix", "recession"}, set(), {"vix", "intermediary"}]
    assert series("results/ipca/observed.parquet") == set().union(*used.values())
