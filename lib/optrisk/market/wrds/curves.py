"""Interest rates and index dividend yields at an option's maturity."""

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.market import calendar
from optrisk.market.wrds.raw import MISSING

MAX_AGE = pd.Timedelta(days=10)  # A day without a curve takes the last one, if no older than this.


def on_curve(curves: pd.DataFrame, options: pd.DataFrame) -> Floats:
    """Decimal rates at each option's `date` and `days`, from `date, days, rate` in percent.

    Linear between tenors, as the vendor does it, and flat beyond them. NaN without a recent curve.
    """
    curves = curves[curves["rate"] != MISSING].dropna(subset=["date", "days", "rate"])
    tenors = curves.groupby(["date", "days"], as_index=False)["rate"].mean()
    curve_of = tenors.groupby("date").indices
    known = pd.DatetimeIndex(list(curve_of))
    nodes, percent = tenors["days"].to_numpy(), tenors["rate"].to_numpy()
    days, rates = options["days"].to_numpy(), np.full(len(options), np.nan)
    for date, rows in options.groupby("date").indices.items():
        latest = known.searchsorted(date, side="right") - 1
        if latest >= 0 and date - known[latest] <= MAX_AGE:
            curve = curve_of[known[latest]]
            rates[rows] = np.interp(days[rows], nodes[curve], percent[curve]) / 100
    return rates


def index_yields(idxdvd: pd.DataFrame, options: pd.DataFrame) -> Floats:
    """The same from `idxdvd`, which has one rate a day or one for each expiration."""
    idxdvd = idxdvd[idxdvd["rate"].notna() & (idxdvd["rate"] != MISSING)]
    days = (expiry_of(idxdvd["expiration"]) - idxdvd["date"]).dt.days
    has_terms = days.notna().groupby([idxdvd["secid"], idxdvd["date"]]).transform("any")
    curves = idxdvd.assign(days=days.where(has_terms, 0))
    yields = np.full(len(options), np.nan)
    for secid, own in curves.groupby("secid"):
        rows = (options["secid"] == secid).to_numpy()
        yields[rows] = on_curve(own, options[rows])
    return yields


def expiry_of(exdates: pd.Series) -> pd.Series:
    """The vendor's expiry dates as ours; a placeholder such as 1900-01-01 is missing."""
    plausible = exdates.where(exdates.between("1990-01-01", calendar.LAST_DAY))
    return pd.Series(calendar.expiry_days(plausible, us_listed=True), exdates.index)
