"""Each vendor's layout, with made-up numbers; and the vendors' own files where they are at hand."""

import json

import pandas as pd
import pytest

from optrisk import market
from optrisk.density import fit_densities, fit_density
from optrisk.errors import InputError, OptriskError
from optrisk.market.reading.quotes import Given, read_quotes
from optrisk.options.day import day_markets

# Every sample holds the same call and put.
CONTRACTS = pd.DataFrame(
    {
        "underlying": "ACME",
        "date": pd.Timestamp("2021-03-03").as_unit("us"),
        "expiry": pd.Timestamp("2021-04-09").as_unit("us"),
        "type": ["C", "P"],
        "strike": 1250.5,
        "bid": [11.5, 61.0],
        "ask": [12.0, 62.5],
        "spot": 1200.0,
    }
)
CALL, PUT = "ACME210409C01250500", "ACME210409P01250500"
RECORD = {"symbol": "ACME", "expiration": "2021-04-09", "strike": "1250.50", "date": "2021-03-03"}
SAMPLES = {
    "Cboe, old": (
        """ACME (ACME CORP),1200.00,-1.5,
Mar 03 2021 @ 16:15 ET,Bid,1199,Ask,1201,
Calls,Last Sale,Net,Bid,Ask,Vol,Open Int,Puts,Last Sale,Net,Bid,Ask,Vol,Open Int,
21 Apr 1250.50 (ACME2109D1250.5-E),9,pc,11.5,12,1,2,\
21 Apr 1250.50 (ACME2109P1250.5-E),9,pc,61,62.5,3,4,
""",
        {},
    ),
    "Cboe, new": (
        f"""
Acme Corp,Last: 1200,Change:  -1.5
"Date: March 3, 2021 at 4:15 PM EST",Bid: 1199,Ask: 1201,Size: 1*1,"Volume: 1,000"
Expiration Date,Calls,Bid,Ask,Volume,Open Interest,Strike,Puts,Bid,Ask,Volume,Open Interest
Fri Apr 09 2021,{CALL},11.5,12,1,2,1250.50,{PUT},61,62.5,3,4
Fri Apr 09 2021,ACME1{CALL[4:]},1,2,1,2,1250.50,ACME1{PUT[4:]},1,2,3,4
""",
        {},
    ),
    "DataShop": (
        """underlying_symbol,quote_date,root,expiration,strike,option_type,close,bid_1545,ask_1545,\
underlying_bid_1545,underlying_ask_1545,bid_eod,ask_eod,delivery_code
ACME,2021-03-03,ACME,2021-04-09,1250.500,c,9,11.5,12,1199,1201,1,2,
ACME,2021-03-03,ACME,2021-04-09,1250.500,p,9,61,62.5,1199,1201,1,2,
ACME,2021-03-03,AQM,2021-04-09,1250.500,p,9,1,2,1199,1201,1,2,50 ACME + $3
""",
        {},
    ),
    "optionsDX": (
        """[QUOTE_DATE], [UNDERLYING_LAST], [EXPIRE_DATE], [C_LAST], [C_BID], [C_ASK], [STRIKE], \
[P_BID], [P_ASK], [P_LAST]
2021-03-03, 1200.000000, 2021-04-09, , 11.500000, 12.000000, 1250.500000, 61.000000, 62.500000, 9
""",
        {},
    ),
    "Barchart": (
        """Symbol,Strike,Last,% From Last,Bid,Midpoint,Ask,Change,Open Int,Type,DTE,Exp Date
"ACME|20210409|1,250.50WC","1,250.50",9,+4.2083%,11.5,11.75,12,unch,"1,002",Call,37,04/09/21
"ACME|20210409|1,250.50WP","1,250.50",9,+4.2083%,61,61.75,62.5,unch,4,Put,37,04/09/21
"Downloaded from Barchart.com as of 03-04-2021 08:00am CST"
""",
        {},
    ),
    "yfinance": (
        f""",contractSymbol,lastTradeDate,strike,lastPrice,bid,ask,contractSize
0,{CALL},2021-03-01 18:08:22+00:00,1250.5,9,11.5,12,REGULAR
1,{PUT},2021-03-02 18:08:22+00:00,1250.5,9,61,62.5,REGULAR
""",
        {"date": "2021-03-03", "spot": 1200},
    ),
    "DoltHub": (
        """date,act_symbol,expiration,strike,call_put,bid,ask,vol,vega
2021-03-03,ACME,2021-04-09,1250.50,Call,11.5,12,0.25,1.1
2021-03-03,ACME,2021-04-09,1250.50,Put,61,62.5,0.25,1.1""",
        {"spot": 1200},
    ),
    "Alpha Vantage": (
        json.dumps(
            {
                "data": [
                    RECORD
                    | {"contractID": CALL, "type": "call", "mark": "9", "bid": "11.5", "ask": "12"},
                    RECORD
                    | {"contractID": PUT, "type": "put", "mark": "9", "bid": "61", "ask": "62.5"},
                ]
            }
        ),
        {"spot": 1200},
    ),
    "OCC symbols alone": (
        f"Symbol,Date,Bid,Ask,Spot\nACME  {CALL[4:]},2021-03-03,$11.50,$12.00,1200\n"
        f'O:{PUT},2021-03-03,$61.00,$62.50,"$1,200.00"\n',
        {},
    ),
    "unlabelled sides": (
        "ACME options\nBid,Ask,Strike,Bid,Ask\n11.5,12,1250.5,61,62.5\n",
        {"underlying": "ACME", "date": "2021-03-03", "expiry": "2021-04-09", "spot": 1200},
    ),
    "mapped": (
        "Wert;Tag;Verfall;Basis;G1;B1;G2;B2;Price\nACME;03.03.2021;09.04.2021;1.250,5;11,5;12;61;62,5;1200\n",
        {
            "date_order": "dmy",
            "columns": {"underlying": "wert", "date": "Tag", "expiry": "Verfall", "strike": "Basis"}
            | {
                "call_bid": "G1",
                "call_ask": "B1",
                "put_bid": "G2",
                "put_ask": "B2",
                "spot": "Price",
            },
        },
    ),
}


def read(folder, text, **given):
    path = folder / "acme_eod_202103.txt"
    path.write_text(text)
    return read_quotes(path, Given(rate=0.01, **given))


@pytest.mark.parametrize("name", SAMPLES)
def test_each_layout_gives_the_same_contracts(tmp_path, name):
    text, given = SAMPLES[name]
    quotes = read(tmp_path, text, **given).quotes
    pd.testing.assert_frame_equal(quotes[CONTRACTS.columns], CONTRACTS)
    assert quotes["vega"].isna().all()


def test_spx_and_spxw_never_share_a_chain(tmp_path):
    text = """underlying,symbol,date,bid,ask,spot
^SPX,SPXW210416C01200000,2021-03-03,11,12,1200
^SPX,SPX210416C01200000,2021-03-03,10,11,1200
"""
    quotes = read(tmp_path, text).quotes
    shown = quotes[["underlying", "settlement", "style", "bid"]].to_numpy().tolist()
    assert shown == [["SPX", "AM", "E", 10], ["SPX", "PM", "E", 11]]


@pytest.mark.parametrize(
    ("symbol", "terms"),
    [
        ("$SPX|20210319|100.00C", ["SPX", "AM", "E"]),
        ("$SPX|20210319|100.00WC", ["SPX", "PM", "E"]),
        ("DJXW210319C00100000", ["DJX", "PM", "E"]),
        ("NANOS210319C00100000", ["NANOS", "PM", "E"]),
        ("MXEF210319C00100000", ["MXEF", "PM", "E"]),
        ("SOX210319C00100000", ["SOX", "AM", "E"]),
        ("NIFTY210319C00100000", ["NIFTY", "PM", "E"]),
    ],
)
def test_a_symbol_tells_an_indexs_terms(tmp_path, symbol, terms):
    quotes = read(tmp_path, f"symbol,date,bid,ask\n{symbol},2021-03-04,1,2\n").quotes
    assert quotes.loc[0, ["underlying", "settlement", "style"]].tolist() == terms


def test_binary_options_are_left_out(tmp_path):
    rows = "".join(f"SPX,{root}210319C00100000,2021-03-04,0.1,0.2\n" for root in ("SPX", "BSZ"))
    found = read(tmp_path, "underlying,symbol,date,bid,ask\n" + rows)
    assert len(found.quotes) == 1
    assert any("1 binary" in note for note in found.notes)


def test_puts_on_the_left_are_not_taken_for_calls(tmp_path):
    with pytest.raises(InputError, match="puts on the left"):
        read(tmp_path, "Bid,Ask,Strike,Bid,Ask\n1,2,90,11,12\n4,5,100,4,5\n")


STEEL = {"date": "2025-01-28", "expiry": "2025-12-19", "type": "C", "spot": 36.29, "rate": 0.04}


@pytest.mark.parametrize(
    ("pattern", "given", "rows", "underlying", "close"),
    [
        ("cboe-*2018.csv", {}, 14_342, "SPX", 2750.79),
        ("cboe-*2022.csv", {}, 19_156, "SPX", 3990.56),
        ("Underlying*.csv", {}, 724, "VIX", 14.20),
        ("aapl_eod*", {"rate": 0.003}, 22_684, "AAPL", 109.99),
        ("spy-options*", {"rate": 0.002}, 504, "SPY", 312.23),
        ("SPY_*.csv", {"date": "2026-08-06", "rate": 0.04}, 198, "SPY", None),
        ("dolthub*", {"rate": 0.04}, 90, "AAPL", 172.42),
        ("alphavantage*", {"rate": 0.04}, 1552, "IBM", 244.10),
        ("ussteel*", STEEL, 22, "UNNAMED", 36.29),
    ],
)
def test_vendors_files_read_with_the_flags_named(
    shared_data, pattern, given, rows, underlying, close
):
    files = sorted((shared_data / "vendor").glob(pattern))
    if given:
        with pytest.raises(OptriskError) as refusal:
            fit_densities(files, "bkm")
        assert all(f"--{flag}" in str(refusal.value) for flag in given)
    quotes = read_quotes(files, Given(**given)).quotes
    # Checking the frame again, as each fit does, changes nothing.
    pd.testing.assert_frame_equal(market.read_quotes(market.read_quotes(files, **given)), quotes)
    assert (len(quotes), set(quotes["underlying"])) == (rows, {underlying})
    assert day_markets(quotes)["spot"].dropna().tolist()[:1] == pytest.approx(
        [close] if close else [], rel=0.005
    )


def test_the_2018_cboe_table_gives_that_days_vix(shared_data):
    quotes = read_quotes(shared_data / "vendor" / "cboe-quotetable-2018.csv").quotes
    roots = quotes["contract_id"].str.contains("SPXW").groupby(quotes["settlement"]).mean()
    assert roots.to_dict() == {"AM": 0, "PM": 1}
    chain = quotes[quotes["expiry"] == "2018-11-14"]
    assert 100 * fit_density(chain, method="svi").vol == pytest.approx(21.30, rel=0.1)
