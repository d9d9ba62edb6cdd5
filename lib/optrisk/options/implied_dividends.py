"""Cash dividends that have been paid, as the forwards show them."""

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.market.tables import DAYS_PER_YEAR
from optrisk.options.parity import parity_forwards
from optrisk.options.quote_arrays import dividends_due

MEDIAN_ERROR = 1.25  # Over that of a mean.
DAYS_TO_EXPIRY = (10, 120)  # Nearer forwards are bent by early exercise, and later ones are vague.
LONG, SHORT = 10, 3  # Days on either side, whose medians resist stale spots.
ERRORS, LEAST_DIVIDEND = 4.0, 0.0006  # A drop must pass both: standard errors, and of the spot.
FEW_DAYS, SPOT_NOISE = 8, 0.0005  # Fewer days cannot show their own noise.


def implied_dividends(chains: pd.DataFrame, quotes: pd.DataFrame, days: pd.DataFrame) -> pd.Series:
    """The cash a share by ex-date, among `days` that have a `close` and a split `factor`.

    The spot less a discounted forward is the value of the dividends to come. On an ex-date it falls
    by the dividend for every expiry, at once, and stays down.
    """
    usable = chains["measured"] & chains["date"].isin(days.index)
    if not usable.any():
        return days["close"].iloc[:0]
    found = _drops(chains[usable], days)
    spot, drop = days["close"][found.index], found["drop"]
    noise = np.hypot(chains["forward_error"][usable].median(), SPOT_NOISE)
    if found["step"].count() >= FEW_DAYS:
        noise = 1.48 * (found["step"] / spot).abs().median() / np.sqrt(2)
    error = MEDIAN_ERROR * noise * np.sqrt(found["variance"])
    is_paid = (
        (drop > np.maximum(ERRORS * error, LEAST_DIVIDEND) * spot)
        & (found["step"] > drop / 3)
        & (found[["sudden", "level"]].min(axis=1) > drop / 2)
    )
    sharpness = (found["sudden"] + found["step"] / SHORT).where(is_paid)
    is_paid &= sharpness == sharpness.rolling(2 * LONG - 1, center=True, min_periods=1).max()
    if not (is_paid.any() and chains["american"].any()):
        return drop[is_paid]

    # American forwards took the dividends for a yield, which overstates them by a tenth.
    is_near = is_paid.rolling(2 * LONG + 1, center=True, min_periods=1).sum() > 0
    wanted = usable & chains["date"].isin(found.index[is_near])
    wanted &= chains["years"] < 2 * DAYS_TO_EXPIRY[1] / DAYS_PER_YEAR
    forward = _forwards(chains, quotes, drop[is_paid], wanted)
    remeasured = chains.assign(forward=np.where(forward > 0, forward, chains["forward"]))
    return _drops(remeasured[usable], days)["drop"][is_paid].clip(lower=0)


def _forwards(
    chains: pd.DataFrame, quotes: pd.DataFrame, paid: pd.Series, wanted: pd.Series
) -> Floats:
    name = chains["underlying"].iloc[0]
    schedule = {"underlying": name, "ex_date": paid.index, "amount": paid.to_numpy()}
    due, _ = dividends_due(chains[["underlying", "date", "expiry"]], pd.DataFrame(schedule))
    arguments: tuple[np.ndarray, ...] = (
        np.searchsorted(quotes["chain"], np.arange(len(chains) + 1)),
        *(quotes[name].to_numpy(copy=True) for name in ("strike", "is_call", "bid", "ask")),
        *due,
        *(chains[name].to_numpy(copy=True) for name in ("spot", "term_rate", "years", "american")),
        wanted.to_numpy(copy=True),
    )
    return parity_forwards(*arguments)[0]


def _row_medians(values: Floats) -> Floats:
    """Without the missing values. NumPy's own goes through masked arrays, which are slow."""
    rising, rows = np.sort(values, axis=1), np.arange(len(values))
    count = (~np.isnan(values)).sum(axis=1)
    return (rising[rows, (count - 1) // 2] + rising[rows, count // 2]) / 2


def _drops(chains: pd.DataFrame, days: pd.DataFrame) -> pd.DataFrame:
    """By day, how far the dividends to come fall: in one `step`, over a few days (`sudden`), and
    between `LONG` medians (`drop`), whose `variance` is in units of one day's. `level` is where
    they fall from."""
    dates, row = np.unique(chains["date"], return_inverse=True)
    factor = days["factor"][dates].to_numpy()
    cell = row, chains["series"].to_numpy()
    expiry = chains.groupby("series")["expiry"].max().reindex(range(cell[1].max() + 1)).to_numpy()
    left = (expiry - dates[:, None]) / np.timedelta64(1, "D")
    value = np.where(left <= 0, 0.0, np.nan)  # By its expiry, a contract's dividends are all paid.
    value[cell] = (chains["spot"] - chains["forward"] * chains["discount"]) * factor[row]

    is_paired = np.isfinite(np.diff(value, axis=0, prepend=np.nan)) & (left >= 0)
    is_apt = is_paired & (DAYS_TO_EXPIRY[0] <= left) & (left <= DAYS_TO_EXPIRY[1])
    day, series = np.nonzero(is_apt | (is_paired & ~is_apt.any(axis=1, keepdims=True)))
    padded = np.pad(value, [(LONG, LONG), (0, 0)], constant_values=np.nan)
    before = padded[day[:, None] + LONG - 1 - np.arange(LONG), series[:, None]]
    after = padded[day[:, None] + LONG + np.arange(LONG), series[:, None]]
    level = _row_medians(before)
    each = {
        "step": before[:, 0] - after[:, 0],
        "sudden": np.nanmean(before[:, :SHORT], axis=1) - np.nanmean(after[:, :SHORT], axis=1),
        "drop": level - _row_medians(after),
        "variance": 1 / np.isfinite(before).sum(axis=1) + 1 / np.isfinite(after).sum(axis=1),
        "level": level,
    }
    found = {}
    for name, values in each.items():
        by_day = np.full(value.shape, np.nan)
        by_day[day, series] = values
        pooled = np.fmax.reduce(by_day, axis=1) if name == "level" else _row_medians(by_day)
        found[name] = pooled if name == "variance" else pooled / factor
    return pd.DataFrame(found, dates)
