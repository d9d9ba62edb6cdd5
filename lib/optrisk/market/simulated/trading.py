"""What the screen shows around a fair value: ticks, spreads, volume and open interest."""

import numpy as np
import pandas as pd

from optrisk.arrays import Bools, Floats, Ints

PENNY_LIQUIDITY = 0.8  # The most liquid stocks are quoted in cents.


def bid_and_ask(
    value: Floats, spot: Floats, liquidity: Floats, is_index: Bools, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Quotes on the tick that contain `value`, off centre by up to a quarter of the spread."""
    in_cents = ~is_index & (liquidity > PENNY_LIQUIDITY)
    cents = np.where(value < 3.0, np.where(in_cents, 1, 5), np.where(in_cents, 5, 10))
    width = np.where(is_index, 0.008, 0.034 - 0.022 * liquidity)
    spread = width * (np.sqrt(value * spot) / 2 + 0.015 * spot) * rng.lognormal(0, 0.25, len(value))
    below = rng.uniform(0.25, 0.75, len(value))
    bid = np.floor(100.0 * np.maximum(value - below * spread, 0.0) / cents)
    ask = np.ceil(100.0 * (value + (1.0 - below) * spread) / cents)
    return bid * cents / 100.0, ask * cents / 100.0


def volume_and_interest(
    number: Ints,
    age: Ints,
    distance: Floats,
    years: Floats,
    depth: Floats,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Open interest builds up with `age` in days, and trading is heaviest in near expiries.

    Both fall with `distance`, the log moneyness over the root of time. Each contract keeps a
    popularity of its own, and about one in twenty is never traded.
    """
    draw = pd.util.hash_array(number) / 2.0**64
    popularity = np.where(draw < 0.05, 0.0, -np.log1p(-0.999 * draw))
    interest = depth * popularity / (1.0 + (distance / 0.35) ** 2)
    volume = rng.poisson(interest * 0.012 / np.sqrt(years) * rng.gamma(0.4, 2.5, len(number)))
    return volume.astype(float), np.floor(interest * (1.0 - np.exp(-age / 15.0)))
