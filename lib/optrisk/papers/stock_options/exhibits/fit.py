"""R² in and out of sample, by the number of factors and the groups of characteristics."""

import pandas as pd

from optrisk.errors import InsufficientData
from optrisk.papers.exhibit import Table, table_frame
from optrisk.papers.ipca.models import Frames
from optrisk.papers.stock_options.exhibits import notes


def fit_table(sample: Frames, r2: pd.DataFrame, first_window_months: int) -> Table:
    ranks, left_out = notes.ranks_of(sample, first_window_months)
    if r2["total"].isna().all():
        raise InsufficientData(notes.failures(r2)[0])
    headed = r2.set_index("K=" + r2["factors"].astype(str))
    lines = [
        (f"{where}: {kind} R²", model, "r2", rows[kind])
        for where, of_sample in headed.groupby("sample", sort=False)
        if of_sample["total"].notna().any()
        for kind in ("total", "predictive")
        for model, rows in of_sample.groupby("model", sort=False)
    ]
    explained = [
        f"{notes.OURS} {notes.RETURNS} There are {notes.span(ranks)}.",
        "IPCA with K factors. Each row adds a group of characteristics to those above it, and only "
        "the last has an intercept. Total R² uses each month's factors, and predictive R² their "
        "means. Both compare the model with a return of zero.",
        f"Out of sample, each month after the first {first_window_months} takes its loadings and "
        "means from the months before it.",
        *left_out,
        *notes.failures(r2),
    ]
    return Table(table_frame(lines), explained, {"": ".2%"})
