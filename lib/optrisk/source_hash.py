"""A hash of a source file and all the package code that it imports.

Snakemake and numba each watch only the file they run, so both would reuse stale results after
an edit to a module that the file imports. This hash tells them apart.
"""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def source_hash(files: Iterable[Path]) -> str:
    """Hash the bytes of `files` and of their dependencies, wherever the package is installed."""
    digests = sorted(hashlib.sha256(path.read_bytes()).digest() for path in dependencies(files))
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]


def dependencies(files: Iterable[Path]) -> set[Path]:
    """`files` and every module of the package that they import, directly or not."""
    found: set[Path] = set()
    waiting = list(files)
    while waiting:
        path = waiting.pop()
        if path not in found:
            found.add(path)
            waiting.extend(_imported_files(path))
    return found


def module_files(name: str) -> list[Path]:
    """The package's files that importing `name` runs: each parent's `__init__`, then its own."""
    top, *parts = name.split(".")
    if top != PACKAGE.name:
        return []
    stems = [PACKAGE.joinpath(*parts[:depth]) for depth in range(len(parts) + 1)]
    files = (path for stem in stems for path in (stem / "__init__.py", stem.with_suffix(".py")))
    return [path for path in files if path.is_file()]


@cache
def _imported_files(path: Path) -> frozenset[Path]:
    if path.suffix != ".py":
        return frozenset()
    names = _imported_names(ast.parse(path.read_bytes(), str(path)), path)
    return frozenset(file for name in names for file in module_files(name))


def _imported_names(node: ast.AST, path: Path) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        folder = path.parents[node.level - 1].relative_to(PACKAGE.parent) if node.level else Path()
        base = ".".join([*folder.parts, *filter(None, [node.module])])
        yield from (f"{base}.{alias.name}" for alias in node.names)
    elif not isinstance(node, ast.expr) and not _is_for_type_checkers(node):
        for child in ast.iter_child_nodes(node):
            yield from _imported_names(child, path)


def _is_for_type_checkers(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
