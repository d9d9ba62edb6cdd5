"""`joint`: one arbitrage-free fit to a day's calls and puts, with bands.

See docs/joint.md for one expiry, and docs/surfaces.md for how they are fitted together.
"""

from functools import partial
from itertools import pairwise

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.batch import Fits, reasons_for
from optrisk.density.columns import CURVES
from optrisk.density.events import Ahead
from optrisk.density.methods.joint.chain import FITTED, REASONS
from optrisk.density.methods.joint.day import Result, fit_day
from optrisk.density.methods.joint.expiry import Expiry
from optrisk.density.methods.joint.first_run import get_ready, prepare
from optrisk.density.methods.joint.screening import ChainTerms
from optrisk.options.chains import Chains

__all__ = ["fit", "prepare"]


def fit(chains: Chains, *, tail_level: float, separate: bool, ahead: Ahead) -> Fits:
    """Fit each day's chains. The bands for `var` and `es` are those at `tail_level`."""
    get_ready(will_pool=not separate and len(chains) > 1)
    results: list[Result] = []
    days = np.arange(len(chains) + 1) if separate else chains.day_starts
    underlyings, dates = chains.underlying, chains.date
    for first, stop in pairwise(days.tolist()):
        expiries = [_expiry(chains, i, brief=stop - first > 1) for i in range(first, stop)]
        fitted = fit_day(
            [expiry for expiry in expiries if expiry.code == FITTED],
            partial(ahead, underlyings[first], dates[first], bool(chains.own_future[first])),
            in_order=not chains.own_future[first],
            tail_level=float(tail_level),
        )
        results += [
            fitted.get(one) or Result.blank(len(one.quotes.row), one.code) for one in expiries
        ]
    stacked = {
        name: np.array([getattr(one, name) for one in results])
        for name in ("curves", "bands", "code", "forward", "pooled")
    }
    unit = (chains.forward / chains.spot)[:, None]
    factors = unit, 1 / unit, 1 / unit, 1 / unit, 1, 1
    curves = {name: stacked["curves"][:, row] * factors[row] for row, name in enumerate(CURVES)}
    prices = np.concatenate([one.prices for one in results])
    columns = {
        "forward": chains.forward * stacked["forward"],
        "pooled": stacked["pooled"].round(3),
    }
    return Fits(
        reasons_for(stacked["code"], REASONS),
        x=curves.pop("x"),
        pdf=curves.pop("pdf"),
        prices=prices * (chains.forward * chains.discount)[chains.chain_of_quote],
        screened=np.concatenate([one.screened for one in results]),
        columns=columns | _band_columns(stacked["bands"], unit, chains.years),
        curves=curves,
    )


def _expiry(chains: Chains, i: int, brief: bool) -> Expiry:
    rows = slice(chains.starts[i], chains.starts[i + 1])
    due = slice(chains.dividend_starts[i], chains.dividend_starts[i + 1])
    terms = ChainTerms(
        chains.spot[i],
        chains.years[i],
        chains.rate[i],
        chains.forward[i],
        chains.forward_error[i],
        chains.discount[i],
        chains.american[i],
        chains.dividend_times[due],
        chains.dividend_amounts[due],
    )
    quoted = chains.strike[rows], chains.is_call[rows], chains.bid[rows], chains.ask[rows]
    return Expiry(quoted, terms, brief)


def _band_columns(bands: Floats, unit: Floats, years: Floats) -> dict[str, Floats]:
    """From the scales of `summarise` to those of the metrics; `unit` is the forward over spot."""
    with np.errstate(all="ignore"):  # An undetermined moment's band may be endless.
        ends = {
            "var": 1 - unit * np.exp(bands[:, ::-1, 0]),
            "es": 1 - unit * np.exp(bands[:, ::-1, 1]),
            "vol": unit * np.exp(bands[:, :, 2]) / np.sqrt(years)[:, None],
            "skew": np.sinh(bands[:, :, 3]),
            "kurt": np.exp(bands[:, :, 4]),
        }
    return {
        f"{name}_{end}": band[:, side]
        for name, band in ends.items()
        for side, end in enumerate(("low", "high"))
    }
