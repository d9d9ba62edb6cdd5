from optrisk.io.storage import join_csv, join_parquet
from optrisk.workflow.job import job

with job(snakemake):
    join_parquet(snakemake.input.densities, snakemake.output.densities)
    join_csv(snakemake.input.skipped, snakemake.output.skipped)
