import itertools

import pytest

from optrisk.io.source_hash import PACKAGE, dependencies, source_hash


@pytest.fixture
def script(tmp_path):
    numbers = itertools.count()

    def write(text):
        path = tmp_path / f"script{next(numbers)}.py"
        path.write_text(text)
        return path

    return write


@pytest.mark.parametrize(
    ("code", "follows", "leaves"),
    [
        ("from optrisk.stats import mmqr", "stats/machado_silva.py", "stats/garch.py"),
        ("from optrisk import stats", "stats/machado_silva.py", "stats/garch.py"),
        ("import optrisk.density", "density/single.py", "density/methods/svi.py"),
        ("from optrisk.factors import reduce_panel", "factors/panel.py", "factors/forecast.py"),
        ("from optrisk.stats import garch", "stats/garch.py", "stats/machado_silva.py"),
        ("def f():\n from optrisk.density.pit import CLIP", "density/pit.py", "stats/garch.py"),
        (
            "if TYPE_CHECKING:\n import optrisk.stats.garch\nelse:\n import optrisk.density.pit",
            "density/pit.py",
            "stats/garch.py",
        ),
    ],
)
def test_imports_are_followed_lazy_ones_too_and_no_further(script, code, follows, leaves):
    found = dependencies([script(code)])
    assert PACKAGE / follows in found
    assert PACKAGE / leaves not in found


def test_only_what_runs_counts(script):
    plain = source_hash([script("def f(x):\n    return x + 1\n")])
    worded = '"""A module."""\n\n\ndef f(x):  # Why.\n    """Add one."""\n    return (x+1)\n'
    assert source_hash([script(worded)]) == plain
    assert source_hash([script("def f(x):\n    return x + 2\n")]) != plain
    assert source_hash([script("NOTE = 'a'")]) != source_hash([script("NOTE = 'b'")])


def test_a_users_module_brings_those_beside_it(tmp_path):
    (tmp_path / "own").mkdir()
    files = {"mine.py": "import numpy, own.first", "own/first.py": "from . import second"}
    files |= {"own/second.py": "def broken(:", "unused.py": ""}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    found = dependencies([tmp_path / "mine.py"], tmp_path)
    assert found == {tmp_path / name for name in files if name != "unused.py"}
