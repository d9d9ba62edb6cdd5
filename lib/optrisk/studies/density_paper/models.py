"""What the paper's regressions share: their columns of controls, labels and layout."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import pandas as pd

from optrisk.density.registry import METHODS
from optrisk.errors import FitError, InsufficientData
from optrisk.report.exhibit import Table
from optrisk.stats.linear import complete_rows, residuals_on
from optrisk.studies.density_paper.horizon import KEYS

Line = tuple[str, str, str, Mapping[str, float]]  # Panel, row, statistic, values by column.
Name = TypeVar("Name")
Result = TypeVar("Result")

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
TAIL_MEASURES = {"var": "VaR", "es": "ES", "lpm": "LPM"}
MOMENT_PREDICTORS = {"skew": "Skew", "dvol": "ΔVol", "avar": "AVAR"}
FORMATS = {"count": ",.0f", "share": ".2%", "": ".4f"}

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


def join(panel: pd.DataFrame, *others: pd.DataFrame) -> pd.DataFrame:
    """`panel` with the columns of `others`, matched by stock and date; it keeps all its rows."""
    for other in others:
        panel = panel.merge(other, how="left", on=KEYS, validate="many_to_one")
    return panel.sort_values(KEYS, ignore_index=True)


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


def estimate_each(
    names: Iterable[Name], estimate: Callable[[Name], Result]
) -> tuple[dict[Name, Result], list[str]]:
    """The results that the data allow, and notes on those they do not. With none, say why."""
    results: dict[Name, Result] = {}
    failures: dict[str, list[Name]] = {}
    for name in names:
        try:
            results[name] = estimate(name)
        except (InsufficientData, FitError) as error:
            failures.setdefault(str(error), []).append(name)
    if not results:
        raise InsufficientData(next(iter(failures), "The sample has no stocks."))
    return results, [
        f"Not estimated: {'; '.join(map(_spelt, failed))}. {reason}"
        for reason, failed in failures.items()
    ]


def _spelt(name: object) -> str:
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def coefficient_lines(
    estimates: Mapping[str, pd.DataFrame], labels: Mapping[str, str], panel: str = ""
) -> list[Line]:
    """For each regressor in `labels`, a line for each statistic in the columns' estimates."""
    statistics = next(iter(estimates.values())).columns
    return [
        (panel, label, statistic, values)
        for name, label in labels.items()
        for statistic in statistics
        if (values := {c: e.at[name, statistic] for c, e in estimates.items() if name in e.index})
    ]


def summary_lines(summaries: Mapping[str, Mapping[str, float]], panel: str = "") -> list[Line]:
    """A line for each entry of the columns' summaries. R¹ and R² are shares, the rest counts."""
    return [
        (panel, row, "share" if row.endswith(("R¹", "R²")) else "count", values.to_dict())
        for row, values in pd.DataFrame(summaries).iterrows()
    ]


def in_order(frame: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    """A table's frame with exactly these columns of numbers, empty where not estimated."""
    return frame.reindex(columns=[*frame.columns[:3], *columns])


def lettered(position: int, title: str) -> str:
    """A panel's label, such as "A: Technology"."""
    return f"{chr(ord('A') + position % 26)}: {title}"


def naming(table: Table, method: str) -> Table:
    """The table, with the density method behind it in its title."""
    return replace(table, title=f"{table.title} ({METHODS[method].label})")
