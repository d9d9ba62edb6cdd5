"""A small simulated market in WRDS's tables and units, with the traps of the real ones."""

from functools import cache

import numpy as np
import pandas as pd

from optrisk.market.simulated.market import stock_tables
from optrisk.market.simulated.series import simulate_series
from optrisk.market.tables import QUOTE_ORDER, SCHEMAS, VENDOR_GREEKS, to_arrow
from support.simulated import PREMIA, quotes_of, small_market

YEARS = [2007, 2008]
SPX, OUTSIDER, DEAD_TWIN = 108105, 900001, 900002
GOOD_FRIDAY_EXPIRY = pd.Timestamp("2008-03-20")
# Each takes the curve of the trading day before it, the first across the turn of the year.
DAYS_WITHOUT_CURVE = pd.to_datetime(["2008-01-02", "2008-06-11"])
JUNK_EACH = 5  # Rows of each unusable kind among a year's option prices.
_GICS = {"technology": "45", "healthcare": "35", "financial": "40", "industrial": "20"}
_LONG_AGO, _LATEST = pd.Timestamp("1996-01-04"), pd.Timestamp("2008-12-31")


@cache
def direct():
    """The simulated source's tables, by name and then with all years stacked."""
    years = []
    for year in YEARS:
        market = small_market(year, stocks=6, index="SPX")
        tables = stock_tables(market)
        tables = {name: to_arrow(rows, SCHEMAS[name]).to_pandas() for name, rows in tables.items()}
        quotes = quotes_of(market, strike_density=0.25, stock_months=1)
        near = (quotes["strike"] / quotes["spot"]).between(0.95, 1.05)
        tables["quotes"] = quotes[(quotes["underlying"] != "SPX") | near]
        years.append({name: rows.assign(year=year) for name, rows in tables.items()})
    tables = {name: pd.concat([each[name] for each in years]) for name in years[0]}
    for name, rows in simulate_series(YEARS[-1], seed=0, **PREMIA).items():
        tables[name] = rows[rows["date"].dt.year.isin(YEARS)].reset_index(drop=True)
    return tables


@cache
def secids():
    names = sorted(set(direct()["prices"]["underlying"]) - {"SPX"}, reverse=True)
    return {"SPX": SPX} | {name: 100_001 + number for number, name in enumerate(names)}


def expected(name, year):
    """The direct table, with what only WRDS has: morning contracts, a surface, missing curves."""
    rows = {"quotes": _all_quotes, "surface": _surface}.get(name, lambda: direct()[name])()
    rows = rows[rows["year"] == year].drop(columns="year")
    if name == "quotes":
        rates = direct()["quotes"].groupby("date")["rate"].first().drop(DAYS_WITHOUT_CURVE)
        rows["rate"] = rates.reindex(rows["date"], method="ffill").to_numpy()
    return rows.reset_index(drop=True)


@cache
def _all_quotes():
    quotes = direct()["quotes"]
    evening = quotes[(quotes["underlying"] == "SPX") & (quotes["expiry"] == GOOD_FRIDAY_EXPIRY)]
    morning = evening.assign(
        settlement="AM",
        ask=evening["ask"] + 0.25,
        contract_id="9" + evening["contract_id"],
        **dict(zip(VENDOR_GREEKS, [0.21, 0.5, 0.003, 196.85, -55.1], strict=True)),
    )
    return pd.concat([quotes, morning]).sort_values(QUOTE_ORDER, ignore_index=True)


def _surface():
    days = direct()["prices"].query("underlying == 'SPX'")[["underlying", "date", "year"]][::20]
    points = [(30.0, "C", 0.25, 0.18), (30.0, "P", -0.25, 0.22), (91.0, "C", 0.5, 0.2)]
    return days.merge(pd.DataFrame(points, columns=SCHEMAS["surface"].names[2:]), how="cross")


@cache
def wrds_tables():
    """Frames by schema.table."""
    factors = direct()["factors"].merge(direct()["momentum"])
    vix = direct()["vix"].assign(vixo=1.0)
    holiday = pd.DataFrame({"date": [pd.Timestamp("2008-07-04")]})
    tables = {
        "optionm.zerocd": _zerocd(),
        "optionm.idxdvd": _idxdvd(),
        "optionm.distrd": _distrd(),
        "ff.factors_daily": factors,
        "cboe_all.cboe": pd.concat([vix, vix[:3], holiday]),
        **_names(),
        **_crsp(),
        **_compustat(),
    }
    for year in YEARS:
        tables[f"optionm.opprcd{year}"] = _opprcd(year)
        tables[f"optionm.secprd{year}"] = _secprd(year)
        tables[f"optionm.vsurfd{year}"] = _vsurfd(year)
    return tables


def _secid(rows):
    return rows["underlying"].map(secids())


def _saturday(expiries):
    """The Saturday after a monthly expiry, which is a Thursday before Good Friday."""
    saturday = expiries + pd.to_timedelta(5 - expiries.dt.day_of_week, "D")
    return saturday.where(saturday.dt.day.between(16, 22), expiries)


def _opprcd(year):
    quotes = _all_quotes().query("year == @year")
    is_evening_index = (quotes["underlying"] == "SPX") & (quotes["settlement"] == "PM")
    every_other = np.arange(len(quotes)) % 2 == 0
    greeks = quotes[VENDOR_GREEKS].rename(columns={"implied_vol": "impl_volatility"})
    rows = pd.DataFrame(
        {
            "secid": _secid(quotes),
            "date": quotes["date"],
            "symbol": quotes["underlying"].mask(is_evening_index, "SPXW") + " 080322C1000000",
            "exdate": _saturday(quotes["expiry"]),
            "cp_flag": quotes["type"],
            "strike_price": (1000 * quotes["strike"]).round(),
            "best_bid": quotes["bid"],
            "best_offer": quotes["ask"],
            "volume": quotes["volume"],
            "open_interest": quotes["open_interest"],
            **{
                name: cells.mask(cells.isna() & every_other, -99.99)
                for name, cells in greeks.items()
            },
            "optionid": quotes["contract_id"].astype(float),
            "am_settlement": (quotes["settlement"] == "AM").astype(float),
            "contract_size": np.where(every_other, 100.0, -99.0),
            "ss_flag": "0",
            "forward_price": np.nan,
        }
    )
    some = rows[rows["secid"] == SPX][-JUNK_EACH:]
    # More widely held than the standard contracts, so that only their flag keeps them out.
    rivals = some.assign(best_offer=999.0, open_interest=1e9, optionid=some["optionid"] + 5e8)
    junk = [
        rivals.assign(ss_flag="1"),
        rivals.assign(ss_flag="E"),
        rivals.assign(contract_size=10.0),
        rivals.assign(open_interest=np.nan),
        some,
        some.assign(strike_price=0.0),
        some.assign(exdate=pd.Timestamp("1900-01-01")),
        some.assign(date=pd.Timestamp(year, 7, 4)),
        some.assign(secid=OUTSIDER),
    ]
    return pd.concat([rows, *junk]).sample(frac=1, random_state=year)


def _secprd(year):
    prices = direct()["prices"].query("year == @year").reset_index(drop=True)
    untraded = (prices.index % 7 == 0) & (prices["underlying"] != "SPX")
    rows = pd.DataFrame(
        {
            "secid": _secid(prices),
            "date": prices["date"],
            "close": prices["close"].mask(untraded, -prices["close"]),
            "volume": prices["volume"],
            "return": prices["ret"].fillna(-99.99),
            "cfadj": prices["split_factor"],
            "open": 0.0,
            "shrout": (prices["shares"] / 1000).fillna(0),
        }
    )
    no_close = rows[rows["secid"] == SPX][:1].assign(date=pd.Timestamp(year, 7, 4), close=np.nan)
    return pd.concat([rows, no_close, rows[:1].assign(secid=OUTSIDER)])


def _vsurfd(year):
    surface = _surface().query("year == @year")
    rows = surface[["date", "days"]].assign(
        secid=SPX,
        delta=100 * surface["delta"],
        impl_volatility=surface["implied_vol"],
        cp_flag=surface["type"],
    )
    blank = [rows.assign(days=10.0, impl_volatility=value)[:2] for value in (np.nan, -99.99)]
    return pd.concat([rows, *blank, rows.assign(secid=OUTSIDER)])


def _zerocd():
    rates = direct()["quotes"].groupby("date")["rate"].first().drop(DAYS_WITHOUT_CURVE)
    tenors = pd.DataFrame({"days": [10.0, 91.0, 365.0]})
    return (100 * rates).reset_index().merge(tenors, how="cross")


def _idxdvd():
    """One yield a day in the first year, and one for each expiration in the second."""
    chains = direct()["quotes"].query("underlying == 'SPX'").drop_duplicates(["date", "expiry"])
    expiration = _saturday(chains["expiry"]).where(chains["year"] == YEARS[1])
    rows = chains[["date"]].assign(expiration=expiration, rate=100 * chains["dividend_yield"])
    return rows.drop_duplicates().assign(secid=SPX)


def _distrd():
    paid = direct()["dividends"]
    rows = paid[["ex_date", "amount"]].assign(
        secid=_secid(paid), seq_num=1.0, distr_type="1", currency="USD", cancel_flag="0"
    )
    others = [rows.assign(distr_type="%", amount=0.02), rows.assign(distr_type="2", amount=0.0)]
    return pd.concat([rows, *others, rows.assign(cancel_flag="1", amount=9.0)])


def _names():
    stocks = [(secid, name) for name, secid in secids().items() if secid != SPX]
    changed = pd.Timestamp("2007-06-01")
    history = [
        (SPX, _LONG_AGO, "SPX", "I"),
        (OUTSIDER, _LONG_AGO, "NA", None),
        # A dead company had the first stock's ticker; each stock had another at first.
        (DEAD_TWIN, _LONG_AGO, stocks[0][1], None),
        (DEAD_TWIN, pd.Timestamp("2001-01-05"), "ZZZZ", None),
        *((secid, _LONG_AGO, f"O{name}", None) for secid, name in stocks),
        *((secid, changed, name, None) for secid, name in stocks),
    ]
    secnmd = pd.DataFrame(history, columns=["secid", "effect_date", "ticker", "class"])
    every = secnmd[["secid"]].drop_duplicates()
    is_index = every["secid"] == SPX
    return {
        "optionm.secnmd": secnmd.assign(issuer='MADE-UP, "INC"\nCO'),
        "optionm.securd": every.assign(index_flag=np.where(is_index, "1", "0")),
        "optionm.opinfd": every.assign(exercise_style=np.where(is_index, "E", "A")),
    }


def _crsp():
    """A stock's permno is its secid less 90,000."""
    members = direct()["members"]
    spells = pd.DataFrame(
        {
            "permno": _secid(members) - 90_000,
            "mbrstartdt": pd.to_datetime(members["year"].map("{}-01-02".format)),
            "mbrenddt": pd.to_datetime(members["year"].map("{}-12-31".format)),
        }
    )
    # The outsider is a member only between two first trading days.
    visit = [OUTSIDER - 90_000, pd.Timestamp("2007-03-01"), pd.Timestamp("2007-11-01")]
    linked = [secid for secid in (*secids().values(), OUTSIDER) if secid != SPX]
    links = [(secid, _LONG_AGO, _LATEST, secid - 90_000, 1) for secid in linked]
    links += [(DEAD_TWIN, _LONG_AGO, _LATEST, spells["permno"].iloc[-1], 5)]
    links += [(SPX, pd.NaT, pd.NaT, np.nan, 6)]
    return {
        "crsp.dsp500list_v2": pd.concat([spells, pd.DataFrame([visit], columns=spells.columns)]),
        "wrdsapps_link_crsp_optionm.opcrsphist": pd.DataFrame(
            links[::-1], columns=["secid", "sdate", "edate", "permno", "score"]
        ),
    }


def _compustat():
    def gvkey(rows):
        return (_secid(rows) - 100_000).map("{:06d}".format)

    sectors, earnings = direct()["sectors"].drop_duplicates("underlying"), direct()["earnings"]
    links = pd.DataFrame({"gvkey": gvkey(sectors), "lpermno": _secid(sectors) - 90_000})
    links = links.assign(linktype="LC", linkprim="P", linkdt=_LONG_AGO, linkenddt=pd.NaT)
    wrong = links.assign(lpermno=links["lpermno"].to_numpy()[::-1])
    fundq = pd.DataFrame({"gvkey": gvkey(earnings), "rdq": earnings["date"]})
    fundq = fundq.assign(indfmt="INDL", datafmt="STD", popsrc="D", consol="C")
    restated = fundq.assign(datafmt="PRE_AMENDS", rdq=fundq["rdq"] + pd.Timedelta(days=3))
    return {
        "crsp.ccmxpf_lnkhist": pd.concat(
            [links, wrong.assign(linktype="LD"), wrong.assign(linkenddt=pd.Timestamp("2005-01-31"))]
        ).astype({"linkenddt": "datetime64[us]"}),
        "comp.fundq": pd.concat([fundq, fundq[:4], restated, fundq[:2].assign(rdq=pd.NaT)]).astype(
            {"rdq": "datetime64[us]"}
        ),
        "comp.company": links[["gvkey"]].assign(gsector=sectors["sector"].map(_GICS).to_numpy()),
    }
