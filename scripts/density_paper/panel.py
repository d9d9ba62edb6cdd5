from optrisk.io.storage import write_parquet
from optrisk.workflow.calls import call_on_inputs
from optrisk.workflow.job import job

with job(snakemake) as settings:
    write_parquet(call_on_inputs(snakemake, **settings), snakemake.output.panel)
