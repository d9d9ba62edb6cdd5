"""Results on which every claim holds: the printed tables, and what ours add to them."""

from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from optrisk.papers.claims import Results, settings_of
from optrisk.papers.exhibit import LABELS, table_frame
from optrisk.papers.replicated import CLAIMS
from optrisk.report.replication import printed_results
from optrisk.workflow.schema import checked_settings

DECILES = [f"q{level}" for level in range(10, 100, 10)]
DIVERGENCES = ["l2", "kl", "js", "wasserstein", "hellinger"]
KERNELS = "All, in June and December"
SETTINGS = settings_of(CLAIMS, checked_settings({}))
PRINTED = printed_results()


def heston(columns):
    """The paper's CGP beats the paper's rivals, and ours loses to ours."""
    losses = {"cgp_published": 2, "spline_literal": 3, "gev_literal": 3, "svi": 3}
    losses |= {"cgp": 2.5, "spline": 1, "gev": 1}
    cells = product([1.0, 0.5, 0.25, 0.05], [0.0, 0.3, 0.6, 0.9, 1.2], losses)
    frame = pd.DataFrame(cells, columns=["size", "noise", "method"]).assign(draws=100, failed=0)
    return frame.assign(**dict.fromkeys(columns, frame["method"].map(losses)))


def pits():
    rows = product([f"S{n:02}" for n in range(16)], ["cgp", "spline", "gev", "svi"], [0.25, 0.75])
    frame = pd.DataFrame(rows, columns=["underlying", "method", "pit"])
    miss = np.where(frame["method"] == "cgp", 0.01, 0.05) * np.sign(frame["pit"] - 0.5)
    return frame.assign(heading="Oil", months=324, ecdf=frame["pit"] + miss)


class Planted:
    def __init__(self, **settings):
        self.settings = SETTINGS | settings
        self.frames = {name: frame.copy() for name, frame in PRINTED.frames.items()}
        self.frames |= {"figure1": heston(DECILES), "figure2": heston(DIVERGENCES)}
        self.frames["figure3"] = pits()
        errors = {"CGP": 0.03, "CGP, as published": 0.07, "CGP, Matérn": 0.07}
        self.frames["accuracy"] = table_frame(
            [
                (KERNELS, "Deciles error", "mean", errors),
                (KERNELS, "Chains compared", "count", dict.fromkeys(errors, 2000)),
            ]
        )
        for name in ("table9", "table20"):
            self._add(name, self.frames[name][-1:].assign(row="Months", statistic="count"), 312)
        self.frames["table5"] = self.frames["table5"].fillna(0.07)  # Illegible in the paper.
        pca = self.frames["ipca/table5"].query("panel.str.startswith('Panel C')")[:1]
        self._add("ipca/table5", pca.assign(row="R² total, zero-filled"))
        tests = self.frames["ipca/table2"]
        self._add("ipca/table2", tests[tests["row"] == "Wα p-value"].assign(statistic="p"))

    def _add(self, name, lines, value=None):
        if value:
            lines = lines.assign(**dict.fromkeys(lines.columns.drop(LABELS), value))
        self.frames[name] = pd.concat([self.frames[name], lines], ignore_index=True)

    def set(self, name, where, columns, value):
        """`where` is a query."""
        frame = self.frames[name]
        rows = frame.query(where).index
        assert len(rows), where
        assert set(np.atleast_1d(columns)) <= set(frame), columns
        frame[columns] = frame[columns].astype(float)
        frame.loc[rows, columns] = value
        return self

    def shrink(self, share):
        """Keep the estimates, on a share of each dimension of the sample."""
        for frame in self.frames.values():
            if "statistic" in frame:
                numbers = frame.columns.drop(LABELS)
                frame[numbers] = frame[numbers].astype(float)
                frame.loc[frame["statistic"] == "count", numbers] *= share
        for name, column in [("figure1", "draws"), ("figure3", "months")]:
            self.frames[name][column] *= share
        return self

    def results(self, incomplete=()):
        """With a p-value for each t-statistic that has none."""
        frames = dict(self.frames)
        for name in ("table6", "table9", "table12", "table19", "table20", "table23"):
            frame = frames[name]
            ts = frame[frame["statistic"] == ("value" if name == "table19" else "t")]
            p = {column: 2 * stats.norm.sf(ts[column].abs()) for column in ts.columns.drop(LABELS)}
            both = pd.concat([frame, ts.assign(statistic="p", **p)], ignore_index=True)
            frames[name] = both.drop_duplicates(LABELS)
        return Results(frames, self.settings, PRINTED, incomplete)
