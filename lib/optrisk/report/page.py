"""The report: the verdict and every exhibit, on one page that needs no network."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import yaml

from optrisk.papers.exhibit import Table
from optrisk.papers.verdict import VERDICTS
from optrisk.report.comparison import compare
from optrisk.report.files import AS_PUBLISHED, DESCRIPTION
from optrisk.report.gallery import Picture
from optrisk.report.printed import printed_table
from optrisk.report.replication import NO_FINDING


def report_page(
    verdicts: pd.DataFrame,
    pictures: Sequence[Picture],
    drafts: Mapping[str, Mapping[str, bytes]],
    inventory: Mapping[str, str],
    places: Mapping[str, tuple[str, str, str]],
    sample: Mapping[str, Table],
    settings: Mapping[str, Any],
    provenance: Mapping[str, str],
) -> str:
    """`inventory` gives what each exhibit lacks; `drafts` holds the files of the others.

    `places` gives each one's part of the report, kind and title, in order; `sample` is by title.
    """
    parts: dict[str, list[dict[str, Any]]] = {}
    for name, (part, kind, title) in places.items():
        digits = re.search(r"([A-Z]?)(\d+)$", name)
        number = ".".join(filter(None, digits.groups())) if digits else ""
        exhibit = {"name": name, "number": f"{kind.title()} {number}", "title": title}
        exhibit |= {"lacks": inventory[name]} if inventory[name] else _content(name, drafts[name])
        parts.setdefault(part, []).append(exhibit)
    engine = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    engine.filters["png"] = lambda image: (
        f"data:image/png;base64,{base64.b64encode(image).decode()}"
    )
    engine.filters["minus"] = lambda text: re.sub(r"-(?=\d)", "−", text)
    return engine.get_template("page.html.jinja").render(
        source=settings["source"],
        simulated=settings["source"] == "simulated",
        as_published=AS_PUBLISHED * settings["as_published"],
        years=settings["years"],
        papers=[
            (paper, claims.to_dict("records"), {v: sum(claims["verdict"] == v) for v in VERDICTS})
            for paper, claims in verdicts.groupby("paper", sort=False)
        ],
        no_finding=NO_FINDING,
        pictures=pictures,
        sample={title: compare(table, folded=False) for title, table in sample.items()},
        parts=parts.items(),
        provenance=provenance,
        settings=yaml.safe_dump(dict(settings), sort_keys=False, allow_unicode=True),
    )


def _content(name: str, files: Mapping[str, bytes]) -> dict[str, Any]:
    about = json.loads(files[DESCRIPTION])
    if "frame" not in about:
        return about | {"image": files[f"{Path(name).name}.png"]}
    table = Table(pd.DataFrame(about["frame"]), about["notes"], about["formats"])
    comparison = compare(table, printed_table(name))
    return about | {"table": comparison, "notes": comparison.layout.notes}
