"""What Snakemake builds again as the user's files change."""

import subprocess
import sys

import pandas as pd
import pytest
import yaml

from optrisk.io.storage import read_parquet
from support.quote_files import lognormal_quotes


@pytest.mark.slow
def test_years_are_added_without_rewriting_others(tmp_path):
    def write(name, *years, **changes):
        quotes = pd.concat(lognormal_quotes(date=f"{year}-03-15") for year in years)
        quotes.assign(**changes).to_csv(tmp_path / "quotes" / name, index=False)

    def build(*years, target="data/files/quotes/{}.parquet", options=()):
        settings = {"source": "files", "years": [2019, years[-1]], "files": {"quotes": "quotes"}}
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(settings))
        command = [sys.executable, "-c", "from optrisk.cli.main import main; main()", "run", "-j2"]
        targets = [target.format(year) for year in years]
        done = subprocess.run(
            [*command, *targets, *options], cwd=tmp_path, capture_output=True, text=True
        )
        return done.returncode, done.stdout + done.stderr

    def table(year):
        return tmp_path / f"data/files/quotes/{year}.parquet"

    (tmp_path / "quotes").mkdir()
    write("early.csv", 2019, 2020)
    activity = "results/activity/{}.parquet"
    status, log = build(2019, target=activity)
    assert status == 0, log

    write("late.csv", 2021)
    _, plan = build(2019, 2020, 2021, target=activity, options=["-n"])
    assert "year=2020" in plan and "year=2021" in plan and "key=late" in plan
    assert "year=2019" not in plan and "key=early" not in plan
    assert "nothing for 2022. Set years within [2019, 2021]" in build(2022)[1]

    write("early.csv", 2019, 2020, rate=0.0111)
    assert build(2019)[0] == 0
    assert set(read_parquet(table(2019))["rate"]) == {0.0111}

    write("late.csv", 2019)
    status, log = build(2019)
    assert status != 0 and "conflicting duplicates" in log
    assert set(read_parquet(table(2019))["rate"]) == {0.0111}
