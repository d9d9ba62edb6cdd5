"""Every exhibit's published numbers, recomputed from planted returns without the study's code."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.covariance import ledoit_wolf

from optrisk.factors import fit_ipca
from support.planted_ipca import (
    BASELINE,
    EXHIBITS,
    LASTING_STRIKE,
    PERIODS,
    SEED,
    SETTINGS,
    model,
    planted_study,
    r2,
    returns,
    sample,
    series,
    surface,
)
from support.workflow import ROOT, Workflow

pytestmark = pytest.mark.filterwarnings("ignore:.*periods are left out")

PRINTED = ROOT / "lib/optrisk/report/published/ipca"
LABELS = ["panel", "row", "statistic"]
MAIN, DRAWS = SETTINGS["factors"], SETTINGS["bootstrap_draws"]
COUNTS = {f"K={k}": k for k in range(1, SETTINGS["max_factors"] + 1)}
FFCBS6 = ["mktrf", "smb", "hml", "umd", "bab", "straddle"]
OPTION_FACTORS = {"Level": "level", "Maturity Slope": "slope", "Moneyness Skew": "skew"}
MATURITIES = {"1 Month": 1, "2 Months": 2, "3 to 6 Months": 6, "6 to 12 Months": 12}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return planted_study(tmp_path_factory.mktemp("ipca"))


@pytest.fixture(scope="module")
def observed(study):
    return study.read("results/ipca/observed.parquet").set_index("date")


def published(study, name, *labels):
    return study.exhibit(f"ipca/{name}").set_index(list(labels))


def close(ours, expected):
    """Series are compared by label, anything else by position."""
    if isinstance(ours, pd.Series) and isinstance(expected, pd.Series):
        ours = ours[expected.index]
    ours, expected = np.asarray(ours, float), np.asarray(expected, float)
    np.testing.assert_allclose(ours, expected, rtol=2e-4, atol=2e-6, equal_nan=False, strict=True)


def newey_west(y, x=None):
    x = pd.DataFrame(x, y.index).assign(const=1.0)
    lags = {"maxlags": SETTINGS["newey_west_lags"]}
    return sm.OLS(y, x, missing="drop").fit(cov_type="HAC", cov_kwds=lags)


def alphas(portfolios, dependent, factors=None):
    """Annual means and alphas at the target volatility."""
    scale = SETTINGS["target_volatility"] * 12**0.5 / portfolios.std()
    fits = [newey_west(dependent[name], factors) for name in portfolios]
    alpha, t = np.transpose([(fit.params["const"], fit.tvalues["const"]) for fit in fits])
    return pd.DataFrame({"mean": scale * portfolios.mean(), "alpha": scale * alpha, "t": t})


def conditional_alphas(slopes):
    return alphas(model().managed.loc[slopes.index], model().portfolios(model().errors(slopes)))


def unconditional_alphas(factors):
    managed = model().managed.loc[factors.dropna().index]
    return alphas(managed, managed, factors)


def binned(values, tops):
    return pd.Series(np.array(list(tops))[np.searchsorted(list(tops.values()), values)])


def delta_bins(options, per_unit=10):
    tops = {f"{n / per_unit:g} to {(n + 1) / per_unit:g}": (n + 1) / per_unit for n in range(10)}
    return binned(options["delta"].abs(), tops)


def all_bins(options):
    vix = options["date"].map(series()["vix"].set_index("date")["vix"])
    levels = {"0% to 10%": 10, "10% to 20%": 20, "20% to 30%": 30, "30% to 90%": 90}
    groups = delta_bins(options), binned(options["months"], MATURITIES), binned(vix, levels)
    return {label: group == label for group in groups for label in group.unique()}


def sorted_portfolios(maturities):
    options = sample("monthly")
    keys = [options["date"], binned(options["months"], maturities), delta_bins(options)]
    return options["ret"].groupby(keys).mean().unstack([1, 2])


def library_fit(panel, **options):
    reference = model(panel)
    frame = reference.z.assign(ret=reference.ret, date=reference.date)
    return fit_ipca(frame, returns="ret", time="date", characteristics=list(reference.z), **options)


def assert_laid_out_as_printed(study, name, absent=()):
    printed = pd.read_csv(PRINTED / f"{name}.csv", keep_default_na=False)
    printed = printed[~printed["row"].str.endswith(absent)]
    table = study.exhibit(f"ipca/{name}").drop(columns="source")
    columns = [column for column in printed if not column.endswith(absent)]
    assert list(table) == columns + ["Reduction after a refit"] * (name == "table13")
    wanted = list(printed[LABELS].itertuples(index=False))
    ours = [line for line in table[LABELS].itertuples(index=False) if line in wanted]
    # Table 13 is sorted by its results.
    assert sorted(ours) == sorted(wanted) if name == "table13" else ours == wanted


def test_tables_have_the_papers_rows_and_columns(study, tmp_path):
    three_factors = planted_study(tmp_path, factors=3)
    names = {path.stem for path in PRINTED.glob("*.csv")}
    assert names >= {name for name in EXHIBITS if "table" in name} - {"tableB3"}
    for name in sorted(names):
        by_factor = name in ("table10", "table11", "table12")
        assert_laid_out_as_printed(three_factors if by_factor else study, name, ("K=4", "K=5"))


@pytest.mark.slow
def test_the_simulated_index_fills_every_column_of_every_exhibit(tmp_path):
    settings = {"bootstrap_draws": 10, "tangency_start_years": 1}
    study = Workflow(tmp_path, years=[2003, 2005], simulated={"stocks": 0}, ipca=settings)
    for name in EXHIBITS:
        numbers = study.exhibit(f"ipca/{name}").select_dtypes("number")
        assert numbers.shape[1] and np.isfinite(numbers).any().all(), name
        assert not np.isinf(numbers).any(axis=None), name
    for path in PRINTED.glob("*.csv"):
        assert_laid_out_as_printed(study, path.stem)


def test_observed_factors_are_those_of_each_holding_period(observed):
    date, end = PERIODS.loc[20, ["date", "end"]]
    daily = {name: frame.set_index("date") for name, frame in series().items()}
    equity = daily["factors"].eval("market = mktrf + rf").join(daily["momentum"])
    held = equity.join(daily["intermediary"])[date:end].iloc[1:]
    total, vix, index = (1 + held).prod() - 1, daily["vix"]["vix"], daily["index_close"]["close"]
    options = sample("monthly").query("date == @date")

    def mean(condition):
        return options.query(condition)["ret"].mean()

    expected = {
        **total[["smb", "hml", "umd"]],
        "mktrf": total["market"] - total["rf"],
        "intermediary": total["risk_factor"],
        "vix": vix[date],
        "vix_change": vix[end] - vix[date],
        "vix_jump": np.diff(vix[date:end]).max(),
        "index_return": index[end] / index[date] - 1,
        "level": -mean("abs(delta) >= 0.4"),
        "slope": mean("months >= 7") - mean("months == 1"),
        "skew": mean("0.1 <= delta <= 0.2") - mean("-0.2 <= delta <= -0.1"),
    }
    close(observed.loc[date], pd.Series(expected))
    close(observed["recession"], list(PERIODS["end"].dt.month < 5))


@pytest.mark.parametrize(("kind", "panel"), [("C", "A: Call"), ("P", "B: Put")])
def test_table1_summarises_calls_and_puts_apart(study, kind, panel):
    options = sample("monthly").query("type == @kind")
    options = options.eval("mness = log(strike / spot) / impvol / sqrt(ttm / 365)")
    options = options.rename(columns={"impvol": "iv", "ret": "return"})
    table = published(study, "table1", "panel").loc[f"Panel {panel} Option Contracts"]
    for name in ["ttm", "mness", "embed_lev", "iv", "delta", "gamma", "vega", "theta", "return"]:
        annual = [12, 12, 12**0.5, 1] if name == "return" else 1
        close(list(table[name]), options[name].agg(["mean", "median", "std", "count"]) * annual)


def test_table1s_note_follows_from_the_printed_numbers(study):
    printed = pd.read_csv(PRINTED / "table1.csv").pivot(
        index="panel", columns="row", values="return"
    )
    mean, variance = printed["Mean"] / 12, printed["Std. Dev."] ** 2 / 12
    implied = printed["No. Obs."] @ mean**2 / (printed["No. Obs."] @ (mean**2 + variance))
    options = pd.read_csv(PRINTED / "table2.csv").query("panel.str.contains('Individual')")
    best = options[options["row"].str.contains("pred")].filter(like="K=").max(axis=None)
    notes = " ".join(study.about("ipca/table1")["notes"])
    assert f"R² of {implied:.0%}" in notes and f"at most {best:.1%}" in notes


@pytest.mark.parametrize(
    ("name", "panel", "characteristics"),
    [
        ("table2", "monthly", BASELINE),
        ("tableB1", "monthly", ("delta_decomp", "vega_decomp", "gamma_decomp")),
        ("tableB2", "long", BASELINE),
        ("tableB4", "daily", BASELINE),
    ],
    ids=["table2", "tableB1", "tableB2", "tableB4"],
)
def test_r2_tables_fit_their_own_sample_and_characteristics(study, name, panel, characteristics):
    table = published(study, name, "row").filter(like="K=")
    reference = model(panel, characteristics)
    assert list(table) == list(COUNTS)
    for (column, k), (sign, intercept) in product(COUNTS.items(), [("=", False), ("≠", True)]):
        rows = table.index.str.endswith(f"Γα {sign} 0")
        close(table.loc[rows, column], reference.r2(reference.latent(k, intercept)))


@pytest.mark.parametrize(("name", "panel"), [("table2", "monthly"), ("tableB4", "daily")])
def test_alpha_tests_use_the_seed_the_draws_and_each_scheme(study, name, panel):
    fits = [library_fit(panel, factors=k, intercept=True) for k in COUNTS.values()]

    def pvalues(seed):
        schemes = ("wild", "package")
        return [[fit.test_alpha(DRAWS, seed, scheme=s).pvalue for fit in fits] for s in schemes]

    wild, package = expected = pvalues(SEED)
    assert wild != package and expected != pvalues(0)
    table = published(study, name, "statistic")
    close(table.loc[["p", "p (authors' scheme)"], list(COUNTS)], expected)


@pytest.mark.parametrize("column", ["(1)", "(2)"])
def test_table3_is_a_pooled_regression_then_one_with_month_dummies(study, column):
    options = sample("monthly")
    x = options[list(BASELINE)]
    x = x.join(x.where(options["type"] == "P", 0).add_suffix(":put"))
    effects = options["date"] if column == "(2)" else pd.Series("const", options.index)
    y = 100 * options["ret"]
    regression = sm.OLS(y, (x / x.std()).join(pd.get_dummies(effects, dtype=float)))
    table = published(study, "table3", "statistic", "row")[column]
    for statistic, keys in {"t": ["cycle", "type", "strike"], "t (by month)": "date"}.items():
        groups = {"groups": options.groupby(keys).ngroup(), "use_correction": False}
        fit = regression.fit(cov_type="cluster", cov_kwds=groups)
        close(table["coefficient"], fit.params[list(x)])
        # The libraries count degrees of freedom differently.
        assert dict(table[statistic]) == pytest.approx(dict(fit.tvalues[list(x)]), rel=0.015)
    months = options["date"].nunique()
    close(table["p"], 2 * stats.t.sf(table["t (by month)"].abs(), months - 1))
    close(table["share", "R²"], r2(fit.resid, y - y.groupby(effects).transform("mean")))
    assert table["count", "No. Obs."] == len(options)


def test_table3s_stars_follow_the_errors_clustered_by_month(study):
    table = published(study, "table3", "statistic", "row")["(1)"]
    by_month = sum(table["p"] <= level for level in (0.1, 0.05, 0.01))
    assert (by_month != sum(table["t"].abs() >= t for t in (1.645, 1.96, 2.576))).any()
    lines = study.make("results/ipca/table3.tex").read_text().replace("\\_", "_").splitlines()
    for row, stars in by_month.items():
        (line,) = [line for line in lines if line.startswith(f"{row} &")]
        assert line.split("&")[1].count("*") == stars


def test_table4_splits_the_restricted_fits_by_delta_maturity_and_vix(study):
    table, bins = published(study, "table4", "row"), all_bins(sample("monthly"))
    errors = [model().errors(model().latent(k)) for k in COUNTS.values()]
    assert sorted(table.index) == sorted(bins)
    for label, rows in bins.items():
        expected = [r2(error[rows], model().ret[rows]) for error in errors]
        close(table.loc[label, [*COUNTS, "No. Obs"]], [*expected, rows.sum()])


def test_table5_gives_each_latent_and_observable_model_its_column(study, observed):
    table = published(study, "table5", "panel")
    for column, k in COUNTS.items():
        close(table.loc["Panel A: IPCA", column], model().r2(model().latent(k)))
    sizes = {"CAPM": 1, "FF3": 3, "FFC4": 4, "FFCB5": 5, "FFCBS6": 6}
    benchmarks = {name: FFCBS6[:size] for name, size in sizes.items()}
    benchmarks["Level, Slope, Skew"] = ["level", "slope", "skew"]
    for column, names in benchmarks.items():
        ours = table.loc["Panel B: Observable Factors - With Instruments", column]
        close(ours, model().r2(model().observable(observed[names])))


def test_table5_takes_principal_components_of_long_lived_contracts_and_of_portfolios(study):
    lasting = sample("monthly")[sample("monthly")["strike"] == LASTING_STRIKE]
    contracts = lasting.pivot(index="date", columns=["cycle", "type"], values="ret")
    table = published(study, "table5", "panel").loc["Panel C: Principal Components Analysis"]
    for column, k in COUNTS.items():
        expected = []
        for values in (contracts.to_numpy(), model().managed.to_numpy()):
            axes = np.linalg.svd(values).Vh[:k]
            fitted = values @ axes.T @ axes
            expected += [r2(values - fitted, values), r2(values - fitted.mean(axis=0), values)]
        close(table[column].iloc[:4], expected)


def test_table5_adds_components_of_returns_that_are_zero_where_missing(tmp_path):
    study = planted_study(tmp_path, pca_min_observations=8, factors=1, max_factors=2)
    contracts = sample("monthly").pivot(
        index="date", columns=["cycle", "type", "strike"], values="ret"
    )
    values = contracts.loc[:, contracts.count() >= 8].to_numpy()
    assert np.isnan(values).mean() > 0.5
    table, filled = published(study, "table5", "row"), np.nan_to_num(values)
    for k in (1, 2):
        axes = np.linalg.eigh(filled @ filled.T).eigenvectors[:, -k:]
        fitted = axes @ axes.T @ filled
        expected = [r2(values - fitted, values), r2(values - fitted.mean(axis=0), values)]
        close(table.loc[["R² total, zero-filled", "R² pred, zero-filled"], f"K={k}"], expected)


def test_table6_averages_absolute_alphas_at_the_target_volatility(study):
    table = published(study, "table6", "row")
    for column, k in COUNTS.items():
        expected = {
            "Unconditional": unconditional_alphas(model().normalised(k)[1])["alpha"],
            "Conditional": conditional_alphas(model().latent(k))["alpha"],
        }
        close(table[column], pd.DataFrame(expected).abs().mean())


def test_table7_forecasts_from_earlier_months_after_the_chosen_share(study):
    table = published(study, "table7", "row")
    first = int(len(PERIODS) * SETTINGS["forecast_start_share"])
    for column, k in COUNTS.items():
        realised, expected = {}, {}
        for date, gamma, past, own in model().forecasts(k, first):
            realised[date], expected[date] = gamma @ own, gamma @ past.mean()
        close(table[column], model().r2(pd.DataFrame(realised).T, pd.DataFrame(expected).T))


@pytest.mark.parametrize("k", COUNTS.values())
def test_table8_holds_the_tangency_portfolio_of_earlier_months(study, observed, k):
    earned = {}
    for date, _, past, own in model().forecasts(k, 12 * SETTINGS["tangency_start_years"]):
        weights = np.linalg.solve(ledoit_wolf(past)[0], past.mean())
        leverage = SETTINGS["target_volatility"] / (12**0.5 * (past @ weights).std())
        earned[date] = leverage * weights @ own
    earned = pd.Series(earned)
    table = published(study, "table8", "row").loc[f"IPCA K={k}"].set_index("statistic")
    mean, vol = 12 * earned.mean(), 12**0.5 * earned.std()
    moments = table.loc["estimate", ["ER", "Vol", "Sharpe", "Skew", "Kurtosis"]]
    close(moments, [mean, vol, mean / vol, earned.skew(), earned.kurt()])
    benchmarks = {"BAB": ["bab"], "Straddle": ["straddle"], "BAB + Straddle": FFCBS6[4:]}
    for name, factors in (benchmarks | {"FFC4": FFCBS6[:4], "FFCBS6": FFCBS6}).items():
        fit = newey_west(earned, observed[factors])
        expected = [12 * fit.params["const"], fit.tvalues["const"]]
        close(table.loc[["estimate", "t"], f"α({name})"], expected)


def test_table9_lists_conditional_alphas_under_ipca_and_ffcbs6(study, observed):
    table = published(study, "table9", "row")
    fits = {"IPCA": model().latent(MAIN), "FFCBS6": model().observable(observed[FFCBS6])}
    for name, slopes in fits.items():
        expected = conditional_alphas(slopes)
        close(table[f"{name}: alpha"], expected["alpha"])
        close(table[f"{name}: t-stat"], expected["t"])
        close(table.loc["Avg. Abs. Alpha", f"{name}: alpha"], expected["alpha"].abs().mean())


def test_table10_describes_both_sets_of_factors_in_each_regime(study, observed):
    share, vix = SETTINGS["vix_regime_share"], observed["vix"]
    regimes = {"High VIX": vix > vix.quantile(1 - share), "Low VIX": vix <= vix.quantile(share)}
    regimes |= {"Medium VIX": ~regimes["High VIX"] & ~regimes["Low VIX"], "Full Sample": vix > 0}
    bear = observed["index_year_return"] < SETTINGS["bear_market"]
    for name, opposite, months in [
        ("Price Jump", "Non Price Jump", observed["index_return"] < SETTINGS["price_jump"]),
        ("Vol Jump", "Non Vol Jump", observed["vix_jump"] > SETTINGS["vol_jump"]),
        ("Recession", "Non Recession", observed["recession"] == 1),
        ("Severe Bear Mkt.", "Rising Mkt.", bear),
    ]:
        regimes |= {name: months, opposite: ~months}
    panels = {
        "Panel A: IPCA Factors": model().normalised(MAIN)[1],
        "Panel B: Option Level, Slope & Skew": observed[list(OPTION_FACTORS.values())],
    }
    table = published(study, "table10", "panel", "row", "statistic")
    headings = ["F1 / Level", "F2 / Maturity Slope", "Moneyness Skew"]
    for (panel, factors), (regime, months) in product(panels.items(), regimes.items()):
        estimates = table.loc[panel, regime, "estimate"]
        assert estimates["N. Obs"] == months.sum()
        assert ((panel, regime, "t") in table.index) == (months.sum() >= 12)
        for heading, (_, values) in zip(headings, factors[months].items(), strict=False):
            mean, vol = 12 * values.mean(), 12**0.5 * values.std()
            expected = pd.Series({"Mean": mean, "StdDev": vol, "Sharpe": mean / vol})
            close(estimates, expected.add_prefix(f"{heading}: "))
            if months.sum() >= 12:
                t = table.loc[(panel, regime, "t"), f"{heading}: Sharpe"]
                close(t, newey_west(values).tvalues["const"])


@pytest.mark.parametrize(
    ("name", "regressors"),
    [
        ("table11", OPTION_FACTORS),
        (
            "table12",
            {
                "VIX": "vix_change",
                "Realized Variance": "variance_change",
                "Realized Return": "index_return",
                "Intermed. Cap. Risk": "intermediary",
            },
        ),
    ],
    ids=["table11", "table12"],
)
def test_tables_11_and_12_regress_each_standardised_factor(study, observed, name, regressors):
    x = pd.DataFrame({row: observed[column] for row, column in regressors.items()})
    table, factors = published(study, name, "statistic", "row"), model().normalised(MAIN)[1]
    assert list(table.filter(like="F")) == list(factors)
    for column, y in (factors / factors.std()).items():
        fit = newey_west(y, x / x.std())
        close(table[column]["coefficient"], fit.params[list(x)])
        close(table[column]["t"], fit.tvalues[list(x)])
        assert table[column]["count", "No. Obs."] == len(PERIODS)
        # A Shapley value is a regressor's gain in fit, averaged over every order of entry.
        gains = []
        for order in map(list, permutations(x)):
            designs = [sm.add_constant(x[order[: n + 1]].to_numpy()) for n in range(len(order))]
            fits = [sm.OLS(y.to_numpy(), design).fit().rsquared_adj for design in designs]
            gains.append(pd.Series(np.diff([0, *fits]), order))
        shares = pd.DataFrame(gains).mean()
        close(table[column]["share"], pd.Series({**shares, "R² adj": fit.rsquared_adj}))


def test_table13_ranks_characteristics_by_the_fit_lost_without_them(study):
    table, slopes = published(study, "table13", "row"), model().latent(MAIN)
    names = list(slopes.columns.drop("const"))
    without = {name: r2(model().errors(slopes.assign(**{name: 0})), model().ret) for name in names}
    lost = pd.Series(without).sort_values() - model().r2(slopes)[0]
    assert list(table.index) == list(lost.index)
    close(table["Reduction R² total"], lost)
    fit = library_fit("monthly", factors=MAIN)
    for column, scheme in {"Wβ p-value": "wild", "Authors' scheme": "package"}.items():
        expected = fit.test_characteristics(names, DRAWS, SEED, scheme=scheme)["pvalue"]
        assert expected.between(0, 1, inclusive="neither").sum() > 2
        close(table[column], expected)
    options, whole = model().z.assign(ret=model().ret, date=model().date), fit.r2["total"]
    for name in names:
        others = list(slopes.columns.drop(name))
        refit = fit_ipca(options, returns="ret", time="date", characteristics=others, factors=MAIN)
        close(table.at[name, "Reduction after a refit"], refit.r2["total"] - whole)


def carr_wu_residuals():
    """R1 to R4 of the daily sample, from the planted surface and each contract's past changes."""
    past = returns("daily").set_index(["end", "cycle", "type", "strike"])
    spot, vol = (past[name].unstack([1, 2, 3]) for name in ("spot_change", "vol_change"))
    o = sample("daily")
    keys = pd.MultiIndex.from_frame(o[["date", "cycle", "type", "strike"]])
    omega2, covariance = (
        252 * moment.stack([0, 1, 2]).reindex(keys).to_numpy()
        for moment in (vol.rolling(63, 21).var(), vol.rolling(21, 10).cov(spot))
    )
    on_surface = returns("daily").query("0.05 <= abs(delta) <= 0.8")
    shortest = on_surface.groupby(["date", "type"])["ttm"].min().rename("shortest")
    near = np.maximum(o["ttm"] - 30, o.join(shortest, on=["date", "type"])["shortest"])
    v1, v2 = surface(near, o["delta"]) ** 2, surface(near + 60, o["delta"]) ** 2
    drift = 365 * (v2 - v1) / (2 * (v2 * (near + 60) - v1 * near))
    dt, variance = (o["end"] - o["date"]).dt.days / 365, o["impvol"] ** 2 * o["ttm"] / 365
    ds, di, k = o["spot_change"], o["vol_change"], np.log(o["strike"] / o["spot"])
    terms = {
        "R1": variance * (di - drift * dt),
        "R2": (ds**2 - surface(30, 0.5) ** 2 * dt) / 2,
        "R3": (k**2 - variance**2 / 4) * (di**2 - omega2 * dt) / 2,
        "R4": (k + variance / 2) * (ds * di - covariance * dt),
    }
    explained = pd.DataFrame(terms).cumsum(axis=1).mul(o["spot"] * o["gamma"], axis=0)
    return explained.rsub(o["ret"], axis=0)


def test_table14_judges_both_models_on_the_same_daily_returns(study):
    left, daily = carr_wu_residuals(), model("daily")
    known = left.notna().all(axis=1)
    errors = [daily.errors(daily.latent(k)) for k in COUNTS.values()]
    table = published(study, "table14", "row")
    assert 0 < known.sum() < len(known)
    for label, rows in ({"All Options": known} | all_bins(sample("daily"))).items():
        ret = daily.ret[rows & known]
        carr_wu = 1 - left.loc[ret.index].var() / ret.var()
        close(table.loc[label], carr_wu.add_prefix("Carr & Wu: "))
        close(table.loc[label].filter(like="IPCA"), [r2(e[ret.index], ret) for e in errors])


@pytest.mark.parametrize("size", range(3, 9))
def test_table_b3_adds_one_characteristic_at_a_time(study, size):
    every = (*BASELINE, "volga")
    table = published(study, "tableB3", "panel").loc[", ".join(every[:size])].set_index("row")
    reference = model("monthly", every[:size])
    assert len(table) == 2 * len(COUNTS)
    assert (table[list(every)] == (np.arange(8) < size)).all(axis=None)
    for (row, k), (sign, intercept) in product(COUNTS.items(), [("=", False), ("≠", True)]):
        ours = table.loc[
            f"{row}, Γα {sign} 0", ["R² total", "R² pred", "R² total, x", "R² pred, x"]
        ]
        close(ours, reference.r2(reference.latent(k, intercept)))


def test_figure1_averages_the_activity_of_all_usable_quotes(study):
    options = returns("monthly").query("defect.isna()").reset_index()
    keys = [binned(options["months"], MATURITIES | {"Over 12 Months": 99}), delta_bins(options)]
    figure = published(study, "figure1", "maturity", "delta")
    for name in ("open_interest", "volume"):
        close(figure[name], options[name].groupby(keys).sum() / len(PERIODS))


def test_figure2_plots_both_kinds_of_alpha_under_both_models(study, observed):
    panels = {
        "FFCBS6 Uncond.": unconditional_alphas(observed[FFCBS6]),
        "IPCA Uncond.": unconditional_alphas(model().normalised(MAIN)[1]),
        "FFCBS6 Cond.": conditional_alphas(model().observable(observed[FFCBS6])),
        "IPCA Cond.": conditional_alphas(model().latent(MAIN)),
    }
    figure = published(study, "figure2", "panel", "portfolio")
    for column, expected in pd.concat(panels).items():
        close(figure[column], expected)


def test_figure3_plots_the_alphas_of_twenty_sorted_portfolios(study, observed):
    portfolios = sorted_portfolios(MATURITIES)
    portfolios.columns = portfolios.columns.map(", delta ".join)
    factors = {"FFCBS6": observed[FFCBS6], "IPCA": model().normalised(MAIN)[1]}
    panels = {name: alphas(portfolios, portfolios, values) for name, values in factors.items()}
    figure = published(study, "figure3", "panel", "portfolio")
    assert len(figure) == 2 * 20
    for column, expected in pd.concat(panels).items():
        close(figure[column], expected)


def test_figure4_shows_the_main_models_loadings(study):
    figure, gamma = published(study, "figure4", "characteristic"), model().normalised(MAIN)[0]
    assert list(figure.index) == list(gamma.index)
    close(figure.filter(like="F"), gamma)


def test_figure5_scales_mean_betas_by_each_factors_deviation(study):
    gamma, factors = model().normalised(MAIN)
    betas = (model().z @ gamma).groupby(delta_bins(sample("monthly"), 20)).mean()
    figure = published(study, "figure5", "delta").filter(like="F")
    close(figure, betas.loc[figure.index] * factors.std())
    assert len(figure) == 10


def test_figure6_gives_sorted_portfolios_betas_with_95_percent_margins(study):
    portfolios = sorted_portfolios({"1 Month": 1, "2 to 6 Months": 6, "7 to 12 Months": 12})
    figure, factors = published(study, "figure6", "maturity", "delta"), model().normalised(MAIN)[1]
    assert len(figure) == 15
    for name, values in portfolios.items():
        fit = newey_west(values, factors)
        close(figure.loc[name], fit.params[list(factors)])
        close(figure.loc[name], 1.959964 * fit.bse[list(factors)].add_suffix(" margin"))
