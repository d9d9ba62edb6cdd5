"""What an option's symbol says."""

import datetime
import itertools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from optrisk.io import cells
from optrisk.io.categories import distinct, labels, spread

_ROOT = r"[$^]?(?P<root>[A-Z][A-Z0-9.]{0,5}?)"
_OCC_TERMS = r"(?P<expiry>\d{6})(?P<type>[CP])(?P<strike>\d{8})$"
# A stock, an index or a future: AAPL, ^SPX, /ESM24, BTC-PERPETUAL or BTC-14JUN24.
NO_OPTION = r"[$^/.]?[A-Z][A-Z._]{0,9}\d{0,3}(?:-PERPETUAL|-\d\d?[A-Z]{3}\d\d)?"
_SAMPLE = 20
# Barchart marks an index's weekly contracts, which have a root of their own, after the strike.
_WEEKLY_MARK = r"^[$^]?(SPX|NDX|RUT|DJX|VIX)(\|.*)W([CP])$", r"\1W\2\3"


@dataclass(frozen=True)
class Form:
    """A pattern with the groups root, expiry, type and strike, and how to read them."""

    pattern: str
    expiry: Callable[[str], Any] = cells.day
    type: Callable[[str], Any] = str
    strike: Callable[[str], Any] = cells.number


def _occ_expiry(code: str) -> datetime.date | None:
    return cells.day("20" + code)


def _cboe_expiry(code: str) -> datetime.date:
    return datetime.date(2000 + int(code[:2]), (ord(code[4]) - ord("A")) % 12 + 1, int(code[2:4]))


_FORMS = [
    # OCC: SPXW221212C01000000. Polygon puts O: before it.
    Form(rf"^(?:O:)?{_ROOT} *{_OCC_TERMS}", _occ_expiry, strike=lambda code: int(code) / 1000),
    # Nasdaq's address of a contract: /option-chain/call-put-options/aapl--280121c00270000
    Form(rf"/{_ROOT}-*{_OCC_TERMS}", _occ_expiry, strike=lambda code: int(code) / 1000),
    # OptionMetrics: SPXW 240614C5000000. Others write so too, with the strike in another unit.
    Form(
        rf"^{_ROOT} (?P<expiry>\d{{6}})(?P<type>[CP])(?P<strike>\d+)$",
        _occ_expiry,
        strike=lambda code: None,
    ),
    # Deribit: BTC-14JUN24-40000-C, or XRP_USDC-7JUN24-0d625-P
    Form(
        r"^(?P<root>[A-Z]+(?:_USD[CT])?)-(?P<expiry>\d\d?[A-Z]{3}\d\d)-(?P<strike>[\d.D]+)-"
        r"(?P<type>[CP])$",
        strike=lambda code: float(code.replace("D", ".")),
    ),
    # Barchart: SPY|20210115|25.00C
    Form(rf"^{_ROOT}\|(?P<expiry>\d{{8}})\|(?P<strike>[\d,.]+)W?(?P<type>[CP])$"),
    # Cboe: 2018 Oct 15 1700.00 (SPXW1815J1700). A-L is a call's month, and M-X a put's.
    Form(
        rf" (?P<strike>[\d,.]+) \({_ROOT}(?P<expiry>\d{{4}}(?P<type>[A-X]))[\d.]+(?:-\w+)?\)$",
        expiry=_cboe_expiry,
        type=lambda month: "C" if month <= "L" else "P",
    ),
]


def has_symbols(texts: Iterable[str]) -> bool:
    """Whether the first few of `texts` include an option's symbol, rather than a stock's."""
    return _form_of(texts) is not None


def decode(symbols: pd.Series, fields: list[str]) -> dict[str, Any]:
    """Those of root, expiry, type and strike in `fields`; nothing if these are no option symbols.

    A symbol that does not have the others' form gives missing values.
    """
    form = _form_of(symbols.iloc[:: len(symbols) // _SAMPLE + 1].dropna().tolist())
    if form is None or not fields:
        return {}
    capitals = pc.ascii_upper(pa.chunked_array(pa.array(symbols)).combine_chunks())
    encoded = capitals.dictionary_encode()
    parts = pc.extract_regex(
        pc.replace_substring_regex(encoded.dictionary, *_WEEKLY_MARK), form.pattern
    )
    return {
        field: _read(
            form, field, pc.struct_field(parts, field).dictionary_encode().take(encoded.indices)
        )
        for field in fields
    }


def _form_of(texts: Iterable[str]) -> Form | None:
    for text in itertools.islice(texts, _SAMPLE):
        for form in _FORMS:
            if re.search(form.pattern, text.upper()):
                return form
    return None


def _read(form: Form, field: str, part: pa.Array) -> Any:
    codes, texts = distinct(part)
    values = []
    for text in texts:
        try:
            values.append(getattr(form, field, str)(text))
        except ValueError:
            values.append(None)
    if field in ("root", "type"):
        return labels(values, codes)
    return spread(values, codes, "datetime64[us]" if field == "expiry" else "float64")
