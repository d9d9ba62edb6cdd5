"""The folder of downloads, which only ever grows.

Snakemake deletes a rule's outputs before running it again, so no download is an output. A job
fetches what the folder lacks, and its output is a listing of the files that hold what it needs.
"""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import psycopg
import pyarrow.parquet as pq
from filelock import FileLock

from optrisk.io.atomic import PathLike
from optrisk.io.scratch import remove_unfinished
from optrisk.io.storage import parquet_writer
from optrisk.market.wrds.catalogue import RAW, Raw, parts_of
from optrisk.market.wrds.connection import log_in, stream
from optrisk.market.wrds.raw import schema_of
from optrisk.market.wrds.securities import chosen

# A year of the S&P 500's options takes an hour or more. A cut costs only the file in hand.
OPTION_SECURITIES_PER_FILE = 100

_log = logging.getLogger(__name__)


class Request(NamedTuple):
    raw: Raw
    table: tuple[str, str]  # The schema and the name on the server.
    year: int | None
    secids: list[int] | None  # None asks for every row.


def requests_for(
    names: Iterable[str],
    years: list[int],
    securities: pd.DataFrame | None,
    schemas: Mapping[str, str],
    members_table: str | None,
) -> Iterator[Request]:
    """What converting `years` needs of the raw tables `names`."""
    for name in names:
        raw = RAW[name]
        secids = None
        if raw.scope and securities is not None:
            needed = (chosen(securities, raw.scope, year)["secid"] for year in years)
            secids = sorted({int(secid) for each in needed for secid in each})
        for year in parts_of(name, years):
            table = members_table if members_table and name == "dsp500list" else name
            table += str(year) if raw.year_in_name else ""
            yield Request(raw, (schemas[raw.schema], table), year, secids)


def download(
    requests: Iterable[Request], folder: PathLike, server: Mapping[str, Any], run: str
) -> list[dict[str, Any]]:
    """Fetch what `folder` lacks, and return the parts of a listing.

    Nothing connects unless something is missing, and only the holder of the folder's lock does.
    """
    root = Path(folder)
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / ".lock"), ExitStack() as stack:

        @cache
        def connection() -> psycopg.Connection:
            return stack.enter_context(closing(log_in(server, run, root / ".failed-login")))

        return [part for request in requests for part in _complete(request, root, connection)]


def _complete(
    request: Request, root: Path, connection: Callable[[], psycopg.Connection]
) -> list[dict[str, Any]]:
    folder = root / ".".join(request.table)
    if request.year and not request.raw.year_in_name:
        folder /= str(request.year)
    remove_unfinished(folder)
    held = partial(_held, folder, request)
    for secids in _missing(request, held()):
        _fetch(request._replace(secids=secids), folder, connection())
    return [
        {"table": request.raw.name, "year": request.year, "file": file}
        | {"source": origin["source"], "downloaded": origin["downloaded"]}
        for file, origin in held().items()
    ]


def _held(folder: Path, request: Request) -> dict[Path, dict[str, Any]]:
    """The files that hold some of the request, with the origin that each records."""
    origins = {
        file: json.loads(pq.read_schema(file).metadata[b"optrisk.download"])
        for file in sorted(folder.glob("*.parquet"))
    }
    return {
        file: origin
        for file, origin in origins.items()
        if request.secids is None or set(request.secids) & set(origin["secids"])
    }


def _missing(request: Request, held: Mapping[Path, Any]) -> Sequence[list[int] | None]:
    """The securities of each file that is still to be fetched."""
    if request.secids is None:
        return [] if held else [None]
    covered = {secid for origin in held.values() for secid in origin["secids"]}
    secids = sorted(set(request.secids) - covered)
    size = OPTION_SECURITIES_PER_FILE if request.raw.name == "opprcd" else len(secids) + 1
    return [secids[start : start + size] for start in range(0, len(secids), size)]


def _fetch(request: Request, folder: Path, connection: psycopg.Connection) -> None:
    now = datetime.now(UTC)
    origin = {
        "source": ".".join(request.table),
        "downloaded": now.isoformat(timespec="seconds"),
        "secids": request.secids,
    }
    # No two files of a folder share a security, so the first one makes the name unique.
    path = folder / f"{now:%Y-%m-%d}-{request.secids[0] if request.secids else 'all'}.parquet"
    schema = schema_of(request.raw).with_metadata({"optrisk.download": json.dumps(origin)})
    rows = 0
    with parquet_writer(path, schema) as writer:
        for piece in stream(connection, *request):
            writer.write_table(piece)
            rows += len(piece)
    _log.info("Downloaded %d rows into %s", rows, path)
