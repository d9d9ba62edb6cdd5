"""The report: every exhibit on one page that needs no network."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import yaml

from optrisk.report.cells import lay_out
from optrisk.report.exhibit import LABELS, Table
from optrisk.report.files import AS_PUBLISHED, DESCRIPTION

TEMPLATE = Path(__file__).with_name("page.html.jinja")
PUBLISHED = Path(__file__).with_name("published")
_NUMBERED = re.compile(r"(ipca/)?(table|figure)([A-Z]?)(\d+)")
_PARTS = [
    "Accuracy against the true densities",
    "Shi, Cao and Chen (2024): risk-neutral densities",
    "Büchner and Kelly (2021): a factor model for option returns",
]


def report_page(
    drafts: Mapping[str, Mapping[str, bytes]],
    inventory: Mapping[str, str],
    sample: Sequence[Table],
    settings: Mapping[str, Any],
    provenance: Mapping[str, str],
) -> str:
    """`inventory` gives what each exhibit lacks; `drafts` holds the files of the others."""
    parts: dict[str, list[dict[str, Any]]] = {}
    for name in sorted(inventory, key=_position):
        exhibit = {"name": name, "number": _number(name), "lacks": inventory[name]}
        if not inventory[name]:
            exhibit |= _content(name, drafts[name])
        parts.setdefault(_PARTS[_position(name)[0]], []).append(exhibit)
    engine = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return engine.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        source=settings["source"],
        simulated=settings["source"] == "simulated",
        as_published=AS_PUBLISHED * settings["as_published"],
        years=settings["years"],
        sample=[lay_out(table) for table in sample],
        parts=parts.items(),
        provenance=provenance,
        settings=yaml.safe_dump(dict(settings), sort_keys=False, allow_unicode=True),
    )


def _position(name: str) -> tuple[int, bool, str, int]:
    """Part, then tables before figures, then appendix letter and number."""
    match = _NUMBERED.fullmatch(name)
    if not match:
        return 0, "figure" in name, name, 0
    return 2 if match[1] else 1, match[2] == "figure", match[3], int(match[4])


def _number(name: str) -> str:
    match = _NUMBERED.fullmatch(name)
    if not match:
        return name.replace("_", " ").capitalize()
    return f"{match[2].capitalize()} {'.'.join(filter(None, match.groups()[2:]))}"


def _content(name: str, files: Mapping[str, bytes]) -> dict[str, Any]:
    about = json.loads(files[DESCRIPTION])
    title = about["title"]
    about["heading"] = f"{_number(name)}. {title}" if _NUMBERED.fullmatch(name) else title
    if "frame" not in about:
        return about | {"image": base64.b64encode(files[f"{Path(name).name}.png"]).decode()}
    layout = lay_out(Table(title, pd.DataFrame(about["frame"]), about["notes"], about["formats"]))
    printed = PUBLISHED / f"{name}.csv"
    if printed.exists():
        frame = pd.read_csv(printed, dtype=dict.fromkeys(LABELS, str))
        about["printed"] = lay_out(Table(title, frame, formats=about["formats"]))
    return about | {"layout": layout, "notes": layout.notes}
