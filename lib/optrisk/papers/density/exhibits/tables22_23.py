"""Tables 22-23: returns around earnings on the earlier change in AVAR (Eq. 33-34)."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from optrisk.density.registry import label_of
from optrisk.errors import InsufficientData
from optrisk.papers.density.exhibits.estimation import estimate_each
from optrisk.papers.density.exhibits.lines import FORMATS, in_order, lettered, summary_lines
from optrisk.papers.density.panels.keys import KEYS
from optrisk.papers.density.showcase import showcase
from optrisk.papers.exhibit import Line, Table, table_frame
from optrisk.stats.least_squares import robust_slope, within_slope
from optrisk.stats.linear import complete_rows

_MIN_CLUSTERS = 8


def announcements(
    panels: Mapping[str, pd.DataFrame], returns: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Each column's announcements, with `davar` and `ret`: one column for a method and window."""
    days = sorted({day for panel in panels.values() for day in panel["day"].unique()})
    if not days:
        raise InsufficientData(
            "The regression needs earnings dates of stocks with densities in the weeks before "
            "them, and at least two days in the setting density.earnings_days."
        )
    return {
        f"{label_of(method)}: ret({day + 1},1)": panel[panel["day"] == day].merge(
            returns, how="left", on=[*KEYS, "day"], validate="one_to_one"
        )
        for method, panel in panels.items()
        for day in days
    }


def table22(
    implied: Mapping[str, pd.DataFrame],
    returns: pd.DataFrame,
    sectors: pd.DataFrame | None,
    *,
    min_announcements: int = 12,
    **choice: Any,
) -> Table:
    """Eq. 33: `ret` on `davar`, for each of a few stocks, which `showcase` chooses."""
    columns = announcements(implied, returns)
    observed = complete_rows(pd.concat(columns.values()), ["ret", "davar"])["underlying"]
    shown = showcase(observed, sectors, **choice)

    def regress(cell: tuple[str, str]) -> dict[str, float]:
        stock, column = cell
        offered = columns[column][columns[column]["underlying"] == stock]
        events = complete_rows(offered, ["ret", "davar"])
        if len(events) < min_announcements:
            raise InsufficientData(
                f"A stock needs {min_announcements} announcements with a return and both AVARs."
            )
        slope = robust_slope(events, y="ret", x="davar")
        return {**asdict(slope), "obs.": len(events), "left out": len(offered) - len(events)}

    stocks = [stock for names in shown.values() for stock in names]
    fits, failures = estimate_each([(s, column) for s in stocks for column in columns], regress)
    lines: list[Line] = [
        (
            lettered(position, heading),
            stock,
            statistic,
            {
                column: fits[stock, column][statistic]
                for column in columns
                if (stock, column) in fits
            },
        )
        for position, (heading, names) in enumerate(shown.items())
        for stock in names
        for statistic in next(iter(fits.values()))
    ]
    return Table(
        in_order(table_frame(lines), columns),
        notes=[
            "ret(a,1), the return over trading days a to 1, is regressed on the change in AVAR up "
            "to the day before a. Errors are robust to heteroskedasticity (HC3).",
            *failures,
        ],
        formats={"coefficient": ".2f", "": FORMATS["count"]},
    )


def panel_regression(events: pd.DataFrame, clusters: str) -> tuple[dict[str, float], pd.DataFrame]:
    """Eq. 34: `ret` on `davar` with stock effects. Also return the announcements used."""
    used = complete_rows(events, ["ret", "davar"])
    used = used[used.duplicated("underlying", keep=False)]
    used = used.assign(quarter=used["date"].dt.to_period("Q"))
    if (count := used[clusters].nunique()) < _MIN_CLUSTERS:
        raise InsufficientData(
            f"The panel regression needs announcements in {_MIN_CLUSTERS} {clusters}s, with a "
            f"return and both AVARs; there are {count}."
        )
    slope, by_date = (
        within_slope(used, y="ret", x="davar", entity="underlying", cluster=way)
        for way in (clusters, "date")
    )
    return {**asdict(slope), "t (by date)": by_date.t}, used


def table23(
    implied: Mapping[str, pd.DataFrame],
    returns: pd.DataFrame,
    earnings_split: str = "2007-01-01",
    earnings_clusters: str = "quarter",
) -> Table:
    """Eq. 34 on all announcements, then on those before and from `earnings_split`."""
    columns = announcements(implied, returns)
    split = pd.Timestamp(earnings_split)
    periods = {
        "A: Full sample": (pd.Timestamp.min, pd.Timestamp.max),
        f"B: Before {split:%Y-%m-%d}": (pd.Timestamp.min, split),
        f"C: From {split:%Y-%m-%d}": (split, pd.Timestamp.max),
    }

    def regress(cell: tuple[str, str]) -> tuple[dict[str, float], dict[str, float]]:
        period, column = cell
        events = columns[column]
        events = events[events["date"].between(*periods[period], inclusive="left")]
        slope, used = panel_regression(events, earnings_clusters)
        return slope, {
            "Firm-announcement obs.": len(used),
            "Firms left out": events["underlying"].nunique() - used["underlying"].nunique(),
            "Announcements left out": len(events) - len(used),
        }

    fits, failures = estimate_each([(p, column) for p in periods for column in columns], regress)
    lines: list[Line] = []
    for period in periods:
        fitted = {column: fits[period, column] for column in columns if (period, column) in fits}
        cells: dict[tuple[str, str], dict[str, float]] = {}
        for column, (slope, _) in fitted.items():
            first, day = columns[column][["first", "day"]].iloc[0]
            for statistic, value in slope.items():
                cells.setdefault((f"AVAR({first},{day})", statistic), {})[column] = value
        lines += [(period, row, statistic, values) for (row, statistic), values in cells.items()]
        lines += summary_lines({column: counts for column, (_, counts) in fitted.items()}, period)
    return Table(
        in_order(table_frame(lines), columns),
        notes=[
            "ret(a,1) is the return over trading days a to 1, and AVAR(a,b) the change from a to "
            f"b. Stock fixed effects; errors are clustered by {earnings_clusters}. Those by date "
            "ignore that the windows of nearby announcements overlap.",
            *failures,
        ],
        formats=FORMATS,
    )
