"""Tables 6 and 9: alphas of the managed portfolios."""

import pandas as pd

from optrisk.report.exhibit import Table, table_frame
from optrisk.studies.ipca_paper.alphas import conditional_alphas, unconditional_alphas
from optrisk.studies.ipca_paper.exhibits.notes import levered_note, newey_west_note, sample_note
from optrisk.studies.ipca_paper.models import Models


def table6(models: Models, max_factors: int, target_volatility: float) -> Table:
    """Mean absolute alphas under each restricted model."""
    fits = models.restricted(max_factors)
    alphas = {
        "Unconditional": {
            name: unconditional_alphas(fit.managed, fit.factors, target_volatility, lags=0)
            for name, fit in fits.items()
        },
        "Conditional": {
            name: conditional_alphas(fit, target_volatility, lags=0) for name, fit in fits.items()
        },
    }
    lines = [
        ("", kind, "mean absolute alpha", {k: a["alpha"].abs().mean() for k, a in by_model.items()})
        for kind, by_model in alphas.items()
    ]
    notes = [sample_note(models.characteristics), levered_note(target_volatility)]
    return Table("IPCA Portfolio Alphas", table_frame(lines), notes, {"": ".2%"})


def table9(
    models: Models,
    observed: pd.DataFrame,
    factors: int,
    target_volatility: float,
    newey_west_lags: int,
) -> Table:
    """Each managed portfolio's mean residual under IPCA and under instrumented FFCBS6."""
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
        "Managed Portfolio Alphas - IPCA vs. Observable Factors",
        table_frame([("", row, "value", values) for row, values in results.iterrows()]),
        notes,
        {"": ".2f", **{f"{name}: alpha": ".1%" for name in fits}},
    )
