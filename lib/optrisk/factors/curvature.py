"""Second derivatives of the IPCA objective, in the solver's standard coordinates."""

import numpy as np

from optrisk.arrays import Floats

RIDGE = 1e-14  # Keeps a matrix invertible without moving any result that is identified.
_MAX_LEVERAGE = 0.9  # A period that alone fixes a loading has no residual to scale up.
_MAX_NOISE_SHARE = 0.8


class Curvature:
    """The curvature at orthonormal latent loadings Γf and series h_t; periods have weights w_t.

    U_t = A_t - A_tΓf (Γf'A_tΓf)⁻¹ Γf'A_t is the part of A_t that period t's factors leave
    unexplained, and the information about vec Γ is Σ_t h_t h_t' ⊗ U_t. The objective is flat along
    Γf itself, so those directions get Σ_t w_t h_t h_t' ⊗ ΓfΓf'.
    """

    def __init__(self, grams: Floats, weights: Floats, latent: Floats, series: Floats) -> None:
        weights, weighted = weights[:, None, None], grams @ latent
        self._spread = np.linalg.inv(
            latent.T @ weighted + RIDGE * weights * np.eye(latent.shape[1])
        )
        self._unexplained = grams - weighted @ self._spread @ weighted.mT
        self._products = _outer(series)
        completed = self._unexplained + weights * (latent @ latent.T)
        self.information = _kronecker_sum(self._products, completed)

    def left_out(self, residuals: Floats) -> Floats:
        """(I - U_t V_t)⁻¹ e_t: to first order, period t's residual from a fit to all the others.

        V_t is the covariance of Γh_t under the inverse information. The eigenvalues of U_t V_t
        are the period's leverages.
        """
        shape = (self._products.shape[1], residuals.shape[1])
        root = self._inverse_root()
        covariance = (root.T @ root).reshape(*shape, *shape)
        variances = np.tensordot(self._products, covariance, ((1, 2), (0, 2)))
        hats, left_out = self._unexplained @ variances, np.empty_like(residuals)
        # The sum of the squared leverages spares most periods the search for the largest.
        low = np.sum(hats * hats.mT, axis=(1, 2)) < _MAX_LEVERAGE**2
        left_out[low] = np.linalg.solve(np.eye(shape[1]) - hats[low], residuals[low, :, None])[
            ..., 0
        ]
        left_out[~low] = _capped(self._unexplained[~low], variances[~low], residuals[~low])
        return left_out

    def inverse_hessian(self, residuals: Floats) -> Floats:
        """The inverse of the Hessian averaged over the residuals' signs, kept positive definite.

        That Hessian is the information less Σ_t (Γf'A_tΓf)⁻¹ ⊗ e_t e_t'.
        """
        latent = self._spread.shape[1]
        spread = np.zeros_like(self._products)
        spread[:, :latent, :latent] = self._spread
        root = self._inverse_root()
        shares, axes = np.linalg.eigh(root @ _kronecker_sum(spread, _outer(residuals)) @ root.T)
        root = axes.T @ root / np.sqrt(1 - np.minimum(shares, _MAX_NOISE_SHARE))[:, None]
        return root.T @ root

    def _inverse_root(self) -> Floats:
        """R with R'R = the inverse of the information."""
        sizes, axes = np.linalg.eigh(self.information)
        return axes.T / np.sqrt(np.maximum(sizes, RIDGE))[:, None]


def _capped(unexplained: Floats, variances: Floats, residuals: Floats) -> Floats:
    """(I - U_t V_t)⁻¹ e_t, with no leverage above the limit."""
    sizes, axes = np.linalg.eigh(variances)
    roots = axes * np.sqrt(np.maximum(sizes, 0.0))[:, None, :]
    leverages, axes = np.linalg.eigh(roots.mT @ unexplained @ roots)
    directions = roots @ axes
    pull = np.vecmat(residuals, directions) / (1 - np.minimum(leverages, _MAX_LEVERAGE))
    return residuals + np.matvec(unexplained @ directions, pull)


def _outer(vectors: Floats) -> Floats:
    return vectors[:, :, None] * vectors[:, None, :]


def _kronecker_sum(left: Floats, right: Floats) -> Floats:
    size = left.shape[1] * right.shape[1]
    return np.tensordot(left, right, (0, 0)).transpose(0, 2, 1, 3).reshape(size, size)
