"""The last step of the day's market: each chain's forward, with its error and bounds."""

import numpy as np
from scipy.special import expit, logit

from optrisk.arrays import Bools, Floats
from optrisk.options import faults
from optrisk.options.day_spots import DIVIDEND, LOOSE_FACTOR, SPOT_ERROR, YIELD, DaySpots
from optrisk.options.parity import NEAR_PAIRS
from optrisk.options.revision import TRUST_IN_INPUTS, log_support, revision
from optrisk.options.spot import ERRORS, FURTHER_YIELD, SLOPE_ROOM, SUPPORT

HIGH_YIELD = 0.06  # What an unknown yield may really be.
UNCHECKED_SPOT_ERROR = 0.0035  # Of a spot that no pair checks.
INTRINSIC_SHARE = 0.7  # Of the price of a quote that is deep in the money.
MOST_SUPPORT = 4.0  # In log odds.
STALE_FORWARD = 0.02  # How far beyond all that is ordinary one chain's forward may lie.


class DayForwards(DaySpots):
    def settle_forwards(self) -> None:
        given = (self.spot - self.paid) * self.growth
        gap = np.log(self.measured / given)
        if not self.futures:
            self.refuse_stray_forwards(gap)
        is_measured = np.isfinite(gap) & (self.fault == "")
        trust = np.where(self.knows_dividends & ~self.is_loose, TRUST_IN_INPUTS, 0.0)
        pairs = np.where(
            self.american, np.minimum(self.slopes.pairs, NEAR_PAIRS), self.slopes.pairs
        )
        # A slope's noise may move the rate. That must not move a forward which the quotes confirm.
        back = np.where(self.futures, 0.0, trust > 0) * (self.given_rate - self.rate) * self.years
        start = np.where(np.abs(gap - back) < np.abs(gap), back, 0.0)
        freedom = np.maximum(pairs, 1) + 1
        measure = gap - start, self.error, freedom, self.prior_error
        # Inputs that the day's other expiries bear out are likelier to be right for this one too.
        own = np.where(is_measured, log_support(*measure), 0.0)
        others = np.clip(self.day_total(own) - own, 0.0, MOST_SUPPORT)
        change, error = revision(*measure, expit(logit(trust) + others))
        change += start

        # A chain without a pair takes the yield that the day's other chains show.
        lent, lent_error = self.yearly(
            np.where(is_measured, change, np.nan), np.hypot(self.error, SPOT_ERROR)
        )
        is_lent = (lent_error < FURTHER_YIELD) & (not self.futures)
        lent = np.where(is_lent, lent, 0.0)
        self.forward = given * np.exp(np.where(is_measured, change, lent * self.years))
        self.forward_error = np.where(is_measured, error, (1 - trust) * self.prior_error)
        self.refuse(~is_measured & self.is_loose, faults.NO_FORWARD)
        self.bound_forwards(~is_measured & ~self.is_stale, ~is_measured & ~is_lent & (trust == 0))

    def refuse_stray_forwards(self, gap: Floats) -> None:
        """Refuse a forward beyond all that is ordinary, unless the next expiry shares its fall."""
        carry, slack = SLOPE_ROOM * np.nan_to_num(self.carry), ERRORS * self.error + STALE_FORWARD
        too_high = gap > slack + (self.rate_slack + np.maximum(carry, 0)) * self.years
        fall = np.where(np.isnan(self.carry), self.most_yield, np.maximum(self.lone_yield, -carry))
        too_low = -gap > slack + self.dividend + fall * self.years
        too_low &= ~(self.is_vouched & np.isnan(self.carry))
        rows = np.flatnonzero(np.isfinite(gap))
        rows = rows[np.lexsort((self.years[rows], self.day[rows]))]
        for own, other in ((rows[1:], rows[:-1]), (rows[:-1], rows[1:])):
            too_low[own] &= ~((self.day[own] == self.day[other]) & (gap[other] < gap[own] / 2))
        is_stray = (too_high | too_low) & ~self.is_loose
        self.reject(is_stray, faults.STRAY_FORWARD, forward=self.measured, spot=self.spot)

    def bound_forwards(self, unmeasured: Bools, is_assumed: Bools) -> None:
        """Hold forwards that no pair measures within the bounds of their own prices."""
        if not (unmeasured | is_assumed).any():
            self.lowest_forward = self.forward
            return
        most, least = self.bounds.most_forward, self.bounds.least_forward
        room = np.where(is_assumed, DIVIDEND + YIELD * self.years, self.prior_error + SUPPORT)
        strikes = np.where(self.quotes.bid > 0, self.quotes.strike, np.nan)
        lowest_strike, highest_strike = (
            end.reduceat(strikes, self.quotes.starts[:-1]) for end in (np.fmin, np.fmax)
        )
        is_outside = (
            (self.bounds.forward_ceiling < self.forward * np.exp(-room))
            | (self.bounds.forward_floor > self.forward * np.exp(self.prior_error + SUPPORT))
            | (self.bounds.call_floor > self.spot * (1 + SUPPORT))
            | (self.american & (self.bounds.call_ceiling < self.spot * (1 - SUPPORT)))
            | (lowest_strike > LOOSE_FACTOR * self.forward)
            | (LOOSE_FACTOR * highest_strike < self.forward)
        )
        self.reject(unmeasured & is_outside, faults.OUTSIDE_BOUNDS, spot=self.spot)
        # Deep quotes would turn a slightly wrong spot into a false tail, so let them move it.
        call_share = (self.forward - lowest_strike) / (most - lowest_strike)
        put_share = (highest_strike - self.forward) / (highest_strike - least)
        is_deep = unmeasured & ((call_share > INTRINSIC_SHARE) | (put_share > INTRINSIC_SHARE))
        self.forward_error = np.maximum(self.forward_error, is_deep * UNCHECKED_SPOT_ERROR)
        most = np.maximum(most, self.forward * np.exp(-room))  # The deepest calls may be stale.
        fall = DIVIDEND / 2 + np.maximum(self.rate, HIGH_YIELD) * self.years
        lowest = self.forward * np.exp(-fall)
        # American calls sink to their exercise value once the yield passes the rate.
        no_carry = np.where(self.american, self.forward * np.minimum(self.discount, 1.0), most)
        is_lowered = is_assumed & (most < self.forward)
        self.forward = np.where(is_lowered, np.minimum(most, no_carry), self.forward)
        lowest = np.minimum(lowest, self.forward * np.exp(-self.prior_error))
        self.lowest_forward = np.where(
            is_assumed, np.fmax(lowest, np.fmin(least, self.forward)), self.forward
        )
        self.caution[is_assumed & (self.caution == "")] = "forward"
