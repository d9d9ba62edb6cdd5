from optrisk.io.storage import join_parquet, read_csv, write_csv
from optrisk.workflow.job import job

with job(snakemake):
    join_parquet(snakemake.input.parts, snakemake.output.whole)
    write_csv(read_csv(snakemake.input.skipped), snakemake.output.skipped)
