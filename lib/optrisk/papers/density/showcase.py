"""The stocks that Figure 3 and Table 22 show."""

from collections.abc import Mapping, Sequence

import pandas as pd

NO_SECTOR = "Stocks"


def showcase(
    observed: pd.Series,
    sectors: pd.DataFrame | None,
    tickers: Mapping[str, Sequence[str]],
    sectors_shown: int = 4,
    stocks_per_sector: int = 4,
) -> dict[str, list[str]]:
    """Tickers by heading: `tickers` if given, else those that occur most often in `observed`.

    The choice never looks at a result. Ties go by name.
    """
    if tickers:
        return {heading: list(names) for heading, names in tickers.items()}
    counts = observed.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    known = {} if sectors is None else dict(sectors[["underlying", "sector"]].dropna().to_numpy())
    if not counts.index.isin(list(known)).any():
        return {NO_SECTOR: sorted(counts.index[: sectors_shown * stocks_per_sector])}
    leaders = counts.groupby(known).head(stocks_per_sector).groupby(known)
    largest = leaders.sum().nlargest(sectors_shown).index
    return {sector: sorted(leaders.groups[sector]) for sector in sorted(largest)}
