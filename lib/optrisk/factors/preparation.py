"""Turn raw characteristics into instruments: rank them, fill their gaps and lag them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from optrisk.arrays import Floats, Ints
from optrisk.errors import InputError, InsufficientData
from optrisk.factors.lags import AssetRows, Calendar
from optrisk.factors.panel import checked_names, column_of, listing, numbers
from optrisk.factors.ranks import CrossSections
from optrisk.factors.sample import check_count

MAX_LAG = 1000


def prepare_panel(
    frame: pd.DataFrame,
    *,
    time: str,
    characteristics: Sequence[str],
    entity: str | Sequence[str] | None = None,
    rank: bool = True,
    fill: bool = True,
    carry: int = 0,
    lag: int = 0,
    calendar: Calendar = None,
) -> pd.DataFrame:
    """A frame with the same rows and columns, whose `characteristics` are ready for `fit_ipca`.

    The steps run in the order carry, rank, fill, lag. So a row's result depends only on rows that
    are at least `lag` periods older, and never on a return.

    Args:
        time: The column or index level of periods.
        entity: The columns or index levels that name the asset. `carry` and `lag` need them.
        rank: Replace values by their ranks within the period, scaled to [-0.5, 0.5].
        fill: Replace a missing value by the middle of its period: zero among ranks, else the
            median. Without ranks, a characteristic that a whole period lacks stays missing.
        carry: First replace a missing value by the asset's latest, if at most so many periods old.
        lag: Give each row its asset's characteristics from exactly so many periods before. They
            are missing if the asset has no row then.
        calendar: What a period is: "year", "quarter", "month", "week", "weekday" or "day"; or a
            list of all periods, such as trading days. Numbered periods and pandas' need none.
    """
    names = checked_names(characteristics)
    check_count("lag", lag, 0, MAX_LAG)
    check_count("carry", carry, 0, MAX_LAG)
    keys = [] if entity is None else [entity] if isinstance(entity, str) else list(entity)
    if taken := [name for name in names if name in (time, *keys)]:
        raise InputError(f"{listing(taken)} names the period or the asset, and cannot be prepared.")
    sections = CrossSections(column_of(frame, time))
    if lag or carry:
        if not keys:
            raise InputError("To lag or carry values, give the entity: the column of assets.")
        assets = pd.DataFrame({key: column_of(frame, key).array for key in keys})
        history = AssetRows(assets, sections, calendar)
    recent = [history.earlier(age) for age in range(1, carry + 1)]
    sources = history.earlier(lag) if lag else None
    if sources is not None and not (sources >= 0).any():
        raise InsufficientData(
            f"No asset has two rows that are {lag} apart in this calendar. Check the calendar, and "
            f"that {listing(keys)} names the same asset in every period."
        )

    prepared = frame.copy(deep=False)
    for name in names:
        values = _carried(numbers(column_of(frame, name)), recent)
        if rank:
            values = sections.ranks(values, 0.0 if fill else np.nan)
        elif fill:
            values = sections.filled(values)
        if sources is not None:
            values = _taken(values, sources)
        prepared[name] = pd.Series(values, frame.index, copy=False)
    return prepared


def _carried(values: Floats, recent: list[Ints]) -> Floats:
    """`values` with each gap filled from the first of the `recent` rows that has a value."""
    if not recent:
        return values
    carried = values.copy()
    for rows in recent:
        gaps = np.flatnonzero(np.isnan(carried))
        carried[gaps] = _taken(values, rows[gaps])
    return carried


def _taken(values: Floats, rows: Ints) -> Floats:
    return np.where(rows < 0, np.nan, values[rows])
