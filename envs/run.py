"""Set up a pinned environment in .venv, then build the study or run the tests.

python3 envs/run.py study [SNAKEMAKE ARGUMENTS]
python3 envs/run.py test [PYTEST ARGUMENTS]
python3 envs/run.py setup
"""

import compileall
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / "python")
PINS = ROOT / "envs" / "requirements.txt"
MODULES = {
    "study": ["snakemake", "--cores=all"],
    "test": ["pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"],
}


def set_up() -> None:
    """Install the pins and this checkout, unless that is done for these pins and this place."""
    wanted = PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)
    stamp = VENV / f"installed-{hashlib.sha256(wanted).hexdigest()[:16]}"
    if stamp.exists():
        return
    print(f"Installing pinned packages in {VENV}", flush=True)
    venv.create(VENV, with_pip=True, clear=True, symlinks=os.name != "nt")
    install = [PYTHON, "-m", "pip", "install", "--quiet", "--no-deps"]
    subprocess.run([*install, "--requirement", PINS, "--editable", ROOT], check=True)
    # pip leaves an editable package uncompiled, and the study starts hundreds of short jobs.
    compileall.compile_dir(ROOT / "lib", quiet=1)
    stamp.touch()


def main(command: str = "", *arguments: str) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("optrisk needs Python 3.11 or newer.")
    if command not in (*MODULES, "setup"):
        sys.exit(__doc__)
    try:
        set_up()
    except subprocess.CalledProcessError:
        sys.exit("Setting up .venv failed; the cause is printed above.")
    if command == "setup":
        return 0
    path = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", "")])
    call = [PYTHON, "-m", *MODULES[command], *arguments]
    return subprocess.run(call, cwd=ROOT, env=os.environ | {"PATH": path}).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
