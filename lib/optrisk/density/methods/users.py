"""A user's own method: a function from one chain's frame to `x, pdf`."""

import pkgutil
import traceback
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from optrisk.density.batch import Fits
from optrisk.density.method import Method
from optrisk.density.metrics import normalise
from optrisk.errors import FitError, InputError
from optrisk.market.tables import SCHEMAS
from optrisk.options.chains import Chains

FARTHEST_MEAN = 0.25  # From the forward, as a share of it.


def users_function(method: Method) -> Callable[..., Any]:
    in_notebook = method.name.startswith("__main__:")
    file = "the running program" if in_notebook else method.users_code()[0]
    try:
        function = pkgutil.resolve_name(method.name)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"Method {method.name} cannot be loaded from {file}. {cause}") from error
    if not callable(function):
        raise InputError(f"Method {method.name} is not a function.")
    return function


def fit(chain: Chains, *, function: Callable[..., Any], reserved: Collection[str]) -> Fits:
    """Call `function` on a batch of one chain, and check its answer."""
    terms = {name: getattr(chain, name)[0] for name in ("forward", "discount", "years")}
    quotes = chain.quotes.filter(SCHEMAS["quotes"].names).reset_index(drop=True)
    try:
        return _checked(function(quotes.assign(mid=chain.mid, **terms)), chain, reserved)
    except (FitError, MemoryError):
        raise
    except Exception as error:
        # A function with the wrong arguments is never entered.
        entered = traceback.extract_tb(error.__traceback__)[1:2]
        where = "".join(f" ({Path(one.filename).name}, line {one.lineno})" for one in entered)
        raise FitError(f"{type(error).__name__}: {error}{where}") from error


def _checked(answer: Any, chain: Chains, reserved: Collection[str]) -> Fits:
    if not isinstance(answer, tuple | list) or len(answer) not in (2, 3):
        raise FitError("the function must return x, pdf, and may add a dict of further columns")
    x, pdf = (np.array(values, dtype=float) for values in answer[:2])
    if x.ndim != 1 or x.shape != pdf.shape or len(x) < 3:
        raise FitError("x and pdf must be flat arrays of the same length, with 3 points or more")
    if not (np.isfinite([x, pdf]).all() and pdf.max() > 0):
        raise FitError("x and pdf must be finite, and pdf positive somewhere")
    if x[0] < 0 or (np.diff(x) <= 0).any():
        raise FitError("x is S_T/S, so it must rise strictly and cannot be negative")
    mean = np.trapezoid(x * normalise(x, pdf)[0], x)
    if abs(mean * chain.spot[0] / chain.forward[0] - 1) > FARTHEST_MEAN:
        raise FitError("the density's mean is far from the forward; x must be S_T/S, not a price")
    further = answer[2] if len(answer) == 3 else {}
    if not isinstance(further, Mapping):
        raise FitError("further columns must come as a dict of numbers")
    columns = {str(name): np.array([float(value)]) for name, value in further.items()}
    if taken := [name for name in columns if name in reserved]:
        raise FitError(f"the column name {taken[0]} is taken; choose another")
    return Fits([""], x[None], pdf[None], columns=columns)
