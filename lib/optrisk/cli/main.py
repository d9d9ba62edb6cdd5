"""The `optrisk` command."""

import sys
from typing import Annotated

import typer

from optrisk.cli import config, ipca, plot, returns, rnd, run
from optrisk.errors import OptriskError
from optrisk.io.no_memory import NO_MEMORY, is_lack_of_memory
from optrisk.workflow.short_process import collect_rarely

app = typer.Typer(
    help="Risk-neutral densities and option factor models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("rnd")(rnd.command)
app.command("plot")(plot.command)
app.command("returns")(returns.command)
app.command("ipca")(ipca.command)
app.command("config")(config.command)
app.command(
    "run",
    add_help_option=False,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)(run.command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        typer.echo(f"optrisk {version('optrisk')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Typer takes the options that precede a command from this signature."""


def main() -> None:
    collect_rarely()
    try:
        app()
    except Exception as error:
        if is_lack_of_memory(error):
            sys.exit(f"Error: {NO_MEMORY}")
        if isinstance(error, OptriskError | OSError):
            sys.exit(f"Error: {error}")
        raise
