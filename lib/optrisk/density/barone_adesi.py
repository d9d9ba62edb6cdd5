"""Barone-Adesi's (2016) implied alpha, VaR and CVaR, read straight from quoted puts.

Alpha, the probability of ending below a strike, is exp(rT) dP/dK. Tick-size prices give slopes that
are zero or negative, and stale ones slopes over one. These are not probabilities that the quotes
resolve, so a strike whose alpha is not strictly between 0 and 1 is treated as having none.
"""

import numpy as np

from optrisk.arrays import Floats, Ints
from optrisk.errors import InputError
from optrisk.options.chains import Chains

ROUNDING = 1e-10  # Equal midpoints can differ in their last bit.


def alphas(chains: Chains) -> Floats:
    """For each quote, exp(rT) times the mean of the put price's slopes to its two neighbours.

    NaN for calls, for each chain's lowest and highest put, and where it is no probability.
    """
    puts = np.flatnonzero(~chains.is_call & (chains.ask >= chains.bid))
    owner = chains.chain_of_quote[puts]
    step = np.where(np.diff(owner) == 0, np.diff(chains.strike[puts]), np.nan)
    slope = np.diff(chains.mid[puts]) / step
    alpha = (slope[:-1] + slope[1:]) / 2 * np.exp(chains.rate * chains.years)[owner[1:-1]]
    result = np.full(len(chains.strike), np.nan)
    result[puts[1:-1]] = np.where((alpha > ROUNDING) & (alpha < 1 - ROUNDING), alpha, np.nan)
    return result


def minimum_alphas(chains: Chains) -> Floats:
    """Table 1's minimum alpha of each chain: alpha at the second-lowest put strike.

    Where that strike has none, the next one up that has; NaN if no strike has.
    """
    alpha = alphas(chains)
    rows = np.flatnonzero(np.isfinite(alpha))
    return _first_of_each(chains.chain_of_quote[rows], alpha[rows], len(chains))


def var_and_cvar(chains: Chains, level: float = 0.1) -> tuple[Floats, Floats]:
    """Each chain's VaR = S - K and CVaR = VaR + exp(rT) P(K) / level, where alpha(K) = level.

    Both are losses at expiry as shares of spot, and NaN where the quoted alphas do not reach the
    level. Alpha is linear between strikes. If noise makes it rise through the level more than
    once, the crossing with the least CVaR counts, since the true quantile minimises that formula.
    """
    if not 0 < level < 1:
        raise InputError(f"The level must be a probability between 0 and 1, not {level}.")
    alpha, owner = alphas(chains), chains.chain_of_quote
    rows = np.flatnonzero(np.isfinite(alpha))
    low, high = rows[:-1], rows[1:]
    crosses = (owner[low] == owner[high]) & (alpha[low] <= level) & (level < alpha[high])
    low, high = low[crosses], high[crosses]
    chain, rise = owner[low], alpha[high] - alpha[low]
    share, width = (level - alpha[low]) / rise, chains.strike[high] - chains.strike[low]
    chord = chains.mid[low] + share * (chains.mid[high] - chains.mid[low])
    sag = rise * width * share * (1 - share) / 2  # A convex price lies below its chord.
    put = chord * np.exp(chains.rate * chains.years)[chain] - sag
    var = 1 - (chains.strike[low] + share * width) / chains.spot[chain]
    cvar = var + np.maximum(put, 0.0) / level / chains.spot[chain]
    order = np.lexsort((cvar, chain))
    return (
        _first_of_each(chain[order], var[order], len(chains)),
        _first_of_each(chain[order], cvar[order], len(chains)),
    )


def _first_of_each(owner: Ints, values: Floats, chains: int) -> Floats:
    result = np.full(chains, np.nan)
    present, first = np.unique(owner, return_index=True)
    result[present] = values[first]
    return result
