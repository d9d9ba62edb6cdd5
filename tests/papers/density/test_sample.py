import tempfile

import pandas as pd
import pytest

from optrisk.market.tables import SCHEMAS
from optrisk.papers.density.panels.sample import KEPT, READ
from support.chains import black_scholes_chain, stack
from support.workflow import Workflow

DATES = ["2018-12-03", "2018-12-04", "2018-12-12", "2018-12-31"]  # The 5th was a day of mourning.


@pytest.fixture(scope="module")
def quotes():
    return stack(
        black_scholes_chain(underlying=name, date=date, days=days).assign(
            style="E" if name in ("INDEX", "EURO") else "A", volume=float(name != "IDLE")
        )
        for name in ("INDEX", "STOCK", "IDLE", "EURO", "OUTSIDER")
        for date in DATES
        for days in (10, 20, 50, 80)
    )


def sample(quotes, folder, earnings=None, as_published=False, **density):
    """2018's chains and the filters' counts; with `earnings`, those of the earnings windows."""
    years = [2018, 2018 if earnings is None else 2019]
    study = Workflow(
        tempfile.mkdtemp(dir=folder), years=years, as_published=as_published, density=density
    )
    study.plant("data/simulated/quotes/2018.parquet", quotes)
    study.plant(
        "data/simulated/members/2018.parquet",
        pd.DataFrame({"underlying": ["STOCK", "IDLE", "EURO"]}),
    )
    study.plant(
        "data/simulated/dividends/2018.parquet", SCHEMAS["dividends"].empty_table().to_pandas()
    )
    name = "results/chains/2018"
    if earnings is not None:
        study.plant("data/simulated/earnings/2018.parquet", earnings[:0])
        study.plant("data/simulated/earnings/2019.parquet", earnings)
        name = "results/earnings/chains/2018"
    chains = study.read(f"{name}.parquet")
    chains["days"] = (chains["expiry"] - chains["date"]).dt.days
    return chains, pd.read_csv(study.make(f"{name}.filters.csv"), index_col="filter")["quotes"]


def test_the_sample_is_wednesdays_and_month_ends_and_every_quote_is_accounted_for(quotes, tmp_path):
    chains, counts = sample(quotes, tmp_path)
    assert set(chains["underlying"]) == {"INDEX", "STOCK"}
    assert chains.groupby(chains["date"].dt.day)["days"].agg(set).to_dict() == {
        4: {20, 50},
        12: {20, 50},
        31: {10, 20, 50, 80},
    }
    assert set(chains.loc[chains["fit"], "days"]) == {20, 50}
    assert counts[READ] == len(quotes) == counts.drop(READ).sum()
    assert counts[KEPT] == len(chains)


def test_every_day_fits_every_expiry(quotes, tmp_path):
    chains, _ = sample(quotes, tmp_path, every_day=True)
    assert len(chains[chains["fit"]].groupby(["underlying", "date", "days"])) == 2 * 4 * 4


def test_decembers_earnings_windows_come_from_januarys_announcement(quotes, tmp_path):
    earnings = pd.DataFrame({"underlying": ["STOCK"], "date": pd.to_datetime(["2019-01-08"])})
    chains, _ = sample(quotes, tmp_path, earnings=earnings, earnings_days=[-5])
    assert set(chains.groupby(["underlying", "date"]).groups) == {("STOCK", pd.Timestamp(DATES[3]))}


def test_the_future_does_not_change_the_sample(quotes, tmp_path):
    before, _ = sample(quotes, tmp_path)
    later = quotes["date"] > DATES[1]
    after, _ = sample(
        quotes.assign(volume=quotes["volume"].mask(later, 1 - quotes["volume"])), tmp_path
    )
    pd.testing.assert_frame_equal(
        before[before["date"] <= DATES[1]], after[after["date"] <= DATES[1]]
    )
    assert set(after.loc[after["date"] > DATES[1], "underlying"]) == {"INDEX"}


def test_as_published_counts_days_in_the_calendar_year(quotes, tmp_path):
    assert set(sample(quotes, tmp_path, as_published=True)[0]["underlying"]) == {"INDEX"}
