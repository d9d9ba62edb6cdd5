"""The second step of the day's market: rates, and units, from the slopes of the prices."""

import numpy as np

from optrisk.options import faults
from optrisk.options.bounds import price_bounds
from optrisk.options.day_inputs import DayInputs
from optrisk.options.discount import curve_rates
from optrisk.options.parity import parity_slopes
from optrisk.options.spot import ERRORS

UNLIKELY_RATE = 0.25  # One above it must be borne out by the quotes.
LOWEST_RATE, HIGHEST_RATE = -0.1, 1.5  # A slope that needs another is in the wrong unit.
USABLE_RATE_ERROR, USABLE_DISCOUNT_ERROR = 0.01, 0.003
MOST_ZIGZAGS, FEW = 0.3, 4  # A chain with this share of zigzags, and more than a few, is mixed.


class DayRates(DayInputs):
    def settle_rates(self) -> None:
        slopes = self.slopes = parity_slopes(self.quotes)
        reach, given = ERRORS * slopes.central_error, np.exp(-self.given_rate * self.years)
        highest = np.where(self.american, np.fmax(self.given_rate, UNLIKELY_RATE), HIGHEST_RATE)
        # A few stale quotes can tilt the line, but a wrong unit changes it by a large factor.
        too_flat = slopes.central_discount + reach < 0.7 * np.exp(-highest * self.years)
        too_steep = slopes.central_discount - reach > 1.4 * np.fmax(given, 1.0)
        is_off_scale = (slopes.pairs >= FEW) & (too_flat | too_steep)
        self.is_stale = is_off_scale | (slopes.stray > FEW)
        # A line that many pairs stray from says nothing about units.
        self.reject_days(slopes.stray > FEW, slopes.pairs > 2 * FEW, faults.MIXED)
        self.reject_days(is_off_scale, slopes.pairs >= FEW, faults.UNITS)

        usable = ~self.american & ~self.is_stale & (self.fault == "")
        self.rate, self.rate_error = curve_rates(
            self.day, self.years, self.given_rate, slopes, usable
        )
        is_vague = self.rate_error > np.maximum(
            USABLE_RATE_ERROR, USABLE_DISCOUNT_ERROR / self.years
        )
        self.refuse(np.isnan(self.given_rate) & is_vague, faults.NO_RATE)
        rates = {"rate": self.given_rate, "decimal": self.given_rate / 100}
        self.reject(
            (self.rate < LOWEST_RATE) & (self.given_rate < LOWEST_RATE),
            faults.PERCENT_RATE,
            **rates,
        )
        self.reject((self.rate < LOWEST_RATE) | (self.rate > HIGHEST_RATE), faults.UNITS)
        self.rate[np.isnan(self.given_rate) & is_vague] = np.nan
        self.discount = np.exp(-self.rate * self.years)
        self.paid = self.dividends.present_values(self.rate)
        self.growth = np.exp((self.rate - np.nan_to_num(self.given_yield)) * self.years)
        if self.futures:
            self.growth = np.ones(len(self.day))

        bounds = self.bounds = price_bounds(self.quotes, self.spot, self.discount)
        zigzags = (bounds.zigzag_share > MOST_ZIGZAGS) & (bounds.zigzags > FEW)
        self.reject_days(zigzags, np.diff(self.quotes.starts) > 4 * FEW, faults.MIXED)
        self.reject((slopes.pairs < FEW) & (bounds.off_scale > 0), faults.UNITS)
