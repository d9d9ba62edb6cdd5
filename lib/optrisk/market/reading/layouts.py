"""The layouts in which vendors send quotes. A new vendor is one more entry in `LAYOUTS`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from optrisk.market.tables import VENDOR_GREEKS

Spellings = Mapping[str, tuple[str, ...]]

# Columns that a side-by-side file has twice, as call_bid and put_bid for example.
SIDED = ("bid", "ask", "price", "volume", "open_interest", "contract_id")
SIDES = {"call": "C", "put": "P"}

# Our columns, and the headers that mean them in any layout, best first.
COMMON: dict[str, tuple[str, ...]] = {
    "underlying": ("underlying", "underlying_symbol", "underlying_ticker", "ticker", "symbol"),
    "date": ("date", "quote_date", "quote_datetime", "data_date", "trade_date", "as_of_date"),
    "expiry": (
        "expiry",
        "expiration",
        "expiration_date",
        "expiry_date",
        "expire_date",
        "exp_date",
        "exdate",
    ),
    "type": ("type", "option_type", "call_put", "put_call", "cp_flag", "right"),
    "strike": ("strike", "strike_price"),
    "bid": ("bid", "bid_price", "best_bid"),
    "ask": ("ask", "ask_price", "best_ask", "best_offer", "offer"),
    "price": ("price", "mid", "midpoint", "mark", "last_price", "last", "last_sale"),
    "spot": ("spot", "spot_price", "underlying_price", "underlying_last", "stock_price"),
    "rate": ("rate", "risk_free_rate", "interest_rate"),
    "dividend_yield": ("dividend_yield", "div_yield"),
    "style": ("style", "exercise_style"),
    "settlement": ("settlement",),
    "volume": ("volume", "trade_volume"),
    "open_interest": ("open_interest", "open_int", "oi"),
    "contract_id": ("contract_id", "contract_symbol", "option_symbol", "contract_name", "optionid"),
    "symbol": ("symbol", "occ_symbol", "contract"),  # Used only if it holds options' symbols.
    "quote_time": ("quote_time",),
    "timestamp": ("quote_timestamp", "snapshot_time"),  # Gives the time, if it is of that date.
    "quote_hour": ("quote_hour", "quote_time_hours"),
    "expiry_hour": ("expiry_hour",),
    "root": ("root", "option_root"),
    "spot_bid": ("underlying_bid",),
    "spot_ask": ("underlying_ask",),
}
COMMON |= {
    f"{side}_{name}": tuple(
        form.format(side=side, letter=letter, word=word)
        for word in COMMON[name]
        for form in ("{side}_{word}", "{side}s_{word}", "{letter}_{word}", "{word}_{side}")
    )
    for side, letter in SIDES.items()
    for name in SIDED
}


@dataclass(frozen=True)
class Layout:
    """How a family of files differs from the common headers."""

    name: str
    signature: tuple[str, ...]  # Headers that together identify it; "Bid#2" is the second Bid.
    columns: Spellings = field(default_factory=dict)
    title: Mapping[str, str] = field(default_factory=dict)  # Patterns in the file name or titles.
    hour: float | None = None  # At which all its quotes were taken.
    standard: Mapping[str, str] = field(default_factory=dict)  # Cells of an unadjusted contract.


_LEFT_AND_RIGHT = {
    f"{side}_{name}": tuple(f"{word}#{nth}" for word in COMMON[name])
    for nth, side in enumerate(SIDES, 1)
    for name in SIDED
}

# Vendors' files may mean the last trade's time by these headers.
_TIME: dict[str, tuple[str, ...]] = {
    "quote_time": ("quote_time", "time#1"),
    "timestamp": (*COMMON["timestamp"], "timestamp#1", "datetime#1", "quote_datetime#1"),
}

OPTIONMETRICS = Layout("an OptionMetrics export", ("exdate", "cp_flag", "strike_price"))

# The first whose signature fits is used.
LAYOUTS = [
    OPTIONMETRICS,
    Layout(
        "a Cboe quote table",
        ("Calls", "Puts", "Bid#2", "Ask#2"),
        {
            **_LEFT_AND_RIGHT,
            "call_contract_id": ("Calls",),
            "put_contract_id": ("Puts",),
            "call_volume": ("Volume#1", "Vol#1"),
            "put_volume": ("Volume#2", "Vol#2"),
        },
        title={
            "spot": r"(?:Last:\s*|^[\^$]?[A-Z.]+ \(.*\)\t)([\d.,]+)",
            "date": r"([A-Za-z]{3,9} \d\d?,?\s+\d{4})\s+(?:@|at)",
            "quote_hour": r"\d{4}\s+(?:@|at)\s+(\d\d?:\d\d(?: [AP]M)?)",
        },
    ),
    Layout(
        "Cboe DataShop",
        ("underlying_symbol", "quote_date", "root", "option_type", "bid_1545"),
        # The 15:45 snapshot is simultaneous; index options close after their underlying.
        {
            "bid": ("bid_1545",),
            "ask": ("ask_1545",),
            "spot": ("active_underlying_price_1545",),
            "spot_bid": ("underlying_bid_1545",),
            "spot_ask": ("underlying_ask_1545",),
        },
        hour=15.75,
        standard={"delivery_code": ""},
    ),
    Layout(
        "optionsDX",
        ("QUOTE_DATE", "EXPIRE_DATE", "C_BID", "P_BID"),
        title={"underlying": r"\A([a-z]{1,5})_eod_\d{4}"},
    ),
    Layout(
        "Barchart",
        ("Symbol", "Midpoint", "% From Last"),
        {
            "expiry": (),  # The symbol's is in no doubt about day and month.
            "days_to_expiry": ("DTE",),
            "strike_over_spot": ("% From Last",),
        },
    ),
    Layout(
        "yfinance",
        ("contractSymbol", "lastTradeDate", "lastPrice"),
        standard={"contractSize": "REGULAR"},
    ),
    Layout("DoltHub", ("act_symbol", "call_put"), {"underlying": ("act_symbol",)}),
    Layout("Alpha Vantage", ("contractID", "symbol", "expiration", "mark")),
    Layout(
        "calls on the left and puts on the right", ("Strike", "Bid#2", "Ask#2"), _LEFT_AND_RIGHT
    ),
    # Vendors' greeks differ in their units, so only our own name for the volatility admits them.
    Layout("", ("underlying", "implied_vol"), _TIME | {name: (name,) for name in VENDOR_GREEKS}),
    Layout("", (), _TIME),
]

HEADERS = {
    header.partition("#")[0]
    for columns in (COMMON, *({"": layout.signature, **layout.columns} for layout in LAYOUTS))
    for headers in columns.values()
    for header in headers
}
