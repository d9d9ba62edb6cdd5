"""The dividends that could be expected on a date, from those paid by then."""

import numpy as np
import pandas as pd

HORIZON = pd.Timedelta(days=3 * 366)
SHORTEST_GAP = pd.Timedelta(days=28)
RECENT = 3  # Payments that set the usual amount and gap; their median ignores one special.


def expected_dividends(paid: pd.DataFrame, days: pd.DataFrame) -> pd.DataFrame:
    """`underlying, date, ex_date, amount`: a schedule for each `underlying, date` of `days`.

    The last payment repeats at the usual gap. Later rows of `paid` are never used, since their
    dates and amounts were not yet known. A stock with fewer than two payments, or one overdue by
    half a gap, gets no schedule, and its forward is left to put-call parity.
    """
    history = paid.groupby(["underlying", "ex_date"], as_index=False)["amount"].sum()
    stock = history["underlying"]
    gaps = history.groupby(stock)["ex_date"].diff().dt.days

    def usual(values: pd.Series) -> pd.Series:
        return values.groupby(stock).rolling(RECENT, min_periods=1).median().droplevel(0)

    history["gap"] = pd.to_timedelta(usual(gaps).round(), unit="D").clip(lower=SHORTEST_GAP)
    # After a cut or a split the last amount is the lower one, and the one that will repeat.
    history["amount"] = np.minimum(history["amount"], usual(history["amount"]))
    last = pd.merge_asof(
        days[["underlying", "date"]].drop_duplicates().sort_values("date"),
        history.sort_values("ex_date"),
        left_on="date",
        right_on="ex_date",
        by="underlying",
    )
    last = last[last["date"] - last["ex_date"] <= 1.5 * last["gap"]]
    schedule = last.loc[last.index.repeat((HORIZON // last["gap"]).astype(int))]
    due = schedule["ex_date"] + (schedule.groupby(level=0).cumcount() + 1) * schedule["gap"]
    schedule = schedule.assign(ex_date=np.maximum(due, schedule["date"] + pd.Timedelta(days=1)))
    return schedule[["underlying", "date", "ex_date", "amount"]].reset_index(drop=True)
