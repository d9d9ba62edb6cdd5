"""A hash of what a source file does, and of all the code of ours that it imports.

Snakemake and numba each watch only the file they run, so both would reuse stale results after
an edit to a module that the file imports. Comments, docstrings and layout do not count.
"""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

PACKAGE = Path(__file__).resolve().parents[1]
_HAS_DOCSTRINGS = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
_TYPE_CHECKING = ("TYPE_CHECKING", "typing.TYPE_CHECKING")


class _Code(NamedTuple):
    digest: bytes
    imports: tuple[tuple[int, str], ...]  # The number of leading dots, and the dotted name.


def source_hash(files: Iterable[Path], folder: Path | None = None) -> str:
    """Hash `files` and their dependencies, wherever the package is installed."""
    digests = sorted(_code(path).digest for path in dependencies(files, folder))
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]


def dependencies(files: Iterable[Path], folder: Path | None = None) -> set[Path]:
    """`files` and every module that they import, directly or not, from the package or `folder`."""
    found: set[Path] = set()
    waiting = list(files)
    while waiting:
        path = waiting.pop()
        if path not in found:
            found.add(path)
            for dots, name in _code(path).imports:
                waiting += (
                    _files(path.parents[dots - 1], name) if dots else module_files(name, folder)
                )
    return found


def module_files(name: str, folder: Path | None = None) -> tuple[Path, ...]:
    """The files, of the package or in `folder`, that importing `name` runs."""
    root = PACKAGE.parent if name.partition(".")[0] == PACKAGE.name else folder
    return _files(root, name) if root else ()


@cache
def _files(root: Path, name: str) -> tuple[Path, ...]:
    """Each parent's `__init__` and the module's own file, or the one behind a lazy export."""
    files: list[Path] = []
    parts = name.split(".")
    for part, following in zip(parts, [*parts[1:], "*"], strict=True):
        root /= part
        files += filter(Path.is_file, [root / "__init__.py", root.with_name(f"{part}.py")])
        if (stub := root / "__init__.pyi").is_file():
            exports = (export for _, export in _code(stub).imports)
            wanted = (e for e in exports if following in ("*", e.rpartition(".")[2]))
            files += (file for export in wanted for file in _files(root, export))
    return tuple(files)


@cache
def _code(path: Path) -> _Code:
    content = path.read_bytes()
    try:
        tree = ast.parse(content) if path.suffix in (".py", ".pyi") else None
    except SyntaxError:  # The job that imports it reports this.
        tree = None
    if tree is None:
        return _Code(hashlib.sha256(content).digest(), ())
    imports: list[tuple[int, str]] = []
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            imports += ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = f"{node.module}." if node.module else ""
            imports += ((node.level, base + alias.name) for alias in node.names)
        elif isinstance(node, _HAS_DOCSTRINGS):
            node.body = [line for line in node.body if not _is_docstring(line)]
    return _Code(hashlib.sha256(ast.dump(tree).encode()).digest(), tuple(imports))


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """`node` and the statements in it that can run, those inside functions too."""
    yield node
    children: Iterable[ast.AST] = ast.iter_child_nodes(node)
    if isinstance(node, ast.If) and ast.unparse(node.test) in _TYPE_CHECKING:
        children = node.orelse
    for child in children:
        if not isinstance(child, ast.expr):
            yield from _statements(child)
