"""Counts of what was fitted and skipped, kept as the results pass on their way to the disk."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import pandas as pd


class Tally:
    """Each counter of counters goes by method."""

    def __init__(self) -> None:
        self.rows = Counter[str]()  # By the name of the table.
        self.qualities = defaultdict[str, Counter[str]](Counter)
        self.reasons = defaultdict[str, Counter[str]](Counter)  # Of the skipped chains.
        self.sums = defaultdict[str, Counter[str]](Counter)
        self.horizon_reasons = Counter[str]()

    def add(self, part: Mapping[str, pd.DataFrame]) -> None:
        self.rows.update({name: len(table) for name, table in part.items()})
        for method, fits in part["metrics.csv"].groupby("method"):
            self.qualities[method].update(fits["quality"].tolist())
            self.sums[method].update(
                repriced=fits["repriced"].sum(),
                with_repriced=fits["repriced"].count(),
                screened=fits["screened"].sum(),
            )
        is_chain = (skipped := part["skipped.csv"])["expiry"].notna()
        for method, reasons in skipped[is_chain].groupby("method")["reason"]:
            self.reasons[method].update(reasons.tolist())
        self.horizon_reasons.update(skipped.loc[~is_chain, "reason"].tolist())
