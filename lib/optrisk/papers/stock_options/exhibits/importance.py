"""Which characteristics matter: for the options' risk, and for their mean returns."""

from optrisk.errors import InsufficientData, OptriskError
from optrisk.factors.fit import fit_ipca
from optrisk.papers.exhibit import Line, Table, table_frame
from optrisk.papers.ipca.models import Frames
from optrisk.papers.stock_options.exhibits import notes
from optrisk.papers.stock_options.measures import groups_of, labels_of
from optrisk.papers.stock_options.panels.models import reduced
from optrisk.stats.fama_macbeth import fama_macbeth

LOSS, LOSS_P = "Loadings: R² lost", "Loadings: p-value"
SLOPE, SLOPE_T, SLOPE_P = "Mean return: High-Low", "Mean return: t", "Mean return: p-value"


def importance_table(
    sample: Frames,
    factors: int,
    first_window_months: int,
    newey_west_lags: int,
    bootstrap_draws: int,
    seed: int,
    jobs: int,
) -> Table:
    ranks, left_out = notes.ranks_of(sample, first_window_months)
    names = list(labels_of(ranks))
    try:
        fit = fit_ipca(reduced(ranks), factors=factors)
        tests = fit.test_characteristics(names, bootstrap_draws, seed, jobs=jobs)
    except OptriskError as error:
        raise InsufficientData(f"This sample cannot carry {factors} factors. {error}") from None
    lines: list[Line] = []
    for group, members in groups_of(ranks).items():
        for name, label in members.items():
            slope = fama_macbeth(ranks, "ret", [name], lags=newey_west_lags).estimates.loc[name]
            values = {LOSS: tests.loc[name, "r2_reduction"], LOSS_P: tests.loc[name, "pvalue"]}
            values |= {SLOPE: slope["coefficient"], SLOPE_T: slope["t"], SLOPE_P: slope["p"]}
            lines.append((group, label, "value", values))
    explained = [
        f"{notes.OURS} {notes.RETURNS} There are {notes.span(ranks)}.",
        f"Loadings: the fall in total R² when a characteristic's loadings on {factors} factors are "
        f"set to zero, and the test that they are zero, from {bootstrap_draws:,} draws of the wild "
        "bootstrap. All other characteristics stay in the model.",
        "Mean return: the Fama-MacBeth slope on that characteristic's rank alone, which is the "
        f"monthly return of the highest rank less the lowest, before costs ({newey_west_lags} "
        "Newey-West lags). No p-value allows for the number of tests.",
        *left_out,
    ]
    return Table(table_frame(lines), explained, {LOSS: ".2%", SLOPE: ".2%", SLOPE_T: ".2f"})
