"""What the workflow runs for the density paper's targets."""

import re
import subprocess
import sys

import pytest
import yaml

from optrisk.cli.run import workflow_folder

SMALL = {
    "years": [2011, 2011],
    "index": None,
    "simulated": {"stocks": 2},
    "density": {"method": "spline", "methods": ["spline"]},
}


@pytest.fixture
def snakemake(tmp_path):
    """Run the workflow in an empty folder, and return the names of the rules that it schedules."""

    def run(config, *arguments):
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
        command = [sys.executable, "-m", "snakemake", "-s", workflow_folder() / "Snakefile", "-j1"]
        done = subprocess.run([*command, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return set(re.findall(r"^(?:local)?rule (\w+):", done.stdout + done.stderr, re.MULTILINE))

    return run


def test_table5_runs_no_ipca_crash_or_earnings_rule(snakemake):
    assert snakemake({}, "results/table5.csv", "--dry-run") == {
        "simulate_year",
        "activity",
        "chains",
        "densities",
        "horizon_metrics",
        "forward_returns",
        "r1_by_stock",
        "table5",
        "publish_table",
    }


def test_changing_the_newey_west_lags_refits_no_density(snakemake):
    target = "results/drafts/table20.zip"
    assert "densities" in snakemake(SMALL, target)
    changed = SMALL | {"density_paper": {"newey_west_lags": 6}}
    assert snakemake(changed, target, "--dry-run") == {"table20"}
