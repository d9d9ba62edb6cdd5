import numpy as np
import pandas as pd

from optrisk.papers.ipca.exhibits.table8 import tangency_returns
from optrisk.papers.ipca.models import Models


def test_the_future_changes_no_tangency_return():
    rng, names = np.random.default_rng(0), list("abcd")
    dates = pd.date_range("2003-01-31", periods=36, freq="ME")
    panel = pd.DataFrame(rng.normal(size=(36 * 50, 4)), columns=names).assign(date=dates.repeat(50))
    factors = rng.normal(0.01, 0.03, (36, 2)).repeat(50, axis=0)
    noise = rng.normal(0, 0.01, len(panel))
    panel["ret"] = (panel[["a", "b"]] * factors).sum(axis=1) + noise
    today = dates[27]
    changed = panel.assign(ret=panel["ret"].where(panel["date"] <= today, 2 * panel["ret"] - noise))
    before, after = (tangency_returns(Models(names, p), 2, 24, 0.1) for p in (panel, changed))
    pd.testing.assert_series_equal(after[:today], before[:today])
    assert len(before[:today]) == 4 and (after != before)[today:].iloc[1:].all()
