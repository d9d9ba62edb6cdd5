"""Fit many chains with one method: filters, threads, checks and metrics."""

import importlib
import pkgutil
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError
from threadpoolctl import ThreadpoolController

from optrisk.arrays import Bools, Floats, Ints
from optrisk.density.batch import Estimator, Fits
from optrisk.density.columns import (
    DAY_KEYS,
    DENSITY_SCHEMA,
    METRIC_SCHEMA,
    NUMBERS,
    RESULT_KEYS,
    Columns,
)
from optrisk.density.events import announcements_ahead
from optrisk.density.implied_metrics import IMPLIED_METRICS, implied_metrics
from optrisk.density.method import Method
from optrisk.density.metrics import METRICS, normalise, risk_metrics
from optrisk.density.quality import QUALITIES, quality_codes, refusals
from optrisk.density.smoothed import widen_bands
from optrisk.errors import FitError, InputError
from optrisk.io.categories import constant, labels
from optrisk.io.rows import Rows, comparable
from optrisk.io.section import Section, explain
from optrisk.market.filters import apply_filters
from optrisk.market.lazy_frames import Table, lazy_frames, to_frame
from optrisk.market.settings import Filters
from optrisk.market.tables import (
    CHAIN_KEYS,
    DAYS_PER_YEAR,
    QUOTE_ORDER,
    chain_starts,
    is_in_chain_order,
)
from optrisk.options.chains import Chains
from optrisk.options.day import with_market
from optrisk.options.quote_arrays import numbers

PAPER_FILTERS = Filters()
BATCH_SIZE = 512
MAX_QUOTES = 5_000  # In a chain. The longest SPX chains have about 1,000.
TOO_LONG = f"has more than {MAX_QUOTES:,} quotes"


@lazy_frames("metrics", "skipped", "quotes")
@dataclass
class Fitted:
    metrics: pd.DataFrame  # A row for each fitted chain; a method may add columns.
    curves: dict[str, list[Floats]]  # `x`, `pdf` and any bands, in the order of `metrics`.
    skipped: pd.DataFrame  # Every other chain, with its reason.
    quotes: pd.DataFrame  # Those it was given, with `fitted` prices and `screened`.
    dropped: dict[str, int]  # Quotes that each filter took away.

    @property
    def densities(self) -> pd.DataFrame:
        keys = self.metrics[RESULT_KEYS]
        return keys.assign(**self.curves) if self.curves else keys.iloc[:0]


def fit_chains(
    quotes: Table,
    method: Method,
    *,
    filters: Filters | None = PAPER_FILTERS,
    dividends: pd.DataFrame | None = None,
    earnings: pd.DataFrame | None = None,
    separate: bool = False,
    tail_level: float = 0.1,
    jobs: int = 1,
    progress: Callable[[int], object] = lambda chains: None,
    **options: Any,
) -> Fitted:
    """Fit every chain in `quotes`, which has the columns of the quotes table, in any order.

    Unless they come from `with_market`, the day's market is worked out here.
    `filters` do not apply to a method that screens quotes itself. One that fits a day's expiries
    together is given the `earnings` dates, unless it is to keep them `separate`. `progress` is told
    of each further number of chains done. `options` are the method's own settings.
    """
    estimator = _estimator(method, tail_level, options)
    if method.fits_surfaces:
        surface: dict[str, Any] = {"separate": separate, "ahead": announcements_ahead(earnings)}
        estimator = partial(estimator, **surface)
    rows = with_market(_in_order(Rows.of(quotes)), dividends)
    starts = chain_starts(rows)
    sizes = np.diff(starts)
    keys = rows.only(CHAIN_KEYS).take(starts[:-1])
    reasons = np.where(sizes > MAX_QUOTES, TOO_LONG, np.array(rows["fault"][starts[:-1]], object))
    is_sound, dropped = reasons == "", Counter[str]()
    rows = rows.take(np.repeat(is_sound, sizes))
    if filters and not method.takes_raw_quotes:
        keep, dropped, reasons[is_sound] = apply_filters(rows, chain_starts(rows), filters)
        rows = rows.take(keep)
    progress(int(np.count_nonzero(reasons != "")))
    chains = Chains.from_frame(rows, dividends)

    def fit_batch(span: tuple[int, int]) -> list[Fits]:
        batch = chains.part(*span)
        fits = _fit_around_failures(batch, estimator, tail_level)
        progress(len(batch))
        return fits

    size = min(BATCH_SIZE, 64 + len(chains) // (2 * jobs))  # Each thread gets about two.
    if method.is_users:  # A user's function takes one chain, and may not be safe in threads.
        size = jobs = 1
    cuts = batch_cuts(
        chains.day_starts if method.fits_surfaces else np.arange(len(chains) + 1), size
    )
    # On matrices this small, BLAS's own threads cost time and change the last bits.
    with _thread_pools(method.module).limit(limits=1), ThreadPoolExecutor(jobs) as pool:
        each = pool.map if jobs > 1 and len(cuts) > 2 else map  # Threads take time to start.
        parts = [part for fits in each(fit_batch, pairwise(cuts)) for part in fits]
    reasons[reasons == ""] = [reason for part in parts for reason in part.reasons]
    skipped = partial(_skipped, keys, reasons, method.name)
    keys = keys.take(reasons == "").renumbered()
    columns, curves = _successes(parts, [*NUMBERS, "quality", *method.columns])
    columns["quality"] = labels(list(QUALITIES), columns["quality"].astype(int))
    return Fitted(
        metrics=keys.assign(method=constant(method.name, len(keys)), **columns),
        curves=curves,
        skipped=skipped,
        quotes=rows.assign(
            fitted=np.concatenate([[], *(part.prices for part in parts)]),
            screened=np.concatenate([[], *(part.screened for part in parts)]).astype(bool),
        ),
        dropped=dict(dropped),
    )


def _skipped(keys: Rows, reasons: np.ndarray, method: str) -> Table:
    gone = np.flatnonzero(reasons != "")
    skipped = keys.take(gone).renumbered()
    skipped["method"] = constant(method, len(gone))
    skipped["reason"] = labels(reasons[gone].tolist(), np.arange(len(gone)))
    if len(gone) < 2:
        return skipped
    return to_frame(skipped).sort_values(["date", *CHAIN_KEYS], ignore_index=True)


@cache
def _thread_pools(module: str) -> ThreadpoolController:
    """Of the libraries that are loaded once `module` is. Finding them takes some milliseconds."""
    return ThreadpoolController()


def batch_cuts(starts: Ints, size: int) -> list[int]:
    """Those of the rising `starts` that are about `size` apart, with the first and the last."""
    _, chosen = np.unique(starts[:-1] // size, return_index=True)
    return [*starts[chosen].tolist(), int(starts[-1])]


def _in_order(quotes: Rows) -> Rows:
    """With each chain's rows in order, and each day's chains together."""
    starts = chain_starts(quotes)
    days = list(
        zip(*(comparable(quotes[key])[starts[:-1]].tolist() for key in DAY_KEYS), strict=True)
    )
    are_together = len(set(days)) == len(list(groupby(days)))
    is_sorted = are_together and is_in_chain_order(quotes, starts)
    return quotes if is_sorted else Rows.of(quotes.frame().sort_values(QUOTE_ORDER))


def _estimator(method: Method, tail_level: float, options: dict) -> Estimator:
    if not 0 < tail_level <= 0.5:
        raise InputError(
            f"tail_level is a probability of at most 0.5, such as 0.1, not {tail_level}."
        )
    model = pkgutil.resolve_name(method.settings) if method.settings else Section
    try:
        checked = model(**options).model_dump()
    except ValidationError as error:
        raise InputError(f"Wrong option for this method. {explain(error)}") from None
    module = importlib.import_module(method.module)
    if method.is_users:
        reserved = {*METRIC_SCHEMA.names, *DENSITY_SCHEMA.names}
        checked |= {"function": module.users_function(method), "reserved": reserved}
    if method.takes_raw_quotes:
        checked["tail_level"] = tail_level
    return partial(module.fit, **checked | method.preset)


def _fit_around_failures(chains: Chains, estimator: Estimator, tail_level: float) -> list[Fits]:
    """Fit a batch; if one chain would stop it, halve the batch until that chain is alone."""
    try:
        return [_measured(chains, _with_doubts(chains, estimator), tail_level)]
    except (ArithmeticError, np.linalg.LinAlgError) as error:
        reason = f"numerical failure: {error}"
    except FitError as error:
        reason = str(error)
    if len(chains) == 1:
        return [_measured(chains, Fits([reason]), tail_level)]
    days = chains.day_starts  # A day stays whole, unless it is the one that fails.
    middle = days[len(days) // 2] if len(days) > 2 else len(chains) // 2
    halves = chains.part(0, middle), chains.part(middle, len(chains))
    return [fits for half in halves for fits in _fit_around_failures(half, estimator, tail_level)]


def _with_doubts(chains: Chains, estimator: Estimator) -> Fits:
    """Fit. Where the forward or the spot may be lower, widen the bands to hold that fit's too."""
    fits = estimator(chains)
    if "cdf_low" not in fits.curves:  # The method has no bands.
        return fits
    outer = {"low": np.fmin, "high": np.fmax}
    bands = {name: outer[end] for name in fits.columns if (end := name.split("_")[-1]) in outer}
    is_open = (chains.lowest_forward < chains.forward) | (chains.lowest_spot < chains.spot)
    for first, stop in pairwise(chains.day_starts) if is_open.any() else ():
        if not is_open[first:stop].any():
            continue
        day = chains.part(first, stop)
        other = estimator(replace(day, forward=day.lowest_forward, spot=day.lowest_spot))
        assert fits.x is not None and other.x is not None
        for own in np.flatnonzero(is_open[first:stop] & _succeeded(other.reasons)):
            row = first + own
            for name, widest in bands.items():
                fits.columns[name][row] = widest(fits.columns[name][row], other.columns[name][own])
            for end, widest in outer.items():
                cdf = np.interp(fits.x[row], other.x[own], other.curves[f"cdf_{end}"][own])
                widest(fits.curves[f"cdf_{end}"][row], cdf, out=fits.curves[f"cdf_{end}"][row])
    return fits


def _measured(chains: Chains, fits: Fits, tail_level: float) -> Fits:
    """Normalise the densities, add their metrics, and fail any that is not finite."""
    columns = {name: getattr(chains, name) for name in ("forward", "discount", "spot", "spot_gap")}
    columns["futures"] = chains.own_future
    columns["smoothed"] = np.nan_to_num(numbers(chains.rows, "smoothed")[chains.starts[:-1]])
    columns["days"] = (chains.years * DAYS_PER_YEAR).round(6)
    columns["quotes"] = np.bincount(chains.chain_of_quote, chains.ask > 0, len(chains))
    strikes = np.where(chains.bid > 0, chains.strike, np.nan)
    ends = [end.reduceat(strikes, chains.starts[:-1]) for end in (np.fmin, np.fmax)]
    columns["lowest_strike"], columns["highest_strike"] = ends
    curves = {}
    if fits.x is not None and fits.pdf is not None:
        x = np.ascontiguousarray(fits.x)
        pdf, mass = normalise(x, fits.pdf)
        curves = {"x": x, "pdf": pdf, **fits.curves}
        columns |= dict(zip(METRICS, risk_metrics(x, pdf, chains.years, tail_level).T, strict=True))
        implied = implied_metrics(
            x, pdf, chains.years, np.column_stack(ends) / chains.spot[:, None]
        )
        columns |= dict(zip(IMPLIED_METRICS, implied.T, strict=True), raw_mass=mass)
    screened = np.zeros(len(chains.strike), bool) if fits.screened is None else fits.screened
    if fits.screened is not None:
        columns["screened"] = np.bincount(chains.chain_of_quote, screened, len(chains))
    columns |= fits.columns
    widen_bands(columns, curves)
    found = refusals(chains, columns)
    reasons = [own or further for own, further in zip(fits.reasons, found, strict=True)]
    prices = np.full(len(chains.strike), np.nan)
    if fits.prices is not None:
        prices = np.where(_succeeded(reasons)[chains.chain_of_quote], fits.prices, np.nan)
        columns["repriced"] = _repriced_share(chains, prices, columns["forward"])
    columns["quality"] = quality_codes(chains, columns)
    return Fits(reasons, prices=prices, screened=screened, columns=columns, curves=curves)


def _repriced_share(chains: Chains, prices: Floats, forward: Floats) -> Floats:
    """Of out-of-the-money quotes with a bid and a spread, the share priced within it."""
    chain = chains.chain_of_quote
    out_of_money = chains.is_call == (chains.strike >= forward[chain])
    counted = out_of_money & (chains.bid > 0) & (chains.ask > chains.bid)
    within = counted & (chains.bid <= prices) & (prices <= chains.ask)
    with np.errstate(invalid="ignore"):
        return np.bincount(chain, within, len(chains)) / np.bincount(chain, counted, len(chains))


def _succeeded(reasons: list[str]) -> Bools:
    return np.array([not reason for reason in reasons])


def _successes(parts: list[Fits], names: list[str]) -> tuple[Columns, dict[str, list[Floats]]]:
    """The metrics, `names` first, and the curves of the chains that were fitted."""
    names = list(dict.fromkeys([*names, *(name for part in parts for name in part.columns)]))
    blocks = [np.empty((len(names), 0))]
    curves: dict[str, list[Floats]] = {}
    for part in parts:
        good = _succeeded(part.reasons)
        absent = np.full(len(good), np.nan)
        blocks.append(np.array([part.columns.get(name, absent) for name in names])[:, good])
        for name, rows in part.curves.items():
            curves.setdefault(name, []).extend(rows[row] for row in np.flatnonzero(good))
    return dict(zip(names, np.concatenate(blocks, axis=1), strict=True)), curves
