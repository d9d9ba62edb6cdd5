"""Densities at fixed horizons, from one method's densities at the listed expiries.

They need no quotes, so stored densities serve as well as fresh ones. See docs/surfaces.md.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from optrisk.arrays import Floats, Ints
from optrisk.density.bands import NORMAL_95, banded_curves, carried, metric_bands
from optrisk.density.columns import DAY_KEYS, EVENT_COLUMNS, HORIZON_KEYS, HORIZON_SCHEMA
from optrisk.density.events import days_ahead, implied_moves
from optrisk.density.horizon_market import market_between
from optrisk.density.implied_metrics import IMPLIED_METRICS, implied_metrics
from optrisk.density.maturities import Found, Maturities
from optrisk.density.metrics import METRICS, risk_metrics
from optrisk.density.quality import QUALITIES
from optrisk.density.quantile_maps import standardise
from optrisk.errors import FitError, InputError
from optrisk.market.conventions import US_INDICES, VOLATILITY_INDICES
from optrisk.market.tables import DAYS_PER_YEAR

REACH = (0.5, 2.0)  # The least and greatest horizon, over the first and last expiry's days.
MOST_HORIZONS = 1_000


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
    reach: Sequence[float] = REACH,
) -> Horizons:
    """`metrics` and `curves` are one method's fitted chains, row for row, at this `tail_level`."""
    horizons, ahead = checked_horizons(days), days_ahead(earnings)
    listed, errors = metrics["days"].to_numpy(), _volatility_errors(metrics)
    is_pooled = (metrics["pooled"] > 0).to_numpy()
    asked, reasons, moves, found = [], [], [], list[Found]()
    for underlying, date, rows in _surfaces(metrics if curves else metrics[:0]):
        event_days = [day for day in ahead(underlying, date) if day <= reach[1] * listed[rows[-1]]]
        maturities = Maturities(
            listed[rows],
            partial(_curves_of, curves, rows),
            errors[rows],
            event_days,
            is_pooled[rows].any(),
            may_announce=underlying not in US_INDICES | VOLATILITY_INDICES,
        )
        # Each expiry of a volatility index is on another future.
        least, most = (1.0, 1.0) if underlying in VOLATILITY_INDICES else reach
        for horizon in horizons:
            asked.append((rows[0], horizon))
            try:
                _check_reach(horizon, listed[rows], least, most)
                one = maturities.at(horizon)
                found.append(one._replace(near=rows[one.near], far=rows[one.far]))
                reasons.append("")
            except FitError as error:
                reasons.append(str(error))
        if event_days:
            moves += [(rows[0], *move) for move in implied_moves(maturities.terms)]
    keys = _keyed(metrics, asked, ["days"])[HORIZON_KEYS]
    failed = np.array(reasons, str) != ""
    events = _keyed(metrics, moves, ["ahead", *EVENT_COLUMNS[-3:]])
    events["earnings_date"] = events["date"] + pd.to_timedelta(events["ahead"], "D")
    return Horizons(
        *_measured(keys[~failed].reset_index(drop=True), found, metrics, dividends, tail_level),
        keys.assign(reason=pd.array(reasons, "str"))[failed],
        events[EVENT_COLUMNS],
    )


def _curves_of(curves: Mapping[str, Sequence[Floats]], rows: Ints, index: int) -> Floats:
    return carried({name: own[rows[index]] for name, own in curves.items()})


def _surfaces(metrics: pd.DataFrame) -> Iterator[tuple[str, pd.Timestamp, Ints]]:
    """Each underlying and date, and its rows by rising maturity."""
    days = metrics["days"].to_numpy()
    for (underlying, date), rows in metrics.groupby(DAY_KEYS, sort=False).indices.items():
        yield underlying, date, rows[np.argsort(days[rows], kind="stable")]


def _volatility_errors(metrics: pd.DataFrame) -> Floats:
    """Relative ones, from the band of VaR; zero without it."""
    error = (metrics["var_high"] - metrics["var_low"]) / (2 * NORMAL_95)
    return (error / (metrics["q90"] - metrics["q10"])).fillna(0.0).clip(upper=0.25).to_numpy()


def _check_reach(horizon: float, listed: Floats, least: float, most: float) -> None:
    # A morning expiry counts as its day.
    if not least * np.floor(listed[0]) <= horizon <= most * np.ceil(listed[-1]):
        side = "before the first" if horizon < listed[0] else "after the last"
        raise FitError(f"the horizon is too far {side} fitted expiry. Choose one nearer to it")


def _keyed(metrics: pd.DataFrame, rows: list[tuple], names: list[str]) -> pd.DataFrame:
    """Rows of a position in `metrics` and further values, under that position's day and method."""
    table = np.array(rows, float).reshape(-1, 1 + len(names))
    keys = metrics[[*DAY_KEYS, "method"]].iloc[table[:, 0].astype(int)].reset_index(drop=True)
    return keys.assign(**dict(zip(names, table[:, 1:].T, strict=True)))


def _measured(
    keys: pd.DataFrame,
    found: list[Found],
    listed: pd.DataFrame,
    dividends: pd.DataFrame | None,
    tail_level: float,
) -> tuple[pd.DataFrame, dict[str, list[Floats]]]:
    near_rows, far_rows, weight, error = np.array([one[1:] for one in found]).reshape(-1, 4).T
    near, far = (
        listed.iloc[rows.astype(int)].reset_index(drop=True) for rows in (near_rows, far_rows)
    )
    market = market_between(keys, near, far, dividends)
    growth, shift, years = (
        market.pop("growth"),
        market.pop("shift"),
        keys[["days"]].to_numpy(copy=True) / DAYS_PER_YEAR,
    )
    strikes = {
        name: (1 - weight) * near[name].to_numpy() + weight * far[name].to_numpy()
        for name in ("lowest_strike", "highest_strike")
    }
    quoted = np.column_stack(list(strikes.values())) / market["spot"][:, None]
    curves, table = (
        dict[str, list[Floats]](),
        np.empty((len(found), len(METRICS + IMPLIED_METRICS))),
    )
    for row, one in enumerate(found):
        standardise(one.curves[0], one.curves[1])
        own = banded_curves(one.curves, growth[row], one.error, shift[row])
        for name, values in own.items():
            curves.setdefault(name, []).append(values)
        density = own["x"][None], own["pdf"][None], years[row]
        table[row, : len(METRICS)] = risk_metrics(*density, tail_level)
        table[row, len(METRICS) :] = implied_metrics(*density, quoted[row, None])
    measured = pd.DataFrame(table, columns=METRICS + IMPLIED_METRICS)
    ranks = [side["quality"].map(list(QUALITIES).index).to_numpy(int) for side in (near, far)]
    further = {
        "quotes": near["quotes"] + far["quotes"] * (near_rows != far_rows),
        "near_days": near["days"],
        "far_days": far["days"],
        "quality": pd.array(np.array(list(QUALITIES))[np.minimum(*ranks)], "str"),
    }
    with np.errstate(all="ignore"):  # An undetermined moment's band may be endless.
        bands = metric_bands(measured, [near, far], weight, error, shift)
    columns = pd.DataFrame(market | strikes | bands | further)
    return pd.concat([keys, measured, columns], axis=1)[HORIZON_SCHEMA.names], curves
