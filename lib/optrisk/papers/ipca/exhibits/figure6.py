"""Figure 6: betas of sorted portfolios."""

from statistics import NormalDist

import pandas as pd

from optrisk.io.figures import new_figure
from optrisk.papers.exhibit import Figure
from optrisk.papers.ipca.exhibits.bins import double_sorted
from optrisk.papers.ipca.exhibits.drawing import DELTA_AXIS, grouped_bars, label_panel
from optrisk.papers.ipca.models import Frames, Models
from optrisk.stats.time_series import regress_on_factors


def figure6(stored: Frames, sample: pd.DataFrame, factors: int, newey_west_lags: int) -> Figure:
    """Betas of 15 portfolios, sorted on maturity and delta, on all the factors at once."""
    models = Models.from_frames(stored)
    series = models.fit(factors).factors
    portfolios = double_sorted(sample, {"1 Month": 1, "2 to 6 Months": 6, "7 to 12 Months": 12})
    fit = regress_on_factors(portfolios, series, lags=newey_west_lags)
    margins = NormalDist().inv_cdf(0.975) * fit.std_errors[series.columns]

    figure, grid = new_figure(factors, 1, (7.0, 0.8 + 1.9 * factors), sharex=True)
    for position, (axes, name) in enumerate(zip(grid.flat, series, strict=True)):
        grouped_bars(axes, fit.betas[name].unstack(0), margins[name].unstack(0))
        label_panel(axes, position, f"Factor {position + 1}", "Beta")
    grid[0, 0].legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False)
    grid[-1, 0].set_xlabel(DELTA_AXIS)
    numbers = fit.betas.join(margins.add_suffix(" margin")).rename_axis(["maturity", "delta"])
    notes = [f"Black bars are 95% intervals from Newey-West errors with {newey_west_lags} lags."]
    return Figure(figure, numbers.reset_index(), notes)
