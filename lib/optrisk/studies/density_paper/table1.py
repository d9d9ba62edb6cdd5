"""Table 1: the options in the sample, by firm size."""

import numpy as np
import pandas as pd

from optrisk.density.barone_adesi import minimum_alphas
from optrisk.density.batch import Chains
from optrisk.errors import InsufficientData
from optrisk.report.exhibit import Table, table_frame
from optrisk.stats.sorts import buckets
from optrisk.studies.density_paper.horizon import KEYS
from optrisk.studies.density_paper.panels.controls import log_market_value

SIZES = ["Small", "Small-Medium", "Medium-Large", "Large"]
SIDES = ["Call", "Put", "Overall"]
ROWS = {
    "contracts": "Average number of contracts",
    "days": "Average time-to-maturity",
    "lowest": "Minimum moneyness",
    "median": "Median moneyness",
    "highest": "Maximum moneyness",
    "mean": "Mean moneyness",
    "volume": "Mean option volume",
    "open_interest": "Mean option open interest",
    "alpha": "Minimum α",
    "log_volume": "Mean stock volume",
    "size": "Mean firm size",
}


def option_statistics(quotes: pd.DataFrame, index: str | None) -> pd.DataFrame:
    """For each stock, date and `side`: the statistics of each chain, averaged over maturities."""
    quotes = quotes[quotes["underlying"] != index].reset_index(drop=True)
    chains = Chains.from_frame(quotes)
    contracts = quotes[["volume", "open_interest"]].assign(
        moneyness=quotes["strike"] / quotes["spot"], chain=chains.chain_of_quote
    )
    calls, puts, overall = (
        rows.groupby("chain").agg(
            contracts=("moneyness", "size"),
            lowest=("moneyness", "min"),
            median=("moneyness", "median"),
            highest=("moneyness", "max"),
            mean=("moneyness", "mean"),
            volume=("volume", "mean"),
            open_interest=("open_interest", "mean"),
        )
        for rows in (contracts[chains.is_call], contracts[~chains.is_call], contracts)
    )
    puts["alpha"] = minimum_alphas(chains)[puts.index]
    overall["days"] = (chains.keys["expiry"] - chains.keys["date"]).dt.days
    sides = [
        statistics.join(chains.keys[KEYS]).assign(side=side)
        for side, statistics in zip(SIDES, [calls, puts, overall], strict=True)
    ]
    return pd.concat(sides).groupby([*KEYS, "side"], as_index=False).mean()


def table1(options: pd.DataFrame, prices: pd.DataFrame) -> Table:
    """Means over the stock-months of each size quartile; `options` is `option_statistics`."""
    traded = prices["volume"].where(prices["volume"] > 0)
    firms = prices[KEYS].assign(size=log_market_value(prices), log_volume=np.log(traded))
    offered = options[KEYS].drop_duplicates()
    firms = offered.merge(firms, on=KEYS).dropna(subset="size")
    firms = firms[firms.groupby("date")["size"].transform("size") >= len(SIZES)]
    if firms.empty:
        raise InsufficientData(
            f"Size quartiles need a month end on which {len(SIZES)} stocks have option chains, "
            "and a close and shares in the prices table."
        )
    firms["quartile"] = buckets(firms["size"], firms["date"], len(SIZES))
    sample = options.merge(firms, on=KEYS)
    sample.loc[sample["side"] != "Overall", ["size", "log_volume"]] = np.nan
    columns = [f"{size}: {side}" for size in SIZES for side in SIDES]
    label = sample["quartile"].map(dict(enumerate(SIZES, 1))) + ": " + sample["side"]
    means = sample.groupby(label)[list(ROWS)].mean().reindex(columns)
    counts = label[sample["side"] == "Overall"].value_counts()
    lines = [("", row, "mean", means[name].to_dict()) for name, row in ROWS.items()]
    return Table(
        "Summary statistics for stock options",
        table_frame([*lines, ("", "Firm-month obs.", "count", counts.to_dict())]),
        notes=[
            "Statistics of each month-end chain, averaged over maturities and then over the "
            "stock-months in each of that month's size quartiles. Moneyness is strike over spot, "
            "and maturity is in calendar days. Minimum α is the smallest probability that the "
            "quoted puts reach. Stock volume (shares) and firm size (thousands) are in logarithms.",
            f"Stock-months left out for lack of a size quartile: {len(offered) - len(firms):,}.",
        ],
        formats={"count": ",.0f", ROWS["alpha"]: ".2%", "": ".2f"},
    )
