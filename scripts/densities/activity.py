from optrisk.io.storage import write_parquet
from optrisk.market.activity import daily_activity
from optrisk.workflow.job import job

with job(snakemake):
    write_parquet(daily_activity(snakemake.input.quotes[0]), snakemake.output.activity)
