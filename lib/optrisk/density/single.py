"""`fit_density` and `fit_surface`: one chain, or one day's chains, from Python."""

from typing import Any

from optrisk.density.columns import DAY_KEYS
from optrisk.density.fit import PAPER_FILTERS
from optrisk.density.fitting import Fitting, SideTable
from optrisk.density.registry import DEFAULT_METHOD
from optrisk.density.result import Density
from optrisk.density.surface import Surface
from optrisk.errors import ChainError, FitError, InputError
from optrisk.market.lazy_frames import rows_of
from optrisk.market.reading.frames import QuoteSource
from optrisk.market.settings import Filters
from optrisk.market.tables import CHAIN_KEYS


def fit_density(
    chain: QuoteSource,
    method: str = DEFAULT_METHOD,
    *,
    dividends: SideTable = None,
    tail_level: float = 0.1,
    filters: Filters | None = PAPER_FILTERS,
    futures: bool = False,
    **options: Any,
) -> Density:
    """Fit the risk-neutral density of one underlying, date and expiry.

    Args:
        chain: A frame or a file with `date, expiry, type, strike, bid, ask, spot, rate`.
        method: `joint`, `cgp`, `svi`, `gev`, `spline`, `bkm` for moments alone, or your own
            as `module:function`.
        dividends: Discrete dividends, with `ex_date` and `amount`. Any `underlying` in it must
            include the chain's.
        tail_level: The level of VaR and ES in `metrics`, of their bands, and of `var()` and `es()`.
        filters: The paper's sample filters, or None for none. They never apply to `joint`.
        futures: Whether the underlying is a futures price.
        options: Values for columns that `chain` lacks (`spot=`, `rate=`, `date=`, `expiry=`,
            `time=`, `type=`, `style=`, `dividend_yield=`, `underlying=`), the reader's
            `columns=`, `date_order=` and `select=`, `as_published=True` for the paper's own
            recipe of the method, and the method's own settings.

    Raises:
        InputError: The quotes or options are wrong.
        FitError: The quotes give no density. The message says why.
    """
    options |= {"tail_level": tail_level, "filters": filters, "futures": futures}
    return _fit(Fitting(chain, method, dividends=dividends, **options), CHAIN_KEYS).expiries[0]


def fit_surface(
    quotes: QuoteSource,
    method: str = DEFAULT_METHOD,
    *,
    earnings: SideTable = None,
    separate: bool = False,
    dividends: SideTable = None,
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
    options |= {"tail_level": tail_level, "separate": separate, "futures": futures}
    return _fit(
        Fitting(quotes, method, dividends=dividends, earnings=earnings, **options), DAY_KEYS
    )


def _fit(fitting: Fitting, keys: list[str]) -> Surface:
    """Fit quotes that all have the same `keys`."""
    name, unit = ("fit_density", "chain") if keys == CHAIN_KEYS else ("fit_surface", "day")
    method, *others = fitting.methods
    if others or fitting.terms.horizons:
        raise InputError(f"{name} takes one method and no horizons. For more, use fit_densities.")
    count = fitting.chains
    if count > 1:
        count = len(fitting.quotes.only(keys).take(fitting.starts[:-1]).frame().drop_duplicates())
    if count != 1:
        raise InputError(
            f"{name} takes one {unit}, but these quotes hold {count}. Select one "
            f"{', '.join(keys[:-1])} and {keys[-1]}, or fit them all with fit_densities."
        )
    quotes = fitting.with_market(fitting.quotes)
    if (quotes["fault"] != "").all():
        raise ChainError(f"This {unit} cannot be fitted: {quotes['fault'][-1]}.")
    fitted = fitting.fit(quotes, method)
    if not len(rows_of(fitted, "metrics")):
        reasons = sorted(rows_of(fitted, "skipped")["reason"])
        reason = max(reasons, key=reasons.count)
        raise FitError(f"Method {method.name} cannot fit this {unit}: {reason}.")
    return Surface(fitted, fitting.terms, fitting.notes)
