"""One readable name for each security, whatever its tickers were and whoever had them too."""

from collections.abc import Collection

import pandas as pd

from optrisk.errors import InputError

_NO_TICKER = ["ZZZZ", "?"]
_SPX_SECID = 108105.0


def last_tickers(secnmd: pd.DataFrame) -> pd.DataFrame:
    """By secid: its last `ticker`, `since` when it has had it, and its `class` and `issuer`."""
    history = secnmd.dropna(subset=["secid", "effect_date", "ticker"])
    history = history.assign(ticker=history["ticker"].str.strip().str.upper())
    history = history[~history["ticker"].isin(_NO_TICKER)].sort_values(list(history.columns))
    secid = history["secid"]
    spell = (history["ticker"] != history["ticker"].groupby(secid).shift()).cumsum()
    last_spell = history[spell == spell.groupby(secid).transform("max")].groupby("secid")
    return (
        last_spell[["ticker", "class", "issuer"]]
        .last()
        .assign(since=last_spell["effect_date"].min())
    )


def index_secid(index: str, securities: pd.DataFrame, optioned: Collection[float]) -> float:
    """The security that the setting `index` means: a ticker, or a secid.

    A fund's net asset value has its ticker and is flagged as an index, so those with options lead.
    """
    meant = _SPX_SECID if index == "SPX" else float(index) if index.isdecimal() else None
    if meant is not None and meant in securities.index:
        return meant
    holders = securities.assign(has_options=securities.index.isin(optioned))
    holders = holders[holders["ticker"] == index].sort_values(["has_options", "is_index", "since"])
    if holders.empty:
        raise InputError(
            f"The setting index is {index}, but no security in the WRDS tables has this ticker. "
            "Set it to SPX, to another ticker or a secid in quotes, or to null."
        )
    return holders.index[-1]


def names_of(securities: pd.DataFrame, reserved: Collection[str]) -> pd.Series:
    """The last ticker, as in BRK.B where several share classes have it.

    Of securities that end with the same name, the stock that took it last keeps it, and the others
    get their secid as well, as in CB-103042. A security without a ticker is named by its secid.
    """
    ticker, share_class = securities["ticker"], securities["class"].mask(securities["is_index"])
    has_siblings = share_class.notna() & (share_class.groupby(ticker).transform("nunique") > 1)
    name = ticker.mask(has_siblings, ticker + "." + share_class)
    claims = securities.sort_values(["is_index", "since", "secid"], ascending=[True, False, False])
    is_taken = name[claims.index].duplicated().reindex(name.index) | name.isin(reserved)
    secid = securities.index.to_series().astype(int).astype(str)
    return name.mask(is_taken, name + "-" + secid).fillna(secid)
