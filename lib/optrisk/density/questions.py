"""The further columns that `--below`, `--above` and `--quantile` ask for."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from optrisk.density import chances
from optrisk.density.units import DOUBLING
from optrisk.errors import InputError

ENDS = ["", "_low", "_high"]
_DECIMALS = 10  # Requests that agree so far share a column.
_ANSWERS = {
    "below": chances.probabilities_below,
    "above": chances.probabilities_above,
    "quantile": chances.return_quantiles,
}


@dataclass(frozen=True)
class Questions:
    points: dict[str, list[float]]  # The returns or levels asked for, by keyword.

    @classmethod
    def checked(cls, **asked: ArrayLike) -> "Questions":
        return cls({kind: own for kind in _ANSWERS if (own := _checked(kind, asked[kind]))})

    @property
    def names(self) -> list[str]:
        return [_name(kind, point) for kind, points in self.points.items() for point in points]

    def answered(self, metrics: pd.DataFrame, curves: chances.Curves) -> pd.DataFrame:
        """`metrics` with each answer and its band. A decile keeps its column, and gains a band."""
        if not self.points:
            return metrics
        columns: dict[str, np.ndarray] = {}
        for kind, points in self.points.items():
            unknown = np.full((len(ENDS), len(metrics), len(points)), np.nan)
            found = np.array(_ANSWERS[kind](curves, points)) if curves else unknown
            for place, point in enumerate(points):
                names = (_name(kind, point) + end for end in ENDS)
                columns |= dict(zip(names, found[:, :, place], strict=True))
        new = {name: values for name, values in columns.items() if name not in metrics}
        return pd.concat([metrics, pd.DataFrame(new, metrics.index)], axis=1)


def _checked(kind: str, given: ArrayLike) -> list[float]:
    if isinstance(given, tuple) and not given:
        return []
    try:
        points = np.unique(np.array(given, dtype=float).round(_DECIMALS))
    except (TypeError, ValueError):
        points = np.array([np.nan])
    if kind == "quantile":
        is_sound, form = (points > 0) & (points < 1), "a probability between 0 and 1, such as 0.05"
    else:
        is_sound = (points > -1) & (points <= DOUBLING)
        form = "a return above -1 and at most 1, such as -0.2 for a fall of 20%"
    if not is_sound.all():
        raise InputError(f"--{kind} (in Python, {kind}=) takes {form}, not {given!r}.")
    return points.tolist()


def _name(kind: str, point: float) -> str:
    """In percent, and valid in R and Stata: below_minus_20, above_plus_2_5, q5."""
    percent = np.format_float_positional(abs(100 * point), _DECIMALS - 2, trim="-")
    sign = "minus_" if point < 0 else "plus_" if point > 0 else ""
    return ("q" if kind == "quantile" else f"{kind}_{sign}") + percent.replace(".", "_")
