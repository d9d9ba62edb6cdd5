"""A panel reduced, once, to each period's Z'Z, Z'r, r'r and N."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from optrisk.arrays import Floats, Ints
from optrisk.errors import InputError, InsufficientData

MAX_CHARACTERISTICS = 400
MAX_GRAM_ENTRIES = 200_000_000  # Periods times characteristics squared: 1.6 GB.
COLLINEAR = 1e-10  # An eigenvalue of a correlation matrix below this counts as zero.
_MANY_GAPS = 0.1  # The share of rows with a return that may go without a warning.


class MissingCharacteristics(UserWarning):
    """Many rows that have a return are left out for a gap in some characteristic."""


@dataclass(frozen=True, eq=False, repr=False)
class ReducedPanel:
    """What `fit_ipca` and `forecast_ipca` need of a panel. Build it with `reduce_panel`.

    With observation weights, every product below is weighted.
    """

    characteristics: tuple[str, ...]
    periods: pd.Index
    grams: Floats  # Z_t'Z_t
    moments: Floats  # Z_t'r_t
    squares: Floats  # r_t'r_t
    counts: Ints  # N_t
    totals: Floats  # The sum of the period's weights, which is N_t without any.
    rows: pd.Index  # The index of the caller's frame.
    row_periods: Ints  # Each row's position in `periods`; -1 if the row has a missing value.
    row_returns: Floats
    row_characteristics: tuple[Floats, ...]
    row_weights: Floats | float
    weights: str | None  # The name of their column.

    def __repr__(self) -> str:
        return (
            f"ReducedPanel({self.counts.sum():,} rows, {len(self.periods):,} periods, "
            f"{len(self.characteristics)} characteristics)"
        )

    @property
    def managed(self) -> pd.DataFrame:
        """Returns of the characteristic-managed portfolios, x_t = Z_t'r_t / N_t."""
        returns = self.moments / self.totals[:, None]
        return pd.DataFrame(returns, self.periods, list(self.characteristics))

    @property
    def incomplete_rows(self) -> int:
        """The number of rows left out for a missing value or a weight of zero."""
        return len(self.rows) - int(self.counts.sum())

    @cached_property
    def advice(self) -> str:
        """How to keep the rows that lack only some characteristics, if they are many."""
        gaps = np.isnan(self.row_characteristics[0]).astype(np.int16)
        for values in self.row_characteristics[1:]:
            gaps += np.isnan(values)
        has_return = ~np.isnan(self.row_returns)
        lost, rows = np.sum(has_return & (gaps > 0)), has_return.sum()
        if lost <= _MANY_GAPS * rows:
            return ""
        return (
            f"{lost:,} of the {rows:,} rows with a return ({lost / rows:.0%}) "
            "lack a characteristic and are left out. To keep them, fill the gaps with "
            "prepare_panel, or with --fill on the command line. A row with no earlier row to lag "
            "from stays out."
        )

    def by_row(self, slopes: Floats, positions: Ints) -> Floats:
        """z'c_t for each row, given c_t for the periods at `positions` or one c for them all."""
        # The extra last column serves incomplete rows, whose period is -1.
        table = np.full((slopes.shape[-1], len(self.periods) + 1), np.nan)
        table.T[positions] = slopes
        total = np.zeros(len(self.rows))
        for values, by_period in zip(self.row_characteristics, table, strict=True):
            total += values * by_period[self.row_periods]
        return total

    def holdings(self, slopes: Floats, positions: Ints, names: Sequence[str]) -> pd.DataFrame:
        """Each row's weight in the named portfolios, which lie along the last axis of `slopes`."""
        columns = {
            name: self.row_weights * self.by_row(slopes[:, :, i], positions)
            for i, name in enumerate(names)
        }
        return pd.DataFrame(columns, self.rows)

    @cached_property
    def ranks(self) -> Ints:
        """The rank of each Z_t, which is the most latent factors that the period can determine."""
        eigenvalues = np.linalg.eigvalsh(correlations(self.grams))
        return np.minimum((eigenvalues > COLLINEAR).sum(axis=1), self.counts)

    def positions(self, names: Sequence[str]) -> list[int]:
        """The position of each named characteristic."""
        if unknown := [name for name in names if name not in self.characteristics]:
            raise InputError(
                f"{listing(unknown)} is not among the characteristics: "
                f"{listing(self.characteristics, 30)}."
            )
        return [self.characteristics.index(name) for name in names]

    def select(self, characteristics: Sequence[str]) -> "ReducedPanel":
        """The same rows with some of the characteristics, without another pass over the data."""
        names = checked_names(characteristics)
        kept = self.positions(names)
        return replace(
            self,
            characteristics=names,
            grams=self.grams[:, kept][:, :, kept],
            moments=self.moments[:, kept],
            row_characteristics=tuple(self.row_characteristics[i] for i in kept),
        )


def reduce_panel(
    panel: pd.DataFrame,
    *,
    returns: str,
    time: str,
    characteristics: Sequence[str],
    weights: str | None = None,
) -> ReducedPanel:
    """Reduce a long frame, a row for each asset and period, for use in any number of fits.

    A row holds the return over period `time` (a column or an index level) and the characteristics
    known at that period's start. They are used as they are: include a constant if you want one.
    Rows with a missing value are left out and counted. `panel` is neither changed nor kept.
    `weights` names a column by which each row's squared error is multiplied.
    """
    names = checked_names(characteristics)
    if returns in names:
        raise InputError(f"The returns, {returns}, are also listed as a characteristic.")
    columns = [numbers(column_of(panel, name)) for name in (*names, returns)]
    labels = column_of(panel, time)
    complete = labels.notna().to_numpy(copy=True)
    for column in columns:
        complete &= ~np.isnan(column)
    row_weights = None if weights is None else _weights(column_of(panel, weights))
    if row_weights is not None:
        complete &= ~np.isnan(row_weights)
    if not complete.any():
        missing = [labels.isna().sum(), *np.isnan(columns).sum(axis=1)]
        gaps = pd.Series(missing, [time, *names, returns])
        if row_weights is not None:
            gaps[weights] = np.isnan(row_weights).sum()
        causes = [
            f"{name} has no values" if count == len(panel) else f"{name} is missing in {count:,}"
            for name, count in gaps[gaps > 0].sort_values(ascending=False).items()
        ]
        raise InsufficientData(
            "IPCA needs rows with a period, a return and every characteristic, and none of the "
            f"{len(panel):,} rows has them all ({listing(causes) or 'the panel is empty'}). Fill "
            "in the gaps (prepare_panel, or --fill), or leave out the characteristics that have "
            "most."
        )

    codes, periods = pd.factorize(labels[complete], sort=True)
    if len(periods) * len(names) ** 2 > MAX_GRAM_ENTRIES:
        raise InputError(
            f"{len(periods):,} periods of {len(names)} characteristics are too many: periods "
            f"times characteristics squared may be {MAX_GRAM_ENTRIES:,} at most."
        )
    row_periods = np.full(len(panel), -1)
    row_periods[complete] = codes
    counts = np.bincount(codes)
    order = np.flatnonzero(complete)[np.argsort(codes, kind="stable")]
    products = _cross_products(columns, row_weights, order, counts)
    totals = counts if row_weights is None else np.bincount(codes, row_weights[complete])
    reduced = ReducedPanel(
        characteristics=names,
        periods=pd.Index(periods, name=time),
        grams=products[:, :-1, :-1],
        moments=products[:, :-1, -1],
        squares=products[:, -1, -1],
        counts=counts,
        totals=totals.astype(np.float64),
        rows=panel.index,
        row_periods=row_periods,
        row_returns=columns[-1],
        row_characteristics=tuple(columns[:-1]),
        row_weights=1.0 if row_weights is None else row_weights,
        weights=weights,
    )
    if reduced.incomplete_rows and reduced.advice:
        warnings.warn(reduced.advice, MissingCharacteristics, stacklevel=2)
    return reduced


def as_reduced(
    panel: pd.DataFrame | ReducedPanel,
    returns: str | None,
    time: str | None,
    characteristics: Sequence[str] | None,
    weights: str | None,
) -> ReducedPanel:
    """Reduce a frame, or narrow a panel that is already reduced."""
    if isinstance(panel, ReducedPanel):
        if returns is not None or time is not None or weights is not None:
            raise InputError(
                "A reduced panel already has its returns, time and weights; leave them out."
            )
        return panel if characteristics is None else panel.select(characteristics)
    if returns is None or time is None or characteristics is None:
        raise InputError("Name the frame's columns with returns=, time= and characteristics=.")
    return reduce_panel(
        panel, returns=returns, time=time, characteristics=characteristics, weights=weights
    )


def numbers(column: pd.Series) -> Floats:
    """A copy of a numeric column, with NaN for what is missing."""
    column = column.infer_objects()
    if column.dtype.kind not in "biuf" and column.notna().any():
        raise InputError(f"Column {column.name} must hold numbers, but holds {column.dtype}.")
    values = column.to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
    if (beyond := np.abs(values) > 1e100).any():
        raise InputError(
            f"Column {column.name} is infinite in {beyond.sum():,} rows, first in row "
            f"{listing(column.index[beyond][:1])}. Correct those values or make them missing."
        )
    return values


def correlations(grams: Floats) -> Floats:
    """Second-moment matrices scaled to a unit diagonal; a row of zeros stays zero."""
    scales = np.sqrt(np.diagonal(grams, axis1=-2, axis2=-1))
    scales = np.where(scales > 0, scales, 1.0)
    return grams / scales[..., :, None] / scales[..., None, :]


def listing(labels: Sequence[object] | pd.Index, most: int = 8) -> str:
    """Labels for a message."""
    shown = ", ".join(str(label).removesuffix(" 00:00:00") for label in labels[:most])
    return shown if len(labels) <= most else f"{shown} and {len(labels) - most:,} more"


def checked_names(characteristics: Sequence[str]) -> tuple[str, ...]:
    names = pd.Index([characteristics] if isinstance(characteristics, str) else characteristics)
    if not 1 <= len(names) <= MAX_CHARACTERISTICS:
        raise InputError(f"Give 1 to {MAX_CHARACTERISTICS} characteristics, not {len(names):,}.")
    if names.has_duplicates:
        raise InputError(f"Characteristic {listing(names[names.duplicated()])} is listed twice.")
    return tuple(names)


def column_of(panel: pd.DataFrame, name: str) -> pd.Series:
    if name in panel.columns:
        if isinstance(column := panel[name], pd.DataFrame):
            raise InputError(f"The panel has {column.shape[1]} columns named {name}.")
        return column
    if name in panel.index.names:
        return pd.Series(panel.index.get_level_values(name))
    raise InputError(f"The panel has no column {name}. It has {listing(panel.columns, 30)}.")


def _weights(column: pd.Series) -> Floats:
    """Observation weights, with NaN for the rows that have none."""
    weights = numbers(column)
    if (negative := weights < 0).any():
        raise InputError(
            f"The weights, {column.name}, are negative in {negative.sum():,} rows, first in row "
            f"{listing(column.index[negative][:1])}. A weight of zero leaves a row out."
        )
    return np.where(weights > 0, weights, np.nan)


def _cross_products(
    columns: list[Floats], weights: Floats | None, order: Ints, counts: Ints
) -> Floats:
    """[Z_t r_t]'[Z_t r_t] for each period, where `order` lists the rows period by period."""
    table = np.empty((len(columns), len(order)))
    for row, column in zip(table, columns, strict=True):
        column.take(order, out=row, mode="clip")
    if weights is not None:
        table *= np.sqrt(weights[order])
    return np.stack([part @ part.T for part in np.split(table, counts.cumsum()[:-1], axis=1)])
