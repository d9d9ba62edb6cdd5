"""The controls in each column of the paper's regressions, and the rows that have them."""

from collections.abc import Sequence

import pandas as pd

from optrisk.errors import InsufficientData
from optrisk.papers.density.panels.keys import KEYS
from optrisk.stats.linear import complete_rows, residuals_on

_FIRM = ["beta", "coskew", "size"]
# The cumulative controls of each column; in this order they are Models 1 to 5.
CONTROLS = {
    "Option": [],
    "Firm-chara": _FIRM,
    "BKM*": [*_FIRM, "ivol_orth", "iskew", "ikurt"],
    "Idiosyn*": [*_FIRM, "ivol_orth", "iskew", "ikurt", "idiovol_orth", "idioskew"],
    "Raw": [*_FIRM, "ivol", "iskew", "ikurt", "idiovol", "idioskew"],
}
CONTROL_LABELS = {
    "beta": "Beta",
    "coskew": "Coskew",
    "size": "Size",
    "ivol": "Ivol",
    "ivol_orth": "Ivol⊥",
    "iskew": "Iskew",
    "ikurt": "Ikurt",
    "idiovol": "Idiovol",
    "idiovol_orth": "Idiovol⊥",
    "idioskew": "Idioskew",
}

_SOURCES = {
    "size": "shares in the prices table",
    **dict.fromkeys(
        ["beta", "coskew", "idiovol", "idioskew"],
        "a trailing year of daily returns, for the stock and for the index (in the prices table "
        "or the index_close series)",
    ),
}


def weekly_models(measure: str) -> dict[str, list[str]]:
    """The regressors in each column of Tables 2-4 and 6-8."""
    stock = f"stock_{measure}"
    return {
        "Option": [measure],
        "Stock": [stock],
        "Option+Stock": [measure, stock],
        **{column: [measure, *controls] for column, controls in CONTROLS.items() if controls},
    }


def orthogonal_note(label: str, by_stock: bool, usual: str) -> str:
    """What ⊥ means, where `usual` says within what the residuals are otherwise taken."""
    start = f"Ivol⊥ and Idiovol⊥ are residuals on the implied {label}"
    if by_stock:
        return f"{start} over each stock's whole history, and so look ahead."
    return (
        f"{start} {usual}. So Idiosyn* fits exactly as Raw does, and its {label} also takes the "
        "effect of the volatility that moves with it."
    )


def regression_sample(
    panel: pd.DataFrame, required: Sequence[str], x: Sequence[str], by: str | None = None
) -> pd.DataFrame:
    """The rows that have `required` and `x`.

    A regressor such as `ivol_orth` is made here, as the residual of `ivol` on the first regressor
    in this same sample, pooled or within each `by`.
    """
    raw = {name: name.removesuffix("_orth") for name in x}
    columns = list(dict.fromkeys([*required, *raw.values()]))
    sample = complete_rows(panel[[*KEYS, *columns]], columns)
    if sample.empty:
        absent = [name for name in columns if panel[name].isna().all()] or columns
        sources = dict.fromkeys(_SOURCES[name] for name in absent if name in _SOURCES)
        raise InsufficientData(
            f"The regression needs stocks with {', '.join(absent)}; no row has that."
            + "".join(f" It takes {source}." for source in sources)
        )
    groups = None if by is None else sample[by]
    return sample.assign(
        **{
            name: residuals_on(sample[source], sample[x[0]], groups)
            for name, source in raw.items()
            if name != source
        }
    )
