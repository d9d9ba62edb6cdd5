"""`joint`: one arbitrage-free fit to a chain's calls and puts, with bands. See docs/joint.md."""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.batch import Fits, reasons_for
from optrisk.density.methods.joint.compiling import internal
from optrisk.density.methods.joint.grid import POINTS
from optrisk.density.methods.joint.noise import error_variances, first_noise
from optrisk.density.methods.joint.prior import MIXTURE, Mixture
from optrisk.density.methods.joint.screening import (
    CORRUPT,
    PRICE,
    UPPER_BOUND,
    ChainTerms,
    Quotes,
    priced_range,
    revise_premia,
    screen,
)
from optrisk.density.methods.joint.search import search
from optrisk.density.methods.joint.solver import quote_prices
from optrisk.density.methods.joint.start import central_vol
from optrisk.density.methods.joint.summary import BANDED, summarise
from optrisk.numerics.compiled import kernel
from optrisk.options.chains import Chains

FEWEST_QUOTES = 4
MOST_TOTAL_VOL = 4.0
LEAST_WEIGHT = 0.01  # Of a fit in the average, against the best one's.
LEAST_KEPT = 0.5  # The share of usable quotes on which a fit must rest.
ROUGH_SPACING = 0.8  # Deviations between the strikes of the first early-exercise premia.

FITTED, NO_FORWARD, TOO_FEW, NO_TIME_VALUE, TOO_VOLATILE, UNCONVERGED, CONTRADICTORY = range(7)
REASONS = {
    NO_FORWARD: "its dividends are worth more than the spot",
    TOO_FEW: f"fewer than {FEWEST_QUOTES} usable quotes with a bid and an ask",
    NO_TIME_VALUE: "the quotes show no time value beyond their spreads",
    TOO_VOLATILE: f"total volatility is above {MOST_TOTAL_VOL:g}",
    UNCONVERGED: "the fit did not converge",
    CONTRADICTORY: "the quotes contradict each other: no density fits most of them",
}


def fit(chains: Chains, *, tail_level: float) -> Fits:
    """Fit each chain. The bands for `var` and `es` are those at `tail_level`."""
    forward, discount, forward_error = chains.forward, chains.discount, chains.forward_error
    count = len(chains)
    curves, bands = np.full((count, 4, POINTS), np.nan), np.full((count, 2, len(BANDED)), np.nan)
    prices = np.full(len(chains.strike), np.nan)
    codes, screened, revision = np.zeros(count, np.int64), np.zeros(count), np.ones(count)
    for i in range(count):
        rows, due = slice(*chains.starts[i : i + 2]), slice(*chains.dividend_starts[i : i + 2])
        terms = ChainTerms(
            chains.spot[i],
            chains.years[i],
            chains.rate[i],
            forward[i],
            forward_error[i],
            discount[i],
            chains.american[i],
            chains.dividend_times[due],
            chains.dividend_amounts[due],
        )
        quotes = screen(
            chains.strike[rows], chains.is_call[rows], chains.bid[rows], chains.ask[rows], terms
        )
        codes[i], revision[i], screened[i] = _fit_chain(
            quotes, terms, MIXTURE, float(tail_level), curves[i], bands[i], prices[rows]
        )
    ordered = (np.diff(curves[:, 0]) > 0).all(axis=1)
    codes[(codes == FITTED) & ~(ordered & np.isfinite(curves).all(axis=(1, 2)))] = UNCONVERGED
    unit = (forward / chains.spot)[:, None]
    columns = {"forward": forward * revision, "discount": discount, "screened": screened}
    return Fits(
        reasons_for(codes, REASONS),
        x=curves[:, 0] * unit,
        pdf=curves[:, 1] / unit,
        prices=prices,
        columns=columns | _band_columns(bands, unit, chains.years),
        curves={"pdf_low": curves[:, 2] / unit, "pdf_high": curves[:, 3] / unit},
    )


def _band_columns(bands: Floats, unit: Floats, years: Floats) -> dict[str, Floats]:
    """From the scales of `summarise` to those of the metrics; `unit` is the forward over spot."""
    with np.errstate(all="ignore"):  # An undetermined moment's band may be endless.
        ends = {
            "var": 1 - unit * np.exp(bands[:, ::-1, 0]),
            "es": 1 - unit * np.exp(bands[:, ::-1, 1]),
            "vol": unit * np.exp(bands[:, :, 2]) / np.sqrt(years)[:, None],
            "skew": np.sinh(bands[:, :, 3]),
            "kurt": np.exp(bands[:, :, 4]),
        }
    return {
        f"{name}_{end}": band[:, side]
        for name, band in ends.items()
        for side, end in enumerate(("low", "high"))
    }


@internal
def _probabilities(log_evidence: Floats) -> Floats:
    """The posterior probability of each fit, without the negligible. NaN if all failed."""
    best, total = -math.inf, 0.0
    for value in log_evidence:
        best = max(best, value)
    weights = np.empty(len(log_evidence))
    for k in range(len(weights)):
        odds = math.exp(log_evidence[k] - best)
        weights[k] = odds - LEAST_WEIGHT if odds > LEAST_WEIGHT else 0.0
        total += weights[k]
    for k in range(len(weights)):
        weights[k] /= total
    return weights


@internal
def _tally(quotes: Quotes, prices: Floats, sound: Floats) -> tuple[int, int]:
    """How many prices the fit rests on, and how many quotes were corrupt or set aside as stale."""
    kept = screened = 0
    for i in range(len(prices)):
        outside = abs(prices[i] - quotes.mid[i]) > quotes.half_spread[i]
        stale = quotes.kind[i] in (PRICE, UPPER_BOUND) and outside and sound[i] < 0.5
        kept += quotes.kind[i] == PRICE and not stale
        screened += quotes.kind[i] == CORRUPT or stale
    return kept, screened


@kernel
def _fit_chain(
    quotes: Quotes,
    terms: ChainTerms,
    mixture: Mixture,
    tail_level: float,
    curves: Floats,
    bands: Floats,
    prices: Floats,
) -> tuple[int, float, int]:
    """Fill `curves`, `bands` and `prices`; return the status, the fitted forward over the first,
    and the number of quotes screened."""
    usable, lowest, highest = priced_range(quotes)
    if not terms.forward > 0.0:
        return NO_FORWARD, 1.0, 0
    if usable < FEWEST_QUOTES:
        return TOO_FEW, 1.0, 0
    noise_prior, noise = first_noise(quotes, terms)
    total_vol = central_vol(quotes, error_variances(quotes, noise_prior, noise, 0.0))
    if terms.american and total_vol > 0.0:
        revise_premia(quotes, np.full(len(quotes.strikes), total_vol), terms, ROUGH_SPACING)
        total_vol = central_vol(quotes, error_variances(quotes, noise_prior, noise, 0.0))
    if not total_vol < MOST_TOTAL_VOL:
        return TOO_VOLATILE if total_vol > 0.0 else NO_TIME_VALUE, 1.0, 0

    modes, log_evidence = search(quotes, terms, mixture, noise_prior, noise, total_vol)
    weights = _probabilities(log_evidence)
    if math.isnan(weights[0]):
        return UNCONVERGED, 1.0, 0
    fitted, sound = np.zeros(len(prices)), np.zeros(len(prices))
    for index in range(len(modes)):
        if weights[index] > 0.0:
            own = quote_prices(modes[index].point, quotes)
            for i in range(len(prices)):
                fitted[i] += weights[index] * own[i]
                sound[i] += weights[index] * modes[index].missed.sound[i]
    kept, screened = _tally(quotes, fitted, sound)
    if kept < max(FEWEST_QUOTES, LEAST_KEPT * usable):
        return CONTRADICTORY, 1.0, 0
    for i in range(len(prices)):
        prices[i] = fitted[i] * terms.forward * terms.discount
    return FITTED, summarise(modes, weights, (lowest, highest), tail_level, curves, bands), screened
