"""Table 9: each managed portfolio's alpha."""

import pandas as pd

from optrisk.papers.exhibit import Table, table_frame
from optrisk.papers.ipca.exhibits.alphas import conditional_alphas
from optrisk.papers.ipca.exhibits.notes import levered_note, newey_west_note
from optrisk.papers.ipca.models import Frames, Models


def table9(
    stored: Frames,
    observed: pd.DataFrame,
    factors: int,
    target_volatility: float,
    newey_west_lags: int,
) -> Table:
    """Each managed portfolio's mean residual under IPCA and under instrumented FFCBS6."""
    models = Models.from_frames(stored)
    fits = {"IPCA": models.fit(factors), "FFCBS6": models.observable(observed, "FFCBS6")}
    columns: dict[str, pd.Series] = {}
    for name, fit in fits.items():
        alphas = conditional_alphas(fit, target_volatility, newey_west_lags)
        columns |= {f"{name}: alpha": alphas["alpha"], f"{name}: t-stat": alphas["t"]}
    results = pd.DataFrame(columns)
    results.loc["Avg. Abs. Alpha"] = results.filter(like="alpha").abs().mean()
    notes = [
        f"IPCA has {factors} factors and {len(fits['IPCA'].periods)} months; FFCBS6 has "
        f"{len(fits['FFCBS6'].periods)} months.",
        f"{levered_note(target_volatility)} {newey_west_note(newey_west_lags)}",
    ]
    return Table(
        table_frame([("", row, "value", values) for row, values in results.iterrows()]),
        notes,
        {"": ".2f", **{f"{name}: alpha": ".1%" for name in fits}},
    )
