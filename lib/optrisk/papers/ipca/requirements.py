"""What the exhibits need of the sample, with messages that say so."""

from collections.abc import Sequence

import pandas as pd

from optrisk.errors import InsufficientData

MIN_PERIODS = 12

_OPEN_INTEREST = "open interest (or the setting ipca.factor_weights: equal)"
_SOURCES = {
    "bab": _OPEN_INTEREST,
    "straddle": f"one-month straddles and {_OPEN_INTEREST}",
    "level": "options with an absolute delta of 0.4 to 0.5",
    "slope": "options of one month and of 7 to 12 months",
    "skew": "calls and puts with an absolute delta of 0.1 to 0.2",
    **dict.fromkeys(["mktrf", "smb", "hml"], "the factors series"),
    "umd": "the momentum series",
    "intermediary": "the intermediary series",
    "recession": "the recession series",
    **dict.fromkeys(["vix", "vix_change", "vix_jump"], "the vix series"),
    **dict.fromkeys(["index_return", "variance_change"], "daily closes of the index"),
}


def require_periods(count: int, least: int = MIN_PERIODS) -> None:
    if count == 0:
        raise InsufficientData(
            "Needs daily quotes of the index's monthly options, with a dividend yield or with "
            "calls and puts at the same strikes. No return is left; ipca/samples/ counts what "
            "each filter dropped."
        )
    if count < least:
        raise InsufficientData(
            f"Needs {least} periods of index option returns, and the sample has {count}."
        )


def require_observed(
    observed: pd.DataFrame, names: Sequence[str], least: int = MIN_PERIODS
) -> pd.DataFrame:
    """The named columns of the observed factors by date, if enough months have all of them."""
    require_periods(len(observed), least)
    chosen = observed.set_index("date")[list(names)]
    if (complete := len(chosen.dropna())) < least:
        counts = chosen.count()
        scarce = counts[counts < least] if counts.min() < least else counts[counts < len(chosen)]
        causes = "; ".join(
            f"{name} has {n} and needs {_SOURCES[name]}" for name, n in scarce.items()
        )
        raise InsufficientData(
            f"Needs {least} months with every factor, and the sample has {complete}: {causes}."
        )
    return chosen
