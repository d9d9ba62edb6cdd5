"""What every exhibit's script does around its work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from optrisk.errors import InsufficientData
from optrisk.report.exhibit import Figure, Table
from optrisk.report.files import render
from optrisk.workflow.drafts import LACKING, write_draft
from optrisk.workflow.job import job


@contextmanager
def exhibit_job(
    snakemake: Any,
) -> Iterator[tuple[dict[str, Any], Callable[[Table | Figure], None]]]:
    """Yield the rule's settings and a function that saves the exhibit to `output.draft`.

        with exhibit_job(snakemake) as (settings, save):
            save(table5(read_parquet(snakemake.input.fits), **settings))

    Too small a sample is no failure: the draft then says what is needed, and the run goes on.
    """
    draft = Path(snakemake.output.draft)

    def save(exhibit: Table | Figure) -> None:
        write_draft(draft, render(exhibit, draft.stem, **snakemake.params.settings["labels"]))

    with job(snakemake) as settings:
        try:
            yield settings, save
        except InsufficientData as error:
            write_draft(draft, {LACKING: str(error).encode()})
