"""How far a measurement overrules an input."""

import numpy as np

from optrisk.arrays import Floats

TRUST_IN_INPUTS = 0.85  # The prior chance that a given rate or dividend is exactly right.


def revision(
    gap: Floats, error: Floats, freedom: Floats, prior_error: Floats, trust: Floats
) -> tuple[Floats, Floats]:
    """Posterior mean and deviation of an input's error, measured as `gap` with standard `error`.

    With prior chance `trust` the input is right; else its error is Cauchy, of scale `prior_error`.
    The measurement's noise is Student's, with `freedom` degrees of freedom.
    """
    if_right = 0.39 / error * (1 + (gap / error) ** 2 / freedom) ** (-0.5 * (freedom + 1))
    scale = prior_error + error
    if_wrong = scale / (np.pi * (scale**2 + gap**2))
    wrong = (1 - trust) * if_wrong / ((1 - trust) * if_wrong + trust * if_right)
    shrink = 1 / (1 + error**2 / (prior_error**2 + gap**2))
    variance = wrong * shrink * error**2 + wrong * (1 - wrong) * (shrink * gap) ** 2
    return wrong * shrink * gap, np.sqrt(variance)
