"""An exhibit as the files that users get, each labelled with its source."""

import io
import json
import textwrap

from optrisk.io.storage import csv_text
from optrisk.papers.exhibit import Figure, Table
from optrisk.report.cells import lay_out
from optrisk.report.latex import latex_table

DESCRIPTION = "exhibit.json"  # What the report needs besides the numbers.
SIMULATED = "Simulated data: not the papers' findings."
AS_PUBLISHED = "As published: with the paper's choices that look ahead or bias results."


def render(
    exhibit: Table | Figure, name: str, title: str, source: str, as_published: bool
) -> dict[str, bytes]:
    """The exhibit's files, by file name."""
    source = "simulated" if exhibit.simulated else source
    labels = [SIMULATED] * (source == "simulated") + [AS_PUBLISHED] * as_published
    stamped = exhibit.frame.assign(source=source + ", as published" * as_published)
    files = {f"{name}.csv": csv_text(stamped).encode()}
    description = {"title": title, "notes": list(exhibit.notes), "labels": labels}
    if isinstance(exhibit, Table):
        caption = " ".join([title.rstrip(".") + ".", *labels])
        files[f"{name}.tex"] = latex_table(lay_out(exhibit, caption)).encode()
        table = {"formats": dict(exhibit.formats), "frame": exhibit.frame.to_dict("list")}
        return files | {DESCRIPTION: json.dumps(description | table).encode()}
    images = _images(exhibit, name, title, labels)
    return files | images | {DESCRIPTION: json.dumps(description).encode()}


def _images(exhibit: Figure, name: str, title: str, labels: list[str]) -> dict[str, bytes]:
    figure = exhibit.figure
    width = int(figure.get_figwidth() * 12)
    # Above the figure's own area, so that neither can collide with a legend.
    heading = figure.text(0.5, 1.01, textwrap.fill(title, width), ha="center", va="bottom", size=11)
    heading.set_parse_math(False)
    figure.text(0.5, -0.01, "\n".join(labels), ha="center", va="top", size=9, color="#B00020")
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # Laying out is slow, and once serves both formats.
    for legend in figure.legends:  # Keep it in place when the saved area grows.
        legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)
    area = figure.get_tightbbox().padded(0.1)
    images = {}
    for kind, metadata in (("pdf", {"CreationDate": None}), ("png", {})):
        buffer = io.BytesIO()
        figure.savefig(buffer, format=kind, dpi=130, bbox_inches=area, metadata=metadata)
        images[f"{name}.{kind}"] = buffer.getvalue()
    return images
