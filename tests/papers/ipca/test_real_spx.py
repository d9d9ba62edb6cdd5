"""Thirty months of real SPX quotes, without dividends, open interest or the last week of life."""

import pandas as pd
import pytest

from support.workflow import Workflow

YEARS = [2010, 2011, 2012]


@pytest.mark.slow
def test_daily_fit_is_near_the_papers(shared_data, tmp_path):
    files = {
        "quotes": [str(shared_data / "real" / "spx-2010-2012.parquet")],
        "series": str(shared_data / "series"),
    }
    study = Workflow(tmp_path, source="files", years=YEARS[::2], index="SPX", files=files)

    assert study.read("results/ipca/samples/monthly.parquet")["date"].nunique() == 30
    days = pd.concat(study.read(f"results/ipca/returns/days/{year}.parquet") for year in YEARS)
    assert days["dividend_yield"].median() == pytest.approx(0.02, abs=0.003)
    total = study.read("results/ipca/performance/daily.parquet").query("not intercept")["total"]
    # Table B.4, for 1996 to 2017. One factor's share depends most on the years.
    assert total.iloc[0] == pytest.approx(0.6998, abs=0.2)
    assert list(total[1:]) == pytest.approx([0.8589, 0.9153, 0.9292, 0.9376], abs=0.05)
