"""One expiry while it is being fitted: its fits alone, and those beside its neighbours."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Bools, Floats
from optrisk.density.methods.joint.chain import FITTED, UNCONVERGED, fit_alone, likelihood_at
from optrisk.density.methods.joint.prior import MIXTURE, OFFER, Prior, ceiling_for
from optrisk.density.methods.joint.screening import ChainTerms
from optrisk.density.methods.joint.search import refit

# Beside neighbours, its own fits serve as a start and a yardstick, and two shapes do for that.
_BRIEF = MIXTURE._replace(most_shapes=np.minimum(MIXTURE.most_shapes, 2))


class Likelihood(NamedTuple):
    """Of the quotes, about one fit."""

    parameters: Floats
    information: Floats  # The upper triangle of a table of `rows`.
    gradient: Floats
    loss: float
    weights: Floats  # What each quote's price counts for.


class Expiry:
    """`quoted` are its strikes, sides, bids and asks. If `brief`, fewer shapes are fitted."""

    def __init__(
        self, quoted: tuple[Floats, Bools, Floats, Floats], terms: ChainTerms, brief: bool
    ) -> None:
        self._quoted, self.terms, self._brief = quoted, terms, brief
        self.code, self.quotes, noise_prior, self.total_vol, found = fit_alone(
            *quoted, terms, _BRIEF if brief else MIXTURE
        )
        if found is None:
            return
        self.modes, self.evidence, self.kinds, self._first, noise, converged = found
        self.code = FITTED if converged else UNCONVERGED
        self._count, self._first_noise = len(self.evidence), (noise_prior, noise)
        self.restart()

    def alone(self) -> "Expiry":
        """As it would be on a day with no other."""
        return self._in_full if self._brief else self

    @cached_property
    def _in_full(self) -> "Expiry":
        return Expiry(self._quoted, self.terms, brief=False)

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
