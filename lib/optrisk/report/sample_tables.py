"""What each study's sample holds, and what it lost on the way."""

import pandas as pd

from optrisk.density.registry import label_of
from optrisk.papers.density.panels.sample import KEPT, READ
from optrisk.papers.exhibit import Table, table_frame

COUNTS = {"": ",.0f", "Share": ".2%"}
REASONS_SHOWN = 3


def filter_table(counts: pd.DataFrame) -> Table:
    """`counts` stacks each year's `filter, quotes`."""
    totals = counts["quotes"].astype(int).groupby(counts["filter"], sort=False).sum()
    panels = {"": [READ], "Dropped": totals.index.drop([READ, KEPT]), "Left": [KEPT]}
    lines = [
        (panel, name, "", {"Quotes": totals[name], "Share": totals[name] / max(totals[READ], 1)})
        for panel, names in panels.items()
        for name in names
    ]
    note = "A quote counts under the first filter that it fails."
    return Table(table_frame(lines), [note], COUNTS)


def unusable_table(dropped: pd.DataFrame) -> Table:
    """`dropped` stacks each year's `reason, rows`."""
    totals = dropped["rows"].astype(int).groupby(dropped["reason"], sort=False).sum()
    rows = {**totals.to_dict(), "all": totals.sum()}
    lines = [("", reason, "", {"Quotes": count}) for reason, count in rows.items()]
    return Table(table_frame(lines), [], COUNTS)


def ipca_table(counts: pd.DataFrame) -> Table:
    """`counts` has `panel, row, count`."""
    lines = [(panel, row, "", {"Count": int(count)}) for panel, row, count in counts.to_numpy()]
    return Table(table_frame(lines), [], COUNTS)


def fit_table(fits: pd.DataFrame, skipped: pd.DataFrame, methods: list[str]) -> Table:
    """Chains fitted and failed by each method, with the commonest reasons."""
    lines = []
    for method in methods:
        fitted = fits[fits["method"] == method]
        reasons = skipped.loc[skipped["method"] == method, "reason"].value_counts()
        rows = {
            "fitted": len(fitted),
            **{f"failed: {r}": n for r, n in reasons.head(REASONS_SHOWN).items()},
        }
        if len(reasons) > REASONS_SHOWN:
            rows["failed: other reasons"] = reasons.iloc[REASONS_SHOWN:].sum()
        total = max(len(fitted) + reasons.sum(), 1)
        lines += [
            (label_of(method), row, "", {"Chains": count, "Share": count / total})
            for row, count in rows.items()
        ]
    notes = ["Each failure is listed in rnd/{method}/{year}.skipped.csv."]
    if len(fits):
        span = f"{fits['date'].min():%Y-%m-%d} to {fits['date'].max():%Y-%m-%d}"
        notes.insert(0, f"{fits['underlying'].nunique():,} underlying(s), {span}.")
    return Table(table_frame(lines), notes, COUNTS)
