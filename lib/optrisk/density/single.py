"""`fit_density` and `fit_surface`: one chain, or one day's chains, from Python."""

from dataclasses import fields
from typing import Any

import pandas as pd

from optrisk.density.columns import DAY_KEYS
from optrisk.density.fit import PAPER_FILTERS, fit_chains
from optrisk.density.registry import DEFAULT_METHOD, method_named
from optrisk.density.result import Density
from optrisk.density.surface import Surface
from optrisk.errors import ChainError, FitError, InputError
from optrisk.market.reading.given import Notes
from optrisk.market.reading.quotes import Given, tidy_quotes
from optrisk.market.reading.stock_tables import side_table
from optrisk.market.settings import Filters
from optrisk.market.tables import CHAIN_KEYS, chain_starts
from optrisk.options.day import with_market


def fit_density(
    chain: pd.DataFrame,
    method: str = DEFAULT_METHOD,
    *,
    dividends: pd.DataFrame | None = None,
    tail_level: float = 0.1,
    filters: Filters | None = PAPER_FILTERS,
    futures: bool = False,
    **options: Any,
) -> Density:
    """Fit the risk-neutral density of one underlying, date and expiry.

    Args:
        chain: Quotes with `date, expiry, type, strike, bid, ask, spot, rate`. It is not changed.
        method: `joint`, `cgp`, `svi`, `gev`, `spline`, `bkm` for moments alone, or your own
            as `module:function`.
        dividends: Discrete dividends, with `ex_date` and `amount`. Any `underlying` in it must
            include the chain's.
        tail_level: The level of VaR and ES in `metrics`, of their bands, and of `var()` and `es()`.
        filters: The paper's sample filters, or None for none. They never apply to `joint`.
        futures: Whether the underlying is a futures price.
        options: Values for columns that `chain` lacks (`spot=`, `rate=`, `date=`, `expiry=`,
            `time=`, `type=`, `style=`, `dividend_yield=`, `underlying=`), and the method's own
            settings.

    Raises:
        InputError: The quotes or options are wrong.
        FitError: The quotes give no density. The message says why.
    """
    return _fit(
        chain, CHAIN_KEYS, method, dividends, None, tail_level, futures, filters=filters, **options
    ).expiries[0]


def fit_surface(
    quotes: pd.DataFrame,
    method: str = DEFAULT_METHOD,
    *,
    earnings: pd.DataFrame | None = None,
    separate: bool = False,
    dividends: pd.DataFrame | None = None,
    tail_level: float = 0.1,
    futures: bool = False,
    **options: Any,
) -> Surface:
    """Fit all expiries of one underlying and date. `.at(days)` then gives the density at a horizon.

    Args:
        quotes: As the chain of `fit_density`, but with any number of expiries.
        earnings: Announcements, with `date`. Any `underlying` in it must include the quotes'.
        separate: Whether `joint` fits each expiry alone, as the other methods do.

    The other arguments, and the errors, are those of `fit_density`.
    """
    options["separate"] = separate
    return _fit(quotes, DAY_KEYS, method, dividends, earnings, tail_level, futures, **options)


def _fit(
    quotes: pd.DataFrame,
    keys: list[str],
    method: str,
    dividends: pd.DataFrame | None,
    earnings: pd.DataFrame | None,
    tail_level: float,
    futures: bool,
    **options: Any,
) -> Surface:
    """Fit quotes that all have the same `keys`."""
    name, unit = ("fit_density", "chain") if keys == CHAIN_KEYS else ("fit_surface", "day")
    given = {
        field.name: options.pop(field.name) for field in fields(Given) if field.name in options
    }
    tidy = tidy_quotes(quotes, Given(**given))
    firsts = chain_starts(tidy.quotes)[:-1]
    count = 1 if len(firsts) == 1 else len(tidy.quotes[keys].iloc[firsts].drop_duplicates())
    if count != 1:
        raise InputError(
            f"{name} takes one {unit}, but these quotes hold {count}. Select one "
            f"{', '.join(keys[:-1])} and {keys[-1]}, or fit them all with `optrisk rnd`."
        )
    names, order = [tidy.quotes["underlying"].iloc[0]], given.get("date_order")
    dividends = side_table("dividends", dividends, names, order)
    earnings = side_table("earnings", earnings, names, order)
    quotes = with_market(tidy.quotes, dividends, futures=futures, notes=(notes := Notes()))
    if (quotes["fault"] != "").all():
        raise ChainError(f"This {unit} cannot be fitted: {quotes['fault'].iloc[-1]}.")
    fitted = fit_chains(
        quotes,
        method_named(method),
        dividends=dividends,
        earnings=earnings,
        tail_level=tail_level,
        **options,
    )
    if fitted.metrics.empty:
        reason = fitted.skipped["reason"].mode().iloc[0]
        raise FitError(f"Method {method} cannot fit this {unit}: {reason}.")
    return Surface(fitted, dividends, earnings, tail_level, (*tidy.notes, *notes.sentences()))
