from optrisk.storage import write_parquet
from optrisk.studies.heston_study import heston_losses
from optrisk.workflow.job import job

with job(snakemake) as settings:
    write_parquet(heston_losses(**settings), snakemake.output.losses)
