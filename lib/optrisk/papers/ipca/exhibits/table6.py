"""Table 6: the managed portfolios' mean absolute alphas."""

from optrisk.papers.exhibit import Table, table_frame
from optrisk.papers.ipca.exhibits.alphas import conditional_alphas, unconditional_alphas
from optrisk.papers.ipca.exhibits.notes import levered_note, sample_note
from optrisk.papers.ipca.models import Frames, Models


def table6(stored: Frames, max_factors: int, target_volatility: float) -> Table:
    """Mean absolute alphas under each restricted model."""
    models = Models.from_frames(stored)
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
    return Table(table_frame(lines), notes, {"": ".2%"})
