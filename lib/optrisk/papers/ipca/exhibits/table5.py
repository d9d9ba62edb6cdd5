"""Table 5: IPCA against observable factors and static principal components."""

from functools import partial

import pandas as pd

from optrisk.papers.exhibit import Table, table_frame
from optrisk.papers.ipca.exhibits.notes import R2_LABELS, UNCENTRED, sample_note
from optrisk.papers.ipca.models import OBSERVABLE_MODELS, Frames, Models
from optrisk.papers.ipca.panels.characteristics import KEYS
from optrisk.stats.pca import fit_pca

_PCA = "Panel C: Principal Components Analysis"


def table5(
    stored: Frames, observed: pd.DataFrame, max_factors: int, pca_min_observations: int
) -> Table:
    """The four R² of restricted IPCA, of instrumented observable factors, and of PCA."""
    models = Models.from_frames(stored)
    observable = {name: models.observable(observed, name) for name in OBSERVABLE_MODELS}
    by_contract = models.characteristics.pivot(index="date", columns=KEYS[1:], values="ret")
    latent = range(1, max_factors + 1)
    of_contracts = partial(fit_pca, by_contract, min_observations=pca_min_observations)
    contracts = [of_contracts(factors=k) for k in latent]
    filled = pd.DataFrame({f"K={k}": of_contracts(factors=k, zero_filled=True).r2 for k in latent})
    portfolios = [
        fit_pca(models.panel.managed, factors=k).r2.add_prefix("managed_") for k in latent
    ]
    panels = {
        "Panel A: IPCA": {name: fit.r2 for name, fit in models.restricted(max_factors).items()},
        "Panel B: Observable Factors - With Instruments": {
            name: fit.r2 for name, fit in observable.items()
        },
        _PCA: {
            f"K={k}": pd.concat([fit.r2, managed])
            for k, fit, managed in zip(latent, contracts, portfolios, strict=True)
        },
    }
    lines = [
        (panel, label, "R²", {column: r2[name] for column, r2 in columns.items()})
        for panel, columns in panels.items()
        for name, label in R2_LABELS.items()
    ]
    lines += [(_PCA, f"{R2_LABELS[name]}, zero-filled", "R²", r2) for name, r2 in filled.iterrows()]
    months = ", ".join(f"{len(fit.periods)}" for fit in observable.values())
    notes = [
        f"{sample_note(models.characteristics)} {UNCENTRED} x marks managed portfolios.",
        f"Panel B's models use the months that have their factors: {months}.",
        f"Panel C fits the {contracts[0].nobs:,} returns of contracts with at least "
        f"{pca_min_observations} months, with a small ridge penalty. Each contract has its own "
        "betas and lives through few months, so the total R² is high. The zero-filled rows count "
        "a missing return as zero in the fit, and judge the same returns. On a long sample they "
        "give the paper's pattern, although it names alternating least squares.",
    ]
    return Table(table_frame(lines), notes, {"": ".2%"})
