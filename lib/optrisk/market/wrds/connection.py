"""One connection to WRDS: a single attempt to log in, and queries streamed in pieces."""

import io
import os
import socket
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import psycopg
import pyarrow as pa
import pyarrow.csv
from psycopg import sql

from optrisk.errors import OptriskError
from optrisk.market.wrds.catalogue import Raw, kind_of
from optrisk.market.wrds.raw import schema_of

PIECE_BYTES = 32_000_000
LOGIN_SECONDS = 120  # Time to answer a Duo prompt.

_PASSWORD_FILE = r"%APPDATA%\postgresql\pgpass.conf" if os.name == "nt" else "~/.pgpass"
_SQL_TYPES = {"date": "date", "text": "text", "number": "float8"}
_SESSION = (
    "SET DateStyle = ISO; SET extra_float_digits = 3; SET client_encoding = UTF8; "
    "SET default_transaction_read_only = on"
)
_OUT_OF_REACH = (
    psycopg.errors.InsufficientPrivilege,
    psycopg.errors.UndefinedTable,
    psycopg.errors.InvalidSchemaName,
)


class DownloadError(OptriskError):
    """WRDS refused or broke off a download."""


def log_in(server: Mapping[str, Any], run: str, record: Path) -> psycopg.Connection:
    """Connect, unless `record` shows that another job of this `run` has failed to.

    Repeated failures, unanswered Duo prompts among them, can lock a WRDS account.
    """
    if record.exists() and record.read_text() == run:
        raise DownloadError("Logging in to WRDS failed earlier in this run, and is not retried.")
    record.write_text(run)
    try:
        connection = psycopg.connect(
            host=server["host"],
            hostaddr=_one_address(server["host"]),
            port=server["port"],
            dbname=server["database"],
            user=server["user"],
            sslmode=server["sslmode"],
            gssencmode="disable",
            connect_timeout=LOGIN_SECONDS,
            keepalives_idle=60,
            autocommit=True,
        )
        connection.execute(_SESSION)
    except (psycopg.Error, OSError) as error:
        raise DownloadError(
            f"Logging in to {server['host']} failed, and is not retried: {_first_line(error)}\n"
            f"Check wrds.user, and that {_PASSWORD_FILE} is readable by you alone and has the line "
            f"{server['host']}:{server['port']}:{server['database']}:USER:PASSWORD"
        ) from None
    record.unlink()
    return connection


def stream(
    connection: psycopg.Connection,
    raw: Raw,
    table: tuple[str, str],
    year: int | None,
    secids: Sequence[int] | None,
) -> Iterator[pa.Table]:
    """The rows of `table`, a schema and name, for a year and these securities or for all."""
    name = ".".join(table)
    try:
        with connection.cursor() as cursor:
            cursor.execute(sql.SQL("SELECT * FROM {} LIMIT 0").format(sql.Identifier(*table)))
            present = {column.name for column in cursor.description or ()}
            with cursor.copy(_query(raw, table, present, year, secids)) as rows:
                yield from _pieces(rows, schema_of(raw))
    except _OUT_OF_REACH as error:
        raise DownloadError(
            f"WRDS does not let you read {name}: {_first_line(error)}. Check that your "
            f"subscription covers it, or name another schema as wrds.schemas.{raw.schema}. "
            "wrds.without and wrds.stocks leave out what a study can do without (see docs/wrds.md)."
        ) from None
    except psycopg.Error as error:
        raise DownloadError(
            f"The download of {name} broke off: {_first_line(error)}\n"
            "Run again; finished downloads are kept."
        ) from None


def _query(
    raw: Raw,
    table: tuple[str, str],
    present: set[str],
    year: int | None,
    secids: Sequence[int] | None,
) -> sql.Composed:
    selected = []
    for column in raw.columns:
        found = [sql.Identifier(name) for name in raw.spellings(column) if name in present]
        if not found and column in raw.required.split():
            raise DownloadError(f"{'.'.join(table)} has no column {column}.")
        cast = sql.SQL(_SQL_TYPES[kind_of(column)])
        selected.append(sql.SQL("{}::{}").format(found[0] if found else sql.NULL, cast))
    conditions: list[sql.Composable] = [sql.SQL("true")]
    if raw.dated_by and not raw.year_in_name:
        ends = f"{year}-01-01", f"{year}-12-31"
        conditions.append(
            sql.SQL("{} BETWEEN {} AND {}").format(sql.Identifier(raw.dated_by), *ends)
        )
    if secids is not None:
        listed = sql.SQL(", ").join(map(sql.Literal, secids))
        conditions.append(sql.SQL("secid IN ({})").format(listed))
    return sql.SQL("COPY (SELECT {} FROM {} WHERE {}) TO STDOUT (FORMAT csv)").format(
        sql.SQL(", ").join(selected), sql.Identifier(*table), sql.SQL(" AND ").join(conditions)
    )


def _pieces(rows: psycopg.Copy, schema: pa.Schema) -> Iterator[pa.Table]:
    text = bytearray()
    for row in rows:  # PostgreSQL sends each row as one message.
        text += row
        if len(text) >= PIECE_BYTES:
            yield _parse(text, schema)
            text = bytearray()
    if text:
        yield _parse(text, schema)


def _parse(text: bytearray, schema: pa.Schema) -> pa.Table:
    return pyarrow.csv.read_csv(
        io.BytesIO(text),
        pyarrow.csv.ReadOptions(column_names=schema.names, use_threads=False),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True),
    )


def _one_address(host: str) -> str:
    """Given a name, psycopg would repeat a refused login at each of its addresses."""
    addresses = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return str(min(addresses, key=lambda address: address[0] != socket.AF_INET)[4][0])


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
