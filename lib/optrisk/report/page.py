"""The report: every exhibit on one page that needs no network."""

import base64
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import yaml

from optrisk.papers.exhibit import LABELS, Table
from optrisk.report.cells import lay_out
from optrisk.report.files import AS_PUBLISHED, DESCRIPTION

TEMPLATE = Path(__file__).with_name("page.html.jinja")
PUBLISHED = Path(__file__).with_name("published")


def report_page(
    drafts: Mapping[str, Mapping[str, bytes]],
    inventory: Mapping[str, str],
    places: Mapping[str, tuple[str, str]],
    sample: Mapping[str, Table],
    settings: Mapping[str, Any],
    provenance: Mapping[str, str],
) -> str:
    """`inventory` gives what each exhibit lacks; `drafts` holds the files of the others.

    `places` gives each one's part of the report and its kind, in order; `sample` is by title.
    """
    parts: dict[str, list[dict[str, Any]]] = {}
    for name, (part, kind) in places.items():
        digits = re.search(r"([A-Z]?)(\d+)$", name)
        label = f"{kind} {'.'.join(filter(None, digits.groups()))}" if digits else name
        label = label[0].upper() + label[1:].replace("_", " ")
        exhibit = {"name": name, "number": label, "lacks": inventory[name]}
        if not inventory[name]:
            exhibit |= _content(name, drafts[name])
            exhibit["heading"] = f"{label}. " * bool(digits) + exhibit["title"]
        parts.setdefault(part, []).append(exhibit)
    engine = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return engine.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        source=settings["source"],
        simulated=settings["source"] == "simulated",
        as_published=AS_PUBLISHED * settings["as_published"],
        years=settings["years"],
        sample=[lay_out(table, title) for title, table in sample.items()],
        parts=parts.items(),
        provenance=provenance,
        settings=yaml.safe_dump(dict(settings), sort_keys=False, allow_unicode=True),
    )


def _content(name: str, files: Mapping[str, bytes]) -> dict[str, Any]:
    about = json.loads(files[DESCRIPTION])
    title = about["title"]
    if "frame" not in about:
        return about | {"image": base64.b64encode(files[f"{Path(name).name}.png"]).decode()}
    layout = lay_out(Table(pd.DataFrame(about["frame"]), about["notes"], about["formats"]), title)
    printed = PUBLISHED / f"{name}.csv"
    if printed.exists():
        frame = pd.read_csv(printed, dtype=dict.fromkeys(LABELS, str))
        about["printed"] = lay_out(Table(frame, formats=about["formats"]), title)
    return about | {"layout": layout, "notes": layout.notes}
