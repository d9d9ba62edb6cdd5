"""Every exhibit on a simulated index, with its numbers recomputed in plain NumPy."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import optrisk.report
from optrisk.errors import InsufficientData
from optrisk.market.simulated.series import simulate_series
from optrisk.report.exhibit import LABELS, Table
from optrisk.studies.ipca_paper.catalogue import CATALOGUE
from optrisk.studies.ipca_paper.exhibits.portfolio_alphas import table9
from optrisk.studies.ipca_paper.exhibits.trading import tangency_returns
from optrisk.studies.ipca_paper.models import Models
from support.ipca_study import Study
from support.simulated import PREMIA, quotes_of, small_market

# The simulated strikes leave some calm months without a straddle.
pytestmark = pytest.mark.filterwarnings("ignore::optrisk.factors.sample.SkippedPeriods")

YEARS = [2003, 2004, 2005]
PUBLISHED = Path(optrisk.report.__file__).with_name("published") / "ipca"


@pytest.fixture(scope="module")
def market():
    quotes = pd.concat([quotes_of(small_market(year, stocks=0)) for year in YEARS])
    return quotes, simulate_series(YEARS[-1], seed=0, **PREMIA)


@pytest.fixture(scope="module")
def study(market, tmp_path_factory):
    quotes, series = market
    settings = {"bootstrap_draws": 10, "tangency_start_years": 1, "max_factors": 3}
    study = Study(tmp_path_factory.mktemp("ipca"), quotes, YEARS, series, **settings)
    study.exhibit = cache(study.exhibit)
    return study


def cell(table, row, column, statistic=None, panel=""):
    lines = table.frame[(table.frame["row"] == row) & table.frame["panel"].str.startswith(panel)]
    return (lines[lines["statistic"] == statistic] if statistic else lines)[column].iloc[0]


@pytest.fixture(scope="module")
def refitted(study):
    """Given the three-factor Γβ, each month's factors and residuals by ordinary least squares."""
    panel, gamma = study.sample("monthly")[1], study.models.fit(3).loadings
    factors, residuals = {}, []
    for date, month in panel.groupby("date"):
        betas = month[gamma.index] @ gamma
        factors[date] = np.linalg.lstsq(betas, month["ret"])[0]
        residuals.append(month["ret"] - betas @ factors[date])
    return panel, gamma, pd.DataFrame(factors, gamma.columns).T, pd.concat(residuals)


def test_the_catalogue_holds_the_whole_paper():
    tables = [*range(1, 15), "B1", "B2", "B3", "B4"]
    assert list(CATALOGUE) == [f"table{n}" for n in tables] + [f"figure{n}" for n in range(1, 7)]


@pytest.mark.parametrize("name", CATALOGUE)
def test_each_exhibit_has_numbers_in_every_column(study, name):
    numbers = study.exhibit(name).frame.select_dtypes("number")
    assert numbers.shape[1] and np.isfinite(numbers).any().all()
    assert not np.isinf(numbers).any(axis=None)


@pytest.mark.parametrize("path", sorted(PUBLISHED.glob("*.csv")), ids=lambda path: path.stem)
def test_tables_have_the_papers_rows_and_columns(study, path):
    printed, table = pd.read_csv(path, keep_default_na=False), study.exhibit(path.stem)
    assert isinstance(table, Table)
    assert list(table.frame) == [c for c in printed if not c.endswith(("K=4", "K=5"))]
    wanted = [tuple(line) for line in printed[LABELS].to_numpy() if line[1][-3:] not in "K=4 K=5"]
    ours = [line for line in map(tuple, table.frame[LABELS].to_numpy()) if line in wanted]
    # Table 13 is sorted by its results.
    assert sorted(ours) == sorted(wanted) if path.stem == "table13" else ours == wanted


@pytest.mark.parametrize("days", [0, 30])
def test_too_few_quotes_give_a_message_for_each_exhibit(market, tmp_path, days):
    quotes, series = market
    few = quotes[quotes["date"] < quotes["date"].min() + pd.Timedelta(days=days)]
    short = Study(tmp_path, few, YEARS[:2], series, bootstrap_draws=10, max_factors=3)
    for name in CATALOGUE:
        if not (days and name == "tableB4"):
            with pytest.raises(InsufficientData, match="Needs"):
                short.exhibit(name)


def test_missing_open_interest_is_named(study):
    with pytest.raises(InsufficientData, match="bab has 0 and needs open interest"):
        table9(study.models, study.observed.assign(bab=np.nan), 3, 0.1, 4)


def test_r2_in_tables_2_4_and_13(study, refitted):
    panel, gamma, factors, residuals = refitted
    sample = study.sample("monthly")[0]

    def r2(errors, rows=slice(None)):
        return 1 - (errors[rows] ** 2).sum() / (panel["ret"][rows] ** 2).sum()

    table2, table4 = study.exhibit("table2"), study.exhibit("table4")
    expected = panel[gamma.index] @ gamma @ factors.mean()
    assert cell(table2, "R² total, Γα = 0", "K=3") == pytest.approx(r2(residuals))
    assert cell(table2, "R² pred, Γα = 0", "K=3") == pytest.approx(r2(panel["ret"] - expected))
    middle = sample["months"].isin([3, 4, 5, 6])
    assert cell(table4, "3 to 6 Months", "K=3") == pytest.approx(r2(residuals, middle))
    assert (table4.frame.groupby("panel")["No. Obs"].sum() == len(sample)).all()
    without_vega = residuals + panel["vega"] * panel["date"].map(factors @ gamma.loc["vega"])
    reduction = cell(study.exhibit("table13"), "vega", "Reduction R² total")
    assert reduction == pytest.approx(r2(without_vega) - r2(residuals))


def test_alphas_in_tables_6_and_9(study, refitted):
    panel, gamma, factors, residuals = refitted
    managed, unexplained = (
        panel[gamma.index].mul(values, axis=0).groupby(panel["date"]).mean()
        for values in (panel["ret"], residuals)
    )
    leverage = 0.1 / (managed.std() * 12**0.5)
    conditional = 12 * leverage * unexplained.mean()
    unconditional = 12 * leverage * np.linalg.lstsq(sm.add_constant(factors), managed)[0][0]
    table6 = study.exhibit("table6")
    assert cell(table6, "Conditional", "K=3") == pytest.approx(conditional.abs().mean())
    assert cell(table6, "Unconditional", "K=3") == pytest.approx(unconditional.abs().mean())
    assert cell(study.exhibit("table9"), "theta", "IPCA: alpha") == pytest.approx(
        conditional["theta"]
    )


def test_table3_equals_a_regression_with_month_dummies(study):
    sample, table = study.sample("monthly")[0], study.exhibit("table3")
    x = sample[["delta", "ttm", "embed_lev", "gamma", "vega", "theta", "impvol"]]
    x = x.join(x.where(sample["type"] == "P", 0).add_suffix(":put"))
    design = (x / x.std()).join(pd.get_dummies(sample["date"], dtype=float))
    contracts = sample.groupby(["cycle", "type", "strike"]).ngroup()
    fit = sm.OLS(100 * sample["ret"], design).fit(
        cov_type="cluster", cov_kwds={"groups": contracts}
    )
    assert cell(table, "vega:put", "(2)") == pytest.approx(fit.params["vega:put"])
    assert cell(table, "vega:put", "(2)", "t") == pytest.approx(fit.tvalues["vega:put"], rel=0.01)


def test_tables_10_and_11_describe_the_fitted_factors(study, refitted):
    factors, table11 = refitted[2], study.exhibit("table11")
    sharpe = cell(study.exhibit("table10"), "Full Sample", "F2 / Maturity Slope: Sharpe")
    assert sharpe == pytest.approx(12**0.5 * factors["F2"].mean() / factors["F2"].std())
    x = study.observed.set_index("date")[["level", "slope", "skew"]]
    fit = sm.OLS(factors["F1"] / factors["F1"].std(), sm.add_constant(x / x.std())).fit()
    assert cell(table11, "Maturity Slope", "F1") == pytest.approx(fit.params["slope"])
    assert table11.frame.query("panel != ''")["F1"].sum() == pytest.approx(fit.rsquared_adj)


def test_the_future_changes_no_tangency_return(study):
    panel = study.sample("monthly")[1]
    today = panel["date"].unique()[27]
    noise = np.random.default_rng(0).normal(0, 0.01, len(panel))
    changed = panel.assign(ret=panel["ret"].where(panel["date"] <= today, noise))
    before, after = (tangency_returns(Models("baseline", p), 2, 24, 0.1) for p in (panel, changed))
    pd.testing.assert_series_equal(after[:today], before[:today])
    assert len(before[:today]) == 4 and (after != before)[today:].iloc[1:].all()
