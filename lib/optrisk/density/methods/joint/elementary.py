"""Replace whole arrays by their exponentials or logarithms, in arithmetic that vectorises."""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.numerics.compiled import kernel

_LOG_TWO, _LOG_TWO_HEAD, _LOG_TWO_REST = math.log(2), 0.693145751953125, 1.4286068203094173e-06
_FRACTION_BITS, _EXPONENT_BIAS = 52, 1023
_LEAST_POWER, _MOST_POWER, _LEAST_NORMAL = -708.0, 709.0, 2.0**-1022
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@kernel(fastmath={"contract"})
def exponentiate(values: Floats) -> None:
    """exp(k log 2 + r) = 2ᵏ exp(r), with Taylor's series for the small r."""
    for i in range(len(values)):
        x = values[i]
        k = np.rint(x * (1 / _LOG_TWO)) if _LEAST_POWER < x < _MOST_POWER else 0.0
        r = x - k * _LOG_TWO_HEAD - k * _LOG_TWO_REST
        series = 1 / 362880 + r * (1 / 3628800 + r * (1 / 39916800 + r * (1 / 479001600)))
        series = 1 / 120 + r * (1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * series)))
        series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * series))))
        power = np.int64((np.int32(k) + _EXPONENT_BIAS) << _FRACTION_BITS).view(np.float64)
        values[i] = 0.0 if x <= _LEAST_POWER else math.inf if x >= _MOST_POWER else series * power


@kernel(fastmath={"contract"})
def take_logs(values: Floats) -> None:
    """log(2ᵏ m) = k log 2 + 2 artanh((m - 1) / (m + 1)), with m near one."""
    for i in range(len(values)):
        x = values[i]
        bits = np.float64(x).view(np.int64)
        k = (bits - _ROOT_HALF_BITS) >> _FRACTION_BITS
        m = np.int64(bits - (k << _FRACTION_BITS)).view(np.float64)
        s = (m - 1) / (m + 1)
        t = s * s
        series = 1 / 11 + t * (1 / 13 + t * (1 / 15 + t * (1 / 17 + t * (1 / 19))))
        series = 1 + t * (1 / 3 + t * (1 / 5 + t * (1 / 7 + t * (1 / 9 + t * series))))
        beyond = x if x > 1.0 else -math.inf if x >= 0.0 else math.nan
        log = np.int32(k) * _LOG_TWO + 2 * s * series
        values[i] = log if _LEAST_NORMAL <= x < math.inf else beyond
