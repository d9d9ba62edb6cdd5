"""Table 2 and its variants, Tables B.1, B.2 and B.4: how well IPCA fits."""

import pandas as pd

from optrisk.papers.exhibit import Line, Table, table_frame
from optrisk.papers.ipca.exhibits.notes import (
    R2_FORMATS,
    R2_PLACES,
    RESTRICTIONS,
    SCHEME_LABELS,
    SCHEMES,
    UNCENTRED,
    sample_note,
)
from optrisk.papers.ipca.models import Frames, Models


def performance_table(
    stored: Frames, max_factors: int, bootstrap_draws: int = 0, seed: int = 0, jobs: int = 1
) -> Table:
    """The four R², with and without an intercept. With draws, also the test of Γα = 0."""
    models = Models.from_frames(stored)
    r2 = {
        intercept: pd.DataFrame(
            {f"K={k}": models.fit(k, intercept).r2 for k in range(1, max_factors + 1)}
        )
        for intercept in RESTRICTIONS
    }
    lines: list[Line] = [
        (panel, f"{row}, {restriction}", "R²", r2[intercept].loc[name])
        for name, (panel, row) in R2_PLACES.items()
        for intercept, restriction in RESTRICTIONS.items()
    ]
    notes = [f"{sample_note(models.characteristics)} {UNCENTRED}"]
    if bootstrap_draws:
        lines += _alpha_tests(models, max_factors, bootstrap_draws, seed, jobs)
        notes.append(f"{bootstrap_draws:,} draws. {SCHEMES}")
    return Table(table_frame(lines), notes, R2_FORMATS)


def _alpha_tests(models: Models, max_factors: int, draws: int, seed: int, jobs: int) -> list[Line]:
    fits = {f"K={k}": models.fit(k, intercept=True) for k in range(1, max_factors + 1)}
    return [
        (
            "Panel C: Bootstrap Test (H0: Γα = 0)",
            "Wα p-value",
            label,
            {
                k: fit.test_alpha(draws, seed, scheme=scheme, jobs=jobs).pvalue
                for k, fit in fits.items()
            },
        )
        for scheme, label in SCHEME_LABELS.items()
    ]
