"""The one path from a user's quotes to results, for Python and the command alike."""

import importlib
import pkgutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from optrisk.density.columns import DAY_KEYS, QUOTE_SCHEMA
from optrisk.density.fit import PAPER_FILTERS, Fitted, batch_cuts, fit_chains
from optrisk.density.horizons import at_horizons, checked_horizons
from optrisk.density.method import Method
from optrisk.density.questions import Questions
from optrisk.density.registry import DEFAULT_METHOD, METHODS, method_named
from optrisk.density.terms import Terms
from optrisk.errors import InputError
from optrisk.io.atomic import PathLike
from optrisk.io.categories import constant
from optrisk.io.rows import Rows
from optrisk.io.spool import Room
from optrisk.market.lazy_frames import Table, rows_of, to_frame
from optrisk.market.reading.frames import QuoteSource, quotes_from
from optrisk.market.reading.given import Given, Notes
from optrisk.market.reading.large_quotes import LargeQuotes
from optrisk.market.reading.selection import Selection
from optrisk.market.reading.stock_tables import side_table
from optrisk.market.settings import Filters
from optrisk.market.tables import chain_starts
from optrisk.options.day import with_market

CHAINS_AT_ONCE = 10_000  # Bounds the densities held in memory.

SideTable: TypeAlias = pd.DataFrame | PathLike | None
Part = dict[str, pd.DataFrame]  # One method's results on some whole days, by the name of each file.


class Fitting:
    """Checked quotes, and what is asked of them. The arguments are those of `fit_densities`.

    With `room` on a disk, `quotes` are a list of files of any size, and only `parts` reads them.
    """

    def __init__(
        self,
        quotes: QuoteSource,
        method: str | Sequence[str] = DEFAULT_METHOD,
        *,
        horizons: ArrayLike = (),
        below: ArrayLike = (),
        above: ArrayLike = (),
        quantile: ArrayLike = (),
        select: Selection | None = None,
        dividends: SideTable = None,
        earnings: SideTable = None,
        separate: bool = False,
        futures: bool = False,
        as_published: bool = False,
        tail_level: float = 0.1,
        filters: Filters | None = PAPER_FILTERS,
        jobs: int | None = None,
        room: Room | None = None,
        **options: Any,
    ) -> None:
        if jobs is not None and not (isinstance(jobs, int | np.integer) and jobs > 0):
            raise InputError(f"jobs is a number of threads, such as 4, not {jobs!r}.")
        named = ((field.name, options.pop(field.name, None)) for field in fields(Given))
        given = {name: value for name, value in named if value is not None}
        self.methods = methods_named(method, as_published)
        self.questions = Questions.checked(below=below, above=above, quantile=quantile)
        days = checked_horizons(horizons)  # type: ignore[arg-type]
        self._spans: Iterable[Table]
        if room:
            self._spans = large = LargeQuotes(quotes, Given(**given), select, room)  # type: ignore[arg-type]
            self.count, self.chains = large.count, large.chains
            names, self._read_notes = large.underlyings, large.notes
        else:
            read = quotes_from(quotes, Given(**given), select)
            self.quotes = rows_of(read, "quotes")
            self.starts = chain_starts(self.quotes)
            self.count, self.chains = len(self.quotes), len(self.starts) - 1
            names = list(dict.fromkeys(np.asarray(self.quotes["underlying"][self.starts[:-1]])))
            self._spans, self._read_notes = [self.quotes], read.notes
        self.terms = Terms(
            tail_level,
            days,
            side_table("dividends", dividends, names, given.get("date_order")),
            side_table("earnings", earnings, names, given.get("date_order")),
        )
        for one in self.methods:  # A method may compile while the market is worked out.
            getattr(importlib.import_module(one.module), "prepare", lambda: None)()
        self._options = _shared_out(options, self.methods)
        self._shared: dict[str, Any] = {"separate": separate, "filters": filters}
        self._futures, self._jobs = futures, jobs
        self._market_notes = Notes()
        if literal := [each.name for each in self.methods if as_published and each.preset]:
            self._read_notes = [*self._read_notes, f"Fitted as published: {', '.join(literal)}."]
        self._dropped = {method.name: Counter[str]() for method in self.methods}

    @property
    def notes(self) -> tuple[str, ...]:
        """What has been assumed, inferred or replaced so far."""
        return *self._read_notes, *self._market_notes.sentences()

    @property
    def dropped(self) -> dict[str, int]:
        """Quotes, by the paper's filter that took them away."""
        fullest = max(self._dropped.values(), key=len)
        return dict(fullest)

    def with_market(self, quotes: Table) -> Rows:
        return with_market(
            Rows.of(quotes), self.terms.dividends, futures=self._futures, notes=self._market_notes
        )

    def fit(self, quotes: Rows, method: Method, **how: Any) -> Fitted:
        """`quotes` are whole days, with their market."""
        own = self._options[method.name]
        fitted = fit_chains(quotes, method, **self.terms.keywords, **self._shared, **how, **own)
        if self.questions.points:
            fitted.metrics = self.questions.answered(fitted.metrics, fitted.curves)
        self._dropped[method.name].update(fitted.dropped)
        return fitted

    def parts(self, progress: Callable[[int], object] = lambda chains: None) -> Iterator[Part]:
        """Fit a bounded number of chains at a time. `progress` is told of each further number."""
        jobs = self._jobs or (_cores() if self.chains > 1 else 1)
        for quotes in map(self.with_market, self._whole_days()):
            for method in self.methods:
                yield self._part(quotes, method, jobs=jobs, progress=progress)

    def _part(self, quotes: Rows, method: Method, **how: Any) -> Part:
        fitted = self.fit(quotes, method, **how)
        listed = rows_of(fitted, "quotes")
        listed = listed.assign(method=constant(method.name, len(listed)))
        part = {
            "metrics.csv": fitted.metrics,
            "skipped.csv": fitted.skipped,
            "densities.parquet": fitted.densities,
            "fitted_quotes.parquet": to_frame(listed.only(QUOTE_SCHEMA.names)),
        }
        if self.terms.horizons or self.terms.earnings is not None:
            days = self.terms.horizons
            found = at_horizons(fitted.metrics, fitted.curves, days, **self.terms.keywords)
            if days:
                part["horizons.csv"] = self.questions.answered(found.metrics, found.curves)
                part["horizons.parquet"] = found.densities
                part["skipped.csv"] = pd.concat([fitted.skipped, found.skipped])
            if self.terms.earnings is not None:
                part["events.csv"] = found.events
        return part

    def _whole_days(self) -> Iterator[Rows]:
        size = CHAINS_AT_ONCE // (1 + len(self.terms.horizons) // 4)
        for quotes in map(Rows.of, self._spans):
            starts = chain_starts(quotes)
            firsts = np.flatnonzero(~quotes.only(DAY_KEYS).take(starts[:-1]).frame().duplicated())
            cuts = starts[batch_cuts(np.append(firsts, len(starts) - 1), size)]
            yield from (quotes.take(slice(first, stop)) for first, stop in pairwise(cuts))


def methods_named(asked: str | Sequence[str], as_published: bool = False) -> list[Method]:
    """Each once. `all` stands for all of ours."""
    given = list(map(str, asked if pd.api.types.is_list_like(asked) else [asked]))
    words = [word if ":" in word else word.lower() for word in given or [DEFAULT_METHOD]]
    names = [name for word in words for name in (METHODS if word == "all" else [word])]
    return [method_named(name, as_published) for name in dict.fromkeys(names)]


def _cores() -> int:
    from joblib import cpu_count  # Heeds a container's or scheduler's limit, but loads slowly.

    return cpu_count()


def _shared_out(options: dict[str, Any], methods: list[Method]) -> dict[str, dict[str, Any]]:
    """Each method's own settings. One that no method has goes to all, which refuse it."""
    own = {
        method.name: set(pkgutil.resolve_name(method.settings).model_fields)
        for method in methods
        if options and method.settings
    }
    known = set().union(*own.values())
    return {
        method.name: {
            name: value
            for name, value in options.items()
            if name in own.get(method.name, ()) or name not in known
        }
        for method in methods
    }
