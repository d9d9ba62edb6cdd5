"""Shorten the first run: a second process compiles the search while this one compiles the rest."""

import subprocess
import threading
from functools import cache
from typing import Any

import numpy as np
from numba import typeof, types
from numba.core.compiler_lock import global_compiler_lock

from optrisk.density.implied_metrics import implied_metrics
from optrisk.density.methods.joint.chain import average, fit_alone, likelihood_at
from optrisk.density.methods.joint.mass import Mass
from optrisk.density.methods.joint.model import Curve
from optrisk.density.methods.joint.noise import Misses, Noise, NoisePrior
from optrisk.density.methods.joint.prior import MIXTURE, Prior
from optrisk.density.methods.joint.screening import ChainTerms, Quotes
from optrisk.density.methods.joint.search import refit
from optrisk.density.methods.joint.solver import Mode, Point
from optrisk.density.metrics import risk_metrics
from optrisk.numerics import second_process

_LOCK = threading.Lock()


def prepare() -> None:
    """Start the second process, unless the search is compiled already."""
    with _LOCK:
        _helper()


def get_ready(will_pool: bool) -> None:
    """Wait for the search, and meanwhile compile what follows it."""
    with _LOCK:
        if (helper := _helper()) and helper.returncode is None:
            pooling = (likelihood_at, refit) if will_pool else ()
            for kernel in (average, risk_metrics, implied_metrics, *pooling):
                if helper.poll() is None:
                    _compile(kernel)
            second_process.finish(helper)


@cache
def _helper() -> subprocess.Popen | None:
    kernel: Any = fit_alone
    return None if kernel.is_stored(signatures()[kernel]) else second_process.start(compile_search)


def compile_search() -> None:
    """The solver comes first. By then the other process has the premia, for the market's sake."""
    solver: Any = refit
    with global_compiler_lock:  # As for a call from a kernel, which needs no machine code.
        solver.get_call_template(signatures()[refit], {})
    _compile(fit_alone)


def _compile(kernel: Any) -> None:
    kernel.compile(signatures()[kernel])


def signatures() -> dict[Any, tuple[Any, ...]]:
    """The types of the kernels' arguments, from empty examples."""
    floats, table = np.zeros(0), np.zeros((0, 0))
    ints, bools = floats.astype(np.int64), floats.astype(bool)
    terms = ChainTerms(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, True, floats, floats)
    quotes = Quotes(
        floats, floats, ints, bools, ints, floats, floats, floats, floats, floats, True, 0.0
    )
    curve, mass = (
        Curve(0.0, floats, floats, floats, floats, floats, floats),
        Mass(0.0, 0.0, 0.0, 0.0),
    )
    point = Point(floats, 0.0, curve, mass, floats, floats)
    mode = Mode(point, table, Misses(0.0, floats, floats, floats, floats), table, 0.0, True)
    modes = types.ListType(typeof(mode))
    about_one = 0, quotes, NoisePrior(floats, 0.0, 0.0, 0.0), Noise(0.0, 0.0, 0.0)
    examples = {
        fit_alone: (floats, bools, floats, floats, terms, MIXTURE),
        average: (modes, floats, 0, quotes, 0.0, 0.0, table, table, floats, bools),
        risk_metrics: (table, table, floats, 0.0),
        implied_metrics: (table, table, floats, table),
        likelihood_at: (modes, *about_one),
        refit: (modes, *about_one, Prior(floats, table, 0.0, floats)),
    }
    return {
        kernel: tuple(one if one is modes else typeof(one) for one in arguments)
        for kernel, arguments in examples.items()
    }
