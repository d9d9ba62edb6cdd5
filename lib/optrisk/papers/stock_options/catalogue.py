"""Every exhibit of our factor model for stock options: its title, function, inputs and settings."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from optrisk.density.registry import label_of
from optrisk.papers.entry import Exhibit, Input, Kind, picked
from optrisk.papers.ipca.settings import PAPER_DRAWS, SIMULATED_DRAWS

PART = "A factor model for stock options (ours, from neither paper)"
NEEDS = ["prices"]
BOOTSTRAP_THREADS = 4


def _named(files: list[str]) -> dict[str, str]:
    return {name: f"stock_options/{name}" for name in files}


def catalogue(config: Mapping[str, Any]) -> dict[str, Exhibit]:
    """The exhibits by target name, in the order of the report."""
    usual_draws = SIMULATED_DRAWS if config["source"] == "simulated" else PAPER_DRAWS
    known = config["stock_options"] | {"seed": config["seed"]}
    known["bootstrap_draws"] = known["bootstrap_draws"] or usual_draws
    known |= picked(config["density"], "horizon_days", "tail_level")
    known["method"] = label_of(config["density"]["method"])

    def entry(kind: Kind, title: str, function: str, files: list[str], *settings: str) -> Exhibit:
        """Every exhibit reads the files of `sample`, so that it can say what that lacks."""
        inputs: dict[str, Input] = {
            "sample": _named(["panel", "excluded", "remarks"]),
            **_named(files),
        }
        threads = BOOTSTRAP_THREADS if "bootstrap_draws" in settings else 1
        function = f"{__package__}.exhibits.{function}"
        return Exhibit(
            kind, title, function, inputs, picked(known, *settings), NEEDS, PART, threads
        )

    table, figure = partial(entry, "table"), partial(entry, "figure")
    traded = ("factors", "portfolios", "first_window_months", "spread_share")
    exhibits = {
        "sample": table("Stock options: the sample",
            "sample:sample_table", [], "method", "horizon_days", "tail_level"),
        "fit": table("Stock options: R² as characteristics are added",
            "fit:fit_table", ["r2"], "first_window_months"),
        "characteristics": table("Stock options: which characteristics matter",
            "importance:importance_table", [],
            "factors", "first_window_months", "newey_west_lags", "bootstrap_draws", "seed"),
        "portfolios": table("Stock options: out-of-sample portfolios, before and after costs",
            "portfolios:portfolio_table", ["r2", "forecasts"], *traded, "newey_west_lags"),
        "portfolios_figure": figure("Stock options: the sort on forecasts, before and after costs",
            "portfolios:portfolio_figure", ["r2", "forecasts"], *traded),
    }  # fmt: skip
    return {f"stock_options/{name}": exhibit for name, exhibit in exhibits.items()}
