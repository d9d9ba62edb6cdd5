"""Table 5: IPCA against observable factors and static principal components."""

import pandas as pd

from optrisk.papers.exhibit import Table, table_frame
from optrisk.papers.ipca.exhibits.notes import R2_LABELS, UNCENTRED, sample_note
from optrisk.papers.ipca.models import OBSERVABLE_MODELS, Frames, Models
from optrisk.papers.ipca.panels.characteristics import KEYS
from optrisk.stats.pca import fit_pca


def table5(
    stored: Frames, observed: pd.DataFrame, max_factors: int, pca_min_observations: int
) -> Table:
    """The four R² of restricted IPCA, of instrumented observable factors, and of PCA."""
    models = Models.from_frames(stored)
    observable = {name: models.observable(observed, name) for name in OBSERVABLE_MODELS}
    by_contract = models.characteristics.pivot(index="date", columns=KEYS[1:], values="ret")
    latent = range(1, max_factors + 1)
    contracts = [
        fit_pca(by_contract, factors=k, min_observations=pca_min_observations) for k in latent
    ]
    portfolios = [
        fit_pca(models.panel.managed, factors=k).r2.add_prefix("managed_") for k in latent
    ]
    panels = {
        "Panel A: IPCA": {name: fit.r2 for name, fit in models.restricted(max_factors).items()},
        "Panel B: Observable Factors - With Instruments": {
            name: fit.r2 for name, fit in observable.items()
        },
        "Panel C: Principal Components Analysis": {
            f"K={k}": pd.concat([fit.r2, managed])
            for k, fit, managed in zip(latent, contracts, portfolios, strict=True)
        },
    }
    lines = [
        (panel, label, "R²", {column: r2[name] for column, r2 in columns.items()})
        for panel, columns in panels.items()
        for name, label in R2_LABELS.items()
    ]
    months = ", ".join(f"{len(fit.periods)}" for fit in observable.values())
    notes = [
        f"{sample_note(models.characteristics)} {UNCENTRED} x marks managed portfolios.",
        f"Panel B's models use the months that have their factors: {months}.",
        f"Panel C fits the {contracts[0].nobs:,} returns of contracts with at least "
        f"{pca_min_observations} months, with a small ridge penalty. K betas for so few returns a "
        "contract overfit, so its R² for individual options are not comparable with Panel A's.",
    ]
    return Table(table_frame(lines), notes, {"": ".2%"})
