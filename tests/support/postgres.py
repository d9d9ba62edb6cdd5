"""A PostgreSQL server on loopback, and a relay to it that counts connections and can cut one."""

import contextlib
import math
import os
import re
import select
import shutil
import socket
import subprocess
import tempfile
import threading
from pathlib import Path

import psycopg
import pytest
from psycopg import sql

LOOPBACK = "127.0.0.1"
_BYTES_BEFORE_CUT = 200_000
_SQL_TYPES = {"f": "double precision", "i": "double precision", "M": "date"}


def _binaries():
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    if not any(found):
        report = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        report("PostgreSQL's initdb is not installed; on Debian, apt-get install postgresql")
    return Path(next(filter(None, found))).resolve().parent


@contextlib.contextmanager
def running_server():
    """Yield the port, and an administrator's connection. Other users need their password."""
    binaries = _binaries()
    user = "nobody" if os.geteuid() == 0 else None  # initdb refuses root.
    with tempfile.TemporaryDirectory(prefix="optrisk-postgres-") as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [binaries / program, "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "--no-sync", "--no-locale", "-EUTF8", "-Uadmin", "--auth-host=scram-sha-256")
        with socket.create_server((LOOPBACK, 0)) as probe:
            port = probe.getsockname()[1]
        options = f"-h {LOOPBACK} -p {port} -k {folder} -F -c datestyle=SQL,DMY"
        call("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "-o", options)
        try:
            login = {"host": folder, "port": port, "user": "admin", "dbname": "postgres"}
            with psycopg.connect(**login, autocommit=True) as admin:
                yield port, admin
        finally:
            call("pg_ctl", "stop", "--mode=immediate")


def load(admin, name, frame):
    """Create the table `name`, as in schema.table, with the rows of `frame`."""
    schema, table = sql.Identifier(name.split(".")[0]), sql.Identifier(*name.split("."))
    columns = sql.SQL(", ").join(
        sql.SQL("{} {}").format(sql.Identifier(column), sql.SQL(_SQL_TYPES.get(dtype.kind, "text")))
        for column, dtype in frame.dtypes.items()
    )
    admin.execute(sql.SQL("CREATE SCHEMA IF NOT EXISTS {}").format(schema))
    admin.execute(sql.SQL("CREATE TABLE {} ({})").format(table, columns))
    with admin.cursor().copy(sql.SQL("COPY {} FROM STDIN (FORMAT csv)").format(table)) as copy:
        copy.write(frame.to_csv(index=False, header=False))


class Relay:
    """Stands before the server. It hangs up in mid-answer to a query that matches `cut_during`."""

    def __init__(self, server_port):
        self.connections, self.sent, self.cut_during = 0, b"", None
        self._server_port = server_port
        self._listener = socket.create_server((LOOPBACK, 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self.connections += 1
                threading.Thread(target=self._pass_on, args=[client], daemon=True).start()

    def _pass_on(self, client):
        left = math.inf
        server = socket.create_connection((LOOPBACK, self._server_port))
        with client, server, contextlib.suppress(OSError):
            while left > 0:
                ready = select.select([client, server], [], [])[0][0]
                if not (data := ready.recv(65_536)):
                    return
                if ready is server:
                    left -= len(data)
                    client.sendall(data)
                else:
                    self.sent += data
                    if self.cut_during and re.search(self.cut_during, data):
                        left = _BYTES_BEFORE_CUT
                    server.sendall(data)
