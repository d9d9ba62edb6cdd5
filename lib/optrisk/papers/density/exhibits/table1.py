"""Table 1: the options in the sample, by firm size."""

import numpy as np
import pandas as pd

from optrisk.errors import InsufficientData
from optrisk.papers.density.panels.controls import log_market_value
from optrisk.papers.density.panels.keys import KEYS
from optrisk.papers.density.panels.option_statistics import SIDES
from optrisk.papers.exhibit import Table, table_frame
from optrisk.stats.sorts import buckets

SIZES = ["Small", "Small-Medium", "Medium-Large", "Large"]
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
