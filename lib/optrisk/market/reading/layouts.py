"""The layouts in which vendors send quotes. A new vendor is one more entry in `LAYOUTS`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from optrisk.io.cells import one_of
from optrisk.market.reading import labels
from optrisk.market.tables import VENDOR_GREEKS

Spellings = Mapping[str, tuple[str, ...]]

# Columns that a side-by-side file has twice, as call_bid and put_bid for example.
SIDED = ("bid", "ask", "price", "volume", "open_interest", "contract_id", "volatility")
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
        "option_expiration",
        "expir_date",
    ),
    "type": ("option_type", "type", "call_put", "put_call", "cp_flag", "right", "contract_type"),
    "strike": ("strike", "strike_price"),
    "bid": ("bid", "bid_price", "best_bid", "best_bid_price"),
    "ask": ("ask", "ask_price", "best_ask", "best_offer", "offer", "best_ask_price"),
    "price": (
        *("price", "mid", "midpoint", "mark", "mark_price", "settle", "settlement_price"),
        *("last_price", "last", "last_sale", "last_trade_price", "latest", "ltp"),
    ),
    "spot": ("spot", "spot_price", "underlying_price", "underlying_last", "stock_price"),
    "rate": ("rate", "risk_free_rate", "interest_rate"),
    "dividend_yield": ("dividend_yield", "div_yield"),
    "style": ("style", "exercise_style"),
    "settlement": ("settlement",),
    "volume": ("volume", "trade_volume"),
    "open_interest": ("open_interest", "open_int", "oi"),
    "contract_id": ("contract_id", "contract_symbol", "option_symbol", "contract_name", "optionid"),
    # Used only if it holds options' symbols.
    "symbol": ("symbol", "occ_symbol", "contract", "instrument_name", "instrument", "option"),
    "quote_time": ("quote_time",),
    "timestamp": ("quote_timestamp", "snapshot_time"),  # Gives the time, if it is of that date.
    "quote_hour": ("quote_hour", "quote_time_hours"),
    "expiry_hour": ("expiry_hour",),
    "root": ("root", "option_root"),
    "spot_bid": ("underlying_bid",),
    "spot_ask": ("underlying_ask",),
    # Read only from a table without prices.
    "volatility": ("implied_vol", "implied_volatility", "impl_volatility", "impl_vol", "iv"),
    "smoothed": ("smoothed",),
}
# What else such a table of implied volatilities may have.
SURFACE = {
    "delta": ("delta",),
    "moneyness": ("moneyness", "mnes"),
    "days": ("days", "dte", "days_to_expiry", "days_to_expiration"),
    "forward": ("forward", "forward_price"),
    "premium": ("impl_premium",),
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
    values: Mapping[str, Any] = field(default_factory=dict)  # For columns that it lacks.
    standard: Mapping[str, str] = field(default_factory=dict)  # Patterns of unadjusted contracts.
    parsers: Mapping[str, Callable[[str], str | None]] = field(default_factory=dict)
    strike_unit: float = 1.0  # The file's strikes are so many times the true ones.
    no_price: float | None = None  # What it writes for a missing bid or ask.
    premium_in: str = "currency"
    is_snapshot: bool = False  # All its quotes stood at the time of the latest.
    has_headings: bool = False  # Lines of text between its rows are the column `HEADING`.
    models_untraded: bool = False  # Contracts without volume have a model's price.
    expiry_utc: str | None = None  # The time at which its contracts settle.


HEADING = "heading"
_SECIDS = {"108105": "SPX", "117801": "VIX"}  # These need their names to be taken for indices.
_SECURITY = {"underlying": lambda cell: _SECIDS.get(cell.strip()) or labels.ticker(cell)}
_EUROPEAN = {"style": "E"}
_DERIBIT: dict[str, Any] = {"expiry_utc": "08:00", "premium_in": "underlying"}
_DERIBIT["values"] = {**_EUROPEAN, "rate": 0.0}
_DERIBIT["columns"] = {
    "underlying": (),
    "date": ("timestamp", "creation_timestamp", *COMMON["date"]),
    "spot": ("index_price", "estimated_delivery_price", "underlying_price"),
    "forward": ("underlying_price",),
}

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

# The first whose signature fits is used.
LAYOUTS = [
    Layout(
        "OptionMetrics' prices",
        ("exdate", "cp_flag", "strike_price"),
        {
            "underlying": ("ticker", "underlying", "secid"),
            "contract_id": ("symbol", "optionid"),
            "settlement": ("am_settlement", "settlement"),
            "root": (),
        },
        standard={"ss_flag": r"0(\.0)?|E"},
        parsers={
            **_SECURITY,
            "settlement": one_of(AM=("1", "10"), PM=("0", "00")),  # 1.0 folds to 10.
            "style": lambda cell: labels.exercise_style(cell.replace("?", "")),
        },
        strike_unit=1000.0,
    ),
    Layout(
        "OptionMetrics' volatility surface",
        ("days", "delta", "impl_volatility", "cp_flag"),
        {"underlying": ("ticker", "underlying", "secid"), "strike": ("impl_strike", "strike")},
        parsers=_SECURITY,
    ),
    Layout(
        "a surface for qmoms",
        ("id", "days", "mnes", "impl_volatility"),
        {"underlying": ("id",), "strike": ("k",), "spot": ("s",), "forward": ("f",)},
    ),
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
        values={"quote_hour": 15.75},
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
        "IVolatility",
        ("symbol", "option_symbol", "call/put", "style"),
        # Its adjusted close does not match the strikes.
        {"spot": ("unadjusted_stock_price", "unadjusted", "stock_price_close", *COMMON["spot"])},
    ),
    Layout("historicaloptiondata", ("optionroot", "optionext")),
    Layout(
        "thinkorswim",
        ("Exp", "Strike", "BID#2", "ASK#2"),
        {**_LEFT_AND_RIGHT, "expiry": ("Exp",), "settlement": (HEADING,)},
        title={
            "root": r"quote for [$]?([A-Z./]+)",
            "month_first": r"quote for \S+ on (\S+ [\d:]+)",
            "spot": r"^UNDERLYING\s*^LAST\t.*\n([\d.,]+)",
        },
        standard={HEADING: r"(?!.*\(\d+\) +\d).*|.*\) +(100( [A-Z ()\[\]]*)?|1/\d.*)"},
        parsers={"settlement": lambda heading: "PM" if "lys)" in heading.lower() else None},
        has_headings=True,
    ),
    Layout(
        "Cboe's delayed quotes",
        ("option", "bid", "ask"),
        {
            "spot": (*COMMON["spot"], "current_price", "data.current_price"),
            "timestamp": ("timestamp",),
            "symbol": ("option",),
        },
        title={
            "spot": r"^(?:data\.)?current_price\t(.+)",
            "utc": r"^timestamp\t(.+)",
            "moment": r"^(?:data\.)?last_trade_time\t(.+)",  # The other runs on after the close.
        },
        parsers={"timestamp": labels.utc_timestamp},
    ),
    Layout(
        "NSE's option chain",
        ("OI#2", "CHNG IN OI#2", "LTP#2"),
        _LEFT_AND_RIGHT,
        title={
            "underlying": r"\Aoption-chain-ED-(.+?)-\d\d-[a-z]{3}-\d{4}",
            "expiry": r"\Aoption-chain-.*?(\d\d-[a-z]{3}-\d{4})",
        },
        values=_EUROPEAN,
    ),
    Layout(
        "NSE's bhavcopy",
        ("TckrSymb", "XpryDt", "StrkPric"),
        {
            "underlying": ("TckrSymb",),
            "date": ("TradDt",),
            "expiry": ("FininstrmActlXpryDt", "XpryDt"),
            "type": ("OptnTp",),
            "strike": ("StrkPric",),
            "price": ("SttlmPric", "ClsPric"),
            "spot": ("UndrlygPric",),
            "volume": ("TtlTradgVol",),
            "open_interest": ("OpnIntrst",),
        },
        values=_EUROPEAN,
        models_untraded=True,
    ),
    Layout(
        "NSE's bhavcopy before July 2024",
        ("EXPIRY_DT", "STRIKE_PR", "OPTION_TYP"),
        {
            "date": ("TIMESTAMP",),
            "expiry": ("EXPIRY_DT",),
            "type": ("OPTION_TYP",),
            "style": ("OPTION_TYP",),
            "strike": ("STRIKE_PR",),
            "price": ("CLOSE", "SETTLE_PR"),
            "volume": ("CONTRACTS",),
        },
        parsers={"style": lambda cell: "A" if cell.strip().upper() in ("CA", "PA") else "E"},
        models_untraded=True,
    ),
    Layout("Deribit's API", ("instrument_name", "underlying_price"), **_DERIBIT),
    Layout("Deribit's API", ("underlying_index", "underlying_price"), **_DERIBIT),
    Layout("Deribit's web table", ("Instrument", "IV Bid"), values=_EUROPEAN, expiry_utc="08:00"),
    Layout(
        "Interactive Brokers",
        ("lastTradeDateOrContractMonth", "right"),
        _TIME
        | {
            "expiry": ("lastTradeDateOrContractMonth",),
            "spot": ("undPrice", *COMMON["spot"]),
            "contract_id": ("localSymbol", "conId"),
            "quote_time": ("quote_time",),
            "timestamp": ("time", *_TIME["timestamp"]),
        },
        parsers={"type": lambda cell: labels.contract_type(cell.strip("?0"))},
        no_price=-1.0,
    ),
    Layout(
        "Polygon",
        ("details.ticker", "details.strike_price"),
        {
            "underlying": ("underlying_asset.ticker",),
            "contract_id": ("details.ticker",),
            "strike": ("details.strike_price",),
            "style": ("details.exercise_style",),
            "bid": ("last_quote.bid",),
            "ask": ("last_quote.ask",),
            "price": ("day.close",),
            "spot": ("underlying_asset.price", "underlying_asset.value"),
            "volume": ("day.volume",),
            "timestamp": ("last_quote.last_updated", "day.last_updated"),
        },
        standard={"details.shares_per_contract": r"100(\.0)?"},
        is_snapshot=True,
    ),
    Layout(
        "Tradier",
        ("root_symbol", "bid_date", "option_type"),
        # Its trade_date is that of the last trade.
        {"date": ("date", "quote_date"), "root": ("root_symbol",), "timestamp": ("ask_date",)},
        is_snapshot=True,
    ),
    Layout(
        "ORATS",
        ("stkPx", "cBidPx", "pBidPx"),
        {
            f"{side}_{name}": (side[0] + header,)
            for side in SIDES
            for name, header in zip(
                ("bid", "ask", "volume", "open_interest", "contract_id"),
                ("BidPx", "AskPx", "Volu", "Oi", "Opra"),
                strict=True,
            )
        }
        # For an index, stkPx is each expiry's own.
        | {
            "spot": ("spot_px",),
            "spot_bid": ("stkPx",),
            "spot_ask": ("stkPx",),
            "rate": ("iRate",),
        },
    ),
    Layout(
        "Nasdaq",
        ("c_Bid", "p_Bid", "drillDownURL"),
        # Its expiryDate has no year.
        {"expiry": (), "call_contract_id": ("drillDownURL",), "put_contract_id": ("drillDownURL",)},
        title={"spot": r"LAST TRADE: \$?([\d.,]+)", "moment": r"\(AS OF ([^)]+)\)"},
    ),
    *(
        Layout("calls on the left and puts on the right", ("Strike", *twice), _LEFT_AND_RIGHT)
        for twice in (("Bid#2", "Ask#2"), ("Last#2",), ("Latest#2",))
    ),
    # Its Time is that of the last trade.
    Layout("Barchart's futures options", ("Strike", "Open Int", "Premium")),
    # Vendors' greeks differ in their units, so only our own name for the volatility admits them.
    Layout("", ("underlying", "implied_vol"), _TIME | {name: (name,) for name in VENDOR_GREEKS}),
    Layout("", (), _TIME),
]

HEADERS = {
    header.partition("#")[0]
    for columns in (
        COMMON,
        SURFACE,
        *({"": layout.signature, **layout.columns} for layout in LAYOUTS),
    )
    for headers in columns.values()
    for header in headers
}
