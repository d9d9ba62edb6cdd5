"""`optrisk --version`, and what `optrisk run` does before Snakemake starts."""

import subprocess
import sys
import tomllib

import pytest
from snakemake.cli import parse_config

from optrisk.cli.main import main
from optrisk.cli.run import with_nested_settings, workflow_folder
from optrisk.papers.density.catalogue import catalogue
from optrisk.workflow.schema import checked_settings


def exit_of(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["optrisk", *arguments])
    monkeypatch.setattr("optrisk.cli.main.collect_rarely", lambda: None)
    monkeypatch.setattr("os.execv", lambda *call: pytest.fail("Snakemake was started."))
    with pytest.raises(SystemExit) as stopped:
        main()
    return stopped.value.code


def test_the_version_is_the_projects(monkeypatch, capsys):
    project = tomllib.loads((workflow_folder() / "pyproject.toml").read_text())["project"]
    assert exit_of(monkeypatch, "--version") == 0
    assert capsys.readouterr().out == f"optrisk {project['version']}\n"


def test_the_help_lists_the_catalogues_targets(monkeypatch, capsys):
    assert exit_of(monkeypatch, "run", "--help") == 0
    text = capsys.readouterr().out
    for name, exhibit in catalogue(checked_settings({})).items():
        assert f"results/{name}." in text and exhibit.title in text
    assert "results/ipca/figure1.pdf" in text and "results/horizons/joint.csv" in text


def test_dotted_keys_reach_their_settings():
    dotted = ["density.method=svi", "density.methods=[svi, mine:fit]", "simulated.stocks=3"]
    given = ["a.b=c.csv", "--config", "seed=2", *dotted, "files.columns.bid=BID", "-n", "x.y=z"]
    arguments = list(with_nested_settings(given))
    assert arguments[:3] + arguments[-2:] == given[:3] + given[-2:]
    config = checked_settings(parse_config(arguments[2:-2]))
    assert (config["seed"], config["simulated"]["stocks"]) == (2, 3)
    assert (config["density"]["method"], config["density"]["methods"]) == (
        "svi",
        ["svi", "mine:fit"],
    )
    assert config["files"]["columns"] == {"bid": "BID"}
    assert list(with_nested_settings(["--config=ab.c=d"])) == ['--config=ab={"c": "d"}']


@pytest.mark.parametrize("setting", ["results/table5.csv", "density..method=svi", "wrds.user=null"])
def test_a_malformed_setting_is_refused(monkeypatch, setting):
    assert exit_of(monkeypatch, "run", "--config", setting).startswith("Error: --config")


@pytest.mark.slow
def test_snakemake_gets_a_dotted_key(tmp_path):
    command = [sys.executable, "-m", "optrisk", "run", "-n", "--config", "density.methd=joint"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "density.methd: no such setting" in done.stderr and "Traceback" not in done.stderr
