"""A table of quotes in any layout, as checked rows in our columns."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from optrisk.errors import InputError
from optrisk.io.categories import constant, labels, mapped, names_of, spread
from optrisk.io.rows import Rows
from optrisk.io.table import InputTable
from optrisk.market import calendar, conventions
from optrisk.market.reading import symbols
from optrisk.market.reading.given import MAX_DECIMAL, Given, Notes, flags
from optrisk.market.reading.labels import NO_OPTION, clear_day, hour
from optrisk.market.reading.layouts import SIDED, SIDES
from optrisk.market.reading.recognition import (
    MAPPING_FIX,
    STANDARD,
    TIMES,
    price_fix,
    recognise,
    title_values,
)
from optrisk.market.tables import DAYS_PER_YEAR, QUOTE_COLUMNS

UNNAMED = "UNNAMED"
NO_BIDS = "every bid is zero or empty, as it is after hours"
_NO_OPTIONS = "rows that are not options"
_KEYS = ["underlying", "date", "expiry", "type", "strike"]


class QuoteRows:
    """Iterate for frames of bounded size. Text columns are categorical; spot and rate may lack."""

    def __init__(
        self, table: InputTable, given: Given, notes: Notes, is_alone: bool = True
    ) -> None:
        self._table, self._notes = table, notes
        self._given = given.values()
        self._is_alone = is_alone
        self._layout, self._columns = recognise(table, given.columns)
        self._premium_in = given.premium_in or self._layout.premium_in
        self._is_surface = any(column.name.endswith("volatility") for column in self._columns)
        if self._layout.name:
            notes.say(f"{table.name}: read as {self._layout.name}.")
        if (unit := self._layout.strike_unit) != 1:
            self._say(f"strikes are divided by {unit:g}, unless you give --column strike=HEADER")

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return map(Rows.frame, self.pieces())

    def pieces(self) -> Iterator[Rows]:
        """The same pieces, as arrays."""
        # A surface's forward comes from all its points, so they must be in one piece.
        read = self._table.pieces(self._columns)
        has_bids = False
        for rows in [Rows.stacked(list(read))] if self._is_surface else read:
            rows = self._one_contract_a_row(rows)
            rows = self._options_only(self._decode_symbols(rows))
            self._read_times(rows)
            self._fill_in(rows)
            rows = self._live(self._without_adjusted(rows))
            self._check(rows)
            if self._is_surface:
                from optrisk.market.reading.volatilities import as_quotes  # SciPy loads slowly.

                rows = Rows.of(as_quotes(rows.frame(), self._table, self._notes))
            else:
                self._convert_units(rows)
                self._apply_conventions(rows)
            has_bids = has_bids or bool((rows["bid"] > 0).any())
            yield rows.only(QUOTE_COLUMNS)
        if not has_bids:
            self._notes.say(
                f"{self._table.name}: {NO_BIDS}. {price_fix(self._table, self._layout)}"
            )

    def dates(self) -> Iterator[pd.Series]:
        """The rows' dates, reading no other column if the file has one for them."""
        own = [column for column in self._columns if column.name == "date"]
        pieces = self._table.batches(own) if own and "date" not in self._given else self
        return (rows["date"] for rows in pieces)

    def _one_contract_a_row(self, rows: Rows) -> Rows:
        if "type" in rows and not len(rows["type"].categories):
            rows.pop("type")
        if any(f"call_{name}" in rows for name in ("bid", "price", "volatility")):
            if any(
                map(self._table.has, ("Ask#2", "Last#2", "Latest#2"))
            ) and self._has_puts_on_the_left(rows):
                raise InputError(
                    f"{self._table.name} seems to have its puts on the left, where calls belong. "
                    "Name the columns call_bid, call_ask, put_bid and put_ask."
                )
            return Rows.stacked([self._side(rows.frame(), side) for side in SIDES])
        return self._with_bid_and_ask(rows)

    def _side(self, rows: pd.DataFrame, side: str) -> Rows:
        own = {f"{side}_{name}": name for name in SIDED if f"{side}_{name}" in rows}
        shared = [name for name in rows if not name.startswith(("call_", "put_"))]
        listed = rows[list(own)].notna().any(axis=1)
        quotes = Rows.of(rows.loc[listed, [*shared, *own]].rename(columns=own))
        quotes["type"] = constant(SIDES[side], len(quotes))
        return self._with_bid_and_ask(quotes)

    def _has_puts_on_the_left(self, rows: Rows) -> bool:
        """By the headers, or else because those prices rise with the strike."""
        calls_at, puts_at = self._table.find("Calls"), self._table.find("Puts")
        if calls_at is not None and puts_at is not None:
            return puts_at < calls_at
        calls, puts = (f"{side}_{'ask' if 'call_ask' in rows else 'price'}" for side in SIDES)
        prices = rows.frame().reindex(columns=["strike", calls, puts]).diff()
        return np.sign((prices[calls] - prices[puts]) * prices["strike"]).sum() > 0

    def _with_bid_and_ask(self, rows: Rows) -> Rows:
        if "price" in rows:
            self._notes.say("There is one price and no spread; it stands for both bid and ask.")
            rows["bid"] = rows["ask"] = rows.pop("price")
        return rows

    def _decode_symbols(self, rows: Rows) -> Rows:
        """Take from the contracts' symbols whatever has no column of its own."""
        for name in ("root", "symbol", "underlying"):
            if name in rows and symbols.has_symbols(names_of(rows[name])):
                rows["contract_id"] = pd.Series(rows.pop(name)).astype("str")
        if "contract_id" not in rows:
            return rows
        fields = [field for field in ("root", "expiry", "type", "strike") if field not in rows]
        decoded = symbols.decode(rows.series("contract_id"), fields)
        rows = rows.assign(**decoded)
        for field in [field for field in decoded if field != "root" and _has_gaps(rows, field)]:
            is_stock = rows.series("contract_id").str.upper().str.fullmatch(symbols.NO_OPTION)
            rows = self._leave_out(rows, pd.isna(rows[field]) & is_stock, _NO_OPTIONS)
            problem = f"the symbol '{{}}' does not give the {field}; correct it or remove the row"
            self._refuse(pd.isna(rows[field]), rows, "contract_id", problem)
        return rows

    def _options_only(self, rows: Rows) -> Rows:
        if "type" not in rows:
            return rows
        is_other = rows["type"] == NO_OPTION
        if "strike" in rows:
            is_other |= rows["type"].isna() & ~(rows["strike"] > 0)
        rows = self._leave_out(rows, is_other, _NO_OPTIONS)
        if NO_OPTION in rows["type"].categories:
            rows["type"] = rows["type"].remove_categories(NO_OPTION)
        return rows

    def _live(self, rows: Rows) -> Rows:
        """A few expired contracts linger in many files. If most are, a date is wrong."""
        early = rows["expiry"] < rows["date"]
        if 2 * early.sum() > len(rows):
            problem = "expiry {} is before the quote's date, as in most rows; correct one of them"
            self._refuse(early, rows, "expiry", problem)
        rows = self._leave_out(rows, early, "quotes of expired contracts")
        if self._layout.models_untraded and "volume" in rows:
            rows = self._leave_out(rows, rows["volume"] == 0, "prices of untraded contracts")
        return rows

    def _leave_out(self, rows: Rows, unwanted: Any, what: str) -> Rows:
        self._notes.count(f"{self._table.name}: left out {{}} {what}.", count := unwanted.sum())
        return rows.take(~np.asarray(unwanted)) if count else rows

    def _refuse(self, bad: np.ndarray, rows: Rows, name: str, problem: str) -> None:
        if bad.any():
            self._table.refuse(bad, rows.series(name), problem)

    def _convert_units(self, rows: Rows) -> None:
        if self._layout.strike_unit != 1:
            rows["strike"] = rows["strike"] / self._layout.strike_unit
        if self._layout.no_price is not None:
            for name in ("bid", "ask"):
                rows[name] = np.where(rows[name] == self._layout.no_price, np.nan, rows[name])
        if self._premium_in != "underlying":
            return
        if "spot" in rows and _has_gaps(rows, "spot"):
            chains = rows.frame().groupby(_KEYS[:3], observed=True)["spot"]
            rows["spot"] = _or_else(rows["spot"], chains.transform("median"))
        if _has_gaps(rows, "spot"):
            fix = f"Premiums in units of the underlying need its price. Give {flags(['spot'])}."
            raise self._table.lacks(["the spot of every quote"], fix)
        unit = rows["spot"]
        if "forward" in rows and "rate" in rows:  # The exchange converts at each expiry's forward.
            years = (rows["expiry"] - rows["date"]) // np.timedelta64(1, "D") / DAYS_PER_YEAR
            unit = _or_else(rows["forward"] * np.exp(-rows["rate"] * years), unit)
        if self._layout.premium_in == "underlying":  # Except those that are quoted in a stablecoin.
            unit = np.where(rows.series("underlying").str.contains("_USD"), 1.0, unit)
        rows["bid"], rows["ask"] = rows["bid"] * unit, rows["ask"] * unit
        self._say("premiums in units of the underlying were converted at its price")

    def _fill_in(self, rows: Rows) -> None:
        """What the file has no column for: as given, else from elsewhere in the file."""
        if "spot_bid" in rows and "spot_ask" in rows:
            quoted = np.where(
                rows["spot_bid"] > 0, (rows["spot_bid"] + rows["spot_ask"]) / 2, np.nan
            )
            # Cboe writes zero for a price that the buyer has no licence for.
            spot = rows.columns.get("spot", quoted)
            rows["spot"] = np.where(np.abs(spot) > 0, spot, quoted)
        for name, value in self._given.items():
            self._use_given(rows, name, value)
        for name, value in title_values(self._table, self._layout).items():
            if name not in rows or (name == "quote_hour" and _is_blank(rows, name)):
                self._use_given(rows, name, value)
                fact = _time(value) if name == "quote_hour" else f"{name} {_shown(value)}"
                self._say(f"{fact}, from its title or layout")
        if "expiry" not in rows and "days" in rows and "date" in rows:
            rows["expiry"] = rows["date"] + pd.to_timedelta(rows["days"].round(), "D").values
        if self._layout.expiry_utc and "date" in rows:
            # On New York's clock of the quote's date, so that a change of the clocks is no matter.
            codes, dates = pd.factorize(rows.series("date"))
            ends = [hour(f"{date:%Y-%m-%d} {self._layout.expiry_utc}Z") for date in dates]
            rows["expiry_hour"] = spread(ends, codes, "float64")
        if "date" not in rows and "days_to_expiry" in rows and "expiry" in rows:
            rows["date"] = rows["expiry"] - pd.to_timedelta(rows["days_to_expiry"], "D").values
            self._say(f"date {_shown(rows.series('date').max())}, from the days to expiry")
        if "spot" not in rows and "strike_over_spot" in rows and "date" in rows:
            spots = rows.series("strike") / (1 + rows["strike_over_spot"])
            rows["spot"] = spots.groupby([rows["root"], rows["date"]]).transform("median").round(2)
            self._say(
                f"spot {_shown(rows.series('spot').max())}, from the strikes' distance from it"
            )
        if "underlying" not in rows and "root" in rows:
            rows["underlying"] = mapped(rows["root"], conventions.underlying_of)
        if "underlying" not in rows and self._is_alone and not _has_several_spots(rows):
            rows["underlying"] = constant(UNNAMED, len(rows))
        self._require_keys(rows)

    def _use_given(self, rows: Rows, name: str, value: Any) -> None:
        if _is_blank(rows, name):
            rows[name] = constant(value, len(rows)) if isinstance(value, str) else value
        elif name in MAX_DECIMAL and (empty := np.isnan(rows[name])).any():
            rows[name] = _or_else(rows[name], value)
            self._notes.count(f"The given {name} fills {{}} empty cells.", empty.sum())
        else:
            self._say(f"the given {name} is not used, since the file has its own")

    def _require_keys(self, rows: Rows) -> None:
        missing = [name for name in _KEYS if name not in rows]
        if self._is_surface:
            spare = {"type", "strike"} if "delta" in rows or "moneyness" in rows else {"type"}
            missing = [name for name in missing if name not in spare]
        if "strike" in missing:
            raise self._table.lacks(missing, MAPPING_FIX)
        if missing:
            fix = f"Give {flags(missing)}."
            if others := [name for name in ("spot", "rate") if name not in rows]:
                fix += f" Unless put-call parity determines them, also give {flags(others)}."
            raise self._table.lacks(missing, f"{fix} {MAPPING_FIX}")

    def _without_adjusted(self, rows: Rows) -> Rows:
        if "root" in rows:
            rows = self._leave_out(
                rows, rows["root"].isin(conventions.BINARY_ROOTS), "binary options"
            )
        adjusted = np.zeros(len(rows), dtype=bool)
        if "root" in rows:
            roots = rows["root"]
            adjusted |= roots.isin(list(filter(conventions.is_adjusted, names_of(roots))))
        if STANDARD in rows:
            marks = rows[STANDARD]
            standard = re.compile("|".join(self._layout.standard.values()), re.IGNORECASE)
            others = [mark for mark in marks.categories if not standard.fullmatch(mark)]
            adjusted |= marks.isin(others)
            for heading in others if self._layout.has_headings else ():
                self._say(f"'{heading}' counts as adjusted; if it is for 100 shares, correct it")
        return self._leave_out(rows, adjusted, "quotes of adjusted contracts")

    def _check(self, rows: Rows) -> None:
        for name in _KEYS[:3] if self._is_surface else _KEYS:
            problem = f"{name} is empty; fill it in or remove the row"
            self._refuse(pd.isna(rows[name]), rows, name, problem)
        for name in ("spot",) if self._is_surface else ("strike", "spot"):
            if name in rows:
                problem = f"{name} {{}} is not a positive number; correct it or remove the row"
                self._refuse((rows[name] <= 0) | (rows[name] == np.inf), rows, name, problem)
        for name, limit in MAX_DECIMAL.items():
            if name in rows:
                problem = (
                    f"{name} {{}} looks like a percentage; write 4% as 0.04 or with its % sign"
                )
                self._refuse(np.abs(rows[name]) > limit, rows, name, problem)

    def _apply_conventions(self, rows: Rows) -> None:
        underlying = rows["underlying"]
        if _has_gaps(rows, "style"):
            _fill(rows, "style", mapped(underlying, conventions.style_of))
            self._notes.say("Without a style, cash indices are European and all else is American.")
        if _has_gaps(rows, "settlement"):
            if "root" in rows:
                roots, names = [*names_of(rows["root"]), None], names_of(underlying)
                pairs = rows["root"].codes.astype(np.int64) * len(names) + underlying.codes
                codes, distinct = pd.factorize(pairs)
                times = [
                    conventions.settlement_of(names[pair % len(names)], roots[pair // len(names)])
                    for pair in distinct
                ]
                _fill(rows, "settlement", labels(times, codes))
                self._notes.say("Without a settlement time, each contract's root decides it.")
            else:
                _fill(rows, "settlement", mapped(underlying, conventions.settlement_of))
                self._notes.say("Without a settlement time, PM is assumed, or AM for VIX.")
        codes, written = pd.factorize(rows["expiry"])
        expiry = _expiry_days(tuple(written))[codes]
        if moved := (expiry != rows["expiry"]).sum():
            rows["expiry"] = np.maximum(expiry, rows["date"])
            self._notes.count("Moved {} Saturday expiries to the last trading day.", moved)

    def _read_times(self, rows: Rows) -> None:
        """Hours from a column of hours, or else from the times written in other columns."""
        if "timestamp" in rows:
            stamps = rows["timestamp"]
            days = spread(list(map(clear_day, stamps.categories)), stamps.codes, "datetime64[us]")
            if "date" not in rows and "date" not in self._given:
                dated = np.unique(days[~np.isnat(days)])
                if len(dated) == 1 or (len(dated) and self._layout.is_snapshot):
                    rows["date"] = dated[-1]
                    self._say(f"date {_shown(dated[-1])}, from its timestamps")
            # One of another day tells when the row was stored or last traded.
            is_other = "date" in rows and ~np.isnat(days) & (days != rows["date"])
            rows["timestamp"] = labels(
                list(map(hour, stamps.categories)), np.where(is_other, -1, stamps.codes)
            )
        for text, hours in TIMES.items():
            if text in rows:
                written = rows.pop(text)
                found = spread(list(map(float, names_of(written))), written.codes, "float64")
                rows[hours] = _or_else(rows[hours], found) if hours in rows else found

    def _say(self, fact: str) -> None:
        self._notes.say(f"{self._table.name}: {fact}.")


@lru_cache(maxsize=256)  # A loop over chains meets each expiry many times.
def _expiry_days(written: tuple[np.datetime64, ...]) -> np.ndarray:
    return calendar.expiry_days(written).to_numpy()


def _has_several_spots(rows: Rows) -> bool:
    """A sign that the rows mix underlyings, and so cannot share one name."""
    if "spot" not in rows or "date" not in rows or len(pd.unique(rows["spot"])) < 2:
        return False
    spots = rows.series("spot").groupby(rows["date"])
    return bool((spots.max() > 1.01 * spots.min()).any())


def _is_blank(rows: Rows, name: str) -> bool:
    return name not in rows or pd.isna(rows[name]).all()


def _has_gaps(rows: Rows, name: str) -> bool:
    return name not in rows or pd.isna(rows[name]).any()


def _or_else(values: np.ndarray, others: Any) -> np.ndarray:
    return np.where(np.isnan(values), others, values)


def _fill(rows: Rows, name: str, defaults: pd.Categorical) -> None:
    if name in rows and len(own := names_of(rows[name])):
        codes = rows[name].codes
        names = [*own, *names_of(defaults)]
        defaults = labels(names, np.where(codes < 0, defaults.codes + len(own), codes))
    rows[name] = defaults


def _time(hours: float) -> str:
    return "time {}:{:02}".format(*divmod(round(60 * hours), 60))


def _shown(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)[:10]
