"""Thirty months of real SPX quotes, without dividends, open interest or the last week of life."""

import pandas as pd
import pytest

from support.ipca_study import Study


def test_daily_fit_is_near_the_papers(shared_data, tmp_path):
    quotes = pd.read_parquet(shared_data / "real" / "spx-2010-2012.parquet")
    quotes = quotes.astype(dict.fromkeys(["date", "expiry"], "datetime64[us]"))
    closes = pd.read_csv(
        shared_data / "series" / "SPX_December_2003-April_2019.csv", skipinitialspace=True
    )
    closes = closes.assign(date=pd.to_datetime(closes["Date"], format="%m/%d/%y"))
    series = {"index_close": closes.rename(columns={"Close": "close"})}
    study = Study(tmp_path, quotes.assign(settlement="PM"), [2010, 2011, 2012], series)

    assert study.sample("monthly")[0]["date"].nunique() == 30
    days = pd.concat(map(pd.read_parquet, study.files["days"]))
    assert days["dividend_yield"].median() == pytest.approx(0.02, abs=0.003)
    total = study.fitted("daily").performance.query("not intercept")["total"]
    # Table B.4, for 1996 to 2017. One factor's share depends most on the years.
    assert total.iloc[0] == pytest.approx(0.6998, abs=0.1)
    assert list(total[1:]) == pytest.approx([0.8589, 0.9153, 0.9292, 0.9376], abs=0.04)
