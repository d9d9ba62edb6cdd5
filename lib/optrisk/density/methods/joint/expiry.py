"""One expiry while it is being fitted: its fits alone, and those beside its neighbours."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.methods.joint.chain import FITTED, UNCONVERGED, first_guess, likelihood_at
from optrisk.density.methods.joint.prior import MIXTURE, OFFER, SHAPES, SMOOTH, Prior, ceiling_for
from optrisk.density.methods.joint.screening import ChainTerms, Quotes
from optrisk.density.methods.joint.search import refit, search
from optrisk.density.methods.joint.surface_prior import MOST_SHARED_TILT

LEAST_WEIGHT = 0.01  # Of a fit in the average, against the best one's.
# Beside neighbours, its own fits serve as a start and a yardstick, and two shapes do for that.
_BRIEF = MIXTURE._replace(most_shapes=np.minimum(MIXTURE.most_shapes, 2))
# A fit with a wide tilt is a poor start for pooling, unless its log evidence is so much higher.
_HANDICAPS = np.array([20.0 * (shape.tilt[0] > 3 * MOST_SHARED_TILT) for shape in SHAPES])


class Likelihood(NamedTuple):
    """Of the quotes, about one fit."""

    parameters: Floats
    information: Floats  # Its lower triangle.
    gradient: Floats
    loss: float
    weights: Floats  # What each quote's price counts for.


class Expiry:
    """`start` gives fresh quotes, which fitting revises. If `brief`, fewer shapes are fitted."""

    def __init__(self, start: Callable[[], Quotes], terms: ChainTerms, brief: bool) -> None:
        self._arguments, self._brief = (start, terms), brief
        self.quotes, self.terms = start(), terms
        self.code, noise_prior, noise, self.total_vol = first_guess(self.quotes, terms)
        if self.code != FITTED:
            return
        self.modes, self.evidence, self.kinds, shapes, noise = search(
            self.quotes, terms, _BRIEF if brief else MIXTURE, noise_prior, noise, self.total_vol
        )
        if not np.isfinite(self.evidence.max()):
            self.code = UNCONVERGED
        self._count, self._first_noise = len(self.evidence), (noise_prior, noise)
        starts = np.where(self.kinds == SMOOTH, self.evidence - _HANDICAPS[shapes], -np.inf)
        self._first = int(starts.argmax())
        self.restart()

    def alone(self) -> "Expiry":
        """As it would be on a day with no other."""
        return Expiry(*self._arguments, brief=False) if self._brief else self

    def restart(self) -> None:
        """Forget the neighbours."""
        self.latest, (self.noise_prior, self.noise) = self._first, self._first_noise
        self.quotes.flatness[:] = 0.0
        self.log_odds = 0.0  # That it follows its neighbours, if it has no point mass.
        self.pooled = 0.0  # The weight of its latest fit, which is then the one beside them.

    def log_evidence(self, kind: int | None = None) -> float:
        """Alone, under all its fits or those with one kind of mass."""
        chosen = self.evidence if kind is None else self.evidence[self.kinds == kind]
        return np.logaddexp.reduce(chosen, initial=-np.inf)

    @property
    def has_offer(self) -> bool:
        return self.log_evidence(OFFER) > self.log_evidence() + np.log(0.5) and self.pooled < 0.5

    def likelihood(self) -> Likelihood:
        arguments = self.modes, self.latest, self.quotes, self.noise_prior, self.noise
        return Likelihood(*likelihood_at(*arguments))

    def precisions(self) -> Floats:
        return self.likelihood().weights

    def refit(self, mean: Floats, precision: Floats, log_weight: float) -> float:
        """Fit under this prior, and return the log evidence."""
        prior = Prior(mean, precision, log_weight, ceiling_for(self.total_vol, len(mean)))
        log_evidence, noise = refit(
            self.modes, self.latest, self.quotes, self.noise_prior, self.noise, prior
        )
        if np.isfinite(log_evidence):
            self.latest, self.noise = self._count, noise
        self._count += 1
        return log_evidence

    def weights(self) -> Floats:
        """The posterior probability of each fit, without the negligible."""
        weights = np.zeros(self._count)
        weights[: len(self.evidence)] = np.exp(self.evidence - self.evidence.max())
        weights *= (1 - self.pooled) / weights.sum()
        weights[self.latest] += self.pooled
        weights = np.maximum(weights / weights.max() - LEAST_WEIGHT, 0.0)
        return weights / weights.sum()
