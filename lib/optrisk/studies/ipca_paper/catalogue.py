"""Every exhibit of the IPCA paper: its function, what it reads, and what it needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from optrisk.report.exhibit import Figure, Table

_PACKAGE = "optrisk.studies.ipca_paper"
MODEL_FILES = ("characteristics", "loadings", "factors")


@dataclass(frozen=True)
class Exhibit:
    """`function` is "module.name" in `exhibits`; `reads` and `settings` name its arguments.

    "models" and "sample" are those of `specification`. `series` are the public series behind the
    observed factors that it uses.
    """

    function: str
    reads: tuple[str, ...]
    settings: tuple[str, ...] = ()
    series: tuple[str, ...] = ()
    specification: str = "baseline"

    @property
    def module(self) -> str:
        return f"{_PACKAGE}.exhibits.{self.function.partition('.')[0]}"

    @property
    def bootstraps(self) -> bool:
        return "bootstrap_draws" in self.settings

    def build(
        self, frames: Mapping[str, "pd.DataFrame"], settings: Mapping[str, Any], jobs: int = 1
    ) -> "Table | Figure":
        """Imports are by name, so that a job loads and depends on its own exhibit alone."""
        arguments = {name: frames[name] for name in self.reads if name != "models"} | dict(settings)
        if "models" in self.reads:
            models = import_module(f"{_PACKAGE}.models").Models
            arguments["models"] = models(self.specification, *(frames[n] for n in MODEL_FILES))
        if self.bootstraps:
            arguments["jobs"] = jobs
        return getattr(import_module(self.module), self.function.partition(".")[2])(**arguments)


_MODELS, _OBSERVED, _SORTED = ("models",), ("models", "observed"), ("models", "sample")
_DRAWS = ("bootstrap_draws", "seed")
_ALPHAS = ("factors", "target_volatility", "newey_west_lags")
_REGRESSION = ("factors", "newey_west_lags")
_REGIMES = ("price_jump", "vol_jump", "bear_market", "vix_regime_share")
_EQUITY = ("factors", "momentum")

CATALOGUE = {
    "table1": Exhibit("summary.table1", ("sample",)),
    "table2": Exhibit("performance.table2", _MODELS, ("max_factors", *_DRAWS)),
    "table3": Exhibit("panel_regression.table3", ("sample",)),
    "table4": Exhibit("performance.table4", (*_SORTED, "vix"), ("max_factors",), ("vix",)),
    "table5": Exhibit(
        "comparison.table5", _OBSERVED, ("max_factors", "pca_min_observations"), _EQUITY
    ),
    "table6": Exhibit("portfolio_alphas.table6", _MODELS, ("max_factors", "target_volatility")),
    "table7": Exhibit("performance.table7", _MODELS, ("max_factors", "forecast_start_share")),
    "table8": Exhibit(
        "trading.table8",
        _OBSERVED,
        ("max_factors", "tangency_start_years", "target_volatility", "newey_west_lags"),
        _EQUITY,
    ),
    "table9": Exhibit("portfolio_alphas.table9", _OBSERVED, _ALPHAS, _EQUITY),
    "table10": Exhibit(
        "interpretation.table10", _OBSERVED, (*_REGRESSION, *_REGIMES), ("vix", "recession")
    ),
    "table11": Exhibit("interpretation.table11", _OBSERVED, _REGRESSION),
    "table12": Exhibit("interpretation.table12", _OBSERVED, _REGRESSION, ("vix", "intermediary")),
    "table13": Exhibit("performance.table13", _MODELS, ("factors", *_DRAWS)),
    "table14": Exhibit(
        "attribution.table14", (*_SORTED, "attribution", "vix"), ("max_factors",), ("vix",), "daily"
    ),
    "tableB1": Exhibit("performance.table_b1", _MODELS, ("max_factors",), (), "decomposition"),
    "tableB2": Exhibit("performance.table_b2", _MODELS, ("max_factors",), (), "long_maturities"),
    "tableB3": Exhibit("performance.table_b3", ("performance",), ("max_factors",)),
    "tableB4": Exhibit("performance.table_b4", _MODELS, ("max_factors", *_DRAWS), (), "daily"),
    "figure1": Exhibit("figures.figure1", ("returns",)),
    "figure2": Exhibit("regression_figures.figure2", _OBSERVED, _ALPHAS, _EQUITY),
    "figure3": Exhibit("regression_figures.figure3", (*_SORTED, "observed"), _ALPHAS, _EQUITY),
    "figure4": Exhibit("figures.figure4", _MODELS, ("factors",)),
    "figure5": Exhibit("figures.figure5", _SORTED, ("factors",)),
    "figure6": Exhibit("regression_figures.figure6", _SORTED, _REGRESSION),
}
