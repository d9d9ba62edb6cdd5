"""Black-Scholes-Merton prices and sensitivities, in OptionMetrics' units."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from optrisk.arrays import Floats
from optrisk.pricing.black import black_prices


class Greeks(NamedTuple):
    price: Floats
    delta: Floats  # Per unit of the underlying; negative for puts.
    gamma: Floats
    vega: Floats  # Per 1.00 of volatility.
    theta: Floats  # Per year.
    volga: Floats  # The change of vega per 1.00 of volatility.


def greeks(
    spot: ArrayLike,
    strike: ArrayLike,
    years: ArrayLike,
    rate: ArrayLike,
    dividend_yield: ArrayLike,
    vol: ArrayLike,
    is_call: ArrayLike,
) -> Greeks:
    """European options before expiry, over arrays that broadcast together.

    With d1 = ln(F/K)/v + v/2 and v = vol sqrt(T): a call's delta is exp(-qT) N(d1), vega is
    S exp(-qT) n(d1) sqrt(T), and theta follows from the Black-Scholes equation.
    """
    spot, strike, years, rate, dividend_yield, vol = (
        np.asarray(values, dtype=float)
        for values in (spot, strike, years, rate, dividend_yield, vol)
    )
    sign = np.where(is_call, 1.0, -1.0)
    forward = spot * np.exp((rate - dividend_yield) * years)
    total_vol = vol * np.sqrt(years)
    d1 = np.log(forward / strike) / total_vol + 0.5 * total_vol
    after_dividends = np.exp(-dividend_yield * years)

    price = np.exp(-rate * years) * black_prices(forward, strike, total_vol, is_call)
    delta = sign * after_dividends * ndtr(sign * d1)
    gamma = after_dividends * np.exp(-0.5 * d1**2) / (np.sqrt(2.0 * np.pi) * spot * total_vol)
    vega = gamma * spot**2 * vol * years
    theta = rate * price - (rate - dividend_yield) * spot * delta - 0.5 * gamma * (vol * spot) ** 2
    return Greeks(price, delta, gamma, vega, theta, volga=vega * d1 * (d1 - total_vol) / vol)
