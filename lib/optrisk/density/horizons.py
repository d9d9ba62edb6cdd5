"""Densities at fixed horizons, from one method's densities at the listed expiries.

They need no quotes, so stored densities serve as well as fresh ones. See docs/surfaces.md.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from optrisk.arrays import Floats, Ints
from optrisk.density.bands import CDF_BAND, averaging_of, banded_curves, carried, metric_bands
from optrisk.density.columns import (
    DAY_KEYS,
    EVENT_COLUMNS,
    HORIZON_KEYS,
    HORIZON_NUMBERS,
    HORIZON_SCHEMA,
    NUMBERS,
    Columns,
)
from optrisk.density.events import announcements_ahead, implied_moves
from optrisk.density.horizon_market import market_between
from optrisk.density.implied_metrics import IMPLIED_METRICS, implied_metrics
from optrisk.density.maturities import Found, Maturities
from optrisk.density.metrics import METRICS, NORMAL_95, risk_metrics
from optrisk.density.quality import QUALITIES
from optrisk.density.quantile_maps import standardise
from optrisk.density.term_structure import MOST_REACH
from optrisk.errors import FitError, InputError
from optrisk.market.conventions import VOLATILITY_INDICES
from optrisk.market.tables import DAYS_PER_YEAR

REACH = (0.5, MOST_REACH)  # The least and greatest horizon, over the first and last expiry's days.
FUTURES_REACH = (0.8, 1.25)
MOST_HORIZONS = 1_000
MOST_VOL_ERROR = 0.25
_USED = [
    name
    for name in NUMBERS
    if name in HORIZON_NUMBERS or name in ("days", "pooled", "futures", "smoothed")
]


@dataclass
class Horizons:
    metrics: pd.DataFrame  # A row for each underlying, date and horizon.
    curves: dict[str, list[Floats]]  # `x`, `pdf` and any bands, in the order of `metrics`.
    skipped: pd.DataFrame  # Every other horizon of a day with a fitted chain, with its reason.
    events: pd.DataFrame  # The implied move of each announcement.

    @property
    def densities(self) -> pd.DataFrame:
        return self.metrics[HORIZON_KEYS].assign(**self.curves)


def checked_horizons(days: Sequence[float]) -> list[float]:
    """Each once, rising."""
    try:
        horizons = np.unique(np.array(days, float))
    except (TypeError, ValueError):
        horizons = np.array([np.nan])
    if not np.all((horizons > 0) & np.isfinite(horizons)):
        raise InputError(
            f"A horizon is a positive number of calendar days, such as 30, not {days}."
        )
    if len(horizons) > MOST_HORIZONS:
        raise InputError(f"At most {MOST_HORIZONS:,} horizons can be asked for at once.")
    return horizons.tolist()


def at_horizons(
    metrics: pd.DataFrame,
    curves: Mapping[str, Sequence[Floats]],
    days: Sequence[float],
    *,
    earnings: pd.DataFrame | None = None,
    dividends: pd.DataFrame | None = None,
    tail_level: float = 0.1,
    reach: Sequence[float] | None = None,
) -> Horizons:
    """`metrics` and `curves` are one method's fitted chains, row for row, at this `tail_level`.

    `reach` takes the place of `REACH`.
    """
    horizons, ahead = checked_horizons(days), announcements_ahead(earnings)
    numbers = {name: metrics[name].to_numpy(float) for name in _USED}
    listed, errors = numbers["days"], _volatility_errors(numbers)
    asked, reasons, moves, found = [], [], [], list[Found]()
    for underlying, date, rows in _surfaces(metrics if curves else metrics[:0]):
        is_future = bool(numbers["futures"][rows[0]])
        announcements = ahead(underlying, date, is_future)
        # The variances of different futures lie on no common curve.
        pooled = (numbers["pooled"][rows] > 0) & (not is_future)
        own = partial(_curves_of, curves, rows)
        maturities = Maturities(listed[rows], own, errors[rows], announcements, pooled)
        least, most = reach or (FUTURES_REACH if is_future else REACH)
        if underlying in VOLATILITY_INDICES:  # Nor do its forwards follow from a carry.
            least = most = 1.0
        for horizon in horizons:
            asked.append((rows[0], horizon))
            try:
                _check_reach(horizon, listed[rows], least, most)
                one = _sound(maturities, horizon)
                found.append(one._replace(near=rows[one.near], far=rows[one.far]))
                reasons.append("")
            except FitError as error:
                reasons.append(str(error))
        if announcements.days:
            moves += [(rows[0], *move) for move in implied_moves(maturities.terms)]
    keys, failed = _keyed(metrics, asked, ["days"]), np.array(reasons, str) != ""
    events = _keyed(metrics, moves, ["ahead", *EVENT_COLUMNS[-3:]])
    events["earnings_date"] = events["date"] + events["ahead"].astype("timedelta64[D]")
    given = {name: column[~failed] for name, column in keys.items()}
    numbers["quality"] = np.array(list(map(list(QUALITIES).index, metrics["quality"].tolist())))
    measured, found_curves = _measured(given, found, numbers, dividends, tail_level)
    keys["reason"] = pd.array(reasons, "str")
    return Horizons(
        pd.DataFrame({name: (given | measured)[name] for name in HORIZON_SCHEMA.names}),
        found_curves,
        pd.DataFrame({name: keys[name][failed] for name in [*HORIZON_KEYS, "reason"]}),
        pd.DataFrame({name: events[name] for name in EVENT_COLUMNS}),
    )


def _sound(maturities: Maturities, horizon: float) -> Found:
    """A user's method may give densities of any form, and one of them must not stop a run."""
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
        found = maturities.at(horizon)
        if np.isfinite(found.curves).all() and (np.diff(found.curves[0]) > 0).all():
            return found
    raise FitError("the densities of the expiries around it cannot be interpolated")


def _curves_of(curves: Mapping[str, Sequence[Floats]], rows: Ints, index: int) -> Floats:
    return carried({name: own[rows[index]] for name, own in curves.items()})


def _surfaces(metrics: pd.DataFrame) -> Iterator[tuple[str, pd.Timestamp, Ints]]:
    """Each underlying and date, and its rows by rising maturity."""
    days = metrics["days"].to_numpy()
    for (underlying, date), rows in metrics.groupby(DAY_KEYS, sort=False).indices.items():
        yield underlying, date, rows[np.argsort(days[rows], kind="stable")]


def _volatility_errors(metrics: Columns) -> Floats:
    """Relative ones, from the band of VaR; zero without it."""
    error = (metrics["var_high"] - metrics["var_low"]) / (2 * NORMAL_95)
    return np.minimum(np.nan_to_num(error / (metrics["q90"] - metrics["q10"])), MOST_VOL_ERROR)


def _check_reach(horizon: float, listed: Floats, least: float, most: float) -> None:
    # A morning expiry counts as its day.
    if not least * np.floor(listed[0]) <= horizon <= most * np.ceil(listed[-1]):
        side = "before the first" if horizon < listed[0] else "after the last"
        raise FitError(f"the horizon is too far {side} fitted expiry. Choose one nearer to it")


def _keyed(metrics: pd.DataFrame, rows: list[tuple], names: list[str]) -> Columns:
    """Rows of a position in `metrics` and further values, with that position's day and method."""
    positions, *values = np.array(rows, float).reshape(-1, 1 + len(names)).T
    keys = {name: metrics[name].array.take(positions.astype(int)) for name in [*DAY_KEYS, "method"]}
    return keys | dict(zip(names, values, strict=True))


def _measured(
    keys: Columns,
    found: list[Found],
    listed: Columns,
    dividends: pd.DataFrame | None,
    tail_level: float,
) -> tuple[Columns, dict[str, list[Floats]]]:
    """The metrics and curves at each horizon. In `listed`, `quality` is a place in `QUALITIES`."""
    *sides, weight, error = np.array([one[1:] for one in found]).reshape(-1, 4).T
    near, far = ({name: listed[name][rows.astype(int)] for name in listed} for rows in sides)
    columns = market_between(keys, near, far, dividends)
    for name in ("lowest_strike", "highest_strike"):
        columns[name] = (1 - weight) * near[name] + weight * far[name]
    quoted = np.column_stack([columns["lowest_strike"], columns["highest_strike"]])
    quoted /= columns["spot"][:, None]
    qualities = np.array(list(QUALITIES))[np.minimum(near["quality"], far["quality"]).astype(int)]
    averaging = averaging_of(
        weight, (near["smoothed"] > 0) | np.isin(qualities, ["spot", "forward"])
    )
    curves: dict[str, list[Floats]] = {}
    table = np.empty((len(found), len(METRICS + IMPLIED_METRICS)))
    for row, one in enumerate(found):
        standardise(one.curves[0], one.curves[1])
        one.curves[CDF_BAND] *= averaging[row]
        own = banded_curves(one.curves, columns["growth"][row], one.error, columns["shift"][row])
        for name, values in own.items():
            curves.setdefault(name, []).append(values)
        density = own["x"][None], own["pdf"][None], keys["days"][row, None] / DAYS_PER_YEAR
        table[row, : len(METRICS)] = risk_metrics(*density, tail_level)
        table[row, len(METRICS) :] = implied_metrics(*density, quoted[row, None])
    columns |= dict(zip(METRICS + IMPLIED_METRICS, table.T, strict=True))
    with np.errstate(all="ignore"):  # An undetermined moment's band may be endless.
        columns |= metric_bands(columns, [near, far], weight, error, columns["shift"], averaging)
    return columns | {
        "quotes": near["quotes"] + far["quotes"] * (sides[0] != sides[1]),
        "near_days": near["days"],
        "far_days": far["days"],
        "quality": pd.array(qualities, "str"),
    }, curves
