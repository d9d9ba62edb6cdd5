from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.density.panels.controls import controls
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given = snakemake.input
    index_close = read_parquet(given.index_close) if given.index_close else None
    panel = controls(read_parquet(given.prices), read_parquet(given.bkm), index_close, **settings)
    write_parquet(panel, snakemake.output.panel)
