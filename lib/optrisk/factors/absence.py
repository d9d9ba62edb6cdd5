"""Characteristics that whole periods lack, and that are therefore zero in them once filled."""

import numpy as np

from optrisk.arrays import Bools, Floats
from optrisk.errors import FitError, InsufficientData
from optrisk.factors.panel import listing
from optrisk.factors.sample import Sample

LEAST_SHARE = 0.2  # Of the usual mean square of any mix of latent betas.
PERIODS_PER_LOADING = 3


def refuse_unmeasured_factors(sample: Sample, gamma: Floats) -> None:
    """Refuse a factor whose betas nearly vanish in the periods that lack a characteristic.

    Least squares is drawn there: tiny betas times a huge factor fit those periods' noise for free.
    That factor's mean would then multiply the other periods' ordinary betas.
    """
    absent = _absent(sample)
    if not (sample.latent and absent.any()):
        return
    latent = gamma[:, : sample.latent]
    products = latent.T @ sample.grams @ latent / sample.totals[:, None, None]
    root = np.linalg.inv(np.linalg.cholesky(products.mean(axis=0)))
    shares = np.linalg.eigvalsh(root @ products @ root.T)[:, 0]
    weak = absent.any(axis=1) & (shares < LEAST_SHARE)
    if weak.any() and _moves_the_means(sample.series(gamma)[:, : sample.latent], products, weak):
        names = _names(sample, absent[weak].sum(axis=0) > 0)
        raise FitError(
            f"A factor rests on {names}, which every asset lacks or has at zero in the periods "
            f"{listing(sample.periods[weak], 3)} (to {listing(sample.periods[weak][-1:])}), so it "
            f"cannot be measured there. Leave out those periods, or {names}."
        )


def _moves_the_means(factors: Floats, products: Floats, weak: Bools) -> bool:
    """Whether the `weak` periods move the others' expected returns by over a standard error."""
    sound, usual = factors[~weak], products[~weak].mean(axis=0)
    shift, scatter = factors.mean(axis=0) - sound.mean(axis=0), sound - sound.mean(axis=0)
    return not shift @ usual @ shift <= np.sum(scatter @ usual * scatter) / len(sound) ** 2


def refuse_short_histories(window: Sample) -> None:
    """Refuse to forecast from a characteristic that begins only in the window's last periods."""
    absent, least = _absent(window), PERIODS_PER_LOADING * window.columns
    periods_with = (~absent).sum(axis=0)  # The fit itself refuses one that is always zero.
    begins_late = absent[0] & (len(absent) - absent.argmin(axis=0) < least)
    short = begins_late & (periods_with > 0)
    if short.any():
        names, periods = _names(window, short), window.periods[absent[:, short].any(axis=1)]
        raise InsufficientData(
            f"Every asset lacks {names}, or has it at zero, in the periods {listing(periods, 3)} "
            f"(to {listing(periods[-1:])}). Forecasts need it in {least} periods of the first "
            f"window. Lengthen that window, or leave out those periods or {names}."
        )


def _absent(sample: Sample) -> Bools:
    return sample.panel.grams.diagonal(axis1=1, axis2=2)[sample.positions] == 0


def _names(sample: Sample, chosen: Bools) -> str:
    return listing([sample.panel.characteristics[i] for i in np.flatnonzero(chosen)])
