import numpy as np
import pandas as pd
import pytest

from optrisk.density.metrics import DECILES
from optrisk.errors import InsufficientData
from optrisk.market.tables import CHAIN_KEYS
from optrisk.studies.accuracy import FIT_COLUMNS, accuracy_figure, accuracy_table, score

METHODS = ["svi", "joint", "bkm"]


@pytest.fixture
def truth():
    """Twenty stocks and an index, each with a standard deviation of 0.5 sqrt(0.2) to expiry."""
    return pd.DataFrame(
        {
            "underlying": [*(f"S{i}" for i in range(20)), "INDEX"],
            "date": pd.Timestamp("2010-01-29"),
            "expiry": pd.Timestamp("2010-01-29") + pd.Timedelta(days=73),
            "settlement": "PM",
            **dict(zip(DECILES, np.linspace(-0.3, 0.3, 9), strict=True)),
            **{"var": 0.3, "es": 0.4, "vol": 0.5, "skew": 0.2, "log_vol": 0.4, "log_skew": -0.5},
        }
    )


@pytest.fixture
def fits(truth):
    svi = truth.assign(method="svi", vol=0.55, es=0.41, skew=0.25).iloc[5:]
    svi[DECILES] += 0.02 * 0.5 * np.sqrt(0.2)
    joint = truth.assign(method="joint", var_low=0.25, var_high=0.35)
    joint.loc[:4, ["es", "var_high"]] = 9.0, 0.28  # Only on the chains that svi failed.
    bkm = truth[CHAIN_KEYS].assign(method="bkm", vol=0.4, skew=-0.4)
    return pd.concat([svi, joint, bkm]).reindex(columns=FIT_COLUMNS)


def stock_lines(fits, truth, methods=METHODS):
    table = accuracy_table(score(fits, truth, truth, methods=methods, index="INDEX"))
    return table.frame.query("panel == 'Stocks'").drop_duplicates("row").set_index("row")


def test_planted_errors_are_found_in_their_units(fits, truth):
    lines = stock_lines(fits, truth)
    assert lines.loc["Deciles error", "SVI"] == pytest.approx(0.02)
    assert lines.loc["Volatility error", "SVI"] == pytest.approx(0.1)


def test_bkm_is_compared_with_the_log_returns_moments(fits, truth):
    bkm = stock_lines(fits, truth)["BKM"]
    assert bkm[["Volatility error", "Skewness error"]].tolist() == pytest.approx([0.0, 0.1])
    assert np.isnan(bkm["Deciles error"])


def test_errors_use_the_common_sample_and_coverage_every_fit(fits, truth):
    lines = stock_lines(fits, truth)
    assert lines.loc["ES error", "Joint"] == 0
    assert lines.loc["Chains compared", "Joint"] == 15
    assert lines.loc["Fitted", ["SVI", "Joint"]].tolist() == [0.75, 1.0]
    assert lines.loc["VaR within its band", "Joint"] == 0.75
    assert lines.loc["ES within its band", "Joint"] == 0  # A missing band covers nothing.
    assert np.isnan(lines.loc["VaR within its band", "SVI"])


def test_the_figure_lists_what_it_plots(fits, truth):
    frame = accuracy_figure(score(fits, truth, truth, methods=METHODS, index="INDEX")).frame
    values = frame.set_index(["panel", "method", "measure", "statistic"])["value"]
    assert values["Index", "svi", "Volatility error", "percentile 50"] == pytest.approx(0.1)
    assert values["Stocks", "joint", "VaR", "share within its band"] == 0.75


def test_methods_without_bands_need_no_coverage(fits, truth):
    scores = score(fits.query("method == 'svi'"), truth, truth, methods=["svi"], index=None)
    assert not accuracy_table(scores).frame["row"].str.contains("band").any()
    assert set(accuracy_figure(scores).frame["panel"]) == {"Stocks"}


def test_a_method_that_fits_nothing_leaves_no_sample(fits, truth):
    with pytest.raises(InsufficientData, match="at least 10 month-end chains"):
        stock_lines(fits, truth, [*METHODS, "gev"])
