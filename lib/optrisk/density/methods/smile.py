"""From quotes to implied-volatility smiles, the input of `spline`, `gev`, `svi` and `bkm`.

Moneyness is k = log(K/F) and volatility is total, sigma sqrt(T), so nothing here has a unit.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Bools, Floats, Ints
from optrisk.numerics.compiled import kernel
from optrisk.numerics.median import median
from optrisk.options.chains import Chains
from optrisk.pricing.black import implied_total_vols

STRIKES_NEEDED = 3
BLEND_WIDTH = 0.25  # Calls and puts are blended within this many total volatilities of the forward.
SMALLEST_PRICE = 1e-10  # Of the forward.
OUTLIER_RATIO = 1.5
LARGEST_VOL = 3.0
LARGEST_MISS = 0.25


class Status(IntEnum):
    FITTED = 0
    TOO_FEW = 1
    TOO_VOLATILE = 2
    MISSES_QUOTES = 3
    ARBITRAGE = 4
    LOST_MASS = 5
    WRONG_MEAN = 6
    NO_TAIL = 7


MESSAGES: dict[int, str] = {
    Status.TOO_FEW: (
        f"fewer than {STRIKES_NEEDED} strikes have a usable out-of-the-money implied volatility"
    ),
    Status.TOO_VOLATILE: f"total implied volatility (sigma x root time) is over {LARGEST_VOL:g}",
    Status.MISSES_QUOTES: (
        f"prices are too noisy: the smile misses half the volatilities by over {LARGEST_MISS:.0%}"
    ),
    Status.ARBITRAGE: "the smile allows arbitrage: much of its density is negative",
    Status.LOST_MASS: "the extrapolated tails put much of the probability out of range",
    Status.WRONG_MEAN: "the density's mean is far from the forward",
    Status.NO_TAIL: "the quotes span too little probability to fit both tails",
}


class Smiles(NamedTuple):
    """Chain i owns points `starts[i]:starts[i + 1]`, one a strike; none if its status is not 0."""

    starts: Ints
    moneyness: Floats
    vol: Floats
    error: Floats  # The half-spread in terms of `vol`.
    scale: Floats  # One a chain: the volatility at the money.

    @property
    def chain_of_point(self) -> Ints:
        return np.repeat(np.arange(len(self.scale)), np.diff(self.starts))


def flag(status: Ints, failed: Bools, reason: Status) -> None:
    """Give `reason` to the failed chains that have none yet."""
    status[failed & (status == Status.FITTED)] = reason


def quote_moneyness(chains: Chains) -> Floats:
    return np.log(chains.strike / chains.forward[chains.chain_of_quote])


def _quoted_vols(chains: Chains, among: Bools | slice) -> tuple[Ints, Floats, Floats, Floats]:
    """Chain, moneyness, midpoint volatility (NaN if it has none) and spread of these quotes."""
    owner = chains.chain_of_quote[among]
    forward = chains.forward[owner]
    with np.errstate(all="ignore"):
        k, unit = np.log(chains.strike[among] / forward), forward * chains.discount[owner]
        price, spread = chains.mid[among] / unit, (chains.ask - chains.bid)[among] / unit
        vol = implied_total_vols(price, 1.0, np.exp(k), chains.is_call[among])
    return owner, k, np.where((spread >= 0) & (price > SMALLEST_PRICE), vol, np.nan), spread


def _out_of_the_money(chains: Chains) -> tuple[Ints, Floats, Floats]:
    """Chain, moneyness and volatility of those that have one."""
    is_out = chains.is_call == (chains.strike >= chains.forward[chains.chain_of_quote])
    owner, k, vol, _ = _quoted_vols(chains, is_out)
    usable = np.isfinite(vol)
    return owner[usable], k[usable], vol[usable]


def level_at_the_money(chains: Chains) -> Floats:
    """Each chain's total volatility there, or NaN if no quote tells."""
    return _level_at_the_money(*_out_of_the_money(chains), len(chains), np.nan)


def literal_smiles(chains: Chains) -> tuple[Smiles, Ints]:
    """Every out-of-the-money midpoint volatility as it stands, and each chain's status."""
    owner, k, vol = _out_of_the_money(chains)
    rows = np.lexsort((k, owner))
    rows = rows[_starts_a_strike(owner[rows], k[rows])]
    return _smiles(len(chains), owner[rows], k[rows], vol[rows], np.zeros(len(rows)))


def implied_smiles(chains: Chains) -> tuple[Smiles, Ints]:
    """The same, but blended at the forward, with errors, and without outliers."""
    owner, k, vol, spread = _quoted_vols(chains, slice(None))
    usable = np.isfinite(vol)
    with np.errstate(all="ignore"):
        rough = _level_at_the_money(owner[usable], k[usable], vol[usable], len(chains))[owner]
        share = np.clip(0.5 + np.where(chains.is_call, k, -k) / (2 * BLEND_WIDTH * rough), 0, 1)

    rows = np.flatnonzero(usable & (share > 0))
    rows = rows[np.lexsort((k[rows], owner[rows]))]
    owner, k, vol, share = owner[rows], k[rows], vol[rows], share[rows]
    error = _vol_errors(owner, k, vol, spread[rows] / 2, rough[rows])

    first = _starts_a_strike(owner, k)
    strike, weight = np.cumsum(first) - 1, share / error**2
    total = np.bincount(strike, weight).astype(float)
    vol, error = np.bincount(strike, weight * vol) / total, total**-0.5
    owner, k = owner[first], k[first]

    keep = _consistent(np.searchsorted(owner, np.arange(len(chains) + 1)), vol)
    return _smiles(len(chains), owner[keep], k[keep], vol[keep], error[keep])


def _starts_a_strike(owner: Ints, k: Floats) -> Bools:
    first = np.ones(len(k), bool)
    first[1:] = (np.diff(owner) > 0) | (np.diff(k) > 1e-7)
    return first


def _smiles(chains: int, owner: Ints, k: Floats, vol: Floats, error: Floats) -> tuple[Smiles, Ints]:
    scale = _level_at_the_money(owner, k, vol, chains)
    status = np.zeros(chains, np.int64)
    flag(status, np.bincount(owner, minlength=chains) < STRIKES_NEEDED, Status.TOO_FEW)
    flag(status, scale > LARGEST_VOL, Status.TOO_VOLATILE)
    keep = status[owner] == Status.FITTED
    starts = np.searchsorted(owner[keep], np.arange(chains + 1))
    return Smiles(starts, k[keep], vol[keep], error[keep], scale), status


def flag_misses(status: Ints, smiles: Smiles, fitted: Floats) -> None:
    """Fail the chains whose `fitted` volatilities are far from most of the quoted ones."""
    missed = ~(np.abs(fitted / smiles.vol - 1) <= LARGEST_MISS)
    count = np.bincount(smiles.chain_of_point, missed, len(status))
    flag(status, 2 * count > np.diff(smiles.starts), Status.MISSES_QUOTES)


def _vol_errors(owner: Ints, k: Floats, vol: Floats, half_spread: Floats, level: Floats) -> Floats:
    """Half-spread over vega. Prices without spreads get one small error, so vega alone weighs."""
    typical = np.bincount(owner, half_spread)[owner] / np.bincount(owner)[owner]
    price_error = np.hypot(half_spread, 0.1 * typical + 1e-5 * level)
    vega = np.exp(-0.5 * (vol / 2 - k / vol) ** 2) / math.sqrt(2 * math.pi)
    return price_error / np.maximum(vega, 1e-6)


def _level_at_the_money(
    owner: Ints, k: Floats, vol: Floats, chains: int, lacking: float = 1.0
) -> Floats:
    """The median of the three volatilities nearest the forward, so one bad quote cannot set it."""
    order = np.lexsort((np.abs(k), owner))
    starts = np.searchsorted(owner[order], np.arange(chains + 1))
    nearest = np.minimum(starts[:-1, None] + np.arange(3), starts[1:, None] - 1)
    level = np.sort(np.append(vol[order], 1.0)[nearest], axis=1)[:, 1]
    return np.where(np.diff(starts) > 0, level, lacking)


@kernel
def _consistent(starts: Ints, vol: Floats) -> Bools:
    """False where a volatility is far from the median of the five around it.

    The two outer strikes of each wing get twice the room, since smiles are steep there.
    """
    keep = np.empty(len(vol), np.bool_)
    for chain in range(len(starts) - 1):
        start, stop = starts[chain], starts[chain + 1]
        for i in range(start, stop):
            low = max(min(i - 2, stop - 5), start)
            usual = median(vol[low : min(low + 5, stop)])
            room = OUTLIER_RATIO if low == i - 2 else OUTLIER_RATIO**2
            keep[i] = usual / room < vol[i] < usual * room
    return keep


@kernel
def noise_scale(misses: Floats) -> float:
    """A robust standard deviation of absolute misses in half-spreads, never under a half."""
    return max(1.4826 * median(misses), 0.5)


@kernel
def outlier_weight(miss: float) -> float:
    """The weight that a Student-t(4) likelihood gives a miss of this many standard deviations."""
    return 1 / (1 + miss * miss / 4)
