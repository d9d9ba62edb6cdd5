"""What Snakemake builds again as the user's files change."""

import subprocess
import sys

import pandas as pd
import yaml

from optrisk.storage import read_parquet
from support.quote_files import lognormal_quotes


def test_years_are_added_without_rewriting_others(tmp_path):
    def write(name, *years, **changes):
        quotes = pd.concat(lognormal_quotes(date=f"{year}-03-15") for year in years)
        quotes.assign(**changes).to_csv(tmp_path / "quotes" / name, index=False)

    def build(*years):
        settings = {"source": "files", "years": [2019, years[-1]], "files": {"quotes": "quotes"}}
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(settings))
        command = [sys.executable, "-c", "from optrisk.cli.main import main; main()", "run", "-j2"]
        targets = [str(table(year).relative_to(tmp_path)) for year in years]
        done = subprocess.run([*command, *targets], cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    def table(year):
        return tmp_path / f"data/files/quotes/{year}.parquet"

    (tmp_path / "quotes").mkdir()
    write("early.csv", 2019, 2020)
    status, log = build(2019)
    assert status == 0, log
    written = table(2019).stat().st_mtime_ns

    write("late.csv", 2021)
    status, log = build(2019, 2020, 2021)
    assert status == 0, log
    assert log.count("(Rule: parse_quotes_file)") == 1
    assert table(2019).stat().st_mtime_ns == written
    assert [read_parquet(table(year))["date"][0].year for year in (2020, 2021)] == [2020, 2021]

    write("early.csv", 2019, 2020, rate=0.0111)
    assert build(2019)[0] == 0
    assert set(read_parquet(table(2019))["rate"]) == {0.0111}

    write("late.csv", 2019)
    status, log = build(2019)
    assert status != 0 and "conflicting duplicates" in log
    assert set(read_parquet(table(2019))["rate"]) == {0.0111}
