"""`evaluate`: how well a set of densities forecast what then happened."""

import os
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from optrisk.arrays import Floats
from optrisk.density import forecasts
from optrisk.density.chances import return_quantiles
from optrisk.density.collection import DensitySet
from optrisk.density.many import read_densities
from optrisk.density.pit import CLIP, uniformity_tests
from optrisk.density.power_utility import estimate_risk_aversion
from optrisk.density.realised import read_closes, read_settlements
from optrisk.errors import FitError, InputError, InsufficientData
from optrisk.io.atomic import PathLike
from optrisk.market import calendar
from optrisk.market.tables import CHAIN_KEYS

USUAL_DAYS = 30
FEWEST_FORECASTS = 12
# Below this, the hours from a morning settlement to the close add over 5% to the variance.
SHORTEST_AM_DAYS = 20
BODY = [0.001, 0.999]  # The quantiles between which outcomes estimate the risk aversion.
# A close this near the spot is in its units. One that is typically off by the second is adjusted.
SAME_UNITS, ADJUSTED = 0.15, 0.01
SERIES = ["underlying", "days", "method"]
TESTS = ["log_score", "berkowitz_lr", "berkowitz_p", "independence_p", "intercept", "slope"]
TESTS += ["clipped", "risk_aversion", "risk_aversion_error", "risk_aversion_p", "reason"]


@dataclass(frozen=True, repr=False)
class Evaluation:
    """See docs/answers.md for the columns."""

    tests: pd.DataFrame
    """A row for each underlying, horizon and method."""
    forecasts: pd.DataFrame
    """Each density that was judged, with its realised `ret`, its `pit` and its `log_score`."""

    def __repr__(self) -> str:
        return self.tests.to_string(max_rows=60, float_format="{:.4g}".format)

    def _repr_html_(self) -> str | None:
        return self.tests._repr_html_()


def evaluate(
    densities: DensitySet | pd.DataFrame | PathLike,
    prices: pd.DataFrame | PathLike,
    *,
    days: float | None = None,
    settlements: pd.DataFrame | PathLike | None = None,
) -> Evaluation:
    """Test densities against realised prices, without overlap, and estimate the risk aversion.

    Args:
        densities: What `fit_densities` returns, or its folder. Its horizons are tested if it has
            any, unless `days` is none of them. Or a frame with `underlying, date, method`, then
            `expiry` or a horizon's `days`, the list columns `x` and `pdf`, and any metrics.
        prices: `underlying, date, close`, with `split_factor`, `adj_close` or `ret` if there are
            splits. Quotes serve too, by their `spot`.
        days: The horizon to test. By default, expiries about 30 days away, or every horizon.
        settlements: `underlying, expiry, value`, for contracts that settle in the morning.

    Raises:
        InputError: A table is wrong.
        InsufficientData: No underlying has enough forecasts.
    """
    if isinstance(densities, str | os.PathLike):
        densities = read_densities(densities)
    if isinstance(densities, DensitySet):
        stored = densities.horizons["days"].unique().tolist()
        has_horizon = bool(stored) if days is None else days in stored
        densities = densities.horizon_densities if has_horizon else densities.densities
    candidates = _candidates(densities, days)
    underlyings = list(candidates["underlying"].unique())
    closes = read_closes(prices, underlyings)
    values = None if settlements is None else read_settlements(settlements, underlyings)
    candidates["outcome"] = _outcomes(candidates, closes, values)
    judged = pd.concat([_chosen(rows) for _, rows in candidates.groupby("days")])
    judged = judged.sort_values([*SERIES, "date"], ignore_index=True)
    curves = zip(judged["outcome"], judged["x"], judged["pdf"], strict=True)
    heights = [np.interp(*curve, left=0.0, right=0.0) for curve in curves]
    judged["ret"] = judged["outcome"] - 1
    judged["pit"] = forecasts.pit_values(judged, judged["outcome"])
    judged["log_score"] = np.log(np.maximum(heights, CLIP))

    lacking = candidates["outcome"].isna().groupby([candidates[key] for key in SERIES]).sum()
    positions = judged.groupby(SERIES).indices
    series = [judged.iloc[positions.get(key, [])] for key in lacking.index]
    tests = lacking.index.to_frame(index=False).assign(
        forecasts=list(map(len, series)), without_outcome=lacking.to_numpy()
    )
    if tests["forecasts"].max() < FEWEST_FORECASTS:
        raise InsufficientData(
            f"The tests need {FEWEST_FORECASTS} densities of one underlying that do not overlap, "
            f"and there are at most {tests['forecasts'].max()}. Of {len(candidates):,} near the "
            f"horizon, {lacking.sum():,} lack a close at their start or end, or a morning's "
            "settlement value. Give a longer sample, more prices, or a shorter horizon with days=."
        )
    tests = tests.join(pd.DataFrame(map(_tests, series), columns=TESTS))
    shown = judged[[*SERIES, "date", "expiry", "ret", "pit", "log_score"]]
    return Evaluation(tests, shown.rename(columns={"expiry": "end"}))


def _candidates(densities: pd.DataFrame, days: float | None) -> pd.DataFrame:
    """The densities near the horizon, which is their `days`. Each has an `expiry` and a `miss`."""
    if days is not None and not (isinstance(days, Real) and days > 0):
        raise InputError(f"days is one horizon in calendar days, such as 30, not {days!r}.")
    columns = getattr(densities, "columns", [])
    is_listed = "expiry" in columns
    needed = ["underlying", "date", "method", "expiry" if is_listed else "days", "x", "pdf"]
    if missing := [name for name in needed if name not in columns]:
        raise InputError(
            "The densities must be a frame with underlying, date, method, x, pdf, and expiry or "
            f"days. They lack {', '.join(missing)}."
        )
    rows = densities.dropna(subset=needed).reset_index(drop=True)
    rows = rows.astype({"underlying": str, "method": str, "date": "datetime64[us]"})
    rows["settlement"] = rows["settlement"].astype(str) if "settlement" in rows else "PM"
    if is_listed:
        days = days or USUAL_DAYS
        rows = forecasts.near_horizon(rows.astype({"expiry": "datetime64[us]"}), days)
        rows["days"] = days
    else:
        end = rows["date"] + pd.to_timedelta(rows["days"].round(), unit="D")
        rows = rows.assign(expiry=end, miss=0)[rows["days"] == (days or rows["days"])]
    if rows.empty:
        about = f" of about {days:g} days. Choose another horizon with days=" if days else ""
        raise InsufficientData(f"There is no density{about}.")
    if rows.duplicated([*CHAIN_KEYS, "days", "method"]).any():
        raise InputError("The densities have two rows with the same keys; keep one.")
    return rows


def _outcomes(rows: pd.DataFrame, closes: pd.DataFrame, settlements: pd.DataFrame | None) -> Floats:
    """S_T/S, where S is the density's own spot. NaN where it is not known."""
    # A price stands still while the exchange is shut, but a missing close is not filled.
    has_close = forecasts.day_keys(rows, "expiry").isin(closes.index)
    end = rows["expiry"].where(has_close, calendar.on_or_before(rows["expiry"]).to_numpy())
    rows = rows.assign(expiry=end)
    growth = forecasts.outcomes(rows, closes["close"] * closes["split_factor"], settlements)
    length = (end - rows["date"]).dt.days
    is_late = (rows["settlement"] == "AM") & np.isnan(forecasts.settled_values(rows, settlements))
    is_known = (length > 0) & ~(is_late & (length < SHORTEST_AM_DAYS))
    return np.where(is_known, growth / _spot_over_close(rows, closes["close"]), np.nan)


def _spot_over_close(rows: pd.DataFrame, closes: pd.Series) -> pd.Series:
    """If later splits have rescaled the closes, the given spot is taken to be the close."""
    spot, gap = (rows.reindex(columns=[name])[name].astype(float) for name in ("spot", "spot_gap"))
    ratio = spot / closes.reindex(forecasts.day_keys(rows)).to_numpy()
    expected = 1 + gap.fillna(0.0)
    _check_rescaled(rows, ratio / expected)
    ratio = ratio.where((ratio - 1).abs() < SAME_UNITS)
    typical = (ratio / expected - 1).groupby(rows["underlying"]).median()
    if len(off := typical[typical.abs() > ADJUSTED]):
        raise InputError(
            f"The spots of {off.index[0]} are typically {off.iloc[0]:+.1%} from its closes. Give "
            "the closes of the same asset, not adjusted for dividends."
        )
    return ratio.fillna(expected)


def _check_rescaled(rows: pd.DataFrame, spot_over_close: pd.Series) -> None:
    """Closes in other units than the spots must still move with them, from month to month."""
    months = [rows["underlying"], rows["date"].dt.to_period("M")]
    ratios = spot_over_close.groupby(months).median().dropna()
    is_rescaled = (ratios - 1).abs().groupby("underlying").median() >= SAME_UNITS
    drift = ratios.groupby("underlying").pct_change().abs().groupby("underlying").median()
    if len(off := drift[is_rescaled & (drift > ADJUSTED)]):
        raise InputError(
            f"The closes of {off.index[0]} are far from its spots, and move apart from them by "
            f"{off.iloc[0]:.1%} in a typical month. Give the closes of the same asset."
        )


def _chosen(candidates: pd.DataFrame) -> pd.DataFrame:
    """The forecasts of one horizon. An underlying's methods share them, so their scores compare."""
    known = candidates.dropna(subset="outcome")
    methods = known.groupby("underlying")["method"].transform("nunique")
    shared = known[known.groupby(CHAIN_KEYS)["method"].transform("size") == methods]
    return shared.merge(forecasts.without_overlap(shared)[CHAIN_KEYS])


def _tests(judged: pd.DataFrame) -> dict[str, Any]:
    if len(judged) < FEWEST_FORECASTS:
        return {"reason": f"The tests need {FEWEST_FORECASTS} forecasts."}
    found: dict[str, Any] = {"log_score": judged["log_score"].mean(), "reason": ""}
    x, pdf, outcomes = list(judged["x"]), list(judged["pdf"]), judged["outcome"].to_numpy()
    try:
        found |= uniformity_tests(judged["pit"].to_numpy())
        estimate, error = estimate_risk_aversion(x, pdf, outcomes, _bodies(judged))
    except FitError as failure:
        return found | {"reason": str(failure)}
    p = 2 * stdtr(len(judged) - 1, -abs(estimate / error))
    return found | {"risk_aversion": estimate, "risk_aversion_error": error, "risk_aversion_p": p}


def _bodies(judged: pd.DataFrame) -> Floats:
    """For each density, the range of S_T/S that is neither a far tail nor beyond the strikes."""
    low, high = 1 + return_quantiles(judged[["x", "pdf"]], BODY).value.T
    columns = judged.reindex(columns=["lowest_strike", "highest_strike", "spot"])
    lowest, highest, spot = columns.to_numpy(float).T
    return np.column_stack([np.fmax(low, lowest / spot), np.fmin(high, highest / spot)])
