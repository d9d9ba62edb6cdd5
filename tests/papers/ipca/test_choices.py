"""What `as_published` and other choices switch, and what exhibits say when the data fall short."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from optrisk.errors import InsufficientData
from optrisk.market import calendar
from support.planted_ipca import (
    EXHIBITS,
    plant_series,
    plant_years,
    planted_study,
    returns,
    sample,
    series,
)
from support.workflow import Workflow

pytestmark = pytest.mark.filterwarnings("ignore:.*periods are left out")

RATE, YIELD = 0.03, 0.02
STALE_DAY = pd.Timestamp("2003-02-04")
CONTRACT = ["cycle", "type", "strike"]


def quoted_study(folder, until, spot_error=0.0, last_expiry="2003-06-30", **config):
    """Black-Scholes quotes with a smile, from the start of 2003 to the day `until`."""
    closes = series()["index_close"].rename(columns={"close": "spot"}).query("date >= '2003'")
    contracts = pd.MultiIndex.from_product(
        [
            calendar.monthly_expiries("2003-01-01", last_expiry),
            ["C", "P"],
            closes["spot"].iloc[0].round() + np.arange(-150, 175, 25),
        ],
        names=["expiry", "type", "strike"],
    )
    quotes = closes[closes["date"] <= until].merge(contracts.to_frame(index=False), how="cross")
    quotes = quotes[quotes["date"] < quotes["expiry"]]
    years = (quotes["expiry"] - quotes["date"]).dt.days / 365
    forward = quotes["spot"] * np.exp((RATE - YIELD) * years)
    moneyness, sign = np.log(forward / quotes["strike"]), np.where(quotes["type"] == "C", 1, -1)
    spread = (0.2 + 0.1 * moneyness) * np.sqrt(years)
    d1 = moneyness / spread + spread / 2
    value = sign * (forward * ndtr(sign * d1) - quotes["strike"] * ndtr(sign * (d1 - spread)))
    price = value * np.exp(-RATE * years)
    quotes = quotes.assign(
        spot=quotes["spot"] * (1 + spot_error * (quotes["date"] == STALE_DAY)),
        bid=0.99 * price,
        ask=1.01 * price,
        rate=RATE,
        dividend_yield=YIELD,
        underlying="INDEX",
        settlement="PM",
        style="E",
        volume=10.0,
        open_interest=100.0,
        **dict.fromkeys(["implied_vol", "delta", "gamma", "vega", "theta"], np.nan),
    )
    study = Workflow(folder, years=[2003, 2003], **config)
    plant_series(study)
    study.plant("data/simulated/quotes/2003.parquet", quotes)
    study.plant(
        "data/simulated/prices/2003.parquet", series()["index_close"].assign(underlying="INDEX")
    )
    return study


@pytest.mark.parametrize(("as_published", "kept"), [(False, 0.0), (True, -0.01)])
def test_only_the_paper_keeps_a_close_that_the_quotes_contradict(tmp_path, as_published, kept):
    study = quoted_study(tmp_path, "2003-02-28", -0.01, as_published=as_published)
    spots = study.read("results/ipca/returns/daily/2003.parquet").query("date == @STALE_DAY")
    true = series()["index_close"].set_index("date")["close"][STALE_DAY]
    assert spots["spot"].mean() == pytest.approx(true * (1 + kept), rel=2e-4)


@pytest.mark.parametrize(
    "config", [{"as_published": True}, {"ipca": {"hedge_dividends": False}}], ids=["paper", "alone"]
)
def test_the_papers_hedge_pays_no_dividends(tmp_path, config):
    default = quoted_study(tmp_path / "default", "2003-02-28")
    unpaid = quoted_study(tmp_path / "unpaid", "2003-02-28", **config)

    def dividends(frequency):
        file = f"results/ipca/returns/{frequency}/2003.parquet"
        held = default.read(file)
        return held.assign(paid=(unpaid.read(file)["ret"] - held["ret"]) * held["spot"])

    daily = dividends("daily").query("months > 1")
    years = (daily["end"] - daily["date"]).dt.days / 365
    owed = daily["spot_delta"] * daily["spot"] * YIELD * years
    assert len(daily) and list(daily["paid"]) == pytest.approx(list(owed), abs=1e-7)

    monthly = dividends("monthly").query("months > 1").set_index(CONTRACT)
    ((start, end),) = monthly[["date", "end"]].drop_duplicates().to_numpy()
    within = daily.assign(owed=owed)[daily["date"].between(start, end, inclusive="left")]
    total = within.groupby(CONTRACT)["owed"].sum()
    assert list(monthly["paid"]) == pytest.approx(list(total[monthly.index]), abs=1e-6)


@pytest.mark.parametrize(
    ("choice", "within_date"),
    [({}, True), ({"as_published": True}, False), ({"leverage_trim_within": "sample"}, False)],
    ids=["default", "paper", "alone"],
)
def test_the_paper_trims_leverage_over_the_whole_sample(tmp_path, choice, within_date):
    study = planted_study(tmp_path, **choice)
    for panel in ("monthly", "long", "daily"):
        kept = study.read(f"results/ipca/samples/{panel}.parquet")["ret"]
        assert list(kept) == list(sample(panel, within_date)["ret"])
        assert list(kept) != list(sample(panel, not within_date)["ret"])


def test_the_longest_maturity_of_table_b2_leaves_the_baseline_alone(tmp_path):
    short, long = (
        quoted_study(
            tmp_path / f"{n}", "2003-02-28", last_expiry="2005-06-30", ipca={"long_months": n}
        )
        for n in (13, 27)
    )
    baseline = "results/ipca/samples/monthly.parquet"
    pd.testing.assert_frame_equal(short.read(baseline), long.read(baseline))
    longest = [s.read("results/ipca/samples/long.parquet")["months"].max() for s in (short, long)]
    assert longest == [13, 27]


@pytest.mark.parametrize("as_published", [False, True])
def test_exhibits_say_when_they_are_as_published(tmp_path, as_published):
    study = planted_study(tmp_path, as_published)
    table, labels = study.exhibit("ipca/table1"), study.about("ipca/table1")["labels"]
    assert set(table["source"]) == {"simulated, as published" if as_published else "simulated"}
    assert any(label.startswith("As published") for label in labels) == as_published
    assert ("As published" in study.make("results/ipca/table1.tex").read_text()) == as_published
    counted = table.loc[table["row"] == "No. Obs.", "ttm"].sum()
    assert counted == len(sample("monthly", not as_published))


def test_minmax_scaling_keeps_the_distances_between_options(tmp_path):
    study = planted_study(tmp_path, scaling="minmax")
    vega = sample("monthly").groupby("date")["vega"]
    expected = vega.transform(lambda values: (values - values.mean()) / np.ptp(values))
    scaled = study.read("results/ipca/characteristics/monthly.parquet")["vega"]
    assert list(scaled) == pytest.approx(list(expected))


def test_missing_open_interest_is_named_and_equal_weights_do_without_it(tmp_path):
    unknown = returns("monthly").assign(open_interest=np.nan)
    weighted = planted_study(tmp_path / "weighted", factors=1, max_factors=1)
    equal = planted_study(tmp_path / "equal", factors=1, max_factors=1, factor_weights="equal")
    for study in (weighted, equal):
        plant_years(study, "results/ipca/returns/monthly", unknown)
    for name in ("table5", "table8", "table9", "figure2", "figure3"):
        with pytest.raises(InsufficientData, match="bab has 0 and needs open interest"):
            weighted.exhibit(f"ipca/{name}")
    with pytest.raises(InsufficientData, match="Needs the open interest of"):
        weighted.exhibit("ipca/figure1")
    assert equal.exhibit("ipca/table9")["FFCBS6: alpha"].notna().all()


def test_the_simulated_market_gets_100_draws_unless_told_otherwise(tmp_path):
    study = planted_study(tmp_path, factors=1, max_factors=1, bootstrap_draws=None)
    assert any(note.startswith("100 draws") for note in study.about("ipca/table2")["notes"])


@pytest.mark.parametrize(("until", "built"), [("2002-12-31", []), ("2003-01-31", ["tableB4"])])
def test_too_few_quotes_give_a_message_for_each_exhibit(tmp_path, until, built):
    settings = {"bootstrap_draws": 10, "factors": 1, "max_factors": 1}
    study = quoted_study(tmp_path, until, ipca=settings)
    for name in EXHIBITS:
        if name in built:
            assert study.exhibit(f"ipca/{name}")["K=1"].notna().all()
        else:
            with pytest.raises(InsufficientData, match="Needs"):
                study.exhibit(f"ipca/{name}")
