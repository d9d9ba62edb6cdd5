"""The portfolios of a fit. In period t an asset's weight in each is linear in its characteristics.

So a portfolio is a vector c_t for each period: the weights are W_t Z_t c_t, where W_t holds the
observation weights, and the return is c_t'b_t.
"""

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.factors.panel import COLLINEAR, correlations
from optrisk.factors.sample import Sample

TANGENCY, PURE_ALPHA = "tangency", "pure_alpha"


def portfolio_names(sample: Sample) -> list[str]:
    latent = sample.factor_names[: sample.latent]
    return latent + [TANGENCY] * bool(latent) + [PURE_ALPHA] * sample.intercept


def portfolio_slopes(sample: Sample, gamma: Floats, grams: Floats, mix: Floats) -> Floats:
    """c_t for each of `grams` and each of `portfolio_names`. `mix` is the tangency's factors."""
    factors = _factor_slopes(gamma[:, : sample.latent], grams)
    slopes = [factors]
    if sample.latent:
        slopes.append(factors @ mix[:, None])
    if sample.intercept:
        slopes.append(_pure_alpha_slopes(gamma, grams))
    return np.concatenate(slopes, axis=2)


def tangency_mix(
    sample: Sample, gamma: Floats, volatility: float, periods_per_year: float
) -> Floats:
    """The weights of the latent factors' portfolios that have the best Sharpe ratio in `sample`."""
    from optrisk.stats.tangency import tangency_weights  # scikit-learn takes a second to import.

    if not sample.latent:
        return np.empty(0)
    returns = np.vecmat(sample.moments, _factor_slopes(gamma[:, : sample.latent], sample.grams))
    return tangency_weights(
        pd.DataFrame(returns), volatility=volatility, periods_per_year=periods_per_year
    ).to_numpy()


def _factor_slopes(loadings: Floats, grams: Floats) -> Floats:
    """Γ (Γ'A_tΓ)⁻¹: each portfolio has a beta of one on its factor, and of zero on the others."""
    return loadings @ np.linalg.inv(loadings.T @ grams @ loadings)


def _pure_alpha_slopes(gamma: Floats, grams: Floats) -> Floats:
    """A_t⁻¹Γα (Kelly, Pruitt and Su, 2019), hedged of any beta that is left.

    None is left unless there are observable factors, or A_t is singular.
    """
    loadings, slopes = gamma[:, :-1], _generalised_inverse(grams) @ gamma[:, -1:]
    betas = loadings.T @ grams
    return slopes - loadings @ _generalised_inverse(betas @ loadings) @ betas @ slopes


def _generalised_inverse(grams: Floats) -> Floats:
    """The inverse where there is one. What counts as singular does not depend on the units."""
    scales = np.sqrt(np.diagonal(grams, axis1=1, axis2=2))
    scales = np.where(scales > 0, scales, 1.0)
    sizes, axes = np.linalg.eigh(correlations(grams))
    axes = axes / scales[:, :, None]
    return axes / np.where(sizes > COLLINEAR, sizes, np.inf)[:, None, :] @ axes.mT
