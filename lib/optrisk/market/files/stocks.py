"""The user's other tables as yearly market tables."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from optrisk.errors import InputError
from optrisk.io.atomic import PathLike
from optrisk.io.cells import DateOrder
from optrisk.io.parts import parts_of, read_parts, spans, write_parts
from optrisk.market import calendar
from optrisk.market.reading.stock_tables import DATED_BY, KEYS, table_pieces, unique_rows
from optrisk.market.tables import SCHEMAS, write_table

# A close that parts from the total return by this factor shows a split, not a dividend.
SMALLEST_SPLIT = 1.2
# Without returns, a close that moves by this factor in a day may be a 3-for-2 split.
SUSPECT_MOVE = 1.45

log = logging.getLogger(__name__)


def parse_table(
    name: str,
    path: PathLike,
    folder: PathLike,
    columns: Mapping[str, str],
    date_order: DateOrder | None,
) -> None:
    write_parts(table_pieces(name, path, columns, date_order), DATED_BY.get(name), folder)


def write_year(
    name: str,
    year: int,
    folders: Sequence[PathLike],
    path: PathLike,
    dividends: pd.DataFrame | None = None,
) -> None:
    """Write one year of the table `name`. Prices need the parts of earlier years too."""
    origin = f"files.{name}"
    parts = parts_of(folders, 0 if name == "prices" else year, year)
    if name == "surface" or not parts:
        days = (unique_rows(rows, KEYS[name], origin) for rows in spans(parts))
        write_table(name, days, path)
        return
    rows = read_parts(parts)
    if name == "prices":
        rows = with_returns(unique_rows(priced_days(rows), KEYS[name], origin), dividends)
        rows = rows[rows["date"].dt.year == year].sort_values(["date", "underlying"])
    else:
        if name == "members":
            rows = members_in(rows, year)
        elif name == "sectors":
            rows = sectors_in(rows, year)
        rows = unique_rows(rows[SCHEMAS[name].names], KEYS[name], origin)
    write_table(name, rows, path)


def priced_days(prices: pd.DataFrame) -> pd.DataFrame:
    """The rows with a close. A stock's later returns, such as a delisting's, go into its last."""
    prices = prices.sort_values(KEYS["prices"], kind="stable", ignore_index=True)
    priced = prices.dropna(subset="close").copy()
    if "ret" in prices and len(priced) < len(prices):
        ends = (
            prices["date"]
            .where(prices["close"].notna())
            .groupby(prices["underlying"])
            .transform("max")
        )
        later = prices[prices["date"] > ends].drop_duplicates(KEYS["prices"])
        growth = (1 + later["ret"]).groupby(later["underlying"]).prod(min_count=1).dropna()
        priced = priced.drop_duplicates()  # Files may overlap.
        last = priced[
            (priced["date"] == ends[priced.index]) & priced["underlying"].isin(growth.index)
        ]
        move = priced["close"] / priced.groupby("underlying")["close"].shift()
        own = (1 + last["ret"]).fillna(move)
        priced.loc[last.index, "ret"] = own * growth[last["underlying"]].to_numpy() - 1
    return priced


def with_returns(prices: pd.DataFrame, dividends: pd.DataFrame | None = None) -> pd.DataFrame:
    """Complete `ret` and `split_factor` from each other. `prices` is sorted by stock and date."""
    prices = prices.reindex(columns=[*SCHEMAS["prices"].names, "adj_close"])
    stock = prices["underlying"]

    def growth(values: pd.Series) -> pd.Series:
        return values / values.groupby(stock).shift()

    move = growth(prices["close"])
    total = (1 + prices["ret"]).fillna(growth(prices["adj_close"]))
    stated = growth(prices["split_factor"].groupby(stock).ffill())
    _refuse(
        prices[(_size(stated) > SMALLEST_SPLIT) & (_size(move * stated) > _size(move))],
        "split_factor changes but the close does not follow. The factor must be cumulative, "
        "and double at a 2-for-1 split",
    )
    _refuse(
        prices[total.isna() & stated.isna() & (_size(move) > SUSPECT_MOVE)],
        "the close jumps as at a split. Give that day a ret, or add adj_close or split_factor",
    )
    implied = total / move
    # A last return may include a delisting, so a split must then show in the close.
    is_forward = (implied > SMALLEST_SPLIT) & (stock.duplicated(keep="last") | (move < 0.9))
    is_split = is_forward | (np.minimum(1 / implied, move) > SMALLEST_SPLIT)
    split = stated.fillna(implied.where(is_split, 1.0))
    if dividends is None and (unknown := (total.isna() & move.notna()).sum()):
        log.info(f"{unknown:,} returns come from closes alone, without dividends.")
    from_closes = move * split * (1 + _paid(prices, dividends) / prices["close"])
    return prices.assign(
        ret=prices["ret"].fillna(total.fillna(from_closes) - 1),
        split_factor=split.groupby(stock).cumprod(),
    )


def members_in(spells: pd.DataFrame, year: int) -> pd.DataFrame:
    """The members on the year's first trading day."""
    if not {"start", "end", "year"} & set(spells):
        log.info("The members have no dates, so each counts in every year.")
    return spells[_in_force(spells, year)]


def sectors_in(spells: pd.DataFrame, year: int) -> pd.DataFrame:
    """Each stock's sector on the year's first trading day, or else its first in that year."""
    spells = spells.dropna(subset="sector").reindex(
        columns=["underlying", "sector", "start", "end", "year"]
    )
    start = pd.to_datetime(spells["start"])
    in_force = _in_force(spells, year)
    # Of spells without an end, the latest to have begun holds.
    began = start.where(in_force)
    current = in_force & ~(began < began.groupby(spells["underlying"]).transform("max"))
    later = spells[
        (start.dt.year == year) & ~spells["underlying"].isin(spells["underlying"][current])
    ]
    return pd.concat([spells[current], later.sort_values("start").drop_duplicates("underlying")])


def _in_force(spells: pd.DataFrame, year: int) -> pd.Series:
    """Both ends of a spell count, and an empty end or year is open."""
    first_day = calendar.trading_days(f"{year}-01-01", f"{year}-01-31")[0]
    spells = spells.reindex(columns=["start", "end", "year"])
    start, end = pd.to_datetime(spells["start"]), pd.to_datetime(spells["end"])
    return ~(start > first_day) & ~(end < first_day) & (spells["year"].fillna(year) == year)


def _paid(prices: pd.DataFrame, dividends: pd.DataFrame | None) -> np.ndarray | float:
    """The dividends that go ex on each row's day."""
    if dividends is None:
        return 0.0
    amounts = dividends.groupby(["underlying", "ex_date"])["amount"].sum()
    return amounts.reindex(
        pd.MultiIndex.from_frame(prices[KEYS["prices"]]), fill_value=0.0
    ).to_numpy()


def _size(factor: pd.Series) -> pd.Series:
    return np.maximum(factor, 1 / factor)


def _refuse(prices: pd.DataFrame, problem: str) -> None:
    if len(prices):
        row = prices.iloc[0]
        raise InputError(
            f"The prices table, {row['underlying']} on {row['date']:%Y-%m-%d}: {problem}."
        )
