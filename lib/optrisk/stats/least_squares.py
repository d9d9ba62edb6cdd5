"""The slope of an outcome on one predictor: for one stock, or for a panel with stock effects."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from linearmodels.panel import PanelOLS
from scipy.special import stdtr
from statsmodels.regression.linear_model import OLS

from optrisk.errors import FitError
from optrisk.stats.linear import decompose, demean, with_constant


@dataclass(frozen=True)
class Slope:
    coefficient: float
    t: float
    p: float


def robust_slope(data: pd.DataFrame, y: str, x: str) -> Slope:
    """OLS with a constant, and HC3 errors, which suit short samples with uneven variances."""
    design = with_constant(data[[x]].to_numpy(dtype=float))
    decompose(design, ["constant", x])
    if data[y].nunique() < 2:
        raise FitError(f"{y!r} does not vary.")
    fit = OLS(data[y].to_numpy(dtype=float), design).fit(cov_type="HC3", use_t=True)
    return Slope(fit.params[1], fit.tvalues[1], fit.pvalues[1])


def within_slope(data: pd.DataFrame, y: str, x: str, entity: str, cluster: str) -> Slope:
    """OLS with entity effects and clustered errors; p has clusters - 1 degrees of freedom."""
    entities, clusters = (pd.factorize(data[name])[0] for name in (entity, cluster))
    predictor = data[[x]].to_numpy(dtype=float)
    decompose(demean(predictor, entities), [x], np.linalg.norm(predictor, axis=0))
    # Numbering each entity's rows spares linearmodels a grid of all entities by all dates.
    index = pd.MultiIndex.from_arrays([entities, data.groupby(entity).cumcount()])
    panel = data[[y, x]].assign(cluster=clusters).set_axis(index)
    fit = PanelOLS(panel[y], panel[[x]], entity_effects=True).fit(
        cov_type="clustered", clusters=panel["cluster"], group_debias=True
    )
    t = float(fit.tstats.iloc[0])
    return Slope(
        float(fit.params.iloc[0]), t, float(2 * stdtr(data[cluster].nunique() - 1, -abs(t)))
    )
