"""Filters and instruments."""

import numpy as np
import pandas as pd
import pytest

from optrisk.options.contracts import DEFECTS
from optrisk.papers.ipca.panels.characteristics import instruments, with_decomposition
from optrisk.papers.ipca.panels.samples import build_sample, pooled_bounds, select
from optrisk.papers.ipca.specifications import SPECIFICATIONS


def returns(date="2011-01-24", leverage=range(1, 102)):
    options = pd.DataFrame({"embed_lev": np.array(leverage, dtype=float)})
    options = options.assign(date=pd.Timestamp(date), delta=0.3, months=3, open_interest=10.0)
    return options.assign(defect=pd.Categorical([None] * len(options), DEFECTS))


def test_each_row_is_counted_under_the_first_filter_that_it_fails():
    options = returns()
    options.loc[10, ["defect", "open_interest"]] = "Bid above ask", 0
    options.loc[11:12, "open_interest"] = 0
    options.loc[13, "open_interest"] = np.nan
    options.loc[20:25, "delta"] = [0.009, -0.009, 0.51, -0.51, 0.01, -0.5]
    options.loc[30:31, "months"] = [12, 13]
    kept, dropped = select(options)
    assert set(options.index) - set(kept.index) == {0, 10, 11, 12, 20, 21, 22, 23, 31, 100}
    assert dropped[dropped > 0].to_dict() == {
        "Bid above ask": 1,
        "No open interest": 2,
        "Extreme embedded leverage": 2,
        "Forward delta out of range": 4,
        "Maturity out of range": 1,
    }


@pytest.mark.parametrize(("within_date", "kept"), [(True, [2, 100]), (False, [4, 101])])
def test_only_the_published_trim_looks_at_other_years(within_date, kept):
    years = [returns(), returns("2012-01-23", range(201, 302))]
    bounds = None if within_date else pooled_bounds(pd.concat(years, ignore_index=True), 0.01)
    sample, _ = build_sample(years, leverage_bounds=bounds)
    assert list(sample.query("date < '2012'")["embed_lev"].agg(["min", "max"])) == kept


@pytest.mark.parametrize(
    ("scaling", "scaled"),
    [("rank", [-0.5, 0, 0, 0.5]), ("minmax", [-0.5, -0.4, -0.4, 0.5])],
)
def test_characteristics_are_scaled_then_interacted_then_demeaned(scaling, scaled):
    sample = pd.DataFrame(
        {"date": [1, 1, 1, 1, 2], "type": list("CCPPP"), "vega": [0.0, 1, 1, 10, 7]}
    ).assign(cycle=1, strike=1, ret=0.0, spot=1, price=1, spot_delta=1, impvol=1, gamma=1)
    panel = instruments(sample, ["vega"], scaling)
    interacted = np.array(scaled) * [0, 0, 1, 1]
    np.testing.assert_allclose(panel["vega"], [*(scaled - np.mean(scaled)), 0])
    np.testing.assert_allclose(panel["vega:put"], [*(interacted - interacted.mean()), 0])
    assert (panel["const"] == 1).all()


def test_the_decomposition_holds_elasticities():
    option = {"spot": 100, "price": 4, "spot_delta": -0.2, "vega": 20, "impvol": 0.3, "gamma": 0.01}
    elasticities = with_decomposition(pd.DataFrame([option])).filter(like="decomp").iloc[0]
    assert list(elasticities) == pytest.approx([-5, 1.5, 25])


def test_the_baseline_has_the_papers_fifteen_instruments():
    assert len(set(SPECIFICATIONS["baseline"].instruments)) == 15
