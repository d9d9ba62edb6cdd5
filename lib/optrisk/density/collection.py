"""`DensitySet`: the results for many chains."""

import html
import warnings
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from optrisk.density import folder as files
from optrisk.density.columns import (
    CURVES,
    DAY_KEYS,
    EVENT_COLUMNS,
    HORIZON_KEYS,
    HORIZON_SCHEMA,
    RESULT_KEYS,
)
from optrisk.density.fit import Fitted
from optrisk.density.folder_files import PICTURE, RND_FILES
from optrisk.density.picture_kinds import Axis, Kind
from optrisk.density.reasons import commonest
from optrisk.density.registry import method_named
from optrisk.density.result import Density
from optrisk.density.surface import Surface
from optrisk.density.terms import Terms
from optrisk.density.units import one_horizon
from optrisk.errors import FitError, InputError
from optrisk.io.atomic import PathLike, atomic
from optrisk.io.no_memory import is_lack_of_memory
from optrisk.io.storage import write_csv
from optrisk.market.reading.selection import Selection, listed, selected

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from optrisk.density.pictures import Material

SURFACE_KEYS = [*DAY_KEYS, "method"]
_SHOWN = ["spot", "forward", "vol", "skew", "kurt", "var", "es", "quality"]
_ROWS_SHOWN = 10


@dataclass(frozen=True, repr=False, eq=False)
class DensitySet:
    """What `fit_densities` and `read_densities` return. docs/densities.md lists the columns."""

    metrics: pd.DataFrame
    """A row for each fitted chain and method."""
    horizons: pd.DataFrame
    """A row for each underlying, date, horizon and method."""
    events: pd.DataFrame
    """The implied move of each announcement."""
    skipped: pd.DataFrame
    """Every chain and horizon that has no result, with its `reason`."""
    notes: tuple[str, ...]
    """What was assumed, inferred or replaced."""
    dropped: Mapping[str, int]
    """Quotes, by the paper's filter that took them away."""
    _terms: Terms
    _bulky: Mapping[str, pd.DataFrame | Path]

    @classmethod
    def _of(
        cls,
        tables: Mapping[str, pd.DataFrame],
        bulky: Mapping[str, pd.DataFrame | Path],
        terms: Terms,
        notes: tuple[str, ...],
        dropped: Mapping[str, int],
    ) -> "DensitySet":
        horizons = tables.get("horizons.csv", HORIZON_SCHEMA.empty_table().to_pandas())
        events = tables.get("events.csv", pd.DataFrame(columns=EVENT_COLUMNS))
        metrics, skipped = tables["metrics.csv"], tables["skipped.csv"]
        return cls(metrics, horizons, events, skipped, notes, dropped, terms, bulky)

    @property
    def tail_level(self) -> float:
        """The level of `var` and `es`."""
        return self._terms.tail_level

    @property
    def densities(self) -> pd.DataFrame:
        """`metrics` with the curves: `x`, `pdf` and any bands."""
        return self.metrics.merge(self._frame("densities.parquet"), on=RESULT_KEYS)

    @property
    def horizon_densities(self) -> pd.DataFrame:
        """`horizons` with the curves."""
        return self.horizons.merge(self._frame("horizons.parquet"), on=HORIZON_KEYS)

    def density(self, **keys: Any) -> Density:
        """The one density that has these `underlying, date, expiry, settlement, method`.

        With `days` in place of `expiry`, it is that at a horizon, which need not have been asked
        for. Give only as many keys as it takes to leave one.
        """
        if keys.get("days") is None or keys.get("expiry") is not None:
            rows = self._rows(keys, [*RESULT_KEYS, "days"])
            return self._densities_of(_only(rows, RESULT_KEYS, "density"))[0]
        days = one_horizon(keys.pop("days"))
        surface = self.surface(**keys)
        day = surface.metrics[SURFACE_KEYS].head(1)
        stored = self.horizons[self.horizons["days"] == days].merge(day)
        if stored.empty:
            return surface.at(days)
        curves = self._curves("horizons.parquet", stored[HORIZON_KEYS])
        return surface._at_row(stored.iloc[0], curves)

    def surface(self, **keys: Any) -> Surface:
        """All expiries of the one `underlying`, `date` and `method` that these keys leave."""
        rows = _only(self._rows(keys, SURFACE_KEYS), SURFACE_KEYS, "day")
        return self._surface_of(rows)

    def plot(
        self,
        kind: Kind | None = None,
        *,
        metric: str | None = None,
        days: float | None = None,
        axis: Axis | None = None,
        **keys: Any,
    ) -> "Figure":
        """A picture of the results that have these keys; by default, the one that suits them.

        Args:
            kind: `fit`, `density`, `smile`, `prices`, `surface`, `term`, `fan`, `history` or
                `ranking`. See docs/densities.md.
            metric: The column that `history`, `term` or `ranking` shows.
            days: The horizon to show. Where one is needed, the default is about 30 days.
            axis: `return` or `price`.
        """
        from optrisk.density.pictures import picture, shown

        return shown(picture(self._material(keys), kind, metric, days, axis))

    def save(self, folder: PathLike) -> None:
        """Write the folder of `optrisk rnd`. It replaces no file that optrisk did not write."""
        RND_FILES.prepare(Path(folder))
        with RND_FILES.replacing(Path(folder)) as new:
            list(files.spooled([{name: self._frame(name) for name in self._bulky}], new))
            self._write_tables(new)
            report = self._write_record_and_picture(new)
        for problem in report[:-1]:
            warnings.warn(problem, stacklevel=2)

    def __repr__(self) -> str:
        table = self._shown().to_string(index=False, max_rows=_ROWS_SHOWN)
        return "\n".join([self._headline(), table, *self.notes])

    def _repr_html_(self) -> str:
        table = self._shown().to_html(max_rows=_ROWS_SHOWN, float_format="{:.4f}".format, na_rep="")
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        return f"<p><b>{html.escape(self._headline())}</b></p>{table}{notes}"

    def _headline(self) -> str:
        underlyings, dates = self.metrics[DAY_KEYS].nunique()
        return (
            f"Densities of {underlyings:,} underlying(s) on {dates:,} date(s): "
            f"{len(self.metrics):,} in .metrics, {len(self.horizons):,} in .horizons, "
            f"{len(self.events):,} in .events and {len(self.skipped):,} in .skipped"
        )

    def _shown(self) -> pd.DataFrame:
        if len(self.horizons):
            return self.horizons.filter([*HORIZON_KEYS, *_SHOWN])
        return self.metrics.filter([*DAY_KEYS, "expiry", "method", *_SHOWN])

    def _write_tables(self, folder: Path) -> None:
        write_csv(self.metrics, folder / "metrics.csv")
        write_csv(self.skipped, folder / "skipped.csv")
        if self._terms.horizons or len(self.horizons):
            write_csv(self.horizons, folder / "horizons.csv")
        if self._terms.earnings is not None or len(self.events):
            write_csv(self.events, folder / "events.csv")

    def _write_record_and_picture(self, folder: Path) -> list[str]:
        """Return any trouble with the picture, then what was written."""
        dropped = {name: int(count) for name, count in self.dropped.items()}
        files.write_record(
            {"notes": self.notes, "dropped": dropped} | self._terms.to_json(), folder
        )
        report = []
        try:
            from optrisk.density.pictures import picture, save_picture

            with atomic(folder / PICTURE) as partial:
                save_picture(picture(self._material({})), partial)
        except Exception as error:  # No picture is worth hours of fitting.
            why = "there was not enough memory" if is_lack_of_memory(error) else error
            report.append(f"{PICTURE} could not be drawn: {why}")
        names = [name for name in RND_FILES.names if (folder / name).exists()]
        return [*report, f"Wrote {', '.join(names)}"]

    def _rows(self, keys: Selection, allowed: list[str]) -> pd.DataFrame:
        """Of `metrics`. If all that the keys name was skipped, say why."""
        try:
            return selected(self.metrics, keys, allowed)
        except InputError:
            with suppress(InputError):
                chains = self.skipped.dropna(subset="expiry")
                rows = selected(chains, keys, [key for key in allowed if key != "days"])
                why = commonest(Counter(rows["reason"]))
                raise FitError(f"The chains with these keys were skipped:{why}") from None
            raise

    def _material(self, keys: Selection) -> "Material":
        from optrisk.density.pictures import Material

        rows = self._rows(keys, RESULT_KEYS)
        is_of_days = all(keys.get(key) is None for key in ("expiry", "settlement"))
        horizons = self.horizons.merge(rows[SURFACE_KEYS].drop_duplicates())
        return Material(
            rows,
            horizons if is_of_days else horizons[:0],
            self._densities_of,
            lambda day, days: self.density(**day[SURFACE_KEYS], days=days),
        )

    def _frame(self, name: str, keys: pd.DataFrame | None = None) -> pd.DataFrame:
        """A bulky file's rows, or those with these `keys`, in their order."""
        source = self._bulky.get(name)
        if source is None:
            return files.BULKY[name].empty_table().to_pandas()
        if isinstance(source, Path):
            source = files.read_bulky(source, keys)
        elif keys is not None:  # Far quicker than merging them all.
            source = source[source["date"].isin(keys["date"].unique())]
        return source if keys is None else keys.drop_duplicates().merge(source)

    def _curves(self, name: str, keys: pd.DataFrame) -> dict[str, list]:
        """One method's, in the form of `Fitted.curves`."""
        rows = self._frame(name, keys)
        if len(rows) != len(keys) and method_named(keys["method"].iloc[0]).has_density:
            raise InputError(f"{name} lacks curves that the table lists. Fit the quotes again.")
        names = [curve for curve in CURVES if curve in rows and rows[curve].notna().any()]
        return {curve: [np.array(cell, dtype=float) for cell in rows[curve]] for curve in names}

    def _surface_of(self, rows: pd.DataFrame) -> Surface:
        """`rows` are one method's metrics."""
        days = rows[SURFACE_KEYS].drop_duplicates()
        fitted = Fitted(
            rows.reset_index(drop=True),
            self._curves("densities.parquet", rows[RESULT_KEYS]),
            self.skipped.dropna(subset="expiry").merge(days),
            self._frame("fitted_quotes.parquet", days),
            dict(self.dropped),
        )
        return Surface(fitted, self._terms, self.notes)

    def _densities_of(self, rows: pd.DataFrame) -> list[Density]:
        """Those of rows of `metrics`, method by method."""
        methods = rows.groupby("method", sort=False)
        return [density for _, own in methods for density in self._surface_of(own).expiries]


def _only(rows: pd.DataFrame, keys: list[str], what: str) -> pd.DataFrame:
    if open_keys := [key for key in keys if rows[key].nunique() > 1]:
        choices = " and ".join(f"{key}= ({listed(rows[key])})" for key in open_keys)
        raise InputError(f"These keys leave more than one {what}. Choose by {choices}.")
    return rows
