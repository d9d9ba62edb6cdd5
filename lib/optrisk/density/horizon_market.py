"""The spot, discount factor and forward at a horizon, from those of the listed expiries."""

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.density.columns import DAY_KEYS
from optrisk.market.tables import DAYS_PER_YEAR
from optrisk.options.quote_arrays import dividends_due


def market_between(
    keys: pd.DataFrame, near: pd.DataFrame, far: pd.DataFrame, dividends: pd.DataFrame | None
) -> dict[str, Floats]:
    """For rows of `underlying, date, days`, given the metrics of the expiries around each.

    Interest and carry accrue evenly between the two, and a declared dividend falls on its ex-date.
    `growth` is the mean of S_T/S. `shift` is its relative error, where the carry between the two
    differs from that before them, as it does around a dividend that was not declared.
    """
    days, first, second = (frame["days"].to_numpy() for frame in (keys, near, far))
    is_inside = first < second
    elapsed = np.where(is_inside, (days - first) / np.where(is_inside, second - first, 1.0), 0.0)
    stretch = np.where(is_inside, 1.0, days / first)

    def accrued(near_factor: Floats, far_factor: Floats) -> Floats:
        return (near_factor ** (1 - elapsed) * far_factor**elapsed) ** stretch

    def ends(name: str) -> tuple[Floats, Floats]:
        return near[name].to_numpy(), far[name].to_numpy()

    def kept(frame: pd.DataFrame, spot: Floats, discount: Floats) -> Floats:
        """The share of the spot that is not paid out by then."""
        span = frame["days"].to_numpy()
        end = frame["date"] + pd.to_timedelta(np.ceil(span - 0.5), "D")
        due, _ = dividends_due(frame[DAY_KEYS].assign(expiry=end), dividends)
        return 1 - due.present_values(-np.log(discount) * DAYS_PER_YEAR / span) / spot

    spots, discounts, forwards, gains = map(ends, ("spot", "discount", "forward", "mean"))
    spot, discount = spots[0] + elapsed * (spots[1] - spots[0]), accrued(*discounts)
    left, sides = kept(keys, spot, discount), list(map(kept, (near, far), spots, discounts))
    carry = [forwards[side] / spots[side] / sides[side] for side in (0, 1)]
    lump = np.log(carry[1]) - np.log(carry[0]) * second / first
    return {
        "spot": spot,
        "discount": discount,
        "forward": spot * left * accrued(*carry),
        "growth": left * accrued((1 + gains[0]) / sides[0], (1 + gains[1]) / sides[1]),
        "shift": np.abs(lump) * first / second * np.sqrt(elapsed * (1 - elapsed)),
    }
