"""How often each test of the density paper rejects, with and without a planted effect.

    python -m benchmarks.studies.density_test_sizes [PANELS]

Every test is at the 5% level and runs through the function that its exhibit calls. Indented rows
are the usual alternatives, which the exhibits do not rely on.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr
from threadpoolctl import threadpool_limits

from benchmarks.studies import planted_panels
from optrisk.density.pit import berkowitz
from optrisk.papers.density.exhibits import table19, tables2_4, tables6_8, tables9_17, tables22_23
from optrisk.papers.density.exhibits.monthly_tests import MonthlyTests
from optrisk.papers.density.exhibits.regressors import weekly_models
from optrisk.papers.density.exhibits.tables20_21 import MODELS as TABLE21
from optrisk.papers.density.panels.portfolios import portfolio_returns
from optrisk.stats.least_squares import robust_slope

Outcomes = dict[str, tuple[float, float]]  # The estimate and p-value of each test.
MODELS = ["Option", "Idiosyn*"]  # No controls, and all of them.


def normal_p(t: float) -> float:
    return float(2 * ndtr(-abs(t)))


def density_forecasts(seed: int, effect: float) -> Outcomes:
    """Outcomes whose mean is `effect` standard deviations above the forecasts'."""
    outcomes = {}
    for months in (30, 120):
        test = berkowitz(ndtr(effect + np.random.default_rng([seed, months]).normal(size=months)))
        outcomes[f"Figure 3: Berkowitz, {months} months"] = (test.mean, test.pvalue)
    return outcomes


def stock_quantiles(seed: int, effect: float) -> Outcomes:
    panel = planted_panels.weekly(seed, stocks=1, effect=effect)
    outcomes = {}
    for model in MODELS:
        fit = tables2_4.stock_regressions(panel, "var", weekly_models("var")[model], 0.1, 100)
        slope, p, wald = fit[["coefficient", "p", "wald_p"]].iloc[0]
        outcomes[f"Tables 2-4: {model}"] = (slope, p)
        outcomes[f"  Wald test, {model}"] = (slope, wald)
    return outcomes


def panel_quantiles(seed: int, effect: float) -> Outcomes:
    panel = planted_panels.weekly(seed, effect=effect)
    outcomes = {}
    for model in MODELS:
        x = weekly_models("var")[model]
        line = tables6_8.panel_regression(panel, "var", x, 0.1, "year")[1].loc["var"]
        outcomes[f"Tables 6-8: {model}"] = (line["coefficient"], line["p"])
        for usual in ("t (by week)", "t (model-based)"):
            outcomes[f"  {usual}, {model}"] = (line["coefficient"], normal_p(line[usual]))
    return outcomes


def crash_risk(seed: int, effect: float) -> Outcomes:
    panel = planted_panels.monthly(seed, effect=effect)
    outcomes = {}
    for months, model in [(1, "Option"), (3, "Option"), (6, "Option"), (6, "Idiosyn*")]:
        fit = tables9_17.crash_regression(panel, "ncskew", months, "var", model, MonthlyTests())
        slope, t, p = fit.estimates.loc["var"]
        outcomes[f"Tables 9-17: {months}mo, {model}"] = (slope, p)
        outcomes[f"  t against 1.96, {months}mo, {model}"] = (slope, normal_p(t))
    return outcomes


def monthly_returns(seed: int, effect: float) -> Outcomes:
    """The portfolio's estimate is its mean return over the spread in the signal that it earns."""
    panel = planted_panels.monthly(seed, effect=effect)
    signals = panel[["underlying", "date", "skew", "dvol", "avar"]]
    returns, spreads = (
        portfolio_returns({"cgp": signals}, panel[["underlying", "date"]].assign(ret_month=y))
        for y in (panel["ret_month"], panel["skew"])
    )
    mean, spread = (
        table19.high_minus_low(sorts, "cgp", "skew", MonthlyTests())[0].mean()
        for sorts in (returns, spreads)
    )
    table = table19.table19(returns, ["cgp"]).frame.set_index(["row", "statistic"])
    outcomes = {"Table 19": (mean / spread, table.at[("Skew", "p"), "CGP: t-statistic"])}
    for name, model in [("Table 20", ""), ("Table 21", "Idiosyn")]:
        fit = MonthlyTests().regress(panel, "ret_month", ["skew", *TABLE21[model]])
        outcomes[name] = tuple(fit.estimates.loc["skew", ["coefficient", "p"]])
    return outcomes


def earnings(seed: int, effect: float) -> Outcomes:
    outcomes = {}
    for day, events in planted_panels.earnings(seed, effect=effect).groupby("day"):
        window = f"ret({day + 1},1)"
        one = robust_slope(events[events["underlying"] == "S000"], "ret", "davar")
        pooled = tables22_23.panel_regression(events, "quarter")[0]
        outcomes[f"Table 22: {window}"] = (one.coefficient, one.p)
        outcomes[f"Table 23: {window}"] = (pooled["coefficient"], pooled["p"])
        outcomes[f"  by date, {window}"] = (pooled["coefficient"], normal_p(pooled["t (by date)"]))
    return outcomes


@dataclass(frozen=True)
class Design:
    trial: Callable[[int, float], Outcomes]
    effect: float

    def measure(self, panels: int, effect: float, first_seed: int = 0) -> pd.DataFrame:
        """By test: the share of panels that reject, and the mean estimate with its error."""
        trials = [self.trial(seed, effect) for seed in range(first_seed, first_seed + panels)]
        values = np.array([list(trial.values()) for trial in trials])
        estimates, pvalues = values[..., 0], values[..., 1]
        columns = {
            "rejected": np.mean(pvalues < 0.05, axis=0),
            "estimate": estimates.mean(axis=0),
            "error": estimates.std(axis=0, ddof=1) / np.sqrt(panels),
        }
        return pd.DataFrame(columns, list(trials[0]))


DESIGNS = [
    Design(density_forecasts, 0.7),
    Design(stock_quantiles, -1.5),
    Design(panel_quantiles, -0.5),
    Design(crash_risk, 5.0),
    Design(monthly_returns, 0.01),
    Design(earnings, 500.0),
]


def main(panels: int = 300) -> None:
    print("| Test | Rejects a true null | Planted | Mean estimate (error) | Finds it |")
    print("|---" * 5 + "|")
    for design in DESIGNS:
        null = design.measure(panels, 0.0)
        planted = design.measure(max(panels // 3, 2), design.effect, first_seed=panels)
        for name, found in planted.iterrows():
            print(
                f"| {name} | {null.at[name, 'rejected']:.1%} | {design.effect:g} "
                f"| {found['estimate']:.3g} ({found['error']:.2g}) | {found['rejected']:.0%} |",
                flush=True,
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(int, sys.argv[1:]))
