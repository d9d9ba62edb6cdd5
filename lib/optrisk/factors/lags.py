"""Find each row's asset a number of periods earlier, by the calendar."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from optrisk.arrays import Ints
from optrisk.errors import InputError
from optrisk.factors.panel import listing
from optrisk.factors.ranks import CrossSections

Unit = Literal["year", "quarter", "month", "week", "weekday", "day"]
Calendar: TypeAlias = Unit | Sequence[object] | pd.Index | None

_FREQUENCIES = {"year": "Y", "quarter": "Q", "month": "M", "week": "W", "weekday": "D", "day": "D"}
_CHOICES = ", ".join(_FREQUENCIES)


class AssetRows:
    """Where each asset's row for each period is."""

    def __init__(self, assets: pd.DataFrame, sections: CrossSections, calendar: Calendar) -> None:
        self._steps, self._codes = pd.Index(_steps(sections.periods, calendar)), sections.codes
        numbers = assets.groupby(list(assets.columns), sort=False).ngroup()
        self._known = np.flatnonzero(numbers.notna().to_numpy() & (sections.codes >= 0))
        self._first_keys = numbers.to_numpy()[self._known].astype(np.int64) * len(self._steps)
        self._keys = pd.Index(self._first_keys + self._codes[self._known])
        if not self._keys.is_unique:
            row = self._known[self._keys.duplicated().argmax()]
            raise InputError(
                f"Asset {listing(list(assets.iloc[row]))} appears twice in "
                f"{listing([sections.periods[self._codes[row]]])}; keep one row."
            )

    def earlier(self, periods: int) -> Ints:
        """For each row, the position of its asset's row `periods` before; -1 if there is none."""
        wanted = self._steps.get_indexer(self._steps - periods)[self._codes[self._known]]
        found = self._keys.get_indexer(np.where(wanted < 0, -1, self._first_keys + wanted))
        rows = np.full(len(self._codes), -1)
        rows[self._known] = np.where(found < 0, -1, self._known[found])
        return rows


def _steps(periods: pd.Index, calendar: Calendar) -> Ints:
    """A whole number for each period, which rises by one from a period to the next."""
    if isinstance(periods, pd.CategoricalIndex):
        periods = pd.Index(list(periods))
    if calendar is None:
        return _own_steps(periods)
    if not isinstance(calendar, str):
        steps = pd.Index(calendar).unique().sort_values().get_indexer(periods)
        if (steps < 0).any():
            raise InputError(f"The calendar lacks the period {listing(periods[steps < 0], 3)}.")
        return steps
    if calendar not in _FREQUENCIES:
        raise InputError(f"The calendar must be one of {_CHOICES}, not {calendar!r}.")
    dates = as_dates(periods)
    if dates.hasnans:
        raise InputError(
            f"A calendar of {calendar}s needs periods such as 2024-01-31, 20240131 or 202401, not "
            f"{listing(periods[dates.isna()], 3)}. Periods that are numbered need no calendar."
        )
    steps = dates.to_period(_FREQUENCIES[calendar]).asi8
    if calendar == "weekday":
        steps = np.busday_count(np.datetime64(0, "D"), steps.astype("datetime64[D]"))
    if (shared := pd.Index(steps).duplicated(keep=False)).any():
        pair = periods[steps == steps[shared][0]]
        raise InputError(
            f"The periods {listing(pair, 3)} fall in one {calendar}. Choose a finer calendar, or "
            f"give all rows of a {calendar} the same date."
        )
    return steps


def _own_steps(periods: pd.Index) -> Ints:
    if isinstance(periods, pd.PeriodIndex):
        return periods.asi8
    # 202401 does not follow 202312 by one.
    if _are_whole(periods) and as_dates(periods).hasnans:
        return periods.to_numpy(dtype=np.int64)
    raise InputError(
        f"To lag periods such as {listing(periods[:1])}, give their calendar: {_CHOICES}."
    )


def as_dates(periods: pd.Index) -> pd.DatetimeIndex:
    """Dates, ISO text and numbers such as 202401 or 20240131 as dates; NaT for anything else."""
    if isinstance(periods, pd.DatetimeIndex):
        return periods.tz_localize(None)
    if isinstance(periods, pd.PeriodIndex):
        return periods.to_timestamp()
    text = (periods.astype(np.int64) if _are_whole(periods) else periods).astype(str)
    text = text.str.replace(r"^(\d{4})-?(\d\d)$", r"\1-\2-01", regex=True)
    written = text.str.extract(r"^(\d{4}-?\d\d-?\d\d)(?:$|[ T])", expand=False)
    return pd.to_datetime(written, format="ISO8601", errors="coerce")


def _are_whole(periods: pd.Index) -> bool:
    return periods.dtype.kind in "iuf" and bool((periods.to_numpy(dtype=np.float64) % 1 == 0).all())
