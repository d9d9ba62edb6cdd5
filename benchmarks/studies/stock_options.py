"""Do the stock-option exhibits find a planted mispricing, and find none in a fair market?

Each market goes through the study's own rules: quotes, densities, characteristics and forecasts.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.studies.simulated_market import NO_PREMIA
from optrisk.papers.stock_options.exhibits.importance import SLOPE_T
from optrisk.papers.stock_options.panels.models import WITH_INTERCEPT
from optrisk.papers.stock_options.panels.strategies import SORT
from support.workflow import Workflow

SIZES = (0.0, 0.1)


def study(
    folder: Path, seed: int, size: float, stocks: int, years: int, first_window_months: int
) -> Workflow:
    """A market without an index or risk premia, and with a mispricing of `size`."""
    config: dict[str, Any] = {
        "seed": seed,
        "index": None,
        "years": [2003, 2002 + years],
        "simulated": NO_PREMIA | {"stocks": stocks, "skew_mispricing": size},
        "density": {"earnings_days": []},
        "stock_options": {
            "first_window_months": first_window_months,
            "max_factors": 3,
            "bootstrap_draws": 10,
        },
    }
    return Workflow(folder, **config)


def findings(workflow: Workflow) -> dict[str, float]:
    """The t-statistics of each model's sort before costs, and more about the largest model."""
    sorts = workflow.exhibit("stock_options/portfolios").set_index("panel").loc[SORT]
    t = sorts.query("statistic == 't'").set_index("row")["Before costs: Mean"]
    means = sorts.query("statistic == 'mean'").set_index("row").loc[WITH_INTERCEPT]
    r2 = workflow.exhibit("stock_options/fit").set_index(["panel", "row"])["K=3"]
    slopes = workflow.exhibit("stock_options/characteristics").set_index("row")[SLOPE_T]
    return dict(t.add_prefix("t: ")) | {
        "Predictive R², %": 100 * r2["Out of sample: predictive R²", WITH_INTERCEPT],
        "Before costs, %": 100 * means["Before costs: Mean"],
        "After costs, %": 100 * means["Quoted spread: Mean"],
        "t: Skewness alone": slopes["Skewness"],
    }


if __name__ == "__main__":
    found = {}
    for seed in map(int, sys.argv[1:] or range(3)):
        for size in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                found[size, seed] = findings(study(Path(folder), seed, size, 30, 6, 24))
    table = pd.DataFrame(found).rename_axis(columns=["mispricing", "seed"]).sort_index(axis=1)
    print(table.round(2).to_string())
