"""The bandwidth for a density at a quantile."""

import math
from statistics import NormalDist


def hall_sheather(observations: int, quantile: float) -> float:
    """c = n^(-1/3) 1.96^(2/3) [1.5 φ(z)² / (2z² + 1)]^(1/3) with z = Φ⁻¹(τ), in probability.

    In small samples it is narrowed, so that τ ± c stays inside (0, 1).
    """
    normal = NormalDist()
    z = normal.inv_cdf(quantile)
    width = math.cbrt(1.96**2 * 1.5 * normal.pdf(z) ** 2 / (2 * z * z + 1) / observations)
    return min(width, 0.99 * quantile, 0.99 * (1 - quantile))
