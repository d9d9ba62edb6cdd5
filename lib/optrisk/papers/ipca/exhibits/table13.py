"""Table 13: which characteristics matter."""

import pandas as pd

from optrisk.papers.exhibit import Table, table_frame
from optrisk.papers.ipca.exhibits.notes import SCHEME_LABELS, SCHEMES, sample_note
from optrisk.papers.ipca.models import Frames, Models
from optrisk.papers.ipca.specifications import CONSTANT


def table13(stored: Frames, factors: int, bootstrap_draws: int, seed: int, jobs: int) -> Table:
    """The change in total R² without each row of Γβ, and the test that the row is zero."""
    models = Models.from_frames(stored)
    fit = models.fit(factors)
    names = [name for name in models.instruments if name != CONSTANT]
    wild, package = (
        fit.test_characteristics(names, bootstrap_draws, seed, scheme=scheme, jobs=jobs)
        for scheme in SCHEME_LABELS
    )
    columns = {
        "Reduction R² total": -wild["r2_reduction"],
        "Wβ p-value": wild["pvalue"],
        "Authors' scheme": package["pvalue"],
        "Reduction after a refit": -wild["statistic"],
    }
    results = pd.DataFrame(columns).sort_values("Reduction R² total")
    notes = [
        sample_note(models.characteristics),
        f"The restricted model with {factors} factors; {bootstrap_draws:,} draws. {SCHEMES}",
        "The first reduction sets a row of loadings to zero and keeps the rest, as in the paper. "
        "Among nearly collinear characteristics that overstates what each adds: the last column "
        "fits the model again without it. The first p-value tests that loss, and the authors' the "
        "row's sum of squares.",
    ]
    return Table(
        table_frame([("", name, "value", values) for name, values in results.iterrows()]),
        notes,
        {"Reduction R² total": ".2%", "Reduction after a refit": ".2%"},
    )
