"""The day's market: the time, spot, rate and forward of each chain, or why it has none.

They are worked out for each underlying and day from all its expiries, and from nothing else. An
input stays unless the quotes contradict it. See docs/market.md.
"""

import numpy as np
import pandas as pd

from optrisk.arrays import Bools, Floats
from optrisk.market.conventions import CRYPTO, US_INDICES, VOLATILITY_INDICES
from optrisk.market.reading.given import Notes
from optrisk.market.tables import CHAIN_KEYS, DAYS_PER_YEAR, chain_starts
from optrisk.numerics.median import medians
from optrisk.options import faults
from optrisk.options.bounds import price_bounds
from optrisk.options.clock import years_to_settlement
from optrisk.options.discount import curve_rates
from optrisk.options.parity import NEAR_PAIRS, parity_forwards, parity_slopes
from optrisk.options.quote_arrays import QuoteArrays, dividends_due, numbers
from optrisk.options.revision import TRUST_IN_INPUTS, revision
from optrisk.options.spot import ERRORS, FURTHER_YIELD, SLOPE_ROOM, SUPPORT, Evidence, judge_spot

# Besides `spot` and `rate`, which it completes. `lowest_forward` is below `forward` where the
# dividends are unknown and no quotes measure them. `spot_gap` is the spot over the given one,
# less one, and `caution` a word for the column `quality`.
MARKET_NUMBERS = ["years", "forward", "forward_error", "lowest_forward", "discount", "spot_gap"]
MARKET_WORDS = ["caution", "fault"]

SPOT_ERROR, YIELD_ERROR = 0.002, 0.02  # Typical errors of these inputs, if they are wrong.
NOTABLE_RATE_GAP = 0.01  # Bills and the rates in options usually differ by less.
SMALL_GAP = 0.04  # Up to which the quotes' spot takes the place of the given one.
# What is ordinary: one dividend, and a year's dividends and borrow costs, for a stock or an index.
DIVIDEND, INDEX_DIVIDEND, YIELD, INDEX_YIELD = 0.02, 0.001, 0.10, 0.05
BASIS = 0.3  # The yearly carry of a crypto forward, either way.
HIGH_YIELD, HIGH_RATE = 0.06, 0.06  # What an unknown yield, or a rate given as zero, may really be.
# Rates above the first must not be contradicted, and those above the second must be borne out.
SUSPECT_RATE, UNLIKELY_RATE = 0.12, 0.25
LOWEST_RATE, HIGHEST_RATE = -0.1, 1.5  # A slope that needs another is in the wrong unit.
USABLE_RATE_ERROR, USABLE_DISCOUNT_ERROR = 0.01, 0.003
SPOT_SCATTER, MOST_OTHER_SPOTS = 0.01, 0.2  # A chain with more rows so far from its spot is mixed,
MOST_ZIGZAGS, FEW = 0.3, 4  # as is one with this share of zigzags, and more than a few.
STALE_FORWARD = 0.02  # How far beyond all that is ordinary one chain's forward may lie.
LOOSE_FACTOR = 4.0  # Within which the spot must match a forward that no arbitrage ties to it.


def with_market(
    quotes: pd.DataFrame,
    dividends: pd.DataFrame | None = None,
    *,
    futures: bool = False,
    checks: bool = True,
    notes: Notes | None = None,
) -> pd.DataFrame:
    """`quotes`, in chain order, with the columns of `day_markets`, unless they have them."""
    if "forward_error" in quotes:
        return quotes
    markets = day_markets(quotes, dividends, futures=futures, checks=checks)
    if notes is not None:
        _count_changes(markets[markets["fault"] == ""], notes)
    chain = np.repeat(np.arange(len(markets)), np.diff(chain_starts(quotes)))
    names = ["spot", "rate", *MARKET_NUMBERS, *MARKET_WORDS]
    return quotes.assign(**{name: markets[name].array.take(chain) for name in names})


def day_markets(
    quotes: pd.DataFrame,
    dividends: pd.DataFrame | None = None,
    *,
    futures: bool = False,
    checks: bool = True,
) -> pd.DataFrame:
    """A row for each chain: its keys, `spot`, `rate`, `MARKET_NUMBERS` and `MARKET_WORDS`.

    With `futures`, each chain's spot is its own forward. Without `checks`, the given spot stays
    and no chain is refused for what its quotes say.
    """
    with np.errstate(all="ignore"):  # NaN stands for whatever is unknown.
        market = _Market(quotes, dividends, futures, checks)
        market.settle_rates()
        market.settle_spots()
        market.settle_forwards()
    return market.frame()


def _count_changes(markets: pd.DataFrame, notes: Notes) -> None:
    for name, least in (("spot", 0.0), ("rate", NOTABLE_RATE_GAP)):
        gap = markets[f"{name}_gap"]
        notes.count(f"Inferred the {name} of {{}} chain(s) from put-call parity.", gap.isna().sum())
        sentence = (
            f"Took the {name} of {{}} chain(s) from the quotes, which contradict the given one."
        )
        notes.count(sentence, (gap.abs() > least).sum())


class _Market:
    """One value a chain in every array. A chain keeps the first fault that is found."""

    def __init__(
        self, quotes: pd.DataFrame, dividends: pd.DataFrame | None, futures: bool, checks: bool
    ) -> None:
        self.quotes, self.futures, self.checks = QuoteArrays.from_frame(quotes), futures, checks
        starts = self.quotes.starts
        firsts = quotes.iloc[starts[:-1]]
        self.keys = firsts[CHAIN_KEYS].reset_index(drop=True)
        names, underlyings = pd.factorize(firsts["underlying"])
        dates, distinct = pd.factorize(firsts["date"])
        self.day = pd.factorize(names * len(distinct) + dates)[0]
        self.is_index, self.is_volatility, self.is_crypto = (
            np.array([name in kind for name in underlyings], dtype=bool)[names]
            for kind in (US_INDICES, VOLATILITY_INDICES, CRYPTO)
        )
        self.american = np.array(firsts["style"].array == "A")
        self.is_crypto &= ~self.american  # Funds with American options share these tickers.
        self.fault = np.full(len(firsts), "", dtype=object)
        self.caution = self.fault.copy()
        self.years = years_to_settlement(quotes, starts, self.day)
        self.refuse(~(self.years > 0), faults.EXPIRED)

        spots = numbers(quotes, "spot")
        self.given_spot = medians(starts, spots)
        others = np.abs(spots / np.repeat(self.given_spot, np.diff(starts)) - 1) > SPOT_SCATTER
        others = np.diff(np.append(0, others.cumsum())[starts]) / np.diff(starts)
        self.reject(others > MOST_OTHER_SPOTS, faults.SEVERAL_SPOTS)
        if not futures:
            self.given_spot = self.or_nearest(self.given_spot)
        self.spot = self.given_spot
        self.given_rate = self.or_nearest(medians(starts, numbers(quotes, "rate")))
        self.given_yield = medians(starts, numbers(quotes, "dividend_yield"))
        self.dividends, covered = dividends_due(self.keys, None if futures else dividends)
        self.knows_dividends = covered | np.isfinite(self.given_yield) | futures

    def refuse(self, chains: Bools, reason: str, **values: Floats) -> None:
        for chain in np.flatnonzero(chains & (self.fault == "")):
            self.fault[chain] = reason.format(
                **{name: all_[chain] for name, all_ in values.items()}
            )

    def reject(self, chains: Bools, reason: str, **values: Floats) -> None:
        """Refuse chains for what their quotes say."""
        self.refuse(chains & self.checks, reason, **values)

    def reject_days(self, chains: Bools, able: Bools, reason: str) -> None:
        """Refuse the days on which most chains that are `able` to show a fault do show it."""
        self.reject(2 * self.day_total(chains) > self.day_total(able), reason)

    def or_nearest(self, values: Floats) -> Floats:
        """Fill each gap from the day's next expiry that has a value, or else from its last."""
        if np.isnan(values).all() or not np.isnan(values).any():
            return values
        order = np.argsort(self.years, kind="stable")
        later = pd.Series(values[order], order).groupby(self.day[order]).bfill()
        return later.groupby(self.day[order]).ffill().sort_index().to_numpy(copy=True)

    def day_total(self, values: Floats | Bools) -> Floats:
        return np.bincount(self.day, values)[self.day]

    def settle_rates(self) -> None:
        slopes = self.slopes = parity_slopes(self.quotes)
        reach, given = ERRORS * slopes.central_error, np.exp(-self.given_rate * self.years)
        highest = np.where(self.american, np.fmax(self.given_rate, UNLIKELY_RATE), HIGHEST_RATE)
        # A few stale quotes can tilt the line, but a wrong unit changes it by a large factor.
        too_flat = slopes.central_discount + reach < 0.7 * np.exp(-highest * self.years)
        too_steep = slopes.central_discount - reach > 1.4 * np.fmax(given, 1.0)
        is_off_scale = (slopes.pairs >= FEW) & (too_flat | too_steep)
        self.is_stale = is_off_scale | (slopes.stray > FEW)
        self.reject_days(is_off_scale, slopes.pairs >= FEW, faults.UNITS)
        self.reject_days(slopes.stray > FEW, slopes.pairs > 2 * FEW, faults.MIXED)

        usable = ~self.american & ~self.is_stale & (self.fault == "")
        self.rate, self.rate_error = curve_rates(
            self.day, self.years, self.given_rate, slopes, usable
        )
        is_vague = self.rate_error > np.maximum(
            USABLE_RATE_ERROR, USABLE_DISCOUNT_ERROR / self.years
        )
        self.refuse(np.isnan(self.given_rate) & is_vague, faults.NO_RATE)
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

    def measure_forwards(self, wanted: Bools) -> Floats:
        terms = self.spot, self.rate, self.years, self.american, wanted & (self.fault == "")
        return parity_forwards(*self.quotes, *self.dividends, *terms)

    def implied_spots(self) -> Floats:
        return self.measured / self.growth + self.paid

    def settle_spots(self) -> None:
        self.measured, self.error = self.measure_forwards(~self.is_stale)
        # Nothing vouches for a lone pair that is far from the inputs.
        self.prior_error = SPOT_ERROR + YIELD_ERROR * self.years
        is_near = np.abs(np.log(self.implied_spots() / self.spot)) < 5 * self.prior_error
        self.measured[(self.slopes.pairs == 1) & ~is_near] = np.nan
        self.refuse_percentages()
        self.carry = np.full(len(self.day), np.nan)
        self.is_loose = self.is_volatility & (not self.futures)
        if self.futures:
            is_contradicted = ~(np.abs(np.log(self.measured / self.spot)) <= ERRORS * self.error)
            is_contradicted &= np.isfinite(self.measured)
            self.spot = np.where(is_contradicted, self.measured, self.spot)
        else:
            is_contradicted = self.judge_spots()
        self.refuse(np.isnan(self.spot), faults.NO_SPOT)
        self.refuse(self.paid >= self.spot, faults.LARGE_DIVIDENDS)
        again = is_contradicted & self.american & np.isfinite(self.measured)
        if again.any():  # Early-exercise premia depend on the spot.
            self.measured[again], self.error[again] = self.measure_forwards(again)[:, again]

    def refuse_percentages(self) -> None:
        """A high rate that no slope confirms must at least show in the forwards."""
        is_open = (self.rate > SUSPECT_RATE) & ~(ERRORS * self.rate_error < self.rate / 2)
        rise = (
            np.log((self.measured + self.paid) / self.spot)
            + np.nan_to_num(self.given_yield) * self.years
        )
        known = np.isfinite(rise) & (not self.futures)
        weight = np.where(known, self.years / (self.error**2 + SPOT_ERROR**2), 0.0)
        precision = self.day_total(weight * self.years)
        drift = self.day_total(weight * np.nan_to_num(rise)) / precision
        is_clear = precision * self.rate**2 > ERRORS**2
        is_refuted = is_clear & (drift < self.rate / 3)
        is_unproven = (
            ~is_clear & (self.rate > UNLIKELY_RATE) & (self.rate * self.years > SMALL_GAP / 4)
        )
        self.reject(
            is_open & (is_refuted | is_unproven),
            faults.PERCENT_RATE,
            rate=self.rate,
            decimal=self.rate / 100,
        )

    def judge_spots(self) -> Bools:
        """Keep, replace, infer or refuse each day's spot. Return the chains whose spot changed."""
        is_missing = np.isnan(self.spot)
        unit = np.where(is_missing, 1.0, self.spot)
        is_smooth = self.is_index | (~self.american & np.isfinite(self.given_yield))
        self.dividend = np.where(is_smooth, INDEX_DIVIDEND, DIVIDEND)
        self.lone_yield = np.select([self.is_index, self.is_crypto], [INDEX_YIELD, BASIS], YIELD)
        self.rate_slack = np.minimum(
            np.maximum(HIGH_RATE - self.rate, FURTHER_YIELD), ERRORS * self.rate_error
        )
        self.rate_slack += (
            np.maximum(np.nan_to_num(self.given_yield), 0) + self.paid / unit / self.years
        )
        self.rate_slack[self.is_crypto] = BASIS
        has_say = (self.fault == "") & (self.slopes.pairs != 1)
        most, least = (
            np.where(self.american, np.log(bound / unit), np.nan)
            for bound in (self.bounds.most_spot, self.bounds.least_spot)
        )
        gap = np.where(has_say, np.log(self.implied_spots() / unit), np.nan)
        evidence = Evidence(
            gap,
            self.error,
            self.years,
            self.dividend,
            self.lone_yield,
            self.rate_slack,
            most,
            least,
        )
        verdict = judge_spot(self.day, evidence)
        implied, self.carry = unit * np.exp(verdict.gap), verdict.carry

        is_near = verdict.first_years * DAYS_PER_YEAR <= faults.MAX_DAYS_FOR_SPOT
        is_usable = (is_near | (~self.american & self.knows_dividends)) & ~self.is_volatility
        is_wrong = verdict.is_contradicted & ~is_missing & ~self.is_loose & self.checks
        is_mended = is_wrong & verdict.is_plain & is_usable & (np.abs(verdict.gap) <= SMALL_GAP)
        is_absurd = self.is_loose & ~is_missing & (np.abs(verdict.gap) > np.log(LOOSE_FACTOR))
        self.reject(
            (is_wrong & ~is_mended) | is_absurd, faults.WRONG_SPOT, spot=unit, implied=implied
        )
        is_doubtful = verdict.is_doubtful & ~is_missing & ~self.is_loose & self.checks
        self.caution[(is_doubtful | is_wrong) & ~is_mended] = "spot"
        changes = is_mended | (is_missing & is_usable)
        self.spot = np.where(changes, implied, self.spot)
        return changes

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
        change, error = revision(gap, self.error, np.maximum(pairs, 1) + 1, self.prior_error, trust)

        # A chain without a pair takes the yield that the day's other chains show.
        weight = np.where(is_measured, self.years / (self.error**2 + SPOT_ERROR**2), 0.0)
        precision = self.day_total(weight * self.years)
        is_lent = (precision > FURTHER_YIELD**-2) & (not self.futures)
        lent = np.where(is_lent, self.day_total(weight * np.nan_to_num(change)) / precision, 0.0)
        self.forward = given * np.exp(np.where(is_measured, change, lent * self.years))
        self.forward_error = np.where(is_measured, error, (1 - trust) * self.prior_error)
        self.refuse(~is_measured & self.is_loose, faults.NO_FORWARD)
        self.bound_forwards(~is_measured & ~self.is_stale, ~is_measured & ~is_lent & (trust == 0))

    def refuse_stray_forwards(self, gap: Floats) -> None:
        """Refuse a forward beyond all that is ordinary, unless the next expiry shares its fall."""
        carry, slack = SLOPE_ROOM * np.nan_to_num(self.carry), ERRORS * self.error + STALE_FORWARD
        too_high = gap > slack + (self.rate_slack + np.maximum(carry, 0)) * self.years
        too_low = -gap > slack + self.dividend + np.maximum(self.lone_yield, -carry) * self.years
        rows = np.flatnonzero(np.isfinite(gap))
        rows = rows[np.lexsort((self.years[rows], self.day[rows]))]
        for own, other in ((rows[1:], rows[:-1]), (rows[:-1], rows[1:])):
            too_low[own] &= ~((self.day[own] == self.day[other]) & (gap[other] < gap[own] / 2))
        is_stray = (too_high | too_low) & ~self.is_loose
        self.reject(is_stray, faults.STRAY_FORWARD, forward=self.measured, spot=self.spot)

    def bound_forwards(self, unmeasured: Bools, is_assumed: Bools) -> None:
        """Hold forwards that no pair measures within the bounds of their own prices."""
        most, least = self.bounds.most_forward, self.bounds.least_forward
        room = np.where(is_assumed, DIVIDEND + YIELD * self.years, self.prior_error + SUPPORT)
        strikes = np.where(self.quotes.bid > 0, self.quotes.strike, np.nan)
        lowest_strike, highest_strike = (
            end.reduceat(strikes, self.quotes.starts[:-1]) for end in (np.fmin, np.fmax)
        )
        is_outside = (
            (most < self.forward * np.exp(-room))
            | (least > self.forward * np.exp(self.prior_error + SUPPORT))
            | (lowest_strike > LOOSE_FACTOR * self.forward)
            | (LOOSE_FACTOR * highest_strike < self.forward)
        )
        self.reject(unmeasured & is_outside, faults.OUTSIDE_BOUNDS, spot=self.spot)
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
        self.caution[is_assumed] = "forward"

    def frame(self) -> pd.DataFrame:
        names = ["spot", "rate", *MARKET_NUMBERS[:-1]]
        columns = {name: getattr(self, name) for name in names}
        columns["spot_gap"] = self.spot / self.given_spot - 1
        columns["rate_gap"] = self.rate - self.given_rate
        words = {
            name: pd.Categorical(
                getattr(self, name),
            )
            for name in MARKET_WORDS
        }
        return pd.concat([self.keys, pd.DataFrame(columns | words)], axis=1)
