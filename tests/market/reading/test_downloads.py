# ruff: noqa: E501
"""Made-up numbers in the full layouts of further vendors, with the rows that come with them."""

import json

import numpy as np
import pandas as pd
import pytest

from optrisk.errors import InputError
from optrisk.market import read_quotes
from optrisk.market.reading.stock_tables import side_table
from support.workbook import write_workbook

CALL, PUT = "ACME210409C01250500", "ACME210409P01250500"
SIDES = [("C", "call", CALL, 11.5, 12.0), ("P", "put", PUT, 61.0, 62.5)]
MILLISECONDS = 1614805200000  # 2021-03-03, 16:00 in New York.
DAY, SPOT = {"date": "2021-03-03"}, {"spot": 1200}
ALL = {**DAY, **SPOT, "expiry": "2021-04-09", "underlying": "ACME"}


def table(header, row, *others):
    rows = [row.format(t=t, word=w, occ=occ, bid=bid, ask=ask) for t, w, occ, bid, ask in SIDES]
    return "\n".join([header, *rows, *others, ""])


TOS_HEADER = ",,Prob.OTM,BID,BX,ASK,AX,Exp,Strike,BID,BX,ASK,AX,Prob.OTM,,"
SAMPLES = {
    "optionmetrics.csv": (table(
        "secid,date,symbol,exdate,cp_flag,strike_price,best_bid,best_offer,optionid,am_settlement,"
        "ss_flag,root,ticker,exercise_style",
        "7,03MAR2021,ACME 210409{t}1250500,09APR2021,{t},1250500,{bid},{ask},1,0,0,,ACME,?",
        "7,03MAR2021,ACME 210409C1250500,09APR2021,C,1250500,1,2,1,0,1,,ACME,A",
    ), SPOT),
    "ivolatility.csv": (table(
        "symbol,date,adjusted stock close price,option symbol,expiration,strike,call/put,style,ask,"
        "bid,volume,settlement,unadjusted stock price",
        "ACME,03/03/21,300,AQMDX,2021-04-09,1250.5,{t},A,{ask},{bid},1.2K,11.7,1200",
    ), {"date_order": "mdy"}),
    "historicaloptiondata.csv": (table(
        "UnderlyingSymbol,UnderlyingPrice,OptionRoot,OptionExt,Type,Expiration,DataDate,Strike,Bid,Ask",
        "ACME,1200,{occ},,{word},04/09/2021,03/03/2021,1250.5,{bid},{ask}",
        "ACME,1200,ACME210226C01250500,,call,02/26/2021,03/03/2021,1250.5,0,1",
    ), {}),
    "thinkorswim.csv": (f"""Stock quote and option quote for ACME on 3/3/21 16:05:00

UNDERLYING
LAST,LX,Net Chng,BID,BX,ASK,AX,Size,Volume,Open,High,Low
"1,200.00",P,+.10,1199,P,1201,P,1 x 1,"5,000",1,2,3

9 APR 21  (37)  100 (Weeklys)
{TOS_HEADER}
,,<empty>,11.5,N,12,Q,9 APR 21,1250.5,61,N,62.5,Q,40%,,

9 APR 21  (37)  50/100 (US$ 12.5)
{TOS_HEADER}
,,<empty>,1,N,2,Q,9 APR 21,1250.5,6,N,7,Q,40%,,
""", {}),
    "cboe.json": (json.dumps({"timestamp": "2021-03-06 01:00:00", "symbol": "ACME", "data": {
        "options": [{"option": occ, "bid": bid, "ask": ask} for *_, occ, bid, ask in SIDES],
        "current_price": 1200.0, "bid": 1199, "last_trade_time": "2021-03-03T16:00:00",
    }}), {}),
    "cboe.csv": (table(
        "option,bid,ask,iv,last_trade_time,current_price,timestamp",
        "{occ},{bid},{ask},0.3,2021-02-01T10:00:00,1200,2021-03-03 21:15:00",
    ), {}),
    "barchart.csv": (table(
        'Strike,Last,Bid,Ask,Volume,"Open Int",Premium,Time',
        '"1,250.50{t}",9.1s,{bid},{ask},N/A,5,"9,100.00",02/26/21',
        '"Downloaded from a vendor as of 03-03-2021"',
    ), ALL),
    "option-chain-ED-ACME-09-Apr-2021.csv": ("""CALLS,,PUTS
,OI,CHNG IN OI,VOLUME,IV,LTP,BID QTY,BID,ASK,STRIKE,BID,ASK,ASK QTY,LTP,IV,VOLUME,CHNG IN OI,OI,
,"1,23,456",-,-,-,9,65,11.50,12.00,"1,250.50",61.00,62.50,65,-,-,"12,34,567",-,5,
""", DAY | SPOT),
    "deribit.json": (json.dumps({"result": [
        {"instrument_name": name, "bid_price": bid / 1210, "ask_price": ask / 1210,
         "underlying_price": 1210, "estimated_delivery_price": 1200, "interest_rate": 0,
         "creation_timestamp": MILLISECONDS}
        for name, bid, ask in [("ACME-9APR21-1250d5-C", 11.5, 12), ("ACME-9APR21-1250d5-P", 61, 62.5),
                               ("ACME-PERPETUAL", 1, 2)]
    ]}), {}),
    "ib.csv": (table(
        "secType,conId,symbol,lastTradeDateOrContractMonth,strike,right,localSymbol,bid,ask,undPrice",
        "OPT,1,ACME,20210409,1250.5,{t},{occ},{bid},{ask},1200",
        "STK,2,ACME,,0.0,,ACME,-1,-1,",
    ), DAY),
    "polygon.json": (json.dumps({"status": "OK", "results": [
        {"details": {"ticker": f"O:{occ}", "strike_price": 1250.5, "shares_per_contract": 100},
         "last_quote": {"bid": bid, "ask": ask, "last_updated": MILLISECONDS * 10**6},
         "underlying_asset": {"ticker": "I:ACME", "price": 1200}, "day": {}}
        for *_, occ, bid, ask in SIDES
    ]}), {}),
    "tradier.json": (json.dumps({"options": {"option": [
        {"symbol": occ, "type": "option", "bid": bid, "ask": ask, "underlying": "ACME",
         "strike": 1250.5, "trade_date": 0, "bid_date": MILLISECONDS, "ask_date": MILLISECONDS,
         "expiration_date": "2021-04-09", "option_type": word, "root_symbol": "ACME"}
        for _, word, occ, bid, ask in SIDES
    ]}}), SPOT),
    "orats.csv": ("""ticker,stkPx,expirDate,strike,cBidPx,cAskPx,pBidPx,pAskPx,iRate,spot_px,trade_date
ACME,1200,2021-04-09,1250.5,11.5,12,61,62.5,0.01,,2021-03-03
""", {}),
    "nasdaq.json": (json.dumps({"data": {
        "lastTrade": "LAST TRADE: $1,200.00 (AS OF MAR 3, 2021)",
        "filterlist": {"type": {"filter": [{"label": "All", "value": "all"}]}},
        "table": {"rows": [
            {"expirygroup": "April 9, 2021", "strike": None, "drillDownURL": None},
            {"expiryDate": "Apr 9", "c_Bid": "11.50", "c_Ask": "12.00", "strike": "1,250.50",
             "p_Bid": "61.00", "p_Ask": "62.50", "p_Volume": "--",
             "drillDownURL": "/option-chain/call-put-options/acme--210409c01250500"},
        ]},
    }}), {}),
}  # fmt: skip
PLAIN = table(
    "underlying,date,expiry,type,strike,bid,ask,spot,note",
    "ACME,2021-03-03,2021-04-09,{t},1250.5,{bid},{ask},1200,é",
)


def read(folder, text, name="quotes.csv", **given):
    (folder / name).write_bytes(text.encode(given.get("encoding", "utf-8")))
    return read_quotes(folder / name, **given)


def assert_contracts(quotes, prices=((11.5, 12), (61, 62.5))):
    keys = quotes[["underlying", "date", "expiry", "type"]].astype(str).to_numpy().tolist()
    assert keys == [["ACME", "2021-03-03", "2021-04-09", kind] for kind in "CP"]
    numbers = [[1250.5, 1200, *pair] for pair in prices]
    np.testing.assert_allclose(quotes[["strike", "spot", "bid", "ask"]], numbers, rtol=1e-12)


@pytest.mark.parametrize("name", SAMPLES)
def test_each_download_gives_the_same_contracts(tmp_path, name):
    assert_contracts(read(tmp_path, SAMPLES[name][0], name, **SAMPLES[name][1]))


def test_a_bhavcopy_loses_its_futures_and_untraded_contracts(tmp_path):
    text = table(
        "SYMBOL,EXPIRY_DT,STRIKE_PR,OPTION_TYP,CLOSE,SETTLE_PR,CONTRACTS,TIMESTAMP,",
        "ACME,09-Apr-2021,1250.5,{t}E,{bid},{bid},5,03-MAR-2021,",
        "ACME,09-Apr-2021,0,XX,1205,1205,9,03-MAR-2021,",
        "ACME,09-Apr-2021,1300,CE,50,3,0,03-MAR-2021,",
    )
    quotes = read(tmp_path, text, **SPOT)
    assert_contracts(quotes, [(11.5, 11.5), (61, 61)])
    assert "left out 1 rows that are not options" in " ".join(quotes.attrs["optrisk_notes"])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_then_read(tmp_path, encoding):
    assert_contracts(read(tmp_path, PLAIN, encoding=encoding))
    with pytest.raises(InputError, match="--encoding"):
        read_quotes(tmp_path / "quotes.csv")


def test_a_file_marked_as_utf8_is_not_decoded_again(tmp_path):
    (tmp_path / "quotes.csv").write_text(PLAIN, encoding="utf-8-sig")
    assert_contracts(read_quotes(tmp_path / "quotes.csv", encoding="cp1252"))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_headers_may_hold_line_breaks(tmp_path, ending):
    name = "option-chain-ED-ACME-09-Apr-2021.csv"
    title, header, row = SAMPLES[name][0].splitlines()
    header = ",".join(cell and f'"{cell}\n"' for cell in header.split(","))
    assert_contracts(read(tmp_path, ending.join([title, header, row, ""]), name, **DAY, **SPOT))


def test_a_section_that_is_left_out_is_named(tmp_path):
    quotes = read(tmp_path, SAMPLES["thinkorswim.csv"][0].replace("(Weeklys)", "(Week"))
    assert_contracts(quotes)
    assert "50/100 (US$ 12.5)' counts as adjusted" in " ".join(quotes.attrs["optrisk_notes"])


def test_optionmetrics_strikes_may_be_divided_already(tmp_path):
    text = SAMPLES["optionmetrics.csv"][0].replace(",1250500,", ",1250.5,")
    assert "--column strike=" in " ".join(read(tmp_path, text).attrs["optrisk_notes"])
    assert_contracts(read(tmp_path, text, **SPOT, columns={"strike": "strike_price"}))


def test_earnings_take_the_letter_case_of_the_quotes():
    earnings = pd.DataFrame({"underlying": ["madeup", "Madeup", "others"], **DAY})
    assert side_table("earnings", earnings, ["MADEUP"])["underlying"].tolist() == [
        "MADEUP",
        "others",
    ]


def test_a_workbook_may_have_a_title_wrapped_headers_and_dates_as_cells(tmp_path):
    dates = pd.to_datetime(["2021-03-03", "2021-04-09"])
    header = ["Ticker", "Date", "Expiry", "Type", "Strike", "Bid\nPrice", "Ask", "Spot"]
    rows = [["ACME", *dates, kind, 1250.5, bid, ask, 1200] for kind, *_, bid, ask in SIDES]
    write_workbook(tmp_path / "quotes.xlsx", [["Quotes, in dollars"], [], header, *rows])
    assert_contracts(read_quotes(tmp_path / "quotes.xlsx"))


def test_stata_files_keep_their_decimals(tmp_path):
    frame = read(tmp_path, PLAIN).dropna(axis=1).assign(bid=np.float32([11.1, 61.1]))
    frame.to_stata(tmp_path / "quotes.dta", convert_dates={"date": "td", "expiry": "td"})
    assert_contracts(read_quotes(tmp_path / "quotes.dta"), [(11.1, 12), (61.1, 62.5)])


@pytest.mark.parametrize("name", ["quotes.xlsx", "quotes.dta", "quotes.sas7bdat"])
def test_a_damaged_workbook_or_data_set_is_named(tmp_path, name):
    with pytest.raises(InputError, match=f"{name} cannot be read as"):
        read(tmp_path, PLAIN, name)


def test_zero_bids_lead_to_the_last_price(tmp_path):
    text = table("contractSymbol,lastTradeDate,lastPrice,bid,ask", "{occ},2021-03-01,{bid},0,0")
    with pytest.raises(InputError, match="--column price=lastPrice"):
        read(tmp_path, text, **DAY)
    quotes = read(tmp_path, text, **DAY, **SPOT, columns={"price": "lastPrice"})
    assert_contracts(quotes, [(11.5, 11.5), (61, 61)])


def test_a_clashing_header_can_be_ignored(tmp_path):
    text = PLAIN.replace("note", "style")
    with pytest.raises(InputError, match="--column style="):
        read(tmp_path, text)
    assert_contracts(read(tmp_path, text, columns={"style": ""}))


def test_premiums_in_the_underlying_are_converted(tmp_path):
    quotes = read(tmp_path, PLAIN, premium_in="underlying")
    assert_contracts(quotes, 1200 * np.array([(11.5, 12), (61, 62.5)]))


@pytest.mark.parametrize(
    "kept", ["delta spot dividend_yield", "strike forward", "strike delta premium"]
)
def test_volatilities_become_the_prices_that_quantlib_gives(kept):
    ql, years, rows = pytest.importorskip("QuantLib"), 182 / 365, []
    forward = 100 * np.exp(0.02 * years)
    for strike in (80.0, 90.0, 110.0, 120.0):
        payoff = ql.PlainVanillaPayoff(ql.Option.Call if strike > 100 else ql.Option.Put, strike)
        vol = 0.5 - strike / 500
        black = ql.BlackCalculator(payoff, forward, vol * years**0.5, np.exp(-0.05 * years))
        rows.append(
            {"iv": vol, "strike": strike, "delta": 100 * black.delta(100), "premium": black.value()}
        )
    full = pd.DataFrame(rows).assign(days=182, spot=100, forward=forward, dividend_yield=0.03)
    surface = full[["iv", "days", *kept.split()]].rename(columns={"premium": "impl_premium"})
    quotes = read_quotes(read_quotes(surface, rate=0.05, **DAY))
    out = quotes[(quotes["type"] == "C") == (quotes["strike"] > 100)].sort_values("strike")
    np.testing.assert_allclose(out["strike"], full["strike"], rtol=1e-9)
    np.testing.assert_allclose((out["bid"] + out["ask"]) / 2, full["premium"], rtol=3e-4)
    assert (quotes["smoothed"] == 1).all()
