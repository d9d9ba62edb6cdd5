"""Heston's (1993) prices and density by Fourier inversion, as in the density paper's App. A."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from optrisk.arrays import Floats
from optrisk.errors import InputError

Complexes = NDArray[np.complexfloating]
MAX_NODES = 2**16
NODES_AT_ONCE = 128


@dataclass(frozen=True)
class HestonModel:
    """The law of S_T/S under Eq. 16-17: dv = kappa (theta - v) dt + sigma sqrt(v) dW."""

    years: float
    rate: float
    v0: float
    kappa: float
    theta: float
    sigma: float
    rho: float

    @property
    def total_vol(self) -> float:
        """The root of the variance expected up to expiry."""
        memory = -np.expm1(-self.kappa * self.years) / self.kappa
        return float(np.sqrt(self.theta * self.years + (self.v0 - self.theta) * memory))

    def characteristic(self, u: Floats | Complexes) -> Complexes:
        """Eq. 35-41: E exp(iu log(S_T/S)), in the form whose logarithm crosses no branch cut."""
        pull = self.kappa - 1j * self.rho * self.sigma * u
        d = np.sqrt(pull**2 + self.sigma**2 * (1j * u + u**2))
        g, fade = (pull - d) / (pull + d), np.exp(-d * self.years)
        long_run = (pull - d) * self.years - 2 * np.log((1 - g * fade) / (1 - g))
        current = (pull - d) * (1 - fade) / (1 - g * fade)
        variance = (self.theta * self.kappa * long_run + self.v0 * current) / self.sigma**2
        return np.exp(1j * u * self.rate * self.years + variance)

    def density(self, x: Floats) -> Floats:
        """Eq. 49, as the density of x = S_T/S > 0."""
        return np.maximum(self._invert(self.characteristic, np.log(x)), 0.0) / x

    def prices(self, spot: float, strikes: Floats) -> tuple[Floats, Floats]:
        """European calls (Eq. 50-54), and puts by parity."""
        discount, k = np.exp(-self.rate * self.years), np.log(strikes / spot)
        in_stock = 0.5 + discount * self._invert(lambda u: self.characteristic(u - 1j) / 1j / u, k)
        in_cash = 0.5 + self._invert(lambda u: self.characteristic(u) / 1j / u, k)
        calls = spot * in_stock - discount * strikes * in_cash
        return np.maximum(calls, 0.0), np.maximum(calls - spot + discount * strikes, 0.0)

    def _invert(self, transform: Callable[[Floats], Complexes], k: Floats) -> Floats:
        """The integral of Re(exp(-iuk) transform(u)) / pi over u > 0, by the midpoint rule.

        The rule's only error is the probability that lies further than 2 pi / step from k.
        """
        step = 2 * np.pi / (np.abs(k).max() + 20 + 100 * self.total_vol)
        total = np.zeros(len(k))
        for first in range(0, MAX_NODES, NODES_AT_ONCE):
            u = step * (first + 0.5 + np.arange(NODES_AT_ONCE))
            values = transform(u)
            total += (np.exp(-1j * np.outer(k, u)) @ values).real
            if abs(values[-1]) < 1e-14:
                return total * step / np.pi
        raise InputError(
            "The Heston density is too sharply peaked to invert: lower sigma or |rho|, "
            "or raise v0, theta or the maturity."
        )
