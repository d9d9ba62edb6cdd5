"""The third step of the day's market: keep, replace, infer or refuse the spot."""

import numpy as np
import pandas as pd

from optrisk.arrays import Bools, Floats
from optrisk.market.tables import DAYS_PER_YEAR
from optrisk.options import faults
from optrisk.options.day_rates import FEW, UNLIKELY_RATE, DayRates
from optrisk.options.parity import parity_forwards
from optrisk.options.spot import ERRORS, FURTHER_YIELD, Evidence, Verdict, judge_spot

SPOT_ERROR, YIELD_ERROR = 0.002, 0.02  # Typical errors of these inputs, if they are wrong.
SMALL_GAP = 0.04  # Up to which the quotes' spot takes the place of the given one.
# What is ordinary: one dividend, and a year's dividends and borrow costs, for a stock or an index.
DIVIDEND, INDEX_DIVIDEND, YIELD, INDEX_YIELD = 0.02, 0.001, 0.10, 0.05
USUAL_YIELD = 0.04  # Beyond it, a lone expiry leaves the spot in doubt.
HARD_TO_BORROW = 0.4  # A year's cost of borrowing such a stock.
BASIS = 0.3  # The yearly carry of a crypto forward, either way.
HIGH_RATE = 0.06  # What a rate that is given as zero may really be.
FUNDING_SPREAD = 0.005  # By which an index's forward may outgrow the given rate, a year.
SUSPECT_RATE = 0.12  # One above it may be a percentage.
FUTURES_ROUNDS, SAME_FUTURE_DAYS = 4, 25  # Expiries further apart may be on different futures.
LOOSE_FACTOR = 4.0  # Within which the spot must match a forward that no arbitrage ties to it.


class DaySpots(DayRates):
    def measure_forwards(self, wanted: Bools) -> Floats:
        terms = self.spot, self.rate, self.years, self.american, wanted & (self.fault == "")
        arguments: tuple[np.ndarray, ...] = (*self.quotes, *self.dividends, *terms)
        return parity_forwards(*arguments)

    def implied_spots(self) -> Floats:
        return self.measured / self.growth + self.paid

    def settle_spots(self) -> None:
        self.measured, self.error = self.measure_forwards(~self.is_stale)
        # Nothing vouches for a lone pair that is far from the inputs.
        self.prior_error = SPOT_ERROR + YIELD_ERROR * self.years
        is_near = np.abs(np.log(self.implied_spots() / self.spot)) < 5 * self.prior_error
        self.measured[(self.slopes.pairs == 1) & ~is_near] = np.nan
        self.refuse_percentages()
        self.carry = self.lowest_spot = np.full(len(self.day), np.nan)
        self.is_loose = self.is_volatility & (not self.futures)
        self.is_vouched = np.zeros(len(self.day), bool)
        if self.futures:
            self.settle_futures_prices()
        elif (changed := self.judge_spots() & self.american).any():
            self.measure_again(changed)
            gap = np.nan_to_num(self.verdict(self.spot).gap)
            self.spot = self.spot * np.exp(np.where(changed, gap, 0.0))
        self.refuse(np.isnan(self.spot), faults.NO_SPOT)
        self.refuse(self.paid >= self.spot, faults.LARGE_DIVIDENDS)

    def measure_again(self, chains: Bools) -> None:
        """Early-exercise premia depend on the spot, so a new one changes American forwards."""
        again = chains & self.american & np.isfinite(self.measured)
        self.measured[again], self.error[again] = self.measure_forwards(again)[:, again]

    def settle_futures_prices(self) -> None:
        is_measured = np.isfinite(self.measured)
        for _ in range(FUTURES_ROUNDS):
            self.spot = np.where(is_measured, self.measured, self.given_spot)
            self.measure_again(is_measured)
        stays = np.abs(np.log(self.measured / self.given_spot)) <= ERRORS * self.error
        self.spot = np.where(is_measured & ~stays, self.measured, self.given_spot)
        # Without a pair, nothing says whether the nearest expiry's price is this one's too.
        first = pd.Series(self.years).groupby(self.day).transform("idxmin").to_numpy()
        is_shared = (self.given_spot == self.given_spot[first]) & (
            self.years - self.years[first] > SAME_FUTURE_DAYS / DAYS_PER_YEAR
        )
        self.reject(is_shared & ~is_measured, faults.SHARED_FUTURES_PRICE)

    def refuse_percentages(self) -> None:
        """A high rate that no slope confirms must at least show in the forwards."""
        is_open = (self.rate > SUSPECT_RATE) & ~(ERRORS * self.rate_error < self.rate / 2)
        if not is_open.any():
            return
        is_open &= ~self.slopes_show_interest()
        rise = (
            np.log((self.measured + self.paid) / self.spot)
            + np.nan_to_num(self.given_yield) * self.years
        )
        drift, drift_error = self.yearly(
            np.where(self.futures, np.nan, rise), np.hypot(self.error, SPOT_ERROR)
        )
        is_clear = ERRORS * drift_error < self.rate
        is_refuted = is_clear & (drift < self.rate / 3)
        # Deep in the money, one side alone comes near the forward.
        ends = np.array([self.bounds.most_forward, self.bounds.least_forward])
        miss = np.fmin(*np.abs(np.log(ends / ((self.spot - self.paid) * self.growth))))
        interest = self.rate * self.years
        is_unproven = ~is_clear & ~(miss < interest / 2) & (interest > SMALL_GAP / 4)
        is_unproven &= (self.rate > UNLIKELY_RATE) | (np.isnan(rise) & (miss < 2 * interest))
        self.reject(
            is_open & (is_refuted | is_unproven),
            faults.PERCENT_RATE,
            rate=self.rate,
            decimal=self.rate / 100,
        )

    def slopes_show_interest(self) -> Bools:
        """Early exercise only steepens the line of parity, so its slope is a floor to the rate."""
        is_sound = self.american & ~self.is_stale & (self.slopes.pairs >= FEW)
        interest = np.where(is_sound, -np.log(self.slopes.central_discount), np.nan)
        floor, error = self.yearly(interest, self.slopes.central_error)
        return (floor - ERRORS * error > self.rate / 4) & (floor < self.rate)

    def verdict(self, spot: Floats) -> Verdict:
        has_say = (self.fault == "") & (self.slopes.pairs != 1)
        most, least = (
            np.where(self.american, np.log(bound / spot), np.nan)
            for bound in (self.bounds.most_spot, self.bounds.least_spot)
        )
        gap = np.where(has_say, np.log(self.implied_spots() / spot), np.nan)
        evidence = Evidence(
            gap,
            self.error,
            self.years,
            self.dividend,
            self.usual_yield,
            self.lone_yield,
            self.most_yield,
            self.rate_slack,
            most,
            least,
        )
        return judge_spot(self.day, evidence)

    def judge_spots(self) -> Bools:
        """Keep, replace, infer or refuse each day's spot. Return the chains whose spot changed."""
        is_missing = np.isnan(self.spot)
        unit = np.where(is_missing, 1.0, self.spot)
        # A given yield may be paid in one lump, and one expiry cannot show a borrow cost.
        has_term = self.day_total(np.isfinite(self.measured)) > 1
        pays_none = ~self.american & (self.given_yield == 0) & has_term
        self.dividend = np.where(self.is_index | pays_none, INDEX_DIVIDEND, DIVIDEND)
        self.lone_yield = np.select([self.is_index, self.is_crypto], [INDEX_YIELD, BASIS], YIELD)
        usual = np.where(self.knows_dividends, FURTHER_YIELD, USUAL_YIELD)
        self.usual_yield = np.where(self.is_index | self.is_crypto, self.lone_yield / 2, usual)
        # American calls in the money would expose a spot that is too high, so more is allowed.
        is_checked = self.american & (self.slopes.pairs >= FEW) & ~self.is_index
        self.most_yield = np.where(is_checked, HARD_TO_BORROW, self.lone_yield)
        self.rate_slack = np.minimum(
            np.maximum(HIGH_RATE - self.rate, FURTHER_YIELD), ERRORS * self.rate_error
        )
        # An index's dividends leave room for a given rate's error, unless zero stands for none.
        is_paying = self.is_index & ~has_term & (np.abs(self.given_rate) > 0)
        self.rate_slack[is_paying] = np.minimum(self.rate_slack[is_paying], FUNDING_SPREAD)
        # A slope alone, which early exercise may tilt, does not overrule both rate and spot.
        self.rate_slack += np.fmax(self.given_rate - self.rate, 0)
        self.rate_slack += (
            np.maximum(np.nan_to_num(self.given_yield), 0) + self.paid / unit / self.years
        )
        self.rate_slack[self.is_crypto] = BASIS
        verdict = self.verdict(unit)
        implied = unit * np.exp(verdict.gap)
        self.carry, self.is_vouched = verdict.carry, verdict.is_vouched

        is_near = verdict.first_years * DAYS_PER_YEAR <= faults.MAX_DAYS_FOR_SPOT
        is_usable = (is_near | (~self.american & self.knows_dividends)) & ~self.is_volatility
        is_wrong = verdict.is_contradicted & ~is_missing & ~self.is_loose & self.checks
        is_mended = is_wrong & verdict.is_plain & is_usable & (np.abs(verdict.gap) <= SMALL_GAP)
        is_absurd = self.is_loose & ~is_missing & (np.abs(verdict.gap) > np.log(LOOSE_FACTOR))
        self.reject(
            (is_wrong & ~is_mended) | is_absurd, faults.WRONG_SPOT, spot=unit, implied=implied
        )
        is_doubtful = verdict.is_doubtful & ~is_missing & ~self.is_loose & self.checks
        # A yield of zero is often a placeholder, so a lower spot that rests on it is not sure.
        is_presumed = pays_none & ~self.is_index & (verdict.gap < 0)
        self.caution[(is_doubtful | is_wrong) & (~is_mended | is_presumed)] = "spot"
        changes = is_mended | (is_missing & is_usable)
        self.spot = np.where(changes, implied, self.spot)
        self.lowest_spot = np.where(is_doubtful & ~is_mended, np.fmin(implied, unit), np.nan)
        return changes
