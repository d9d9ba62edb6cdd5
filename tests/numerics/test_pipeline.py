"""Kernels are lowered with shortcuts, and must still do what Python does."""

import sys
from typing import NamedTuple

import numpy as np

from optrisk.numerics.compiled import kernel


class Pair(NamedTuple):
    table: np.ndarray
    counts: np.ndarray


@kernel
def _indexed(table, counts, i, j):
    table[i, j] = counts[j] + table[-1, 0] ** 3
    counts[-2] = table[j, i] ** 2
    return table[i][j] + table.T[j, i] + table[:, j][i]


@kernel
def _part(pair, fresh):
    table, counts = pair
    row = table[1]
    if fresh:
        row = row + counts
    return row[1:], pair.counts


@kernel
def _through(table, counts, fresh):
    return _part(Pair(table, counts), fresh), _part(Pair(table * 2, counts * 2), fresh)


def test_indices_and_powers_are_pythons():
    rng = np.random.default_rng(0)
    for i, j in rng.integers(-3, 3, (30, 2)):
        table, counts = rng.integers(-9, 9, (3, 5)) / 2, rng.integers(0, 9, 4)
        expected = table.copy(), counts.copy()
        assert _indexed(table, counts, i, j) == _indexed.py_func(*expected, i, j)
        assert (table == expected[0]).all() and (counts == expected[1]).all()


def test_parts_of_arguments_outlive_the_call_and_are_then_let_go():
    table, counts = np.arange(6.0).reshape(2, 3), np.arange(3)
    _through(table, counts, False)
    before = sys.getrefcount(table), sys.getrefcount(counts)
    results = [_through(table, counts, fresh) for fresh in (False, True) * 20]
    values = [[list(part) for parts in result for part in parts] for result in results]
    assert values[::2] == [[[4, 5], [0, 1, 2], [8, 10], [0, 2, 4]]] * 20
    assert values[1::2] == [[[5, 7], [0, 1, 2], [10, 14], [0, 2, 4]]] * 20
    del results
    assert (sys.getrefcount(table), sys.getrefcount(counts)) == before
