"""Time oipd on the chains in a CSV file. This runs in oipd's own environment and fetches nothing.

Prints each chain's processor seconds, as JSON; null where oipd fails.
"""

import contextlib
import json
import sys
import time
import warnings

import pandas as pd
from oipd import MarketInputs, ProbCurve, ProbSurface
from oipd.core.errors import CalculationError


def seconds(quotes: pd.DataFrame, surface: bool) -> float | None:
    first = quotes.iloc[0]
    market = MarketInputs(
        risk_free_rate=first["rate"],
        risk_free_rate_mode="continuous",
        valuation_date=first["date"],
        underlying_price=first["spot"],
    )
    chain = quotes[["strike", "expiry", "bid", "ask"]].assign(
        option_type=quotes["type"].map({"C": "call", "P": "put"}),
        last_price=(quotes["bid"] + quotes["ask"]) / 2,
    )
    start = time.process_time()
    try:
        if surface:
            fitted = ProbSurface.from_chain(chain, market)
            for when in (30 / 365, *fitted.expiries):
                with contextlib.suppress(CalculationError):  # It keeps the time that it took.
                    fitted.quantile(0.1, t=when)
        else:
            ProbCurve.from_chain(chain, market).quantile(0.1)
    except Exception as error:
        print(f"oipd failed on {first['underlying']}: {error}", file=sys.stderr)
        return None
    return time.process_time() - start


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    table = pd.read_csv(sys.argv[1], parse_dates=["date", "expiry"])
    chains = [chain for _, chain in table.groupby("chain")]
    warm_up = chains[0][chains[0]["expiry"] == chains[0]["expiry"].max()]
    seconds(warm_up, surface=False)  # Neither side is charged for its first call.
    print(json.dumps([seconds(chain, "surface" in sys.argv[2:]) for chain in chains]))
