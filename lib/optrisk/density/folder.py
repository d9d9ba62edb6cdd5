"""The folder of results: its tables, its curves and its record of the fit, written and read."""

import json
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from optrisk.density.columns import DENSITY_SCHEMA, HORIZON_DENSITY_SCHEMA, QUOTE_SCHEMA
from optrisk.density.folder_files import RECORD
from optrisk.errors import InputError
from optrisk.io.atomic import write_text
from optrisk.io.storage import FORMAT_VERSION, parquet_writer, read_parquet, without_apostrophes
from optrisk.market.tables import to_arrow

TABLES = ["metrics.csv", "skipped.csv", "horizons.csv", "events.csv"]
# These grow with the curves' points and with the quotes, so the commands never hold them whole.
BULKY = {
    "densities.parquet": DENSITY_SCHEMA,
    "horizons.parquet": HORIZON_DENSITY_SCHEMA,
    "fitted_quotes.parquet": QUOTE_SCHEMA,
}
_WORDS = ["underlying", "settlement", "method", "quality", "reason"]
_DATES = ["date", "expiry", "earnings_date"]
_KINDS = dict.fromkeys(_WORDS, pa.string()) | dict.fromkeys(_DATES, pa.timestamp("us"))


def spooled(
    parts: Iterable[Mapping[str, pd.DataFrame]], folder: Path
) -> Generator[dict[str, pd.DataFrame]]:
    """Write the bulky frames of each part as it comes, and yield the others."""
    writers = {}
    with ExitStack() as files:
        for part in parts:
            for name in part.keys() & BULKY:
                if name not in writers:
                    writers[name] = files.enter_context(parquet_writer(folder / name, BULKY[name]))
                writers[name].write_table(to_arrow(part[name], BULKY[name]))
            yield {name: frame for name, frame in part.items() if name not in BULKY}
            del part  # Before the next is fitted.


def write_record(record: dict[str, Any], folder: Path) -> None:
    write_text(json.dumps({"format": FORMAT_VERSION, **record}, indent=1) + "\n", folder / RECORD)


def read_record(folder: Path) -> dict[str, Any] | None:
    """Version 0.1.0 wrote none."""
    if not (folder / RECORD).exists():
        return None
    record = json.loads((folder / RECORD).read_text(encoding="utf-8"))
    if record["format"] > FORMAT_VERSION:
        raise InputError(f"{folder} was written by a later optrisk; upgrade to read it.")
    return record


def read_results(path: Path) -> pd.DataFrame:
    """One of `TABLES`, with each number and name as it was before it was written."""
    cells = csv.ConvertOptions(column_types=_KINDS, null_values=[""], strings_can_be_null=True)
    with reading(path):
        # Arrow rounds each number correctly, which not every version of pandas does.
        read = csv.read_csv(path, None, csv.ParseOptions(newlines_in_values=True), cells)
        kinds = [(name, _KINDS.get(name, pa.float64())) for name in read.column_names]
        table = read.cast(pa.schema(kinds)).to_pandas()
    words = {name: without_apostrophes(table[name]) for name in _WORDS if name in table}
    names = without_apostrophes(table.columns.to_series()).tolist()
    return table.assign(**words).set_axis(names, axis=1)


def read_bulky(path: Path, keys: pd.DataFrame | None = None) -> pd.DataFrame:
    """With `keys`, only the rows whose values occur in each of its columns."""
    filters = None if keys is None else [(k, "in", keys[k].unique().tolist()) for k in keys]
    with reading(path):
        return read_parquet(path, filters=filters)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        problem = "is missing" if isinstance(error, FileNotFoundError) else "is damaged or changed"
        raise InputError(f"{path} {problem}. Restore it, or fit the quotes again.") from error
