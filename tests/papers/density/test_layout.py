"""What all exhibits share: the paper's layout, their labels, and a reason if they lack data."""

import pandas as pd
import pytest

from optrisk.errors import InsufficientData
from support.planted_density import (
    LABELS,
    Study,
    earnings_files,
    monthly_files,
    option_files,
    weekly_files,
)
from support.workflow import ROOT

PRINTED = ROOT / "lib" / "optrisk" / "report" / "published"
FILES = {
    "options": option_files(2005),
    "weekly": weekly_files(),
    "monthly": monthly_files(),
    "earnings": earnings_files(),
}
KINDS = {  # The files on which each exhibit rests.
    "table1": "options",
    **{f"table{number}": "weekly" for number in range(2, 9)},
    **{f"table{number}": "monthly" for number in range(9, 22)},
    **dict.fromkeys(["table22", "table23"], "earnings"),
    "figure4": "weekly",
    **dict.fromkeys(["figure5", "figure6", "figure7"], "monthly"),
}
TABLES = [f"table{number}" for number in range(1, 24) if number != 22]  # With printed numbers.
# These differ from an earlier table only in their measure.
REPEATS = {f"table{number}" for number in (3, 4, 7, 8, 10, 11, 12, 13, 14, 16, 17)}


def cases(names, slow):
    return [pytest.param(n, marks=[pytest.mark.slow] if n in slow else []) for n in names]


@pytest.fixture(scope="module")
def study_of(tmp_path_factory):
    """The paper's methods and settings, on an exhibit's files or on their first `rows`."""
    studies = {}

    def study(name, rows=None):
        kind = KINDS[name]
        if (kind, rows) not in studies:
            files = {file: frame.sort_index().iloc[:rows] for file, frame in FILES[kind].items()}
            config = {"density": {"methods": list(LABELS)}, "years": [2005, 2005]}
            studies[kind, rows] = Study(tmp_path_factory.mktemp(kind), files, **config)
        return studies[kind, rows]

    return study


@pytest.mark.parametrize(
    "name", cases(TABLES, slow=REPEATS | {"table2", "table5", "table15", "table23"})
)
def test_every_printed_cell_has_ours_in_the_same_order(study_of, name):
    ours = study_of(name).table(name)
    printed = pd.read_csv(PRINTED / f"{name}.csv", dtype={"panel": str})
    printed = printed.fillna({"panel": ""}).set_index(ours.index.names)
    assert list(ours.columns) == list(printed.columns)
    assert [line for line in ours.index if line in printed.index] == list(printed.index)
    assert not (printed.notna() & ours.loc[printed.index].isna()).any(axis=None)


@pytest.mark.parametrize("rows", [pytest.param(0, marks=pytest.mark.slow), 3])
@pytest.mark.parametrize("name", cases(KINDS, slow=REPEATS))
def test_too_little_data_says_what_is_needed(study_of, name, rows):
    study = study_of(name, rows)
    if (name, rows) == ("table18", 3):  # One stock can be described, but not correlated.
        assert (study.table(name).xs("Months left out", level="row") == 3).all(axis=None)
    else:
        with pytest.raises(InsufficientData, match="need"):
            study.exhibit(name)


@pytest.mark.parametrize("as_published", [False, True])
def test_an_exhibit_says_if_it_is_as_published(tmp_path, as_published):
    study = Study(tmp_path, FILES["monthly"], as_published=as_published)
    source = "simulated, as published" if as_published else "simulated"
    assert set(study.exhibit("table18")["source"]) == {source}
    labels = [label.partition(":")[0] for label in study.about("table18")["labels"]]
    assert labels == ["Simulated data", "As published"][: 1 + as_published]
    assert ("As published" in study.make("results/table18.tex").read_text("utf-8")) == as_published
