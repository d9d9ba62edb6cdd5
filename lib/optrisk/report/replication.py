"""replication.csv: the verdict on each main claim of the two papers."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from optrisk.papers.claims import Claim, Results
from optrisk.papers.replicated import CLAIMS, PAPERS
from optrisk.papers.verdict import UNJUDGED, Judgement, judge
from optrisk.report.files import DESCRIPTION
from optrisk.report.printed import printed_table, read_numbers

NO_FINDING = "On simulated data, so this is no finding about the paper."
OWN_SIMULATION = "On our version of the paper's own simulation."
OUR_CHOICES = (
    "This run departs from the paper in some steps, such as CGP's prior, and the verdict may "
    "differ with as_published: true."
)
NOT_ESTIMATED = "Not estimated:"  # How a table's note starts if the table may lack a row.


def replication(
    drafts: Mapping[str, Mapping[str, bytes]], lacks: Mapping[str, str], settings: Mapping[str, Any]
) -> pd.DataFrame:
    """`drafts` holds the files of the built exhibits, and `lacks` says why the others are not."""
    results, printed, rows = results_of(drafts, settings), printed_results(), []
    for paper, claims in PAPERS.items():
        for name, claim in claims.items():
            verdict = _verdict(claim, results, lacks)
            source = "simulated" if claim.own_simulation else settings["source"]
            rows.append(
                {
                    "paper": paper,
                    "claim": name,
                    "statement": claim.statement,
                    "place": claim.place,
                    "printed": claim.printed or claim.find(printed).figures,
                    "ours": verdict.ours,
                    "rule": claim.rule,
                    "verdict": verdict.verdict,
                    "reason": _reason(claim, verdict, settings),
                    "exhibit": claim.exhibits[0],
                    "source": source + ", as published" * settings["as_published"],
                }
            )
    return pd.DataFrame(rows)


def printed_results() -> Results:
    tables = {name: printed_table(name) for claim in CLAIMS.values() for name in claim.exhibits}
    printed = {name: table for name, table in tables.items() if table is not None}
    return Results(printed, {"as_published": True})


def results_of(drafts: Mapping[str, Mapping[str, bytes]], settings: Mapping[str, Any]) -> Results:
    frames, incomplete = {}, set()
    for name, files in drafts.items():
        frames[name] = read_numbers(io.BytesIO(files[f"{Path(name).name}.csv"]))
        if any(note.startswith(NOT_ESTIMATED) for note in json.loads(files[DESCRIPTION])["notes"]):
            incomplete.add(name)
    return Results(frames, settings, printed_results(), incomplete)


def _reason(claim: Claim, verdict: Judgement, settings: Mapping[str, Any]) -> str:
    if claim.own_simulation:
        return f"{OWN_SIMULATION} {verdict.reason}"
    if settings["source"] == "simulated":
        return f"{NO_FINDING} {verdict.reason}"
    may_be_ours = verdict.verdict != UNJUDGED and not settings["as_published"]
    return verdict.reason + f" {OUR_CHOICES}" * may_be_ours


def _verdict(claim: Claim, results: Results, lacks: Mapping[str, str]) -> Judgement:
    for name in claim.exhibits:
        if name not in results.frames:
            return Judgement(UNJUDGED, f"It reads {name}, which is not built. {lacks[name]}")
    return judge(claim, results)
