"""Small Gaussian-process regressions, averaged over several kinds of process."""

import numpy as np

from optrisk.arrays import Floats


def bells(first: Floats, second: Floats, length: float) -> Floats:
    """Squared-exponential correlations."""
    return np.exp(-0.5 * (np.subtract.outer(first, second) / length) ** 2)


class Regression:
    """`values`, with a mean of zero. Each kind has its `covariances`, `noises` and prior weight.

    `values` may be a table, whose columns then count as one observation between them.
    """

    def __init__(
        self, covariances: Floats, noises: Floats, values: Floats, log_prior: Floats | float = 0.0
    ) -> None:
        whole = covariances + noises[:, :, None] * np.eye(len(values))
        self.values, self.noises, self.inverses = values, noises, np.linalg.inv(whole)
        columns = values.reshape(len(values), -1)
        misfit = (columns * (self.inverses @ columns)).sum(axis=(1, 2)) / columns.shape[1]
        logs = log_prior - 0.5 * (misfit + np.linalg.slogdet(whole)[1])
        self.log_evidence = np.logaddexp.reduce(logs)
        self.log_chances = logs - self.log_evidence
        self.chances = np.exp(self.log_chances)

    def through(self, covariances: Floats, straight: Floats) -> tuple[Floats, Floats]:
        """For each kind, the values' weights at a further point, and the variance that is left.

        That point is last in `covariances`. It starts from the `straight` weights of a linear
        interpolation, and the process predicts only its gap from that line. So the prediction
        passes through the values, noise and all.
        """
        gap = np.append(-straight, 1.0)
        cross = covariances @ gap
        weights = np.matvec(self.inverses, cross[..., :-1])
        variances = cross @ gap - (weights * cross[..., :-1]).sum(axis=-1)
        return straight + weights, np.maximum(variances, 0.0)
