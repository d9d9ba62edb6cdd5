"""Only our own files are replaced, leftovers go, and a full disk is named."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from optrisk.errors import InputError
from optrisk.io.atomic import atomic, write_text
from optrisk.io.output_folder import OutputFiles
from optrisk.io.scratch import remove_unfinished
from optrisk.io.storage import write_csv, write_parquet
from support.full_disk import files_limited_to

FILES = OutputFiles(["a.csv", "b.parquet"], recognises=lambda path: False)
SMALL = pd.DataFrame({"x": [1.0, 2.0]})
LARGE = pd.DataFrame({"x": np.random.default_rng(0).random(20_000)})


def write(folder, a=SMALL, b=SMALL):
    with FILES.replacing(folder) as new:
        write_csv(a, new / "a.csv")
        write_parquet(b, new / "b.parquet")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_our_files_are_replaced_wherever_the_folder_is_moved(tmp_path):
    write(tmp_path / "out")
    write((tmp_path / "out").rename(tmp_path / "moved"), a=LARGE)
    assert len(pd.read_csv(tmp_path / "moved/a.csv")) == len(LARGE)


@pytest.mark.parametrize(
    ("name", "replace"),
    [
        ("a.csv", lambda path: path.write_text(path.read_text().replace("2", "3"))),
        ("b.parquet", lambda path: (SMALL * 2).to_parquet(path)),
        ("a.csv", lambda path: path.symlink_to(path.rename(path.with_name("kept.csv")))),
        ("a.csv", lambda path: path.unlink() or path.symlink_to("nowhere")),
        ("a.csv", lambda path: path.unlink() or path.mkdir()),
    ],
)
def test_a_file_of_ours_that_the_user_replaced_is_theirs(tmp_path, name, replace):
    write(tmp_path)
    replace(tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{name}, which optrisk did not write.*another --out"):
        write(tmp_path, LARGE, LARGE)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_an_input_is_kept_even_if_we_wrote_it(tmp_path, link):
    write(tmp_path)
    link(tmp_path / "input.csv", tmp_path / "a.csv")
    with pytest.raises(InputError, match=r"input\.csv, which is the same file as .*a\.csv"):
        FILES.prepare(tmp_path, [tmp_path / "input.csv"])


def test_a_stop_between_the_record_and_the_file_leaves_the_earlier_file_ours(tmp_path):
    write(tmp_path)
    rename = Path.replace

    def records_only(path, target):
        return rename(path, target) if target.suffix == ".sha256" else sys.exit()

    with mock.patch.object(Path, "replace", records_only), pytest.raises(SystemExit):
        write(tmp_path, LARGE, LARGE)
    FILES.prepare(tmp_path)


def test_a_killed_runs_leftovers_go_and_a_live_runs_stay(tmp_path):
    killed = (
        "import os, sys; from optrisk.io.atomic import atomic\n"
        "with atomic(sys.argv[1]) as partial: partial.touch(); os.kill(os.getpid(), 9)"
    )
    done = subprocess.run([sys.executable, "-c", killed, tmp_path / "a.csv"])
    assert done.returncode == -signal.SIGKILL and list(tmp_path.glob(".a.csv.*.partial"))
    (tmp_path / ".b.parquet.0ld_r3le.partial").mkdir()  # The first release took no lock.
    (tmp_path / ".users-notes.partial").mkdir()
    with atomic(tmp_path / "live.csv") as partial:
        partial.write_text("whole")
        FILES.prepare(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"live.csv", ".users-notes.partial"}


def test_without_locks_only_old_leftovers_go(tmp_path):
    no_locks = mock.patch("fcntl.flock", side_effect=OSError(errno.ENOSYS, "no locks"))
    with no_locks, atomic(tmp_path / "live.csv") as partial:
        partial.touch()
        old = tmp_path / "2005/.old.csv.abcdefgh.partial/.lock"
        write_text("", old)
        os.utime(old, (0, 0))
        remove_unfinished(tmp_path, deep=True)
    assert {path.name for path in tmp_path.rglob("*")} == {"live.csv", "2005"}


@pytest.mark.parametrize(("name", "frames"), [("a.csv", [LARGE]), ("b.parquet", [-SMALL, LARGE])])
def test_a_full_disk_names_the_file_and_keeps_all_earlier_output(tmp_path, name, frames):
    write(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(OSError) as caught, files_limited_to(20_000):
        write(tmp_path, *frames)
    assert str(caught.value).startswith(f"Could not write {tmp_path / name}: ")
    assert contents(tmp_path) == before
