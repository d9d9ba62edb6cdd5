"""`optrisk plot`: pictures from the folder of `optrisk rnd`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from optrisk.cli.pairs import Select, selection
from optrisk.density.picture_kinds import Axis, Kind
from optrisk.errors import InputError
from optrisk.io.atomic import atomic
from optrisk.io.ownership import keep_records, protect

FORMATS = [".png", ".pdf", ".svg"]


def command(
    folder: Annotated[Path, Argument(help="A folder that optrisk rnd wrote.")],
    kind: Annotated[Kind | None, Option(help="[default: what suits the selection]")] = None,
    metric: Annotated[str | None, Option(help="The column for history, term or ranking.")] = None,
    days: Annotated[float | None, Option(help="The horizon to show.")] = None,
    axis: Annotated[Axis | None, Option(help="Of densities and fan charts.")] = None,
    select: Select = None,
    out: Annotated[
        Path | None, Option(help="A .png, .pdf or .svg file. [default: plot.png in the folder]")
    ] = None,
) -> None:
    """Draw fitted densities, their smiles, a surface, a fan chart or the history of a metric."""
    from optrisk.density.many import open_densities
    from optrisk.density.pictures import picture, save_picture

    out = out or folder / "plot.png"
    if out.suffix.lower() not in FORMATS:
        raise InputError(f"--out names a file that ends in {', '.join(FORMATS)}, not {out}.")
    material = open_densities(folder)._material(selection(select))
    figure = picture(material, kind, metric, days, axis)
    with atomic(out) as partial:
        save_picture(figure, partial)
        protect([out], lambda path: False, [], "choose another --out")
        keep_records(out.parent)
    echo(f"Wrote {out}")
