"""`optrisk run`: the workflow, in the current folder."""

import os
import sys
from pathlib import Path

from optrisk.io.source_hash import PACKAGE


def workflow_folder() -> Path:
    """Where the Snakefile is: inside an installed package, or at the top of a checkout."""
    packaged = PACKAGE / "study"
    return packaged if (packaged / "Snakefile").exists() else PACKAGE.parents[1]


def command() -> None:
    """Run the study here, with ./config.yaml if there is one. Takes Snakemake's arguments."""
    arguments = sys.argv[sys.argv.index("run") + 1 :]
    snakefile = str(workflow_folder() / "Snakefile")
    snakemake = [sys.executable, "-m", "snakemake", f"--snakefile={snakefile}", *arguments]
    os.execv(sys.executable, snakemake)
