"""How well each method's tail measures predict a quantile, for Table 5 and Figure 4."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.errors import FitError, InsufficientData
from optrisk.papers.density.measures import TAIL_MEASURES
from optrisk.papers.density.panels.keys import KEYS, join
from optrisk.stats.linear import complete_rows
from optrisk.stats.quantile_regression import fit_quantile, r1, sample_quantile

SAMPLES = ["full_sample", "in_sample", "out_of_sample"]


def r1_by_stock(
    panels: Mapping[str, pd.DataFrame],
    returns: pd.DataFrame,
    tail_level: float = 0.1,
    min_weeks: int = 100,
    in_sample_share: float = 0.7,
) -> pd.DataFrame:
    """R¹ of `ret_week` on one tail measure, for each stock, method and measure.

    Every method is judged on the same stock-weeks: those that all of them cover. A stock with too
    few, or for which any regression fails, has missing R¹ throughout.
    """
    pairs = [(method, measure) for method in panels for measure in TAIL_MEASURES]
    names = [f"{method}_{measure}" for method, measure in pairs]
    by_method = {
        method: panel.set_index(KEYS)[list(TAIL_MEASURES)] for method, panel in panels.items()
    }
    offered = pd.concat(by_method, axis=1).set_axis(names, axis=1).reset_index()
    rows = []
    for stock, history in join(offered, returns).groupby("underlying"):
        weeks = complete_rows(history, ["ret_week", *names])
        y, fits = weeks["ret_week"].to_numpy(), np.full((len(pairs), len(SAMPLES)), np.nan)
        if len(weeks) >= min_weeks:
            with suppress(FitError):
                fits[:] = [three_r1(y, weeks[[x]], tail_level, in_sample_share) for x in names]
        counts = (len(weeks), len(history) - len(weeks))
        rows += [(stock, *pair, *counts, *fit) for pair, fit in zip(pairs, fits, strict=True)]
    columns = ["underlying", "method", "measure", "weeks", "weeks_left_out", *SAMPLES]
    return pd.DataFrame(rows, columns=columns)


def three_r1(
    y: Floats, x: pd.DataFrame, level: float, in_sample_share: float
) -> tuple[float, float, float]:
    """R¹ on all weeks; on the earliest weeks; and on the rest, with both models fitted before."""
    split = int(in_sample_share * len(y))
    early, late = slice(split), slice(split, None)
    full = fit_quantile(y, x, level).predict(x)
    forecast = fit_quantile(y[early], x.iloc[early], level).predict(x)
    constant = sample_quantile(y[early], level)
    return (
        r1(y, full, sample_quantile(y, level), level),
        r1(y[early], forecast[early], constant, level),
        r1(y[late], forecast[late], constant, level),
    )


def fitted_stocks(fits: pd.DataFrame, min_weeks: int) -> tuple[pd.DataFrame, str]:
    """The rows of `r1_by_stock` that have results, and a sentence that counts the rest."""
    fitted = fits.dropna(subset=SAMPLES)
    if fitted.empty:
        raise InsufficientData(
            f"R¹ needs a stock with {min_weeks} weeks in which it has next week's return and every "
            f"method has a density; the longest has {max(fits['weeks'], default=0)}."
        )
    used, offered = (rows.drop_duplicates("underlying") for rows in (fitted, fits))
    weeks = used["weeks"].sum()
    unused = offered["weeks"].sum() + offered["weeks_left_out"].sum() - weeks
    return fitted, (
        f"All methods use the same {len(used):,} stocks and {weeks:,} stock-weeks; "
        f"{len(offered) - len(used):,} stocks and {unused:,} stock-weeks are left out."
    )
