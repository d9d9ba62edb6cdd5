"""Which fits are no result, and a word for why another should not be trusted."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from optrisk.arrays import Bools, Floats
from optrisk.density.metrics import METRICS
from optrisk.options.chains import Chains

# The column `quality`. The first that applies is given.
QUALITIES = {
    "spot": "the quotes imply a lower spot, unless there is a large undeclared dividend",
    "forward": "no call and put measure the forward, so it rests on the spot and dividends given",
    "screened": "many quotes were set aside",
    "misfit": "under half the quotes are priced within their spread",
    "mass": "the density's mass was far from one",
    "tails": "VaR lies below the lowest quoted strike",
    "moments": "the quotes leave volatility or skewness wide open",
    "ok": "",
}
MANY_SCREENED, MOST_SCREENED = 0.2, 0.45
FEW_REPRICED, MASS_ERROR = 0.5, 0.1
WIDE_VOL, WIDE_SKEW = 1.5, 3.0  # The ratio, and the difference, of a band's ends.
# How far a fit may move the forward: standard errors, and at least this share. Unknown dividends
# can only lower a forward, so one that assumes none may rise less.
FORWARD_ERRORS, ASSUMED_ERRORS, FORWARD_SLACK = 4.0, 1.5, 0.015
DECILES_APART = 2.563  # The first and last of a normal, in standard deviations.
MOST_TAIL_VOL = 2.0  # The volatility from puts alone, over that of a lognormal with its deciles.

TOO_MANY_SCREENED = (
    "so many quotes contradict the rest, or the spot, that the fit cannot be trusted. Check that "
    "they are of one underlying and time, in the unit of the strikes"
)
OTHER_FORWARD = (
    "its prices need a forward that the spot and the dividends rule out. Give the unadjusted spot "
    "at the time of the quotes, and any dividend or yield"
)


def refusals(chains: Chains, columns: Mapping[str, Floats]) -> list[str]:
    """For each chain, why its fit is no result; empty if it is one."""
    metrics = _or_missing(columns, len(chains))
    finite = np.all([np.isfinite(columns[name]) for name in METRICS if name in columns], axis=0)
    errors = np.where(chains.caution == "forward", ASSUMED_ERRORS, FORWARD_ERRORS)
    rise, fall = (
        np.exp(np.maximum(count * chains.forward_error, FORWARD_SLACK))
        for count in (errors, FORWARD_ERRORS)
    )
    forward = metrics["forward"]
    has_moved = (forward > chains.forward * rise) | (forward < chains.lowest_forward / fall)
    # Puts fit any forward that is too high, by a little mass far above their strikes.
    with np.errstate(all="ignore"):
        spread = np.log((1 + metrics["q90"]) / (1 + metrics["q10"])) / DECILES_APART
        usual = np.sqrt(np.expm1(spread**2) / chains.years) * forward / chains.spot
    has_far_mass = (
        _lacks(chains, chains.is_call)
        & (metrics["skew"] > 0)
        & (metrics["vol"] > MOST_TAIL_VOL * usual)
    )
    reasons = {
        "the fit has no finite moments": ~finite,
        TOO_MANY_SCREENED: _screened_share(chains, metrics["screened"]) >= MOST_SCREENED,
        OTHER_FORWARD: has_moved | has_far_mass,
    }
    return np.select(list(reasons.values()), list(reasons), "").tolist()


def quality_codes(chains: Chains, columns: Mapping[str, Floats]) -> Floats:
    """Each chain's position in `QUALITIES`."""
    metrics = _or_missing(columns, len(chains))
    offered = np.where(chains.ask > 0, chains.strike, np.inf)
    applies = [
        chains.caution == "spot",
        (chains.caution == "forward")
        | _lacks(chains, chains.is_call)
        | _lacks(chains, ~chains.is_call),
        _screened_share(chains, metrics["screened"]) >= MANY_SCREENED,
        metrics["repriced"] < FEW_REPRICED,
        np.abs(metrics["raw_mass"] - 1) > MASS_ERROR,
        chains.spot * (1 - metrics["var"]) < np.minimum.reduceat(offered, chains.starts[:-1]),
        (metrics["vol_high"] > WIDE_VOL * metrics["vol_low"])
        | (metrics["skew_high"] - metrics["skew_low"] > WIDE_SKEW),
    ]
    return np.select(applies, np.arange(len(applies), dtype=float), len(applies))


def _lacks(chains: Chains, side: Bools) -> Bools:
    return np.bincount(chains.chain_of_quote, side & (chains.bid > 0), len(chains)) == 0


def _or_missing(columns: Mapping[str, Floats], chains: int) -> Mapping[str, Floats]:
    return defaultdict(lambda: np.full(chains, np.nan), columns)


def _screened_share(chains: Chains, screened: Floats) -> Floats:
    offered = np.bincount(chains.chain_of_quote, chains.ask > 0, len(chains))
    return screened / np.maximum(offered, 1)
