"""A table of quotes in any layout, as checked rows in our columns."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from optrisk.errors import InputError
from optrisk.io.categories import constant, labels, mapped, spread, stack
from optrisk.io.table import InputTable
from optrisk.market import calendar, conventions
from optrisk.market.reading import symbols
from optrisk.market.reading.given import MAX_DECIMAL, Given, Notes, flags
from optrisk.market.reading.labels import clear_day, hour
from optrisk.market.reading.layouts import SIDED, SIDES
from optrisk.market.reading.recognition import MAPPING_FIX, STANDARD, TIMES, recognise, title_values
from optrisk.market.tables import SCHEMAS

UNNAMED = "UNNAMED"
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
        if self._layout.name:
            notes.say(f"{table.name}: read as {self._layout.name}.")

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for rows in self._table.batches(self._columns):
            rows = self._one_contract_a_row(rows)
            self._decode_symbols(rows)
            _read_times(rows)
            self._fill_in(rows)
            rows = self._without_adjusted(rows)
            self._check(rows)
            self._apply_conventions(rows)
            yield rows[[name for name in SCHEMAS["quotes"].names if name in rows]]

    def dates(self) -> Iterator[pd.Series]:
        """The rows' dates, reading no other column if the file has one for them."""
        own = [column for column in self._columns if column.name == "date"]
        pieces = self._table.batches(own) if own and "date" not in self._given else self
        return (rows["date"] for rows in pieces)

    def _one_contract_a_row(self, rows: pd.DataFrame) -> pd.DataFrame:
        if "call_bid" in rows or "call_price" in rows:
            if self._table.has("Ask#2") and self._has_puts_on_the_left(rows):
                raise InputError(
                    f"{self._table.name} seems to have its puts on the left, where calls belong. "
                    "Name the columns call_bid, call_ask, put_bid and put_ask."
                )
            return stack([self._side(rows, side) for side in SIDES])
        return self._with_bid_and_ask(rows)

    def _side(self, rows: pd.DataFrame, side: str) -> pd.DataFrame:
        own = {f"{side}_{name}": name for name in SIDED if f"{side}_{name}" in rows}
        shared = [name for name in rows if not name.startswith(("call_", "put_"))]
        listed = rows[list(own)].notna().any(axis=1)
        quotes = rows.loc[listed, [*shared, *own]].rename(columns=own)
        quotes["type"] = constant(SIDES[side], len(quotes))
        return self._with_bid_and_ask(quotes)

    def _has_puts_on_the_left(self, rows: pd.DataFrame) -> bool:
        """By the headers, or else because those prices rise with the strike."""
        calls, puts = self._table.find("Calls"), self._table.find("Puts")
        if calls is not None and puts is not None:
            return puts < calls
        prices = rows.reindex(columns=["strike", "call_ask", "put_ask"]).diff()
        return np.sign((prices["call_ask"] - prices["put_ask"]) * prices["strike"]).sum() > 0

    def _with_bid_and_ask(self, rows: pd.DataFrame) -> pd.DataFrame:
        if "price" in rows:
            self._notes.say("There is one price and no spread; it stands for both bid and ask.")
            rows["bid"] = rows["ask"] = rows.pop("price")
        return rows

    def _decode_symbols(self, rows: pd.DataFrame) -> None:
        """Take from the contracts' symbols whatever has no column of its own."""
        for name in ("symbol", "underlying"):
            if name in rows and symbols.has_symbols(rows[name].array.categories):
                rows["contract_id"] = rows.pop(name).astype("str")
        if "contract_id" not in rows:
            return
        fields = [field for field in ("root", "expiry", "type", "strike") if field not in rows]
        for field, values in symbols.decode(rows["contract_id"], fields).items():
            rows[field] = values
            if field != "root":
                problem = f"the symbol '{{}}' does not give the {field}; correct it"
                self._table.refuse(pd.isna(values), rows["contract_id"], problem)

    def _fill_in(self, rows: pd.DataFrame) -> None:
        """What the file has no column for: as given, else from elsewhere in the file."""
        if "spot_bid" in rows and "spot_ask" in rows:
            quoted = ((rows["spot_bid"] + rows["spot_ask"]) / 2).where(rows["spot_bid"] > 0)
            # Cboe writes zero for a price that the buyer has no licence for.
            rows["spot"] = rows.get("spot", quoted).where(lambda spot: spot != 0, quoted)
        for name, value in self._given.items():
            self._use_given(rows, name, value)
        for name, value in title_values(self._table, self._layout).items():
            if name not in rows or (name == "quote_hour" and _is_blank(rows, name)):
                self._use_given(rows, name, value)
                fact = _time(value) if name == "quote_hour" else f"{name} {_shown(value)}"
                self._say(f"{fact}, from its title or layout")
        if "date" not in rows and "days_to_expiry" in rows and "expiry" in rows:
            rows["date"] = rows["expiry"] - pd.to_timedelta(rows["days_to_expiry"], "D")
            self._say(f"date {_shown(rows['date'].max())}, from the days to expiry")
        if "spot" not in rows and "strike_over_spot" in rows and "date" in rows:
            spots = rows["strike"] / (1 + rows["strike_over_spot"])
            rows["spot"] = spots.groupby([rows["root"], rows["date"]]).transform("median").round(2)
            self._say(f"spot {_shown(rows['spot'].max())}, from the strikes' distance from it")
        if "underlying" not in rows and "root" in rows:
            rows["underlying"] = mapped(rows["root"], conventions.underlying_of)
        if "underlying" not in rows and self._is_alone and not _has_several_spots(rows):
            rows["underlying"] = constant(UNNAMED, len(rows))
        self._require_keys(rows)

    def _use_given(self, rows: pd.DataFrame, name: str, value: Any) -> None:
        if _is_blank(rows, name):
            rows[name] = constant(value, len(rows)) if isinstance(value, str) else value
        elif name in MAX_DECIMAL and (empty := rows[name].isna()).any():
            rows[name] = rows[name].fillna(value)
            self._notes.count(f"The given {name} fills {{}} empty cells.", empty.sum())
        else:
            self._say(f"the given {name} is not used, since the file has its own")

    def _require_keys(self, rows: pd.DataFrame) -> None:
        missing = [name for name in _KEYS if name not in rows]
        if "strike" in missing:
            raise self._table.lacks(missing, MAPPING_FIX)
        if missing:
            fix = f"Give {flags(missing)}."
            if others := [name for name in ("spot", "rate") if name not in rows]:
                fix += f" Unless put-call parity determines them, also give {flags(others)}."
            raise self._table.lacks(missing, f"{fix} {MAPPING_FIX}")

    def _without_adjusted(self, rows: pd.DataFrame) -> pd.DataFrame:
        if "root" in rows and (binary := rows["root"].isin(conventions.BINARY_ROOTS)).any():
            self._notes.count(f"{self._table.name}: left out {{}} binary options.", binary.sum())
            rows = rows[~binary]
        adjusted = np.zeros(len(rows), dtype=bool)
        if "root" in rows:
            roots = rows["root"].array
            adjusted |= roots.isin(list(filter(conventions.is_adjusted, roots.categories.tolist())))
        if STANDARD in rows:
            marks = rows[STANDARD].array
            standard = set(self._layout.standard.values())
            adjusted |= marks.isin(
                [mark for mark in marks.categories if mark.upper() not in standard]
            )
        sentence = f"{self._table.name}: left out {{}} quotes of adjusted contracts."
        self._notes.count(sentence, adjusted.sum())
        return rows[~adjusted] if adjusted.any() else rows

    def _check(self, rows: pd.DataFrame) -> None:
        refuse = self._table.refuse
        for name in _KEYS:
            column = rows[name]
            refuse(column.array.isna(), column, f"{name} is empty; fill it in or remove the row")
        for name in ("strike", "spot"):
            if name in rows:
                values = rows[name].to_numpy()
                problem = f"{name} {{}} is not a positive number; correct it or remove the row"
                refuse((values <= 0) | (values == np.inf), rows[name], problem)
        early = rows["expiry"].to_numpy() < rows["date"].to_numpy()
        refuse(early, rows["expiry"], "expiry {} is before the quote's date; correct one of them")
        for name, limit in MAX_DECIMAL.items():
            if name in rows:
                problem = (
                    f"{name} {{}} looks like a percentage; write 4% as 0.04 or with its % sign"
                )
                refuse(np.abs(rows[name].to_numpy()) > limit, rows[name], problem)

    def _apply_conventions(self, rows: pd.DataFrame) -> None:
        underlying = rows["underlying"].array
        if _has_gaps(rows, "style"):
            _fill(rows, "style", mapped(rows["underlying"], conventions.style_of))
            self._notes.say("Without a style, cash indices are European and all else is American.")
        if _has_gaps(rows, "settlement"):
            if "root" in rows:
                roots, names = [*rows["root"].cat.categories, None], underlying.categories.tolist()
                pairs = rows["root"].array.codes.astype(np.int64) * len(names) + underlying.codes
                codes, distinct = pd.factorize(pairs)
                times = [
                    conventions.settlement_of(names[pair % len(names)], roots[pair // len(names)])
                    for pair in distinct
                ]
                _fill(rows, "settlement", labels(times, codes))
                self._notes.say("Without a settlement time, each contract's root decides it.")
            else:
                _fill(rows, "settlement", mapped(rows["underlying"], conventions.settlement_of))
                self._notes.say("Without a settlement time, PM is assumed, or AM for VIX.")
        expiry = calendar.expiry_days(rows["expiry"]).to_numpy()
        if moved := (expiry != rows["expiry"].to_numpy()).sum():
            rows["expiry"] = np.maximum(expiry, rows["date"].to_numpy())
            self._notes.count("Moved {} Saturday expiries to the last trading day.", moved)

    def _say(self, fact: str) -> None:
        self._notes.say(f"{self._table.name}: {fact}.")


def _read_times(rows: pd.DataFrame) -> None:
    """Hours from a column of hours, or else from the times written in other columns."""
    if "timestamp" in rows:
        stamps = rows["timestamp"].array
        days = spread(list(map(clear_day, stamps.categories)), stamps.codes, "datetime64[us]")
        # One of another day tells when the row was stored or last traded.
        is_other = ~np.isnat(days) & (days != rows["date"].to_numpy()) if "date" in rows else False
        rows["timestamp"] = labels(
            list(map(hour, stamps.categories)), np.where(is_other, -1, stamps.codes)
        )
    for text, hours in TIMES.items():
        if text in rows:
            written = rows.pop(text).array
            found = spread(list(map(float, written.categories)), written.codes, "float64")
            rows[hours] = (
                rows[hours].fillna(pd.Series(found, rows.index)) if hours in rows else found
            )


def _has_several_spots(rows: pd.DataFrame) -> bool:
    """A sign that the rows mix underlyings, and so cannot share one name."""
    if "spot" not in rows or "date" not in rows or rows["spot"].nunique() < 2:
        return False
    spots = rows["spot"].groupby(rows["date"].to_numpy())
    return bool((spots.max() > 1.01 * spots.min()).any())


def _is_blank(rows: pd.DataFrame, name: str) -> bool:
    return name not in rows or rows[name].isna().all()


def _has_gaps(rows: pd.DataFrame, name: str) -> bool:
    return name not in rows or rows[name].hasnans


def _fill(rows: pd.DataFrame, name: str, defaults: pd.Categorical) -> None:
    if name in rows and len(own := rows[name].cat.categories):
        codes = rows[name].array.codes
        names = [*own, *defaults.categories]
        defaults = labels(names, np.where(codes < 0, defaults.codes + len(own), codes))
    rows[name] = defaults


def _time(hours: float) -> str:
    return "time {}:{:02}".format(*divmod(round(60 * hours), 60))


def _shown(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)[:10]
