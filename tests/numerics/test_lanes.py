import math

import numpy as np

from optrisk.numerics.compiled import kernel
from optrisk.numerics.lanes import LANES, in_every_lane, lane_rows, lanes


@kernel
def recursion(rows):
    state = in_every_lane(0.5)
    for i in range(len(rows)):
        state += math.sqrt(abs(lanes(rows)[i])) / (1.0 + state * state)
        state -= min(-state, 0.3 * lanes(rows)[i]) * max(lanes(rows)[i], -0.1)
        lanes(rows)[i] = state - 2.0


def test_each_lane_gives_numpys_bits_whatever_the_others_hold():
    given = np.random.default_rng(0).standard_normal((20, LANES))
    rows = lane_rows(len(given))
    rows[:] = given
    rows[3, 5] = np.nan
    recursion(rows)
    state, expected = 0.5, []
    for row in given:
        state = state + np.sqrt(np.abs(row)) / (1 + state * state)
        state = state - np.minimum(-state, 0.3 * row) * np.maximum(row, -0.1)
        expected.append(state - 2)
    np.testing.assert_array_equal(np.delete(rows, 5, 1), np.delete(expected, 5, 1))
    assert np.isnan(rows[3:, 5]).all()


def test_rows_are_zero_and_aligned():
    for count in range(1, 30):
        rows = lane_rows(count)
        assert rows.shape == (count, LANES) and not rows.any() and rows.ctypes.data % 64 == 0
