"""What an underlying's name or a contract's root says about its terms."""

import re

# Indices whose standard contracts settle at the open, and their roots that settle at the close.
_AM_SETTLED = {"SPX", "NDX", "MNX", "RUT", "RUI", "DJX", "SOX", "VIX"}
_PM_ROOTS = {"SPXW": "SPX", "SPXQ": "SPX", "SPXPM": "SPX", "RUTW": "RUT", "DJXW": "DJX"}
_PM_ROOTS |= {"NDXP": "NDX", "NDXW": "NDX"}
_UNDERLYING_OF_ROOT = {**_PM_ROOTS, "VIXW": "VIX"}
# These pay a fixed sum or one that is capped, though vendors list them under SPX and VIX.
BINARY_ROOTS = {"BSZ", "BVZ", "SRO"}

# No arbitrage ties these to their forwards.
VOLATILITY_INDICES = {"VIX", "VIXW", "VXN", "RVX", "SPIKE", "VSTOXX", "V2X"}
_COIN = "(?:BTC|XBT|ETH|SOL|XRP|BNB|DOGE)"
_CRYPTO_PAIR = re.compile(rf"{_COIN}[-_/]?USD[TC]?|[A-Z]+[-_/]USD[TC]")

# Their dividends come in a steady stream.
US_INDICES = {*_AM_SETTLED, *_PM_ROOTS, "XSP", "XND", "NQX", "XEO", "MRUT", "NANOS", "SPESG"}
US_INDICES -= VOLATILITY_INDICES
_OTHER_INDICES = """
    MXEA MXEF MXACW MXWLD MXUSA XAU OSX HGX BKX UTY SX5E ESTX50 STOXX50E OESX SXXP DAX GDAXI ODAX
    FTSE FTSE100 UKX CAC40 FCHI PX1 SMI SSMI OSMI AEX IBEX IBEX35 FTSEMIB OMXS30 N225 NKY NK225
    NIKKEI TOPIX HSI HSCEI KOSPI KOSPI200 NIFTY NIFTY50 NSEI BANKNIFTY FINNIFTY MIDCPNIFTY SENSEX
    XJO AXJO ASX200 TAIEX TXO CSI300 IBOV TA35
"""
CASH_INDICES = {*US_INDICES, "OEX", "VIX"}  # Those of the US that no stock's ticker shares.
_EUROPEAN = {*US_INDICES, *VOLATILITY_INDICES, *_OTHER_INDICES.split()}
INDICES = _EUROPEAN | CASH_INDICES


def is_crypto(underlying: str) -> bool:
    return bool(re.fullmatch(_COIN, underlying) or _CRYPTO_PAIR.fullmatch(underlying))


def underlying_of(root: str) -> str:
    plain = root[:-1] if is_adjusted(root) else root
    return _UNDERLYING_OF_ROOT.get(plain, plain)


def is_adjusted(root: str) -> bool:
    """After a merger or an odd split, a contract's root gets a digit, as in AAPL1. N225 is none."""
    return bool(re.fullmatch(r"[A-Za-z.]+\d", root)) and root not in _EUROPEAN


def settlement_of(underlying: str, root: str | None = None) -> str:
    underlying = underlying.upper()
    is_am = root and underlying_of(underlying) in _AM_SETTLED and root not in _PM_ROOTS
    return "AM" if is_am or underlying in ("VIX", "VIXW") else "PM"


def style_of(underlying: str) -> str:
    """A coin's bare name may be the ticker of a fund, whose options are American."""
    name = underlying.upper().lstrip("^$._").replace(" ", "")
    return "E" if name in _EUROPEAN or _CRYPTO_PAIR.fullmatch(name) else "A"
