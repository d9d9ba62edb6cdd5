"""`fit_density`: one chain, from Python."""

from dataclasses import fields
from typing import Any

import pandas as pd

from optrisk.density.fit import PAPER_FILTERS, fit_chains
from optrisk.density.registry import DEFAULT_METHOD, method_named
from optrisk.density.result import Density
from optrisk.errors import ChainError, FitError, InputError
from optrisk.market.reading.given import Notes
from optrisk.market.reading.quotes import Given, tidy_quotes
from optrisk.market.reading.stock_tables import tidy_dividends
from optrisk.market.settings import Filters
from optrisk.market.tables import chain_starts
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
    given = {
        field.name: options.pop(field.name) for field in fields(Given) if field.name in options
    }
    tidy = tidy_quotes(chain, Given(**given))
    count = len(chain_starts(tidy.quotes)) - 1
    if count != 1:
        raise InputError(
            f"fit_density takes one chain, but these quotes hold {count}. Select one underlying, "
            "date, expiry and settlement, or fit them all with `optrisk rnd`."
        )
    if dividends is not None:
        dividends = tidy_dividends(
            dividends, tidy.quotes["underlying"].iloc[0], given.get("date_order")
        )
    quotes = with_market(tidy.quotes, dividends, futures=futures, notes=(notes := Notes()))
    if fault := quotes["fault"].iloc[0]:
        raise ChainError(f"This chain cannot be fitted: {fault}.")
    fitted = fit_chains(
        quotes,
        method_named(method),
        filters=filters,
        dividends=dividends,
        tail_level=tail_level,
        **options,
    )
    if fitted.metrics.empty:
        raise FitError(
            f"Method {method} cannot fit this chain: {fitted.skipped['reason'].iloc[0]}."
        )
    density = Density.from_fitted(fitted, 0, dividends)
    density.notes, density.tail_level = (*tidy.notes, *notes.sentences()), tail_level
    return density
