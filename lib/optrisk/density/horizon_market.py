"""The spot, discount factor and forward at a horizon, from those of the listed expiries."""

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.density.columns import DAY_KEYS, Columns
from optrisk.market.tables import DAYS_PER_YEAR
from optrisk.options.quote_arrays import dividends_due


def market_between(
    keys: Columns, near: Columns, far: Columns, dividends: pd.DataFrame | None
) -> Columns:
    """For rows of `underlying, date, days`, given the metrics of the expiries around each.

    Interest and carry accrue evenly between the two, and a declared dividend falls on its ex-date.
    `growth` is the mean of S_T/S. `shift` is its relative error, where the carry between the two
    differs from that before them, as it does around a dividend that was not declared.
    """
    days, first, second = (frame["days"] for frame in (keys, near, far))
    is_inside = first < second
    elapsed = np.where(is_inside, (days - first) / np.where(is_inside, second - first, 1.0), 0.0)
    stretch = np.where(is_inside, 1.0, days / first)

    def accrued(near_factor: Floats, far_factor: Floats) -> Floats:
        return (near_factor ** (1 - elapsed) * far_factor**elapsed) ** stretch

    def ends(name: str) -> tuple[Floats, Floats]:
        return near[name], far[name]

    def kept(span: Floats, spot: Floats, discount: Floats) -> Floats:
        """The share of the spot that is not paid out within `span` days."""
        if dividends is None:
            return np.ones(len(span))
        chains = {name: keys[name] for name in DAY_KEYS}
        chains["expiry"] = keys["date"] + np.ceil(span - 0.5).astype("timedelta64[D]")
        due, _ = dividends_due(pd.DataFrame(chains), dividends)
        return 1 - due.present_values(-np.log(discount) * DAYS_PER_YEAR / span) / spot

    spots, discounts, forwards, gains = map(ends, ("spot", "discount", "forward", "mean"))
    spot, discount = spots[0] + elapsed * (spots[1] - spots[0]), accrued(*discounts)
    left, sides = kept(days, spot, discount), list(map(kept, (first, second), spots, discounts))
    carry = [forwards[side] / spots[side] / sides[side] for side in (0, 1)]
    lump = np.log(carry[1]) - np.log(carry[0]) * second / first
    return {
        "spot": spot,
        "discount": discount,
        "forward": spot * left * accrued(*carry),
        "growth": left * accrued((1 + gains[0]) / sides[0], (1 + gains[1]) / sides[1]),
        "shift": np.abs(lump) * first / second * np.sqrt(elapsed * (1 - elapsed)),
    }
