"""Tail risk of returns from a GJR-GARCH(1,1) model with the residuals' own distribution."""

import warnings
from dataclasses import dataclass

import numpy as np
from arch.univariate import GARCH, ConstantMean
from scipy.signal import lfilter

from optrisk.arrays import Floats
from optrisk.errors import FitError

# Second tries, as (alpha, gamma, beta). The last is the constant variance that the model nests.
_RESTARTS = [(0.03, 0.05, 0.9), (0.0, 0.0, 0.0)]


@dataclass(frozen=True)
class GJRGarch:
    """r = μ + e with e = σz, and σ²(t+1) = ω + (α + γ 1[e < 0]) e² + β σ²."""

    mean: float
    omega: float
    alpha: float
    gamma: float
    beta: float
    shocks: Floats  # The fitted sample's z.
    last_return: float
    last_variance: float

    def next_variances(self, later_returns: Floats) -> Floats:
        """Tomorrow's variance after the last fitted return, then after each of `later_returns`."""
        errors = np.append(self.last_return, later_returns) - self.mean
        news = self.omega + (self.alpha + self.gamma * (errors < 0)) * errors**2
        return lfilter([1.0], [1.0, -self.beta], news, zi=[self.beta * self.last_variance])[0]

    def total_variance(self, next_variance: Floats, days: int) -> Floats:
        """The sum of `days` forecasts, each ω + (α + γ/2 + β) times the one before."""
        total, forecast = np.zeros_like(next_variance), next_variance
        for _ in range(days):
            total += forecast
            forecast = self.omega + (self.alpha + self.gamma / 2 + self.beta) * forecast
        return total

    def tail_risk(self, next_variance: Floats, days: int, level: float) -> Floats:
        """Columns of VaR, ES (both positive losses) and LPM of the return over `days`."""
        deviation = np.sqrt(self.total_variance(next_variance, days))
        outcomes = days * self.mean + np.outer(deviation, np.sort(self.shocks))
        # Each outcome's probability within the worst `level`; one may lie across the edge.
        count = len(self.shocks)
        in_tail = np.clip(level * count - np.arange(count), 0, 1)
        return np.column_stack(
            [
                -np.quantile(outcomes, level, axis=1, method="inverted_cdf"),
                -(outcomes * in_tail).sum(axis=1) / in_tail.sum(),
                np.mean(np.minimum(outcomes, 0) ** 2, axis=1),
            ]
        )


class _Volatility(GARCH):
    """arch's model without the constraints that its bounds already impose.

    The optimiser differentiates each constraint numerically, which takes half of a fit's time.
    """

    def constraints(self) -> tuple[Floats, Floats]:
        weights, limits = super().constraints()
        joint = np.count_nonzero(weights, axis=1) > 1
        return weights[joint], limits[joint]


def fit_gjr_garch(returns: Floats) -> GJRGarch:
    """Gaussian quasi-likelihood on decimal returns; a `FitError` if no start converges.

    arch's optimiser can report success at a poor point, above all on small numbers. So the fit is
    in percent, and must also be at least as likely as a constant variance.
    """
    percent = 100 * returns
    if np.ptp(percent) == 0:
        raise FitError("The returns do not vary.")
    variance = percent.var()
    constant_likelihood = -0.5 * len(percent) * (np.log(2 * np.pi * variance) + 1)
    model = ConstantMean(percent, volatility=_Volatility(p=1, o=1, q=1), rescale=False)
    restarts = [
        np.array([percent.mean(), variance * (1 - alpha - gamma / 2 - beta), alpha, gamma, beta])
        for alpha, gamma, beta in _RESTARTS
    ]
    for start in [None, *restarts]:
        with warnings.catch_warnings():  # arch changes the process's warning filters.
            fit = model.fit(disp="off", show_warning=False, starting_values=start)
        if fit.convergence_flag == 0 and fit.loglikelihood >= constant_likelihood - 1e-6:
            mean, omega, alpha, gamma, beta = fit.params
            return GJRGarch(
                mean=mean / 100,
                omega=omega / 100**2,
                alpha=max(alpha, 0.0),
                # The optimiser may overstep α + γ ≥ 0, which keeps every variance positive.
                gamma=max(gamma, -max(alpha, 0.0)),
                beta=beta,
                shocks=np.asarray(fit.std_resid),
                last_return=returns[-1],
                last_variance=(np.asarray(fit.conditional_volatility)[-1] / 100) ** 2,
            )
    raise FitError("GJR-GARCH did not converge from any starting point.")
