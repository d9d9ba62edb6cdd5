"""The sample: what was bought, what then befell it, and its returns and characteristics."""

import pandas as pd

from optrisk.options.returns import count_returns
from optrisk.papers.exhibit import Line, Table, table_frame
from optrisk.papers.ipca.models import Frames
from optrisk.papers.stock_options.exhibits.notes import OURS, RETURNS, panel_of, span
from optrisk.papers.stock_options.measures import groups_of

RETURN_PANEL = "Monthly returns"


def sample_table(sample: Frames, method: str, horizon_days: int, tail_level: float) -> Table:
    panel = panel_of(sample, 1)
    is_put, events = panel["type"] == "P", count_returns(panel)
    counts = {
        "Options left out at purchase": dict(sample["excluded"].itertuples(index=False)),
        "Options bought": {"Stocks": panel["underlying"].nunique()}
        | dict(events[~events.index.str.startswith("Unusable")]),
    }
    lines: list[Line] = [
        (heading, row, "count", {"Count": count})
        for heading, rows in counts.items()
        for row, count in rows.items()
    ]
    described: dict[tuple[str, str], pd.Series] = {
        (RETURN_PANEL, "Calls"): panel["ret"][~is_put],
        (RETURN_PANEL, "Puts"): panel["ret"][is_put],
        (RETURN_PANEL, "Cost at the quoted spread"): panel["cost"],
    } | {
        (f"{group} characteristics", label): panel[name]
        for group, members in groups_of(panel.columns.drop("put")).items()
        for name, label in members.items()
    }
    lines += [(part, row, "value", _described(of)) for (part, row), of in described.items()]
    notes = [
        f"{OURS} {RETURNS} There are {span(panel)}.",
        "An option stays in the sample whatever befalls it after the purchase. The returns of the "
        "last month are unknown if the quotes end in it.",
        f"Densities are {method}'s at {horizon_days} days, on the Wednesday before the purchase. "
        f"ES is at {tail_level:.0%}. Only stocks in the density study's sample have one.",
        *sample["remarks"]["remark"],
    ]
    formats = {"Count": ",.0f", "Open interest": ",.0f", RETURN_PANEL: ".2%"}
    formats["Density characteristics"] = ".4f"
    return Table(table_frame(lines), notes, formats)


def _described(values: pd.Series) -> dict[str, float]:
    low, median, high = values.quantile([0.1, 0.5, 0.9])
    moments = {"Count": values.count(), "Mean": values.mean(), "Std": values.std()}
    return moments | {"10%": low, "Median": median, "90%": high}
