"""How far a measurement overrules an input."""

import numpy as np
from scipy.special import expit, logit

from optrisk.arrays import Floats

TRUST_IN_INPUTS = 0.85  # The prior chance that a given rate or dividend is exactly right.


def log_support(gap: Floats, error: Floats, freedom: Floats, prior_error: Floats) -> Floats:
    """The log of how much likelier a measured `gap` is if the input is right than if it is wrong.

    The measurement's noise is Student's, with standard `error` and `freedom` degrees of freedom.
    A wrong input's error is Cauchy, of scale `prior_error`.
    """
    if_right = np.log(0.39 / error) - 0.5 * (freedom + 1) * np.log1p((gap / error) ** 2 / freedom)
    scale = prior_error + error
    return if_right - np.log(scale / (np.pi * (scale**2 + gap**2)))


def revision(
    gap: Floats, error: Floats, freedom: Floats, prior_error: Floats, trust: Floats
) -> tuple[Floats, Floats]:
    """Posterior mean and deviation of an input's error, which is zero with chance `trust`."""
    wrong = expit(-logit(trust) - log_support(gap, error, freedom, prior_error))
    shrink = 1 / (1 + error**2 / (prior_error**2 + gap**2))
    variance = wrong * shrink * error**2 + wrong * (1 - wrong) * (shrink * gap) ** 2
    return wrong * shrink * gap, np.sqrt(variance)
