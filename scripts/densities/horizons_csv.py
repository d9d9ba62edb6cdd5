from pathlib import Path

import pyarrow.parquet as pq

from optrisk.errors import InsufficientData
from optrisk.io.atomic import atomic
from optrisk.io.storage import csv_text
from optrisk.workflow.emptiness import why_no_horizons
from optrisk.workflow.job import job

with job(snakemake), atomic(snakemake.output.panel) as partial:
    panel = pq.ParquetFile(snakemake.input.panel)
    if not panel.metadata.num_rows:
        raise InsufficientData(why_no_horizons(Path(snakemake.input.panel)))
    with partial.open("w", encoding="utf-8", newline="") as file:
        for number, rows in enumerate(panel.iter_batches()):
            text = csv_text(rows.to_pandas())
            file.write(text.partition("\n")[2] if number else text)  # One header.
