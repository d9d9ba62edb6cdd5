"""Every exhibit of the IPCA paper: its title, function, inputs and settings."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from optrisk.papers.entry import Exhibit, Input, Kind, Supplied, picked
from optrisk.papers.ipca.settings import PAPER_DRAWS, SIMULATED_DRAWS
from optrisk.papers.ipca.specifications import NESTED, SPECIFICATIONS

PAPER = "Büchner and Kelly (2021): a factor model for option returns"
BOOTSTRAP_THREADS = 4


def _fits(specification: str) -> dict[str, Input]:
    """The files that `Models.from_frames` takes."""
    files = {name: f"ipca/{name}/{specification}" for name in ("portfolios", "loadings", "factors")}
    sample = SPECIFICATIONS[specification].sample
    return {"stored": files | {"characteristics": f"ipca/characteristics/{sample}"}}


def catalogue(config: Mapping[str, Any]) -> dict[str, Exhibit]:
    """The exhibits by target name, in the order of the report."""
    usual_draws = SIMULATED_DRAWS if config["source"] == "simulated" else PAPER_DRAWS
    known = config["ipca"] | {"seed": config["seed"]}
    known["bootstrap_draws"] = known["bootstrap_draws"] or usual_draws

    def entry(
        kind: Kind,
        title: str,
        function: str,
        inputs: Mapping[str, Input],
        *configured: str,
        needs: Sequence[str] = (),
        **settings: Any,
    ) -> Exhibit:
        """`configured` names settings of the section `ipca`. Every exhibit needs the index."""
        if "observed" in inputs:  # Made of its own series, so that no other download can block it.
            inputs = {**inputs, "observed": f"ipca/observed/{'+'.join(['options', *needs])}"}
        function, needs = f"{__package__}.exhibits.{function}", ["index", *needs]
        threads = BOOTSTRAP_THREADS if "bootstrap_draws" in configured else 1
        settings |= picked(known, *configured)
        return Exhibit(kind, title, function, inputs, settings, needs, PAPER, threads)

    table, figure = partial(entry, "table"), partial(entry, "figure")
    baseline = _fits("baseline")
    sample: dict[str, Input] = {"sample": "ipca/samples/monthly"}
    daily: dict[str, Input] = {"sample": "ipca/samples/daily", "attribution": "ipca/attribution"}
    observed = baseline | {"observed": "ipca/observed"}
    vix: dict[str, Input] = {"vix": Supplied("vix")}
    years = range(config["years"][0], config["years"][1] + 1)
    draws, regression = ("bootstrap_draws", "seed"), ("factors", "newey_west_lags")
    alphas, equity = (*regression, "target_volatility"), ("factors", "momentum")
    regimes = ("price_jump", "vol_jump", "bear_market", "vix_regime_share")
    tangency = ("max_factors", "tangency_start_years", "target_volatility", "newey_west_lags")
    performance = "table2:performance_table"

    exhibits = {
        "table1": table("Summary Statistics of Option Level Variables", "table1:table1", sample),
        "table2": table("IPCA Performance", performance, baseline, "max_factors", *draws),
        "table3": table("Panel Regression of Option Returns on Option Characteristics",
            "table3:table3", sample),
        "table4": table("IPCA Performance by Bins of Option Delta, Maturity, and VIX",
            "table4:table4", baseline | sample | vix, "max_factors", needs=["vix"]),
        "table5": table("IPCA versus Observable Factor Models",
            "table5:table5", observed, "max_factors", "pca_min_observations", needs=equity),
        "table6": table("IPCA Portfolio Alphas",
            "table6:table6", baseline, "max_factors", "target_volatility"),
        "table7": table("Out-of-Sample Performance",
            "table7:table7", baseline, "max_factors", "forecast_start_share"),
        "table8": table("Out-of-Sample Factor Portfolio Sharpe Ratios",
            "table8:table8", observed, *tangency, needs=equity),
        "table9": table("Managed Portfolio Alphas - IPCA vs. Observable Factors",
            "table9:table9", observed, *alphas, needs=equity),
        "table10": table("IPCA Factor Summary Statistics",
            "table10:table10", observed, *regression, *regimes, needs=["vix", "recession"]),
        "table11": table("IPCA Factors versus Option Return Factors",
            "tables11_12:table11", observed, *regression),
        "table12": table("IPCA Factors and the Dynamics & Liquidity of the Underlying",
            "tables11_12:table12", observed, *regression, needs=["vix", "intermediary"]),
        "table13": table("IPCA Instrument Significance",
            "table13:table13", baseline, "factors", *draws),
        "table14": table("Comparison of IPCA against a No-Arbitrage Model at Daily Frequency",
            "table14:table14", _fits("daily") | vix | daily, "max_factors", needs=["vix"]),
        "tableB1": table("IPCA Performance - Robustness: Characteristics",
            performance, _fits("decomposition"), "max_factors"),
        "tableB2": table("IPCA Performance - Robustness: Longer Maturities",
            performance, _fits("long_maturities"), "max_factors"),
        "tableB3": table("IPCA Performance for Varying Sets of Instruments",
            "table_b3:table_b3", {"performance": [f"ipca/performance/{name}" for name in NESTED]},
            "max_factors"),
        "tableB4": table("IPCA Performance - Daily Frequency",
            performance, _fits("daily"), "max_factors", *draws),
        "figure1": figure("Open Interest and Volume of Index Options",
            "figure1:figure1", {"returns": [f"ipca/returns/monthly/{year}" for year in years]}),
        "figure2": figure("Test of Mean-Variance Efficiency using Managed Portfolios",
            "figures2_3:figure2", observed, *alphas, needs=equity),
        "figure3": figure(
            "Test of Unconditional Mean-Variance Efficiency using Double Sorted Portfolios",
            "figures2_3:figure3", observed | sample, *alphas, needs=equity),
        "figure4": figure("Plots of Loadings Γβ", "figures4_5:figure4", baseline, "factors"),
        "figure5": figure("IPCA Factor Exposure by Level of Moneyness",
            "figures4_5:figure5", baseline | sample, "factors"),
        "figure6": figure("IPCA Factor Regression Betas for Double Sorted Option Portfolios",
            "figure6:figure6", baseline | sample, *regression),
    }  # fmt: skip
    return {f"ipca/{name}": exhibit for name, exhibit in exhibits.items()}
