"""Labels and sentences that several exhibits share."""

import pandas as pd

from optrisk.factors.bootstrap import Scheme

R2_LABELS = {
    "total": "R² total",
    "predictive": "R² pred",
    "managed_total": "R² total, x",
    "managed_predictive": "R² pred, x",
}
R2_PLACES = {
    "total": ("Panel A: Individual Options", "R² total"),
    "predictive": ("Panel A: Individual Options", "R² pred"),
    "managed_total": ("Panel B: Managed Portfolios", "R² total"),
    "managed_predictive": ("Panel B: Managed Portfolios", "R² pred"),
}
RESTRICTIONS = {False: "Γα = 0", True: "Γα ≠ 0"}
R2_FORMATS = {"": ".2%", "p": ".1%", "No. Obs": ",.0f"}
SCHEME_LABELS: dict[Scheme, str] = {"wild": "p", "package": "p (authors' scheme)"}
OPTION_FACTORS = {"level": "Level", "slope": "Maturity Slope", "skew": "Moneyness Skew"}
UNCENTRED = "Every R² is uncentred."
SCHEMES = (
    "The bootstrap gives each period its own residual with a random sign. The authors' package "
    "instead draws another period's residual times an unscaled t(5). In simulations its alpha test "
    "rejects too rarely, and its test of a characteristic too rarely for some and too often for "
    "others."
)


def sample_note(options: pd.DataFrame) -> str:
    dates = options["date"]
    return (
        f"{len(options):,} hedged returns in {dates.nunique():,} periods, formed from "
        f"{dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}."
    )


def newey_west_note(lags: int) -> str:
    return f"t-statistics use Newey-West errors with {lags} lags."


def levered_note(volatility: float) -> str:
    return f"Annual alphas of portfolios levered to {volatility:.0%} annual volatility."
