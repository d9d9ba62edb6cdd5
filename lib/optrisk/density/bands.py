"""Carry bands over to a density that is made from others, and widen them for what that adds."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from optrisk.arrays import Bools, Floats
from optrisk.density.columns import CURVES, Columns
from optrisk.density.metrics import NORMAL_95, cumulative
from optrisk.density.quality import DECILES_APART

# What a relative error of the standard deviation, between or beyond expiries, goes with.
SKEW_ERROR, KURT_ERROR = 2.0, 3.0
CDF_BAND = slice(4, 6)  # Of the `carried` rows.
CORRELATION = 0.25  # Of the errors of two adjacent expiries.


def carried(curves: dict[str, Floats]) -> Floats:
    """Rows x and pdf, then any bands in forms that suit the same quantile of another density."""
    x, pdf = curves["x"], curves["pdf"]
    if "cdf_low" not in curves:
        return np.array([x, pdf])
    cdf, positive = cumulative(x, pdf), np.where(pdf > 0, pdf, 1.0)
    ratios = curves["pdf_low"] / positive, curves["pdf_high"] / positive
    return np.array([x, pdf, *ratios, cdf - curves["cdf_low"], curves["cdf_high"] - cdf])


def banded_curves(
    rows: Floats, mean: float, error: float = 0.0, shift: float = 0.0
) -> dict[str, Floats]:
    """Back from `carried` rows with a mean of one, to curves with this `mean`.

    `error` is relative to the width of the density, and `shift` to its mean.
    """
    x, pdf = rows[0] * mean, rows[1] / mean
    if len(rows) == 2:
        return {"x": x, "pdf": pdf}
    cdf = cumulative(x, pdf)
    score = ndtri(np.clip(cdf, 1e-9, 1 - 1e-9))
    of_pdf = NORMAL_95 * error * np.hypot(1.0, score**2 - 1)
    of_cdf = error * np.hypot(0.5, score) * np.exp(-0.5 * score**2) / np.sqrt(2 * np.pi)
    of_cdf = NORMAL_95 * np.hypot(of_cdf, shift * x * pdf)
    low, high = cdf - np.hypot(rows[4], of_cdf), cdf + np.hypot(rows[5], of_cdf)
    bands = (
        pdf * np.maximum(1 - np.hypot(1 - rows[2], of_pdf), 0.0),
        pdf * (1 + np.hypot(rows[3] - 1, of_pdf)),
        np.maximum.accumulate(np.maximum(low, 0.0)),
        np.minimum.accumulate(np.minimum(high, 1.0)[::-1])[::-1],
    )
    return dict(zip(CURVES, (x, pdf, *bands), strict=True))


def averaging_of(weight: Floats, is_shared: Bools) -> Floats:
    """By what factor a blend shrinks its two sides' errors, unless they have one cause."""
    return np.where(is_shared, 1.0, np.sqrt(1 - 2 * (1 - CORRELATION) * weight * (1 - weight)))


def metric_bands(
    found: Columns,
    sides: list[Columns],
    weight: Floats,
    error: Floats,
    shift: Floats,
    averaging: Floats | float = 1.0,
) -> dict[str, Floats]:
    """The bands of `found`, from the metrics of the near and the far expiry of each row."""
    bands = {}
    for name in ("var", "es", "vol", "skew", "kurt"):
        value, units = _scaled(name, found[name]), [np.ones(len(weight))] * 2
        if name in ("var", "es"):  # Their errors grow with the width of the density.
            units = [_width(found) / _width(side) for side in sides]
            added = np.hypot(error * np.hypot(value + found["q50"], 0.5 * _width(found)), shift)
        else:
            added = error * {"vol": 1.0, "skew": SKEW_ERROR, "kurt": KURT_ERROR}[name]
        for end, sign in (("low", -1), ("high", 1)):
            near, far = (
                unit * (_scaled(name, side[f"{name}_{end}"]) - _scaled(name, side[name]))
                for side, unit in zip(sides, units, strict=True)
            )
            reach = np.hypot(averaging * ((1 - weight) * near + weight * far), NORMAL_95 * added)
            bands[f"{name}_{end}"] = _SCALES[name][1](value + sign * reach)
    return bands


# To and from the scale on which a metric's error is nearly normal.
_SCALES: dict[str, tuple[Callable, Callable]] = {
    **dict.fromkeys(["var", "es"], (np.asarray, lambda loss: np.minimum(loss, 1.0))),
    **dict.fromkeys(["vol", "kurt"], (np.log, np.exp)),
    "skew": (np.arcsinh, np.sinh),
}


def _scaled(name: str, values: Floats) -> Floats:
    return _SCALES[name][0](values)


def _width(metrics: Columns) -> Floats:
    return np.maximum((metrics["q90"] - metrics["q10"]) / DECILES_APART, 1e-9)
