"""The cache and the compiler's pipeline rest on private parts of numba; these tests guard them."""

import os
import subprocess
import sys
import time

import pytest

from optrisk.numerics import kernel_cache

MODULE = """
from optrisk.numerics.compiled import kernel

@kernel
def double(x):
    return 2 * x
"""
CALL = "from sample import double; print(double(21), int(bool(double.stats.cache_misses)))"
FIT = """
import hashlib, sys
import pandas as pd
from optrisk.density import fit_density
fit = fit_density(pd.read_csv(sys.argv[1]), sys.argv[2])
print(hashlib.sha256(fit.x.tobytes() + fit.pdf.tobytes()).hexdigest())
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "sample.py").write_text(MODULE)

    def python(code=CALL, *arguments, **environment):
        """With `CALL`: the kernel's answer, and 1 if it had to be compiled."""
        environment = os.environ | {"OPTRISK_CACHE": str(tmp_path / "cache")} | environment
        command = [sys.executable, "-B", "-c", code, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    return python


@pytest.mark.slow
def test_a_comment_keeps_the_compiled_code_and_an_edit_does_not(run, tmp_path):
    assert run() == "42 1"
    (tmp_path / "sample.py").write_text('"""Words."""\n# More.\n' + MODULE)
    assert run() == "42 0"
    (tmp_path / "sample.py").write_text(MODULE.replace("2 * x", "3 * x"))
    assert run() == "63 1"


@pytest.mark.slow
def test_each_processor_and_numba_version_has_its_own_code(run, tmp_path):
    other_version = "import numba; numba.__version__ += '.1'; " + CALL
    assert [run(), run(NUMBA_CPU_NAME="generic"), run(other_version)] == ["42 1"] * 3
    assert [run(), run(NUMBA_CPU_NAME="generic")] == ["42 0"] * 2
    assert len(list((tmp_path / "cache").iterdir())) == 3


@pytest.mark.slow
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_truncated_file_is_compiled_again(run, tmp_path, share):
    run()
    for file in (tmp_path / "cache").rglob("*.kernel"):
        os.truncate(file, int(share * file.stat().st_size))
    assert [run(), run()] == ["42 1", "42 0"]


@pytest.mark.slow
def test_a_file_with_damaged_machine_code_is_compiled_again(run, tmp_path):
    run()
    for file in (tmp_path / "cache").rglob("*.kernel"):
        content = file.read_bytes()
        file.write_bytes(content[:100] + bytes(500) + content[600:])
    assert run() == "42 1"


def test_only_our_own_unused_folders_are_pruned(tmp_path):
    files = {"old": "f.kernel", "released": "a/f.nbi", "recent": "f.kernel", "users": "thesis.tex"}
    for name, file in files.items():
        folder = tmp_path / f"{name}-{'0a' * 8}"
        (folder / file).parent.mkdir(parents=True)
        (folder / file).touch()
        used = time.time() - 86_400 * (29 if name == "recent" else 31)
        os.utime(folder, (used, used))
    kernel_cache._prune(tmp_path)
    assert {folder.name.split("-")[0] for folder in tmp_path.iterdir()} == {"recent", "users"}


@pytest.mark.slow
def test_fresh_cached_and_partly_cached_kernels_give_the_same_bits(run, tmp_path, request):
    fit = FIT, request.config.rootpath / "docs/examples/quotes.csv", "cgp"
    fresh, cached = run(*fit), run(*fit)
    callers = list((tmp_path / "cache").glob("*cgp.[fp]*/*.kernel"))
    for file in callers:
        file.unlink()
    assert callers
    assert fresh == cached == run(*fit)


@pytest.mark.slow
def test_a_process_says_once_that_it_compiles(run):
    code = "import sys; sys.stderr = sys.stdout; from sample import double; double(1); double(1.5)"
    assert run(code).count("Compiling") == 1
    assert run(code) == ""


@pytest.mark.slow
def test_a_second_process_compiles_for_the_first_even_without_a_cache_folder(run, tmp_path):
    (tmp_path / "ahead.py").write_text("from sample import double\ndef work(): double(21)")
    code = (
        "import ahead, joblib, os, sys; from optrisk.numerics import second_process as second; "
        "joblib.cpu_count = lambda: 2; sys.path.append(os.getcwd()); "
    )
    helped = code + "second.finish(second.start(ahead.work)); " + CALL
    assert run(helped, OPTRISK_CACHE=str(tmp_path / "sample.py" / "no folder")) == "42 0"
    assert run(code + "sys.executable += '.gone'; print(second.start(ahead.work))") == "None"
