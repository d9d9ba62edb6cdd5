"""Table B.3: nested sets of characteristics."""

import pandas as pd

from optrisk.errors import InsufficientData
from optrisk.papers.exhibit import Line, Table, table_frame
from optrisk.papers.ipca.exhibits.notes import R2_LABELS, RESTRICTIONS, UNCENTRED
from optrisk.papers.ipca.requirements import MIN_PERIODS
from optrisk.papers.ipca.specifications import BASELINE, NESTED, SPECIFICATIONS


def table_b3(performance: pd.DataFrame, max_factors: int) -> Table:
    """The four R² as the characteristics enter one by one."""
    if len(performance) < (wanted := 2 * max_factors * len(NESTED)):
        raise InsufficientData(
            f"Needs {wanted} models, and the sample carries {len(performance)}: it takes at least "
            f"{MIN_PERIODS} months of calls and puts of several maturities."
        )
    ordered = performance.sort_values(["intercept", "latent"], ascending=[False, True])
    lines: list[Line] = []
    for name in NESTED:
        included = SPECIFICATIONS[name].characteristics
        marks = {column: float(column in included) for column in (*BASELINE, "volga")}
        for model in ordered[ordered["specification"] == name].to_dict("records"):
            row = f"K={model['latent']}, {RESTRICTIONS[model['intercept']]}"
            r2 = {label: model[column] for column, label in R2_LABELS.items()}
            lines.append((", ".join(included), row, "value", r2 | marks))
    notes = [f"{UNCENTRED} x marks managed portfolios, and 1 a characteristic that is included."]
    formats = {"": ".0f", **dict.fromkeys(R2_LABELS.values(), ".2%")}
    return Table(table_frame(lines), notes, formats)
