"""One cell's text as a ticker or a term of an option contract."""

import re

from optrisk.io.cells import one_of, text

_TICKER_IN_OTHER_CASE = re.compile(r"[A-Za-z][a-z]{0,4}(?:[.-][a-z])?")
# Vendors mark an index with ^, $ or _, and Yahoo has its own name for the S&P 500.
_INDEX_MARK = re.compile(r"^[\^$_](?=[A-Za-z]{3,5}$)")
_INDEX_NAMES = {"GSPC": "SPX"}


def ticker(cell: str) -> str | None:
    """A name, in capitals if it has the form of an exchange ticker."""
    name = _INDEX_MARK.sub("", text(cell) or "")
    if _TICKER_IN_OTHER_CASE.fullmatch(name):
        name = name.upper()
    return _INDEX_NAMES.get(name, name) or None


option_type = one_of(C=("call", "calls"), P=("put", "puts"))
exercise_style = one_of(A=("american",), E=("european",))
settlement_time = one_of(AM=("open",), PM=("close",))
