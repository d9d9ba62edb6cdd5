import numpy as np
import pytest

from optrisk.density.methods.joint.basis import FIRST_TILT, SIZE
from optrisk.density.methods.joint.model import (
    cdf_derivatives,
    curve_of,
    interpolate_rows,
    positions,
    put_derivatives,
    put_prices,
)
from optrisk.pricing.black import black_prices

NODES = 105
STRIKES = np.linspace(0.5, 1.8, 27)


def flat(total_vol):
    parameters = np.zeros(SIZE)
    parameters[1:FIRST_TILT] = np.log(total_vol)
    return parameters


def puts(parameters):
    curve = curve_of(parameters, NODES)
    return put_prices(curve, STRIKES, positions(curve, np.log(STRIKES)))


def test_a_constant_scale_gives_blacks_prices():
    assert puts(flat(0.25)) == pytest.approx(black_prices(1.0, STRIKES, 0.25, False), abs=3e-6)


@pytest.mark.parametrize("seed", range(3))
def test_derivatives_equal_finite_differences(seed):
    parameters = flat(0.25) + np.random.default_rng(seed).normal(0, 0.1, SIZE)
    curve = curve_of(parameters, NODES)
    table = put_derivatives(curve, cdf_derivatives(curve))
    jacobian = interpolate_rows(table, positions(curve, np.log(STRIKES)))
    differences = [
        (puts(parameters + h) - puts(parameters - h)) / 2e-6 for h in 1e-6 * np.eye(SIZE)
    ]
    assert jacobian[:, 0] == pytest.approx(differences[0], abs=1e-3)
    assert jacobian[:, 1:SIZE] == pytest.approx(np.transpose(differences[1:]), abs=5e-5)
