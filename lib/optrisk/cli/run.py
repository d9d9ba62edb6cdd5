"""`optrisk run`: the workflow, in the current folder."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from typer import echo

from optrisk.errors import InputError
from optrisk.io.source_hash import PACKAGE

USAGE = """\
Usage: optrisk run [TARGET]... [OPTIONS]

  Run the study here, with ./config.yaml if there is one. With no target, build every exhibit that
  the source can supply, and results/report.html.

Options:
  -j N                   Use N cores.
  -n                     Show what would run, and run nothing.
  --configfile FILE      Override settings from a file. `optrisk config` prints them all.
  --config KEY=VALUE...  Override settings, as in density.method=joint. Put targets before it.
  Any other option is Snakemake's; see `snakemake --help`.

Targets, with the default settings. A table also comes as .tex, and a figure as .png and .csv."""
_SETTING = re.compile(r"([A-Za-z_][\w-]*\w)((?:\.[\w-]+)*)=(.*)", re.DOTALL)


def workflow_folder() -> Path:
    """Where the Snakefile is: inside an installed package, or at the top of a checkout."""
    packaged = PACKAGE / "study"
    return packaged if (packaged / "Snakefile").exists() else PACKAGE.parents[1]


def command() -> None:
    """Run the study here, with ./config.yaml if there is one. Takes Snakemake's arguments."""
    arguments = sys.argv[sys.argv.index("run") + 1 :]
    if {"-h", "--help"} & set(arguments):
        echo("\n".join([USAGE, *_targets()]))
        return
    arguments = list(with_nested_settings(arguments))
    snakefile = str(workflow_folder() / "Snakefile")
    snakemake = [sys.executable, "-m", "snakemake", f"--snakefile={snakefile}", *arguments]
    if os.name == "nt":  # There, execv returns to the shell at once and loses the exit code.
        sys.exit(subprocess.call(snakemake))
    os.execv(sys.executable, snakemake)


def with_nested_settings(arguments: list[str]) -> Iterator[str]:
    """Snakemake takes no dotted key, so `--config a.b=1` becomes `--config a={"b": "1"}`."""
    is_setting = False
    for argument in arguments:
        if joined := re.fullmatch(r"(--config=|-C)(.+)", argument, re.DOTALL):
            yield joined[1] + _nested(joined[2])
            is_setting = False
        elif argument.startswith("-"):
            yield argument
            is_setting = argument in ("--config", "-C")
        else:
            yield _nested(argument) if is_setting else argument


def _nested(setting: str) -> str:
    import yaml

    parts = _SETTING.fullmatch(setting)
    if not parts:
        raise InputError(
            f"--config takes KEY=VALUE, such as density.method=joint, not {setting!r}. Put targets "
            "before --config."
        )
    section, path, text = parts.groups()
    if not path:
        return setting
    if text in ("", "null", "~"):  # Within a section, Snakemake would pass these on as text.
        raise InputError(f"--config cannot empty {section}{path}. Make it null in a --configfile.")
    try:
        value = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError:
        value = text
    for key in reversed(path.split(".")[1:]):
        value = {key: value}
    return f"{section}={json.dumps(value, ensure_ascii=False)}"


def _targets() -> Iterator[str]:
    from optrisk.papers.catalogues import all_exhibits
    from optrisk.papers.entry import ENDINGS
    from optrisk.workflow.schema import checked_settings

    config = checked_settings({})
    exhibits = all_exhibits(config)
    files = {
        name: f"{config['results']}/{name}{ENDINGS[exhibit.kind][0]}"
        for name, exhibit in exhibits.items()
    }
    panel = f"{config['results']}/horizons/joint.csv"
    width = max(map(len, [panel, *files.values()]))
    for part, names in groupby(exhibits, lambda name: exhibits[name].part):
        yield f"\n{part}"
        yield from (f"  {files[name]:{width}}  {exhibits[name].title}" for name in names)
    yield "\nOnly on request; also as .parquet, and for any other method with a density"
    yield f"  {panel:{width}}  Daily metrics and bands at the maturities of density.horizons"
