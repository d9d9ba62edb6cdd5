"""One underlying's options, bought and held: the one path for the index and for stocks."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd

from optrisk.arrays import Ints
from optrisk.errors import InputError
from optrisk.market import calendar
from optrisk.market.reading.given import Notes
from optrisk.market.tables import DAYS_PER_YEAR
from optrisk.options.contracts import chains_with_carry, listed_contracts, with_greeks, with_smile
from optrisk.options.hedging import Book, closing_terms, totals
from optrisk.options.periods import period_ends
from optrisk.options.pricer import Pricer
from optrisk.options.splits import original_strikes
from optrisk.options.underlying import Asset

Frequency = Literal["daily", "monthly"]
Scale = Literal["spot", "price", "capital"]

CLOSED = ["a quote", "a carried volatility", "the settlement value", "its payoff"]
CLOSED += ["early exercise", "delisting"]
UNKNOWN = [
    "unknown: the quotes end",
    "unknown: no close at its end",
    "unknown: adjusted or jumped",
]
FIRST_COLUMNS = ["underlying", "date", "expiry", "type", "strike", "ret", "delta"]


@dataclass(frozen=True)
class Strategy:
    """What is bought, and how it is measured. `hedged_returns` describes the fields."""

    scale: Scale = "spot"
    spread_share: float = 1.0
    start: pd.Timestamp = calendar.FIRST_DAY
    end: pd.Timestamp = calendar.LAST_DAY
    moneyness: tuple[float, float] | None = None
    days: tuple[float, float] | None = None
    standard: bool = False
    expect_dividends: bool = False
    vendor_greeks: bool = False
    max_bidless_ask: float = 0.005
    grace_days: int = 7
    max_months: float = np.inf
    pay_dividends: bool = True
    checks: bool = True  # Without them the given spot stays, whatever the quotes say.

    def __post_init__(self) -> None:
        if self.scale not in get_args(Scale):
            raise InputError(f"The scale is spot, price or capital, not {self.scale!r}.")
        if not 0 <= self.spread_share <= 1:
            raise InputError(f"The share of the spread is from 0 to 1, not {self.spread_share}.")
        for name, example in (("moneyness", (0.9, 1.1)), ("days", (20, 60))):
            limits = getattr(self, name)
            if limits is not None and not (np.shape(limits) == (2,) and limits[0] <= limits[1]):
                raise InputError(f"{name} is a least and a most, such as {example}, not {limits}.")


class Holdings:
    """One underlying's `quotes`, in the quotes table's order, from data up to `last_day`."""

    def __init__(
        self,
        quotes: pd.DataFrame,
        underlying: Asset,
        strategy: Strategy,
        last_day: pd.Timestamp,
    ) -> None:
        self.strategy, self.last_day = strategy, last_day
        if quotes["spot"].hasnans:
            closes = underlying.prices["close"].reindex(quotes["date"]).set_axis(quotes.index)
            quotes = quotes.assign(spot=quotes["spot"].fillna(closes))
        spots = quotes.groupby("date")["spot"].median().dropna()
        quotes = listed_contracts(quotes, strategy.standard, strategy.max_months)
        self.schedule = underlying.schedule(quotes["date"], strategy.expect_dividends)
        with np.errstate(all="ignore"):  # NaN stands for whatever is unknown.
            chains = chains_with_carry(quotes, self.schedule, strategy.standard, strategy.checks)
            self.pricer = Pricer(chains, self.schedule)
            self.quotes = with_smile(quotes, self.pricer)
            days = underlying.days(chains, self.quotes, spots)

        self.is_delisted = last_day - days.index.max() > pd.Timedelta(days=strategy.grace_days)
        self.days = days[days.index <= last_day].copy()
        self.chains = chains.assign(day=self.days.index.get_indexer(chains["date"]))
        self.terms = closing_terms(chains, underlying.settlements)
        self.last_move = underlying.delisting_move() if self.is_delisted else 1.0

    def report(self, notes: Notes) -> None:
        """Say what was refused or inferred."""
        days, refused = self.days, self.chains[self.chains["refused"]]
        if len(refused):
            name, date, fault = refused[["underlying", "date", "fault"]].iloc[0]
            notes.say(
                f"{name}: {len(refused):,} chain(s) refused, first on {date:%Y-%m-%d}: {fault}."
            )
        is_split = days["factor"].diff().abs() > 0
        events = {
            "Inferred {} dividend(s) from forwards. Exact amounts need a dividends table.": (
                days["inferred"] & (days["dividend"] > 0) & ~is_split
            ),
            "Inferred {} split(s) from strikes. A prices table can confirm them.": (
                days["inferred"] & is_split
            ),
            "Could not follow contracts through {} jump(s) or adjustment(s). A prices table with "
            "ret or split_factor tells a jump from a split.": days["lost"],
        }
        for sentence, is_met in events.items():
            notes.count(sentence, is_met.sum())
        notes.count("Took {} underlying(s) that end early for delisted.", self.is_delisted)

    def returns(self, frequency: Frequency) -> pd.DataFrame:
        """A row for every quote that is bought, whatever becomes of it."""
        with np.errstate(all="ignore"):
            chains = self._holding_periods(frequency)
            quotes, contracts = self._bought_and_followed(chains)
            refused, strategy = chains["refused"].to_numpy(), self.strategy
            quotes = with_greeks(
                quotes, self.pricer, refused, strategy.vendor_greeks, strategy.max_bidless_ask
            )
            bought = quotes[quotes["bought"]].reset_index(drop=True)
            rows = self._at_purchase(bought, chains)
            outcome = self._outcome(bought, quotes, contracts, chains)
            unit = rows[strategy.scale].where(rows["defect"].isna())
            ret, cost = outcome.pop("profit") / unit, outcome.pop("cost") / unit
        rows = pd.concat([rows.assign(ret=ret, cost=cost, ret_net=ret - cost), outcome], axis=1)
        return rows[[*FIRST_COLUMNS, *rows.columns.drop(FIRST_COLUMNS)]]

    def _holding_periods(self, frequency: Frequency) -> pd.DataFrame:
        """Add to each chain the `end` of its period if it is bought, the `stop` day of a position
        that is not exercised, and the place in `UNKNOWN` of any reason for having no return."""
        chains, days, strategy = self.chains, self.days.index, self.strategy
        date, terms = chains["date"], self.terms.loc[chains["series"]].set_axis(chains.index)
        if frequency == "daily":
            end = pd.Series(calendar.shift(date, 1))
        else:
            end = period_ends(date, strategy.grace_days)
        is_bought = date.between(strategy.start, strategy.end) & (date < terms["closing"])
        if strategy.days:
            is_bought &= (chains["expiry"] - date).dt.days.between(*strategy.days)
        target = np.minimum(end.fillna(date), terms["closing"])
        stop = np.minimum(days.searchsorted(target), len(days) - 1)
        is_settled = (target == terms["closing"]) & terms["value"].notna() & (target <= days.max())
        is_cut = (target > days.max()) & self.is_delisted
        unknown = [
            target > self.last_day,
            (chains["day"] < 0)
            | (stop <= chains["day"])
            | ~(target.isin(days) | is_settled | is_cut),
        ]
        reason = np.select(unknown, [0, 1], -1)
        return chains.assign(
            end=end.where(is_bought),
            stop=np.where(reason < 0, stop, chains["day"]),
            unknown=reason,
            is_cut=is_cut,
        )

    def _bought_and_followed(self, chains: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The quotes that are `bought` or mark a position, and the `Book`'s contracts."""
        chain, strike, is_call = (self.quotes[n].to_numpy() for n in ("chain", "strike", "is_call"))
        day, series, stop = (chains[name].to_numpy()[chain] for name in ("day", "series", "stop"))
        bought = chains["end"].notna().to_numpy()[chain]
        if limits := self.strategy.moneyness:
            moneyness = strike / self.pricer.spot[chain]
            bought = bought & (limits[0] <= moneyness) & (moneyness <= limits[1])

        factor = self.days["factor"].reindex(chains["date"]).ffill().fillna(1.0).to_numpy()[chain]
        place, strikes = pd.factorize(original_strikes(strike, factor))
        contract, keys = pd.factorize((series * len(strikes) + place) * 2 + is_call)
        first, last = np.full(len(keys), len(self.days)), np.full(len(keys), -1)
        np.minimum.at(first, contract[day >= 0], day[day >= 0])
        np.maximum.at(last, contract[bought], stop[bought])
        terms = self.terms.iloc[keys // 2 // max(len(strikes), 1)].reset_index()
        contracts = terms.assign(
            strike=strikes[keys // 2 % max(len(strikes), 1)],
            is_call=keys % 2 == 1,
            first=first,
            last=np.maximum(last, first - 1),
            closing_day=self.days.index.searchsorted(terms["closing"]),
        )
        quotes = self.quotes.assign(bought=bought, day=day, contract=contract)
        return quotes[bought | ((day >= 0) & (day <= last[contract]))], contracts

    def _at_purchase(self, bought: pd.DataFrame, chains: pd.DataFrame) -> pd.DataFrame:
        names = ["underlying", "date", "expiry", "settlement", "end", "cycle", "months"]
        chain = bought["chain"].to_numpy()
        spot, years = self.pricer.spot[chain], self.pricer.years[chain]
        price, delta = bought["price"], bought["delta"]
        return (
            chains[names]
            .astype({"underlying": "str", "settlement": "str"})
            .take(chain)
            .reset_index(drop=True)
            .assign(
                type=pd.array(["P", "C"], dtype="str").take(bought["is_call"].to_numpy(int)),
                days=np.round(years * DAYS_PER_YEAR),
                spot=spot,
                moneyness=bought["strike"] / spot,
                price=price,
                spread=(bought["ask"] - bought["bid"]) / price,
                capital=(delta * spot - price).abs(),
                **bought[["strike", "volume", "open_interest", "implied_vol", "delta"]],
                forward_delta=delta * np.exp(self.pricer.dividend_yield[chain] * years),
                **bought[["gamma", "vega", "theta", "volga"]],
                leverage=(delta * spot / price).abs(),
                defect=bought["defect"],
            )
        )

    def _outcome(
        self,
        bought: pd.DataFrame,
        quotes: pd.DataFrame,
        contracts: pd.DataFrame,
        chains: pd.DataFrame,
    ) -> pd.DataFrame:
        """Each purchase's `profit` and `cost` for a share of its day, and what happened to it."""
        days = self.days.copy()
        days.loc[days.index[-1:], "close"] *= self.last_move
        if not self.strategy.pay_dividends:
            days[["dividend", "dividend_yield"]] = 0.0
        chain, placed = bought["chain"].to_numpy(), (bought["day"] >= 0).to_numpy()
        reason = chains["unknown"].to_numpy()[chain]
        chain, held = chain[placed], bought[placed]
        marks = quotes[quotes["day"] >= 0]
        if abs(self.last_move - 1) > 1e-3:  # The last quotes do not know the delisting's return.
            is_stale = (marks["day"] == len(days) - 1).to_numpy()
            marks = marks.assign(**{n: marks[n].mask(is_stale) for n in ("price", "implied_vol")})
        book = Book(marks, contracts, chains, days, self.schedule)

        contract, first_day = held["contract"].to_numpy(), held["day"].to_numpy()
        start = book.cells(contract, first_day)
        planned = book.cells(contract, chains["stop"].to_numpy()[chain])
        exercises = np.append(np.flatnonzero(book.exercised), len(book.day))
        stop = np.minimum(exercises[exercises.searchsorted(start)], planned)
        is_exercised, is_sold = stop < planned, (stop == planned) & ~book.closes[stop]
        last_day, factor = book.day[stop], book.factor[start]

        def on_the_way(by_day: pd.Series) -> np.ndarray:
            return totals(by_day.to_numpy(float, copy=True), first_day + 1, last_day + 1)

        is_cut = chains["is_cut"].to_numpy()[chain]
        ways = [is_exercised, book.settled[stop], book.closes[stop], is_cut, book.imputed[stop]]
        closed = np.select(ways, [4, 2, 3, 5, 1], 0)
        profit = totals(book.pnl, start, stop) + is_exercised * (book.proceeds - book.price)[stop]
        spreads = book.half_spread[start] + np.where(is_sold, book.half_spread[stop], 0.0)
        sessions = calendar.trading_days(calendar.FIRST_DAY, calendar.LAST_DAY)
        session: Ints = sessions.searchsorted(days.index, "right")
        numbers = {
            "profit": profit / factor,
            "cost": self.strategy.spread_share * spreads / factor,
            "spot_change": book.spot[stop] / book.spot[start] - 1,
            "vol_change": book.quoted_vol[stop] / held["implied_vol"].to_numpy() - 1,
            "dividends": on_the_way(days["dividend"] * days["factor"]) / factor,
        }
        counts = {
            "marks": stop - start,
            "imputed_marks": totals(book.imputed.astype(float), start + 1, stop + 1),
            "missed_days": np.maximum(session[last_day] - session[first_day] - (stop - start), 0),
            "splits": on_the_way(days["factor"].diff().abs() > 0),
            "inferred": on_the_way(days["inferred"]) > 0,
        }
        reason[placed] = np.where(on_the_way(days["lost"]) > 0, 2, reason[placed])

        def of_all(values: np.ndarray, dtype: type) -> np.ndarray:
            filled: np.ndarray = np.zeros(len(bought), dtype)
            filled[placed] = values
            return filled

        code = np.where(reason < 0, of_all(closed, int), len(CLOSED) + reason)
        return pd.DataFrame(
            {name: np.where(reason < 0, of_all(v, float), np.nan) for name, v in numbers.items()}
            | {"closed_at": pd.Categorical.from_codes(code, [*CLOSED, *UNKNOWN])}
            | {name: of_all(v, bool if name == "inferred" else int) for name, v in counts.items()}
        )
