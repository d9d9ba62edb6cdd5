"""The numbers that the papers print, in the shape of our tables."""

from pathlib import Path
from typing import IO

import pandas as pd

from optrisk.papers.exhibit import LABELS

PUBLISHED = Path(__file__).with_name("published")


def read_numbers(file: Path | IO[bytes]) -> pd.DataFrame:
    """An exhibit's CSV. Labels stay text, even a stock called NA or 7203."""
    labels = [*LABELS, "underlying"]
    numbers = pd.read_csv(
        file, dtype=dict.fromkeys(labels, str), keep_default_na=False, na_values=""
    )
    return numbers.fillna(dict.fromkeys(labels, ""))


def printed_table(name: str) -> pd.DataFrame | None:
    path = PUBLISHED / f"{name}.csv"
    return read_numbers(path) if path.exists() else None
