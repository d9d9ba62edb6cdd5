"""Every exhibit of the density paper: its title, function, inputs and settings."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from optrisk.density.registry import label_of, method_named, variants_beside
from optrisk.papers.density.measures import MOMENT_PREDICTORS, TAIL_MEASURES
from optrisk.papers.entry import Exhibit, Input, Kind, Supplied, picked

PAPER = "Shi, Cao and Chen (2024): risk-neutral densities"
ACCURACY = "Accuracy against the true densities"


def _entry(
    kind: Kind,
    title: str,
    function: str,
    inputs: Mapping[str, Input],
    needs: Sequence[str] = ("prices",),
    part: str = PAPER,
    **settings: Any,
) -> Exhibit:
    return Exhibit(kind, title, f"{__package__}.exhibits.{function}", inputs, settings, needs, part)


table, figure = partial(_entry, "table"), partial(_entry, "figure")


def _of_each(folder: str, methods: Sequence[str]) -> dict[str, str]:
    return {method: f"{folder}/{method_named(method).folder}" for method in methods}


def accuracy_variants(config: Mapping[str, Any]) -> list[str]:
    """The variants of `cgp` that the accuracy exhibits show beside the configured methods."""
    names = variants_beside(config["density"]["methods"], config["as_published"])
    return [name for name in names if method_named(name).family == "cgp"]


def catalogue(config: Mapping[str, Any]) -> dict[str, Exhibit]:
    """The exhibits by target name, in the order of the report."""
    paper = partial(picked, config["density_paper"])
    methods, main = config["density"]["methods"], method_named(config["density"]["method"])
    densities = [method for method in methods if method_named(method).has_density]
    by_main, tail_level = f"({label_of(main.name)})", config["density"]["tail_level"]
    tests = paper("newey_west_lags", "min_stocks", "min_months")
    orthogonal = {"residuals_by_stock": config["as_published"]}

    returns, controls = {"returns": "panels/returns"}, {"controls": "panels/controls"}
    weekly = {"implied": f"panels/weekly/{main.folder}", "garch": "panels/garch"}
    monthly = {"implied": f"panels/monthly/{main.folder}"}
    each_monthly = {"implied": _of_each("panels/monthly", densities)}
    crash_risk = {"crash_risk": "panels/crash", **controls}
    earnings: dict[str, Input] = {
        "implied": _of_each("panels/earnings", densities),
        "returns": "panels/earnings_returns",
    }
    variants = variants_beside(methods, config["as_published"])
    simulated = [*densities, *(name for name in variants if name != "cgp_matern")]
    scored = {"methods": methods, "variants": accuracy_variants(config)}
    losses = {"losses": list(_of_each("heston", simulated).values())}
    truth, r1 = {"matched": "panels/truth"}, {"fits": "estimates/r1"}
    portfolios = {"portfolios": "estimates/portfolios"}

    def stock_quantiles(measure: str) -> Exhibit:
        return table(
            "Stock-level predictive quantile regressions on the implied "
            f"{TAIL_MEASURES[measure]} {by_main}",
            "tables2_4:significance_table",
            weekly | returns | controls,
            measure=measure,
            tail_level=tail_level,
            **paper("min_weeks"),
        )

    def panel_quantiles(measure: str) -> Exhibit:
        return table(
            "Fixed-effects panel quantile regressions on the implied "
            f"{TAIL_MEASURES[measure]} {by_main}",
            "tables6_8:panel_table",
            weekly | returns | controls,
            measure=measure,
            tail_level=tail_level,
            **paper("panel_clusters"),
            **orthogonal,
        )

    def crashes(crash: str, measure: str) -> Exhibit:
        months = config["density_paper"]["crash_months"]
        return table(
            f"Fama-MacBeth regressions of {months}-month {crash.upper()} on the implied "
            f"{TAIL_MEASURES[measure]} {by_main}",
            "tables9_17:crash_table",
            monthly | crash_risk,
            crash=crash,
            measure=measure,
            months=months,
            **tests,
            **orthogonal,
        )

    def crashes_by_method(measure: str) -> Exhibit:
        return table(
            f"Crash risk on the implied {TAIL_MEASURES[measure]}, by method and horizon",
            "tables9_17:comparison_table",
            {**each_monthly, **crash_risk},
            measure=measure,
            horizons=config["density_paper"]["crash_horizons"],
            **tests,
            **orthogonal,
        )

    def high_minus_low(predictor: str) -> Exhibit:
        return figure(
            f"High-Low portfolios sorted on the implied {MOMENT_PREDICTORS[predictor]}",
            "figures5_7:portfolio_figure",
            portfolios,
            predictor=predictor,
            methods=methods,
            **tests,
        )

    return {
        "accuracy": table(ACCURACY,
            "accuracy:accuracy_table", truth, ["truth"], ACCURACY, **scored),
        "accuracy_figure": figure(ACCURACY,
            "accuracy:accuracy_figure", truth, ["truth"], ACCURACY, **scored),
        "table1": table("Summary statistics for stock options",
            "table1:table1", {"options": "panels/options", "prices": Supplied("prices")}),
        "table2": stock_quantiles("var"),
        "table3": stock_quantiles("es"),
        "table4": stock_quantiles("lpm"),
        "table5": table(
            "In-sample and out-of-sample R¹ of the implied tail measures, across stocks",
            "table5:table5", r1, **paper("min_weeks", "in_sample_share")),
        "table6": panel_quantiles("var"),
        "table7": panel_quantiles("es"),
        "table8": panel_quantiles("lpm"),
        "table9": crashes("ncskew", "var"),
        "table10": crashes("ncskew", "es"),
        "table11": crashes("ncskew", "lpm"),
        "table12": crashes("duvol", "var"),
        "table13": crashes("duvol", "es"),
        "table14": crashes("duvol", "lpm"),
        "table15": crashes_by_method("var"),
        "table16": crashes_by_method("es"),
        "table17": crashes_by_method("lpm"),
        "table18": table(
            "Descriptive statistics and cross-sectional correlations of implied moments",
            "table18:table18", {"panels": _of_each("panels/monthly", methods)}, needs=[],
            **paper("min_stocks")),
        "table19": table("Sharpe ratios and t-statistics of the High-Low portfolios",
            "table19:table19", portfolios, methods=densities, **tests),
        "table20": table("Fama-MacBeth regressions of returns on each implied moment",
            "tables20_21:table20", {**each_monthly, **returns}, **tests),
        "table21": table(
            f"Fama-MacBeth regressions of returns on each implied moment, with controls {by_main}",
            "tables20_21:table21", monthly | returns | controls, **tests),
        "table22": table("Stock-level regressions of returns around earnings on the change in AVAR",
            "tables22_23:table22", {**earnings, "sectors": Supplied("sectors", optional=True)},
            needs=["prices", "earnings"],
            **paper("tickers", "sectors_shown", "stocks_per_sector", "min_announcements")),
        "table23": table("Panel regressions of returns around earnings on the change in AVAR",
            "tables22_23:table23", earnings, needs=["prices", "earnings"],
            **paper("earnings_split", "earnings_clusters")),
        "figure1": figure("The quantile-to-quantile loss of each recovered density",
            "figures1_2:figure1", losses, []),
        "figure2": figure("The density divergence loss of each recovered density",
            "figures1_2:figure2", losses, []),
        "figure3": figure("Probability integral transforms of one-month densities",
            "figure3:figure3", {"pits": "panels/pits"},
            needs=[] if config["index"] else ["prices"], **paper("tickers", "min_pit_months")),
        "figure4": figure("Informativeness of the implied tail measures, by method",
            "figure4:figure4", r1, **paper("min_weeks")),
        "figure5": high_minus_low("skew"),
        "figure6": high_minus_low("dvol"),
        "figure7": high_minus_low("avar"),
    }  # fmt: skip
