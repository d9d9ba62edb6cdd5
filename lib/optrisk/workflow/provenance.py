"""What a result was made with."""

import json
import platform
import subprocess
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from optrisk.io.atomic import PathLike

LIBRARIES = ["numpy", "scipy", "pandas", "pyarrow", "duckdb", "numba", "cvxopt", "statsmodels"]
LIBRARIES += ["linearmodels", "arch", "scikit-learn", "matplotlib", "snakemake", "optrisk"]


def commit(root: Path) -> str:
    """The commit of the checkout at `root`, or of the git URL that the package came from."""
    if (root / ".git").exists():
        describe = ["git", "describe", "--always", "--abbrev=12", "--dirty= with local changes"]
        try:
            return subprocess.run(describe, cwd=root, capture_output=True, text=True).stdout.strip()
        except FileNotFoundError:
            return "unknown: git is not installed"
    for package in metadata.distributions(name="optrisk"):
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        if "vcs_info" in origin:
            return origin["vcs_info"]["commit_id"][:12]
    return "none: not run from git"


def provenance(
    settings: Mapping[str, Any],
    commit: str,
    reader_notes: Iterable[PathLike],
    downloads: Iterable[PathLike],
) -> dict[str, str]:
    """`reader_notes` are files of sentences on users' quotes; `downloads` list those from WRDS."""
    notes = [line for file in reader_notes for line in Path(file).read_text("utf-8").splitlines()]
    entries = [entry for file in downloads for entry in json.loads(Path(file).read_bytes())]
    facts = {
        "Source": settings["source"],
        "Files": ", ".join(settings["files"]["quotes"]) if settings["source"] == "files" else "",
        "On reading": " ".join(dict.fromkeys(notes)),
        "Downloaded": ", ".join(sorted({entry["downloaded"][:10] for entry in entries})),
        "Seed": str(settings["seed"]),
        "Commit": commit,
        "Versions": _versions(),
        "Built": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
    }
    return {name: fact for name, fact in facts.items() if fact}


def _versions() -> str:
    found = [(name, next(iter(metadata.distributions(name=name)), None)) for name in LIBRARIES]
    listed = [f"{name} {package.version}" for name, package in found if package]
    return ", ".join([f"Python {platform.python_version()}", *listed])
