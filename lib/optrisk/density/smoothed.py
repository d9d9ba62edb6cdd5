"""Wider bands for chains that were made from implied volatilities.

A vendor's smoothing moves all of a surface's points together, so their scatter cannot show it.
"""

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.bands import banded_curves, carried, metric_bands
from optrisk.density.columns import Columns

ERROR = 0.045  # Of the density's width; benchmarks/studies/smoothed_surfaces.py measures it.


def widen_bands(columns: Columns, curves: dict[str, Floats]) -> None:
    rows = np.flatnonzero(columns["smoothed"])
    if "cdf_low" not in curves or not len(rows):
        return
    found, none = {name: column[rows] for name, column in columns.items()}, np.zeros(len(rows))
    with np.errstate(all="ignore"):  # Failed fits may hold anything.
        for name, band in metric_bands(found, [found, found], none, none + ERROR, none).items():
            columns[name][rows] = band
        for row in rows:
            own = carried({name: curve[row] for name, curve in curves.items()})
            for name, curve in banded_curves(own, 1.0, ERROR).items():
                curves[name][row] = curve
