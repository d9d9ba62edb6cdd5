"""What a set of densities was fitted with, and still needs in order to answer."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from optrisk.market.tables import SCHEMAS, to_arrow

_TABLES = {"dividends": "ex_date", "earnings": "date"}  # With the column of dates.


@dataclass(frozen=True, eq=False)
class Terms:
    tail_level: float = 0.1
    horizons: list[float] = field(default_factory=list)
    dividends: pd.DataFrame | None = None
    earnings: pd.DataFrame | None = None

    @property
    def keywords(self) -> dict[str, Any]:
        """Those that `fit_chains` and `at_horizons` share."""
        return {name: getattr(self, name) for name in ("tail_level", *_TABLES)}

    def to_json(self) -> dict[str, Any]:
        tables = {
            name: table.astype({dates: str}).to_dict("list")
            for name, dates in _TABLES.items()
            if (table := getattr(self, name)) is not None
        }
        return {"tail_level": float(self.tail_level), "horizons": self.horizons, **tables}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Terms":
        tables = {
            name: to_arrow(pd.DataFrame(stored[name]), SCHEMAS[name]).to_pandas()
            for name in _TABLES
            if name in stored
        }
        return cls(stored["tail_level"], stored["horizons"], **tables)
