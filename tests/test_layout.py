"""The direction of imports, and other rules of docs/development.md."""

import ast
import graphlib
from collections import Counter
from pathlib import Path

import optrisk
from optrisk.io.source_hash import dependencies

PACKAGE = Path(optrisk.__file__).parent
# A package imports only those before it.
LAYERS = ["errors", "arrays", "io", "numerics", "pricing", "market", "options", "density"]
LAYERS += ["stats", "factors", "papers", "report", "workflow", "cli", "__main__"]
TREES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("*.py")
    if path.name != "__init__.py"
}


def imports(tree):
    """The modules of ours that are named anywhere: in functions and for type checkers too."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "Imports are absolute."
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return {name.removeprefix("optrisk.") for name in names if name.startswith("optrisk.")}


IMPORTS = {module: imports(tree) for module, tree in TREES.items()}


def package(module):
    return module.partition(".")[0]


def breaches(is_forbidden):
    return [(a, b) for a, imported in IMPORTS.items() for b in imported if is_forbidden(a, b)]


def test_a_package_imports_only_those_before_it():
    assert {package(module) for module in TREES} == set(LAYERS)
    assert not breaches(lambda a, b: LAYERS.index(package(a)) < LAYERS.index(package(b)))


def test_no_modules_import_each_other_in_a_circle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) >= set(TREES)


def test_the_estimators_for_any_data_know_nothing_of_options():
    options = {"pricing", "market", "options", "density"}
    assert not breaches(lambda a, b: package(a) in ("factors", "stats") and package(b) in options)


def test_papers_read_and_write_no_files():
    files = ("io.storage", "io.atomic", "io.table")
    assert not breaches(lambda a, b: package(a) == "papers" and b in files)


def test_no_two_classes_share_a_name():
    classes = (n for tree in TREES.values() for n in tree.body if isinstance(n, ast.ClassDef))
    counts = Counter(node.name for node in classes)
    assert [name for name, count in counts.items() if count > 1] == []


def test_the_studys_fits_are_not_rerun_for_pictures_or_interfaces():
    scripts = (Path(__file__).parents[1] / "scripts/densities").glob("*.py")
    used = {path.stem for path in dependencies(scripts) if path.parent.name == "density"}
    assert "fit" in used
    assert not used & {"fitting", "folder", "many", "plot", "plot_style", "result", "surface"}
