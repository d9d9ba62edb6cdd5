"""From CRSP's and Compustat's identifiers to OptionMetrics' secid, on a date."""

import pandas as pd

from optrisk.market import calendar
from optrisk.market.wrds.dropped import Dropped
from optrisk.market.wrds.raw import RawTables

UNMATCHED = 6  # The link's scores run from 1, the best, to this.
# OptionMetrics begins on 4 January 1996, after that year's first trading day.
LATE_START = pd.Timedelta(days=7)
_OPEN_END = pd.Timestamp("2200-01-01")


class Links:
    def __init__(self, raw: RawTables) -> None:
        self._spells = raw.read("dsp500list")
        crsp = raw.read("opcrsphist").dropna(subset=["secid", "permno", "sdate"])
        self._crsp = crsp[crsp["score"] < UNMATCHED]
        compustat = raw.read("ccmxpf_lnkhist").dropna(subset=["gvkey", "lpermno"])
        self._compustat = with_padded_gvkey(compustat[compustat["linktype"].isin(["LC", "LU"])])

    def members(self, year: int, dropped: Dropped) -> pd.Series:
        """The secids of the S&P 500's members on the year's first trading day.

        There are none if the link lacks most of them, as it does beyond its last update.
        """
        day = calendar.trading_days(f"{year}-01-01", f"{year}-01-31")[0]
        spells, crsp = self._spells, self._crsp
        permnos = spells.loc[_covers(spells["start"], day, spells["ending"]), "permno"].unique()
        crsp = crsp[_covers(crsp["sdate"] - LATE_START, day, crsp["edate"])]
        links = crsp[crsp["permno"].isin(permnos)].drop_duplicates(["permno", "secid", "score"])
        # Between equal scores, the link that has begun and lasts longest is the live security's.
        links = links.assign(late=links["sdate"] > day, edate=links["edate"].fillna(_OPEN_END))
        links = links.sort_values(
            ["score", "late", "edate", "secid"], ascending=[True, True, False, True]
        )
        best = dropped.unless(~links.duplicated("permno"), links, "second link of a member")
        dropped["member without a link to OptionMetrics"] += len(permnos) - len(best)
        secids = best["secid"].drop_duplicates()
        return secids if 2 * len(best) > len(permnos) else secids[:0]

    def with_secid(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows with a `gvkey` and `date`, once for each security of that company on that date.

        Every share class is kept, since all move on the same announcement.
        """
        rows = with_padded_gvkey(rows).merge(self._compustat, on="gvkey")
        rows = rows[_covers(rows["linkdt"], rows["date"], rows["linkenddt"])]
        rows = rows.merge(self._crsp, left_on="lpermno", right_on="permno")
        rows = rows[_covers(rows["sdate"], rows["date"], rows["edate"])]
        for side in ("permno", "secid"):
            rows = rows[rows["score"] == rows.groupby([side, "date"])["score"].transform("min")]
        return rows


def with_padded_gvkey(rows: pd.DataFrame) -> pd.DataFrame:
    """A spreadsheet strips the zeros that Compustat's key begins with."""
    return rows.assign(gvkey=rows["gvkey"].str.zfill(6))


def _covers(start: pd.Series, day: pd.Series | pd.Timestamp, end: pd.Series) -> pd.Series:
    """Both ends are included, and a spell without an end goes on."""
    return (start <= day) & ~(end < day)
