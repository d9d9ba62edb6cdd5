from optrisk.io.storage import write_parquet
from optrisk.market.series import read_series
from optrisk.workflow.job import job

with job(snakemake) as settings:
    rows = read_series(snakemake.wildcards.series, snakemake.input.file, **settings)
    write_parquet(rows, snakemake.output.series)
