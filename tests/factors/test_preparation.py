"""Ranks, gaps and lags, against pandas and plain look-ups."""

import numpy as np
import pandas as pd
import pytest

from optrisk.errors import InputError, InsufficientData
from optrisk.factors import fit_ipca, prepare_panel
from optrisk.factors.panel import MissingCharacteristics

NAMES = ["smooth", "tied"]
COLUMNS = {"time": "t", "entity": "asset", "characteristics": NAMES}
RAW = {"rank": False, "fill": False}
MONTHS = pd.date_range("2019-06-30", periods=14, freq="ME")


def ragged(seed):
    """Shuffled, with repeated index labels, ties, gaps, absent rows and an absent period."""
    rng = np.random.default_rng(seed)
    frame = pd.MultiIndex.from_product([range(14), list("abcdefghi")], names=["t", "asset"])
    frame = frame.to_frame(index=False).query("t != 5 and (t != 9 or asset == 'a')")
    values = np.c_[rng.normal(size=len(frame)), rng.integers(-1, 2, len(frame))]
    frame[NAMES] = np.where(rng.random(values.shape) < 0.25, np.nan, values)
    frame.loc[frame["t"] == 2, "tied"] = np.nan
    frame = frame.sample(frac=0.85, random_state=seed)
    return frame.set_axis(frame.index // 2)


def looked_up(frame, values, age):
    table = values.set_axis(pd.MultiIndex.from_frame(frame[["t", "asset"]]))
    return table.reindex(zip(frame["t"] - age, frame["asset"], strict=True)).set_axis(frame.index)


@pytest.mark.parametrize("seed", range(10))
def test_ranks_and_medians_are_those_of_pandas(seed):
    frame = ragged(seed)
    groups = frame.groupby("t")[NAMES]
    span = groups.transform("count") - 1
    ranks = ((groups.rank() - 1) / span - 0.5).mask((span == 0) & frame[NAMES].notna(), 0.0)
    medians = frame[NAMES].mask(frame[NAMES].isna(), groups.transform("median"))
    cases = [({"fill": False}, ranks), ({}, ranks.fillna(0.0)), ({"rank": False}, medians)]
    for options, expected in cases:
        prepared = prepare_panel(frame, **COLUMNS, **options)
        pd.testing.assert_frame_equal(prepared, frame.assign(**expected), check_exact=True)
    pd.testing.assert_frame_equal(frame, ragged(seed))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("lag", [1, 3])
def test_a_lag_takes_the_row_of_exactly_that_period(seed, lag):
    frame = ragged(seed)
    expected = looked_up(frame, prepare_panel(frame, **COLUMNS)[NAMES], lag)
    lagged = prepare_panel(frame, **COLUMNS, lag=lag)
    np.testing.assert_array_equal(lagged[NAMES], expected)
    assert lagged.loc[lagged["t"] == 5 + lag, NAMES].isna().all(axis=None)


@pytest.mark.parametrize("seed", range(5))
def test_a_value_is_carried_no_longer_than_asked(seed):
    frame = ragged(seed)
    expected = frame[NAMES].to_numpy()
    for age in (1, 2):
        expected = np.where(np.isnan(expected), looked_up(frame, frame[NAMES], age), expected)
    np.testing.assert_array_equal(prepare_panel(frame, **COLUMNS, **RAW, carry=2)[NAMES], expected)


@pytest.mark.parametrize("rank", [False, True])
def test_nothing_from_a_rows_own_period_or_later_reaches_it(rank):
    frame, options = ragged(0), {**COLUMNS, "rank": rank, "carry": 2, "lag": 1}
    other = pd.concat([frame[frame["t"] < 8], ragged(1).query("t >= 8")])
    first, second = (
        prepare_panel(f, **options).query("t <= 8").set_index(["t", "asset"])
        for f in (frame, other)
    )
    both = first.index.intersection(second.index)
    assert first.loc[both].loc[8].notna().any(axis=None)
    pd.testing.assert_frame_equal(first.loc[both], second.loc[both])


TRADING_DAYS = pd.bdate_range("2023-12-20", periods=16).drop(["2023-12-25", "2024-01-01"])


@pytest.mark.parametrize(
    ("labels", "calendar"),
    [
        (MONTHS, "month"),
        (pd.date_range("2019-06-01", periods=14, freq="WOM-3FRI", tz="Asia/Tokyo"), "month"),
        (MONTHS.strftime("%Y%m").astype(int), "month"),
        (MONTHS.strftime("%Y%m%d").astype(float), "month"),
        (MONTHS.strftime("%Y-%m"), "month"),
        (pd.CategoricalIndex(MONTHS.strftime("%Y-%m-%d")), "month"),
        (pd.Index(MONTHS.date), "month"),
        (MONTHS.to_period("M"), None),
        (pd.RangeIndex(1990, 2004), None),
        (pd.date_range("2019", periods=14, freq="QE"), "quarter"),
        (pd.date_range("2019", periods=14, freq="YE"), "year"),
        (pd.date_range("2019-12", periods=14, freq="W-FRI"), "week"),
        (pd.bdate_range("1969-12-24", periods=14), "weekday"),
        (pd.date_range("2019-12-25", periods=14), "day"),
        (TRADING_DAYS, TRADING_DAYS[::-1]),
    ],
)
def test_every_calendar_counts_as_numbered_periods_do(labels, calendar):
    frame = ragged(0)
    dated = frame.assign(t=labels[frame["t"]]).set_index(["asset", "t"])
    prepared = prepare_panel(dated, **COLUMNS, lag=1, calendar=calendar)
    np.testing.assert_array_equal(prepared, prepare_panel(frame, **COLUMNS, lag=1)[NAMES])


def test_rows_without_a_period_or_an_asset_give_and_take_nothing():
    frame = pd.DataFrame(
        {"t": [1, 1, 1, 2, 2, None], "asset": ["a", "b", None, "a", None, "b"], "x": range(6)}
    )
    columns = {"time": "t", "characteristics": ["x"]}
    ranks = [-0.5, 0, 0.5, -0.5, 0.5, np.nan]
    np.testing.assert_array_equal(prepare_panel(frame, **columns)["x"], ranks)
    lagged = prepare_panel(frame.assign(kind="C"), **columns, entity=["asset", "kind"], lag=1)
    assert lagged["x"].dropna().to_dict() == {3: -0.5}
    assert prepare_panel(frame[:0], **columns).empty


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (MONTHS, {}, "give their calendar"),
        (MONTHS.strftime("%Y%m").astype(int), {}, "give their calendar"),
        (MONTHS, {"calendar": "quarter"}, "fall in one quarter"),
        (MONTHS, {"calendar": "M"}, "must be one of"),
        (MONTHS, {"calendar": MONTHS[1:]}, "lacks the period 2019-06-30"),
        (MONTHS, {"calendar": "day"}, "No asset has two rows"),
        (MONTHS.strftime("%d/%m/%Y"), {"calendar": "month"}, "needs periods such as"),
        (pd.RangeIndex(14), {"entity": None}, "give the entity"),
        (pd.RangeIndex(14), {"lag": -1}, "whole number from 0"),
        (pd.RangeIndex(14), {"characteristics": ["t"]}, "names the period"),
        (pd.RangeIndex(14) // 2, {}, "appears twice"),
    ],
)
def test_a_lag_that_could_be_wrong_is_refused(labels, options, message):
    frame = ragged(0)
    with pytest.raises((InputError, InsufficientData), match=message):
        prepare_panel(frame.assign(t=labels[frame["t"]]), **(COLUMNS | {"lag": 1} | options))


def test_scattered_gaps_are_announced_and_filling_keeps_every_row():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(8000, 36))).add_prefix("z")
    columns = {"time": "t", "characteristics": list(frame)}
    frame = frame.mask(rng.random(frame.shape) < 0.05)
    frame = frame.assign(t=np.arange(8000) % 20, ret=rng.normal(size=8000))
    with pytest.warns(MissingCharacteristics, match=r"\(84%\).*prepare_panel.*--fill"):
        fit = fit_ipca(frame, **columns, returns="ret", factors=1)
    assert "--fill" in fit.summary()
    assert (
        fit_ipca(prepare_panel(frame, **columns), **columns, returns="ret", factors=1).nobs == 8000
    )
