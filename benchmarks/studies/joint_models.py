"""Families of risk-neutral densities, each drawn at random and tabulated in log(S_T/F)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from optrisk.arrays import Floats
from optrisk.pricing.black import black_prices

POINTS = 2**14
Generator = np.random.Generator
Exponent = Callable[[np.ndarray], np.ndarray]  # The log of a characteristic function.


@dataclass(frozen=True)
class Truth:
    """Masses at rising values of S_T/F, with mean one."""

    x: Floats
    mass: Floats

    def quantiles(self, levels: Floats | float) -> Floats:
        return np.interp(levels, np.cumsum(self.mass) - 0.5 * self.mass, self.x)

    def puts(self, strikes: Floats) -> Floats:
        at_nodes = self.x * np.cumsum(self.mass) - np.cumsum(self.mass * self.x)
        return np.interp(strikes, self.x, at_nodes)

    def moment(self, power: int) -> float:
        return float(self.mass @ (self.x - 1) ** power)

    def is_whole(self) -> bool:
        """Whether the table holds the fourth moment in full."""
        far = self.x > self.quantiles(1 - 1e-7)
        return self.mass[far] @ (self.x[far] - 1) ** 4 < 0.05 * self.moment(4)


def _grid(total_vol: float) -> Floats:
    return np.linspace(-1, 1, POINTS, endpoint=False) * (1.5 + 25 * total_vol)


def _truth(log_x: Floats, density: Floats) -> Truth:
    mass = np.where(density > 1e-13 * density.max(), density, 0.0)
    mass /= mass.sum()
    return Truth(np.exp(log_x) / (mass @ np.exp(log_x)), mass)


def _inverted(exponent: Exponent, total_vol: float) -> Truth:
    log_x = _grid(total_vol)
    u = 2 * np.pi * np.fft.rfftfreq(POINTS, log_x[1] - log_x[0])
    return _truth(log_x, np.fft.fftshift(np.fft.irfft(np.exp(exponent(u)).conj())))


def _heston(rng: Generator, vol: float, years: float, rho: float, strength: float) -> Exponent:
    speed, long_run = rng.uniform(1, 5), (vol * rng.uniform(0.8, 1.3)) ** 2
    vol_of_var = strength * vol

    def exponent(u: np.ndarray) -> np.ndarray:
        b = speed - 1j * rho * vol_of_var * u
        d = np.sqrt(b * b + vol_of_var**2 * (u * u + 1j * u))
        g, decay = (b - d) / (b + d), np.exp(-d * years)
        level = (b - d) * years - 2 * np.log((1 - g * decay) / (1 - g))
        start = (b - d) * (1 - decay) / (1 - g * decay)
        return (speed * long_run * level + vol**2 * start) / vol_of_var**2

    return exponent


def _jumps(count: float, mean: float, deviation: float) -> Exponent:
    return lambda u: count * np.expm1(1j * u * mean - 0.5 * (deviation * u) ** 2)


def _sum(total_vol: float, *exponents: Exponent) -> Truth:
    return _inverted(lambda u: sum(exponent(u) for exponent in exponents), total_vol)


def _diffusion(total_vol: float) -> Exponent:
    return lambda u: -0.5 * (total_vol * u) ** 2


def _normals(total_vol: float, weights: Floats, means: Floats, deviations: Floats) -> Truth:
    log_x = _grid(total_vol)
    scores = (log_x[:, None] / total_vol - means) / deviations
    return _truth(log_x, np.exp(-0.5 * scores**2) @ (weights / deviations))


def lognormal(rng: Generator, vol: float, years: float) -> Truth:
    return _sum(vol * years**0.5, _diffusion(vol * years**0.5))


def heston(rng: Generator, vol: float, years: float) -> Truth:
    return _sum(
        vol * years**0.5, _heston(rng, vol, years, rng.uniform(-0.9, 0.1), rng.uniform(0.7, 4))
    )


def bates(rng: Generator, vol: float, years: float) -> Truth:
    variance = _heston(rng, vol, years, rng.uniform(-0.9, -0.1), rng.uniform(0.7, 4))
    jumps = _jumps(rng.uniform(0.1, 2) * years, rng.uniform(-0.15, 0.02), rng.uniform(0.03, 0.15))
    return _sum(vol * years**0.5, variance, jumps)


def merton(rng: Generator, vol: float, years: float) -> Truth:
    jumps = _jumps(rng.uniform(0.2, 4) * years, rng.uniform(-0.2, 0.03), rng.uniform(0.04, 0.18))
    return _sum(vol * years**0.5, _diffusion(vol * years**0.5), jumps)


def normal_inverse_gaussian(rng: Generator, vol: float, years: float) -> Truth:
    total_vol, shape, lean = vol * years**0.5, np.exp(rng.uniform(0, 2.5)), rng.uniform(-0.7, 0.1)
    # The right tail falls fast enough for a fourth moment.
    alpha = max(shape**0.5 / (total_vol * (1 - lean**2)), 7 / (1 - lean))
    beta, delta = lean * alpha, total_vol**2 * alpha * (1 - lean**2) ** 1.5
    return _inverted(
        lambda u: delta * (np.sqrt(alpha**2 - beta**2) - np.sqrt(alpha**2 - (beta + 1j * u) ** 2)),
        total_vol,
    )


def mixture(rng: Generator, vol: float, years: float) -> Truth:
    """A calm lognormal, a wider and lower one, and sometimes a third on the right."""
    weights = np.array([1.0, rng.uniform(0.05, 0.6), rng.choice([0, rng.uniform(0, 0.3)])])
    means = np.array([0.0, rng.uniform(-1.6, 0.2), rng.uniform(0, 1.2)])
    deviations = np.array([0.75, rng.uniform(1.0, 1.8), rng.uniform(0.6, 1.2)])
    return _normals(vol * years**0.5, weights, means, deviations)


def news(rng: Generator, vol: float, years: float) -> Truth:
    """Two humps: good or bad news, on top of stochastic volatility."""
    total_vol, chance = vol * years**0.5, rng.uniform(0.2, 0.8)
    gap, widths = total_vol * rng.uniform(1.2, 2.6), total_vol * rng.uniform(0, 0.4, 2)

    def announcement(u: np.ndarray) -> np.ndarray:
        good = chance * np.exp(1j * u * gap * (1 - chance) - 0.5 * (widths[0] * u) ** 2)
        bad = (1 - chance) * np.exp(-1j * u * gap * chance - 0.5 * (widths[1] * u) ** 2)
        return np.log(good + bad + 1e-300)

    variance = _heston(rng, 0.5 * vol, years, rng.uniform(-0.7, 0), rng.uniform(0.3, 2))
    return _sum(total_vol, variance, announcement)


def kou(rng: Generator, vol: float, years: float) -> Truth:
    count, up = rng.uniform(0.5, 6) * years, rng.uniform(0.1, 0.5)
    rise, fall = rng.uniform(0.02, 0.07), rng.uniform(0.04, 0.14)
    return _sum(
        vol * years**0.5,
        _diffusion(0.85 * vol * years**0.5),
        lambda u: count * (up / (1 - 1j * u * rise) + (1 - up) / (1 + 1j * u * fall) - 1),
    )


def variance_gamma(rng: Generator, vol: float, years: float) -> Truth:
    total_vol, spread = vol * years**0.5, rng.uniform(0.1, 0.6)
    drift = -total_vol * rng.uniform(0.1, 1)
    return _sum(
        total_vol,
        _diffusion(0.1 * total_vol),
        lambda u: -np.log(1 - spread * (1j * u * drift - 0.4 * (total_vol * u) ** 2)) / spread,
    )


def tempered_stable(rng: Generator, vol: float, years: float) -> Truth:
    """Carr, Geman, Madan and Yor's process."""
    left, right, power = rng.uniform(3, 10), rng.uniform(12, 40), rng.uniform(1.1, 1.7)
    size = vol**2 * years / (power * (power - 1) * (left ** (power - 2) + right ** (power - 2)))
    drift = power * (left ** (power - 1) - right ** (power - 1))

    def exponent(u: np.ndarray) -> np.ndarray:
        sides = (right - 1j * u) ** power - right**power + (left + 1j * u) ** power - left**power
        return size * (sides - 1j * u * drift)

    return _inverted(exponent, vol * years**0.5)


def generalised_beta(rng: Generator, vol: float, years: float) -> Truth:
    """The generalised beta of the second kind, which has power tails."""
    total_vol, left = vol * years**0.5, rng.uniform(0.4, 2)
    right = left * rng.uniform(1, 4)
    power = max(special.polygamma(1, [left, right]).sum() ** 0.5 / total_vol, 7 / right)
    log_x = _grid(total_vol)
    log_density = left * power * log_x - (left + right) * np.logaddexp(0, power * log_x)
    return _truth(log_x, np.exp(log_density))


def surface_svi(rng: Generator, vol: float, years: float) -> Truth:
    """The density of a slice of Gatheral and Jacquier's arbitrage-free smile."""
    total_vol, rho = vol * years**0.5, rng.uniform(-0.8, -0.1)
    log_x = _grid(total_vol)
    bend = min(rng.uniform(0.3, 1.1) / total_vol, 0.12 / (total_vol**2 * (1 + rho))) * log_x
    vols = total_vol * np.sqrt(0.5 * (1 + rho * bend + np.sqrt((bend + rho) ** 2 + 1 - rho**2)))
    x = np.exp(log_x)
    puts, calls = (np.gradient(black_prices(1.0, x, vols, side), x) for side in (False, True))
    return _truth(log_x, np.where(log_x < 0, np.gradient(puts), np.gradient(calls)))


def distress(rng: Generator, vol: float, years: float) -> Truth:
    """A small chance of a collapse, far below the main hump."""
    weights = np.array([1.0, rng.uniform(0.01, 0.08)])
    means, deviations = np.array([0, -rng.uniform(2.5, 5)]), np.array([0.85, rng.uniform(0.8, 2)])
    return _normals(vol * years**0.5, weights, means, deviations)


Family = Callable[[Generator, float, float], Truth]
# The prior's constants were chosen on the first group and on real chains, never on the second.
DESIGN_FAMILIES: list[Family] = [
    lognormal,
    heston,
    bates,
    merton,
    normal_inverse_gaussian,
    mixture,
    news,
]
OTHER_FAMILIES: list[Family] = [
    kou,
    variance_gamma,
    tempered_stable,
    generalised_beta,
    surface_svi,
    distress,
]
