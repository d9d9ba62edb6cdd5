from pathlib import Path

from optrisk.errors import InsufficientData
from optrisk.report.files import render
from optrisk.workflow.calls import call_on_inputs
from optrisk.workflow.drafts import LACKING, write_draft
from optrisk.workflow.job import job

with job(snakemake) as settings:
    draft, labels = snakemake.output.draft, settings.pop("labels")
    try:
        write_draft(
            draft, render(call_on_inputs(snakemake, **settings), Path(draft).stem, **labels)
        )
    except InsufficientData as error:  # No failure: the draft says what is needed.
        write_draft(draft, {LACKING: str(error).encode()})
